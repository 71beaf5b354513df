"""Reaches the pages that open only from a list of hits: by a button, or by a row's position.

Such a page has no address, so its hit gets one that says where its row was seen. That serves a
restart and a refresh too, which send the search again and find the row by its key.
"""

from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote

import trio
from pydantic import TypeAdapter

from crawler.errors import Trouble
from crawler.messages import Request, Response
from crawler.query import Ending, Query
from crawler.reading.lists import request_for_link
from crawler.reading.row_positions import digest_of
from crawler.reading.terms import split_words
from crawler.sandbox.pool import parsed
from crawler.search.profile import SiteProfile
from crawler.source import ROW_MARK, Document, Hit, KeyKind, NoDocument, ResultPage
from crawler.web.gate import Gate

Search = Callable[[Query, int, str | None], Awaitable[ResultPage]]
# It takes a link, its title and its request.
Open = Callable[[str, str, Request], Awaitable[Document | NoDocument]]


@dataclass(frozen=True)
class Place:
    """Where a row was seen. Its fields are the keys of stored JSON."""

    row: str  # its key
    query: Query
    page: int
    record: str | None = None  # the key that its page gave, where rows are known by their words

    @staticmethod
    def at(address: str) -> "Place":
        return _PLACE.validate_json(unquote(address.partition(ROW_MARK)[2]))

    def address(self, results_url: str) -> str:
        written = _PLACE.dump_json(self, exclude_defaults=True)
        return results_url.partition("#")[0] + ROW_MARK + quote(written, safe=":,/")


_PLACE = TypeAdapter(Place)


@dataclass(frozen=True)
class _Shown:
    query: Query
    number: int
    page: ResultPage  # whose hits have the site's own links

    def rows(self, key: str) -> list[Hit]:
        return [hit for hit in self.page.hits if hit.key == key]


