"""Cuts a query into disjoint queries by a declared range or by the options of a select."""

from dataclasses import replace
from itertools import pairwise

from crawler.query import Choice, Controls, Query, Range


def open_ranges(query: Query, controls: Controls) -> list[Range]:
    """The ranges in which a query still spans more than one value."""
    spans = {whole.name: whole for whole in controls.ranges}
    spans |= {narrowed.name: narrowed for narrowed in query.ranges}
    return [span for span in spans.values() if span.low < span.high]


def open_selects(query: Query, controls: Controls) -> list[str]:
    """The selects in which a query has made no choice, those with the fewest options first."""
    chosen = {choice.name for choice in query.choices}
    names = (name for name, options in controls.choices.items() if len(options) > 1)
    return sorted(set(names) - chosen, key=lambda name: (len(controls.choices[name]), name))


def slices(query: Query, controls: Controls, name: str, count: int) -> list[Query]:
    """At most `count` even slices of the range `name`, or one for each option of that select."""
    for span in open_ranges(query, controls):
        if span.name == name:
            others = tuple(other for other in query.ranges if other.name != name)
            return [replace(query, ranges=(*others, piece)) for piece in _divide(span, count)]
    options = dict.fromkeys(controls.choices.get(name, ()))
    return [replace(query, choices=(*query.choices, Choice(name, value))) for value in options]


def _divide(span: Range, count: int) -> list[Range]:
    width = span.high - span.low + 1
    count = min(count, width)
    edges = (span.low + width * step // count for step in range(count + 1))
    return [Range(span.name, low, after - 1) for low, after in pairwise(edges)]
