"""The documents known so far, and the statistics of their terms."""

import unicodedata

import numpy as np
from numpy.typing import NDArray

from crawler.short_words import ShortWords
from crawler.strategy.arrays import Flags, Floats, Ints, grown, spans
from crawler.strategy.vocabulary import DocumentTerms, Vocabulary

OPERATOR_WORDS = frozenset({"and", "or", "not", "near"})
LONGEST_TERM = 30
TITLE_WORDS = 3  # a document's first terms, which stand in for its title
BATCH = 4096  # documents that may wait to be counted
INDEXING_COST = 10  # extending the index takes about as long as so many scans of every entry


def is_plain(word: str) -> bool:
    """Whether a word can be sent with no risk that a source reads it as syntax."""
    if not 0 < len(word) <= LONGEST_TERM or word.lower() in OPERATOR_WORDS:
        return False
    return word.isalnum() or all(unicodedata.category(letter)[0] in "LMN" for letter in word)


class Sample:
    """Documents are counted in batches, when a figure is next read, which makes a replay quick.

    The arrays that it hands out are views, indexed by term or by document: read them afresh after
    each query session, and do not write to them.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.seen = 0  # documents hit
        self.learned: list[int] = []  # documents whose terms are known, in the order they came
        self.partial = 0  # how many of those are known by a snippet only
        self._waiting: list[DocumentTerms] = []
        self._size = 0  # entries: one for each term of each document
        self._terms = np.zeros(0, np.uint32)
        self._counts = np.zeros(0, np.uint8)
        self._owners = np.zeros(0, np.uint32)
        self._starts = np.zeros(0, np.int64)
        self._lengths = np.zeros(0, np.int64)
        self._words = np.zeros(0, np.int64)  # for each document, with repeats
        self._all_words = 0
        self._frequencies = np.zeros(0, np.int64)
        self._plain = np.zeros(0, np.bool_)
        self._checked = 0
        self.short_words = ShortWords()
        self._checked_under = dict(self.short_words.longest_refused)
        self._index = np.zeros(0, np.uint32)  # the numbers of the earlier entries, sorted by term
        self._index_starts = np.zeros(1, np.int64)
        self._scanned = 0  # later entries that were searched one by one, since it was extended

    def learn(self, document: int, terms: DocumentTerms, partial: bool) -> None:
        self.seen = max(self.seen, document + 1)
        self.learned.append(document)
        self.partial += partial
        self._waiting.append(terms)
        if len(self._waiting) >= BATCH:
            self._count()

    @property
    def waiting(self) -> int:
        """The number of documents that were hit, and whose terms are not known yet."""
        return self.seen - len(self.learned)

    @property
    def frequencies(self) -> Ints:
        """For each term, the number of known documents that hold it."""
        self._count()
        return self._frequencies[: len(self.vocabulary)]

    @property
    def lengths(self) -> Ints:
        """For each document, its number of distinct terms; 0 until it is learned."""
        self._count()
        return self._lengths[: self.seen]

    @property
    def plain(self) -> Flags:
        """For each term, whether it may be sent."""
        words = self.vocabulary.words
        if self._checked_under != self.short_words.longest_refused:
            self._checked, self._checked_under = 0, dict(self.short_words.longest_refused)
        if self._checked < len(words):
            self._plain = grown(self._plain, len(words))
            self._plain[self._checked : len(words)] = list(
                map(self.may_send, words[self._checked :])
            )
            self._checked = len(words)
        return self._plain[: len(words)]

    def may_send(self, word: str) -> bool:
        return is_plain(word) and not self.short_words.is_too_short(word)

    def terms_of(self, document: int) -> DocumentTerms:
        self._count()
        start = self._starts[document]
        span = slice(start, start + self._lengths[document])
        return DocumentTerms(self._terms[span], self._counts[span])

    def terms_in(self, documents: Ints) -> NDArray[np.uint32]:
        """Returns the terms of one document after another; `lengths` says how many each has."""
        self._count()
        return self._terms[spans(self._starts[documents], self._lengths[documents])]

    def title_counts(self) -> Ints:
        """Returns, for each term, the number of known documents whose title holds it."""
        lengths = np.minimum(self.lengths, TITLE_WORDS)
        firsts = self._terms[spans(self._starts[: self.seen], lengths)]
        return np.bincount(firsts, minlength=len(self.vocabulary))

    def sums(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """Returns, for each document, the sum of its terms' values."""
        filled = np.flatnonzero(self.lengths)
        filled = filled[np.argsort(self._starts[filled], kind="stable")]
        sums = np.zeros(self.seen, np.float32)
        sums[filled] = np.add.reduceat(values.take(self._terms[: self._size]), self._starts[filled])
        return sums

    def holders(self, term: int) -> NDArray[np.uint32]:
        """Returns the known documents that hold a term."""
        return self.occurrences(term)[0]

    def occurrences(self, term: int) -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
        """Returns the known documents that hold a term, and how often each does."""
        entries = self._entries(term)
        return self._owners[entries], self._counts[entries]

    def damping(self, documents: NDArray[np.uint32]) -> Floats:
        """Returns what BM25 weighs a term's count against, with its usual k1 = 1.2 and b = 0.75."""
        self._count()
        return 0.3 + 0.9 * len(self.learned) / max(1, self._all_words) * self._words[documents]

    def _entries(self, term: int) -> Ints:
        self._count()
        self._scanned += self._size - len(self._index)
        if self._scanned > INDEXING_COST * self._size:
            self._extend_index()
        indexed = len(self._index)
        recent: Ints = indexed + (self._terms[indexed : self._size] == term).nonzero()[0]
        if term + 1 >= len(self._index_starts):
            return recent
        start, end = self._index_starts[term : term + 2]
        return np.concatenate([self._index[start:end], recent])

    def _extend_index(self) -> None:
        """Sorts only the entries that it lacks, and puts each after the others of its term."""
        indexed = len(self._index)
        keys = self._terms[indexed : self._size].astype(np.uint64) << np.uint64(32)
        keys |= np.arange(indexed, self._size, dtype=np.uint32)
        keys.sort()
        entries = keys.astype(np.uint32)
        if indexed:
            ends = self._index_starts.take(self._terms[entries] + 1, mode="clip")
            entries = np.insert(self._index, ends, entries)
        self._index, self._scanned = entries, 0
        self._index_starts = np.concatenate([[0], np.cumsum(self._frequencies)])

    def _count(self) -> None:
        if len(self._frequencies) < len(self.vocabulary.words) or len(self._lengths) < self.seen:
            self._frequencies = grown(self._frequencies, len(self.vocabulary))
            self._starts = grown(self._starts, self.seen)
            self._lengths = grown(self._lengths, self.seen)
            self._words = grown(self._words, self.seen)
        if self._waiting:
            self._append(np.array(self.learned[-len(self._waiting) :]), self._waiting)
            self._waiting = []

    def _append(self, documents: Ints, batch: list[DocumentTerms]) -> None:
        lengths = np.array([len(terms.ids) for terms in batch])
        ends = self._size + np.cumsum(lengths)
        self._starts[documents], self._lengths[documents] = ends - lengths, lengths
        added = slice(self._size, int(ends[-1]))
        self._size = added.stop
        self._terms = grown(self._terms, self._size)
        self._counts = grown(self._counts, self._size)
        self._owners = grown(self._owners, self._size)
        self._terms[added] = np.concatenate([terms.ids for terms in batch])
        self._counts[added] = np.concatenate([terms.counts for terms in batch])
        self._owners[added] = np.repeat(documents, lengths)
        np.add.at(self._frequencies, self._terms[added], 1)
        counts = self._counts[added].astype(np.int64)
        np.add.at(self._words, self._owners[added], counts)
        self._all_words += int(counts.sum())
