"""Fetches a document, and decides which URL is its own."""

import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from urllib.parse import urlsplit

import trio

from crawler.errors import Trouble
from crawler.messages import Request, Response
from crawler.reading.documents import DocumentText
from crawler.reading.file_types import WEB_PAGES, size_limit
from crawler.reading.part_links.page import WantedLinks
from crawler.reading.stable_text import says_the_same
from crawler.reading.urls import parameters_of
from crawler.search.account import Account, SiteArea
from crawler.search.fetching.part_requests import Answer, PartRequests
from crawler.search.fetching.parts import PartCollector
from crawler.search.fetching.reader import DocumentReader, site_of
from crawler.search.profile import SiteProfile
from crawler.settings.site import DocumentSettings
from crawler.source import Document, NoDocument
from crawler.web.client import WebClient
from crawler.web.credentials import ISSUED_MARKER

CANONICALS_FETCHED, SPOT_CHECK = 5, 25  # the first ones, and then one in so many
CLAIMS_TO_IGNORE_A_PARAMETER = 5  # as many as are fetched, since a wrong rule merges documents
MOST_FALSE_CANONICALS = 10  # from which on none is believed, or fetched


class DocumentFetcher:
    def __init__(
        self,
        profile: SiteProfile,
        settings: DocumentSettings,
        web: WebClient,
        account: Account,
        reader: DocumentReader,
        filled_in: Callable[[Document, str], Awaitable[Document]] | None = None,
    ) -> None:
        self._profile, self._settings, self._web, self._account = profile, settings, web, account
        self._reader, self._filled_in = reader, filled_in
        self._requests = PartRequests(web, self._get_part, reader.check)
        self.parts = PartCollector(profile, settings, account.is_given, self._requests)
        self._open_records = trio.CapacityLimiter(math.inf)
        self._claims = self._proven = 0  # canonical URLs
        self._landings: set[str] = set()  # two of the addresses that redirects led to
        self._needed: set[str] = set()  # parameters that canonical URLs have
        self._left_out: Counter[str] = Counter()  # parameters that canonical URLs do without

    async def fetch(
        self,
        url: str,
        etag: str | None,
        modified: str | None,
        known_title: str,
        click: Request | None = None,
    ) -> Document | NoDocument:
        """`click` is what to send for a page that opens only from a list, and so has no URL."""
        while True:
            async with self._open_records:
                is_alone, began = click or self._open_records.total_tokens == 1, time.time()
                first = await self._first_page(url, etag, modified, known_title, click)
                if isinstance(first, NoDocument):
                    return first
                needs_turns = self.parts.needs_turns(first)
                if first.media_type in WEB_PAGES:
                    self._open_records.total_tokens = 1 if needs_turns else math.inf
                if is_alone or not needs_turns:
                    return await self.parts.complete(first, url, began)

    async def _first_page(
        self,
        url: str,
        etag: str | None,
        modified: str | None,
        known_title: str,
        click: Request | None,
    ) -> Document | NoDocument:
        if not self._requests.is_file(url):
            self.parts.names.notice([url])
        conditions = {"If-None-Match": etag, "If-Modified-Since": modified}
        request = Request(url, headers={name: value for name, value in conditions.items() if value})
        get = partial(self._get_first, click or request)
        if site_of(url) == site_of(self._profile.template.url) or ISSUED_MARKER.search(url):
            response, read = await self._account.ask(SiteArea.DOCUMENTS, get, _is_shut_out)
        else:
            response, read = await get()
        if response.status == 304 and self._has_moved(url, response):
            response, read = await self._get_first(Request(url))
        if read is None:
            return NoDocument.UNCHANGED if response.status == 304 else NoDocument.GONE
        self._reader.check(url, response, read)
        own = url if click else await self._own_url(url, response, read)
        first = self._reader.document(own, response, read, known_title)
        return await self._filled_in(first, known_title) if self._filled_in and not click else first

    async def _get_first(self, request: Request) -> Answer:
        """Gets a record's first page, with the links that may lead to its other parts."""
        if answer := self._requests.kept_answer(request.url):
            return answer
        response = await self._web.send(
            self._requests.request_for(request.url) or request, size_limit
        )
        is_page = "html" in response.content_type and response.status == 200
        wanted = self.parts.wanted(response.url, request.url) if is_page else None
        return await self._read(response, wanted)

    async def _get_part(
        self, request: Request, wanted: WantedLinks | None, is_sure: bool
    ) -> Answer:
        """A login behind a link that is only tried says nothing of the account."""
        get = partial(self._get, request, wanted)
        return await (
            self._account.ask(SiteArea.DOCUMENTS, get, _is_shut_out) if is_sure else get()
        )

    def _has_moved(self, url: str, response: Response) -> bool:
        identity = self._profile.identity
        elsewhere = response.redirected and identity.key(response.url) != identity.key(url)
        return elsewhere and identity.could_be_document(response.url)

    async def _get(self, request: Request, wanted: WantedLinks | None = None) -> Answer:
        return await self._read(await self._web.send(request, size_limit), wanted)

    async def _read(self, response: Response, wanted: WantedLinks | None) -> Answer:
        if response.status in (304, 404, 410):
            return response, None
        return response, await self._reader.parse(response, wanted)

    async def _own_url(self, url: str, response: Response, read: DocumentText) -> str:
        identity = self._profile.identity
        canonical = read.canonical if self._settings.canonical else None
        if canonical and self._could_be_own(canonical, url) and await self._holds(canonical, read):
            self._learn_ignored_parameters(url, canonical)
            return identity.cleaned(canonical)
        landed = response.url if response.redirected else None
        if landed and self._could_be_own(landed, url):
            self._landings = {*list(self._landings)[:1], identity.key(landed)}
            # Until two pages have led to different addresses, all may be leading to this one.
            if len(self._landings) > 1 or identity.could_be_document(landed):
                return identity.cleaned(landed)
        return identity.cleaned(url)

    def _could_be_own(self, claimed: str, url: str) -> bool:
        identity, false = self._profile.identity, self._profile.false_canonicals
        key, own = identity.key(claimed), identity.key(url)
        if identity.cleaned(claimed) == identity.cleaned(url):
            return False  # nothing to believe
        there, here = urlsplit(key), urlsplit(own)
        if key in false or site_of(key) != site_of(own):
            return False
        # Templates often name the home page, the section, or the script without its id.
        section = not there.query and here.path.startswith(there.path.rstrip("/") + "/")
        is_home = there.path == "/" and not there.query
        if is_home or (section and not identity.could_be_document(key)):
            return False
        lost = parameters_of(own).keys() - parameters_of(key).keys()
        return not (there.path == here.path and lost & set(identity.kept))

    async def _holds(self, canonical: str, read: DocumentText) -> bool:
        """Believing a false canonical URL would lose its own document, so some are fetched."""
        false = self._profile.false_canonicals
        if len(false) >= MOST_FALSE_CANONICALS:
            return False
        self._claims += 1
        if not false and self._proven >= CANONICALS_FETCHED and self._claims % SPOT_CHECK:
            return True
        try:
            _, there = await self._get(Request(canonical))
        except Trouble:
            return False
        if there and says_the_same(there.text or "", read.text or ""):
            self._proven += 1
            return True
        self._profile.note_false_canonical(canonical)
        return False

    def _learn_ignored_parameters(self, url: str, canonical: str) -> None:
        identity = self._profile.identity
        if url.partition("?")[0] != canonical.partition("?")[0]:
            return
        kept = parameters_of(canonical).keys()
        self._needed.update(kept)
        for name in parameters_of(identity.key(url)).keys() - self._needed:
            self._left_out[name] += 1
            if (
                self._left_out[name] == CLAIMS_TO_IGNORE_A_PARAMETER
                and not self._profile.false_canonicals
            ):
                self._profile.ignore_parameter(name)


def _is_shut_out(answer: Answer) -> bool:
    response, read = answer
    return response.status in (401, 403) or bool(read and read.obstacle and not read.is_challenge)
