"""Opens one hit in the tab, to learn where the API's documents are."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote, unquote

from crawler.browser.api_client import ApiClient, token_places, with_markers
from crawler.browser.api_search import FoundSearch
from crawler.browser.controls import way_into_hit
from crawler.browser.network import Call
from crawler.browser.permits import Permit
from crawler.browser.profile import Api, DocumentCall
from crawler.browser.search_box import SearchBox
from crawler.browser.texts import main_words, words_in
from crawler.errors import Trouble
from crawler.messages import Request, Response
from crawler.reading.data import leaves
from crawler.reading.listing import Entry, is_cut_short
from crawler.reading.record_values import text_of
from crawler.reading.records import URL_PLACE, read_records
from crawler.reading.selectors import path_to, value_at
from crawler.reading.terms import split_words
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery.layout import NONSENSE
from crawler.search.template import PLACEHOLDER, Template
from crawler.web.addresses import locate

WHOLE_SHARE = 0.8  # of an opened page's words; the rest are labels and the like
CALL_SHARE = 0.5  # of the words that opening a hit brought
LONG_FOR_A_SNIPPET = 40  # distinct words
_DIVIDERS = re.compile(r"[/?&=#]")


@dataclass(frozen=True)
class OpenedHit:
    entry: Entry
    other: Entry  # another of the same page, to compare it with
    address: str | None  # where the tab went, if it went anywhere
    words: set[str]  # of the document
    calls: list[Call]


async def open_a_hit(
    box: SearchBox, found: FoundSearch, usual_words: frozenset[str]
) -> OpenedHit | None:
    """The longest, since that is the one that a site would cut short."""
    if found.layout is None:
        return None
    listing = await sandboxed(read_records, found.response, found.layout, found.word)
    entries = sorted(listing.entries[:10], key=lambda entry: -len(entry.text))
    await box.search(NONSENSE)
    await box.search(found.word)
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


async def with_documents(client: ApiClient, hit: OpenedHit, id_path: str | None) -> Api:
    api, entry = client.api, hit.entry
    places = _places(hit, id_path)
    link = None if entry.url or not hit.address else _with_places(hit.address, places)
    if results := _pins_if_whole(hit):
        return _pinned(api, link, results)
    if call := await _call_with_text(hit):
        is_get = call.method == "GET"
        direct = _with_places(with_markers(call, api.tokens).url, places) if is_get else None
        # A POST has no address, so one is made up that leads a person to the site.
        made_up = [f"{locate(call.url)[1]}/#/{{{path}}}" for path in list(places)[:1]]
        for url in [link, direct, *made_up]:
            for found in _document_calls(call, api, hit, url, places):
                tried = replace(api, document=replace(found, url=direct))
                if await _brings(client, tried, hit, url):
                    return _pinned(tried, url, {"inline": False})
    if not (link or entry.url):
        # The text came in a way that cannot be repeated, so the hit must not pass for all of it.
        return _pinned(api, None, {"inline": False}) if call else api
    return _pinned(api, link, {"inline": False})


def _captions(entry: Entry, entries: list[Entry]) -> Iterator[str]:
    """What the page may show of this hit alone."""
    values = (text_of(value, markup=True) for _, value in leaves(entry.fields))
    for text in dict.fromkeys([entry.title, *(v for v in values if not v.isdecimal())]):
        if 0 < len(text) < 300 and sum(text == other.title for other in entries) <= 1:
            yield " ".join(text.split())


def _pins_if_whole(hit: OpenedHit) -> dict[str, Any]:
    """Those under [results], where the record holds what the opened hit showed."""

    def holds(text: str) -> bool:
        held = hit.words & set(split_words(f"{hit.entry.title} {text}"))
        return len(held) >= WHOLE_SHARE * len(hit.words) and not is_cut_short(text)

    if not hit.words:
        return {"inline": hit.entry.whole}
    is_long = len(hit.words) >= LONG_FOR_A_SNIPPET
    if holds(hit.entry.text) and (hit.entry.whole or is_long):
        return {"inline": True}
    fields = (keys for keys, value in leaves(hit.entry.fields) if holds(text_of(value, True)))
    return next(({"inline": True, "text": path_to(*keys)} for keys in fields if is_long), {})


async def _call_with_text(hit: OpenedHit) -> Request | None:
    """The call that brought what the hit lacks. None where that was the page itself."""
    lacking = hit.words - set(split_words(f"{hit.entry.title} {hit.entry.text}")) or hit.words
    best, most = None, CALL_SHARE * len(lacking)
    for call in hit.calls:
        if isinstance(call.outcome, Response) and call.outcome.status == 200:
            held = len(lacking & set(await sandboxed(words_in, call.outcome)))
            if held > most:
                best, most = call, held
    return best.request if best and not best.is_page else None


def _places(hit: OpenedHit, id_path: str | None) -> dict[str, str]:
    """The record's values that could name it in an address, by their paths, the id first."""
    found = {"id": hit.entry.id} if hit.entry.id else {}
    for keys, value in leaves(hit.entry.fields):
        path = path_to(*keys)
        differs = value != value_at(path, hit.other.fields)
        if differs and type(value) in (str, int) and 2 < len(str(value)) < 200 and path != id_path:
            found.setdefault(path, str(value))
    return found


