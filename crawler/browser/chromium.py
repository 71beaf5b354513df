"""One Chromium process with no network of its own, spoken to in the DevTools protocol."""

import itertools
import json
import logging
import re
import shutil
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import trio

from crawler.browser.process import BrowserProcess, changes_user
from crawler.errors import Refused, SettingsError

log = logging.getLogger(__name__)

Json = dict[str, Any]

PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
SCRIPT_MEGABYTES = 512  # a page's JavaScript objects
FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    # Not even an IP address resolves, and WebRTC, which skips the resolver, gets no UDP.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--no-proxy-server",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-extensions",
    "--disable-default-apps",
    "--disable-sync",
    "--disable-breakpad",
    "--no-first-run",
    "--no-startup-window",
    "--password-store=basic",
    "--use-mock-keychain",
    "--block-new-web-contents",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--blink-settings=imagesEnabled=false",
    "--window-size=1400,1000",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-features=BackForwardCache,RenderDocument,MediaRouter,Translate,OptimizationHints,"
    "WebRtcHideLocalIpsWithMdns,Prerender2,SpareRendererForSitePerProcess,PaintHolding,"
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup",
    f"--js-flags=--max-old-space-size={SCRIPT_MEGABYTES}",
)
STARTING_SECONDS = 60
_ABOUT_SANDBOX = re.compile(r"(?i)usable sandbox|suid sandbox|new namespace|zygote_host")
RECEIVE_BYTES = 1 << 18


class CallFailed(Exception):
    """Chromium refused a command, as it does while a tab goes from one page to the next."""


def find_program(setting: str | bool) -> str | None:
    """`setting` is the source's `browser`."""
    if isinstance(setting, bool):
        return next(filter(None, map(shutil.which, PROGRAMS)), None) if setting else None
    if found := shutil.which(Path(setting).expanduser()):
        return str(Path(found).absolute())
    raise SettingsError(f"browser is {setting!r}, which is not a program. Give Chromium's path")


class Chromium:
    """Messages move only while `exchange` runs."""

    def __init__(self, program: str) -> None:
        self._program = str(Path(program).absolute())
        self._launch()
        self._numbers = itertools.count(1)
        self._unsent, self._unread = bytearray(), bytearray()
        self._has_unsent = trio.Event()
        self._waiting: dict[int, Callable[[Json], None]] = {}

    async def wait_until_started(self) -> None:
        """Returns once it answers. That is before any page, so none can turn the sandbox off."""
        if await self._answers():
            return
        # With no sandbox, only being another user keeps a page from the crawler's secrets.
        if changes_user() and self._sandbox_failure():
            await self.aclose()
            self._launch("--no-sandbox")
            if await self._answers():
                _warn_of_no_sandbox()
                return
        raise self._cannot_start()

    def tell(self, method: str, session: str | None = None, **parameters: Any) -> int:
        """Sends a command without waiting for its answer, and returns its number."""
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": parameters}
        self._unsent += json.dumps(message | ({"sessionId": session} if session else {})).encode()
        self._unsent += b"\0"
        self._has_unsent.set()
        return number

    async def call(self, method: str, session: str | None = None, **parameters: Any) -> Json:
        answers: list[Json] = []
        answered = trio.Event()

        def take(answer: Json) -> None:
            answers.append(answer)
            answered.set()

        self._waiting[self.tell(method, session, **parameters)] = take
        await answered.wait()
        if "error" in answers[0]:
            raise CallFailed(answers[0]["error"].get("message"))
        return dict(answers[0]["result"])

    async def exchange(self, on_event: Callable[[Json], None]) -> None:
        """Runs until it is cancelled. Raises if Chromium ends."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._write)
            with suppress(ConnectionError):
                while received := await self._socket.recv(RECEIVE_BYTES):
                    self._read(received, on_event)
            nursery.cancel_scope.cancel()
        await trio.lowlevel.checkpoint()
        raise Refused("the browser crashed")

    async def aclose(self) -> None:
        self._socket.close()
        await self._process.aclose()

    def _launch(self, *flags: str) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self._process = BrowserProcess([self._program, *FLAGS, *flags], theirs)
            self._socket = trio.socket.from_stdlib_socket(ours.dup())

    async def _answers(self) -> bool:
        with trio.move_on_after(STARTING_SECONDS):
            try:
                await self._socket.send(b'{"id": 0, "method": "Browser.getVersion"}\0')
                return bool(await self._socket.recv(1, socket.MSG_PEEK))
            except ConnectionError:
                return False
        raise Refused(f"the browser did not start within {STARTING_SECONDS} s")

    def _read(self, received: bytes, on_event: Callable[[Json], None]) -> None:
        self._unread += received
        if b"\0" in received:
            *whole, self._unread = self._unread.split(b"\0")
            for message in map(json.loads, whole):
                if "id" not in message:
                    on_event(message)
                elif take := self._waiting.pop(message["id"], None):
                    take(message)

    async def _write(self) -> None:
        with suppress(ConnectionError):  # the reader meets the same end, and reports it
            while True:
                while self._unsent:
                    sent = await self._socket.send(self._unsent[:RECEIVE_BYTES])
                    del self._unsent[:sent]
                self._has_unsent = trio.Event()
                await self._has_unsent.wait()

    def _sandbox_failure(self) -> str | None:
        return next(filter(_ABOUT_SANDBOX.search, self._process.output()), None)

    def _cannot_start(self) -> SettingsError:
        if said := self._sandbox_failure():
            advice = "Its sandbox needs user namespaces. Allow them, as docs/javascript.md says"
        else:
            said = "".join(self._process.output()[-1:]) or "it gave no reason"
            user = "the user nobody, as whom root starts it" if changes_user() else "this user"
            advice = f"Check that it runs for {user}, or name another as `browser` in a source file"
        return SettingsError(f"The browser did not start ({said[:300]}). {advice}")


@cache
def _warn_of_no_sandbox() -> None:
    log.warning(
        "Chromium's sandbox cannot start here, so it runs as the user nobody without one. "
        "Allow user namespaces to turn it on, as docs/javascript.md says"
    )
