"""The parameters of a request, wherever it keeps them: URL, form body or JSON body.

One inside another has a dotted name. `requests.0.params.page` is `page` in the `params` of the
first of the `requests`, whether `params` is an object or a string that encodes its members.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, quote, quote_plus, unquote_plus

from crawler.messages import Request

HEADER = "header:"  # begins the name of a parameter that is sent as a header
# The names under which APIs gather parameters. Any other string is one value, whatever it holds.
WRAPPER = "params|parameters|variables|input|json|data|payload|body|request|source|options"

_PART = re.compile(r'name="([^"]*)"\r\n\r\n(.*?)\r\n--', re.DOTALL)
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_PAIRS = re.compile(r"[\w.%\[\]-]+=(?!=|$)[^&]*|([\w.%\[\]-]+=[^&]*(&|$)){2,}|query=")
_GRAPHQL = re.compile(r"\s*(query\b[^{]*)?\{\s*\w[^(]*\(\s*\w+\s*:")
_ARGUMENT = re.compile(r'(?<![$\w])(\w+)\s*:\s*("(?:[^"\\]|\\.)*"|\d+\b|null\b)')


def body_kind(request: Request) -> str | None:
    """One of ndjson, json, urlencoded, multipart and xml."""
    declared = next((v for n, v in request.headers.items() if n.lower() == "content-type"), "")
    kinds = ("ndjson", "json", "urlencoded", "multipart", "xml") if request.body is not None else ()
    kind = next((kind for kind in kinds if kind in declared.partition(";")[0].lower()), None)
    # Scripts send JSON as a form or as plain text, which spares them a preflight request.
    return "json" if kind != "ndjson" and _JSON_START.match(request.body or "") else kind


def parameters(request: Request, charset: str = "utf-8") -> dict[str, str]:
    return {name: value for name, value, _ in _parameters(request, charset)}


def twice_encoded(request: Request, charset: str) -> dict[str, str]:
    """The parameters that stand inside another's string."""
    return {name: value for name, value, is_inner in _parameters(request, charset) if is_inner}


def with_parameters(request: Request, values: Mapping[str, Any], charset: str = "utf-8") -> Request:
    """Changes these and leaves every other byte alone. None removes one."""
    if not values:
        return request
    if sent := {n.removeprefix(HEADER): str(v) for n, v in values.items() if n.startswith(HEADER)}:
        rest = {name: value for name, value in values.items() if not name.startswith(HEADER)}
        return with_parameters(replace(request, headers={**request.headers, **sent}), rest, charset)
    path, _, query = request.url.partition("#")[0].partition("?")
    kind, body = body_kind(request), request.body
    present = _decoded(query, charset)
    in_url = {
        name: value
        for name, value in values.items()
        if name in present or name.partition(".")[0] in present or kind in (None, "xml")
    }
    if in_body := {name: value for name, value in values.items() if name not in in_url}:
        if kind in ("json", "ndjson"):
            data = _edited(_json_body(body or "", kind), in_body)
            lines = (f"{json.dumps(line)}\n" for line in (data if kind == "ndjson" else ()))
            body = "".join(lines) or json.dumps(data)
        elif kind == "multipart":
            body = _edit_multipart(body or "", in_body)
        else:
            body = _edit_pairs(body or "", in_body, charset)
    query = _edit_pairs(query, in_url, charset)
    return replace(request, url=f"{path}?{query}" if query else path, body=body)


def encoded(text: str, charset: str) -> str:
    return quote_plus(text, safe="*", encoding=charset, errors="xmlcharrefreplace")


def _parameters(request: Request, charset: str) -> Iterator[tuple[str, str, bool]]:
    yield from _flattened(_decoded(request.url.partition("#")[0].partition("?")[2], charset))
    match kind := body_kind(request):
        case "urlencoded":
            yield from _flattened(_decoded(request.body or "", charset))
        case "multipart":
            yield from ((name, value, False) for name, value in _PART.findall(request.body or ""))
        case "json" | "ndjson":
            yield from _flattened(_json_body(request.body or "", kind))


def _json_body(body: str, kind: str | None) -> Any:
    return [*map(json.loads, body.strip().split("\n"))] if kind == "ndjson" else json.loads(body)


