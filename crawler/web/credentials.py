"""Tells a source's credentials from its other cookies, and swaps them with their markers."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from http.cookiejar import Cookie
from typing import Literal
from urllib.parse import unquote

from crawler.errors import Trouble
from crawler.messages import Response
from crawler.secrets import (
    MARKER,
    Secrets,
    cookie_label,
    cookie_values,
    is_secret,
    label_of,
    looks_random,
    name_and_form,
    remembers_a_visit,
)
from crawler.web.addresses import Origin, locate
from crawler.web.cookie_content import SESSION_NAME, CookieContent
from crawler.web.cookies import is_http_only

ISSUED_MARKER = re.compile(r"-secret-((?:cookie|page)_\w+)-", re.ASCII)
SHORTEST = 8  # characters; a page could hold a shorter value by chance
LINK_BYTES = 2000  # from the start of a link to a credential in it

_AUTHORISING_HEADER = re.compile(
    r"(?i)(?!.*(page|cursor|continu|next|scroll|idempot)).*(auth|jwt|token|key$|session)"
)
_KEY = re.compile(r"(?=.*[a-z])(?=.*[A-Z])[\w+/=.-]{16,}|[0-9a-f]{12,}")
_LINK_END = re.compile(rb"""[\s"'<>]""")
_LINK_START = re.compile(rb"(?:\w+=)?(https?:)?//([^/?#]+)")
_BINARY_STARTS = (b"PK", b"{\\rtf", b"\xd0\xcf", b"\x1f\x8b")


@dataclass(frozen=True)
class Occasion:
    """What a request was for, which says what the cookies of its answer are for."""

    url: str  # before any redirect
    is_sign_in: bool
    is_document: bool


