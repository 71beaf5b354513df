"""Searches in a tab that stays open, and answers as a plain JSON API would."""

import json
import re
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from typing import Any

from crawler.browser import shortfalls
from crawler.browser.exploring import Exploration
from crawler.browser.loaded_data import LoadedDocuments
from crawler.browser.network import check_calls
from crawler.browser.profile import AppProfile
from crawler.browser.routes import Routes
from crawler.browser.search_box import SearchBox
from crawler.browser.session import Browser
from crawler.errors import Trouble
from crawler.messages import Request, Response
from crawler.reading.list_layouts import learn_list
from crawler.reading.listing import BLOCK_PAGES, Entry, LayoutSample, Listing, Verdict
from crawler.reading.lists import ListLayout, read_list
from crawler.sandbox.pool import parsed, sandboxed
from crawler.search.discovery.layout import NONSENSE
from crawler.search.profile import Scope
from crawler.settings.site import SiteSettings
from crawler.source import can_be_fetched

PAGE_SIZE = 10  # the fewest that sites usually show, so that no more is loaded than is read
REMEMBERED_QUERIES = 50  # whose later pages may be asked for after other searches
SHORTEST_QUERY = 3  # many boxes do nothing until they hold this many letters
TRIES_FOR_MORE = 3  # a busy page can miss a scroll
_BODY = '{"typed in a tab": "{query}"}'
_QUERY, _AFTER = "typed in a tab", "after"
LOADED_DATA = "#loaded-data"  # ends the URL at which it lists the documents in the page's data


async def learn_tab_layout(explored: Exploration, settings: SiteSettings) -> ListLayout:
    blank, *samples = (
        LayoutSample(search.word, _with_routes_as_paths(search.page))
        for search in (explored.blank, *explored.found)
    )
    pins = settings.results.model_dump(exclude_defaults=True)
    if "nothing_found" in pins:
        pins["nothing"] = pins.pop("nothing_found")
    layout = await sandboxed(learn_list, samples, blank, pins)
    if layout is None:
        raise Trouble(
            f"{settings.url[:200]} answers a search in a browser, but with no list of hits that "
            "could be made out. Name them with CSS, as `hits` under [results] in a source file"
        )
    return layout


async def read_hits(page: Response, layout: ListLayout, query: str) -> Listing:
    listing = await parsed(page, read_list, _with_routes_as_paths(page), layout, query)
    entries = (replace(hit, url=hit.url and _as_route(hit.url)) for hit in listing.entries)
    return replace(listing, entries=tuple(entries))


def tab_settings(url: str, app: AppProfile) -> dict[str, Any]:
    """The source file for the API that `TabSearch` is."""
    layout, link = app.data or app.layout, app.link
    assert layout is not None
    parts = {name: name for name in ("hits", "id", "link", "title", "text", "total")}
    return {
        "url": url.partition("#")[0].partition("?")[0].replace("{query}", ""),
        "request": {"body": _BODY},
        "results": parts | {"inline": layout.inline and not link},
        "document": {"url": link} if link else {},
        "paging": {"next": "next", "cursor_parameter": _AFTER, "size": False},
    }


def is_for_tab(request: Request) -> bool:
    is_search = (request.body or "").startswith(f'{{"{_QUERY}"') or request.body == "{}"
    return is_search or request.url.endswith(LOADED_DATA)


@dataclass
class _Results:
    """What the tab has shown for one query."""

    first: Listing
    hits: dict[str, Entry] = field(default_factory=dict)  # by their links
    asked: int = 1  # the search, and each time that more were asked for
    ended: bool = False

    @property
    def lacks_hits(self) -> bool:
        total = self.first.total
        return total is not None and (total.approximate or total.count > len(self.hits))

    def take(self, listing: Listing) -> bool:
        """Says whether any were new, since "load more" leaves the others on the page."""
        before = len(self.hits)
        for entry in listing.entries:
            self.hits.setdefault(entry.url or entry.id or f"{entry.title}\n{entry.text}", entry)
        return len(self.hits) > before


