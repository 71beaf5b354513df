from contextlib import asynccontextmanager

from crawler.browser.exploring import explore
from crawler.browser.page_filters import widen_page
from crawler.browser.search_box import SearchBox
from crawler.browser.session import Browser
from crawler.harvest.client import connect
from crawler.search.account import Account
from crawler.search.profile import Scope
from crawler.settings.load import load_source


@asynccontextmanager
async def explored_and_widened(site):
    """Yields the site's search box, what exploring found, and the scope, while the browser runs."""
    loaded = load_source(site.url, {"rate": 0.0, "seed_words": ["time"]})
    async with connect(loaded) as web:
        browser = Browser(loaded.settings, web)
        box = SearchBox(browser, loaded.settings, Account(loaded.settings, web))
        async with browser.working():
            explored = await explore(box, loaded.settings)
            await widen_page(box, explored, loaded.settings, scope := Scope())
            yield box, explored, scope
