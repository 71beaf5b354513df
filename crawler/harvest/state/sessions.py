"""A source's query sessions: their numbers, their rows, and the counts behind ⟨d⟩."""

from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from crawler.harvest.state.writer import BatchWriter
from crawler.query import Choice, Ending, Query, Range, Total
from crawler.store.history import AnyRow
from crawler.store.schema import GREATEST_COUNT, TROUBLE, now
from crawler.strategy.interfaces import RECHECK, PageAnswer, PageRequest

NO_ANSWER = PageAnswer((), None, Ending.FAILED)


@dataclass(frozen=True, slots=True)
class AnsweredSession:
    number: int
    round: int
    request: PageRequest
    answer: PageAnswer
    new: int  # documents


class SessionLog:
    def __init__(self, writer: BatchWriter) -> None:
        self._writer = writer
        self._queries = 0
        self.count = self.hits = self.first_round_sessions = 0
        self.round = 0
        self.next_round()

    def next_round(self) -> None:
        self.round += 1
        self.round_sessions = self.round_searches = self.round_hits = self.round_finds = 0
        self._hit: set[int] = set()
        self._query_numbers: dict[Query, int] = {}
        self._failed: dict[tuple[Query, int], PageRequest] = {}  # pages that are still unread

    def write(
        self,
        request: PageRequest,
        answer: PageAnswer | None,
        new: int = 0,
        cursor: str | None = None,
    ) -> int:
        """Records a session and returns its number. With no answer, it was trouble."""
        number = self._query_numbers.get(request.query, self._queries + 1)
        self._add_up(request, answer, number)
        self.round_finds += new
        shown = answer or NO_ANSWER
        self._writer.batch.sessions.append(
            {
                "number": self.count,
                "round": self.round,
                "query_number": number,
                "query": request.query.text,
                "filters": _filters_of(request.query),
                "page": request.page,
                "purpose": request.purpose,
                "note": request.note or None,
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
        return self.count

    def recall(self, row: AnyRow) -> tuple[PageRequest, PageAnswer | None]:
        request = PageRequest(query_of(row), row.page, row.purpose, row.note or {})
        self.round_finds += row.new_documents
        answer = None
        if row.outcome != TROUBLE:
            documents = tuple(np.frombuffer(row.document_numbers, "<u4").tolist())
            total = None if row.total is None else Total(row.total, row.approximate)
            answer = PageAnswer(documents, total, Ending(row.outcome))
        self._add_up(request, answer, row.query_number)
        return request, answer

    @property
    def round_documents(self) -> int:
        return len(self._hit)

    def has_hit(self, document: int) -> bool:
        """In this round."""
        return document in self._hit

    def number_of(self, query: Query) -> int | None:
        return self._query_numbers.get(query)

    def failed_pages(self) -> list[PageRequest]:
        """Those of this round that are still unread."""
        return list(self._failed.values())

    def has_failed(self, request: PageRequest) -> bool:
        return (request.query, request.page) in self._failed

    def forget_cursor(self, number: int) -> None:
        self._amend(number, cursor=None)

    def settle_as(self, number: int, request: PageRequest, answer: PageAnswer) -> None:
        """Trouble that turned out to be one page's alone becomes that page's answer."""
        self._amend(number, outcome=answer.ending)
        self._track_failure(request, answer)

    def accept_as_empty(self, number: int) -> None:
        """An empty page that was doubted, and came again, was no trouble."""
        self._amend(number, outcome=Ending.LAST, purpose=RECHECK, note=None)

    def reject_as_trouble(self, session: AnsweredSession) -> None:
        """An answer that turned out to come from a broken site becomes trouble."""
        self._amend(session.number, outcome=TROUBLE, hits=0, total=None, cursor=None)
        self.hits -= len(session.answer.documents)
        self.round_hits -= len(session.answer.documents)

    def _amend(self, number: int, **values: object) -> None:
        self._writer.batch.session_changes.setdefault(number, {}).update(values)

    def _add_up(self, request: PageRequest, answer: PageAnswer | None, query_number: int) -> None:
        self._query_numbers[request.query] = query_number
        self._queries = max(self._queries, query_number)
        self.count += 1
        self.round_sessions += 1
        self.round_searches += not request.query.is_listing
        self.first_round_sessions += self.round == 1
        if answer:
            self.hits += len(answer.documents)
            self.round_hits += len(answer.documents)
            self._hit.update(answer.documents)
            self._track_failure(request, answer)

    def _track_failure(self, request: PageRequest, answer: PageAnswer) -> None:
        if answer.ending is Ending.FAILED:
            self._failed[request.query, request.page] = request
        elif self._failed:
            self._failed.pop((request.query, request.page), None)


def _filters_of(query: Query) -> dict[str, Any] | None:
    if not query.ranges and not query.choices:
        return None
    return {
        "ranges": [astuple(part) for part in query.ranges],
        "choices": [astuple(part) for part in query.choices],
    }


def query_of(session: AnyRow) -> Query:
    text, filters = session.query, session.filters
    if not filters:
        return Query(text)
    ranges = tuple(Range(*part) for part in filters["ranges"])
    return Query(text, ranges, tuple(Choice(*part) for part in filters["choices"]))
