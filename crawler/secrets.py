"""Secrets stand as markers everywhere but on the wire, so no log, error or table can hold one."""

import html
import json
import re
from collections.abc import Callable, Mapping
from urllib.parse import quote, quote_plus, unquote

from crawler.secret_names import is_secret, looks_random

MARKER = re.compile(r"-secret-(\w+)-", re.ASCII)


def marker(name: str) -> str:
    """Text that every URL, form and JSON encoding leaves as it is."""
    return f"-secret-{name}-"


def url_encoded(value: str) -> str:
    return quote(value, safe="")


def json_encoded(value: str) -> str:
    return json.dumps(value)[1:-1]


class Secrets:
    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self._values: dict[str, str] = {}
        self._echoes: list[tuple[bytes, re.Pattern[bytes], bytes]] = []
        for name, value in (values or {}).items():
            self.add(name, value)

    def add(self, name: str, value: str) -> str:
        """Keeps a value and returns its marker."""
        self._values[name] = value
        if len(value) >= 4:
            # A value that could be a word of a document is hidden only as a parameter's value.
            wordlike = len(value) < 8 or (value.isalpha() and len(value) < 20)
            shape = rb"(?<==)%s(?!\w)" if wordlike else rb"%s"
            self._echoes += [
                (echo, re.compile(shape % re.escape(echo)), marker(name).encode())
                for echo in _spellings(value)
            ]
            self._echoes.sort(key=lambda entry: -len(entry[0]))
        return marker(name)

    def add_cookie(self, name: str, value: str) -> None:
        """Leaves out preferences such as `theme=dark`, which pages may hold by chance."""
        value, label = value.strip('"'), re.sub(r"\W", "_", f"cookie_{name}", flags=re.ASCII)
        if looks_random(value) or is_secret(name, value):
            self.add(label, value)
            if unquote(value) != value:
                self.add(f"{label}_decoded", unquote(value))

    def reveal(self, text: str, encode: Callable[[str], str] = str) -> str:
        def value(match: re.Match[str]) -> str:
            return encode(self._values[match[1]]) if match[1] in self._values else match[0]

        return MARKER.sub(value, text) if self._values else text

    def hide_bytes(self, data: bytes) -> bytes:
        for echo, pattern, replacement in self._echoes:
            if echo in data:
                data = pattern.sub(replacement, data)
        return data

    def hide(self, text: str) -> str:
        return self.hide_bytes(text.encode(errors="replace")).decode() if self._echoes else text


def _spellings(value: str) -> set[bytes]:
    """The ways in which a site may send a value back."""
    as_json = json_encoded(value)
    spellings = {value, url_encoded(value), quote(value), quote_plus(value), html.escape(value)}
    return {text.encode() for text in spellings | {as_json, as_json.replace("/", "\\/")}}
