"""Learns how many new entries a piece of text brings, from the pieces that were sent."""

from collections import defaultdict, deque
from collections.abc import Mapping
from itertools import chain
from string import ascii_lowercase, digits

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

_SHAPES = str.maketrans(
    {letter: "a" if letter in "aeiouy" else "b" for letter in ascii_lowercase}
    | dict.fromkeys(digits, "0")
)


def _shape(text: str) -> str:
    """Returns its last vowels, consonants and digits: few names begin with three consonants."""
    return text[-3:].translate(_SHAPES)


class PieceYields:
    """A regression of counts on the logarithms of the signs. Time is among them, since yields
    fall as a walk goes on, and that must not be blamed on the signs of the later pieces."""

    def __init__(self, match: Matching) -> None:
        self._first = self._weights = np.array(_FIRST_WEIGHTS[match], float)
        self._sent: deque[tuple[float, ...]] = deque(maxlen=REMEMBERED)
        self._shapes: deque[str] = deque(maxlen=REMEMBERED)

    def learn(self, text: str, signs: Signs, time: int, new: float) -> None:
        self._shapes.append(_shape(text))
        self._sent.append((*signs, time + 10, np.e, new))

    def expected(self, candidates: Mapping[str, Signs], time: int) -> Floats:
        self._fit()
        weights = self._weights
        signs = np.fromiter(chain.from_iterable(candidates.values()), float)
        logs = np.log(signs).reshape(len(candidates), -1) @ weights[:-2]
        means = np.exp(np.clip(logs + weights[-2] * np.log(time + 10) + weights[-1], -12, 9))
        factors = self._factors()
        return np.asarray(means * [factors.get(_shape(text), 1.0) for text in candidates])

    def _factors(self) -> dict[str, float]:
        """Returns what each shape has brought, against what the regression makes of it."""
        if not self._sent:
            return {}
        sent = np.array(self._sent)
        means = np.exp(np.clip(np.log(sent[:, :-1]) @ self._weights, -12, 9))
        found, hoped = defaultdict[str, float](float), defaultdict[str, float](float)
        for shape, mean, count in zip(self._shapes, means, sent[:, -1], strict=True):
            found[shape] += count / (1 + mean / 2)
            hoped[shape] += mean / (1 + mean / 2)
        return {shape: (found[shape] + 3) / (hoped[shape] + 3) for shape in found}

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
