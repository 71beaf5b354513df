"""Finds where the hits are on a page, and whether they hold their whole documents."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from crawler.errors import CrawlerError, SettingsError
from crawler.limits import may_be_a_limit
from crawler.query import Query
from crawler.reading.data import format_of
from crawler.reading.hit_lists import echoing_list
from crawler.reading.list_layouts import learn_list
from crawler.reading.listing import BLOCK_PAGES, Entry, LayoutSample, Verdict, is_cut_short
from crawler.reading.lists import ListLayout
from crawler.reading.record_layouts import learn_records
from crawler.reading.selectors import is_css, is_jmespath
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery.given_request import EntryPoint
from crawler.search.discovery.trials import TrialSearches
from crawler.search.fetching.fetcher import DocumentFetcher
from crawler.search.fetching.whole_texts import pages_add_nothing
from crawler.search.searching.sender import REJECTING_STATUSES, Exchange
from crawler.settings.site import SiteSettings

NONSENSE = "zqxjvkwqz"
MOST_FAILURES = 2  # one error may be due to its word, but two point to the request

LONG_FOR_A_SNIPPET = 400  # characters; shorter rows are not worth two fetches to check


async def find_hits(trials: TrialSearches, entry_point: EntryPoint, words: Sequence[str]) -> bool:
    """Tries the words until one has hits. The profile then has a layout."""
    query = Query(entry_point.word)
    as_loaded = trials.first_page(query) == trials.profile.template.fill(query.text, 1)
    if entry_point.word and entry_point.answer and as_loaded:
        trials.keep(
            await trials.sender.read(query, 1, trials.first_page(query), entry_point.answer)
        )
    blank = first_blank = await trials.ask(NONSENSE)
    if len(trials.sent) > 1 and await learn_layout(trials):
        return True
    asked = {None, *(exchange.query.text for exchange in trials.sent)}
    failures = 0
    for word in dict.fromkeys([entry_point.word, *words]):
        if word is None or word in asked:
            continue
        exchange = await trials.ask(word)
        if (
            trials.sent[-2] is first_blank
            and blank.response.status >= 500 > exchange.response.status
        ):
            blank = await trials.ask(NONSENSE)  # the site works, so its failure may have passed
        if exchange.response.status < 300 and await learn_layout(trials):
            return True
        failures += _is_failure(exchange, blank)
        if failures == MOST_FAILURES or exchange.listing.verdict in BLOCK_PAGES:
            break
    await _refuse_echoes(trials)
    return False


async def check_records(trials: TrialSearches) -> None:
    """Refuses an API whose hits could not be made into documents."""
    if (layout := trials.profile.record_layout) is None:
        return
    await _refuse_echoes(trials, layout.hits)
    entries = [entry for exchange in trials.with_hits() for entry in exchange.listing.entries]
    if layout.url and not any(entry.url for entry in entries):
        raise SettingsError(
            f"document.url is {layout.url!r}, but no hit has a value for each of its places. "
            f"Name the id as results.id, or use their keys: {', '.join(entries[0].fields)[:300]}"
        )
    if layout.bare and not (layout.url or layout.link):
        raise SettingsError(
            f"The hits in `{layout.hits}` are bare ids, such as {str(entries[0].id)[:60]!r}. "
            "Say where a document is with document.url: in a source file, write "
            'url = "https://example.org/item/{id}" under [document]'
        )
    scope, is_chosen = trials.profile.scope, bool(trials.settings.results.hits)
    for other in layout.others:
        part = f"the hits in `{other}`"
        if is_chosen or other in layout.suggestions:
            scope.unwanted.append(part)
        else:
            scope.leave_out(
                part,
                f"They answer another search than `{layout.hits}`. Harvest each as a source of its "
                "own, with its path as `hits` under [results]",
            )


async def _refuse_echoes(trials: TrialSearches, hits: str | None = None) -> None:
    answered = [e for e in trials.sent if e.query.text != NONSENSE and e.response.status == 200]
    if not answered or format_of(answered[-1].response) == "html":
        return
    samples = [LayoutSample(e.query.text or "", e.response) for e in (_blank(trials), *answered)]
    if path := await sandboxed(echoing_list, samples, hits):
        raise CrawlerError(
            f"{answered[-1].response.url.partition('?')[0]} gives no documents: `{path}` only "
            "echoes the query. Give the request that returns the results, or a word that has "
            "some with --seed-word"
        )


def has_more(exchange: Exchange) -> bool:
    """Whether the query seems to have matches beyond this page."""
    listing, hits = exchange.listing, len(exchange.listing.entries)
    if listing.ended or not hits:
        return False
    return bool(listing.next) or (
        listing.total.count > hits if listing.total else may_be_a_limit(hits)
    )


async def learn_layout(trials: TrialSearches) -> bool:
    """Learns afresh from all the answers so far, and says whether the hits follow the query."""
    profile, samples = trials.profile, _samples(trials)
    if not samples:
        return False
    blank = _blank(trials).response
    nothing = LayoutSample(NONSENSE, blank) if blank.status in (200, 204, 400, 404) else None
    kind, before = format_of(samples[-1].response), (profile.list_layout, profile.record_layout)
    pins = layout_pins(trials.settings, kind == "html")
    if kind == "html":
        profile.list_layout = await sandboxed(learn_list, samples, nothing, pins) or before[0]
    else:
        profile.record_layout = await sandboxed(learn_records, samples, nothing, pins) or before[1]
    if profile.layout is None:
        return False
    profile.format, profile.nothing_status = kind, blank.status if nothing else 200
    await trials.read_again()
    titles = [entry.title or entry.text for entry in _blank(trials).listing.entries]
    if any(
        [e.title or e.text for e in found.listing.entries] != titles for found in trials.with_hits()
    ):
        return True
    profile.list_layout, profile.record_layout = before
    await trials.read_again()
    return False


def _blank(trials: TrialSearches) -> Exchange:
    asked = (exchange for exchange in trials.sent if exchange.query.text == NONSENSE)
    return min(asked, key=lambda exchange: exchange.response.status >= 500)


def _samples(trials: TrialSearches) -> list[LayoutSample]:
    blank = _blank(trials)
    answered = [e for e in trials.sent if e is not blank and e.response.status == 200]
    # A redirect that the nonsense word did not get leads to a document, unless every word gets it.
    listed = [e for e in answered if blank.response.redirected or not e.response.redirected]
    chosen = listed or (answered if len(answered) >= 3 else [])
    if with_hits := [e for e in chosen[:-1] if e.listing.entries]:
        fullest = sorted(with_hits, key=lambda exchange: len(exchange.listing.entries))[-3:]
        chosen = [*(e for e in with_hits if any(e is each for each in fullest)), chosen[-1]]
    elif not trials.profile.layout:
        chosen = chosen[-1:]  # the earlier ones taught nothing
    kind = format_of(chosen[-1].response) if chosen else None
    return [
        LayoutSample((e.query.text or "").rstrip("%*"), e.response)  # less a wildcard
        for e in chosen
        if format_of(e.response) == kind
    ]


def _is_failure(exchange: Exchange, blank: Exchange) -> bool:
    """Whether another word would fare no better."""
    if exchange.response.status == 404:
        return blank.listing.verdict is not Verdict.NOTHING and format_of(blank.response) == "html"
    is_rejected = exchange.response.status in REJECTING_STATUSES
    if is_rejected and blank.response.status not in REJECTING_STATUSES:
        return False  # as for a word that is too short
    return exchange.response.status >= 400 or exchange.listing.verdict is Verdict.SCRIPTED


def layout_pins(settings: SiteSettings, is_html: bool) -> dict[str, Any]:
    pins = settings.results.model_dump(exclude_defaults=True, exclude={"nothing_found"})
    if settings.paging.next:
        pins["next"] = settings.paging.next
    selectors = {key: value for key, value in pins.items() if isinstance(value, str)}
    selectors |= {f"fields.{name}": value for name, value in settings.results.fields.items()}
    for key, selector in selectors.items():
        if not (is_css if is_html else is_jmespath)(selector):
            needs = (
                "HTML, so it must be a CSS selector"
                if is_html
                else "data, so it must be a JMESPath"
            )
            table = "paging" if key == "next" else "results"
            raise SettingsError(
                f"{table}.{key} is {selector!r}, but the source answers with {needs}"
            )
    if is_html and settings.results.nothing_found:
        pins["nothing"] = settings.results.nothing_found
    if not is_html and settings.paging.cursor_parameter:
        pins["cursor_parameter"] = settings.paging.cursor_parameter
    if settings.document.url:
        if is_html:
            raise SettingsError(
                "document.url is for an API, but the source answers with HTML. Use results.link"
            )
        pins["url"] = settings.document.url
    return pins


async def find_inline(trials: TrialSearches, fetcher: DocumentFetcher) -> None:
    layout, document = trials.profile.list_layout, trials.settings.document
    pinned = trials.settings.results.inline is not None
    if layout is None or layout.inline or pinned or document.text or document.fields:
        return
    entries = {e.url: e for exchange in trials.with_hits() for e in exchange.listing.entries}
    uncut = [e for e in entries.values() if not any(map(is_cut_short, e.text.splitlines()))]
    # The longest, since those are the ones that a site would cut short without a sign.
    longest = sorted(uncut, key=lambda entry: -len(entry.text))[:2]
    if len(uncut) < max(2, 0.7 * len(entries)) or len(longest[-1].text) < LONG_FOR_A_SNIPPET:
        return
    if not await pages_add_nothing({entry.url or "": entry for entry in longest}, fetcher.fetch):
        return
    text = layout.text or _text_column(layout, longest[0])
    trials.profile.list_layout = replace(layout, inline=True, text=text)
    await trials.read_again()


def _text_column(layout: ListLayout, entry: Entry) -> str | None:
    """Where a row has nothing else but its title and its link."""
    others = [
        name
        for name, css in layout.fields.items()
        if css != layout.title and not (layout.link or "").startswith(css)
    ]
    return layout.fields[others[0]] if len(others) == 1 and entry.fields[others[0]] else None
