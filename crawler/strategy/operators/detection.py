"""Finds out which operators a source has, and how it spells them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import cycle, pairwise
from string import ascii_lowercase
from typing import Literal

import numpy as np

from crawler.query import Ending, Query
from crawler.strategy.arrays import largest
from crawler.strategy.history import Session
from crawler.strategy.interfaces import PROBE, PageAnswer, PageRequest, Pins
from crawler.strategy.operators.dialect import Dialect
from crawler.strategy.stats import SourceStats

CANDIDATES, PAIRS = 200, 10
PLAIN_TRIES, FIRST_WORDS = 2, 4
CONTENT_WORD = 6  # letters; shorter words are more often ones that a source ignores


MOST_TRIES = 12  # queries spent on finding one
STRICT_TRIES = 3  # in a large source no word may be rare enough for one page
PATIENCE = 8  # sessions to wait for the terms of a common word's hits


SIDE_BY_SIDE = "{a} {b}"
ANDS = (SIDE_BY_SIDE, "{a} AND {b}", "+{a} +{b}", "{a} & {b}", "{a} and {b}")
ORS = (SIDE_BY_SIDE, "{a} OR {b}", "{a} | {b}", "{a} or {b}")
NOTS = ("{a} -{b}", "{a} AND NOT {b}", "{a} NOT {b}", "{a} ANDNOT {b}", "{a} !{b}", "{a} not {b}")
LISTINGS = ("*", "", None)
MOST_TERMS = 64  # longer queries risk the limits that servers put on a URL
MOST_TERMS_WITH_A_LIST = 256  # there, excluding everything that is done leads to a proof
FIRST_GUESS = 32
TERMS_WITHOUT_NOT_OR_OR = 3
SHORT_WORD, LONG_WORD = 4, 8


@dataclass(frozen=True)
class OperatorTest:
    """Both documents match `common`, and `inside` is ranked first. Only it matches `rare`.

    So AND must keep `inside` and lose `outside`, and NOT must do the opposite. That holds under
    any ranking, with stemming, and with no totals.
    """

    common: str
    rare: str
    inside: int
    outside: int
    sure: bool = False  # all the matches of `rare` were seen; if not, its own text must vouch


def common_word(stats: SourceStats) -> str | None:
    """Returns an unsent word that several known documents hold, and is likely no stop word."""
    sample, words = stats.sample, stats.vocabulary.words
    frequencies = sample.frequencies
    usable = stats.unsent & (frequencies >= 2)
    usable &= frequencies <= max(3, len(sample.learned) // 3)
    terms = largest((frequencies * usable).astype(float), CANDIDATES)
    found = [words[term] for term in terms if usable[term]]
    return max(found, key=lambda word: min(len(word), CONTENT_WORD) * word.isalpha(), default=None)


def find_test(
    stats: SourceStats, common: str, hits: tuple[int, ...], tries: int
) -> OperatorTest | None:
    """Picks from the hits of `common` whose terms are known. The source has yet to confirm it.

    Later tries keep to the first words of a document, for some sources search titles only.
    """
    sample, words, unsent = stats.sample, stats.vocabulary.words, stats.unsent
    learned = [hit for hit in hits if sample.lengths[hit]]
    first = FIRST_WORDS if tries > PLAIN_TRIES and tries % 2 else None
    found: list[OperatorTest] = []
    for inside, outside in pairwise(learned[:PAIRS]):
        terms = np.setdiff1d(sample.terms_of(inside).ids[:first], sample.terms_of(outside).ids)
        terms = terms[unsent[terms]]
        rarest = terms[np.argsort(sample.frequencies[terms], kind="stable")[:CANDIDATES]]
        found += [OperatorTest(common, words[term], inside, outside) for term in rarest]

    def rarity(test: OperatorTest) -> tuple[bool, int, int]:
        word = test.rare
        frequency = int(sample.frequencies[stats.vocabulary.ids[word]])
        return word.isalpha(), -frequency, min(len(word), 2 * CONTENT_WORD)

    return max(found, key=rarity, default=None)


class OperatorProbes:
    """One attempt at learning the dialect. `attempt` counts from 0 and marks its requests.

    When `doubting`, even what the user has pinned is put to the test.
    """

    def __init__(self, stats: SourceStats, attempt: int, doubting: bool = False) -> None:
        self._stats, self.attempt, self.doubting = stats, attempt, doubting
        self._answers: dict[Query, PageAnswer] = {}
        self._sessions: dict[Query, Session] = {}
        self._common: str | None = None
        self._test: OperatorTest | None = None
        self._tries = 0
        self._waited = 0
        self._needed: Query | None = None
        self.dialect = Dialect()  # has no operators until the probes are done
        self.done = False
        self._deduce()

    @property
    def listed(self) -> Session | None:
        """The probe that read the first page of the list of everything."""
        return self._sessions.get(self.dialect.listing) if self.dialect.listing else None

    @property
    def is_conclusive(self) -> bool:
        """If not, a larger sample may hold a word that is rare enough to settle the matter."""
        dialect, test = self.dialect, self._test
        if test is None:
            return not self._tries
        return test.sure or bool(dialect.not_) or not (dialect.and_ or dialect.or_)

    def observe(self, session: Session) -> None:
        request, hits = session.request, session.answer.documents
        self._waited += 1
        if request.purpose != PROBE or request.note.get("attempt") != self.attempt:
            return
        self._answers[request.query], self._sessions[request.query] = session.answer, session
        if request.query == Query(None) and _repeats_the_last_search(self._stats.history.sessions):
            self._answers[request.query] = replace(session.answer, documents=())
        if not self._test and ("common" in request.note or "witness" in request.note):
            self._tries, self._waited = self._tries + 1, 0
            if "witness" in request.note:
                self._confirm(OperatorTest(*request.note["witness"]), hits)
            elif len(hits) > 1:
                self._common = request.query.text
        self._deduce()

    def propose(self) -> PageRequest | None:
        """Returns the next probe, or None while it waits for documents to work with."""
        note = {"attempt": self.attempt}
        if self._needed:
            return PageRequest(self._needed, 1, PROBE, note)
        if self._common:
            hits = self._answers[Query(self._common)].documents
            if test := find_test(self._stats, self._common, hits, self._tries):
                return PageRequest(Query(test.rare), 1, PROBE, note | {"witness": [*astuple(test)]})
            if self._waited < PATIENCE:
                return None
        word = common_word(self._stats)
        return PageRequest(Query(word), 1, PROBE, note | {"common": True}) if word else None

    def _confirm(self, test: OperatorTest, hits: tuple[int, ...]) -> None:
        among = self._answers[Query(test.common)].documents
        few = len(hits) < len(among)
        fits = test.outside not in hits and (test.inside in hits or not few)
        if fits and (few or self._tries > STRICT_TRIES):
            self._test = replace(test, sure=few)
        elif self._tries % 4 == 0:
            self._common = None

    def _deduce(self) -> None:
        deduction = DialectDeduction(
            self._stats.settings.pins, self._answers, self._test, self.doubting
        )
        try:
            self.dialect = Dialect(listing=deduction.listing())
            self.dialect, self.done = deduction.dialect(), True
        except AnswerNeeded as needed:
            self._needed = needed.query
            self.done = not needed.query and self._tries >= MOST_TRIES


def _repeats_the_last_search(sessions: Sequence[Session]) -> bool:
    """Whether the latest answer is that of the word before it, which a site may keep for a visitor.

    A first page with no total shows too little: a common word may be in all the first documents.
    """
    if len(sessions) < 2 or not sessions[-2].request.query.text:
        return False
    answer = sessions[-1].answer
    return answer == sessions[-2].answer and bool(answer.total or answer.ending is Ending.LAST)


class AnswerNeeded(Exception):
    """The deduction needs this query's answer or, with None, an operator test."""

    def __init__(self, query: Query | None) -> None:
        self.query = query