class RowPages:
    """Takes turns between searching and opening rows, since a search changes what a link means."""

    def __init__(self, profile: SiteProfile, gate: Gate, search: Search, open_link: Open) -> None:
        assert profile.list_layout is not None
        self._profile, self._layout, self._gate = profile, profile.list_layout, gate
        self._search, self._open_link = search, open_link
        self._lock = trio.Lock()
        self._shown: _Shown | None = None  # the page that the site has last given us
        self._seen: dict[str, tuple[Query, tuple[int, ...]]] = {}  # a row's latest list and pages
        self._read_out: set[Query] = set()  # to find a row that had moved
        self._namesakes: set[str] = set()  # keys that one list has had twice
        self._shows_titles = True

    @property
    def _goes_by_words(self) -> bool:
        layout = self._layout
        return layout.by_position and not (layout.id or layout.id_label)

    def addressed(self, query: Query, number: int, page: ResultPage) -> ResultPage:
        """Returns a page that discovery has read, with an address in place of each link."""
        keys = Counter(hit.key for hit in page.hits)
        self._namesakes.update(key for key, times in keys.items() if times > 1)
        hits = (hit for hit in page.hits if hit.title or not self._layout.by_position)
        placed = (self._at(Place(hit.key, query, number), hit) for hit in hits)
        return replace(page, hits=tuple(placed))

    def _at(self, place: Place, hit: Hit) -> Hit:
        template, form = self._profile.template, self._profile.form_page
        is_posted = template.method != "GET"
        shown_at = form.url if form and is_posted else template.fill(place.query.text, 1).url
        key = place.record or place.row
        return replace(hit, key=key, url=place.address(shown_at), key_kind=KeyKind.ID)

    async def page(self, query: Query, number: int, cursor: str | None) -> ResultPage:
        """Searches. Rows that say the same are opened at once, since only their pages differ."""
        async with self._turn():
            shown = await self._show(query, number, cursor)
            hits = []
            for hit in shown.page.hits:
                place = Place(hit.key, query, number)
                if self._goes_by_words and (hit.key in self._namesakes or not hit.title):
                    with suppress(Trouble):
                        if isinstance(found := await self._open(hit, shown), Document):
                            place = replace(place, record=self._record_key(found))
                hits.append(self._at(place, hit))
            return replace(shown.page, hits=tuple(hits))

    async def fetch(self, address: str) -> Document | NoDocument:
        """Opens the row. If that fails, it searches afresh, since a list may expire."""
        async with self._turn():
            place, first = Place.at(address), None
            if self._shown and self._shown.rows(place.row):
                with suppress(Trouble):
                    first = await self._fetch(place, address)
                    if self._is_believed(first, self._shown.rows(place.row)):
                        return first
                self._shown = None
            found = await self._fetch(place, address)
            if isinstance(first, Document) and isinstance(found, Document):
                self._shows_titles = first.text != found.text
            return found

    async def _fetch(self, place: Place, address: str) -> Document | NoDocument:
        others: list[Document] = []
        async with aclosing(self._rows_at(place)) as rows:
            async for hit, shown in rows:
                found = await self._open(hit, shown)
                if not isinstance(found, Document):
                    raise Trouble(f"the page of the row {hit.title[:80]!r} is not there")
                if not self._goes_by_words:
                    return replace(found, key=place.row, url=address)
                key = self._record_key(found)
                found = replace(found, key=key, url=replace(place, record=key).address(address))
                if place.record in (None, key):
                    return found
                others.append(found)
        is_alone = len(others) == 1 and place.row not in self._namesakes
        if is_alone and self._layout.record_label not in others[0].fields:
            return replace(others[0], key=place.record or "", url=address)  # it was edited
        raise Trouble(f"the results at {address.partition('#')[0][:200]} no longer have its row")

    def _record_key(self, page: Document) -> str:
        said = page.text or page.response.sha256
        value = page.fields.get(self._layout.record_label or "")
        return value if value and isinstance(value, str) else digest_of(said)

    def _is_believed(self, found: Document | NoDocument, rows: Sequence[Hit]) -> bool:
        if not (isinstance(found, Document) and rows and self._shows_titles):
            return True
        word = max(filter(str.isascii, split_words(rows[0].title)), key=len, default="")
        return word.encode() in found.response.body.lower()

    async def _open(self, hit: Hit, shown: _Shown) -> Document | NoDocument:
        request = await request_to_open(hit.url or "", shown.page.response, self._profile)
        return await self._open_link(hit.url or "", hit.title, request)

    async def _rows_at(self, place: Place) -> AsyncGenerator[tuple[Hit, _Shown], None]:
        """Yields the rows with that key, each while its page is the site's latest."""
        tried: set[tuple[Query, int]] = set()
        while True:
            query, numbers = self._seen.get(place.row, (place.query, ()))
            pages = [(place.query, place.page), *((query, number) for number in numbers)]
            if untried := [page for page in pages if page not in tried]:
                tried.add(untried[-1])
                shown = await self._go_to(*untried[-1])
                for hit in shown.rows(place.row):
                    yield hit, shown
            elif place.query in self._read_out:
                return
            else:
                self._shown = None
                await self._go_to(place.query, None)
                self._read_out.add(place.query)

    async def _go_to(self, query: Query, number: int | None) -> _Shown:
        """Makes that page, or else the last, the site's latest."""
        shown = self._shown if self._shown and self._shown.query == query else None
        if shown and shown.number == number:
            return shown
        if number and self._profile.paging.jump:
            return await self._show(query, number, None)
        if shown is None or (number and shown.number > number):
            shown = await self._show(query, 1, None)
        while shown.number != number and shown.page.ending is Ending.MORE:
            shown = await self._show(query, shown.number + 1, shown.page.cursor)
        return shown

    async def _show(self, query: Query, number: int, cursor: str | None) -> _Shown:
        self._shown = None
        self._shown = shown = _Shown(query, number, await self._search(query, number, cursor))
        for key, times in Counter(hit.key for hit in shown.page.hits).items():
            latest, numbers = self._seen.get(key, (query, ()))
            others = tuple(n for n in numbers if n != number) if latest == query else ()
            self._seen[key] = query, (*others, number)
            if times > 1 or others:
                self._namesakes.add(key)
        return shown

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        with self._gate.waiting():
            await self._lock.acquire()
        try:
            yield
        finally:
            self._lock.release()


async def request_to_open(link: str, results: Response, profile: SiteProfile) -> Request:
    assert profile.list_layout is not None
    return await parsed(results, request_for_link, results, profile.list_layout, link)
