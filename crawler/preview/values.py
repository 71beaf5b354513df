"""What a preview shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crawler.messages import Response
from crawler.preview.copies.values import PageCopy, Reading, Within
from crawler.store.overview import Status


@dataclass(frozen=True)
class ShownRow:
    """A document as the view `documents` has it, with its files."""

    key: str
    url: str | None
    title: str
    text: str | None
    fields: Mapping[str, Any]
    content: str
    error: str | None
    files: Sequence[Mapping[str, Any]]


@dataclass
class SampledDocument:
    row: ShownRow
    responses: Sequence[Response]  # that it is read from; for a record, a page of results
    is_record: bool
    stored: ShownRow | None = None  # where the settings now give `row` in its place
    is_unreadable: bool = False  # under those settings, so that `reparse` would leave it

    @property
    def reading(self) -> Reading:
        row = self.row
        followed = [each["url"] for each in row.files] + [r.url for r in self.responses[1:]]
        return Reading(row.title, row.text or "", row.fields, followed)


@dataclass(frozen=True)
class ShownResponse:
    url: str
    copy: PageCopy | None
    note: str = ""


@dataclass(frozen=True)
class ShownHit:
    url: str | None
    reading: Reading


@dataclass
class Preview:
    status: Status
    is_stored: bool
    rate: float
    target: float
    documents: list[SampledDocument]
    results: Response | None  # a page of hits
    fewest: int  # documents that the site has been seen to have
    requests_for_one: float  # document, on average
    page_size: int = 0
    troubles: list[str] = field(default_factory=list)
    hits: list[ShownHit] = field(default_factory=list)
    shown_results: ShownResponse | None = None
    shown: list[list[ShownResponse]] = field(default_factory=list)  # for each document
    # What each selector gives on each sample: a list of values for each.
    checks: dict[Within, dict[str, list[list[str]]]] = field(default_factory=dict)
    file: str | None = None  # the path of its source file, if it has one
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def file_name(self) -> str:
        return Path(self.file or f"{self.status['name']}.toml").name
