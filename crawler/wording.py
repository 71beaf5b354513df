"""Text for people, as the commands and the report share it: figures in words, and safe text."""

import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

Status = Mapping[str, Any]
# C0 and C1 controls, and the marks that reorder a line. Line feeds and tabs are left.
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
MODELS = {
    "M0": "model M0: all documents are about as easy to hit",
    "Mh": "model Mh: some documents are far easier to hit than others",
    "Mr": "model Mr: a return limit hides what ranks low",
    "Mhr": "model Mhr: some documents are far easier to hit, and a limit hides what ranks low",
}
UNITS = (("days", 86400), ("hours", 3600), ("min", 60))


def clean(text: str) -> str:
    """Text that cannot steer a terminal."""
    return CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return clean(" ".join(text.split()))


def share(value: float | None) -> str:
    """Rounded down near the top, so that only the whole reads as 100%."""
    if value is None:
        return "unknown"
    return f"{min(value, 0.999) if value < 1 else value:.1%}"


def coverage(status: Status) -> str:
    return share_and_range(status["coverage"], status["coverage_low"], status["coverage_high"])


def share_and_range(likely: float | None, low: float | None, high: float | None) -> str:
    if likely is None or low is None or high is None or share(low) == share(high):
        return share(likely)
    return f"{share(likely)} ({share(low)} to {share(high)})"


def new_documents(found: int, of_all: float | None) -> str:
    """Says what a refresh has found, and what share of all the new documents that is."""
    count = f"{found:,} new document{'s' * (found != 1)}" if found else "no new document"
    if of_all is None:
        return f"{count}, and cannot tell how many it has missed"
    if found:
        return f"{count}, which is {share(of_all)} of the new ones"
    return f"{count}, and would have found {share(of_all)} of any"


def roughly(count: int) -> str:
    return f"{round(count, 1 - int(math.log10(max(count, 10)))):,}"


def duration(seconds: float) -> str:
    for unit, length in UNITS:
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"


def moment(when: datetime | None) -> str:
    if when is None:
        return "never"
    seconds = (datetime.now(UTC) - when.replace(tzinfo=UTC)).total_seconds()
    return f"{duration(seconds)} ago" if seconds >= 0 else f"in {duration(-seconds)}"


def sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."


def omission(omitted: Mapping[str, Any]) -> str:
    return f"{sentence(omitted['example'])} {sentence(omitted['advice'])}"


def is_known(finding: object) -> bool:
    return finding not in (None, [], {})


def findings(found: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [(label, _finding(value)) for label, value in found.items() if is_known(value)]


def _finding(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return "; ".join(f"{label}: {text}" for label, text in findings(value))
    return "; ".join(map(_finding, value)) if isinstance(value, list) else str(value)


def equations(status: Status) -> str:
    if status["mean_degree"] is None:
        return "unknown"
    seventh, eighth = status["coverage_eq7"], status["coverage_eq8"]
    text = f"{status['mean_degree']:.2f} hits a document; Equation 7 reads {share(seventh)}"
    return f"{text}, Equation 8 {share(eighth)}"


def equations_caveat(status: Status) -> str | None:
    """The equations assume random queries with no return limit, and mislead otherwise."""
    if status["coverage"] is None or status["mean_degree"] is None:
        return None
    if any(
        abs(status[key] - status["coverage"]) > 0.05 for key in ("coverage_eq7", "coverage_eq8")
    ):
        return "Both assume random queries and no return limit: go by the coverage"
    return None
