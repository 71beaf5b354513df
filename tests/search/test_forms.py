"""Targets of every kind, and forms with tokens, charsets, selects and ranges."""

import re
import secrets
import sys
from datetime import date

import pytest

from crawler.errors import Blocked, CrawlerError, Refused, Trouble
from crawler.query import Choice, Query, Range
from tests.search.kit import (
    Archive,
    as_json,
    cards,
    collection,
    framed,
    ids,
    matching,
    number_of,
    sent,
)
from tests.support.server import Reply

POSTED = '<form method="post" action="/find">{}<input name="words"><button>Search</button></form>'


@pytest.mark.parametrize(
    "target", ["/", "/find?words=water", "/find?words={query}", "/find?words=%7Bquery%7D"]
)
def test_any_url_of_the_site_will_do(serve, visit, target):
    server = serve(Archive())
    source = visit(server.origin + target)
    assert len(source.search.opening_pages) == len(server.asked_for("/find")) <= 4
    assert source.ids("otter") == ids("otter")


def test_the_query_is_found_among_parameters_with_odd_names(serve, visit):
    class Site(Archive):
        form, size = "", 1000

        def search(self, asked):
            return self.results(sent(asked)["leit"], 1)

    source = visit(f"{serve(Site()).origin}/find?leit=water&skin=plain")
    assert source.search.findings()["query field"] == "leit"
    assert source.ids("otter") == ids("otter")


def test_the_query_is_found_in_the_path(serve, visit):
    class Site(Archive):
        form, size = "", 1000

        def search(self, asked):
            return self.results(asked.path.split("/")[2], 1)

    assert visit(f"{serve(Site()).origin}/find/water").ids("otter") == ids("otter")


@pytest.mark.parametrize("way", ["description", "link"])
def test_a_home_page_with_no_form_leads_on_to_the_search(serve, visit, way):
    site, head = Archive(), '<link rel=search type="application/opensearchdescription+xml" href=/d>'
    offer = '<Url type="text/html" template="/find?words={searchTerms}&amp;box={geo:box?}"/>'
    pages = {
        "/": Reply(framed("", "", head) if way == "description" else '<a href="/s">Search</a>'),
        "/d": Reply(f"<OpenSearchDescription>{offer}</OpenSearchDescription>", kind="text/xml"),
        "/s": site.page(""),
    }
    origin = serve(lambda asked: pages.get(asked.path) or site(asked)).origin
    assert visit(origin).ids("otter") == ids("otter")


SHELL = '<div id="root"></div><script src="app.js"></script>'
SIGN_UP = (
    "<form method=post action=/join><input type=email name=e><button>Subscribe</button></form>"
)


@pytest.mark.parametrize(
    ("path", "reply", "error", "words"),
    [
        ("/", Reply(framed("<p>Welcome</p>", SIGN_UP)), CrawlerError, "has no search form"),
        ("/", Reply(SHELL), CrawlerError, "JavaScript.*developer tools"),
        ("/find", Reply(SHELL), CrawlerError, "JavaScript.*developer tools"),
        ("/find", Reply(framed("<script></script>")), CrawlerError, "--seed-word.*JavaScript"),
        ("/", Reply("Gone", 404), CrawlerError, "404. Check the address"),
        ("/", Reply("", 401), Blocked, r"\[sign_in\]"),
        ("/find", Reply("<p>Please sign in to continue.</p>"), Blocked, r"\[sign_in\]"),
        ("/find", Reply("<title>Just a moment...</title>"), Blocked, "challenge"),
        ("/find", as_json({"error": "Needs a key"}), CrawlerError, "It says: Needs a key"),
        ("/robots.txt", Reply("User-agent: *\nDisallow: /find"), Blocked, "robots.txt"),
    ],
)
def test_a_site_that_cannot_be_searched_gets_one_clear_message(
    serve, visit, path, reply, error, words
):
    site = Archive()
    server = serve(lambda asked: reply if asked.path == path else site(asked))
    with pytest.raises(error, match=words):
        visit(server.origin)
    assert all(asked.method == "GET" for asked in server.asked)
    assert len(server.asked_for("/find")) <= 24


class Guarded(Archive):
    """Each token works once, and only with the visitor's cookie."""

    size, form_on_results = 50, True

    def __init__(self):
        self.tokens = set()

    def page(self, main, status=200):
        self.tokens.add(token := secrets.token_hex(12))
        form = POSTED.format(f'<input type=hidden name="k1" value="{token}">')
        shown = form if self.form_on_results or "Port archive" in main else ""
        return Reply(framed(main, shown), status, {"Set-Cookie": "visitor=a; Path=/"})

    def search(self, asked):
        token = sent(asked).get("k1")
        if asked.method == "POST" and not (token in self.tokens and "cookie" in asked.headers):
            return Reply("<p>Ógilt eyðublað.</p>")
        self.tokens.discard(token)
        return super().search(asked)


