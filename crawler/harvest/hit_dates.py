"""Tells whether a page's hits stand by date, the newest first."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from crawler.columns.types import FieldType, TypeEvidence
from crawler.harvest.state.crawl import Crawl
from crawler.source import Hit
from crawler.store import history

FEWEST_FALLS = 5  # six different dates fall in order by chance once in 720
DATES = (FieldType.DATE, FieldType.TIME, FieldType.LOCAL_TIME)


async def stand_by_date(crawl: Crawl, hits: Sequence[Hit]) -> bool:
    """Goes by any field of the hits, or of the stored documents that they lead to."""
    numbers = [crawl.documents.number_of(hit.key) for hit in hits]
    rows = await crawl.read(history.documents_numbered, [n for n in numbers if n is not None])
    columns: defaultdict[str, list[object]] = defaultdict(list)
    for hit, number in zip(hits, numbers, strict=True):
        stored = rows[number].fields if number is not None else None
        for name, value in {**(stored or {}), **hit.fields}.items():
            columns[name] += [value] * bool(value)
    return any(map(_are_falling_dates, columns.values()))


def _are_falling_dates(values: list[object]) -> bool:
    evidence = TypeEvidence()
    values = [value for value in values if evidence.notice(value)]
    if (notation := evidence.notation()).type not in DATES:
        return False
    steps = list(pairwise(map(notation.read, values)))
    steps = steps[bool(steps and steps[0][0] < steps[0][1]) :]  # the first may be pinned
    return all(a >= b for a, b in steps) and sum(a > b for a, b in steps) >= FEWEST_FALLS
