"""A listing beside a search."""

import gzip
import json
import random
import re

import pytest

from crawler.harvest.state import crawl
from crawler.kinds import make_strategy
from crawler.listings import reader
from crawler.reading.listing_formats.shapes import shapes_of
from tests.support.library import generate_books, words_of
from tests.support.listings import OLD, MappedLibrary, Repository, sitemap
from tests.support.server import Reply

pytestmark = pytest.mark.slow


@pytest.fixture
def site():
    with MappedLibrary() as library:
        yield library


def islands(count):
    chance = random.Random(0)
    codes = iter(lambda: " ".join(f"x{chance.getrandbits(40):x}1" for _ in range(4)), None)
    return {number: (next(codes), next(codes)) for number in range(1000, 1000 + count)}


def test_a_whole_sitemap_saves_searches_and_shows_islands_also_after_a_restart(
    harvest, site, monkeypatch
):
    monkeypatch.setattr(reader, "LINKS_A_PAGE", 40)
    site.stock(site.books | islands(30))
    site.listed = [*site.books, *range(5000, 5040)]  # some were deleted long ago
    home = Reply(status=302, headers={"Location": "/"})
    site.intercept = lambda asked: home if asked.path.startswith("/book/500") else None
    assert harvest(site.url, max_requests=100)["stop_reason"] == "budget"
    status = harvest(site.url, max_requests=1000)
    assert (status["stop_reason"], status["documents"]) == ("diminished", 230)
    assert (status["failed_documents"], status["gone_documents"]) == (0, 40)
    assert 0.95 <= status["coverage_low"] < 1 and len(site.searches) < 80
    assert "sitemap" in status["findings"]["way in"] and not site.asked_for("/tag")
    assert "cannot reach about 13%" in status["findings"]["listing"]


def test_search_finds_the_newest_documents_that_a_sitemap_lacks(harvest, site):
    site.listed = site.listed[:170]  # and they rank last
    status = harvest(site.url)
    assert status["documents"] >= 190 and status["coverage_low"] <= status["documents"] / 200
    assert "then search" in status["findings"]["way in"]


def test_stubs_that_a_sitemap_lacks_count_for_more_than_their_few_hits(harvest, site):
    stubs = {n: (title, "") for n, (title, _) in generate_books(90, seed=3, first=500).items()}
    site.stock(generate_books(200, words=80) | stubs)
    site.cap = 1000
    status = harvest(site.url, max_requests=350)  # it takes far more to find them all
    assert status["stop_reason"] == "budget" and (status["coverage_low"] or 0) < 0.95


@pytest.mark.parametrize(("has_totals", "seed"), [(True, 0), (False, 0), (False, 1)])
def test_everyday_words_show_a_group_that_a_sitemap_lacks(
    harvest, site, monkeypatch, has_totals, seed
):
    monkeypatch.setattr(crawl, "make_strategy", lambda *given: make_strategy(*given[:-1], seed))
    everyday = "time other people some water only"
    site.stock(
        {n: (title, f"{text} {'notice' * (n % 5 < 2)}") for n, (title, text) in site.books.items()}
        | {n: (title, f"{everyday} notice {text}") for n, (title, text) in islands(40).items()}
    )
    site.cap, framed = 1000, site.framed
    if not has_totals:
        site.framed = lambda title, main, *rest: framed(
            title, re.sub(r"\d+ results", "", main), *rest
        )
    status = harvest(site.url)
    assert status["stop_reason"] == "diminished" and status["documents"] >= 228
    assert status["coverage_low"] <= status["documents"] / 240 <= status["coverage_high"]


def test_a_search_of_titles_checks_a_sitemap(harvest, site):
    titles = {number: words_of(title) for number, (title, _) in site.books.items()}
    site.matches = lambda query: [n for n in titles if set() < words_of(query) <= titles[n]]
    status = harvest(site.url)
    assert (status["stop_reason"], status["documents"]) == ("diminished", 200)
    assert len(site.searches) < 100


