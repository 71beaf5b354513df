"""A source that is searched through a form or an API."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, Protocol

from crawler.errors import CursorExpired, Trouble, Unavailable
from crawler.messages import Request, Response
from crawler.omissions import Omission
from crawler.phrases.results import EXPIRED
from crawler.query import Controls, Ending, Query
from crawler.reading.listing import Verdict
from crawler.reading.terms import split_words
from crawler.reading.too_many import says_too_many
from crawler.search.account import Account
from crawler.search.describe import describe
from crawler.search.discovery.layout import NONSENSE
from crawler.search.discovery.run import discover
from crawler.search.error_messages import explain_answer
from crawler.search.fetching.fetcher import DocumentFetcher
from crawler.search.fetching.reader import DocumentReader
from crawler.search.fetching.row_pages import RowPages
from crawler.search.language import FUNCTION_WORDS, WORDS_OF_MANY_LANGUAGES, word_list
from crawler.search.orders import find_orders
from crawler.search.profile import Scope, SiteProfile
from crawler.search.rereading import read_hits_again
from crawler.search.searching.hits import TITLE_COLUMN, fingerprint, hits_of
from crawler.search.searching.overflow import is_overflow
from crawler.search.searching.pager import Cursor, Pager
from crawler.search.searching.sender import Exchange, SearchSender
from crawler.search.searching.unlinked_rows import UnlinkedRows
from crawler.search.template import whole_range
from crawler.settings.site import SiteSettings
from crawler.short_words import ShortWords
from crawler.source import (
    Content,
    Document,
    Hit,
    NoDocument,
    ResultPage,
    can_be_fetched,
    opens_from_list,
)
from crawler.web.client import WebClient

DICTIONARY_WORDS = 100_000  # more than any of the lists has
_ANSWERS = (Verdict.HITS, Verdict.NOTHING)


class Scripts(Protocol):
    """A browser's part in a source."""

    @property
    def follows_routes(self) -> bool:
        """Whether the source's client can get a link such as /#/item/7."""

    async def filled_in(self, response: Response, text: str) -> Response | None:
        """The page once its scripts have run. None where they add nothing to `text`."""

    async def after_choosing(
        self, url: str, choices: Sequence[Mapping[str, str]]
    ) -> list[Response]:
        """The page after each way of setting its selects. Empty where there is no browser."""

    def saved(self) -> dict[str, Any]:
        """Keys to store beside the profile's."""

    def findings(self, found: dict[str, Any]) -> dict[str, Any]:
        """The search's findings, with its own."""

    def source_file(self, given: Mapping[str, Any], profile: SiteProfile) -> str:
        """One that needs no browser, where there is one."""


async def open_search_source(
    settings: SiteSettings,
    web: WebClient,
    saved: Mapping[str, Any] | None,
    account: Account,
    scripts: Scripts,
    scope: Scope | None = None,
) -> "SearchSource":
    """Finds out how the source is searched, unless that was saved. `account` has signed in."""
    if saved is not None:
        sender = SearchSender(SiteProfile.from_json(saved), web, account, loaded=False)
        return SearchSource(settings, web, account, sender, (), scripts)
    trials, abandoned = await discover(settings, web, account, scripts.after_choosing, scope)
    return SearchSource(settings, web, account, trials.sender, [*abandoned, *trials.sent], scripts)


def link_keys(saved: Mapping[str, Any]) -> Callable[[str], str]:
    """`key_of_link` of the source that was saved, without opening it."""
    return SiteProfile.from_json(saved).identity.key