def _flattened(data: Any, at: str = "", is_inner: bool = False) -> Iterator[tuple[str, str, bool]]:
    for key, value in _members(data).items():
        if isinstance(value, dict) or _members(value):
            yield from _flattened(value, f"{at}{key}.", is_inner)
        elif inner := _encoded_in(key, value):
            yield from _flattened(inner[1], f"{at}{key}.", True)
        else:
            yield f"{at}{key}", "" if value is None else str(value), is_inner


def _members(data: Any) -> dict[str, Any]:
    """A list of words or numbers is one value."""
    if isinstance(data, list) and all(isinstance(item, dict) for item in data):
        return {str(place): item for place, item in enumerate(data)}
    return data if isinstance(data, dict) else {}


def _encoded_in(name: str, text: Any) -> tuple[str, Any] | None:
    """The encoding of a string that holds parameters, and those parameters."""
    if not isinstance(text, str):
        return None
    with suppress(ValueError, RecursionError):
        if name == "query" and _GRAPHQL.match(text):
            arguments = reversed(_ARGUMENT.findall(text))
            return "graphql", {argument: json.loads(value) for argument, value in arguments}
        if re.fullmatch(WRAPPER, name) and text.startswith("{"):
            return "json", json.loads(text)
    is_pairs = name in ("params", "parameters") and _PAIRS.fullmatch(text)
    return ("pairs", _decoded(text, "utf-8")) if is_pairs else None


def _decoded(pairs: str, charset: str) -> dict[str, str]:
    """The first value of each name."""
    found = dict(reversed(parse_qsl(pairs, keep_blank_values=True, encoding=charset)))
    return dict(reversed(found.items()))


def _edit_pairs(pairs: str, values: Mapping[str, Any], charset: str) -> str:
    written = [pair for pair in pairs.split("&") if pair]
    for name, value in values.items():
        names = [unquote_plus(pair.partition("=")[0], charset) for pair in written]
        outer, _, rest = name.partition(".")
        if name not in names and outer in names:
            text = unquote_plus(written[names.index(outer)].partition("=")[2], charset)
            if (edited := _edit_string(outer, text, rest, value)) is not None:
                name, value = outer, edited
        place = names.index(name) if name in names else len(written)
        pair = f"{encoded(name, charset)}={encoded(str(value), charset)}"
        written[place : place + 1] = [] if value is None else [pair]
    return "&".join(written)


def _edited(data: Any, values: Mapping[str, Any]) -> Any:
    """Changes JSON's data in place."""
    for name, value in values.items():
        outer, _, rest = name.partition(".")
        inner = _members(data).get(outer)
        if not isinstance(data, dict):
            _edited(inner, {rest: value} if inner is not None and rest else {})
        elif name in data or not rest:
            if value is None:
                data.pop(name, None)
            else:
                data[name] = value
        elif (text := _edit_string(outer, inner, rest, value)) is not None:
            data[outer] = text
        else:
            data[outer] = _edited(inner if _members(inner) else {}, {rest: value})
    return data


def _edit_string(outer: str, text: Any, name: str, value: Any) -> str | None:
    """None where `text` holds no parameters."""
    match _encoded_in(outer, text):
        case "json", data:
            return json.dumps(_edited(data, {name: value}), separators=(",", ":"))
        case "pairs", _:  # not every reader of such a string takes + for a space
            pairs = _edit_pairs(text, {name: value}, "utf-8")
            return pairs.replace("+", quote(" "))
        case "graphql", _:
            return _edit_graphql(text, name, value)
    return None


def _edit_graphql(text: str, name: str, value: Any) -> str:
    """A new argument goes to the first field that has any."""
    written = "" if value is None else f"{name}: {json.dumps(value, ensure_ascii=False)}"
    if found := next((each for each in _ARGUMENT.finditer(text) if each[1] == name), None):
        return text[: found.start()] + written + text[found.end() :]
    at = text.index("(", text.index("{")) + 1
    return f"{text[:at]}{written} {text[at:]}"


def _edit_multipart(body: str, values: Mapping[str, Any]) -> str:
    boundary = body.partition("\r\n")[0].removesuffix("--")
    fields = _PART.findall(body)
    pairs = [(name, values.get(name, value)) for name, value in fields]
    pairs += [(name, value) for name, value in values.items() if name not in dict(fields)]
    parts = (
        f'{boundary}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
        for name, value in pairs
        if value is not None
    )
    return f"{''.join(parts)}{boundary}--\r\n"
