"""A part of a register: one query, and the narrower ones that read what it cannot list."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from crawler.omissions import Omission
from crawler.query import Choice, Dependent, Matching, Query, Range, Total
from crawler.strategy.interfaces import PROBE, PageRequest, Unseen
from crawler.strategy.registers.answers import Answers, Requests, Results
from crawler.strategy.registers.column import SearchedColumn
from crawler.strategy.registers.failures import Failures, has_failed, is_unanswered
from crawler.strategy.registers.list_check import RegisterListCheck
from crawler.strategy.registers.numbers import Numbering, NumberWalk
from crawler.strategy.registers.remainder import total_of
from crawler.strategy.registers.sweep import sweep
from crawler.strategy.registers.walk import Walk
from crawler.strategy.registers.widest import WidestQueryCheck
from crawler.strategy.registers.windows import Step, WindowedRange, WindowWalk

# Times the limit: what an overflow with no total is taken to hide, and the most.
LIKELY_HIDDEN, MOST_HIDDEN = 1, 5
NEAR_A_TOTAL = 0.03  # of the entries held: a count that stops elsewhere is so near 1 time in 30


@dataclass(frozen=True)
class Select:
    name: str | None  # None: a list of values for the search box
    values: tuple[str, ...]
    is_required: bool = False  # a query without it sees only one of its values
    dependent: Dependent | None = None

    def under(self, query: Query) -> "Select":
        """Returns it with the options that it has beside the query's choices."""
        for choice in query.choices:
            if self.dependent and choice.name == self.dependent.parent:
                own = self.dependent.values.get(choice.value, ())
                return replace(self, values=tuple(v for v in own if v in self.values) or ("",))
        return replace(self, values=()) if self.dependent else self


Divider = Range | WindowedRange | Select | SearchedColumn | Numbering


def _is_required(divider: Divider) -> bool:
    if isinstance(divider, WindowedRange):
        return divider.windows.is_required
    return isinstance(divider, Select) and divider.is_required


@dataclass
class Round:
    """What all the parts of one round share."""

    answers: Answers
    check: WidestQueryCheck
    random: np.random.Generator
    target: float
    can_jump: bool = False
    first_texts: Sequence[str] = ()
    unsplit: dict[Query, None] = field(default_factory=dict)  # overflows that nothing divides
    # The selects with no option for all, in which entries with no value could not be asked for.
    valued_only: dict[str, None] = field(default_factory=dict)
    untyped: Counter[str] = field(default_factory=Counter)  # held entries, by such a first mark
    checked: "RegisterPart | None" = None  # the one part whose query is put to the check
    window_walks: list[WindowWalk] = field(default_factory=list)
    number_walks: list[NumberWalk] = field(default_factory=list)
    untried_numbers: list[Omission] = field(default_factory=list)


