"""Estimates the unseen documents from the totals of the commonest terms.

A total less the known matches is a term's unseen matches. Their sum, over the number of those
terms in an unseen document, is the number of unseen documents. That is rough, but it is nearly
free, and it sees documents that no query can reach, which an audit does not.
"""

import math
from dataclasses import dataclass
from itertools import islice

import numpy as np

from crawler.limits import may_be_rounded
from crawler.strategy.arrays import Ints, largest
from crawler.strategy.history import TOTAL, QueryProgress, Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.stats import SourceStats, whole_total

QUERIES = 300  # the latest whole lists by which accuracy is judged, which bounds its time
ENOUGH = 8  # of those lists; with fewer, one odd total would decide


TERMS = 12  # each costs a session, and several even out the subjects of single terms
MOST_USELESS = 4  # answers with no total of use, after which no more are sought
# The least error on a log scale, and that of chance over the root of the unseen matches. "Range
# holds" in benchmarks.calibration shows a change.
ERROR, CHANCE = 0.18, 1.5
STOP_WORD_LETTERS = 4  # once the source has ignored two terms, only longer ones are sent


@dataclass(frozen=True)
class TotalsAccuracy:
    """How far a source's totals can be trusted, by the queries that were read to their end."""

    returned: float  # documents returned for each match that the totals count
    literal: float  # known documents that hold the term, for each match
    scatter: float  # by what share a single total differs from the documents that hold its term

    @classmethod
    def of(cls, stats: SourceStats) -> "TotalsAccuracy | None":
        sample, limit = stats.sample, stats.paging.limit or np.inf
        frequencies, lengths = sample.frequencies, sample.lengths
        whole = (
            (progress.total.count, len(hits), frequencies[term])
            for term, progress in islice(stats.sent_terms(), 10 * QUERIES)
            if progress.total and 0 < progress.total.count < limit and progress.finished
            if lengths[max(hits := progress.documents())]
        )
        rows = list(islice(whole, QUERIES))
        if len(rows) < ENOUGH:
            return None
        totals, returned, holders = np.array(rows).T
        literal = holders.sum() / totals.sum()
        scatter = np.abs(holders - literal * totals).sum() / holders.sum()
        return cls(returned.sum() / totals.sum(), literal, scatter)

    def describe(self) -> str:
        if self.returned < 0.97:
            return f"too high: {self.returned:.0%} of the matches counted are returned"
        if self.returned > 1.03:
            return "too low: more matches are returned than counted"
        if self.literal < 0.95:
            return f"accurate, but only {self.literal:.0%} of the matches show the word itself"
        return "accurate"


@dataclass(frozen=True)
class TotalsEstimate:
    unseen: float
    error: float  # in documents, from totals that count other things than the text shows
    spread: float  # on a log scale, from guessing how many of the terms an unseen document has
    per_match: float  # the documents that one unseen match stands for


class TotalsEstimator:
    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self._progress: list[QueryProgress] = []
        self._done = False

    def observe(self, session: Session) -> None:
        if session.request.purpose == TOTAL and session.progress not in self._progress:
            self._progress.append(session.progress)

    def propose(self) -> PageRequest | None:
        if self._done or not self._stats.sample.learned:
            return None
        stats = self._stats
        useful = len(self._totals())
        ignored = sum(not progress.hits for progress in self._progress)
        counted = any(progress.total for progress in stats.history.progress.values())
        if counted and useful < TERMS and len(self._progress) - useful - ignored < MOST_USELESS:
            unsent = stats.sample.frequencies * stats.unsent
            for term in largest(unsent.astype(float), 100).tolist():
                word = stats.vocabulary.words[term]
                if unsent[term] and (ignored < 2 or len(word) > STOP_WORD_LETTERS):
                    return PageRequest(stats.query(term), purpose=TOTAL)
        self._done = True
        return None

    def read(self, accuracy: TotalsAccuracy, documents: Ints) -> TotalsEstimate | None:
        """Returns what the totals say of the unseen, if those are like these `documents`."""
        sample, totals = self._stats.sample, self._totals()
        if len(totals) < 3:
            return None
        lengths = sample.lengths[documents]
        # A short document is less likely to have been found, so it stands for more of the unseen.
        shares = np.maximum(lengths, 3) ** -0.6
        held = np.isin(sample.terms_in(documents), list(totals))
        each = (np.repeat(shares, lengths) @ held + shares.mean()) / shares.sum()
        known = int(sample.frequencies[list(totals)].sum())
        matches = min(1, accuracy.literal) * sum(totals.values()) - known
        unseen = matches / each
        # The 0.002 keeps even totals that look perfect from being taken as certain.
        doubt = 0.002 + self._vagueness() + abs(1 - accuracy.literal) + accuracy.scatter
        if unseen < -3 * doubt * known / each:  # more documents hold the terms than are counted
            return None
        # The totals say nothing of documents, such as stubs, that have none of the terms.
        owners = np.repeat(np.arange(len(documents)), lengths)
        counted = (len(np.unique(owners[held])) + 1) / (len(documents) + 1)
        spread = math.sqrt(ERROR**2 / counted + CHANCE**2 / (max(0, matches) + 1))
        unlearned = sample.seen - len(sample.learned)
        return TotalsEstimate(unseen - unlearned, doubt * known / each, spread, 1 / each)

    def exact_totals(self) -> dict[int, int]:
        return {} if self._vagueness() else self._totals()

    def _vagueness(self) -> float:
        """By what share the totals may be off, for being rounded or guessed."""
        totals = [progress.total for progress in self._progress if progress.hits and progress.total]
        rounded = sum(may_be_rounded(total.count) for total in totals) > len(totals) / 2
        return 0.01 * rounded + 0.1 * any(total.approximate for total in totals)

    def _totals(self) -> dict[int, int]:
        stats = self._stats
        pairs = ((stats.term(r.query), whole_total(stats, r)) for r in self._progress if r.hits)
        return {term: total for term, total in pairs if term is not None and total}
