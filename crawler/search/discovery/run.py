"""Finds out how to speak to a source, in as few searches as will do."""

from dataclasses import replace

from crawler.errors import Blocked, CrawlerError, MayNeedBrowser, Refused
from crawler.messages import Request
from crawler.query import Query
from crawler.reading.data import format_of
from crawler.reading.front_page import FrontPage, named_parameters
from crawler.reading.listing import BLOCK_PAGES, Verdict
from crawler.reading.urls import UrlKeyRules, learn_key_rules, parameters_of
from crawler.sandbox.pool import sandboxed
from crawler.search.account import Account
from crawler.search.discovery.boxless import find_hits_by_filters
from crawler.search.discovery.entry_points import EntryPointFinder
from crawler.search.discovery.first_words import (
    better_word,
    first_words,
    front_language,
    learn_words,
)
from crawler.search.discovery.given_request import EntryPoint
from crawler.search.discovery.later_pages import find_paging, pinned_jump
from crawler.search.discovery.layout import (
    NONSENSE,
    check_records,
    find_hits,
    find_inline,
    has_more,
    learn_layout,
)
from crawler.search.discovery.page_size import adopt_pinned_size, find_size, try_small_pages
from crawler.search.discovery.registers import (
    declare_values,
    starts_to_try,
    study_other_controls,
    study_search_box,
)
from crawler.search.discovery.trials import TrialSearches
from crawler.search.discovery.widening import widen
from crawler.search.error_messages import explain_answer, has_scripts
from crawler.search.fetching.fetcher import DocumentFetcher
from crawler.search.fetching.reader import DocumentReader
from crawler.search.language import SEED_WORDS, word_list
from crawler.search.parameters import parameters, with_parameters
from crawler.search.profile import Scope
from crawler.search.searching.sender import Exchange
from crawler.search.template import PLACEHOLDER, QUERY, Template
from crawler.secrets import cookie_label, marker
from crawler.settings.site import SiteSettings
from crawler.web.client import WebClient

WORDS_FOR_A_LATER_ENTRY_POINT = 3  # the likeliest one has already failed with every word
MOST_BETTER_WORDS = 4  # a search each; a small source may have no second page for any word


async def discover(
    settings: SiteSettings, web: WebClient, account: Account, scope: Scope | None = None
) -> tuple[TrialSearches, list[Exchange]]:
    """Returns the trials that led to a profile, and the other searches that were sent.

    `scope` is what a browser has learned of the search that `settings` name. It is added to.
    """
    entry_points, front = await EntryPointFinder(settings, web, account).entry_points()
    language = await front_language(settings, front)
    words = await first_words(settings, front, language)
    failed: list[TrialSearches] = []
    for entry_point in entry_points:
        entry_point.profile.paging.jump = pinned_jump(entry_point.profile, settings.paging)
        entry_point.profile.scope = scope or entry_point.profile.scope
        trials = TrialSearches.begin(entry_point.profile, settings, web, account)
        declare_values(trials.profile, settings)
        tried = words[:WORDS_FOR_A_LATER_ENTRY_POINT] if failed else words
        if await (
            find_hits_by_filters(trials, entry_point.form)
            if entry_point.form and entry_point.form.query_field == ""
            else find_hits(trials, entry_point, tried)
        ):
            break
        failed.append(trials)
    else:
        error = _no_hits(failed[0], front.has_scripts)
        # A register's form comes first, or last where the page has a likelier box too.
        last = len(failed) - 1 if front.register_forms else 0
        for place in dict.fromkeys([0, last]):
            if await _find_hits_by_starts(failed[place], language):
                trials, entry_point = failed.pop(place), entry_points[place]
                break
        else:
            raise error
    compared: list[Exchange] = []
    if trials.profile.template.holds(QUERY):
        await _find_fuller_page(trials, front, language)
        await study_search_box(trials)
        await check_records(trials)
        _learn_links(trials, web)
        compared = await widen(trials, entry_point)
    await _find_the_rest(trials, entry_point, web)
    await study_other_controls(trials, entry_point.form)
    return trials, [*(e for earlier in failed for e in earlier.sent), *compared]


