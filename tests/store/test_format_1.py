"""A database that the first release wrote opens whole, and its harvests go on."""

import gzip
import re
import subprocess
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from crawler.store.database import Database
from crawler.store.schema import REVISION, VERSION_TABLE
from tests.store.format_1.sites import URLS, Sites
from tests.support.postgres import programs_folder

SAVED = Path(__file__).with_name("format_1")
DOCUMENTS = "SELECT source, key, id, url, title, text, version FROM documents"
SELECTS = [f"SELECT * FROM {view}" for view in ("documents", "changes", "queries", "terms")]
SCHEMA = f"SELECT CAST(version_num AS integer) FROM {VERSION_TABLE}"


@pytest.fixture
def released(crawler_on_both):
    crawler = crawler_on_both
    if "://" in crawler.db:
        script = gzip.decompress((SAVED / "postgresql.sql.gz").read_bytes())
        script = re.sub(rb"(?m)^\\(un)?restrict .*", b"", script)  # unknown to an older psql
        load = [programs_folder() / "psql", "-X", "-q", "-v", "ON_ERROR_STOP=1", crawler.db]
        subprocess.run(load, input=script, check=True, stdout=subprocess.DEVNULL)
    else:
        Path(crawler.db).write_bytes(gzip.decompress((SAVED / "sqlite.gz").read_bytes()))
    assert "crawler db upgrade" in crawler.run("status", expect=1).stderr
    return crawler


def test_it_reads_the_same_before_and_after_an_upgrade(released):
    def read():
        with closing(Database(released.db)) as database, database.reading() as connection:
            return [sorted(map(str, connection.exec_driver_sql(rows))) for rows in SELECTS]

    before = read()
    released.run("db", "upgrade")
    assert released.value(SCHEMA) == REVISION
    assert read() == before and all(before)
    commands = ["export"], ["search", "river", "--json"], ["queries", "--json"]
    assert all(len(released.run(*command).stdout) > 1000 for command in commands)


@pytest.mark.parametrize("name", URLS)
@pytest.mark.slow
def test_every_old_key_keeps_its_document_and_nothing_is_stored_twice(released, name):
    mine = f"{DOCUMENTS} WHERE source = '{name}'"
    released.run("db", "upgrade")
    before = set(released.sql(mine))
    with Sites() as sites:
        sites.serve(released)
        assert 0.3 < len(before) / len(sites.books) < 0.7

        def book_of(row):
            (number,) = (n for n, (_, text) in sites.books.items() if text in row[5])
            return number

        released.harvest(f"{name}.toml", "--max-documents", len(before) + 20)
        released.harvest(f"{name}.toml")
        fetched = {int(asked.path.rpartition("/")[2]) for asked in sites.asked_for("/book/")}
        assert len(fetched & set(map(book_of, before))) <= 5  # a few may be checked
        released.harvest(f"{name}.toml", "--refresh")
    after = set(released.sql(mine))
    assert before <= after
    copies = Counter(map(book_of, after))
    assert max(copies.values()) == 1 and len(copies) >= 0.95 * len(sites.books)
    assert released.value("SELECT count(*) FROM sources") == len(URLS)
