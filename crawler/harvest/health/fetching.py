"""Checks that fetched pages are the documents, and raises Blocked where they have ceased to be."""

from contextlib import suppress
from functools import partial

import trio

from crawler.errors import Blocked, Trouble
from crawler.harvest.health.cut_texts import EVERY, CutTexts, Sign
from crawler.harvest.health.pages import SAME_PAGE, WRONG_PAGE, FetchedPage, Judged, PageJudge
from crawler.harvest.health.stubs import Stubs
from crawler.harvest.likeness import resembles, words_of
from crawler.harvest.state.crawl import Crawl
from crawler.source import Document
from crawler.store import history
from crawler.store.schema import DocumentState

FAILURES_IN_A_ROW = 8
FAILURES_WITH_NOTHING_HELD = 24
KNOWN_DOCUMENTS = 3
WITHHELD_IN_A_ROW = 24  # where a third of the pages are for subscribers, this never comes by chance
WAY_IN = "Wait for the site's limit to pass, or give an account under [sign_in]"


class DocumentHealth:
    def __init__(self, crawl: Crawl, stubs: Stubs) -> None:
        self._crawl, self._stubs = crawl, stubs
        self._judge = PageJudge()
        settings = crawl.settings
        self._cut_texts = CutTexts([], may_be_every=settings.document.text is None)
        self._stub_bodies: set[frozenset[str]] = set()
        self._failures = self._withheld = 0  # each in a row
        self._checking = trio.Lock()

    @property
    def undecided(self) -> int:
        return len(self._judge)

    async def judge(self, page: FetchedPage) -> list[Judged]:
        """Returns the pages that can now be decided. This one may have to wait for later ones."""
        verdicts = self._judge.judge(page, trio.current_time())
        return [Judged(each.page) if await self._is_stub(each) else each for each in verdicts]

    async def judge_undecided(self) -> list[Judged]:
        if self.undecided:
            await self._check(Trouble(SAME_PAGE))
        return self._judge.release()

    async def note_saved(self, page: FetchedPage) -> None:
        """Marks a first fetch as a snippet, if it bears the sign of a teaser."""
        crawl, fetch, self._failures = self._crawl, page.fetch, 0
        if fetch.stored is not None or page.document.lacks_a_file:
            return
        record = page.record
        if new := self._cut_texts.notice(record, fetch.word):
            await crawl.mark_as_snippets(DocumentState.FETCHED, partial(_bears, new), str(new))
        if not (sign := self._cut_texts.sign_on(record)):
            self._withheld = 0
            return
        if crawl.documents.state_of(fetch.number) is DocumentState.FETCHED:
            crawl.documents.mark_as_snippet(fetch.number, str(sign))
        if sign.kind != EVERY:  # such pages are all that the site has, and worth keeping
            self._count_withheld(str(sign), page.document)

    async def note_failure(self, trouble: Trouble, page: FetchedPage | None) -> None:
        self._failures += 1
        if self._failures % FAILURES_IN_A_ROW == 0:
            await self._check(trouble)
        if page and page.fetch.attempts == 1 and str(trouble) == WRONG_PAGE:
            self._count_withheld(f"{WRONG_PAGE}: {page.document.title!r}", page.document)

    async def _is_stub(self, judged: Judged) -> bool:
        """Entries with one body are real only if documents with bodies of their own still come."""
        page = judged.page
        if judged.fault != SAME_PAGE or page.document.text is None or not _could_be_a_stub(page):
            return False
        if page.body not in self._stub_bodies:
            await self._check(Trouble(SAME_PAGE, page.document.response))
            self._stub_bodies.add(page.body)
        return True

    def _count_withheld(self, evidence: str, document: Document) -> None:
        self._withheld += 1
        if self._withheld >= WITHHELD_IN_A_ROW:
            cause = f"the last {self._withheld} documents were withheld: {evidence}. {WAY_IN}"
            raise Blocked(cause, document.response)

    async def _check(self, trouble: Trouble) -> None:
        """Fetches documents that came whole before, and raises Blocked if none does now."""
        crawl = self._crawl
        async with self._checking:
            known = await crawl.read(history.last_fetched, KNOWN_DOCUMENTS)
            for row in known:
                with suppress(Trouble):
                    found = await crawl.source.fetch_document(row.url)
                    if not isinstance(found, Document):
                        continue
                    before = words_of(row.text, row.title)
                    is_waiting = row.number in self._stubs.waiting
                    is_waiting |= self._judge.waits_with_own_body(row.number)
                    may_be_edited = is_waiting and found.title == row.title
                    if may_be_edited or not before or resembles(before, words_of(found.text or "")):
                        return
            if known or (self._failures >= FAILURES_WITH_NOTHING_HELD and not crawl.documents.held):
                raise Blocked(f"documents cannot be fetched: {trouble}", trouble.response)


def _bears(sign: Sign, stored: history.AnyRow) -> bool:
    """A length or a last line is of the whole text, which a page with files is not."""
    return (sign.kind == EVERY or not stored.file_characters) and sign.marks(stored)


def _could_be_a_stub(page: FetchedPage) -> bool:
    """Whether the page, title and all, says what its hit did."""
    fetch, document = page.fetch, page.document
    said = words_of(f"{fetch.title} {fetch.text}")
    return resembles(said, words_of(f"{document.title} {document.text}")) or (
        bool(fetch.title) and (fetch.title, said) == (document.title, set())
    )
