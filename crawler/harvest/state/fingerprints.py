"""Knows a forgotten document under a new key, by hashes of what it said.

A wrong match would keep out a real document. So the title or the prose must be the very same, and
the likeness must include the phrases with words that no other document had. A page that is not
the very same, and has other files, is another document written from the same template.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any
from zlib import crc32

from crawler.harvest.state.records import Record, field_values, may_depend_on_query
from crawler.reading.stable_text import is_counter, stable_text
from crawler.reading.terms import split_words

Hashes = dict[str, Any]  # JSON, whose keys are part of the database's format

PHRASE_WORDS, SENTENCE_WORDS = 3, 5
SAMPLED = 32  # phrases, which give a share to within about 0.08
LIKENESS = 0.7  # an edit of one word in ten leaves so many of the phrases
LEAST_PHRASES = 10  # a shorter text may be a formula that other documents use too


@dataclass(frozen=True)
class Wording:
    """The phrases of one version of a document."""

    title: set[str]
    values: set[str]
    texts: list[set[str]]  # its own, and then those of its files
    prose: list[set[str]]  # the same, less the lines that may be its title or its fields

    @classmethod
    def of(cls, record: Record, key: str, files: Iterable[str | None] = ()) -> "Wording":
        """Leaves out the fields that a new key, or another query, would change."""
        values = {
            " ".join(split_words(value))
            for name, value in field_values(record).items()
            if not (is_counter(name) or may_depend_on_query(name))
            if "/" not in value and value != key and value not in (record.url or "")
        }
        texts = [record.text or "", *filter(None, files)]
        prose = [_phrases(_prose_in(text, record.title)) for text in texts]
        return cls(_phrases(record.title), values, list(map(_phrases, texts)), prose)

    @property
    def parts(self) -> list[set[str]]:
        """Returns the phrases of its page or record, and those of each file."""
        return [self.title | self.values | self.texts[0], *self.texts[1:]]

    @property
    def files(self) -> list[set[str]]:
        """Returns the phrases of each file that is long enough to tell documents apart."""
        return [text for text in self.texts[1:] if len(text) >= LEAST_PHRASES]


def fingerprint(wording: Wording, own_words: set[str]) -> Hashes:
    """Returns what is stored of a version. `own_words` are those that no other document has."""

    def own(phrases: set[str]) -> set[str]:
        return {phrase for phrase in phrases if not own_words.isdisjoint(phrase.split())}

    whole = set().union(*wording.parts)
    exact = [text for text in wording.prose if len(text) >= LEAST_PHRASES and own(text)]
    exact += [whole] if len(whole) >= LEAST_PHRASES or own(whole) else []
    return {
        "exact": list(map(_digest, exact)),
        "title": _digest(wording.title),
        "page": _digest(wording.parts[0]),
        "files": list(map(_sample, wording.files)),
        "parts": [
            {"size": len(part), "all": _sample(part), "own": _sample(own(part))}
            for part in wording.parts
            if own(part)
        ],
    }


class Fingerprints:
    def __init__(self, stored: Sequence[Hashes]) -> None:
        self._by_exact: dict[str, list[Hashes]] = defaultdict(list)
        self._by_title: dict[str, list[Hashes]] = defaultdict(list)
        for each in stored:
            self._by_title[each["title"]].append(each)
            for digest in each["exact"]:
                self._by_exact[digest].append(each)

    def match(self, record: Record, key: str, files: Iterable[str | None] = ()) -> bool:
        """Returns whether this is a forgotten document."""
        if not self._by_exact:
            return False
        wording = Wording.of(record, key, files)
        exact = map(_digest, [*wording.prose, set().union(*wording.parts)])
        alike = [each for digest in exact for each in self._by_exact.get(digest, ())]
        alike += [
            each
            for each in self._by_title.get(_digest(wording.title), ())
            if any(_is_like(stored, part) for stored in each["parts"] for part in wording.parts)
        ]
        return not all(_is_another(each, wording) for each in alike)


def _is_another(stored: Hashes, wording: Wording) -> bool:
    """Returns whether its page differs, and none of its files is like a forgotten one."""
    if not (stored.get("files") and wording.files) or stored["page"] == _digest(wording.parts[0]):
        return False
    return not any(_holds(file, sample) for file in wording.files for sample in stored["files"])


def _is_like(stored: Hashes, phrases: set[str]) -> bool:
    if not stored["size"] / 2 <= len(phrases) <= 2 * stored["size"]:
        return False
    return _holds(phrases, stored["all"]) and _holds(phrases, stored["own"])


def _holds(phrases: set[str], sample: list[int]) -> bool:
    return len(set(sample).intersection(_hashes(phrases))) >= LIKENESS * len(sample)


def _prose_in(text: str, title: str) -> str:
    lines = (line for line in text.split("\n") if line != title)
    return "\n".join(line for line in lines if len(split_words(line)) >= SENTENCE_WORDS)


def _phrases(text: str) -> set[str]:
    words = split_words(stable_text(text))
    starts = range(max(bool(words), len(words) - PHRASE_WORDS + 1))
    return {" ".join(words[start : start + PHRASE_WORDS]) for start in starts}


def _hashes(phrases: set[str]) -> Iterator[int]:
    return (crc32(phrase.encode(errors="replace")) for phrase in phrases)


def _sample(phrases: set[str]) -> list[int]:
    return heapq.nsmallest(SAMPLED, _hashes(phrases))


def _digest(phrases: set[str]) -> str:
    return blake2b("\n".join(sorted(phrases)).encode(errors="replace"), digest_size=8).hexdigest()
