"""The estimate of what a list leaves out."""

import random

import pytest

from crawler.strategy.list_check import estimate_unlisted, whole_and_end

LISTED = range(1000)


def draws(documents, count=20, seed=0):
    chance = random.Random(seed)
    return [set(chance.sample(documents, 15)) for _ in range(count)]


def test_a_few_queries_show_nothing():
    assert estimate_unlisted(draws(LISTED, 5), [LISTED]) is None
    assert estimate_unlisted(draws(LISTED, 6), [LISTED])


def test_queries_that_miss_the_end_of_a_list_show_nothing_of_what_lies_past_it():
    assert estimate_unlisted(draws(LISTED[:800]), whole_and_end(LISTED)) is None


def test_it_never_proves_that_nothing_is_left():
    assert estimate_unlisted([set(LISTED)] * 6, [LISTED]).most == 1


@pytest.mark.parametrize("unlisted", [3, 20, 100])
def test_the_range_holds_what_was_missed(unlisted):
    held = 0
    for seed in range(50):
        matches = draws(range(len(LISTED) + unlisted), seed=seed)
        found = set().union(*matches).difference(LISTED)
        left = estimate_unlisted(matches, [LISTED], dict.fromkeys(found, 1), margin=1.25)
        held += left.fewest <= unlisted - len(found) <= left.most
    assert held >= 45


def test_a_document_that_is_hard_to_hit_stands_for_more():
    matches = [*draws(LISTED), {1, 2, 1000}]
    usual, stub = (estimate_unlisted(matches, [LISTED], {1000: times}) for times in (1, 10))
    assert stub.likely > 8 * usual.likely
