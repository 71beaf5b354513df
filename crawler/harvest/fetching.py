"""Works through the queue of documents to fetch, several at once."""

import logging
from collections import deque
from contextlib import suppress
from dataclasses import replace

import trio

from crawler.errors import Blocked, Disallowed, Refused, Trouble
from crawler.harvest.attachments import FileFetcher
from crawler.harvest.health.fetching import DocumentHealth
from crawler.harvest.health.pages import FetchedPage, Judged
from crawler.harvest.late_parts import LateParts
from crawler.harvest.layouts.keeper import LayoutKeeper
from crawler.harvest.saving import DocumentSaver
from crawler.harvest.scans import ScanQueue
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.fetch import Fetch
from crawler.harvest.state.lacks import FAILURES, Lack
from crawler.reading.file_types import WEB_PAGES, file_name
from crawler.source import Content, Document, NoDocument, can_be_fetched, opens_from_list
from crawler.store import history
from crawler.store.schema import HELD, DocumentState
from crawler.web.gate import Gate, Halted
from crawler.web.pacing import AT_ONCE

log = logging.getLogger(__name__)

ATTEMPTS = 3  # in one run, each with the retries of a request
RETRY_SECONDS = 300
COMPARING_SECONDS = 15  # that the first page waits for others; eight take 8 s at the usual rate


