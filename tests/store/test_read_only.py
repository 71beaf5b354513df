"""Whatever only reads works on a SQLite database that it may not write."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from crawler.errors import CrawlerError
from crawler.store import sqlite_reading
from tests.support.command import PROGRAM
from tests.support.library import Library

# Without these two, root is bound by a file's mode like any other user.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
COUNT = "SELECT count(*) AS n FROM documents WHERE title = 'Herons'"


@pytest.fixture
def shelf(crawler):
    """A folder, and a harvest in `crawler.db` to copy there."""
    with Library(20) as site:
        crawler.harvest(site.url, "--name", "books")
    (folder := crawler.folder / "shelf").mkdir()
    yield folder
    folder.chmod(0o755)


def protect(folder):
    for file in folder.iterdir():
        file.chmod(0o444)
    folder.chmod(0o555)


def run(db, *arguments, expect=0):
    command = [*UNPRIVILEGED, PROGRAM, *arguments, "--db", db]
    done = subprocess.run(command, capture_output=True, text=True, cwd=db.parent.parent)
    assert done.returncode == expect and "Traceback" not in done.stderr, done.stderr
    return done


@pytest.mark.slow
def test_every_command_that_only_reads_works_on_a_backup(crawler, shelf):
    crawler.run("db", "backup", db := shelf / "copy.db")
    protect(shelf)
    key = crawler.value("SELECT min(key) FROM documents")
    (crawler.folder / "known.csv").write_text(f"url\n{key}\n")
    for command in (
        ["status", "--json"],
        ["sql", "SELECT * FROM documents"],
        ["search", "river", "--json"],
        ["export", "--columns"],
        ["queries", "--json"],
        ["troubles", "books"],
        ["fields", "books"],
        ["original", "books", key, "--output", "-"],
        ["audit", "books", "--known", "known.csv"],
        ["reparse", "books", "--dry-run"],
        ["budget"],
    ):
        assert run(db, *command).stdout == crawler.run(*command).stdout != ""
    run(db, "report", "--output", "report.html")
    run(db, "db", "backup", "second.db")
    assert "is read-only" in run(db, "pause", "books", expect=1).stderr


@pytest.mark.slow
@pytest.mark.parametrize("beside", [["-wal"], ["-wal", "-shm"]], ids="".join)
def test_rows_that_are_only_in_the_log_are_read(crawler, shelf, beside):
    with closing(sqlite3.connect(crawler.db, isolation_level=None)) as owner:
        owner.execute("UPDATE crawler_documents SET title = 'Herons' WHERE number < 3")
        for ending in ("", *beside):
            shutil.copy(f"{crawler.db}{ending}", shelf / f"copy.db{ending}")
    protect(shelf)
    db = shelf / "copy.db"
    assert json.loads(run(db, "sql", COUNT, "--json").stdout) == [{"n": 3}]
    assert run(db, "export").stdout.count('"title": "Herons"') == 3
    run(db, "db", "backup", "second.db")
    with closing(sqlite3.connect(crawler.folder / "second.db")) as second:
        assert second.execute(COUNT).fetchone() == (3,)


def test_no_row_is_given_once_the_owner_has_written_under_a_reader(crawler, shelf, monkeypatch):
    monkeypatch.setattr(sqlite_reading, "is_read_only", lambda path: True)
    crawler.run("db", "backup", db := shelf / "copy.db")
    os.utime(db, (0, 0))  # a file's time may move in steps of some milliseconds
    given = []
    with (
        pytest.raises(CrawlerError, match="Run the command again"),
        sqlite_reading.connected_to_read(db) as reader,
    ):
        for row in reader.execute("SELECT title FROM documents"):
            given.append(row)
            with closing(sqlite3.connect(db, isolation_level=None)) as owner:
                owner.execute("UPDATE crawler_documents SET title = 'Herons'")
    assert len(given) == 1
