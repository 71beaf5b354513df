"""Fetches a document, and decides which URL is its own."""

import logging
from collections import Counter
from dataclasses import replace
from urllib.parse import urlsplit

from crawler.errors import Trouble
from crawler.messages import Request, Response
from crawler.reading.documents import DocumentSelectors, DocumentText, read_document
from crawler.reading.lasting import says_the_same
from crawler.reading.listing import Verdict
from crawler.reading.urls import parameters_of
from crawler.sandbox import parsed
from crawler.search.account import Account
from crawler.search.complaints import wall_message
from crawler.search.recipe import Recipe
from crawler.search.titles import Titles
from crawler.settings.site import DocumentSettings
from crawler.source import Document, NoDocument
from crawler.web.client import WebClient

log = logging.getLogger(__name__)

PAGES_THAT_SHOW_A_WRONG_SELECTOR = 5
CANONICALS_FETCHED, SPOT_CHECK = 5, 25  # the first ones, and then one in so many
CLAIMS_THAT_SHOW_NOISE = 5
MOST_FALSE_CANONICALS = 10  # from which on none is believed, or fetched


class DocumentReader:
    """Turns an answer into a document. It sends nothing."""

    def __init__(self, recipe: Recipe, settings: DocumentSettings, account: Account) -> None:
        self.titles = Titles(recipe, pinned=settings.title is not None)
        self._recipe, self._account = recipe, account
        self._selectors = DocumentSelectors(settings.title, settings.text, settings.fields)
        self._fetched = 0
        self._unmatched: Counter[str] = Counter()

    async def parse(self, response: Response) -> DocumentText:
        parts = (response.body, response.content_type, response.url)
        return await parsed(response, read_document, *parts, self._selectors)

    def check(self, url: str, response: Response, read: DocumentText) -> None:
        """Raises Trouble if the answer is not the document that `url` asked for."""
        if read.wall or response.status == 401:
            wall = read.wall or Verdict.SIGN_IN
            raise Trouble(wall_message(wall, response, self._account), response)
        if response.status >= 300:
            raise Trouble(f"{url[:200]} answers with status {response.status}", response)
        if response.redirected and _is_home_of(url, response.url):
            raise Trouble(f"{url[:200]} leads to the site's home page", response)

    def document(
        self, url: str, response: Response, read: DocumentText, known_title: str
    ) -> Document:
        self._warn_of_idle_selectors(read)
        key, title = self._recipe.identity.key(url), self.titles.choose(read, known_title)
        return Document(url, key, title, read.text, read.media_type, read.fields, response)

    def _warn_of_idle_selectors(self, read: DocumentText) -> None:
        self._fetched += 1
        self._unmatched.update(read.unmatched)
        for css in read.unmatched:
            if self._unmatched[css] == self._fetched == PAGES_THAT_SHOW_A_WRONG_SELECTOR:
                log.warning(
                    "%r under [document] matches nothing on the first %d pages. Correct it",
                    css,
                    self._fetched,
                )


class Fetcher:
    def __init__(
        self,
        recipe: Recipe,
        settings: DocumentSettings,
        web: WebClient,
        account: Account,
        reader: DocumentReader,
    ) -> None:
        self._recipe, self._settings, self._web, self._account = recipe, settings, web, account
        self._reader = reader
        self._claims = self._proven = 0  # canonical URLs
        self._landings: set[str] = set()  # two of the addresses that redirects led to
        self._needed: set[str] = set()  # parameters that canonical URLs have
        self._left_out: Counter[str] = Counter()  # parameters that canonical URLs do without

    async def fetch(
        self, url: str, etag: str | None, modified: str | None, known_title: str
    ) -> Document | NoDocument:
        conditions = {"If-None-Match": etag, "If-Modified-Since": modified}
        request = Request(url, headers={name: value for name, value in conditions.items() if value})
        visit = self._account.visit
        response, read = await self._get(request)
        at_home = _site(url) == _site(self._recipe.template.url)
        shut_out = response.status in (401, 403) or (read and read.wall and not read.is_challenge)
        if shut_out and at_home and await self._account.sign_in_again(visit):
            response, read = await self._get(request)
        if response.status == 304 and self._has_moved(url, response):
            response, read = await self._get(Request(url))
        if read is None:
            return NoDocument.UNCHANGED if response.status == 304 else NoDocument.GONE
        self._reader.check(url, response, read)
        own = await self._own_url(url, response, read)
        return self._reader.document(own, response, read, known_title)

    def _has_moved(self, url: str, response: Response) -> bool:
        identity = self._recipe.identity
        elsewhere = response.redirected and identity.key(response.url) != identity.key(url)
        return elsewhere and identity.could_be_document(response.url)

    async def _get(self, request: Request) -> tuple[Response, DocumentText | None]:
        response = await self._web.send(request)
        if response.status in (304, 404, 410):
            return response, None
        return response, await self._reader.parse(response)

    async def _own_url(self, url: str, response: Response, read: DocumentText) -> str:
        identity = self._recipe.identity
        canonical = read.canonical if self._settings.canonical else None
        if canonical and self._could_be_own(canonical, url) and await self._holds(canonical, read):
            self._learn_noise(url, canonical)
            return identity.cleaned(canonical)
        landed = response.url if response.redirected else None
        if landed and self._could_be_own(landed, url):
            self._landings = {*list(self._landings)[:1], identity.key(landed)}
            # Until two pages have led to different addresses, all may be leading to this one.
            if len(self._landings) > 1 or identity.could_be_document(landed):
                return identity.cleaned(landed)
        return identity.cleaned(url)

    def _could_be_own(self, claimed: str, url: str) -> bool:
        identity, false = self._recipe.identity, self._recipe.false_canonicals
        key, own = identity.key(claimed), identity.key(url)
        if identity.cleaned(claimed) == identity.cleaned(url):
            return False  # nothing to believe
        there, here = urlsplit(key), urlsplit(own)
        if key in false or _site(key) != _site(own):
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
        false = self._recipe.false_canonicals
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
        false.append(self._recipe.identity.key(canonical))
        return False

    def _learn_noise(self, url: str, canonical: str) -> None:
        identity = self._recipe.identity
        if url.partition("?")[0] != canonical.partition("?")[0]:
            return
        kept = parameters_of(canonical).keys()
        self._needed.update(kept)
        for name in parameters_of(identity.key(url)).keys() - self._needed:
            self._left_out[name] += 1
            if self._left_out[name] == CLAIMS_THAT_SHOW_NOISE and not self._recipe.false_canonicals:
                identity = replace(
                    identity, ignored=(*identity.ignored, name), guessed=(*identity.guessed, name)
                )
        self._recipe.identity = identity


def _is_home_of(url: str, landed: str) -> bool:
    def is_root(address: str) -> bool:
        return urlsplit(address)[2:4] in (("", ""), ("/", ""))

    return _site(url) == _site(landed) and is_root(landed) and not is_root(url)


def _site(url: str) -> str:
    return url.split("/")[2].partition("?")[0].removeprefix("www.")
