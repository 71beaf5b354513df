"""Harvests a site whose sitemap lacks its newest documents, which rank last in every search."""

import argparse
from pathlib import Path

from benchmarks.running.measure import books_of, scratch_crawler
from tests.support.listings import MappedLibrary

SHARES = (1, 0.97, 0.92, 0.6, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--limit", type=int, help="use only the first documents")
    args = parser.parse_args()
    books = books_of(args.corpus, args.limit)
    print("| Listed | Requests | Searches | Stop | Harvested | Range |\n|---|---|---|---|---|---|")
    for share in SHARES:
        with MappedLibrary(books) as site, scratch_crawler() as crawler:
            site.listed = sorted(books)[: round(share * len(books))]
            crawler.harvest(site.url, expect=None)
            status = crawler.status()
        low, high = status["coverage_low"] or 0, status["coverage_high"] or 1
        print(
            f"| {share:.0%} | {len(site.asked):,} | {len(site.searches):,} | "
            f"`{status['stop_reason']}` | {status['documents'] / len(books):.1%} | "
            f"{low:.1%} to {high:.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
