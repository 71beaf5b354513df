"""Links that name only a place in the visitor's last search, and what names such a row instead."""

import re
from collections.abc import Sequence
from hashlib import blake2b
from itertools import combinations

from crawler.reading.listing import Entry, is_cut_short
from crawler.reading.stable_text import stable_text
from crawler.reading.urls import parts_of

SHORTEST_SNIPPET = 8  # words: more than a name or an address has

_RANK = re.compile(r"^\d{1,4}(?:[.)]\s+|[.)]?$)")


def links_are_positions(pages: Sequence[Sequence[Entry]]) -> bool | None:
    """Returns whether rows with other titles have the same link at the same rank.

    Only the parts that differ within a page count, since the others may name the search.
    None where the links count the rows, or may do so, and more pages are needed to tell.
    """
    pages = [page for page in pages if page and page[0].title]
    if any(len({entry.url for entry in page}) < len(page) for page in pages):
        return False
    links = [[parts_of(entry.url or "") for entry in page] for page in pages]
    names = {n for page in links for link in page for n in link if link[n] != page[0].get(n)}
    own = [[[link.get(name, "") for name in names or link] for link in page] for page in links]
    are_same = [
        own[one][rank] == own[other][rank]
        for one, other in combinations(range(len(pages)), 2)
        for rank, (row, other_row) in enumerate(zip(pages[one], pages[other], strict=False))
        if row.title != other_row.title
    ]
    if sum(are_same) >= max(2, len(are_same) / 2):
        return True
    return None if all(are_same) and all(map(_count_up, own)) else False


def _count_up(links: list[list[str]]) -> bool:
    numbers = [re.findall(r"\d{1,9}", " ".join(link)) for link in links]
    starts = {int(found[-1]) - rank if found else None for rank, found in enumerate(numbers)}
    return len(starts) == 1 and None not in starts


def name_of_row(entry: Entry) -> str:
    """Returns a digest of its words, less its rank, its age and any snippet."""
    values = [str(value) for value in entry.fields.values()] or entry.text.splitlines()
    values[:1] = (_RANK.sub("", value) for value in values[:1])
    lasting = (v for v in values if len(v.split()) < SHORTEST_SNIPPET and not is_cut_short(v))
    return digest_of(" ".join([_RANK.sub("", entry.title), *lasting]))


def digest_of(text: str) -> str:
    return blake2b(stable_text(text).encode(errors="replace"), digest_size=12).hexdigest()
