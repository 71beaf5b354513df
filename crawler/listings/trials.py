"""The few requests that show what a listing is, before a harvest relies on it."""

import re
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote, urlsplit

from crawler.errors import Trouble
from crawler.limits import LARGEST_USUAL_PAGE, is_likely_a_limit, may_be_a_page_size
from crawler.listings.files import read_file
from crawler.listings.profile import ListingKind, ListingProfile
from crawler.messages import Request, Response
from crawler.phrases.parameters import SIZES_TO_TRY, VARIES_WITH_QUERY
from crawler.query import Query
from crawler.reading.data import format_of, leaves
from crawler.reading.listing import Entry
from crawler.reading.listing_formats import oai
from crawler.reading.listing_formats.feeds import feed_layout
from crawler.reading.listing_formats.file import ListingFile
from crawler.reading.listing_formats.indexes import index_layout, paging_names
from crawler.reading.terms import split_words
from crawler.reading.urls import parameters_of
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery.layout import NONSENSE
from crawler.search.fetching.whole_texts import PAGES_COMPARED
from crawler.search.parameters import with_parameters
from crawler.search.profile import PageParameter
from crawler.search.searching.page_guesses import (
    MOST_GUESSES,
    first_that_pages,
    guess_by_name,
    is_new_page,
    names_to_try,
    pages_asked_as_one,
)
from crawler.search.searching.page_parameters import is_position_name, is_size_name
from crawler.settings.site import PagingSettings
from crawler.source import Document, Hit, Source
from crawler.web.client import WebClient
from crawler.web.downloads import SizeLimit

ANY_PAGING = dict.fromkeys([*names_to_try(())[:MOST_GUESSES], *SIZES_TO_TRY[:3]], 2)
FEWEST_RECORDS = 10  # fewer are more likely an API's description of itself
PAGES_SEARCHED_FOR = 3
SHORTEST_PROSE = 6  # words; a field with so many may be a snippet of the page's text
ALIKE = 0.6  # of a value's words, since a snippet has markup and cut words


class RepeatingClient:
    """Keeps the answers that it gets, and gives each once more to whoever asks `web` for it."""

    def __init__(self, web: WebClient) -> None:
        self._web, self._kept = web, dict[str, Response]()
        self.web = web.through(self._send)

    async def get(self, url: str) -> Response:
        if url not in self._kept:
            self._kept[url] = await self._web.send(Request(url))
        return self._kept[url]

    def forget(self) -> None:
        self._kept.clear()

    async def _send(self, request: Request, limit: SizeLimit | None) -> Response:
        kept = self._kept.pop(request.url, None) if request == Request(request.url) else None
        return kept or await self._web.send(request, limit)


