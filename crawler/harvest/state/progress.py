"""A source's counts, its estimate and how it last stopped: the row that `status` shows."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from crawler.ending import Stop
from crawler.store.history import AnyRow
from crawler.store.schema import now


@dataclass
class Progress:
    requests: int
    query_sessions: int
    hits: int
    documents: int
    pending_documents: int
    pending_scans: int  # documents whose scans are still to be read
    failed_documents: int
    gone_documents: int
    vanished_documents: int
    doubted_gone: int  # too many answered 404 at once to be believed
    failed_queries: int
    documents_per_request: float | None
    requests_per_second: float | None
    waiting_for: str | None

    round: int
    round_sessions: int
    round_revisits: int
    round_started_at: datetime | None
    round_budget: int | None  # in query sessions; only a refresh has one

    mean_degree: float | None
    coverage_eq7: float | None
    coverage_eq8: float | None
    coverage: float | None
    coverage_low: float | None
    coverage_high: float | None
    method: str | None
    estimated_size: int | None
    model: str | None
    requests_left: int | None
    missing: str | None
    omissions: list[dict[str, Any]] | None

    stop_reason: str | None
    stop_detail: str | None
    stopped_at: datetime | None
    times_blocked: int  # in a row

    @classmethod
    def of(cls, row: AnyRow) -> "Progress":
        return cls(**{field.name: getattr(row, field.name) for field in fields(cls)})

    def begin_refresh(self, budget: int) -> None:
        self.round_budget = budget
        self.begin_checks()

    def begin_checks(self) -> None:
        """Makes earlier checks of stored documents count no longer."""
        self.round_started_at = now()
        self.round_revisits = self.doubted_gone = 0

    def clear_stop(self) -> None:
        self.stop_reason = self.stop_detail = self.stopped_at = None

    def note_stop(self, stop: Stop) -> None:
        self.stop_reason, self.stop_detail, self.stopped_at = stop.reason, stop.detail, now()
