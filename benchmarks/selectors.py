"""Query sessions to 90% coverage for each selector, as a table and a plot."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from benchmarks.crawl import Crawl, settings_for
from benchmarks.engine import RANKINGS, Behaviour, Engine
from benchmarks.greedy import greedy_curve
from benchmarks.sources import Source, choice_option, corpora_argument, print_table
from crawler.strategy.selectors import SELECTORS

COVERAGE = 0.9
PATIENCE = 2  # the others get this many times the default selector's sessions
DEFAULT, GREEDY, FLOOR = "adaptive", "all-knowing greedy", "full pages"
SOURCES = {
    "ng20": Source("ng20", Behaviour("length")),
    "ng20-200": Source("ng20", Behaviour("length", 200)),
    "ng20-bm25": Source("ng20", Behaviour("bm25", 100)),
    "ng20-api": Source("ng20", Behaviour("length", 1000, page_size=100)),
    "foldoc": Source("foldoc", Behaviour("id", 100)),
    "de": Source("de", Behaviour("bm25", 100), language="de"),
    "gcide": Source("gcide", Behaviour("id", 1000, page_size=20)),
    "de-no-jumps": Source("de", Behaviour("id", can_jump=False), language="de"),
    "ng20-200-not": Source("ng20", Behaviour("length", 200, syntax="minus")),
    "de-lucene": Source("de", Behaviour("bm25", 100, syntax="lucene"), language="de"),
}
STYLES: dict[str, dict[str, Any]] = {
    DEFAULT: {"color": "crimson", "linewidth": 2.5, "zorder": 3},
    GREEDY: {"color": "black", "linestyle": "--"},
    FLOOR: {"color": "black", "linestyle": ":"},
}
COLOURS = [colour for name, colour in TABLEAU_COLORS.items() if name != "tab:red"] + [
    "navy",
    "gold",
]
Curves = dict[str, list[float]]  # coverage after each query session, by selector


def measure(engine: Engine, language: str, selectors: Iterable[str], seed: int) -> Curves:
    """Only the default pays for its estimate and its probes; the others send their queries bare."""
    default = Crawl(engine, settings_for(DEFAULT, seed, 0.999, language)).run(COVERAGE).found
    pages = range(1, int(COVERAGE * engine.size / engine.behaviour.page_size) + 2)
    found = {
        FLOOR: [page * engine.behaviour.page_size for page in pages],
        GREEDY: greedy_curve(engine, COVERAGE),
        DEFAULT: default,
    }
    for name in selectors:
        if name not in found:
            crawl = Crawl(engine, settings_for(name, seed, language=language), checked=False)
            found[name] = crawl.run(COVERAGE, PATIENCE * len(default)).found
    return {name: [count / engine.size for count in counts] for name, counts in found.items()}


def table(results: dict[str, Curves]) -> Iterator[dict[str, str]]:
    for selector in next(iter(results.values())):
        cells = {source: _cell(curves[selector]) for source, curves in results.items()}
        yield {"Selector": selector, **cells}


def _cell(curve: list[float]) -> str:
    sessions = int(np.searchsorted(curve, COVERAGE))
    return f"{sessions + 1:,}" if sessions < len(curve) else f"({int(100 * curve[-1])}%)"


def save_plot(path: Path, results: dict[str, Curves]) -> None:
    columns = min(4, len(results))
    rows = -(-len(results) // columns)
    figure = Figure(figsize=(2.2 + 3.2 * columns, 3 * rows), layout="constrained")
    for place, (source, curves) in enumerate(results.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        axes.set_prop_cycle(color=COLOURS)
        for selector, curve in curves.items():
            axes.plot(curve, label=selector, **STYLES.get(selector, {"linewidth": 1}))
        axes.set(title=source, xlabel="query sessions", ylabel="coverage", ylim=(0, COVERAGE))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    figure.savefig(path, dpi=75)


@click.command(help=f"{__doc__} CORPORA is the folder of the corpus files.")
@corpora_argument
@choice_option("source", SOURCES)
@choice_option("selector", SELECTORS)
@click.option("--corpus", help="Serve CORPORA/NAME.jsonl.xz instead, as the next options say.")
@click.option("--ranking", type=click.Choice(RANKINGS), default="bm25", show_default=True)
@click.option("--limit", type=click.IntRange(1), help="The return limit; none by default.")
@click.option("--page-size", type=click.IntRange(1), default=10, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--plot", type=click.Path(path_type=Path), default="selectors.png", show_default=True)
def main(
    corpora: Path,
    sources: tuple[str, ...],
    selectors: tuple[str, ...],
    corpus: str | None,
    seed: int,
    plot: Path,
    **behaviour: Any,
) -> None:
    chosen = {name: SOURCES[name] for name in sources}
    if corpus:
        chosen = {corpus: Source(corpus, Behaviour(**behaviour))}
    results = {}
    for name, source in chosen.items():
        click.echo(f"Crawling {name}", err=True)
        results[name] = measure(source.engine(corpora), source.language, selectors, seed)
    print_table(table(results))
    save_plot(plot, results)


if __name__ == "__main__":
    main()
