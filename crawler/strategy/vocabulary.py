"""A source's terms, numbered in the order they were met."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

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
        for word in counts:
            if word not in ids:
                ids[word] = len(self.words)
                self.words.append(word)
        numbers = np.fromiter(map(ids.__getitem__, counts), np.uint32, len(counts))
        times = np.fromiter(counts.values(), np.int64, len(counts))
        return DocumentTerms(numbers, np.minimum(times, 255).astype(np.uint8))
