"""Kills one crawl at random moments, on each database, and checks what was committed each time."""

import argparse

from benchmarks.running.measure import scratch_crawler
from tests.support.kills import survive_kills
from tests.support.library import Library
from tests.support.postgres import Postgres


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    kills = parser.parse_args().kills
    with Postgres() as server:
        for name, db in (("SQLite", None), ("PostgreSQL", server.new_database())):
            with Library(30 * kills) as site, scratch_crawler(db) as crawler:
                stored = len(survive_kills(crawler, site, kills))
            print(
                f"{name}: {kills} kills, nothing lost or doubled; {stored:,} of {len(site.books):,}"
                f" documents in {len(site.asked_for('/book/')):,} fetches",
                flush=True,
            )


if __name__ == "__main__":
    main()
