"""JSON and XML responses as plain data, so that one reader serves both."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any, Literal

from lxml import etree

from crawler.errors import Refused
from crawler.messages import Response
from crawler.reading.xml import parse_xml, xhtml_text

MAX_DEPTH = 100
# Storing a record copies it twice, and all of that must fit in the memory allowed for a page.
MAX_JSON_MEGABYTES = 160
_CONTAINER_BYTES, _VALUE_BYTES = 184, 60  # a small dict, and a short string with its place
_LEAST_AMOUNT = 1e6  # below it, a 17th digit is eleven places past the point, and is noise

Format = Literal["html", "json", "xml"]
Keys = tuple[str, ...]

_XML_START = re.compile(rb"<\?xml|<(rss|feed|rdf:RDF|(\w+:)?searchRetrieveResponse)\b")
_HTML_START = re.compile(rb"<!doctype html|<html", re.IGNORECASE)
# Solr's XML names a value by an attribute, and its type by the tag.
_TYPE_TAGS = frozenset({"str", "int", "long", "float", "double", "bool", "date", "arr", "lst"})


def format_of(response: Response) -> Format:
    """Goes by the body, since many APIs send the wrong Content-Type."""
    start = response.body[:1024].removeprefix(b"\xef\xbb\xbf").lstrip()
    if start[:1] in (b"{", b"["):
        return "json"
    if _HTML_START.search(start):
        return "html"
    declared = response.content_type.partition(";")[0].strip().endswith("xml")
    return "xml" if declared or _XML_START.match(start) else "html"


def parse_data(response: Response) -> Any:
    """None where the body is neither JSON nor XML."""
    return _parse_xml(response.body) if format_of(response) == "xml" else _parse_json(response.body)


def leaves(data: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Everything that can be reached through objects alone and is not itself an object."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield from leaves(value, (*keys, key))
    else:
        yield keys, data


def flattened(fields: Mapping[str, Any] | None) -> Iterator[tuple[str, Any]]:
    """Returns each value under its path, such as `address.city`.

    Where two would share one, the name that has a point of its own is quoted: `"a.b"`.
    """
    found = list(leaves(dict(fields or {})))
    paths = {".".join(keys): value for keys, value in found}
    if len(paths) < len(found):
        paths = {}
        for keys, value in sorted(found, key=lambda leaf: -len(leaf[0])):
            path = ".".join(keys)
            while path in paths:
                path = f'"{path}"'
            paths[path] = value
    return iter(paths.items())


def exact_number(text: str) -> float | str:
    """Returns a JSON number as a float, or as it is written where a float would lose digits."""
    number = float(text)
    if repr(number) == text:
        return number
    # Some encoders write every float with 17 digits: 0.10000000000000001 is their 0.1.
    spellings = [repr(number), *[f"{number:.17g}"] * (abs(number) < _LEAST_AMOUNT)]
    with suppress(InvalidOperation):
        if Decimal(text) in map(Decimal, spellings):
            return number
    return text


def strings(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for value in data.values() if isinstance(data, dict) else data:
            yield from strings(value)


def squeezed(name: str) -> str:
    """One spelling for nextPage, next_page and NEXT-PAGE."""
    return re.sub(r"[\W_]", "", name).lower()


def _parse_json(body: bytes) -> Any:
    too_deep = Refused(f"the JSON is nested over {MAX_DEPTH} levels deep")
    try:
        # NaN and Infinity are not JSON, and no database would store them.
        data = json.loads(
            body, strict=False, parse_constant=lambda _: None, parse_float=exact_number
        )
    except RecursionError:
        raise too_deep from None
    except ValueError:
        return None
    level, size = [data] if isinstance(data, dict | list) else [], 0
    for _ in range(MAX_DEPTH + 1):
        size += _CONTAINER_BYTES * len(level) + _VALUE_BYTES * sum(map(len, level))
        if size > MAX_JSON_MEGABYTES << 20:
            raise Refused(f"the JSON's values would take over {MAX_JSON_MEGABYTES} MB")
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return data
    raise too_deep


def _parse_xml(body: bytes) -> Any:
    root = parse_xml(body)
    return None if root is None else {_local(root.tag): _element(root, 1)}


def _local(name: object) -> str:
    return str(name).rpartition("}")[2]


def _element(element: etree._Element, depth: int) -> Any:
    """Text where that is all there is; else an object, in which a repeated name holds a list."""
    if depth > MAX_DEPTH:
        raise Refused(f"the XML is nested over {MAX_DEPTH} levels deep")
    children = [child for child in element if isinstance(child.tag, str)]
    mixed = (element.text or "").strip() or any((child.tail or "").strip() for child in children)
    if element.get("type") == "xhtml":
        return xhtml_text(element)
    if mixed:
        return "".join(map(str, element.itertext())).strip()
    if _local(element.tag) == "arr":
        return [_element(child, depth + 1) for child in children]
    named: dict[str, list[Any]] = {_local(name): [value] for name, value in element.attrib.items()}
    for child in children:
        name = _local(child.tag)
        if name == "link" and child.get("href"):  # Atom
            relation = child.get("rel", "alternate")
            name = "link" if relation == "alternate" else f"link_{relation}"
            named.setdefault(name, []).append(child.get("href"))
        else:
            name = child.get("name", name) if name in _TYPE_TAGS else name
            named.setdefault(name, []).append(_element(child, depth + 1))
    return {name: found[0] if len(found) == 1 else found for name, found in named.items()} or ""
