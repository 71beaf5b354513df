"""Makes the two saved databases beside this file, with the release that wrote format 1.

python -m venv /tmp/format-1
/tmp/format-1/bin/pip install "git+file://$PWD@131567a"
uv run python -m tests.store.format_1.make /tmp/format-1/bin/crawler
"""

import gzip
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.store.format_1.sites import URLS, Sites
from tests.support import command
from tests.support.postgres import Postgres, programs_folder


def half_harvest(db, folder):
    crawler = command.Crawler(db, folder)
    with Sites() as sites:
        sites.serve(crawler)
        for name in URLS:
            limit = ("--max-requests", 110) if name == "html" else ("--max-documents", 80)
            crawler.harvest(f"{name}.toml", *limit)
    print(crawler.run("status").stdout)


def save(name, content):
    Path(__file__).with_name(name).write_bytes(gzip.compress(content, mtime=0))


def main():
    command.PROGRAM = sys.argv[1]
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        path, url = Path(folder, "harvest.db"), postgres.new_database()
        half_harvest(path, folder)
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        save("sqlite.gz", path.read_bytes())
        half_harvest(url, folder)
        dump = [programs_folder() / "pg_dump", "--no-owner", url]
        save("postgresql.sql.gz", subprocess.check_output(dump))


if __name__ == "__main__":
    main()
