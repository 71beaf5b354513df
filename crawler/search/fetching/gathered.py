"""One record while its parts are gathered."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from crawler.messages import Response
from crawler.reading.documents import DocumentText
from crawler.reading.file_types import WEB_PAGES, file_name
from crawler.reading.part_links.page import WantedLinks
from crawler.search.fetching.joining import joined, own_lines
from crawler.search.fetching.part_evidence import all_words, words_in
from crawler.source import Document, FileLink, LinkShape, PartLink, Promise

OPENING = 300  # characters of a page's text, in which its title would stand

Way = tuple[PartLink, ...]  # the links that led from the first page to another


@dataclass
class GatheredRecord:
    first: Document
    wanted: WantedLinks
    parts: list[tuple[Response, DocumentText]] = field(default_factory=list)
    files: dict[str, FileLink] = field(default_factory=dict)  # that no single page marks as files
    views: set[str] = field(default_factory=set)  # files that only repeat it
    pending: deque[tuple[PartLink, Way]] = field(default_factory=deque)
    seen: set[object] = field(default_factory=set)
    tried: Counter[str] = field(default_factory=Counter)  # links, by kind
    presumed: dict[str, bool] = field(default_factory=dict)  # kinds, and whether they give files
    unproven: dict[str, tuple[Response, DocumentText]] = field(default_factory=dict)  # tabs
    missing: str | None = None

    @property
    def marked_files(self) -> dict[str, FileLink]:
        pages = (self.first.files, *(part.files for _, part in self.parts))
        return {file.url: file for files in pages for file in files}

    @cached_property
    def _first_words(self) -> set[str]:
        first = self.first
        read = DocumentText(f"{first.title} {first.url}", first.text, "", fields=first.fields)
        return all_words(read)

    @property
    def words(self) -> set[str]:
        return self._first_words.union(*(all_words(part) for _, part in self.parts))

    def add_links(self, links: Sequence[PartLink], way: Way) -> None:
        """Queues those that are new. A text's pages come before its other parts."""
        for link in links:
            name = self.wanted.record.address(link.url).values, link.request and link.request.body
            if name in self.seen:
                continue
            self.seen.add(name)
            add = self.pending.appendleft if link.shape is LinkShape.PAGE else self.pending.append
            add((link, way))

    def add_part(self, link: PartLink, way: Way, response: Response, read: DocumentText) -> None:
        if link.shape is LinkShape.PAGE or self.wanted.chosen:
            texts = [self.first.text, *(part.text for _, part in self.parts)]
            lines = [line for text in texts for line in (text or "").splitlines()]
            is_repeat = read.text in texts if self.wanted.chosen else not own_lines(read, lines)
            if is_repeat and all(file.url in self.marked_files for file in read.files):
                return  # past its last page, a site may show an earlier one again
        self.parts.append((response, read))
        is_turned = link.shape is LinkShape.PAGE or any(link.kind == each.kind for each in way)
        self.add_links(read.links, way if is_turned or self.wanted.chosen else (*way, link))

    def note_missing(self, cause: str) -> None:
        self.missing = self.missing or cause

    def note_hindered(self, link: PartLink) -> None:
        name = link.label[:40] or link.url[:200]
        self.note_missing(f"{name!r} is not followed, since {link.hindrance}")

    def is_left_by(self, link: PartLink, response: Response, read: DocumentText) -> bool:
        """Returns whether the link has led away from the record.

        From ?page=1 to ?page=2 is a step to another one, unless the title stays.
        """
        own = self.wanted.record
        landed = own.address(response.url)
        if response.redirected and not own.is_named_in(landed):
            return own.is_another_record(landed) or read.media_type in WEB_PAGES
        if link.shape is not LinkShape.PAGE or link.request or landed.shape != own.own.shape:
            return False
        shown = words_in(f"{read.title} {read.heading} {(read.text or '')[:OPENING]}")
        return any(map(str.isalpha, words_in(self.first.title) - shown))

    def add_file(self, link: PartLink) -> None:
        name = file_name(link.url) or file_name(link.label) or link.label
        self.files.setdefault(link.url, FileLink(link.url, name, Promise.FILE))

    def document(self) -> Document:
        whole = joined(self.first, self.parts)
        files = {file.url: file for file in whole.files} | self.files
        own = tuple(file for url, file in files.items() if url not in self.views)
        views = tuple(file for url, file in files.items() if url in self.views)
        return replace(whole, links=(), files=own, views=views, missing_part=self.missing)
