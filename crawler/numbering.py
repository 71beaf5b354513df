"""How a register numbers its records: a pattern with a counter, and often a year."""

import re
from dataclasses import dataclass

_PLACE = re.compile(r"\{(yyyy|yy|n{1,12})\}")
_YEAR = re.compile(r"(?:19|20)\d\d")
LONGEST_COUNTER = 12


@dataclass(frozen=True)
class Series:
    """The numbers of one pattern. A year is 0 where the pattern has none."""

    pattern: str  # such as {yyyy}-CV-{nnnnnn}, with an n for each digit that is always written
    known: tuple[tuple[int, int], ...] = ()  # years and counters to begin at
    years: tuple[int, ...] = ()  # to walk, in place of those that are found
    high: int = 0  # every counter up to this is tried
    gap: int = 0  # unused numbers in a row that must not end a walk
    first_year: int = 0  # where the site says that its records begin

    @property
    def has_year(self) -> bool:
        return "{yy" in self.pattern

    @property
    def digits(self) -> int:
        return next(len(place) for place in _PLACE.findall(self.pattern) if place[0] == "n")

    def spell(self, year: int, counter: int) -> str:
        values = {"yyyy": str(year), "yy": f"{year % 100:02}"}
        return _PLACE.sub(lambda at: values.get(at[1], f"{counter:0{len(at[1])}}"), self.pattern)

    def numbers_in(self, text: str) -> list[str]:
        parts = _PLACE.split(self.pattern)
        parts[::2], parts[1::2] = map(re.escape, parts[::2]), [r"\d+"] * (len(parts) // 2)
        return re.findall("".join(parts), text)


def is_pattern(text: str) -> bool:
    """Whether it has one counter, at most one year, and no other braces."""
    kinds = sorted(place[0] for place in _PLACE.findall(text))
    return kinds in (["n"], ["n", "y"]) and not {"{", "}"} & set(_PLACE.sub("", text))


def series_of(example: str, this_year: int) -> Series | None:
    """Returns the series that a number belongs to. Its longest run of digits is the counter."""
    runs = [found.span() for found in re.finditer("[0-9]+", example)]
    if len(runs) == 1 and runs[0][1] - runs[0][0] > 7 and _YEAR.match(example, runs[0][0]):
        (start, end), *_ = runs
        runs = [(start, start + 4), (start + 4, end)]

    def year_in(run: tuple[int, int]) -> int:
        digits = example[slice(*run)]
        if len(digits) == 2:
            return this_year + 1 - (this_year + 1 - int(digits)) % 100
        return int(digits) if _YEAR.fullmatch(digits) and int(digits) <= this_year + 1 else 0

    year = max(filter(year_in, runs), key=lambda run: (run[1] - run[0], year_in(run)), default=None)
    others = [run for run in runs if run != year]
    counter = max(reversed(others), key=lambda run: run[1] - run[0], default=None)
    if counter is None or counter[1] - counter[0] > LONGEST_COUNTER:
        return None
    pattern = example
    for run in sorted(filter(None, (year, counter)), reverse=True):
        letters = ("y" if run == year else "n") * (run[1] - run[0])
        pattern = f"{pattern[: run[0]]}{{{letters}}}{pattern[run[1] :]}"
    known = (year_in(year) if year else 0, int(example[slice(*counter)]))
    return Series(pattern, (known,)) if is_pattern(pattern) else None
