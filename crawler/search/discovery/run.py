"""Finds out how to speak to a source, in as few searches as will do."""

from dataclasses import replace

from crawler.messages import Request
from crawler.query import Register
from crawler.reading.front_page import FrontPage, named_parameters
from crawler.reading.urls import UrlKeyRules, learn_key_rules, parameters_of
from crawler.sandbox.pool import sandboxed
from crawler.search.account import Account
from crawler.search.discovery.demands import text_boxes
from crawler.search.discovery.dependent_selects import ChooseByScript
from crawler.search.discovery.entry_points import EntryPointFinder
from crawler.search.discovery.first_hits import FirstHits
from crawler.search.discovery.first_words import (
    better_word,
    front_language,
    learn_words,
)
from crawler.search.discovery.given_request import EntryPoint
from crawler.search.discovery.later_pages import find_paging
from crawler.search.discovery.layout import (
    check_records,
    find_inline,
    has_more,
    learn_layout,
)
from crawler.search.discovery.page_size import adopt_pinned_size, find_size, try_small_pages
from crawler.search.discovery.registers import (
    study_other_controls,
    study_search_box,
)
from crawler.search.discovery.row_pages import (
    find_out_positions,
    note_unpressed_button,
    study_row_pages,
)
from crawler.search.discovery.totals import find_total_place
from crawler.search.discovery.trials import TrialSearches
from crawler.search.discovery.widening import widen
from crawler.search.fetching.fetcher import DocumentFetcher
from crawler.search.fetching.reader import DocumentReader
from crawler.search.orders import find_orders
from crawler.search.parameters import parameters, with_parameters
from crawler.search.profile import Scope
from crawler.search.searching.sender import Exchange
from crawler.search.template import PLACEHOLDER, QUERY, Template
from crawler.secrets import cookie_label, marker
from crawler.settings.site import SiteSettings
from crawler.web.client import WebClient

MOST_BETTER_WORDS = 4  # a search each; a small source may have no second page for any word


async def discover(
    settings: SiteSettings,
    web: WebClient,
    account: Account,
    by_script: ChooseByScript,
    scope: Scope | None = None,
) -> tuple[TrialSearches, list[Exchange]]:
    """Returns the trials that led to a profile, and the other searches that were sent.

    `scope` is what a browser has learned of the search that `settings` name. It is added to.
    """
    finder = EntryPointFinder(settings, web, account)
    entry_points, front = await finder.entry_points()
    language = await front_language(settings, front)
    for entry_point in entry_points:
        entry_point.profile.scope = scope or entry_point.profile.scope
    search = FirstHits(finder, front, language, by_script)
    trials, entry_point = await search.find(entry_points)
    compared: list[Exchange] = []
    register = trials.profile.register or Register()
    if trials.profile.template.holds(QUERY) and not (register.series or register.windows):
        await _find_fuller_page(trials, front, language)
        await study_search_box(trials, len(text_boxes(entry_point.form)) > 1)
        if numbered := await search.by_numbers_with_hits(trials, entry_point):
            trials, entry_point = numbered
        else:
            await check_records(trials)
            _learn_links(trials, web)
            compared = await widen(trials, entry_point)
    if not trials.profile.record_page:
        await _find_the_rest(trials, entry_point, web)
    messages = None
    if (found := trials.profile.register) and not found.series:
        demands = await search.demands(entry_point)
        messages = demands.messages
        if not found.dependents and (selects := demands.dependent_selects(trials)):
            await selects.add_to_register()
    await study_other_controls(trials, entry_point.form, messages)
    if not trials.profile.register and (pages := trials.with_hits()):
        trials.profile.note_orders(await find_orders(pages[0], trials.profile, entry_point.form))
    return trials, [
        *(e for each in search.begun if each is not trials for e in each.sent),
        *compared,
    ]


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
    await find_out_positions(trials)
    await find_total_place(trials)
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
    fetcher = DocumentFetcher(profile, settings, web, account, reader)
    note_unpressed_button(trials)
    opens_from_list = profile.list_layout and profile.list_layout.opens_from_list
    await (study_row_pages if opens_from_list else find_inline)(trials, fetcher)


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
