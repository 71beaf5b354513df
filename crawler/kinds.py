"""The kinds of source and of strategy, and which of them a harvest gets."""

from collections.abc import Callable, Mapping
from typing import Any

from crawler.errors import SettingsError
from crawler.listings.opening import open_with_listings
from crawler.search.source import link_keys
from crawler.settings.source import SourceSettings
from crawler.source import Source
from crawler.strategy.interfaces import (
    DEFAULT_SELECTOR,
    LEAST_ROUND,
    Pins,
    Strategy,
    StrategySettings,
)
from crawler.strategy.listings.alone import ListingStrategy
from crawler.strategy.listings.checked import CheckedListingStrategy
from crawler.strategy.registers.strategy import RegisterStrategy
from crawler.strategy.selectors import SELECTORS
from crawler.strategy.vocabulary import Vocabulary
from crawler.strategy.word_strategy import WordStrategy
from crawler.web.client import WebClient

Saved = Mapping[str, Any]  # what `Source.saved` gave


async def open_source(settings: SourceSettings, web: WebClient, saved: Saved | None) -> Source:
    """With nothing saved, it looks at the site to find out how it is listed and searched."""
    return await open_with_listings(settings, web, saved)


def key_of_link_under(saved: Saved) -> Callable[[str], str]:
    """`Source.key_of_link`, without opening the source."""
    return link_keys(saved)


def check_selector(settings: SourceSettings) -> None:
    if settings.selector not in SELECTORS:
        raise SettingsError(
            f"There is no selector named {settings.selector}. Choose from: {', '.join(SELECTORS)}"
        )


def make_strategy(
    settings: SourceSettings, source: Source, vocabulary: Vocabulary, random_seed: int
) -> Strategy:
    listing = source.controls.listing
    if listing and not listing.has_search:
        return ListingStrategy(settings.target, source.controls)
    is_baseline = settings.selector != DEFAULT_SELECTOR
    chosen = StrategySettings(
        selector=settings.selector,
        target=settings.target,
        seed_words=source.seed_words(),
        dictionary=source.dictionary,
        foreign_words=source.foreign_words(),
        function_words=source.function_words(),
        given_words=tuple(settings.seed_words),
        pins=Pins(**settings.operators.model_dump()),
        random_seed=random_seed,
        round_sessions=settings.refresh.max_query_sessions or LEAST_ROUND,
    )
    if source.controls.register and not is_baseline:
        return RegisterStrategy(chosen, source.controls)
    words = WordStrategy(chosen, vocabulary, source.controls)
    return CheckedListingStrategy(words) if listing and not is_baseline else words
