"""Failure is not exhaustion."""

import json
from collections import Counter

import pytest

from crawler.web import transport
from tests.support.library import Library
from tests.support.server import Asked, Raw, Reply

pytestmark = pytest.mark.slow

BREAKS_AT = 25
JSON = "application/json"
CHALLENGE = "<title>Just a moment</title><h1>Checking your browser</h1><p>Verify you are human.</p>"
SIGN_IN = "<h1>Sign in</h1><form method=post><input name=u><input type=password name=p></form>"
MAINTENANCE = "<h1>Back soon</h1><p>We are upgrading our systems. Reference {}.</p>"


def searching_for(site, asked, word):
    return site.results(Asked("GET", f"{asked.path}?q={word}", {}, b""))


def paywalled(site, asked):
    title = site.books[int(asked.path.removeprefix("/book/"))][0]
    return site.framed(title, f"<h1>{title}</h1><p>You have read all your free articles.</p>")


SEARCH_BREAKS = {
    "challenge": ("url", lambda site, asked: Reply(CHALLENGE)),
    "logout": ("url", lambda site, asked: Reply(SIGN_IN)),
    "new layout": ("url", lambda site, asked: site.framed("Search", '<div id="app"></div>')),
    "finds nothing": ("url", lambda site, asked: searching_for(site, asked, "zzz")),
    "finds the same": ("api", lambda site, asked: searching_for(site, asked, "stone+paper+light")),
    "new key": ("api", lambda site, asked: Reply(json.dumps({"count": 3, "rows": []}), kind=JSON)),
    "rejects all": ("api", lambda site, asked: Reply('{"error": "bad"}', 400, kind=JSON)),
    "outage": ("api", lambda site, asked: Reply("down", 503)),
    "resets": ("api", lambda site, asked: Raw(lambda socket: None)),
}
DOCUMENT_BREAKS = {
    "challenge": lambda site, asked: Reply(CHALLENGE),
    "one page": lambda site, asked: site.framed("Back soon", MAINTENANCE.format(len(site.asked))),
    "paywall": paywalled,
    "outage": lambda site, asked: Reply(status=500),
    "all missing": lambda site, asked: Reply(status=404),
}


@pytest.fixture
def site():
    with Library(400) as library:
        yield library


def assert_only_true_documents(crawler, site):
    rows = crawler.sql("SELECT key, text FROM documents")
    assert rows and all(site.books[int(key.split("/")[-1])][1] in text for key, text in rows)


@pytest.mark.parametrize("kind", SEARCH_BREAKS)
def test_a_broken_search_ends_blocked_and_goes_on_once_mended(harvest, crawler, site, kind):
    face, reply = SEARCH_BREAKS[kind]
    broken = lambda asked: len(site.searches) > BREAKS_AT and asked.path in ("/find", "/api")  # noqa: E731
    site.intercept = lambda asked: reply(site, asked) if broken(asked) else None
    status = harvest(getattr(site, face))
    assert status["stop_reason"] == "blocked" and status["query_sessions"] <= BREAKS_AT + 25
    believed = "SELECT count(*) FROM query_sessions WHERE outcome != 'trouble'"
    assert crawler.value(believed) <= BREAKS_AT + (kind == "finds the same")
    assert status["hits"] == crawler.value("SELECT sum(hits) FROM query_sessions")
    assert (status["coverage"] or 0) < 0.9
    assert harvest(getattr(site, face))["stop_reason"] == "blocked"
    site.intercept = lambda asked: None
    status = harvest(getattr(site, face))
    assert status["stop_reason"] in ("diminished", "complete") and status["documents"] >= 368
    assert_only_true_documents(crawler, site)


