"""The summary of one source, as `harvest` ends with it and `status NAME` shows it."""

from collections.abc import Iterator, Sequence

from crawler import wording
from crawler.cli.options import command_line
from crawler.wording import Status, one_line

EXIT_CODES = {"stalled": 3, "blocked": 4}
# The findings that say what is covered.
SCOPE = (
    "listing",
    "listing gaps",
    "widened",
    "filters kept",
    "left out",
    "parts",
    "requests a record",
)
CURVE_WIDTH, CURVE_HEIGHT = 60, 6
EIGHTHS = " ▁▂▃▄▅▆▇█"


def needs(status: Status) -> str | None:
    """What the user should do about this source, if anything."""
    name, state = status["name"], status["state"]
    by_daemon = status["schedule"] == "active"
    go_on = command_line("resume" if by_daemon else "harvest", name)
    if state == "blocked":
        itself = "The daemon keeps checking it. "
        itself = itself if status["next_run_at"] and status["daemons"] else ""
        return (
            f"blocked: {wording.sentence(status['stop_detail'])} Details are in "
            f"`{command_line('troubles', name)}`. {itself}"
            f"Once the cause is gone, continue with `{go_on}`"
        )
    if state == "interrupted":
        return f"interrupted. Continue with `{go_on}`"
    if state == "stopped" and status["stop_reason"] == "stalled":
        return f"stalled: {wording.sentence(status['stop_detail'])}"
    if status["doubted_gone"]:
        flags = ("--max-gone", "1") if by_daemon else ("--refresh", "--max-gone", "1")
        accept = command_line("add" if by_daemon else "harvest", name, *flags)
        return (
            f"in doubt: {status['doubted_gone']:,} documents answer 404 or 410, so many at once "
            f"that none was marked gone. If they really are: `{accept}`"
        )
    return None


def print_summary(status: Status, findings: bool = False) -> None:
    print(one_line(f"{status['name']}  {status['url']}"))
    lines = list(_lines(status))
    found = status["findings"] or {}
    if findings:
        lines += _freshness(status)
    lines += wording.findings(found if findings else {k: found[k] for k in SCOPE if k in found})
    width = max(len(label) for label, _ in lines)
    for label, text in lines:
        print(f"  {one_line(label):{width}}  {one_line(text)}")


def _lines(status: Status) -> Iterator[tuple[str, str]]:
    if need := needs(status):
        yield "needs you", need
    if status["stop_reason"] and not (need and status["stop_reason"] in EXIT_CODES):
        yield "stopped", f"{status['stop_reason']}: {status['stop_detail']}"
    if status["state"] not in ("stopped", "blocked", "interrupted"):
        waiting = f" for {status['waiting_for']}" if status["waiting_for"] else ""
        yield "state", status["state"] + waiting
    others = {
        "of them without their whole text": "documents_lacking_text",
        "of them vanished from searches and probably deleted": "vanished_documents",
        "of them with scans still to read": "pending_scans",
        "still to fetch": "pending_documents",
        "failed": "failed_documents",
        "gone": "gone_documents",
    }
    counts = [f"{status[key]:,} {what}" for what, key in others.items() if status[key]]
    yield "documents", ", ".join([f"{status['documents']:,}", *counts])
    files = {"failed, to be tried again": "failed_files", "scanned, with no text": "scanned_files"}
    if counts := [f"{status[key]:,} {what}" for what, key in files.items() if status[key]]:
        yield "files", "; ".join(counts)
    if status["new_documents"] is not None:
        yield (
            "refresh",
            f"found {wording.new_documents(status['new_documents'], status['new_share'])}",
        )
    yield "coverage", wording.coverage(status)
    if status["coverage"] is not None and status["method"]:
        yield "method", status["method"]
    if status["documents_left"]:
        yield "left", _left(status)
    for each in status["omissions"]:
        if each["example"] not in (status["stop_detail"] or ""):
            yield each["effect"], wording.omission(each)
    failed = f", {status['failed_queries']:,} still failing" if status["failed_queries"] else ""
    sessions = f"{status['query_sessions']:,} of them query sessions"
    yield "requests", f"{status['requests']:,}, {sessions}{failed}"
    yield "⟨d⟩", wording.equations(status)
    if caveat := wording.equations_caveat(status):
        yield "", caveat
    if status["model"]:
        yield "behaves like", wording.MODELS[status["model"]]


def _left(status: Status) -> str:
    left, size = (
        wording.roughly(status["documents_left"]),
        wording.roughly(status["estimated_size"]),
    )
    parts = [f"about {left} of about {size} documents"]
    if status["missing"]:
        parts.append(status["missing"])
    if status["requests_left"]:
        time = f" ({wording.duration(status['seconds_left'])})" if status["seconds_left"] else ""
        parts.append(
            f"the target takes about {wording.roughly(status['requests_left'])} more requests{time}"
        )
    return "; ".join(parts)


def _freshness(status: Status) -> Iterator[tuple[str, str]]:
    text = f"round {status['round']}, last active {wording.moment(status['updated_at'])}"
    if status["state"] == "stopped" and status["next_run_at"]:
        text += f"; the next round begins {wording.moment(status['next_run_at'])}"
    yield "freshness", text


def print_curve(points: Sequence[tuple[int, int]], size: int | None) -> None:
    """Documents against query sessions, on a scale of the source's likely size where known."""
    if len(points) < 2 or not (held := max(documents for _, documents in points)):
        return
    sessions, top = points[-1][0], max(size or 0, held)
    edges = (sessions * (column + 1) / CURVE_WIDTH for column in range(CURVE_WIDTH))
    heights = [max((n for at, n in points if at <= edge), default=0) / top for edge in edges]
    labels = {CURVE_HEIGHT - 1: "100%" if size else f"{top:,}", 0: "0"}
    print()
    for row in reversed(range(CURVE_HEIGHT)):
        fills = (min(8, max(0, round((height * CURVE_HEIGHT - row) * 8))) for height in heights)
        print(f"{labels.get(row, ''):>9} │{''.join(EIGHTHS[fill] for fill in fills)}".rstrip())
    print(f"{'':9} └{f' {sessions:,} query sessions':─>{CURVE_WIDTH}}")
