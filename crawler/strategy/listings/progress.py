"""How far one pass through a listing has come."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from crawler.query import Ending, Query
from crawler.strategy.interfaces import LISTING, RECHECK, PageAnswer, PageRequest


@dataclass
class ListingProgress:
    query: Query
    documents: set[int] = field(default_factory=set)
    pages: int = 0  # back to 1 where a cursor has expired
    total: int | None = None  # less the deleted records that have been met
    first_total: int | None = None
    is_read: bool = False
    broke_off: bool = False

    def observe(self, request: PageRequest, answer: PageAnswer) -> None:
        if request.query != self.query or answer.ending is Ending.FAILED:
            return
        self.documents.update(answer.documents)
        if request.purpose != RECHECK:
            self.pages, self.is_read = request.page, answer.ending is not Ending.MORE
            self.broke_off = answer.ending is Ending.REJECTED
            self.total = answer.total.count if answer.total else self.total
            self.first_total = self.total if request.page == 1 else self.first_total

    def next_page(self, note: Mapping[str, Any] | None = None) -> PageRequest:
        return PageRequest(self.query, self.pages + 1, LISTING, note or {})
