"""A source's documents: their numbers, keys and states, and the rows that record each change."""

from array import array
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from hashlib import blake2b

from crawler.errors import Trouble
from crawler.harvest.state.fetch import Fetch, hit_fields, joined_fields, needs_fetch, said_by_hit
from crawler.harvest.state.fingerprints import Fingerprints
from crawler.harvest.state.lacks import FILE_FAILED, PART_FAILED, Lack, Lacks
from crawler.harvest.state.originals import Originals
from crawler.harvest.state.records import (
    Record,
    RecordRules,
    Version,
    changes_between,
    field_values,
)
from crawler.harvest.state.terms import TermFrequencies
from crawler.harvest.state.writer import BatchWriter
from crawler.messages import Response
from crawler.source import Content, Document, FileState, Hit
from crawler.store.batch import CHANGE, Row
from crawler.store.forgetting import EMPTIED
from crawler.store.history import AnyRow
from crawler.store.schema import HELD, DocumentState, now
from crawler.strategy.vocabulary import DocumentTerms

STATE_OF_HIT = {
    Content.INLINE: DocumentState.INLINE,
    Content.SNIPPET: DocumentState.SNIPPET,
    Content.LINKED: DocumentState.PENDING,
}
DEAD_LINK = "a listing names it, but it is not there"
KEPT_OUT = "it says what a forgotten document did"
LISTED = "listed"  # in the column `hit`: when a listing said that the document was last changed
HASH_BYTES = 8
NO_HASH = bytes(HASH_BYTES)


def key_hash(key: str) -> bytes:
    return blake2b(key.encode(errors="replace"), digest_size=16).digest()


def content_hash(record: Record, varying: list[str] | None) -> bytes:
    """Spares most comparisons with the stored row: with the same hash, nothing has changed."""
    values = [pair for pair in field_values(record).items() if pair[0] not in (varying or ())]
    said = f"{record.title} {record.text or ''} {values}"
    return blake2b(said.encode(errors="replace"), digest_size=HASH_BYTES).digest()


