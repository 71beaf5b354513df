"""The parameters of a request, wherever it keeps them: URL, form body or JSON body."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, quote_plus, unquote_plus

from crawler.messages import Request
from crawler.reading.data import leaves

_PART = re.compile(r'name="([^"]*)"\r\n\r\n(.*?)\r\n--', re.DOTALL)


def body_kind(request: Request) -> str | None:
    """One of json, urlencoded, multipart and xml."""
    declared = next((v for n, v in request.headers.items() if n.lower() == "content-type"), "")
    kinds = ("json", "urlencoded", "multipart", "xml") if request.body is not None else ()
    return next((kind for kind in kinds if kind in declared.partition(";")[0].lower()), None)


def parameters(request: Request, charset: str = "utf-8") -> dict[str, str]:
    """A JSON body's are named by their dotted paths."""
    found = _decoded(request.url.partition("#")[0].partition("?")[2], charset)
    match body_kind(request):
        case "urlencoded":
            found |= _decoded(request.body or "", charset)
        case "multipart":
            found |= dict(_PART.findall(request.body or ""))
        case "json":
            data = json.loads(request.body or "")
            found |= {".".join(keys): str(value) for keys, value in leaves(data) if keys}
    return found


def with_parameters(request: Request, values: Mapping[str, Any], charset: str = "utf-8") -> Request:
    """Changes these and leaves every other byte alone. None removes one."""
    if not values:
        return request
    path, _, query = request.url.partition("#")[0].partition("?")
    kind, body = body_kind(request), request.body
    present = _decoded(query, charset)
    in_url = {n: v for n, v in values.items() if n in present or kind in (None, "xml")}
    if in_body := {name: value for name, value in values.items() if name not in in_url}:
        if kind == "json":
            body = _edit_json(body or "", in_body)
        elif kind == "multipart":
            body = _edit_multipart(body or "", in_body)
        else:
            body = _edit_pairs(body or "", in_body, charset)
    query = _edit_pairs(query, in_url, charset)
    return replace(request, url=f"{path}?{query}" if query else path, body=body)


def encoded(text: str, charset: str) -> str:
    return quote_plus(text, safe="*", encoding=charset, errors="xmlcharrefreplace")


def _decoded(pairs: str, charset: str) -> dict[str, str]:
    """The first value of each name."""
    found = dict(reversed(parse_qsl(pairs, keep_blank_values=True, encoding=charset)))
    return dict(reversed(found.items()))


def _edit_pairs(pairs: str, values: Mapping[str, Any], charset: str) -> str:
    written = [pair for pair in pairs.split("&") if pair]
    for name, value in values.items():
        names = [unquote_plus(pair.partition("=")[0], charset) for pair in written]
        place = names.index(name) if name in names else len(written)
        pair = f"{encoded(name, charset)}={encoded(str(value), charset)}"
        written[place : place + 1] = [] if value is None else [pair]
    return "&".join(written)


def _edit_json(body: str, values: Mapping[str, Any]) -> str:
    data = json.loads(body)
    for name, value in values.items() if isinstance(data, dict) else ():
        *parents, last = [name] if name in data else name.split(".")
        table = data
        for parent in parents:
            if not isinstance(table.get(parent), dict):
                table[parent] = {}
            table = table[parent]
        if value is None:
            table.pop(last, None)
        else:
            table[last] = value
    return json.dumps(data)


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