@dataclass
class Candidate:
    """A listing of records, and its first file."""

    profile: ListingProfile
    response: Response
    file: ListingFile
    ignores_usual_paging: bool = False

    @classmethod
    async def at(
        cls, url: str, client: RepeatingClient, pins: dict[str, Any]
    ) -> "Candidate | None":
        response = await client.get(url)
        if oai.is_oai(response):
            kind, url = ListingKind.OAI, oai.first_url(url)
            layout, response = replace(oai.oai_layout(url), **pins), await client.get(url)
        elif response.status >= 300 or format_of(response) == "html":
            return None
        elif feed := await sandboxed(feed_layout, response):
            kind, layout = ListingKind.FEED, replace(feed, **pins)
        elif index := await sandboxed(index_layout, response, pins):
            kind, layout = ListingKind.INDEX, index
        else:
            return None
        file = await read_file(kind, layout, response)
        fewest = FEWEST_RECORDS if kind is ListingKind.INDEX and not file.next else 1
        if len(file.entries) < fewest and not (file.children or kind is ListingKind.OAI):
            return None
        return cls(ListingProfile(kind, (url,), layout), response, file)

    @property
    def goes_on(self) -> bool:
        """Whether it is more than a feed of the latest few."""
        file = self.file
        is_oai = self.profile.kind is ListingKind.OAI
        return bool(is_oai or file.next or file.is_whole or file.total) and not file.error

    async def ignores(self, names: list[str], client: RepeatingClient, is_guess: bool) -> bool:
        """Whether a word under these names changes nothing. Learns whether paging does."""
        words: dict[str, Any] = dict.fromkeys(names, NONSENSE)
        may_be_one = is_guess and self.profile.kind is ListingKind.INDEX and not self.file.next
        if may_be_one and await self._is_same_under(words | ANY_PAGING, client):
            self.ignores_usual_paging = True
            self.profile.is_one_file = await self._looks_whole()
            return True
        return await self._is_same_under(words, client)

    async def is_named_file(self, client: RepeatingClient) -> bool:
        """Whether it is like /search/index.json, and not a search like /search/otters.json."""
        found = re.fullmatch(r"([^?]*/)[^/?]+(\.(json|xml)(\?.*)?)", self.profile.urls[0])
        words = split_words(" ".join(f"{e.title} {e.text}" for e in self.file.entries[:1]))
        if not (found and words):
            return False
        other = found[1] + quote(max(words, key=len)) + found[2]
        return not _names(await self._file_at(other, client))

    async def find_paging(self, given: PagingSettings, client: RepeatingClient) -> None:
        """Learns where an API's pages start and, if it names no next page, how to ask for them."""
        profile, entries, size = self.profile, self.file.entries, len(self.file.entries)
        own = parameters_of(profile.urls[0])
        for name in pages_asked_as_one(own)[:1]:
            before = await self._file_under({name: 0}, client)
            if is_new_page(entries, before.entries):
                profile.urls, self.file = (self._url_under({name: 0}),), before
                return await self.find_paging(given, client)
        if self.file.next:
            return None
        if given.page_parameter:
            guesses = [PageParameter("page", given.page_parameter, 1)]
        elif given.offset_parameter:
            guesses = [PageParameter("offset", given.offset_parameter, 0, size)]
        else:
            guesses = [guess_by_name(name, size) for name in await self._names_to_try()]

        async def second_page(jump: PageParameter) -> Sequence[Entry]:
            asked = {jump.parameter or "": jump.position(2)}
            return (await self._file_under(asked, client)).entries

        # Counted from 0, the second page is found even where there is no third.
        both = (each for guess in guesses for each in (replace(guess, first=0), guess))
        from_start = [
            g for g in dict.fromkeys(both) if own.get(g.parameter or "", "0") in ("0", "1")
        ]
        profile.paging = await first_that_pages(from_start, entries, second_page)
        return None

    async def _names_to_try(self) -> list[str]:
        profile, file, size = self.profile, self.file, len(self.file.entries)
        is_done = profile.is_one_file or file.is_whole or (file.total or size + 1) <= size
        if is_done or profile.kind is not ListingKind.INDEX:
            return []
        seen = [*parameters_of(profile.urls[0]), *await sandboxed(paging_names, self.response)]
        names = names_to_try(seen)[:MOST_GUESSES]
        return [n for n in names if n in seen or not self.ignores_usual_paging]

    def _url_under(self, values: dict[str, Any]) -> str:
        return with_parameters(Request(self.profile.urls[0]), values).url

    async def _file_under(self, values: dict[str, Any], client: RepeatingClient) -> ListingFile:
        return await self._file_at(self._url_under(values), client)

    async def _file_at(self, url: str, client: RepeatingClient) -> ListingFile:
        """Returns an empty one for any failure."""
        with suppress(Trouble):
            response = await client.get(url)
            if response.status < 300:
                return await read_file(self.profile.kind, self.profile.layout, response)
        return ListingFile()

    async def _is_same_under(self, values: dict[str, Any], client: RepeatingClient) -> bool:
        return _names(await self._file_under(values, client)) == _names(self.file)

    async def _looks_whole(self) -> bool:
        """An API may take its paging under names that were not tried, and a file may be a part."""
        count, url = len(self.file.entries), self.profile.urls[0]
        is_paged = any(is_position_name(n) or is_size_name(n) for n in parameters_of(url))
        is_part = re.search(
            r"(?i)latest|recent|newest|page\W?\d|\W\d{1,3}\.\w+$", urlsplit(url).path
        )
        around = await sandboxed(paging_names, self.response)
        if is_paged or is_part or around:
            return False
        if count <= LARGEST_USUAL_PAGE:
            return not may_be_a_page_size(count)
        return not is_likely_a_limit(count) or urlsplit(url).path.endswith((".json", ".xml"))


async def field_that_pages_lack(hits: Sequence[Hit], source: Source) -> str | None:
    """One that the hits show, and that a document which came by a listing would therefore lack."""
    for hit in sorted(hits, key=lambda hit: -len(hit.fields))[:PAGES_COMPARED]:
        if not (hit.url and (own := _fields_beyond(hit, f"{hit.url} {hit.title}"))):
            continue
        with suppress(Trouble):
            page = await source.fetch_document(hit.url, known_title=hit.title)
            if isinstance(page, Document):
                values = " ".join(str(value) for _, value in leaves(dict(page.fields)))
                own = _fields_beyond(hit, f"{hit.url} {hit.title} {values}", page.text or "")
        if own:
            return own[0]
    return None


def _fields_beyond(hit: Hit, values: str, text: str = "") -> list[str]:
    in_values, in_text, names = set(split_words(values)), set(split_words(text)), []
    for keys, value in leaves(dict(hit.fields)):
        name, words = ".".join(keys), set(split_words("" if value is None else str(value)))
        kept = in_values | in_text if len(words) >= SHORTEST_PROSE else in_values
        if len(words & kept) < ALIKE * len(words) and not VARIES_WITH_QUERY.search(name):
            names.append(name)
    return names


async def search_shows_any(listed: Sequence[Hit], search: Source) -> bool:
    """Whether searches for the words of a few listed pages return a listed link."""
    pages: list[tuple[Set[str], Set[str]]] = []
    for hit in listed[:: len(listed) // PAGES_SEARCHED_FOR + 1]:
        with suppress(Trouble):
            if isinstance(page := await search.fetch_document(hit.url or ""), Document):
                pages.append((set(split_words(page.title)), set(split_words(page.text or ""))))
    keys = {hit.key for hit in listed}
    for at, (title, text) in enumerate(pages):
        others = set[str]().union(*(a | b for a, b in pages[:at] + pages[at + 1 :]))
        if own := sorted(filter(str.isalpha, title - others or text - others)):
            with suppress(Trouble):
                found = await search.page(Query(max(own, key=len)), 1, None)
                if any(hit.key in keys for hit in found.hits):
                    return True
    return False


def _names(file: ListingFile) -> set[str]:
    return {*file.children, *(f"{e.id} {e.url} {e.title or e.text}" for e in file.entries)}
