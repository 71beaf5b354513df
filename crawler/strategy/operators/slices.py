"""Cuts a part into disjoint slices, by a declared range or by the options of a select."""

from dataclasses import replace
from itertools import pairwise
from math import ceil

from crawler.query import Choice, Controls, Query, Range
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.operators.tree import PART, Part, Tree
from crawler.strategy.stats import SourceStats

# Documents are spread unevenly, and a slice that overflows must be cut again.
FILL = 0.7  # of the return limit, that a slice should come to
MOST_SLICES = 8  # of a range at once: its documents may all lie at one end


class Slicer:
    def __init__(self, stats: SourceStats, tree: Tree) -> None:
        self._stats, self._tree = stats, tree

    @property
    def has_controls(self) -> bool:
        return bool(self._spans(Query(None)) or self._selects(Query(None)))

    def next_slice(self, part: Part, words_will_do: bool) -> PageRequest | None:
        """Returns the request for a part's next slice. `words_will_do`: terms could split it."""
        cut = part.cut or self._choose_cut(part, words_will_do)
        if not cut or cut[0] in self._tree.not_filters or len(part.slices) >= cut[1]:
            return None
        if len(part.slices) > 1 and part.unsliced == 0:
            return None
        for piece in pieces(part.query, self._stats.controls, *cut)[len(part.slices) :]:
            query = narrowed(part.query, piece)
            if query not in self._stats.history.progress:
                return PageRequest(query, 1, PART, {"in": part.number, "cut": [*cut]})
        return None

    def _choose_cut(self, part: Part, words_will_do: bool) -> tuple[str, int] | None:
        if not part.progress or part.term_splits or not part.overflows:
            return None
        paging = self._stats.paging
        for span in self._spans(part.query):
            count = ceil(part.size / (FILL * max(1, paging.limit or part.progress.hits)))
            return span.name, min(max(2, count), MOST_SLICES, span.high - span.low + 1)
        for options, name in self._selects(part.query):
            if not words_will_do or 2 * options * paging.size <= part.size:
                return name, options
        return None

    def _spans(self, query: Query) -> list[Range]:
        spans = _spans(query, self._stats.controls).values()
        return [s for s in spans if s.low < s.high and s.name not in self._tree.not_filters]

    def _selects(self, query: Query) -> list[tuple[int, str]]:
        """Returns the selects with no choice in the query, each after its number of options."""
        if not self._stats.settings.pins.split_by_select:
            return []
        spent = self._tree.not_filters | {choice.name for choice in query.choices}
        selects = self._stats.controls.choices.items()
        counted = ((len(set(options)), name) for name, options in selects if name not in spent)
        return sorted(select for select in counted if select[0] > 1)


def pieces(query: Query, controls: Controls, name: str, count: int) -> list[Range] | list[Choice]:
    """Returns at most `count` even pieces of the range `name`, or every option of that select."""
    span = _spans(query, controls).get(name)
    if span is None:
        return [Choice(name, value) for value in dict.fromkeys(controls.choices.get(name, ()))]
    width = span.high - span.low + 1
    count = min(count, width)
    edges = (span.low + width * step // count for step in range(count + 1))
    return [Range(name, low, after - 1) for low, after in pairwise(edges)]


def narrowed(query: Query, piece: Range | Choice) -> Query:
    if isinstance(piece, Choice):
        return replace(query, choices=(*query.choices, piece))
    others = (span for span in query.ranges if span.name != piece.name)
    return replace(query, ranges=(*others, piece))


def _spans(query: Query, controls: Controls) -> dict[str, Range]:
    return {span.name: span for span in (*controls.ranges, *query.ranges)}
