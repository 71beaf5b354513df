"""Finds out whether blank dates mean "lately" on a form that refuses a wide range."""

from datetime import date, timedelta

from crawler.query import Query, Range
from crawler.reading.forms import Filter
from crawler.reading.forms.boxes import Box
from crawler.reading.listing import Verdict
from crawler.search.discovery.comparing import FilterComparer, Found
from crawler.search.discovery.filters import Values
from crawler.search.discovery.form_ranges import answer_to, guesses
from crawler.search.discovery.trials import TrialSearches
from crawler.search.discovery.widening import with_page

DAYS_BACK = (65, 215, 400, 765, 1860)  # a month past a month, half a year, and 1, 2 and 5 years
# Of a month: four weeks, or else one. The 28th tells a day from a month, and every month has it.
FIRST_DAYS, LAST_DAY = (1, 22), 28


async def blank_hides_older(trials: TrialSearches, ends: tuple[Box, Box], text: str) -> bool:
    """Returns whether a short window of older dates has a hit that blank dates do not find."""
    name, profile = ends[0].name, trials.profile

    async def search(text: str, days: Values, _most_pages: int) -> Found:
        ranges = (Range(name, int(days[0]), int(days[1])),) if days else ()
        page = await answer_to(trials, Query(text, ranges))
        is_answered = page.listing.verdict in (Verdict.HITS, Verdict.NOTHING)
        return with_page(Found(), page, profile) if is_answered else Found()

    for guess in (each for each in guesses(*ends) if isinstance(each.low, date)):
        comparer = FilterComparer(Filter(name, "date", ()), search)
        blank = await comparer.search(text, ())
        profile.ranges.append(guess)
        try:
            if oldest := await _oldest_window(comparer, text, blank):
                return await comparer.holds_all_of(blank, oldest) is False
        finally:
            profile.ranges.pop()
    return False


async def _oldest_window(comparer: FilterComparer, text: str, blank: Found) -> Found | None:
    """Returns the oldest of a few that has hits. Dates in a wrong format are refused or ignored."""
    oldest = None
    for first_day in FIRST_DAYS:
        for back in DAYS_BACK:
            month = date.today() - timedelta(back)
            days = (str(month.replace(day=day).toordinal()) for day in (first_day, LAST_DAY))
            found = await comparer.search(text, tuple(days))
            if not found.answered or found.is_like(blank):
                break
            oldest = found if found.hits else oldest
        if found.answered or back != DAYS_BACK[0]:
            break
    return oldest