@pytest.mark.parametrize("form_on_results", [True, False])
def test_one_time_tokens_are_renewed_without_wasting_searches(serve, visit, form_on_results):
    site = Guarded()
    site.form_on_results = form_on_results
    server = serve(site)
    source = visit(server.origin, visit(server.origin).saved())
    before = len(server.asked_for("/find"))
    for word in ("otter", "river", "water"):
        assert list(map(number_of, source.page(word).hits)) == ids(word)[:50]
    assert len(server.asked_for("/find")) == before + 3
    site.tokens.clear()
    assert source.ids("ledger") == ids("ledger")


def test_viewstate_postbacks(serve, visit):
    def page(main, state):
        fields = {"__VIEWSTATE": state, "__EVENTTARGET": "", "__EVENTARGUMENT": ""}
        hidden = "".join(f'<input type=hidden name="{n}" value="{v}">' for n, v in fields.items())
        box = (
            '<input name="ctl00$txtSearch"><input type=submit name="ctl00$btnSearch" value=Search>'
        )
        return Reply(f'<form method=post action="/Default.aspx">{hidden}{box}{main}</form>')

    class Site(Archive):
        def __call__(self, asked):
            values = sent(asked)
            word, _, number = values.get("__VIEWSTATE", "|0").partition("|")
            word = values["ctl00$txtSearch"] if "ctl00$btnSearch" in values else word
            self.state = f"{word}|{int(number) + 1}"  # a new search keeps the grid's page
            return self.results(word, int(number) + 1) if values else page("", "|0")

        def page(self, main, status=200):
            return page(main, self.state)

        def pager(self, word, number):
            return "<a href=\"javascript:__doPostBack('ctl00$grid','Page$Next')\">Next</a>"

    source = visit(f"{serve(Site()).origin}/Default.aspx")
    assert source.ids("otter") == ids("otter")
    assert source.ids("river") == ids("river")


@pytest.mark.parametrize(("charset", "word"), [("windows-1252", "größe"), ("shift_jis", "表示")])
@pytest.mark.parametrize("method", ["get", "post"])
def test_the_query_is_sent_in_the_forms_charset(serve, visit, charset, word, method):
    class Site(Archive):
        items = collection(f"been water {word} ledger")
        form = POSTED.format("").replace("post", method)

        def page(self, main, status=200):
            body = framed(main, self.form, f'<meta charset="{charset}">')
            return Reply(body.encode(charset), kind="text/html")

        def search(self, asked):
            values = sent(asked, charset)
            return self.results(values["words"], int(values.get("leaf", 1)))

    assert visit(serve(Site()).origin).ids(word) == ids(word, Site.items)


def test_a_multipart_form(serve, visit):
    class Site(Archive):
        form = POSTED.format("").replace("<form", '<form enctype="multipart/form-data"')

        def search(self, asked):
            if asked.method == "GET":
                return super().search(asked)
            return self.results(re.search(r'"words"\r\n\r\n(.*)\r', asked.body.decode())[1], 1)

    assert visit(serve(Site()).origin).ids("otter") == ids("otter")


@pytest.mark.parametrize("text", ['a+b & "c" -d=é%20 {page}#', "", "*", None])
def test_the_text_of_a_query_arrives_exactly(serve, visit, text):
    server = serve(Archive())
    visit(server.origin).page(text)
    assert sent(server.asked[-1]) == ({} if text is None else {"words": text})


def select(name, *options):
    listed = "".join(f'<option value="{value}">{label}' for value, label in options)
    return f'<select name="{name}">{listed}</select>'


def test_only_selects_that_filter_are_choices(serve, visit):
    selects = [
        select("shelf", ("a", "Maps"), ("b", "Deeds"), ("0", "All shelves")),
        select("sortBy", ("", "Any order"), ("d", "Date"), ("t", "Title")),
        select("searchIn", ("", "All fields"), ("t", "Title"), ("a", "Author")),
        select("how", ("and", "All words"), ("or", "Any word"), ("p", "Phrase")),
    ]
    site = Archive()
    site.form = Archive.form.replace("<button", "".join(selects) + "<button")
    server = serve(site)
    source = visit(server.origin)
    assert source.search.controls.choices == {"shelf": ("a", "b")}
    source.page("otter")
    assert sent(server.asked[-1])["shelf"] == "0"
    source.page(Query("otter", choices=(Choice("shelf", "b"),)), 2)
    assert sent(server.asked[-1]).items() >= {"shelf": "b", "leaf": "2"}.items()


