"""Works out the figures in `Progress`: counts, ⟨d⟩, the coverage and the omissions."""

import time
from collections.abc import Callable, Iterable
from dataclasses import asdict

from crawler.ending import Conclusion, Evidence, Limit, Stop, conclude, share_held
from crawler.harvest.state.documents import DocumentIndex
from crawler.harvest.state.sessions import SessionLog
from crawler.harvest.state.shortfalls import Shortfalls
from crawler.harvest.state.writer import BatchWriter
from crawler.omissions import Omission
from crawler.settings.source import SourceSettings
from crawler.source import Source
from crawler.store.schema import GREATEST_COUNT, NEW_DOCUMENTS, DocumentState, estimates, now
from crawler.strategy.equations import equation_7, equation_8, mean_degree
from crawler.strategy.interfaces import Estimate, NoRequest, Strategy

SESSIONS_PER_ESTIMATE = 20  # as often as the word strategy reviews its stop
GROWTH_PER_ESTIMATE = 0.02  # later on: so much more work moves it by tenths of a point
GROWTH_PER_POINT = 0.03  # of the coverage curve: some 80 points for each tenfold growth
REQUESTS_REMEMBERED = 200  # in the pace, which only the time left depends on
HIGHEST_TARGET = 0.995  # no estimate's range can show more
CARRIED = "the last round's estimate, since this round has none yet"
POINT = {column.name for column in estimates.c} - {"id", "source_id", "made_at"}


