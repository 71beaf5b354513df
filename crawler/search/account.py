"""Signing in with the user's own account, by a login form or a cookie file.

Too many wrong passwords lock an account, and a refusal may be in any words. So a password is sent
again only where what it opened the last time has closed since.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import trio

from crawler.errors import Blocked, PasswordRefused, SettingsError
from crawler.messages import Request, Response
from crawler.phrases.access import SIGNED_IN, WRONG_PASSWORD
from crawler.reading.cookies import read_cookies
from crawler.reading.front_page import read_login
from crawler.reading.listing import Verdict
from crawler.sandbox.pool import sandboxed
from crawler.settings.files import read_text
from crawler.settings.site import SiteSettings
from crawler.web.addresses import locate
from crawler.web.client import WebClient
from crawler.web.notices import visible_text

COOKIE_FILE_BYTES = 8 << 20
REFUSAL_BYTES = 256 << 10
REFUSAL_CHARACTERS = 600  # a few sentences between a site's menus


Answer = TypeVar("Answer")


class SiteArea(Enum):
    """One may be open to all while the other needs an account."""

    SEARCH = auto()
    DOCUMENTS = auto()


class Account:
    def __init__(self, settings: SiteSettings, web: WebClient) -> None:
        self._sign_in, self._web = settings.sign_in, web
        headers = {name.lower() for name in settings.request.headers}
        has_header = bool(headers & {"cookie", "authorization"})
        self.is_given = has_header or bool(settings.sign_in.model_dump(exclude_defaults=True))
        self._host = urlsplit(settings.url).hostname or ""
        self._lock = trio.Lock()
        self._cookie_text: str | None = None
        self.sign_ins = 0  # how many times it has signed in
        self._opened = set(SiteArea)  # what has let us in since the password was last sent
        self._was_in_vain = False  # the last sign-in did not help the request that it was for
        self._has_closed: Callable[[], Awaitable[bool]] | None = None  # the last open document
        self._presumed_refusal: PasswordRefused | None = None

    @property
    def advice(self) -> str:
        if self._sign_in.cookie_file:
            return f"Sign in with a browser, and export its cookies to {self._sign_in.cookie_file}"
        if self._sign_in.username or self._sign_in.token:
            return "Check the credentials under [sign_in]"
        return "Give or check your account under [sign_in], or your key in the URL or headers"

    async def sign_in(self, with_password: bool = True) -> bool:
        """False where there is nothing new to try."""
        path = self._sign_in.cookie_file
        changed = path is not None and self._load_cookies(path)
        if self._sign_in.login_url and with_password:
            await self._submit_login(self._sign_in.login_url)
            changed = True
        self.sign_ins += changed
        return changed

    async def ask(
        self,
        area: SiteArea,
        attempt: Callable[[], Awaitable[Answer]],
        is_shut_out: Callable[[Answer], bool],
    ) -> Answer:
        """Returns the attempt's answer, or that of a second one where signing in may help."""

        async def has_closed() -> bool:
            return is_shut_out(await attempt())

        sign_ins, opened = self.sign_ins, {area}
        answer = await attempt()
        if is_shut_out(answer) and await self._sign_in_again(sign_ins, area):
            sign_ins, opened = self.sign_ins, set(SiteArea)  # if it helps, the password is right
            answer = await attempt()
            self._was_in_vain = is_shut_out(answer)
        if not is_shut_out(answer) and sign_ins == self.sign_ins:
            self._opened |= opened
            if area is SiteArea.DOCUMENTS:
                self._has_closed = has_closed
            if self._web.gate.refusal is self._presumed_refusal and SiteArea.SEARCH in opened:
                self._web.gate.refusal = None
        return answer

    def note_login_page(self, response: Response) -> None:
        """Takes the password for refused if a login still bars the search, until one succeeds."""
        gate = self._web.gate
        if SiteArea.SEARCH not in self._opened and not gate.refusal:
            gate.refusal = self._presumed_refusal = PasswordRefused(
                f"{response.url[:200]} asks us to sign in although we just did, so the password "
                "is not sent again. Check the credentials under [sign_in]",
                response,
            )

    async def _sign_in_again(self, sign_ins: int, area: SiteArea) -> bool:
        """Of the requests that met a login after one sign-in, only the first signs in."""
        async with self._lock:
            if self.sign_ins != sign_ins:
                return True
            refusal = self._web.gate.refusal
            if refusal and refusal is not self._presumed_refusal:
                raise refusal
            return await self.sign_in(not refusal and await self._has_lapsed(area))

    async def _has_lapsed(self, area: SiteArea) -> bool:
        """Whether the last sign-in seems to have worked, and to have run out."""
        if area not in self._opened or not self._sign_in.login_url:
            return False
        # Some documents may be open to all and others closed to us, whatever the password.
        if area is SiteArea.DOCUMENTS and self._was_in_vain and self._has_closed:
            return await self._has_closed()
        return True

    def _load_cookies(self, path: str) -> bool:
        text = read_text(Path(path), COOKIE_FILE_BYTES)
        if text == self._cookie_text:
            return False
        for cookie in read_cookies(text, path, self._host):
            self._web.add_users_cookie(cookie)
        self._cookie_text = text
        return True

    async def _submit_login(self, url: str) -> None:
        gate = self._web.gate
        if gate.refusal:
            raise gate.refusal
        page = await self._web.send(Request(url))
        form, obstacle = await sandboxed(read_login, page)
        if form is None and obstacle is Verdict.CHALLENGE:
            raise Blocked(f"{url} shows a challenge. Use sign_in.cookie_file instead", page)
        if form is None:
            if page.status < 400 and (self.sign_ins or self._cookie_text):
                return  # the site still knows us
            raise SettingsError(
                f"{url} has no login form (status {page.status}). Correct sign_in.login_url, or "
                "use sign_in.cookie_file where JavaScript does the signing in"
            )
        request = form.submit(self._sign_in.username or "", self._sign_in.password or "")
        answer = await self._web.send(with_referer(request, page.url))
        self._opened = set()
        if await _is_refusal(answer):
            gate.refusal = PasswordRefused(
                f"{url} did not accept the sign-in, so the password is not sent again. "
                "Check the credentials under [sign_in]",
                answer,
            )
            raise gate.refusal


def with_referer(request: Request, url: str) -> Request:
    """Defences against forged requests turn away a form that does not say where it stood."""
    if request.method != "POST":
        return request
    headers = {"Origin": str(locate(url)[1])}
    if urlsplit(request.url).netloc == urlsplit(url).netloc:
        headers["Referer"] = url.partition("?")[0]
    return replace(request, headers={**headers, **request.headers})


async def _is_refusal(answer: Response) -> bool:
    if answer.status >= 400:
        return True
    # A page that welcomes us may have such words too, in a search result or a help text.
    text = visible_text(answer.body[:REFUSAL_BYTES], answer.content_type)
    if (
        len(text) < REFUSAL_CHARACTERS
        and WRONG_PASSWORD.search(text)
        and not SIGNED_IN.search(text)
    ):
        return True
    return (await sandboxed(read_login, answer))[1] in (Verdict.SIGN_IN, Verdict.CHALLENGE)