def test_a_sitemap_older_than_all_of_the_first_hits_is_used(harvest, site):
    site.stock(generate_books(600))
    matches, site.listed = site.matches, range(1, 101)
    site.matches = lambda query: matches(query)[::-1]
    site.cap = 10
    assert "sitemap" in harvest(site.url, max_documents=5)["findings"]["way in"]


def test_a_page_that_is_listed_under_another_link_is_stored_once(harvest, site):
    site.listed = [n + 5000 * (n % 4 == 0) for n in site.books]

    def old_link(asked):
        found = re.fullmatch(r"/book/5(\d\d\d)", asked.path)
        return found and site.book(int(found[1]), asked)

    site.intercept = old_link
    status = harvest(site.url)
    assert (status["stop_reason"], status["documents"]) == ("diminished", 200)


def test_a_listed_page_that_fails_is_not_gone_while_the_search_shows_it(harvest, site):
    site.stock(generate_books(80))
    site.listed, closed = list(site.books), {f"/book/{n}" for n in range(20, 80, 3)}
    wall = site.framed("Members", "<h1>Members</h1><p>This item is kept for our members.</p>")
    site.intercept = lambda asked: wall if asked.path in closed else None
    status = harvest(site.url)
    assert status["stop_reason"] == "stalled"
    assert 60 <= status["documents"] <= 62  # it takes three pages alike to show an error page
    assert status["gone_documents"] <= 1 and (status["coverage"] or 0) < 0.8


@pytest.mark.parametrize("field", ["shelf", "score"])
def test_a_sitemap_is_not_used_where_a_field_would_be_lost(harvest, site, field):
    def answer(asked):
        if asked.path != "/api":
            return None
        items = [
            {"url": f"{site.url}book/{n}", "title": site.books[n][0], field: 900 + n}
            for n in site.matches(asked.params.get("q", ""))[:10]
        ]
        return Reply(json.dumps({"items": items}), kind="application/json")

    site.intercept = answer
    findings = harvest(site.api, max_documents=5)["findings"]
    assert (findings["way in"] == "search") == (field == "shelf")
    assert ("`shelf`" in str(findings["listings not used"])) == (field == "shelf")


def test_a_stale_sitemap_shows_that_islands_are_out_of_reach(harvest, site):
    site.stock(generate_books(100) | islands(100))
    site.listed = [number for number in site.books if number % 5 < 3]
    status = harvest(site.url)
    assert status["stop_reason"] == "stalled"
    assert (status["coverage"] or 0) < status["documents"] / 200 + 0.05


def test_a_stale_sitemap_shows_that_the_search_lacks_documents(harvest, site):
    matches, site.listed = site.matches, [number for number in site.books if number % 5 < 3]
    site.matches = lambda query: [number for number in matches(query) if number % 3]
    status = harvest(site.url)
    assert status["stop_reason"] == "stalled"
    assert (status["coverage"] or 0) < status["documents"] / 200 + 0.05


def test_broken_files_are_passed_over(harvest, site):
    replies = {
        "/bomb": Reply(gzip.compress(b" " * (33 << 20), 1)),
        "/cut": Reply("<urlset><url><loc>"),
        "/down": Reply(status=503),
    }
    site.intercept = lambda asked: replies.get(asked.path)
    site.first_maps = [site.origin + path for path in (*replies, "/private", "/maps.xml")]
    status = harvest(site.url)
    assert (status["stop_reason"], status["documents"]) == ("diminished", 200)
    gaps = status["findings"]["listing gaps"]
    causes = ("larger than 32 MB", "well-formed", "503", "forbids")
    assert all(cause in gap for cause, gap in zip(causes, gaps, strict=True))
    assert not site.asked_for("/private")


