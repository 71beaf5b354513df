"""Query sessions on sources with operators, ranges or a list, beside single terms alone."""

from dataclasses import replace
from pathlib import Path

import click

from benchmarks.crawl import Crawl, settings_for
from benchmarks.engine import Behaviour, Engine
from benchmarks.sources import Source, choice_option, corpora_argument, print_table
from crawler.query import Controls
from crawler.strategy.interfaces import Pins

PATIENCE = 3  # single terms get this many times the sessions
FORBIDDEN = Pins(and_=False, or_=False, not_=False, list_all=False)
MINUS = Behaviour("length", 200, syntax="minus")
LUCENE = Behaviour("bm25", 100, syntax="lucene")
SOURCES = {  # each with the coverage to reach
    "ng20-200": (Source("ng20", MINUS), 0.99),
    "ng20-20": (Source("ng20", replace(MINUS, limit=20)), 0.99),
    "ng20-no-limit": (Source("ng20", replace(MINUS, limit=None)), 0.99),
    "ng20-10-terms": (Source("ng20", replace(MINUS, max_terms=10)), 0.95),
    "ng20-stemmed": (Source("ng20", replace(MINUS, stemming=True)), 0.95),
    "ng20-no-totals": (Source("ng20", replace(MINUS, totals="none")), 0.95),
    "ng20-lucene": (Source("ng20", LUCENE), 0.99),
    "de-lucene": (Source("de", LUCENE), 0.99),
    "gcide": (Source("gcide", Behaviour("id", 1000, 20, syntax="minus")), 0.95),
    "foldoc-api": (
        Source("foldoc", replace(LUCENE, page_size=100, max_terms=1024, lists_with="*")),
        0.99,
    ),
    "foldoc-dates": (Source("foldoc", Behaviour("id", 100, lists_with="", days=3000)), 0.99),
    "foldoc-4-terms": (Source("foldoc", Behaviour("id", 100, syntax="minus", max_terms=4)), 0.9),
}


def measure(engine: Engine, coverage: float, seed: int) -> dict[str, str]:
    settings = settings_for(seed=seed, target=0.999)
    crawl = Crawl(engine, settings).run(coverage)
    plain = Crawl(engine, replace(settings, pins=FORBIDDEN))
    plain.strategy.controls = Controls(engine.behaviour.can_jump)
    plain.run(coverage, PATIENCE * len(crawl.log))
    hits = sum(len(answer.documents) for _, answer in crawl.log)
    return {
        "Coverage": f"{coverage:.0%}",
        "Query sessions": _sessions(crawl, coverage),
        "⟨d⟩": f"{hits / max(1, len(crawl.numbers)):.2f}",
        "Full pages": f"{coverage * engine.size / engine.behaviour.page_size:,.0f}",
        "Single terms": _sessions(plain, coverage),
    }


def _sessions(crawl: Crawl, coverage: float) -> str:
    sessions = crawl.sessions_to(coverage)
    return f"{sessions:,}" if sessions else f"({int(100 * crawl.coverage)}%)"


@click.command(help=f"{__doc__} CORPORA is the folder of the corpus files.")
@corpora_argument
@choice_option("source", SOURCES)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def main(corpora: Path, sources: tuple[str, ...], seed: int) -> None:
    chosen = ((name, *SOURCES[name]) for name in sources)
    print_table(
        {"Source": name} | measure(source.engine(corpora), coverage, seed)
        for name, source, coverage in chosen
    )


if __name__ == "__main__":
    main()
