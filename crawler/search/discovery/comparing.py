"""Finds the value of a filter that hides nothing, by comparing what searches find under each.

The value that finds the most is kept only if it also finds single documents that the others found.
Since results are compared, the labels may be in any language.

A form, an API and a page in a browser's tab each supply a `Search`.
"""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from crawler.limits import is_likely_a_limit
from crawler.query import Total
from crawler.reading.forms import Filter
from crawler.reading.terms import split_words
from crawler.search.discovery import filters
from crawler.search.discovery.filters import Values
from crawler.search.discovery.layout import NONSENSE
from crawler.source import Hit

MOST_PAGES = 4  # read to count the matches, where no total is stated
HITS_LOOKED_UP = 2  # one document may belong to two options
MOST_TITLE_WORDS = 6  # enough to single out a document, and few enough for any search box
ROUGH = 1.1  # how far apart two approximate totals of the same matches may be
MOST_COMPARED = 3  # values that the widest must be shown to hold
MOST_RARER_WORDS = 4  # a search or more each, after which the common word has to do
WORDS_COMPARED = 2  # under each value of a control that seems to change nothing
MOST_MIDDLE_OPTIONS = 30
LEAST_HITS = 5  # for a word to show a difference


@dataclass(frozen=True)
class Found:
    """What one search found."""

    values: Values = ()
    hits: tuple[Hit, ...] = ()
    total: Total | None = None
    complete: bool = False  # the hits are all that it lists
    answered: bool = False  # under these values, with hits or "nothing found"

    @property
    def count(self) -> int:
        return self.total.count if self.total else len(self.hits)

    @property
    def has_count(self) -> bool:
        return bool(self.total or self.complete)

    @property
    def is_counted(self) -> bool:
        """Whether one more match would show."""
        return self.has_count and not is_likely_a_limit(self.count)

    def exceeds(self, other: "Found") -> bool:
        margin = ROUGH if other.total and other.total.approximate else 1
        return other.has_count and self.count > margin * other.count

    def has(self, hit: Hit) -> bool:
        """Links may echo the control's value, so a title that no other hit has will do too."""
        same_title = sum(own.title == hit.title for own in self.hits)
        unique = same_title == 1 and len({own.title for own in self.hits}) == len(self.hits)
        return (unique and bool(hit.title)) or any(own.key == hit.key for own in self.hits)

    def is_like(self, other: "Found") -> bool:
        return self.count == other.count and all(map(self.has, other.hits))


# Searches for a text with the control at these values, and reads at most so many pages.
Search = Callable[[str, Values, int], Awaitable[Found]]


@dataclass(frozen=True)
class Comparison:
    values: Values  # to search with
    is_wider: bool = False  # they were seen to find more than the present ones
    # None, unless it hides documents however it is set. Then the values that each show a part.
    parts: Values | None = None
    largest: Values = ()  # the values of the largest part, or else `values`
    doubt: str = ""  # why the trial leaves open whether `values` hide documents


