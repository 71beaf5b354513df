"""Adds 2% new documents to a harvested site and changes 2%, then runs rounds with the defaults."""

import argparse
import random
from pathlib import Path

from benchmarks.running.measure import books_of, scratch_crawler
from tests.support.library import Library

SHARE = 0.02


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--limit", type=int, help="use only the first documents")
    parser.add_argument("--face", choices=("html", "json"), default="html")
    parser.add_argument("--rounds", type=int, default=1)
    args = parser.parse_args()
    books = books_of(args.corpus, args.limit)
    chosen = random.Random(0).sample(list(books), 2 * round(SHARE * len(books)))
    added, changed = set(chosen[::2]), set(chosen[1::2])
    before = {number: book for number, book in books.items() if number not in added}
    with Library(before, cap=100) as site, scratch_crawler() as crawler:
        target = site.url if args.face == "html" else site.api
        crawler.run("harvest", target, "--rate", "0")
        first = len(site.searches)
        print(f"first crawl: {first:,} query sessions, {len(site.asked):,} requests")
        site.stock(books | {n: (books[n][0], f"{books[n][1]} (revised)") for n in changed})
        site.asked.clear()
        for _ in range(args.rounds):
            crawler.run("harvest", target, "--rate", "0", "--refresh", expect=None)
            rows = crawler.sql("SELECT key, version FROM documents")
            versions = {int(key.rpartition("/")[2]): version for key, version in rows}
            new = len(added & versions.keys()) / len(added)
            noticed = sum(versions.get(number, 0) > 1 for number in changed) / len(changed)
            print(
                f"{len(site.searches):,} query sessions ({len(site.searches) / first:.0%} of the "
                f"first crawl's) and {len(site.asked):,} requests so far: "
                f"{new:.0%} of the new, {noticed:.0%} of the changed",
                flush=True,
            )


if __name__ == "__main__":
    main()
