"""Which of a page's title, its heading and its hit's title names the document."""

from collections import deque
from collections.abc import Iterable

from crawler.reading.documents import DocumentText
from crawler.reading.documents.values import MAX_TITLE
from crawler.reading.terms import split_words
from crawler.search.recipe import Recipe
from crawler.source import Hit

REMEMBERED = 50
FIRST_LINES = 5
HEADING = -1  # a place, beside the numbers of those lines
OPENING = 5000  # characters of a text, in which its own title would stand


class Titles:
    """Many sites title every page with their own name, or head it "Full record"."""

    def __init__(self, recipe: Recipe, pinned: bool) -> None:
        self._recipe, self._pinned = recipe, pinned
        self._of_hits: deque[tuple[str, str]] = deque(maxlen=REMEMBERED)  # with their keys
        self._overruled: deque[tuple[tuple[str, int], str]] = deque(maxlen=REMEMBERED)

    def notice(self, hits: Iterable[Hit]) -> None:
        self._of_hits += ((hit.title, hit.key) for hit in hits)

    def choose(self, read: DocumentText, known: str) -> str:
        """`known` is the hit's title, or the one that is stored."""
        layout, stock = self._recipe.list_layout, self._recipe.stock_titles
        if self._pinned:
            return read.title
        if layout and layout.inline and layout.title:  # the page only adds text to its row
            return known
        lines = (read.text or "").split("\n", FIRST_LINES)[:FIRST_LINES]
        places = dict(enumerate(lines)) | ({HEADING: read.heading} if read.heading else {})
        if (place := stock.get(read.title)) is not None and place in places:
            # A line's place can shift, so it is used only where the known title is no longer there.
            return known if place != HEADING and known in lines else places[place][:MAX_TITLE]
        if not self._names_it_better(known, read):
            return read.title
        if read.title and known in places.values():
            self._learn(read.title, known, min(at for at, line in places.items() if line == known))
        return known

    def _learn(self, title: str, true_title: str, place: int) -> None:
        """From two documents that share a title, and have their own in the same place."""
        stock = self._recipe.stock_titles
        earlier = dict(self._overruled).get((title, place), true_title)
        if earlier != true_title and len(stock) < REMEMBERED:
            stock[title] = place
        self._overruled.append(((title, place), true_title))

    def _names_it_better(self, known: str, read: DocumentText) -> bool:
        if len({key for title, key in self._of_hits if title == known}) > 1:
            return False  # as often, every hit is labelled "Details"
        is_shown = known in (read.heading, (read.text or "").partition("\n")[0])
        if known and is_shown and known not in read.title:
            return True
        named = set(split_words(known))
        return (
            bool(named)
            and named.isdisjoint(split_words(read.title))
            and named.issubset(split_words((read.text or "")[:OPENING]))
        )