class RegisterPart:
    def __init__(
        self,
        shared: Round,
        query: Query,
        dividers: Sequence[Divider],
        parent: "RegisterPart | None" = None,
        can_be_sent: bool = True,
        is_widest: bool = False,
    ) -> None:
        """`is_widest`: it is the whole register, or one value of a select that must be set."""
        self._shared, self._answers, self._parent = shared, shared.answers, parent
        self.query, self._dividers, self._can_be_sent = query, dividers, can_be_sent
        self.is_widest = is_widest
        self.held: set[int] = set()
        self.is_being_checked = False  # its total is not believed until that is over
        self._least_size = 0  # by that check
        self._sample: set[int] = set()  # what queries outside it found
        self._has_lost_part = False  # a divider that has finished left an unknown remainder
        self._walk: Walk | None = None
        self._left: Unseen | None = None  # by the latest divider that has finished
        self._held_then = 0
        self._is_proven = False  # by its narrower parts
        self._undivided: set[int] = set()  # held before any divider was used
        self._returned: set[int] = set()  # by its ranges and selects

    @property
    def target(self) -> float:
        """Its coverage to reach: higher if narrow, or many would use up what may be missed."""
        target = self._shared.target
        return target if self._parent is None else (1 + target) / 2

    @property
    def has_other_controls(self) -> bool:
        return len(self._dividers) > 1

    @property
    def is_unanswered(self) -> bool:
        """Whether its own query failed or was rejected, and showed nothing."""
        return is_unanswered(self._results)

    @property
    def owed(self) -> int | None:
        """The entries that are not held, where the site's list or its total shows that."""
        if self._is_proven:
            return 0
        size = self._stated_size
        return None if size is None or self._least > size else size - len(self.held)

    def hold(self, documents: Iterable[int]) -> None:
        if new := [document for document in documents if document not in self.held]:
            self.held.update(new)
            if self._parent:
                self._parent.hold(new)

    def read(self) -> Requests:
        required = list(filter(_is_required, self._dividers))
        self._sample = set(self.held) if self.is_widest else set()
        if self._can_be_sent and not required:
            yield from self._read_list()
            if self._left:
                return
        if self.is_unanswered and self._parent and self._parent.is_unanswered:
            return  # it was itself a way round, and more would only trouble the site
        named, self._undivided = len(self._shared.unsplit), set(self.held)
        for divider in required[:1] or self._dividers:
            if self._is_settled(divider):
                break
            yield from self._divide(divider)
        if not self._dividers and self.owed != 0:
            if not (self.is_unanswered or has_failed(self._results)):
                self._shared.unsplit[self.query] = None
                room = self._answers.room
                self._left = Unseen(0, LIKELY_HIDDEN * room, MOST_HIDDEN * room)
                self._held_then = len(self.held)
        elif self._walk is None and len(self._shared.unsplit) == named and not self._has_lost_part:
            left = self.remainder()  # entries with no value in any of the controls
            if left and left.likely > len(self.held) * (1 / self.target - 1):
                self._shared.unsplit[self.query] = None

    def remainder(self) -> Unseen | None:
        """Returns its unseen entries, or None while nothing bounds them."""
        if (owed := self.owed) is not None:
            return Unseen(owed, owed, owed)
        earlier = self._left and self._left.less(len(self.held) - self._held_then)
        latest = self._walk.remainder() if self._walk else None
        if self._has_lost_part and not (self._walk and self._walk.reaches_all):
            return None
        # A field that is often empty reaches few entries, and so sees few that are left.
        left = max(filter(None, (earlier, latest)), key=lambda left: left.likely, default=None)
        return left and (self._left_of_round_total(left) or left.at_least(self._least_owed()))

    def _left_of_round_total(self, sampled: Unseen) -> Unseen | None:
        """Returns what a round total leaves, if the finds have dwindled just short of it.

        Had the site only stopped counting there, that would be a rare coincidence.
        """
        results, near = self._results, NEAR_A_TOTAL * len(self.held)
        if not (results and results.total) or results.total.approximate:
            return None
        owed = results.total.count - len(self.held)
        is_near = results.total.count > results.shown and 0 <= owed <= near
        agrees = is_near and sampled.likely <= near and self._least <= results.total.count
        return Unseen(owed, owed, max(owed, min(sampled.most, near))) if agrees else None

    def _read_list(self) -> Requests:
        """Reads its own query, and sets `_left` if no narrower one is needed."""
        answers = self._answers
        yield from answers.read(self.query, lambda _: False)
        results = answers.results[self.query]
        self.hold(results.documents)
        if self.is_widest and results.documents and not self._shared.checked:
            yield from self._check_widest(results)
        yield from answers.read(self.query, self._is_worth_more)
        self.hold(results.documents)
        # A piece is taken to match entries that the site does not list for it, now and then.
        lacks_none = not self._is_refuted if self.is_widest else self._least <= 1.1 * results.shown
        if answers.is_whole(results) and lacks_none:
            self._left = Unseen()
        elif not self._parent and self.owed is None:
            yield from self._check_list(results)

    def _check_widest(self, results: Results) -> Requests:
        """Sends a few queries that should find nothing beyond its own."""
        if not (results.total or self._answers.is_whole(results) or self._parent):
            return  # nothing will rest on its list without `_check_list`
        check, column = self._shared.check, self._typed_column
        selects = (each.under(self.query) for each in self._dividers if isinstance(each, Select))
        self._shared.checked, self.is_being_checked = self, True
        if column:
            yield from check.by_text(self.query, column)
        elif (select := next(selects, None)) and select.name:
            yield from check.by_select(self.query, select.name, select.values)
        self.is_being_checked = False
        self._sample.update(check.documents(self.query))
        self.hold(self._sample)
        are_disjoint = column is not None and column.field.match is Matching.START
        self._least_size = check.least_size(results, are_disjoint)

    def _check_list(self, results: Results) -> Requests:
        """Tests a list with no total or a round one, which may be whole though the longest."""
        shared, answers = self._shared, self._answers
        columns = (each for each in self._dividers if isinstance(each, SearchedColumn))
        column = next((each for each in columns if each.field.match is Matching.PART), None)
        is_sole = len(answers.results) == 1 and len(answers.seen) == results.shown
        if column and is_sole and results.has_ended and self._least_owed() <= 0:
            check = RegisterListCheck(results, column, answers, shared.can_jump)
            self._left = yield from check.run(shared.first_texts, self.target)
            self.hold(answers.seen)
            self._held_then = len(self.held)

    def _least_owed(self) -> int:
        """Returns the fewest that are unseen. A count that stopped at a limit still shows some."""
        results, least = self._results, self._least
        if results and results.total and not results.total.approximate:
            least = max(least, 0 if self._answers.is_whole(results) else results.total.count)
        return least - len(self.held)

    @property
    def _results(self) -> Results | None:
        return self._answers.results.get(self.query) if self._can_be_sent else None

    @property
    def _stated_size(self) -> int | None:
        """Its entries, by its own query's total or whole list."""
        if (results := self._results) is None:
            return None
        count = self._answers.count(results)
        return results.shown if count is None and self._answers.is_whole(results) else count

    @property
    def _least(self) -> int:
        """The entries that it has at least, by all other evidence."""
        largest = 0 if self._parent else self._shared.check.largest_count(but=self.query)
        return max(len(self.held), self._least_size, largest)

    @property
    def _is_refuted(self) -> bool:
        """Whether it should be the widest, and there are more entries than its query matches."""
        size = self._stated_size
        return self.is_widest and size is not None and self._least > size

    @property
    def _is_finished(self) -> bool:
        """Whether its total is held. Entries from outside it may make up that number too early."""
        listed = self._results.documents if self._results else ()
        return self.owed == 0 and not self._sample.difference(listed, self._returned)

    @property
    def _typed_column(self) -> SearchedColumn | None:
        """The best box to type in while the others are blank."""
        columns = (each for each in self._dividers if isinstance(each, SearchedColumn))
        return next((each for each in columns if not each.field.needs_text), None)

    def _is_worth_more(self, results: Results) -> bool:
        self.hold(results.documents)
        is_divided = bool(self._dividers) and self._answers.overflows(results)
        return not (self._is_finished or is_divided)

    def _is_settled(self, following: Divider) -> bool:
        """Whether no further divider is needed."""
        if self.owed == 0:
            return True
        if self._left is None or (left := self.remainder()) is None:
            return False
        # Without a total, a second text field is walked too: the first may be empty in places.
        is_check = (
            self._walk is not None and isinstance(following, SearchedColumn) and not self._parent
        )
        is_reached = left.likely <= len(self.held) * (1 / self.target - 1)
        if self.owed is not None and self._walk is None and isinstance(following, Select):
            return False  # a few queries may find the entries that have no value in a range
        return is_reached and not (is_check and self.owed is None)

    def _divide(self, divider: Divider) -> Requests:
        others = [each for each in self._dividers if each is not divider]
        if isinstance(divider, SearchedColumn):
            if self.query.text or not divider.field.needs_text:
                yield from self._walk_through(divider, others)
        elif isinstance(divider, Numbering):
            yield from self._count_through(divider)
        elif self.query.text is not None or (
            isinstance(divider, Select) and self._is_first(divider)
        ):
            own = divider.under(self.query) if isinstance(divider, Select) else divider
            if not isinstance(own, Select) or own.values:
                yield from self._split_by(own, others)

    def _count_through(self, numbering: Numbering) -> Requests:
        remainders = []
        for series in numbering.series:
            walk = NumberWalk(self.query, series, numbering, self._answers, self.hold)
            self._shared.number_walks.append(walk)
            yield from walk.read()
            remainders.append(walk.remainder())
            self._shared.untried_numbers.append(walk.omission())
        self._left, self._held_then = total_of(remainders), len(self.held)
        self._has_lost_part = self._left is None

    def _walk_through(self, column: SearchedColumn, others: list[Divider]) -> Requests:
        shared = self._shared
        self._walk = walk = Walk(
            self,
            column,
            self._answers,
            lambda query: RegisterPart(shared, query, others, self),
            shared.first_texts if self.is_widest and not column.field.name else (),
            shared.can_jump,
            shared.random,
        )
        if self._is_refuted and column.has_all(self.held):
            self._left = None  # a rough guess, of entries that the walk will measure
        yield from walk.read()
        shared.untyped.update(walk.untyped_starts() if self.is_widest else {})
        self._left, self._held_then = self.remainder(), len(self.held)
        self._has_lost_part = self._left is None and (self._has_lost_part or walk.has_lost_piece)

    def _split_by(self, divider: Range | WindowedRange | Select, others: list[Divider]) -> Requests:
        before, returned, parts = set(self.held), set[int](), list[RegisterPart]()
        is_required = _is_required(divider)
        failures, has_given_up = Failures(is_way_round=self.is_unanswered), False
        for part in self._parts(divider, others):
            if isinstance(part, PageRequest):
                yield part
                continue
            yield from part.read()
            parts.append(part)
            returned |= part.held
            self._returned |= part.held
            # A rejected span may only be too long, so it counts neither way.
            if not (isinstance(part, _Span) and part._is_rejected) or self.is_unanswered:
                failures.count(part.is_unanswered and not part.held)
            # Other values of a select may work where some do not.
            has_given_up = failures.are_too_many and (
                not isinstance(divider, Select) or self.is_unanswered
            )
            if self._is_finished or has_given_up:
                break
        self._walk, self._held_then = None, len(self.held)
        in_parts = None if has_given_up else total_of(part.remainder() for part in parts)
        if is_required:  # no total covers the entries that have no value in it
            outside = self._unreturned(before, returned) if before - returned else Unseen()
        else:
            # What one control found is no fair sample for the next: entries often lack both values.
            outside = max(
                self._unreturned(before, returned),
                self._unreturned(self._undivided, self._returned),
                self._unreturned(self._sample, self._returned),
                key=lambda left: left.likely,
            )
        if self._results and in_parts == Unseen():
            # A round total may be only where counting stops, unless the parts add up to it.
            self._is_proven = self._results.total == Total(self._least) == Total(len(self.held))
        self._left = total_of([outside, in_parts])
        self._has_lost_part = self._left is None

    @property
    def _is_rejected(self) -> bool:
        return self._results is not None and self._results.is_rejected

    def _is_first(self, select: Select) -> bool:
        """Whether it can divide a query that still lacks the text that the form insists on."""
        return select.is_required or select.name is None

    def _parts(
        self, divider: Range | WindowedRange | Select, others: list[Divider]
    ) -> Iterator["RegisterPart | PageRequest"]:
        """Yields its narrower parts, each to be read before the next, and any trial for them."""
        if not isinstance(divider, Select):
            for step in self._steps(divider):
                if isinstance(step, PageRequest):
                    yield step
                else:
                    query, is_one = step
                    shared = self._shared
                    yield (
                        RegisterPart(shared, query, others, self) if is_one else _Span(self, query)
                    )
            return
        for value in divider.values:
            if value or not divider.is_required:
                yield self._part_with(divider, value, others)
        if divider.is_required and (yield from self._has_entries_with_no_value(divider)):
            yield self._part_with(divider, "", others)

    def _steps(self, divider: Range | WindowedRange) -> Iterator[Step]:
        if isinstance(divider, Range):
            return sweep(self.query, divider, self._answers)
        self._shared.window_walks.append(walk := WindowWalk(self.query, divider, self._answers))
        return walk.steps()

    def _part_with(self, select: Select, value: str, others: list[Divider]) -> "RegisterPart":
        query, is_widest = replace(self.query, text=value), self.is_widest and select.is_required
        if select.name is not None:
            query = replace(self.query, choices=(*self.query.choices, Choice(select.name, value)))
        checked = self._shared.checked
        if is_widest and checked and checked._is_refuted and checked._typed_column:
            query = replace(query, text=None)  # a blank would hide as much under this value
        return RegisterPart(self._shared, query, others, self, query.text is not None, is_widest)

    def _has_entries_with_no_value(self, select: Select) -> Generator[PageRequest, None, bool]:
        """Returns whether the site lists any, for its fullest search with that select blank."""
        name, earlier = select.name or "", self.query.choices
        chosen = {(*earlier, Choice(name, value)) for value in select.values if value}
        sent = (e for e in self._answers.in_order if e.query.choices[: len(earlier) + 1] in chosen)
        if (fullest := max(sent, key=lambda results: results.shown, default=None)) is None:
            return "" in select.values
        choices = (*earlier, Choice(name, ""), *fullest.query.choices[len(earlier) + 1 :])
        query = replace(fullest.query, choices=choices)
        if query not in self._answers.results:
            yield PageRequest(query, 1, PROBE)
        results = self._answers.results[query]
        # A site may take a blank for its default, so one that it does not offer must bring more.
        if results.new or ("" in select.values and not is_unanswered(results)):
            return True
        self._shared.valued_only[name] = None
        return False

    def _unreturned(self, before: set[int], returned: set[int]) -> Unseen:
        """Returns the entries that are in none of a control's parts, since they have no value in
        it. Those held `before` show how common they are."""
        missed = len(before - returned)
        scale = len(returned) / (len(before) - missed + 1) if before else 0
        if self._parent:  # the doubt of many small parts does not add up
            return Unseen(0, missed * scale, 2 * missed * scale)
        return Unseen(0, missed * scale, (missed + 2 * missed**0.5 + 1) * scale)


class _Span(RegisterPart):
    """Several values of a range. Where they overflow or fail, the sweep goes over them again."""

    def __init__(self, parent: RegisterPart, query: Query) -> None:
        super().__init__(parent._shared, query, (), parent)

    def read(self) -> Requests:
        yield from self._answers.read(self.query, lambda read: not self._answers.overflows(read))
        self.hold(self._answers.results[self.query].documents)

    def remainder(self) -> Unseen:
        return Unseen()