class FilterComparer:
    """For one control, whose `chosen` values are those that searches have now."""

    def __init__(self, control: Filter, search: Search) -> None:
        self._control, self._send = control, search
        self._known: dict[tuple[str, Values], Found] = {}

    async def words_to_compare_by(self, common: str, others: Sequence[str]) -> list[str]:
        """Returns first one with many matches, but not so many that a limit hides a difference."""
        chosen, best = self._control.chosen, common
        if not (found := await self.search(common, chosen)).is_counted:
            rarer = (word for count in (2, 3) for word in _rare_words(found.hits, count))
            for word in [*rarer][:MOST_RARER_WORDS]:
                other = await self.search(word, chosen)
                if other.is_counted and other.count >= LEAST_HITS:
                    best = word
                    break
        return list(dict.fromkeys([best, *others]))[:WORDS_COMPARED]

    async def compare(self, words: Sequence[str], tried: Sequence[Values]) -> Comparison:
        """Returns which of `tried` shows most. Of those that find the same, the first is taken."""
        result = await self._judge(await self._first_difference(words, tried))
        middle = filters.middle_options(self._control)
        if result.parts is None or not 0 < len(middle) <= MOST_MIDDLE_OPTIONS:
            return result
        every = list(dict.fromkeys([*tried, *middle]))
        return await self._judge(await self._first_difference(words, every))

    async def adds_to(self, now: Found, other: Found) -> bool:
        """Whether a first page shows matches that `now` lacks. It looks up one hit at most."""
        seen = [now.has(hit) for hit in other.hits]
        if other.exceeds(now) or all(seen):
            return other.exceeds(now)
        if now.is_counted and now.count == other.count:  # another order or language
            return False
        # A part of the same ranking begins with the hits that it shares.
        if any(seen) and not now.complete and seen == sorted(seen, reverse=True):
            return False
        return await self._finds(now, other, other.hits[seen.index(False)]) is False

    async def search(self, text: str, values: Values, most_pages: int = MOST_PAGES) -> Found:
        if (text, values) not in self._known:
            found = await self._send(text, values, most_pages)
            self._known[text, values] = replace(found, values=values)
        return self._known[text, values]

    async def _first_difference(self, words: Sequence[str], tried: Sequence[Values]) -> list[Found]:
        """Returns what each value finds. The documents that it hides may lack any one word."""
        for text in words:
            found = [await self.search(text, values) for values in tried]
            are_alike = all(each.is_like(found[0]) for each in found)
            if filters.is_about_matching(self._control) or not are_alike:
                break
        return found

    async def _judge(self, found: list[Found]) -> Comparison:
        control = self._control
        now = next(each for each in found if each.values == control.chosen)
        if not (distinct := await self._distinct(found, now)):
            return Comparison(now.values, largest=now.values, doubt="no search had hits")
        widest = await self._widest(distinct)
        best = widest or now
        # With no counts, a wider search may begin with the same hits. It was then found by a
        # look-up, which ruled out the present value before it.
        is_wider = not best.is_like(now) or found.index(best) > found.index(now)
        result = Comparison(best.values, is_wider, largest=best.values)
        if filters.is_about_matching(control):
            return result
        if widest is None:
            largest = max(distinct, key=lambda each: (each.count, each is now))
            return replace(result, parts=filters.parts_of(control), largest=largest.values)
        if any(not each.answered and filters.is_called_all(control, each.values) for each in found):
            return replace(result, parts=filters.parts_of(control))
        if self._still_narrows(widest, found):
            return replace(result, parts=())
        return replace(result, doubt=self._doubt(widest, found))

    async def _distinct(self, found: list[Found], now: Found) -> list[Found]:
        """Returns those with hits, less any that is known to find the same as an earlier one."""
        distinct: list[Found] = []
        for each in found:
            is_repeat = each.has_count and any(each.is_like(other) for other in distinct)
            is_new = each.hits and each.answered and not is_repeat
            if is_new and await self._depends_on_query(each, now):
                distinct.append(each)
        return distinct

    async def _depends_on_query(self, found: Found, now: Found) -> bool:
        """A value such as "browse" finds more only because it lists everything."""
        if not found.exceeds(now):
            return True
        return not (await self.search(NONSENSE, found.values, 1)).is_like(found)

    async def _widest(self, found: list[Found]) -> Found | None:
        """Returns the one that holds all that the others do. The largest may be only a part."""
        control = self._control
        leaders = [each for each in found if not any(other.exceeds(each) for other in found)]
        first = leaders[0]
        if (
            (control.is_typed and first.values == ("",))
            or filters.is_about_matching(control)
            or filters.is_called_all(control, first.values)
        ):
            return first
        # The present value is among them, so that nothing that it shows is given up.
        compared = sorted(found, key=lambda each: (each.values != control.chosen, -each.count))
        for leader in leaders[:MOST_COMPARED]:
            likely = not any(leader.values) or filters.stands_for_all(control, leader.values)
            for part in [each for each in compared if not each.is_like(leader)][:MOST_COMPARED]:
                holds = await self.holds_all_of(leader, part)
                if not (holds or (holds is None and (likely or leader.count == part.count))):
                    break
            else:
                return leader
        return None

    async def holds_all_of(self, wide: Found, part: Found) -> bool | None:
        """Whether documents seen under one value are found under the other. None: cannot tell."""
        if part.exceeds(wide):
            return False
        unseen = [hit for hit in part.hits if not wide.has(hit)]
        answers = [await self._finds(wide, part, hit) for hit in unseen[:HITS_LOOKED_UP]]
        if False in answers:
            return False
        return True if any(answers) or len(unseen) < len(part.hits) else None

    async def _finds(self, wide: Found, part: Found, hit: Hit) -> bool | None:
        title = " ".join(split_words(hit.title)[:MOST_TITLE_WORDS])
        own = set(_words_of(hit))
        rare = [word for word in _rare_words(part.hits + wide.hits, 1) if word in own]
        for text in filter(None, dict.fromkeys([title, *rare[:2]])):
            there = await self.search(text, wide.values, 1)
            if there.has(hit):
                return True
            if there.complete and (await self.search(text, part.values, 1)).has(hit):
                return False
        return None

    def _still_narrows(self, widest: Found, found: list[Found]) -> bool:
        """A date or a place that must be typed, or the longest of some recent periods."""
        control, others = self._control, [each for each in found if each is not widest]
        if not control.is_typed:
            has_effect = any(each.answered and not each.is_like(widest) for each in others)
            return has_effect and filters.is_recent_only(control, widest.values)
        dated_or_named = len(found) > 2 or not "".join(control.chosen).isdecimal()
        is_required = widest.values == control.chosen and not any(each.hits for each in others)
        return any(control.chosen) and is_required and dated_or_named

    def _doubt(self, widest: Found, found: list[Found]) -> str:
        if filters.is_open(replace(self._control, chosen=widest.values)):
            return ""
        others = [each for each in found if each is not widest]
        if not any(each.answered for each in others):
            return "no other value was seen to work"
        offered = {(option.value,) for option in self._control.options}
        if failed := [each for each in others if not each.answered and each.values in offered]:
            return f"its value {failed[0].values[0][:100]!r} was not seen to work"
        if not widest.is_counted and all(each.is_like(widest) for each in others if each.answered):
            return "the results were too long to compare"
        return ""


def _words_of(hit: Hit) -> list[str]:
    """Less the ends of its snippet, which may be cut."""
    return [*split_words(hit.title), *split_words(hit.text)[1:-1]]


def _rare_words(hits: tuple[Hit, ...], in_hits: int) -> list[str]:
    """Returns those that so many of the hits have, the longest first."""
    counts = Counter(word for hit in hits for word in dict.fromkeys(_words_of(hit)))
    return sorted((word for word in counts if counts[word] == in_hits), key=len, reverse=True)
