"""Gets the documents whose text is put there by a script."""

import logging
from dataclasses import replace

from crawler.browser.network import check_calls
from crawler.browser.session import Browser
from crawler.browser.tab import Tab
from crawler.browser.texts import awaits_scripts, guessed_text, main_words
from crawler.errors import Trouble
from crawler.messages import Response
from crawler.reading.terms import split_words
from crawler.sandbox.pool import parsed
from crawler.search.error_messages import has_scripts

log = logging.getLogger(__name__)

SHELL_CHARACTERS = 400  # the most text that a page which is yet to be filled in has been given
MOST_IN_VAIN = 5  # pages that scripts added nothing to, before any that they did


class Renderer:
    def __init__(self, browser: Browser) -> None:
        self._browser, self._tab = browser, Tab(browser)
        self._has_helped, self._in_vain = False, 0

    async def filled_in(self, response: Response, text: str) -> Response | None:
        """The page after its scripts have run. None where `text`, as it came, is all there is."""
        if len(text) > SHELL_CHARACTERS or self._in_vain >= MOST_IN_VAIN:
            return None
        if not has_scripts(response):
            return None
        is_shell = await parsed(response, awaits_scripts, response, text)
        if is_shell or self._has_helped:  # the rendered page is read so too, and must be compared
            text = await parsed(response, guessed_text, response)
            is_shell = await parsed(response, awaits_scripts, response, text)
        if not (is_shell or self._has_helped):
            return None
        if lack := self._browser.lack:
            self._in_vain = MOST_IN_VAIN
            log.warning("%s gets its text from JavaScript. %s", response.url[:200], lack)
            return None
        before = set(split_words(text))
        async with self._browser.working():
            self._browser.network.hold(response)
            page = await self._load(response.url)
            has_more = set(await parsed(page, main_words, page)) - before
            if not has_more and is_shell and await self._tab.wait_for_change():
                page = await self._page(response.url)
                has_more = set(await parsed(page, main_words, page)) - before
        if has_more:
            self._has_helped, self._in_vain = True, 0
            return replace(page, redirected=response.redirected)
        if self._has_helped and is_shell:
            raise Trouble(f"{response.url[:200]} stays empty in a browser", page)
        self._in_vain += not self._has_helped
        if self._in_vain >= MOST_IN_VAIN:
            await self._browser.leave()
        return None

    async def route(self, url: str) -> Response:
        """A page such as /#/item/7, of which the server knows nothing."""
        async with self._browser.working():
            if self._tab.is_open and not await self._tab.load(url):
                await self._tab.load("about:blank")  # or the last document might pass for this one
            elif self._tab.is_open:
                return await self._page(url)
            return await self._load(url)

    async def _load(self, url: str) -> Response:
        await self._tab.load(url)
        return await self._page(url)

    async def _page(self, url: str) -> Response:
        page = await self._tab.page(shown_only=False)
        check_calls(self._tab.calls, url)
        return replace(page, url=url)
