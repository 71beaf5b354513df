"""The values that the Python interface returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from typing import Any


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


def status_of(row: Mapping[str, Any]) -> SourceStatus:
    details = _in_utc(row)
    named = {each.name: details[each.name] for each in fields(SourceStatus) if each.name in details}
    return SourceStatus(**named, details=details)


def document_of(row: Mapping[str, Any]) -> StoredDocument:
    values: dict[str, Any] = _in_utc(row) | {"fields": row["fields"] or {}}
    values["attachments"] = row["attachments"] or []
    return StoredDocument(**{each.name: values[each.name] for each in fields(StoredDocument)})


def _in_utc(row: Mapping[str, Any]) -> dict[str, Any]:
    return {k: v.replace(tzinfo=UTC) if isinstance(v, datetime) else v for k, v in row.items()}
