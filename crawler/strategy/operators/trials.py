"""Works out a source's dialect from the answers to a few dozen queries.

It is written as one straight account. Where an answer is missing it raises `Unasked`, and it is run
again from the top once that answer is in.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import cycle
from string import ascii_lowercase
from typing import Literal

from crawler.query import Query
from crawler.strategy.interfaces import PageAnswer, Pins
from crawler.strategy.operators.dialect import Dialect
from crawler.strategy.operators.witness import Witness

SIDE_BY_SIDE = "{a} {b}"
ANDS = (SIDE_BY_SIDE, "{a} AND {b}", "+{a} +{b}", "{a} & {b}", "{a} and {b}")
ORS = (SIDE_BY_SIDE, "{a} OR {b}", "{a} | {b}", "{a} or {b}")
NOTS = ("{a} -{b}", "{a} AND NOT {b}", "{a} NOT {b}", "{a} ANDNOT {b}", "{a} !{b}", "{a} not {b}")
LISTINGS = ("*", "", None)
MOST_TERMS = 64
MOST_TERMS_WITH_A_LIST = 256  # there, excluding everything that is done leads to a proof
FIRST_GUESS = 32
TERMS_WITHOUT_NOT_OR_OR = 3
SHORT_WORD, LONG_WORD = 4, 8


class Unasked(Exception):
    """The account needs this query's answer or, with None, a witness."""

    def __init__(self, query: Query | None) -> None:
        self.query = query


