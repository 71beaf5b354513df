"""Makes the two saved databases of a format, with the commit that wrote it.

That is 131567a for format 1, and ffa417e for format 2:

python -m venv /tmp/format-2
/tmp/format-2/bin/pip install "git+file://$PWD@ffa417e"
uv run python -m tests.store.formats.make 2 /tmp/format-2/bin/crawler
"""

import gzip
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from importlib import import_module
from pathlib import Path

from tests.support import command
from tests.support.postgres import Postgres, programs_folder


def save(name, content):
    Path(__file__).with_name(name).write_bytes(gzip.compress(content, mtime=0))


def main():
    number, command.PROGRAM = sys.argv[1:]
    half_harvest = import_module(f"tests.store.formats.format_{number}").half_harvest
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        path, url = Path(folder, "harvest.db"), postgres.new_database()
        half_harvest(command.Crawler(path, folder))
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        save(f"{number}.sqlite.gz", path.read_bytes())
        half_harvest(command.Crawler(url, folder))
        dump = [programs_folder() / "pg_dump", "--no-owner", url]
        save(f"{number}.postgresql.sql.gz", subprocess.check_output(dump))


if __name__ == "__main__":
    main()
