"""Starts that no known value leads to: a mark, an accented letter or another alphabet.

No sample of the usual starts can count the names behind these, so a walk tries them before it
stops, unless a total shows that the target is reached.
"""

import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Iterator

from crawler.query import Matching
from crawler.strategy.registers.column import SearchedColumn

MARKS = "(#@&+.[$!-«„“‘¡'\""  # the quotes come last, since some sites drop only those
ACCENTED = "áàâäåçčďéèêíîľñňóôöőřśšşúüżž"
OWN_LETTERS = {"æ": "a", "ø": "o", "œ": "o", "ł": "l", "đ": "d", "þ": "t"}  # the nearest plain one
# Common first letters of names in Cyrillic, Greek, Arabic, Hebrew, Devanagari, Thai, Georgian,
# Armenian, Korean, Japanese and Chinese.
OTHER_ALPHABETS = "скпамκαπامמאसकสบსմ한대아ア東大中"


class NewStarts:
    """The first characters that the unusual starts have shown to begin names."""

    def __init__(self) -> None:
        self.firsts: set[str] = set()
        self.found = 0  # entries
        self._usual_letters: set[str] = set()

    def add_usual(self, values: Iterable[str]) -> None:
        self._usual_letters.update(*values)

    def add(self, text: str, values: list[str]) -> None:
        """Takes in a start that has matches, and its new values, which may show a new alphabet."""
        self.found += len(values)
        letters = set("".join(values)) - self._usual_letters
        self.firsts |= {text[0], *(e for e in letters if e.isalpha() and not e.isascii())}


def starts_with_marks(column: SearchedColumn, new_firsts: Container[str]) -> list[str]:
    """Returns each mark before the commonest usual start, which stays the same after a restart."""
    if column.field.match is not Matching.START:
        return []  # the words behind a mark are found without it
    usual = (value for value in column.values.values() if value[:1] not in new_firsts)
    rest = _commonest_start(usual, "", column.field.shortest - 1)
    return [mark + rest for mark in MARKS]


def starts_with_letters(column: SearchedColumn) -> Iterator[str]:
    """Yields starts with unusual letters, each followed as the nearest plain one mostly is."""
    field = column.field
    plain = {letter: unicodedata.normalize("NFKD", letter)[0] for letter in ACCENTED}
    letters = OWN_LETTERS | (plain if field.accents_count else {})
    if field.match is Matching.START:
        for letter, nearest in letters.items():
            first = nearest.upper() if field.case_counts else nearest
            yield letter + _commonest_start(column.values.values(), first, field.shortest)[1:]
    if field.shortest == 1:
        yield from OTHER_ALPHABETS


def _commonest_start(values: Iterable[str], first: str, length: int) -> str:
    starts = Counter(value[:length] for value in values if value.startswith(first))
    return max(starts, key=starts.__getitem__, default="")
