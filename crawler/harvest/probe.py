"""A look at a source that stores nothing."""

from contextlib import suppress
from typing import Any

from crawler.errors import Blocked, Trouble
from crawler.harvest.client import connect
from crawler.kinds import make_strategy, open_source
from crawler.query import Ending
from crawler.reading.terms import count_terms
from crawler.settings.load import LoadedSource
from crawler.settings.source import SourceSettings
from crawler.source import Content, Document, Hit, ResultPage, Source
from crawler.strategy.interfaces import (
    DEFAULT_SELECTOR,
    DISCOVERY,
    EntryLearner,
    PageAnswer,
    PageRequest,
)
from crawler.strategy.vocabulary import Vocabulary

SHOWN_HITS = 5
SHOWN_CHARACTERS = 200
MOST_SESSIONS = 60
MOST_FETCHES = 20
FETCHES_A_PAGE = 4


async def probe_source(loaded: LoadedSource, operators: bool) -> dict[str, Any]:
    async with connect(loaded) as web:
        source = await open_source(loaded.settings, web, None)
        firsts = [(query, page) for query, number, page in source.opening_pages if number == 1]
        query, page = max(firsts, key=lambda pair: len(pair[1].hits))
        document = await _fetch(source, page.hits[0]) if page.hits else None
        sessions = len(source.opening_pages)
        findings = source.findings()
        findings["page size"] = source.page_size
        if operators:
            tried = _OperatorTrial(loaded.settings, source)
            findings |= {k: v for k, v in (await tried.run()).items() if k not in findings}
            sessions += tried.sessions
    if page.hits and page.hits[0].content is Content.LINKED and document is None:
        findings["doubts"].append("The first hit's link led to no text that could be read.")
    return {
        "findings": findings,
        "query_sessions": sessions,
        "query": query.text,
        "total": page.total.count if page.total else None,
        "hits": [_shown(hit) for hit in page.hits[:SHOWN_HITS]],
        "first_document": document and (document.text or "")[:SHOWN_CHARACTERS],
        "source_file": source.source_file(loaded.stored()),
    }


class _OperatorTrial:
    """Runs a harvest's strategy in memory until it knows the source's operators."""

    def __init__(self, settings: SourceSettings, source: Source) -> None:
        self._source, self._vocabulary = source, Vocabulary()
        # The user's seed words would use up the sessions before any operator is tried.
        plain = settings.model_copy(update={"selector": DEFAULT_SELECTOR, "seed_words": []})
        self._strategy = make_strategy(plain, source, self._vocabulary, 0)
        self._numbers: dict[str, int] = {}
        self._fetched: set[str] = set()
        self.sessions = 0

    async def run(self) -> dict[str, Any]:
        for query, number, page in self._source.opening_pages:
            await self._observe(PageRequest(query, number, DISCOVERY), page, fetches=0)
        cursors: dict[tuple[object, int], str | None] = {}
        while self._strategy.probing and self.sessions < MOST_SESSIONS:
            if not isinstance(request := self._strategy.next_move(), PageRequest):
                break
            self.sessions += 1
            try:
                page = await self._source.page(
                    request.query, request.page, cursors.get((request.query, request.page))
                )
            except Blocked:
                raise
            except Trouble:
                self._strategy.observe(request, PageAnswer((), None, Ending.FAILED))
            else:
                cursors[request.query, request.page + 1] = page.cursor
                await self._observe(request, page, FETCHES_A_PAGE)
        return self._strategy.findings()

    async def _observe(self, request: PageRequest, page: ResultPage, fetches: int) -> None:
        known = len(self._numbers)
        numbers = [self._numbers.setdefault(hit.key, len(self._numbers)) for hit in page.hits]
        self._strategy.observe(request, PageAnswer(tuple(numbers), page.total, page.ending))
        for place, (number, hit) in enumerate(zip(numbers, page.hits, strict=True)):
            if number >= known and isinstance(self._strategy, EntryLearner):
                self._strategy.learn_entry(number, hit.fields)
            if hit.content is not Content.LINKED:
                if number >= known:
                    self._learn(number, f"{hit.title}\n{hit.text}", hit.content is Content.SNIPPET)
            elif (
                place < fetches
                and hit.key not in self._fetched
                and len(self._fetched) < MOST_FETCHES
            ):
                self._fetched.add(hit.key)
                if document := await _fetch(self._source, hit):
                    self._learn(number, f"{hit.title}\n{document.text}", partial=False)

    def _learn(self, number: int, text: str, partial: bool) -> None:
        self._strategy.learn(number, self._vocabulary.encode(count_terms(text)), partial)


async def _fetch(source: Source, hit: Hit) -> Document | None:
    if hit.content is Content.LINKED and hit.url:
        with suppress(Trouble):
            document = await source.fetch_document(hit.url)
            return document if isinstance(document, Document) and document.text else None
    return None


def _shown(hit: Hit) -> dict[str, Any]:
    return {"key": hit.key, "url": hit.url, "title": hit.title, "text": hit.text[:SHOWN_CHARACTERS]}
