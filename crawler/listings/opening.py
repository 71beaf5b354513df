"""Finds the cheapest way into a site: a listing alone, a listing beside its search, or search."""

import re
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from crawler.browser.source import loaded_data_url, open_site
from crawler.errors import Blocked, CrawlerError, Disallowed, SettingsError, Trouble
from crawler.limits import is_a_usual_limit
from crawler.listings.files import ListingFiles
from crawler.listings.profile import SAVED_AS, ListingKind, ListingProfile
from crawler.listings.reader import ListingReader
from crawler.listings.source import ListingSource
from crawler.listings.trials import (
    Candidate,
    RepeatingClient,
    field_that_pages_lack,
    search_shows_any,
)
from crawler.messages import Request, Response
from crawler.reading.data import format_of
from crawler.reading.front_page import read_forms
from crawler.reading.listing import is_cut_short
from crawler.reading.listing_formats import oai
from crawler.reading.listing_formats.links import linked_listings
from crawler.reading.listing_formats.shapes import shapes_of
from crawler.sandbox.pool import parsed
from crawler.search.account import Account
from crawler.search.discovery import given_request
from crawler.search.discovery.layout import layout_pins
from crawler.search.fetching.whole_texts import pages_add_nothing
from crawler.search.parameters import parameters, with_parameters
from crawler.search.profile import SiteProfile
from crawler.search.source import SearchSource
from crawler.search.template import QUERY, Template
from crawler.settings.source import SourceSettings
from crawler.source import Content, Hit, KeyKind, Source
from crawler.strategy.interfaces import DEFAULT_SELECTOR
from crawler.web.client import WebClient

MOST_LINKED = 3  # listings of a page that are looked at
REQUESTS_TO_MEET_A_HIT, PAGES_TO_MEET_A_HIT = 20, 100  # that are read ahead, and kept in memory
STRAY_LINKS = 0.02  # of a file's length: pages of a sitemap that only look like documents

_SITEMAP = re.compile(rb"<(urlset|sitemapindex)[\s>]")
# In the search's path. Any other folder that the hits' links lack may name a part of the site.
_PLAIN_FOLDER = re.compile(r"(?i).*(search|find|suche|cherche|api|cgi|\.php).*|v\d+|\w\w?(-\w\w)?")


async def open_with_listings(
    settings: SourceSettings, web: WebClient, saved: Mapping[str, Any] | None
) -> Source:
    account = Account(settings, web)
    await account.sign_in()
    if saved is None and settings.listings:
        return await _Opening(settings, web, account).source()
    search = await open_site(settings, web, saved, account)
    if saved is None or SAVED_AS not in saved:
        return search
    return ListingSource(settings, web, search, ListingProfile.from_json(saved[SAVED_AS]))