class DocumentIndex:
    def __init__(
        self,
        writer: BatchWriter,
        terms: TermFrequencies,
        rules: RecordRules,
        originals: Originals,
        forgotten: Fingerprints,
        chosen_fields: Container[str],
    ) -> None:
        self._chosen_fields = chosen_fields  # of a page, by the user
        self._originals, self._forgotten = originals, forgotten
        self._writer, self._terms, self._rules = writer, terms, rules
        self.is_dry_run = False  # then no terms are counted, since nothing is committed
        self._titles = array("q")  # their hashes
        self.inseparable: set[str] = set()  # keys of several records that nothing tells apart
        self.lacks = Lacks()
        self.unconfirmed_files: set[int] = set()  # documents that keep a file whose check failed
        self.checked_files: set[int] = set()  # documents whose files this refresh has checked
        self.unopened_archives: set[int] = set()  # documents with a ZIP that began with data
        self.awaiting_ocr: set[int] = set()  # documents whose scans this run is going to read
        self.ocr_advice: str | None = None  # what to install, where scans cannot be read
        self.unchanged = 0  # checks in this run that found no change
        self.kept_out = 0  # documents that were taken for forgotten ones under new keys
        self.dead_links: set[int] = set()  # gone before they were ever fetched
        self.shown_by_search: set[int] = set()  # unfetched when it showed them: no dead links
        self._numbers: dict[bytes, int] = {}
        self._content_hashes = bytearray()
        self._states: list[DocumentState] = []
        self._counts: Counter[DocumentState] = Counter()
        self.vanished: set[int] = set()  # records that searches for their words no longer return

    def __len__(self) -> int:
        """All that were hit, which is also the number that the next one gets."""
        return len(self._states)

    @property
    def held(self) -> int:
        return self.count(*HELD)

    def count(self, *states: DocumentState) -> int:
        return sum(self._counts[state] for state in states)

    @property
    def unconfirmed_share(self) -> float:
        """Returns the share of the checked documents whose files could not be confirmed."""
        return len(self.unconfirmed_files) / max(
            1, len(self.checked_files | self.unconfirmed_files)
        )

    def state_of(self, number: int) -> DocumentState:
        return self._states[number]

    def is_forgotten(self, number: int | None) -> bool:
        return number is not None and self._states[number] is DocumentState.FORGOTTEN

    def shows_forgotten(self, hit: Hit) -> bool:
        """Returns whether the hit is a forgotten document, under its key or a new one."""
        if (number := self.number_of(hit.key)) is not None:
            return self.is_forgotten(number)
        return hit.content is not Content.LINKED and self._forgotten.match(hit, hit.key)

    def repeats_forgotten(self, document: Document, fetch: Fetch) -> bool:
        row = self._fetched(document, fetch.title, fetch.fields)
        version = Version(row["title"], row["text"], row["fields"], document.url)
        files = (file.text for file in document.attachments)
        return self._forgotten.match(version, document.key, files)

    def keep_out(self, number: int, key: str) -> DocumentTerms:
        """Empties a document that has turned out to be a forgotten one."""
        self._change(number).update(self._move(number, DocumentState.FORGOTTEN))
        self._writer.batch.kept_out.append(number)
        self._empty(self._change(number), key)
        return DocumentTerms.unpack(b"")

    def _empty(self, row: Row, key: str) -> None:
        row.update(EMPTIED, error=KEPT_OUT)
        self.kept_out += 1
        cause = f"{key[:200]} is not stored, since {KEPT_OUT}"
        self._writer.note_trouble("document", Trouble(cause))

    def note_inseparable(self, keys: Iterable[str]) -> None:
        self.inseparable.update(keys)

    def number_of(self, key: str) -> int | None:
        return self._numbers.get(key_hash(key))

    def number_with_content(self, document: Document, fetch: Fetch) -> int | None:
        """The document that says just what this one would, once stored."""
        row = self._fetched(document, fetch.title, fetch.fields)
        wanted = content_hash(
            Version(row["title"], row["text"], row["fields"]), self._rules.varying
        )
        place = self._content_hashes.find(wanted)
        return None if place < 0 or place % HASH_BYTES else place // HASH_BYTES

    def add_name(self, number: int, key: str) -> None:
        """Makes a further key lead to a document, which keeps its own."""
        self._numbers[key_hash(key)] = number
        self._change(number)["hit_hash"] = key_hash(key)

    def hand_over_key(self, key: str, number: int) -> None:
        """Takes a key from the duplicate that has it, and makes it lead to the document."""
        duplicate = self._numbers[key_hash(key)]
        unused = f"{key}#{duplicate}"
        self._change(duplicate).update(key=unused, key_hash=key_hash(unused))
        self.add_name(duplicate, unused)
        self.add_name(number, key)

    def note_title(self, number: int, title: str) -> bool:
        """Returns whether the document last had another."""
        before, self._titles[number] = self._titles[number], hash(title)
        return before != hash(title)

    def is_unchanged(self, number: int, hit: Hit) -> bool:
        return self._content_hashes[_place(number)] == content_hash(hit, self._rules.varying)

    def recall(self, row: AnyRow) -> DocumentTerms | None:
        """Takes back the next stored document, and returns its terms."""
        state, key, hit_key, stored_hash, packed, vanished_at, title, error, *lack = list(row)
        has_link, has_unread_file, media_type = lack
        if error == DEAD_LINK:
            self.dead_links.add(len(self._states))
        self.kept_out += error == KEPT_OUT
        if vanished_at:
            self.vanished.add(len(self._states))
        self._numbers[hit_key] = self._numbers[key] = len(self._states)
        self._append(DocumentState(state), stored_hash, title, has_link)
        self.lacks.note(len(self) - 1, DocumentState(state), error, has_unread_file, media_type)
        terms = None if packed is None else DocumentTerms.unpack(packed)
        if terms is not None and state in HELD:
            self._terms.count(terms)
        return terms

    def admit(self, hit: Hit, session_number: int) -> DocumentTerms | None:
        """Adds the document of a new hit. Returns its terms, unless it has yet to be fetched."""
        number, state, hashed = len(self._states), STATE_OF_HIT[hit.content], key_hash(hit.key)
        if needs_fetch(hit):  # its files may yet tell it from a forgotten one
            state = DocumentState.PENDING
        elif self.shows_forgotten(hit):
            state = DocumentState.FORGOTTEN
        self._numbers[hashed] = number
        self._append(state, None, hit.title, bool(hit.url))
        self.lacks.note(number, state)
        row: Row = {"number": number, "state": state, "session_number": session_number}
        row |= {"key": hit.key, "key_hash": hashed, "hit_hash": hashed, "url": hit.url}
        row |= {"title": hit.title, "text": hit.text, "fields": hit.fields or None}
        row |= {"found_at": now(), "version": int(state in HELD)}
        if state is DocumentState.PENDING:
            row["hit"] = said_by_hit(hit.title, hit.fields, hit.files, hit.content)
            row["hit"] |= {LISTED: hit.modified.isoformat()} if hit.modified else {}
        self._writer.batch.documents.append(row)
        if state is DocumentState.FORGOTTEN:
            self._empty(row, hit.key)
            return DocumentTerms.unpack(b"")
        return None if state is DocumentState.PENDING else self._write_text(number, row)

    def keep(self, number: int, document: Document, hit_title: str, fields: Row) -> DocumentTerms:
        """Stores a document's first fetch, under its canonical key if no other has that."""
        row = self._move(number, _state_of(document), _error_of(document), document)
        row |= self._fetched(document, hit_title, fields) | {
            "read_under": self._originals.read_under
        }
        if self._numbers.setdefault(hashed := key_hash(document.key), number) == number:
            row |= {"key": document.key, "key_hash": hashed, "url": document.url or None}
        self._change(number).update(row, version=1)
        self._originals.keep(number, document, is_first=True)
        return self._write_text(number, self._change(number), document.whole_text)

    def keep_duplicate(self, number: int, document: Document) -> DocumentTerms:
        terms = self._terms.terms_of(document.title, document.text)
        self._change(number).update(self._move(number, DocumentState.DUPLICATE), terms=terms.pack())
        return terms

    def fail(self, number: int, error: str, title: str, snippet: str) -> DocumentTerms:
        terms = self._terms.terms_of(title, snippet)
        self._change(number).update(self._move(number, DocumentState.FAILED))
        self._change(number).update(error=error, terms=terms.pack())
        return terms

    def mark_dead(self, number: int) -> DocumentTerms:
        """A stale listing's link is no document that the harvest has failed to get."""
        terms = self._terms.terms_of("", "")
        self._change(number).update(self._move(number, DocumentState.GONE), terms=terms.pack())
        self._change(number).update(error=DEAD_LINK)
        self.dead_links.add(number)
        return terms

    def revive(self, number: int, hit: Hit) -> None:
        """A dead link counts as failed again, until it is fetched."""
        self.dead_links.remove(number)
        self._change(number).update(self._move(number, DocumentState.FAILED))
        self._change(number).update(title=hit.title, text=hit.text)

    def note_shown(self, number: int, hit: Hit) -> None:
        """Its title tells a later run too that it is more than a listing's link."""
        if self._states[number] in (DocumentState.PENDING, DocumentState.FAILED):
            self.shown_by_search.add(number)
            self._change(number).update(title=hit.title, text=hit.text)

    def note_listed(self, stored: AnyRow, modified: datetime) -> None:
        if stored.hit is not None:
            self._change(stored.number)["hit"] = stored.hit | {LISTED: modified.isoformat()}

    def revise(self, stored: AnyRow, found: Document, snippet: AnyRow | None = None) -> list[str]:
        """Records what a known document says now, and returns what makes that a new version.

        `snippet` is the version that shows this text to be only a part.
        """
        row = self._note_fetched_again(stored, found)
        state, withheld = _state_of(found), _error_of(found)
        if snippet:
            state, withheld = DocumentState.SNIPPET, snippet.error
        changes = self._revise(stored, row, state, withheld, found)
        if changes:
            self._originals.note_revised(stored.number, found.response)
        if changes or self._brings_responses(stored, found):
            self._originals.keep(stored.number, found, is_first=False)
        elif found.attachments_differ:
            self._originals.keep_files(stored.number, found)
        if found.attachments_differ and not changes:
            self._note_lack(stored.number, state, stored.error, found)
        self.unconfirmed_files.discard(stored.number)
        if any(file.is_unconfirmed for file in found.attachments):
            self.unconfirmed_files.add(stored.number)
        if found.attachments:
            self.checked_files.add(stored.number)
        return changes

    def add_ocr(self, stored: AnyRow, found: Document) -> tuple[list[str], DocumentTerms]:
        """Stores a document whose scans were read. Returns what has changed, and its terms."""
        number = stored.number
        if self.repeats_forgotten(found, Fetch.of(stored)):
            self._terms.count(DocumentTerms.unpack(stored.terms), -1)
            return [], self.keep_out(number, stored.key)
        state, withheld = _state_of(found), _error_of(found)
        if number in self.lacks[Lack.TEASER]:
            state, withheld = DocumentState.SNIPPET, stored.error
        row = {"title": stored.title, "text": found.text, "fields": stored.fields}
        with self._as_no_news(stored):
            changes = self._revise(stored, row, state, withheld, found)
        self._originals.keep_files(number, found)
        self._note_lack(number, state, withheld, found)
        return changes, DocumentTerms.unpack(self._change(number).get("terms", stored.terms))

    def revise_record(
        self, stored: AnyRow, hit: Hit, results: Response, snippet: AnyRow | None = None
    ) -> list[str]:
        """Like `revise`, for a record with no files, which `results` shows."""
        row = {"title": hit.title or stored.title, "text": hit.text, "fields": hit.fields or None}
        state = DocumentState.SNIPPET if snippet else DocumentState.INLINE
        self.note_read(stored.number)
        if changes := self._revise(stored, row, state, snippet.error if snippet else None, None):
            self._originals.note_revised(stored.number, results)
            self._originals.keep_results([stored.number], results)
        return changes

    def _revise(
        self,
        stored: AnyRow,
        row: Row,
        state: DocumentState,
        withheld: str | None,
        found: Document | None,
    ) -> list[str]:
        number, change = stored.number, self._change(stored.number)
        self.clear_vanished(number)
        latest = Version(row["title"], row["text"], row["fields"])
        is_page = found is not None and found.content is Content.LINKED
        is_reread = stored.read_under not in (None, self._originals.read_under)
        edits = changes_between(stored, latest, None if is_page else self._rules.varying, is_reread)
        edits += ["attachments"] * bool(found and found.attachments_changed)
        if stored.state == state and not edits:
            self._keep_hash(number, change, latest)
            change.update(etag=row.get("etag"), last_modified=row.get("last_modified"))
            self.note_checked(number)
            return []
        self._writer.batch.replaced.append(number)
        change.update(row | self._move(number, state, withheld, found))
        if not self.is_dry_run:
            if stored.state in HELD:
                self._terms.count(DocumentTerms.unpack(stored.terms), -1)
            self._write_text(number, change, found.whole_text if found else "")
        return edits or ["content"]

    def reread(
        self, stored: AnyRow, found: Document | Hit, sent: Response, snippet: AnyRow | None
    ) -> list[str]:
        """Like `revise`, from a stored response, which says nothing of the site today."""
        with self._as_no_news(stored):
            if isinstance(found, Hit):
                return self.revise_record(stored, found, sent, snippet)
            return self.revise(stored, found, snippet)

    def correct(
        self, stored: AnyRow, found: Version, files: Iterable[str], is_new_version: bool
    ) -> None:
        """Replaces a reading with a better one. Its state and its dates stay as they are."""
        if is_new_version:
            self._writer.batch.replaced.append(stored.number)
        change = self._change(stored.number)
        dates: Row = {name: change[name] for name in ("changed_at", "checked_at") if name in change}
        change.update(title=found.title, text=found.text, fields=found.fields)
        self._terms.count(DocumentTerms.unpack(stored.terms), -1)
        self._write_text(stored.number, change, "\n".join([found.text or "", *files]))
        del change["changed_at"], change["checked_at"]
        change.update(dates)

    @contextmanager
    def _as_no_news(self, stored: AnyRow) -> Iterator[None]:
        """Keeps a revision from counting as a check of the site."""
        had_vanished = stored.number in self.vanished
        yield
        change = self._change(stored.number)
        for name in ("checked_at", "vanished_at"):
            change.pop(name, None)
        change.update(etag=stored.etag, last_modified=stored.last_modified)
        if had_vanished:
            self.vanished.add(stored.number)

    def known_title(self, stored: AnyRow) -> str:
        """Under other settings its hit's, since the stored one may be a wrong selector's."""
        hit = stored.hit if stored.read_under != self._originals.read_under else None
        return str((hit or {}).get("title", stored.title))

    def version_of(self, stored: AnyRow, found: Document) -> Version:
        """Returns what `revise` would store."""
        fields = hit_fields(stored) if found.content is Content.LINKED else {}
        row = self._fetched(found, stored.title, fields)
        return Version(row["title"], row["text"], row["fields"])

    def _fetched(self, document: Document, known_title: str, known_fields: Row) -> Row:
        # A 304 for the first page would say nothing of the others.
        has_parts = document.later_pages or document.missing_part
        is_one_page = document.content is Content.LINKED and not has_parts
        headers = document.response.headers if is_one_page else {}
        return {
            "title": document.title or known_title,
            "text": document.text,
            "fields": joined_fields(known_fields, document.fields, self._chosen_fields) or None,
            "media_type": document.media_type or None,
            "etag": headers.get("etag"),
            "last_modified": headers.get("last-modified"),
        }

    def _note_fetched_again(self, stored: AnyRow, found: Document) -> Row:
        change, fields = self._change(stored.number), hit_fields(stored)
        change["read_under"] = self._originals.read_under
        if found.content is not Content.LINKED:
            change["hit"], fields = said_by_hit(found.title, {}, found.files, found.content), {}
        elif stored.hit is None:
            change["hit"] = said_by_hit(stored.title, fields, (), Content.LINKED)
        if self.number_of(found.key) is None:
            self.add_name(stored.number, found.key)  # it has moved
            change.update(url=found.url)
        return self._fetched(found, stored.title, fields)

    def _brings_responses(self, stored: AnyRow, found: Document) -> bool:
        """An unchanged page is not kept again, though its bytes may differ each time."""
        is_unkept = stored.read_under != self._originals.read_under
        return is_unkept or any(file.response for file in found.attachments)

    def mark_as_snippet(self, number: int, withheld: str | None) -> None:
        """`withheld` is the evidence that its page keeps back the rest."""
        self._change(number).update(self._move(number, DocumentState.SNIPPET, withheld))
        self._change(number)[CHANGE] = None

    def note_checked(self, number: int) -> None:
        self.unchanged += 1
        self._change(number)["checked_at"] = now()

    def note_read(self, number: int) -> None:
        """Notes that a record was compared under today's settings."""
        self._change(number)["read_under"] = self._originals.read_under

    def note_unchecked(self, number: int, has_vanished: bool = False) -> None:
        self._change(number)["passed_over_at"] = now()
        if has_vanished and number not in self.vanished:
            self.vanished.add(number)
            self._change(number)["vanished_at"] = now()

    def clear_vanished(self, number: int) -> None:
        if number in self.vanished:
            self.vanished.remove(number)
            self._change(number)["vanished_at"] = None

    def mark_gone(self, stored: AnyRow) -> None:
        self._terms.count(DocumentTerms.unpack(stored.terms), -1)
        self.clear_vanished(stored.number)
        self.unconfirmed_files.discard(stored.number)
        if stored.file_characters is not None:  # no other view has a gone document's files
            self._writer.batch.replaced.append(stored.number)
        change = self._change(stored.number)
        change.update(
            self._move(stored.number, DocumentState.GONE), changed_at=now(), checked_at=now()
        )
        change[CHANGE] = None

    def _write_text(self, number: int, row: Row, whole: str = "") -> DocumentTerms:
        terms = self._terms.terms_of(row["title"], whole or row["text"])
        self._terms.count(terms)
        self._keep_hash(number, row, Version(row["title"], row["text"], row["fields"]))
        row.update(terms=terms.pack(), changed_at=now(), checked_at=now())
        row[CHANGE] = None
        return terms

    def _keep_hash(self, number: int, row: Row, record: Record) -> None:
        row["content_hash"] = content_hash(record, self._rules.varying)
        self._content_hashes[_place(number)] = row["content_hash"]

    def _append(
        self, state: DocumentState, stored_hash: bytes | None, title: str, has_link: bool
    ) -> None:
        self.lacks.add_document(has_link)
        self._titles.append(hash(title))
        self._states.append(state)
        self._counts[state] += 1
        self._content_hashes += stored_hash or NO_HASH

    def _move(
        self,
        number: int,
        state: DocumentState,
        withheld: str | None = None,
        found: Document | None = None,
    ) -> Row:
        self._counts[self._states[number]] -= 1
        self._counts[state] += 1
        self._states[number] = state
        self._note_lack(number, state, withheld, found)
        return {"state": state, "error": withheld}

    def _note_lack(
        self, number: int, state: DocumentState, error: str | None, found: Document | None
    ) -> None:
        if found and any(file.is_unopened_archive for file in found.attachments):
            self.unopened_archives.add(number)
        elif found or state not in HELD:
            self.unopened_archives.discard(number)
        has_unread_file = bool(found and found.has_unread_file)
        self.lacks.note(number, state, error, has_unread_file, found.media_type if found else None)

    def _change(self, number: int) -> Row:
        return self._writer.batch.document_changes.setdefault(number, {})


def _place(number: int) -> slice:
    return slice(number * HASH_BYTES, (number + 1) * HASH_BYTES)


def _state_of(document: Document) -> DocumentState:
    if document.text is None and not (document.whole_text or _error_of(document)):
        return DocumentState.NO_TEXT
    if document.lacks_a_file:
        return DocumentState.SNIPPET
    if document.content is Content.LINKED:
        return DocumentState.FETCHED
    has_text = any(file.state is FileState.READ for file in document.attachments)
    return DocumentState.INLINE if has_text else STATE_OF_HIT[document.content]


def _error_of(document: Document) -> str | None:
    if document.missing_part:
        return f"{PART_FAILED}{document.missing_part}"
    failed = (file for file in document.attachments if file.state is FileState.FAILED)
    return next((f"{FILE_FAILED}{file.error}" for file in failed), None)
