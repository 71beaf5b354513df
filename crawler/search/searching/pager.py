"""Writes the request for a page of a query, and says what each page shows about the next."""

import json
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from hashlib import blake2b
from typing import Any
from urllib.parse import unquote_plus, urlsplit

from crawler.errors import CursorExpired
from crawler.messages import Request
from crawler.query import Ending, Query
from crawler.search.parameters import parameters, with_parameters
from crawler.search.profile import PageParameter, SiteProfile
from crawler.search.searching.page_parameters import PageParameterGuess, guess_jump
from crawler.search.searching.sender import Exchange
from crawler.search.template import spell
from crawler.secrets import MARKER
from crawler.settings.site import SiteSettings

REMEMBERED_PAGES = 5000


@dataclass(frozen=True)
class Cursor:
    request: dict[str, Any] | None = None  # the site's own link to the page
    position: int | None = None  # or its page number or offset
    seen: Sequence[str] = ()  # digests of the query's first and latest pages

    @staticmethod
    def parse(text: str | None) -> "Cursor":
        return Cursor(**json.loads(text)) if text else Cursor()

    def __str__(self) -> str:
        return json.dumps(
            {name: value for name, value in asdict(self).items() if value is not None}
        )


class Pager:
    def __init__(self, profile: SiteProfile, settings: SiteSettings) -> None:
        self._profile, self._settings, self._paging = profile, settings, profile.paging
        self._numbers: OrderedDict[tuple[Query, str], int] = OrderedDict()
        self._latest_query: Query | None = None
        self._latest_link: tuple[str, Request] | None = None
        self.guess: PageParameterGuess | None = (
            None  # from the latest first page, until a second bears it out
        )

    def request(self, query: Query, number: int, cursor: Cursor) -> Request:
        previous, self._latest_query = self._latest_query, query
        if number == 1:
            return self.written(query, None, 1)
        if cursor.request:
            if self._paging.remembers_query and previous != query:
                self._latest_query = previous
                raise CursorExpired("the site pages only through the latest search")
            return Request(**cursor.request)
        if (jump := self._paging.jump) is None:
            raise CursorExpired("the site no longer takes a page number")
        return self.written(query, jump, cursor.position or jump.position(number))

    def written(self, query: Query, jump: PageParameter | None, position: int) -> Request:
        """With no `jump`, the first page."""
        named = {part.name for part in query.ranges}
        found = [each for each in self._profile.ranges if each.name in named]
        text, values = spell(query, [*self._settings.ranges, *found])
        known = self._paging.jump
        template = (jump and jump.template) or self._profile.template
        request = template.fill(text, position if jump or not known else known.first)
        more: dict[str, Any] = self._settings.request.parameters | values | self._size()
        if jump and jump.parameter:
            more[jump.parameter] = position
            name = self._settings.paging.end_parameter
            if name and (end := parameters(request, template.charset).get(name, "")).isdecimal():
                more[name] = int(end) + position - jump.first
        return with_parameters(request, more, template.charset)

    def following(self, exchange: Exchange) -> Request | None:
        """The site's own request for the next page, at our page size."""
        offer, charset = exchange.listing.next, self._profile.template.charset
        if isinstance(offer, Mapping):
            name = self._paging.cursor_parameter
            values = {name: next(iter(offer.values()))} if name and len(offer) == 1 else offer
            return with_parameters(exchange.request, values, charset)
        if offer is None:
            return None
        if self._profile.record_layout:
            offer = _as_sent(offer, exchange.request)
        named = parameters(offer, charset)
        # A link that is nothing but a token holds the page size already.
        token_only = len(named) == 1 and not named.keys() & set(self._profile.template.query_fields)
        sizes = (
            {} if token_only else {n: size for n, size in self._size().items() if n not in named}
        )
        return with_parameters(offer, sizes, charset)

    def learn(self, exchange: Exchange) -> None:
        paging, hits = self._paging, len(exchange.listing.entries)
        paging.fullest = max(paging.fullest, hits)
        second, query = self.following(exchange), exchange.query
        paging.offered = paging.offered or second is not None
        if exchange.number > 1:
            return
        if second and not paging.jump and self._is_left_to_a_session(exchange, second):
            paging.remembers_query = True
        if paging.jump and paging.jump.kind == "offset":
            self._measure_step(paging.jump, exchange, second)
        elif not paging.jump and second and query.text and query == Query(query.text):
            self._learn_jump(query.text, exchange, second)

    def ending(
        self, exchange: Exchange, keys: Sequence[str], cursor: Cursor
    ) -> tuple[Ending, str | None]:
        digest = blake2b(ascii(sorted(keys)).encode(), digest_size=8).hexdigest()
        if keys and self._repeats(exchange, digest, cursor):
            return Ending.REPEATED, None
        onward = self._onward(exchange, cursor)
        if onward is None:
            return Ending.LAST, None
        return Ending.MORE, str(replace(onward, seen=[*cursor.seen[:1], digest]))

    def _size(self) -> dict[str, int]:
        name, size = self._paging.size_parameter, self._paging.size
        return {name: size} if name and size else {}

    def _learn_jump(self, text: str, exchange: Exchange, second: Request) -> None:
        offer = exchange.listing.next
        unproven = (
            isinstance(offer, Mapping) and len(offer) == 1 and not self._paging.cursor_parameter
        )
        if unproven or self._settings.paging.cursor_parameter:
            return
        earlier, self._latest_link = self._latest_link, (text.casefold(), second)
        other_query = earlier is not None and earlier[0] != text.casefold()
        if other_query and earlier and earlier[1] == second:
            self._paging.remembers_query = True
        guess = guess_jump(
            self._profile, text, exchange.request, second, len(exchange.listing.entries)
        )
        agreed = other_query and guess and guess.jump.template and guess == self.guess
        self.guess = guess
        if guess and (guess.sure or agreed):
            self._paging.jump = guess.jump

    def _is_left_to_a_session(self, exchange: Exchange, second: Request) -> bool:
        """Whether a posted search was sent on to pages whose addresses do not hold its query."""
        is_sent_on = exchange.request.method == "POST" and exchange.response.redirected
        if not is_sent_on or second.method != "GET":
            return False
        template = self._profile.template
        if text := exchange.query.text:
            return text.casefold() not in unquote_plus(second.url, template.charset).casefold()
        return parameters(second, template.charset).keys().isdisjoint(template.query_fields)

    def _measure_step(
        self, jump: PageParameter, exchange: Exchange, second: Request | None
    ) -> None:
        """A site may give fewer than it was asked for, and offsets must not leap over the rest."""
        fullest, position = self._paging.fullest, self._position_in(second, jump)
        step = min(self._paging.size or fullest, fullest)
        if position is None and self._paging.offered:
            return
        if position is not None and position - jump.first != len(exchange.listing.entries):
            step = position - jump.first
        if step > 0:
            self._paging.jump = replace(jump, step=step)

    def _position_in(self, request: Request | None, jump: PageParameter) -> int | None:
        named = parameters(request, self._profile.template.charset) if request else {}
        value = named.get(jump.parameter or "", "")
        return int(value) if value.isdecimal() and len(value) < 12 else None

    def _repeats(self, exchange: Exchange, digest: str, cursor: Cursor) -> bool:
        earliest = self._numbers.pop((exchange.query, digest), exchange.number)
        self._numbers[exchange.query, digest] = min(earliest, exchange.number)
        if len(self._numbers) > REMEMBERED_PAGES:
            self._numbers.popitem(last=False)
        return digest in cursor.seen or earliest < exchange.number

    def _onward(self, exchange: Exchange, cursor: Cursor) -> Cursor | None:
        jump, following = self._paging.jump, self.following(exchange)
        position = cursor.position or (jump.position(exchange.number) if jump else 0)
        # A link to this same page is the end, but a scroll's token stays the same throughout.
        circular = following == exchange.request and isinstance(exchange.listing.next, Request)
        if exchange.listing.ended or circular:
            return None
        if not self._has_more(exchange, position, offered=following is not None):
            return None
        if jump is None:
            return Cursor(request=asdict(following)) if following else None
        if (offered := self._position_in(following, jump)) and offered > position:
            return Cursor(position=offered)
        hits = len(exchange.listing.entries)
        # A short page may have been cut by the site, so an offset of ours moves only past its hits.
        return Cursor(position=position + (jump.step if following else min(jump.step, hits)))

    def _has_more(self, exchange: Exchange, position: int, offered: bool) -> bool:
        jump, total, hits = self._paging.jump, exchange.listing.total, len(exchange.listing.entries)
        room = min(self._paging.size or self._paging.fullest, self._paging.fullest)
        before = (exchange.number - 1) * room
        if jump and jump.kind == "offset":
            room, before = jump.step, position - jump.first
        left = total.count - before - hits if total else 0
        exact = total is not None and not total.approximate
        if offered:
            # A next link outranks a total, which may be rounded or stop at some limit.
            return not (exact and left == 0 and hits < room) if hits else left > 0
        if self._paging.offered or not hits:
            return False
        # No page is ever offered here. Only a total, or a page well short of full, shows the end.
        return left > 0 if exact else 2 * hits >= min(room, self._paging.fullest)


def _as_sent(link: Request, sent: Request) -> Request:
    """An API's link often leaves out the key or the body, or names the host behind its proxy."""
    there, here = urlsplit(link.url), urlsplit(sent.url)
    if there.path == here.path:
        there = there._replace(scheme=here.scheme, netloc=here.netloc)
    link = replace(sent, url=there.geturl())
    named = parameters(link)
    keys = {n: v for n, v in parameters(sent).items() if MARKER.search(v) and n not in named}
    return with_parameters(link, keys)
