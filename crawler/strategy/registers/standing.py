"""The answers of a register's last round that still stand, so that the next need not ask again."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from crawler.query import Query
from crawler.strategy.registers.answers import Answers, Requests, Results
from crawler.strategy.registers.numbers import NumberWalk

AUDIT = 8  # query sessions
FEWEST_PAGES = 3 * AUDIT  # to ask for fewer again costs little more, and can prove a register whole
LATEST_ENTRIES = 10  # whose dates are searched again; fewer may be misdated
LATELY = 31  # days that are searched again in any case


@dataclass
class Standing:
    results: dict[Query, Results] = field(default_factory=dict)
    audited: list[Query] = field(default_factory=list)  # those in which a late entry would show
    # They are only those of a round that was cut short, and new entries may lie behind any.
    are_stale: bool = False

    @classmethod
    def after(
        cls,
        answers: Answers,
        walks: Iterable[NumberWalk],
        dates: frozenset[str],
        today: int,
        was_cut_short: bool,
    ) -> "Standing":
        """Returns the numbers up to the last in use, or else the spans before the latest dates."""
        ended = {q: e for q, e in answers.results.items() if e.has_ended and not e.is_rejected}
        if passed := [query for walk in walks for query in walk.passed() if query in ended]:
            audited = [query for query in passed if not ended[query].documents]
        else:
            passed = _past_spans(ended, dates, today)
            audited = [q for q in passed if ended[q].documents and answers.is_whole(ended[q])]
        if sum(ended[query].page for query in passed) >= FEWEST_PAGES:
            return cls({query: ended[query] for query in passed}, audited)
        narrow = {q: each for q, each in ended.items() if q.text or q.ranges or q.choices}
        return cls(narrow, are_stale=True) if was_cut_short else cls()

    def audit(self, answers: Answers, random: np.random.Generator) -> Requests:
        """Yields requests for a few of them, for entries with old dates or numbers."""
        for place in random.permutation(len(self.audited)).tolist():
            if sum(answers.results[query].page for query in answers.asked_again) >= AUDIT:
                return
            yield from answers.read(self.audited[place], lambda _: True, afresh=True)


def _past_spans(ended: dict[Query, Results], dates: frozenset[str], today: int) -> list[Query]:
    name = next((part.name for query in ended for part in query.ranges if part.name in dates), None)
    spans = {query: part for query in ended for part in query.ranges if part.name == name}
    entries: set[int] = set()
    for query in sorted(spans, key=lambda query: -spans[query].low):
        entries.update(ended[query].documents)
        if len(entries) >= LATEST_ENTRIES:
            first_open = min(spans[query].low, today - LATELY)
            return [query for query, part in spans.items() if part.high < first_open]
    return []
