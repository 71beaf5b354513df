"""A request with a place for the query."""

import json
import re
from dataclasses import dataclass, field
from html import escape
from urllib.parse import quote

from crawler.messages import Request
from crawler.search.parameters import body_kind, encoded, parameters, with_parameters

QUERY = "{query}"
STAND_IN = "0query0here0"  # no encoding changes it

_PLACE = re.compile(r"\{(query|page|offset)\}")


@dataclass(frozen=True)
class Template:
    """`url` and `body` may hold {query}, and {page} or {offset}."""

    url: str
    method: str = "GET"
    body: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    charset: str = "utf-8"

    @classmethod
    def of(cls, request: Request, charset: str) -> "Template":
        """From a request for STAND_IN."""
        url = request.url.replace(STAND_IN, QUERY)
        body = request.body and request.body.replace(STAND_IN, QUERY)
        return cls(url, request.method, body, dict(request.headers), charset)

    def holds(self, place: str) -> bool:
        return place in self.url or place in (self.body or "")

    @property
    def query_fields(self) -> list[str]:
        named = parameters(self.fill(STAND_IN), self.charset)
        return [name for name, value in named.items() if STAND_IN in value]

    def fill(self, text: str | None, position: int = 0) -> Request:
        """With None for `text`, the query's parameter is left out."""
        if text is None:
            return with_parameters(
                self.fill("", position), dict.fromkeys(self.query_fields), self.charset
            )

        def put(template: str, query: str) -> str:
            return _PLACE.sub(lambda at: query if at[1] == "query" else str(position), template)

        path, mark, search = self.url.partition("#")[0].partition("?")
        in_path = quote(text, safe="", encoding=self.charset, errors="xmlcharrefreplace")
        url = put(path, in_path) + mark + put(search, encoded(text, self.charset))
        body = self.body and put(self.body, self._for_body(text))
        return Request(url, self.method, body, self.headers)

    def _for_body(self, text: str) -> str:
        match body_kind(Request(self.url, self.method, self.body, self.headers)):
            case "json":
                return json.dumps(text)[1:-1]
            case "urlencoded":
                return encoded(text, self.charset)
            case "xml":
                return escape(text)
        return text
