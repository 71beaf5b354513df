"""Has each response of a preview copied, and its selectors checked by the harvest's readers."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from crawler.errors import Refused, Trouble
from crawler.kinds import open_source
from crawler.messages import Response
from crawler.preview.copies.data import copy_data, copy_record
from crawler.preview.copies.values import PageCopy, Reading, Within
from crawler.preview.copies.web_pages import copy_document, copy_results
from crawler.preview.values import Preview, SampledDocument, ShownHit, ShownResponse
from crawler.reading.data import format_of
from crawler.reading.documents import DocumentSelectors, read_document
from crawler.reading.file_types import WEB_PAGES, media_type_of
from crawler.sandbox.pool import parsed, sandboxed
from crawler.settings.site import SignInSettings
from crawler.settings.source import SourceSettings
from crawler.source import Hit, Source
from crawler.text_formats import as_text
from crawler.web.client import WebClient

FURTHER_PAGES = 4  # of one document that are shown
CHECKED_HITS = 20
FROM_A_TAB = "A browser drew this page. These are the hits that were read from it."
WITHHELD = "This response holds a secret, so it is not shown."


async def add_copies(
    preview: Preview, settings: SourceSettings, web: WebClient, saved: Mapping[str, Any]
) -> None:
    """Sends nothing. `web` knows the secrets to hide, and `saved` is what the source learned."""
    await _Copying(preview, settings, web, saved).run()


class _Copying:
    def __init__(
        self, preview: Preview, settings: SourceSettings, web: WebClient, saved: Mapping[str, Any]
    ) -> None:
        self._preview, self._web, self._saved = preview, web, saved
        self._settings = settings.model_copy(update={"sign_in": SignInSettings()})
        self._has_record_pages = bool(saved.get("record_page"))  # [document] reads those
        self._is_tab = bool(saved.get("browser", {}).get("layout"))
        self._pages = [d.responses[0] for d in preview.documents if self._has_own_page(d)]
        self._hits = ""  # their selector

    async def run(self) -> None:
        preview, source = self._preview, await self._open({})
        self._hits, preview.page_size = source.findings()["hits"], source.page_size
        if (results := preview.results) and not self._has_record_pages:
            hits = await _hits_of(source, results)
            readings = [Reading(hit.title, hit.text, hit.fields) for hit in hits]
            preview.hits = [ShownHit(h.url, r) for h, r in zip(hits, readings, strict=True)]
            preview.shown_results = await self._results(results, readings)
        preview.shown = [await self._document(each) for each in preview.documents]
        shown = [preview.shown_results, *(each[0] for each in preview.shown)]
        copies = [each.copy for each in shown if each and each.copy]
        preview.checks = {
            Within.DOCUMENT: await self._on_pages(_selectors(copies, Within.DOCUMENT)),
            Within.HIT: await self._on_hits(_selectors(copies, Within.HIT)),
            Within.RESULTS: {s: [[v] for v in vs] for c in copies for s, vs in c.lists.items()},
        }

    async def _open(self, fields: Mapping[str, str]) -> Source:
        results = self._settings.results
        results = results.model_copy(update={"fields": {**results.fields, **fields}})
        settings = self._settings.model_copy(update={"results": results})
        return await open_source(settings if fields else self._settings, self._web, self._saved)

    def _has_own_page(self, document: SampledDocument) -> bool:
        is_own = self._has_record_pages or not document.is_record
        first = document.responses[0]
        return is_own and not first.is_withheld and _media_type(first) in WEB_PAGES

    async def _results(self, response: Response, hits: list[Reading]) -> ShownResponse:
        if format_of(response) == "html":
            return await self._shown(copy_results, response, self._hits, hits, None)
        if not self._is_tab:
            return await self._shown(copy_data, response, self._hits, hits)
        shown = await self._shown(copy_data, response, self._saved["record_layout"]["hits"], hits)
        if shown.copy:
            shown.copy.lists.clear()  # its paths are ours, and mean nothing in a source file
        return replace(shown, note=FROM_A_TAB)

    async def _document(self, document: SampledDocument) -> list[ShownResponse]:
        first, reading = document.responses[0], document.reading
        if document.is_record and not self._has_record_pages:
            if format_of(first) == "html":
                return [await self._shown(copy_results, first, self._hits, (), reading)]
            added = list(self._settings.results.fields)
            return [await self._shown(copy_record, first, reading, added)]
        further = document.responses[1 : 1 + FURTHER_PAGES]
        shown = [await self._response(first, reading, self._pages)]
        return shown + [await self._response(each, reading, []) for each in further]

    async def _response(
        self, response: Response, reading: Reading, samples: Sequence[Response]
    ) -> ShownResponse:
        media_type = _media_type(response)
        if media_type in WEB_PAGES or response.is_withheld:
            return await self._shown(copy_document, response, reading, samples)
        if media_type.endswith(("json", "xml")) and not response.file:
            return await self._shown(copy_data, response, None, [reading])
        note = f"A file of {response.size:,} bytes ({media_type}). The row has all that was read."
        return ShownResponse(response.url, None, note)

    async def _shown(
        self, copy: Callable[..., PageCopy], response: Response, *arguments: object
    ) -> ShownResponse:
        url = self._web.credentials.hide(response.url)
        if response.file:
            return ShownResponse(url, None, "This response is too large to be shown.")
        try:
            made = None if response.is_withheld else await sandboxed(copy, response, *arguments)
        except Refused as refusal:
            return ShownResponse(url, None, f"It is not shown, since {refusal}.")
        if made is None or response.is_withheld:
            return ShownResponse(url, None, WITHHELD)
        return ShownResponse(url, made, "Only its start is shown." * made.is_cut)

    async def _on_pages(self, selectors: dict[str, str]) -> dict[str, list[list[str]]]:
        """Has each page read once, with every selector as a field."""
        given, read = DocumentSelectors(fields=selectors, drop=self._settings.document.drop), []
        for page in self._pages if selectors else ():
            fields: Mapping[str, Any] = {}
            with suppress(Refused):
                sent = page.body, page.content_type, page.url
                fields = (await parsed(page, read_document, *sent, given)).fields
            read.append(fields)
        return _values(selectors, read)

    async def _on_hits(self, selectors: dict[str, str]) -> dict[str, list[list[str]]]:
        preview, source = self._preview, await self._open(selectors)
        pages = [preview.results, *(d.responses[0] for d in preview.documents if d.is_record)]
        hits: list[Hit] = []
        for page in {page.sha256: page for page in pages if page and selectors}.values():
            hits += await _hits_of(source, page) if len(hits) < CHECKED_HITS else []
        return _values(selectors, [hit.fields for hit in hits[:CHECKED_HITS]])


async def _hits_of(source: Source, response: Response) -> list[Hit]:
    with suppress(Trouble):
        return [hit for _, hit in await source.read_hits(response)]
    return []


def _media_type(response: Response) -> str:
    return media_type_of(response.body, response.content_type)


def _selectors(copies: Sequence[PageCopy], within: Within) -> dict[str, str]:
    """Returns each under a name that no field of a site has."""
    parts = (part for copy in copies for part in copy.parts if part.within is within)
    found = dict.fromkeys(selector for part in parts for selector in part.selectors)
    return {f"\0{number}": selector for number, selector in enumerate(found)}


def _values(
    selectors: Mapping[str, str], read: Sequence[Mapping[str, Any]]
) -> dict[str, list[list[str]]]:
    def listed(value: Any) -> list[str]:
        return list(filter(None, map(as_text, value if isinstance(value, list) else [value])))

    return {css: [listed(fields.get(name)) for fields in read] for name, css in selectors.items()}
