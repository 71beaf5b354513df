"""Sorts a record's links into kinds, by how each address relates to the record's own."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote, unquote_plus

from crawler.reading.file_types import extension, file_name
from crawler.reading.urls import UrlKeyRules

Value = tuple[int | str, str]  # a segment of the path by its place, or a parameter by its name

_WORD = re.compile(r"[^\W\d_]{1,24}(?:[-_.:][^\W\d_]{1,16}){0,2}")
_BETWEEN_WORDS = re.compile(r"[\W_]+")
_EXTENSION = re.compile(r"\.[a-z]{2,5}$")
_NUMBER_AT_AN_END = re.compile(r"^ (\d+) | (\d+) $")
FIXED_SEGMENTS = 2  # as in /en/files/; deeper ones name a project, a year or a subject


class ParsedLink(NamedTuple):
    values: tuple[Value, ...]
    words: str  # of all its values, each between spaces
    shape: str  # with a star for whatever may differ between two links of one kind


@lru_cache(maxsize=4096)  # a site repeats its links on every page
def address_of(url: str, ignored: tuple[str, ...] = ()) -> ParsedLink:
    path, _, query = UrlKeyRules(ignored).cleaned(url).partition("?")
    segments = [unquote(each) for each in path.split("/")[3:] if each]
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    parameters = sorted((unquote_plus(name), unquote_plus(value)) for name, _, value in pairs)
    values: tuple[Value, ...] = (*enumerate(segments), *parameters)
    fixed = min(FIXED_SEGMENTS, len(segments) - (not parameters))
    starred = [
        (at, s if at < fixed and _WORD.fullmatch(s) else "*") for at, s in enumerate(segments)
    ]
    shape = _written([*starred, *((name, "*") for name, _ in parameters)])
    return ParsedLink(values, _spaced(" ".join(value for _, value in values)), shape)


@dataclass(frozen=True)
class RecordAddress:
    """The address of a record's first page, and what in it tells that record from others."""

    url: str
    varying: tuple[Value, ...]  # between records
    names: tuple[str, ...]  # the rarest of those values
    ignored: tuple[str, ...] = ()  # parameters
    hit_shapes: frozenset[str] = frozenset()

    @cached_property
    def own(self) -> ParsedLink:
        return self.address(self.url)

    @cached_property
    def name(self) -> str:
        """The one that a script is likeliest to ask by: its number, if it has any."""
        numbers = (mark.strip() for mark in self._marks if mark.strip().isdecimal())
        return next(numbers, None) or quote(next(iter(self.names), ""))

    def address(self, url: str) -> ParsedLink:
        return address_of(url, self.ignored)

    def is_named_in(self, link: ParsedLink) -> bool:
        return any(mark in link.words for mark in self._marks)

    def is_another_record(self, link: ParsedLink) -> bool:
        if link.shape != self.own.shape or all(each in link.values for each in self.varying):
            return False
        # One script may serve records and files, as ?page=record&id=7 and ?page=file&id=98.
        fixed = (each for each in self.own.values if each not in self.varying)
        return all(each in link.values for each in fixed if isinstance(each[0], str))

    def is_like_a_hit(self, link: ParsedLink) -> bool:
        """Returns whether it leads to another record, of this one's sort or of any other."""
        is_other_sort = link.shape in self.hit_shapes and link.shape != self.own.shape
        return self.is_another_record(link) or (is_other_sort and not self.is_named_in(link))

    def kind_of(self, link: ParsedLink, keeps_digits: bool = True) -> str:
        """Returns the kind of a link that names the record, such as `/case/{id}?tab=files`."""

        def general(place: int | str, value: str) -> str:
            if any(mark in _spaced(value) for mark in self._marks):
                return "{id}" + "".join(_EXTENSION.findall(value))
            if name := file_name(value):
                return f"*.{extension(name)}"
            is_tab_number = keeps_digits and len(value) == 1
            is_fixed = is_tab_number or _WORD.fullmatch(value)
            return value if is_fixed and (place, value) not in self.varying else "*"

        return _written([(place, general(place, value)) for place, value in link.values])

    @cached_property
    def _marks(self) -> list[str]:
        """Its names as they stand in `ParsedLink.words`. Of `otters-17.html`, also the 17."""
        whole = [_spaced(_EXTENSION.sub("", name)) for name in self.names]
        numbers = (found[0] for name in whole if (found := _NUMBER_AT_AN_END.search(name)))
        return [mark for mark in dict.fromkeys([*whole, *numbers]) if mark.strip()]


def _spaced(text: str) -> str:
    return f" {_BETWEEN_WORDS.sub(' ', text).strip().lower()} "


def _written(values: list[Value]) -> str:
    path = "/".join(value for place, value in values if isinstance(place, int))
    query = "&".join(f"{place}={value}" for place, value in values if isinstance(place, str))
    return f"/{path}{'?' * bool(query)}{query}"[:200]
