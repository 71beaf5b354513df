"""Chooses options in a form's selects, so that the page's scripts fill those that follow them."""

from collections.abc import Mapping, Sequence

from crawler.browser.network import check_calls
from crawler.browser.session import Browser
from crawler.browser.tab import Tab
from crawler.messages import Response


async def pages_after_choosing(
    browser: Browser, url: str, choices: Sequence[Mapping[str, str]]
) -> list[Response]:
    """Returns the page as it is after each way of choosing. Empty where there is no browser."""
    if browser.lack:
        return []
    tab, pages = Tab(browser), []
    async with browser.working():
        await tab.load(url)
        for chosen in choices:
            for name, value in chosen.items():
                if await tab.select(name, value):
                    check_calls(tab.calls, url)  # or the last choice's options would pass for these
            pages.append(await tab.page(shown_only=False))
    await browser.leave()
    return pages
