"""Listings with no search to check them: OAI-PMH, feeds and index files."""

import json

import pytest

from crawler import Crawler
from tests.support.library import Library, generate_books
from tests.support.listings import CappedRepository, MappedLibrary, Repository, atom, sitemap, xml
from tests.support.server import Reply

pytestmark = pytest.mark.slow


def ending(status):
    return status["stop_reason"], status["documents"], status["coverage"]


def data(value):
    return Reply(json.dumps(value), kind="application/json")


def records(site, numbers):
    return [{"id": n, "title": site.books[n][0], "text": site.books[n][1]} for n in numbers]


@pytest.mark.parametrize("bent", [False, True])
def test_oai_resumes_also_once_its_token_has_expired(harvest, crawler, bent):
    with Repository(bent=bent) as site:
        site.deleted = {3, 44}
        assert harvest(site.oai, max_requests=5)["stop_reason"] == "budget"
        site.intercept = lambda asked: Reply(status=503) if "|40|" in str(asked.params) else None
        assert ending(harvest(site.oai, max_requests=99))[:2] == ("blocked", 39)
        site.intercept, site.epoch = lambda asked: None, 1
        assert ending(harvest(site.oai)) == ("complete", 43, 1)
    assert "shelf 1" in crawler.value("SELECT fields FROM documents WHERE key = 'oai:1'")


def test_oai_that_gives_less_than_it_counts_is_not_complete(harvest):
    with Repository(50) as site:
        site.most = 30
        assert ending(harvest(site.oai)) == ("stalled", 30, 0.6)


@pytest.mark.parametrize(("books", "stop"), [(45, "stalled"), (25, "diminished")])
def test_oai_with_no_total_may_run_dry_only_after_a_short_page(harvest, books, stop):
    with Repository(books) as site:
        site.most, pages = 1000, site.records
        site.records = lambda params: (
            '<error code="noRecordsMatch"/>'
            if "|30|" in params.get("resumptionToken", "")
            else pages(params).replace("completeListSize", "other")
        )
        assert ending(harvest(site.oai))[:2] == (stop, min(30, books))


STAMPS = {
    "rising": lambda n: f"2020-01-{1 + n // 12:02}",
    "falling": lambda n: f"2020-01-01T10:{59 - n // 60}:{59 - n % 60:02}Z",
    "mixed": lambda n: f"2020-{1 + n % 12:02}-01",
}


@pytest.mark.parametrize("order", STAMPS)
def test_oai_that_is_cut_off_with_no_sign_is_read_on_by_dates(harvest, order):
    with CappedRepository(300, 130, STAMPS[order]) as site:
        assert harvest(site.oai, max_requests=9)["stop_reason"] == "budget"
        assert ending(harvest(site.oai, max_requests=99))[:2] == ("diminished", 300)


def test_oai_that_ends_short_of_its_total_is_read_on_within_the_given_dates(harvest):
    with CappedRepository(300, 130, STAMPS["falling"], counts=True) as site:
        site.deleted, site.dates[7] = {5, 290}, "2019-01-01T00:00:00Z"
        assert ending(harvest(f"{site.oai}&from=2020-01-01T00:00:00Z")) == ("complete", 297, 1)


@pytest.mark.parametrize("order", STAMPS)
def test_oai_that_is_whole_at_a_round_length_shows_that_at_its_edges(harvest, order):
    with CappedRepository(200, None, STAMPS[order]) as site:
        assert ending(harvest(site.oai))[:2] == ("diminished", 200)
    assert len(site.asked_for("/oai")) <= 7


def test_oai_that_is_cut_within_one_date_stalls(harvest):
    with CappedRepository(200, 130, lambda n: f"2020-01-0{1 + (n > 150)}") as site:
        status = harvest(site.oai)
    assert ending(status) == ("stalled", 180, None) and "2020-01-01" in status["stop_detail"]


