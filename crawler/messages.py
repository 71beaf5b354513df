"""HTTP requests and responses as plain values."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Request:
    url: str
    method: str = "GET"
    body: str | None = None  # already encoded for its Content-Type; sent as UTF-8
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Response:
    url: str  # after redirects
    status: int
    headers: Mapping[str, str]  # names in lower case, repeated values joined by commas
    body: bytes
    redirected: bool = False

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")
