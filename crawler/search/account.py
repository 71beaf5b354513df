"""Signing in with the user's own account, by a login form or a cookie file."""

from dataclasses import replace
from pathlib import Path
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


class Account:
    def __init__(self, settings: SiteSettings, web: WebClient) -> None:
        self._sign_in, self._web = settings.sign_in, web
        self._host = urlsplit(settings.url).hostname or ""
        self._lock = trio.Lock()
        self._cookie_text: str | None = None
        self.sign_ins = 0  # how many times it has signed in

    @property
    def advice(self) -> str:
        if self._sign_in.cookie_file:
            return f"Sign in with a browser, and export its cookies to {self._sign_in.cookie_file}"
        if self._sign_in.username or self._sign_in.token:
            return "Check the credentials under [sign_in]"
        return "Give or check your account under [sign_in], or your key in the URL or headers"

    async def sign_in(self) -> bool:
        """False where there is nothing new to try."""
        path = self._sign_in.cookie_file
        changed = path is not None and self._load_cookies(path)
        if self._sign_in.login_url:
            await self._submit_login(self._sign_in.login_url)
            changed = True
        self.sign_ins += changed
        return changed

    async def sign_in_again(self, sign_ins: int) -> bool:
        """Of the requests that met a login after one sign-in, only the first signs in."""
        async with self._lock:
            return self.sign_ins != sign_ins or await self.sign_in()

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
