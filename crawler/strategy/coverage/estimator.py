"""The best estimate of coverage, and the queries that it takes."""

import math

import numpy as np

from crawler.strategy.arrays import Floats
from crawler.strategy.coverage.audit import PoolStats, RandomAudit
from crawler.strategy.coverage.belief import (
    HARD_TO_FIND,
    after_decline,
    none_visible,
    prior,
    totals_likelihood,
    unseen_by,
    visible,
    with_outside_pool,
)
from crawler.strategy.coverage.decline import SelectorYield
from crawler.strategy.coverage.finds import count_unreachable, count_unseen_stubs, recent_finds
from crawler.strategy.coverage.totals import TotalsAccuracy, TotalsEstimate, TotalsEstimator
from crawler.strategy.history import AUDIT, Session
from crawler.strategy.interfaces import HARVEST, Estimate, PageRequest, Unseen
from crawler.strategy.stats import SourceStats

FEWEST_DRAWS = 20  # with fewer, the belief would be mostly the prior
# Only a draw meets stubs of rare words. Where they are a seventh of a source, it takes so many
# draws for each unit of the pool's weight per document to meet some 7 times in 8.
DRAWS_FOR_STUBS = 10
MOST_DRAWS, DOCUMENTS_PER_DRAW = 80, 5  # bounds on those, for what they cost a small source
ANSWERED_SHARE = 0.4  # of finished terms; stop words and the like rightly bring no hits
MOST_OUTSIDE_POOL = 20  # past this it rests on a few documents, and has read 0.2% at a true 64%


VARIED_LENGTHS = 0.3  # the coefficient of variation from which documents count as heterogeneous
YIELD_FALLS = 1.4  # the yield falls as this power of the unseen documents
MARGIN = 0.75  # a crawl stops with about this share of what the target would leave


