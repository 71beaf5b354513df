"""A strategy that sends a selector's queries alone and never stops early, to compare selectors."""

from crawler.query import Controls
from crawler.strategy.interfaces import (
    Estimate,
    NoRequest,
    PageAnswer,
    PageRequest,
    StrategySettings,
)
from crawler.strategy.seeds import Seeds
from crawler.strategy.selectors import SELECTORS
from crawler.strategy.stats import SourceStats
from crawler.strategy.vocabulary import DocumentTerms, Vocabulary


class SelectorAlone:
    def __init__(
        self, settings: StrategySettings, vocabulary: Vocabulary, controls: Controls
    ) -> None:
        self.stats, self.controls = SourceStats(settings, vocabulary, controls), controls
        self.target = settings.target
        self._begin_round()

    def _begin_round(self) -> None:
        self._selector = SELECTORS[self.stats.settings.selector](self.stats)
        self._seeds = Seeds(self.stats)

    def new_round(self) -> None:
        self.stats.new_round()
        self._begin_round()

    def observe(self, request: PageRequest, answer: PageAnswer) -> None:
        session = self.stats.record(request, answer)
        self._selector.observe(session)
        self._seeds.observe(session)

    def learn(self, document: int, terms: DocumentTerms, partial: bool) -> None:
        self.stats.sample.learn(document, terms, partial)

    def next_move(self) -> PageRequest | NoRequest:
        return self._selector.propose() or self._seeds.next() or NoRequest("no query is left")

    def estimate(self) -> Estimate:
        return Estimate()
