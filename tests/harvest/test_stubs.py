"""What many documents lose in one way is no news about them, and what a few lose is an edit."""

import pytest

from tests.support.archive import Archive
from tests.support.records import rewrite_records
from tests.support.server import Reply

pytestmark = pytest.mark.slow
ROWS = "SELECT key, title, text, CAST(fields AS text), content, version FROM documents ORDER BY key"
FILES = "SELECT key, position, state, sha256, text FROM attachments ORDER BY key, position"
CHANGED = "SELECT count(*) FROM documents WHERE version > 1"
NOTICE = "This document is temporarily unavailable"


@pytest.fixture
def site():
    with Archive() as archive:
        yield archive


def test_files_that_have_become_one_have_failed_and_their_pages_count(crawler_on_both, site):
    crawler = crawler_on_both
    site.papers[1] |= {"annex": "some tables of rivers"}
    crawler.harvest(site.source_file(crawler))
    stored, papers = crawler.sql(FILES), site.papers
    site.papers = {number: dict.fromkeys(names, NOTICE) for number, names in papers.items()}
    site.stock({n: (title, f"{text} erratum") for n, (title, text) in site.books.items()})
    assert "files of 10 documents" in crawler.harvest("site", "--refresh", expect=3).stdout
    assert crawler.sql(FILES) == stored
    assert crawler.value("SELECT count(*) FROM documents WHERE text LIKE '%erratum%'") == 10
    assert "0 of 10 documents" in crawler.run("reparse", "site").stdout
    site.papers = papers | {2: site.papers[2]}  # alone, it is still known for a stub
    assert "files of 1 documents" in crawler.harvest("site", "--refresh").stdout
    assert crawler.sql(FILES) == stored


@pytest.mark.parametrize(
    ("fault", "db"),
    [("text", "sqlite"), ("title", "postgresql"), ("shelf", "sqlite"), ("down", "sqlite")],
    indirect=["db"],
)
def test_pages_with_stubs_stay_as_they_were_and_stall_the_round(crawler_on_both, site, fault):
    def broken(number, asked):
        (title, text), body = site.books[number], sound(number, asked).body
        if fault == "down":
            return Reply("<h1>Forbidden</h1>", 403) if number % 3 == 0 else sound(number, asked)
        old, new = {
            "text": (text, "Abstract could not be loaded."),
            "title": (title, "undefined"),
            "shelf": (f"<dl><dt>Shelf<dd>shelf{number}</dl>", ""),
        }[fault]
        return Reply(body.replace(old, new))

    crawler, sound = crawler_on_both, site.book
    site.papers = {n: {"paper": f"findings about river{'s' * n} " * 20} for n in site.books}
    crawler.harvest(site.source_file(crawler))
    stored, site.book = crawler.sql(ROWS), broken
    crawler.harvest("site", "--refresh", expect=3)
    crawler.harvest("site", expect=3)  # a restart forgets nothing
    count = crawler.value("SELECT count FROM omissions WHERE kind = 'unconfirmed document'")
    assert count == (3 if fault == "down" else 10) and crawler.sql(ROWS) == stored
    assert fault == "down" or f"`{fault}`" in crawler.run("troubles", "site").stdout


def test_pages_that_are_all_rewritten_each_in_its_own_way_are_stored(crawler, site):
    site.papers = {number: {} for number in site.books}
    crawler.harvest(site.source_file(crawler))
    site.stock(
        {n: (title, f"history told anew{'s' * n} by all") for n, (title, _) in site.books.items()}
    )
    said = crawler.harvest("site", "--refresh", expect=None).stdout  # too few words for a coverage
    assert "10 of its 10 documents were checked" in said and crawler.value(CHANGED) == 10


def test_records_that_are_all_cut_stay_and_honest_edits_go_through(crawler_on_both, site):
    def record(number, title, text, query):
        text = f"{text[:12]}..." if number in cut else f"{text} as tale{number} has told it"
        return {"id": number, "title": title, "text": text} | facts(number)

    def facts(number):
        if is_closed:
            return {"case": "closed", "edited": "2026-12-31"}
        return {"case": "open", "edited": f"2020-01-{number:02}"}

    crawler, cut, is_closed = crawler_on_both, (), False
    rewrite_records(site, record)
    crawler.harvest(site.source_file(crawler, "api"))
    stored, cut = crawler.sql(ROWS), site.books
    crawler.harvest("site", "--refresh", expect=3)
    assert crawler.sql(ROWS) == stored
    cut, is_closed = (1, 2), True
    crawler.harvest("site", "--refresh")
    assert crawler.value(CHANGED) == 10
    cut = site.books
    crawler.harvest("site", "--refresh", "--max-gone", "1")
    assert crawler.value("SELECT count(*) FROM documents WHERE text LIKE '%...%'") == 10
    stored = crawler.sql(ROWS)
    rewrite_records(site, lambda *book: record(*book) | {"case": None})
    crawler.harvest("site", "--refresh", expect=3)  # that consent was for one run
    assert crawler.sql(ROWS) == stored
