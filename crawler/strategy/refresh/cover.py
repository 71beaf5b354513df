"""Takes the known documents as a model of the new ones, to choose words and to judge a round."""

from copy import copy

import numpy as np

from crawler.strategy.arrays import Floats, Ints, spans
from crawler.strategy.refresh.earlier import Earlier
from crawler.strategy.stats import SourceStats

KEPT_APART = 4  # one document in so many
FEWEST_FINDS = 40  # so that several of them are kept apart
BATCH = 10_000  # documents whose terms are in memory at once
# A document that few queries cover is like the new ones that none does, so it still adds to a gain.
# Each query leaves this share of that. With none, as many words miss a third more new documents.
STILL_THIN = 0.3
SHORT = 4  # letters: a site may refuse any word with fewer


class Cover:
    """Which known documents this round's queries would have found, had they been new.

    A query covers its matches once all the new ones among them are found. Words are chosen to
    cover most documents. The others are kept apart, so their share is a fair test of the choice.
    A document weighs more for each earlier round that left it uncovered, so a round takes up where
    the last left off.
    """

    def __init__(self, stats: SourceStats, earlier: Earlier, terms: int) -> None:
        self._sample, self._searched_terms = stats.sample, earlier.searched_terms
        self.terms = terms  # of the vocabulary as the round began
        weights = np.ones(stats.known_at_start)
        if earlier.left:  # some new documents are like the missed ones, and so like the last finds
            last_finds = min(earlier.harvested, max(FEWEST_FINDS, round(earlier.left.likely)))
            weights[earlier.harvested - last_finds : earlier.harvested] += (
                earlier.left.likely / last_finds
            )
        weights *= stats.sample.lengths[: stats.known_at_start] > 0
        self._one_round = weights.copy()
        weights[: len(earlier.backlog)] += earlier.backlog
        self._weights, self.uncovered = weights, weights.copy()
        self._thinly_covered = weights.copy()
        self._is_apart = np.arange(len(weights)) % KEPT_APART == 0
        self._gains: Floats | None = None
        self.listed = 0.0  # the share of the new documents that a list shows whatever their words

    @property
    def share(self) -> float:
        """The share that is covered, of the documents that were kept apart."""
        return self._share_of(slice(0, None, KEPT_APART))

    @property
    def least_share(self) -> float:
        """That, or the share of all if it is lower."""
        return min(self.share, self._share_of(slice(None)))

    def left_of_backlog(self) -> tuple[Floats, float]:
        """Returns what is uncovered had nothing come since the last round, and the share then."""
        of_backlog = 1 - self._one_round / np.where(self._weights > 0, self._weights, 1)
        left, apart = self.uncovered * of_backlog, slice(0, None, KEPT_APART)
        return left, float(1 - left[apart].sum() / max(1, self._one_round[apart].sum()))

    def add(self, documents: Ints, chance: float = 1) -> None:
        """Covers documents, with the chance that new ones like them would have been found."""
        documents = documents[documents < len(self.uncovered)]
        before = self.open_weights(documents)
        self.uncovered[documents] *= 1 - chance
        self._thinly_covered[documents] *= 1 - chance * (1 - STILL_THIN)
        if self._gains is not None:
            taken = before - self.open_weights(documents)
            self._gains = self._gains - self._by_term(documents, taken)

    def holders(self, term: int) -> Ints:
        """Returns the documents that a term should find."""
        holders = self._sample.holders(term).astype(np.int64)
        if self._searched_terms is None:
            return holders
        terms, lengths = self._searched(holders)
        searched: Ints = np.repeat(holders, lengths)[terms == term]
        return searched

    def gains(self) -> Floats:
        """Returns, for each term, the weight that it would newly cover."""
        if self._gains is None:
            self._gains = self._by_term(np.arange(len(self._weights)), self.open_weights())
        return self._gains

    def open_weights(self, documents: Ints | slice = slice(None)) -> Floats:
        """Returns what each document adds to a gain."""
        weights = self.uncovered[documents] + self._thinly_covered[documents]
        return np.where(self._is_apart[documents], 0, weights)

    def copy(self) -> "Cover":
        other = copy(self)
        other.uncovered, other._thinly_covered = self.uncovered.copy(), self._thinly_covered.copy()
        return other

    def _share_of(self, part: slice) -> float:
        whole = self._weights[part].sum()
        return float(1 - (1 - self.listed) * self.uncovered[part].sum() / whole) if whole else 0

    def _by_term(self, documents: Ints, weights: Floats) -> Floats:
        sums, counts = np.zeros(self.terms), ~self._is_apart[documents]
        documents, weights = documents[counts], weights[counts]
        for start in range(0, len(documents), BATCH):
            terms, lengths = self._searched(documents[start : start + BATCH])
            each = np.repeat(weights[start : start + BATCH], lengths)
            sums += np.bincount(terms, each, self.terms)[: self.terms]
        return sums

    def _searched(self, documents: Ints) -> tuple[Ints, Ints]:
        """Returns the searched terms of one document after another, and how many each has."""
        terms, lengths = self._sample.terms_in(documents), self._sample.lengths[documents]
        if self._searched_terms is not None:
            starts, lengths = np.cumsum(lengths) - lengths, lengths.clip(0, self._searched_terms)
            terms = terms[spans(starts, lengths)]
        return terms.astype(np.int64), lengths


class WordChances:
    """How likely the site is to search for each word, by its answers to words of the same kind."""

    def __init__(self, stats: SourceStats, answered: dict[int, float]) -> None:
        words, ids = stats.vocabulary.words, stats.vocabulary.ids
        self._kinds = np.fromiter(map(len, words), np.int64, len(words)).clip(0, SHORT)
        self._kinds[[ids[w] for w in stats.settings.function_words if w in ids]] += SHORT + 1
        self._plain, self.answered = stats.sample.plain.copy(), dict(answered)

    def of_terms(self) -> Floats:
        terms = np.array([term for term in self.answered if term < len(self._kinds)], np.int64)
        shares = np.array([self.answered[term] for term in terms.tolist()], float)
        kinds = self._kinds[terms]
        sent, worked = (np.bincount(kinds, each, 2 * SHORT + 2) for each in (None, shares > 0))
        by_kind = (worked + 1) / (sent + 1.25)
        # Where no word of some length has had hits, the site may have a least length.
        lengths = np.arange(len(by_kind)) % (SHORT + 1)
        too_short = lengths < lengths[worked > 0].min(initial=SHORT)
        by_kind[too_short] = 1 / (1 + sent[too_short].sum()) ** 2
        chances: Floats = by_kind[self._kinds] * self._plain
        chances[terms] = shares
        return chances
