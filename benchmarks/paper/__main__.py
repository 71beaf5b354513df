"""Prints each experiment as a Markdown table, beside the paper's numbers."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import click
import numpy as np

from benchmarks.corpus import Corpus
from benchmarks.paper.islands import island_sizes
from benchmarks.paper.plot import save_plot
from benchmarks.paper.published import FIGURE_6, TABLE_1
from benchmarks.paper.random_queries import (
    Growth,
    equation_3,
    exponential,
    homogeneous,
    power_law,
)
from benchmarks.paper.ranked import POPULAR_MATCHES, RankedSource
from crawler.strategy.equations import equation_7, equation_8


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    click.echo(f"### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        click.echo(f"| {' | '.join(row)} |")
    click.echo()


def percent(share: float | None) -> str:
    return "not reached" if share is None else f"{share:.1%}"


def beside(ours: int, published: int) -> str:
    return f"{ours:,} ({published:,})"


def show_equation_3(growth: Growth) -> None:
    coverages = (0.1, 0.5, 0.9, 0.99)
    simulated = growth.degrees[np.searchsorted(growth.coverages, coverages)]
    rows = [
        ["⟨d⟩ by Equation 3", *(f"{equation_3(coverage):.2f}" for coverage in coverages)],
        ["⟨d⟩ simulated", *(f"{degree:.2f}" for degree in simulated)],
    ]
    show("Equation 3", ["Coverage", *(f"{coverage:.0%}" for coverage in coverages)], rows)


def show_figure_4(models: dict[str, Growth]) -> None:
    curves = {"Equation 7": equation_7, "Equation 8": equation_8} | {
        name: growth.coverage_at for name, growth in models.items()
    }
    degrees = (1.3, 2, 3, 5, 9)
    rows = ([name, *(percent(curve(d)) for d in degrees)] for name, curve in curves.items())
    show("Figure 4", ["Coverage at ⟨d⟩", *map(str, degrees)], rows)


def show_table_1(source: RankedSource) -> None:
    matches = [len(source.matches(word)) for word in TABLE_1]
    ours = zip(matches, *(source.new_documents(TABLE_1, limit) for limit in FIGURE_6), strict=True)
    rows = (
        [word, *map(beside, row, published)]
        for (word, published), row in zip(TABLE_1.items(), ours, strict=True)
    )
    show("Table 1", ["Query", "Matches (paper)", "New, k = 200", "New, k = 500"], rows)


def show_figure_6(source: RankedSource) -> dict[str, Growth]:
    """Random words are stopped at as many hits as the paper's popular ones had."""
    crawls, rows = {}, []
    for limit, (_, published) in FIGURE_6.items():
        name = f"{len(source.popular_words)} popular words, k = {limit}"
        crawls[name] = growth = source.crawl(source.popular_words, limit)
        rows.append(crawl_row(name, growth, len(growth.hits), published))
    name = "random words, k = 200"
    crawls[name] = growth = source.crawl(source.random_words, 200)
    rows.append(crawl_row(name, growth, int(np.sum(growth.hits <= FIGURE_6[200][0]))))
    header = ["Queries", "Hits", "Documents (paper)", "Coverage", "Equation 7", "Equation 8"]
    show("Figure 6", header, rows)
    return crawls


def crawl_row(name: str, growth: Growth, queries: int, published: int = 0) -> list[str]:
    hits, documents = int(growth.hits[queries - 1]), int(growth.documents[queries - 1])
    shares = documents / growth.size, equation_7(hits / documents), equation_8(hits / documents)
    found = beside(documents, published) if published else f"{documents:,}"
    return [name, f"{hits:,}", found, *map(percent, shares)]


def show_figure_8(islands: dict[int, list[int]], size: int) -> None:
    rows = []
    for largest_query, sizes in islands.items():
        shares = 1 - sum(sizes) / size, sum(sizes[:1]) / size, sum(sizes[1:]) / size
        rows.append([str(largest_query), *map(percent, shares), f"{len(sizes[1:]):,}"])
    header = ["Most matches", "Not covered", "In the large component", "On islands", "Islands"]
    show("Figure 8", header, rows)


@click.command()
@click.argument("ng20", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="A PNG to write.")
@click.option("--seed", default=0, type=click.IntRange(0), help="For the simulations and words.")
def main(ng20: Path, plot: Path | None, seed: int) -> None:
    """Reproduces the paper on NG20, the file that `python -m benchmarks.corpora ng20` writes."""
    corpus = Corpus.read(ng20)
    source = RankedSource(corpus, seed)
    if not source.popular_words:
        raise click.UsageError(
            f"no English word is in {POPULAR_MATCHES[0]:,} to {POPULAR_MATCHES[-1]:,} documents "
            f"of {ng20}; give the whole of 20 Newsgroups"
        )
    models = {
        "M0, simulated": homogeneous(seed),
        "Mh, exponential sizes": exponential(seed),
        "Mh, power-law sizes": power_law(seed),
        f"{corpus.name}, random words": source.crawl(source.random_words, None),
    }
    show_equation_3(models["M0, simulated"])
    show_figure_4(models)
    show_table_1(source)
    crawls = show_figure_6(source)
    islands = {most: island_sizes(corpus.indexed, most) for most in (2, 3, 5, 10)}
    show_figure_8(islands, len(corpus))
    if plot:
        save_plot(plot, models, crawls, islands[2])


if __name__ == "__main__":
    main()
