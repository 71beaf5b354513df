"""The owner of a source's state: rebuilt from SQL, where each change goes back."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import asdict, astuple, replace
from datetime import datetime

import sqlalchemy as sa

from crawler.errors import Trouble
from crawler.harvest.state.documents import DocumentIndex, key_hash
from crawler.harvest.state.fetch import Fetch
from crawler.harvest.state.fingerprints import Fingerprints
from crawler.harvest.state.originals import READERS, Originals
from crawler.harvest.state.records import RecordRules
from crawler.harvest.state.repeats import SiteRepeats
from crawler.harvest.state.sessions import AnsweredSession, SessionLog
from crawler.harvest.state.terms import TermFrequencies
from crawler.harvest.state.tracker import ProgressTracker
from crawler.harvest.state.writer import BatchWriter
from crawler.kinds import make_strategy
from crawler.messages import Response
from crawler.query import ListingOffer
from crawler.settings.source import SourceSettings
from crawler.source import Content, Hit, ResultPage, Source
from crawler.store import forgetting, history, sources
from crawler.store.batch import Batch, Row
from crawler.store.schema import DocumentState
from crawler.store.threads import Arguments, Result
from crawler.strategy.interfaces import EntryLearner, PageAnswer, PageRequest
from crawler.strategy.vocabulary import DocumentTerms

PARTIAL = (
    DocumentState.SNIPPET,
    DocumentState.FAILED,
    DocumentState.NO_TEXT,
    DocumentState.FORGOTTEN,
)


class Crawl:
    """Make it in the database's thread, and run `replay` to its end before anything else."""

    def __init__(
        self,
        connection: sa.Connection,
        writer: BatchWriter,
        settings: SourceSettings,
        source: Source,
    ) -> None:
        self._writer, self._source_id = writer, writer.claim.source_id
        self.name, self.progress = writer.claim.name, writer.progress
        self.settings, self.source = settings, source
        layout = sources.column_of(connection, self._source_id, "layout") or {}
        self.rules = RecordRules(**layout.get("records", {}))
        self.has_new_settings = layout.get("settings") != settings.layout_settings()
        if self.has_new_settings:  # they may choose other fields
            self.rules.always_filled.clear()
        if self.rules.readers != READERS:  # they may give a page's fields other names
            self.rules.always_filled.pop("pages", None)
            self.rules.readers = READERS
        self._terms = TermFrequencies(writer, history.terms_of(connection, self._source_id))
        self.repeats = SiteRepeats(self.rules)
        self.originals = Originals(
            writer, settings, lambda url: key_hash(self.source.key_of_link(url))
        )
        forgotten = Fingerprints(forgetting.fingerprints_of(connection, self._source_id))
        self.documents = DocumentIndex(
            writer, self._terms, self.rules, self.originals, forgotten, settings.document.fields
        )
        self.sessions = SessionLog(writer)
        self.strategy = make_strategy(
            settings, source, self._terms.vocabulary, self.progress.query_sessions
        )
        self._entry_learner = self.strategy if isinstance(self.strategy, EntryLearner) else None
        self._tracker: ProgressTracker | None = None
        self._saved_layout: object = None
        self._links: list[Fetch] = []
        self._postponed: dict[int, DocumentTerms] = {}
        self.listed_dates: dict[int, datetime] = {}  # when a refresh's listing says each changed

    def replay(self, connection: sa.Connection) -> Iterator[AnsweredSession]:
        """Shows the strategy all that is stored, in the order in which it first came."""
        if self._entry_learner:
            for number, fields in history.fields_of(connection, self._source_id):
                self._entry_learner.learn_entry(number, fields or {})
        scans = set(history.awaiting_ocr(connection, self._source_id))
        rows = iter(history.documents_of(connection, self._source_id))
        for row in history.sessions_of(connection, self._source_id):
            self._catch_up_to(row.round)
            request, answer = self.sessions.recall(row)
            if answer:
                self.strategy.observe(request, answer)
                yield AnsweredSession(row.number, row.round, request, answer, row.new_documents)
            for _ in range(row.new_documents):
                number = len(self.documents)
                terms = self.documents.recall(next(rows))
                if terms is not None and number in scans:
                    self.postpone_teaching(number, terms)
                elif terms is not None:
                    self.strategy.learn(number, terms, self.documents.state_of(number) in PARTIAL)
        self._catch_up_to(self.progress.round)

    def recall_documents(self, connection: sa.Connection) -> None:
        """Serves in place of `replay` where no query will be chosen."""
        for row in history.documents_of(connection, self._source_id):
            self.documents.recall(row)

    def begin(self) -> None:
        """From here on, each commit stores the figures and the layout of this run."""
        self.progress.clear_stop()
        self._tracker = ProgressTracker(
            self._writer, self.documents, self.sessions, self.strategy, self.source, self.settings
        )

    @property
    def has_begun(self) -> bool:
        return self._tracker is not None

    @property
    def tracker(self) -> ProgressTracker:
        assert self._tracker, "the run has not begun"
        return self._tracker

    @property
    def listing(self) -> ListingOffer | None:
        return self.source.controls.listing

    @property
    def has_checked_listing(self) -> bool:
        """Whether the source has both a listing and a search."""
        listing = self.listing
        return bool(listing and listing.has_search)

    def next_round(self) -> None:
        self.sessions.next_round()
        self.strategy.new_round()

    def record(self, request: PageRequest, page: ResultPage) -> AnsweredSession:
        """Takes in a page of results. The session, its hits and its cursor commit together."""
        documents, numbers, new = self.documents, [], []
        for hit in map(self.as_wanted, page.hits):
            if (number := documents.number_of(hit.key)) is None:
                number = len(documents)
                new.append((number, hit, documents.admit(hit, self.sessions.count + 1)))
            numbers.append(number)
        answer = PageAnswer(tuple(dict.fromkeys(numbers)), page.total, page.ending)
        session = self.sessions.write(request, answer, len(new), page.cursor)
        records = [number for number, hit, _ in new if hit.content is not Content.LINKED]
        self.originals.keep_results(records, page.response)
        self.strategy.observe(request, answer)
        for number, hit, terms in new:
            if self._entry_learner:
                self._entry_learner.learn_entry(
                    number, {} if documents.is_forgotten(number) else hit.fields
                )
            if terms is None:
                self.queue_link(number, hit, request.query.word)
            else:
                self.strategy.learn(number, terms, documents.state_of(number) in PARTIAL)
        return AnsweredSession(session, self.sessions.round, request, answer, len(new))

    def postpone_teaching(self, number: int, terms: DocumentTerms) -> None:
        """A strategy learns a document's terms only once, so those of a scan wait for OCR."""
        self._postponed[number] = terms

    def note_terms(self, number: int, terms: DocumentTerms) -> None:
        if number in self._postponed:
            self._postponed[number] = terms

    def teach_postponed(self, number: int) -> None:
        if (terms := self._postponed.pop(number, None)) is not None:
            self.strategy.learn(number, terms, self.documents.state_of(number) in PARTIAL)

    def as_wanted(self, hit: Hit) -> Hit:
        is_unwanted = hit.files and self.settings.document.attachments is False
        return replace(hit, files=()) if is_unwanted else hit

    def queue_link(self, number: int, hit: Hit, word: str | None = None) -> None:
        self._links.append(replace(Fetch.of_hit(number, hit), word=word))

    def queue_files(self, stored: history.AnyRow, hit: Hit, results: Response) -> None:
        """Has a stored record revised, once its files are checked."""
        self._links.append(replace(Fetch.of_hit(stored.number, hit, stored), results=results))

    async def queue_page(self, stored: history.AnyRow, hit: Hit) -> None:
        """Has a held document fetched in full, under what its hit now says."""
        said = {"title": hit.title, "files": list(map(astuple, hit.files)), "fields": hit.fields}
        change = self._writer.batch.document_changes.setdefault(stored.number, {})
        change.update(hit=said, url=hit.url, etag=None, last_modified=None, read_under=None)
        self._links.append(Fetch.of(await self.stored(stored.number)))

    def note_hit(self, number: int, said: dict[str, object]) -> None:
        self._writer.batch.document_changes.setdefault(number, {})["hit"] = said

    def take_links(self) -> list[Fetch]:
        """The documents to fetch that were hit since the last call."""
        links, self._links = self._links, []
        return links

    def note_trouble(self, kind: str, trouble: Trouble) -> None:
        self._writer.note_trouble(kind, trouble)

    async def mark_as_snippets(
        self,
        state: DocumentState,
        is_marked: Callable[[history.AnyRow], bool],
        withheld: str | None,
    ) -> None:
        """Corrects the documents that were stored as whole before the evidence came."""
        marked = await self.read(
            history.each_document, lambda row: row.state == state and is_marked(row)
        )
        for number, _ in marked:
            self.documents.mark_as_snippet(number, withheld)

    async def stored(self, number: int) -> history.AnyRow:
        return await self.read(history.document, number)

    async def read(
        self, work: Callable[[sa.Connection, int, *Arguments], Result], *arguments: *Arguments
    ) -> Result:
        """Reads this source's rows, with all that has been noted so far."""
        await self.commit()
        return await self.read_committed(work, *arguments)

    async def read_committed(
        self, work: Callable[[sa.Connection, int, *Arguments], Result], *arguments: *Arguments
    ) -> Result:
        return await self._writer.store.read(work, self._source_id, *arguments)

    async def commit_soon(self) -> None:
        """Call this after each response. It waits only if the database has fallen behind."""
        self._writer.note_response()
        if self._writer.is_behind:
            await self.commit(only_if_behind=True)  # the commit under way may well be enough

    async def commit(self, only_if_behind: bool = False) -> None:
        """Returns once all that was noted before the call is in the database."""
        async with self._writer.turn() as is_due:
            if not is_due or (only_if_behind and not self._writer.is_behind):
                return
            if self._tracker:
                self._tracker.update()
                self._terms.flush_if_due()
                self._save_layout()
            await self._writer.write()

    def uncommitted(self, number: int) -> Row:
        """For a dry run: returns a document's changed columns, and its `files` if they changed."""
        batch = self._writer.batch
        files = {"files": batch.attachments[number]} if number in batch.attachments else {}
        return batch.document_changes.get(number, {}) | files

    def discard(self) -> None:
        """For a dry run: drops all that was noted since the last commit."""
        self._writer.batch = Batch()

    async def commit_last(self) -> None:
        self._terms.flush()
        await self.commit()

    def _save_layout(self) -> None:
        if (self.source.revision, self.rules) != self._saved_layout:
            self._saved_layout = self.source.revision, deepcopy(self.rules)
            self._writer.batch.source["layout"] = {
                "settings": self.settings.layout_settings(),
                "learned": self.source.saved(),
                "records": asdict(self.rules),
            }

    def _catch_up_to(self, round_number: int) -> None:
        while self.sessions.round < round_number:
            self.next_round()
