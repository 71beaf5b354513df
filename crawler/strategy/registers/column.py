"""The known values of one searched column: their spelling, and whether results are in its order."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from os.path import commonprefix
from string import ascii_lowercase, digits

from crawler.query import Matching, TextField

LONGEST = 120  # characters of a value that are looked at
ALPHABET = 70  # the commonest letters, which are tried even where no known value has them
NEVER_TYPED = frozenset('%_*?"\\<>')  # wildcards, and what firewalls take for an attack
PAIRS_THAT_SHOW_ORDER = 20  # by chance, one time in a million
NEARLY_ALL = 0.99  # of the entries: a column that lacks more cannot stand in for other controls

_WORD = re.compile(r"\S+ ?")


class SearchedColumn:
    def __init__(self, field: TextField, words: Sequence[str]) -> None:
        """`words` are of the site's language, and stand in for values until there are some."""
        self.field, self._first_words = field, words
        self.values: dict[int, str] = {}  # by document, as the site compares them
        self._words: set[str] = set()
        self._following: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._chances: dict[str, dict[str, float]] = {}
        self._pairs = 0
        self._has_plain_order = self._has_strict_order = field.match is Matching.START
        for word in words:
            self._learn_word(field.comparable(word.title()), 0)

    def add(self, document: int, value: str) -> None:
        value = self.values[document] = self.field.comparable(value)[:LONGEST]
        for place, word in enumerate(_WORD.findall(value)):
            # The starts that are known are those that were asked for, so they say little of others.
            self._learn_word(word, 2 if place == 0 and self.field.match is Matching.START else 0)

    def has_all(self, documents: Collection[int]) -> bool:
        """Whether nearly all of these entries have a value in it."""
        filled = sum(bool(self.values.get(document)) for document in documents)
        return filled >= NEARLY_ALL * len(documents)

    def is_found_without_accents(self, typed: str, documents: Iterable[int]) -> bool:
        """Whether these hits show that accents do not count after all."""
        loose = replace(self.field, accents_count=False)
        values = (self.values.get(document, "") for document in documents)
        unlike = (value for value in values if not (value + typed).isascii())
        return any(loose.finds(typed, v) and not self.field.finds(typed, v) for v in unlike)

    def without_accents(self) -> "SearchedColumn":
        column = SearchedColumn(replace(self.field, accents_count=False), self._first_words)
        for document, value in self.values.items():
            column.add(document, value)
        return column

    def starts(self, value: str) -> list[int]:
        """Returns the places in a value at which typed text can match."""
        if self.field.match is Matching.START:
            return [0]
        if self.field.match is Matching.WORD_START:
            return [word.start() for word in _WORD.finditer(value)]
        return [place for place, letter in enumerate(value) if letter != " "]

    def forget_chances(self) -> None:
        self._chances.clear()

    def chances_after(self, text: str) -> dict[str, float]:
        """Returns how likely each letter is to come next."""
        return self._interpolated((text if self.field.match is Matching.PART else f" {text}")[-2:])

    def check_order(self, documents: Iterable[int]) -> None:
        for one, other in pairwise(self.values.get(document, "") for document in documents):
            self._pairs += one != other
            if one > other:
                self._has_strict_order = False
                self._has_plain_order &= not _differ_plainly(one, other)

    @property
    def is_sorted(self) -> bool:
        return self._has_plain_order and self._pairs >= PAIRS_THAT_SHOW_ORDER

    def comes_before(self, start: str, value: str) -> bool:
        """Whether the site lists all that begins with `start` before `value`."""
        if start >= value or value.startswith(start) or not self.is_sorted:
            return False
        return self._has_strict_order or _differ_plainly(start, value)

    def _learn_word(self, word: str, first: int) -> None:
        """Counts a word's letters, once only, or "limited" would drown all the others."""
        if word in self._words:
            return
        self._words.add(word)
        spaced = f" {word}"
        for place in range(1, len(spaced)):
            for length in (0, 1, 2) if place > first else (0,):
                if length <= place:
                    self._following[spaced[place - length : place]][spaced[place]] += 1

    def _interpolated(self, context: str) -> dict[str, float]:
        """Returns a context's chances, blended with those of a shorter one (Witten and Bell)."""
        if context not in self._chances:
            counts = self._following[context]
            if context:
                shorter = self._interpolated(context[1:])
            else:
                letters = [letter for letter, _ in counts.most_common(ALPHABET)]
                latin = ascii_lowercase + ascii_lowercase.upper() * self.field.case_counts
                typed = [
                    c for c in dict.fromkeys([*letters, *latin, *digits]) if c not in NEVER_TYPED
                ]
                shorter = dict.fromkeys(typed, 1 / len(typed))
            spare = 2 * len(counts) + 1
            whole = counts.total() + spare
            self._chances[context] = {
                letter: (counts[letter] + spare * chance) / whole
                for letter, chance in shorter.items()
            }
        return self._chances[context]


def _differ_plainly(one: str, other: str) -> bool:
    """Whether they first differ in a to z or a digit, on whose order all collations agree."""
    place = len(commonprefix([one, other]))  # noqa: RUF071
    pair = one[place : place + 1] + other[place : place + 1]
    return len(pair) == 2 and pair.isascii() and pair.isalnum()