@pytest.mark.parametrize("kind", DOCUMENT_BREAKS)
def test_broken_document_pages_are_never_stored(harvest, crawler, site, kind):
    broken = lambda asked: asked.path.startswith("/book/") and len(site.asked) > 90  # noqa: E731
    site.intercept = lambda asked: DOCUMENT_BREAKS[kind](site, asked) if broken(asked) else None
    assert harvest(site.url)["stop_reason"] == "blocked"
    assert_only_true_documents(crawler, site)
    site.intercept = lambda asked: None
    status = harvest(site.url)
    assert status["documents"] >= 368 and status["failed_documents"] == 0
    assert_only_true_documents(crawler, site)


def test_a_paywall_is_noticed_and_stubs_are_kept_where_hits_have_no_snippets(
    harvest, crawler, site
):
    site.hit = lambda number: f'<li><a href="/book/{number}">{site.books[number][0]}</a></li>'
    site.stock({n: (t, text if n % 5 else "No abstract") for n, (t, text) in site.books.items()})
    broken = lambda asked: asked.path.startswith("/book/") and len(site.asked) > 250  # noqa: E731
    site.intercept = lambda asked: paywalled(site, asked) if broken(asked) else None
    status = harvest(site.url)
    assert (status["stop_reason"], status["failed_documents"]) == ("blocked", 0)
    assert crawler.value("SELECT count(*) FROM documents WHERE text LIKE '%No abstract'") >= 3
    assert_only_true_documents(crawler, site)


def test_a_site_that_loses_half_its_index_is_not_done(harvest, site):
    whole = site.books

    def lose_a_shard(asked):
        if len(site.searches) == BREAKS_AT:
            site.stock({number: book for number, book in whole.items() if number % 2})

    site.intercept = lose_a_shard
    status = harvest(site.api)
    assert (status["stop_reason"], status["coverage"]) == ("blocked", None)
    site.stock(whole)
    status = harvest(site.api)
    assert status["stop_reason"] == "diminished" and status["documents"] >= 368


def test_documents_that_never_work_block_from_the_start(harvest, site):
    site.intercept = lambda asked: Reply(status=403) if asked.path.startswith("/book/") else None
    status = harvest(site.url)
    assert (status["stop_reason"], status["documents"]) == ("blocked", 0)


def test_a_block_names_its_cause_its_response_and_the_way_on(crawler, site):
    page = Reply(f"{CHALLENGE}\x1b[2J")
    site.intercept = lambda asked: page if len(site.searches) > BREAKS_AT else None
    account = crawler.harvest(site.url, "--name", "books", expect=4).stdout
    assert all(
        text in account for text in ("challenge", "crawler troubles books", "crawler harvest books")
    )
    latest = json.loads(crawler.run("troubles", "books", "--json").stdout)[0]
    saved = crawler.run("troubles", "books", "--response", latest["id"]).stdout
    assert CHALLENGE in saved and "\x1b" not in saved
    assert crawler.run("status", "--check", expect=4).stdout.startswith("books is blocked")


def test_after_a_block_a_new_layout_is_learned(harvest, site):
    def renamed(asked):
        if asked.path == "/api" and len(site.searches) > BREAKS_AT:
            return Reply(site.results(asked).body.replace('"items"', '"records"'), kind=JSON)
        return None

    site.intercept = renamed
    assert harvest(site.api)["stop_reason"] == "blocked"
    assert 368 <= harvest(site.api)["documents"] <= 400


def test_a_layout_that_would_store_everything_twice_stays_blocked(harvest, site):
    def rekeyed(asked):
        if asked.path == "/api" and len(site.searches) > BREAKS_AT:
            body = site.results(asked).body.replace('"items"', '"records"')
            return Reply(body.replace('"id": ', '"id": 9000'), kind=JSON)
        return None

    site.intercept = rekeyed
    before, after = harvest(site.api), harvest(site.api)
    assert after["documents"] == before["documents"] and "another --name" in after["stop_detail"]


