"""Finds how long a part of a range the form takes, and where the entries begin and end."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from math import isqrt

from crawler.query import Query, Range, Register, Windows
from crawler.reading.forms import Form
from crawler.reading.listing import Verdict
from crawler.search.discovery.form_ranges import MOST_RANGES, guesses, undeclared_ends
from crawler.search.discovery.refusals import (
    Message,
    Messages,
    has_hits,
    note_refusal,
    take_as_nothing,
)
from crawler.search.discovery.trials import TrialSearches
from crawler.search.searching.overflow import is_overflow
from crawler.search.template import whole_range
from crawler.settings.site import RangeSettings

WIDEST = 3660  # days. A form that takes ten years at a time is as good as one that takes all
LONG_AGO = 25 * 365  # few registers on the web have entries so old
SAMPLE_GROWTH = 1.5  # of the distance: 20 monthly windows then reach back 200 years


async def find_windows(
    trials: TrialSearches, form: Form | None, messages: Messages, is_required: bool
) -> bool:
    """Returns whether a range, declared or of the form's dates, has hits a window at a time."""
    for declared in trials.settings.ranges:
        if await _WindowTrials(trials, messages, declared).find(is_required):
            return True
    for low, high in undeclared_ends(trials, form)[:MOST_RANGES]:
        for guess in (each for each in guesses(low, high) if isinstance(each.low, date)):
            trials.profile.ranges.append(guess)
            if await _WindowTrials(trials, messages, guess).find(is_required):
                return True
            trials.profile.ranges.pop()
    return False


