"""A corpus file, split into words twice: as the crawler does, and as a plainer site does."""

import json
import lzma
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from crawler.reading.terms import count_terms
from crawler.strategy.vocabulary import DocumentTerms, Vocabulary

# Lucene's default list for English.
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """the of and to a in is it that for on with as was be by at this are or not but they an
        their there will if no into then these such""",
    )
)
ENDINGS = ("ations", "ation", "ings", "ing", "ies", "ers", "er", "ed", "es", "ly", "e", "s", "y")
SNIPPET_LENGTH = 120


def site_words(text: str) -> list[str]:
    runs = re.findall(r"[^\W_]{2,}", text.lower())
    return [word for word in runs if word not in STOP_WORDS]


def stem(word: str) -> str:
    ending = next((e for e in ENDINGS if word.endswith(e) and len(word) >= len(e) + 3), "")
    return word.removesuffix(ending)


@dataclass(frozen=True)
class Counted:
    """The terms of every document, numbered in one vocabulary."""

    vocabulary: Vocabulary
    documents: list[DocumentTerms]

    @classmethod
    def of(cls, counts: Iterable[dict[str, int]]) -> "Counted":
        vocabulary = Vocabulary()
        return cls(vocabulary, [vocabulary.encode(each) for each in counts])

    def counts(self, document: int) -> dict[str, int]:
        terms, words = self.documents[document], self.vocabulary.words
        return {words[t]: n for t, n in zip(terms.ids.tolist(), terms.counts.tolist(), strict=True)}


class Corpus:
    """Texts, each with its title as the first line. Each way of splitting them is done once."""

    def __init__(self, name: str, texts: list[str]) -> None:
        self.name, self.texts = name, texts

    def __len__(self) -> int:
        return len(self.texts)

    @classmethod
    def read(cls, path: Path, limit: int | None = None) -> "Corpus":
        """Reads JSON Lines of `title` and `text`, plain or compressed with xz."""
        opener = lzma.open if path.suffix == ".xz" else open
        with opener(path, "rt", encoding="utf-8") as lines:
            records = map(json.loads, islice(lines, limit))
            return cls(path.name.split(".")[0], [f"{r['title']}\n{r['text']}" for r in records])

    @cached_property
    def crawled(self) -> Counted:
        return Counted.of(map(count_terms, self.texts))

    @cached_property
    def snippets(self) -> Counted:
        cut = (text[: text.find("\n") + 1 + SNIPPET_LENGTH] for text in self.texts)
        return Counted.of(map(count_terms, cut))

    @cached_property
    def indexed(self) -> Counted:
        return Counted.of(Counter(site_words(text)) for text in self.texts)

    @cached_property
    def titles(self) -> Counted:
        return Counted.of(Counter(site_words(text.partition("\n")[0])) for text in self.texts)

    @cached_property
    def stemmed(self) -> Counted:
        stems = {word: stem(word) for word in self.indexed.vocabulary.words}
        return Counted.of(Counter(map(stems.__getitem__, site_words(text))) for text in self.texts)
