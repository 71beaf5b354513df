"""A source's terms, numbered in the order they were met."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import filterfalse

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class DocumentTerms:
    """The distinct terms of one document, and how often each occurs (255 stands for more)."""

    ids: NDArray[np.uint32]
    counts: NDArray[np.uint8]

    def pack(self) -> bytes:
        return self.ids.astype("<u4").tobytes() + self.counts.tobytes()

    @classmethod
    def unpack(cls, packed: bytes) -> "DocumentTerms":
        size = len(packed) // 5
        return cls(np.frombuffer(packed, "<u4", size), np.frombuffer(packed, "u1", size, 4 * size))


class Vocabulary:
    def __init__(self, words: Iterable[str] = ()) -> None:
        self.words = list(words)
        self.ids = {word: number for number, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, counts: Mapping[str, int]) -> DocumentTerms:
        """Numbers a document's terms, adding those that are new."""
        ids = self.ids
        for word in filterfalse(ids.__contains__, counts):
            ids[word] = len(self.words)
            self.words.append(word)
        numbers = np.fromiter(map(ids.__getitem__, counts), np.uint32, len(counts))
        times = bytes([count if count < 255 else 255 for count in counts.values()])
        return DocumentTerms(numbers, np.frombuffer(times, np.uint8))
