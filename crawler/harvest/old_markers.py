"""Keeps the cookie markers in format 2's responses from replacing what the harvest read there."""

import json
import re
from dataclasses import replace
from typing import Any

from crawler.errors import Trouble
from crawler.messages import HIDDEN_COOKIE
from crawler.source import Document, FileLink, Hit
from crawler.store.history import AnyRow

COOKIE_CHARACTERS = 4096
_LOST = "its stored response has a marker in place of some of its text"


def as_harvested(found: Document | Hit, stored: AnyRow) -> Document | Hit:
    """Returns it with the stored values where its own differ from them only by markers.

    Raises Trouble if a marker is left, since nothing says what it stood for.
    """
    if HIDDEN_COOKIE not in json.dumps(_to_be_written(found), default=vars):
        return found
    found = replace(
        found,
        title=_restored(found.title, stored.title),
        text=_restored(found.text, stored.text),
        fields=_restored(dict(found.fields), stored.fields),
    )
    if isinstance(found, Hit) or found.media_type == "":  # a record, whose links are stored
        said = [[link.url, link.name, link.promise] for link in found.files]
        links = _restored(said, (stored.hit or {}).get("files"))
        found = replace(found, files=tuple(FileLink(*link) for link in links))
    if HIDDEN_COOKIE in json.dumps(_to_be_written(found), default=vars):
        raise Trouble(_LOST)
    return found


def _to_be_written(found: Document | Hit) -> list[Any]:
    said: list[Any] = [found.title, found.text, dict(found.fields)]
    if isinstance(found, Hit):
        return [*said, found.files]
    files = [(file.url, file.name, file.text, file.error) for file in found.attachments]
    return [*said, files, () if found.media_type else found.files]


def _restored(value: Any, held: Any) -> Any:
    """`held` is what is stored in the same place."""
    if isinstance(value, dict):
        before = held if isinstance(held, dict) else {}
        return {name: _restored(item, before.get(name)) for name, item in value.items()}
    if isinstance(value, list):
        is_alike = isinstance(held, list) and len(held) == len(value)
        return list(map(_restored, value, held if is_alike else [held] * len(value)))
    if not isinstance(value, str) or HIDDEN_COOKIE not in value:
        return value
    *inner, last = map(re.escape, value.split(HIDDEN_COOKIE))
    # Atomic groups, or a text with many markers that does not match would take for ever.
    steps = "".join(rf"(?>\S{{1,{COOKIE_CHARACTERS}}}?{part})" for part in inner[1:])
    shape = re.compile(rf"{inner[0]}{steps}\S+{last}")
    fitting = {text for text in _strings(held) if shape.fullmatch(text)}
    return fitting.pop() if len(fitting) == 1 else value


def _strings(value: Any) -> list[str]:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [value] if isinstance(value, str) else [s for item in items for s in _strings(item)]