def _spelled(value: str) -> re.Pattern[str]:
    spellings = {value, quote(value, safe=""), quote(value), quote(value).replace("%20", "+")}
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, spellings))})(?![^\W_])")


def _with_places(url: str, places: dict[str, str]) -> str | None:
    """The URL as `document.url` has it."""
    origin = str(locate(url)[1])
    rest = url.removeprefix(origin).replace("{", "%7B").replace("}", "%7D")
    for path, value in sorted(places.items(), key=lambda pair: -len(pair[1])):
        # The last, since a number may also be that of the API's version.
        if found := list(_spelled(value).finditer(rest)):
            rest = f"{rest[: found[-1].start()]}{{{path}}}{rest[found[-1].end() :]}"
    return origin + rest if URL_PLACE.search(rest) else None


def _link_of(entry: Entry, url: str | None) -> str:
    def value(place: re.Match[str]) -> str:
        own = (place[1] == "id" and entry.id) or text_of(value_at(place[1], entry.fields))
        return quote(own, safe="")

    return URL_PLACE.sub(value, url) if url else entry.url or ""


def _document_calls(
    call: Request, api: Api, hit: OpenedHit, url: str | None, places: dict[str, str]
) -> Iterator[DocumentCall]:
    """For each part of the hit's link that is its own and stands in the call too."""
    link, others = _link_of(hit.entry, url), _DIVIDERS.split(_link_of(hit.other, url))
    parts = [unquote(part) for part in _DIVIDERS.split(link) if part not in others]
    varying = [v for v in dict.fromkeys([*places.values(), *parts]) if _spelled(v).search(link)]
    origin = str(locate(call.url)[1])
    call = with_markers(call, api.tokens)
    for value in () if token_places(call) else varying:  # a token of its own is a signature
        path, body = call.url.removeprefix(origin), call.body or ""
        path, body = (_spelled(value).sub(PLACEHOLDER, text) for text in (path, body))
        headers = {name: text for name, text in call.headers.items() if name != "referer"}
        general = Request(origin + path, call.method, body or None, headers)
        if PLACEHOLDER in path + body:
            site = str(locate(link)[1])
            rest = _spelled(value).sub(PLACEHOLDER, link.removeprefix(site), count=1)
            for other in varying:
                rest = _spelled(other).sub("\0", rest)
            pattern = re.escape(site + rest).replace("\0", ".*").replace(PLACEHOLDER, "(.+?)")
            yield DocumentCall(pattern, Template.of(general, "utf-8"))


async def _brings(client: ApiClient, api: Api, hit: OpenedHit, url: str | None) -> bool:
    """Whether the call, made for another hit, brings that hit's document."""
    known = set(split_words(hit.other.title or hit.other.text))
    if call := api.document and api.document.request_for(_link_of(hit.other, url)):
        with suppress(Trouble):
            answer = await client.call(call, may_renew=False)
            words = set(await sandboxed(words_in, answer)) if answer.status == 200 else set()
            is_another = len(words & hit.words) < WHOLE_SHARE * len(hit.words)
            return bool(words) and is_another and len(known & words) >= CALL_SHARE * len(known)
    return False


def _pinned(api: Api, url: str | None, results: dict[str, Any]) -> Api:
    return replace(
        api, pins=api.pins | {"results": results, "document": {"url": url} if url else {}}
    )
