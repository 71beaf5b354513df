"""Tests by its dates whether a list of OAI-PMH was cut off, and finds the rest if it was.

A server may stop at some limit and still end its list properly. So the earliest and the latest
dates that the list showed are asked for again. If these *edges* now hold more records, it was cut,
whatever its order. It is then read in *parts*, which are halved until each is under the limit.

The fields here are keys of the JSON in a stored cursor.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

EDGE = 25  # records; two such edges miss the loss of a random tenth once in 200 times
LOOSE_TOTAL = 0.01  # a total may be an estimate, and is not worth a second reading for less
LARGEST_EDGE = 2000  # records; a bulk import shares one date, and is not worth reading twice


@dataclass(frozen=True)
class Window:
    """The datestamps from `since` to `until`, both included. An empty one is no bound."""

    since: str = ""
    until: str = ""
    expected: int | None = None  # for an edge: the records that the whole list had in it

    def holds(self, stamp: str) -> bool:
        return self.since <= stamp <= (self.until or stamp)


@dataclass
class _Tally:
    """Of one list. Records that changed while it was read are counted in `records` alone."""

    records: int = 0
    settled: int = 0
    deleted: int = 0
    earliest: dict[str, int] = field(default_factory=dict)  # records by stamp, from the edge inward
    latest: dict[str, int] = field(default_factory=dict)
    is_unusable: bool = False  # a stamp was missing or outside the window, or a request failed

    @property
    def span(self) -> tuple[str, str]:
        return min(self.earliest, default=""), max(self.latest, default="")


@dataclass
class DateCheck:
    began: str  # when the list was first asked for, as a datestamp
    windows: list[Window] = field(default_factory=list)  # the first is being read
    tally: _Tally = field(default_factory=_Tally)
    length: int = 0  # of the whole list, once it has ended
    span: tuple[str, str] = ("", "")  # its first and last stamps
    total: int | None = None  # that it stated, less the deleted records in the parts read so far
    doubt: str | None = None  # why it may be cut, which stands unless both edges refute it
    edges_borne_out: int = 0
    loses_records: bool = False  # an edge had fewer than expected, so parts would too
    is_cut: bool = False

    @property
    def is_borne_out(self) -> bool:
        """Whether both edges held just what the list did, or it was read again in parts."""
        return self.edges_borne_out == 2 or self.is_cut

    def note(self, stamps: Iterable[str], deleted: int) -> bool:
        """Counts one page of the list or of a window. Returns whether to read the next."""
        tally, window = self.tally, self.windows[0] if self.windows else Window()
        tally.deleted += deleted
        for stamp in stamps:
            tally.records += 1
            is_unlike = len(stamp) != len(next(iter(tally.latest), stamp))
            tally.is_unusable |= not stamp or is_unlike or not window.holds(stamp)
            if stamp < self.began[: len(stamp)]:
                tally.settled += 1
                for edge in (tally.earliest, tally.latest):
                    edge[stamp] = edge.get(stamp, 0) + 1
        tally.earliest = _edge(sorted(tally.earliest.items()))
        tally.latest = _edge(sorted(tally.latest.items(), reverse=True))
        has_more = window.expected is not None and tally.settled > window.expected
        return not (self.windows and (tally.is_unusable or has_more))

    def note_failure(self) -> None:
        self.tally.is_unusable = True

    def end_list(self, total: int | None, doubt: str | None, is_paged: bool) -> list[str]:
        """Queues the edges, unless it is one short page. Returns the gaps that are now known."""
        tally, self.tally = self.tally, _Tally()
        self.length, self.span, self.total, self.doubt = tally.records, tally.span, total, doubt
        if tally.is_unusable:
            self.span = ("", "")
        elif tally.settled > EDGE or (tally.settled and is_paged):
            until, before = _bound(tally.earliest, tally.settled, outward=-1)
            since, after = _bound(tally.latest, tally.settled, outward=1)
            self.windows = [Window(until=until, expected=before), Window(since, expected=after)]
        return self._parts_or_doubts()

    def end_window(self) -> list[str]:
        """Queues what the window that was just read calls for. Returns the gaps now known."""
        window, tally, self.tally = self.windows.pop(0), self.tally, _Tally()
        if window.expected is None:
            return self._end_part(window, tally)
        if tally.is_unusable:
            self.windows, self.span = [], ("", "")
        elif tally.settled > window.expected or tally.records >= self.length:
            self.windows, self.is_cut = [], True
            inexact = [self._cut("its dates select too few records")] * self.loses_records
            return inexact + self._split(Window(), *self.span)
        self.loses_records |= tally.settled < window.expected
        self.edges_borne_out += tally.settled == window.expected > 0 and not tally.is_unusable
        return self._parts_or_doubts()

    def _end_part(self, part: Window, tally: _Tally) -> list[str]:
        if tally.is_unusable or (tally.records >= self.length and not tally.settled):
            days = f"from {part.since or 'the start'} until {part.until or 'now'}"
            return [self._cut(f"its records {days} cannot be listed")]
        if tally.records >= self.length:
            return self._split(part, *tally.span)
        self.total = self.total and self.total - tally.deleted
        return []

    def _split(self, part: Window, first: str, last: str) -> list[str]:
        """Queues the halves of a cut part, which showed `first` to `last`. Returns any gap."""
        if first < last:
            middle = _moved(first, (_moment(last) - _moment(first)) // _unit(first) // 2)
            self.windows += [Window(part.since, middle), Window(_moved(middle, 1), part.until)]
            return []
        around = Window(part.since, _moved(first, -1)), Window(_moved(first, 1), part.until)
        self.windows += [each for each in around if each.holds(each.since or each.until)]
        return [self._cut(f"so many have the date {first}")]

    def _parts_or_doubts(self) -> list[str]:
        """Once no edge is left, queues the parts of a list that is short of its total."""
        is_short = self.length < (1 - LOOSE_TOTAL) * (self.total or 0)
        if is_short and not (self.windows or self.loses_records) and self.span[0] < self.span[1]:
            self.is_cut = True
            return self._split(Window(), *self.span)
        return [self.doubt] if self.doubt and not self.windows and self.edges_borne_out < 2 else []

    def _cut(self, why: str) -> str:
        return f"it is cut off after {self.length:,} records, and {why}"


def _edge(counts: list[tuple[str, int]]) -> dict[str, int]:
    """Returns the fewest first stamps that have enough records."""
    edge: dict[str, int] = {}
    for stamp, count in counts:
        if sum(edge.values()) >= EDGE:
            break
        edge[stamp] = count
    return edge


def _bound(edge: dict[str, int], records: int, outward: int) -> tuple[str, int]:
    """Returns the stamp at which an edge begins, and its records. It must not hold them all."""
    inner, held = list(edge)[-1], sum(edge.values())
    if held < min(records, LARGEST_EDGE):
        return inner, held
    return _moved(inner, outward), held - edge[inner]


def _moment(stamp: str) -> datetime:
    return datetime.fromisoformat(stamp)


def _unit(stamp: str) -> timedelta:
    return timedelta(seconds=1) if "T" in stamp else timedelta(days=1)


def _moved(stamp: str, units: int) -> str:
    return f"{_moment(stamp) + units * _unit(stamp):%Y-%m-%dT%H:%M:%SZ}"[: len(stamp)]
