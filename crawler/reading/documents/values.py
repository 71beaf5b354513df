"""What reading a document takes and gives. Both cross to a parser process."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from crawler.reading.listing import Verdict
from crawler.source import FileLink

MAX_TITLE = 1000


@dataclass(frozen=True)
class DocumentSelectors:
    """CSS from the source file. Each overrides detection."""

    title: str | None = None
    text: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    attachments: str | Literal[False] | None = None


@dataclass(frozen=True)
class DocumentText:
    title: str
    text: str | None  # None for a type that we do not read
    media_type: str
    heading: str = ""  # its main one, where it has just one
    canonical: str | None = None  # absolute, as the page names it
    next_link: str | None = None  # its rel=next: its own next page, or another document
    fields: Mapping[str, str | list[str]] = field(default_factory=dict)  # a list for many matches
    files: tuple[FileLink, ...] = ()
    is_scan: bool = False
    is_challenge: bool = False
    asks_to_sign_in: bool = False
    asks_to_accept_terms: bool = False
    unmatched: tuple[str, ...] = ()  # the selectors that found nothing

    @property
    def obstacle(self) -> Verdict | None:
        if self.is_challenge:
            return Verdict.CHALLENGE
        if self.asks_to_sign_in:
            return Verdict.SIGN_IN
        return Verdict.TERMS if self.asks_to_accept_terms else None
