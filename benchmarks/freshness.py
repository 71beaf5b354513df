"""What four later rounds cost, what share of the new documents they find, and what they say."""

from pathlib import Path

import click
import numpy as np

from benchmarks.crawl import Crawl, settings_for
from benchmarks.engine import Behaviour, Engine
from benchmarks.sources import Source, choice_option, corpora_argument, print_table
from crawler.harvest.run import usual_budget
from crawler.wording import share as in_percent

ROUNDS = 4
SOURCES = {
    "newest first": Behaviour("newest", 100),
    "newest first, no totals": Behaviour("newest", 100, totals="none"),
    "newest first, a blank search": Behaviour("newest", lists_with=""),
    "BM25, a sort control, OR": Behaviour("bm25", 200, syntax="lucene", sorts=True),
    "BM25, a range of dates": Behaviour("bm25", 100, days=3000),
    "newest first, a third with old dates": Behaviour("newest", 100),
    "the same, no totals": Behaviour("newest", 100, totals="none"),
    "oldest first, no limit": Behaviour("id"),
    "oldest first": Behaviour("id", 100),
    "BM25": Behaviour("bm25", 100),
    "BM25, no totals": Behaviour("bm25", 100, totals="none"),
    "longest first": Behaviour("length", 200),
}
WITH_OLD_DATES = ("newest first, a third with old dates", "the same, no totals")


def later_rounds(engine: Engine, share: float, seed: int, has_old_dates: bool) -> dict[str, str]:
    """Publishes a random share of the corpus before each round, which has its usual budget."""
    size = len(engine.corpus)
    batches = np.random.default_rng(seed).choice(size, (ROUNDS, round(share * size)), replace=False)
    for batch in batches:
        misdated = len(batch) // 3 * has_old_dates
        engine.hold_back(batch[:misdated], keeps_dates=True)
        engine.hold_back(batch[misdated:])
    crawl = Crawl(engine, settings_for(seed=seed)).run()
    row, budget = {"First crawl": f"{len(crawl.log):,}"}, usual_budget(len(crawl.log))
    row["New in a round"] = f"{batches.shape[1]:,}"
    sought: list[int] = []
    for number, batch in enumerate(batches, 1):
        engine.publish(batch)
        sought, start = sought + batch.tolist(), len(crawl.log)
        crawl.new_round()
        new = crawl.run(sessions=start + budget).strategy.estimate().new
        left = [place for place in sought if place not in crawl.numbers]
        found, said = 1 - len(left) / len(sought), in_percent(new and new.share)
        row[f"Round {number}"] = f"{len(crawl.log) - start:,}: {found:.0%}, {said}"
        sought = [] if crawl.stop else left  # a spent budget leaves them to the next round
    held = np.isin(batches, list(crawl.numbers))
    return row | {
        "Held of the first batch": f"{held[0].mean():.0%}",
        "Of all": f"{held.mean():.0%}",
    }


@click.command(help=f"{__doc__} CORPORA is the folder of the corpus files.")
@corpora_argument
@choice_option("source", SOURCES)
@click.option("--share", type=click.FloatRange(0.001, 0.2), default=0.02, show_default=True)
@click.option("--documents", type=click.IntRange(1000), help="Use only the first so many.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def main(
    corpora: Path, sources: tuple[str, ...], share: float, documents: int | None, seed: int
) -> None:
    engines = (
        (name, Source("foldoc", SOURCES[name], documents).engine(corpora)) for name in sources
    )
    print_table(
        {"Order of results": name, **later_rounds(engine, share, seed, name in WITH_OLD_DATES)}
        for name, engine in engines
    )


if __name__ == "__main__":
    main()
