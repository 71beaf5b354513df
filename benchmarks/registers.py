"""The register strategy beside an a-to-z script, on registers of a corpus's titles."""

import random
from dataclasses import replace
from math import ceil
from pathlib import Path
from statistics import mean, median

import click

from benchmarks.corpus import Corpus
from benchmarks.register_site import Habits, MemoryHarvest, MemoryRegister, Row, a_to_z
from benchmarks.sources import corpora_argument, print_table
from crawler.query import Matching, Range, TextField
from crawler.search.language import word_list
from crawler.strategy.interfaces import StrategySettings


def box(match: Matching, shortest: int) -> tuple[TextField, ...]:
    return (TextField(None, "name", match, shortest),)


PLAIN = Habits()
ONE_PAGE = Habits(limit=50, page_size=50, totals=False)
FORMS = {
    "start, sorted, totals": PLAIN,
    "start, two letters, no totals": replace(PLAIN, fields=box(Matching.START, 2), totals=False),
    "start, refuses over 50": replace(ONE_PAGE, fields=box(Matching.START, 2), refuses=True),
    "any part, three letters": replace(ONE_PAGE, fields=box(Matching.PART, 3), is_sorted=False),
    "start of any word, 10 hits": Habits(
        box(Matching.WORD_START, 1), is_sorted=False, limit=10, page_size=10, totals=False
    ),
    "only a number from and to": Habits((), (Range("length", 0, 2 * 10**9),), lists_all=True),
}
LARGE = 100_000


def rows_of(corpora: Path, name: str) -> list[Row]:
    """Less the titles that are too short for any query to find."""
    texts = Corpus.read(corpora / f"{name}.jsonl.xz").texts
    rows: list[Row] = [{"name": text.partition("\n")[0], "length": len(text)} for text in texts]
    return [row for row in rows if len(str(row["name"])) >= 3]


def harvest(rows: list[Row], habits: Habits, seed: int) -> MemoryHarvest:
    settings = StrategySettings(seed_words=word_list("en", 400), random_seed=seed)
    return MemoryHarvest(MemoryRegister(rows, habits), settings)


def compared(form: str, samples: list[list[Row]]) -> dict[str, str]:
    runs = [harvest(rows, FORMS[form], seed) for seed, rows in enumerate(samples)]
    reasons = [stop.reason for run in runs if (stop := run.run())]
    ranges = [(run.strategy.estimate(), run.coverage) for run in runs]
    holding = sum((each.low or 2) <= true <= (each.high or 0) for each, true in ranges)
    scripts = [a_to_z(run.site) for run in runs]
    script = median(sessions or 10**9 for sessions, _ in scripts)
    ours = median(run.sessions_to_95 or 10**9 for run in runs)
    return {
        "The form": form,
        "Full pages": f"{ceil(0.95 * len(samples[0]) / FORMS[form].page_size):,}",
        "Script": f"{script:,.0f}" if script < 10**8 else f"({median(s for _, s in scripts):.0%})",
        "Crawler": f"{ours:,.0f}" if ours < 10**8 else "not reached",
        "At the stop": f"{median(len(run.log) for run in runs):,.0f}",
        "Least held": f"{min(run.coverage for run in runs):.1%}",
        "Stalled": str(reasons.count("stalled")),
        "Range holds": f"{holding} of {len(runs)}",
    }


def timed(form: str, rows: list[Row]) -> dict[str, str]:
    run = harvest(rows, FORMS[form], 0)
    run.run()
    return {
        "The form": form,
        "Sessions": f"{len(run.log):,}",
        "Held": f"{run.coverage:.1%}",
        "Mean": f"{1000 * mean(run.choosing):.2f} ms",
        "Longest": f"{max(run.choosing):.2f} s",
    }


@click.command(help=f"{__doc__} CORPORA is the folder of the corpus files.")
@corpora_argument
@click.option("--entries", default=3000, show_default=True, help="In each register.")
@click.option("--runs", default=6, show_default=True, help="For each form.")
@click.option("--large", is_flag=True, help=f"Time the choice of a query at {LARGE:,} entries.")
def main(corpora: Path, entries: int, runs: int, large: bool) -> None:
    if large:
        rows = random.Random(0).sample(rows_of(corpora, "gcide"), LARGE)
        print_table(
            timed(form, rows) for form in ("start, sorted, totals", "any part, three letters")
        )
        return
    tables = [rows_of(corpora, name) for name in ("foldoc", "gcide")]
    samples = [random.Random(seed).sample(tables[seed % 2], entries) for seed in range(runs)]
    print_table(compared(form, samples) for form in FORMS)


if __name__ == "__main__":
    main()
