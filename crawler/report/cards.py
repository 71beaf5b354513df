"""What the report says of a source in words and tables."""

from collections.abc import Iterator
from datetime import datetime

from crawler import wording
from crawler.report.markup import Markup, card, counted, quoted, table, tag
from crawler.store.report_data import Row, SourceReport

TROUBLE_KINDS = {
    "blocked": "Blocked",
    "query": "A page of results",
    "document": "A document",
    "gone": "Many gone at once",
}
MUCH_SHORTER = 0.75
LATEST_ROUNDS = 8


def when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def as_sentence(text: str) -> str:
    """A first word such as robots.txt keeps its case."""
    is_word = text.partition(" ")[0].isalpha()
    return wording.sentence(text[0].upper() + text[1:] if is_word else text)


def missing_card(report: SourceReport) -> Markup:
    lines = [tag("p", quoted(line)) for line in (*_unfound(report), *_unfetched(report))]
    if report.last_titles and not _found_all(report):
        titles = (tag("li", quoted(title, 90)) for title in report.last_titles)
        lines += [tag("h4", "The last documents found"), tag("ul.titles", *titles)]
    return card("What is probably missing", *lines)


def omissions_card(status: wording.Status) -> Markup | None:
    rows = [
        (
            tag(
                "div",
                tag("b", as_sentence(each["kind"])),
                tag("p", quoted(wording.omission(each), 1000)),
            ),
            each["effect"],
            f"{each['count']:,}",
        )
        for each in status["omissions"]
    ]
    listing = table(("What, and what helps", "Effect", "Count"), rows, numbers=(2,))
    return card("What was passed over", listing) if rows else None


def _found_all(report: SourceReport) -> bool:
    return bool(report.status["stop_reason"] == "complete")


def _unfound(report: SourceReport) -> Iterator[str]:
    status = report.status
    if _found_all(report):
        yield "The source's own totals show that nothing is left to find."
        return
    if status["coverage"] is None:
        yield "How much is missing is not known."
    elif left := status["documents_left"]:
        size = wording.roughly(status["estimated_size"])
        yield f"About {wording.roughly(left)} of the source's roughly {size} documents."
    else:
        most = wording.share(1 - status["coverage_low"])
        yield f"Probably nothing, and up to {most} of the source."
    if missing := status["missing"]:
        yield as_sentence(missing)
    first, last = report.first_length, report.last_length
    if first and last is not None and last < MUCH_SHORTER * first:
        yield (
            f"The documents found last have a median of {last:,} characters, against {first:,} "
            "for those found first, so the rest are likely to be short too."
        )
    if report.overflowed_queries:
        queries = counted(report.queries, "query", "queries")
        yield (
            f"{report.overflowed_queries:,} of {queries} matched more than the source returns, "
            "which hides the documents that it ranks low."
        )


def _unfetched(report: SourceReport) -> Iterator[str]:
    counts = {
        "Found, and still to fetch": report.status["pending_documents"],
        "Found, but could not be fetched": report.status["failed_documents"],
        "Held as a snippet only": report.snippets_only,
        "Held with no text, being of a type that is not read": report.without_text,
    }
    yield from (f"{what}: {counted(n, 'document')}." for what, n in counts.items() if n)
    if pages := report.status["failed_queries"]:
        yield f"Could not be read: {counted(pages, 'page')} of results."


def best_queries_card(report: SourceReport) -> Markup | None:
    if not report.best_queries:
        return None
    figures = ("total", "query_sessions", "hits", "new_documents")
    rows = (
        [_query(row), *("" if row[name] is None else f"{row[name]:,}" for name in figures)]
        for row in report.best_queries
    )
    headings = ("Query", "Total", "Sessions", "Hits", "New")
    return card("The queries that brought most", table(headings, rows, numbers=range(1, 5)))


def _query(row: Row) -> Markup:
    text = tag("code", quoted(row["query"], 80)) if row["query"] else "(no words)"
    return tag("span", text, " with a filter" if row["filtered_sessions"] else None)


def findings_card(status: wording.Status) -> Markup:
    model = status["model"]
    found = {"behaves like": wording.MODELS.get(model, model)} | (status["findings"] or {})
    known = any(map(wording.is_known, found.values()))
    return card("What the source can do", _shown(found) if known else tag("p", "Not known yet."))


def _shown(value: object) -> str:
    if isinstance(value, dict):
        named = {
            key.replace("_", " "): item for key, item in value.items() if wording.is_known(item)
        }
        pairs = ((tag("dt", quoted(key)), tag("dd", _shown(item))) for key, item in named.items())
        return tag("dl.findings", *(part for pair in pairs for part in pair))
    if isinstance(value, list):
        return tag("ul", *(tag("li", _shown(item)) for item in value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int) else quoted(str(value))


def troubles_card(report: SourceReport) -> Markup:
    rows = [(_trouble(row), f"{row['times']:,}") for row in report.troubles]
    listing = table(("What, and its latest message", "Times"), rows, numbers=(1,))
    return card("Trouble met", listing if rows else tag("p", "None."))


def _trouble(row: Row) -> Markup:
    answer = f"HTTP {row['status']}, " if row["status"] else ""
    kind = tag("b", TROUBLE_KINDS.get(row["kind"], row["kind"]))
    return tag(
        "div",
        kind,
        " ",
        tag("small", answer, when(row["met_at"])),
        tag("p", quoted(row["message"])),
    )


def rounds_card(report: SourceReport) -> Markup | None:
    if len(report.rounds) < 2:
        return None
    rows = (
        (
            f"{point['round']}, to {point['made_at']:%Y-%m-%d}",
            f"{point['round_sessions']:,}",
            f"{point['documents']:,}",
            wording.share(point["coverage"]),
        )
        for point in report.rounds[-LATEST_ROUNDS:]
    )
    headings = ("Round", "Sessions", "Documents", "Coverage")
    return card("The latest rounds", table(headings, rows, numbers=(1, 2, 3)))
