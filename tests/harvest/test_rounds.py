"""A finished source, searched and revisited again."""

import json
import shlex

import pytest

from tests.support.library import Library, generate_books
from tests.support.server import Reply

pytestmark = pytest.mark.slow

VANISHED = "SELECT key FROM documents WHERE vanished_at IS NOT NULL"


@pytest.fixture
def site():
    with Library(200) as library:
        yield library


def held(crawler):
    return sorted(int(key.split("/")[-1]) for (key,) in crawler.sql("SELECT key FROM documents"))


def test_a_round_finds_what_is_new_changed_and_gone(harvest, crawler, site):
    first = harvest(site.url)
    changed, gone = held(crawler)[:2]
    before = site.books[changed]
    books = site.books | generate_books(10, seed=9, first=500) | {changed: (before[0], "rewritten")}
    site.stock({number: book for number, book in books.items() if number != gone})
    site.asked.clear()
    second = harvest(site.url, new_round=True, refresh={"max_revisits": 1000})
    assert sum(number >= 500 for number in held(crawler)) >= 5
    assert second["coverage_low"] < 1
    revisits = [asked for asked in site.asked if "if-none-match" in asked.headers]
    assert len(revisits) == first["documents"]
    changes = crawler.sql("SELECT change, key FROM changes WHERE change != 'new' ORDER BY change")
    assert changes == [("changed", f"{site.url}book/{changed}"), ("gone", f"{site.url}book/{gone}")]
    assert before[1] in crawler.value("SELECT text FROM earlier_versions")
    assert crawler.value("SELECT document_frequency FROM terms WHERE term = 'rewritten'") == 1
    rounds = crawler.sql("SELECT mean_degree, query_sessions FROM rounds ORDER BY round")
    assert rounds == [(s["mean_degree"], s["round_sessions"]) for s in (first, second)]


def test_a_search_that_misses_a_document_never_marks_it_gone(harvest, crawler, site):
    first = harvest(site.api)
    changed = held(crawler)[0]
    site.stock(
        {
            n: (t, f"{text} erratum" if n == changed else text)
            for n, (t, text) in site.books.items()
            if n < 150
        }
    )
    assert harvest(site.api, new_round=True)["documents"] >= first["documents"]
    assert crawler.sql("SELECT key, change FROM changes WHERE change != 'new'") == [
        (str(changed), "changed")
    ]


def test_a_changed_field_is_a_change_and_a_changed_score_is_not(harvest, crawler, site):
    prices = {}

    def with_fields(asked):
        if asked.path != "/api":
            return None
        page = json.loads(site.results(asked).body)
        for item in page["items"]:
            item.update(price=prices.get(item["id"], 5), _score=len(site.asked))
        return Reply(json.dumps(page), kind="application/json")

    site.intercept = with_fields
    harvest(site.api)
    prices.update(dict.fromkeys(held(crawler)[:20], 6))
    harvest(site.api, new_round=True)
    changed = crawler.sql("SELECT fields ->> 'price' FROM changes WHERE change = 'changed'")
    assert set(changed) == {(6,)}


def test_four_rounds_compare_every_record_of_an_api(harvest, crawler):
    with Library(500) as site:
        harvest(site.api)
        site.stock({n: (title, f"{text} erratum") for n, (title, text) in site.books.items()})
        statuses = [harvest(site.api, new_round=True) for _ in range(4)]
    assert crawler.sql("SELECT key FROM documents WHERE text NOT LIKE '%erratum'") == []
    assert "were checked for changes" in statuses[0]["stop_detail"]
    assert statuses[-1]["vanished_documents"] == 0


