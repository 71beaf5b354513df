"""The figures that `status` shows: the counts, ⟨d⟩, and the estimate less what was not fetched."""

import time
from collections.abc import Iterator

from crawler.harvest.catalog import State
from crawler.harvest.crawl import Crawl
from crawler.source import Source
from crawler.store.schema import GREATEST_COUNT, estimates, now
from crawler.strategy.equations import equation_7, equation_8, mean_degree
from crawler.strategy.moves import Estimate, Stop, StopReason

SESSIONS_PER_ESTIMATE = 20
GROWTH_PER_POINT = 0.03  # of the coverage curve
REQUESTS_REMEMBERED = 200
HIGHEST_TARGET = 0.995
UNPROVEN = 0.999
SHARED_KEYS_BORNE = 0.01  # of the documents: about the error of an estimate at its stop
CARRIED = "the last round's estimate, since this round has none yet"
POINT = {column.name for column in estimates.c} - {"id", "source_id", "made_at"}


class Accounts:
    def __init__(self, crawl: Crawl, search: Source, target: float) -> None:
        self._crawl, self._search, self._target = crawl, search, target
        self._progress = crawl.journal.progress
        self._estimate: Estimate | None = None
        self._estimated_at = self._point_at = -SESSIONS_PER_ESTIMATE
        self._round = crawl.logbook.round
        self._findings: dict[str, object] = {}
        self._mark = (self._progress["requests"], len(crawl.catalog.states), time.monotonic())

    def review(self, force: bool = False) -> None:
        """Takes a new estimate when one is due, unless the latest answers are in doubt."""
        crawl, sessions = self._crawl, self._crawl.logbook.round_sessions
        point_due = force or sessions - self._point_at >= max(1, GROWTH_PER_POINT * sessions)
        due = point_due or sessions - self._estimated_at >= SESSIONS_PER_ESTIMATE
        if self._round != crawl.logbook.round:
            self._round, due, point_due = crawl.logbook.round, True, True
        if not due or (crawl.doubts.sessions and not force):
            return
        aim = self._target / max(0.5, self._share_kept())
        crawl.strategy.target = max(self._target, min(HIGHEST_TARGET, aim))
        self._estimate, self._estimated_at = crawl.strategy.estimate(), sessions
        if point_due:
            self._point_at = sessions
            self._note_findings()
            self.add_point()

    def update(self) -> None:
        """Brings the progress row up to date, as each commit does."""
        catalog, logbook = self._crawl.catalog, self._crawl.logbook
        degree = mean_degree(logbook.round_hits, len(logbook.round_documents))
        self._progress.update(
            query_sessions=logbook.sessions,
            hits=logbook.hits,
            round=logbook.round,
            round_sessions=logbook.round_sessions,
            documents=catalog.held,
            pending_documents=catalog.counts[State.PENDING],
            failed_documents=catalog.counts[State.FAILED],
            gone_documents=catalog.counts[State.GONE],
            vanished_documents=len(catalog.vanished),
            failed_queries=len(logbook.failed),
            mean_degree=degree,
            coverage_eq7=degree and equation_7(degree),
            coverage_eq8=degree and equation_8(degree),
        )
        self._measure_pace()
        if self._estimate and self._last_round_stands(self._estimate):
            self._progress["method"] = CARRIED
        elif self._estimate:
            self._apply(self._estimate)
        catalog.lexicon.flush_if_due()

    def withdraw_estimate(self) -> None:
        self._estimate = Estimate()
        self._apply(self._estimate)

    def add_point(self) -> None:
        self.update()
        point = {name: self._progress[name] for name in POINT}
        if point["method"] == CARRIED:
            point |= dict.fromkeys(("coverage", "coverage_low", "coverage_high", "method"))
        self._crawl.journal.batch.estimates.append(point | {"made_at": now()})

    def qualify(self, stop: Stop) -> Stop:
        """The strategy counts hits. What failed to be read or fetched weakens its claim."""
        self.review(force=True)
        if not (shortfalls := list(self._shortfalls())):
            return stop
        detail = f"{stop.detail}; but {'; and '.join(shortfalls)}"
        if stop.reason not in (StopReason.DIMINISHED, StopReason.COMPLETE):
            return Stop(stop.reason, detail)
        reached = self._share_kept() >= min(self._target, HIGHEST_TARGET) / HIGHEST_TARGET
        reached &= not self._out_of_sight()
        return Stop(StopReason.DIMINISHED if reached else StopReason.STALLED, detail)

    def _shortfalls(self) -> Iterator[str]:
        counts = {
            "documents": self._progress["failed_documents"],
            "result pages": self._progress["failed_queries"],
        }
        if failed := " and ".join(f"{n:,} of its {what}" for what, n in counts.items() if n):
            yield f"{failed} kept failing, and are tried again on the next run"
        if teasers := len(self._crawl.catalog.teasers):
            yield (
                f"the site has blocked or left out the text of {teasers:,} documents, whose pages "
                "lack words that it finds them by. They are stored as snippets. Give an account "
                "under [sign_in], or say where a page has its text with `text` under [document]"
            )
        for name, values in self._search.controls.narrowing.items():
            choice = f", one source for each of its {len(values)} values" if values else ""
            yield (
                f"the form's `{name}` always hides a part of the site. Set it with `parameters` "
                f"under [request]{choice}"
            )
        if shared := len(self._crawl.inseparable):
            yield (
                f"{shared:,} keys each stand for several records that nothing tells apart. "
                "Say what names a record with `id` under [results]"
            )

    def _out_of_sight(self) -> str | None:
        """The documents that no query of the strategy's could bring, which it cannot estimate."""
        if narrowing := self._search.controls.narrowing:
            return f"documents with other values of {', '.join(narrowing)}"
        if len(self._crawl.inseparable) > SHARED_KEYS_BORNE * self._crawl.catalog.held:
            return "records that share a key with a stored one"
        return None

    def _last_round_stands(self, estimate: Estimate) -> bool:
        """Until this round has an estimate, or has found more than the last thought was left."""
        size, is_later = self._progress["estimated_size"], self._crawl.logbook.round > 1
        is_too_early = estimate.coverage is None and not estimate.missing
        return is_later and is_too_early and self._crawl.catalog.held <= (size or -1)

    def _share_kept(self, pending_counts: bool = True) -> float:
        """Of the documents that were hit, and those that the failed pages would have added."""
        catalog = self._crawl.catalog
        held, pending = catalog.held, catalog.counts[State.PENDING]
        unread = len(self._crawl.logbook.failed) * (self._progress["documents_per_request"] or 1)
        found = held + pending + catalog.counts[State.FAILED] + unread
        return (held - len(catalog.teasers) + pending * pending_counts) / found if found else 1.0

    def _apply(self, estimate: Estimate) -> None:
        if missing := self._out_of_sight():
            estimate = Estimate(missing=missing)
        share, catalog = self._share_kept(pending_counts=False), self._crawl.catalog
        # The strategy counts whatever was hit, documents that are gone or doubled too.
        lapsed = catalog.counts[State.GONE] + catalog.counts[State.DUPLICATE]
        size = estimate.size and min(estimate.size - lapsed, GREATEST_COUNT)
        left = estimate.sessions_left
        if left is not None and catalog.counts[State.FETCHED] + catalog.counts[State.PENDING]:
            wanted = round(self._target * (size or 0)) - catalog.held
            left += max(wanted if left else 0, catalog.counts[State.PENDING])
        # Only a range with no doubt in it lets the figure read as the whole.
        likeliest = estimate.coverage and min(estimate.coverage, max(UNPROVEN, estimate.low or 0))
        self._progress.update(
            coverage=likeliest and likeliest * share,
            coverage_low=estimate.low and estimate.low * share,
            coverage_high=estimate.high and estimate.high * share,
            method=estimate.method,
            estimated_size=size,
            model=estimate.model,
            requests_left=left and min(left, GREATEST_COUNT),
            missing=estimate.missing,
        )

    def _measure_pace(self) -> None:
        mark = (self._progress["requests"], len(self._crawl.catalog.states), time.monotonic())
        requests, found, seconds = (a - b for a, b in zip(mark, self._mark, strict=True))
        if requests >= SESSIONS_PER_ESTIMATE and seconds:
            self._mark, weight = mark, min(1.0, requests / REQUESTS_REMEMBERED)
            self._blend("documents_per_request", found / requests, weight)
            self._blend("requests_per_second", requests / seconds, max(weight, 0.3))

    def _blend(self, name: str, value: float, weight: float) -> None:
        before = self._progress[name]
        self._progress[name] = value if before is None else before + weight * (value - before)

    def _note_findings(self) -> None:
        findings = self._search.findings() | self._crawl.strategy.findings()
        if findings != self._findings:
            self._findings, limit = findings, findings.get("return limit")
            return_limit = limit if isinstance(limit, int) else None
            self._crawl.journal.batch.source.update(findings=findings, return_limit=return_limit)
