"""A database that an earlier release wrote opens whole, and its harvests go on."""

import gzip
import re
import subprocess
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from crawler.store.database import Database
from crawler.store.schema import REVISION, VERSION_TABLE
from tests.store.formats import format_1, format_2
from tests.store.formats.proxy import route
from tests.support.postgres import programs_folder

SAVED = Path(__file__).with_name("formats")
DOCUMENTS = "SELECT source, key, id, url, title, text, version FROM documents"
FILES = "SELECT source, id, url, text FROM attachments WHERE text IS NOT NULL"
FETCHED = "SELECT source, url FROM responses WHERE kind <> 'results'"
SENT = """SELECT source, number, query, CAST(filters AS text) AS filters, page
    FROM query_sessions WHERE purpose = 'harvest'"""
SCHEMA = f"SELECT CAST(version_num AS integer) FROM {VERSION_TABLE}"


def restore(crawler, number):
    if "://" in crawler.db:
        script = gzip.decompress((SAVED / f"{number}.postgresql.sql.gz").read_bytes())
        script = re.sub(rb"(?m)^\\(un)?restrict .*", b"", script)  # unknown to an older psql
        load = [programs_folder() / "psql", "-X", "-q", "-v", "ON_ERROR_STOP=1", crawler.db]
        subprocess.run(load, input=script, check=True, stdout=subprocess.DEVNULL)
    else:
        Path(crawler.db).write_bytes(gzip.decompress((SAVED / f"{number}.sqlite.gz").read_bytes()))
    assert "crawler db upgrade" in crawler.run("status", expect=1).stderr
    return crawler


def views_of(db):
    """The columns of each public view."""
    with closing(Database(db)) as database, database.reading() as connection:
        names = sa.inspect(connection).get_view_names()
        public = (name for name in names if not name.startswith("crawler_"))
        return {name: connection.exec_driver_sql(f"SELECT * FROM {name}").keys() for name in public}


@pytest.mark.parametrize("number", [1, 2])
def test_every_view_has_the_same_rows_after_an_upgrade(crawler_on_both, number):
    def read():
        selects = {name: f"SELECT {', '.join(views[name])} FROM {name}" for name in views}
        with closing(Database(released.db)) as database, database.reading() as connection:
            return {n: sorted(map(str, connection.exec_driver_sql(s))) for n, s in selects.items()}

    released = restore(crawler_on_both, number)
    views = views_of(released.db)
    before = read()
    released.run("db", "upgrade")
    assert released.value(SCHEMA) == REVISION
    assert read() == before
    filled = ["documents", "changes", "queries", "terms", "sources", "unfetched_documents"]
    filled += ["attachments", "responses", "earlier_versions", "gone_documents"] * (number > 1)
    assert all(before[name] for name in filled)
    commands = ["export"], ["search", "river", "--json"], ["queries", "--json"]
    assert all(len(released.run(*command).stdout) > 1000 for command in commands)


@pytest.mark.parametrize("name", format_1.URLS)
@pytest.mark.slow
def test_every_old_key_keeps_its_document_and_nothing_is_stored_twice(crawler_on_both, name):
    released = restore(crawler_on_both, 1)
    mine = f"{DOCUMENTS} WHERE source = '{name}'"
    released.run("db", "upgrade")
    before = set(released.sql(mine))
    with format_1.Sites() as sites:
        route(released, sites, format_1.URLS)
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
    assert released.value("SELECT count(*) FROM sources") == len(format_1.URLS)


@pytest.mark.parametrize("name", ["files", "register", "listing"])
@pytest.mark.slow
def test_a_harvest_of_format_2_resumes_without_fetching_again(crawler_on_both, name):
    def stored(select):
        return {row[1:] for row in released.sql(select) if row[0] == name}

    released = restore(crawler_on_both, 2)
    released.run("db", "upgrade")
    documents, files = stored(DOCUMENTS), stored(FILES)
    fetched = {url for (url,) in stored(FETCHED)}
    sent = stored(SENT)
    assert 0.2 < len(documents) / format_2.SIZE < 0.8
    with format_2.Sites() as sites:
        route(released, sites, format_2.URLS)
        released.harvest(f"{name}.toml")
    assert not fetched & {asked.target for asked in sites.asked}
    assert sent if name == "register" else fetched  # its records have no pages of their own
    assert sent <= stored(SENT)
    assert len({row[1:] for row in stored(SENT)}) == len(stored(SENT))
    assert documents <= stored(DOCUMENTS) and files <= stored(FILES)
    titles = Counter(row[3] for row in stored(DOCUMENTS))
    assert max(titles.values()) == 1 and len(titles) >= 0.95 * format_2.SIZE
    assert len(stored(FILES)) == len(titles) * (name == "files")
    assert released.value("SELECT count(*) FROM sources") == len(format_2.URLS)
