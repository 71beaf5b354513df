"""Discovery's first part: a nonsense word and a few real ones show where the hits are."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from crawler.errors import SettingsError
from crawler.query import Query
from crawler.reading.data import format_of
from crawler.reading.list_layouts import learn_list
from crawler.reading.listing import Sample, Verdict
from crawler.reading.record_layouts import learn_records
from crawler.reading.selectors import is_css, is_jmespath
from crawler.reading.terms import split_words
from crawler.sandbox import sandboxed
from crawler.search.approaches import Approach
from crawler.search.exchange import Exchange
from crawler.search.trials import Trials
from crawler.search.words import FUNCTION_WORDS, searchable
from crawler.settings.site import SiteSettings

NONSENSE = "zqxjvkwqz"
MOST_BETTER_WORDS = 3
_HOPELESS = (Verdict.CHALLENGE, Verdict.SIGN_IN, Verdict.SCRIPTED)


async def find_hits(trials: Trials, approach: Approach, words: Sequence[str]) -> bool:
    """Tries the words until one has hits. The recipe then has a layout."""
    if approach.word and approach.answer:
        query = Query(approach.word)
        trials.keep(
            await trials.messenger.read(query, 1, trials.first_page(query), approach.answer)
        )
    blank = await trials.ask(NONSENSE)
    if approach.answer and await learn_layout(trials):
        return True
    asked = {exchange.query.text for exchange in trials.sent}
    failures = 0
    for word in (
        word for word in dict.fromkeys([approach.word, *words]) if word and word not in asked
    ):
        exchange = await trials.ask(word)
        if exchange.response.status < 300 and await learn_layout(trials):
            return True
        failures += exchange.listing.verdict in _HOPELESS or _is_error(exchange, blank)
        if failures >= (1 if exchange.listing.verdict in _HOPELESS[:2] else 2):
            break
    return False


async def find_fuller_page(trials: Trials, common: Sequence[str]) -> None:
    """Searches for the words that the hits so far use most, until one has several pages."""
    skipped = set(common[:FUNCTION_WORDS])
    for tried in range(MOST_BETTER_WORDS):
        found = trials.with_hits()
        if tried and len(found) > 1 and any(map(has_more, found)):
            return
        entries = {
            entry.url or entry.id or entry.text: entry for e in found for entry in e.listing.entries
        }
        uses = Counter(
            word
            for entry in entries.values()
            for word in dict.fromkeys(searchable(split_words(f"{entry.title} {entry.text[:2000]}")))
        )
        skipped |= {(exchange.query.text or "").lower() for exchange in trials.sent}
        # Words in every hit are as likely the page's labels ("Size", "Modified") as the documents'.
        labels = {word for word, count in uses.items() if count == len(entries) > 1}
        ranked = [word for word, _ in uses.most_common() if word not in labels]
        word = next((w for w in (*ranked, *searchable(common)) if w not in skipped), None)
        if word is None:
            return
        if (await trials.ask(word)).response.status < 300:
            await learn_layout(trials)


def has_more(exchange: Exchange) -> bool:
    """Whether the query seems to have matches beyond this page."""
    listing, hits = exchange.listing, len(exchange.listing.entries)
    if listing.ended or not hits:
        return False
    return bool(listing.next) or (listing.total.count > hits if listing.total else hits % 5 == 0)


async def learn_layout(trials: Trials) -> bool:
    recipe = trials.recipe
    blank = next(exchange for exchange in trials.sent if exchange.query.text == NONSENSE)
    answered = [e for e in trials.sent if e is not blank and e.response.status == 200]
    # A redirect that the nonsense word did not get leads to a document, not to a list.
    listed = [e for e in answered if blank.response.redirected or not e.response.redirected]
    if not (chosen := (listed or answered)[-4:]):
        return False
    samples = [Sample(exchange.query.text or "", exchange.response) for exchange in chosen]
    nothing = Sample(NONSENSE, blank.response) if blank.response.status in (200, 400, 404) else None
    kind = format_of(samples[-1].response)
    samples = [sample for sample in samples if format_of(sample.response) == kind]
    pins = _pins(trials.settings, kind == "html")
    before = (recipe.list_layout, recipe.record_layout)
    if kind == "html":
        if not listed and len(chosen) < 3:
            return False
        recipe.list_layout = (
            await sandboxed(learn_list, samples, nothing, pins) or recipe.list_layout
        )
    else:
        found = await sandboxed(learn_records, samples, nothing, pins)
        recipe.record_layout = found or recipe.record_layout
    if recipe.layout is None:
        return False
    recipe.format, recipe.nothing_status = kind, blank.response.status if nothing else 200
    await trials.read_again()
    same = trials.keys(next(e for e in trials.sent if e.query.text == NONSENSE))
    if any(trials.keys(exchange) != same for exchange in trials.with_hits()):
        return True
    recipe.list_layout, recipe.record_layout = before
    await trials.read_again()
    return False


def _is_error(exchange: Exchange, blank: Exchange) -> bool:
    status = exchange.response.status
    return status >= 400 and not (status == 404 and blank.listing.verdict is Verdict.NOTHING)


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
