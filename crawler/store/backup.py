"""A consistent copy of a database that may be in use."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from crawler.errors import CrawlerError, SettingsError
from crawler.files import written_whole
from crawler.store.database import Database
from crawler.store.sqlite_reading import connected_to_read


def back_up(database: Database, path: Path) -> None:
    if path.exists():
        raise SettingsError(f"{path} exists, and a backup replaces nothing. Choose another name")
    with written_whole(path) as draft:
        if database.path:
            _copy_sqlite(database.path, draft)
        else:
            _dump_postgres(database, draft)


def _copy_sqlite(source: Path, draft: Path) -> None:
    try:
        with (
            connected_to_read(source) as original,
            closing(sqlite3.connect(draft)) as copy,
        ):
            original.backup(copy)
    except sqlite3.Error as error:
        raise CrawlerError(f"Cannot copy {source}: {error}. Check the free space") from None


def _dump_postgres(database: Database, draft: Path) -> None:
    program = shutil.which("pg_dump")
    if program is None:
        raise CrawlerError("pg_dump is not on the PATH. Install PostgreSQL's client programs")
    url = database.url
    # The password goes in the environment, since other users can read a command line.
    password = url.password or url.normalized_query.get("password", ("",))[0]
    public = sa.URL.create("postgresql", url.username, None, url.host, url.port, url.database)
    public = public.set(query=url.difference_update_query(["password"]).query)
    address = public.render_as_string().replace("+", "%20")  # libpq reads no + as a space
    done = subprocess.run(
        [program, "--format=custom", "--no-password", f"--file={draft}", f"--dbname={address}"],
        env=os.environ | ({"PGPASSWORD": password} if password else {}),
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise CrawlerError(f"{done.stderr.strip()}\nNo backup was made. Remove that cause first")
