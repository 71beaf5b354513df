"""Which of a page's title, its heading and its hit's title names the document."""

from collections import deque
from collections.abc import Iterable

from crawler.reading.documents import DocumentText
from crawler.reading.terms import split_words
from crawler.search.recipe import Recipe
from crawler.search.results import Hit

REMEMBERED = 50
OPENING = 5000  # characters of a text, in which its own title would stand


class Titles:
    """Many sites title every page with their own name, or head it "Full record"."""

    def __init__(self, recipe: Recipe, pinned: bool) -> None:
        self._recipe, self._pinned = recipe, pinned
        self._of_hits: deque[tuple[str, str]] = deque(maxlen=REMEMBERED)  # with their keys
        self._overruled: deque[tuple[str, str]] = deque(maxlen=REMEMBERED)  # with their headings

    def notice(self, hits: Iterable[Hit]) -> None:
        self._of_hits += ((hit.title, hit.key) for hit in hits)

    def choose(self, read: DocumentText, known: str) -> str:
        """`known` is the hit's title, or the one that is stored."""
        layout, stock = self._recipe.list_layout, self._recipe.stock_titles
        if self._pinned:
            return read.title
        if layout and layout.inline and layout.title:  # the page only adds text to its row
            return known
        if read.title in stock and read.heading:
            return read.heading
        if not self._names_it_better(known, read):
            return read.title
        if read.heading == known:
            if len(stock) < REMEMBERED and dict(self._overruled).get(read.title, known) != known:
                stock.append(read.title)
            self._overruled.append((read.title, known))
        return known

    def _names_it_better(self, known: str, read: DocumentText) -> bool:
        if known and known == read.heading and known not in read.title:
            return True
        named = set(split_words(known))
        return (
            bool(named)
            and named.isdisjoint(split_words(read.title))
            # As often, every hit is labelled "Details".
            and len({key for title, key in self._of_hits if title == known}) < 2
            and named.issubset(split_words((read.text or "")[:OPENING]))
        )