@pytest.mark.parametrize("ignores", [True, False])
@pytest.mark.parametrize(("books", "stop"), [(100, "stalled"), (90, "diminished")])
def test_oai_that_takes_no_dates_is_judged_by_its_length(harvest, books, stop, ignores):
    with CappedRepository(books, None, STAMPS["rising"]) as site:
        pages, refusal = site.records, '<error code="badArgument"/>'
        site.records = lambda params: (
            (pages({}) if ignores else refusal) if {"from", "until"} & {*params} else pages(params)
        )
        assert ending(harvest(site.oai))[:2] == (stop, books)


@pytest.mark.parametrize(("books", "stop"), [(300, "diminished"), (330, "stalled")])
def test_one_file_of_a_round_length_is_checked_by_the_sitemap(harvest, books, stop):
    with Library(generate_books(books, words=4)) as site:
        listed = [r | {"url": f"/book/{r['id']}"} for r in records(site, range(1, 301))]
        links = [(f"{site.url}book/{n}", 1) for n in site.books]
        site.intercept = lambda asked: {
            "/robots.txt": Reply(f"Sitemap: {site.url}map.xml"),
            "/map.xml": xml(sitemap("urlset", "url", links)),
            "/index.json": data(listed),
        }.get(asked.path)
        assert ending(harvest(f"{site.url}index.json"))[:2] == (stop, 300)


@pytest.mark.parametrize(("count", "stop"), [(100, "stalled"), (80, "diminished")])
def test_an_error_after_the_last_page_may_be_a_limit(harvest, count, stop):
    def answer(asked):
        is_past = 20 * int(asked.params.get("page", 0)) >= count
        return Reply(status=400) if is_past else unnamed_pages(site, asked)

    with Library(count) as site:
        site.intercept = lambda asked: answer(asked) if asked.path == "/list" else None
        assert ending(harvest(f"{site.url}list"))[:2] == (stop, count)


@pytest.mark.parametrize(("count", "stop"), [(200, "stalled"), (150, "diminished")])
def test_next_links_that_end_at_a_usual_limit_prove_nothing(harvest, count, stop):
    def answer(asked):
        start = int(asked.params.get("start", 0))
        onward = f'<link rel="next" href="list?start={start + 50}"/>' * (start + 50 < count)
        return atom(site, range(start + 1, start + 51), onward) if asked.path == "/list" else None

    with Library(count) as site:
        site.intercept = answer
        assert ending(harvest(f"{site.url}list"))[:2] == (stop, count)


def test_oai_is_refreshed_by_date_unless_its_total_says_otherwise(harvest, crawler):
    def refresh():
        site.asked.clear()
        status = harvest(site.oai, new_round=True)
        assert status["stop_reason"] == "complete"
        return status["documents"], status["gone_documents"], len(site.asked_for("/oai"))

    with Repository() as site:
        harvest(site.oai)
        site.stock(site.books | {30: ("Revised", "anew"), 99: ("Added", "today")})
        site.deleted = {40}
        site.touch(30, 40, 99)
        assert refresh() == (45, 1, 2)
        assert crawler.value("SELECT text FROM documents WHERE key = 'oai:30'") == "anew"
        site.deleted = set()
        assert refresh() == (46, 0, 2)
        site.stock(site.books | {98: ("Added", "with an old date")})
        assert refresh() == (47, 0, 6)
        site.dates = {}
        assert refresh()[:2] == (47, 0)
        del site.books[20]
        refresh()
    assert crawler.sql("SELECT key FROM documents WHERE vanished_at IS NOT NULL") == [("oai:20",)]


def test_probe_reparse_and_the_report_work_on_a_listing(crawler):
    with Repository() as site:
        assert Crawler.probe(site.oai, rate=0)["total"] == 45
        printed = crawler.run("probe", site.oai, "--rate", "0").stdout
        crawler.harvest(crawler.source_file(printed))
    assert "OAI-PMH" in crawler.run("status", "source").stdout
    crawler.run(
        "reparse", crawler.source_file(f'{printed}\n[results]\ntext = "metadata.dc.subject"')
    )
    assert crawler.value("SELECT text FROM documents WHERE key = 'oai:44'") == "shelf 2"
    assert crawler.value("SELECT count(*) FROM responses") == 45
    crawler.run("report", "--output", "report.html")
    assert "OAI-PMH" in (crawler.folder / "report.html").read_text()


