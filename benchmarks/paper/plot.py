"""Figures 4, 6 and 8 in one picture."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from benchmarks.paper.published import FIGURE_6
from benchmarks.paper.random_queries import Growth
from crawler.strategy.equations import equation_7, equation_8

MOST_HITS = 100_000
LEGEND: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.17), "ncols": 2}


def save_plot(
    path: Path, models: dict[str, Growth], crawls: dict[str, Growth], islands: list[int]
) -> None:
    figure = Figure(figsize=(14, 4.6), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    _figure_4(left, models)
    _figure_6(middle, crawls)
    _figure_8(right, islands)
    figure.savefig(path, dpi=75)


def _figure_4(axes: Axes, models: dict[str, Growth]) -> None:
    for name, growth in models.items():
        axes.plot(growth.degrees, growth.coverages, label=name)
    degrees = np.linspace(1, 10, 100)
    axes.plot(degrees, list(map(equation_7, degrees)), "k--", linewidth=1, label="Equation 7")
    axes.plot(degrees, list(map(equation_8, degrees)), "k:", label="Equation 8")
    axes.set(title="Figure 4: random queries", xlabel="mean degree", ylabel="coverage")
    axes.set(xlim=(1, 10), ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(**LEGEND)


def _figure_6(axes: Axes, crawls: dict[str, Growth]) -> None:
    for name, growth in crawls.items():
        shown = growth.hits <= MOST_HITS
        axes.plot(growth.hits[shown], growth.documents[shown], label=name)
    axes.plot(*zip(*FIGURE_6.values(), strict=True), "kx", label="the paper's end points")
    axes.set(title="Figure 6: a return limit", xlabel="hits", ylabel="documents")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.legend(**LEGEND)


def _figure_8(axes: Axes, islands: list[int]) -> None:
    counts = Counter(islands)
    axes.loglog(list(counts), list(counts.values()), "o")
    axes.set(title="Figure 8: terms in two documents", ylabel="components of that size")
    axes.set(xlabel="documents in a component")
