"""Searching the harvest.

The database finds the candidates. They are checked, ranked and cut to snippets here, so that
SQLite and PostgreSQL give the same answer.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from crawler.store import schema
from crawler.store.search_words import SearchWords, Span, Word, composed
from crawler.store.sources import source_id_of
from crawler.store.unindexed import file_may_be_missed, may_be_missed, pattern_for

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
_files = sa.table("attachments", *map(sa.column, ("id", "text", "position")))
_stored_files = sa.table(
    "crawler_attachments", *map(sa.column, ("id", "source_id", "document_number", "text", "words"))
)
_files_index = sa.table("attachments_index", *map(sa.column, ("rowid", "attachments_index")))
_unspaced_files = sa.table("crawler_unspaced_attachments", *map(sa.column, ("id", "text")))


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
    words = sorted(wanted.words, key=lambda word: (not word.is_unspaced, -len(word.text)))[
        :ASKED_WORDS
    ]
    most = max(limit, CANDIDATES)
    found = _in_documents(connection, ids, words, most)
    if connection.scalar(sa.select(_stored_files.c.id).limit(1)) is not None:
        found += _in_files(connection, ids, words, most)
        if len(words) > 1:
            found.append(_in_document_and_files(connection, ids, words, most))
    candidates = _union(found)
    ranked = heapq.nsmallest(limit, _scored(connection, candidates, wanted))
    return [_match(connection, id_, -penalty, wanted) for penalty, id_ in ranked]


def _union(selects: list[Select]) -> Select:
    return sa.select(sa.union(*selects).subquery())


def _best(ranked: Select, most: int | None) -> Select:
    return sa.select((ranked.limit(most) if most else ranked.order_by(None)).subquery())


def _in_documents(
    connection: sa.Connection, ids: Select, words: list[Word], most: int | None
) -> list[Select]:
    found = [_in_unspaced_text(ids, words)]
    if any(word.is_unspaced for word in words):
        return found
    if connection.dialect.name == "sqlite":
        return [*found, _best(_by_fts5(ids, words), most)]
    return [
        *found,
        _best(_by_tsvector(ids, words), most),
        _missed_by_tsvector(connection, ids, words),
    ]


def _in_files(
    connection: sa.Connection, ids: Select, words: list[Word], most: int | None
) -> list[Select]:
    """The documents of which one file holds every word, by the same three ways."""
    files, owners = _stored_files, schema.documents
    is_its = (files.c.source_id == owners.c.source_id) & (
        files.c.document_number == owners.c.number
    )
    ids = ids.join(owners, owners.c.id == _documents.c.id).join(files, is_its)
    unspaced = ids.join(_unspaced_files, _unspaced_files.c.id == files.c.id)
    found = [_read_through(unspaced, words, _unspaced_files.c.text)]
    if any(word.is_unspaced for word in words):
        return found
    if connection.dialect.name == "sqlite":
        index = _files_index.c.attachments_index
        indexed = ids.join(_files_index, _files_index.c.rowid == files.c.id)
        indexed = indexed.where(index.match(_fts5_query(words))).order_by(sa.func.bm25(index))
        return [*found, _best(indexed, most)]
    matches = files.c.words.op("@@", is_comparison=True)(query := _tsquery(words))
    indexed = ids.where(matches).order_by(sa.func.ts_rank(files.c.words, query, 1).desc())
    doubted = sa.select(*files.c["id", "text"]).where(file_may_be_missed(connection), ~matches)
    texts = doubted.offset(0).subquery()
    patterns = (texts.c.text.regexp_match(pattern_for(word, ASKED_LETTERS)) for word in words)
    return [
        *found,
        _best(indexed, most),
        ids.join(texts, texts.c.id == files.c.id).where(*patterns),
    ]


def _in_document_and_files(
    connection: sa.Connection, ids: Select, words: list[Word], most: int
) -> Select:
    """As where a page names the author, and its file has the rest."""
    places = _in_documents, _in_files
    holders = (
        _union([each for place in places for each in place(connection, ids, [word], None)])
        for word in words
    )
    found = sa.intersect(sa.select(_files.c.id), *holders).subquery()
    return _best(sa.select(found).order_by(found.c.id), most)


def _fts5_query(words: list[Word]) -> str:
    either = (" OR ".join(f'"{spelling}"' for spelling in word.spellings) for word in words)
    return " AND ".join(f"({each})" for each in either)


def _by_fts5(ids: Select, words: list[Word]) -> Select:
    matches = _index.c.documents_index.match(_fts5_query(words))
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
    return _read_through(ids, words, _unspaced.c.title, _unspaced.c.text)


def _read_through(ids: Select, words: list[Word], *columns: sa.ColumnClause[Any]) -> Select:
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
    has_files = sa.exists().where(_files.c.id == found.c.id).label("has_files")
    texts = sa.select(*found.c["id", "title", "text"], has_files).where(found.c.id.in_(candidates))
    for row in connection.execute(texts, execution_options={"yield_per": 50}):
        text = _with_files(connection, row.id, row.text) if row.has_files else row.text
        if (score := wanted.score(composed(row.title), composed(text or ""))) is not None:
            yield -score, row.id


def _with_files(connection: sa.Connection, id_: int, text: str | None) -> str:
    theirs = sa.select(_files.c.text).where(_files.c.id == id_).order_by(_files.c.position)
    return "\n".join(filter(None, [text, *connection.scalars(theirs)]))


def _match(connection: sa.Connection, id_: int, score: float, wanted: SearchWords) -> Match:
    row = connection.execute(sa.select(_documents).where(_documents.c.id == id_)).one()
    snippet = wanted.snippet(composed(_with_files(connection, id_, row.text)))
    vanished = row.vanished_at is not None
    return Match(id_, row.source, row.key, row.url, row.title, vanished, round(score, 3), *snippet)
