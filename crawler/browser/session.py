"""One source's browser: started when it is needed, watched while it works, and soon given up."""

import logging
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import trio
from trio.lowlevel import RunVar

from crawler.browser.chromium import CallFailed, Chromium, Json, find_program
from crawler.browser.network import PageNetwork
from crawler.errors import Blocked, Refused
from crawler.nursery import plain_nursery
from crawler.settings.source import SourceSettings
from crawler.web.client import WebClient

log = logging.getLogger(__name__)

MOST_BROWSERS = 2  # for all the sources of a daemon's worker, at a few hundred MB each
TURN_SECONDS = 60  # after which another source may take a browser's place; a start costs a few
STEP_SECONDS = 60  # for a page to come to rest, apart from the time that its requests take
TICK_SECONDS = 0.25

_RUNNING: RunVar[list["Browser"] | None] = RunVar("browsers", None)


def _running() -> list["Browser"]:
    """Those of this event loop, since the Python interface gives each harvest its own."""
    if (browsers := _RUNNING.get()) is None:
        _RUNNING.set(browsers := [])
    return browsers


class Browser:
    """Its pages can make requests only inside `working`."""

    def __init__(self, settings: SourceSettings, web: WebClient) -> None:
        self._setting, self._gate = settings.browser, web.gate
        self.network = PageNetwork(web, settings.url)
        self.chromium: Chromium | None = None
        self._lock = trio.StrictFIFOLock()
        self._started = self._step_seconds = 0.0
        web.on_close(self.aclose)

    @property
    def lack(self) -> str | None:
        """Why there is no browser, and what to do about it."""
        if find_program(self._setting):
            return None
        if self._setting is False:
            return "Remove `browser = false`, and the crawler will use a browser for it"
        return (
            "Install Chromium or Chrome (`apt install chromium`), or give its path as `browser` in "
            "a source file, and the crawler will use it"
        )

    def begin_step(self) -> None:
        self._step_seconds = 0.0
        self.network.begin_step()

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        """Whatever goes wrong inside ends the browser, and the next use starts a new one."""
        with self._gate.waiting():
            await self._lock.acquire()
        try:
            chromium = self.chromium or await self._start()
            self.begin_step()
            async with plain_nursery() as nursery:
                nursery.start_soon(chromium.exchange, partial(self._on_event, chromium, nursery))
                nursery.start_soon(self._limit_steps)
                yield
                nursery.cancel_scope.cancel()
        except BaseException as error:
            await self.aclose()
            if isinstance(error, CallFailed):
                raise Refused(f"the browser could not work the page ({error})") from None
            raise
        finally:
            self._lock.release()

    async def leave(self) -> None:
        """Ends the browser, once no page is being worked."""
        async with self._lock:
            await self.aclose()

    async def aclose(self) -> None:
        if chromium := self.chromium:
            self.chromium = None
            try:
                await chromium.aclose()
            finally:
                _running().remove(self)

    async def _start(self) -> Chromium:
        if (program := find_program(self._setting)) is None:
            raise Blocked(f"The site needs JavaScript. {self.lack}")
        while len(_running()) >= MOST_BROWSERS:
            due = [b for b in _running() if trio.current_time() > b._started + TURN_SECONDS]
            # One that is at work may be waiting for its hours or its quota.
            with self._gate.waiting(), trio.move_on_after(1):
                await (random.choice(due).leave() if due else trio.sleep(TICK_SECONDS))
        if not self._started:
            log.info("starting %s, since the site needs JavaScript", program)
        self.chromium = chromium = Chromium(program)
        self._started = trio.current_time()
        _running().append(self)
        self.network.begin_visit()
        await chromium.wait_until_started()
        chromium.tell("Fetch.enable")  # on the browser itself, so that it covers workers too
        chromium.tell("Browser.setDownloadBehavior", behavior="deny")
        return chromium

    def _on_event(self, chromium: Chromium, nursery: trio.Nursery, event: Json) -> None:
        match event["method"]:
            case "Fetch.requestPaused":
                nursery.start_soon(self._answer, chromium, event["params"])
            case "Page.javascriptDialogOpening":  # no to everything but leaving the page
                leaves = event["params"]["type"] == "beforeunload"
                chromium.tell("Page.handleJavaScriptDialog", event["sessionId"], accept=leaves)
            case "Inspector.targetCrashed":
                nursery.start_soon(_crashed)

    async def _answer(self, chromium: Chromium, paused: Json) -> None:
        answer, number = None, paused["requestId"]
        try:
            answer = await self.network.answer(paused)
        finally:
            if answer:
                chromium.tell("Fetch.fulfillRequest", requestId=number, **answer)
            else:
                chromium.tell("Fetch.failRequest", requestId=number, errorReason="Aborted")

    async def _limit_steps(self) -> None:
        while self._step_seconds < STEP_SECONDS:
            await self._gate.sleep(TICK_SECONDS)
            self._step_seconds += 0 if self.network.in_flight else TICK_SECONDS
        raise Refused(f"the page kept the browser busy for over {STEP_SECONDS} s")


async def _crashed() -> None:
    raise Refused("the page crashed its tab, most likely by taking too much memory")
