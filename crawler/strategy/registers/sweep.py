"""Cuts a range into parts that each about fill the return limit, from its low end up."""

from collections.abc import Iterator
from dataclasses import replace

from crawler.query import Query, Range
from crawler.strategy.registers.answers import Answers
from crawler.strategy.registers.failures import has_failed

# Of the limit. An overflow wastes one page where a total shows it, and all its pages otherwise.
FILL_WITH_TOTALS, FILL_WITHOUT = 0.85, 0.65
MOST_GROWTH = 4


def within(scope: Query, part: Range) -> Query:
    return replace(scope, ranges=(*scope.ranges, part))


def sweep(scope: Query, whole: Range, answers: Answers) -> Iterator[tuple[Query, bool]]:
    """Yields queries that cover the range, each to be read before the next is taken. With each
    comes whether it is one value, which only another control can divide."""
    sent: dict[int, list[int]] = {}  # before a restart: the high ends, by the low
    for query in answers.results:
        last = query.ranges[-1] if query.ranges else None
        if (
            last
            and whole.low <= last.low <= last.high <= whole.high
            and query == within(scope, last)
        ):
            sent.setdefault(last.low, []).extend([last.high] * (last.name == whole.name))
    low, width = whole.low, (whole.high - whole.low) // 2 + 1
    crowded_to = whole.low - 1  # the high end of the latest overflow
    failed_to = whole.low - 1  # and of the latest span that failed
    while low <= whole.high:
        high = sent[low].pop(0) if sent.get(low) else min(whole.high, low + width - 1)
        query, width = within(scope, Range(whole.name, low, high)), high - low + 1
        yield query, width == 1
        results = answers.results[query]
        count = results.total.count if results.total else results.shown
        wanted = answers.room * (FILL_WITH_TOTALS if results.total else FILL_WITHOUT)
        if width > 1 and has_failed(results):
            width, failed_to = width // 2, high
            continue
        if width > 1 and not answers.is_whole(results):
            share = wanted / count if count > answers.room else 0.4
            width, crowded_to = max(1, int(width * min(share, 0.7))), high
            continue
        low = high + 1
        if not count and crowded_to >= low:
            width = (crowded_to - low) // 2 + 1
        else:
            growth = min(MOST_GROWTH, wanted / count) if count else MOST_GROWTH**2
            width = max(1, round(width * growth))
        if failed_to >= low:  # one bad entry may fail every span that holds it
            width = min(width, (failed_to - low) // 2 + 1)