@pytest.mark.parametrize(
    ("path", "settings"),
    [("find?q=time&shelf=maps", {}), ("find?q=music+{query}", {}), ("", {"listings": False})],
)
def test_a_part_of_the_site_or_a_setting_leaves_the_sitemap_alone(harvest, site, path, settings):
    status = harvest(site.url + path, max_documents=5, **settings)
    assert status["findings"]["way in"] == "search" and not site.asked_for("/map")


def test_a_sitemap_that_holds_no_hit_is_not_used(harvest, site):
    site.listed = range(5000, 5100)
    status = harvest(site.url, max_documents=5)
    assert "none of the search's hits" in status["findings"]["listings not used"][0]
    assert status["gone_documents"] == 0


def test_a_refresh_goes_by_lastmod_until_that_proves_false(harvest, crawler, site):
    harvest(site.url)
    books = site.books | generate_books(3, seed=9, first=500)
    books[150] = (books[150][0], books[150][1] + " revised")
    site.stock({number: book for number, book in books.items() if not 100 <= number < 110})
    site.listed, site.dates = list(site.books), {150: "2020-06-01"}
    site.asked.clear()
    status = harvest(site.url, new_round=True)
    assert (status["documents"], status["gone_documents"]) == (193, 10)
    changed = "SELECT count(*) FROM documents WHERE version > 1"
    assert crawler.value(changed) == 1 and len(site.asked_for("/book")) < 40
    site.stock({number: (title, f"{text} again") for number, (title, text) in site.books.items()})
    harvest(site.url, new_round=True)
    assert crawler.value(changed) >= 100


def test_linked_records_that_hold_their_texts_spare_the_pages(harvest):
    with Repository(200) as site:
        site.menu = '<a href="/oai?mode=oai&verb=Identify">For harvesters</a>'
        status = harvest(site.url)
    assert (status["stop_reason"], status["documents"]) == ("diminished", 200)
    assert len(site.asked_for("/book")) < 50
    assert "fields" not in status["stop_detail"]


def test_shapes_keep_what_the_hits_share():
    links = [f"http://a/view?do=show&id={n}" for n in range(9)] + ["http://a/help"]
    links += [f"http://a/2024/doc-{n}.html" for n in range(9)]
    links += [f"http://a/shelf/7/{n}" for n in range(9)]
    assert shapes_of(links) == (
        r"http://a/(?:shelf)/(?:7)/[0-9]+",
        r"http://a/(?:view)\?do=(?:show)&id=[0-9]+",
        r"http://a/[0-9]+/doc\-[0-9]+\.html",
    )


def test_a_listed_page_that_is_no_document_is_left_out_and_named(harvest, crawler):
    with MappedLibrary(40) as site:
        site.stock(site.books | islands(2))
        names = {
            n: "-".join(title.split()) + "-x" * (n % 3) + str(n)
            for n, (title, _) in site.books.items()
        }
        pages = {f"/{name}": number for number, name in names.items()}

        def at_the_root(asked):
            if asked.path == "/maps.xml":
                paths = [*pages, "/about-us"]
                return Reply(
                    sitemap("urlset", "url", [(site.origin + p, OLD) for p in paths]),
                    kind="text/xml",
                )
            if asked.path == "/about-us":
                return site.framed("About us", "<h1>About us</h1><p>Opening hours vary.</p>")
            if (number := pages.get(asked.path)) is not None:
                title, text = site.books[number]
                main = f"<h1>{title}</h1><p>{text}</p>"
                return site.framed(title, f"<article>{main}</article>")
            return None

        site.intercept = at_the_root
        site.hit = lambda n: f'<li><a href="/{names[n]}">{site.books[n][0]}</a></li>'
        status = harvest(site.url)
        stored = {url for (url,) in crawler.sql("select url from documents")}
        assert stored == {site.origin + path for path in pages}
        assert status["stop_reason"] == "diminished"
        assert (
            "/about-us"
            in next(o for o in status["omissions"] if o["kind"] == "other page")["example"]
        )
