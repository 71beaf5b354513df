"""How many entries are still unseen, and how a walk measures that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import sqrt
from typing import NamedTuple

from crawler.strategy.interfaces import Unseen

BATCHES_COMBINED = 6
LEAST_DRAWS = 20
# Rare pieces are seldom drawn, so most samples fall short and a few are far over. Chosen with
# benchmarks/registers.py, for a range that holds in nine runs of ten.
SKEW = 1.3


def total_of(remainders: Iterable[Unseen | None]) -> Unseen | None:
    """Returns their sum, or None if any is unknown."""
    total = Unseen()
    for remainder in remainders:
        if remainder is None:
            return None
        total += remainder
    return total


class Measurement(NamedTuple):
    """From one batch of pieces, drawn with known chances. An entry that had one chance in ten of
    being found stands for nine that were not (Horvitz and Thompson's estimator)."""

    held: int  # by its stratum, after the batch
    unseen: float
    variance: float
    draws: float  # the pieces that were left to chance
    step: float  # what one more find would typically have added


@dataclass
class Stratum:
    """The state of a set of starts that are sampled together, apart from all others."""

    measurements: list[Measurement] = field(default_factory=list)
    dry: int = 0  # the latest queries in a row with nothing new
    batch_yield: float = 0  # new entries a query session, in the latest batch
    is_exhausted: bool = False
    has_just_overflowed: bool = False

    @property
    def draws(self) -> float:
        """The pieces that its present estimate rests on."""
        return sum(each.draws for each in self.measurements[-BATCHES_COMBINED:])


def combined(measurements: Sequence[Measurement], held: int) -> Unseen | None:
    latest = measurements[-BATCHES_COMBINED:]
    draws = sum(each.draws for each in latest)
    if draws < LEAST_DRAWS:
        return None
    likely = net = variance = step = 0.0
    for each in latest:
        weight = each.draws / draws
        # Taking off all that was found since would turn a low sample into none at all.
        likely += weight * max(each.unseen - (held - each.held), each.unseen / 2)
        net += weight * (each.unseen - (held - each.held))
        variance += weight**2 * each.variance
        step += weight**2 * each.step
    spread = 2 * sqrt(variance)
    return Unseen(max(0, net - spread), likely * SKEW, likely * SKEW**2 + spread + 3 * step)