class FetchQueue:
    def __init__(
        self, crawl: Crawl, saver: DocumentSaver, gate: Gate, nursery: trio.Nursery
    ) -> None:
        self._crawl, self._saver, self._gate, self._nursery = crawl, saver, gate, nursery
        self._health = DocumentHealth(crawl, saver.stubs)
        self._scans = ScanQueue(crawl, gate, nursery)
        self._files = FileFetcher(crawl, self._scans.read_now)
        self._late, self._layout = LateParts(crawl), LayoutKeeper(crawl)
        self.omissions = self._late.omissions
        self._pages_coming = 0
        self._page_came = trio.Event()
        self._most = crawl.settings.max_documents
        self._queue: deque[Fetch] = deque()
        self._later: deque[tuple[float, Fetch]] = deque()
        self._snippets_tried: set[int] = set()
        self._running = 0
        self._progressed = trio.Event()
        self.blocked: Blocked | None = None

    @property
    def backlog(self) -> int:
        return len(self._queue) + self._running

    @property
    def undecided(self) -> int:
        return self._health.undecided + self._saver.undecided

    async def load(self) -> None:
        crawl, documents = self._crawl, self._crawl.documents
        documents.unconfirmed_files = await crawl.read(history.with_unconfirmed_files)
        documents.unopened_archives = await crawl.read(history.with_unopened_archives)
        if started := crawl.progress.round_started_at:
            documents.checked_files = await crawl.read(history.with_files_checked, started)
        await self._layout.load()
        rows = await crawl.read(history.unfetched)
        crawl.take_links()  # they are among the rows
        for row in rows:
            if row.state == DocumentState.PENDING:
                self.add(Fetch.of(row))
            else:
                self._retry_later(Fetch.of(row))
        await self._scans.load()
        await self._late.load()

    def add(self, fetch: Fetch) -> None:
        self._queue.append(fetch)

    async def catch_up(self, backlog: int) -> None:
        """Starts what is queued, and waits until no more than `backlog` is left."""
        self._queue += self._crawl.take_links()
        while self._later and self._later[0][0] <= trio.current_time():
            self.add(self._later.popleft()[1])
        if self._queue and opens_from_list(self._queue[-1].url):
            backlog = 0
        self._start_more()
        while self._running and (self.backlog > backlog or self._layout.has_new_stale):
            with self._gate.waiting():
                await self._progressed.wait()
        if self._gate.closed:
            raise Halted
        if self._layout.has_new_stale:
            await self._layout.correct_stored(self._unsettled())

    async def settle_layout(self) -> None:
        """Leaves the stored documents as the latest layout reads them. It sends nothing."""
        while self._running:
            await self._progressed.wait()
        await self._layout.finish(self._unsettled())

    def _unsettled(self) -> set[int]:
        """Returns the documents that are going to be revised from rows that were read earlier."""
        rewritten = (stored.number for stored, _ in self._saver.unsettled.rewritten)
        return {*self._saver.stubs.waiting, *self._crawl.documents.awaiting_ocr, *rewritten}

    async def finish(self, retry: bool) -> bool:
        """Leaves nothing undecided. Returns whether there was anything to do."""
        self._queue += self._crawl.take_links()
        if retry:
            self._queue += (fetch for _, fetch in self._later)
            self._later.clear()
        busy = bool(self.backlog or self.undecided or self._crawl.documents.awaiting_ocr) or (
            retry
            and (
                await self._retry_files()
                or await self.fetch_late_parts()
                or await self._fetch_snippets()
            )
        )
        await self.catch_up(0)
        await self._act_on(await self._health.judge_undecided())
        await self._saver.save_deferred(may_wait=False)
        await self._queue_scans()
        await self._scans.finish()
        await self._crawl.commit()
        return busy

    async def _retry_files(self) -> bool:
        """Once a run for each document of which a file or a part failed. Says if there was any."""
        documents = self._crawl.documents
        wanted = documents.unconfirmed_files.union(*(documents.lacks[lack] for lack in FAILURES))
        untried = sorted(wanted - self._snippets_tried)
        self._snippets_tried.update(untried)
        for number in untried:
            self.add(Fetch.of(await self._crawl.stored(number)))
            await self.catch_up(AT_ONCE)
        return bool(untried)

    async def fetch_late_parts(self) -> bool:
        """Fetches again those that were stored before a part was known. Says if there were any."""
        due = sorted(self._late.lacking - self._late.revisited)
        for number in due:
            self._late.revisited.add(number)
            fetch = Fetch.of(await self._crawl.stored(number))
            self._queue.appendleft(fetch)  # ahead of any that the limit of documents holds back
            await self.catch_up(AT_ONCE)
        return bool(due)

    async def _fetch_snippets(self) -> bool:
        """Fetches the links of snippets for as long as that brings their text. Says if it did."""
        crawl, documents = self._crawl, self._crawl.documents
        before = documents.count(DocumentState.SNIPPET)
        if not (documents.lacks[Lack.TEASER] or (before and crawl.rules.links_have_more)):
            return False
        linked = await crawl.read(history.snippets_with_links)
        untried = [number for number in linked if number not in self._snippets_tried]
        self._snippets_tried.update(untried)
        for start in range(0, len(untried), AT_ONCE):
            left = documents.count(DocumentState.SNIPPET)
            for number in untried[start : start + AT_ONCE]:
                if can_be_fetched((stored := await crawl.stored(number)).url):
                    self.add(Fetch.of(stored))
            await self.catch_up(0)
            if documents.count(DocumentState.SNIPPET) == left:
                break
        return documents.count(DocumentState.SNIPPET) < before

    def _start_more(self) -> None:
        while self._queue and self._running < AT_ONCE and not self._gate.closed:
            expected = self._crawl.documents.held + self._running + self.undecided
            is_held = self._queue[0].number in self._late.lacking
            if self._most is not None and expected >= self._most and not is_held:
                return
            self._running += 1
            self._nursery.start_soon(self._run, self._queue.popleft())

    async def _run(self, fetch: Fetch) -> None:
        try:
            with suppress(Halted):
                async with self._scans.leaving_alone(fetch):
                    await self._fetch(fetch)
            await self._crawl.commit_soon()
        except Blocked as blocked:
            self.blocked = self.blocked or blocked
            self._gate.close()
        self._running -= 1
        self._start_more()
        self._progressed.set()
        self._progressed = trio.Event()

    async def _fetch(self, fetch: Fetch) -> None:
        crawl = self._crawl
        if fetch.stored is None and crawl.documents.state_of(fetch.number) is DocumentState.GONE:
            fetch = Fetch.of(await crawl.stored(fetch.number))
        held = fetch.stored if fetch.stored and fetch.stored.state != DocumentState.GONE else None
        sent, revision = trio.current_time(), self._layout.revision
        try:
            found = await self._fetch_page(fetch, held)
        except Trouble as trouble:
            await self._fail(fetch, trouble, not isinstance(trouble, Refused | Disallowed))
            return
        if isinstance(found, Document):
            found = await self._files.with_ocr(fetch, found)
        if isinstance(found, Document) and found.missing_part:
            crawl.note_trouble("document", Trouble(found.missing_part))
            if held and held.state in HELD:  # less must not replace what is stored
                self._saver.fail(fetch, found.missing_part)
                return
        if isinstance(found, Document) and held and _loses_text(held, found):
            cause = f"{fetch.url[:200]} now gives no text, so its stored text is kept"
            await self._fail(fetch, Trouble(cause, found.response), False)
        elif isinstance(found, Document):
            found = await self._files.complete(fetch, await self._compared(fetch, found, revision))
            await self._act_on(await self._health.judge(FetchedPage(fetch, found, sent)))
        elif self._is_only_listed(fetch):
            self._saver.mark_dead(fetch.number)
        elif fetch.stored is None:
            await self._fail(fetch, Trouble(f"{fetch.url} is not there (404 or 410)"), False)
        elif found is NoDocument.GONE and held:
            self._saver.note_missing(held)
            self._late.lacking.discard(fetch.number)
        else:
            crawl.documents.note_checked(fetch.number)

    async def _fetch_page(self, fetch: Fetch, held: history.AnyRow | None) -> Document | NoDocument:
        if fetch.content is not Content.LINKED:
            return fetch.as_record()
        crawl, etag, modified = self._crawl, None, None
        title = crawl.documents.known_title(held) if held else fetch.title
        # A 304 would keep a reading under other settings, and says nothing of the page's files.
        may_lack_parts = fetch.number in self._late.lacking
        if held and held.read_under == crawl.originals.read_under and not may_lack_parts:
            is_file = held.media_type not in WEB_PAGES and not fetch.files
            if held.file_characters is None or (is_file and not held.file_characters):
                etag, modified = held.etag, held.last_modified
        self._pages_coming += 1
        try:
            if fetch.stored is None and file_name(fetch.url):
                return await self._files.as_document(fetch)
            return await crawl.source.fetch_document(fetch.url, etag, modified, title)
        finally:
            self._pages_coming -= 1
            self._page_came.set()
            self._page_came = trio.Event()

    async def _compared(self, fetch: Fetch, page: Document, revision: int) -> Document:
        """The first pages wait for each other, since only together do they show what repeats."""
        crawl, links = self._crawl, fetch.links_with(page)
        crawl.repeats.notice(fetch.number, (crawl.source.key_of_link(n.url) for n in links))
        differs, until = self._layout.notice(fetch, page), trio.current_time() + COMPARING_SECONDS
        while self._pages_coming and trio.current_time() < until:
            if not (
                self._layout.awaits_pages(page, differs)
                or (links and not crawl.repeats.has_seen_enough)
            ):
                break
            with trio.move_on_at(until):
                await self._page_came.wait()
        return await self._layout.settled(fetch, page, revision)

    async def _act_on(self, verdicts: list[Judged]) -> None:
        for page in (judged.page for judged in verdicts if not judged.fault):
            await self._saver.save(page.fetch, page.document)
            if page.document.awaits_ocr:  # the word that found it may be on a scanned page
                page = replace(page, fetch=replace(page.fetch, word=None))
            await self._health.note_saved(page)
            await self._late.note_saved(page.fetch.number, page.document)
        await self._saver.save_deferred(may_wait=True)
        await self._queue_scans()
        for judged in verdicts:
            if judged.fault:
                page = judged.page
                await self._fail(
                    page.fetch, Trouble(judged.fault, page.document.response), True, page
                )

    async def _queue_scans(self) -> None:
        while self._saver.with_scans:
            await self._scans.add(*self._saver.with_scans.popleft())

    async def _fail(
        self, fetch: Fetch, trouble: Trouble, may_pass: bool, page: FetchedPage | None = None
    ) -> None:
        log.warning("%s: cannot fetch %s: %s", self._crawl.name, fetch.url, trouble)
        self._saver.fail(fetch, str(trouble))
        self._crawl.note_trouble("document", trouble)
        fetch.attempts += 1
        if may_pass and fetch.stored is None and fetch.attempts < ATTEMPTS:
            self._retry_later(fetch)
        await self._health.note_failure(trouble, page)
        # Many sites answer for a deleted document with an error page, or with their home page.
        is_answered = trouble.response is not None and trouble.response.status == 200
        if is_answered and fetch.attempts == ATTEMPTS and self._is_only_listed(fetch):
            self._saver.mark_dead(fetch.number)

    def _is_only_listed(self, fetch: Fetch) -> bool:
        """Whether only a listing names it, so that searches will show if it is a document."""
        is_bare = fetch.stored is None and not (fetch.title or fetch.text)
        is_shown = fetch.number in self._crawl.documents.shown_by_search
        return is_bare and not is_shown and self._crawl.has_checked_listing

    def _retry_later(self, fetch: Fetch) -> None:
        self._later.append((trio.current_time() + RETRY_SECONDS, fetch))


def _loses_text(held: history.AnyRow, found: Document) -> bool:
    """Returns whether a scan has come in place of a text, and is not the one that gave it."""
    return found.is_scan and bool(held.text) and held.text != found.text
