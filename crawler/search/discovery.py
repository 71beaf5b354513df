"""Finds out how to speak to a source, in as few searches as will do."""

from dataclasses import replace
from itertools import chain, zip_longest

from crawler.errors import Blocked, CrawlerError, Trouble
from crawler.messages import Request
from crawler.query import Query
from crawler.reading.front_page import FrontPage, named_parameters
from crawler.reading.listing import Verdict, is_cut_short
from crawler.reading.terms import split_words
from crawler.reading.urls import Identity, learn_identity
from crawler.sandbox import sandboxed
from crawler.search.account import Account
from crawler.search.approaches import Approach, find_approaches
from crawler.search.complaints import NEEDS_JAVASCRIPT, complaint
from crawler.search.documents import Fetcher
from crawler.search.exchange import Exchange
from crawler.search.find_hits import NONSENSE, find_fuller_page, find_hits, has_more
from crawler.search.find_paging import find_paging, pinned_jump
from crawler.search.find_size import find_size
from crawler.search.parameters import parameters, with_parameters
from crawler.search.results import Document
from crawler.search.template import QUERY, STAND_IN, Template
from crawler.search.trials import Trials
from crawler.search.words import (
    FUNCTION_WORDS,
    SEED_WORDS,
    foreign_words,
    guess_language,
    searchable,
    word_list,
)
from crawler.settings.site import SiteSettings
from crawler.web.client import WebClient

FIRST_WORDS = 12
WORDS_FOR_A_LESSER_APPROACH = 3
LONG_FOR_A_SNIPPET = 400


async def discover(
    settings: SiteSettings, web: WebClient, account: Account
) -> tuple[Trials, list[Exchange]]:
    """The trials that led to a recipe, and the searches that were sent in ways that led nowhere."""
    approaches, front = await find_approaches(settings, web, account)
    language = settings.language or front.language
    if language is None and front.words:
        language = await sandboxed(guess_language, front.words, None)
    common = await sandboxed(word_list, language, SEED_WORDS)
    words = await _first_words(settings, front, common, language)
    failed: list[Trials] = []
    for approach in approaches:
        trials = _begin(approach, settings, web, account)
        if await find_hits(
            trials, approach, words[: WORDS_FOR_A_LESSER_APPROACH if failed else None]
        ):
            await _learn_language(trials, front, language, common)
            await _learn_the_rest(trials, approach, web)
            return trials, [exchange for earlier in failed for exchange in earlier.sent]
        failed.append(trials)
    raise _no_hits(failed[0])


def _begin(approach: Approach, settings: SiteSettings, web: WebClient, account: Account) -> Trials:
    recipe, pins, document = approach.recipe, settings.paging, settings.document
    recipe.identity = Identity(tuple(document.ignore_parameters), tuple(document.keep_parameters))
    recipe.paging.jump = pinned_jump(recipe, pins)
    if pins.size and pins.size_parameter:
        recipe.paging.size_parameter, recipe.paging.size = pins.size_parameter, pins.size
    return Trials.begin(recipe, settings, web, account)


async def _first_words(
    settings: SiteSettings, front: FrontPage, common: tuple[str, ...], language: str | None
) -> list[str]:
    own = searchable(word for word in front.words if word not in common[:FUNCTION_WORDS])
    # A spread of ranks, since a run of neighbours may all be stop words.
    mixed = chain.from_iterable(zip_longest(searchable(common[FUNCTION_WORDS:])[::3], own))
    words = [word for word in mixed if word][:FIRST_WORDS]
    foreign = [] if language else await sandboxed(foreign_words)
    return [*settings.seed_words[:FIRST_WORDS], *words[:5], *foreign, *words[5:]]


async def _learn_language(
    trials: Trials, front: FrontPage, language: str | None, common: tuple[str, ...]
) -> None:
    """The documents' language, which need not be that of the pages round them."""
    recipe = trials.recipe
    recipe.language, recipe.language_words = language, common
    if trials.settings.language is None:
        guessed = await sandboxed(guess_language, _hit_words(trials)[:3000], language)
        if (guessed or "en") != (language or "en"):
            recipe.language_words = await sandboxed(word_list, guessed, SEED_WORDS)
        recipe.language = guessed
    await find_fuller_page(trials, recipe.language_words)
    stop_words = set(recipe.language_words[:FUNCTION_WORDS])
    own = dict.fromkeys(searchable([*_hit_words(trials), *front.words]))
    recipe.site_words = tuple(word for word in own if word not in stop_words)[:100]


def _hit_words(trials: Trials) -> list[str]:
    entries = (entry for exchange in trials.with_hits() for entry in exchange.listing.entries[:30])
    return split_words(" ".join(f"{entry.title} {entry.text[:500]}" for entry in entries))