def paged_atom(site, asked):
    page = int(asked.params.get("page", 0))
    onward = f'<link rel="next" href="list?page={page + 1}"/>' * (page < 2)
    return atom(site, list(site.books)[20 * page : 20 * page + 20], onward)


def latest_atom(site, asked):
    return atom(site, range(1, 21))


def circular_atom(site, asked):
    return atom(site, range(1, 21), '<link rel="next" href="list?page=2"/>')


def rss_of_summaries(site, asked):
    page = int(asked.params.get("page", 0))
    items = "".join(
        f"<item><title>{site.books[n][0]}</title><link>{site.url}book/{n}</link>"
        f"<description>{site.books[n][1][:30]}</description></item>"
        for n in list(site.books)[30 * page : 30 * page + 30]
    )
    onward = '<a:link rel="next" href="/list?page=1"/>' * (not page)
    return xml(
        f'<rss xmlns:a="http://www.w3.org/2005/Atom"><channel>{onward}{items}</channel></rss>'
    )


def json_feed(site, asked):
    page = int(asked.params.get("page", 0))
    listed = records(site, list(site.books)[30 * page : 30 * page + 30])
    items = [{"id": r["id"], "title": r["title"], "content_text": r["text"]} for r in listed]
    onward = {} if page else {"next_url": f"{site.url}list?page=1"}
    return data({"version": "https://jsonfeed.org/version/1.1", "items": items} | onward)


def catalogue(site, asked, head=""):
    if shelf := asked.params.get("shelf"):
        return atom(site, [n for n in site.books if n % int(shelf) == 0])
    kind = "application/atom+xml;profile=opds-catalog"
    shelves = "".join(
        f'<entry><id>{n}</id><title>Shelf</title><link type="{kind}" href="/list{n}"/></entry>'
        for n in ("?shelf=2", "?shelf=1", "")
    )
    return atom(site, [], head + shelves)


def rss_1(site, asked):
    items = "".join(
        f'<item r:about="{site.url}book/{n}"><title>{site.books[n][0]}</title>'
        f"<link>{site.url}book/{n}</link></item>"
        for n in range(1, 21)
    )
    spaces = (
        'xmlns="http://purl.org/rss/1.0/" xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
    )
    return xml(f"<r:RDF {spaces}><channel><title>Latest</title></channel>{items}</r:RDF>")


def opds_2(site, asked):
    if "shelf" not in asked.params:
        kind = "application/opds+json"
        shelves = [{"href": f"/list?shelf={n}", "title": "Shelf", "type": kind} for n in (0, 1)]
        return data({"metadata": {"title": "All"}, "navigation": shelves})
    books = [
        {"metadata": {"identifier": f"urn:{n}", "title": title, "description": text}, "links": []}
        for n, (title, text) in site.books.items()
        if n % 2 == int(asked.params["shelf"])
    ]
    return data({"metadata": {"title": "Shelf"}, "publications": books})


def one_file(site, asked):
    return data({"config": {"lang": "en"}, "docs": records(site, site.books)})


def first_page_alone(site, asked):
    return data(records(site, range(1, 21)))


def first_page_with_total(site, asked):
    return data({"total": 47, "items": records(site, range(1, 21))})


def unnamed_pages(site, asked):
    page = int(asked.params.get("page", 0))
    return data(records(site, list(site.books)[20 * page : 20 * page + 20]))


def two_pages_from_zero(site, asked):
    page = int(asked.params.get("page", 0))
    return data(records(site, list(site.books)[30 * page : 30 * page + 30]))


