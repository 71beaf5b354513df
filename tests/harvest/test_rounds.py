"""A finished source, searched and revisited again."""

import json

import pytest

from tests.support.library import Library, generate_books
from tests.support.server import Reply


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


def test_a_round_keeps_to_its_budget_until_the_user_asks_for_more(harvest, site):
    harvest(site.api)
    status = harvest(site.api, new_round=True, refresh={"max_query_sessions": 3})
    assert (status["stop_reason"], status["round_sessions"]) == ("budget", 3)
    assert status["coverage"] > 0.5 and "last round" in status["method"]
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


def test_when_very_many_go_at_once_none_is_marked(harvest, site):
    first = harvest(site.url)
    site.stock({number: book for number, book in site.books.items() if number % 2})
    second = harvest(site.url, new_round=True)
    assert second["documents"] >= first["documents"] and "max_gone" in second["stop_detail"]
    assert harvest(site.url, new_round=True, refresh={"max_gone": 1})["gone_documents"] > 30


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
