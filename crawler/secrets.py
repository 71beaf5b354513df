"""Secrets stand as markers everywhere but on the wire, so no log, error or table can hold one."""

import html
import json
import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from urllib.parse import quote, unquote

from crawler.spellings import BASE64_FORMS, in_utf16, pattern_for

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
_PART = re.compile(r"[\w+/-]{12,}", re.ASCII)
_MIXED_CASE = re.compile(r"(?=(.*?[a-z][A-Z]){2})(?=.*([A-Z]{2}|\d)).{20}")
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


_FORMS = {"_raw": url_encoded, "_decoded": str, **BASE64_FORMS}  # format 2 has `_decoded`


def name_and_form(label: str) -> tuple[str, Callable[[str], str]]:
    """Returns the secret that a marker is for, and what writes its value as the site did."""
    ending = next(filter(label.endswith, _FORMS), "")
    return label.removesuffix(ending), _FORMS.get(ending, str)


def cookie_values(name: str, value: str) -> dict[str, str]:
    """Returns the whole and each part that looks like a key, such as a signed id, by label."""
    label, whole = cookie_label(name), unquote(value.strip('"'))  # a link encodes it again
    parts = (p for p in _PART.findall(whole) if looks_random(p) or _MIXED_CASE.match(p))
    own = (part for part in parts if part != whole)
    return {label: whole} | {f"{label}_part{n}": part for n, part in enumerate(own, 1)}


@dataclass(frozen=True)
class _Echo:
    """One form of a value in a site's answer."""

    text: str
    label: str
    is_wordlike: bool = False  # it could be a document's word

    @cached_property
    def clue(self) -> bytes:
        """What every spelling holds. Looking for it is much faster than the pattern."""
        runs: list[str] = re.findall("[A-Za-z0-9]*", self.text)
        return max(runs, key=len).encode()

    @cached_property
    def _pattern(self) -> re.Pattern[bytes]:
        pattern = pattern_for(self.text)
        return re.compile(rb"(?<==)%s(?!\w)" % pattern if self.is_wordlike else pattern)

    @cached_property
    def _wide(self) -> list[bytes]:
        ways = (str, url_encoded, json_encoded, html.escape)
        return [] if self.is_wordlike else sorted({in_utf16(way(self.text)) for way in ways})

    def hide(self, data: bytes) -> bytes:
        for wide in self._wide if b"\0" in data else ():
            data = data.replace(wide, in_utf16(marker(self.label)))
        return self._pattern.sub(self._marker, data) if self.clue in data else data

    def _marker(self, found: re.Match[bytes]) -> bytes:
        is_encoded_twice = found[0].count(b"%25") > self.text.count("%")
        is_plain = not self.label.endswith(tuple(BASE64_FORMS))
        return marker(self.label + "_raw" * (is_encoded_twice and is_plain)).encode()


@lru_cache(maxsize=1024)
def _echoes(name: str, value: str) -> list[_Echo]:
    if len(value) < 4:
        return []
    if len(value) < 8 or (value.isalpha() and len(value) < 20):
        return [_Echo(value, name, is_wordlike=True)]
    encoded = {write(value): name + ending for ending, write in reversed(BASE64_FORMS.items())}
    return [_Echo(value, name), *(_Echo(text, label) for text, label in encoded.items())]


class Secrets:
    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self._values: dict[str, list[str]] = {}  # by name, the latest last
        self._shown: set[str] = set()
        self._echoes: list[_Echo] = []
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
            self._list_echoes()
        return marker(name)

    def show(self, names: set[str]) -> None:
        """Hides all but these from now on. Their markers are still revealed."""
        self._shown = set(names)
        self._list_echoes()

    def _list_echoes(self) -> None:
        hidden = (name for name in self._values if name not in self._shown)
        echoes = (echo for n in hidden for v in self._values[n] for echo in _echoes(n, v))
        self._echoes = sorted(echoes, key=lambda echo: -len(echo.text))

    def add_cookie(self, name: str, value: str, is_sure: bool = False) -> None:
        """Leaves out preferences such as `theme=dark`, which pages may hold by chance."""
        value = value.strip('"')
        is_key = looks_random(value) and not remembers_a_visit(name, value)
        if is_sure or is_key or is_secret(name, value):
            for label, part in cookie_values(name, value).items():
                self.add(label, part)

    def reveal(
        self, text: str, encode: Callable[[str], str] = str, only: Container[str] | None = None
    ) -> str:
        def value(match: re.Match[str]) -> str:
            name, write = (match[1], str) if match[1] in self else name_and_form(match[1])
            is_allowed = name in self and (only is None or name in only)
            return encode(write(self._values[name][-1])) if is_allowed else match[0]

        return MARKER.sub(value, text) if self._values else text

    def may_be_in(self, data: bytes) -> bool:
        return any(echo.clue in data for echo in self._echoes)

    def is_in(self, data: bytes) -> bool:
        return self.hide_bytes(data) != data

    def hide_bytes(self, data: bytes) -> bytes:
        for echo in self._echoes:
            data = echo.hide(data)
        return data

    def hide(self, text: str) -> str:
        return self.hide_bytes(text.encode(errors="replace")).decode() if self._echoes else text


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