class _Opening:
    def __init__(self, settings: SourceSettings, web: WebClient, account: Account) -> None:
        self._settings, self._web, self._account = settings, web, account
        self._client, self._given = RepeatingClient(web), given_request.given_template(settings)

    async def source(self) -> Source:
        try:
            if self._given.holds(QUERY) or self._given.body is not None:
                return await self._beside(await self._search(), None)
            front = await self._client.get(self._settings.url)
            if front.status >= 400 and "oai" in front.url.lower():  # it may want a verb
                asked = await self._client.get(oai.first_url(self._settings.url))
                front = asked if oai.is_oai(asked) else front
            if format_of(front) == "html" and not oai.is_oai(front):
                return await self._from_page(front)
            return await self._from_data(front)
        finally:
            self._client.forget()

    async def _search(self, url: str | None = None) -> SearchSource:
        settings = self._settings.model_copy(update={"url": url}) if url else self._settings
        return await open_site(settings, self._client.web, None, self._account)

    async def _from_page(self, front: Response) -> Source:
        try:
            search = await self._search()
        except (Trouble, SettingsError):
            raise
        except CrawlerError:
            if not await parsed(front, read_forms, front):  # else the search only needs a word
                async with aclosing(self._linked(front)) as candidates:
                    async for candidate in candidates:
                        return await self._alone(candidate)
            raise
        return await self._beside(search, front)

    async def _from_data(self, front: Response) -> Source:
        settings, given = self._settings, self._given
        url = with_parameters(Request(settings.url), settings.request.parameters).url
        candidate = None
        if _SITEMAP.search(front.body[:2048]):
            raise CrawlerError(
                f"{front.url[:200]} is a sitemap, which does not say which of its links are "
                "documents. Give the site's search page: its hits do, and the sitemap is then used"
            )
        if oai.is_oai(front):
            pins = layout_pins(settings, is_html=False)
            candidate = await Candidate.at(oai.first_url(url), self._client, pins)
        elif b"OpenSearchDescription" not in front.body[:2048]:
            with suppress(Trouble, SettingsError):  # discovery words them better
                candidate = await Candidate.at(url, self._client, layout_pins(settings, False))
        if candidate is None or (
            given_request.by_last_segment(given, front)
            and not await candidate.is_named_file(self._client)
        ):
            return await self._beside(await self._search(), None)
        if candidate.profile.kind is ListingKind.OAI or candidate.file.children:
            return await self._alone(candidate)
        field = settings.request.query_field
        named = [field] if field else given_request.query_names(given)
        guessed = [*given_request.wordy_names(given), *given_request.USUAL_QUERY_NAMES]
        if await candidate.ignores(named or guessed, self._client, is_guess=not named):
            return await self._alone(candidate)
        try:
            search = await self._search()
        except CrawlerError as error:
            if named or (isinstance(error, Blocked) and not isinstance(error, Disallowed)):
                raise  # the hits of one word must not pass for the source
            return await self._alone(candidate)
        return await self._beside(search, None)

    async def _alone(self, candidate: Candidate) -> Source:
        """Unless it is a catalogue that names a search of its own."""
        settings, listing = self._settings, candidate.profile
        if url := candidate.file.search_url:
            with suppress(CrawlerError):
                search = await self._search(re.sub("(?i)%7BsearchTerms%7D", QUERY, url))
                layout = search.profile.record_layout
                checked = replace(listing, layout=layout, has_search=True, gaps=[])
                if layout:
                    return await self._if_it_meets(search, checked) or search
        await candidate.find_paging(settings.paging, self._client)
        site = SiteProfile(Template(listing.urls[0]), listing.name, record_layout=listing.layout)
        for path in listing.layout.others if listing.layout and not settings.results.hits else ():
            advice = "Harvest them as a source of their own, with that as `hits` under [results]"
            site.scope.leave_out(f"the records in `{path}`", advice)
        documents = await open_site(settings, self._web, site.to_json(), self._account)
        length = len(candidate.file.entries)
        if listing.is_one_file and is_a_usual_limit(length):
            listing.cut_at = length if await self._sitemap_has_more(candidate, site) else None
        listing.is_followed = True
        source = ListingSource(settings, self._client.web, documents, listing)
        page = await source.read_opening_page()
        if not (page.hits or page.cursor):
            raise CrawlerError(f"No documents are in {listing.name}. Check the address")
        return source

    async def _sitemap_has_more(self, candidate: Candidate, site: SiteProfile) -> bool:
        """Returns whether the sitemap has links that look like the file's, and are not in it."""
        keys = {site.identity.key(entry.url) for entry in candidate.file.entries if entry.url}
        if not (
            (shapes := shapes_of(keys)) and (urls := await self._web.sitemaps(site.template.url))
        ):
            return False
        sitemap = ListingProfile(ListingKind.SITEMAP, urls, has_search=True, shapes=shapes)
        reader = ListingReader(sitemap, ListingFiles(sitemap, site, self._web))
        last_request, cursor = self._web.gate.requests + REQUESTS_TO_MEET_A_HIT, None
        lacking: set[str] = set()
        while self._web.gate.requests < last_request:
            page = await reader.page(urls, cursor)
            lacking |= {hit.key for hit in page.hits} - keys
            if not (cursor := page.cursor):
                break
        return len(lacking) > STRAY_LINKS * len(keys)

    async def _beside(self, search: SearchSource, front: Response | None) -> Source:
        if (url := loaded_data_url(search)) and self._settings.selector == DEFAULT_SELECTOR:
            layout = search.profile.record_layout
            listing = ListingProfile(ListingKind.LOADED, (url,), layout, has_search=True)
            return ListingSource(self._settings, self._web, search, listing)
        hits = [hit for _, _, page in search.opening_pages for hit in page.hits]
        are_links = all(h.key_kind is KeyKind.LINK and h.content is Content.LINKED for h in hits)
        shapes = shapes_of(hit.key for hit in hits) if are_links else ()
        if not shapes or search.controls.register or self._settings.selector != DEFAULT_SELECTOR:
            return search
        unused, refusal = search.profile.unused_listings, self._refusal(search, hits[0].key)
        async with aclosing(self._offered(search, None if refusal else front, shapes)) as offered:
            async for listing in offered:
                if not refusal and (name := await field_that_pages_lack(hits, search)):
                    refusal = f"it lacks the field `{name[:80]}`, which only the hits show"
                if not refusal and (source := await self._if_it_meets(search, listing)):
                    return source
                cause = refusal or "; ".join(["it showed none of the search's hits", *listing.gaps])
                unused.append(f"{listing.name}: {cause}")
        return search

    def _refusal(self, search: SearchSource, link: str) -> str | None:
        """Why a list of the whole site is not what the user asked for."""
        settings, profile = self._settings, search.profile
        template = profile.template
        sent = parameters(template.fill("\0"), template.charset)
        folders = urlsplit(template.url.partition(QUERY)[0]).path.split("/")[1:-1]
        own_path = set(urlsplit(settings.url).path.split("/")) - {""}
        has_filters = (
            profile.scope.kept
            or settings.ranges
            or any("\0" in value and value.strip('\0*%"') for value in sent.values())
            or own_path & set(sent.values())  # a collection's page, whose form names it
            or not all(name in link.split("/") or _PLAIN_FOLDER.fullmatch(name) for name in folders)
        )
        if has_filters:
            return "it would list more than the part of the site that your URL or file chooses"
        return "it lacks the `fields` under [results]" if settings.results.fields else None

    async def _offered(
        self, search: SearchSource, front: Response | None, shapes: tuple[str, ...]
    ) -> AsyncGenerator[ListingProfile, None]:
        """The cheapest first: records that hold their texts, then the sitemap, then other lists."""
        others = []
        async with aclosing(self._linked(front)) as candidates:
            async for candidate in candidates:
                listing = candidate.profile
                listing.has_search, listing.shapes = True, shapes
                await self._learn_if_it_has_texts(candidate, search)
                if listing.has_texts:
                    yield listing
                else:
                    others.append(listing)
        if urls := await self._web.sitemaps(self._settings.url):
            yield ListingProfile(ListingKind.SITEMAP, urls, has_search=True, shapes=shapes)
        for listing in others:
            yield listing

    async def _linked(self, front: Response | None) -> AsyncGenerator[Candidate, None]:
        urls = await parsed(front, linked_listings, front) if front else []
        for url in urls[:MOST_LINKED]:
            candidate = None
            with suppress(Trouble):
                candidate = await Candidate.at(url, self._client, {})
            if candidate and candidate.goes_on and candidate.profile.kind is not ListingKind.INDEX:
                yield candidate

    async def _learn_if_it_has_texts(self, candidate: Candidate, documents: SearchSource) -> None:
        listing, chosen = candidate.profile, self._settings.document
        entries = candidate.file.entries
        if chosen.text or chosen.fields or any(is_cut_short(entry.text) for entry in entries):
            return
        files = ListingFiles(listing, documents.profile, self._web)
        linked = {
            hit.url: entry
            for entry in entries
            for hit in files.hits(replace(candidate.file, entries=(entry,)))
            if hit.url and hit.content is Content.LINKED and entry.text
        }
        listing.has_texts = await pages_add_nothing(linked, documents.fetch_document)

    async def _if_it_meets(self, search: SearchSource, listing: ListingProfile) -> Source | None:
        """One that spells its links otherwise would have every document stored twice."""
        keys = {hit.key for _, _, page in search.opening_pages for hit in page.hits}
        source = ListingSource(self._settings, self._client.web, search, listing)
        last_request = self._web.gate.requests + REQUESTS_TO_MEET_A_HIT
        listed: list[Hit] = []
        for _ in range(PAGES_TO_MEET_A_HIT):
            page = await source.read_ahead()
            listed += page.hits
            if any(hit.key in keys for hit in page.hits):
                return source
            if not page.cursor or self._web.gate.requests >= last_request:
                break
        # The first hits may all be newer than the listing.
        return source if listing.shapes and await search_shows_any(listed, search) else None
