"""Predicts the new documents on a page: a Poisson regression that follows a drifting source."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from crawler.strategy.arrays import Floats

FULL_PAGE = 10  # yields are counted as if a page held this many hits
ROWS = 600  # the latest pages that a fit uses, which bounds its time
MEMORY = 0.25  # a row fades over this share of the sessions so far
ROW_WEIGHT = 0.7  # of a fresh row, since finds come in clumps
EXPLORATION = 0.6  # how widely weights are drawn, as a share of their uncertainty


def noted(features: Sequence[float]) -> list[int]:
    """Features as a note holds them: in hundredths."""
    return [round(100 * feature) for feature in features]


@dataclass(slots=True)
class Row:
    note: Sequence[int]
    found: float
    session: int


class YieldModel:
    def __init__(self, priors: Mapping[str, tuple[float, float]]) -> None:
        """`priors` has each feature's likely weight, and by how much that may be off."""
        self._prior, spread = np.array(list(priors.values())).T
        self._precision = np.diag(spread**-2.0)
        self._uncertainty = np.diag(spread)
        self._rows: deque[Row] = deque(maxlen=ROWS)
        self.weights: Floats = self._prior

    def add(self, row: Row) -> None:
        if len(row.note) == len(self._prior):  # a note outlives the version that wrote it
            self._rows.append(row)

    def predict(self, features: Sequence[float] | Floats) -> float:
        return math.exp(min(float(self.weights @ features), math.log(3 * FULL_PAGE)))

    def draw(self, random: np.random.Generator) -> Floats:
        """Weights that the evidence allows. Acting on a draw is how the selector explores."""
        offset: Floats = self._uncertainty @ random.standard_normal(len(self._prior))
        return self.weights + EXPLORATION * offset

    def fit(self, now: int, page_size: int) -> None:
        if not self._rows:
            return
        features = np.array([row.note for row in self._rows]) / 100
        found = np.array([max(0, row.found) for row in self._rows])
        sessions = np.array([row.session for row in self._rows])
        row_weights = (
            ROW_WEIGHT
            * math.sqrt(page_size / FULL_PAGE)
            * np.exp((sessions - now) / (30 + MEMORY * now))
        )
        for _ in range(8):  # Newton's method, in steps that change no prediction too much
            expected = np.exp(np.minimum(features @ self.weights, 10))
            curvature = (features.T * (row_weights * expected)) @ features + self._precision
            pull = self._precision @ (self.weights - self._prior)
            step = np.linalg.solve(
                curvature, features.T @ (row_weights * (found - expected)) - pull
            )
            change = np.abs(features @ step).max()
            self.weights = self.weights + step / max(1, change)
            if change < 0.2:
                break
        self._uncertainty = np.linalg.inv(np.linalg.cholesky(curvature)).T
