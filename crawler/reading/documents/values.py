"""What reading a document takes and gives. Both cross to a worker process."""

from collections.abc import Mapping
from dataclasses import dataclass, field

MAX_TITLE = 1000


@dataclass(frozen=True)
class DocumentSelectors:
    """CSS from the source file. Each overrides detection."""

    title: str | None = None
    text: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class DocumentText:
    title: str
    text: str | None  # None for a type that we do not read
    media_type: str
    heading: str = ""  # its main one, where it has just one
    canonical: str | None = None  # absolute, as the page names it
    fields: Mapping[str, str | list[str]] = field(default_factory=dict)  # a list for many matches
    is_challenge: bool = False
    asks_to_sign_in: bool = False
    unmatched: tuple[str, ...] = ()  # the selectors that found nothing