def test_records_that_an_api_has_dropped_are_named_until_they_return(harvest, crawler, site):
    def vanished():
        return {int(key) for (key,) in crawler.sql(VANISHED)}

    harvest(site.api)
    everything, dropped = site.books, set(held(crawler)[::10])
    site.stock({number: book for number, book in everything.items() if number not in dropped})
    status = harvest(site.api, new_round=True, max_revisits=1000)
    assert vanished() == dropped and status["vanished_documents"] == len(dropped)
    assert f"{len(dropped)} of them vanished" in crawler.run("status", status["name"]).stdout
    assert "probably deleted" in crawler.run("search", everything[min(dropped)][1]).stdout
    site.stock(everything)
    assert harvest(site.api, new_round=True, max_revisits=1000)["vanished_documents"] == 0
    assert vanished() == set()


def test_no_record_vanishes_because_the_site_finds_nothing(harvest, crawler, site):
    harvest(site.api)
    site.stock({})
    status = harvest(site.api, new_round=True, refresh={"max_query_sessions": 1})
    assert status["stop_reason"] == "blocked" and crawler.sql(VANISHED) == []


def test_a_run_that_sends_nothing_leaves_the_date_of_the_stop(harvest, site):
    first, again = harvest(site.api), harvest(site.api)
    assert (again["requests"], again["stopped_at"]) == (first["requests"], first["stopped_at"])


def test_a_round_keeps_to_its_budget_until_the_user_asks_for_more(harvest, site):
    harvest(site.api)
    status = harvest(site.api, new_round=True, refresh={"max_query_sessions": 3, "max_revisits": 0})
    assert (status["stop_reason"], status["round_sessions"]) == ("budget", 3)
    assert status["coverage"] > 0.5 and "the last" in status["method"]
    status = harvest(site.api)
    assert status["stop_reason"] != "budget" and status["round"] == 2


def test_the_last_estimate_does_not_outlast_many_new_finds(harvest, site):
    harvest(site.api)
    site.stock(generate_books(200, seed=3, first=-200) | site.books)
    status = harvest(site.api, new_round=True, refresh={"max_query_sessions": 12})
    assert status["documents"] > 210 and (status["coverage"] or 0) < 0.9


def test_a_later_round_on_a_listed_source_counts_what_earlier_rounds_hold(harvest, site):
    plain = site.matches
    site.matches = lambda query: sorted(site.books) if query == "*" else plain(query)
    site.cap = 1000
    assert harvest(site.api)["stop_reason"] == "complete"
    status = harvest(site.api, new_round=True, refresh={"max_query_sessions": 10})
    assert status["stop_reason"] == "budget" and status["coverage"] > 0.97


def test_when_very_many_go_at_once_none_is_marked_until_the_user_says_so(harvest, crawler, site):
    first = harvest(site.url)
    site.stock({number: book for number, book in site.books.items() if number % 2})
    second = harvest(site.url, new_round=True)
    assert second["documents"] >= first["documents"] and second["doubted_gone"] > 30
    advice = crawler.run("status", "--check", expect=1).stdout.split("`")[1]
    crawler.run(*shlex.split(advice)[1:])
    assert crawler.status()["gone_documents"] >= second["doubted_gone"]
    crawler.run("status", "--check")


@pytest.mark.parametrize("tag", ["h1", "div"])
def test_where_all_pages_have_one_title_each_gets_its_own(harvest, crawler, site, tag):
    def titled_alike(asked):
        if not asked.path.startswith("/book/"):
            return None
        title, text = site.books[int(asked.path.removeprefix("/book/"))]
        return site.framed("Our shelves", f"<{tag}>{title}</{tag}><p>{text}</p>")

    def titles():
        rows = crawler.sql("SELECT key, title FROM documents")
        return {int(key.split("/")[-1]): title for key, title in rows}.items()

    site.intercept = titled_alike
    site.stock({n: (f"{n:03}" if n % 2 else t, text) for n, (t, text) in site.books.items()})
    harvest(site.url)
    assert titles() <= {n: title for n, (title, _) in site.books.items()}.items()
    site.stock({n: (f"Renamed {n}", f"{t} {text}") for n, (t, text) in site.books.items()})
    harvest(site.url, new_round=True, refresh={"max_revisits": 1000})
    assert all(title == f"Renamed {number}" for number, title in titles())


