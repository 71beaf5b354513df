"""The values that the strategy and a source exchange."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from crawler.numbering import Series


@dataclass(frozen=True)
class Range:
    """Part of a range of numbers or dates. Both ends are in it; dates are ordinals."""

    name: str
    low: int
    high: int


@dataclass(frozen=True)
class Choice:
    """One option of a `select` in the source's form, or what is typed in a further box."""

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

    @property
    def is_listing(self) -> bool:
        """Whether it asks for the source's listing, and is no search."""
        return self.text is None and any(choice.name == _LISTING for choice in self.choices)


_LISTING = "(listing)"
WHOLE_LISTING = Query(None, choices=(Choice(_LISTING, "all"),))


def listing_since(day: date) -> Query:
    """Asks for the records that were added, changed or deleted on that day or later."""
    return Query(None, choices=(Choice(_LISTING, day.isoformat()),))


@dataclass(frozen=True)
class Total:
    """The number of matches that the source reports."""

    count: int
    approximate: bool = False  # the source says so: "about", "more than", "gte"


def surer(kept: Total | None, other: Total | None) -> Total | None:
    """Returns `kept`, unless it is missing, or a guess where `other` is exact."""
    return other if kept is None or (kept.approximate and other and not other.approximate) else kept


class Ending(StrEnum):
    """What a page of results shows about the page after it."""

    MORE = "more"  # there may be another
    LAST = "last"  # none is offered: the end of the matches, or a silent return limit
    REPEATED = "repeated"  # this page repeats an earlier one; it carries no hits
    REJECTED = "rejected"  # an error for this query or page alone: bad syntax, or past the limit
    TOO_MANY = "too many"  # the site shows no hits, and says that the query has too many
    FAILED = "failed"  # its requests kept failing: it shows nothing, and is asked again later


class Matching(StrEnum):
    """What of a value the typed text must be."""

    START = "start"
    WORD_START = "word start"
    PART = "part"
    WHOLE = "whole"


class NamePart(StrEnum):
    """What a box searches of a name that is shown joined, as "Mary Smith" or "Smith, Mary"."""

    BEFORE_COMMA = "before comma"
    AFTER_COMMA = "after comma"
    FIRST_WORD = "first word"
    LAST_WORD = "last word"

    def of(self, name: str) -> str:
        before, _, after = name.partition(",")
        words = name.split() or [""]
        return (before, after, words[0], words[-1])[list(NamePart).index(self)].strip()

    @property
    def rest(self) -> "NamePart":
        return list(NamePart)[list(NamePart).index(self) ^ 1]


@dataclass(frozen=True)
class TextField:
    """A box of a register's form, and how it matches."""

    name: str | None  # None: the search box, which takes `Query.text`
    column: str  # the key in a hit's `fields` that it searches
    match: Matching
    shortest: int = 1
    case_counts: bool = False
    accents_count: bool = False
    wildcard: str = ""  # typed after the text, to make it match as the start
    needs_text: bool = False  # it is taken only beside a text in the search box
    part: NamePart | None = None  # of the column, where it searches no more

    def searched_in(self, value: str, typed: str = "") -> str:
        """Returns what it searches of a value. `typed` found that, and shows a longer surname."""
        if self.part is None:
            return value
        words = value.split() if self.part is NamePart.LAST_WORD else []
        tails = (" ".join(words[place:]) for place in reversed(range(len(words))))
        return next((tail for tail in tails if self.finds(typed, tail)), self.part.of(value))

    def comparable(self, text: str) -> str:
        """The text, less the differences that the site ignores."""
        text = text if self.case_counts else text.lower()
        if not (self.accents_count or text.isascii()):
            parts = unicodedata.normalize("NFKD", text)
            text = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", parts))
        by_words = self.match is Matching.WORD_START
        return " ".join(re.findall(r"\w+", text) if by_words else text.split())

    def finds(self, typed: str, value: str) -> bool:
        typed, value = self.comparable(typed), self.comparable(value)
        if self.match is Matching.WORD_START:
            return f" {typed}" in f" {value}"
        if self.match is Matching.START:
            return value.startswith(typed)
        return typed in value if self.match is Matching.PART else typed == value


@dataclass(frozen=True)
class Windows:
    """A range of which the form takes only a short part at a time."""

    name: str
    widest: int  # values, with both ends
    first: int  # all from here to `last` is searched, however little it holds
    last: int
    are_dates: bool = True
    is_required: bool = True  # a search with no window is refused
    first_year: int = 0  # where the site says that its records begin


@dataclass(frozen=True)
class Dependent:
    """A select whose options follow what is chosen in another."""

    name: str
    parent: str
    values: dict[str, tuple[str, ...]]  # by the parent's value


@dataclass(frozen=True)
class Register:
    """How a source is searched whose form matches values, and not the words of prose."""

    fields: tuple[TextField, ...] = ()
    list_all: str | None = None  # the text that matches every entry, which may be empty
    needs_filter: bool = False  # that text is taken only beside a range or a choice
    required: tuple[str, ...] = ()  # the choices that have no option for all
    windows: Windows | None = None
    dependents: tuple[Dependent, ...] = ()  # each after its parent
    series: tuple[Series, ...] = ()  # of the whole numbers that are all its search box takes


@dataclass(frozen=True)
class ListingOffer:
    """A source's own list of its documents."""

    name: str  # in plain words
    has_search: bool
    page_size: int  # of that search
    gaps: tuple[str, ...] = ()  # why its latest reading may have missed some, in plain words
    # Dates, both given where it can list its changes since one.
    opened_on: str | None = None
    today: str | None = None
    is_borne_out: bool = False  # its dates showed its latest reading to be whole
    tokens_expire: bool = False  # so each page must be asked for soon after the one before
    repeats_entries: bool = False  # as a feed's archive may, under the same id


@dataclass(frozen=True)
class Controls:
    """What a source offers beside its search box."""

    can_jump: bool = False  # any page can be asked for without reading those before it
    ranges: tuple[Range, ...] = ()  # each whole
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # less any "all" option
    dates: frozenset[str] = frozenset()  # the names of the ranges whose ends are dates
    register: Register | None = None  # None for prose
    listing: ListingOffer | None = None
    today: date = date.min  # for a register's windows and numbers
    orders: tuple[tuple[Choice, ...], ...] = ()  # settings that may sort the hits, likeliest first