class DialectDeduction:
    """Works out a source's dialect from the answers to a few dozen queries.

    It is written as if every answer were at hand. Where one is missing it raises `AnswerNeeded`,
    and it is run again from the top once that answer is in.
    """

    def __init__(
        self,
        pins: Pins,
        answers: Mapping[Query, PageAnswer],
        test: OperatorTest | None,
        doubt_pins: bool,
    ) -> None:
        self._pins, self._answers, self._doubt_pins = pins, answers, doubt_pins
        self._found = test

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
    def _test(self) -> OperatorTest:
        if not self._found:
            raise AnswerNeeded(None)
        return self._found

    def _answer(self, text: str | None) -> PageAnswer:
        if Query(text) not in self._answers:
            raise AnswerNeeded(Query(text))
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
        words = self._test.common, self._test.rare
        return all(self._hits(f"{a} {b}") == self._hits(a) for a, b in (words, words[::-1]))

    def _spelling(
        self, pin: str | Literal[False] | None, usual: tuple[str, ...], works: Callable[[str], bool]
    ) -> str | None:
        if pin is False or (pin and not self._doubt_pins):
            return pin or None
        return next(filter(works, (pin,) if pin else usual), None)

    def _means_and(self, spelling: str) -> bool:
        test, dialect = self._test, Dialect(and_=spelling)
        hits = self._hits(dialect.write([(test.common,), (test.rare,)]))
        if test.sure:
            return test.inside in hits and hits <= self._hits(test.rare)
        impossible = dialect.write([(test.common,), (*_made_up(1, LONG_WORD),)])
        return bool(hits) and not self._hits(impossible)

    def _means_or(self, spelling: str) -> bool:
        test, dialect = self._test, Dialect(or_=spelling)
        if spelling == SIDE_BY_SIDE and self._means_and(spelling):
            return False
        if test.sure:
            hits = self._hits(dialect.write([(test.rare, test.common)]))
            works = bool(hits - self._hits(test.rare))
        else:
            works = bool(self._hits(dialect.write([(test.rare, *_made_up(1, LONG_WORD))])))
        return works and self._reads_all(dialect, 2, SHORT_WORD)

    def _means_not(self, spelling: str) -> bool:
        test, dialect = self._test, Dialect(not_=spelling)
        if not self._reads_all(dialect, 2, SHORT_WORD):
            return False
        harmless = dialect.write([(test.common,)], _made_up(1, LONG_WORD))
        return test.sure or test.inside in self._hits(harmless)

    def _excludes(self, text: str | None) -> bool:
        """Whether `inside` is gone, and was not merely pushed off the page."""
        test, hits = self._test, self._hits(text)
        ranked = self._answer(test.common).documents
        below = {test.outside} if test.sure else ranked[ranked.index(test.inside) :]
        return test.inside not in hits and not hits.isdisjoint(below)

    def _long_query(self, dialect: Dialect, terms: int, letters: int) -> str:
        """Returns a query whose last word decides its answer."""
        test = self._test
        if dialect.not_:
            unwanted = (*_made_up(terms - 2, letters), test.rare)
            return dialect.write([(test.common,)], unwanted) or ""
        return dialect.write([(*_made_up(terms - 1, letters), test.rare)]) or ""

    def _reads_all(self, dialect: Dialect, terms: int, letters: int) -> bool:
        text = self._long_query(dialect, terms, letters)
        if len(text) > (self._pins.max_characters or len(text)):
            return False
        if dialect.not_:
            return self._excludes(text)
        return bool(self._hits(text) & self._hits(self._test.rare))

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
        common, rare = self._test.common, self._test.rare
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
    """Returns distinct words that no document is likely to hold."""
    endings = cycle(first + second for first in "bfjkqvwxyz" for second in ascii_lowercase)
    return [next(endings).rjust(letters, "q") for _ in range(count)]
