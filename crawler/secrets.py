"""Secrets stand as markers everywhere but on the wire, so no log, error or table can hold one."""

import html
import json
import re
from collections.abc import Callable, Container, Mapping
from functools import lru_cache
from urllib.parse import quote, quote_plus, unquote

MARKER = re.compile(r"-secret-(\w+)-", re.ASCII)
OLD_VALUES = 32  # of one name, that stay hidden: enough for every request in flight to have its own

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
_REMEMBERING = re.compile(r"(?i)(?<![a-z])(last|recent|prev)|viewed")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_RUN = re.compile(r"[A-Za-z0-9]{12,}")
_ORDINARY = re.compile(r"[\d:T./+-]{,10}|[a-z_. -]*|([A-Z][a-z]+[ _-]?)+|[A-Z_ -]*|.{,7}")


def marker(name: str) -> str:
    """Text that every URL, form and JSON encoding leaves as it is."""
    return f"-secret-{name}-"


def label_of(text: str) -> str:
    """Returns it as a marker's name."""
    return re.sub(r"\W", "_", text, flags=re.ASCII)


def cookie_label(name: str) -> str:
    return label_of(f"cookie_{name}")


def url_encoded(value: str) -> str:
    return quote(value, safe="")


def json_encoded(value: str) -> str:
    return json.dumps(value)[1:-1]


class Secrets:
    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self._values: dict[str, list[str]] = {}  # by name, the latest last
        self._echoes: list[tuple[bytes, bool, bytes]] = []
        for name, value in (values or {}).items():
            self.add(name, value)

    def __len__(self) -> int:
        return len(self._values)

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def add(self, name: str, value: str) -> str:
        """Keeps a value and returns its marker, which from now on reveals this one."""
        values = self._values.setdefault(name, [])
        if values[-1:] != [value]:
            values[:] = [*(old for old in values[-OLD_VALUES:] if old != value), value]
            echoes = (e for n, all_ in self._values.items() for v in all_ for e in _echoes(n, v))
            self._echoes = sorted(echoes, key=lambda entry: -len(entry[0]))
        return marker(name)

    def add_cookie(self, name: str, value: str, is_sure: bool = False) -> None:
        """Leaves out preferences such as `theme=dark`, which pages may hold by chance."""
        value, label = value.strip('"'), cookie_label(name)
        is_key = looks_random(value) and not remembers_a_visit(name, value)
        if is_sure or is_key or is_secret(name, value):
            self.add(label, unquote(value))  # a link encodes it again
            if unquote(value) != value or f"{label}_raw" in self:
                self.add(f"{label}_raw", value)

    def reveal(
        self, text: str, encode: Callable[[str], str] = str, only: Container[str] | None = None
    ) -> str:
        def value(match: re.Match[str]) -> str:
            is_allowed = only is None or match[1].removesuffix("_raw") in only
            # Format 2 has links in which a cookie's name ends so.
            values = self._values.get(match[1]) or self._values.get(
                match[1].removesuffix("_decoded")
            )
            return encode(values[-1]) if values and is_allowed else match[0]

        return MARKER.sub(value, text) if self._values else text

    def may_be_in(self, data: bytes) -> bool:
        return any(echo in data for echo, _, _ in self._echoes)

    def is_in(self, data: bytes) -> bool:
        return self.hide_bytes(data) != data

    def hide_bytes(self, data: bytes) -> bytes:
        for echo, is_wordlike, replacement in self._echoes:
            if not is_wordlike:
                data = data.replace(echo, replacement)
            elif echo in data:
                data = re.sub(rb"(?<==)%s(?!\w)" % re.escape(echo), replacement, data)
        return data

    def hide(self, text: str) -> str:
        return self.hide_bytes(text.encode(errors="replace")).decode() if self._echoes else text


@lru_cache(maxsize=1024)
def _echoes(name: str, value: str) -> list[tuple[bytes, bool, bytes]]:
    """Returns each spelling, whether it could be a document's word, and the marker for it."""
    if len(value) < 4:
        return []
    is_wordlike = len(value) < 8 or (value.isalpha() and len(value) < 20)
    spellings, hidden = sorted(spellings_of(value)), marker(name).encode()
    wide = () if is_wordlike else spellings
    return [(echo, is_wordlike, hidden) for echo in spellings] + [
        (in_utf16(echo), False, in_utf16(hidden)) for echo in wide
    ]


def in_utf16(ascii_text: bytes) -> bytes:
    """Without the outer zero, so that it fits either order of bytes."""
    return ascii_text.decode("latin-1").encode("utf-16-le")[:-1]


def spellings_of(value: str) -> frozenset[bytes]:
    """The ways in which a site may send a value back."""
    as_json = json_encoded(value)
    spellings = {value, url_encoded(value), quote(value), quote_plus(value), html.escape(value)}
    spellings |= {re.sub(r"%[0-9A-F]{2}", lambda escape: escape[0].lower(), s) for s in spellings}
    spellings |= {as_json, as_json.replace("/", "\\/")}
    for escape in ("&#{:d};", "&#x{:X};", "&#x{:x};", "\\u{:04X}", "\\u{:04x}"):
        for signs in ("+", "/", "=", "+/="):  # of base64, which templates escape each in its way
            spellings.add(value.translate({ord(s): escape.format(ord(s)) for s in signs}))
    return frozenset(spelling.encode(errors="replace") for spelling in spellings)


def is_secret(name: str, value: str) -> bool:
    words = " ".join(_WORD.findall(name)).lower()
    if _SURE.search(words):
        return True
    return bool(_POSSIBLE.search(words)) and (
        looks_random(value) or not (" " in value or _ORDINARY.fullmatch(value))
    )


def remembers_a_visit(name: str, value: str) -> bool:
    """Whether a cookie says that it names a document, as one in a browser's export may."""
    return bool(_REMEMBERING.search(name)) and not is_secret(name, value)


def looks_random(value: str) -> bool:
    """Whether it holds a stretch that no word, date or version number would."""
    return bool(_UUID.search(value)) or any(
        not run.isdecimal() and (len(run) >= 24 or len(re.findall(r"\d+", run)) > 1)
        for run in _RUN.findall(value)
    )
