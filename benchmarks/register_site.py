"""A register in memory, and a harvest of it with no network or database."""

import time
from collections import deque
from dataclasses import dataclass, field
from functools import lru_cache
from string import ascii_lowercase

from benchmarks.crawl import stop_of
from crawler.ending import Stop
from crawler.query import Controls, Ending, Matching, Query, Range, Register, TextField, Total
from crawler.strategy.interfaces import NoRequest, PageAnswer, PageRequest, StrategySettings
from crawler.strategy.registers.strategy import RegisterStrategy

Row = dict[str, str | int | None]


@dataclass(frozen=True)
class Habits:
    fields: tuple[TextField, ...] = (TextField(None, "name", Matching.START),)
    ranges: tuple[Range, ...] = ()
    selects: tuple[str, ...] = ()
    lists_all: bool = False
    is_sorted: bool = True  # by name; otherwise in the order of the rows
    limit: int = 100
    page_size: int = 25
    totals: bool = True
    caps_totals: bool = False
    refuses: bool = False  # past the limit it shows nothing


class MemoryRegister:
    def __init__(self, rows: list[Row], habits: Habits) -> None:
        plain = TextField(None, "name", Matching.START).comparable
        self.rows = sorted(rows, key=lambda r: plain(str(r["name"]))) if habits.is_sorted else rows
        self.habits, self.matches = habits, lru_cache(8)(self._matches)
        self._indexes = {each.name: self._index(each) for each in habits.fields}

    @property
    def controls(self) -> Controls:
        habits = self.habits
        choices = {
            name: tuple(sorted({str(row[name]) for row in self.rows if row[name]}))
            for name in habits.selects
        }
        register = Register(habits.fields, "" if habits.lists_all else None)
        return Controls(True, habits.ranges, choices, register=register)

    def page(self, query: Query, number: int) -> tuple[list[int], Total | None, Ending]:
        habits, matches = self.habits, self.matches(query)
        count = min(len(matches), habits.limit) if habits.caps_totals else len(matches)
        total = Total(count) if habits.totals else None
        if habits.refuses and len(matches) > habits.limit:
            return [], total, Ending.TOO_MANY
        end, listed = number * habits.page_size, matches[: habits.limit]
        ending = Ending.MORE if end < len(listed) else Ending.LAST
        return listed[end - habits.page_size : end], total, ending

    def _index(self, box: TextField) -> tuple[list[str], dict[str, list[int]]]:
        """The values, marked where a match may start, and the rows that hold each short piece."""
        mark = {Matching.START: "^", Matching.WORD_START: " "}.get(box.match, "")
        values = [mark + box.comparable(str(row[box.column] or "")) for row in self.rows]
        index: dict[str, list[int]] = {}
        length = box.shortest + len(mark)
        for number, value in enumerate(values):
            starts = range(1 if box.match is Matching.START else len(value))
            for piece in {value[start : start + length] for start in starts}:
                index.setdefault(piece, []).append(number)
        return values, index

    def _matches(self, query: Query) -> list[int]:
        asked = {None: query.text} | {choice.name: choice.value for choice in query.choices}
        found: list[int] | None = None
        for box in self.habits.fields:
            if text := box.comparable(asked.get(box.name) or ""):
                mark = {Matching.START: "^", Matching.WORD_START: " "}.get(box.match, "")
                values, index = self._indexes[box.name]
                likely = index.get(mark + text[: box.shortest], []) if found is None else found
                found = [number for number in likely if mark + text in values[number]]
        found = list(range(len(self.rows))) if found is None else found
        for name in asked.keys() & self.habits.selects:
            found = [number for number in found if self.rows[number][name] == asked[name]]
        for part in query.ranges:
            values_ = ((number, self.rows[number][part.name]) for number in found)
            found = [n for n, v in values_ if isinstance(v, int) and part.low <= v <= part.high]
        return found


@dataclass
class MemoryHarvest:
    site: MemoryRegister
    settings: StrategySettings = field(default_factory=StrategySettings)

    def __post_init__(self) -> None:
        self.strategy = RegisterStrategy(self.settings, self.site.controls)
        self.numbers: dict[int, int] = {}  # the document of each row
        self.log: list[tuple[PageRequest, PageAnswer]] = []
        self.sessions_to_95: int | None = None
        self.choosing: list[float] = []  # CPU seconds

    @property
    def coverage(self) -> float:
        return len(self.numbers) / len(self.site.rows)

    def send(self, request: PageRequest) -> None:
        rows, total, ending = self.site.page(request.query, request.page)
        new = [row for row in rows if row not in self.numbers]
        documents = tuple(self.numbers.setdefault(row, len(self.numbers)) for row in rows)
        self.log.append((request, answer := PageAnswer(documents, total, ending)))
        self.strategy.observe(request, answer)
        for row in new:
            self.strategy.learn_entry(self.numbers[row], self.site.rows[row])
        if self.coverage >= 0.95:
            self.sessions_to_95 = self.sessions_to_95 or len(self.log)

    def run(self, most: int = 10**6) -> Stop | None:
        while len(self.log) < most:
            began = time.process_time()
            move = self.strategy.next_move()
            self.choosing.append(time.process_time() - began)
            if isinstance(move, NoRequest):
                return stop_of(self.strategy, move)
            self.send(move)
        return None

    def restart(self) -> None:
        self.strategy = RegisterStrategy(self.settings, self.site.controls)
        for request, answer in self.log:
            self.strategy.observe(request, answer)
        for row, number in self.numbers.items():
            self.strategy.learn_entry(number, self.site.rows[row])


def a_to_z(site: MemoryRegister) -> tuple[int | None, float]:
    """The plain script: every string of the least length, and a further letter where one overflows.
    Returns its query sessions to 95%, and the share that it holds in the end."""
    habits, held, sessions = site.habits, set[int](), 0
    waiting = deque([""])
    while waiting and habits.fields:
        text, is_full = waiting.popleft(), True
        if len(text) >= habits.fields[0].shortest:
            page, shown, ending = 0, 0, Ending.MORE
            while ending is Ending.MORE:
                page, sessions = page + 1, sessions + 1
                rows, _, ending = site.page(Query(text), page)
                held.update(rows)
                shown += len(rows)
            is_full = shown == habits.limit or ending is Ending.TOO_MANY
        if len(held) >= 0.95 * len(site.rows):
            return sessions, len(held) / len(site.rows)
        waiting += [text + letter for letter in ascii_lowercase if is_full]
    return None, len(held) / len(site.rows)
