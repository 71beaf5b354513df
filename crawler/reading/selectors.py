"""The two languages in which a part of a response is named: CSS and JMESPath."""

import json
import re
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

_PLAIN_KEY = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_ATTRIBUTE = re.compile(r"(.*?)\s*::attr\(([\w:.-]+)\)", re.DOTALL)


def split_attribute(selector: str) -> tuple[str, str | None]:
    """`a::attr(href)` names an attribute of `a`, and `::attr(id)` one of the hit itself."""
    found = _ATTRIBUTE.fullmatch(selector)
    return (found[1] or "*", found[2]) if found else (selector, None)


def label_in(selector: str) -> str | None:
    """`::label(Year)` names the value that a document's page shows under that label."""
    found = re.fullmatch(r"::label\((.*\w.*)\)", selector.strip())
    return found[1] if found else None


def is_css(selector: str) -> bool:
    try:
        LexborHTMLParser("<p>").css(split_attribute(selector)[0])
    except (SelectolaxError, ValueError):
        return False
    return bool(selector.strip())


def is_jmespath(path: str) -> bool:
    try:
        jmespath.compile(path)
    except (JMESPathError, RecursionError):
        return False
    return True


def path_to(*keys: str) -> str:
    """The JMESPath that follows these keys."""
    return ".".join(key if _PLAIN_KEY.fullmatch(key) else json.dumps(key) for key in keys) or "@"


def value_at(path: str | None, data: Any) -> Any:
    """What a JMESPath selects, or None."""
    if path is None:
        return None
    if isinstance(data, dict) and _PLAIN_KEY.fullmatch(path):  # the usual case, 20 times faster
        return data.get(path)
    try:
        return jmespath.search(path, data)
    except JMESPathError:  # a function met a value of another type
        return None
