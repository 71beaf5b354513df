import json
from dataclasses import replace

import pytest

from tests.support.library import Library

pytestmark = pytest.mark.slow


@pytest.fixture
def site():
    with Library(400) as library:
        yield library


@pytest.mark.parametrize("comes_back", [True, False])
def test_a_site_with_no_totals_that_loses_half_its_index_is_not_done(harvest, site, comes_back):
    whole = site.books
    half = {number: book for number, book in whole.items() if number % 2}

    def uncounted(asked):
        if len(site.searches) == 40:
            site.stock(half)
        if asked.path == "/api":
            reply = site.results(asked)
            body = {key: value for key, value in json.loads(reply.body).items() if key != "count"}
            return replace(reply, body=json.dumps(body))
        return None

    site.intercept = uncounted
    status = harvest(site.api)
    assert (status["stop_reason"], status["coverage"]) == ("blocked", None)
    assert "no longer returns" in status["stop_detail"] and "--refresh" in status["stop_detail"]
    if comes_back:
        site.stock(whole)
        status = harvest(site.api)
        assert status["stop_reason"] == "diminished" and status["documents"] >= 0.92 * len(whole)
    else:
        assert harvest(site.api)["stop_reason"] == "blocked"
        assert harvest(site.api, new_round=True)["stop_reason"] != "blocked"


def test_seed_words_reach_the_site_as_typed(harvest, site):
    words = [*(f"absent{number}" for number in range(30)), "AB-1234", "O'Brien"]
    assert harvest(site.api, seed_words=words)["stop_reason"] == "diminished"
    assert set(words) <= {asked.params.get("q") for asked in site.searches}


def test_a_word_that_also_matches_a_hidden_field_leaves_nothing_unseen(harvest):
    with Library(200, cap=1000) as site:
        plain = site.matches
        everything = sorted(site.books, key=lambda number: number * 37 % 200)
        site.matches = lambda query: everything if query in ("water", "stone") else plain(query)
        status = harvest(site.api)
    assert status["stop_reason"] == "diminished", status["stop_detail"]
