"""Says in words what the whole harvest will cost, as far as that is known."""

from dataclasses import dataclass
from math import ceil

from crawler import wording
from crawler.preview.values import Preview

UNKNOWN = "not yet known"
TELLING = 2  # times the requests so far; a lower bound below that only repeats them


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    note: str


def figures(preview: Preview) -> list[Figure]:
    """Returns the documents, the requests and the time."""
    status, sent = preview.status, preview.status["requests"]
    if status["stop_reason"] in ("complete", "diminished"):
        held = f"{status['documents']:,}"
        documents = Figure("Documents", held, f"coverage {wording.coverage(status)}")
        return [documents, Figure("Requests", f"{sent:,}", "in all"), _time(preview, "", sent)]
    if status["estimated_size"] and status["requests_left"] is not None:
        size, requests = wording.roughly(status["estimated_size"]), sent + status["requests_left"]
        return [
            Figure("Documents", f"about {size}", "by the harvest's estimate"),
            Figure("Requests", f"about {wording.roughly(requests)}", f"{sent:,} were sent so far"),
            _time(preview, "about ", requests),
        ]
    for_one = preview.requests_for_one + 1 / (preview.page_size or preview.fewest or 1)
    least = ceil(preview.target * preview.fewest * for_one)
    documents = Figure("Documents", f"at least {preview.fewest:,}", "the whole is not yet known")
    if least < TELLING * sent:
        requests_unknown = Figure("Requests", UNKNOWN, "the harvest will estimate them")
        return [documents, requests_unknown, Figure("Time", UNKNOWN, _pace(preview.rate))]
    fewest = Figure("Requests", f"at least {least:,}", f"for {preview.target:.0%} of only those")
    return [documents, fewest, _time(preview, "at least ", least)]


def _time(preview: Preview, bound: str, requests: int) -> Figure:
    seconds = preview.rate and requests / preview.rate
    value = bound + wording.duration(ceil(seconds)) if seconds else "not known"
    return Figure("Time", value, _pace(preview.rate))


def _pace(rate: float) -> str:
    return f"at {rate:g} request{'s' * (rate != 1)} a second" if rate else "at an unlimited rate"
