"""A source's query sessions: their numbers, their rows, and the counts behind ⟨d⟩."""

from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

import numpy as np

from crawler.harvest.journal import Journal
from crawler.query import Choice, Ending, Query, Range, Total
from crawler.store.history import AnyRow
from crawler.store.schema import GREATEST_COUNT, TROUBLE, now
from crawler.strategy.moves import Answer, Ask

NO_ANSWER = Answer((), None, Ending.FAILED)


class Logbook:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._queries = 0
        self.sessions = self.hits = self.first_round_sessions = 0
        self.round = 0
        self.next_round()

    def next_round(self) -> None:
        self.round += 1
        self.round_sessions = self.round_hits = 0
        self.round_documents: set[int] = set()
        self.query_numbers: dict[Query, int] = {}
        self.failed: dict[tuple[Query, int], Ask] = {}  # pages that are still unread

    def write(
        self, ask: Ask, answer: Answer | None, new: int = 0, cursor: str | None = None
    ) -> int:
        """Records a session and returns its number. With no answer, it was trouble."""
        number = self.query_numbers.get(ask.query, self._queries + 1)
        self._count(ask, answer, number)
        shown = answer or NO_ANSWER
        self._journal.batch.sessions.append(
            {
                "number": self.sessions,
                "round": self.round,
                "query_number": number,
                "query": ask.query.text,
                "filters": _filters_of(ask.query),
                "page": ask.page,
                "purpose": ask.purpose,
                "note": ask.note or None,
                "outcome": answer.ending if answer else TROUBLE,
                "total": shown.total and min(shown.total.count, GREATEST_COUNT),
                "approximate": bool(shown.total and shown.total.approximate),
                "hits": len(shown.documents),
                "new_documents": new,
                "document_numbers": np.array(shown.documents, "<u4").tobytes(),
                "cursor": cursor,
                "sent_at": now(),
            }
        )
        return self.sessions

    def recall(self, row: AnyRow) -> tuple[Ask, Answer | None]:
        ask = Ask(_query_of(row.query, row.filters), row.page, row.purpose, row.note or {})
        answer = None
        if row.outcome != TROUBLE:
            documents = tuple(np.frombuffer(row.document_numbers, "<u4").tolist())
            total = None if row.total is None else Total(row.total, row.approximate)
            answer = Answer(documents, total, Ending(row.outcome))
        self._count(ask, answer, row.query_number)
        return ask, answer

    def amend(self, number: int, **values: object) -> None:
        self._journal.batch.session_changes.setdefault(number, {}).update(values)

    def settle_as(self, number: int, ask: Ask, answer: Answer) -> None:
        """Trouble that turned out to be one page's alone becomes that page's answer."""
        self.amend(number, outcome=answer.ending)
        self._track_failure(ask, answer)

    def disown(self, number: int, hits: int) -> None:
        """An answer that turned out to come from a broken site becomes trouble."""
        self.amend(number, outcome=TROUBLE, hits=0, total=None, cursor=None)
        self.hits -= hits
        self.round_hits -= hits

    def _count(self, ask: Ask, answer: Answer | None, query_number: int) -> None:
        self.query_numbers[ask.query] = query_number
        self._queries = max(self._queries, query_number)
        self.sessions += 1
        self.round_sessions += 1
        self.first_round_sessions += self.round == 1
        if answer:
            self.hits += len(answer.documents)
            self.round_hits += len(answer.documents)
            self.round_documents.update(answer.documents)
            self._track_failure(ask, answer)

    def _track_failure(self, ask: Ask, answer: Answer) -> None:
        if answer.ending is Ending.FAILED:
            self.failed[ask.query, ask.page] = ask
        elif self.failed:
            self.failed.pop((ask.query, ask.page), None)


def _filters_of(query: Query) -> dict[str, Any] | None:
    if not query.ranges and not query.choices:
        return None
    return {
        "ranges": [astuple(part) for part in query.ranges],
        "choices": [astuple(part) for part in query.choices],
    }


def _query_of(text: str | None, filters: Mapping[str, Any] | None) -> Query:
    if not filters:
        return Query(text)
    ranges = tuple(Range(*part) for part in filters["ranges"])
    return Query(text, ranges, tuple(Choice(*part) for part in filters["choices"]))
