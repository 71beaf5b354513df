"""Cookie files as browsers and their extensions export them."""

import json
import re
from http.cookiejar import Cookie
from typing import Any

from crawler.errors import SettingsError

_PAIR = re.compile(r"([\w!#$%&'*+.^`|~\[\]:@-]+)=([ -:<-~]*)", re.ASCII)
# Domain, subdomains, path, secure, expiry, name and value. Editors turn the tabs into other things.
_ROW = re.compile(
    r'"?(?P<domain>[\w.:\[\]-]+)"?(?P<gap>[\t;,|]| +) *"?(?P<wide>TRUE|FALSE)"?(?:(?P=gap)| +) *'
    r'"?(?P<path>/[^\s;,|"]*)"?(?:(?P=gap)| +) *"?(?P<secure>TRUE|FALSE)"?(?:(?P=gap)| +) *'
    r'(?:"[^"]*"|[\d.,E+-]*?)(?:(?P=gap)| +) *"?(?P<name>[^\s;,|"\d][^\s;,|"]*|\d+[^\s;,|"\d][^\s;,|"]*)"?'
    r"(?:(?:(?P=gap)| +)(?P<value>.*))?",
    re.IGNORECASE,
)


def read_cookies(text: str, origin: str, host: str) -> list[Cookie]:
    """Reads cookies.txt, a JSON export, or a Cookie header copied for `host`."""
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
    for cookie in cookies:
        if not _PAIR.fullmatch(f"{cookie.name}={cookie.value}"):
            raise SettingsError(
                f"{origin}: the cookie {cookie.name[:40]!r} holds characters that no cookie can. "
                "Export the file again"
            )
    return cookies


def _from_lines(text: str, origin: str, host: str) -> list[Cookie]:
    cookies: list[Cookie] = []
    for number, written in enumerate(text.split("\n"), 1):
        line = written.strip().removeprefix("#HttpOnly_")
        pairs = re.sub(r"(?i)^cookie:", "", line).strip("; ").split(";")
        if row := _ROW.fullmatch(line):
            value = (row["value"] or "").strip().rstrip(row["gap"])
            wide, secure = row["wide"].upper() == "TRUE", row["secure"].upper() == "TRUE"
            cookies.append(_cookie(row["name"], value, row["domain"], row["path"], wide, secure))
        elif line.lstrip('"').startswith("#") or not line.strip('\t;,|" '):
            continue
        elif all(found := [_PAIR.fullmatch(pair.strip()) for pair in pairs]):
            cookies += [_cookie(pair[1], pair[2], host) for pair in found if pair]
        elif cookies or re.search(r"\b(TRUE|FALSE)\b", line):  # what comes first is a title
            raise SettingsError(
                f"{origin}, line {number}: expected a cookie's domain, TRUE or FALSE, path, TRUE "
                "or FALSE, expiry, name and value, with tabs between. Export the file again"
            )
    return cookies


def _from_json(text: str, origin: str, host: str) -> list[Cookie]:
    try:
        data: Any = json.loads(text)
        return [
            _cookie(
                str(item["name"]),
                str(item["value"]),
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
        0, name, value, None, False, domain, wide, wide, path, True, secure, None, True, None, None, {}
    )  # fmt: skip
