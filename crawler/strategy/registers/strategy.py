"""The strategy for registers.

Its plan is a generator of requests, which passes over whatever the answers already hold. So it
resumes, and takes in a page that came late, by starting that generator again.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import chain
from typing import Any

import numpy as np

from crawler.omissions import Effect, Omission
from crawler.query import Controls, Matching, Query, Range, Register, TextField
from crawler.strategy.interfaces import (
    ASIDES,
    CHECK,
    DISCOVERY,
    REVISIT,
    Estimate,
    IndexLoss,
    NewDocuments,
    NoRequest,
    PageAnswer,
    PageRequest,
    StrategySettings,
    Unseen,
)
from crawler.strategy.registers.answers import Answers, Requests, Results
from crawler.strategy.registers.column import SearchedColumn
from crawler.strategy.registers.failures import has_failed
from crawler.strategy.registers.numbers import Numbering
from crawler.strategy.registers.parts import Divider, RegisterPart, Round, Select
from crawler.strategy.registers.revisits import EntrySearch
from crawler.strategy.registers.standing import Standing
from crawler.strategy.registers.widest import WidestQueryCheck
from crawler.strategy.registers.windows import WindowedRange
from crawler.strategy.vocabulary import DocumentTerms

WORDS_FOR_SPELLING = 200
PARTS_NAMED = 5
HIGHEST_TARGET = 0.995  # no sample can show more
PROBING_SESSIONS = 12  # enough to meet the return limit and the order
SMALL_ALPHABET = 17  # digits, hexadecimal ones and a separator
ADVICE = "Declare a further field or a list of values under [[boxes]]"


def _typed(query: Query, box: TextField) -> str:
    texts = {None: query.text} | {choice.name: choice.value for choice in query.choices}
    return (texts.get(box.name) or "").removesuffix(box.wildcard)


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
        self._first_found_by: dict[int, Query] = {}
        self._first_sample: list[int] = []  # the entries that discovery met
        self._unchecked: list[tuple[Query, tuple[int, ...]]] = []  # for what accents do
        self._rounds = self._known = 0
        self._missed = 0.0  # the entries that the last round left
        self._answers: Answers
        self._standing: Standing
        self._round: Round
        self._whole: RegisterPart
        self._begin_round()

    @property
    def probing(self) -> bool:
        return self._answers.sessions < PROBING_SESSIONS

    def new_round(self) -> None:
        """Takes over the answers that should not have changed, and so asks only for the rest."""
        earlier, standing = self._answers, self._standing
        if earlier.sessions:
            was_cut_short = self._advance() and self._rounds > 1
            was_cut_short = was_cut_short and earlier.sessions >= self._settings.round_sessions
            walks, today = self._round.number_walks, self.controls.today.toordinal()
            standing = Standing.after(
                earlier, walks, self.controls.dates, today, bool(was_cut_short)
            )
            self._missed = left.likely if (left := self._whole.remainder()) else self._missed
        self._begin_round()
        if standing.results:
            self._standing = standing
            self._answers.take_over(earlier, standing.results)

    def _begin_round(self) -> None:
        self._rounds += 1
        self._known, self._standing = len(self._first_found_by), Standing()
        self._earlier_texts = {query.text or "" for query in self._found_by.values()}
        self._answers, self._check = Answers(), WidestQueryCheck()
        self._answers.pinned_limit = self._settings.pins.return_limit
        self._plan: Requests | None = None
        self._next: PageRequest | None = None

    def observe(self, request: PageRequest, answer: PageAnswer) -> None:
        longest = self._answers.longest
        self._answers.observe(request, answer)
        self._check.observe(request, answer)
        if self._answers.standing and self._voids_standing(request, answer):
            self._ask_for_all()
        self._unchecked.append((request.query, answer.documents))
        for document in answer.documents:
            self._first_found_by.setdefault(document, request.query)
        if request.purpose not in ASIDES and request.purpose != CHECK:
            self._found_by |= dict.fromkeys(answer.documents, request.query)
        if request.purpose in ASIDES or request.purpose == REVISIT:
            if self._rounds == 1 and not self._answers.sessions:
                self._first_sample = list(self._answers.seen)
        elif request == self._next:
            self._next = None
        else:
            self._plan = self._next = None
        if self._plan and self._answers.longest > longest:  # shorter lists were not cut after all
            earlier = filter(None, map(self._answers.results.get, self._round.unsplit))
            if any(map(self._answers.is_whole, earlier)):
                self._plan = self._next = None

    def _voids_standing(self, request: PageRequest, answer: PageAnswer) -> bool:
        """Whether the site is searched in another way now, or has an entry where none was due."""
        earlier = None if self._standing.are_stale else self._standing.results.get(request.query)
        is_new = any(document not in self._first_found_by for document in answer.documents)
        is_late = is_new and earlier is not None and self._answers.is_whole(earlier)
        return is_late or request.purpose == DISCOVERY

    def _ask_for_all(self) -> None:
        self._answers.drop_standing()
        self._standing, self._plan, self._next = Standing(), None, None

    def learn_entry(self, document: int, fields: Mapping[str, Any]) -> None:
        query = self._first_found_by.get(document, Query(None))
        for column in self._columns:
            box = column.field
            column.add(
                document, box.searched_in(str(fields.get(box.column) or ""), _typed(query, box))
            )

    def learn(self, document: int, terms: DocumentTerms, partial: bool) -> None:
        """Does nothing, since a register is not searched by its terms."""

    def next_move(self) -> PageRequest | NoRequest:
        return self._advance() or self._stop()

    def estimate(self) -> Estimate:
        is_over = self._advance() is None
        held, left = len(self._whole.held), self._whole.remainder()
        missing = self._unsplit() and f"entries beyond the return limit of {self._unsplit()}"
        if is_over and left is None and self._unanswered():
            return Estimate(missing="the entries of the queries that fail")
        # Beside windows, a blank search may well count only the latest.
        needs_the_end = self._rounds > 1 or self._register.windows is not None
        is_early = self._whole.is_being_checked or (needs_the_end and not is_over)
        if left is None or not held or is_early:
            return Estimate(missing=missing if is_over else None)
        if self._whole.owed is not None:
            left = replace(left, method="the site's total", is_proof=True)
        else:
            left = replace(left, method="a sample of what is left to ask")
        if not self._answers.standing:
            return Estimate(held, left, missing=missing, counts_failures=True)
        # An entry that was removed may make up a total in place of one that is not found.
        left = replace(left, most=max(1, left.most), is_proof=False)
        return Estimate(held, left, missing=missing, counts_failures=True, new=self._new(left))

    def _new(self, left: Unseen) -> NewDocuments:
        found = len(self._first_found_by) - self._known
        if self._standing.are_stale and self._whole.owed is None:
            return NewDocuments(found)
        share = left.less(round(self._missed)).share_beside(found)
        return NewDocuments(found, share, "the latest dates or numbers, and an audit of the others")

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
        """Returns none, since the words of an entry's page are not searched."""
        return []

    def _advance(self) -> PageRequest | None:
        self._check_accents()
        if self._plan is None:
            self._plan = self._begin()
        self._round.target = min(self.target, HIGHEST_TARGET)
        self._round.can_jump = self.controls.can_jump
        self._next = self._next or next(self._plan, None)
        if not self._next and self._answers.standing and not self._standing.are_stale:
            left = self._whole.remainder()
            if left and not self._new(left).reaches(self._settings.target):
                self._ask_for_all()  # the site counts entries that the latest do not account for
                return self._advance()
        return self._next

    def _check_accents(self) -> None:
        """Stops typing accents once hits show that the site ignores them."""
        for query, documents in self._unchecked:
            for place, column in enumerate(self._columns):
                text = _typed(query, column.field)
                if column.field.accents_count and column.is_found_without_accents(text, documents):
                    self._columns[place] = column.without_accents()
                    self._plan = self._next = None
        self._unchecked.clear()

    def _begin(self) -> Requests:
        settings, register = self._settings, self._register
        random = np.random.default_rng([settings.random_seed, self._rounds])
        first_texts = [*settings.given_words, *self._other_scripts()]
        self._round = Round(
            self._answers, self._check, random, self.target, first_texts=first_texts
        )
        list_all = register.list_all if settings.pins.list_all is None else settings.pins.list_all
        # Where only a filter may be sent, a whole range is the widest query that there is.
        needs_filter = register.needs_filter and settings.pins.list_all is None
        ranges = () if register.windows else self.controls.ranges[:needs_filter]
        query = Query(None if list_all is False else list_all, ranges)
        can_be_sent = query.text is not None and (not needs_filter or bool(query.ranges))
        self._whole = RegisterPart(self._round, query, self._dividers(), None, can_be_sent, True)
        self._whole.hold(self._first_sample if self._rounds == 1 else ())
        self._whole.hold(self._seen_aside())
        return chain(self._whole.read(), self._standing.audit(self._answers, random))

    def _seen_aside(self) -> Iterator[int]:
        listed = {number for results in self._answers.in_order for number in results.documents}
        return (number for number in self._answers.seen if number not in listed)

    def _dividers(self) -> list[Divider]:
        """Returns them cheapest first: a range fills its pages, and a select makes no guesses."""
        register = self._register
        dependents = {each.name: each for each in register.dependents}
        selects = [
            Select(name or None, values, name in register.required, dependents.get(name))
            for name, values in self.controls.choices.items()
        ]
        depths = {name: depth for depth, name in enumerate(dependents, 1)}
        selects.sort(key=lambda s: (s.name is not None, depths.get(s.name or "", 0), len(s.values)))
        if register.series:
            numbering = Numbering(register.series, self.controls.today.year, self._earlier_texts)
            return [*(select for select in selects if select.is_required), numbering]
        ranges = map(self._as_taken, self.controls.ranges)
        return [*ranges, *selects, *sorted(self._columns, key=self._cost)]

    def _as_taken(self, whole: Range) -> Range | WindowedRange:
        windows, today = self._register.windows, self.controls.today.toordinal()
        if windows is None or windows.name != whole.name:
            return whole
        return WindowedRange(whole, windows, today if windows.are_dates else None)

    def _cost(self, column: SearchedColumn) -> tuple[bool, bool]:
        """Returns a key to sort by. Starts do not overlap, and those of a code spread evenly."""
        values = [column.values.get(number, "") for number in self._first_sample]
        is_code = all(values) and len(set(values)) > 0.9 * len(values)
        is_code = is_code and len(set("".join(values))) <= SMALL_ALPHABET
        return column.field.match is not Matching.START, not is_code

    def _other_scripts(self) -> list[str]:
        """Returns one start in each other script, since no known value leads to such names."""
        shortest = max((column.field.shortest for column in self._columns), default=1)
        words = (word for word in self._settings.foreign_words if ord(word[0]) > 0x36F)
        by_script = {ord(w[0]) >> 7: w[:shortest] for w in words if len(w) >= shortest}
        return list(by_script.values())

    def _stop(self) -> NoRequest:
        if self._whole.owed == 0:
            return NoRequest(f"all {len(self._whole.held):,} entries that the site lists are held")
        estimate = self.estimate()
        omissions = list(self._omissions(counted=0 if estimate.unseen else None))
        is_explained = any(each.effect is Effect.GAP for each in omissions)
        is_explained |= any(map(has_failed, self._answers.in_order))  # the harvest reports those
        if not (is_explained or estimate.reaches(self.target)):
            example = "the form's boxes cannot show that the target is reached"
            counted = 0 if estimate.unseen else None
            omissions.append(Omission("out of reach", 1, example, ADVICE, documents=counted))
        return NoRequest("no query that would find much is left", tuple(omissions))

    def _omissions(self, counted: int | None) -> Iterator[Omission]:
        """Yields what was passed over. `counted` is 0 where the estimate allows for it all."""
        if unsplit := self._unsplit():
            example, count = f"nothing in the form splits {unsplit}", len(self._overflows())
            yield Omission("overflow", count, example, ADVICE, documents=counted)
        rejected = [each.query for each in self._unanswered() if each.is_rejected]
        if rejected and not self.estimate().reaches(self.target):
            example = f"the site rejected {len(rejected):,} searches, such as "
            example += self._named(rejected[0])
            yield Omission("rejected query", len(rejected), example, ADVICE, documents=counted)
        if self._whole.owed is None:  # or else the total counts them
            yield from self._unsearchable(counted)
            yield from dict.fromkeys(self._round.untried_numbers)
            yield from self._untried_windows()

    def _untried_windows(self) -> Iterator[Omission]:
        if not (walks := self._round.window_walks):
            return
        whole = walks[0].whole
        low, high = max(walk.low for walk in walks), min(walk.high for walk in walks)
        if cuts := [walk.cut_at for walk in walks if walk.cut_at]:
            day = self._value(whole.name, cuts[0])
            example = f"`{whole.name}` of {day} and beyond gets neither entries nor the usual "
            example += '"nothing found"'
            advice = (
                "Try later with --refresh. If the site's records end there, give `low`, `high` "
                "and `widest` under [[ranges]]"
            )
            yield Omission("rejected query", len(cuts), example, advice)
        elif (low, high) != (whole.low, whole.high):
            first, last = (self._value(whole.name, end) for end in (low, high))
            example = f"the coverage is of `{whole.name}` from {first} to {last}. "
            example += "Only samples beyond were tried, and they had no entries"
            advice = (
                "To have every window searched, give `low`, `high` and `widest` under [[ranges]]"
            )
            yield Omission("untried window", 1, example, advice, Effect.UNTRIED)

    def _value(self, name: str, value: int) -> date | int:
        return date.fromordinal(value) if name in self.controls.dates else value

    def _unsearchable(self, counted: int | None) -> Iterator[Omission]:
        """Yields the kinds of entry that no query can ask for."""
        if marks := self._round.untyped:
            example = f"names begin with {' or '.join(marks)}, which cannot be searched for"
            yield Omission("unsearchable", len(marks), example, ADVICE, documents=counted)
        for name in self._round.valued_only:
            example = f"the form cannot ask for any entries that have no `{name}`"
            advice = "If the site takes a value for all, set it with `parameters` under [request]"
            yield Omission("unsearchable", 1, example, advice, Effect.UNTRIED)
        if self._whole.query.text is None and len(self._columns) == 1:
            box = self._columns[0].field
            kinds = [f"have fewer than {box.shortest} characters"] * (box.shortest > 1)
            kinds += ["begin with a wildcard such as % or *"] * (box.match is Matching.START)
            if kinds:
                example = f"the form cannot ask for any names that {', or '.join(kinds)}"
                yield Omission("unsearchable", 1, example, ADVICE, Effect.UNTRIED)

    def _unanswered(self) -> list[Results]:
        """Returns the queries that failed or were rejected, less the trials of a blank select."""
        failed = (each for each in self._answers.in_order if has_failed(each) or each.is_rejected)
        return [each for each in failed if all(choice.value for choice in each.query.choices)]

    def _overflows(self) -> list[Query]:
        """Returns the parts that nothing splits, less those in which a longer piece failed."""
        failed = (
            [each.query.text or "" for each in self._unanswered()] if self._round.unsplit else []
        )
        shorter = {text[:end] for text in failed for end in range(1, len(text))}
        return [query for query in self._round.unsplit if query.text not in shorter]

    def _unsplit(self) -> str | None:
        names = [self._named(query) for query in self._overflows()]
        more = f" and {len(names) - PARTS_NAMED:,} more" if len(names) > PARTS_NAMED else ""
        return ", ".join(names[:PARTS_NAMED]) + more or None

    def _named(self, query: Query) -> str:
        said = [repr(query.text)] if query.text else []
        said += (f"{part.name}={self._value(part.name, part.low)}" for part in query.ranges)
        said += (f"{choice.name}={choice.value!r}" for choice in query.choices)
        return " with ".join(said) or "the list of all entries"
