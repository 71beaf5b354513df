"""Discovery's last part: rows that already hold all that their pages do need not be fetched."""

from dataclasses import replace

from crawler.errors import Trouble
from crawler.reading.listing import Entry, is_cut_short
from crawler.reading.lists import ListLayout
from crawler.reading.terms import split_words
from crawler.search.documents import Fetcher
from crawler.search.trials import Trials
from crawler.source import Document

LONG_FOR_A_SNIPPET = 400


async def find_inline(trials: Trials, fetcher: Fetcher) -> None:
    layout, document = trials.recipe.list_layout, trials.settings.document
    pinned = trials.settings.results.inline is not None
    if layout is None or layout.inline or pinned or document.text or document.fields:
        return
    entries = {e.url: e for exchange in trials.with_hits() for e in exchange.listing.entries}
    uncut = [e for e in entries.values() if not any(map(is_cut_short, e.text.splitlines()))]
    # The longest, since those are the ones that a site would cut short without a sign.
    longest = sorted(uncut, key=lambda entry: -len(entry.text))[:2]
    if len(uncut) < max(2, 0.7 * len(entries)) or len(longest[-1].text) < LONG_FOR_A_SNIPPET:
        return
    for entry in longest:
        if not await _is_whole(entry, fetcher):
            return
    text = layout.text or _text_column(layout, longest[0])
    trials.recipe.list_layout = replace(layout, inline=True, text=text)
    await trials.read_again()


async def _is_whole(entry: Entry, fetcher: Fetcher) -> bool:
    try:
        document = await fetcher.fetch(entry.url or "", None, None, entry.title)
    except Trouble:
        return False
    words = set(split_words(document.text or "")) if isinstance(document, Document) else set()
    lacking = words - set(split_words(f"{entry.title} {entry.text}"))
    return len(lacking) < 0.1 * len(words)


def _text_column(layout: ListLayout, entry: Entry) -> str | None:
    """Where a row has nothing else but its title and its link."""
    others = [
        name
        for name, css in layout.fields.items()
        if css != layout.title and not (layout.link or "").startswith(css)
    ]
    return layout.fields[others[0]] if len(others) == 1 and entry.fields[others[0]] else None
