"""Cookie files as browsers and their extensions export them."""

import csv
import json
import re
from http.cookiejar import Cookie
from typing import Any

from crawler.errors import SettingsError

_PAIR = re.compile(r"([\w!#$%&'*+.^`|~\[\]:@-]+)=([ -:<-~\xa0-\ud7ff\ue000-\U0010ffff]*)", re.ASCII)
# A row begins with its domain and TRUE or FALSE. Editors turn the tabs between into other things.
_ROW_START = re.compile(r'"?[\w.:\[\]-]+"? *?([\t;,| ]) *"?(TRUE|FALSE)\b', re.IGNORECASE)
_FLAGS = {"TRUE": True, "FALSE": False}


def read_cookies(text: str, origin: str, host: str) -> list[Cookie]:
    """The cookies for `host` in cookies.txt, a JSON export or a copied Cookie header."""
    text = text.strip()
    cookies = (
        _from_json(text, origin, host)
        if text[:1] in ("[", "{")
        else _from_lines(text, origin, host)
    )
    if not cookies:
        raise SettingsError(
            f"{origin} holds no cookies. Export them from a signed-in browser as cookies.txt "
            "(the Netscape format) or JSON"
        )
    # A browser's export holds every site's cookies, and a hit may link to any of those sites.
    cookies = [cookie for cookie in cookies if cookie.name and _belongs(cookie, host)]
    if not cookies:
        raise SettingsError(
            f"{origin} has no cookie for {host}. Sign in there, and export it again"
        )
    for cookie in cookies:
        if not _PAIR.fullmatch(f"{cookie.name}={cookie.value}"):
            raise SettingsError(
                f"{origin}: the cookie {cookie.name[:40]!r} holds characters that no cookie can. "
                "Export the file again"
            )
    return cookies


def _belongs(cookie: Cookie, host: str) -> bool:
    return cookie.domain == f"{host}.local" or f".{host}".endswith(f".{cookie.domain.lstrip('.')}")


def _from_lines(text: str, origin: str, host: str) -> list[Cookie]:
    cookies: list[Cookie] = []
    for number, written in enumerate(text.split("\n"), 1):
        line = written.replace("#HttpOnly_", "", 1).strip().lstrip(";,|")
        if line.lstrip('"').startswith("#") or not line.strip('\t;,|" '):
            continue
        if found := _from_row(line) or _from_header(line, host):
            cookies += found
        elif cookies or re.search(r"\b(TRUE|FALSE)\b", line):  # else it is a title
            raise SettingsError(
                f"{origin}, line {number}: expected a cookie's domain, TRUE or FALSE, path, TRUE "
                "or FALSE, expiry, name and value, with tabs between. Export the file again"
            )
    return cookies


def _from_row(line: str) -> list[Cookie]:
    if (start := _ROW_START.match(line)) is None or len(line) > 20_000:
        return []
    gap = start[1]
    if gap == " " or (gap == "\t" and not line.startswith('"')):  # quotes are part of a value
        cells = line.split(None, 6) if gap == " " else line.split(gap)
    else:
        cells = next(csv.reader([line], delimiter=gap, skipinitialspace=True))
    domain, wide, path, secure, _, name, value, *rest = (c.strip() for c in [*cells, *[""] * 6])
    if secure.upper() not in _FLAGS or wide.upper() not in _FLAGS or len(cells) < 6 or any(rest):
        return []
    return [_cookie(name, value, domain, path, _FLAGS[wide.upper()], _FLAGS[secure.upper()])]


def _from_header(line: str, host: str) -> list[Cookie]:
    pairs = re.sub(r"(?i)^cookie:", "", line).strip("; ").split(";")
    found = [_PAIR.fullmatch(pair.strip()) for pair in pairs]
    is_header = all(found) and not line.lower().startswith("sep=")
    return [_cookie(pair[1], pair[2], host) for pair in found if pair] if is_header else []


def _from_json(text: str, origin: str, host: str) -> list[Cookie]:
    try:
        data: Any = json.loads(text)
        return [
            _cookie(
                str(item["name"] or ""),
                str(item["value"] or ""),
                domain := str(item.get("domain") or host),
                str(item.get("path") or "/"),
                domain.startswith("."),
                item.get("secure") is True,
            )
            for item in (data["cookies"] if isinstance(data, dict) else data)
        ]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise SettingsError(
            f"{origin} is not a JSON list of cookies, each with a name and a value. "
            "Export the file again"
        ) from None


def _cookie(
    name: str, value: str, domain: str, path: str = "/", wide: bool = False, secure: bool = False
) -> Cookie:
    """It never expires here: the site is the judge of that."""
    domain = domain.lower().lstrip(".")
    if "." not in domain:
        domain, wide = f"{domain}.local", False  # how http.cookiejar spells localhost
    domain = f".{domain}" if wide else domain
    return Cookie(
        version=0, name=name, value=value, port=None, port_specified=False,
        domain=domain, domain_specified=wide, domain_initial_dot=wide,
        path=path, path_specified=True, secure=secure, expires=None, discard=True,
        comment=None, comment_url=None, rest={},
    )  # fmt: skip