@pytest.mark.parametrize("how", ["home", "page"])
def test_a_deleted_page_that_does_not_say_404_overwrites_nothing(harvest, crawler, site, how):
    harvest(site.url)
    texts, deleted = set(crawler.sql("SELECT key, text FROM documents")), held(crawler)[5:7]
    site.stock({number: book for number, book in site.books.items() if number not in deleted})
    sorry = site.framed("Sorry", "<h1>Sorry</h1><p>We could not locate that item.</p>")
    reply = Reply(status=302, headers={"Location": "/"}) if how == "home" else sorry
    site.intercept = lambda asked: reply if asked.path in [f"/book/{n}" for n in deleted] else None
    harvest(site.url, new_round=True, max_revisits=1000)
    assert set(crawler.sql("SELECT key, text FROM documents")) >= texts
    assert set(crawler.sql(VANISHED)) == {(f"{site.url}book/{number}",) for number in deleted}


def test_a_page_that_is_rewritten_whole_is_believed_once_a_search_agrees(harvest, crawler, site):
    harvest(site.url)
    site.stock(site.books | {held(crawler)[0]: ("Otters", "Sea otters hold hands.")})
    harvest(site.url, new_round=True, max_revisits=1000)
    assert crawler.sql("SELECT title FROM changes WHERE change = 'changed'") == [("Otters",)]


def test_a_page_that_has_moved_is_held_once(harvest, crawler, site):
    def moved(asked):
        number = int(asked.path.removeprefix("/book/")) if "/book/" in asked.path else 0
        there = {"Location": f"/book/{number + 1000}"}
        return Reply(status=301, headers=there) if number + 1000 in site.books else None

    harvest(site.url)
    site.stock({n + 1000 * (n % 10 == 0): book for n, book in site.books.items()})
    site.intercept = moved
    for _ in range(2):
        harvest(site.url, new_round=True, max_revisits=1000)
        urls = [url for (url,) in crawler.sql("SELECT url FROM documents")]
        assert len(set(urls)) == len(urls) >= 190
        assert all(int(url.split("/")[-1]) in site.books for url in urls)


def test_a_gone_page_is_asked_for_again_though_no_search_hits_it(harvest, crawler, site):
    harvest(site.url)
    books, gone = site.books, held(crawler)[0]
    site.stock({number: book for number, book in books.items() if number != gone})
    assert harvest(site.url, new_round=True, max_revisits=1000)["gone_documents"] == 1
    site.books = books  # its page is back, and the index does not know
    assert harvest(site.url, new_round=True, max_revisits=1000)["gone_documents"] == 0


def test_a_round_that_spends_its_budget_does_not_hide_a_stall(harvest, site):
    site.cap = 10
    site.stock({n: (f"time kind{n % 3}", f"water other{n % 5}") for n in range(1, 400)})
    assert harvest(site.api, operators={"and": False})["stop_reason"] == "stalled"
    brief = {"max_query_sessions": 3, "max_revisits": 0}
    assert harvest(site.api, new_round=True, refresh=brief)["stop_reason"] == "stalled"


def test_broken_pages_overwrite_nothing(harvest, crawler, site):
    harvest(site.url)
    texts = set(crawler.sql("SELECT key, text FROM documents"))
    page = site.framed("Back soon", "<h1>Back soon</h1><p>We are upgrading our systems.</p>")
    site.intercept = lambda asked: page if asked.path.startswith("/book/") else None
    assert harvest(site.url, new_round=True)["stop_reason"] == "blocked"
    assert set(crawler.sql("SELECT key, text FROM documents")) == texts


def test_a_gone_document_that_is_hit_again_comes_back(harvest, crawler, site):
    harvest(site.url)
    path = f"/book/{held(crawler)[0]}"
    site.intercept = lambda asked: Reply(status=410) if asked.path == path else None
    assert harvest(site.url, new_round=True, refresh={"max_revisits": 1000})["gone_documents"] == 1
    site.intercept = lambda asked: None
    assert harvest(site.url, new_round=True)["gone_documents"] == 0
