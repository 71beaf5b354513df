"""Takes the secrets out of a source's settings, and leaves markers in their place."""

import os
import re
from typing import Any
from urllib.parse import unquote

from crawler.errors import SettingsError
from crawler.secrets import FIRST_NAMES, MARKER, Secrets, is_secret, looks_random

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}", re.ASCII)
PARAMETER = re.compile(r"((?:^|[?&])([\w.%\[\]-]+)=)(?=([^&#]+))")
MEMBER = re.compile(r'("([\w.-]+)"\s*:\s*")(?=([^"\\]+))')
ELEMENT = re.compile(r"(<([\w.:-]+)>)(?=([^<]+)</)")
PART = re.compile(r'(name="([^"]+)"\r\n\r\n)(?=([^\r]+))')
NAMES_A_THING = re.compile(r"(?i).*(id|version|match|type|referer|origin|host|agent)")  # a header
MAY_BE_A_BOX = re.compile(r"key|auth|signature", re.IGNORECASE)  # for a word, or an author
ORIGIN = re.compile(r"((?:[a-zA-Z][\w+.-]*://)?)(?:([^/?#]*)@)?([^/?#]*)(.*)", re.DOTALL)
TYPED = "typed_"  # begins the name of a secret that was written out instead of named


def read_variable(name: str, origin: str) -> str:
    value = os.environ.get(name, "").strip()
    if not value:
        raise SettingsError(f"{origin} needs the variable {name}. Set it with: export {name}=...")
    if not value.isprintable():
        raise SettingsError(f"{origin}: the variable {name} holds a control character. Remove it")
    return value


class SecretExtractor:
    def __init__(self, origin: str, first_names_only: bool = False) -> None:
        """`first_names_only` spells the URL as a database of format 1 has it."""
        self._origin, self._first_names_only = origin, first_names_only
        self.secrets = Secrets()
        self.typed: list[str] = []  # the keys that hold a secret written out

    def extract(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Takes the settings as they were typed, so values of a wrong type pass through."""
        marked: dict[str, Any] = self._value("", settings)
        sign_in = marked.get("sign_in", {})
        if not isinstance(sign_in, dict):
            return marked
        if isinstance(url := settings.get("url"), str) and (user := _split(url)[1]):
            name, _, password = map(unquote, user.partition(":"))
            in_url = {
                "username": self._marked(name),
                "password": self._text("sign_in.password", password),
            }
            marked["sign_in"] = sign_in = in_url | sign_in
        written = settings.get("sign_in", {}).get("username", sign_in.get("username"))
        if isinstance(written, str) and self._is_key(sign_in):
            sign_in["username"] = self._written_out("sign_in.username", self._marked(written))
        return marked

    def _is_key(self, sign_in: dict[str, Any]) -> bool:
        """Many APIs take their key as the user's name, with no password or a fixed one."""
        if sign_in.get("login_url") or self._first_names_only:
            return False
        return not sign_in.get("password") or looks_random(sign_in["username"])

    def _value(self, key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {
                name: self._value(f"{key}.{name}".lstrip("."), item) for name, item in value.items()
            }
        if isinstance(value, list):
            return [self._value(key, item) for item in value]
        return self._text(key, value) if isinstance(value, str) else value

    def _text(self, key: str, text: str) -> str:
        if key in ("url", "sign_in.login_url", "document.url"):
            scheme, _, host, rest = _split(text.strip())
            return scheme + self._in_clear(host) + self._parameters(key, self._marked(rest))
        if not key.startswith("request.") and key not in ("sign_in.password", "sign_in.token"):
            return self._in_clear(text)
        text = self._marked(text)
        if key == "request.body" or key.lower() == "request.headers.referer":
            return self._parameters(key, text)
        value = re.sub(r"(?i)^(?:Bearer|Basic|Token|ApiKey) ", "", text)
        table, _, name = key.rpartition(".")
        is_odd_header = table == "request.headers" and not NAMES_A_THING.fullmatch(name)
        if self._is_secret(name, value) or (
            is_odd_header
            and not self._first_names_only
            and " " not in value
            and looks_random(value)
        ):
            return text.removesuffix(value) + self._written_out(key, value)
        return text

    def _is_secret(self, name: str, value: str) -> bool:
        if FIRST_NAMES.fullmatch(name):
            return True
        return not self._first_names_only and "{" not in value and is_secret(name, value)

    def _in_clear(self, text: str) -> str:
        return VARIABLE.sub(lambda match: read_variable(match[1], self._origin), text)

    def _marked(self, text: str) -> str:
        return VARIABLE.sub(
            lambda match: self.secrets.add(match[1], read_variable(match[1], self._origin)), text
        )

    def _parameters(self, key: str, text: str) -> str:
        for pattern in (PARAMETER, MEMBER, *(() if self._first_names_only else (ELEMENT, PART))):
            text = self._named_values(key, text, pattern)
        return text

    def _named_values(self, key: str, text: str, pattern: re.Pattern[str]) -> str:
        """The patterns only look ahead at a value, since an ordinary one may hold further names."""
        parts, done = [], 0
        for match in pattern.finditer(text):
            name, value = match[2], unquote(match[3]) if pattern is PARAMETER else match[3]
            is_box = "{" in match[3] or (len(match[3]) < 12 and MAY_BE_A_BOX.fullmatch(name))
            if match.start() >= done and not is_box and self._is_secret(unquote(name), value):
                parts += [text[done : match.end()], self._written_out(key, value)]
                done = match.end(3)
        return "".join(parts) + text[done:]

    def _written_out(self, key: str, value: str) -> str:
        if not value or MARKER.search(value):
            return value
        self.typed.append(key)
        return self.secrets.add(f"{TYPED}{len(self.typed)}", value)


def _split(url: str) -> tuple[str, str | None, str, str]:
    """The scheme, the user's credentials, the host and the rest."""
    match = ORIGIN.fullmatch(url)
    assert match
    return match[1], match[2], match[3], match[4]
