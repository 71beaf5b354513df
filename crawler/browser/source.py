"""Opens a search source, with a browser's help where the site turns out to need one."""

import logging
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from crawler.browser import shortfalls
from crawler.browser.api_client import ApiClient
from crawler.browser.api_documents import with_documents
from crawler.browser.api_filters import widen_api
from crawler.browser.api_search import FoundSearch, searches_among_calls
from crawler.browser.data_layouts import find_documents, words_to_find
from crawler.browser.describe import api_settings, findings, printed_settings
from crawler.browser.exploring import Exploration, explore
from crawler.browser.loaded_data import MARKDOWN, LoadedDocuments, as_page, is_document_file
from crawler.browser.opened_hits import open_a_hit
from crawler.browser.page_filters import widen_page
from crawler.browser.profile import AppProfile
from crawler.browser.rendering import Renderer
from crawler.browser.search_box import SearchBox
from crawler.browser.selects import pages_after_choosing
from crawler.browser.session import Browser
from crawler.browser.tab_search import (
    LOADED_DATA,
    TabSearch,
    is_for_tab,
    learn_tab_layout,
    read_hits,
    tab_settings,
)
from crawler.errors import CrawlerError, MayNeedBrowser, PasswordRefused
from crawler.messages import Request, Response
from crawler.reading.lists import ListLayout
from crawler.reading.records import read_records
from crawler.sandbox.pool import sandboxed
from crawler.search.account import Account
from crawler.search.describe import source_file
from crawler.search.discovery.layout import NONSENSE
from crawler.search.error_messages import API_BY_HAND
from crawler.search.parameters import parameters
from crawler.search.profile import Scope, SiteProfile, hidden_by
from crawler.search.source import SearchSource, open_search_source
from crawler.settings.site import PagingSettings, RequestSettings, ResultSettings
from crawler.settings.source import SourceSettings
from crawler.source import can_be_fetched
from crawler.web.client import WebClient
from crawler.web.downloads import SizeLimit

log = logging.getLogger(__name__)

MOST_APIS = 2  # of a page's calls that are tried before its tab is used
MOST_MISSED = 1  # of the documents in a page's data that are searched for
SAVED_AS = "browser"


async def open_site(
    settings: SourceSettings, web: WebClient, saved: Mapping[str, Any] | None, account: Account
) -> SearchSource:
    """`account` has signed in."""
    site = ScriptedSite(settings, web, account)
    if saved is not None and SAVED_AS in saved:
        site.adopt(AppProfile.from_json(saved[SAVED_AS]))
    try:
        return await site.open(saved)
    except MayNeedBrowser as refusal:
        said, postscript = refusal.args[0], refusal.postscript
    try:
        if lack := site.browser.lack:
            raise CrawlerError(f"{said}. {lack}. {API_BY_HAND}")
        return await site.learn()
    except CrawlerError as error:
        error.postscript = error.postscript or postscript
        raise


def loaded_data_url(search: SearchSource) -> str | None:
    """Returns where `search.web` lists the documents in its page's data, if that holds them."""
    has_data = search.saved().get(SAVED_AS, {}).get("data")
    return search.profile.template.url + LOADED_DATA if has_data else None


