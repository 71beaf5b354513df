"""CPU and memory for a site built by JavaScript: by its API, by hand, and by rendering."""

import argparse
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from benchmarks.running.measure import scratch_crawler
from tests.support.app import App, ScriptedBooks
from tests.support.library import Library, generate_books

START_UP_DOCUMENTS = 20  # by then the site is learned, and a browser that is not needed is gone
BY_HAND = """
url = "{origin}/data/find?q={{query}}&at=0"
browser = false
paging.offset_parameter = "at"
document.url = "{origin}/data/book?id={{id}}"
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    ways = ["hand", "found", "rendered"]
    parser.add_argument("--way", action="append", choices=ways, help="by default, all three")
    parser.add_argument("--documents", type=int, default=1000)
    args = parser.parse_args()
    books = generate_books(args.documents)
    print("way       documents  start-up CPU s  CPU s per 1,000 after it  peak MB  MB at the end")
    for way in args.way or ways:
        site = ScriptedBooks(books, cap=1000) if way == "rendered" else App(books)
        with site, scratch_crawler() as crawler:
            (file := crawler.folder / "site.toml").write_text(BY_HAND.format(origin=site.origin))
            process = crawler.start("harvest", file if way == "hand" else site.url, "--rate", "0")
            start, rest, peak, last = _costs(process, partial(_has_started, site))
            documents = crawler.status()["documents"]
        each = 1000 * rest / (documents - START_UP_DOCUMENTS)
        print(f"{way:9} {documents:9} {start:15.1f} {each:25.2f} {peak:8} {last:14}", flush=True)


def _has_started(site: Library) -> bool:
    return sum("/book" in asked.path for asked in site.asked) >= START_UP_DOCUMENTS


def _costs(
    process: subprocess.Popen[bytes], has_started: Callable[[], bool]
) -> tuple[float, float, int, int]:
    """Sampled, since the time of Chromium's processes is not added to their parent's."""
    ticks: dict[int, int] = {}
    start_up, megabytes, rounds = None, [0], 0
    while process.poll() is None:
        family = list(_family(process.pid))
        for pid in family:
            with suppress(OSError):
                fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
                ticks[pid] = int(fields[11]) + int(fields[12])
        if start_up is None and has_started():
            start_up = sum(ticks.values())
        if (rounds := rounds + 1) % 20 == 0:
            megabytes.append(sum(map(_own_kilobytes, family)) // 1024)
        time.sleep(0.05)
    assert start_up is not None, "the harvest got no documents"
    second = os.sysconf("SC_CLK_TCK")
    rest = sum(ticks.values()) - start_up
    return start_up / second, rest / second, max(megabytes), max(megabytes[-2:])


def _family(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
        for child in " ".join(lists).split():
            yield from _family(int(child))


def _own_kilobytes(pid: int) -> int:
    """Its share of the pages that it has in common with others, which in Chromium are most."""
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return 0


if __name__ == "__main__":
    main()
