"""The three charts of a source, each with the words that say how to read it."""

from itertools import groupby

from crawler import wording
from crawler.report.markup import Markup, card, counted, quoted, tag
from crawler.report.plot import Plot, Point, counts, ratios, shares
from crawler.store.report_data import Row, SourceReport
from crawler.strategy.equations import equation_7, equation_8

CURVE_STEPS = 80
LEAST_DEGREE_SHOWN = LEAST_QUERIES_SHOWN = 10
EQUATIONS = (
    "Both are for random queries: 7 if all documents are equally likely to be hit, "
    "8 if some are far likelier."
)


def coverage_chart(report: SourceReport) -> Markup:
    status, history = report.status, [*report.history, report.status]
    sessions = counts("Query sessions", status["query_sessions"])
    if size := _size(status):
        plot = Plot(sessions, shares("Coverage"))
        _draw_estimates(plot, history)
        title, held = "How coverage grew", "Harvested, by the latest estimate"
        text = f"Coverage is {wording.coverage(status)}"
    else:
        plot = Plot(sessions, counts("Documents", max(point["documents"] for point in history)))
        title, held = "How the harvest grew", "Documents harvested"
        text = f"Coverage is unknown, with {counted(status['documents'], 'document')}"
    path = [(point["query_sessions"], point["documents"] / (size or 1)) for point in history]
    plot.line("path", [(0, 0), *path])
    plot.dot(path[-1])
    plot.explain(path=held)
    text += f" after {counted(status['query_sessions'], 'query session')}."
    cost = "A query session is one request for one page of results."
    method = tag("p", "Method: ", quoted(status["method"])) if size and status["method"] else None
    return card(title, plot.figure(text), tag("p", f"{text} {cost}"), method)


def _size(point: Row) -> float | None:
    """How many documents the source holds, by this estimate."""
    return point["documents"] / point["coverage"] if point["coverage"] else None


def _draw_estimates(plot: Plot, history: list[Row]) -> None:
    """A stretch with no estimate, as at the start of a round, stays empty."""
    for stretch in _stretches(history, "coverage_low", "coverage_high"):
        plot.band("range", _series(stretch, "coverage_low"), _series(stretch, "coverage_high"))
    for stretch in _stretches(history, "coverage"):
        plot.line("estimate", _series(stretch, "coverage"))
    plot.explain(estimate="Estimate at the time", range="Its range")


def _stretches(history: list[Row], *names: str) -> list[list[Row]]:
    runs = groupby(history, lambda point: all(point[name] is not None for name in names))
    return [list(points) for is_known, points in runs if is_known]


def _series(points: list[Row], name: str) -> list[Point]:
    return [(point["query_sessions"], point[name]) for point in points]


def equations_chart(report: SourceReport) -> Markup:
    # Each round has its own ⟨d⟩, and a short one that only refreshes says little.
    rounds = [point for point in report.rounds if point["coverage"]] or report.rounds
    end = max(rounds, key=lambda point: point["round_sessions"], default=report.status)
    if end["round"] == report.status["round"]:
        end = report.status
    earlier = [point for point in report.history if point["round"] == end["round"]]
    points = [point for point in (*earlier, end) if point["mean_degree"]]
    most = max([LEAST_DEGREE_SHOWN, *(point["mean_degree"] for point in points)])
    plot = Plot(
        ratios("Mean degree ⟨d⟩: hits for each distinct document", most), shares("Coverage")
    )
    degrees = [plot.x.top ** (step / CURVE_STEPS) for step in range(CURVE_STEPS + 1)]
    plot.line("seventh", ((degree, equation_7(degree)) for degree in degrees))
    plot.line("eighth", ((degree, equation_8(degree)) for degree in degrees))
    plot.explain(seventh="Equation 7", eighth="Equation 8")
    name = "This crawl" if len(report.rounds) < 2 else f"Round {end['round']}"
    if points and (size := _size(end)):
        path = [(point["mean_degree"], point["documents"] / size) for point in points]
        plot.line("path", path)
        plot.dot(path[-1])
        plot.explain(path=name)
    elif end["mean_degree"]:
        plot.line("estimate", [(end["mean_degree"], 0), (end["mean_degree"], 1)])
        plot.explain(estimate=f"{name}, coverage unknown")
    text = f"⟨d⟩ is {wording.equations(end)}."
    if caveat := wording.equations_caveat(end):
        text += f" {caveat}."
    paragraphs = tag("p", text), tag("p", EQUATIONS)
    return card("Against Lu and Wang's equations", plot.figure(text), *paragraphs)


def yield_chart(report: SourceReport) -> Markup:
    most = max(bar["hits"] / _queries(bar) for bar in report.yields)
    plot = Plot(
        counts("Queries, in the order sent", max(LEAST_QUERIES_SHOWN, report.queries)),
        counts("Hits per query", most),
    )
    for bar in report.yields:
        start, end, queries = bar["first"] - 1, bar["last"], _queries(bar)
        which = f"Query {end:,}" if queries == 1 else f"Queries {start + 1:,} to {end:,}"
        hint = f"{which}: {counted(bar['hits'], 'hit')}, {bar['new_documents']:,} new"
        plot.bar("known", start, end, bar["hits"] / queries, hint)
        plot.bar("new", start, end, bar["new_documents"] / queries, hint)
    plot.explain(new="New documents", known="Documents already found")
    tenth = max(1, len(report.yields) // 10)
    first, last = _per_session(report.yields[:tenth]), _per_session(report.yields[-tenth:])
    text = f"New documents per query session: {first} at the start, {last} at the end."
    if report.queries_per_bar > 1:
        text += f" Each bar is the mean of {report.queries_per_bar:,} queries."
    return card("What each query brought", plot.figure(text), tag("p", text))


def _queries(bar: Row) -> int:
    return int(bar["last"] - bar["first"] + 1)


def _per_session(bars: list[Row]) -> str:
    rate = sum(bar["new_documents"] for bar in bars) / sum(bar["query_sessions"] for bar in bars)
    return f"{rate:,.0f}" if rate >= 10 else f"{rate:.2g}"
