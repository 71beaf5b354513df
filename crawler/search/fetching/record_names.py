"""Tells what in an address names its record, from the addresses of other records."""

from collections import Counter
from collections.abc import Iterable

from crawler.reading.file_types import file_name
from crawler.reading.link_kinds import RecordAddress, Value, address_of
from crawler.search.profile import SiteProfile
from crawler.search.searching.page_parameters import is_position_name

COMPARED_ADDRESSES = 300  # in one run
FEWEST_FOR_FIXED, MOST_FIXED = 8, 20  # addresses that share a value, and such values


class RecordNames:
    def __init__(self, profile: SiteProfile) -> None:
        self._profile = profile
        self._seen: set[tuple[Value, ...]] = set()
        self._shapes: Counter[str] = Counter()  # addresses are compared only with their like
        self._uses: Counter[tuple[str, Value]] = Counter()

    def notice(self, urls: Iterable[str]) -> None:
        """Counts their values. One that all have is stored, since a run may see only one record."""
        fixed = self._profile.parts.fixed
        for url in urls if len(self._seen) < COMPARED_ADDRESSES else ():
            values, _, shape = address_of(url, self._ignored)
            if values in self._seen or file_name(url):
                continue
            self._seen.add(values)
            self._shapes[shape] += 1
            for value in values:
                self._uses[shape, value] += 1
                is_fixed = self._uses[shape, value] == self._shapes[shape] >= FEWEST_FOR_FIXED
                if is_fixed and value not in fixed and len(fixed) < MOST_FIXED:
                    fixed.append(value)

    def address(self, url: str, asked: str = "") -> RecordAddress:
        """`asked` is the link that led to it, where that was redirected."""
        self.notice([url])
        values, _, shape = address_of(url, self._ignored)
        uses = {value: self._uses[shape, value] for value in values}
        rare = [each for each in values if uses[each] <= max(1, self._shapes[shape] / 2)]
        varying = [each for each in rare if each not in self._profile.parts.fixed] or rare
        varying = [each for each in varying if not _is_position(each)] or varying or list(values)
        if len(varying) > 1 and varying[0][0] == 0 and not _has_digit(varying[0][1]):
            del varying[0]  # a folder or a script
        if asked and asked != url and self._shapes[shape] < FEWEST_FOR_FIXED:
            given = {value for _, value in address_of(asked, self._ignored).values}
            varying = [each for each in varying if each[1] in given] or varying
        rarest = max(1, min((uses[each] for each in varying), default=0))
        names = tuple(each[1] for each in varying if uses[each] <= rarest)
        if self._shapes[shape] <= 1:  # nothing to compare with, and a folder must not name it
            names = tuple(filter(_has_digit, names))[-1:] or names[-1:]
        return RecordAddress(url, tuple(varying), names, self._ignored, frozenset(self._shapes))

    @property
    def _ignored(self) -> tuple[str, ...]:
        identity = self._profile.identity
        return tuple(name for name in identity.ignored if name not in identity.guessed)


def _has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))


def _is_position(value: Value) -> bool:
    return isinstance(value[0], str) and value[1] in ("0", "1") and is_position_name(value[0])
