"""Writes the request for a page of a query, and says what each page shows about the next."""

import json
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from hashlib import blake2b
from typing import Any

from crawler.errors import CursorExpired
from crawler.messages import Request
from crawler.query import Ending, Query
from crawler.search.exchange import Exchange
from crawler.search.jumps import Guess, guess_jump
from crawler.search.parameters import parameters, with_parameters
from crawler.search.ranges import spell
from crawler.search.recipe import Jump, Recipe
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
    def __init__(self, recipe: Recipe, settings: SiteSettings) -> None:
        self._recipe, self._settings, self._paging = recipe, settings, recipe.paging
        self._numbers: OrderedDict[tuple[Query, str], int] = OrderedDict()
        self._latest_query: Query | None = None
        self._latest_link: tuple[str, Request] | None = None
        self.guess: Guess | None = None  # from the latest first page, until a second bears it out

    def request(self, query: Query, number: int, cursor: Cursor) -> Request:
        previous, self._latest_query = self._latest_query, query
        if number == 1:
            return self.written(query, None, 1)
        if cursor.request:
            if self._paging.remembers_query and previous != query:
                raise CursorExpired("the site pages only through the latest search")
            return Request(**cursor.request)
        if (jump := self._paging.jump) is None:
            raise CursorExpired("the site no longer takes a page number")
        return self.written(query, jump, cursor.position or jump.position(number))

    def written(self, query: Query, jump: Jump | None, position: int) -> Request:
        """With no `jump`, the first page."""
        text, values = spell(query, self._settings.ranges)
        known = self._paging.jump
        template = (jump and jump.template) or self._recipe.template
        request = template.fill(text, position if jump or not known else known.first)
        more: dict[str, Any] = self._settings.request.parameters | values | self._size()
        if jump and jump.parameter:
            more[jump.parameter] = position
        return with_parameters(request, more, template.charset)

    def following(self, exchange: Exchange) -> Request | None:
        """The site's own request for the next page, at our page size."""
        offer, charset = exchange.listing.next, self._recipe.template.charset
        if isinstance(offer, Mapping):
            name = self._paging.cursor_parameter
            values = {name: next(iter(offer.values()))} if name and len(offer) == 1 else offer
            return with_parameters(exchange.request, values, charset)
        if offer is None:
            return None
        if exchange.request.body and offer.body is None and self._recipe.record_layout:
            offer = replace(exchange.request, url=offer.url)  # the query is in the body
        named = parameters(offer, charset)
        signed = len(named) == 1 and not named.keys() & set(self._recipe.template.query_fields)
        missing = {} if signed else {n: v for n, v in self._size().items() if n not in named}
        return with_parameters(offer, missing, charset)

    def learn(self, exchange: Exchange) -> None:
        paging, hits = self._paging, len(exchange.listing.entries)
        paging.fullest = max(paging.fullest, hits)
        second, query = self.following(exchange), exchange.query
        paging.offered = paging.offered or second is not None
        if paging.jump and exchange.number == 1:
            self._notice_smaller_pages(paging.jump, exchange, second)
        elif second and exchange.number == 1 and query.text and query == Query(query.text):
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
        earlier, self._latest_link = self._latest_link, (text, second)
        other_query = earlier is not None and earlier[0].casefold() != text.casefold()
        if other_query and earlier and earlier[1] == second:
            self._paging.remembers_query = True
        hits = len(exchange.listing.entries)
        guess = guess_jump(self._recipe, text, exchange.request, second, hits)
        agreed = other_query and guess and guess.jump.template and guess == self.guess
        self.guess = guess
        if guess and (guess.sure or agreed) and not self._settings.paging.cursor_parameter:
            self._paging.jump = guess.jump

    def _notice_smaller_pages(self, jump: Jump, exchange: Exchange, second: Request | None) -> None:
        """A site may give fewer than it was asked for, and offsets must not leap over the rest."""
        if jump.kind != "offset":
            return
        total, fullest = exchange.listing.total, self._paging.fullest
        step = jump.step
        if (position := self._position_in(second, jump)) is not None:
            step = position - jump.first
        elif total and total.count > fullest == len(exchange.listing.entries):
            step = min(self._paging.size or fullest, fullest)
        if step > 0 and step != jump.step:
            self._paging.jump = replace(jump, step=step)

    def _position_in(self, request: Request | None, jump: Jump) -> int | None:
        named = parameters(request, self._recipe.template.charset) if request else {}
        value = named.get(jump.parameter or "", "")
        return int(value) if value.isdecimal() and len(value) < 12 else None

    def _repeats(self, exchange: Exchange, digest: str, cursor: Cursor) -> bool:
        earliest = self._numbers.pop((exchange.query, digest), exchange.number)
        self._numbers[exchange.query, digest] = min(earliest, exchange.number)
        if len(self._numbers) > REMEMBERED_PAGES:
            self._numbers.popitem(last=False)
        return digest in cursor.seen or earliest < exchange.number

    def _onward(self, exchange: Exchange, cursor: Cursor) -> Cursor | None:
        listing, jump, number = exchange.listing, self._paging.jump, exchange.number
        following, hits = self.following(exchange), len(listing.entries)
        if listing.ended or following == exchange.request:
            return None
        position = cursor.position or (jump.position(number) if jump else 0)
        room = self._room()
        before = position - jump.first if jump and jump.kind == "offset" else (number - 1) * room
        left = listing.total.count - before - hits if listing.total else None
        exact = listing.total is not None and not listing.total.approximate
        if following:
            # A next link outranks a total, which may be rounded or stop at some limit.
            finished = (
                (left is None or left <= 0) if not hits else exact and left == 0 and hits < room
            )
            if finished:
                return None
            if jump is None:
                return Cursor(request=asdict(following))
            offered = self._position_in(following, jump)
            return Cursor(
                position=offered if offered and offered > position else position + jump.step
            )
        if jump is None or self._paging.offered or not hits:
            return None
        # No page is ever offered here. Only a total, or a page well short of full, shows the end.
        if (
            (left is not None and left <= 0)
            if exact
            else 2 * hits < min(room, self._paging.fullest)
        ):
            return None
        return Cursor(position=position + (min(jump.step, hits) if jump.kind == "offset" else 1))

    def _room(self) -> int:
        """The hits on a full page. A size that was asked for counts only as far as it was seen."""
        jump, size, fullest = self._paging.jump, self._paging.size, self._paging.fullest
        return jump.step if jump and jump.kind == "offset" else min(size or fullest, fullest)
