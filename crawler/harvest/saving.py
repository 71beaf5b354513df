"""Decides what a fetched page is: a new document, a new version, or another's duplicate."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from crawler.errors import Trouble
from crawler.harvest.attachments import held_files, with_attachments
from crawler.harvest.health.fields import FilledFields
from crawler.harvest.health.stubs import MUCH_SHORTER, Stubs
from crawler.harvest.keys.tokens import TITLE_AND_SNIPPET
from crawler.harvest.layouts.corrections import less_left_out
from crawler.harvest.likeness import resembles, words_of
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.fetch import Fetch
from crawler.harvest.state.lacks import FAILURES, Lack
from crawler.reading.file_types import WEB_PAGES
from crawler.reading.stable_text import says_the_same
from crawler.source import Attachment, Content, Document, Hit, opens_from_list
from crawler.store.history import AnyRow
from crawler.store.schema import HELD, DocumentState
from crawler.strategy.vocabulary import DocumentTerms

MORE_TEXT = 1.2  # times a teaser, for a page to be more than that


@dataclass
class UnsettledRevisits:
    """Known documents that were fetched again, and that one page cannot decide."""

    missing: list[AnyRow] = field(default_factory=list)  # they answer 404 or 410
    rewritten: list[tuple[AnyRow, Document]] = field(default_factory=list)  # or now a block page
    unanswered: list[int] = field(default_factory=list)


class DocumentSaver:
    def __init__(self, crawl: Crawl, stubs: Stubs) -> None:
        self._crawl, self._documents, self.stubs = crawl, crawl.documents, stubs
        self.unsettled = UnsettledRevisits()
        # Pages that name as canonical a document which has yet to be fetched.
        self._deferred: list[tuple[Fetch, Document]] = []
        self.fields = FilledFields(crawl, "pages")
        self.with_scans: deque[tuple[int, Document]] = deque()  # saved, and not yet queued for OCR

    @property
    def undecided(self) -> int:
        return len(self._deferred)

    async def save(self, fetch: Fetch, document: Document, may_wait: bool = True) -> None:
        documents, document = self._documents, self._under_its_key(fetch, document)
        if fetch.stored is not None:
            await self._save_again(fetch, fetch.stored, document)
            self._note_scans(fetch.number, document)
            return
        other = self._other_holder(fetch.number, document)
        if other is not None and opens_from_list(fetch.url):
            if await self._replaces_row_of(other, fetch, document):
                return
            row = (await self._crawl.stored(other)).hit or {}
            if fetch.title and row.get("title"):  # two rows that share a page are two records
                other = documents.number_with_content(document, fetch)
        is_guessed = self._crawl.rules.key_from == TITLE_AND_SNIPPET or opens_from_list(fetch.url)
        if other is None and is_guessed:
            other = documents.number_with_content(document, fetch)
        if other is None and self._crawl.has_checked_listing:
            other = await self._holder_by_other_way(fetch, document)
        if may_wait and other is not None and documents.state_of(other) is DocumentState.PENDING:
            self._deferred.append((fetch, document))
            return
        is_duplicate = await self._is_copy_of(other, document)
        is_first = documents.state_of(fetch.number) is DocumentState.PENDING
        is_forgotten = documents.is_forgotten(other) or documents.repeats_forgotten(document, fetch)
        if is_forgotten:
            terms = documents.keep_out(fetch.number, fetch.key)
        elif is_duplicate:
            terms = documents.keep_duplicate(fetch.number, document)
        else:
            self._notice_fields(document, is_new=True)
            terms = documents.keep(fetch.number, document, fetch.title, fetch.fields)
        is_partial = is_forgotten or document.text is None or document.lacks_a_file
        if is_first and document.awaits_ocr:
            self._crawl.postpone_teaching(fetch.number, terms)
        else:
            self._teach(fetch.number, terms, is_partial, is_first)
        self._note_scans(fetch.number, document)

    async def _replaces_row_of(self, other: int, fetch: Fetch, document: Document) -> bool:
        """Revises a record whose row says something else than in an earlier round, if it is one."""
        crawl, documents = self._crawl, self._documents
        if documents.state_of(other) not in HELD or crawl.sessions.has_hit(other):
            return False
        is_first = documents.state_of(fetch.number) is DocumentState.PENDING
        self._teach(fetch.number, documents.keep_duplicate(fetch.number, document), True, is_first)
        documents.hand_over_key(fetch.key, other)
        row = Hit(fetch.key, document.url, fetch.title, fetch.text, Content.LINKED, fetch.fields)
        await crawl.queue_page(await crawl.stored(other), replace(row, files=fetch.files))
        return True

    def _note_scans(self, number: int, document: Document) -> None:
        if document.awaits_ocr:
            self.with_scans.append((number, document))

    async def save_deferred(self, may_wait: bool) -> None:
        deferred, self._deferred = self._deferred, []
        for fetch, document in deferred:
            await self.save(fetch, document, may_wait)

    def fail(self, fetch: Fetch, error: str) -> None:
        """What is stored of a document outlives any failure to fetch it again."""
        if fetch.stored is not None:
            self._documents.note_unchecked(fetch.number)
            self.unsettled.unanswered.append(fetch.number)
            return
        is_first = self._documents.state_of(fetch.number) is DocumentState.PENDING
        terms = self._documents.fail(fetch.number, error, fetch.title, fetch.text)
        self._teach(fetch.number, terms, True, is_first)

    def mark_dead(self, number: int) -> None:
        is_first = self._documents.state_of(number) is DocumentState.PENDING
        self._teach(number, self._documents.mark_dead(number), True, is_first)

    def revise(self, stored: AnyRow, document: Document, stub: str | None = None) -> None:
        """`stub` is why it must stay as it is stored, if it must."""
        self._notice_fields(document, is_new=False)
        revise: Callable[[], object] = partial(self._documents.revise, stored, document)
        if stub:
            revise = partial(self.stubs.keep_stored, stored, stub)
        is_page = document.content is Content.LINKED
        if not (is_page and self.fields.keeps_stored(stored, document.fields, revise)):
            revise()

    def _notice_fields(self, document: Document, is_new: bool) -> None:
        if document.content is Content.LINKED and document.media_type in WEB_PAGES:
            self.fields.notice([(document.key, document.fields, is_new)])

    def note_missing(self, stored: AnyRow) -> None:
        self.unsettled.missing.append(stored)

    def _under_its_key(self, fetch: Fetch, document: Document) -> Document:
        """A record's id outranks any URL, and so does a key that the harvest had to make finer."""
        if opens_from_list(fetch.url):  # its page may give a better key than its row did
            return replace(document, key=fetch.stored.key) if fetch.stored else document
        is_finer = self._crawl.rules.key_parts and fetch.key.startswith(document.key)
        if is_finer and fetch.key != document.key:
            return replace(document, key=fetch.key, url=fetch.url)
        is_link = fetch.key.startswith(("http://", "https://"))
        return document if is_link else replace(document, key=fetch.key)

    async def _save_again(self, fetch: Fetch, stored: AnyRow, document: Document) -> None:
        documents = self._documents
        has_failed = any(stored.number in documents.lacks[lack] for lack in FAILURES)
        if stored.state == DocumentState.SNIPPET and not has_failed:
            if has_more(self._crawl, stored, document):
                documents.revise(stored, document)
            else:
                documents.note_unchecked(stored.number)
        elif await self._is_copy_of(self._other_holder(stored.number, document), document):
            if stored.state in HELD:  # it has moved, and is held under its new key too
                documents.mark_gone(stored)
            else:
                documents.note_checked(stored.number)
        elif stored.state in HELD:
            held = await held_files(self._crawl, fetch) if document.attachments_changed else []
            decide = partial(self._decide, stored, document, held)
            found = documents.version_of(stored, document)
            self.stubs.judge(stored, found, decide, document.attachments, held)
        else:
            self.revise(stored, document)

    def _decide(
        self,
        stored: AnyRow,
        document: Document,
        held: Sequence[Attachment],
        stub: str | None,
        stub_files: dict[tuple[int, int], str],
    ) -> None:
        """A stub in place of a file is that file's failure, and the page's edits still count."""
        if stub_files:
            files = list(document.attachments)
            for (at, place), why in stub_files.items():
                files[at] = replace(held[place], error=why)
                cause = f"{files[at].url[:200]} stays as it was stored: {why}"
                self._crawl.note_trouble("file", Trouble(cause))
            document = with_attachments(document, files, held)
        if self._is_believed(stored, document):
            self.revise(stored, document, stub)
        else:
            self.unsettled.rewritten.append((stored, document))

    def _is_believed(self, stored: AnyRow, document: Document) -> bool:
        """Less text is what the user asked for, where the settings have changed to choose it."""
        chosen = self._crawl.settings.document
        is_reread = stored.read_under != self._crawl.originals.read_under
        is_chosen = is_reread and (chosen.text, chosen.drop, chosen.attachments) != (None,) * 3
        before = stored.text or ""
        size = len(before) + (stored.file_characters or 0)
        if not is_chosen and len(document.whole_text) < MUCH_SHORTER * size:
            return False
        titles = stored.title, (stored.hit or {}).get("title")
        if not before or (document.title and document.title in titles):
            return True
        found = words_of(f"{document.title} {document.text}")
        return before == document.text or resembles(words_of(before), found)

    def _teach(self, number: int, terms: DocumentTerms, partial: bool, is_first: bool) -> None:
        if is_first:
            self._crawl.strategy.learn(number, terms, partial)

    def _other_holder(self, number: int, document: Document) -> int | None:
        holder = self._documents.number_of(document.key)
        return None if holder == number else holder

    async def _holder_by_other_way(self, fetch: Fetch, document: Document) -> int | None:
        """A listing and the search may name one page by two links. Only a hit has a title."""
        if not document.text or document.files:
            return None
        other = self._documents.number_with_content(document, fetch)
        if other is None:
            return None
        hit = (await self._crawl.stored(other)).hit or {}
        return other if bool(hit.get("title")) != bool(fetch.title) else None

    async def _is_copy_of(self, other: int | None, document: Document) -> bool:
        """Sites name wrong canonical URLs too, and believing one would lose a document."""
        if other is None or self._documents.state_of(other) not in HELD:
            return False
        stored = await self._crawl.stored(other)
        in_files = sum(len(file.text or "") for file in document.attachments)
        if in_files and stored.file_characters and in_files != stored.file_characters:
            return False  # like covers of different files
        text = document.text or ""
        return says_the_same(less_left_out(stored.text or "", text, document.left_out), text)


def has_more(crawl: Crawl, snippet: AnyRow, document: Document) -> bool:
    """A teaser's own page may differ a little each time, and still be a teaser."""
    margin = MORE_TEXT if snippet.number in crawl.documents.lacks[Lack.TEASER] else 1
    size = len(snippet.text or "") + (snippet.file_characters or 0)
    return len(document.whole_text) - len(document.attachments) > margin * size
