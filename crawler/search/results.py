"""What a source gives back: pages of hits, and documents."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from crawler.messages import Response
from crawler.query import Ending, Total


class Content(StrEnum):
    """Where a hit's text is."""

    INLINE = "inline"  # whole, in the hit
    LINKED = "linked"  # at its URL; the hit may have a snippet
    SNIPPET = "snippet"  # the source gives only part, and nothing to fetch


class KeyKind(StrEnum):
    """What a hit's key is made of."""

    ID = "id"
    LINK = "link"
    WORDS = "words"


@dataclass(frozen=True)
class Hit:
    key: str  # the record's id, else its URL less the parts that do not name the document
    url: str | None
    title: str
    text: str
    content: Content
    fields: Mapping[str, Any] = field(default_factory=dict)  # JSON
    key_kind: KeyKind = KeyKind.LINK


def can_be_fetched(url: str | None) -> bool:
    """A script draws what follows #/ or #!, and the server sends the same page for all of them."""
    return bool(url) and "#/" not in str(url) and "#!" not in str(url)


@dataclass(frozen=True)
class ResultPage:
    hits: tuple[Hit, ...]  # the harvest finds out whether two with one key are one document
    total: Total | None
    ending: Ending
    cursor: str | None  # where `ending` is MORE: all that a later process needs for the next page
    response: Response
    unexplained: str | None = None  # the site's words, where a rejection does not blame the query


@dataclass(frozen=True)
class Document:
    """A fetched document. `text` is None for a type that we do not read."""

    url: str  # canonical, where the page names one that can be believed
    key: str  # of that URL
    title: str
    text: str | None
    media_type: str
    fields: Mapping[str, Any]
    response: Response


class NoDocument(StrEnum):
    UNCHANGED = "unchanged"  # 304 to a conditional request
    GONE = "gone"  # 404 or 410
