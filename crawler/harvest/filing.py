"""Decides what a fetched page is: a new document, a new version, or another's duplicate."""

from dataclasses import dataclass, field, replace

from crawler.harvest.catalog import State
from crawler.harvest.crawl import Crawl
from crawler.harvest.lookalikes import resembles, words_of
from crawler.reading.stable_text import says_the_same
from crawler.source import Document
from crawler.store.batch import Row
from crawler.store.history import AnyRow
from crawler.store.schema import HELD
from crawler.strategy.vocabulary import DocumentTerms

MUCH_SHORTER = 0.7  # of the stored text; a teaser is seldom over half
MORE_TEXT = 1.2  # times a snippet, for a page to be more than that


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
        known = None if row.state in (State.PENDING, State.FAILED) else row
        return cls(row.number, row.key, row.url, row.title, row.text or "", row.fields or {}, known)


class Filer:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl, self._catalog = crawl, crawl.catalog
        # Pages that name as canonical a document which has yet to be fetched.
        self.deferred: list[tuple[Fetch, Document]] = []
        # Pages with little left of what was stored: a wall is likelier than a rewrite.
        self.strangers: list[tuple[AnyRow, Document]] = []
        self.unanswered: list[int] = []  # known documents that could not be fetched again

    async def file(self, fetch: Fetch, document: Document, may_wait: bool = True) -> None:
        # A record's id outranks any URL, and so does a key that the harvest had to make finer.
        is_finer = self._crawl.rules.key_parts and fetch.key.startswith(document.key)
        if is_finer and fetch.key != document.key:
            document = replace(document, key=fetch.key, url=fetch.url)
        elif not fetch.key.startswith(("http://", "https://")):
            document = replace(document, key=fetch.key)
        if fetch.stored is not None:
            await self._file_again(fetch.stored, document)
            return
        other = self._catalog.number_of(document.key)
        is_taken = other is not None and other != fetch.number
        if other is not None and is_taken:
            if may_wait and self._catalog.states[other] is State.PENDING:
                self.deferred.append((fetch, document))
                return
            is_taken = await self._says_the_same(other, document)
        first = self._catalog.states[fetch.number] is State.PENDING
        if is_taken:
            terms = self._catalog.keep_duplicate(fetch.number, document)
        else:
            terms = self._catalog.keep(fetch.number, document, fetch.title, fetch.fields)
        self._teach(fetch.number, terms, document.text is None, first)

    async def file_deferred(self, may_wait: bool) -> None:
        deferred, self.deferred = self.deferred, []
        for fetch, document in deferred:
            await self.file(fetch, document, may_wait)

    def fail(self, fetch: Fetch, error: str) -> None:
        """What is stored of a document outlives any failure to fetch it again."""
        if fetch.stored is not None:
            self._catalog.pass_over(fetch.number)
            self.unanswered.append(fetch.number)
            return
        first = self._catalog.states[fetch.number] is State.PENDING
        terms = self._catalog.fail(fetch.number, error, fetch.title, fetch.text)
        self._teach(fetch.number, terms, True, first)

    async def _file_again(self, stored: AnyRow, document: Document) -> None:
        catalog, other = self._catalog, self._catalog.number_of(document.key)
        if stored.state == State.SNIPPET:
            if self._has_more(stored, document):
                catalog.revise(stored, document)
            else:
                catalog.pass_over(stored.number)
        elif (
            other is not None
            and other != stored.number
            and await self._says_the_same(other, document)
        ):
            if stored.state in HELD:  # it has moved, and is held under its new key too
                catalog.mark_gone(stored)
            else:
                catalog.check_off(stored.number)
        elif stored.state in HELD and not _is_recognisable(stored, document):
            self.strangers.append((stored, document))
        else:
            catalog.revise(stored, document)

    def _has_more(self, snippet: AnyRow, document: Document) -> bool:
        """A teaser's own page may differ a little each time, and still be a teaser."""
        margin = MORE_TEXT if snippet.number in self._catalog.teasers else 1
        return len(document.text or "") > margin * len(snippet.text or "")

    def _teach(self, number: int, terms: DocumentTerms, partial: bool, first: bool) -> None:
        if first:
            self._crawl.strategy.learn(number, terms, partial)

    async def _says_the_same(self, other: int, document: Document) -> bool:
        """Sites name wrong canonical URLs too, and believing one would lose a document."""
        if self._catalog.states[other] not in HELD:
            return False
        stored = await self._crawl.stored(other)
        if (stored.title, stored.text) == (document.title, document.text):
            return True
        return says_the_same(stored.text or "", document.text or "")


def is_shortened(stored: AnyRow, document: Document) -> bool:
    return len(document.text or "") < MUCH_SHORTER * len(stored.text or "")


def _is_recognisable(stored: AnyRow, document: Document) -> bool:
    if is_shortened(stored, document):
        return False
    if not stored.text or (stored.title and stored.title == document.title):
        return True
    found = words_of(f"{document.title} {document.text}")
    return stored.text == document.text or resembles(words_of(stored.text), found)
