"""From a URL or a source file, and the flags beside it, to settings that are known to be valid."""

import json
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ada_url
from pydantic import ValidationError

from crawler.errors import SettingsError
from crawler.secrets import MARKER, Secrets
from crawler.settings.curl import is_curl, read_curl
from crawler.settings.explain import explain
from crawler.settings.files import read_text
from crawler.settings.secret_extraction import TYPED, SecretExtractor, read_variable
from crawler.settings.source import SourceSettings

REFRESH_FLAGS = ("max_revisits", "max_gone")
FILE_BYTES = 1 << 20
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


@dataclass(frozen=True)
class LoadedSource:
    settings: SourceSettings  # with markers where secrets were
    secrets: Secrets
    suggested_name: str  # for when the settings give none
    typed_secrets: tuple[str, ...] = ()  # the keys that hold a secret written out

    def stored(self) -> dict[str, Any]:
        return self.settings.model_dump(mode="json", by_alias=True, exclude_unset=True)


def load_source(
    target: str, flags: Mapping[str, Any] | None = None, first_names_only: bool = False
) -> LoadedSource:
    """`flags` are named as the source file's keys. They rank above it, unless they are None."""
    is_file = names_a_file(target)
    origin = target if is_file else "The target"
    written: dict[str, Any] = _read_file(Path(target)) if is_file else {"url": target}
    written = _with_copied_request({"curl": target} if is_curl(target) else written, origin)
    given = _given(flags, written)
    extractor = SecretExtractor(origin, first_names_only)
    marked = extractor.extract(_with_tidy_headers(written | given))
    if is_file:
        _anchor_paths(marked, Path(target).parent)
    settings = _validated(marked, origin, flags)
    name = Path(target).stem if is_file else _name_for(settings.url)
    return LoadedSource(settings, extractor.secrets, name, tuple(extractor.typed))


def restore_source(
    name: str, stored: Mapping[str, Any], flags: Mapping[str, Any] | None = None
) -> LoadedSource:
    """A source as the database has it, with its secrets from this process's variables."""
    variables = set(MARKER.findall(json.dumps(stored)))
    if any(variable.startswith(TYPED) for variable in variables):
        raise SettingsError(
            f"{name} was given a secret written out, which is never stored. "
            "Give its URL or source file again, best with the secret written as ${VARIABLE}"
        )
    extractor = SecretExtractor(name)
    for variable in variables:
        extractor.secrets.add(variable, read_variable(variable, name))
    given = extractor.extract(_with_tidy_headers(_given(flags, stored)))
    settings = _validated({**stored, "name": name} | given, name, flags)
    return LoadedSource(settings, extractor.secrets, name, tuple(extractor.typed))


def names_a_file(target: str) -> bool:
    with suppress(OSError):  # such as a name that is too long
        return "://" not in target and (
            target.lower().endswith((".toml", ".curl")) or Path(target).is_file()
        )
    return False


def _present(flags: Mapping[str, Any] | None) -> dict[str, Any]:
    return {key: value for key, value in (flags or {}).items() if value not in (None, [], ())}


def _given(flags: Mapping[str, Any] | None, written: Mapping[str, Any]) -> dict[str, Any]:
    given = _present(flags)
    if all(
        isinstance(w, list | tuple)
        for w in (given.get("seed_words"), written.get("seed_words", []))
    ):
        words = [*given["seed_words"], *written.get("seed_words", [])]
        given["seed_words"] = [word for at, word in enumerate(words) if word not in words[:at]]
    in_refresh = {key: given.pop(key) for key in REFRESH_FLAGS if key in given}
    if in_refresh and isinstance(table := given.get("refresh", {}), dict):
        given["refresh"] = table | in_refresh
    return {key: _merged(written.get(key), value) for key, value in given.items()}


def _merged(written: object, given: object) -> object:
    """A table that is given changes only the keys that it names."""
    if not (isinstance(written, dict) and isinstance(given, dict)):
        return given
    respelled = {str(key).lower() for key in given}  # as the name of a header may be
    kept = {k: v for k, v in written.items() if k in given or k.lower() not in respelled}
    return kept | {key: _merged(written.get(key), value) for key, value in given.items()}


def _read_file(path: Path) -> dict[str, Any]:
    text = read_text(path, FILE_BYTES)
    if is_curl(text) or path.suffix.lower() == ".curl":
        return {"curl": text}
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "Correct that line"
        if re.search("[“”‘’\u00a0]", text):
            hint = "It holds curly quotes or no-break spaces: retype them as plain ones"
        elif "'\\'" in str(error) or "hex" in str(error):
            hint = "Put text that holds a backslash in 'single quotes'"
        raise SettingsError(f"{path} is not valid TOML: {error}. {hint}") from None


def _with_copied_request(written: dict[str, Any], origin: str) -> dict[str, Any]:
    """With the keys that `curl` stands for. Those that are written beside it rank above them."""
    if "curl" not in written:
        return written
    copied = read_curl(str(written["curl"]), origin)
    return copied | {k: _merged(copied.get(k), v) for k, v in written.items() if k != "curl"}


def _with_tidy_headers(settings: dict[str, Any]) -> dict[str, Any]:
    """Without what copying adds: spaces, a name's colon, and HTTP/2's own lines such as `:path`."""
    request = settings.get("request")
    if not isinstance(request, dict) or not isinstance(request.get("headers"), dict):
        return settings
    headers = {
        name.rstrip(": \t").lstrip(): value.strip() if isinstance(value, str) else value
        for name, value in request["headers"].items()
        if not name.startswith(":")
    }
    return settings | {"request": request | {"headers": headers}}


def _anchor_paths(table: dict[str, Any], folder: Path) -> None:
    for key, value in table.items():
        if isinstance(value, dict):
            _anchor_paths(value, folder)
        elif key.endswith("_file") and isinstance(value, str):
            table[key] = str((folder / Path(value).expanduser()).absolute())


def _validated(
    marked: dict[str, Any], origin: str, flags: Mapping[str, Any] | None
) -> SourceSettings:
    try:
        settings = SourceSettings.model_validate(marked)
    except ValidationError as error:
        raise SettingsError(explain(error, SourceSettings, origin, set(_present(flags)))) from None
    for url in (settings.url, settings.sign_in.login_url):
        if url is not None and not (re.match(r"(?i)https?://", url) and ada_url.check_url(url)):
            raise SettingsError(
                f"{origin}: {url[:200]!r} is not an http or https URL. Give the address of a "
                "search page, such as https://example.org/search, or the path of a .toml file"
            )
    for name, value in settings.request.headers.items():
        if not (HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise SettingsError(f"{origin}: write the header {name!r} in plain ASCII, on one line")
    return settings


def _name_for(url: str) -> str:
    return ada_url.URL(url).hostname.removeprefix("www.")[:90]
