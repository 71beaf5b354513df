"""The page: a list of the sources, and for each its verdict, its figures and its cards."""

from collections.abc import Sequence

from crawler import wording
from crawler.report import cards, charts
from crawler.report.markup import Markup, counted, html_page, quoted, table, tag
from crawler.store.overview import Status
from crawler.store.report_data import SourceReport
from crawler.store.schema import now
from crawler.wording import one_line

# By the reason for stopping or, where there is none, the state: the words and their colour.
VERDICTS = {
    "complete": ("Complete", "good"),
    "diminished": ("Returns have diminished", "good"),
    "budget": ("Stopped at its budget", "plain"),
    "stalled": ("Stalled below its target", "warning"),
    "blocked": ("Blocked", "bad"),
    "interrupted": ("Interrupted", "warning"),
}


def render(reports: Sequence[SourceReport]) -> str:
    is_single = len(reports) == 1
    about = one_line(reports[0].status["name"]) if is_single else counted(len(reports), "source")
    body = tag(
        "body",
        tag("header", tag("h1", "Harvest report"), tag("span", cards.when(now()))),
        None if is_single else _index(reports),
        tag("main", *(_source(report, f"source-{at}") for at, report in enumerate(reports))),
    )
    return html_page(f"Harvest report: {about}", body)


def _index(reports: Sequence[SourceReport]) -> Markup:
    rows = [
        (
            tag("a", quoted(status["name"], 80), href=f"#source-{at}"),
            _verdict(status),
            f"{status['documents']:,}",
            wording.coverage(status),
            f"{status['query_sessions']:,}",
        )
        for at, status in enumerate(report.status for report in reports)
    ]
    headings = ("Source", "State", "Documents", "Coverage", "Query sessions")
    listing = table(headings, rows, numbers=(2, 3, 4))
    return tag("nav.card", listing if rows else tag("p", "This database holds no source yet."))


def _verdict(status: Status) -> Markup:
    unnamed = (status["state"].capitalize(), "plain")
    words, colour = VERDICTS.get(status["stop_reason"] or status["state"], unnamed)
    return tag(f"span.verdict.{colour}", words)


def _source(report: SourceReport, anchor: str) -> Markup:
    status = report.status
    return tag(
        "article",
        tag("h2", quoted(status["name"], 120)),
        tag("p.address", quoted(status["url"])),
        tag("p.outcome", _verdict(status), " ", quoted(_outcome(status), 1000)),
        _figures(report),
        tag("div.cards", *_cards(report)),
        id=anchor,
    )


def _cards(report: SourceReport) -> list[Markup | None]:
    drawn = (charts.coverage_chart, charts.equations_chart, charts.yield_chart)
    shown: list[Markup | None] = [draw(report) for draw in drawn] if report.best_queries else []
    shown += [
        cards.missing_card(report),
        cards.omissions_card(report.status),
        cards.findings_card(report.status),
    ]
    shown += [cards.best_queries_card(report), cards.rounds_card(report)]
    is_blocked = report.status["stop_reason"] == "blocked"
    shown.insert(0 if is_blocked else len(shown), cards.troubles_card(report))
    return shown


def _outcome(status: Status) -> str:
    if detail := status["stop_detail"]:
        return cards.as_sentence(detail)
    waiting = f" It is waiting for {status['waiting_for']}." if status["waiting_for"] else ""
    return f"The harvest has not finished.{waiting}"


def _figures(report: SourceReport) -> Markup:
    status = report.status
    gone, queries = status["gone_documents"], counted(report.queries, "query", "queries")
    active = f"last active {cards.when(status['updated_at'])}" if status["updated_at"] else ""
    figures = (
        ("Coverage", wording.share(status["coverage"]), _range(report)),
        ("Documents", f"{status['documents']:,}", f"and {gone:,} gone" if gone else _of(status)),
        ("Query sessions", f"{status['query_sessions']:,}", f"for {queries}"),
        ("Requests in all", f"{status['requests']:,}", active),
    )
    tiles = (
        tag("div.card", tag("dt", name), tag("dd.value", value), tag("dd", quoted(note)))
        for name, value, note in figures
    )
    return tag("dl.figures", *tiles)


def _range(report: SourceReport) -> str:
    status = report.status
    low, high = wording.share(status["coverage_low"]), wording.share(status["coverage_high"])
    if status["coverage"] is None:
        for point in reversed(report.rounds):
            if point["coverage"] is not None:
                return f"{wording.share(point['coverage'])} after round {point['round']}"
        return "no estimate yet"
    return "" if low == high else f"between {low} and {high}"


def _of(status: Status) -> str:
    is_short = status["documents_left"] and status["coverage"] is not None
    return f"of about {wording.roughly(status['estimated_size'])}" if is_short else ""