class ScriptedSite:
    """All that a browser does for one source. It starts none until one is needed."""

    def __init__(self, settings: SourceSettings, web: WebClient, account: Account) -> None:
        self._settings, self._web = settings, web
        self.account, self.browser = account, Browser(settings, web)
        self._renderer = Renderer(self.browser)
        self._app: AppProfile | None = None
        self._scope = Scope()
        self._saved: dict[str, Any] = {}
        self._api: ApiClient | None = None
        self._tab: TabSearch | None = None
        self._fetched: set[int] = set()  # the hashes of documents' links

    @property
    def follows_routes(self) -> bool:
        return self._app is not None

    def adopt(self, app: AppProfile) -> None:
        self._app, self._saved = app, {SAVED_AS: app.to_json()}
        if app.api is None:
            self._api, self._tab = None, TabSearch(self.browser, self._box(), app)
        elif self._api is None or self._api.api.tokens != app.api.tokens:
            self._api = ApiClient(app.api, self._web, self._search_again)
        else:
            self._api.api = app.api

    async def open(self, saved: Mapping[str, Any] | None) -> SearchSource:
        web = self._web.through(self._send) if self._app else self._web
        settings, scope = self._search_settings(), self._scope if self._app else None
        if self._tab:
            self._tab.scope = self._scope
        source = await open_search_source(settings, web, saved, self.account, self, scope)
        if self._tab:
            self._tab.scope = source.profile.scope  # which is another, if it was saved
        return source

    async def learn(self) -> SearchSource:
        box, scope = self._box(), Scope()
        async with self.browser.working():
            explored = await explore(box, self._settings)
            in_calls = await widen_page(box, explored, self._settings, scope)
        if box.choices:
            await self.browser.leave()  # a page that remembers its answers would make no calls
            async with self.browser.working():
                explored = await explore(box, self._settings)
        app = AppProfile(box.submit, explored.found[-1].word, guess=box.guess, choices=box.choices)
        for found in (await searches_among_calls(explored))[:MOST_APIS]:
            self._scope = deepcopy(scope)  # this call may turn out to be of no use
            try:
                return await self._open_api(app, found, box, explored, in_calls)
            except PasswordRefused:
                raise
            except CrawlerError as error:
                log.debug("a call of the page's cannot be repeated: %s", error)
        log.info("the page has no API that can be called without it, so it stays open in a tab")
        self._scope = scope
        return await self._open_tab(app, box, explored)

    async def filled_in(self, response: Response, text: str) -> Response | None:
        return await self._renderer.filled_in(response, text)

    async def after_choosing(
        self, url: str, choices: Sequence[Mapping[str, str]]
    ) -> list[Response]:
        return await pages_after_choosing(self.browser, url, choices)

    def saved(self) -> dict[str, Any]:
        return self._saved

    def findings(self, found: dict[str, Any]) -> dict[str, Any]:
        return findings(found, self._app, self._settings) if self._app else found

    def source_file(self, given: Mapping[str, Any], profile: SiteProfile) -> str:
        if self._app is None:
            return source_file(given, profile)
        plain = self._api and printed_settings(given, self._settings, self._api, self._web.cookies)
        return source_file(plain, profile) if plain else source_file(given, None)

    async def _open_tab(
        self, app: AppProfile, box: SearchBox, explored: Exploration
    ) -> SearchSource:
        settings, link = self._settings, None
        layout = await learn_tab_layout(explored, settings)
        listing = await read_hits(explored.found[-1].page, layout, app.word)
        rows = [replace(row, fields={**row.fields, "title": row.title}) for row in listing.entries]
        if data := await self._loaded_documents(box, explored, layout):
            rows = [data.shown_by(hit) or hit for hit in listing.entries]
        if not (settings.document.url or settings.results.inline or any(r.url for r in rows)):
            async with self.browser.working():
                await box.search(app.word)
                controls = await box.tab.controls()
                hit = await open_a_hit(box, app.word, rows, explored.usual_words)
            link = hit.link(None) if hit and hit.has_more else None
            if not link and (omission := shortfalls.of_rows(rows, controls, hit)):
                self._scope.omitted[shortfalls.UNOPENED] = omission
        await self.browser.leave()  # its tab is in no known state
        app = replace(app, layout=layout, standing=explored.standing, link=link)
        self.adopt(replace(app, data=data.layout if data else None))
        return await self.open(None)

    async def _loaded_documents(
        self, box: SearchBox, explored: Exploration, layout: ListLayout
    ) -> LoadedDocuments | None:
        """Returns the documents in the page's data, if they are those that its search shows.

        A page may show only a part of its data, such as one category, so some are searched for.
        """
        settings, network = self._settings, self.browser.network
        is_chosen = settings.results.model_fields_set - {"hits"} or settings.document.url
        asks_site = any(c.carries(NONSENSE) and not c.is_page for c in explored.blank.calls)
        if is_chosen or asks_site or self._scope.kept or not settings.listings:
            return None
        shown = [await read_hits(each.page, layout, each.word) for each in explored.found]
        hits = [hit for listing in shown for hit in listing.entries]
        if not (hits and (data := await find_documents(explored.files, hits, layout.inline))):
            return None
        missed = 0
        async with self.browser.working():
            for word, entry in words_to_find(data.entries):
                await box.search(word)
                listing = await read_hits(await box.tab.page(), layout, word)
                missed += not any(data.shown_by(hit) is entry for hit in listing.entries)
        if missed > MOST_MISSED:
            return None
        for entry in data.entries:
            network.reuse(entry.url or "")
        return data

    async def _open_api(
        self,
        app: AppProfile,
        found: FoundSearch,
        box: SearchBox,
        explored: Exploration,
        in_calls: dict[str, set[str]],
    ) -> SearchSource:
        scope, hit = self._scope, None
        if found.layout:
            listing = await sandboxed(read_records, found.response, found.layout, found.word)
            async with self.browser.working():
                hit = await open_a_hit(box, found.word, listing.entries, explored.usual_words)
        await self.browser.leave()
        self._api = None
        self.adopt(replace(app, api=found.api))
        client = self._api
        assert client is not None
        client.take_tokens([found.request, *(call.request for call in box.calls)])
        if hit and found.layout:
            client.api = await with_documents(client, hit, found.layout.id)
            is_reached = client.api.pins.get("document") or self._settings.document.url
            if hit.has_more and not (is_reached or self._settings.results.inline):
                scope.omitted[shortfalls.UNOPENED] = shortfalls.OPENS_BY_SCRIPT
        of_page = dict(scope.omitted)
        self.adopt(replace(app, api=await widen_api(client, found, self._settings.url, scope)))
        sent = parameters(found.request)
        opened = " ".join(sent.get(name, "") for name in scope.widened)
        for name, values in in_calls.items():
            part = hidden_by(name)
            if scope.omitted.get(part) is of_page.get(part) and any(v in opened for v in values):
                scope.omitted.pop(part, None)  # the API shows all that the page's control cannot
        for url in found.others:
            scope.leave_out(
                f"the hits of the page's second search at {url[:200]}",
                "Copy that request as cURL, and harvest it as a source of its own",
            )
        source = await self.open(None)
        widest = {value for name in box.choices for value in in_calls[name]}
        scope.kept = {name: value for name, value in scope.kept.items() if value not in widest}
        return source

    async def _send(self, request: Request, limit: SizeLimit | None) -> Response:
        if self._tab and is_for_tab(request):
            return await self._tab.send(request)
        if not can_be_fetched(request.url) and not (self._api and self._api.call_for(request.url)):
            return await self._renderer.route(request.url)
        if (response := self._as_loaded(request)) is None:
            response = await (self._api or self._web).send(request, limit)
            if self._tab and self._tab.loads_hits:
                self.browser.network.share(response)
        data = self._app and self._app.data
        is_listed = data and data.extension in MARKDOWN and is_document_file(data, request.url)
        if is_listed and response.status == 200 and "html" not in response.content_type:
            return await sandboxed(as_page, response)
        return response

    def _as_loaded(self, request: Request) -> Response | None:
        """Returns a document that the page has loaded. One that is asked for again is sent for."""
        if not self._tab or (link := hash(request.url)) in self._fetched:
            return None
        self._fetched.add(link)
        return self.browser.network.cached(request)

    async def _search_again(self) -> list[Request]:
        assert self._app is not None
        await self.browser.leave()  # a new one has no stale token in its storage
        self.browser.network.expire_data()
        box = self._box()
        async with self.browser.working():
            await box.search(self._app.word)
        await self.browser.leave()
        return [call.request for call in box.calls]

    def _box(self) -> SearchBox:
        submit = self._app.submit if self._app else "typing"
        box = SearchBox(self.browser, self._settings, self.account, submit)
        box.guess = self._app.guess if self._app else None
        box.choices = dict(self._app.choices) if self._app else {}
        return box

    def _search_settings(self) -> SourceSettings:
        """The user's, as if they had given the API."""
        own, app = self._settings, self._app
        if app is None:
            return own
        if app.layout:
            found = tab_settings(own.url, app)
        else:
            assert app.api is not None
            found = api_settings(own.model_dump(exclude_defaults=True), app.api)
        changes = {
            "url": found["url"],
            "seed_words": [app.word, *own.seed_words],
            "request": RequestSettings.model_construct(**found["request"]),
            "results": ResultSettings.model_construct(**found.get("results", {})),
            "paging": PagingSettings.model_construct(**found.get("paging", {})),
            "document": own.document.model_copy(update=found.get("document", {})),
        }
        return own.model_copy(update=changes)