class Estimator:
    def __init__(self, stats: SourceStats, selector_yield: SelectorYield) -> None:
        self._stats = stats
        self.audit = RandomAudit(stats)
        self.totals_estimator = TotalsEstimator(stats)
        # A baseline's yield says little, and so does a later round's: the easy finds are gone.
        says_little = stats.settings.is_baseline or stats.known_at_start
        self._yield = None if says_little else selector_yield
        self.audit_share = 0.0  # of the query sessions; the stop rule sets it
        self._credit = 0.0  # audit sessions that are due
        self._pool: PoolStats | None = None
        self._accuracy: TotalsAccuracy | None = None
        self._unreachable = self._stubs = 0.0
        self._recompute_due = 0.0
        self._judged: Unseen | None = None
        self._judged_at: tuple[int, ...] = ()

    @property
    def is_audited(self) -> bool:
        """Whether the audit has drawn enough for a harvest to stop on the estimate."""
        draws, seen = self.audit.draws, self._stats.sample.seen
        needed = DRAWS_FOR_STUBS * draws[-1].pool / seen if draws else math.inf
        enough = min(needed, MOST_DRAWS, seen / DOCUMENTS_PER_DRAW)
        return self.audit.exhausted or len(draws) >= enough

    def observe(self, session: Session) -> None:
        self.audit.observe(session)
        self.totals_estimator.observe(session)
        if session.request.purpose in (AUDIT, HARVEST):
            self._credit += self.audit_share - (session.request.purpose == AUDIT)
            self._credit = min(max(self._credit, -10), 10)

    def start_again(self) -> None:
        """For when documents turn up of which the evidence so far says nothing."""
        self.audit.draws.clear()
        self._yield = None

    def propose(self) -> PageRequest | None:
        """A query for the audit, if one is due."""
        return self.draw() if self._credit > 0 else None

    def draw(self) -> PageRequest | None:
        if not self._stats.sample.learned:
            return None
        self._pool = self._pool or PoolStats.of(self._stats, recent_finds(self._stats))
        return self.audit.rest_of_draw() or self.audit.draw(self._pool.largest)

    def accuracy(self) -> TotalsAccuracy | None:
        self._recompute()
        return self._accuracy

    def unseen(self) -> Unseen | None:
        """How many documents are unseen; None while it is too early."""
        sample = self._stats.sample
        sessions = len(self._stats.history.sessions)
        state = sessions, sample.seen, len(sample.learned), self.audit.exhausted
        if self._judged_at != state:
            self._judged_at = state
            self._judged = self._judge() if sample.learned else None
        return self._judged

    def _judge(self) -> Unseen | None:
        sample = self._stats.sample
        self._recompute()
        finds = recent_finds(self._stats)
        pool = self._pool = PoolStats.of(self._stats, finds)
        by_totals = self.totals_estimator.read(self._accuracy, finds) if self._accuracy else None
        belief, methods = prior(sample.seen), []
        if pool.outside_pool <= MOST_OUTSIDE_POOL:
            before = self._before_audit()
            if (audited := self._audited(pool, before, by_totals)) is not None:
                methods.append("an audit with random terms")
            reachable = before if audited is None else audited
            belief = with_outside_pool(reachable, pool.outside_pool, self._unreachable)
        if by_totals and by_totals.error < max(0.02 * sample.seen, by_totals.unseen):
            # Should the audit miss documents with no sign of that, the totals can overrule it.
            doubt = prior(sample.seen) / prior(sample.seen).sum() * 1e-3
            belief = (belief / belief.sum() + doubt) * totals_likelihood(by_totals, self._stubs)
            methods.append("the totals of common terms")
        return unseen_by(belief, " and ".join(methods)) if methods else None

    def _before_audit(self) -> Floats:
        seen, guess = self._stats.sample.seen, self._yield and self._yield.guess()
        return after_decline(guess, seen, self._stubs) if guess else prior(seen)

    def _audited(
        self, pool: PoolStats, before: Floats, by_totals: TotalsEstimate | None
    ) -> Floats | None:
        is_counted_out = by_totals and by_totals.unseen + by_totals.error < 1
        if self.audit.exhausted and (is_counted_out or self._answers()):
            return none_visible()
        tally = self.audit.tally(pool.own_weight)
        if tally.recalls.sum() < FEWEST_DRAWS:
            return None
        return visible(tally, pool.own_weight, self._stats.sample.seen, before)

    def _answers(self) -> bool:
        """Whether terms that were read to their end brought hits: a dead source ends them all."""
        finished = int(self._stats.finished.sum())
        return sum(1 for _ in self._stats.sent_terms()) >= ANSWERED_SHARE * finished

    def _recompute(self) -> None:
        """Takes the measures that are slow to take and slow to change."""
        stats = self._stats
        work = len(stats.history.sessions) + len(stats.sample.learned) / 10
        if work >= self._recompute_due and stats.sample.learned:
            self._accuracy, self._unreachable = TotalsAccuracy.of(stats), count_unreachable(stats)
            stubs = count_unseen_stubs(stats)
            # It runs high, so it counts only past the share that any source may have.
            self._stubs = min(stubs, 2 * max(0, stubs - HARD_TO_FIND * stats.sample.seen))
            self._recompute_due = 1.08 * work


def to_estimate(stats: SourceStats, unseen: Unseen, target: float, recent_yield: float) -> Estimate:
    """Puts the number of unseen documents into the figures and words that the user sees."""
    seen = stats.sample.seen
    allowed = max(1, MARGIN * (1 - target) * (seen + unseen.likely))
    return Estimate(
        seen,
        unseen,
        model=_model(stats),
        sessions_left=_sessions_left(unseen.likely, allowed, recent_yield),
        missing=_missing(stats) if unseen.likely >= 1 else None,
    )


def _model(stats: SourceStats) -> str:
    """The paper's name for the source: h for heterogeneous documents, r for a return limit."""
    lengths = stats.sample.lengths[stats.sample.lengths > 0]
    varied = len(lengths) > 1 and lengths.std() > VARIED_LENGTHS * lengths.mean()
    return "M" + ("h" * bool(varied) + "r" * bool(stats.paging.limit) or "0")


def _sessions_left(unseen: float, allowed: float, recent_yield: float) -> int | None:
    if unseen <= allowed:
        return 0
    if not recent_yield:
        return None
    power = YIELD_FALLS - 1
    return math.ceil(unseen / recent_yield * (math.pow(unseen / allowed, power) - 1) / power)


def _missing(stats: SourceStats) -> str:
    lengths, limit = stats.sample.lengths, stats.paging.limit
    kind = "documents that use few of the source's common words"
    if lengths.any():
        usual, latest = (
            np.median(lengths[:: 1 + len(lengths) // 1000]),
            np.median(lengths[recent_finds(stats)]),
        )
        if latest < 0.7 * usual:
            kind = f"short documents (about {latest:.0f} distinct words, against {usual:.0f})"
    return f"{kind}, and those ranked past the first {limit:,} hits" if limit else kind
