"""What share of newly published documents a second round finds, and at what cost."""

from pathlib import Path

import click
import numpy as np

from benchmarks.crawl import Crawl, settings_for
from benchmarks.engine import Behaviour, Engine
from benchmarks.sources import Source, choice_option, corpora_argument, print_table

SOURCES = {
    "newest first": Source("foldoc", Behaviour("newest", 100)),
    "oldest first": Source("foldoc", Behaviour("id", 100)),
    "oldest first, no limit": Source("foldoc", Behaviour("id")),
    "BM25": Source("foldoc", Behaviour("bm25", 100)),
    "BM25, no totals": Source("foldoc", Behaviour("bm25", 100, totals="none")),
    "longest first": Source("foldoc", Behaviour("length", 200)),
}


def second_round(engine: Engine, share: float, seed: int) -> dict[str, str]:
    """A random share of the corpus is published late, and so is the newest."""
    size = len(engine.corpus)
    late = np.random.default_rng(seed).choice(size, round(share * size), replace=False)
    engine.hold_back(late)
    crawl = Crawl(engine, settings_for(seed=seed)).run()
    first = len(crawl.log)
    engine.publish()
    crawl.new_round()
    second = len(crawl.run().log) - first
    found = sum(place in crawl.numbers for place in late.tolist())
    return {
        "First crawl": f"{first:,}",
        "Second round": f"{second:,} ({second / first:.0%})",
        "New documents found": f"{found} of {len(late)} ({found / max(1, len(late)):.0%})",
    }


@click.command(help=f"{__doc__} CORPORA is the folder of the corpus files.")
@corpora_argument
@choice_option("source", SOURCES)
@click.option("--share", type=click.FloatRange(0, 0.5), default=0.02, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def main(corpora: Path, sources: tuple[str, ...], share: float, seed: int) -> None:
    print_table(
        {"Ranking": name, **second_round(SOURCES[name].engine(corpora), share, seed)}
        for name in sources
    )


if __name__ == "__main__":
    main()
