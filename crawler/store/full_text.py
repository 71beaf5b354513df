"""Searching the harvest.

The database finds the candidates. They are checked, ranked and cut to snippets here, so that
SQLite and PostgreSQL give the same answer.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from crawler.store.search_words import SearchWords, Span, Word, composed
from crawler.store.sources import source_id_of
from crawler.store.unindexed import may_be_missed, pattern_for

Select = sa.Select[*tuple[Any, ...]]

CANDIDATES = 500  # the index's best, unless more matches are asked for
ASKED_WORDS = 32  # of a long search, the longest go to the database; all are checked here
ASKED_LETTERS = 100  # of a word in a pattern, whose length both databases limit
TITLE_WEIGHT = 5

_SHOWN = ("id", "source", "key", "url", "title", "text", "vanished_at")
_documents = sa.table("documents", *map(sa.column, _SHOWN))
_index = sa.table("documents_index", *map(sa.column, ("rowid", "id", "words", "documents_index")))
_stored = sa.table("crawler_documents", *map(sa.column, ("id", "title", "text", "words")))
_unspaced = sa.table("crawler_unspaced", *map(sa.column, ("id", "title", "text")))


@dataclass(frozen=True)
class Match:
    id: int
    source: str
    key: str
    url: str | None
    title: str
    vanished: bool
    score: float
    snippet: str
    highlights: list[Span]


def search(
    connection: sa.Connection, wanted: SearchWords, source: str | None, limit: int
) -> list[Match]:
    """The best documents that hold every word."""
    ids = sa.select(_documents.c.id)
    if source is not None:
        source_id_of(connection, source)
        ids = ids.where(_documents.c.source == source)
    if not wanted.words:
        return []
    words = sorted(wanted.words, key=lambda word: -len(word.text))[:ASKED_WORDS]
    candidates = _in_unspaced_text(ids, words)
    if not any(word.is_unspaced for word in wanted.words):
        if connection.dialect.name == "sqlite":
            indexed, read = _by_fts5(ids, words), [candidates]
        else:
            indexed = _by_tsvector(ids, words)
            read = [candidates, _missed_by_tsvector(connection, ids, words)]
        best = indexed.limit(max(limit, CANDIDATES)).subquery()
        candidates = sa.select(sa.union(sa.select(best), *read).subquery())
    ranked = heapq.nsmallest(limit, _scored(connection, candidates, wanted))
    return [_match(connection, id_, -penalty, wanted) for penalty, id_ in ranked]


def _by_fts5(ids: Select, words: list[Word]) -> Select:
    either = (" OR ".join(f'"{spelling}"' for spelling in word.spellings) for word in words)
    matches = _index.c.documents_index.match(" AND ".join(f"({each})" for each in either))
    ids = ids.join(_index, _index.c.rowid == _documents.c.id).where(matches)
    return ids.order_by(sa.func.bm25(_index.c.documents_index, TITLE_WEIGHT, 1), _documents.c.id)


def _tsquery(words: list[Word]) -> sa.Function[Any]:
    either = (" | ".join(f"'{spelling}'" for spelling in word.spellings) for word in words)
    return sa.func.to_tsquery("simple", " & ".join(f"({each})" for each in either))


def _by_tsvector(ids: Select, words: list[Word]) -> Select:
    query = _tsquery(words)
    ids = ids.join(_index, _index.c.id == _documents.c.id).where(_index.c.words.op("@@")(query))
    return ids.order_by(sa.func.ts_rank(_index.c.words, query, 1).desc(), _documents.c.id)


def _missed_by_tsvector(connection: sa.Connection, ids: Select, words: list[Word]) -> Select:
    # OFFSET keeps the planner from trying the costly patterns on any other document.
    doubted = sa.select(*_stored.c["id", "title", "text"]).where(may_be_missed(connection))
    doubted = doubted.where(~_stored.c.words.op("@@", is_comparison=True)(_tsquery(words)))
    texts = doubted.offset(0).subquery()
    ids = ids.join(texts, texts.c.id == _documents.c.id)
    for pattern in (pattern_for(word, ASKED_LETTERS) for word in words):
        ids = ids.where(texts.c.title.regexp_match(pattern) | texts.c.text.regexp_match(pattern))
    return ids


def _in_unspaced_text(ids: Select, words: list[Word]) -> Select:
    """To the indexes 用Python写 is one word, so such texts are read through, for any word."""
    ids = ids.join(_unspaced, _unspaced.c.id == _documents.c.id)
    columns = _unspaced.c.title, _unspaced.c.text
    for word in words:
        if word.is_unspaced:
            parts = [f"%{spelling[:ASKED_LETTERS]}%" for spelling in word.spellings]
            ids = ids.where(sa.or_(*(column.like(part) for column in columns for part in parts)))
        elif word.text.isascii():  # SQLite knows the case of no other letters
            part = f"%{word.text[:ASKED_LETTERS]}%"
            ids = ids.where(sa.or_(*(column.ilike(part) for column in columns)))
    return ids


def _scored(
    connection: sa.Connection, candidates: Select, wanted: SearchWords
) -> Iterator[tuple[float, int]]:
    """Scores are negated, so that the least pair is the best and, among equals, the oldest."""
    found = _documents.alias("found")
    texts = sa.select(*found.c["id", "title", "text"]).where(found.c.id.in_(candidates))
    for row in connection.execute(texts, execution_options={"yield_per": 50}):
        if (score := wanted.score(composed(row.title), composed(row.text or ""))) is not None:
            yield -score, row.id


def _match(connection: sa.Connection, id_: int, score: float, wanted: SearchWords) -> Match:
    row = connection.execute(sa.select(_documents).where(_documents.c.id == id_)).one()
    snippet = wanted.snippet(composed(row.text or ""))
    vanished = row.vanished_at is not None
    return Match(id_, row.source, row.key, row.url, row.title, vanished, round(score, 3), *snippet)
