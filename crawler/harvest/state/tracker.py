"""Works out the figures in `Progress`: counts, ⟨d⟩, and the estimate less what is not held."""

import time
from collections.abc import Iterator

from crawler.harvest.state.documents import DocumentIndex
from crawler.harvest.state.sessions import SessionLog
from crawler.harvest.state.writer import BatchWriter
from crawler.settings.source import SourceSettings
from crawler.source import Source
from crawler.store.schema import GREATEST_COUNT, DocumentState, estimates, now
from crawler.strategy.equations import equation_7, equation_8, mean_degree
from crawler.strategy.interfaces import Estimate, Stop, StopReason, Strategy

SESSIONS_PER_ESTIMATE = 20  # as often as the word strategy reviews its stop
GROWTH_PER_POINT = 0.03  # of the coverage curve: some 80 points for each tenfold growth
REQUESTS_REMEMBERED = 200  # in the pace, which only the time left depends on
HIGHEST_TARGET = 0.995  # no estimate's range can show more
UNPROVEN = 0.999  # the most that does not round to 100.0%
SHARED_KEYS_BORNE = 0.01  # of the documents: about the error of an estimate at its stop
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
        self._max_gone = settings.refresh.max_gone
        self._estimate: Estimate | None = None
        self._estimated_at = self._point_at = -SESSIONS_PER_ESTIMATE
        self._round = sessions.round
        self._findings: dict[str, object] = {}
        self._pace_from = (self._progress.requests, len(documents), time.monotonic())

    def review(self, force: bool = False) -> None:
        """Takes a new estimate when one is due."""
        sessions = self._sessions.round_sessions
        point_due = force or sessions - self._point_at >= max(1, GROWTH_PER_POINT * sessions)
        due = point_due or sessions - self._estimated_at >= SESSIONS_PER_ESTIMATE
        if self._round != self._sessions.round:
            self._round, due, point_due = self._sessions.round, True, True
        if not due:
            return
        aim = self._target / max(0.5, self._share_held())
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
        if self._estimate and self._last_round_stands(self._estimate):
            progress.method = CARRIED
        elif self._estimate:
            self._apply(self._estimate)

    def withdraw_estimate(self) -> None:
        self._estimate = Estimate()
        self._apply(self._estimate)

    def add_point(self) -> None:
        """To the curve that the view `coverage_history` shows."""
        self.update()
        point = {name: getattr(self._progress, name) for name in POINT}
        if point["method"] == CARRIED:
            point |= dict.fromkeys(("coverage", "coverage_low", "coverage_high", "method"))
        self._writer.batch.estimates.append(point | {"made_at": now()})

    def qualify(self, stop: Stop) -> Stop:
        """The strategy counts hits. What failed to be read or fetched weakens its claim."""
        self.review(force=True)
        if not (shortfalls := list(self._shortfalls())):
            return stop
        detail = f"{stop.detail}; but {'; and '.join(shortfalls)}"
        if self._documents.unconfirmed_share > self._max_gone:
            return Stop(StopReason.STALLED, detail)
        if stop.reason not in (StopReason.DIMINISHED, StopReason.COMPLETE):
            return Stop(stop.reason, detail)
        reached = self._share_held() >= min(self._target, HIGHEST_TARGET) / HIGHEST_TARGET
        reached &= not self._out_of_sight()
        return Stop(StopReason.DIMINISHED if reached else StopReason.STALLED, detail)

    def _shortfalls(self) -> Iterator[str]:
        counts = {
            "documents": self._progress.failed_documents,
            "documents' files": len(self._documents.lacking_files),
            "result pages": self._progress.failed_queries,
        }
        if failed := " and ".join(f"{n:,} of its {what}" for what, n in counts.items() if n):
            yield f"{failed} kept failing, and are tried again on the next run"
        if kept := len(self._documents.unconfirmed_files):
            yield (
                f"files of {kept:,} documents failed, gave no text or are no longer linked. They "
                "stay as they were stored, and are tried again on the next run. `error` in the "
                "view `attachments` says why. If the links have moved, set `attachments` under "
                "[document]"
            )
        if teasers := len(self._documents.teasers):
            yield (
                f"the site has blocked or left out the text of {teasers:,} documents, whose pages "
                "lack words that it finds them by. They are stored as snippets. Give an account "
                "under [sign_in], or say where a page has its text with `text` under [document]"
            )
        for name, values in self._source.controls.narrowing.items():
            choice = f", one source for each of its {len(values)} values" if values else ""
            yield (
                f"the form's `{name}` always hides a part of the site. Set it with `parameters` "
                f"under [request]{choice}"
            )
        for part, advice in self._source.controls.unread.items():
            yield f"{part} are left out. {advice}"
        if shared := len(self._documents.inseparable):
            yield (
                f"{shared:,} keys each stand for several records that nothing tells apart. "
                "Say what names a record with `id` under [results]"
            )

    def _out_of_sight(self) -> str | None:
        """The documents that no query of the strategy's could bring, which it cannot estimate."""
        if narrowing := self._source.controls.narrowing:
            return f"documents with other values of {', '.join(narrowing)}"
        if unread := self._source.controls.unread:
            return " and ".join(unread)
        if len(self._documents.inseparable) > SHARED_KEYS_BORNE * self._documents.held:
            return "records that share a key with a stored one"
        return None

    def _last_round_stands(self, estimate: Estimate) -> bool:
        """Until this round has an estimate, or has found more than the last thought was left."""
        is_too_early = estimate.coverage is None and not estimate.missing
        fits = self._documents.held <= (self._progress.estimated_size or -1)
        return self._sessions.round > 1 and is_too_early and fits

    def _share_held(self, pending_counts: bool = True) -> float:
        """Of the documents that were hit, and those that the failed pages would have added."""
        documents = self._documents
        held, pending = documents.held, documents.count(DocumentState.PENDING)
        unread = len(self._sessions.failed_pages()) * (self._progress.documents_per_request or 1)
        found = held + pending + documents.count(DocumentState.FAILED) + unread
        whole = held - len(documents.teasers) - len(documents.lacking_files)
        return (whole + pending * pending_counts) / found if found else 1.0

    def _apply(self, estimate: Estimate) -> None:
        if missing := self._out_of_sight():
            estimate = Estimate(missing=missing)
        progress, documents = self._progress, self._documents
        share = self._share_held(pending_counts=False)
        # The strategy counts whatever was hit, documents that are gone, doubled or forgotten too.
        lapsed = documents.count(
            DocumentState.GONE, DocumentState.DUPLICATE, DocumentState.FORGOTTEN
        )
        size = estimate.size and min(estimate.size - lapsed, GREATEST_COUNT)
        left = estimate.sessions_left
        if left is not None and documents.count(DocumentState.FETCHED, DocumentState.PENDING):
            wanted = round(self._target * (size or 0)) - documents.held
            left += max(wanted if left else 0, documents.count(DocumentState.PENDING))
        # Only a range with no doubt in it lets the figure read as the whole.
        likeliest = estimate.coverage and min(estimate.coverage, max(UNPROVEN, estimate.low or 0))
        progress.coverage = likeliest and likeliest * share
        progress.coverage_low = estimate.low and estimate.low * share
        progress.coverage_high = estimate.high and estimate.high * share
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
        if findings != self._findings:
            self._findings, limit = findings, findings.get("return limit")
            return_limit = limit if isinstance(limit, int) else None
            self._writer.batch.source.update(findings=findings, return_limit=return_limit)


def _blend(before: float | None, value: float, weight: float) -> float:
    return value if before is None else before + weight * (value - before)
