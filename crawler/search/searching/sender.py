"""One search request and the reading of its response."""

from dataclasses import dataclass

from crawler.errors import Refused, Unavailable
from crawler.messages import Request, Response
from crawler.query import Query
from crawler.reading.data import format_of
from crawler.reading.forms.demands import read_lines
from crawler.reading.listing import BLOCK_PAGES, Entry, Listing, Verdict
from crawler.reading.lists import read_list, read_other_page
from crawler.reading.record_pages import read_record_page
from crawler.reading.records import read_records
from crawler.sandbox.hiding import without_secrets
from crawler.sandbox.pool import SMALL_JSON_BYTES, parsed, sandboxed
from crawler.search.account import Account, SiteArea
from crawler.search.parameters import parameters
from crawler.search.profile import SiteProfile
from crawler.search.searching.tokens import Tokens
from crawler.web.client import WebClient

REJECTING_STATUSES = (400, 413, 414, 416, 422)


class Unreadable(Refused):
    """A response that is past one of the limits of reading."""


@dataclass(frozen=True)
class Exchange:
    query: Query
    number: int
    request: Request
    response: Response
    listing: Listing


class SearchSender:
    """Sends a search, and again once where a stale token or a logout stood in its way."""

    def __init__(
        self, profile: SiteProfile, web: WebClient, account: Account, loaded: bool
    ) -> None:
        self.profile, self._web, self._account = profile, web, account
        self._tokens = Tokens(profile, web, loaded)
        self._sign_ins = account.sign_ins
        self._landings: set[str] = set()  # two of the unknown pages that words have led to

    async def send(
        self, query: Query, number: int, request: Request, followed: bool = False
    ) -> Exchange:
        """`followed`: the request is the site's own next link, not one that we wrote."""

        async def attempt() -> Exchange:
            exchange = await self._try(query, number, request, followed)
            if self._tokens.may_be_stale(exchange.response, exchange.listing):
                self._tokens.discard(refused=True)
                exchange = await self._try(query, number, request, followed)
            return exchange

        exchange = await self._account.ask(SiteArea.SEARCH, attempt, _is_shut_out)
        if exchange.listing.verdict is Verdict.SIGN_IN:
            self._account.note_login_page(exchange.response)
        return exchange

    async def read(
        self, query: Query, number: int, request: Request, response: Response
    ) -> Exchange:
        listing = _by_status(
            await self._listing(query, number, response), response, number, self.profile
        )
        if number == 1 and await self._is_known_refusal(response, listing):
            listing = Listing(Verdict.REJECTED, hidden=listing.hidden)
        elif self._is_only_hit(query, request, response, listing):
            only = Entry(None, response.url, "", "", whole=False)
            listing = Listing(Verdict.HITS, (only,), ended=True, hidden=listing.hidden)
        return Exchange(query, number, request, response, listing)

    async def _try(self, query: Query, number: int, request: Request, followed: bool) -> Exchange:
        if self._sign_ins != self._account.sign_ins:
            self._sign_ins = self._account.sign_ins
            self._tokens.discard()
        try:
            response = await self._web.send(await self._tokens.add_to(request, followed))
        except Unavailable:
            self._tokens.discard()  # some servers answer a stale ViewState with a 500
            raise
        try:
            exchange = await self.read(query, number, request, response)
        except Refused as refusal:
            raise Unreadable(str(refusal)) from refusal
        self._tokens.renew(exchange.listing)
        return exchange

    async def _listing(self, query: Query, number: int, response: Response) -> Listing:
        profile, text, names = self.profile, query.text, self._tokens.names
        if record := profile.record_page:
            return await parsed(response, read_record_page, response, record, text or "", names)
        if profile.list_layout:
            layout = profile.list_layout
            return await parsed(response, read_list, response, layout, text, number, names)
        match format_of(response):
            case "json" if len(response.body) <= SMALL_JSON_BYTES:
                read = read_records(response, profile.record_layout, text)
                return without_secrets(read, response)
            case "json" | "xml":
                return await sandboxed(read_records, response, profile.record_layout, text)
        listing = await sandboxed(read_other_page, response, names)
        if profile.record_layout and listing.verdict in (Verdict.NOTHING, Verdict.SCRIPTED):
            return Listing(Verdict.UNKNOWN, message="it is a web page, not data")
        return listing

    async def _is_known_refusal(self, response: Response, listing: Listing) -> bool:
        """Whether it has the words with which discovery was refused, whatever they seem to say."""
        if not self.profile.refusals or listing.entries or listing.verdict in BLOCK_PAGES:
            return False
        is_page = format_of(response) == "html"
        said = "\n".join(await sandboxed(read_lines, response)) if is_page else listing.message
        return any(all(piece in said for piece in pieces) for pieces in self.profile.refusals)

    def _is_only_hit(
        self, query: Query, request: Request, response: Response, listing: Listing
    ) -> bool:
        """Whether the site went straight to a document."""
        profile = self.profile
        if not (response.redirected and response.status == 200 and profile.layout):
            return False
        if listing.verdict in BLOCK_PAGES or profile.record_page:
            return False
        path, prefix = response.url.partition("?")[0], profile.identity.prefix
        if path == request.url.partition("?")[0]:
            landed = parameters(Request(response.url))
            if path != prefix or any(name in landed for name in profile.template.query_fields):
                return False
        # Where documents have no folder of their own, the path may as well be that of results.
        has_folder = prefix.count("/") > 3 or not prefix.endswith("/")
        unread = listing.verdict is Verdict.UNKNOWN
        if profile.identity.could_be_document(response.url):
            return has_folder or unread
        return unread and self._is_page_for_word(query.text or "", response)

    def _is_page_for_word(self, word: str, response: Response) -> bool:
        """Whether it shows the word, on a site where words lead to different such pages.

        Where the links of hits are redirects, they do not show what a document's address is like.
        """
        charset = self.profile.template.charset
        if not word.isalnum() or word in parameters(Request(response.url), charset).values():
            return False
        if word.casefold() not in response.body.decode(charset, "replace").casefold():
            return False
        if len(self._landings) < 2:
            self._landings.add(response.url)
        return len(self._landings) == 2


def _is_shut_out(exchange: Exchange) -> bool:
    verdict = exchange.listing.verdict
    return verdict in (Verdict.SIGN_IN, Verdict.TERMS) or exchange.response.status == 403


def _by_status(listing: Listing, response: Response, number: int, profile: SiteProfile) -> Listing:
    status, verdict = response.status, listing.verdict
    if verdict in BLOCK_PAGES or (status < 300 and status != 204):
        return listing
    if status == 401:
        verdict = Verdict.SIGN_IN
    elif status == 204 or (verdict is Verdict.NOTHING and status in (404, profile.nothing_status)):
        verdict = Verdict.NOTHING
    elif status in REJECTING_STATUSES:
        verdict = Verdict.REJECTED
    elif status == 404 and (number > 1 or profile.nothing_status == 404):
        verdict = Verdict.NOTHING
    elif verdict is not Verdict.REJECTED:
        verdict = Verdict.UNKNOWN
    return Listing(verdict, message=listing.message, hidden=listing.hidden)
