"""Tries the pages that open only from a list of hits, and finds what names their records."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

from crawler.errors import Trouble
from crawler.omissions import Effect, Omission
from crawler.query import Query
from crawler.reading.row_positions import links_are_positions
from crawler.search.discovery.first_words import rare_words
from crawler.search.discovery.registers import key_among
from crawler.search.discovery.trials import TrialSearches
from crawler.search.fetching.fetcher import DocumentFetcher
from crawler.search.fetching.row_pages import request_to_open
from crawler.search.language import FUNCTION_WORDS
from crawler.search.template import QUERY
from crawler.source import Document

MOST_SEARCHES = 12  # they are sent only to a site whose lists have all been short or alike
ROWS_OPENED = 4  # one more than it takes to show a key, in case one fails
UNOPENED = "the pages behind the rows' buttons"


async def find_out_positions(trials: TrialSearches) -> None:
    """Searches on while the links may name positions, until different rows share a rank."""
    layout = trials.profile.list_layout
    if layout is None or not layout.link or layout.inline or layout.by_position:
        return
    words = rare_words(trials) if trials.profile.template.holds(QUERY) else []
    common = (word for word in trials.profile.language_words[FUNCTION_WORDS:] if len(word) > 3)
    for word in islice(chain(words[:2], common), MOST_SEARCHES if words else 0):
        if _are_positions(trials) is not None:
            break
        await trials.try_query(Query(word))
    if _are_positions(trials):
        trials.profile.list_layout = replace(layout, by_position=True)
        await trials.read_again()


def _are_positions(trials: TrialSearches) -> bool | None:
    return links_are_positions([e.listing.entries for e in trials.with_hits() if e.number == 1])


async def study_row_pages(trials: TrialSearches, fetcher: DocumentFetcher) -> None:
    """Where no row brings a page of its own, the rows themselves are the documents."""
    profile, pages = trials.profile, list[Document]()
    firsts = (each for each in trials.with_hits() if each.number == 1)
    fullest = max(firsts, key=lambda exchange: len(exchange.listing.entries))
    results = await trials.try_query(fullest.query)
    rows = results.listing.entries[:ROWS_OPENED]
    for row in rows:
        with suppress(Trouble):
            request = await request_to_open(row.url or "", results.response, profile)
            found = await fetcher.fetch(row.url or "", None, None, row.title, request)
            pages += [found] if isinstance(found, Document) else []
    own = list({page.text or page.response.sha256: page for page in pages}.values())
    layout = profile.list_layout
    assert layout is not None
    if len(own) >= min(2, len(rows)):
        profile.list_layout = replace(layout, record_label=key_among([p.fields for p in own]))
        return
    profile.list_layout = replace(
        layout, link=None, inline=True, by_position=False, by_button=False
    )
    example = "each row has a link or a button, but those that were tried gave no page of their own"
    advice = "If the rows are all that you want, set `inline = true` under [results]"
    profile.scope.omitted[UNOPENED] = Omission("unopened hit", 1, example, advice)
    await trials.read_again()


def note_unpressed_button(trials: TrialSearches) -> None:
    if (layout := trials.profile.list_layout) and (css := layout.unpressed):
        example = "each row has a button that was not pressed, since it does not say what it does"
        advice = f"If it only shows the record, set `link = {css!r}` under [results]"
        omission = Omission("unopened hit", 1, example, advice, Effect.UNTRIED)
        trials.profile.scope.omitted[UNOPENED] = omission
