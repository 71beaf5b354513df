"""What a process costs, with its workers, on Linux."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.corpus import Corpus
from tests.support.command import Crawler

Books = dict[int, tuple[str, str]]


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    peak_megabytes: int  # of the process and its workers together
    seconds: float


def books_of(corpus: Path, limit: int | None = None) -> Books:
    parts = (text.partition("\n") for text in Corpus.read(corpus, limit).texts)
    return {number: (title, text) for number, (title, _, text) in enumerate(parts, 1)}


@contextmanager
def scratch_crawler(db: str | None = None) -> Iterator[Crawler]:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Crawler(db or Path(folder, "harvest.db"), folder)) as crawler,
    ):
        yield crawler


def cost_of(process: subprocess.Popen[bytes], stop_after: float | None = None) -> Cost:
    started, peak = time.monotonic(), 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, _resident_kilobytes(process.pid))
        if stop_after and time.monotonic() - started > stop_after:
            process.terminate()
            stop_after = None
        time.sleep(0.1)
    _, status, usage = ended
    process.returncode = os.waitstatus_to_exitcode(status)
    return Cost(usage.ru_utime + usage.ru_stime, peak // 1024, time.monotonic() - started)


def _resident_kilobytes(pid: int) -> int:
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
        children = map(_resident_kilobytes, map(int, " ".join(lists).split()))
        return pages * os.sysconf("SC_PAGE_SIZE") // 1024 + sum(children)
    return 0
