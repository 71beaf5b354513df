"""The selectors that `--selector` can name."""

from collections.abc import Callable

from crawler.strategy.adaptive import Adaptive
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.seams import Selector

SELECTORS: dict[str, Callable[[Knowledge], Selector]] = {"adaptive": Adaptive}
