"""A document to fetch, and what its hit said of it, which is stored until the page comes."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import astuple, dataclass, field
from typing import Any

from crawler.messages import Response
from crawler.reading.documents.fields import field_name
from crawler.reading.file_types import is_data_name
from crawler.reading.html import squeeze
from crawler.source import Content, Document, FileLink, Hit, Promise
from crawler.store.history import AnyRow
from crawler.store.schema import DocumentState


@dataclass
class Fetch:
    """One document to fetch, with what is known of it so far."""

    number: int
    key: str
    url: str
    title: str
    text: str
    fields: dict[str, Any] = field(default_factory=dict)
    stored: AnyRow | None = None  # where it has been fetched before
    attempts: int = 0
    word: str | None = None  # that found it, where one word did
    files: tuple[FileLink, ...] = ()  # that its hit links
    content: Content = Content.LINKED  # any other where its hit has the text, and only files lack
    results: Response | None = None  # that show a stored record again

    @classmethod
    def of(cls, row: AnyRow) -> "Fetch":
        known = None if row.state in (DocumentState.PENDING, DocumentState.FAILED) else row
        hit = row.hit or {}
        fetch = cls(row.number, row.key, row.url or "", row.title, row.text or "", stored=known)
        fetch.files = tuple(FileLink(u, name, Promise(p)) for u, name, p in hit.get("files", ()))
        fetch.content, fetch.fields = Content(hit.get("content", Content.LINKED)), hit_fields(row)
        return fetch

    @classmethod
    def of_hit(cls, number: int, hit: Hit, stored: AnyRow | None = None) -> "Fetch":
        fetch = cls(number, hit.key, hit.url or "", hit.title, hit.text, dict(hit.fields), stored)
        fetch.files, fetch.content = hit.files, hit.content
        return fetch

    def as_record(self) -> Document:
        sent = self.results or Response(self.url, 200, {}, b"")
        said = self.title, self.text, "", self.fields
        return Document(self.url, self.key, *said, sent, self.files, content=self.content)

    def links_with(self, page: Document) -> tuple[FileLink, ...]:
        return self.files + page.files


def needs_fetch(hit: Hit) -> bool:
    is_text = (not is_data_name(link.name) for link in hit.files)
    return hit.content is Content.LINKED or any(is_text)


def said_by_hit(
    title: str, fields: Mapping[str, Any], files: Iterable[FileLink], content: Content
) -> dict[str, Any]:
    """A record's fields are the document's own, so they are not stored twice."""
    said: dict[str, Any] = {"title": title, "files": list(map(astuple, files))}
    return said | ({"fields": fields} if content is Content.LINKED else {"content": content})


def joined_fields(
    of_hit: Mapping[str, Any], of_page: Mapping[str, Any], chosen: Container[str]
) -> dict[str, Any]:
    """Returns both, less a page's `case_no` that only repeats its hit's `Case No.`.

    The hit's name stays, since keys and a register's walk go by it. So do those that are `chosen`.
    """
    said = {(field_name(name), squeeze(v)) for name, v in of_hit.items() if isinstance(v, str)}
    return dict(of_hit) | {
        name: value
        for name, value in of_page.items()
        if name in of_hit
        or name in chosen
        or not isinstance(value, str)
        or (name, value) not in said
    }


def hit_fields(row: AnyRow) -> dict[str, Any]:
    """Format 1 did not keep them apart from the page's."""
    return dict((row.hit or {}).get("fields", row.fields) or {})