class Credentials:
    """The user's secrets, and those that the site has issued: session cookies and pages' tokens."""

    def __init__(self, users: Secrets, home: Origin, trusted: set[Origin], signs_in: bool) -> None:
        self.users, self.issued = users, Secrets()
        self._host, self._trusted, self._signs_in = home.name, trusted, signs_in
        self._has_page_token = False
        self._judged: dict[tuple[str, str, str], str | None] = {}  # each cookie's last value
        self._session_cookies: set[str] = set()  # their names
        self._content = CookieContent()
        self._takers: dict[Origin, set[str]] = defaultdict(set)  # of issued ones, by name

    @property
    def has_account(self) -> bool:
        return self._signs_in or bool(self.users)

    def private(self) -> list[Secrets]:
        """Returns those that no file may hold. Any visitor gets a session with no account."""
        has_rights = self.has_account or self._has_page_token
        return list(filter(None, (self.users, self.issued if has_rights else None)))

    def add_users_cookie(self, cookie: Cookie) -> None:
        self._judged[cookie.domain, cookie.path, cookie.name] = cookie.value
        self.users.add_cookie(cookie.name, cookie.value or "")
        if cookie_label(cookie.name) in self.issued:  # a new cookie file replaces a lapsed session
            self.issued.add_cookie(cookie.name, cookie.value or "", is_sure=True)
        if cookie_label(cookie.name) in self.users:
            self._content.suspect(cookie.name, cookie, with_document=False, has_account=True)

    def notice_cookie(self, cookie: Cookie, origin: Origin, occasion: Occasion) -> None:
        """Keeps a cookie's value if it is new and a credential."""
        place = cookie.domain, cookie.path, cookie.name
        if self._judged.get(place) == cookie.value:
            return
        self._judged[place] = cookie.value
        if self._is_session(cookie, occasion):
            self._session_cookies.add(cookie.name)
            name = self._qualified(cookie.name, cookie.domain.strip(".").removesuffix(".local"))
            self.issued.add_cookie(name, cookie.value or "", is_sure=True)
            self._takers[origin].update(cookie_values(name, cookie.value or ""))
            self._content.suspect(name, cookie, occasion.is_document, self.has_account)

    def _qualified(self, name: str, domain: str) -> str:
        """Returns a name that another host's cookie or header of the same name does not have."""
        is_home = f".{self._host.removesuffix('.local')}".endswith(f".{domain}")
        return name if is_home else f"{name}_{domain}"

    def _is_session(self, cookie: Cookie, occasion: Occasion) -> bool:
        """Whether it looks like a key, and its name or what set it shows a session."""
        name, value = cookie.name, unquote((cookie.value or "").strip('"'))
        is_key = looks_random(value) or (_KEY.fullmatch(value) and is_secret("session", value))
        if len(value) < SHORTEST or not (is_key or (self.has_account and is_secret(name, value))):
            return False
        if value in unquote(occasion.url) or remembers_a_visit(name, value):
            return False
        if occasion.is_sign_in or name in self._session_cookies or SESSION_NAME.search(name):
            return True
        # A cookie that follows the documents has one of these signs at most.
        signs = cookie_label(name) in self.users, is_http_only(cookie), not occasion.is_document
        return self.has_account and sum(signs) >= 2

    def notice_headers(self, headers: Mapping[str, str], origin: Origin) -> None:
        """Keeps what a page's script sends as authorisation. The user's headers hold markers."""
        for name, text in headers.items():
            value = text.rpartition(" ")[2]  # less its scheme, such as Bearer
            if _AUTHORISING_HEADER.match(name) and is_secret(name, value):
                label = label_of(self._qualified(f"page_{name.lower()}", origin.name))
                self.add_page_token(label, value, origin, SHORTEST)

    def add_page_token(self, name: str, value: str, origin: Origin, shortest: int = 0) -> None:
        if len(value) >= shortest and not MARKER.search(value):
            self._has_page_token = True
            self._takers[origin].add(name)
            self.issued.add(name, value)

    def lacks_a_value(self, url: str, kind: Literal["cookie", "page"]) -> bool:
        """Whether a link has the marker of a credential that this run has not been issued."""
        names = (name for name in ISSUED_MARKER.findall(url) if name.startswith(kind))
        secrets = (name_and_form(name)[0] for name in names)
        return any(name not in self.issued and name not in self.users for name in secrets)

    def reveal(self, text: str, origin: Origin, encode: Callable[[str], str] = str) -> str:
        """Returns the text with the latest values of those that this origin may have."""
        if origin in self._trusted:
            return self.users.reveal(self.issued.reveal(text, encode), encode)
        return self.issued.reveal(text, encode, only=self._takers.get(origin, ()))

    def hide(self, text: str) -> str:
        return self.issued.hide(self.users.hide(text))

    def hidden(self, response: Response, is_document: bool) -> Response:
        """Returns it with markers. A file keeps its bytes, and is withheld if they hold any."""
        if not (self.users or self.issued):
            return response
        is_file = _is_file(response, is_document)
        if response.status == 200 and not is_file and self._content.notice(response):
            self.users.show(self._content.labels)
            self.issued.show(self._content.labels)
        if is_file and any(s.is_in(part) for s in self.private() for part in response.parts()):
            response.withhold()
        for_scripts = _with_markers(response, self.users, is_file)
        hidden = _with_markers(for_scripts, self.issued, is_file)
        if hidden is for_scripts:
            return hidden
        self._notice_links(hidden.headers, hidden.body, for_scripts)
        return replace(hidden, for_scripts=response.for_scripts or for_scripts)

    def _notice_links(self, headers: Mapping[str, str], body: bytes, sent: Response) -> None:
        """Another origin may have a credential only where the site itself puts it in links there.

        A marker alone shows nothing, since a document's author could have written it.
        """
        before = f"{sent.headers.get('location', '')} ".encode() + sent.body
        after = f"{headers.get('location', '')} ".encode() + body
        for root, name in set(_links_with_markers(after)) - set(_links_with_markers(before)):
            with suppress(Trouble):
                self._takers[locate(root, sent.url)[1]].add(name)


def _links_with_markers(data: bytes) -> Iterator[tuple[str, str]]:
    """Yields the root of each absolute link that holds an issued marker, and the marker's name."""
    for found in re.finditer(ISSUED_MARKER.pattern.encode(), data):
        backwards = data[max(0, found.start() - LINK_BYTES) : found.start()][::-1]
        link = _LINK_END.split(backwards, 1)[0][::-1].replace(b"\\/", b"/")
        if start := _LINK_START.match(link):
            root = b"%s//%s/" % (start[1] or b"", start[2])
            yield root.decode(errors="replace"), name_and_form(found[1].decode())[0]


def _with_markers(response: Response, secrets: Secrets, is_file: bool) -> Response:
    """Returns the same object where it holds none."""
    if not secrets:
        return response
    headers = {name: secrets.hide(value) for name, value in response.headers.items()}
    if (url := secrets.hide(response.url)) != response.url or headers != response.headers:
        response = replace(response, url=url, headers=headers)
    if is_file or not any(map(secrets.is_in, response.parts())):
        return response
    return response.with_parts(map(secrets.hide_bytes, response.parts()))


def _is_file(response: Response, is_document: bool) -> bool:
    """Whether it is no web page, API record or error message."""
    start = response.body[:1024]
    is_markup = start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"<", b"{", b"["))
    if start.startswith(_BINARY_STARTS) or (b"%PDF-" in start and not is_markup):
        return True
    is_attached = response.headers.get("content-disposition", "").lower().startswith("attachment")
    is_page = is_markup or "html" in response.content_type
    return is_document and response.status == 200 and (is_attached or not is_page)
