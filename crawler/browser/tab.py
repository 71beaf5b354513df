"""One tab, used as a person would use it.

Every action returns when the page is at rest, and says whether the page changed.
"""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

import trio
from pydantic import TypeAdapter, ValidationError

from crawler.browser.chromium import CallFailed, Chromium, Json
from crawler.browser.network import Call
from crawler.browser.permits import Permit
from crawler.browser.session import Browser
from crawler.errors import Refused, Trouble
from crawler.messages import Response
from crawler.reading.forms import Filter

Shape = TypeVar("Shape")

PAGE_CHARACTERS = 8 << 20
AFTER_ANSWER_SECONDS = 0.05  # for the page to act on what it was last sent
_ENTER = {"key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 13}
_END = {"key": "End", "code": "End", "windowsVirtualKeyCode": 35}
_BACKSPACE = {"key": "Backspace", "code": "Backspace", "windowsVirtualKeyCode": 8}


@dataclass(frozen=True)
class Element:
    """A box or a control. Its number is good until the tab next lists elements."""

    number: int
    text: str
    label: str  # what it is called for those who cannot see it
    names: str  # its ids, classes and the like, with its neighbours'
    href: str
    is_after_box: bool  # the one that was last typed in
    own_names: str = ""  # without its neighbours'
    opens: bool = False  # its markup says that it shows something
    submits: bool = False  # the form of that box
    in_form: bool = False  # that form
    is_search: bool = False  # a box whose markup says so
    buttons: tuple[str, ...] = ()  # the captions in a box's own form


@dataclass(frozen=True)
class PageFilter(Filter):
    """Its kind may also be "buttons", "links", "menu", or "closed menu" for one that showed no
    chosen option, whose one option is its caption."""

    is_drawn: bool = False  # by the page, and no native control


_ELEMENTS = TypeAdapter(list[Element])
_FILTERS = TypeAdapter(list[PageFilter])
_PAGE = TypeAdapter(tuple[str, str | None])
_TEXTS = TypeAdapter(list[str])
_LACKING = TypeAdapter[list[str] | None](list[str] | None)


@cache
def _helper() -> str:
    scripts = [(files("crawler.browser") / name).read_text() for name in ("filters.js", "page.js")]
    return f"(() => {{{''.join(scripts)}}})()"


class Tab:
    """For use inside `Browser.working`. It is opened anew in each browser that is started."""

    def __init__(self, browser: Browser) -> None:
        self._browser, self._network = browser, browser.network
        self._opened_in: Chromium | None = None
        self._session = ""
        self.at_most = Permit.LOAD  # for every action but a load
        self.hurries = False  # an idle page's timers run early, as for a pause after typing

    @property
    def is_open(self) -> bool:
        return self._opened_in is not None and self._opened_in is self._browser.chromium

    @property
    def calls(self) -> list[Call]:
        """Those of the latest action."""
        return self._network.calls

    async def load(self, url: str) -> bool:
        if not self.is_open:
            await self._open()
        await self._begin(Permit.LOAD)
        if (await self._call("Page.navigate", url=url)).get("errorText"):
            troubles = (call.outcome for call in self.calls if isinstance(call.outcome, Trouble))
            raise next(troubles, Refused(f"{url[:200]} cannot be shown in a browser"))
        return await self.rest()

    async def type(self, text: str) -> None:
        """Replaces what is selected in the box. `enter` or `rest` ends the action."""
        await self._begin(Permit.SEARCH)
        if text:
            await self._call("Input.insertText", text=text)
        await self._key(_END if text else _BACKSPACE)  # some boxes listen only for keys

    async def let_enter_press(self, button: Element | None, or_send_bare: bool) -> None:
        """Sets what Enter does to the box's form, in place of pressing its first button."""
        await self._run("letEnterPress", button.number if button else -1, or_send_bare)

    async def enter(self, permit: Permit, after_typing: bool) -> bool:
        if after_typing:
            self._allow(permit)
        else:
            await self._begin(permit)
        await self._key(_ENTER, text="\r")
        return await self.rest(expects_change=after_typing)

    async def press(self, control: Element, permit: Permit) -> bool:
        await self._begin(permit)
        await self._run("press", control.number)
        return await self.rest()

    async def scroll(self) -> bool:
        await self._begin(Permit.SEARCH)
        await self._run("scroll")
        return await self.rest(expects_change=False)

    async def form_action(self) -> str | None:
        """Returns where the box's form says that it is sent. None if the box has no form."""
        action = await self._run("action")
        return action if isinstance(action, str) else None

    async def wait_for_change(self) -> bool:
        await self._run("begin")
        return await self.rest()

    async def focus(self, box: Element | None = None) -> bool:
        """With no box, the one that was last used, if it is still there."""
        return await self._run("focus", box.number if box else -1) is True

    async def boxes(self) -> list[Element]:
        return _checked(_ELEMENTS, await self._run("boxes"))

    async def controls(self, outside: str | None = None) -> list[Element]:
        """`outside` is CSS for the hits."""
        return _checked(_ELEMENTS, await self._run("controls", outside))

    async def filters(self, outside: str | None) -> list[PageFilter]:
        """Opens the page's menus to see their options. `outside` is CSS for the hits."""
        await self._begin(Permit.REPEAT)
        return _checked(_FILTERS, await self._run("filters", outside))

    async def has(self, name: str, values: str) -> bool | None:
        """Says whether a filter has these values, one a line. None if the page does not show it."""
        lacking = await self._lacking(name, values)
        return None if lacking is None else not lacking

    async def choose(self, name: str, values: str) -> bool:
        """Sets a filter. False where it had those values, or the page does not show it."""
        pressed: set[str] = set()
        while left := [o for o in await self._lacking(name, values) or () if o not in pressed]:
            pressed.add(left[0])
            await self._begin(Permit.REPEAT)
            with suppress(CallFailed):  # it led to another page
                await self._run("choose", name, values, left[0])
            await self.rest(expects_change=False)
        return bool(pressed)

    async def select(self, name: str, value: str) -> bool:
        """Chooses an option of a search form's select. False where it was chosen, or is absent."""
        await self._begin(Permit.SEARCH)
        is_changed = True
        with suppress(CallFailed):  # it led to another page
            is_changed = await self._run("select", name, value) is True
        if is_changed:
            await self.rest()
        return is_changed

    async def _lacking(self, name: str, values: str) -> list[str] | None:
        self._allow(Permit.REPEAT)  # it may open a menu
        return _checked(_LACKING, await self._run("lacking", name, values))

    async def showing(self, texts: list[str]) -> list[Element]:
        return _checked(_ELEMENTS, await self._run("showing", texts))

    async def page(self, shown_only: bool = True) -> Response:
        """The page as it is now, with its shadow roots and frames written out."""
        url, html = _checked(_PAGE, await self._run("html", shown_only, PAGE_CHARACTERS))
        if html is None:
            raise Refused(f"the page has grown to over {PAGE_CHARACTERS >> 20} MB")
        return _as_page(url, html)

    async def dialogs(self, url: str) -> list[Response]:
        return [_as_page(url, html) for html in _checked(_TEXTS, await self._run("dialogs"))]

    async def _open(self) -> None:
        chromium = self._browser.chromium
        assert chromium is not None
        target = await chromium.call("Target.createTarget", url="about:blank", newWindow=True)
        attached = await chromium.call("Target.attachToTarget", flatten=True, **target)
        self._opened_in, self._session = chromium, attached["sessionId"]
        await self._call("Page.enable")
        await self._call("Emulation.setFocusEmulationEnabled", enabled=True)
        await self._call(
            "Page.addScriptToEvaluateOnNewDocument", source=_helper(), runImmediately=True
        )

    def _allow(self, permit: Permit) -> None:
        if permit is not Permit.LOAD:
            permit = max(permit, self.at_most, key=lambda each: each.value)
        self._network.permits.permit = permit

    async def _begin(self, permit: Permit) -> None:
        self._allow(permit)
        self._browser.begin_step()
        with suppress(CallFailed):  # the page is leaving, and the next begins afresh
            await self._run("begin")

    async def rest(self, expects_change: bool = True) -> bool:
        network = self._network
        while True:
            with suppress(CallFailed):  # the tab is between two pages
                changed = await self._run("rest", expects_change, self.hurries)
                since = trio.current_time() - network.last_answered
                if not network.in_flight and since > AFTER_ANSWER_SECONDS:
                    return changed is True
            await trio.sleep(AFTER_ANSWER_SECONDS)
            while network.in_flight:
                await trio.sleep(AFTER_ANSWER_SECONDS)

    async def _key(self, key: Json, **down: str) -> None:
        await self._call("Input.dispatchKeyEvent", type="keyDown", **key, **down)
        await self._call("Input.dispatchKeyEvent", type="keyUp", **key)

    async def _run(self, function: str, *arguments: object) -> Any:
        expression = f"deepwebCrawler.{function}(...{json.dumps(arguments)})"
        answer = await self._call(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        if "exceptionDetails" in answer:
            raise CallFailed(str(answer["result"].get("description"))[:100].partition("\n")[0])
        return answer["result"].get("value")

    async def _call(self, method: str, **parameters: Any) -> Json:
        assert self._opened_in is not None
        return await self._opened_in.call(method, self._session, **parameters)


def _checked(shape: TypeAdapter[Shape], value: object) -> Shape:
    """The page's scripts can tamper with what the helper returns."""
    try:
        return shape.validate_python(value)
    except ValidationError:
        raise CallFailed("its scripts give false answers") from None


def _as_page(url: str, html: str) -> Response:
    headers = {"content-type": "text/html; charset=utf-8"}
    return Response(url, 200, headers, html.encode(errors="replace"))
