"""Learns how many new entries a piece of text brings, from the pieces that were sent."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crawler.query import Matching
from crawler.strategy.registers.pieces import Signs

Floats = NDArray[np.float64]

REMEMBERED = 500
FIRMNESS = 4.0  # of the first weights, in pieces sent
# For the logarithm of each of the signs, then of the time, then a constant.
_FIRST_WEIGHTS = {
    Matching.START: (0.9, 0.9, 0.2, 0, 0, 0, 0, 0, 0.5, 0, 0),
    Matching.WORD_START: (0.6, 0.6, 0.2, 0.2, 0, 0.3, 0, 0, 0, 0, 0),
    Matching.PART: (0.3, 0.3, 0, 0.6, 0.2, 0.2, 0, 0, 0, -0.2, 1),
}


class PieceYields:
    """A regression of counts on the logarithms of the signs. Time is among them, since yields
    fall as a walk goes on, and that must not be blamed on the signs of the later pieces."""

    def __init__(self, match: Matching) -> None:
        self._first = self._weights = np.array(_FIRST_WEIGHTS[match], float)
        self._sent: deque[tuple[float, ...]] = deque(maxlen=REMEMBERED)

    def learn(self, signs: Signs, time: int, new: float) -> None:
        self._sent.append((*signs, time + 10, np.e, new))

    def expected(self, candidates: Sequence[Signs], time: int) -> Floats:
        self._fit()
        weights = self._weights
        logs = np.log(np.array(candidates)) @ weights[:-2] + weights[-2] * np.log(time + 10)
        return np.asarray(np.exp(np.clip(logs + weights[-1], -12, 9)))

    def _fit(self) -> None:
        if not self._sent:
            return
        sent = np.array(self._sent)
        inputs, counts = np.log(sent[:, :-1]), sent[:, -1]
        pull = np.diag([FIRMNESS] * (len(self._first) - 1) + [0.1])
        for _ in range(4):
            means = np.exp(np.clip(inputs @ self._weights, -12, 9))
            trust = 1 / (1 + means / 2)  # entries come in families, so large counts vary widely
            slope = inputs.T @ (trust * (counts - means)) - pull @ (self._weights - self._first)
            curve = (inputs.T * trust * means) @ inputs + pull
            step = np.linalg.solve(curve, slope)
            self._weights = self._weights + step / max(1, np.abs(inputs @ step).max() / 2)
