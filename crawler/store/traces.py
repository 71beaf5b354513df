"""Takes the words of forgotten documents out of all else that is stored about their source."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any
from urllib.parse import unquote

import sqlalchemy as sa

from crawler.reading.terms import split_words
from crawler.store import sources
from crawler.store.history import STREAM
from crawler.store.schema import alerts, progress, sessions, terms, troubles

OPERATORS = {"and", "or", "not"}
SHORTEST_NUMBER = 5  # digits; a shorter one is a count or a year in our own sentences
INDEXES = ("documents_index", "attachments_index")


class Traces:
    """Each word gets one stand-in, so that the terms and the queries still agree on a resume."""

    def __init__(self, connection: sa.Connection, source_id: int, words: set[str], mark: int):
        """`mark` is a number that no other call for this source has had."""
        self._connection, self._source_id = connection, source_id
        self._layout = sources.column_of(connection, source_id, "layout") or {}
        self._stand_ins = {word: f"forgotten{mark}x{at}" for at, word in enumerate(words)}
        self._words = {
            w for w in words - OPERATORS if not w.isdecimal() or len(w) >= SHORTEST_NUMBER
        }
        common = self._layout.get("learned", {}).get("language_words", ())
        address = split_words(sources.column_of(connection, source_id, "url"))
        self._telling = self._words.difference(common, address)  # even amid our own words

    def remove(self, links: Collection[str]) -> None:
        """`links` are those of the documents and of their files."""
        self._from_terms()
        self._from_queries()
        self._from_layout()
        self._from_troubles(links)
        self._replace_in(progress, "source_id", "missing", "stop_detail")
        self._from_omissions()
        self._replace_in(alerts, "id", "stop_detail")
        if self._connection.dialect.name == "sqlite":
            for index in INDEXES:  # a deleted row's words stay in it until its parts are merged
                self._connection.exec_driver_sql(f"INSERT INTO {index}({index}) VALUES('optimize')")

    def _from_terms(self) -> None:
        mine = terms.c.source_id == self._source_id
        rows = sa.select(*terms.c["number", "term"]).where(mine)
        renamed = [
            {"at": number, "term": self._stand_ins[term]}
            for number, term in self._connection.execute(rows, execution_options=STREAM)
            if term in self._stand_ins
        ]
        if renamed:
            its = terms.c.number == sa.bindparam("at")
            self._connection.execute(sa.update(terms).where(mine, its), renamed)

    def _from_queries(self) -> None:
        mine = sessions.c.source_id == self._source_id
        rows = sa.select(*sessions.c["number", "query", "note", "cursor"]).where(mine)
        found = self._connection.execute(rows).all()
        # Not any word: a note also has names that its strategy must find again.
        asked = self._words.intersection(w for row in found for w in split_words(row.query or ""))
        for row in found:
            query, note = _in_json([row.query, row.note], lambda t: self._replaced(t, asked))
            is_told = self._is_in(row.cursor or "") or query != row.query
            values = {"query": query, "note": note, "cursor": None if is_told else row.cursor}
            if tuple(values.values()) != tuple(row[1:]):
                its = sa.update(sessions).where(mine, sessions.c.number == row.number)
                self._connection.execute(its.values(values))

    def _from_layout(self) -> None:
        findings = sources.column_of(self._connection, self._source_id, "findings")
        values = {"findings": _in_json(findings, self._in_prose)}
        if learned := self._layout.get("learned"):
            left = [w for w in learned.get("site_words", ()) if w not in self._stand_ins]
            changes = {
                "site_words": left,
                "doubts": _in_json(learned.get("doubts"), self._in_prose),
            }
            for omission in learned.get("scope", {}).get("omitted", {}).values():
                omission["example"] = self._in_prose(omission["example"])
            if (app := learned.get("browser")) and app.get("word") in self._words:
                changes["browser"] = app | {"word": self._commonest_term()}
            learned |= {key: value for key, value in changes.items() if key in learned}
            values["layout"] = self._layout
        sources.update(self._connection, self._source_id, values)

    def _commonest_term(self) -> str:
        rows = sa.select(terms.c.term).where(terms.c.source_id == self._source_id)
        return self._connection.scalar(rows.order_by(terms.c.document_frequency.desc())) or ""

    def _from_troubles(self, links: Collection[str]) -> None:
        rows = sa.select(troubles).where(troubles.c.source_id == self._source_id)
        about, showing = [], []
        for row in self._connection.execute(rows, execution_options={"yield_per": 50}):
            named = {row.url, *row.message.split()}
            if not named.isdisjoint(links) or self._is_in(f"{row.url} {row.message}"):
                about.append(row.id)
            elif row.response and self._is_in(row.response.decode(errors="replace")):
                showing.append(row.id)
        for id_ in about:
            self._connection.execute(sa.delete(troubles).where(troubles.c.id == id_))
        for id_ in showing:
            its = sa.update(troubles).where(troubles.c.id == id_)
            self._connection.execute(its.values(response=None))

    def _from_omissions(self) -> None:
        mine = progress.c.source_id == self._source_id
        if stored := self._connection.scalar(sa.select(progress.c.omissions).where(mine)):
            cleaned = [each | {"example": self._in_prose(each["example"])} for each in stored]
            self._connection.execute(sa.update(progress).where(mine).values(omissions=cleaned))

    def _replace_in(self, table: sa.Table, key: str, *columns: str) -> None:
        rows = sa.select(table.c[key], *table.c[columns])
        for id_, *said in self._connection.execute(
            rows.where(table.c.source_id == self._source_id)
        ).all():
            if (cleaned := _in_json(said, self._in_prose)) != said:
                values = dict(zip(columns, cleaned, strict=True))
                self._connection.execute(sa.update(table).where(table.c[key] == id_).values(values))

    def _is_in(self, text: str) -> bool:
        return not self._telling.isdisjoint(split_words(unquote(text)))

    def _in_prose(self, text: str) -> str:
        return self._replaced(text, self._telling)

    def _replaced(self, text: str, words: set[str]) -> str:
        for word in words.intersection(split_words(text)):
            alone = rf"(?i)(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])"
            text = re.sub(alone, self._stand_ins[word], text)
        return text


def _in_json(value: Any, change: Callable[[str], str]) -> Any:
    """Returns the value with each text changed, but not the keys."""
    if isinstance(value, Mapping):
        return {key: _in_json(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_in_json(each, change) for each in value]
    return change(value) if isinstance(value, str) else value
