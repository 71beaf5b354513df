"""One source, as the harvest sees it: pages of hits for queries, and documents for links."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

from crawler.errors import CursorExpired, Trouble, Unavailable
from crawler.query import Controls, Ending, Query
from crawler.reading.listing import Verdict
from crawler.reading.terms import split_words
from crawler.search.account import Account
from crawler.search.complaints import complaint
from crawler.search.discovery import discover
from crawler.search.documents import Fetcher
from crawler.search.exchange import Exchange, Messenger
from crawler.search.findings import describe
from crawler.search.hits import fingerprint, hits_of
from crawler.search.paging import Cursor, Pager
from crawler.search.ranges import whole_range
from crawler.search.recipe import Recipe
from crawler.search.results import Document, Hit, NoDocument, ResultPage
from crawler.search.words import FUNCTION_WORDS, word_list
from crawler.settings.site import SiteSettings
from crawler.web.client import WebClient

DICTIONARY_WORDS = 100_000
_ANSWERS = (Verdict.HITS, Verdict.NOTHING)
_EXPIRY = re.compile(
    r"expired|no longer valid|abgelaufen|expiré|no search context"
    r"|(invalid|unknown|bad|stale)\W{0,2}(cursor|scroll|session|(page|resumption)\W?token)",
    re.IGNORECASE,
)


class Search:
    recipe: Recipe  # once open

    def __init__(
        self, settings: SiteSettings, web: WebClient, saved: Mapping[str, Any] | None
    ) -> None:
        self._settings, self._web, self._saved = settings, web, saved
        self._account = Account(settings, web)
        self._learned: tuple[object, ...] = ()
        self.probes: list[tuple[Query, int, ResultPage]] = []
        self.revision = 0  # goes up whenever `saved()` has something new

    async def open(self) -> None:
        """Signs in, and finds out how the source is searched unless that was saved."""
        await self._account.sign_in()
        tried: list[Exchange] = []
        if self._saved is None:
            trials, abandoned = await discover(self._settings, self._web, self._account)
            self.recipe, self._messenger = trials.recipe, trials.messenger
            tried = [*abandoned, *trials.sent]
        else:
            self.recipe = Recipe.from_json(self._saved)
            self._messenger = Messenger(self.recipe, self._web, self._account, loaded=False)
        self._pager = Pager(self.recipe, self._settings)
        self._fetcher = Fetcher(self.recipe, self._settings.document, self._web, self._account)
        self.probes = list(map(self._probe, tried))
        self._note_changes()

    def saved(self) -> dict[str, Any]:
        return self.recipe.to_json()

    @property
    def controls(self) -> Controls:
        ranges = tuple(map(whole_range, self._settings.ranges))
        dates = frozenset(each.name for each in self._settings.ranges if isinstance(each.low, date))
        can_jump, narrowing = self.recipe.paging.jump is not None, self.recipe.scope.narrowing
        return Controls(can_jump, ranges, self.recipe.choices, dates, narrowing)

    def seed_words(self) -> tuple[str, ...]:
        common = self.recipe.language_words
        words = (*self._settings.seed_words, *self.recipe.site_words, *common[FUNCTION_WORDS:])
        return tuple(dict.fromkeys((*words, *common)))

    def dictionary(self) -> tuple[str, ...]:
        return word_list(self.recipe.language, DICTIONARY_WORDS)

    def findings(self) -> dict[str, Any]:
        return describe(self.recipe)

    async def page(self, query: Query, number: int, cursor: str | None) -> ResultPage:
        """Results, a recognised "nothing found" or a rejection. Anything else raises Trouble."""
        place = Cursor.parse(cursor if number > 1 else None)
        request = self._pager.request(query, number, place)
        try:
            exchange = await self._messenger.send(query, number, request, place.request is not None)
        except Unavailable as fault:
            if fault.response and fault.response.status == 500 and _is_odd(query, number):
                return ResultPage((), None, Ending.REJECTED, None, fault.response, "status 500")
            raise
        listing, response = exchange.listing, exchange.response
        if place.request and _has_expired(exchange):
            raise CursorExpired("the site no longer knows this place in the results", response)
        if listing.verdict in _ANSWERS:
            return self._page_of(exchange, place)
        if listing.verdict is Verdict.REJECTED:
            return ResultPage((), None, Ending.REJECTED, None, response)
        if listing.verdict is Verdict.UNKNOWN and _is_odd(query, number):
            said = f"status {response.status}: {listing.message.replace(query.text or ' ', ' ')}"
            return ResultPage((), None, Ending.REJECTED, None, response, " ".join(said.split()))
        raise Trouble(complaint(listing, response, self._account), response)

    async def document(
        self, url: str, etag: str | None = None, modified: str | None = None, known_title: str = ""
    ) -> Document | NoDocument:
        document = await self._fetcher.fetch(url, etag, modified, known_title)
        self._note_changes()
        return document

    def key_of_link(self, url: str) -> str:
        return self.recipe.identity.key(url)

    def _page_of(self, exchange: Exchange, place: Cursor) -> ResultPage:
        if hits := self._hits_in(exchange):
            self._pager.learn(exchange)
        ending, cursor = self._pager.ending(exchange, list(map(fingerprint, hits)), place)
        self._note_changes()
        hits = () if ending is Ending.REPEATED else hits
        return ResultPage(hits, exchange.listing.total, ending, cursor, exchange.response)

    def _probe(self, exchange: Exchange) -> tuple[Query, int, ResultPage]:
        """Its hits are real, but it may have had another page size, so it leads to no next page."""
        listing = exchange.listing
        hits = self._hits_in(exchange)
        if hits and exchange.request == self._pager.written(exchange.query, None, 1):
            self._pager.learn(exchange)
        ending = Ending.LAST if listing.verdict in _ANSWERS else Ending.REJECTED
        page = ResultPage(hits, listing.total, ending, None, exchange.response)
        return exchange.query, exchange.number, page

    def _hits_in(self, exchange: Exchange) -> tuple[Hit, ...]:
        hits = hits_of(exchange.listing.entries, self.recipe.identity)
        self._fetcher.titles.notice(hits)
        return hits

    def _note_changes(self) -> None:
        recipe = self.recipe
        single_use = recipe.form_page and recipe.form_page.single_use
        learned = (
            replace(recipe.paging),
            recipe.identity,
            len(recipe.false_canonicals),
            len(recipe.stock_titles),
            single_use,
        )
        if learned != self._learned:
            self._learned, self.revision = learned, self.revision + 1


def _is_odd(query: Query, number: int) -> bool:
    """Sites answer an empty query, or syntax that they cannot parse, with errors of every kind."""
    text = (query.text or "").lower()
    return number == 1 and split_words(text) != [text]


def _has_expired(exchange: Exchange) -> bool:
    listing, response = exchange.listing, exchange.response
    if listing.verdict in (Verdict.HITS, Verdict.CHALLENGE, Verdict.SIGN_IN):
        return False
    sent_back = response.redirected and listing.verdict is Verdict.UNKNOWN
    return sent_back or response.status in (410, 419, 440) or bool(_EXPIRY.search(listing.message))
