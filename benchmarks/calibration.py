"""How often the estimate's range holds the true coverage, and where crawls stop."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import click

from benchmarks.crawl import Crawl, settings_for
from benchmarks.engine import Behaviour, Engine
from benchmarks.sources import Source, choice_option, corpora_argument, print_table
from crawler.ending import StopReason
from crawler.strategy.interfaces import Estimate

TARGET, LEAST = 0.95, 0.93
MARKS = (0.3, 0.6, 0.8, 0.9)  # the true coverages at which the estimate is read on the way
LAG = 20  # documents that wait to be fetched
SOURCES = {
    "ng20, longest first, limit 200": Source("ng20", Behaviour("length", 200)),
    "ng20, BM25, no totals": Source("ng20", Behaviour("bm25", 100, totals="none")),
    "ng20 (5,000), limit 20": Source("ng20", Behaviour("length", 20), 5000),
    "foldoc, rounded totals": Source("foldoc", Behaviour("id", 100, totals="rounded")),
    "foldoc, stemming": Source("foldoc", Behaviour("bm25", 100, stemming=True)),
    "foldoc, snippets": Source("foldoc", Behaviour("bm25", 100, snippets=True)),
    "foldoc (1,500), BM25": Source("foldoc", Behaviour("bm25", 100), 1500),
    "foldoc (1,500), withholding": Source("foldoc", Behaviour("bm25", 100, withheld=7), 1500),
    "de, newest first, no jumps": Source("de", Behaviour("newest", 50, can_jump=False)),
    "de, guessed totals, no limit": Source("de", Behaviour("bm25", totals="guessed")),
    "gcide (10,000), capped totals": Source("gcide", Behaviour("id", 200, 20, "capped"), 10_000),
    "gcide (10,000), 100 a page": Source("gcide", Behaviour("random", 1000, 100), 10_000),
    # Nothing is tuned on this corpus. Keep it so.
    "wn (10,000), BM25": Source("wn", Behaviour("bm25", 100), 10_000),
    "wn (10,000), stemming, no totals": Source(
        "wn", Behaviour("id", 200, 20, "none", stemming=True), 10_000
    ),
}


@dataclass(frozen=True)
class Claim:
    estimate: Estimate
    truth: float

    @property
    def holds(self) -> bool:
        return (self.estimate.low or 0) <= self.truth <= (self.estimate.high or 0)


@dataclass(frozen=True)
class Run:
    on_the_way: list[Claim]
    at_the_end: Claim
    stalled: bool
    lateness: float  # its sessions over those that the target took

    @classmethod
    def of(cls, engine: Engine, seed: int) -> "Run":
        crawl, claims = Crawl(engine, settings_for(seed=seed, target=TARGET), LAG), []
        for mark in MARKS:
            estimate = crawl.run(coverage=mark).strategy.estimate()
            if estimate.coverage is not None:
                claims.append(Claim(estimate, crawl.coverage))
        stop, sessions = crawl.run().stop, len(crawl.log)
        stalled = stop is not None and stop.reason is StopReason.STALLED
        lateness = sessions / (crawl.sessions_to(TARGET) or sessions)
        return cls(claims, Claim(crawl.strategy.estimate(), crawl.coverage), stalled, lateness)


def summary(name: str, runs: list[Run]) -> dict[str, str]:
    ends, claims = [run.at_the_end for run in runs], [c for run in runs for c in run.on_the_way]
    truths = [end.truth for end in ends]
    errors = [(end.estimate.coverage or 0) - end.truth for end in ends]
    early = sum(run.at_the_end.truth < LEAST and not run.stalled for run in runs)
    return {
        "Source": name,
        "True coverage at the stop": f"{min(truths):.1%} to {max(truths):.1%}",
        "Largest error, points": f"{100 * max(errors, key=abs):+.1f}",
        "Range holds at the stop": f"{sum(end.holds for end in ends)} of {len(ends)}",
        "On the way": f"{sum(claim.holds for claim in claims)} of {len(claims)}",
        "Stalled": str(sum(run.stalled for run in runs)),
        f"Diminished below {LEAST:.0%}": str(early),
        "Sessions over those to 95%": f"{mean(run.lateness for run in runs):.2f}",
    }


def rows(corpora: Path, sources: Iterable[str], seeds: int) -> Iterator[dict[str, str]]:
    every: list[Run] = []
    for name in sources:
        engine = SOURCES[name].engine(corpora)
        every += [Run.of(engine, seed) for seed in range(seeds)]
        yield summary(name, every[-seeds:])
    yield summary("All", every)


@click.command(help=f"{__doc__} CORPORA is the folder of the corpus files.")
@corpora_argument
@choice_option("source", SOURCES)
@click.option("--seeds", type=click.IntRange(1), default=4, show_default=True)
def main(corpora: Path, sources: tuple[str, ...], seeds: int) -> None:
    at_hand = [name for name in sources if SOURCES[name].path(corpora).exists()]
    if at_hand and (missing := {SOURCES[name].corpus for name in {*sources} - {*at_hand}}):
        click.echo(f"Left out, for lack of their files: {', '.join(sorted(missing))}", err=True)
    print_table(rows(corpora, at_hand or sources, seeds))


if __name__ == "__main__":
    main()
