"""What the report shows of each source. Its size does not grow with the crawl's."""

import math
from dataclasses import dataclass
from statistics import median_low
from typing import Any

import sqlalchemy as sa

from crawler.store.database import Database
from crawler.store.overview import Status, read_overview
from crawler.store.schema import HELD, DocumentState, documents, estimates, sessions, troubles
from crawler.store.sources import source_id_of

Row = dict[str, Any]

MOST_POINTS = 300
MOST_BARS = 100
MOST_LISTED = 6
MOST_MEASURED = 500  # documents at each end of the crawl
LEAST_MEASURED = 10


@dataclass(frozen=True)
class SourceReport:
    status: Status
    history: list[Row]  # estimates, oldest first
    rounds: list[Row]  # the last estimate of each
    queries: int
    queries_per_bar: int
    yields: list[Row]  # queries in the order sent, a few to a row
    best_queries: list[Row]
    overflowed_queries: int
    troubles: list[Row]  # counted by kind and HTTP status, with the latest of each
    snippets_only: int
    without_text: int
    first_length: int | None  # the median characters of the documents found first
    last_length: int | None
    last_titles: list[str]


def read_reports(database: Database, name: str | None) -> list[SourceReport]:
    statuses = read_overview(database, name).sources
    with database.reading() as connection:
        return [_Reader(connection, status).report() for status in statuses]


class _Reader:
    def __init__(self, connection: sa.Connection, status: Status) -> None:
        self._connection, self._status = connection, status
        self._id = source_id_of(connection, status["name"])

    def report(self) -> SourceReport:
        history = self._rows(estimates, sa.select(estimates).order_by(estimates.c.id))
        last = sa.select(sa.func.max(sessions.c.query_number).label("number"))
        queries = self._rows(sessions, last)[0]["number"] or 0
        per_bar = math.ceil(queries / MOST_BARS) or 1
        states = self._states()
        return SourceReport(
            status=self._status,
            history=_thinned(history),
            rounds=list({point["round"]: point for point in history}.values()),
            queries=queries,
            queries_per_bar=per_bar,
            yields=self._yields(per_bar),
            best_queries=self._best_queries(),
            overflowed_queries=self._overflowed(),
            troubles=self._troubles(),
            snippets_only=states.get(DocumentState.SNIPPET, 0),
            without_text=states.get(DocumentState.NO_TEXT, 0),
            first_length=self._median_length(documents.c.number.asc()),
            last_length=self._median_length(documents.c.number.desc()),
            last_titles=self._last_titles(),
        )

    def _rows(self, table: sa.Table, select: sa.Select[*tuple[Any, ...]]) -> list[Row]:
        mine = select.where(table.c.source_id == self._id)
        return [row._asdict() for row in self._connection.execute(mine)]

    def _yields(self, per_bar: int) -> list[Row]:
        number = sessions.c.query_number
        bars = sa.select(sa.func.min(number).label("first"), sa.func.max(number).label("last"))
        grouped = bars.add_columns(*_sums()).group_by((number - 1) // per_bar)
        return self._rows(sessions, grouped.order_by("first"))

    def _best_queries(self) -> list[Row]:
        text, total = sa.func.min(sessions.c.query), sa.func.max(sessions.c.total)
        filtered = sa.func.count(sessions.c.filters).label("filtered_sessions")
        best = sa.select(text.label("query"), total.label("total"), filtered, *_sums())
        found = sa.func.sum(sessions.c.new_documents)
        best = best.group_by(sessions.c.query_number).having(found > 0)
        return self._rows(
            sessions, best.order_by(found.desc(), sessions.c.query_number).limit(MOST_LISTED)
        )

    def _overflowed(self) -> int:
        count = sa.text("SELECT count(*) FROM overflowed_queries WHERE source = :name")
        return int(self._connection.scalar(count, {"name": self._status["name"]}))

    def _troubles(self) -> list[Row]:
        kinds = sa.select(sa.func.max(troubles.c.id).label("id"), sa.func.count().label("times"))
        kinds = kinds.where(troubles.c.source_id == self._id)
        latest = kinds.group_by(troubles.c.kind, troubles.c.status).subquery()
        rows = sa.select(*troubles.c["kind", "status", "message", "met_at"], latest.c.times)
        rows = rows.join(latest, latest.c.id == troubles.c.id)
        return self._rows(troubles, rows.order_by(troubles.c.id.desc()))

    def _states(self) -> dict[str, int]:
        counts = sa.select(documents.c.state, sa.func.count().label("documents"))
        rows = self._rows(documents, counts.group_by(documents.c.state))
        return {row["state"]: row["documents"] for row in rows}

    def _median_length(self, order: sa.UnaryExpression[int]) -> int | None:
        """Of the tenth of the whole documents that comes first in this order."""
        is_whole = documents.c.state.in_((DocumentState.INLINE, DocumentState.FETCHED))
        lengths = sa.select(sa.func.length(documents.c.text).label("length")).where(is_whole)
        tenth = min(MOST_MEASURED, self._status["documents"] // 10)
        rows = self._rows(documents, lengths.order_by(order).limit(tenth))
        return (
            median_low(row["length"] or 0 for row in rows) if rows[LEAST_MEASURED - 1 :] else None
        )

    def _last_titles(self) -> list[str]:
        titles = sa.select(documents.c.title).where(documents.c.state.in_(HELD))
        rows = self._rows(documents, titles.order_by(documents.c.number.desc()).limit(MOST_LISTED))
        return [row["title"] for row in rows if row["title"]]


def _sums() -> list[sa.Label[int]]:
    counts = sessions.c["hits", "new_documents"]
    sums = [sa.cast(sa.func.sum(column), sa.BigInteger).label(column.name) for column in counts]
    return [sa.func.count().label("query_sessions"), *sums]


def _thinned(history: list[Row]) -> list[Row]:
    """Counted from the end, so that the latest point stays."""
    return history[:: -(math.ceil(len(history) / MOST_POINTS) or 1)][::-1]
