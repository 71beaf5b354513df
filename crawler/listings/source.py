"""A source that has a listing. Its documents, and any searches, are left to a search source."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from crawler.errors import Trouble
from crawler.listings.files import ListingFiles, read_file
from crawler.listings.other_pages import OtherPages
from crawler.listings.profile import SAVED_AS, ListingKind, ListingProfile
from crawler.listings.reader import ListingReader
from crawler.listings.record_links import RecordLinks
from crawler.messages import Response
from crawler.omissions import Effect, Omission
from crawler.query import WHOLE_LISTING, Controls, Ending, ListingOffer, Query
from crawler.reading.listing_formats import oai
from crawler.search.describe import source_file
from crawler.search.discovery.layout import layout_pins
from crawler.search.rereading import SAID
from crawler.search.source import SearchSource
from crawler.settings.site import SiteSettings
from crawler.settings.times import today
from crawler.source import Document, Hit, NoDocument, ResultPage
from crawler.web.client import WebClient


class ListingSource:
    def __init__(
        self, settings: SiteSettings, web: WebClient, search: SearchSource, listing: ListingProfile
    ) -> None:
        self._settings, self._search, self.listing = settings, search, listing
        web = search.web if listing.kind is ListingKind.LOADED else web
        self.comparer = search.comparer
        self._files = ListingFiles(listing, search.profile, web)
        self._reader = ListingReader(listing, self._files)
        chosen, self._links = settings.results, None
        is_inline = bool(chosen.text) if chosen.inline is None else chosen.inline
        is_feed = listing.kind is ListingKind.FEED and not listing.has_search
        names_text = chosen.text or settings.document.text or settings.document.fields
        if self._is_repository and not (is_inline or chosen.link or settings.document.url):
            self._links = RecordLinks(listing, search, follows_all=chosen.inline is False)
        elif is_feed and chosen.inline is None and not names_text:
            self._links = RecordLinks(listing, search, follows_all=False)
        self._others = None if settings.document.text else OtherPages(listing, search)
        self.opening_pages = list(search.opening_pages)
        self._ahead: dict[int, ResultPage] = {}  # read to open it, and not yet asked for
        self._revision, self._last_saved = 0, listing.to_json()

    @property
    def _is_repository(self) -> bool:
        return self.listing.kind is ListingKind.OAI and not self.listing.has_search

    async def read_ahead(self) -> ResultPage:
        """The next page, which is kept for when the harvest asks for it."""
        before = self._ahead.get(len(self._ahead))
        page = await self._reader.page(self.listing.urls, before.cursor if before else None)
        self._ahead[len(self._ahead) + 1] = page
        return page

    async def read_opening_page(self) -> ResultPage:
        """For a source with no search. The strategy goes on from its cursor."""
        page = await self.page(WHOLE_LISTING, 1, None)
        self.opening_pages = [(WHOLE_LISTING, 1, page)]
        return page

    @property
    def controls(self) -> Controls:
        listing = self.listing
        lists_changes = self._is_repository and (listing.is_followed or not self._links)
        offer = ListingOffer(
            listing.name,
            listing.has_search,
            self.page_size,
            tuple(listing.gaps),
            opened_on=listing.opened_on if self._is_repository else None,
            today=today() if lists_changes else None,
            is_borne_out=listing.is_borne_out,
            tokens_expire=listing.tokens_expire,
            repeats_entries=listing.kind is ListingKind.FEED,
        )
        return replace(self._search.controls, listing=offer)

    @property
    def page_size(self) -> int:
        return self._search.page_size or sum(len(page.hits) for _, _, page in self.opening_pages)

    @property
    def revision(self) -> int:
        if (saved := self.listing.to_json()) != self._last_saved:
            self._revision, self._last_saved = self._revision + 1, saved
        return self._revision + self._search.revision

    def saved(self) -> dict[str, Any]:
        return self._search.saved() | {SAVED_AS: self.listing.to_json()}

    def findings(self) -> dict[str, Any]:
        listing, layout = self.listing, self.listing.layout
        if listing.has_search:
            way = f"{listing.name}, checked by search"
            return self._search.findings() | {"way in": way, "listing gaps": list(listing.gaps)}
        assert layout is not None
        return {
            "way in": f"{listing.name}, with no search to check it",
            "hits": layout.hits,
            "key": layout.id or ("the link" if layout.link else "a digest of the text"),
            "doubts": list(listing.gaps),
        }

    def omissions(self) -> Sequence[Omission]:
        listing, found = self.listing, list(self._search.omissions())
        if listing.has_search and listing.gaps:  # the check by search counts what they held
            example = f"a part of {listing.name} was not read: {listing.gaps[0]}"
            advice = "Search stands in for it, and a refresh reads the listing again"
            found.append(
                Omission("unread listing", len(listing.gaps), example, advice, documents=0)
            )
        found += self._others.omissions() if self._others else ()
        if count := listing.skipped:
            example = f"{count:,} sitemaps were not read, since those named alike had no documents"
            advice = "If documents are missing, give a word from them with --seed-word"
            found.append(Omission("skipped sitemap", count, example, advice, Effect.UNTRIED))
        if hosts := listing.other_hosts:
            example = f"some records link only to other sites, such as {hosts[0]}"
            advice = "To fetch those pages too, set `inline = false` under [results]"
            found.append(Omission("other site", len(hosts), example, advice, Effect.UNTRIED))
        if self._links and self._links.pages_fail:
            example = "no page of a record could be fetched, so the records are stored as snippets"
            advice = "If the metadata is all that you want, set `inline = true` under [results]"
            found.append(Omission("failed record page", 1, example, advice, documents=0))
        return found

    def source_file(self, given: Mapping[str, Any]) -> str:
        return self._search.source_file(given) if self.listing.shapes else source_file(given, None)

    def seed_words(self) -> tuple[str, ...]:
        return self._search.seed_words()

    def dictionary(self) -> tuple[str, ...]:
        return self._search.dictionary()

    def function_words(self) -> tuple[str, ...]:
        return self._search.function_words()

    def foreign_words(self) -> tuple[str, ...]:
        return self._search.foreign_words()

    def key_of_link(self, url: str) -> str:
        return self._search.key_of_link(url)

    async def page(self, query: Query, number: int, cursor: str | None) -> ResultPage:
        if not query.is_listing:
            if not self.listing.has_search:
                raise Trouble(f"{self.listing.name} cannot be searched")
            return await self._search.page(query, number, cursor)
        if page := self._ahead.pop(number, None):
            return page
        urls = self.listing.urls
        if query != WHOLE_LISTING:
            urls = (oai.first_url(urls[0], since=query.choices[0].value),)
        page = await self._reader.page(urls, cursor if number > 1 else None)
        if not self._links:
            return replace(page, hits=self._search.with_routes(page.hits))
        listing, has_spared = self.listing, self._links.has_spared
        listing.is_read_again |= query == WHOLE_LISTING and number == 1
        page = replace(page, hits=await self._links.followed(page.hits, not page.cursor))
        if has_spared and listing.pages_have_more:
            listing.is_followed = listing.is_read_again = False
        return self._until_all_are_followed(page) if query == WHOLE_LISTING else page

    def _until_all_are_followed(self, page: ResultPage) -> ResultPage:
        """Returns a last page as one that leads to the first, if earlier records lack pages."""
        listing = self.listing
        if listing.is_followed or page.cursor:
            return page
        if listing.is_read_again:
            listing.is_followed = True
            return page
        listing.is_read_again = True
        return replace(page, ending=Ending.MORE, cursor=self._reader.first_cursor())

    async def fetch_document(
        self, url: str, etag: str | None = None, modified: str | None = None, known_title: str = ""
    ) -> Document | NoDocument:
        found = await self._search.fetch_document(url, etag, modified, known_title)
        if (
            self._others
            and isinstance(found, Document)
            and await self._others.is_one(url, found, is_hit=bool(known_title))
        ):
            return NoDocument.GONE
        return found

    async def read_document(
        self, response: Response, known_title: str = "", later_pages: Sequence[Response] = ()
    ) -> Document:
        return await self._search.read_document(response, known_title, later_pages)

    async def read_hits(self, response: Response) -> Sequence[tuple[str, Hit]]:
        listing, stored = self.listing, self.listing.layout
        if stored is None or (listing.shapes and not listing.has_texts):
            return await self._search.read_hits(response)
        pins = {} if listing.shapes else layout_pins(self._settings, is_html=False)
        layouts = stored, replace(stored, **{name: pins[name] for name in SAID if name in pins})
        before, after = [
            self._files.hits(await read_file(listing.kind, layout, response)) for layout in layouts
        ]
        after = list(map(self._links.as_stored, after)) if self._links else after
        keyed = before if len(before) == len(after) else after
        return [(old.key, new) for old, new in zip(keyed, after, strict=True)]
