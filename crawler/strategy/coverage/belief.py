"""Weighs the yield, the audit and the totals into a belief about the number of unseen documents.

A belief is an array of odds, one for each number on a grid.
"""

import numpy as np

from crawler.strategy.arrays import Floats
from crawler.strategy.coverage.audit import Tally
from crawler.strategy.coverage.decline import DeclineGuess
from crawler.strategy.coverage.totals import TotalsEstimate
from crawler.strategy.interfaces import Unseen

FIRST, STEP = -3, 0.05
GRID = np.exp(np.arange(FIRST, 19, STEP))
TAIL = 0.05  # left out of the range at each end
FAR_OFF, FAR_OFF_SHARE = 1.5, 0.03  # times the likeliest number, plus this share of those seen
PRIOR_POWER = 0.7  # between even odds for each number (1) and for each order of magnitude (0)
MEMORY = 4  # a draw fades as this many times the unseen documents are found after it

# Errors beyond chance, on a log scale, and biases, as factors. The errors widen the range: "Range
# holds" in benchmarks.calibration shows a change. Both biases raise the number unseen, because the
# unseen documents are harder to find than the latest finds by which both methods judge them, and
# because too high a coverage is the worse mistake. "Largest error" shows a change in those.
AUDIT_ERROR, AUDIT_BIAS = 0.08, 1.05
UNREACHABLE_ERROR = 0.5  # wide, since it is extrapolated from documents with one or two links
TOTALS_BIAS = 1.1
STUCK = 0.25  # the chance allowed that the yield has fallen with 1% to half of the source unseen
# However far the yield falls, it says nothing against so many stubs, which few queries can hit.
HARD_TO_FIND = 0.05  # of the documents seen; less stopped at 90% where a fifth were stubs
FEW = 3  # documents or matches: errors count in proportion above this, and in documents below
TAILS = 4  # degrees of freedom of Student's t, so that one method cannot silence another
# How far off the count of documents outside the pool may be, in standard errors. It has a long
# upper tail, because there may be far more of them than there seem to be.
MISSES = np.arange(-3, 30, 0.5)
MISS_ODDS = np.exp(-(MISSES**2) / 2) + 0.005 * np.exp(-MISSES / 8) * (MISSES > 0)


def unseen_by(belief: Floats, method: str = "") -> Unseen:
    below = np.cumsum(belief)
    numbers = np.interp([TAIL, 0.5, 1 - TAIL], below / below[-1], GRID * np.exp(STEP / 2))
    fewest, likely, most = map(float, numbers)
    # One document is two points of a source of 50, so rounding down would be a bias there.
    return Unseen(int(fewest), round(likely), round(most), method)


def plausibly_most(unseen: Unseen, seen: int) -> float:
    """With more unseen than this, either the range or the likeliest figure is plainly false."""
    return min(unseen.most, FAR_OFF * unseen.likely + FAR_OFF_SHARE * seen)


def prior(seen: int) -> Floats:
    """It falls away in the end, so that weak evidence cannot run to a source of any size."""
    return np.asarray(GRID**PRIOR_POWER / (1 + GRID / (30 * seen)), np.float64)


def after_decline(guess: DeclineGuess, seen: int, stubs: float) -> Floats:
    """The belief to start from, once the selector's yield has been watched."""
    most = max(guess.unseen, HARD_TO_FIND * seen, stubs)
    fallen = _near(np.clip(GRID, guess.unseen, most), FEW, guess.spread)
    fallen *= (GRID / (GRID + most)) ** PRIOR_POWER
    stuck = prior(seen) / (GRID + seen / 100) ** PRIOR_POWER / (1 + GRID / seen)
    return np.asarray((1 - STUCK) * fallen / fallen.sum() + STUCK * stuck / stuck.sum())


def none_visible() -> Floats:
    """The belief where every term of the pool was read to its end."""
    return np.eye(1, len(GRID)).ravel()


def visible(tally: Tally, own_weight: float, seen: int, before: Floats) -> Floats:
    """The belief about the unseen documents that an audit can find."""
    likely: float = seen
    for _ in range(3):
        draw_weights = np.exp(-tally.since / (MEMORY * likely + 10))
        belief = before * _audit_likelihood(tally, draw_weights, tally.pool / own_weight)
        likely = unseen_by(belief).likely
    return belief


def with_outside_pool(belief: Floats, outside_pool: float, unreachable: float) -> Floats:
    """Adds the documents that an audit cannot find, by the larger of two guesses at them."""
    factor = np.log(AUDIT_BIAS * (1 + outside_pool))
    scaled = np.outer(GRID, np.exp(factor + MISSES * (AUDIT_ERROR + factor / 3)))
    added = GRID[:, None] + unreachable * np.exp(np.minimum(MISSES, 4) * UNREACHABLE_ERROR)
    places = np.rint((np.log(np.maximum(scaled, added)) - FIRST) / STEP).astype(int)
    odds = np.outer(belief, MISS_ODDS).ravel()
    return np.bincount(np.clip(places, 0, len(GRID) - 1).ravel(), odds, len(GRID)).astype(
        np.float64
    )


def totals_likelihood(by_totals: TotalsEstimate, stubs: float) -> Floats:
    """Stubs have none of the common terms, so the totals say nothing against that many."""
    floor = max(FEW * max(1, by_totals.per_match), by_totals.error / by_totals.spread)
    counted = TOTALS_BIAS * max(0, by_totals.unseen)
    return _near(np.clip(GRID, counted, max(counted, stubs)), floor, by_totals.spread)


def _near(unseen: float | Floats, floor: float, spread: float) -> Floats:
    """Errors count in proportion above the floor, and in documents below it."""
    misses = np.log((GRID + floor) / (unseen + floor)) / spread
    return np.asarray((1 + misses**2 / TAILS) ** (-(TAILS + 1) / 2))


def _audit_likelihood(tally: Tally, draw_weights: Floats, usual_find: float) -> Floats:
    """A Poisson likelihood, in units of what one find stands for."""
    found = tally.stands_for
    # Finds that stand for many are rare, and a short audit may have met none: hence the floor.
    unit = max(
        usual_find, (draw_weights @ found**2 + usual_find**2) / (draw_weights @ found + usual_find)
    )
    hit = (found > 0) & (draw_weights > 0.01)
    scores = (draw_weights * found)[hit] @ np.log(GRID + tally.since[hit, None])
    scores = (scores - draw_weights @ tally.recalls * GRID) / unit
    likelihood: Floats = np.exp(scores - scores.max())
    return likelihood
