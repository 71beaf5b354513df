"""CPU and memory of an export with typed columns, for registers of different sizes."""

import argparse
import random

import duckdb

from benchmarks.running.measure import cost_of, scratch_crawler
from tests.analysis.shelf import document, store

BATCH = 20_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="+", type=int, help="rising multiples of 20,000 rows")
    chance, held = random.Random(0), 0
    with scratch_crawler() as crawler:
        for size in parser.parse_args().sizes:
            for first in range(held, size, BATCH):
                rows = [firm(number, chance) for number in range(first, first + BATCH)]
                store(crawler.db, "register", documents=rows)
            held, output = size, crawler.folder / "register.parquet"
            cost = cost_of(crawler.start("export", "--output", output))
            read = duckdb.sql(f"SELECT count(*), sum(staff), max(founded) FROM '{output}'")
            print(f"{size:,} rows: {cost.cpu_seconds:.0f} CPU s, {cost.peak_megabytes} MB at most")
            print(f"  DuckDB reads {read.fetchall()}", flush=True)


def firm(number: int, chance: random.Random) -> dict[str, object]:
    fields = {
        "number": f"{number:08}",
        "staff": f"{chance.randrange(5000):,}",
        "debt": chance.randrange(10**6) / 100,
        "founded": f"{chance.randint(1, 28)}/{chance.randint(1, 12)}/{chance.randint(1900, 2020)}",
        "address": {"town": chance.choice(("Ely", "Bath", "Wells"))},
    }
    return document(number, f"Firm {number}", "A firm", fields=fields)


if __name__ == "__main__":
    main()
