"""CPU, memory and the time to resume at different sizes, and how fast commands start."""

import argparse
import time
from pathlib import Path

from benchmarks.running.measure import Books, books_of, cost_of, scratch_crawler
from tests.support.command import Crawler, wait_until
from tests.support.library import Library, generate_books


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sources", nargs="+", help="corpus files, or numbers of documents to generate"
    )
    parser.add_argument("--face", choices=("html", "json"), default="html")
    parser.add_argument("--page", type=int, default=20, help="hits a page")
    parser.add_argument("--cap", type=int, default=1000, help="the return limit")
    parser.add_argument("--target", default="0.95")
    args = parser.parse_args()
    for source in args.sources:
        books = generate_books(int(source)) if source.isdecimal() else books_of(Path(source))
        print(Path(source).name, flush=True)
        measure(books, args)


def measure(books: Books, args: argparse.Namespace) -> None:
    with Library(books, args.cap, args.page) as site, scratch_crawler() as crawler:
        harvest = ("harvest", site.url if args.face == "html" else site.api, "--rate", "0")
        cost = cost_of(crawler.start(*harvest, "--target", args.target))
        status, sent = crawler.status(), len(site.asked)
        print(f"  {status['documents']:,} of {len(books):,} documents in {sent:,} requests")
        print(f"  {1000 * cost.cpu_seconds / sent:.2f} CPU s per 1,000 requests")
        print(f"  {cost.peak_megabytes} MB at most, workers included")
        print(f"  database of {Path(crawler.db).stat().st_size >> 20} MB")
        started, searches = time.monotonic(), len(site.searches)
        resumed = crawler.start(*harvest, "--refresh")
        wait_until(lambda: len(site.asked) > sent + 1, seconds=600)  # the first is robots.txt
        print(f"  a resume searches again after {site.searches[searches].at - started:.1f} s")
        resumed.kill()
        for command in ("--help", "status"):
            print(f"  crawler {command} takes {quickest(crawler, command):.2f} s", flush=True)


def quickest(crawler: Crawler, *command: str) -> float:
    def once() -> float:
        started = time.monotonic()
        crawler.run(*command)
        return time.monotonic() - started

    return min(once() for _ in range(5))


if __name__ == "__main__":
    main()