class _WindowTrials:
    def __init__(self, trials: TrialSearches, messages: Messages, declared: RangeSettings) -> None:
        self._trials, self._messages, self._declared = trials, messages, declared
        self._whole = whole_range(declared)
        today = date.today().toordinal() if isinstance(declared.low, date) else self._whole.high
        self._latest = max(self._whole.low, min(self._whole.high, today))
        self._too_wide: Message | None = None
        self._nothing: Message | None = None
        self._first_year = 0

    async def find(self, is_required: bool) -> bool:
        """Returns whether the whole range is refused and windows have hits. They are then noted."""
        if not await self._takes_a_short_one():
            return False
        widest = self._declared.widest or await self._widest()
        if not (span := await self._span_of_entries(widest)):
            return False
        if self._declared.widest:
            span = self._whole.low, self._latest
        profile, are_dates = self._trials.profile, isinstance(self._declared.low, date)
        windows = Windows(self._whole.name, widest, *span, are_dates, is_required, self._first_year)
        register = profile.register or Register(list_all="")
        profile.register = replace(register, windows=windows)
        for name in self._declared.parameters:
            profile.scope.narrowing.pop(name, None)
        return True

    async def _takes_a_short_one(self) -> bool:
        """Whether two days are answered otherwise than all, as they are not in a wrong format."""
        trials, recent = self._trials, self._recent_day()
        too_wide = await self._ask(self._whole.low, self._whole.high)
        listing = trials.sent[-1].listing
        if listing.entries or (trials.profile.layout and listing.verdict is Verdict.NOTHING):
            return False
        short = await self._ask(recent - 1, recent)
        if short == too_wide:
            return False
        self._too_wide = too_wide
        note_refusal(trials, too_wide.less(short))
        latest = trials.sent[-1]
        if trials.profile.layout is None and latest.listing.verdict is not Verdict.NOTHING:
            long_ago = max(self._whole.low + 1, recent - LONG_AGO)
            old = await self._ask(long_ago - 1, long_ago)
            says_nothing = trials.sent[-1].listing.verdict is Verdict.NOTHING
            take_as_nothing(trials, trials.sent[-1])
            trials.sent.append(trials.sent.pop(-2))  # a layout is learned from the latest
            if old != short and await has_hits(trials):
                # It may refuse dates so old. It would lay that out as it did the other refusal.
                is_alike = (old.status, len(old.lines)) == (too_wide.status, len(too_wide.lines))
                if not says_nothing and (is_alike or await self._has_another_nothing(old)):
                    note_refusal(trials, old)
                else:
                    self._nothing = old
                return True
        if not latest.listing.entries:
            self._nothing = short
            if trials.profile.layout is None:
                take_as_nothing(trials, latest)
        return True

    async def _has_another_nothing(self, old: Message) -> bool:
        """Whether days to come get a plain "nothing found", and the old ones something else."""
        day = min(self._whole.high, self._latest + WIDEST)
        is_other = await self._ask(day - 1, day) != old
        return is_other and self._trials.sent[-1].listing.verdict is Verdict.NOTHING

    def _recent_day(self) -> int:
        """Returns the end of a month of 31 days, since 30 and 31 cannot pass for months."""
        if not isinstance(self._declared.low, date):
            return self._latest
        day = date.fromordinal(self._latest) - timedelta(1)
        while day.day != 31:
            day -= timedelta(1)
        return day.toordinal() if day.toordinal() > self._whole.low else self._latest

    async def _widest(self) -> int:
        end = self._recent_day()
        taken, refused = 2, min(WIDEST, end - self._whole.low + 1) + 1
        while refused - taken > 1:
            width = max(taken + 1, isqrt(taken * refused))
            if await self._search(end - width + 1, end) is None:
                refused = width
            else:
                taken = width
        return taken

    async def _span_of_entries(self, widest: int) -> tuple[int, int] | None:
        """Returns where the first and the last window with entries lie, by samples and halving."""
        found: dict[int, bool] = {}  # by how many windows back

        def ends(back: int) -> tuple[int, int]:
            high = self._latest - back * widest
            return max(self._whole.low, high - widest + 1), high

        async def try_window(back: int) -> None:
            low, high = ends(back)
            # Three days less are taken wherever a month is, also in February.
            answer = await self._search(low, high)
            if answer is None and high - low > 3 and not any(found.values()):
                answer = await self._search(low + 3, high)
            found[back] = bool(answer)

        for back in _growing((self._latest - self._whole.low) // widest):
            await try_window(back)
            if any(found.values()) and not any(list(found.values())[-3:]):
                break
        if not (any(found.values()) and self._trials.profile.layout):
            return None
        edges = []
        for outermost, side in ((max, 1), (min, -1)):
            while True:
                edge = outermost(back for back in found if found[back])
                beyond = min((d for back in found if (d := (back - edge) * side) > 0), default=1)
                if beyond == 1:
                    break
                await try_window(edge + side * (beyond // 2))
            edges.append(edge)
        return ends(edges[0])[0], ends(edges[1])[1]

    async def _search(self, low: int, high: int) -> bool | None:
        """Returns whether a window has entries, or None if it is refused."""
        trials, message = self._trials, await self._ask(low, high)
        if message in (self._too_wide, self._nothing):
            return None if message == self._too_wide else False
        if is_overflow(trials.sent[-1].listing, trials.profile):
            if trials.profile.layout is None and low < high:
                await self._search((low + high + 1) // 2, high)
            return True
        if await has_hits(trials):
            return True
        if trials.sent[-1].listing.verdict is Verdict.NOTHING:
            return False
        if self._nothing and trials.profile.layout:  # such as of a date before the site's first
            note_refusal(trials, message.less(self._nothing))
        return None

    async def _ask(self, low: int, high: int) -> Message:
        part = Range(self._whole.name, max(low, self._whole.low), high)
        exchange = await self._trials.try_query(Query("", (part,)))
        message = await self._messages.of(exchange)
        if isinstance(self._declared.low, date) and not exchange.listing.entries:
            named = message.first_year(date.fromordinal(high).year)
            self._first_year = self._first_year or named
        return message


def _growing(most: int) -> Iterator[int]:
    back = 0
    while back < most:
        yield back
        back = max(back + 1, round(back * SAMPLE_GROWTH))
    yield most
