"""Tests whether the widest query is the whole register. A blank search may show only this year's.

It is not if another query has more matches, or an entry that it lacks.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from crawler.query import Choice, Ending, Matching, Query
from crawler.strategy.interfaces import CHECK, PageAnswer, PageRequest
from crawler.strategy.registers.answers import Requests, Results
from crawler.strategy.registers.column import SearchedColumn
from crawler.strategy.registers.walk import typed

# The counts of starts add up, and six letters begin about half of all names. So a list of less than
# half is refuted at once, and a longer one when it has been read.
STARTS_SENT = 6
OTHERS_SENT = 2  # of pieces or values, which may overlap


class WidestQueryCheck:
    """Sees all the query sessions of one round, those of discovery too."""

    def __init__(self) -> None:
        self._counts: dict[Query, int] = {}
        self._largest = 0
        # By the values of the selects that have no option for all.
        self._sent: defaultdict[tuple[str, ...], dict[Query, PageAnswer]] = defaultdict(dict)

    def observe(self, request: PageRequest, answer: PageAnswer) -> None:
        if "beside" in request.note:
            self._sent[tuple(request.note["beside"])][request.query] = answer
        if answer.documents or answer.ending is Ending.TOO_MANY:
            count = max(_matches(answer), self._counts.get(request.query, 0))
            self._counts[request.query], self._largest = count, max(self._largest, count)

    def largest_count(self, but: Query) -> int:
        """Returns the most matches that a query has had, or 0 if that was the one given."""
        return 0 if self._counts.get(but) == self._largest else self._largest

    def by_text(self, widest: Query, column: SearchedColumn) -> Requests:
        """Yields requests for the pieces that are likeliest to have many matches."""
        queries = (typed(widest, column.field, text) for text in _common_pieces(column))
        most = STARTS_SENT if column.field.match is Matching.START else OTHERS_SENT
        return self._requests(widest, queries, most)

    def by_select(self, widest: Query, name: str, values: Sequence[str]) -> Requests:
        chosen = ((*widest.choices, Choice(name, value)) for value in values)
        queries = (replace(widest, choices=choices) for choices in chosen)
        return self._requests(widest, queries, OTHERS_SENT)

    def documents(self, widest: Query) -> list[int]:
        return [hit for each in self._sent[_values(widest)].values() for hit in each.documents]

    def least_size(self, widest: Results, are_disjoint: bool) -> int:
        """Returns how many entries the check's own queries show there to be."""
        answers = self._sent[_values(widest.query)].values()
        counts = list(map(_matches, answers))
        if any(each.ending is Ending.TOO_MANY for each in answers):
            counts = [max(*counts, widest.shown + 1)]  # the site lists as many as that
        return sum(counts) if are_disjoint else max(counts, default=0)

    def _requests(self, widest: Query, queries: Iterable[Query], most: int) -> Requests:
        sent = self._sent[_values(widest)]
        unsent = (query for query in queries if query not in sent)
        for query in islice(unsent, max(0, most - len(sent))):
            yield PageRequest(query, 1, CHECK, {"beside": list(_values(widest))})


def _values(query: Query) -> tuple[str, ...]:
    return tuple(choice.value for choice in query.choices)


def _matches(answer: PageAnswer) -> int:
    total = answer.total
    return total.count if total and not total.approximate else len(answer.documents)


def _common_pieces(column: SearchedColumn) -> Iterator[str]:
    """Yields pieces of the least length, no two of which a site could take for the same."""
    length = column.field.shortest
    counts = Counter(
        value[start : start + length]
        for value in column.values.values()
        for start in column.starts(value)
    )
    chances = column.chances_after("")  # the first page of a sorted list has only one start
    texts = [text for text, _ in counts.most_common()] + sorted(chances, key=lambda c: -chances[c])
    loose, seen = replace(column.field, case_counts=False, accents_count=False), set()
    for text in texts:
        if len(text) == length and text.isalnum() and loose.comparable(text) not in seen:
            seen.add(loose.comparable(text))
            yield text