class TabSearch:
    """Its pages are all of one size, however many hits the site shows at a time."""

    def __init__(self, browser: Browser, box: SearchBox, app: AppProfile) -> None:
        assert app.layout is not None
        self._browser, self._box = browser, box
        self._layout, self._standing = app.layout, app.standing
        box.hits = app.layout.hits
        box.tab.hurries = app.data is not None  # its searches ask nothing of the site
        self._results: OrderedDict[str, _Results] = OrderedDict()  # the latest last
        self._shown: str | None = None  # the query that the tab is known to show
        self._has_loaded = False
        self.loads_hits = False  # the page was seen to
        self._routes, self._word = Routes(), app.word
        self._data = LoadedDocuments(app.data) if app.data else None
        self.scope = Scope()  # the source's, once that is open

    async def send(self, request: Request) -> Response:
        if request.url.endswith(LOADED_DATA):
            return await self._list_data(request)
        sent = json.loads(request.body or "")
        text, before = sent.get(_QUERY, ""), int(sent.get(_AFTER, 0))
        wanted = before + PAGE_SIZE
        results = self._results.get(text) if before else None
        if results is None or (len(results.hits) < wanted and not results.ended):
            async with self._browser.working():
                results = await self._show(text, wanted, may_go_on=before > 0)
        hits = list(results.hits.values())
        has_more = len(hits) > wanted or not results.ended
        self._routes.compare(hit.url for hit in hits if hit.url)
        records = [self._as_record(hit, text) for hit in hits[before:wanted]]
        return _answer(request, results.first, records, text, wanted if has_more else None)

    async def _list_data(self, request: Request) -> Response:
        assert self._data is not None
        if not self._results:  # a page may load its data only for the first search
            async with self._browser.working():
                await self._show(self._word, 1, may_go_on=False)
        records = [_listed_record(entry) for entry in self._data.entries]
        return _answer(request, Listing(Verdict.HITS), records, "", None)

    def _as_record(self, hit: Entry, query: str) -> dict[str, Any]:
        listed = self._data and self._data.shown_by(hit)
        return _listed_record(listed) if listed else _record(hit, query, self._routes)

    async def _read_data(self, data: LoadedDocuments, has_hits: bool) -> None:
        network, known = self._browser.network, len(data.entries)
        await data.take(network.loaded())
        for entry in data.entries[known:]:
            network.reuse(entry.url or "")
        if has_hits and not data.entries:  # its hits would be stored again, under other keys
            raise Trouble("the page no longer loads its documents as it did")

    async def _show(self, text: str, wanted: int, may_go_on: bool) -> _Results:
        shown, self._shown = self._shown if self._box.tab.is_open else None, None
        if not (may_go_on and shown == text):
            # The way back to a late page leads through all before it, so it is not gone often.
            wanted *= 2 if may_go_on else 1
            results = _Results(await self._search(text, shown))
            results.ended = not results.take(results.first)
            self._results.pop(text, None)
            self._results[text] = results
            if len(self._results) > REMEMBERED_QUERIES:
                self._results.popitem(last=False)
        results = self._results[text]
        while not await self._has_ended(results) and len(results.hits) < wanted:
            await self._show_more(text, results)
        self._note_load()
        if self._data:
            await self._read_data(self._data, bool(results.hits))
        self._shown = text
        return results

    async def _has_ended(self, results: _Results) -> bool:
        """A list that has reached its total goes on only if a control says so."""
        if not (results.ended or results.lacks_hits) and results.first.total:
            results.ended = not await self._box.more_control(results.asked, self._excluded(results))
        return results.ended

    def _note_load(self) -> None:
        """Records what the page could not load. A later run's first load decides afresh."""
        calls, self._box.loaded = self._box.loaded, []
        if gap := shortfalls.of_load(calls):
            self.scope.omitted[shortfalls.UNLOADED] = gap
        elif calls and not self._has_loaded:
            self.scope.omitted.pop(shortfalls.UNLOADED, None)
        self._has_loaded |= bool(calls)

    async def _show_more(self, text: str, results: _Results) -> None:
        """A list that ends short of its total looks like a return limit, so it tries again."""
        refusals = self._box.refusals
        for _ in range(TRIES_FOR_MORE if results.lacks_hits else 1):
            is_changed = await self._box.more(results.asked, self._excluded(results))
            if results.lacks_hits and not is_changed:
                await self._box.tab.wait_for_change()
            if results.take(listing := await self._read(text)):
                results.asked += 1
                return
            if results.lacks_hits and listing.verdict is Verdict.UNKNOWN:
                raise Trouble(f"asking for more hits for {text[:100]!r} led away from them")
        results.ended, was_refused = True, self._box.refusals > refusals
        if results.lacks_hits:
            is_stuck = bool(await self._box.more_control(results.asked, self._excluded(results)))
        else:
            is_stuck = was_refused and not results.first.total and len(results.hits) >= PAGE_SIZE
        if is_stuck:
            self.scope.omitted[shortfalls.UNPAGED] = shortfalls.of_pager(was_refused)

    def _excluded(self, results: _Results) -> set[str]:
        return {*self._standing, *results.hits}

    async def _search(self, text: str, shown: str | None) -> Listing:
        had_hits = shown is None or bool(self._results[shown].hits)
        is_fresh = shown != text and await self._box.search(text)
        if shown == text or (had_hits and not is_fresh):
            await self._box.search(NONSENSE)  # or the last query's hits might pass for this one's
            await self._box.search(text)
        listing = await self._read(text)
        if listing.verdict is Verdict.UNKNOWN and await self._box.tab.wait_for_change():
            return await self._read(text)
        return listing

    async def _read(self, text: str) -> Listing:
        page = await self._box.tab.page()
        listing = await read_hits(page, self._layout, text)
        # A page may load each hit, only to cut a snippet from it.
        hits = {entry.url.partition("#")[0] for entry in listing.entries if entry.url}
        hits |= {link.partition("?")[0] for link in hits}
        for link in hits:
            self._browser.network.reuse(link)
        calls = [call for call in self._box.calls if call.request.url not in hits]
        self.loads_hits |= len(calls) < len(self._box.calls)
        check_calls(calls, page.url, text)
        if listing.verdict in BLOCK_PAGES:
            await self._box.check(page)
        return listing


