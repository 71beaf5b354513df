"""Reads the scans of stored documents by OCR, beside the searching and fetching.

A scan is stored first, as one that awaits OCR. So the queue is in the database, and a kill loses
only the work on the files in hand.
"""

import logging
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from weakref import WeakValueDictionary

import trio

from crawler.errors import Refused, Trouble
from crawler.harvest.attachments import with_attachments
from crawler.harvest.ocr import read_by_ocr
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.documents import key_hash
from crawler.harvest.state.fetch import Fetch
from crawler.harvest.stored_files import as_page, is_itself, own_row, with_ocr_of
from crawler.messages import Response
from crawler.sandbox.tesseract import PAGES_AT_ONCE, Tesseract, find_tesseract, language_for
from crawler.source import Attachment, Document
from crawler.store import history, responses
from crawler.store.schema import HELD, DocumentState
from crawler.web.gate import Gate, Halted

log = logging.getLogger(__name__)

MOST_IN_HAND = 32  # files that are not stored, of up to 2 MB each; any more are downloaded again


class ScanQueue:
    def __init__(
        self, crawl: Crawl, gate: Gate, nursery: trio.Nursery, is_reparse: bool = False
    ) -> None:
        self._crawl, self._documents = crawl, crawl.documents
        self._gate, self._nursery, self._is_reparse = gate, nursery, is_reparse
        self._tesseract: Tesseract | None = None
        self._has_looked, self._looking = False, trio.Lock()
        self._queue: deque[int] = deque()
        self._running = 0
        self._progressed = trio.Event()
        self._in_hand: dict[str | None, Response] = {}
        self._turns: WeakValueDictionary[int, trio.Lock] = WeakValueDictionary()
        self._tried: set[int] = set()
        self._failed: set[str | None] = set()  # the hashes of files, which are tried once a run
        self.changed: set[int] = set()

    async def load(self) -> None:
        self._crawl.progress.pending_scans = 0
        for number in await self._crawl.read(history.awaiting_ocr):
            await self.add(number)

    async def add(self, number: int, document: Document | None = None) -> None:
        """Queues a stored document. `document` has its files' responses, if they have just come."""
        waiting = self._documents.awaiting_ocr
        if self._documents.state_of(number) not in HELD or not await self.tesseract():
            self._crawl.teach_postponed(number)
        elif number not in waiting:
            for sent in _unkept(document, self._crawl.settings.keep_responses) if document else ():
                if len(self._in_hand) < MOST_IN_HAND:
                    self._in_hand[sent.sha256] = sent
            waiting.add(number)
            self._crawl.progress.pending_scans = len(waiting)
            self._queue.append(number)
            self._start_more()

    async def finish(self) -> None:
        """Waits until all are read."""
        if self._documents.awaiting_ocr:
            await self._crawl.commit_soon()  # which shows the progress
        while self._documents.awaiting_ocr:
            with self._gate.waiting():
                await self._progressed.wait()

    @asynccontextmanager
    async def leaving_alone(self, fetch: Fetch) -> AsyncIterator[None]:
        """Keeps OCR from changing a document while it is fetched again."""
        if fetch.stored is None and self._documents.state_of(fetch.number) is DocumentState.PENDING:
            yield
            return
        async with self._turns.setdefault(fetch.number, trio.Lock()):
            if fetch.stored is not None and fetch.number in self._tried:
                fetch.stored = await self._crawl.stored(fetch.number)
            yield

    async def tesseract(self) -> Tesseract | None:
        """Returns None if the user wants no OCR, or something is not installed."""
        settings = self._crawl.settings
        async with self._looking:
            if settings.ocr is not False and not self._has_looked:
                language = settings.language or self._crawl.source.findings().get("language")
                chosen = settings.ocr if isinstance(settings.ocr, str) else language_for(language)
                try:
                    self._tesseract = await find_tesseract(chosen)
                except Refused as lack:
                    self._documents.ocr_advice = str(lack)
                self._has_looked = True
        return self._tesseract

    async def read_now(self, file: Attachment, sent: Response) -> Attachment:
        """Returns the file as OCR reads it, or as it is if that cannot be done."""
        if not (tesseract := await self.tesseract()) or file.sha256 in self._failed:
            return file
        try:
            with self._gate.waiting():
                return await read_by_ocr(file, sent, tesseract)
        except Refused as failure:
            self._note_failure(file, failure)
            return file

    def _start_more(self) -> None:
        while self._queue and self._running < PAGES_AT_ONCE and not self._gate.closed:
            self._running += 1
            self._nursery.start_soon(self._run, self._queue.popleft())

    async def _run(self, number: int) -> None:
        with suppress(Halted):
            read: dict[str | None, Attachment] = {}
            while file := await self._next(number, read):
                read[file.sha256] = await self._read(file)
            await self._store(number, read)
            self._documents.awaiting_ocr.discard(number)
            self._crawl.progress.pending_scans = len(self._documents.awaiting_ocr)
            self._crawl.teach_postponed(number)
            await self._crawl.commit_soon()  # which shows the progress
            await self._crawl.commit()
        self._running -= 1
        self._start_more()
        self._progressed.set()
        self._progressed = trio.Event()

    async def _next(self, number: int, read: dict[str | None, Attachment]) -> Attachment | None:
        files = await self._crawl.read(responses.attachments_of, number)
        return next((f for f in files if f.sha256 not in read and self._is_due(f)), None)

    def _is_due(self, file: Attachment) -> bool:
        """Only `reparse` reads a file again in other languages."""
        assert self._tesseract
        is_outdated = self._is_reparse and file.ocr not in (None, self._tesseract.languages)
        return file.awaits_ocr or is_outdated

    async def _read(self, file: Attachment) -> Attachment:
        assert self._tesseract and file.sha256
        crawl, sent = self._crawl, self._in_hand.pop(file.sha256, None)
        name, languages = key_hash(crawl.source.key_of_link(file.url)), self._tesseract.languages
        if shared := await crawl.read(responses.read_by_ocr, name, file.sha256, languages):
            return shared
        sent = sent or await crawl.read_committed(responses.response_with, file.sha256)
        if sent is None and not self._is_reparse:
            try:
                found = await crawl.source.fetch_document(file.url)
                if not (isinstance(found, Document) and found.media_type == file.media_type):
                    raise Trouble("it is no longer there")
                sent = found.response
            except Trouble as trouble:
                self._note_failure(file, trouble)
        return await self.read_now(file, sent) if sent else file

    async def _store(self, number: int, read: dict[str | None, Attachment]) -> None:
        async with self._turns.setdefault(number, trio.Lock()):
            self._tried.add(number)
            held = await self._crawl.read(responses.attachments_of, number)
            sent = await self._crawl.read_committed(responses.present_rows, number)
            stored = await self._crawl.stored(number)
            own = (file.url for file in held if sent and file.sha256 == sent[0].sha256)
            page = _as_stored(stored, next(own, stored.url or ""))
            files = [with_ocr_of(read[f.sha256], f) if f.sha256 in read else f for f in held]
            if stored.state not in HELD or files == held:
                return
            for place, file in enumerate(files):
                if is_itself(file, page) and file != held[place]:
                    page = as_page(replace(file, text=file.text or page.text), page)
                    files[place] = own_row(page, file)
            changes, terms = self._documents.add_ocr(stored, with_attachments(page, files, held))
            self._crawl.note_terms(number, terms)
            self.changed.update([number] * bool(changes))

    def _note_failure(self, file: Attachment, failure: Trouble) -> None:
        cause = f"the scan at {file.url[:200]} could not be read: {failure}"
        log.warning("%s: %s", self._crawl.name, cause)
        self._failed.add(file.sha256)
        self._crawl.note_trouble("file", Trouble(cause))


def _as_stored(stored: history.AnyRow, url: str) -> Document:
    said = stored.title, stored.text, stored.media_type or "", stored.fields or {}
    unsent = Response(url, 200, {}, b"")
    return Document(url, stored.key, *said, unsent, content=Fetch.of(stored).content)


def _unkept(document: Document, are_kept: bool) -> list[Response]:
    scans = (file for file in document.attachments if file.awaits_ocr)
    sent = (document.response if is_itself(f, document) else f.response for f in scans)
    return [each for each in sent if each and (each.is_withheld or not are_kept)]
