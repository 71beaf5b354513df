"""The numbers on a page by where they stand, so that those of several pages can be compared."""

import re
from collections import Counter
from itertools import islice

from crawler.reading.html import Page, ancestors
from crawler.reading.nothing_found import MAX_LINE

# The tags round its line, how many numbers that line has, and which such number of the page it is.
NumberPlace = tuple[str, int, int]

_NUMBER = re.compile(r"\d{1,3}(?:[,.'’\s]\d{3})+(?!\d)|\d{1,12}")
_MOST_LINES = 200


def numbers_on(page: Page) -> dict[NumberPlace, int]:
    """Returns them all. Words are no part of a place, since they may be the query or a plural."""
    numbers: dict[NumberPlace, int] = {}
    earlier: Counter[tuple[str, int]] = Counter()
    short = (line for line in page.lines if len(line.text) <= MAX_LINE)
    for line in islice((line for line in short if _NUMBER.search(line.text)), _MOST_LINES):
        found = _NUMBER.findall(line.text)
        kind = " ".join(node.tag or "" for node in ancestors(line.start)), len(found)
        for written in found:
            numbers[*kind, earlier[kind]] = int(re.sub(r"\D", "", written))
            earlier[kind] += 1
    return numbers
