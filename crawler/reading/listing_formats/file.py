"""What one response of a listing holds, whatever its format."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

from crawler.reading.listing import Entry


@dataclass(frozen=True)
class ListingFile:
    entries: tuple[Entry, ...] = ()
    children: tuple[str, ...] = ()  # the URLs of the lists that it names
    next: str | Mapping[str, Any] | None = None  # a URL, or the parameters to change in this one
    total: int | None = None
    is_whole: bool = False  # by its own word, nothing is left out where no page follows
    partial: int = 0  # of the children, those that are each the full form of one entry
    deleted: tuple[str, ...] = ()  # ids
    modified: Mapping[str | None, datetime | None] = field(default_factory=dict)  # by URL
    stamps: tuple[str, ...] = ()  # OAI-PMH's, of deleted records too; empty where one is malformed
    token_life: timedelta | None = None  # for which `next` stays valid, where it says
    search_url: str | None = None  # of a search that covers the same documents
    error: str | None = None  # OAI-PMH's code and words for a refusal


def latest_moment(text: object) -> datetime | None:
    """In UTC. A date with no time of day may mean its end."""
    said = str(text).strip()
    for parse in (datetime.fromisoformat, parsedate_to_datetime) if text else ():
        with suppress(ValueError, OverflowError):
            moment = parse(said)
            moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
            return moment if ":" in said else moment + timedelta(days=1)
    return None