def test_ranges_are_sent_as_parameters_and_within_the_query(serve, visit):
    def ranged(asked):
        values = sent(asked)
        word, low, high = re.fullmatch(
            r"(?:\((.*)\) AND )?id:\[(\d+) TO (\d+)\]", values["q"]
        ).groups()
        found = [i for i in matching(word or " ") if int(low) <= i.id <= int(high)]
        at = int(values.get("offset", 0))
        return as_json({"total": len(found), "items": [vars(i) for i in found[at : at + 10]]})

    server = serve(lambda asked: ranged(asked) if asked.path == "/api" else None)
    days = {"name": "day", "low": date(800, 1, 1), "high": "2024-12-31", "date_format": "%d.%m.%Y"}
    ranges = [
        {"name": "id", "low": 1, "high": 240, "query": "({query}) AND id:[{low} TO {high}]"},
        days | {"parameters": {"since": "{low}", "until": "{high}"}},
    ]
    source = visit(f"{server.origin}/api?q={{query}}", ranges=ranges)
    whole = Range("day", date(800, 1, 1).toordinal(), date(2024, 12, 31).toordinal())
    assert source.search.controls.ranges == (Range("id", 1, 240), whole)
    halves = [source.ids(Query("otter", (Range("id", *ends),))) for ends in ((1, 99), (100, 240))]
    assert [*halves[0], *halves[1]] == source.ids("otter") == ids("otter")
    assert sent(server.asked[-1]).items() >= {"since": "01.01.0800", "until": "31.12.2024"}.items()
    leap = date(2024, 2, 29).toordinal()
    assert source.ids(Query(None, (Range("id", 5, 7), Range("day", leap, leap)))) == [5, 6, 7]
    assert sent(server.asked[-1])["since"] == "29.02.2024"


TERMS = "<h1>Conditions of use</h1><form method=post><button name=ok>I agree</button></form>"


class Gated(Archive):
    closed = ("/",)

    def __call__(self, asked):
        shut = asked.path.startswith(self.closed) and "agreed" not in asked.headers.get(
            "cookie", ""
        )
        return Reply(TERMS) if shut and asked.path != "/robots.txt" else super().__call__(asked)


@pytest.mark.parametrize("target", ["/", "/find?words={query}"])
def test_terms_are_named_and_the_users_cookies_lead_past_them(serve, visit, tmp_path, target):
    server = serve(Gated())
    with pytest.raises(Blocked, match=r"accept its terms.*cookie_file"):
        visit(server.origin + target)
    (cookies := tmp_path / "cookies.txt").write_text("Cookie: agreed=1")
    source = visit(server.origin + target, sign_in={"cookie_file": str(cookies)})
    assert source.ids("otter") == ids("otter")
    assert all(asked.method == "GET" for asked in server.asked)


def test_terms_in_mid_harvest_are_neither_results_nor_a_document(serve, visit):
    site = Gated()
    site.closed = ()
    server = serve(site)
    source = visit(server.origin)
    site.closed = ("/",)
    with pytest.raises(Trouble, match=r"accept its terms.*cookie_file"):
        source.page("otter")
    with pytest.raises(Trouble, match=r"accept its terms.*cookie_file"):
        source.document(f"{server.origin}/folio/1")
    assert all(asked.method == "GET" for asked in server.asked)


def test_links_are_in_the_pages_encoding_unless_stored_keys_are_not(serve, visit):
    class Site(Archive):
        def hits(self, items, word):
            return cards(items, lambda item: f"/folio/{item.id}?case=é{item.id}")

        def page(self, main, status=200):
            return Reply(framed(main).encode("cp1252"), kind="text/html; charset=windows-1252")

    origin = serve(Site()).origin
    source = visit(origin)
    assert "?case=%E9" in source.page("otter").hits[0].url
    saved = source.saved()
    del saved["list_layout"]["links_in_page_encoding"]
    assert "?case=%C3%A9" in visit(origin, saved).page("otter").hits[0].url


def test_a_next_link_named_by_its_attribute(serve, visit):
    class Site(Archive):
        def pager(self, word, number):
            return super().pager(word, number).replace("<a href", "<a class=on data-to")

    source = visit(serve(Site()).origin, paging={"next": "a.on::attr(data-to)"})
    assert source.ids("otter") == ids("otter")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory limit")
@pytest.mark.slow
def test_a_page_of_json_past_the_memory_limit_costs_that_page_alone(serve, visit):
    heavy = Reply('{"items": [], "pad": [' + "[[]]," * 6_000_000 + "0]}", kind="application/json")

    def api(asked):
        word = sent(asked).get("q")
        return heavy if word == "ledger" else as_json({"items": list(map(vars, matching(word)))})

    source = visit(f"{serve(api).origin}/api?q={{query}}", seed_words=["ledger", "river"])
    with pytest.raises(Refused, match="MB"):
        source.page("ledger")
    assert source.ids("otter") == ids("otter")