async def _learn_the_rest(trials: Trials, approach: Approach, web: WebClient) -> None:
    given = trials.recipe.identity
    _learn_links(trials, given)
    await trials.read_again()
    _skip_tidying_redirect(trials)
    firsts = trials.with_hits()
    for exchange in firsts:
        trials.pager.learn(exchange)
    if longer := [exchange for exchange in firsts if has_more(exchange)]:
        first = max(
            longer,
            key=lambda e: (bool(e.listing.next), e.listing.total.count if e.listing.total else 0),
        )
        named = approach.named | await sandboxed(named_parameters, first.response)
        await find_paging(trials, first, named)
        await find_size(trials, first, named)
    else:
        trials.recipe.doubts.append("No search had a second page, so paging is yet to be seen.")
    await _repeat_a_search(trials)
    _learn_links(trials, given)
    await _learn_if_inline(trials, web)


def _learn_links(trials: Trials, given: Identity) -> None:
    pages = [(e.query.text or "", e.listing.entries) for e in trials.with_hits()]
    trials.recipe.identity = learn_identity(pages, given)


async def _repeat_a_search(trials: Trials) -> None:
    """Only the same documents, met twice, show which parts of their links are made afresh."""
    found = trials.with_hits()
    links = [entry.url for exchange in found for entry in exchange.listing.entries if not entry.id]
    has_parameters = any(link and "?" in trials.recipe.identity.key(link) for link in links)
    if has_parameters and len({(e.query, e.number) for e in found}) == len(found):
        fullest = max(found, key=lambda exchange: len(exchange.listing.entries))
        await trials.attempt(fullest.query, 1, trials.first_page(fullest.query))


def _skip_tidying_redirect(trials: Trials) -> None:
    """Where every search is sent on to a tidier URL, asks for that one at once."""
    recipe, landings = trials.recipe, set()
    for exchange in trials.sent:
        landed = Request(exchange.response.url)
        named = parameters(landed, recipe.template.charset)
        echoes = {name: STAND_IN for name, value in named.items() if value == exchange.query.text}
        tidied = exchange.response.redirected and exchange.request.method == "GET"
        landings.add(with_parameters(landed, echoes).url if tidied else "")
    template = Template.of(Request(landings.pop()), recipe.template.charset)
    same_site = template.url.split("/")[:3] == recipe.template.url.split("/")[:3]
    if not landings and same_site and template.holds(QUERY) and not recipe.paging.jump:
        recipe.template = template
        trials.sent[:] = [replace(e, request=trials.first_page(e.query)) for e in trials.sent]


async def _learn_if_inline(trials: Trials, web: WebClient) -> None:
    """Rows that already hold all that their pages do need not be fetched."""
    recipe, layout = trials.recipe, trials.recipe.list_layout
    if layout is None or layout.inline or trials.settings.results.inline is not None:
        return
    entries = {
        e.url: e for exchange in trials.with_hits() for e in exchange.listing.entries if e.url
    }
    whole = [e for e in entries.values() if not any(map(is_cut_short, e.text.splitlines()))]
    longest = sorted(whole, key=lambda entry: -len(entry.text))[:2]
    if len(whole) < max(2, 0.7 * len(entries)) or len(longest[-1].text) < LONG_FOR_A_SNIPPET:
        return
    settings = trials.settings.document
    if settings.fields or settings.text or settings.title:
        return
    for entry in longest:
        try:
            document = await Fetcher(recipe, settings, web, trials.account).fetch(
                entry.url or "", None, None
            )
        except Trouble:
            return
        words = set(split_words(document.text or "")) if isinstance(document, Document) else set()
        if not words or len(words - set(split_words(f"{entry.title} {entry.text}"))) > 0.1 * len(
            words
        ):
            return
    body = max(layout.fields, key=lambda name: len(longest[0].fields[name]), default=None)
    is_most = body and len(longest[0].fields[body]) > 0.8 * len(longest[0].text)
    text = layout.text or (
        layout.fields[body] if body and is_most and len(layout.fields) <= 3 else None
    )
    recipe.list_layout = replace(layout, inline=True, text=text)
    await trials.read_again()


def _no_hits(trials: Trials) -> CrawlerError:
    last = trials.sent[-1]
    verdict, response = last.listing.verdict, last.response
    said = complaint(last.listing, response, trials.account)
    if verdict in (Verdict.CHALLENGE, Verdict.SIGN_IN):
        return Blocked(said, response)
    if response.status == 403:
        return Blocked(f"{said}. If it needs an account: {trials.account.advice}", response)
    if verdict is Verdict.SCRIPTED:
        return CrawlerError(said)
    if response.status >= 400 and verdict is not Verdict.NOTHING:
        return CrawlerError(f"{said}. Check the address and its parameters in a browser")
    words = ", ".join(e.query.text or "" for e in trials.sent if e.query != Query(NONSENSE))
    pinned = trials.settings.results.hits
    advice = (
        f"Check that results.hits, {pinned!r}, selects them"
        if pinned
        else "Give a word that has some with --seed-word, or name the hits under [results]"
    )
    scripted = f" If a browser shows hits, JavaScript puts them there. {NEEDS_JAVASCRIPT}"
    is_page = response.body.lstrip()[:1] == b"<" and verdict is Verdict.UNKNOWN
    error = (
        ""
        if is_page or not last.listing.message.strip() or "`null`" in last.listing.message
        else f" It says: {last.listing.message[:200]}."
    )
    return CrawlerError(
        f"No hits were found at {response.url.partition('?')[0]} for: {words}.{error} {advice}."
        + scripted * is_page
    )
