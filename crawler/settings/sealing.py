"""Takes the secrets out of a source's settings, and leaves markers in their place."""

import os
import re
from typing import Any
from urllib.parse import unquote

from crawler.errors import SettingsError
from crawler.secrets import MARKER, Secrets

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}", re.ASCII)
SECRET_NAME = (
    r"(?:[\w.-]*(?:api|access|auth|secret|private|subscription|ws|user|app)[_-]?key"
    r"|[\w.-]*(?:token|secret|password|passwd)|key|auth|authorization|cookie|signature)"
)
SECRET_PARAMETER = re.compile(rf"((?:^|[?&]){SECRET_NAME}=)([^&#]+)", re.IGNORECASE)
SECRET_MEMBER = re.compile(rf'("{SECRET_NAME}"\s*:\s*")([^"\\]+)', re.IGNORECASE)
MAY_BE_A_BOX = re.compile(r"\W*(key|auth|signature)\W*", re.IGNORECASE)  # for a word, or an author
ORIGIN = re.compile(r"((?:[a-zA-Z][\w+.-]*://)?)(?:([^/?#]*)@)?([^/?#]*)(.*)", re.DOTALL)
TYPED = "typed_"  # begins the name of a secret that was written out instead of named


def read_variable(name: str, origin: str) -> str:
    value = os.environ.get(name, "").strip()
    if not value:
        raise SettingsError(f"{origin} needs the variable {name}. Set it with: export {name}=...")
    if not value.isprintable():
        raise SettingsError(f"{origin}: the variable {name} holds a control character. Remove it")
    return value


class Sealer:
    def __init__(self, origin: str) -> None:
        self._origin = origin
        self.secrets = Secrets()
        self.typed: list[str] = []  # the keys that hold a secret written out

    def seal(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Takes the settings as they were typed, so values of a wrong type pass through."""
        sealed: dict[str, Any] = self._value("", settings)
        if isinstance(url := settings.get("url"), str) and (user := _split(url)[1]):
            name, _, password = user.partition(":")
            credentials = {"username": unquote(name), "password": unquote(password)}
            if isinstance(own := sealed.get("sign_in", {}), dict):
                sealed["sign_in"] = self._value("sign_in", credentials) | own
        return sealed

    def _value(self, key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {
                name: self._value(f"{key}.{name}".lstrip("."), item) for name, item in value.items()
            }
        if isinstance(value, list):
            return [self._value(key, item) for item in value]
        return self._text(key, value) if isinstance(value, str) else value

    def _text(self, key: str, text: str) -> str:
        if key in ("url", "sign_in.login_url"):
            scheme, _, host, rest = _split(text.strip())
            return scheme + self._in_clear(host) + self._parameters(key, self._marked(rest))
        if not key.startswith("request.") and key not in ("sign_in.password", "sign_in.token"):
            return self._in_clear(text)
        text = self._marked(text)
        if key == "request.body":
            return self._parameters(key, text)
        if re.fullmatch(SECRET_NAME, key.rpartition(".")[2], re.IGNORECASE):
            value = re.sub(r"(?i)^(?:Bearer|Basic|Token|ApiKey) ", "", text)
            return text.removesuffix(value) + self._written_out(key, value)
        return text

    def _in_clear(self, text: str) -> str:
        return VARIABLE.sub(lambda match: read_variable(match[1], self._origin), text)

    def _marked(self, text: str) -> str:
        return VARIABLE.sub(
            lambda match: self.secrets.add(match[1], read_variable(match[1], self._origin)), text
        )

    def _parameters(self, key: str, text: str) -> str:
        def seal(match: re.Match[str]) -> str:
            if "{" in match[2] or (len(match[2]) < 12 and MAY_BE_A_BOX.fullmatch(match[1])):
                return match[0]
            value = unquote(match[2]) if match.re is SECRET_PARAMETER else match[2]
            return match[1] + self._written_out(key, value)

        return SECRET_MEMBER.sub(seal, SECRET_PARAMETER.sub(seal, text))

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
