"""A part of a register: one query, and the narrower ones that read what it cannot list."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from crawler.query import Choice, Ending, Matching, Query, Range, Total
from crawler.strategy.interfaces import Unseen
from crawler.strategy.registers.answers import Answers, Requests, Results
from crawler.strategy.registers.column import SearchedColumn
from crawler.strategy.registers.list_check import RegisterListCheck
from crawler.strategy.registers.remainder import total_of
from crawler.strategy.registers.sweep import sweep
from crawler.strategy.registers.walk import Walk

# Times the limit: what an overflow with no total is taken to hide, and the most.
LIKELY_HIDDEN, MOST_HIDDEN = 1, 5


@dataclass(frozen=True)
class Select:
    name: str | None  # None: a list of values for the search box
    values: tuple[str, ...]
    is_required: bool = False  # a query without it sees only one of its values


Divider = Range | Select | SearchedColumn


@dataclass
class Round:
    """What all the parts of one round share."""

    answers: Answers
    random: np.random.Generator
    target: float
    can_jump: bool = False
    first_texts: Sequence[str] = ()
    unsplit: dict[Query, None] = field(default_factory=dict)  # overflows that nothing divides


class RegisterPart:
    def __init__(
        self,
        shared: Round,
        query: Query,
        dividers: Sequence[Divider],
        parent: "RegisterPart | None" = None,
        can_be_sent: bool = True,
    ) -> None:
        self._shared, self._answers, self._parent = shared, shared.answers, parent
        self.query, self._dividers, self._can_be_sent = query, dividers, can_be_sent
        self.held: set[int] = set()
        self._walk: Walk | None = None
        self._left: Unseen | None = None  # by the latest divider that has finished
        self._held_then = 0
        self._is_proven = False  # by its narrower parts
        self._undivided: set[int] = set()  # held before any divider was used
        self._returned: set[int] = set()  # by its ranges and selects

    @property
    def target(self) -> float:
        """Higher in a narrow part, so that many of them do not use up what may be missed."""
        target = self._shared.target
        return target if self._parent is None else (1 + target) / 2

    @property
    def has_other_controls(self) -> bool:
        return len(self._dividers) > 1

    @property
    def owed(self) -> int | None:
        """The entries that are not held, where the site's list or its total shows that."""
        if self._is_proven or (results := self._results) is None:
            return 0 if self._is_proven else None
        count = self._answers.count(results)
        if count is None:
            is_whole = self._answers.is_whole(results) and len(self.held) <= results.shown
            return 0 if is_whole else None
        return count - len(self.held) if count >= len(self.held) else None

    def hold(self, documents: Iterable[int]) -> None:
        if new := [document for document in documents if document not in self.held]:
            self.held.update(new)
            if self._parent:
                self._parent.hold(new)

    def read(self) -> Requests:
        required = [
            each for each in self._dividers if isinstance(each, Select) and each.is_required
        ]
        if self._can_be_sent and not required:
            yield from self._answers.read(self.query, self._is_worth_more)
            results = self._answers.results[self.query]
            self.hold(results.documents)
            is_listed = self._answers.is_whole(results) and len(self.held) <= 1.1 * results.shown
            if is_listed or results.ending is Ending.FAILED:  # the harvest counts failed pages
                self._left = Unseen()
                return
            if not self._parent and self.owed is None:
                yield from self._check_list(results)
                if self._left:
                    return
        named, self._undivided = len(self._shared.unsplit), set(self.held)
        for divider in required[:1] or self._dividers:
            if self._is_settled(divider):
                break
            yield from self._divide(divider)
        if not self._dividers and self.owed != 0:
            self._shared.unsplit[self.query] = None
            room = self._answers.room
            self._left = Unseen(0, LIKELY_HIDDEN * room, MOST_HIDDEN * room)
            self._held_then = len(self.held)
        elif self._walk is None and len(self._shared.unsplit) == named:
            left = self.remainder()  # entries with no value in any of the controls
            if left and left.likely > len(self.held) * (1 / self.target - 1):
                self._shared.unsplit[self.query] = None

    def remainder(self) -> Unseen | None:
        if (owed := self.owed) is not None:
            return Unseen(owed, owed, owed)
        earlier = self._left and self._left.less(len(self.held) - self._held_then)
        latest = self._walk.remainder() if self._walk else None
        # A field that is often empty reaches few entries, and so sees few that are left.
        left = max(filter(None, (earlier, latest)), key=lambda left: left.likely, default=None)
        return left and left.at_least(self._least_owed())

    def _check_list(self, results: Results) -> Requests:
        """A list with no total, or a round one, may be whole although it is the longest."""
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
        """A count that may have stopped at a limit still says that there are so many."""
        results = self._results
        if not (results and results.total) or self._answers.is_whole(results):
            return 0
        return 0 if results.total.approximate else results.total.count - len(self.held)

    @property
    def _results(self) -> Results | None:
        return self._answers.results.get(self.query) if self._can_be_sent else None

    def _is_worth_more(self, results: Results) -> bool:
        self.hold(results.documents)
        is_divided = bool(self._dividers) and self._answers.overflows(results)
        return self.owed != 0 and not is_divided

    def _is_settled(self, following: Divider) -> bool:
        """Without a total, a second text field is walked too: the first may be empty in places."""
        if self.owed == 0:
            return True
        if self._left is None or (left := self.remainder()) is None:
            return False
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
            if divider.field.needs_text and not self.query.text:
                return
            shared = self._shared
            first_texts = shared.first_texts if not self._parent and not divider.field.name else ()
            self._walk = Walk(
                self,
                divider,
                self._answers,
                lambda query: RegisterPart(shared, query, others, self),
                first_texts,
                shared.can_jump,
                shared.random,
            )
            yield from self._walk.read()
            self._left, self._held_then = self.remainder(), len(self.held)
            return
        if self.query.text is None and not (
            isinstance(divider, Select) and self._is_first(divider)
        ):
            return
        before, parts = set(self.held), []
        for part in self._parts(divider, others):
            yield from part.read()
            parts.append(part)
            if self.owed == 0:
                break
        self._walk, self._held_then = None, len(self.held)
        in_parts = total_of(part.remainder() for part in parts)
        if isinstance(divider, Select) and divider.is_required:
            self._is_proven = all(part.owed == 0 for part in parts)
        elif self._results and in_parts == Unseen():
            # A round total may be only where counting stops, unless the parts add up to it.
            self._is_proven = self._results.total == Total(len(self.held))
        returned = set().union(*(part.held for part in parts))
        self._returned |= returned
        # What one control found is no fair sample for the next: an entry often lacks both values.
        unreturned = max(
            self._unreturned(before, returned),
            self._unreturned(self._undivided, self._returned),
            key=lambda left: left.likely,
        )
        self._left = total_of([unreturned, in_parts])

    def _is_first(self, select: Select) -> bool:
        """Whether it can divide a query that still lacks the text that the form insists on."""
        return select.is_required or select.name is None

    def _parts(self, divider: Range | Select, others: list[Divider]) -> Iterator["RegisterPart"]:
        if isinstance(divider, Select):
            for value in divider.values:
                query = replace(self.query, text=value)
                if divider.name is not None:
                    choices = (*self.query.choices, Choice(divider.name, value))
                    query = replace(self.query, choices=choices)
                yield RegisterPart(self._shared, query, others, self, query.text is not None)
            return
        for query, is_one_value in sweep(self.query, divider, self._answers):
            yield (
                RegisterPart(self._shared, query, others, self)
                if is_one_value
                else _Span(self, query)
            )

    def _unreturned(self, before: set[int], returned: set[int]) -> Unseen:
        """Entries with no value in a control are in none of its parts. Those held before show how
        common they are."""
        missed = len(before - returned)
        scale = len(returned) / (len(before) - missed + 1) if before else 0
        if self._parent:  # the doubt of many small parts does not add up
            return Unseen(0, missed * scale, 2 * missed * scale)
        return Unseen(0, missed * scale, (missed + 2 * missed**0.5 + 1) * scale)


class _Span(RegisterPart):
    """Several values of a range. Where they overflow, the sweep goes over them again."""

    def __init__(self, parent: RegisterPart, query: Query) -> None:
        super().__init__(parent._shared, query, (), parent)

    def read(self) -> Requests:
        yield from self._answers.read(self.query, lambda read: not self._answers.overflows(read))
        self.hold(self._answers.results[self.query].documents)

    def remainder(self) -> Unseen:
        return Unseen()