def _with_routes_as_paths(page: Response) -> Response:
    """The readers of lists take all that follows # for a place within one page."""
    return replace(page, body=re.sub(rb'( href="[^"#]*)#(?=[/!])', rb"\1%23", page.body))


def _as_route(link: str) -> str:
    return re.sub("%23(?=[/!])", "#", link, count=1)


def _answer(
    request: Request, first: Listing, records: list[dict[str, Any]], query: str, after: int | None
) -> Response:
    body = _as_json(first, records, query, after).encode()
    return Response(request.url, 200, {"content-type": "application/json"}, body)


def _as_json(first: Listing, records: list[dict[str, Any]], query: str, after: int | None) -> str:
    if first.verdict not in (Verdict.HITS, Verdict.NOTHING):
        said = first.message or "the tab shows neither hits nor a message"
        return json.dumps({"error": "too short" if len(query) < SHORTEST_QUERY else said})
    total = first.total.count if first.total else None
    relation = "gte" if first.total and first.total.approximate else "eq"
    return json.dumps({"hits": records, "total": total, "relation": relation, "next": after})


def _listed_record(entry: Entry) -> dict[str, Any]:
    """A field that is named like one of the parts, and is something else, gets another name."""
    route = entry.url if entry.url and not can_be_fetched(entry.url) else None
    parts = {"id": entry.id or route, "link": entry.url, "title": entry.title, "text": entry.text}
    others = {
        f"{name} in the data": value
        for name, value in entry.fields.items()
        if name in parts and value and not entry.url
        if str(value).split() != (parts[name] or "").split()
    }
    return {**entry.fields, **others, **parts}


def _record(entry: Entry, query: str, routes: Routes) -> dict[str, Any]:
    link, route = entry.url, None
    if link and can_be_fetched(link):
        link = link.partition("#")[0]
    elif link:  # a link's key leaves out what follows #, so a route serves as the id
        link = route = routes.without_query(link, query)
    parts = {"id": entry.id or route, "link": link, "title": entry.title, "text": entry.text}
    return {**entry.fields, **parts}
