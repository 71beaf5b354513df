"""Finds a way of searching that has hits, or says why there is none."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import filterfalse

from crawler.errors import Blocked, CrawlerError, MayNeedBrowser, Refused, SettingsError, Trouble
from crawler.query import Query
from crawler.reading.data import format_of
from crawler.reading.front_page import FrontPage
from crawler.reading.listing import BLOCK_PAGES, Verdict
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery.boxless import find_hits_by_filters
from crawler.search.discovery.demands import FormDemands, Found, number_box
from crawler.search.discovery.dependent_selects import ChooseByScript
from crawler.search.discovery.entry_points import EntryPointFinder
from crawler.search.discovery.first_words import first_words, last_resort_words
from crawler.search.discovery.given_request import EntryPoint
from crawler.search.discovery.giving_up import last_words
from crawler.search.discovery.layout import (
    NONSENSE,
    find_hits,
    learn_layout,
)
from crawler.search.discovery.numbers import declared_series, series_among
from crawler.search.discovery.registers import (
    starts_to_try,
)
from crawler.search.discovery.trials import TrialSearches
from crawler.search.error_messages import explain_answer, has_scripts
from crawler.search.language import SEED_WORDS, word_list
from crawler.search.template import QUERY

WORDS_FOR_A_LATER_ENTRY_POINT = 3  # the likeliest one has already failed with every word
LAST_RESORTS = 5  # batches of words; where only titles are searched, few words have two hits


@dataclass
class FirstHits:
    """Finds a way of searching that has hits."""

    finder: EntryPointFinder
    front: FrontPage
    language: str | None
    by_script: ChooseByScript
    begun: list[TrialSearches] = field(default_factory=list)

    async def find(self, entry_points: list[EntryPoint]) -> Found:
        if self.finder.settings.numbers:
            return await self._by_declared_numbers(entry_points)
        words = await first_words(self.finder.settings, self.front, self.language)
        for entry_point in entry_points:
            tried = words[:WORDS_FOR_A_LATER_ENTRY_POINT] if self.begun else words
            self.begun.append(trials := self.finder.begin(entry_point, is_loaded=True))
            if await (
                find_hits_by_filters(trials, entry_point.form)
                if entry_point.form and entry_point.form.query_field == ""
                else find_hits(trials, entry_point, tried)
            ):
                return trials, entry_point
        failed = list(zip(self.begun, entry_points, strict=True))
        error = _no_hits(failed[0][0], self.front.has_scripts)
        is_answering = _answers_words(failed[0][0])
        # A register's form comes first, or last where the page has a likelier box too.
        likeliest = [failed[0], *(failed[1:][-1:] if self.front.register_forms else ())]
        for trials, entry_point in likeliest:
            if await _find_hits_by_starts(trials, self.language):
                return trials, entry_point
        if isinstance(error, Trouble):
            raise error
        for trials, entry_point in likeliest:
            demands = await self.demands(entry_point)
            if found := await demands.meet(trials, self.language):
                return found
            error.postscript = await last_words(demands, trials)
        trials = failed[0][0]
        for _ in range(LAST_RESORTS if is_answering else 0):
            if await _find_hits_among(trials, await last_resort_words(trials)):
                return failed[0]
        raise error

    async def by_numbers_with_hits(
        self, trials: TrialSearches, entry_point: EntryPoint
    ) -> Found | None:
        """Where only whole numbers have had hits, the rows of a record may have passed for them."""
        texts = [exchange.query.text or "" for exchange in trials.with_hits()]
        if trials.profile.register or not all(series_among([], [text]) for text in texts):
            return None
        return await (await self.demands(entry_point)).by_numbers(series_among([], texts))

    async def _by_declared_numbers(self, entry_points: list[EntryPoint]) -> Found:
        with_box = (each for each in entry_points if number_box(each.form))
        error = SettingsError(
            "[[numbers]] are sent only through the site's own form. As `url`, give the page that "
            "has its box for a number"
        )
        for entry_point in with_box:
            demands = await self.demands(entry_point)
            series = list(map(declared_series, self.finder.settings.numbers))
            if found := await demands.by_numbers(series, are_declared=True):
                return found
            error = SettingsError(
                f"Fewer than two of the numbers like {series[0].pattern} that were tried led to "
                f"records through {entry_point.profile.origin}. As `example`, give one that does "
                "and whose neighbours are in use"
            )
            error.postscript = await last_words(demands, self.begun[-1])
        raise error

    async def demands(self, entry_point: EntryPoint) -> FormDemands:
        return await FormDemands.of(self.finder, entry_point, self.by_script, self.begun)


async def _find_hits_by_starts(trials: TrialSearches, language: str | None) -> bool:
    """A register may hold no whole word of its language."""
    if trials.settings.kind == "prose" or not _answers_words(trials):
        return False
    starts = starts_to_try(await sandboxed(word_list, language, SEED_WORDS))
    return await _find_hits_among(trials, starts)


def _answers_words(trials: TrialSearches) -> bool:
    """Whether the latest search worked, though it had no hits."""
    if not trials.profile.template.holds(QUERY):
        return False
    latest = trials.sent[-1]
    if format_of(latest.response) == "html":  # it says that it found nothing, or echoes the word
        works = latest.listing.verdict is Verdict.NOTHING or (
            latest.listing.verdict is Verdict.UNKNOWN
            and latest.response.body != trials.sent[0].response.body
        )
    else:
        works = not latest.listing.message
    return works and latest.response.status in (200, 404)


async def _find_hits_among(trials: TrialSearches, texts: Iterable[str]) -> bool:
    asked = {exchange.query.text for exchange in trials.sent}
    for text in filterfalse(asked.__contains__, texts):
        exchange = await trials.try_query(Query(text))
        if 0 < exchange.response.status < 300 and await learn_layout(trials):
            return True
    return False


def _no_hits(trials: TrialSearches, is_scripted: bool) -> CrawlerError:
    # A form that only a script ever sends may lead nowhere without it.
    failure = MayNeedBrowser if is_scripted else CrawlerError
    if not trials.profile.template.holds(QUERY):
        return failure(
            f"No hits were found through {trials.profile.origin}, which has no box for text. "
            "Declare its fields under [[ranges]] or [[boxes]], or give a page with a search box"
        )
    listing, response = trials.sent[-1].listing, trials.sent[-1].response
    said = explain_answer(listing, response, trials.account)
    if listing.verdict in BLOCK_PAGES:
        return Blocked(said, response)
    if response.status == 0 and listing.message:
        return Refused(f"{response.url[:200]}: {listing.message}. Ask the site for smaller pages")
    if response.status == 403:
        return Blocked(f"{said}. If it needs an account: {trials.account.advice}", response)
    if listing.verdict is Verdict.SCRIPTED:
        return MayNeedBrowser(said)
    if response.status >= 400 and listing.verdict is not Verdict.NOTHING:
        return failure(f"{said}. Check the address and its parameters in a browser")
    words = ", ".join(e.query.text or "" for e in trials.sent if e.query.text != NONSENSE)
    parts = [f"No hits were found at {response.url.partition('?')[0]} for: {words}"]
    is_page = format_of(response) == "html"
    if listing.message and not is_page:
        parts.append(f"It says: {listing.message[:200]}")
    if pinned := trials.settings.results.hits:
        parts.append(f"Check that results.hits, {pinned!r}, selects them")
    else:
        parts.append("Give a word that has some with --seed-word, or name them under [results]")
    if is_scripted or has_scripts(response):
        parts.append("If a browser shows hits, JavaScript puts them there")
        return MayNeedBrowser(". ".join(parts))
    return CrawlerError(". ".join(parts))
