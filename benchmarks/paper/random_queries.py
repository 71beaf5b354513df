"""Section 5.1: the coverage that random queries reach at each mean degree."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from crawler.strategy.arrays import Floats, Ints

DOCUMENTS = 100_000
MATCHES = 100  # of a simulated query: Theorem 1 needs far fewer than there are documents
HITS_PER_DOCUMENT = 12


@dataclass(frozen=True)
class Growth:
    """The hits and the distinct documents after each query."""

    hits: Ints
    documents: Ints
    size: int  # of the source

    @classmethod
    def of(cls, answers: Iterable[Ints], size: int) -> "Growth":
        seen = np.zeros(size, np.bool_)
        hits, new = [], []
        for answer in filter(len, answers):
            hits.append(len(answer))
            new.append(np.count_nonzero(~seen[answer]))
            seen[answer] = True
        return cls(np.cumsum(hits), np.cumsum(new), size)

    @property
    def degrees(self) -> Floats:
        return self.hits / self.documents

    @property
    def coverages(self) -> Floats:
        return self.documents / self.size

    def coverage_at(self, degree: float) -> float | None:
        """The coverage when the mean degree first reaches this figure, if it does."""
        reached = self.coverages[self.degrees >= degree]
        return float(reached[0]) if len(reached) else None


def equation_3(coverage: float) -> float:
    """The mean degree at which random queries reach a coverage, in model M0."""
    return float(-np.log1p(-coverage) / coverage)


def homogeneous(seed: int = 0) -> Growth:
    """Model M0: every document is as likely to match as any other."""
    return Growth.of(_answers(np.ones(DOCUMENTS), np.random.default_rng(seed)), DOCUMENTS)


def exponential(seed: int = 0) -> Growth:
    """Model Mh with exponentially distributed sizes, for which Equation 8 is exact."""
    random = np.random.default_rng(seed)
    return Growth.of(_answers(random.exponential(size=DOCUMENTS), random), DOCUMENTS)


def power_law(seed: int = 0) -> Growth:
    """Model Mh as the paper words it: sizes follow a power law with exponent 2."""
    random = np.random.default_rng(seed)
    # Evenly spaced quantiles, since the largest of a random draw would decide the result.
    sizes = DOCUMENTS / np.arange(1, DOCUMENTS + 1)
    return Growth.of(_answers(sizes, random), DOCUMENTS)


def _answers(sizes: Floats, random: np.random.Generator) -> Iterator[Ints]:
    """The paper's random graph: each edge meets a document in proportion to its size."""
    queries = HITS_PER_DOCUMENT * len(sizes) // MATCHES
    return map(np.unique, random.choice(len(sizes), (queries, MATCHES), p=sizes / sizes.sum()))
