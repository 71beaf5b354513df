"""Works through the queue of documents to fetch, several at once."""

import logging
from collections import deque
from contextlib import suppress
from dataclasses import replace

import trio

from crawler.errors import Blocked, Disallowed, Refused, Trouble
from crawler.harvest.catalog import State
from crawler.harvest.crawl import Crawl
from crawler.harvest.cut_texts import EVERY, CutTexts, lacks_word
from crawler.harvest.filing import Fetch, Filer
from crawler.harvest.lookalikes import Lookalikes, WrongPages, resembles, shows_hit, words_of
from crawler.settings.source import SourceSettings
from crawler.source import Document, Hit, NoDocument, Source, can_be_fetched
from crawler.store import history
from crawler.web.gate import Gate, Halted
from crawler.web.pacing import AT_ONCE

log = logging.getLogger(__name__)

ATTEMPTS = 3  # in one run, each with the retries of a request
RETRY_SECONDS = 300
FAILURES_IN_A_ROW = 8
FAILURES_UNWITNESSED = 24
WITNESSES = 3
WALLED_IN_A_ROW = 24  # where a third of the pages are for subscribers, this never comes by chance
SAME_PAGE = "different documents answer with one and the same page"
WRONG_PAGE = "its page shows nothing of what its hit did, as a wall or an error page would"
WAY_IN = "Wait for the site's limit to pass, or give an account under [sign_in]"


