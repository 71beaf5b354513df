"""The requests of a whole harvest under default settings, over the fewest possible."""

import math
from dataclasses import replace
from pathlib import Path
from statistics import median

import click

from benchmarks.crawl import Crawl, settings_for
from benchmarks.engine import Behaviour, Engine
from benchmarks.sources import Source, choice_option, corpora_argument, print_table

BY_RELEVANCE = Behaviour("bm25", 100)
SOURCES = {
    "an empty query lists everything": Behaviour("id", totals="none", lists_with=""),
    "AND, OR and NOT": replace(BY_RELEVANCE, syntax="lucene"),
    "AND and NOT, longest first": Behaviour("length", 200, syntax="minus"),
    "single words": BY_RELEVANCE,
    "single words, no totals": replace(BY_RELEVANCE, totals="none"),
}


def measure(engine: Engine, seeds: int) -> dict[str, str]:
    """The run of median cost."""
    runs = []
    for seed in range(seeds):
        crawl = Crawl(engine, settings_for(seed=seed)).run()
        runs.append((len(crawl.log), len(crawl.numbers), crawl.stop and crawl.stop.reason))
    requests, held, reason = min(runs, key=lambda run: abs(run[0] - median(r[0] for r in runs)))
    fewest = math.ceil(held / engine.behaviour.page_size)
    return {
        "Requests until the stop": f"{requests:,}",
        "Fewest possible": f"{fewest:,}",
        "Ratio": f"{requests / max(1, fewest):.2f}",
        "Held": f"{held / engine.size:.1%}",
        "Ending": f"`{reason}`",
    }


@click.command(help=f"{__doc__} CORPORA is the folder of the corpus files.")
@corpora_argument
@choice_option("source", SOURCES)
@click.option("--corpus", default="ng20", show_default=True)
@click.option("--seeds", type=click.IntRange(1), default=3, show_default=True)
def main(corpora: Path, sources: tuple[str, ...], corpus: str, seeds: int) -> None:
    print_table(
        {"The site's search": name} | measure(Source(corpus, SOURCES[name]).engine(corpora), seeds)
        for name in sources
    )


if __name__ == "__main__":
    main()