async def _find_hits_by_starts(trials: TrialSearches, language: str | None) -> bool:
    """A register may hold no whole word of its language."""
    if trials.settings.kind == "prose" or not trials.profile.template.holds(QUERY):
        return False
    latest = trials.sent[-1]
    if format_of(latest.response) == "html":  # it says that it found nothing, or echoes the word
        works = latest.listing.verdict is Verdict.NOTHING or (
            latest.listing.verdict is Verdict.UNKNOWN
            and latest.response.body != trials.sent[0].response.body
        )
    else:
        works = not latest.listing.message
    if not works or latest.response.status not in (200, 404):
        return False
    for start in starts_to_try(await sandboxed(word_list, language, SEED_WORDS)):
        exchange = await trials.try_query(Query(start))
        if 0 < exchange.response.status < 300 and await learn_layout(trials):
            return True
    return False


async def _find_fuller_page(trials: TrialSearches, front: FrontPage, language: str | None) -> None:
    """Searches on until two words have had hits, and one of them several pages."""
    for _ in range(MOST_BETTER_WORDS):
        await learn_words(trials, front, language)
        found = trials.with_hits()
        if (len(found) > 1 and any(map(has_more, found))) or not (word := better_word(trials)):
            return
        if (await trials.ask(word)).response.status < 300:
            await learn_layout(trials)


async def _find_the_rest(trials: TrialSearches, entry_point: EntryPoint, web: WebClient) -> None:
    _learn_links(trials, web)
    await trials.read_again()  # a redirect to the only hit is known by the look of its URL
    _skip_tidying_redirect(trials)
    for exchange in trials.with_hits():
        trials.pager.learn(exchange)
    if not any(map(has_more, trials.with_hits())):
        await try_small_pages(trials)
    if longer := list(filter(has_more, trials.with_hits())):
        first = max(longer, key=_length)
        named = entry_point.named | await sandboxed(named_parameters, first.response)
        await find_paging(trials, first, named)
        await find_size(trials, first, named)
    else:
        trials.profile.doubts.append("No search had a second page, so no paging has been seen.")
        adopt_pinned_size(trials)
    await _repeat_a_search(trials)
    _learn_links(trials, web)
    profile, settings, account = trials.profile, trials.settings.document, trials.account
    reader = DocumentReader(profile, settings, account)
    await find_inline(trials, DocumentFetcher(profile, settings, web, account, reader))


def _length(exchange: Exchange) -> tuple[bool, int]:
    listing = exchange.listing
    return bool(listing.next), listing.total.count if listing.total else len(listing.entries)


def _learn_links(trials: TrialSearches, web: WebClient) -> None:
    document = trials.settings.document
    given = UrlKeyRules(tuple(document.ignore_parameters), tuple(document.keep_parameters))
    pages = [(e.query.text or "", e.listing.entries) for e in trials.with_hits()]
    cookies = {cookie.value for cookie in web.cookies if cookie.value and len(cookie.value) > 3}
    markers = {marker(cookie_label(cookie.name)) for cookie in web.cookies}
    rules = learn_key_rules(pages, given, cookies | markers)
    if web.credentials.has_account:  # a link may need the session that it names
        links = (parameters_of(entry.url or "") for _, entries in pages for entry in entries)
        names = {name for link in links for name, value in link.items() if value in markers}
        needed = names.intersection(rules.ignored).difference(given.ignored)
        rules = replace(rules, guessed=tuple(sorted(needed.union(rules.guessed))))
    trials.profile.identity = rules


async def _repeat_a_search(trials: TrialSearches) -> None:
    """Only the same documents, met twice, show which ids and parts of links are made afresh."""
    found = trials.with_hits()
    if len({(e.query, e.number) for e in found}) == len(found):
        fullest = max(found, key=lambda exchange: len(exchange.listing.entries))
        await trials.attempt(fullest.query, 1, trials.first_page(fullest.query))


def _skip_tidying_redirect(trials: TrialSearches) -> None:
    """Where every search is sent on to a tidier URL, asks for that one at once."""
    profile, landings = trials.profile, set()
    for exchange in trials.sent:
        landed = Request(exchange.response.url)
        named = parameters(landed, profile.template.charset)
        echoes = {
            name: PLACEHOLDER for name, value in named.items() if value == exchange.query.text
        }
        tidied = exchange.response.redirected and exchange.request.method == "GET"
        landings.add(with_parameters(landed, echoes).url if tidied else "")
    template = Template.of(Request(landings.pop()), profile.template.charset)
    same_site = template.url.split("/")[:3] == profile.template.url.split("/")[:3]
    if not landings and same_site and template.holds(QUERY) and not profile.paging.jump:
        profile.template = template
        trials.sent[:] = [replace(e, request=trials.first_page(e.query)) for e in trials.sent]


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
