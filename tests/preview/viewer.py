"""Opens a preview's file in Chromium, and notes every request and error of the page."""

import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import trio

from crawler.browser.chromium import Chromium

KEYS = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowLeft": 37, "ArrowRight": 39, "ArrowDown": 40}


class Viewer:
    def __init__(self, browser):
        self._browser, self._session = browser, None
        self._loaded = trio.Event()
        self.requests, self.errors = [], []

    def notice(self, event):
        method, said = event["method"], event["params"]
        if method == "Page.loadEventFired":
            self._loaded.set()
        elif method == "Network.requestWillBeSent" and said["request"]["url"][:5] != "file:":
            self.requests.append(said["request"]["url"])
        elif method in ("Runtime.exceptionThrown", "Log.entryAdded"):
            self.errors.append(said)

    async def call(self, method, **parameters):
        return await self._browser.call(method, self._session, **parameters)

    async def start(self):
        tab = await self.call("Target.createTarget", url="about:blank")
        attached = await self.call("Target.attachToTarget", targetId=tab["targetId"], flatten=True)
        self._session = attached["sessionId"]
        for domain in ("Page", "Network", "Runtime", "Log"):
            await self.call(f"{domain}.enable")
        await self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    async def open(self, page):
        """From a file that anyone may read, since root's browser runs as another user."""
        with tempfile.NamedTemporaryFile(suffix=".html") as file:
            Path(file.name).write_text(page, "utf-8")
            Path(file.name).chmod(0o644)
            self._loaded = trio.Event()
            await self.call("Page.navigate", url=Path(file.name).as_uri())
            await self._loaded.wait()
        await self.value("new Promise(requestAnimationFrame)")  # no key counts before a frame

    async def value(self, expression):
        answer = await self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    async def text(self, css):
        return await self.value(f"document.querySelector({css!r}).innerText")

    async def press(self, *keys):
        for key in keys:
            event = {"key": key, "code": key, "windowsVirtualKeyCode": KEYS[key]}
            typed = {"text": "\r"} if key == "Enter" else {}
            await self.call("Input.dispatchKeyEvent", type="keyDown", **event, **typed)
            await self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    async def click(self, css, words=""):
        """With the mouse, on the last of the shown elements that has these words."""
        x, y = await self.value(
            f"""(() => {{
              const found = [...document.querySelectorAll({css!r})]
                .findLast(each => each.checkVisibility() && each.textContent.includes({words!r}));
              found.scrollIntoView({{block: "center"}});
              const box = found.getClientRects()[0];
              return [box.left + 5, box.top + 5];
            }})()"""
        )
        for kind in ("mouseMoved", "mousePressed", "mouseReleased"):
            pressed = {} if kind == "mouseMoved" else {"button": "left", "clickCount": 1}
            await self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **pressed)

    async def resize(self, width, height=900, scheme="light"):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        await self.call("Emulation.setDeviceMetricsOverride", **size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        await self.call("Emulation.setEmulatedMedia", features=features)


@asynccontextmanager
async def viewing(program):
    browser = Chromium(program)
    try:
        await browser.wait_until_started()
        async with trio.open_nursery() as nursery:
            viewer = Viewer(browser)
            nursery.start_soon(browser.exchange, viewer.notice)
            await viewer.start()
            yield viewer
            nursery.cancel_scope.cancel()
    finally:
        await browser.aclose()
