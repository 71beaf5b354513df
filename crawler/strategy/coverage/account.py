"""Puts the number of unseen documents into the figures and words that the user sees."""

import math

import numpy as np

from crawler.strategy.coverage.pool import recent_finds
from crawler.strategy.coverage.unseen import Unseen
from crawler.strategy.interfaces import Estimate
from crawler.strategy.knowledge import Knowledge

VARIED_LENGTHS = 0.3  # the coefficient of variation from which documents count as heterogeneous
YIELD_FALLS = 1.4  # the yield falls as this power of the unseen documents
MARGIN = 0.7  # a crawl stops with about this share of what the target would leave


def account(
    knowledge: Knowledge, unseen: Unseen, method: str, target: float, recent_yield: float
) -> Estimate:
    seen = knowledge.sample.seen
    allowed = max(1, MARGIN * (1 - target) * (seen + unseen.likely))
    return Estimate(
        coverage=seen / (seen + unseen.likely),
        low=seen / (seen + unseen.most),
        high=seen / (seen + unseen.fewest),
        method=method,
        size=round(seen + unseen.likely),
        model=_model(knowledge),
        sessions_left=_sessions_left(unseen.likely, allowed, recent_yield),
        missing=_missing(knowledge) if unseen.likely >= 1 else None,
    )


def _model(knowledge: Knowledge) -> str:
    """The paper's name for the source: h for heterogeneous documents, r for a return limit."""
    lengths = knowledge.sample.lengths[knowledge.sample.lengths > 0]
    varied = len(lengths) > 1 and lengths.std() > VARIED_LENGTHS * lengths.mean()
    return "M" + ("h" * bool(varied) + "r" * bool(knowledge.paging.limit) or "0")


def _sessions_left(unseen: float, allowed: float, recent_yield: float) -> int | None:
    if unseen <= allowed:
        return 0
    if not recent_yield:
        return None
    power = YIELD_FALLS - 1
    return math.ceil(unseen / recent_yield * (math.pow(unseen / allowed, power) - 1) / power)


def _missing(knowledge: Knowledge) -> str:
    lengths, limit = knowledge.sample.lengths, knowledge.paging.limit
    kind = "documents that use few of the source's common words"
    if lengths.any():
        usual, latest = (
            np.median(lengths[:: 1 + len(lengths) // 1000]),
            np.median(lengths[recent_finds(knowledge)]),
        )
        if latest < 0.7 * usual:
            kind = f"short documents (about {latest:.0f} distinct words, against {usual:.0f})"
    return f"{kind}, and those ranked past the first {limit:,} hits" if limit else kind
