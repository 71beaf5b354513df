"""The interface to any kind of source, and what it gives back: pages of hits, and documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any, Protocol

from crawler.messages import Request, Response
from crawler.omissions import Omission
from crawler.query import Controls, Ending, Query, Total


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


class Promise(StrEnum):
    """What a link to a document's content says that it leads to."""

    FILE = "file"  # so a web page in its place is a failure
    CONTENT = "content"  # a frame or a "full text", which may be a web page
    MAYBE = "maybe"  # a "download", which may be about something else


@dataclass(frozen=True)
class FileLink:
    url: str
    name: str = ""
    promise: Promise = Promise.FILE


class LinkShape(StrEnum):
    """What a link on a record's page looks like."""

    PAGE = "page"  # a pager's, to the next page
    TAB = "tab"
    FILE = "file"
    CALL = "call"  # what the page's script gets
    SCRIPT = "script"  # a file of code, which may make calls
    OTHER = "other"


@dataclass(frozen=True)
class PartLink:
    """A link, a button or a call that may lead to more of its record."""

    url: str
    kind: str  # the same for the like link of every record
    label: str = ""
    shape: LinkShape = LinkShape.OTHER
    is_own: bool = True  # it names its record, or is a button among the record's content
    hindrance: str | None = None  # why it must not be tried
    request: Request | None = None  # of a button


class FileState(StrEnum):
    READ = "read"
    SCAN = "scan"  # pictures of pages, with no text
    UNREADABLE = "unreadable"  # a text in a format that we do not read
    RECORDED = "recorded"  # data, a picture or a film, which is not downloaded
    COPY = "copy"  # of the document, or of another of its files
    FAILED = "failed"


UNREAD = (FileState.SCAN, FileState.UNREADABLE)  # they have a text, and gave none
AWAITS_OCR = "its scanned pages have not been read"  # begins `unread` where OCR can read them


@dataclass(frozen=True)
class Attachment:
    """A file that belongs to a document."""

    url: str
    name: str
    state: FileState
    media_type: str | None = None
    bytes: int | None = None
    sha256: str | None = None
    text: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    error: str | None = None
    ocr: str | None = None  # Tesseract's languages, where it has read the scanned pages
    unread: str | None = None  # what of the file `text` lacks, and why
    response: Response | None = field(default=None, compare=False)  # where it has just come

    @property
    def is_unopened_archive(self) -> bool:
        is_unopened = self.state is FileState.RECORDED and self.sha256 is None
        return is_unopened and self.media_type == "application/zip"

    @property
    def awaits_ocr(self) -> bool:
        return (self.unread or "").startswith(AWAITS_OCR)

    @property
    def is_unconfirmed(self) -> bool:
        """Whether it stays as it was stored, since its last check failed."""
        return self.error is not None and self.state is not FileState.FAILED


@dataclass(frozen=True)
class Hit:
    key: str  # the record's id, else its URL less the parts that do not name the document
    url: str | None
    title: str
    text: str
    content: Content
    fields: Mapping[str, Any] = field(default_factory=dict)  # JSON
    key_kind: KeyKind = KeyKind.LINK
    files: tuple[FileLink, ...] = ()
    modified: datetime | None = None  # in UTC, by a listing's word
    other_keys: tuple[str, ...] = field(default=(), compare=False)  # that it may be stored under
    keyed_as: "Hit | None" = field(default=None, compare=False)  # as stored keys may have read it


def can_be_fetched(url: str | None) -> bool:
    """A script draws what follows #/ or #!, and the server sends the same page for all of them."""
    return bool(url) and "#/" not in str(url) and "#!" not in str(url)


ROW_MARK = "#crawler-row="  # in a document's URL, between a page of results and a row of it


def opens_from_list(url: str | None) -> bool:
    """Whether it names a row of results, whose page must be fetched before the next search."""
    return ROW_MARK in (url or "")


@dataclass(frozen=True)
class ResultPage:
    hits: tuple[Hit, ...]  # the harvest finds out whether two with one key are one document
    total: Total | None
    ending: Ending
    cursor: str | None  # where `ending` is MORE: all that a later process needs for the next page
    response: Response
    unexplained: str | None = None  # the site's words, where a rejection does not blame the query
    deleted: tuple[str, ...] = ()  # the keys of documents that a listing says are deleted


