"""A record of OAI-PMH is the cover of its page and its file."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from tests.support import files
from tests.support.listings import CappedRepository, Repository
from tests.support.server import Reply, Server

pytestmark = pytest.mark.slow
INLINE = {"results": {"inline": True}}


class Theses(Repository):
    """The pages of `with_files` link a PDF. `edit` rewrites a record's XML."""

    def __init__(self, books=25):
        super().__init__(books)
        self.with_files, self.edit = set(self.books), lambda number, record: record

    def answer(self, asked):
        if file := re.fullmatch(r"/file/(\d+)\.pdf", asked.path):
            body = " ".join(f"page{file[1]}x{n}" for n in range(40))  # or it would be an export
            return Reply(files.pdf(f"chapter{file[1]} {body} {self.books[int(file[1])][1][:60]}"))
        return super().answer(asked)

    def book(self, number, asked):
        title, text = self.books[number]
        link = f"<p><a href=/file/{number}.pdf>Download</a>" * (number in self.with_files)
        return Reply(f"<title>{title}</title><h1>{title}</h1><p>{text}</p>{link}")

    def record(self, number):
        return self.edit(number, super().record(number))


def held(status):
    return status["stop_reason"], status["documents"]


def kinds(status):
    return {each["kind"] for each in status["omissions"]}


def files_read(crawler):
    return crawler.value("SELECT count(*) FROM attachments WHERE text LIKE 'chapter%'")


def without_text(record):
    return re.sub("<description>.*</description>", "", record)


@pytest.mark.parametrize(("settings", "read"), [({}, 25), (INLINE, 0)])
def test_pages_and_files_are_fetched_unless_the_metadata_is_enough(
    harvest, crawler, settings, read
):
    with Theses() as site:
        assert held(harvest(site.oai, **settings)) == ("complete", 25)
    assert files_read(crawler) == read and len(site.asked_for("/book")) <= 1.1 * read
    assert "shelf 1" in crawler.value("SELECT fields FROM documents WHERE key = 'oai:1'")


def test_pages_that_add_nothing_are_only_sampled(harvest):
    with Theses(100) as site:
        site.with_files = set()
        assert held(harvest(site.oai)) == ("complete", 100)
    assert len(site.asked_for("/book")) <= 12


def test_a_later_page_with_a_file_has_the_earlier_records_followed_too(harvest, crawler):
    with Theses(40) as site:
        shortest = min(range(1, 11), key=lambda n: len(site.books[n][1]))
        site.with_files = {shortest, *range(21, 41)}
        assert held(harvest(site.oai)) == ("complete", 40)
    assert files_read(crawler) == 21


def test_a_record_that_names_its_file_is_read_from_that(harvest, crawler):
    with Theses(5) as site:
        site.edit = lambda n, record: record.replace(f"book/{n}", f"file/{n}.pdf")
        harvest(site.oai)
    title, text = crawler.sql("SELECT title, text FROM documents WHERE key = 'oai:2'")[0]
    assert title == site.books[2][0] and text.startswith("chapter2")


def test_other_sites_are_left_alone_and_a_record_with_no_text_is_not_whole(harvest, crawler):
    with Theses(12) as site, Server(lambda asked: None, "127.0.0.2") as other:
        site.edit = lambda n, record: (without_text(record) if n < 3 else record).replace(
            site.origin, other.origin
        )
        status = harvest(site.oai, allow_hosts=["127.0.0.2"])
    assert not other.asked and kinds(status) == {"other site", "no link"}
    contents = dict(crawler.sql("SELECT content, count(*) FROM documents GROUP BY 1"))
    assert contents == {"whole": 10, "snippet": 2}


def test_a_record_that_gains_its_text_becomes_whole(harvest, crawler):
    with Theses(5) as site:
        site.edit = lambda n, record: re.sub("<desc.*</identifier>", "", record)
        harvest(site.oai)
        site.edit = lambda n, record: re.sub("<identifier>http.*</identifier>", "", record)
        site.touch(*site.books)
        assert not kinds(harvest(site.oai, new_round=True))
    assert crawler.value("SELECT text FROM documents WHERE key = 'oai:2'") == site.books[2][1]


@pytest.mark.parametrize("leads_back", [True, False])
def test_handles_are_followed_if_they_lead_back(harvest, crawler, leads_back):
    def resolve(asked):
        if handle := re.fullmatch(r"/1721\.1/(\d+)", asked.path):
            there = site.origin if leads_back else resolver.origin
            return Reply(status=302, headers={"Location": f"{there}/book/{handle[1]}"})
        return Reply("<p>A publisher's page") if "/book" in asked.path else None

    with Theses(12) as site, Server(resolve, "127.0.0.2") as resolver:
        site.edit = lambda n, record: record.replace(f"{site.url}book", f"{resolver.origin}/1721.1")
        assert held(harvest(site.oai, allow_hosts=["127.0.0.2"])) == ("complete", 12)
    assert files_read(crawler) == 12 * leads_back
    assert leads_back or len(resolver.asked_for("/1721")) == 1


def test_records_whose_pages_all_fail_are_kept_as_snippets(harvest, crawler):
    with Theses() as site:
        site.intercept = lambda asked: Reply(status=404) if "/book" in asked.path else None
        status = harvest(site.oai)
    assert held(status) == ("stalled", 25) and "failed record page" in kinds(status)


