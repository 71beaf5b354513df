"""A source's documents: their numbers, keys and states, and the rows that record each change."""

from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import blake2b

from crawler.harvest.state.records import (
    Record,
    RecordRules,
    Version,
    changes_between,
    field_values,
)
from crawler.harvest.state.terms import TermFrequencies
from crawler.harvest.state.writer import BatchWriter
from crawler.source import Content, Document, Hit
from crawler.store.batch import CHANGE, Row
from crawler.store.history import AnyRow
from crawler.store.schema import HELD, DocumentState, now
from crawler.strategy.vocabulary import DocumentTerms

STATE_OF_HIT = {
    Content.INLINE: DocumentState.INLINE,
    Content.SNIPPET: DocumentState.SNIPPET,
    Content.LINKED: DocumentState.PENDING,
}
HASH_BYTES = 8
NO_HASH = bytes(HASH_BYTES)


def key_hash(key: str) -> bytes:
    return blake2b(key.encode(errors="replace"), digest_size=16).digest()


def content_hash(record: Record, varying: list[str] | None) -> bytes:
    """Spares most comparisons with the stored row: with the same hash, nothing has changed."""
    values = [pair for pair in field_values(record).items() if pair[0] not in (varying or ())]
    said = f"{record.title} {record.text or ''} {values}"
    return blake2b(said.encode(errors="replace"), digest_size=HASH_BYTES).digest()


@dataclass
class Fetch:
    """One document to fetch, with what is known of it so far."""

    number: int
    key: str
    url: str
    title: str
    text: str
    fields: Row = field(default_factory=dict)
    stored: AnyRow | None = None  # where it has been fetched before
    attempts: int = 0
    word: str | None = None  # that found it, where one word did

    @classmethod
    def of(cls, row: AnyRow) -> "Fetch":
        known = None if row.state in (DocumentState.PENDING, DocumentState.FAILED) else row
        return cls(row.number, row.key, row.url, row.title, row.text or "", row.fields or {}, known)


