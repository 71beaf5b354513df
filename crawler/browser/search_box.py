"""Finds a page's search box, searches in it, and asks for more hits."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from crawler.browser import controls
from crawler.browser.network import Call
from crawler.browser.permits import Permit
from crawler.browser.profile import Submit
from crawler.browser.session import Browser
from crawler.browser.tab import Element, Tab
from crawler.errors import Blocked, Trouble
from crawler.messages import Response
from crawler.reading.front_page import read_obstacle
from crawler.reading.listing import BLOCK_PAGES, Verdict
from crawler.sandbox.pool import parsed
from crawler.search.account import Account
from crawler.search.discovery.given_request import given_template
from crawler.search.error_messages import RESULTS_BY_HAND, block_message
from crawler.search.template import QUERY
from crawler.settings.site import SiteSettings
from crawler.web.addresses import locate

MOST_OPENERS = 3  # such as an icon, a second one for phones, and a link to the search page
MOST_PAGERS = 3  # that are tried, where one turns out to be for something else


class SearchBox:
    """For use inside `Browser.working`."""

    def __init__(
        self, browser: Browser, settings: SiteSettings, account: Account, submit: Submit = "typing"
    ) -> None:
        self.tab, self._network, self._account = Tab(browser), browser.network, account
        self._address = given_template(settings)
        self._origin = str(locate(settings.url)[1])
        self.submit: Submit = "address" if QUERY in self._address.url else submit
        self.guess: str | None = None  # the identity of a guessed button that has brought hits
        self.hits: str | None = None  # CSS, once it is known
        self.choices: dict[str, str] = {}  # the values to give the page's filters, by name
        self.calls: list[Call] = []  # those of the latest search, or of asking for more
        self.loaded: list[Call] = []  # those of the latest load, and of bringing up the box
        self._permit = Permit.READ  # for sending what is typed: more, if the box says it searches

    @property
    def refusals(self) -> int:
        """How many of the page's requests were not sent, since they might change something."""
        return self._network.permits.refusals

    @property
    def files(self) -> list[Response]:
        """The data and scripts that the page has loaded so far."""
        return self._network.loaded()

    @contextmanager
    def allowing(self, at_most: Permit) -> Iterator[None]:
        """Limits what every action but a load may send."""
        self.tab.at_most = at_most
        try:
            yield
        finally:
            self.tab.at_most = Permit.LOAD

    async def open(self) -> Response:
        """Loads the page, puts the cursor in its box, and returns the page."""
        await self._load("")
        loaded = self.tab.calls
        lost = self._network.lost_script or next(
            (call.outcome for call in self.tab.calls if isinstance(call.outcome, Trouble)), None
        )
        if self.submit != "address" and not await self._reach_box():
            cause = f"It could not load all that it needs: {lost}" if lost else RESULTS_BY_HAND
            url = self._address.url[:200]
            raise Trouble(f"{url} has no search form, and no box in a browser. {cause}")
        self.loaded = [*loaded, *(() if self.tab.calls is loaded else self.tab.calls)]
        return await self.tab.page()

    async def search(self, text: str) -> bool:
        """Says whether the page changed."""
        changed = await self._search(text)
        # Afterwards, since a page may show its filters only beside hits, or reset them.
        for name, value in self.choices.items():
            if await self.tab.choose(name, value):
                changed, self.calls = True, list(self.tab.calls)
                if not self.calls and self.submit != "address":  # it waits for the next search
                    await self._search(text)
        return changed

    async def _search(self, text: str) -> bool:
        self._network.permits.typed = text
        if self.submit == "address":
            await self._load(text)
            self.calls = list(self.tab.calls)
            return True
        if not (self.tab.is_open and await self.tab.focus()):
            await self.open()
        await self.tab.type(text)
        if self.submit in ("key", "enter"):
            changed = await self._enter(self.submit == "enter", after_typing=True)
        else:
            changed = await self.tab.rest(expects_change=self.submit != "button")
        self.calls = list(self.tab.calls)
        return await self._press_own_button(text) if self.submit == "button" else changed

    async def press_enter(self) -> bool:
        """Sends the text that has been typed, and presses no guess."""
        changed = await self._enter(may_guess=False, after_typing=False)
        self.calls += self.tab.calls
        return changed

    async def press_button(self) -> bool:
        """Sends the text that has been typed, and presses no guess."""
        button = controls.search_button(await self.tab.controls(), self._origin)
        return button is not None and await self.press((button, Permit.SEARCH))

    async def guesses(self) -> dict[str, controls.Press]:
        """Returns the buttons that may send the text that has been typed, by identity."""
        found = controls.guessed_search_buttons(await self.tab.controls(), self._origin)
        return {controls.identity(press[0]): press for press in found}

    async def press(self, press: controls.Press) -> bool:
        changed = await self.tab.press(*press)
        self.calls += self.tab.calls
        return changed

    async def _press_own_button(self, text: str) -> bool:
        if self.guess is None and controls.search_button(await self.tab.controls(), self._origin):
            return await self.press_button()
        guesses = await self.guesses()
        # A profile of format 2 does not say which one it was.
        icons = (key for key, (each, _) in guesses.items() if controls.is_named_search(each))
        if (press := guesses.get(self.guess or next(icons, ""))) is None:
            return False
        changed = await self.press(press)
        for call in self.tab.calls:
            if call.carries(text) and isinstance(call.outcome, Response):
                self._network.permits.note_search(call.request)
        return changed

    async def _enter(self, may_guess: bool, after_typing: bool) -> bool:
        action = await self.tab.form_action()
        shown = [] if action is None else await self.tab.controls()
        button = controls.form_button(shown, self._origin, may_guess)
        is_bare = controls.is_search_address(action or "") or (
            may_guess and (controls.may_send_bare(shown, self._origin))
        )
        await self.tab.let_enter_press(button, is_bare)
        is_known = button and controls.search_button([button], self._origin)
        return await self.tab.enter(Permit.SEARCH if is_known else self._permit, after_typing)

    async def more_control(self, page: int, excluded: Collection[str]) -> controls.Press | None:
        return controls.more_control(
            await self.tab.controls(self.hits), self._origin, page, excluded
        )

    async def more(self, page: int, excluded: Collection[str]) -> bool:
        """Asks for the hits after `page`, and says whether the page changed."""
        no_pagers = set(excluded)
        for _ in range(MOST_PAGERS):
            press, refusals = await self.more_control(page, no_pagers), self.refusals
            changed = await (self.tab.press(*press) if press else self.tab.scroll())
            is_answered = any(isinstance(call.outcome, Response) for call in self.tab.calls)
            if press is None or self.refusals == refusals or is_answered:
                break
            no_pagers.add(controls.identity(press[0]))
        self.calls = list(self.tab.calls)
        return changed

    async def check(self, page: Response) -> None:
        """Raises Blocked where only the user may get past the page, or a dialog over it."""
        if challenge := self._network.challenge:
            self._network.challenge = None
            raise Blocked(block_message(Verdict.CHALLENGE, challenge, self._account), challenge)
        for shown in [page, *await self.tab.dialogs(page.url)]:
            obstacle = await parsed(shown, read_obstacle, shown)
            if obstacle in BLOCK_PAGES and (shown is page or obstacle is not Verdict.SIGN_IN):
                raise Blocked(block_message(obstacle, shown, self._account), shown)

    async def _load(self, text: str) -> None:
        address, mark, route = self._address.url.partition("#")
        filled = (replace(self._address, url=part).fill(text).url for part in (address, route))
        self._network.challenge = None
        try:
            await self.tab.load(mark.join(filled))
        except Trouble:
            if self._network.challenge is None:
                raise
        await self.check(self._network.challenge or await self.tab.page())

    async def _reach_box(self) -> bool:
        """It may come late, or a cookie banner may keep the cursor out of it."""
        if await self._focus_box():
            return True
        if no := controls.declining_control(await self.tab.controls(), self._origin):
            await self.tab.press(no, Permit.READ)
        elif not await self.tab.wait_for_change():
            return False
        await self.check(await self.tab.page())
        return await self._focus_box()

    async def _focus_box(self) -> bool:
        box, was_opened = await self._find_box()
        if box is None:
            return False
        self._permit = Permit.SEARCH if was_opened or controls.is_search_box(box) else Permit.READ
        return await self.tab.focus(box)

    async def _find_box(self) -> tuple[Element | None, bool]:
        """Returns the box, and whether a control for searching brought it up."""
        before = await self.tab.boxes()
        if box := controls.search_box(before, must_say_so=True):
            return box, False
        old, pressed = {(box.label, box.names) for box in before}, list[Element]()
        for _ in range(MOST_OPENERS):
            found = controls.openers(await self.tab.controls(), self._origin)
            if (press := next((each for each in found if each[0] not in pressed), None)) is None:
                break
            pressed.append(press[0])
            await self.tab.press(*press)
            new = [box for box in await self.tab.boxes() if (box.label, box.names) not in old]
            if box := controls.search_box(new, must_say_so=False):
                return box, press[1] is Permit.SEARCH
        return controls.search_box(await self.tab.boxes(), must_say_so=False), False