class Trials:
    def __init__(
        self,
        pins: Pins,
        answers: Mapping[Query, PageAnswer],
        witness: Witness | None,
        doubt_pins: bool,
    ) -> None:
        self._pins, self._answers, self._doubt_pins = pins, answers, doubt_pins
        self._found = witness

    def listing(self) -> Query | None:
        pin = self._pins.list_all
        if pin is not None:
            return None if pin is False else Query(pin)
        best = max(LISTINGS, key=self._breadth)
        return Query(best) if self._hits(best) else None

    def dialect(self) -> Dialect:
        pins, dialect = self._pins, Dialect(listing=self.listing())
        if not any((pins.and_, pins.or_, pins.not_)) and self._has_no_operators():
            return dialect
        dialect = replace(
            dialect,
            and_=self._spelling(pins.and_, ANDS, self._means_and),
            or_=self._spelling(pins.or_, ORS, self._means_or),
            not_=self._spelling(pins.not_, NOTS, self._means_not),
        )
        dialect = self._with_limits(dialect)
        if dialect.not_ and not dialect.listing and pins.list_all is None:
            everything_else = dialect.write((), _made_up(1, LONG_WORD))
            if self._hits(everything_else):
                dialect = replace(dialect, listing=Query(everything_else))
        return replace(dialect, brackets=self._knows_brackets(dialect))

    @property
    def _witness(self) -> Witness:
        if not self._found:
            raise Unasked(None)
        return self._found

    def _answer(self, text: str | None) -> PageAnswer:
        if Query(text) not in self._answers:
            raise Unasked(Query(text))
        return self._answers[Query(text)]

    def _hits(self, text: str | None) -> set[int]:
        return set(self._answer(text).documents)

    def _breadth(self, text: str | None) -> int:
        answer = self._answer(text)
        hits = len(answer.documents)
        return max(hits, answer.total.count) if hits and answer.total else hits

    def _has_no_operators(self) -> bool:
        """Whether all are forbidden, or the source reads nothing but the first word."""
        if (self._pins.and_, self._pins.or_, self._pins.not_) == (False, False, False):
            return True
        words = self._witness.common, self._witness.rare
        return all(self._hits(f"{a} {b}") == self._hits(a) for a, b in (words, words[::-1]))

    def _spelling(
        self, pin: str | Literal[False] | None, usual: tuple[str, ...], works: Callable[[str], bool]
    ) -> str | None:
        if pin is False or (pin and not self._doubt_pins):
            return pin or None
        return next(filter(works, (pin,) if pin else usual), None)

    def _means_and(self, spelling: str) -> bool:
        witness, dialect = self._witness, Dialect(and_=spelling)
        hits = self._hits(dialect.write([(witness.common,), (witness.rare,)]))
        if witness.sure:
            return witness.inside in hits and hits <= self._hits(witness.rare)
        impossible = dialect.write([(witness.common,), (*_made_up(1, LONG_WORD),)])
        return bool(hits) and not self._hits(impossible)

    def _means_or(self, spelling: str) -> bool:
        witness, dialect = self._witness, Dialect(or_=spelling)
        if spelling == SIDE_BY_SIDE and self._means_and(spelling):
            return False
        if witness.sure:
            hits = self._hits(dialect.write([(witness.rare, witness.common)]))
            works = bool(hits - self._hits(witness.rare))
        else:
            works = bool(self._hits(dialect.write([(witness.rare, *_made_up(1, LONG_WORD))])))
        return works and self._reads_all(dialect, 2, SHORT_WORD)

    def _means_not(self, spelling: str) -> bool:
        witness, dialect = self._witness, Dialect(not_=spelling)
        if not self._reads_all(dialect, 2, SHORT_WORD):
            return False
        harmless = dialect.write([(witness.common,)], _made_up(1, LONG_WORD))
        return witness.sure or witness.inside in self._hits(harmless)

    def _excludes(self, text: str | None) -> bool:
        """Whether `inside` is gone, and was not merely pushed off the page."""
        witness, hits = self._witness, self._hits(text)
        ranked = self._answer(witness.common).documents
        below = {witness.outside} if witness.sure else ranked[ranked.index(witness.inside) :]
        return witness.inside not in hits and not hits.isdisjoint(below)

    def _long_query(self, dialect: Dialect, terms: int, letters: int) -> str:
        """A query whose last word decides its answer."""
        witness = self._witness
        if dialect.not_:
            unwanted = (*_made_up(terms - 2, letters), witness.rare)
            return dialect.write([(witness.common,)], unwanted) or ""
        return dialect.write([(*_made_up(terms - 1, letters), witness.rare)]) or ""

    def _reads_all(self, dialect: Dialect, terms: int, letters: int) -> bool:
        text = self._long_query(dialect, terms, letters)
        if len(text) > (self._pins.max_characters or len(text)):
            return False
        if dialect.not_:
            return self._excludes(text)
        return bool(self._hits(text) & self._hits(self._witness.rare))

    def _with_limits(self, dialect: Dialect) -> Dialect:
        """Sets each limit to the most that was seen to work."""
        pins = self._pins
        terms, characters = pins.max_terms, pins.max_characters
        if not (dialect.not_ or dialect.or_):
            terms = terms or (TERMS_WITHOUT_NOT_OR_OR if dialect.and_ else 1)
        elif not terms or self._doubt_pins:
            most = terms or (MOST_TERMS_WITH_A_LIST if dialect.listing else MOST_TERMS)
            terms = _largest(lambda n: self._reads_all(dialect, n, SHORT_WORD), 2, most)
        if not characters and terms > TERMS_WITHOUT_NOT_OR_OR:
            letters = LONG_WORD
            if not self._reads_all(dialect, terms, letters):
                letters = _largest(
                    lambda n: self._reads_all(dialect, terms, n), SHORT_WORD, LONG_WORD - 1
                )
            characters = len(self._long_query(dialect, terms, letters))
        return replace(
            dialect, max_terms=terms, max_characters=characters or dialect.max_characters
        )

    def _knows_brackets(self, dialect: Dialect) -> bool:
        if not (dialect.or_ and dialect.and_ and dialect.not_) or dialect.max_terms < 4:
            return False
        common, rare = self._witness.common, self._witness.rare
        return self._excludes(dialect.write([(common, rare), (common,)], [rare]))


def _largest(works: Callable[[int], bool], low: int, high: int) -> int:
    """Bisects to within an eighth. `low` is known to work, and limits tend to be powers of two."""
    while low < high:
        guess = min(high, max(2 * low, FIRST_GUESS))
        if not works(guess):
            high = guess
            break
        low = guess
    while high - low > max(1, low // 8):
        middle = (low + high) // 2
        low, high = (middle, high) if works(middle) else (low, middle)
    return low


def _made_up(count: int, letters: int) -> list[str]:
    """Distinct words that no document is likely to hold."""
    endings = cycle(first + second for first in "bfjkqvwxyz" for second in ascii_lowercase)
    return [next(endings).rjust(letters, "q") for _ in range(count)]