class DocumentIndex:
    def __init__(self, writer: BatchWriter, terms: TermFrequencies, rules: RecordRules) -> None:
        self._writer, self._terms, self._rules = writer, terms, rules
        self._titles = array("q")  # their hashes
        self.inseparable: set[str] = set()  # keys of several records that nothing tells apart
        self.teasers: set[int] = set()  # snippets whose pages withhold the rest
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

    def state_of(self, number: int) -> DocumentState:
        return self._states[number]

    def is_forgotten(self, number: int | None) -> bool:
        return number is not None and self._states[number] is DocumentState.FORGOTTEN

    def note_inseparable(self, keys: Iterable[str]) -> None:
        self.inseparable.update(keys)

    def number_of(self, key: str) -> int | None:
        return self._numbers.get(key_hash(key))

    def number_with_content(self, document: Document, fetch: Fetch) -> int | None:
        """The document that says just what this one would, once stored."""
        row = _fetched(document, fetch.title, fetch.fields)
        wanted = content_hash(
            Version(row["title"], row["text"], row["fields"]), self._rules.varying
        )
        place = self._content_hashes.find(wanted)
        return None if place < 0 or place % HASH_BYTES else place // HASH_BYTES

    def add_name(self, number: int, key: str) -> None:
        """Makes a further key lead to a document, which keeps its own."""
        self._numbers[key_hash(key)] = number
        self._change(number)["hit_hash"] = key_hash(key)

    def note_title(self, number: int, title: str) -> bool:
        """Returns whether the document last had another."""
        before, self._titles[number] = self._titles[number], hash(title)
        return before != hash(title)

    def is_unchanged(self, number: int, hit: Hit) -> bool:
        return self._content_hashes[_place(number)] == content_hash(hit, self._rules.varying)

    def recall(self, row: AnyRow) -> DocumentTerms | None:
        """Takes back the next stored document, and returns its terms."""
        state, key, hit_key, stored_hash, packed, vanished_at, title, error = list(row)
        if error and state == DocumentState.SNIPPET:
            self.teasers.add(len(self._states))
        if vanished_at:
            self.vanished.add(len(self._states))
        self._numbers[hit_key] = self._numbers[key] = len(self._states)
        self._append(DocumentState(state), stored_hash, title)
        terms = None if packed is None else DocumentTerms.unpack(packed)
        if terms is not None and state in HELD:
            self._terms.count(terms)
        return terms

    def admit(self, hit: Hit, session_number: int) -> DocumentTerms | None:
        """Adds the document of a new hit. Returns its terms, unless it has yet to be fetched."""
        number, state, hashed = len(self._states), STATE_OF_HIT[hit.content], key_hash(hit.key)
        self._numbers[hashed] = number
        self._append(state, None, hit.title)
        row: Row = {"number": number, "state": state, "session_number": session_number}
        row |= {"key": hit.key, "key_hash": hashed, "hit_hash": hashed, "url": hit.url}
        row |= {"title": hit.title, "text": hit.text, "fields": hit.fields or None}
        row["found_at"] = now()
        self._writer.batch.documents.append(row)
        return None if state is DocumentState.PENDING else self._write_text(number, row, version=1)

    def keep(self, number: int, document: Document, hit_title: str, fields: Row) -> DocumentTerms:
        """Stores a document's first fetch, under its canonical key if no other has that."""
        row = self._move(number, _state_of(document)) | _fetched(document, hit_title, fields)
        if self._numbers.setdefault(hashed := key_hash(document.key), number) == number:
            row |= {"key": document.key, "key_hash": hashed, "url": document.url}
        self._change(number).update(row)
        return self._write_text(number, self._change(number), version=1)

    def keep_duplicate(self, number: int, document: Document) -> DocumentTerms:
        terms = self._terms.terms_of(document.title, document.text)
        self._change(number).update(self._move(number, DocumentState.DUPLICATE), terms=terms.pack())
        return terms

    def fail(self, number: int, error: str, title: str, snippet: str) -> DocumentTerms:
        terms = self._terms.terms_of(title, snippet)
        self._change(number).update(self._move(number, DocumentState.FAILED))
        self._change(number).update(error=error, terms=terms.pack())
        return terms

    def revise(self, stored: AnyRow, found: Document | Hit) -> None:
        """Records what a known document says now. What it said before is kept."""
        if isinstance(found, Hit):
            state = DocumentState.INLINE
            row: Row = {"title": found.title, "text": found.text, "fields": found.fields or None}
        else:
            state, row = _state_of(found), _fetched(found, stored.title, stored.fields or {})
        number, change = stored.number, self._change(stored.number)
        self.clear_vanished(number)
        if isinstance(found, Document) and self.number_of(found.key) is None:
            self.add_name(number, found.key)  # it has moved
            change.update(url=found.url)
        latest = Version(row["title"], row["text"], row["fields"])
        varying = self._rules.varying if isinstance(found, Hit) else None
        if stored.state == state and not changes_between(stored, latest, varying):
            self._keep_hash(number, change, latest)
            change.update(etag=row.get("etag"), last_modified=row.get("last_modified"))
            self.note_checked(number)
            return
        if stored.state in HELD:
            self._terms.count(DocumentTerms.unpack(stored.terms), -1)
        self._writer.batch.replaced.append(number)
        change.update(row | self._move(number, state))
        self._write_text(number, change, stored.version + 1)

    def mark_as_snippet(self, number: int, withheld: str | None) -> None:
        """`withheld` is the evidence that its page keeps back the rest."""
        self._change(number).update(self._move(number, DocumentState.SNIPPET), error=withheld)
        self._change(number)[CHANGE] = None
        if withheld:
            self.teasers.add(number)

    def note_checked(self, number: int) -> None:
        self._change(number)["checked_at"] = now()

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
        change = self._change(stored.number)
        change.update(
            self._move(stored.number, DocumentState.GONE), changed_at=now(), checked_at=now()
        )
        change[CHANGE] = None

    def _write_text(self, number: int, row: Row, version: int) -> DocumentTerms:
        terms = self._terms.terms_of(row["title"], row["text"])
        self._terms.count(terms)
        self._keep_hash(number, row, Version(row["title"], row["text"], row["fields"]))
        row.update(terms=terms.pack(), version=version, changed_at=now(), checked_at=now())
        row[CHANGE] = None
        return terms

    def _keep_hash(self, number: int, row: Row, record: Record) -> None:
        row["content_hash"] = content_hash(record, self._rules.varying)
        self._content_hashes[_place(number)] = row["content_hash"]

    def _append(self, state: DocumentState, stored_hash: bytes | None, title: str) -> None:
        self._titles.append(hash(title))
        self._states.append(state)
        self._counts[state] += 1
        self._content_hashes += stored_hash or NO_HASH

    def _move(self, number: int, state: DocumentState) -> Row:
        self._counts[self._states[number]] -= 1
        self._counts[state] += 1
        self._states[number] = state
        self.teasers.discard(number)
        return {"state": state, "error": None}

    def _change(self, number: int) -> Row:
        return self._writer.batch.document_changes.setdefault(number, {})


def _place(number: int) -> slice:
    return slice(number * HASH_BYTES, (number + 1) * HASH_BYTES)


def _state_of(document: Document) -> DocumentState:
    return DocumentState.NO_TEXT if document.text is None else DocumentState.FETCHED


def _fetched(document: Document, known_title: str, known_fields: Row) -> Row:
    return {
        "title": document.title or known_title,
        "text": document.text,
        "fields": known_fields | dict(document.fields) or None,
        "media_type": document.media_type,
        "etag": document.response.headers.get("etag"),
        "last_modified": document.response.headers.get("last-modified"),
    }
