"""The values that the Python interface returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from typing import Any, TypeVar


@dataclass(frozen=True)
class SourceStatus:
    """Where a source stands. Shares run from 0 to 1, and are None while unknown."""

    name: str
    state: str
    stop_reason: str | None = None
    stop_detail: str | None = None
    documents: int = 0
    requests: int = 0
    coverage: float | None = None
    coverage_low: float | None = None
    coverage_high: float | None = None
    estimated_size: int | None = None
    waiting_for: str | None = None
    # What was passed over: each has `kind`, `effect`, `count`, `example` and `advice`.
    omissions: list[dict[str, Any]] = field(default_factory=list)
    # The figures of `crawler status --json`. Empty if the source was never stored.
    details: Mapping[str, Any] = field(default_factory=dict, repr=False)
    # What the latest refresh found, and the share of all the new documents that this is.
    new_documents: int | None = None
    new_share: float | None = None


@dataclass(frozen=True)
class StoredDocument:
    """A row of the view `documents`, with its files."""

    id: int
    source: str
    key: str
    url: str | None
    title: str
    text: str | None = field(repr=False)
    fields: dict[str, Any]
    content: str
    media_type: str | None
    version: int
    found_at: datetime
    changed_at: datetime
    attachments: list[dict[str, Any]] = field(default_factory=list, repr=False)


@dataclass(frozen=True)
class ChangedDocument(StoredDocument):
    """A row of the view `changes`. `change` is new, changed or gone."""

    change: str = field(kw_only=True)
    change_number: int = field(kw_only=True)


@dataclass(frozen=True)
class FieldSummary:
    """One of a source's fields. `filled` documents have it, which is `share` of them all."""

    name: str
    type: str
    filled: int
    share: float
    example: Any


@dataclass(frozen=True)
class Exported:
    count: int
    unit: str  # of `count`: document, change or response
    last_change: int  # the next export's `since`


Row = TypeVar("Row", bound=StoredDocument)


def status_of(row: Mapping[str, Any]) -> SourceStatus:
    details = _in_utc(row)
    named = {each.name: details[each.name] for each in fields(SourceStatus) if each.name in details}
    return SourceStatus(**named, details=details)


def document_of(row: Mapping[str, Any], kind: type[Row]) -> Row:
    values: dict[str, Any] = _in_utc(row) | {"fields": row["fields"] or {}}
    values["attachments"] = row["attachments"] or []
    return kind(**{each.name: values[each.name] for each in fields(kind)})


def _in_utc(row: Mapping[str, Any]) -> dict[str, Any]:
    return {k: v.replace(tzinfo=UTC) if isinstance(v, datetime) else v for k, v in row.items()}
