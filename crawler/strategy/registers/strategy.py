"""The strategy for registers.

Its plan is a generator of requests, which passes over whatever the answers already hold. So it
resumes, and takes in a page that came late, by starting that generator again.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np

from crawler.omissions import Omission
from crawler.query import Controls, Ending, Matching, Query, Register
from crawler.strategy.interfaces import (
    ASIDES,
    CHECK,
    REVISIT,
    Estimate,
    IndexLoss,
    NoRequest,
    PageAnswer,
    PageRequest,
    StrategySettings,
)
from crawler.strategy.registers.answers import Answers, Requests
from crawler.strategy.registers.column import SearchedColumn
from crawler.strategy.registers.parts import Divider, RegisterPart, Round, Select
from crawler.strategy.registers.revisits import EntrySearch
from crawler.strategy.vocabulary import DocumentTerms

WORDS_FOR_SPELLING = 200
PARTS_NAMED = 5
HIGHEST_TARGET = 0.995  # no sample can show more
PROBING_SESSIONS = 12  # enough to meet the return limit and the order
SMALL_ALPHABET = 17  # digits, hexadecimal ones and a separator
ADVICE = "Declare a further field or a list of values under [[boxes]]"


class RegisterStrategy:
    def __init__(self, settings: StrategySettings, controls: Controls) -> None:
        self.target, self.controls, self._settings = settings.target, controls, settings
        self._register = controls.register or Register()
        words = settings.seed_words[:WORDS_FOR_SPELLING]
        self._columns = [
            SearchedColumn(field, words if field.name is None else ())
            for field in self._register.fields
            if field.match is not Matching.WHOLE
        ]
        self._found_by: dict[int, Query] = {}  # the latest query that listed each entry
        self._first_sample: list[int] = []  # the entries that discovery met
        self._unchecked: list[tuple[Query, tuple[int, ...]]] = []  # for what accents do
        self._rounds = 0
        self.new_round()

    @property
    def probing(self) -> bool:
        return self._answers.sessions < PROBING_SESSIONS

    def new_round(self) -> None:
        self._rounds += 1
        self._answers = Answers()
        self._answers.pinned_limit = self._settings.pins.return_limit
        self._plan: Requests | None = None
        self._next: PageRequest | None = None

    def observe(self, request: PageRequest, answer: PageAnswer) -> None:
        self._answers.observe(request, answer)
        self._unchecked.append((request.query, answer.documents))
        if request.purpose not in ASIDES and request.purpose != CHECK:
            self._found_by |= dict.fromkeys(answer.documents, request.query)
        if request.purpose in ASIDES or request.purpose == REVISIT:
            if self._rounds == 1 and not self._answers.sessions:
                self._first_sample = list(self._answers.seen)
        elif request == self._next:
            self._next = None
        else:
            self._plan = self._next = None

    def learn_entry(self, document: int, fields: Mapping[str, Any]) -> None:
        for column in self._columns:
            column.add(document, str(fields.get(column.field.column) or ""))

    def learn(self, document: int, terms: DocumentTerms, partial: bool) -> None:
        """A register is not searched by its terms."""

    def next_move(self) -> PageRequest | NoRequest:
        return self._advance() or self._stop()

    def estimate(self) -> Estimate:
        is_over = self._advance() is None
        held, left = len(self._whole.held), self._whole.remainder()
        missing = self._unsplit() and f"entries beyond the return limit of {self._unsplit()}"
        if left is None or not held or (self._rounds > 1 and not is_over):
            return Estimate(missing=missing if is_over else None)
        if self._whole.owed is not None:
            return Estimate(
                held, replace(left, method="the site's total", is_proof=True), missing=missing
            )
        # Any number may lie behind a query that fails, and the sample takes it for an empty one.
        if any(each.ending is Ending.FAILED for each in self._answers.in_order):
            return Estimate(missing="the entries of the queries that fail")
        return Estimate(
            held, replace(left, method="a sample of what is left to ask"), missing=missing
        )

    def findings(self) -> dict[str, Any]:
        order = next((each.field.column for each in self._columns if each.is_sorted), None)
        unsplit = list(self._round.unsplit) if self._plan else []
        return {
            "return limit": self._answers.limit,
            "sorted by": order,
            "parts that could not be split": [self._named(query) for query in unsplit[:100]],
        }

    def index_loss(self) -> IndexLoss:
        return IndexLoss()

    def search_for_records(self, documents: Sequence[int]) -> EntrySearch:
        return EntrySearch(self._answers, self._found_by)

    def requests_for_words(self, words: Iterable[str]) -> list[PageRequest]:
        """The words of an entry's page are not searched."""
        return []

    def _advance(self) -> PageRequest | None:
        self._check_accents()
        if self._plan is None:
            self._plan = self._begin()
        self._round.target = min(self.target, HIGHEST_TARGET)
        self._round.can_jump = self.controls.can_jump
        self._next = self._next or next(self._plan, None)
        return self._next

    def _check_accents(self) -> None:
        """Discovery may have met no accent, and each one would be typed in vain."""
        for query, documents in self._unchecked:
            texts = {None: query.text} | {choice.name: choice.value for choice in query.choices}
            for place, column in enumerate(self._columns):
                text = (texts.get(column.field.name) or "").removesuffix(column.field.wildcard)
                if column.field.accents_count and column.is_found_without_accents(text, documents):
                    self._columns[place] = column.without_accents()
                    self._plan = self._next = None
        self._unchecked.clear()

    def _begin(self) -> Requests:
        settings, register = self._settings, self._register
        random = np.random.default_rng([settings.random_seed, self._rounds])
        first_texts = [*settings.given_words, *self._other_scripts()]
        self._round = Round(self._answers, random, self.target, first_texts=first_texts)
        list_all = register.list_all if settings.pins.list_all is None else settings.pins.list_all
        # Where only a filter may be sent, a whole range is the widest query that there is.
        needs_filter = register.needs_filter and settings.pins.list_all is None
        query = Query(None if list_all is False else list_all, self.controls.ranges[:needs_filter])
        can_be_sent = query.text is not None and (not needs_filter or bool(query.ranges))
        self._whole = RegisterPart(self._round, query, self._dividers(), None, can_be_sent)
        self._whole.hold(self._first_sample if self._rounds == 1 else ())
        self._whole.hold(self._seen_aside())
        return self._whole.read()

    def _seen_aside(self) -> Iterator[int]:
        listed = {number for results in self._answers.in_order for number in results.documents}
        return (number for number in self._answers.seen if number not in listed)

    def _dividers(self) -> list[Divider]:
        """Cheapest first. A range fills its pages, and a select has no empty guesses."""
        selects = [
            Select(name or None, values, name in self._register.required)
            for name, values in self.controls.choices.items()
        ]
        selects.sort(key=lambda select: (select.name is not None, len(select.values)))
        return [*self.controls.ranges, *selects, *sorted(self._columns, key=self._cost)]

    def _cost(self, column: SearchedColumn) -> tuple[bool, bool]:
        """Starts do not overlap, and those of a code spread evenly over a few letters."""
        values = [column.values.get(number, "") for number in self._first_sample]
        is_code = all(values) and len(set(values)) > 0.9 * len(values)
        is_code = is_code and len(set("".join(values))) <= SMALL_ALPHABET
        return column.field.match is not Matching.START, not is_code

    def _other_scripts(self) -> list[str]:
        """No known value leads to names in another script, so one start of each is tried."""
        shortest = max((column.field.shortest for column in self._columns), default=1)
        words = (word for word in self._settings.foreign_words if ord(word[0]) > 0x36F)
        by_script = {ord(w[0]) >> 7: w[:shortest] for w in words if len(w) >= shortest}
        return list(by_script.values())

    def _stop(self) -> NoRequest:
        held, estimate, unsplit = len(self._whole.held), self.estimate(), self._unsplit()
        if self._whole.owed == 0:
            return NoRequest(f"all {held:,} entries that the site lists are held")
        cause, counted = "no query that would find much is left", 0 if estimate.unseen else None
        if unsplit:
            example, count = f"nothing in the form splits {unsplit}", len(self._round.unsplit)
            return NoRequest(
                cause, (Omission("overflow", count, example, ADVICE, documents=counted),)
            )
        has_failed = any(each.ending is Ending.FAILED for each in self._answers.in_order)
        if has_failed or estimate.reaches(self.target):  # the harvest reports failed queries
            return NoRequest(cause)
        example = "the form's boxes cannot show that the target is reached"
        return NoRequest(cause, (Omission("out of reach", 1, example, ADVICE, documents=counted),))

    def _unsplit(self) -> str | None:
        names = [self._named(query) for query in self._round.unsplit]
        more = f" and {len(names) - PARTS_NAMED:,} more" if len(names) > PARTS_NAMED else ""
        return ", ".join(names[:PARTS_NAMED]) + more or None

    def _named(self, query: Query) -> str:
        said = [repr(query.text)] if query.text else []
        for part in query.ranges:
            value = date.fromordinal(part.low) if part.name in self.controls.dates else part.low
            said.append(f"{part.name}={value}")
        said += (f"{choice.name}={choice.value!r}" for choice in query.choices)
        return " with ".join(said) or "the list of all entries"
