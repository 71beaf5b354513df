"""Axes, lines and bars in SVG."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from crawler.report.markup import Markup, tag

WIDTH, HEIGHT = 520, 280
LEFT, RIGHT, TOP, BOTTOM = 50, 498, 26, 236

Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: Mapping[float, str]
    top: float
    is_logarithmic: bool = False  # from 1, where a plain axis runs from 0

    def fraction(self, value: float) -> float:
        part = math.log(max(value, 1), self.top) if self.is_logarithmic else value / self.top
        return min(1.0, part)


def shares(title: str) -> Axis:
    return Axis(title, {quarter / 4: f"{quarter / 4:.0%}" for quarter in range(5)}, 1)


def counts(title: str, most: float) -> Axis:
    top = max(most, 1)
    step = next(n * 10**power for power in range(20) for n in (1, 2, 5) if top <= 6 * n * 10**power)
    return Axis(title, {at: _short(at, top) for at in range(0, int(top) + 1, step)}, top)


def ratios(title: str, most: float) -> Axis:
    steps = (1, 2, 3, 5) if most <= 50 else (1,)
    ticks = [n * 10**power for power in range(20) for n in steps]
    top = next(tick for tick in ticks if tick >= most)
    return Axis(title, {at: _short(at, top) for at in ticks if at <= top}, top, True)


def _short(value: int, top: float) -> str:
    if value and top >= 100_000:
        return f"{value / 1e6:,g}M" if top >= 1e6 else f"{value / 1e3:g}k"
    return f"{value:,}"


class Plot:
    def __init__(self, x: Axis, y: Axis) -> None:
        self.x, self._y = x, y
        self._marks: list[Markup] = []
        self._legend: dict[str, str] = {}

    def line(self, kind: str, points: Iterable[Point]) -> None:
        self._marks.append(tag(f"polyline.{kind}", points=self._listed(points)))

    def band(self, kind: str, lows: Sequence[Point], highs: Sequence[Point]) -> None:
        self._marks.append(tag(f"polygon.{kind}", points=self._listed([*lows, *highs[::-1]])))

    def dot(self, point: Point) -> None:
        x, y = self._place(point)
        self._marks.append(tag("circle.dot", cx=x, cy=y, r=4))

    def bar(self, kind: str, start: float, end: float, height: float, hint: str) -> None:
        (left, top), (right, _) = self._place((start, height)), self._place((end, 0))
        box = {"x": left, "y": top, "width": 0.85 * (right - left), "height": BOTTOM - top}
        self._marks.append(tag(f"rect.{kind}", tag("title", hint), **box))

    def explain(self, **meanings: str) -> None:
        """Adds to the legend, by the kind of mark."""
        self._legend |= meanings

    def figure(self, description: str) -> Markup:
        box = f"0 0 {WIDTH} {HEIGHT}"
        svg = tag(
            "svg", *self._axes(), *self._marks, viewBox=box, role="img", aria_label=description
        )
        keys = (tag("li", tag(f"i.{kind}"), meaning) for kind, meaning in self._legend.items())
        return tag("figure", svg, tag("ul.legend", *keys))

    def _axes(self) -> Iterable[Markup]:
        for value, label in self._y.ticks.items():
            _, y = self._place((0, value))
            yield tag("line.grid", x1=LEFT, x2=RIGHT, y1=y, y2=y)
            yield tag("text", label, x=LEFT - 8, y=y + 4, text_anchor="end")
        for value, label in self.x.ticks.items():
            x, _ = self._place((value, 0))
            yield tag("line.grid", x1=x, x2=x, y1=BOTTOM, y2=BOTTOM + 5)
            yield tag("text", label, x=x, y=BOTTOM + 19, text_anchor="middle")
        yield tag("text", self._y.title, x=0, y=11)
        yield tag("text", self.x.title, x=(LEFT + RIGHT) / 2, y=HEIGHT - 5, text_anchor="middle")

    def _place(self, point: Point) -> Point:
        across, up = self.x.fraction(point[0]), self._y.fraction(point[1])
        return LEFT + across * (RIGHT - LEFT), BOTTOM - up * (BOTTOM - TOP)

    def _listed(self, points: Iterable[Point]) -> str:
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in map(self._place, points))
