"""Leaves out a listing's pages that only have an address like a document's, as /about-us may."""

import re
from collections.abc import Iterator

from crawler.errors import Trouble
from crawler.listings.profile import ListingProfile
from crawler.omissions import Effect, Omission
from crawler.query import Ending, Query
from crawler.reading.file_types import WEB_PAGES
from crawler.reading.listing_formats.shapes import ANY_NAME
from crawler.reading.listing_formats.templates import marks_in, template_marks
from crawler.reading.terms import split_words
from crawler.sandbox.pool import parsed
from crawler.search.language import searchable
from crawler.search.source import SearchSource
from crawler.source import Document

FEWEST_PAGES, MOST_PAGES = 4, 12  # of hits, that show the template
WORDS_TRIED = 3
MOST_LEFT_OUT = 50  # more are no site's own pages, but a second kind of document
ADVICE = "If they are documents, say where a page has its text with `text` under [document]"


class OtherPages:
    """A page is left out only if it lacks the template of the hits' pages and no search finds it.

    It then counts as a dead link, so it is stored after all once any search shows it.
    """

    def __init__(self, listing: ListingProfile, search: SearchSource) -> None:
        self._listing, self._search = listing, search
        self._shapes = [re.compile(shape) for shape in listing.shapes if ANY_NAME in shape]

    async def is_one(self, url: str, page: Document, is_hit: bool) -> bool:
        listing, key = self._listing, self._search.key_of_link(url)
        if page.media_type not in WEB_PAGES or not any(s.fullmatch(key) for s in self._shapes):
            return False
        if is_hit and listing.template_pages < MOST_PAGES:
            if not listing.template_pages:
                listing.template = await parsed(page.response, template_marks, page.response)
            listing.template_pages += 1
        marks = marks_in(page.response, listing.template)
        is_odd = marks != listing.template and listing.template_pages >= FEWEST_PAGES
        has_room = key in listing.other_pages or len(listing.other_pages) < MOST_LEFT_OUT
        if is_odd and has_room and not (is_hit or await self._may_be_found(key, page)):
            listing.other_pages = sorted({key, *listing.other_pages})
            return True
        if is_hit or is_odd:
            listing.template = marks_in(page.response, listing.template)
        listing.other_pages = [other for other in listing.other_pages if other != key]
        return False

    def omissions(self) -> Iterator[Omission]:
        if pages := self._listing.other_pages:
            example = (
                f"{len(pages):,} listed pages, such as {pages[0][:200]}, are not built like the "
                "documents and no search returns them, so they are not stored"
            )
            yield Omission("other page", len(pages), example, ADVICE, Effect.UNTRIED)

    async def _may_be_found(self, key: str, page: Document) -> bool:
        """Searches for its longest words. Only a list that ends shows that it lacks the page."""
        if self._search.profile.paging.remembers_query:
            return True  # a search of ours would take the place of the one that is being read
        title, text = (
            sorted(set(searchable(split_words(said))), key=lambda word: (-len(word), word))
            for said in (page.title, page.text or "")
        )
        has_ended = False
        for word in list(dict.fromkeys([*title[:1], *text]))[:WORDS_TRIED]:
            try:
                found = await self._search.page(Query(word), 1, None)
            except Trouble:
                return True
            if any(hit.key in (key, page.key) for hit in found.hits):
                return True
            has_ended |= found.ending is Ending.LAST
        return not has_ended