class SearchSource:
    def __init__(
        self,
        settings: SiteSettings,
        web: WebClient,
        account: Account,
        sender: SearchSender,
        sent: Sequence[Exchange],
        scripts: Scripts,
    ) -> None:
        self._scripts, self.web = scripts, web
        self.profile = profile = sender.profile
        self._settings, self._account, self._sender = settings, account, sender
        self._credentials = web.credentials
        self._pager, self._short_words = Pager(profile, settings), ShortWords()
        self._unlinked = UnlinkedRows(profile.scope)
        self._reader = DocumentReader(profile, settings.document, account)
        self.comparer = self._reader
        self._fetcher = DocumentFetcher(
            profile, settings.document, web, account, self._reader, self._filled_in
        )
        self._parts = self._fetcher.parts
        self._rows = None
        if profile.list_layout and profile.list_layout.opens_from_list:
            self._rows = RowPages(profile, web.gate, self._search, self._open_row)
        self.opening_pages = list(map(self._opening_page, sent))
        self._overflow_words: dict[str, bool] = {}  # whether each proved to mean an overflow
        self._revision, self._last_saved = 0, self.saved()

    @property
    def revision(self) -> int:
        if (saved := self.saved()) != self._last_saved:
            self._revision, self._last_saved = self._revision + 1, saved
        return self._revision

    @property
    def page_size(self) -> int:
        return self.profile.paging.size or self.profile.paging.fullest

    def saved(self) -> dict[str, Any]:
        return self.profile.to_json() | self._scripts.saved()

    @property
    def controls(self) -> Controls:
        declared, register = (*self._settings.ranges, *self.profile.ranges), self.profile.register
        ranges = tuple(map(whole_range, declared))
        dates = frozenset(each.name for each in declared if isinstance(each.low, date))
        can_jump = self.profile.paging.jump is not None
        choices, orders = self.profile.choices, tuple(self.profile.orders or ())
        return Controls(can_jump, ranges, choices, dates, register, None, date.today(), orders)

    def omissions(self) -> Sequence[Omission]:
        return self.profile.scope.omissions()

    def seed_words(self) -> tuple[str, ...]:
        common = self.profile.language_words
        words = (*self._settings.seed_words, *self.profile.site_words, *common[FUNCTION_WORDS:])
        return tuple(dict.fromkeys((*words, *common)))

    def dictionary(self) -> tuple[str, ...]:
        return word_list(self.profile.language, DICTIONARY_WORDS)

    def function_words(self) -> tuple[str, ...]:
        return self.profile.language_words[:FUNCTION_WORDS]

    def foreign_words(self) -> tuple[str, ...]:
        return () if self._settings.language else WORDS_OF_MANY_LANGUAGES

    def source_file(self, given: Mapping[str, Any]) -> str:
        return self._scripts.source_file(given, self.profile)

    def findings(self) -> dict[str, Any]:
        return self._scripts.findings(describe(self.profile))

    async def page(self, query: Query, number: int, cursor: str | None) -> ResultPage:
        """Results, a recognised "nothing found" or a rejection. Anything else raises Trouble."""
        return await (self._rows.page if self._rows else self._search)(query, number, cursor)

    async def _search(self, query: Query, number: int, cursor: str | None) -> ResultPage:
        place = Cursor.parse(cursor if number > 1 else None)
        request = self._pager.request(query, number, place)
        try:
            exchange = await self._sender.send(query, number, request, place.request is not None)
        except Unavailable as fault:
            if fault.response and fault.response.status == 500 and _is_odd(query, number):
                return ResultPage((), None, Ending.REJECTED, None, fault.response, "status 500")
            raise
        listing, response = exchange.listing, exchange.response
        if place.request and _has_expired(exchange):
            raise CursorExpired("the site no longer knows this place in the results", response)
        if self.profile.register and number == 1 and is_overflow(listing, self.profile):
            await self._check_overflow(exchange)
            return ResultPage((), listing.total, Ending.TOO_MANY, None, response)
        if self.profile.orders is None and listing.entries and not self.profile.register:
            self.profile.note_orders(await find_orders(exchange, self.profile, None))  # of format 2
        if listing.verdict in _ANSWERS:
            return self._page_of(exchange, place)
        if listing.verdict is Verdict.REJECTED:
            return ResultPage((), None, Ending.REJECTED, None, response)
        is_short = number == 1 and self._short_words.may_be_too_short(query.text or "")
        is_refusable = _is_odd(query, number) or (is_short and not self.profile.register)
        if listing.verdict is Verdict.UNKNOWN and is_refusable:
            said = f"status {response.status}: {listing.message.replace(query.text or ' ', ' ')}"
            return ResultPage((), None, Ending.REJECTED, None, response, " ".join(said.split()))
        raise Trouble(explain_answer(listing, response, self._account), response)

    async def fetch_document(
        self, url: str, etag: str | None = None, modified: str | None = None, known_title: str = ""
    ) -> Document | NoDocument:
        if self._rows and opens_from_list(url):
            return await self._rows.fetch(url)
        found = await self._fetcher.fetch(url, etag, modified, known_title)
        if isinstance(found, Document) and self._is_route(url):
            return replace(found, url=url, key=url)
        return found

    async def _filled_in(self, first: Document, known_title: str) -> Document:
        """Returns a first page as its scripts leave it, unless its text is in its files."""
        if first.files or self._is_route(first.response.url):
            return first
        page = await self._scripts.filled_in(first.response, first.text or "")
        if page is None:
            return first
        return await self._first_page(self._credentials.hidden(page, True), known_title)

    async def _open_row(self, link: str, title: str, click: Request) -> Document | NoDocument:
        return await self._fetcher.fetch(link, None, None, title, click)

    async def read_document(
        self, response: Response, known_title: str = "", later_pages: Sequence[Response] = ()
    ) -> Document:
        first = await self._first_page(response, known_title)
        wanted = self._parts.wanted(response.url) if later_pages else None
        later = [(page, await self._reader.parse(page, wanted)) for page in later_pages]
        return self._parts.reread(first, later)

    async def _first_page(self, response: Response, known_title: str) -> Document:
        """A canonical URL is not believed here, since it takes a request to check one."""
        wanted = self._parts.wanted(response.url) if "html" in response.content_type else None
        read = await self._reader.parse(response, wanted)
        self._reader.check(response.url, response, read)
        own = self.profile.identity.cleaned(response.url)
        found = self._reader.document(own, response, read, known_title)
        url = response.url
        return replace(found, url=url, key=url) if self._is_route(url) else found

    async def read_hits(self, response: Response) -> Sequence[tuple[str, Hit]]:
        return await read_hits_again(response, self.profile, self._settings)

    def key_of_link(self, url: str) -> str:
        return (
            url if self._is_route(url) or opens_from_list(url) else self.profile.identity.key(url)
        )

    def with_routes(self, hits: Sequence[Hit]) -> tuple[Hit, ...]:
        """Returns the hits, with those that a browser can follow marked as linked."""
        return tuple(
            replace(hit, content=Content.LINKED)
            if hit.content is Content.SNIPPET and self._is_route(hit.url)
            else hit
            for hit in hits
        )

    async def _check_overflow(self, exchange: Exchange) -> None:
        """Raises Trouble if the site says the same of a longer text that can match nothing."""
        query, listing = exchange.query, exchange.listing
        typed = (query.text or "").rstrip("%*")
        if not (typed.isalpha() and listing.message):
            return
        said = next(filter(says_too_many, listing.message.splitlines()), self.profile.too_many)
        words = re.sub(rf"(?i)\d[\d,.]*|\b{typed}\b", "", said or "")
        if words not in self._overflow_words:
            longer = replace(query, text=(query.text or "").replace(typed, typed + NONSENSE, 1))
            answer = await self._sender.send(longer, 1, self._pager.written(longer, None, 1))
            self._overflow_words[words] = not is_overflow(answer.listing, self.profile)
        if not self._overflow_words[words]:
            response = exchange.response
            raise Trouble(f"{response.url[:200]} gives only a notice: {said!r}", response)

    def _is_route(self, url: str | None) -> bool:
        return self._scripts.follows_routes and url is not None and not can_be_fetched(url)

    def _page_of(self, exchange: Exchange, place: Cursor) -> ResultPage:
        if hits := self._hits_in(exchange):
            self._pager.learn(exchange)
        ending, cursor = self._pager.ending(exchange, list(map(fingerprint, hits)), place)
        hits = () if ending is Ending.REPEATED else hits
        return ResultPage(hits, exchange.listing.total, ending, cursor, exchange.response)

    def _opening_page(self, exchange: Exchange) -> tuple[Query, int, ResultPage]:
        """Its hits are real, but it may have had another page size, so it leads to no next page."""
        listing = exchange.listing
        hits = self._hits_in(exchange)
        if hits and exchange.request == self._pager.written(exchange.query, None, 1):
            self._pager.learn(exchange)
        ending = Ending.LAST if listing.verdict in _ANSWERS else Ending.REJECTED
        page = ResultPage(hits, listing.total, ending, None, exchange.response)
        if self._rows:
            page = self._rows.addressed(exchange.query, exchange.number, page)
        return exchange.query, exchange.number, page

    def _hits_in(self, exchange: Exchange) -> tuple[Hit, ...]:
        hits = hits_of(exchange.listing.entries, self.profile.identity)
        self._reader.titles.notice(hits)
        self._parts.names.notice(hit.url for hit in hits if hit.url)
        self._unlinked.notice(exchange.listing)
        if hits:
            self._short_words.note_hits(exchange.query.text or "")
        hits = self.with_routes(hits)
        register = self.profile.register
        # A fetched page may have another title, and a resumed harvest needs the one that matches.
        if register and any(field.column == TITLE_COLUMN for field in register.fields):
            return tuple(replace(h, fields={TITLE_COLUMN: h.title, **h.fields}) for h in hits)
        return hits


def _is_odd(query: Query, number: int) -> bool:
    """Sites answer an empty query, or syntax that they cannot parse, with errors of every kind."""
    text = (query.text or "").lower()
    return number == 1 and split_words(text) != [text]


def _has_expired(exchange: Exchange) -> bool:
    listing, response = exchange.listing, exchange.response
    if listing.verdict in (Verdict.HITS, Verdict.CHALLENGE, Verdict.SIGN_IN):
        return False
    sent_back = response.redirected and listing.verdict is Verdict.UNKNOWN
    return sent_back or response.status in (410, 419, 440) or bool(EXPIRED.search(listing.message))