class Fetcher:
    def __init__(
        self,
        crawl: Crawl,
        search: Source,
        gate: Gate,
        nursery: trio.Nursery,
        settings: SourceSettings,
    ) -> None:
        self._crawl, self._search, self._gate, self._nursery = crawl, search, gate, nursery
        self._most = settings.max_documents
        self.filer = Filer(crawl)
        self._lookalikes: Lookalikes[tuple[Fetch, Document]] = Lookalikes()
        self._wrong_pages: WrongPages[tuple[Fetch, Document, float]] = WrongPages()
        self._cut_texts = CutTexts([], may_be_every=settings.document.text is None)
        self._walled = 0  # first fetches in a row that brought a wall or a teaser
        self._snippets_tried: set[int] = set()
        self._queue: deque[Fetch] = deque()
        self._later: deque[tuple[float, Fetch]] = deque()
        self._running = self._failures = 0
        self._progressed = trio.Event()
        self._checking = trio.Lock()
        self._stub_bodies: set[frozenset[str]] = set()
        self.missing: list[Fetch] = []  # known documents that now answer 404 or 410
        self.blocked: Blocked | None = None
        crawl.on_link = self._add_hit

    @property
    def backlog(self) -> int:
        return len(self._queue) + self._running

    @property
    def undecided(self) -> int:
        return len(self._lookalikes) + len(self._wrong_pages) + len(self.filer.deferred)

    async def load_queue(self) -> None:
        for row in await self._crawl.read(history.unfetched):
            if row.state == State.PENDING:
                self._queue.append(Fetch.of(row))
            else:
                self._retry_later(Fetch.of(row))

    def add(self, fetch: Fetch) -> None:
        self._queue.append(fetch)

    async def catch_up(self, backlog: int) -> None:
        """Starts what is queued, and waits until no more than `backlog` is left."""
        while self._later and self._later[0][0] <= trio.current_time():
            self.add(self._later.popleft()[1])
        self._start_more()
        while self._running and self.backlog > backlog:
            with self._gate.waiting():
                await self._progressed.wait()
        if self._gate.closed:
            raise Halted

    async def finish(self, retry: bool) -> bool:
        """Leaves nothing undecided. Returns whether there was anything to do."""
        if retry:
            self._queue += (fetch for _, fetch in self._later)
            self._later.clear()
        busy = bool(self.backlog or self.undecided) or (retry and await self._fetch_snippets())
        await self.catch_up(0)
        for waiting in self._wrong_pages.release():
            await self._judge(*waiting)
        if self._lookalikes:
            await self._confirm_health(Trouble(SAME_PAGE))
            for fetch, document in self._lookalikes.release():
                await self._file(fetch, document)
        await self.filer.file_deferred(may_wait=False)
        await self._crawl.journal.commit()
        return busy

    async def _fetch_snippets(self) -> bool:
        """Fetches the links of snippets for as long as that brings their text. Says if it did."""
        crawl, catalog = self._crawl, self._crawl.catalog
        before = catalog.counts[State.SNIPPET]
        if not (catalog.teasers or (before and crawl.rules.links_have_more)):
            return False
        linked = await crawl.read(history.snippets_with_links)
        untried = [number for number in linked if number not in self._snippets_tried]
        self._snippets_tried.update(untried)
        for start in range(0, len(untried), AT_ONCE):
            left = catalog.counts[State.SNIPPET]
            for number in untried[start : start + AT_ONCE]:
                if can_be_fetched((stored := await crawl.stored(number)).url):
                    self.add(Fetch.of(stored))
            await self.catch_up(0)
            if catalog.counts[State.SNIPPET] == left:
                break
        return catalog.counts[State.SNIPPET] < before

    def _add_hit(self, number: int, hit: Hit, word: str | None) -> None:
        fields = dict(hit.fields)
        self.add(Fetch(number, hit.key, hit.url or "", hit.title, hit.text, fields, word=word))

    def _start_more(self) -> None:
        while self._queue and self._running < AT_ONCE and not self._gate.closed:
            expected = self._crawl.catalog.held + self._running + self.undecided
            if self._most is not None and expected >= self._most:
                return
            self._running += 1
            self._nursery.start_soon(self._run, self._queue.popleft())

    async def _run(self, fetch: Fetch) -> None:
        try:
            with suppress(Halted):
                await self._fetch(fetch)
            await self._crawl.journal.commit_soon()
        except Blocked as blocked:
            self.blocked = self.blocked or blocked
            self._gate.close()
        self._running -= 1
        self._start_more()
        self._progressed.set()
        self._progressed = trio.Event()

    async def _fetch(self, fetch: Fetch) -> None:
        if fetch.stored is None and self._crawl.catalog.states[fetch.number] is State.GONE:
            fetch = Fetch.of(await self._crawl.stored(fetch.number))
        known = fetch.stored if fetch.stored and fetch.stored.state != State.GONE else None
        etag, modified = (known.etag, known.last_modified) if known else (None, None)
        sent = trio.current_time()
        try:
            found = await self._search.fetch_document(fetch.url, etag, modified, fetch.title)
        except Trouble as trouble:
            await self._fail(fetch, trouble, not isinstance(trouble, Refused | Disallowed))
            return
        if isinstance(found, Document):
            judge = self._judge_first_fetch if fetch.stored is None else self._judge
            await judge(fetch, found, sent)
        elif fetch.stored is None:
            await self._fail(fetch, Trouble(f"{fetch.url} is not there (404 or 410)"), False)
        elif found is NoDocument.GONE and known:
            self.missing.append(fetch)
        else:
            self._crawl.catalog.check_off(fetch.number)

    async def _judge(self, fetch: Fetch, document: Document, sent: float) -> None:
        genuine = [(fetch, document)]
        false: list[tuple[Fetch, Document]] = []
        if document.text is not None:
            expected = words_of(fetch.text, fetch.title)
            body = words_of(document.text, document.title, fetch.title)
            verdict = self._lookalikes.judge(genuine[0], expected, body, sent, trio.current_time())
            stubs: list[tuple[Fetch, Document]] = []
            for pair in verdict.alike:
                (stubs if _could_be_a_stub(*pair) else false).append(pair)
            await self._confirm_stubs(stubs)
            genuine = verdict.genuine + stubs
        elif fetch.stored and fetch.stored.text:
            genuine, false = false, genuine  # no text must not replace a good one
        for each, page in genuine:
            self._failures = 0
            await self._file(each, page)
        await self.filer.file_deferred(may_wait=True)
        for each, page in false:
            await self._fail(each, Trouble(SAME_PAGE, page.response), True)

    async def _judge_first_fetch(self, fetch: Fetch, page: Document, sent: float) -> None:
        is_shown = shows_hit(fetch.title, fetch.text, f"{page.title} {page.text}")
        if is_shown is None or page.text is None or "html" not in page.media_type:
            await self._judge(fetch, page, sent)
            return
        has_word = not is_shown and fetch.word is not None and not lacks_word(page, fetch.word)
        verdict = self._wrong_pages.judge((fetch, page, sent), is_shown, has_word)
        for genuine in verdict.genuine:
            await self._judge(*genuine)
        for each, wrong, _ in verdict.alike:
            await self._fail(each, Trouble(WRONG_PAGE, wrong.response), True)
            self._count_wall(f"{WRONG_PAGE}: {wrong.title!r}", wrong)

    async def _file(self, fetch: Fetch, page: Document) -> None:
        """Stores a page, as a snippet if it bears the sign of a teaser."""
        crawl, is_first = self._crawl, fetch.stored is None
        await self.filer.file(fetch, page)
        record = replace(page, fields=fetch.fields)
        if is_first and (new := self._cut_texts.notice(record, fetch.word)):
            await crawl.mark_as_snippets(State.FETCHED, new.marks, str(new))
        if not is_first or not (sign := self._cut_texts.sign_on(record)):
            self._walled *= not is_first
            return
        if crawl.catalog.states[fetch.number] is State.FETCHED:
            crawl.catalog.mark_as_snippet(fetch.number, str(sign))
        if sign.kind != EVERY:  # such pages are all that the site has, and worth keeping
            self._count_wall(str(sign), page)

    def _count_wall(self, evidence: str, page: Document) -> None:
        self._walled += 1
        if self._walled >= WALLED_IN_A_ROW:
            cause = f"the last {self._walled} documents were withheld: {evidence}. {WAY_IN}"
            raise Blocked(cause, page.response)

    async def _confirm_stubs(self, stubs: list[tuple[Fetch, Document]]) -> None:
        """Entries with one body are real only if documents with bodies of their own still come."""
        for fetch, page in stubs:
            body = frozenset(words_of(page.text or "", page.title, fetch.title))
            if body not in self._stub_bodies:
                await self._confirm_health(Trouble(SAME_PAGE, page.response))
                self._stub_bodies.add(body)

    async def _fail(self, fetch: Fetch, trouble: Trouble, may_pass: bool) -> None:
        log.warning("%s: cannot fetch %s: %s", self._crawl.journal.claim.name, fetch.url, trouble)
        self.filer.fail(fetch, str(trouble))
        self._crawl.journal.note_trouble("document", trouble)
        fetch.attempts += 1
        if may_pass and fetch.stored is None and fetch.attempts < ATTEMPTS:
            self._retry_later(fetch)
        self._failures += 1
        if self._failures % FAILURES_IN_A_ROW == 0:
            await self._confirm_health(trouble)

    def _retry_later(self, fetch: Fetch) -> None:
        self._later.append((trio.current_time() + RETRY_SECONDS, fetch))

    async def _confirm_health(self, trouble: Trouble) -> None:
        """Fetches documents that came whole before, and raises Blocked if none does now."""
        async with self._checking:
            witnesses = await self._crawl.read(history.last_fetched, WITNESSES)
            for row in witnesses:
                with suppress(Trouble):
                    found = await self._search.fetch_document(row.url)
                    before = words_of(row.text, row.title)
                    if isinstance(found, Document) and (
                        not before or resembles(before, words_of(found.text or ""))
                    ):
                        return
            if witnesses or (
                self._failures >= FAILURES_UNWITNESSED and not self._crawl.catalog.held
            ):
                raise Blocked(f"documents cannot be fetched: {trouble}", trouble.response)


def _could_be_a_stub(fetch: Fetch, page: Document) -> bool:
    """Whether the page, title and all, says what its hit did."""
    said = words_of(f"{fetch.title} {fetch.text}")
    return resembles(said, words_of(f"{page.title} {page.text}")) or (
        bool(fetch.title) and (fetch.title, said) == (page.title, set())
    )
