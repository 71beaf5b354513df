"""A look at a source that stores nothing."""

from contextlib import suppress
from typing import Any

from crawler.errors import Trouble
from crawler.harvest.connect import connect
from crawler.harvest.opening import open_search
from crawler.query import Query
from crawler.search.results import Content, Document, Hit, ResultPage
from crawler.search.search import Search
from crawler.search.source_file import source_file
from crawler.settings.load import LoadedSource

SHOWN_HITS = 5
SHOWN_CHARACTERS = 200


async def probe_source(source: LoadedSource) -> dict[str, Any]:
    async with connect(source) as web:
        search = await open_search(source.settings, web)
        query, page = _fullest(search)
        report = search.findings()
        report["query_sessions"], report["query"] = len(search.probes), query.text
        report["total"] = page.total.count if page.total else None
        report["sample"] = [_shown(hit) for hit in page.hits[:SHOWN_HITS]]
        report["document"] = await _first_document(search, page)
    if page.hits[0].content is Content.LINKED and report["document"] is None:
        report["doubts"].append("The first hit's link led to no text that could be read.")
    return report | {"source_file": source_file(source.stored(), search.recipe)}


def _fullest(search: Search) -> tuple[Query, ResultPage]:
    firsts = [(query, page) for query, number, page in search.probes if number == 1]
    return max(firsts, key=lambda pair: len(pair[1].hits))


def _shown(hit: Hit) -> dict[str, Any]:
    return {"key": hit.key, "url": hit.url, "title": hit.title, "text": hit.text[:SHOWN_CHARACTERS]}


async def _first_document(search: Search, page: ResultPage) -> dict[str, Any] | None:
    hit = page.hits[0]
    if hit.content is Content.LINKED and hit.url:
        with suppress(Trouble):
            document = await search.document(hit.url)
            if isinstance(document, Document) and document.text:
                return {"title": document.title, "text": document.text[:SHOWN_CHARACTERS]}
    return None
