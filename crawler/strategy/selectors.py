"""The selectors that `--selector` can name."""

from collections.abc import Callable

from crawler.strategy.adaptive.selector import AdaptiveSelector
from crawler.strategy.baselines.barbosa import Barbosa
from crawler.strategy.baselines.estimating import Ntoulas, SmallQueries
from crawler.strategy.baselines.madhavan import Madhavan
from crawler.strategy.baselines.naive import BruteForce, PopularWords, RandomWords
from crawler.strategy.baselines.reinforcement import Reinforcement
from crawler.strategy.baselines.set_cover import SetCover, WeightedSetCover
from crawler.strategy.baselines.valkanas import Valkanas
from crawler.strategy.choosing import Selector
from crawler.strategy.stats import SourceStats

SELECTORS: dict[str, Callable[[SourceStats], Selector]] = {
    "adaptive": AdaptiveSelector,
    "brute-force": BruteForce,
    "random": RandomWords,
    "popular": PopularWords,
    "ntoulas": Ntoulas,
    "madhavan": Madhavan,
    "barbosa": Barbosa,
    "set-cover": SetCover,
    "weighted-set-cover": WeightedSetCover,
    "reinforcement": Reinforcement,
    "valkanas": Valkanas,
    "small": SmallQueries,
}
