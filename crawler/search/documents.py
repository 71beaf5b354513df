"""Fetches a document, and decides which URL is its own."""

import logging
from collections import Counter, OrderedDict
from dataclasses import replace
from urllib.parse import urlsplit

from crawler.errors import Trouble
from crawler.messages import Request, Response
from crawler.reading.documents import DocumentSelectors, DocumentText, read_document
from crawler.reading.listing import Verdict
from crawler.reading.urls import parameters_of
from crawler.sandbox import parsed
from crawler.search.account import Account
from crawler.search.complaints import wall_message
from crawler.search.recipe import Recipe
from crawler.search.results import Document, NoDocument
from crawler.search.titles import Titles
from crawler.settings.site import DocumentSettings
from crawler.web.client import WebClient

log = logging.getLogger(__name__)

PAGES_THAT_SHOW_A_WRONG_SELECTOR = 5
REMEMBERED_CLAIMS = 20_000
CLAIMS_THAT_SHOW_NOISE = 5
MOST_FALSE_CANONICALS = 200


class Fetcher:
    def __init__(
        self, recipe: Recipe, settings: DocumentSettings, web: WebClient, account: Account
    ) -> None:
        self.titles = Titles(recipe, pinned=settings.title is not None)
        self._recipe, self._settings, self._web, self._account = recipe, settings, web, account
        self._selectors = DocumentSelectors(settings.title, settings.text, settings.fields)
        self._fetched = 0
        self._unmatched: Counter[str] = Counter()
        self._claims: OrderedDict[str, tuple[str, int]] = OrderedDict()
        self._varied: list[str] = []  # the first two URLs that pages named as their own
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
        if read.wall or response.status == 401:
            wall = read.wall or Verdict.SIGN_IN
            raise Trouble(wall_message(wall, response, self._account), response)
        if response.status >= 300:
            raise Trouble(f"{url[:200]} answers with status {response.status}", response)
        if response.redirected and _is_home_of(url, response.url):
            raise Trouble(f"{url[:200]} leads to the site's home page", response)
        self._warn_of_idle_selectors(read)
        own = self._own_url(url, response, read)
        key, title = self._recipe.identity.key(own), self.titles.choose(read, known_title)
        return Document(own, key, title, read.text, read.media_type, read.fields, response)

    def _has_moved(self, url: str, response: Response) -> bool:
        identity = self._recipe.identity
        elsewhere = response.redirected and identity.key(response.url) != identity.key(url)
        return elsewhere and identity.could_be_document(response.url)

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

    async def _get(self, request: Request) -> tuple[Response, DocumentText | None]:
        response = await self._web.send(request)
        if response.status in (304, 404, 410):
            return response, None
        parts = (response.body, response.content_type, response.url)
        return response, await parsed(response, read_document, *parts, self._selectors)

    def _own_url(self, url: str, response: Response, read: DocumentText) -> str:
        identity = self._recipe.identity
        canonical = read.canonical if self._settings.canonical else None
        landed = response.url if response.redirected else None
        self._varied = [*dict.fromkeys([*self._varied, *filter(None, [canonical or landed])])][:2]
        for claimed in (canonical, landed):
            if claimed and self._is_believable(claimed, url, read, claimed is landed):
                self._learn_noise(url, claimed)
                return identity.cleaned(claimed)
        self._contests(identity.key(url), identity.key(url), read)
        return identity.cleaned(url)

    def _is_believable(self, claimed: str, url: str, read: DocumentText, landed: bool) -> bool:
        identity, false = self._recipe.identity, self._recipe.false_canonicals
        key, own = identity.key(claimed), identity.key(url)
        if key == own:
            return False  # nothing to believe
        there, here = urlsplit(key), urlsplit(own)
        if key in false or len(false) >= MOST_FALSE_CANONICALS or _site(key) != _site(own):
            return False
        # Templates often name the home page, the section, or the script without its id.
        section = not there.query and here.path.startswith(there.path.rstrip("/") + "/")
        is_home = there.path == "/" and not there.query
        if is_home or (section and not identity.could_be_document(key)):
            return False
        lost = parameters_of(own).keys() - parameters_of(key).keys()
        if there.path == here.path and lost & set(identity.kept):
            return False
        # Until two pages have named different URLs, all may be naming this one.
        shortened = parameters_of(key).items() <= parameters_of(own).items()
        related = (there.path == here.path and shortened) or (
            landed and identity.could_be_document(key)
        )
        if not (related or len(self._varied) > 1):
            return False
        if self._contests(key, own, read):
            false.append(key)
            return False
        return True

    def _contests(self, key: str, own: str, read: DocumentText) -> bool:
        """Whether another page, with another title or text, has claimed this key."""
        digest = hash((read.title, (read.text or "")[:200]))
        claimant, theirs = self._claims.setdefault(key, (own, digest))
        if len(self._claims) > REMEMBERED_CLAIMS:
            self._claims.popitem(last=False)
        return claimant != own and theirs != digest

    def _learn_noise(self, url: str, canonical: str) -> None:
        identity = self._recipe.identity
        if url.partition("?")[0] != canonical.partition("?")[0]:
            return
        kept = parameters_of(canonical).keys()
        for name in kept:
            self._left_out[name] = -REMEMBERED_CLAIMS
        for name in parameters_of(identity.cleaned(url)).keys() - kept:
            self._left_out[name] += 1
            if self._left_out[name] == CLAIMS_THAT_SHOW_NOISE and not self._recipe.false_canonicals:
                identity = replace(identity, ignored=(*identity.ignored, name))
        self._recipe.identity = identity


def _is_home_of(url: str, landed: str) -> bool:
    def is_root(address: str) -> bool:
        return urlsplit(address)[2:4] in (("", ""), ("/", ""))

    return _site(url) == _site(landed) and is_root(landed) and not is_root(url)


def _site(url: str) -> str:
    return url.split("/")[2].partition("?")[0].removeprefix("www.")
