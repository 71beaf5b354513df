"""Gets a source ready to be searched: from what was learned before, or by looking at it afresh."""

from collections.abc import Mapping
from typing import Any

from crawler.errors import SettingsError
from crawler.search.source import open_search_source
from crawler.settings.source import SourceSettings
from crawler.source import Source
from crawler.strategy.moves import Brief, Pins
from crawler.strategy.selectors import SELECTORS
from crawler.web.client import WebClient


def check_selector(settings: SourceSettings) -> None:
    if settings.selector not in SELECTORS:
        raise SettingsError(
            f"There is no selector named {settings.selector}. Choose from: {', '.join(SELECTORS)}"
        )


async def open_search(
    settings: SourceSettings, web: WebClient, layout: Mapping[str, Any] | None = None
) -> Source:
    """A stored layout serves for as long as the settings that it was learned under."""
    fits = layout is not None and layout["settings"] == settings.layout_settings()
    return await open_search_source(settings, web, layout["learned"] if layout and fits else None)


def layout_of(settings: SourceSettings, search: Source) -> dict[str, Any]:
    return {"settings": settings.layout_settings(), "learned": search.saved()}


def brief_for(settings: SourceSettings, search: Source, random_seed: int) -> Brief:
    return Brief(
        selector=settings.selector,
        target=settings.target,
        seed_words=search.seed_words(),
        dictionary=() if settings.selector == Brief().selector else search.dictionary(),
        foreign_words=search.foreign_words(),
        pins=Pins(**settings.operators.model_dump()),
        random_seed=random_seed,
        function_words=search.function_words(),
        given_words=tuple(settings.seed_words),
    )