def test_a_refresh_fetches_changed_records_and_keeps_deleted_ones_gone(harvest, crawler):
    with Theses() as site:
        harvest(site.oai)
        site.stock(site.books | {7: ("Revised", site.books[8][1] * 3)})
        site.edit = lambda n, record: record.replace("shelf", "case") if n == 7 else record
        site.deleted = {19}
        site.touch(7, 19)
        site.asked.clear()
        assert held(harvest(site.oai, new_round=True)) == ("complete", 24)
        assert len(site.asked_for("/book")) <= 2  # the other shows that the site still works
        site.stock(site.books | {99: ("Added", "with an old date")})  # so all is read again
        assert held(harvest(site.oai, new_round=True)) == ("complete", 25)
    title, fields = crawler.sql("SELECT title, fields FROM documents WHERE key = 'oai:7'")[0]
    assert title == "Revised" and "case 1" in fields


@pytest.mark.parametrize("most", [4, 99])
def test_records_that_were_stored_without_their_pages_get_them(harvest, crawler, most):
    with Theses() as site:
        is_done = harvest(site.oai, max_requests=most, **INLINE)["stop_reason"] == "complete"
        assert is_done == (most == 99)
        with closing(sqlite3.connect(crawler.db)) as database, database:  # as format 2 has it
            (layout,) = map(
                json.loads, database.execute("SELECT layout FROM crawler_sources").fetchone()
            )
            del layout["settings"]["results"], layout["learned"]["listing"]["is_followed"]
            database.execute("UPDATE crawler_sources SET layout = ?", [json.dumps(layout)])
        assert held(harvest(site.oai, new_round=is_done, max_requests=99)) == ("complete", 25)
    assert files_read(crawler) == 25
    assert {*crawler.sql("SELECT key FROM documents")} == {(f"oai:{n}",) for n in site.books}


@pytest.mark.parametrize(("says_so", "most"), [(True, 6), (False, 10)])
def test_a_list_is_read_ahead_of_its_documents_where_tokens_expire(harvest, says_so, most):
    def expire(asked):
        site.epoch += asked.path.startswith("/file")

    def records(params):
        life = ' expirationDate="2020-01-01T00:01:00Z"' * says_so
        listed = pages(params).replace("<resumptionToken", f"<resumptionToken{life}")
        return f"<responseDate>2020-01-01T00:00:00Z</responseDate>{listed}"

    with Theses(49) as site:  # after a full last page, the dates would be asked for too
        pages, site.records, site.intercept = site.records, records, expire
        assert held(harvest(site.oai)) == ("complete", 49)
    assert len(site.asked_for("/oai")) <= most


def test_markup_is_dropped_and_the_first_title_is_taken(harvest, crawler):
    said = {
        1: "&lt;p&gt;One &amp;amp; two&lt;/p&gt;&lt;p&gt;three&lt;/p&gt;",
        2: "If a &lt;b and c&gt; d, see x?a=1&amp;copy=2",
    }
    with Theses(2) as site:
        site.edit = lambda n, record: re.sub(
            "<description>.*</description>",
            f"<title xml:lang='de'>Zweiter</title><description>{said[n]}</description>",
            record,
        )
        harvest(site.oai, **INLINE)
    rows = crawler.sql("SELECT title, text, fields FROM documents ORDER BY key")
    assert [(title, " ".join(text.split())) for title, text, _ in rows] == [
        (site.books[1][0], "One & two three"),
        (site.books[2][0], "If a <b and c> d, see x?a=1&copy=2"),
    ]
    assert "Zweiter" in rows[0][2]


def test_a_list_that_skips_some_of_its_middle_is_read_again_by_dates(harvest):
    with CappedRepository(200, None, lambda n: f"2020-01-{1 + n // 12:02}", counts=True) as site:
        pages = site.records
        site.records = lambda params: pages(params).replace(">50||<", ">100||<")
        assert held(harvest(site.oai)) == ("complete", 200)


@pytest.mark.parametrize("has_dates", [True, False])
def test_a_list_is_unchecked_until_its_dates_bear_it_out(harvest, has_dates):
    with CappedRepository(90, None, lambda n: f"2020-01-{1 + n // 12:02}" * has_dates) as site:
        for status in (harvest(site.oai), harvest(site.oai)):
            assert held(status) == ("diminished", 90)
            assert ("unchecked listing" in kinds(status)) != has_dates


@pytest.mark.parametrize(("related", "read"), [(8, 8), (2, 0)])
def test_a_relation_that_most_records_have_is_their_page(harvest, crawler, related, read):
    def edit(number, record):
        link = r"<relation>\1</relation>" * (number <= related)
        return re.sub("<identifier>(http[^<]*)</identifier>", link, record)

    with Theses(8) as site:
        site.edit = edit
        assert held(harvest(site.oai)) == ("complete", 8)
    assert files_read(crawler) == read


@pytest.mark.parametrize(("cap", "total"), [(30, ' completeListSize="30"'), (17, "")])
def test_a_short_list_is_checked_by_dates_even_if_its_total_is_cut_too(harvest, cap, total):
    with CappedRepository(40, cap, lambda n: f"2020-{1 + n // 20:02}-{1 + n % 20:02}") as site:
        pages, site.size = site.records, 10
        site.records = lambda params: pages(params).replace(
            "<resumptionToken", f"<resumptionToken{total}"
        )
        assert harvest(site.oai, **INLINE)["documents"] == 40
