"""Learns where an API's documents are, from a hit that was opened in the tab."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import quote, unquote

from crawler.browser.api_client import ApiClient, token_places, with_markers
from crawler.browser.opened_hits import OpenedHit, places_of, spelled, with_places
from crawler.browser.profile import Api, DocumentCall
from crawler.browser.texts import words_in
from crawler.errors import Trouble
from crawler.messages import Request, Response
from crawler.reading.data import leaves
from crawler.reading.listing import Entry
from crawler.reading.record_values import text_of
from crawler.reading.records import URL_PLACE
from crawler.reading.selectors import path_to, value_at
from crawler.reading.terms import split_words
from crawler.sandbox.pool import sandboxed
from crawler.search.fetching.whole_texts import holds_whole_text
from crawler.search.template import PLACEHOLDER, Template
from crawler.web.addresses import locate

WHOLE_SHARE = 0.8  # of an opened page's words; the rest are labels and the like
CALL_SHARE = 0.5  # of the words that opening a hit brought
LONG_FOR_A_SNIPPET = 40  # distinct words
_DIVIDERS = re.compile(r"[/?&=#]")


async def with_documents(client: ApiClient, hit: OpenedHit, id_path: str | None) -> Api:
    api, entry = client.api, hit.entry
    places = places_of(hit, id_path)
    link = hit.link(id_path)
    if results := _pins_if_whole(hit):
        return _pinned(api, link, results)
    if call := await _call_with_text(hit):
        is_get = call.method == "GET"
        direct = with_places(with_markers(call, api.tokens).url, places) if is_get else None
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


def _pins_if_whole(hit: OpenedHit) -> dict[str, Any]:
    """Those under [results], where the record holds what the opened hit showed."""

    def holds(text: str) -> bool:
        return holds_whole_text(hit.entry.title, text, hit.words, WHOLE_SHARE)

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
    varying = [v for v in dict.fromkeys([*places.values(), *parts]) if spelled(v).search(link)]
    origin = str(locate(call.url)[1])
    call = with_markers(call, api.tokens)
    for value in () if token_places(call) else varying:  # a token of its own is a signature
        path, body = call.url.removeprefix(origin), call.body or ""
        path, body = (spelled(value).sub(PLACEHOLDER, text) for text in (path, body))
        headers = {name: text for name, text in call.headers.items() if name != "referer"}
        general = Request(origin + path, call.method, body or None, headers)
        if PLACEHOLDER in path + body:
            site = str(locate(link)[1])
            rest = spelled(value).sub(PLACEHOLDER, link.removeprefix(site), count=1)
            for other in varying:
                rest = spelled(other).sub("\0", rest)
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
