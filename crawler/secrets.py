"""Secrets stand as markers everywhere but on the wire, so no log, error or table can hold one."""

import html
import json
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from urllib.parse import quote, quote_plus, unquote

MARKER = re.compile(r"-secret-(\w+)-", re.ASCII)

# Format 1 databases hold URLs in which only these names were taken for secrets.
FIRST_NAMES = re.compile(
    r"[\w.-]*(?:api|access|auth|secret|private|subscription|ws|user|app)[_-]?key"
    r"|[\w.-]*(?:token|secret|password|passwd)|key|auth|authorization|cookie|signature",
    re.IGNORECASE,
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SURE = re.compile(
    r"\b(pw|\w*pwd|psw|pswd|pass ?(word|wort|phrase|code)|kennwort|credentials?|jwt|bearer"
    r"|authorization|authentication)$|^x (\w+ )*auth$"
)
# These also name filters and sort orders (`session=2019`, `sort_key=date`), so the value decides.
_POSSIBLE = re.compile(
    r"key\b|token|secret|passw|sess|login|[cx]srf"
    r"|\b(o?auth[nz]?|pass|pin|sig|signature|hmac|otp|sid|tok|creds?|access|ticket|api|ak)\b"
    r"|\b(app|application|api|auth|access|client|consumer|dev|developer) ?(id|code)\b"
)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_RUN = re.compile(r"[A-Za-z0-9]{12,}")
_ORDINARY = re.compile(r"[\d:T./+-]{,10}|[a-z_. -]*|([A-Z][a-z]+[ _-]?)+|[A-Z_ -]*|.{,7}")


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

    def __len__(self) -> int:
        return len(self._values)

    def add(self, name: str, value: str) -> str:
        """Keeps a value and returns its marker."""
        self._values[name] = value
        if len(value) >= 4:
            # A value that could be a word of a document is hidden only as a parameter's value.
            wordlike = len(value) < 8 or (value.isalpha() and len(value) < 20)
            shape = rb"(?<==)%s(?!\w)" if wordlike else rb"%s"
            self._echoes += [
                (echo, re.compile(shape % re.escape(echo)), marker(name).encode())
                for echo in spellings_of(value)
            ]
            self._echoes += [
                (wide, re.compile(re.escape(wide)), in_utf16(marker(name).encode()))
                for wide in map(in_utf16, () if wordlike else spellings_of(value))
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


def in_utf16(ascii_text: bytes) -> bytes:
    """Without the outer zero, so that it fits either order of bytes."""
    return ascii_text.decode("latin-1").encode("utf-16-le")[:-1]


@lru_cache(maxsize=1024)
def spellings_of(value: str) -> frozenset[bytes]:
    """The ways in which a site may send a value back."""
    as_json = json_encoded(value)
    spellings = {value, url_encoded(value), quote(value), quote_plus(value), html.escape(value)}
    spellings |= {re.sub(r"%[0-9A-F]{2}", lambda escape: escape[0].lower(), s) for s in spellings}
    return frozenset(map(str.encode, spellings | {as_json, as_json.replace("/", "\\/")}))


def is_secret(name: str, value: str) -> bool:
    words = " ".join(_WORD.findall(name)).lower()
    if _SURE.search(words):
        return True
    return bool(_POSSIBLE.search(words)) and (
        looks_random(value) or not (" " in value or _ORDINARY.fullmatch(value))
    )


def looks_random(value: str) -> bool:
    """Whether it holds a stretch that no word, date or version number would."""
    return bool(_UUID.search(value)) or any(
        not run.isdecimal() and (len(run) >= 24 or len(re.findall(r"\d+", run)) > 1)
        for run in _RUN.findall(value)
    )
