"""Tests whether hits hold their whole texts, so that their pages need not be fetched."""

from collections.abc import Awaitable, Callable, Mapping, Set

from crawler.errors import Trouble
from crawler.reading.listing import Entry, is_cut_short
from crawler.reading.terms import split_words
from crawler.source import Document, NoDocument

PAGES_COMPARED = 2
WHOLE_SHARE = 0.9  # of a page's words; the rest are labels and the like


def holds_whole_text(title: str, text: str, page: Set[str], share: float = WHOLE_SHARE) -> bool:
    """Returns whether a hit's title and text have nearly all the words of its page."""
    held = page & set(split_words(f"{title} {text}"))
    return bool(page) and len(held) >= share * len(page) and not is_cut_short(text)


async def pages_add_nothing(
    by_link: Mapping[str, Entry],
    fetch: Callable[[str, None, None, str], Awaitable[Document | NoDocument]],
) -> bool:
    """Returns whether the pages of the longest hits have no more words, and no other files.

    The longest are the ones that a site would cut short without a sign.
    """
    longest = sorted(by_link.items(), key=lambda pair: -len(pair[1].text))[:PAGES_COMPARED]
    for url, entry in longest:
        try:
            page = await fetch(url, None, None, entry.title)
        except Trouble:
            return False
        linked = {file.url for file in entry.files}
        if not isinstance(page, Document) or any(file.url not in linked for file in page.files):
            return False
        if not holds_whole_text(entry.title, entry.text, set(split_words(page.text or ""))):
            return False
    return len(longest) == PAGES_COMPARED
