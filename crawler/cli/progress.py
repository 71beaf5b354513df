"""A running harvest: a live bar on a terminal, and a log line now and then in a pipe."""

import logging
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from crawler import wording

log = logging.getLogger(__name__)
Watch = Callable[[Mapping[str, Any]], None]
LOG_SECONDS = 10


@contextmanager
def showing_progress() -> Iterator[Watch]:
    if not sys.stderr.isatty():
        yield _logger()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

    columns = SpinnerColumn(), BarColumn(12), TextColumn("{task.description}", markup=False)
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("Looking at the site", total=1.0001)  # the spinner never rests
        yield lambda row: bar.update(task, completed=row["coverage"] or 0, description=_line(row))


def _logger() -> Watch:
    due = 0.0

    def watch(row: Mapping[str, Any]) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + LOG_SECONDS
            log.info("%s", _line(row))

    return watch


def _line(row: Mapping[str, Any]) -> str:
    counts = f"{row['documents']:,} documents, {row['requests']:,} requests"
    waiting = f", waiting for {row['waiting_for']}" if row["waiting_for"] else ""
    scans = f", {row['pending_scans']:,} with scans to read" if row["pending_scans"] else ""
    return f"{counts}, coverage {wording.coverage(row)}{scans}{waiting}"
