"""Finds a total that its words do not tell, as in "10 messages", by comparing searches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from crawler.query import Query
from crawler.reading.lists import read_numbers
from crawler.reading.number_places import NumberPlace
from crawler.sandbox.pool import parsed
from crawler.search.discovery.first_words import rare_words
from crawler.search.discovery.trials import TrialSearches

MOST_SEARCHES = 8  # for a short list; they are sent only while some number may be the total
# Hits on short lists that a number must have counted. With one, it may be that of the pages, and
# one among several like numbers may be a facet's.
LEAST_COUNTED, LEAST_AMONG_OTHERS = 2, 6


@dataclass(frozen=True)
class _FirstPage:
    hits: int
    goes_on: bool
    numbers: dict[NumberPlace, int]


async def find_total_place(trials: TrialSearches) -> None:
    """A total is above the hits of a list that goes on, and equals those of one that is short."""
    layout = trials.profile.list_layout
    if layout is None or layout.total or any(each.listing.total for each in trials.with_hits()):
        return
    words = iter(rare_words(trials)[:MOST_SEARCHES])
    while True:
        pages = [
            _FirstPage(
                len(each.listing.entries),
                each.listing.next is not None,
                await parsed(each.response, read_numbers, each.response, layout),
            )
            for each in trials.with_hits()
            if each.number == 1 and each.listing.entries[0].title
        ]
        places = [place for page in pages[:1] for place in page.numbers if _may_count(place, pages)]
        if proven := [place for place in places if _is_borne_out(place, pages)]:
            largest = max(proven, key=lambda place: sum(page.numbers[place] for page in pages))
            trials.profile.list_layout = replace(layout, total_place=largest)
            await trials.read_again()
            return
        if not (places and (word := next(words, None))):
            return
        await trials.try_query(Query(word))


def _may_count(place: NumberPlace, pages: Sequence[_FirstPage]) -> bool:
    fullest = max(page.hits for page in pages)
    counts = [page.numbers.get(place, 0) for page in pages]
    fits = (
        count > page.hits if page.goes_on else count == page.hits or count > page.hits == fullest
        for page, count in zip(pages, counts, strict=True)
    )
    # One that never exceeds the hits may count only those that are shown.
    return all(fits) and len(set(counts)) > 1 and max(counts) > fullest


def _is_borne_out(place: NumberPlace, pages: Sequence[_FirstPage]) -> bool:
    tags, numbers, _ = place
    has_others = any((tags, numbers, numbers) in page.numbers for page in pages)
    counted = sum(page.hits for page in pages if page.numbers[place] == page.hits > 1)
    return counted >= (LEAST_AMONG_OTHERS if has_others else LEAST_COUNTED)
