"""Discovery's first part: a nonsense word and a few real ones show where the hits are."""

from collections.abc import Sequence
from typing import Any

from crawler.errors import SettingsError
from crawler.query import Query
from crawler.reading.data import format_of
from crawler.reading.list_layouts import learn_list
from crawler.reading.listing import WALLS, Sample, Verdict
from crawler.reading.record_layouts import learn_records
from crawler.reading.selectors import is_css, is_jmespath
from crawler.sandbox import sandboxed
from crawler.search.exchange import Exchange
from crawler.search.targets import Approach
from crawler.search.trials import Trials
from crawler.settings.site import SiteSettings

NONSENSE = "zqxjvkwqz"
MOST_FAILURES = 2


async def find_hits(trials: Trials, approach: Approach, words: Sequence[str]) -> bool:
    """Tries the words until one has hits. The recipe then has a layout."""
    query = Query(approach.word)
    as_loaded = trials.first_page(query) == trials.recipe.template.fill(query.text, 1)
    if approach.word and approach.answer and as_loaded:
        trials.keep(
            await trials.messenger.read(query, 1, trials.first_page(query), approach.answer)
        )
    blank = await trials.ask(NONSENSE)
    if len(trials.sent) > 1 and await learn_layout(trials):
        return True
    asked = {None, *(exchange.query.text for exchange in trials.sent)}
    failures = 0
    for word in dict.fromkeys([approach.word, *words]):
        if word is None or word in asked:
            continue
        exchange = await trials.ask(word)
        if exchange.response.status < 300 and await learn_layout(trials):
            return True
        failures += _is_failure(exchange, blank)
        if failures == MOST_FAILURES or exchange.listing.verdict in WALLS:
            break
    return False


def has_more(exchange: Exchange) -> bool:
    """Whether the query seems to have matches beyond this page."""
    listing, hits = exchange.listing, len(exchange.listing.entries)
    if listing.ended or not hits:
        return False
    return bool(listing.next) or (listing.total.count > hits if listing.total else hits % 5 == 0)


async def learn_layout(trials: Trials) -> bool:
    """Learns afresh from all the answers so far, and says whether the hits follow the query."""
    recipe, samples = trials.recipe, _samples(trials)
    if not samples:
        return False
    blank = _blank(trials).response
    nothing = Sample(NONSENSE, blank) if blank.status in (200, 204, 400, 404) else None
    kind, before = format_of(samples[-1].response), (recipe.list_layout, recipe.record_layout)
    pins = _pins(trials.settings, kind == "html")
    if kind == "html":
        recipe.list_layout = await sandboxed(learn_list, samples, nothing, pins) or before[0]
    else:
        recipe.record_layout = await sandboxed(learn_records, samples, nothing, pins) or before[1]
    if recipe.layout is None:
        return False
    recipe.format, recipe.nothing_status = kind, blank.status if nothing else 200
    await trials.read_again()
    titles = [entry.title or entry.text for entry in _blank(trials).listing.entries]
    if any(
        [e.title or e.text for e in found.listing.entries] != titles for found in trials.with_hits()
    ):
        return True
    recipe.list_layout, recipe.record_layout = before
    await trials.read_again()
    return False


def _blank(trials: Trials) -> Exchange:
    return next(exchange for exchange in trials.sent if exchange.query.text == NONSENSE)


def _samples(trials: Trials) -> list[Sample]:
    blank = _blank(trials)
    answered = [e for e in trials.sent if e is not blank and e.response.status == 200]
    # A redirect that the nonsense word did not get leads to a document, unless every word gets it.
    listed = [e for e in answered if blank.response.redirected or not e.response.redirected]
    chosen = listed or (answered if len(answered) >= 3 else [])
    if fruitful := [e for e in chosen[:-1] if e.listing.entries]:
        chosen = [*fruitful[-3:], chosen[-1]]
    elif not trials.recipe.layout:
        chosen = chosen[-1:]  # the earlier ones taught nothing
    kind = format_of(chosen[-1].response) if chosen else None
    return [Sample(e.query.text or "", e.response) for e in chosen if format_of(e.response) == kind]


def _is_failure(exchange: Exchange, blank: Exchange) -> bool:
    """Whether another word would fare no better."""
    if exchange.response.status == 404:
        return blank.listing.verdict is not Verdict.NOTHING and format_of(blank.response) == "html"
    return exchange.response.status >= 400 or exchange.listing.verdict is Verdict.SCRIPTED


def _pins(settings: SiteSettings, is_html: bool) -> dict[str, Any]:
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
    return pins