def test_an_empty_page_in_the_middle_is_asked_for_again(harvest, crawler, site):
    asked_for = Counter()

    def drop_once(asked):
        if "p" in asked.params and len(site.searches) > 10:
            asked_for[asked.target] += 1
            return searching_for(site, asked, "zzz") if asked_for[asked.target] == 1 else None
        return None

    site.intercept = drop_once
    assert harvest(site.api)["documents"] >= 368
    assert asked_for and min(asked_for.values()) > 1


def test_one_failing_query_is_tried_again_and_shown(harvest, site):
    doomed = []

    def fail(asked):
        if len(site.searches) >= 60 and not doomed and asked.params["q"].isalpha():
            doomed.append(asked.target)
        return Reply(status=502) if asked.target in doomed else None

    site.intercept = fail
    status = harvest(site.api)
    assert (status["stop_reason"], status["failed_queries"]) == ("diminished", 1)
    site.intercept = lambda asked: None
    assert harvest(site.api)["failed_queries"] == 0


def test_pages_that_fail_do_not_become_a_return_limit_after_a_restart(harvest, crawler, site):
    doomed = set()

    def fail(asked):
        is_late = len(site.searches) >= 30 and asked.params.get("p") == "2"
        if is_late and len(doomed) < 4 and len(site.searches) % 2:
            doomed.add(asked.target)
        return Reply("<h1>Oops</h1>", status=403) if asked.target in doomed else None

    site.intercept = fail
    assert harvest(site.api)["failed_queries"] == 4
    assert harvest(site.api)["failed_queries"] == 4


def test_a_word_of_another_language_that_fails_is_not_taken_for_absent(harvest, site):
    site.intercept = lambda asked: Reply(status=403) if asked.params.get("q") == "nicht" else None
    (omission,) = harvest(site.api)["omissions"]
    assert omission["kind"] == "failed query" and "'nicht'" in omission["example"]


def test_a_probe_that_fails_loses_nothing(harvest, site):
    drop = Raw(lambda socket: None)
    site.intercept = lambda asked: (
        drop if asked.path == "/api" and "q" not in asked.params else None
    )
    status = harvest(site.api)
    assert any("q" not in asked.params for asked in site.searches)
    assert (status["stop_reason"], status["failed_queries"]) == ("diminished", 0)


def test_documents_that_stay_failed_lower_the_coverage(harvest, crawler, site):
    failing = lambda asked: asked.path.startswith("/book/") and asked.path[-1] in "05"  # noqa: E731
    site.intercept = lambda asked: Reply(status=500) if failing(asked) else None
    status = harvest(site.url)
    assert status["stop_reason"] == "stalled" and status["failed_documents"] > 70
    assert status["coverage"] == pytest.approx(status["documents"] / 400, abs=0.05)
    assert "500" in crawler.value("SELECT error FROM unfetched_documents")


def test_a_page_past_a_limit_is_refused_alone(harvest, crawler, library, monkeypatch):
    monkeypatch.setattr(transport, "BODY_BYTES", 1 << 20)
    library.intercept = lambda asked: Reply(bytes(2 << 20)) if asked.path == "/book/1" else None
    status = harvest(library.url)
    assert (status["stop_reason"], status["failed_documents"]) == ("diminished", 1)
    assert "larger than" in crawler.value("SELECT message FROM troubles")
    assert sum(asked.path == "/book/1" for asked in library.asked) == 1


def test_a_select_that_cannot_be_widened_leaves_the_coverage_unknown(harvest, site):
    years = "".join(f"<option>{year}</option>" for year in (2021, 2022, 2023))
    plain = site.framed, site.matches

    def by_year(asked):
        year = int(asked.params.get("year", 2021))
        site.matches = lambda query: [n for n in plain[1](query) if n % 3 == year % 3][:10]

    site.framed = lambda *parts: Reply(
        plain[0](*parts).body.replace("<button>", f'<select name="year">{years}</select><button>')
    )
    site.intercept = by_year
    status = harvest(site.url)
    assert (status["stop_reason"], status["coverage"]) == ("stalled", None)
    assert "`year` always hides" in status["stop_detail"]
