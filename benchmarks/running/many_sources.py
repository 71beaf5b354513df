"""One daemon on many sources, each on a host of its own at one request a second."""

import argparse
import threading
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.running.measure import books_of, cost_of, scratch_crawler
from tests.support.library import Library


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sources", type=int, default=200)
    parser.add_argument("--documents", type=int, default=2000)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--db", help="an empty database; by default, a new SQLite file")
    args = parser.parse_args()
    books, seconds = books_of(args.corpus, args.documents), 60 * args.minutes
    Library.poll_seconds = 3600  # hundreds of servers that poll would be a load themselves
    with ExitStack() as stack:
        crawler = stack.enter_context(scratch_crawler(args.db))
        sites = [Library(books, cap=100).__enter__() for _ in range(args.sources)]
        crawler.run("add", *(site.url for site in sites))
        answers: list[float] = []

        def time_status() -> None:
            for _ in range(10):
                time.sleep(seconds / 11)
                started = time.monotonic()
                crawler.run("status")
                answers.append(time.monotonic() - started)

        threading.Thread(target=time_status, daemon=True).start()
        cost = cost_of(crawler.start("run"), stop_after=seconds)
        sent = [len(site.asked) for site in sites]
        print(
            f"{sum(sent):,} requests in {cost.seconds:.0f} s; {min(sent)} to {max(sent)} a source"
        )
        print(f"{crawler.value('SELECT count(*) FROM documents'):,} documents")
        print(f"{crawler.value('SELECT count(stop_reason) FROM sources')} sources stopped")
        print(f"{cost.cpu_seconds / cost.seconds:.2f} cores, {cost.peak_megabytes} MB at most")
        print(f"status took {max(answers):.2f} s at most")


if __name__ == "__main__":
    main()
