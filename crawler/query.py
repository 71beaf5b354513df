"""The values that the strategy and a source exchange."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


@dataclass(frozen=True)
class Range:
    """Part of a range that the source file declares. Both ends are in it; dates are ordinals."""

    name: str
    low: int
    high: int


@dataclass(frozen=True)
class Choice:
    """One option of a `select` in the source's form."""

    name: str
    value: str


@dataclass(frozen=True)
class Query:
    text: str | None  # exactly what is typed in the box; None leaves the field out of the request
    ranges: tuple[Range, ...] = ()
    choices: tuple[Choice, ...] = ()

    @property
    def word(self) -> str | None:
        """The text, where that is one word which every hit should hold."""
        return self.text if self.text and self.text.isalpha() else None


@dataclass(frozen=True)
class Total:
    """The number of matches that the source reports."""

    count: int
    approximate: bool = False  # the source says so: "about", "more than", "gte"


class Ending(StrEnum):
    """What a page of results shows about the page after it."""

    MORE = "more"  # there may be another
    LAST = "last"  # none is offered: the end of the matches, or a silent return limit
    REPEATED = "repeated"  # this page repeats an earlier one; it carries no hits
    REJECTED = "rejected"  # an error for this query or page alone: bad syntax, or past the limit
    FAILED = "failed"  # its requests kept failing: it shows nothing, and is asked again later


@dataclass(frozen=True)
class Controls:
    """What a source offers beside its search box."""

    can_jump: bool = False  # any page can be asked for without reading those before it
    ranges: tuple[Range, ...] = ()  # each whole
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # less any "all" option
    dates: frozenset[str] = frozenset()  # the names of the ranges whose ends are dates
    # Controls that no value opens wide, so that a query without a `Choice` for one sees only a part
    # of the source. Each has the values that together show it all, or none where they are unknown.
    narrowing: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
