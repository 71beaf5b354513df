"""A source's terms and their document frequencies, kept in step with the `terms` table."""

import time
from collections.abc import Iterable

import numpy as np

from crawler.harvest.state.writer import BatchWriter
from crawler.reading.terms import count_terms
from crawler.store.history import AnyRow
from crawler.strategy.vocabulary import DocumentTerms, Vocabulary

# Rewriting the frequency of every term of every document would cost more than all else together,
# so they are written now and then. The documents' own term lists give them back after a crash.
FLUSH_SECONDS = 300
FLUSH_GROWTH = 0.25
FLUSH_DOCUMENTS = 500


class TermFrequencies:
    def __init__(self, writer: BatchWriter, rows: Iterable[AnyRow]) -> None:
        stored = [(term, frequency) for term, frequency in rows]
        self._writer = writer
        self.vocabulary = Vocabulary(term for term, _ in stored)
        self._written = np.array([frequency for _, frequency in stored], np.int32)
        self._frequencies = np.zeros(len(stored), np.int32)
        self._counted = self._unwritten = 0
        self._flushed_at = time.monotonic()

    def terms_of(self, title: str, text: str | None) -> DocumentTerms:
        known = len(self.vocabulary)
        terms = self.vocabulary.encode(count_terms(f"{title}\n{text or ''}"))
        self._writer.batch.terms += enumerate(self.vocabulary.words[known:], known)
        if len(self.vocabulary) > len(self._frequencies):
            self._frequencies = np.pad(self._frequencies, (0, len(self.vocabulary)))
        return terms

    def count(self, terms: DocumentTerms, change: int = 1) -> None:
        np.add.at(self._frequencies, terms.ids, np.int32(change))
        self._counted += change
        self._unwritten += 1

    def flush_if_due(self) -> None:
        grown = self._unwritten >= max(FLUSH_DOCUMENTS, FLUSH_GROWTH * self._counted)
        if grown or (self._unwritten and time.monotonic() - self._flushed_at > FLUSH_SECONDS):
            self.flush()

    def flush(self) -> None:
        current = self._frequencies[: len(self.vocabulary)].copy()
        written = np.pad(self._written, (0, len(current) - len(self._written)))
        changed = np.flatnonzero(current != written)
        pairs = zip(current[changed].tolist(), changed.tolist(), strict=True)
        self._writer.batch.frequencies += pairs
        self._written, self._unwritten, self._flushed_at = current, 0, time.monotonic()