@dataclass(frozen=True)
class LeftOut:
    """What was left out of a page, since comparing pages showed it to be no document's own."""

    text: str = ""
    changing: int = 0  # of its characters, those that another fetch may show otherwise
    lacks_usual_part: bool = False  # that the compared pages all had

    def has(self, said: str) -> bool:
        return "".join(said.split()) in self._letters

    @cached_property
    def _letters(self) -> str:
        return "".join(self.text.split())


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
    files: tuple[FileLink, ...] = ()
    is_scan: bool = False
    unread: str | None = None  # these two as for an attachment, where the document is a file
    ocr: str | None = None
    links: tuple[PartLink, ...] = ()  # of its first page, until its parts are gathered
    later_pages: tuple[Response, ...] = ()  # its other parts: pages, tabs and answers to calls
    missing_part: str | None = None  # why one could not be had
    views: tuple[FileLink, ...] = ()  # files that only repeat its page, such as an export
    # Seconds since 1970: when its fetch began, and when the source last found a kind of part that
    # earlier documents may have had too.
    parts_sought_at: float | None = None
    late_part_found_at: float = 0
    left_out: LeftOut = field(default_factory=LeftOut)
    # The harvest fills in the rest.
    attachments: tuple[Attachment, ...] = ()
    attachments_changed: bool = False
    attachments_differ: bool = False  # from their stored rows, if only in an address or an error
    content: Content = Content.LINKED  # any other for a record, whose response is a page of results

    @property
    def whole_text(self) -> str:
        """With that of its files."""
        return "\n".join(filter(None, [self.text, *(file.text for file in self.attachments)]))

    @property
    def awaits_ocr(self) -> bool:
        return any(file.awaits_ocr for file in self.attachments)

    @property
    def has_unread_file(self) -> bool:
        """Whether the text of a file is not read, in whole or in part."""
        return any(file.state in UNREAD or file.unread for file in self.attachments)

    @property
    def lacks_a_file(self) -> bool:
        """Whether one has failed, or a part, or its text is only in files that give none."""
        states = {file.state for file in self.attachments}
        gives_none = states.intersection(UNREAD) and FileState.READ not in states
        return FileState.FAILED in states or bool(gives_none or self.missing_part)


class NoDocument(StrEnum):
    UNCHANGED = "unchanged"  # 304 to a conditional request
    GONE = "gone"  # 404 or 410


@dataclass(frozen=True)
class PageSample:
    """A document's first page, to compare with others."""

    body: bytes
    content_type: str
    url: str
    title: str = ""  # of its hit
    keys: tuple[str, ...] = ()  # the addresses that lead to it, less their noise
    again: bytes | None = None  # the body of a second fetch


class PageComparer(Protocol):
    """Learns the layout by which a source reads its documents' pages."""

    @property
    def compared_pages(self) -> int:
        """The most that one comparison has had."""

    async def compare_pages(self, samples: Sequence[PageSample], titles: Sequence[str]) -> bool:
        """Returns whether pages are now read in a new way. `titles` are of any known documents."""


class Source(Protocol):
    """All that a harvest knows of a source, once it is open."""

    @property
    def opening_pages(self) -> Sequence[tuple[Query, int, ResultPage]]:
        """The pages that were read to open it, each with its query and number."""

    @property
    def controls(self) -> Controls:
        """The ways in which a query can be narrowed, and whether pages can be skipped."""

    @property
    def comparer(self) -> PageComparer:
        """What it learns is part of `saved()`."""

    @property
    def page_size(self) -> int:
        """The hits on a full page, as far as is known."""

    @property
    def revision(self) -> int:
        """Changes whenever `saved()` would."""

    def saved(self) -> dict[str, Any]:
        """What was learned, as JSON from which a later process can open it again."""

    def findings(self) -> dict[str, Any]:
        """What was learned, in words for the user."""

    def omissions(self) -> Sequence[Omission]:
        """What the site offers and no query or fetch of this source reaches. Keep it cheap."""

    def source_file(self, given: Mapping[str, Any]) -> str:
        """The user's settings and what was learned, as the text of a source file."""

    def seed_words(self) -> tuple[str, ...]:
        """Words to begin with, likeliest first."""

    def dictionary(self) -> tuple[str, ...]:
        """The words of its language, commonest first."""

    def function_words(self) -> tuple[str, ...]:
        """The few dozen commonest words of its language, commonest first."""

    def foreign_words(self) -> tuple[str, ...]:
        """Words that would find documents in other languages."""

    def key_of_link(self, url: str) -> str:
        """The key of the document that a link leads to."""

    async def page(self, query: Query, number: int, cursor: str | None) -> ResultPage:
        """Hits, a recognised "nothing found" or a rejection. Anything else raises Trouble."""

    async def fetch_document(
        self, url: str, etag: str | None = None, modified: str | None = None, known_title: str = ""
    ) -> Document | NoDocument:
        """Fetches and reads a document. An answer that is not the document raises Trouble."""

    async def read_document(
        self, response: Response, known_title: str = "", later_pages: Sequence[Response] = ()
    ) -> Document:
        """Reads an answer that is already at hand, and sends nothing."""

    async def read_hits(self, response: Response) -> Sequence[tuple[str, Hit]]:
        """Reads a stored page of results under today's settings. Each hit has its earlier key."""
