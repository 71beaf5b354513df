"""A source's documents: their numbers, keys and states, and the rows that record each change."""

from array import array
from collections import Counter
from hashlib import blake2b

from crawler.harvest.journal import Journal
from crawler.harvest.lexicon import Lexicon
from crawler.harvest.records import Record, RecordRules, Version, changes_between, field_values
from crawler.source import Content, Document, Hit
from crawler.store.batch import CHANGE, Row
from crawler.store.history import AnyRow
from crawler.store.schema import HELD, DocumentState, now
from crawler.strategy.vocabulary import DocumentTerms

State = DocumentState
STATE_OF_HIT = {
    Content.INLINE: State.INLINE,
    Content.SNIPPET: State.SNIPPET,
    Content.LINKED: State.PENDING,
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


class Catalog:
    def __init__(self, journal: Journal, lexicon: Lexicon, rules: RecordRules) -> None:
        self._journal, self.lexicon, self._rules = journal, lexicon, rules
        self._titles = array("q")  # their hashes
        self.teasers: set[int] = set()  # snippets whose pages withhold the rest
        self._numbers: dict[bytes, int] = {}
        self._content_hashes = bytearray()
        self.states: list[State] = []
        self.counts: Counter[State] = Counter()
        self.vanished: set[int] = set()  # records that searches for their words no longer return

    @property
    def held(self) -> int:
        return sum(self.counts[state] for state in HELD)

    def number_of(self, key: str) -> int | None:
        return self._numbers.get(key_hash(key))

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
        if error and state == State.SNIPPET:
            self.teasers.add(len(self.states))
        if vanished_at:
            self.vanished.add(len(self.states))
        self._numbers[hit_key] = self._numbers[key] = len(self.states)
        self._append(State(state), stored_hash, title)
        terms = None if packed is None else DocumentTerms.unpack(packed)
        if terms is not None and state in HELD:
            self.lexicon.count(terms)
        return terms

    def admit(self, hit: Hit, session_number: int) -> DocumentTerms | None:
        """Adds the document of a new hit. Returns its terms, unless it has yet to be fetched."""
        number, state, hashed = len(self.states), STATE_OF_HIT[hit.content], key_hash(hit.key)
        self._numbers[hashed] = number
        self._append(state, None, hit.title)
        row: Row = {"number": number, "state": state, "session_number": session_number}
        row |= {"key": hit.key, "key_hash": hashed, "hit_hash": hashed, "url": hit.url}
        row |= {"title": hit.title, "text": hit.text, "fields": hit.fields or None}
        row["found_at"] = now()
        self._journal.batch.documents.append(row)
        return None if state is State.PENDING else self._write_text(number, row, version=1)

    def keep(self, number: int, document: Document, hit_title: str, fields: Row) -> DocumentTerms:
        """Stores a document's first fetch, under its canonical key if no other has that."""
        row = self._move(number, _state_of(document)) | _fetched(document, hit_title, fields)
        if self._numbers.setdefault(hashed := key_hash(document.key), number) == number:
            row |= {"key": document.key, "key_hash": hashed, "url": document.url}
        self._change(number).update(row)
        return self._write_text(number, self._change(number), version=1)

    def keep_duplicate(self, number: int, document: Document) -> DocumentTerms:
        terms = self.lexicon.terms_of(document.title, document.text)
        self._change(number).update(self._move(number, State.DUPLICATE), terms=terms.pack())
        return terms

    def fail(self, number: int, error: str, title: str, snippet: str) -> DocumentTerms:
        terms = self.lexicon.terms_of(title, snippet)
        self._change(number).update(self._move(number, State.FAILED))
        self._change(number).update(error=error, terms=terms.pack())
        return terms

    def revise(self, stored: AnyRow, found: Document | Hit) -> None:
        """Records what a known document says now. What it said before is kept."""
        if isinstance(found, Hit):
            state = State.INLINE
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
            self.check_off(number)
            return
        if stored.state in HELD:
            self.lexicon.count(DocumentTerms.unpack(stored.terms), -1)
        self._journal.batch.replaced.append(number)
        change.update(row | self._move(number, state))
        self._write_text(number, change, stored.version + 1)

    def mark_as_snippet(self, number: int, withheld: str | None) -> None:
        """`withheld` is the evidence that its page keeps back the rest."""
        self._change(number).update(self._move(number, State.SNIPPET), error=withheld)
        self._change(number)[CHANGE] = None
        if withheld:
            self.teasers.add(number)

    def check_off(self, number: int) -> None:
        self._change(number)["checked_at"] = now()

    def pass_over(self, number: int, has_vanished: bool = False) -> None:
        self._change(number)["passed_over_at"] = now()
        if has_vanished and number not in self.vanished:
            self.vanished.add(number)
            self._change(number)["vanished_at"] = now()

    def clear_vanished(self, number: int) -> None:
        if number in self.vanished:
            self.vanished.remove(number)
            self._change(number)["vanished_at"] = None

    def mark_gone(self, stored: AnyRow) -> None:
        self.lexicon.count(DocumentTerms.unpack(stored.terms), -1)
        self.clear_vanished(stored.number)
        change = self._change(stored.number)
        change.update(self._move(stored.number, State.GONE), changed_at=now(), checked_at=now())
        change[CHANGE] = None

    def _write_text(self, number: int, row: Row, version: int) -> DocumentTerms:
        terms = self.lexicon.terms_of(row["title"], row["text"])
        self.lexicon.count(terms)
        self._keep_hash(number, row, Version(row["title"], row["text"], row["fields"]))
        row.update(terms=terms.pack(), version=version, changed_at=now(), checked_at=now())
        row[CHANGE] = None
        return terms

    def _keep_hash(self, number: int, row: Row, record: Record) -> None:
        row["content_hash"] = content_hash(record, self._rules.varying)
        self._content_hashes[_place(number)] = row["content_hash"]

    def _append(self, state: State, stored_hash: bytes | None, title: str) -> None:
        self._titles.append(hash(title))
        self.states.append(state)
        self.counts[state] += 1
        self._content_hashes += stored_hash or NO_HASH

    def _move(self, number: int, state: State) -> Row:
        self.counts[self.states[number]] -= 1
        self.counts[state] += 1
        self.states[number] = state
        self.teasers.discard(number)
        return {"state": state, "error": None}

    def _change(self, number: int) -> Row:
        return self._journal.batch.document_changes.setdefault(number, {})


def _place(number: int) -> slice:
    return slice(number * HASH_BYTES, (number + 1) * HASH_BYTES)


def _state_of(document: Document) -> State:
    return State.NO_TEXT if document.text is None else State.FETCHED


def _fetched(document: Document, known_title: str, known_fields: Row) -> Row:
    return {
        "title": document.title or known_title,
        "text": document.text,
        "fields": known_fields | dict(document.fields) or None,
        "media_type": document.media_type,
        "etag": document.response.headers.get("etag"),
        "last_modified": document.response.headers.get("last-modified"),
    }