class ProgressTracker:
    def __init__(
        self,
        writer: BatchWriter,
        documents: DocumentIndex,
        sessions: SessionLog,
        strategy: Strategy,
        source: Source,
        settings: SourceSettings,
    ) -> None:
        self._writer, self._progress = writer, writer.progress
        self._documents, self._sessions = documents, sessions
        self._strategy, self._source, self._target = strategy, source, settings.target
        is_api = source.findings().get("format") != "html"
        self._shortfalls = Shortfalls(documents, sessions, settings.refresh.max_gone, is_api)
        self.reporters: list[Callable[[], Iterable[Omission]]] = [source.omissions]
        self._estimate: Estimate | None = None
        self._why: NoRequest | Limit | None = None  # once nothing more is sent in this round
        self._estimated_at = self._point_at = -SESSIONS_PER_ESTIMATE
        self._round = sessions.round
        self._findings: dict[str, object] = {}
        self._pace_from = (self._progress.requests, len(documents), time.monotonic())

    def review(self, force: bool = False) -> None:
        """Takes a new estimate when one is due."""
        sessions = self._sessions.round_sessions
        point_due = force or sessions - self._point_at >= max(1, GROWTH_PER_POINT * sessions)
        interval = max(SESSIONS_PER_ESTIMATE, GROWTH_PER_ESTIMATE * sessions)
        due = point_due or sessions - self._estimated_at >= interval
        if self._round != self._sessions.round:
            self._round, self._why, due, point_due = self._sessions.round, None, True, True
        if not due:
            return
        aim = self._target / max(0.5, share_held(self._evidence()) or 1)
        self._strategy.target = max(self._target, min(HIGHEST_TARGET, aim))
        self._estimate, self._estimated_at = self._strategy.estimate(), sessions
        if point_due:
            self._point_at = sessions
            self._note_findings()
            self.add_point()

    def update(self) -> None:
        progress, documents, sessions = self._progress, self._documents, self._sessions
        self._writer.count_requests()
        progress.query_sessions, progress.hits = sessions.count, sessions.hits
        progress.round, progress.round_sessions = sessions.round, sessions.round_sessions
        progress.failed_queries = len(sessions.failed_pages())
        progress.documents, progress.vanished_documents = documents.held, len(documents.vanished)
        progress.pending_documents = documents.count(DocumentState.PENDING)
        progress.failed_documents = documents.count(DocumentState.FAILED)
        progress.gone_documents = documents.count(DocumentState.GONE)
        degree = progress.mean_degree = mean_degree(sessions.round_hits, sessions.round_documents)
        progress.coverage_eq7 = degree and equation_7(degree)
        progress.coverage_eq8 = degree and equation_8(degree)
        self._measure_pace()
        if self._estimate:
            self._show(conclude(self._evidence(), self._target, self._why))

    def withdraw_estimate(self) -> None:
        self._estimate = Estimate(missing="documents that the site's index has lost")
        self.update()

    def add_point(self) -> None:
        """To the curve that the view `coverage_history` shows."""
        self.update()
        point = {name: getattr(self._progress, name) for name in POINT}
        if point["method"] == CARRIED:
            point |= dict.fromkeys(("coverage", "coverage_low", "coverage_high", "method"))
        self._writer.batch.estimates.append(point | {"made_at": now()})

    def conclude(self, why: NoRequest | Limit) -> Stop:
        """Returns the round's ending. The figures are then those that its sentence quotes."""
        self.review(force=True)
        self._why = why
        stop = conclude(self._evidence(), self._target, why).stop
        assert stop
        return stop

    def _evidence(self) -> Evidence:
        estimate, usual_yield = self._estimate or Estimate(), self._progress.documents_per_request
        omissions = [
            *self._shortfalls.omissions(0 if estimate.counts_failures else usual_yield or 1),
            *(each for report in self.reporters for each in report()),
        ]
        pending = self._documents.count(DocumentState.PENDING) + self._shortfalls.awaiting_ocr
        finds = self._sessions.round_finds if self._progress.round_started_at else None
        return Evidence(estimate, self._shortfalls.whole, pending, omissions, finds)

    def _last_round_stands(self, estimate: Estimate) -> bool:
        """Until this round has an estimate, or has found more than the last thought was left."""
        is_too_early = estimate.unseen is None and not estimate.missing
        fits = self._documents.held <= (self._progress.estimated_size or -1)
        return self._sessions.round > 1 and is_too_early and fits

    def _show(self, conclusion: Conclusion) -> None:
        progress, documents, estimate = self._progress, self._documents, conclusion.estimate
        progress.omissions = [asdict(each) for each in conclusion.omissions] or None
        if self._last_round_stands(estimate):
            progress.method = CARRIED
            return
        size = estimate.size and min(estimate.size, GREATEST_COUNT)
        left = estimate.sessions_left
        if left is not None and documents.count(DocumentState.FETCHED, DocumentState.PENDING):
            wanted = round(self._target * (size or 0)) - documents.held
            left += max(wanted if left else 0, documents.count(DocumentState.PENDING))
        progress.coverage = estimate.coverage
        progress.coverage_low, progress.coverage_high = estimate.low, estimate.high
        progress.method, progress.model = estimate.method, estimate.model
        progress.estimated_size, progress.missing = size, estimate.missing
        progress.requests_left = left and min(left, GREATEST_COUNT)

    def _measure_pace(self) -> None:
        progress = self._progress
        latest = (progress.requests, len(self._documents), time.monotonic())
        requests, found, seconds = (a - b for a, b in zip(latest, self._pace_from, strict=True))
        if requests >= SESSIONS_PER_ESTIMATE and seconds:
            self._pace_from, weight = latest, min(1.0, requests / REQUESTS_REMEMBERED)
            progress.documents_per_request = _blend(
                progress.documents_per_request, found / requests, weight
            )
            progress.requests_per_second = _blend(
                progress.requests_per_second, requests / seconds, max(weight, 0.3)
            )

    def _note_findings(self) -> None:
        findings = self._source.findings() | self._strategy.findings()
        if new := conclude(self._evidence(), self._target).new:
            findings[NEW_DOCUMENTS] = [new.found, new.share]
        if findings != self._findings:
            self._findings, limit = findings, findings.get("return limit")
            return_limit = limit if isinstance(limit, int) else None
            self._writer.batch.source.update(findings=findings, return_limit=return_limit)


def _blend(before: float | None, value: float, weight: float) -> float:
    return value if before is None else before + weight * (value - before)
