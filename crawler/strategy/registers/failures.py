"""Queries that showed nothing, and how long to look for a way round them.

The way round a start is the starts that are a letter longer, and round a span of a range its
halves. After those, and round a single value, it is the form's other controls.
"""

from dataclasses import dataclass

from crawler.query import Ending
from crawler.strategy.registers.answers import Results

# Failures, over the queries that were answered. Each costs the site several requests, and a dozen
# in a row end the harvest as blocked. Halving a range round one bad entry fails a few times.
MOST_FAILURES, MOST_ON_A_WAY_ROUND = 4, 2


def has_failed(results: Results | None) -> bool:
    """Whether its latest page kept failing."""
    return results is not None and results.ending is Ending.FAILED


def is_unanswered(results: Results | None) -> bool:
    """Whether it failed or was rejected, before it showed any hit."""
    if results is None or results.documents:
        return False
    return has_failed(results) or results.is_rejected


@dataclass
class Failures:
    """Those among the queries that divide one part."""

    is_way_round: bool  # the part's own query was not answered either
    _excess: int = 0

    def count(self, is_failure: bool) -> None:
        self._excess = self._excess + 1 if is_failure else max(self._excess - 1, -MOST_FAILURES)

    @property
    def are_too_many(self) -> bool:
        return self._excess >= (MOST_ON_A_WAY_ROUND if self.is_way_round else MOST_FAILURES)
