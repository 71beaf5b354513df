"""What reading a document takes and gives. Both cross to a parser process."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from crawler.reading.listing import Verdict
from crawler.source import AWAITS_OCR, FileLink, LeftOut, PartLink

MAX_TITLE = 1000
MOST_SCANNED_PAGES = 500  # of one file: about half an hour of OCR, which a kill would lose
CAUSES_SHOWN = 5
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL takes no NUL, and UTF-8 no surrogate


@dataclass(frozen=True)
class DocumentSelectors:
    """CSS from the source file. Each overrides detection."""

    title: str | None = None
    text: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    attachments: str | Literal[False] | None = None
    drop: str | None = None


@dataclass(frozen=True)
class DocumentText:
    title: str
    text: str | None  # None for a type that we do not read
    media_type: str
    heading: str = ""  # its main one, where it has just one
    canonical: str | None = None  # absolute, as the page names it
    links: tuple[PartLink, ...] = ()  # that may lead to more of the record
    fields: Mapping[str, Any] = field(default_factory=dict)  # texts, or lists of texts or of rows
    files: tuple[FileLink, ...] = ()
    is_scan: bool = False
    unread: str | None = None  # what of a file `text` lacks, and why
    is_challenge: bool = False
    asks_to_sign_in: bool = False
    asks_to_accept_terms: bool = False
    unmatched: tuple[str, ...] = ()  # the selectors that found nothing
    left_out: LeftOut = field(default_factory=LeftOut)

    @property
    def obstacle(self) -> Verdict | None:
        if self.is_challenge:
            return Verdict.CHALLENGE
        if self.asks_to_sign_in:
            return Verdict.SIGN_IN
        return Verdict.TERMS if self.asks_to_accept_terms else None


@dataclass(frozen=True)
class ScannedPage:
    """A page of a PDF whose words, if it has any, are in a picture."""

    within: tuple[int, ...]  # the places of the PDF in the files that hold it, outermost first
    number: int  # from 0
    typed: str  # such as a library's stamp


@dataclass
class FileText:
    """What a PDF, an office file or an archive holds."""

    media_type: str
    title: str = ""
    parts: list[str | ScannedPage] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # each names a part, and why it is not read
    is_scan: bool = False
    pages_with_files: list[int] = field(default_factory=list)  # of a PDF, pinned to them

    @property
    def scanned_pages(self) -> list[ScannedPage]:
        return [part for part in self.parts if isinstance(part, ScannedPage)]

    @property
    def text(self) -> str:
        texts = (part if isinstance(part, str) else part.typed for part in self.parts)
        return storable("\n\n".join(filter(None, texts)))

    @property
    def unread(self) -> str | None:
        """Returns what `text` lacks, in words for the user."""
        causes, pages = self.left_out[:CAUSES_SHOWN], len(self.scanned_pages)
        if more := len(self.left_out) - len(causes):
            causes.append(f"and {more:,} more")
        if pages > MOST_SCANNED_PAGES:
            causes.insert(0, f"{pages:,} scanned pages are over the limit of {MOST_SCANNED_PAGES}")
        elif pages:
            causes.insert(0, AWAITS_OCR)
        return storable("; ".join(causes)) or None


def storable(text: str) -> str:
    return _UNSTORABLE.sub("", text)
