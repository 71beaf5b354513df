"""A start that no known name leads to is followed apart from the rest of the walk."""

from dataclasses import replace

import pytest

from crawler.ending import StopReason
from crawler.query import Matching
from tests.strategy.test_register_omissions import assert_stays_finished
from tests.strategy.test_registers import CYRILLIC, SMALL, box, harvest, renamed
from tests.support.register import entries

REFUSES = replace(SMALL, fields=box(Matching.START, 2), refuses=True, totals=False)


def with_quoted(count):
    """Returns a register whose walk stops with a few usual names unseen."""
    rows = entries(1200 + count)
    odd = [row | {"name": "Qxzwy"[n % 5] + row["name"]} for n, row in enumerate(rows[:20])]
    quoted = [row | {"name": '"' + row["name"]} for row in rows[1200:]]
    return odd + rows[20:1200] + quoted


def sent_after_a_quote(run):
    texts = [request.query.text for request, _ in run.log]
    return texts[next(n for n, text in enumerate(texts) if text.startswith('"')) :]


def assert_is_truthfully_done(run, stop):
    estimate = run.strategy.estimate()
    assert stop.reason is StopReason.DIMINISHED
    assert 0.95 <= estimate.low <= run.coverage <= estimate.high
    assert_stays_finished(run, stop)


@pytest.mark.parametrize("count", [30, 300])
@pytest.mark.parametrize("restarts", [False, True])
def test_a_new_start_is_followed_to_its_end_and_reopens_nothing_else(count, restarts):
    run = harvest(with_quoted(count), REFUSES)
    while not (stop := run.run(len(run.log) + 15)):
        if restarts and run.log[-1][0].query.text.startswith('"'):
            run.restart()
    assert sum(run.site.rows[row]["name"][0] == '"' for row in run.numbers) == count
    assert not [text for text in sent_after_a_quote(run) if text[0].isascii() and text[0].isalnum()]
    assert_is_truthfully_done(run, stop)


@pytest.mark.parametrize("match", [Matching.START, Matching.WORD_START, Matching.PART])
def test_one_letter_of_a_new_alphabet_leads_to_the_others(match):
    rows = renamed(lambda n, name: name.lower().translate(CYRILLIC))
    run = harvest(rows, replace(SMALL, fields=box(match), totals=False, is_sorted=False))
    assert_is_truthfully_done(run, run.run())
