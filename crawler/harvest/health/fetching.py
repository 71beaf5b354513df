"""Checks that fetched pages are the documents, and raises Blocked where they have ceased to be."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import trio

from crawler.errors import Blocked, Trouble
from crawler.harvest.health.cut_texts import EVERY, CutTexts, Sign, lacks_word
from crawler.harvest.health.soft_errors import HitWords, SoftErrorDetector, WrongPages
from crawler.harvest.likeness import resembles, words_of
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.documents import Fetch
from crawler.source import Content, Document
from crawler.store import history
from crawler.store.schema import DocumentState

FAILURES_IN_A_ROW = 8
FAILURES_WITH_NOTHING_HELD = 24
KNOWN_DOCUMENTS = 3
WITHHELD_IN_A_ROW = 24  # where a third of the pages are for subscribers, this never comes by chance
SAME_PAGE = "different documents answer with one and the same page"
WRONG_PAGE = "its page shows nothing of what its hit did, as a block page or an error page would"
WAY_IN = "Wait for the site's limit to pass, or give an account under [sign_in]"


@dataclass(frozen=True)
class FetchedPage:
    fetch: Fetch
    document: Document
    sent: float  # when it was asked for, on trio's clock


@dataclass(frozen=True)
class Judged:
    page: FetchedPage
    fault: str | None = None  # why it is not the document


class DocumentHealth:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._wrong_pages: WrongPages[FetchedPage] = WrongPages()
        self._soft_errors: SoftErrorDetector[FetchedPage] = SoftErrorDetector()
        settings = crawl.settings
        self._cut_texts = CutTexts([], may_be_every=settings.document.text is None)
        self._hit_words = HitWords()
        self._stub_bodies: set[frozenset[str]] = set()
        self._failures = self._withheld = 0  # each in a row
        self._checking = trio.Lock()

    @property
    def undecided(self) -> int:
        return len(self._wrong_pages) + len(self._soft_errors)

    async def judge(self, page: FetchedPage) -> list[Judged]:
        """The pages that can now be decided. This one may have to wait for later ones."""
        fetch, document = page.fetch, page.document
        if document.lacks_a_file or document.content is not Content.LINKED:
            return [Judged(page)]  # a block page has no files of its own, and a record no page
        is_web_page = document.text is not None and "html" in document.media_type
        if fetch.stored is not None or not is_web_page:
            return await self._compare_with_others([page])
        shown = self._hit_words.are_shown(
            fetch.title, fetch.text, f"{document.title} {document.whole_text}"
        )
        if shown is None:
            return await self._compare_with_others([page])
        has_word = (
            not shown and fetch.word is not None and not lacks_word(_record(page), fetch.word)
        )
        passed, wrong = self._wrong_pages.judge(page, shown, has_word)
        return await self._compare_with_others(passed) + [Judged(p, WRONG_PAGE) for p in wrong]

    async def judge_undecided(self) -> list[Judged]:
        judged = await self._compare_with_others(self._wrong_pages.release())
        if self._soft_errors:
            await self._check(Trouble(SAME_PAGE))
        return judged + list(map(Judged, self._soft_errors.release()))

    async def note_saved(self, page: FetchedPage) -> None:
        """Marks a first fetch as a snippet, if it bears the sign of a teaser."""
        crawl, fetch, self._failures = self._crawl, page.fetch, 0
        if fetch.stored is not None or page.document.lacks_a_file:
            return
        record = _record(page)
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

    async def _compare_with_others(self, pages: list[FetchedPage]) -> list[Judged]:
        return [judged for page in pages for judged in await self._compare(page)]

    async def _compare(self, page: FetchedPage) -> list[Judged]:
        fetch, document = page.fetch, page.document
        if document.text is None:  # no text must not replace a good one
            return [Judged(page, SAME_PAGE if fetch.stored and fetch.stored.text else None)]
        expected = words_of(fetch.text, fetch.title)
        genuine, alike = self._soft_errors.judge(
            page, expected, _body_of(page), page.sent, trio.current_time()
        )
        stubs = list(filter(_could_be_a_stub, alike))
        # Entries with one body are real only if documents with bodies of their own still come.
        for stub in stubs:
            if (body := frozenset(_body_of(stub))) not in self._stub_bodies:
                await self._check(Trouble(SAME_PAGE, stub.document.response))
                self._stub_bodies.add(body)
        false = [Judged(each, SAME_PAGE) for each in alike if not _could_be_a_stub(each)]
        return [*map(Judged, genuine + stubs), *false]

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
                    before = words_of(row.text, row.title)
                    if isinstance(found, Document) and (
                        not before or resembles(before, words_of(found.text or ""))
                    ):
                        return
            if known or (self._failures >= FAILURES_WITH_NOTHING_HELD and not crawl.documents.held):
                raise Blocked(f"documents cannot be fetched: {trouble}", trouble.response)


def _record(page: FetchedPage) -> Document:
    """Its files count as its text. Its tags do not, since a teaser's describe the whole."""
    text = page.document.whole_text or page.document.text
    return replace(page.document, text=text, fields=page.fetch.fields)


def _bears(sign: Sign, stored: history.AnyRow) -> bool:
    """A length or a last line is of the whole text, which a page with files is not."""
    return (sign.kind == EVERY or not stored.file_characters) and sign.marks(stored)


def _body_of(page: FetchedPage) -> set[str]:
    """Pages of codes or numbers that a listing named have only their titles to tell them apart."""
    fetch, document = page.fetch, page.document
    words = words_of(document.whole_text, document.title, fetch.title)
    return words if words or fetch.title or fetch.text else {document.title}


def _could_be_a_stub(page: FetchedPage) -> bool:
    """Whether the page, title and all, says what its hit did."""
    fetch, document = page.fetch, page.document
    said = words_of(f"{fetch.title} {fetch.text}")
    return resembles(said, words_of(f"{document.title} {document.text}")) or (
        bool(fetch.title) and (fetch.title, said) == (document.title, set())
    )
