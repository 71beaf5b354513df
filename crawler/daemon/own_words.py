"""Finds the words that only the documents to be forgotten have, and the copies of those."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from crawler.harvest.state.fingerprints import Hashes, Wording, fingerprint
from crawler.harvest.state.records import Version
from crawler.reading.stable_text import SHARED_WORDS
from crawler.reading.terms import split_words
from crawler.store import forgetting, history, responses
from crawler.store.history import AnyRow
from crawler.store.schema import DocumentState
from crawler.store.versions import files_in, versions_of
from crawler.strategy.vocabulary import DocumentTerms


@dataclass(frozen=True)
class OwnWords:
    words: set[str]
    copies: list[int]  # duplicates, whose rows have a hit's title and snippet
    links: set[str]
    fingerprints: list[Hashes]


def own_words_of(connection: sa.Connection, source_id: int, numbers: Collection[int]) -> OwnWords:
    vocabulary = [term for term, _ in history.terms_of(connection, source_id)]
    rows = history.documents_numbered(connection, source_id, list(numbers))
    earlier = versions_of(connection, source_id, numbers)
    said: set[str] = set()
    links, wordings = {link for row in rows.values() for link in (row.key, row.url) if link}, []
    for number, row in rows.items():
        hit = row.hit or {}
        said.update(_terms(row, vocabulary), _words_in([hit.get("title"), hit.get("fields")]))
        present = row, responses.attachments_of(connection, source_id, number)
        for each, files in [present, *((old, files_in(old)) for old in earlier.get(number, ()))]:
            texts = [file.text for file in files]
            said.update(_words_in([each.title, each.text, each.fields, texts]))
            links.update(file.url for file in files)
            version = Version(each.title, each.text, each.fields, row.url)
            wordings.append(Wording.of(version, row.key, texts))
    words, duplicates = _less_others(connection, source_id, numbers, said, vocabulary)
    copies = [
        number
        for number, theirs in duplicates.items()
        if theirs & words and len(theirs & said) >= SHARED_WORDS * len(theirs)
    ]
    words = words.difference(*(duplicates[n] for n in duplicates.keys() - copies))
    prints = [fingerprint(wording, words) for wording in wordings]
    words -= forgetting.queries_finding_others(connection, source_id, {*numbers, *copies})
    return OwnWords(words, copies, links, prints)


def _less_others(
    connection: sa.Connection,
    source_id: int,
    numbers: Collection[int],
    said: set[str],
    vocabulary: list[str],
) -> tuple[set[str], dict[int, set[str]]]:
    """Returns the words that no other document has, and the words of each duplicate."""
    words, is_used, duplicates = set(said), np.zeros(len(vocabulary), bool), {}
    for row in forgetting.terms_and_fields(connection, source_id):
        if row.state == DocumentState.DUPLICATE:
            duplicates[row.number] = set(_terms(row, vocabulary))
        elif row.number not in numbers:
            is_used[DocumentTerms.unpack(row.terms or b"").ids] = True
            words.difference_update(_words_in(row.fields))
    return words.difference(vocabulary[at] for at in np.flatnonzero(is_used)), duplicates


def _terms(row: AnyRow, vocabulary: list[str]) -> Iterable[str]:
    return (vocabulary[at] for at in DocumentTerms.unpack(row.terms or b"").ids)


def _words_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _words_in(each)
    elif value is not None:
        yield from split_words(str(value))
