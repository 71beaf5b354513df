"""The numpy arrays that the strategy keeps, one entry for each term or document."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Kind = TypeVar("Kind", bound=np.generic)


def grown(array: NDArray[Kind], size: int) -> NDArray[Kind]:
    """The array with room for `size` entries along its last axis; new ones are zero."""
    held = array.shape[-1]
    if held >= size:
        return array
    larger = np.zeros((*array.shape[:-1], size + size // 2), array.dtype)
    larger[..., :held] = array
    return larger


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The indices of several ranges, one range after another."""
    offsets = np.cumsum(lengths) - lengths
    indices: Ints = np.repeat(starts - offsets, lengths)
    return indices + np.arange(len(indices))


def largest(values: Floats, count: int) -> Ints:
    """The indices of the `count` largest values, largest first."""
    chosen = np.arange(len(values))
    if count < len(values):
        chosen = np.argpartition(-values, count)[:count]
    return chosen[np.argsort(-values[chosen], kind="stable")]
