"""What a service says about a request, as distinct from the records and documents that it sends."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from w3lib.encoding import html_to_unicode

from crawler.messages import Response
from crawler.reading.api_errors import error_in, names_an_error

NOTICE_BYTES = 64 << 10  # an error page with its styles inline
GOOD_NOTICE_BYTES = 2 << 10  # under a good status, where every page pays for the reading
MOST_PARSED_BYTES = 4 << 20  # larger results are not parsed a second time
DEPTH = 4

_MARKUP = re.compile(r"(?is)<(script|style)\b.*?(?:</\1\s*>|\Z)|<[^<>]*>")
_XML_ERROR = re.compile(rb"<(\w+:)?error\b", re.IGNORECASE)
_JSON_OBJECT = re.compile(rb"(\xef\xbb\xbf)?\s*\{")
_NAMES_A_WAIT = re.compile(rb'"(?:[bB]ack[_-]?[oO]ff|[rR]etry[_-]?[aA]fter)')
_RECORD_KEYS = {"id", "title", "name", "text", "body", "content"}
_ABOUT_THE_REQUEST = {"meta", "metadata", "status", "header", "responseheader", "extensions"}


@dataclass(frozen=True)
class Notice:
    text: str = ""  # empty where the body holds results or a record
    is_error: bool = False  # by its status or its structure, whatever its words
    is_data: bool = False
    fields: dict[str, Any] = field(default_factory=dict)  # names in lower case, letters only


def read_notice(response: Response) -> Notice:
    body, failed = response.body, response.status >= 400
    is_short = len(body) <= (NOTICE_BYTES if failed else GOOD_NOTICE_BYTES)
    if not _JSON_OBJECT.match(body):
        if not is_short:
            return Notice(is_error=failed)
        text = visible_text(body, response.content_type)
        return Notice(text, failed or bool(_XML_ERROR.search(body)))
    if is_short or (len(body) <= MOST_PARSED_BYTES and _NAMES_A_WAIT.search(body)):
        try:
            return _from_json(json.loads(body.decode("utf-8-sig", "replace")), failed)
        except (ValueError, RecursionError):
            pass
    return Notice(is_error=failed)


def visible_text(body: bytes, content_type: str) -> str:
    """Rough, but in linear time, so it needs no sandbox."""
    markup = body.decode() if body.isascii() else html_to_unicode(content_type, body)[1]
    return " ".join(html.unescape(_MARKUP.sub(" ", markup)).split())


def _from_json(data: dict[str, Any], failed: bool) -> Notice:
    top = {_plain(name): value for name, value in data.items()}
    if not failed and top.keys() & _RECORD_KEYS:
        return Notice()
    flags = top | {"status": str(top.get("status")).lower().replace("failure", "fail")}
    is_error = failed or bool(error_in(flags, 200, levels=1))  # a deeper one may be a record's
    rest = {name: value for name, value in top.items() if not names_an_error(name)}
    lists = [value for _, value in _members(rest) if isinstance(value, list)]
    if not failed and (any(lists) if is_error else lists):  # results, if only an empty list
        about = [top[name] for name in top.keys() & _ABOUT_THE_REQUEST]
        return Notice(fields=dict(_members(about)) | top)
    fields = list(_members(top))
    if not is_error and any(name in _RECORD_KEYS for name, _ in fields):
        return Notice()
    text = " ".join(value for _, value in fields if isinstance(value, str))
    return Notice(text, is_error, is_data=True, fields=dict(fields))


def _members(data: Any, depth: int = DEPTH) -> Iterator[tuple[str, Any]]:
    if depth and isinstance(data, dict | list):
        for name, value in data.items() if isinstance(data, dict) else (("", v) for v in data):
            yield _plain(name), value
            yield from _members(value, depth - 1)


@lru_cache(maxsize=1024)  # an API repeats its names in every answer
def _plain(name: str) -> str:
    return re.sub(r"[^a-z]", "", name.lower())
