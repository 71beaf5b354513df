"""Reads a request that a browser copied as cURL into the keys of a source file. Nothing is run."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from crawler.errors import SettingsError
from crawler.settings.secret_extraction import VARIABLE

_COMMAND = re.compile(r"\s*(\$ )?curl(\.exe)?\s+(?![\s=])")
_POSIX_PART = re.compile(
    r"""\$'(?P<escaped>(?:\\.|[^'\\])*)'|'(?P<plain>[^']*)'|"(?P<quoted>(?:\\.|[^"\\])*)"|"""
    r"""(?P<gap>(?:\s|\\ *\n|\\$)+)|\\?(?P<bare>(?<=\\).|[^'"])""",
    re.DOTALL,
)
_CMD_PART = re.compile(r'"(?P<cmd>(?:\\.|""|[^"\\])*)"|(?P<gap>\s+)|(?P<bare>[^"])', re.DOTALL)
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|([0-7]{1,3})|(.))", re.DOTALL)

_BODY = ("-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--json")
_HEADERS = {"-b": "Cookie", "--cookie": "Cookie", "-e": "Referer", "--referer": "Referer"}
_WITH_A_VALUE = (
    *_BODY,
    *_HEADERS,
    *("-H", "--header", "-X", "--request", "-u", "--user", "--url", "-A", "--user-agent"),
)
_NO_MATTER = re.compile(
    r"--(compressed|globoff|insecure|location|silent|path-as-is|http[\d.]+)|-[gkLsSiv]+|;"
)
# They say that the request comes from that browser, or belong to that one request.
_BROWSERS_OWN = re.compile(
    r"user-agent|sec-.*|host|authority|priority|dnt|pragma|cache-control|upgrade-insecure-requests"
    r"|alt-used|x-client-data|x-browser-.*|traceparent|tracestate|sentry-trace|baggage|proxy-.*",
    re.IGNORECASE,
)


def is_curl(text: str) -> bool:
    return bool(_COMMAND.match(text))


def read_curl(command: str, origin: str) -> dict[str, Any]:
    """No error quotes the command, since any part of it may be a secret."""
    try:
        settings = _settings(list(_options(_words(command))))
        # A page could have put one there, to be sent the value of that variable.
        if VARIABLE.search(unquote(settings["url"].rpartition("@")[0]) + str(settings)):
            raise ValueError("names a ${VARIABLE}, which only the keys of a source file may do")
        return settings
    except ValueError as error:
        raise SettingsError(
            f"{origin}: the cURL command {error}. In the browser's developer tools, choose "
            "Copy as cURL on the one request that returns the results"
        ) from None


def _settings(options: list[tuple[str, str]]) -> dict[str, Any]:
    urls = [value for name, value in options if name == "--url"]
    if len(urls) != 1:
        raise ValueError("must have exactly one URL")
    settings: dict[str, Any] = {"url": re.sub(r"\\([\[\]{}])", r"\1", urls[0])}
    headers: dict[str, str] = {}
    bodies, method = [], ""
    for name, value in options:
        if name in ("-H", "--header"):
            header, _, text = value.partition(":")
            headers[header.removesuffix(";")] = text.strip()
        elif name in _HEADERS:
            headers[_HEADERS[name]] = value
        elif name in _BODY:
            bodies.append(value)
        elif name in ("-X", "--request"):
            method = value.upper()
        elif name in ("-u", "--user"):
            user, _, password = value.partition(":")
            settings["sign_in"] = {"username": user, "password": password}
    if method not in ("", "GET", "POST"):
        raise ValueError("is neither a GET nor a POST")
    request: dict[str, Any] = {}
    if bodies or method == "POST":
        body = "&".join(bodies)
        is_multipart = body.startswith("--")  # cmd loses its carriage returns
        request["body"] = re.sub(r"\r?\n", "\r\n", body) if is_multipart else body
    if kept := {n: text for n, text in headers.items() if text and not _BROWSERS_OWN.fullmatch(n)}:
        request["headers"] = kept
    return settings | ({"request": request} if request else {})


def _options(words: list[str]) -> Iterator[tuple[str, str]]:
    rest = iter(words)
    for word in rest:
        name, value = (word[:2], word[2:]) if word[:2] in _WITH_A_VALUE else (word, "")
        if name in _WITH_A_VALUE:
            value = value or next(rest, "")
            if name in _BODY and name != "--data-raw" and value.startswith("@"):
                raise ValueError("takes its body from a file")
            yield name, value
        elif word.startswith("-") and not _NO_MATTER.fullmatch(word):
            option = re.split(r"(?<=^-\w)|[^\w-]", word)[0]
            raise ValueError(f"has the option {option[:30]}, which is not read")
        elif not _NO_MATTER.fullmatch(word):
            yield "--url", word


def _words(command: str) -> list[str]:
    """The arguments, as a POSIX shell or Windows' cmd and curl.exe together would split them."""
    if not (start := _COMMAND.match(command)):
        raise ValueError("must begin with curl")
    text = command[start.end() :].replace("\r\n", "\n").strip()
    if "\xa0" in start[0]:  # it came through a mail or a chat, which changed its spaces
        text = text.replace("\xa0", " ")
    has_carets = re.match(r'(--url )?\^"', text) or re.search(r'" \^\n|\^%\^', text)
    is_cmd = has_carets or (text.startswith('"') and not re.search(r"\\\n|-\w+ \$?'", text))
    if is_cmd:
        text = re.sub(r'"\^\n{1,2}"', "\n", text)
    if has_carets:
        text = re.sub(r"(?s)\^(?:\n(\n)?|(.))", lambda found: found[1] or found[2] or "", text)
    words: list[list[str]] = [[]]
    at = 0
    while at < len(text):
        if not (part := (_CMD_PART if is_cmd else _POSIX_PART).match(text, at)):
            raise ValueError("has a quote that is not closed")
        kind, at = part.lastgroup or "", part.end()
        if kind == "gap":
            words.append([])
        else:
            words[-1].append(_unquoted(kind, part[kind]))
    return ["".join(parts) for parts in words if parts]


def _unquoted(kind: str, text: str) -> str:
    if kind == "escaped":  # browsers write a character beyond U+FFFF as two escapes
        pairs = _ESCAPE.sub(_unescaped, text).encode("utf-16", "surrogatepass")
        return pairs.decode("utf-16", "replace")
    if kind == "quoted":
        return re.sub(r'\\([\\"$`])', r"\1", text)
    if kind == "cmd":
        return re.sub(r'\\([\\"$`])|"(")', lambda found: found[1] or found[2], text)
    return text


def _unescaped(found: re.Match[str]) -> str:
    if letter := found[4]:
        return {"n": "\n", "r": "\r", "t": "\t"}.get(letter, letter)
    return chr(int(found[3], 8) if found[3] else int(found[1] or found[2], 16))
