"""Opens a hit in the tab, to see where it leads and what it adds."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote

from crawler.browser.controls import way_into_hit
from crawler.browser.network import Call
from crawler.browser.permits import Permit
from crawler.browser.search_box import SearchBox
from crawler.browser.texts import main_words, words_in
from crawler.reading.data import leaves
from crawler.reading.listing import Entry
from crawler.reading.record_values import text_of
from crawler.reading.records import URL_PLACE
from crawler.reading.selectors import path_to, value_at
from crawler.reading.terms import split_words
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery.layout import NONSENSE
from crawler.web.addresses import locate

LEAST_OWN_WORDS = 8  # fewer may be a date or a status, written in another way


@dataclass(frozen=True)
class OpenedHit:
    entry: Entry
    other: Entry  # another of the same page, to compare it with
    address: str | None  # where the tab went, if it went anywhere
    words: set[str]  # of the document
    calls: list[Call]
    has_more: bool = False  # it has no link, and showed words of its own that its row lacks

    def link(self, id_path: str | None) -> str | None:
        """Returns where the tab went, as `document.url` has it, for a hit that has no link."""
        if self.entry.url or not self.address:
            return None
        return with_places(self.address, places_of(self, id_path))


async def open_a_hit(
    box: SearchBox, word: str, entries: Sequence[Entry], usual_words: frozenset[str]
) -> OpenedHit | None:
    """Opens the longest of the word's hits, since that is the one that a site would cut short."""
    entries = sorted(entries[:10], key=lambda entry: -len(entry.text))
    hit = await _open(box, word, entries, usual_words)
    if hit is None or hit.entry.url:
        return hit
    values = (text_of(value, markup=True) for _, value in leaves(hit.entry.fields))
    added = hit.words - set(split_words(" ".join([hit.entry.title, hit.entry.text, *values])))
    if len(added) >= LEAST_OWN_WORDS and not hit.link(None):
        await box.open()  # words that a second hit shows too are labels
        second = await _open(box, word, [e for e in entries if e is not hit.entry], usual_words)
        added -= second.words if second else set()
    return replace(hit, has_more=len(added) >= LEAST_OWN_WORDS)


async def _open(
    box: SearchBox, word: str, entries: list[Entry], usual_words: frozenset[str]
) -> OpenedHit | None:
    await box.search(NONSENSE)
    await box.search(word)
    before = await box.tab.page()
    captions = {text: entry for entry in entries for text in _captions(entry, entries)}
    shown = [each for each in await box.tab.showing(list(captions)) if each.text in captions]
    press = way_into_hit(shown, str(locate(before.url)[1]))
    if len(entries) < 2 or press is None:
        return None
    element, permit = press
    entry = captions[element.text]
    # Another field, such as a status, may be the caption of a button that sets it.
    is_title = not entry.title or element.text == " ".join(entry.title.split())
    await box.tab.press(element, permit if is_title else Permit.READ)
    page = await box.tab.page()
    if address := page.url if page.url != before.url else None:
        words = set(await sandboxed(main_words, page)) - usual_words
    else:  # it unfolded, or came up over the hits
        words = set(await sandboxed(words_in, page)) - set(await sandboxed(words_in, before))
    other = next(each for each in entries if each is not entry)
    return OpenedHit(entry, other, address, words, box.tab.calls)


def _captions(entry: Entry, entries: list[Entry]) -> Iterator[str]:
    """What the page may show of this hit alone."""
    values = (text_of(value, markup=True) for _, value in leaves(entry.fields))
    for text in dict.fromkeys([entry.title, *(v for v in values if not v.isdecimal())]):
        if 0 < len(text) < 300 and sum(text == other.title for other in entries) <= 1:
            yield " ".join(text.split())


def places_of(hit: OpenedHit, id_path: str | None) -> dict[str, str]:
    """The record's values that could name it in an address, by their paths, the id first."""
    found = {"id": hit.entry.id} if hit.entry.id else {}
    for keys, value in leaves(hit.entry.fields):
        path = path_to(*keys)
        differs = value != value_at(path, hit.other.fields)
        if differs and type(value) in (str, int) and 2 < len(str(value)) < 200 and path != id_path:
            found.setdefault(path, str(value))
    return found


def spelled(value: str) -> re.Pattern[str]:
    spellings = {value, quote(value, safe=""), quote(value), quote(value).replace("%20", "+")}
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, spellings))})(?![^\W_])")


def with_places(url: str, places: dict[str, str]) -> str | None:
    """The URL as `document.url` has it."""
    origin = str(locate(url)[1])
    rest = url.removeprefix(origin).replace("{", "%7B").replace("}", "%7D")
    for path, value in sorted(places.items(), key=lambda pair: -len(pair[1])):
        # The last, since a number may also be that of the API's version.
        if found := list(spelled(value).finditer(rest)):
            rest = f"{rest[: found[-1].start()]}{{{path}}}{rest[found[-1].end() :]}"
    return origin + rest if URL_PLACE.search(rest) else None
