"""Weighs the audit and the totals into a belief about the number of unseen documents."""

from dataclasses import dataclass

import numpy as np

from crawler.strategy.arrays import Floats
from crawler.strategy.coverage.audit import Tally
from crawler.strategy.coverage.gauge import Gauged
from crawler.strategy.coverage.pool import Reach

STEP = 0.06
GRID = np.exp(np.arange(-3, 21, STEP))  # the numbers of unseen documents that are considered
PRIOR_POWER = 0.7  # between even odds for each number (1) and for each order of magnitude (0)
MEMORY = 1.5  # a draw fades as this many times the unseen documents are found after it
AUDIT_ERROR = 0.08  # beyond chance, on a log scale
GAUGE_ERROR, GAUGE_BIAS = 0.45, 1.1
SURPRISE = 0.02  # the chance that a pool is far blinder than the latest finds suggest
TAIL = 0.05  # left out of the range at each end


@dataclass(frozen=True)
class Unseen:
    fewest: float
    likely: float
    most: float

    @classmethod
    def of(cls, likelihood: Floats, seen: int) -> "Unseen":
        # The prior levels off, so that weak evidence cannot run to a source of any size.
        belief = np.cumsum(likelihood * (GRID / (1 + GRID / (10 * seen))) ** PRIOR_POWER)
        places = np.interp([TAIL, 0.5, 1 - TAIL], belief / belief[-1], GRID * np.exp(STEP / 2))
        return cls(*places.tolist())


def audit_likelihood(tally: Tally, reach: Reach, seen: int, exhausted: bool) -> Floats:
    """How well each number on the grid explains an audit."""
    visible, likely = np.exp(-3 * GRID), float(seen)
    for _ in range(0 if exhausted else 3):
        trust = np.exp(-tally.since / (MEMORY * likely + 10))
        visible = _visible_likelihood(tally, trust, tally.pool / reach.own_weight)
        likely = Unseen.of(visible, seen).likely
    # Where most documents are like that, any number more of them may lie past the return limit.
    beyond = 3 * seen * reach.stranded**3
    spread = _with_blind_spot(visible, reach.blindness)
    if beyond < 1:
        return spread
    totals = np.concatenate([[0], np.cumsum(spread * GRID * STEP)])
    edges = np.concatenate([[0], GRID * np.exp(STEP / 2)])
    window: Floats = np.interp(GRID, edges, totals) - np.interp(GRID - beyond, edges, totals)
    return window / beyond


def _visible_likelihood(tally: Tally, trust: Floats, usual_find: float) -> Floats:
    """A Poisson likelihood, in units of what one find stands for."""
    found = tally.stands_for
    # Finds that stand for many are rare, and a short audit may have met none: hence the floor.
    unit = max(usual_find, (trust @ found**2 + usual_find**2) / (trust @ found + usual_find))
    hit = (found > 0) & (trust > 0.01)
    scores = (trust * found)[hit] @ np.log(GRID + tally.since[hit, None])
    scores = (scores - trust @ tally.recalls * GRID) / unit
    likelihood: Floats = np.exp(scores - scores.max())
    return likelihood


def _with_blind_spot(visible: Floats, blindness: float) -> Floats:
    """Spreads a likelihood over the documents that the pool cannot see."""
    reach = 100
    shifts, centre = np.arange(-reach, reach + 1) * STEP, min(np.log1p(blindness), 4)
    usual = np.exp(-0.5 * ((shifts - centre) / (AUDIT_ERROR + centre / 3)) ** 2)
    surprise = np.exp(-shifts) * (shifts > 0)
    kernel = (1 - SURPRISE) * usual / usual.sum() + SURPRISE * surprise / surprise.sum()
    kernel *= np.exp(-PRIOR_POWER * shifts)  # the prior is about what the pool can see
    return np.convolve(np.pad(visible, reach, mode="edge"), kernel, mode="valid")


def gauge_likelihood(gauged: Gauged) -> Floats:
    """Errors count in proportion where the unseen are many, and in documents where they are few."""
    floor = max(1, gauged.error) / GAUGE_ERROR
    misses = np.log((GRID + floor) / (GAUGE_BIAS * max(0, gauged.unseen) + floor)) / GAUGE_ERROR
    likelihood: Floats = (1 + misses**2 / 12) ** -6.5  # Student's t, for its wider tails
    return likelihood
