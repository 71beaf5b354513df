"""What the earlier rounds leave for the next. A replay of their sessions rebuilds it."""

from dataclasses import dataclass, field, replace

import numpy as np

from crawler.limits import may_be_rounded
from crawler.query import Query
from crawler.strategy.adaptive.order import HitOrder
from crawler.strategy.arrays import Floats
from crawler.strategy.history import QueryProgress
from crawler.strategy.interfaces import Unseen
from crawler.strategy.sample import TITLE_WORDS
from crawler.strategy.stats import SourceStats, whole_total

NEARLY_ALL = 0.9  # of a word's holders, or of a source: edits and removals account for the rest
WHOLE_TEXT = 0.8  # the recall from which a site counts as searching all of a text
# A word that returns this share of its holders is searched for, and the rest have been removed.
STILL_THERE = 0.5
LEAST_ROUNDED = 20  # sites give smaller totals exactly


@dataclass
class Earlier:
    first_sessions: int
    harvested: int  # the documents that those found
    # The documents numbered below this were known when a round last found enough of the new ones.
    settled: int
    left: Unseen | None = None  # the documents that were missed up to then
    was_listed: bool = False  # the source's own list or totals showed that
    whole: set[Query] = field(default_factory=set)  # whatever else these now return is new
    whole_terms: set[int] = field(default_factory=set)  # and so is whatever else holds these
    # A total, and the documents that were known when nothing that it counts was still sought.
    totals: dict[Query, tuple[int, int]] = field(default_factory=dict)
    # For each sent term, the share of its holders that it finds: few, if it stands in a label.
    answered: dict[int, float] = field(default_factory=dict)
    # For each known document, how many rounds' new documents like it have not been looked for.
    backlog: Floats = field(default_factory=lambda: np.zeros(0))
    large_totals: dict[Query, int] = field(default_factory=dict)  # as the last round saw them
    swept: Floats = field(default_factory=lambda: np.zeros(0))  # how lately those sent each term
    published: set[int] = field(default_factory=set)  # documents that are known to have been new
    latest: set[int] = field(default_factory=set)  # the last few rounds' share of those
    is_out_of_order: bool = False  # the last round found new documents below older ones
    has_exact_totals: bool = False
    searched_terms: int | None = None  # a document's first so many, where the rest is not searched
    recall: float = 1  # the share of its holders that a usual word then finds
    matches_per_holder: float = 1
    ranks_by_relevance: bool = False  # so that a new document is as likely as any on a first page

    @classmethod
    def of_harvest(cls, stats: SourceStats, left: Unseen | None) -> "Earlier":
        earlier = cls(len(stats.history.sessions), stats.sample.seen, stats.sample.seen, left)
        earlier.was_listed = bool(left and left.is_proof)
        totals = [each.total for each in stats.history.progress.values() if each.total]
        large = [total for total in totals if total.count >= LEAST_ROUNDED]
        vague = sum(total.approximate or may_be_rounded(total.count) for total in large)
        earlier.has_exact_totals = bool(totals) and 2 * vague <= len(large)
        earlier.matches_per_holder = max(1, stats.matches_per_holder())
        if (recall := stats.text_recall()) is not None and recall < WHOLE_TEXT:
            earlier.recall = recall
            earlier.searched_terms = round(TITLE_WORDS + recall * np.median(stats.sample.lengths))
        (order := HitOrder(stats)).update()
        earlier.ranks_by_relevance = order.by_relevance and earlier.searched_terms is None
        earlier.note_lists(stats)
        for progress in stats.history.progress.values():
            earlier.note_total(stats, progress.query, progress)
        return earlier

    def without_answers(self) -> "Earlier":
        """Returns what still holds once the site is searched in another way."""
        return replace(self, left=None, was_listed=False, whole=set(), whole_terms=set(), totals={})

    def note_lists(self, stats: SourceStats) -> None:
        for query, progress in stats.history.progress.items():
            term = stats.term(query)
            if term is not None and (progress.pages or progress.total):
                self.answered[term] = self.share_found(stats, progress)
            if progress.hits and stats.paging.is_whole(progress):
                self.whole.add(query)
                returns_holders = progress.hits >= NEARLY_ALL * stats.known_matches(query)
                if term is not None and returns_holders and self.searched_terms is None:
                    self.whole_terms.add(term)

    def share_found(self, stats: SourceStats, progress: QueryProgress) -> float:
        """Returns that share for a word's list. It is 1 unless the list shows far less."""
        is_whole = progress.hits and stats.paging.is_whole(progress)
        matches = progress.hits if is_whole else whole_total(stats, progress)
        if not (progress.hits or matches):
            return 0
        share = (matches or 0) / max(1, stats.known_matches(Query(progress.query.text)))
        return share / self.recall if 0 < share < STILL_THERE * self.recall else 1

    def note_total(self, stats: SourceStats, query: Query, progress: QueryProgress) -> None:
        if total := self.exact_total(stats, progress):
            self.totals[query] = total, stats.sample.seen

    def exact_total(self, stats: SourceStats, progress: QueryProgress) -> int | None:
        is_exact = self.has_exact_totals and progress.total and not progress.total.approximate
        return whole_total(stats, progress) if is_exact else None

    def list_of_all(self, stats: SourceStats) -> Query | None:
        """Returns the query that lists everything, if it was seen to leave nothing out."""
        if (query := stats.dialect.listing) is None:
            return None
        total, known = self.totals.get(query, (0, 1))
        return query if self.was_listed or total >= NEARLY_ALL * known else None
