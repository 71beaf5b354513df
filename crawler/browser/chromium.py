"""One Chromium process with no network of its own, spoken to in the DevTools protocol."""

import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import trio

from crawler.errors import Refused, SettingsError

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
PROCESS_MEGABYTES = 2048  # all that one of its processes may write to, buffers included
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
# Chromium quits when descriptor 3 closes, however the crawler ends. The shell then clears up.
SHELL = f'ulimit -d {PROCESS_MEGABYTES << 10}; "$@" 3<&0 4<&0 </dev/null; rm -rf "$HOME"; kill -9 0'
CLOSING_SECONDS = 5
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
        self._home = tempfile.mkdtemp(prefix="crawler-browser-")
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        ours, theirs = socket.socketpair()
        as_root = ["--no-sandbox"] * (os.geteuid() == 0)  # its sandbox refuses to run as root
        command = [
            str(Path(program).absolute()),
            *FLAGS,
            *as_root,
            f"--user-data-dir={self._home}/profile",
        ]
        with theirs:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", SHELL, "sh", *command],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                cwd=self._home,
                # None of our variables, which hold the user's secrets. It makes a socket in TMPDIR,
                # and aborts if the path to that is over about 100 bytes.
                env={"PATH": os.environ.get("PATH", ""), "HOME": self._home, "TMPDIR": "."},
                process_group=0,  # out of reach of Ctrl-C
            )
        self._socket = trio.socket.from_stdlib_socket(ours)
        self._numbers = itertools.count(1)
        self._unsent, self._unread = bytearray(), bytearray()
        self._has_unsent = trio.Event()
        self._waiting: dict[int, Callable[[Json], None]] = {}
        self._has_spoken = False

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
        raise Refused("the browser crashed") if self._has_spoken else self._cannot_start()

    async def aclose(self) -> None:
        self._socket.close()
        with trio.move_on_after(CLOSING_SECONDS, shield=True):
            while self._process.poll() is None:
                await trio.sleep(0.02)
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._log.close()
        shutil.rmtree(self._home, ignore_errors=True)

    def _read(self, received: bytes, on_event: Callable[[Json], None]) -> None:
        self._has_spoken = True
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

    def _cannot_start(self) -> SettingsError:
        self._log.seek(0)
        lines = self._log.read(1 << 16).decode(errors="replace").splitlines()
        said = next((line for line in lines if "sandbox" in line.lower()), "".join(lines[-1:]))
        return SettingsError(
            f"The browser did not start ({said[:300] or 'it gave no reason'}). Check that it runs "
            "for this user with its sandbox, or name another as `browser` in a source file"
        )
