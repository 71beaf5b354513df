"""The searches that discovery sends, each kept so that its hits are not wasted."""

from dataclasses import dataclass, replace

from crawler.errors import Blocked, Refused, Unavailable
from crawler.messages import Request, Response
from crawler.query import Query
from crawler.reading.listing import Listing, Verdict
from crawler.search.account import Account
from crawler.search.error_messages import block_message
from crawler.search.profile import SiteProfile
from crawler.search.searching.pager import Pager
from crawler.search.searching.sender import Exchange, SearchSender, Unreadable
from crawler.settings.site import SiteSettings
from crawler.web.client import WebClient

FAILURES_BORNE = 2  # server errors in a row, after which the site is taken to be down


@dataclass
class TrialSearches:
    profile: SiteProfile
    settings: SiteSettings
    account: Account
    sender: SearchSender
    pager: Pager
    sent: list[Exchange]

    @classmethod
    def begin(
        cls,
        profile: SiteProfile,
        settings: SiteSettings,
        web: WebClient,
        account: Account,
        loaded: bool = True,
    ) -> "TrialSearches":
        sender = SearchSender(profile, web, account, loaded)
        return cls(profile, settings, account, sender, Pager(profile, settings), [])

    def first_page(self, query: Query) -> Request:
        return self.pager.written(query, None, 1)

    async def ask(self, word: str) -> Exchange:
        """Searches for a word. A page that is too large, or a server error, may be its alone."""
        query = Query(word)
        try:
            return await self.send(query, 1, request := self.first_page(query))
        except Unreadable as trouble:
            said, response = str(trouble), Response(request.url, 0, {}, b"")
        except Unavailable as fault:
            latest = [each.response.status >= 500 for each in self.sent[-FAILURES_BORNE:]]
            if (
                sum(latest) == FAILURES_BORNE
                or fault.response is None
                or fault.response.status < 500
            ):
                raise
            said, response = "", fault.response
        listing = Listing(Verdict.UNKNOWN, message=said)
        return self.keep(Exchange(query, 1, request, response, listing))

    async def send(
        self, query: Query, number: int, request: Request, followed: bool = False
    ) -> Exchange:
        return self.keep(await self.sender.send(query, number, request, followed))

    async def attempt(
        self, query: Query, number: int, request: Request, followed: bool = False
    ) -> Exchange:
        """For a guess, to which a server error or an answer past our limits only means no."""
        try:
            return await self.send(query, number, request, followed)
        except (Unavailable, Refused) as trouble:
            response = trouble.response or Response(request.url, 0, {}, b"")
            return self.keep(Exchange(query, number, request, response, Listing(Verdict.REJECTED)))

    async def try_query(self, query: Query) -> Exchange:
        return await self.attempt(query, 1, self.first_page(query))

    def keep(self, exchange: Exchange) -> Exchange:
        self.sent.append(exchange)
        verdict, response = exchange.listing.verdict, exchange.response
        # Before a layout is known, a short page of hits can look like a block page.
        if (
            verdict in (Verdict.CHALLENGE, Verdict.TERMS) and self.profile.layout
        ) or response.status == 401:
            raise Blocked(block_message(verdict, response, self.account), response)
        return exchange

    async def read_again(self) -> None:
        for place, old in enumerate(self.sent):
            if 0 < old.response.status < 500:
                new = await self.sender.read(old.query, old.number, old.request, old.response)
                self.sent[place] = replace(old, listing=new.listing)

    def with_hits(self) -> list[Exchange]:
        return [exchange for exchange in self.sent if exchange.listing.entries]
