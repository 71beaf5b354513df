"""Gets one file of a listing, and makes hits of its entries."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

from crawler.errors import CursorExpired, Trouble
from crawler.listings.profile import ListingKind, ListingProfile
from crawler.messages import Request, Response
from crawler.reading.listing import Entry
from crawler.reading.listing_formats import oai
from crawler.reading.listing_formats.feeds import read_feed
from crawler.reading.listing_formats.file import ListingFile
from crawler.reading.listing_formats.indexes import read_index
from crawler.reading.listing_formats.sitemaps import read_sitemap
from crawler.reading.records import RecordLayout
from crawler.reading.urls import parameters_of
from crawler.sandbox.pool import sandboxed
from crawler.search.parameters import with_parameters
from crawler.search.profile import SiteProfile
from crawler.search.searching.hits import hit_of
from crawler.source import Content, Hit
from crawler.web.client import WebClient

SHORT_LIFE = timedelta(hours=1)  # of a token: 1,000 pages and their files take 33 minutes

_READERS = {
    ListingKind.OAI: oai.read_oai,
    ListingKind.FEED: read_feed,
    ListingKind.INDEX: read_index,
    ListingKind.LOADED: read_index,
}


async def read_file(
    kind: ListingKind, layout: RecordLayout | None, response: Response
) -> ListingFile:
    try:
        if layout is None:
            return await sandboxed(read_sitemap, response)
        return await sandboxed(_READERS[kind], response, layout)
    except Trouble as trouble:
        raise type(trouble)(f"{response.url[:200]} cannot be read: {trouble}", response) from None


class ListingFiles:
    def __init__(self, profile: ListingProfile, site: SiteProfile, web: WebClient) -> None:
        self._profile, self._site, self._web = profile, site, web
        self._shape = re.compile("|".join(profile.shapes))

    async def get(self, request: Request) -> tuple[Response, ListingFile]:
        profile = self._profile
        token = parameters_of(request.url).get(oai.TOKEN) if profile.kind is ListingKind.OAI else ""
        if not token:
            return await self._get(request)
        # Servers refuse the wrong spelling in every way, also as if the token had expired.
        troubles = []
        for repeats in (profile.repeats_choices, not profile.repeats_choices):
            try:
                found = await self._get(Request(oai.resumed_url(request.url, token, repeats)))
            except Trouble as trouble:
                troubles.append(trouble)
            else:
                profile.repeats_choices = repeats
                return found
        profile.tokens_expire |= isinstance(troubles[0], CursorExpired)
        raise troubles[0]

    async def _get(self, request: Request) -> tuple[Response, ListingFile]:
        response, profile = await self._web.send(request), self._profile
        if response.status >= 300 and not oai.is_oai(response):
            raise Trouble(f"{request.url[:200]} answers with status {response.status}", response)
        file = await read_file(profile.kind, profile.layout, response)
        if file.error:
            failure = CursorExpired if file.error.startswith("badResumptionToken") else Trouble
            raise failure(f"{request.url[:200]} answers with {file.error}", response)
        profile.tokens_expire |= file.token_life is not None and file.token_life < SHORT_LIFE
        return response, file

    def following(self, request: Request, file: ListingFile, pages: int) -> Request | None:
        """`pages` have been read, this one included."""
        if isinstance(file.next, Mapping):
            return with_parameters(request, file.next)
        if (paging := self._profile.paging) and paging.parameter and file.entries:
            return with_parameters(request, {paging.parameter: paging.position(pages + 1)})
        return Request(file.next) if file.next else None

    def hits(self, file: ListingFile) -> list[Hit]:
        hits: dict[tuple[str, str], Hit] = {}  # records that share a key and differ are all kept
        for entry in file.entries:
            hit = self._link(entry) if self._profile.shapes else self._record(entry)
            if hit:
                text = "" if hit.content is Content.LINKED else f"{hit.title} {hit.text}"
                hit = replace(hit, modified=file.modified.get(entry.url))
                hits.setdefault((hit.key, text), hit)
        return list(hits.values())

    def _record(self, entry: Entry) -> Hit:
        is_whole = entry.whole or self._profile.has_texts
        return hit_of(replace(entry, whole=is_whole), self._site.identity)

    def _link(self, entry: Entry) -> Hit | None:
        """Under the key that the search would give it."""
        links = oai.links_of(entry) if entry.fields else filter(None, [entry.url])
        for url in links:
            if self._shape.fullmatch(key := self._site.identity.key(url)):
                if self._profile.has_texts and entry.text:
                    return Hit(key, url, entry.title, entry.text, Content.INLINE, entry.fields)
                return Hit(key, url, "", "", Content.LINKED, entry.fields)
        return None
