"""The parts that could not be split, in words for the user."""

from datetime import date

from crawler.query import Query, Range
from crawler.strategy.operators.parts import Kind, Part
from crawler.strategy.operators.tree import Tree

MOST_NAMED = 10
LONGEST_TEXT = 80


def unsplit(tree: Tree, dates: frozenset[str], most_unseen: int | None) -> list[str]:
    """The largest parts of which the source has shown less than it holds.

    Other queries go on finding what a part did not show, so no gap is larger than what is unseen.
    """
    if most_unseen == 0:
        return []
    gaps = []
    for part in tree.numbered.values():
        if (gap := _gap(part)) is not None:
            gaps.append((min(gap, most_unseen or gap), part))
    gaps.sort(key=lambda each: -each[0])
    named = [f"{_name(part.query, dates)}: {_missing(gap)}" for gap, part in gaps[:MOST_NAMED]]
    return named + [f"and {len(gaps) - MOST_NAMED:,} more"] * (len(gaps) > MOST_NAMED)


def _gap(part: Part) -> int | None:
    """How many of its matches were never shown within it; 0 if that is unknown, None if none."""
    reading = part.reading
    if not reading or part.abandoned or part.kind is Kind.REST or not part.overflows:
        return None
    if part.rest_fits and part.rest and part.rest.settled:
        return None  # it was split after all
    if part.slices:
        all_asked = part.cut and len(part.slices) >= part.cut[1]
        return max(0, part.unsliced or 0) or None if all_asked else None
    is_plain_word = part.kind is Kind.PEEL and part.parent and not part.parent.parent
    if is_plain_word or not reading.finished:
        return None
    if part.count is None:
        return None if part.peels else 0
    return max(0, part.count - len(part.documents())) or None


def _missing(gap: int) -> str:
    return f"up to {gap:,} matches not shown" if gap else "more matches than the return limit"


def _name(query: Query, dates: frozenset[str]) -> str:
    text = query.text or ""
    words = [f'"{text[:LONGEST_TEXT]}{"..." * (len(text) > LONGEST_TEXT)}"'] if text else []
    words += (_span(span, span.name in dates) for span in query.ranges)
    words += (f"{choice.name} = {choice.value}" for choice in query.choices)
    return ", ".join(words) or "the list of everything"


def _span(span: Range, of_dates: bool) -> str:
    ends = sorted({span.low, span.high})
    return f"{span.name} " + " to ".join(str(date.fromordinal(n) if of_dates else n) for n in ends)