def unnamed_skip(site, asked):
    skip = int(asked.params.get("skip", 0))
    return data(records(site, list(site.books)[skip : skip + 30]))


def two_lists(site, asked):
    return data({"posts": records(site, range(1, 28)), "notes": records(site, range(28, 48))})


WHOLE = ("diminished", 47, pytest.approx(0.999))  # with no total, nothing proves it
ENDINGS = {
    **dict.fromkeys([paged_atom, rss_of_summaries, json_feed, catalogue, opds_2], WHOLE),
    **dict.fromkeys([one_file, unnamed_pages, two_pages_from_zero], WHOLE),
    **dict.fromkeys([latest_atom, rss_1, circular_atom, first_page_alone], ("stalled", 20, None)),
    first_page_with_total: ("stalled", 20, 20 / 47),
    two_lists: ("stalled", 27, None),
}


@pytest.mark.parametrize("answer", ENDINGS)
def test_a_list_claims_only_what_it_shows(harvest, crawler, answer):
    with Library(47) as site:
        site.intercept = lambda asked: answer(site, asked) if asked.path == "/list" else None
        assert ending(harvest(f"{site.url}list")) == ENDINGS[answer]
    assert len(site.asked_for("/list")) <= 8
    texts = [text for (text,) in crawler.sql("SELECT text FROM documents")]
    assert any(site.books[1][1] in text for text in texts)


@pytest.mark.parametrize(
    ("answer", "path"), [(unnamed_pages, "list?page=1"), (unnamed_skip, "list")]
)
def test_a_list_is_paged_as_a_search_is(harvest, answer, path):
    with Library(47) as site:
        site.intercept = lambda asked: answer(site, asked) if asked.path == "/list" else None
        assert ending(harvest(site.url + path)) == WHOLE


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (
            xml(sitemap("sitemapindex", "sitemap", [(f"/{n}", 1) for n in range(13)])),
            "is a sitemap",
        ),
        (data({"routes": [{"name": "find"}, {"name": "item"}, {"name": "help"}]}), "No hits"),
    ],
)
def test_a_list_of_other_things_is_refused(crawler, reply, said):
    with Library(1) as site:
        site.intercept = lambda asked: reply if asked.path == "/list" else None
        assert said in crawler.harvest(f"{site.url}list", expect=1).stderr


def test_a_page_with_no_search_leads_to_the_listing_that_it_links(harvest):
    with Repository() as site:
        front = Reply('<h1>Archive</h1><a href="/oai?mode=oai">OAI-PMH</a>')
        site.intercept = lambda asked: front if asked.path == "/" else None
        assert ending(harvest(site.url)) == ("complete", 45, 1)


def test_a_catalogue_is_checked_by_the_search_that_it_names(harvest):
    def answer(asked):
        if asked.path == "/look":
            return atom(site, site.matches(asked.params.get("q", "")))
        if asked.params.get("shelf"):
            return atom(site, range(1, 61))
        search = '<link rel="search" href="/look?q={searchTerms}"/>'
        return catalogue(site, asked, search) if asked.path == "/list" else None

    with Library(generate_books(100)) as site:
        site.intercept = answer
        status = harvest(f"{site.url}list")
    assert status["documents"] >= 95 and "then search" in status["findings"]["way in"]


def test_the_files_of_a_sitemap_that_were_not_read_are_named(harvest):
    tags = Reply("http://example.org/tag/1", kind="text/plain")
    with MappedLibrary(60) as site:
        site.intercept = lambda asked: tags if asked.path.startswith("/tags/") else None
        site.first_maps = [f"{site.url}lost", *(f"{site.url}tags/{n}" for n in range(13))]
        harvest(site.url, max_documents=10)
        status = harvest(site.url, max_documents=100)
    named = {each["kind"]: (each["effect"], each["count"]) for each in status["omissions"]}
    assert named == {"unread listing": ("gap", 1), "skipped sitemap": ("untried", 3)}
    assert status["stop_reason"] == "diminished"
