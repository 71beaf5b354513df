"""Gets the rest of a record: its later pages, its tabs, what its script loads, and its files.

A kind of link is tried on the first records that have it, and followed for every record once it
has brought something that is new and varies with the record.
"""

from collections import Counter, deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import trio

from crawler.errors import Disallowed, Refused, Trouble, Unavailable
from crawler.messages import Request, Response
from crawler.reading.documents import DocumentText
from crawler.reading.file_types import WEB_PAGES, file_name, is_data_name
from crawler.reading.part_links import FORM_TO_FILL, NOFOLLOW, PASSED, WantedLinks, is_about_more
from crawler.sandbox.pool import parsed
from crawler.search.account import with_referer
from crawler.search.fetching.joining import joined, own_lines
from crawler.search.fetching.part_evidence import TrialAnswer, all_words, is_document_file, words_in
from crawler.search.fetching.part_kinds import PartKinds, RecordNames
from crawler.search.profile import SiteProfile
from crawler.settings.site import DocumentSettings
from crawler.source import Document, FileLink, LinkShape, PartLink, Promise

MOST_PAGES = 500  # of one document
MOST_DEPTH = 3  # such as a tab, a tab within it, and a file; a pager adds none
LINKS_TRIED = 3  # of one kind on one record, and the files that one is compared with
LONG_PART = 50  # new words, for which a link of no telling shape is kept on one record's evidence
KEPT_ANSWERS, KEPT_FILES = 32, 800  # for the eight records in flight

Value = TypeVar("Value")
Answer = tuple[Response, DocumentText | None]
Get = Callable[[Request, WantedLinks | None, bool], Awaitable[Answer]]  # True: a known part
Check = Callable[[str, Response, DocumentText], None]


@dataclass
class _Record:
    """One record while its parts are gathered."""

    first: Document
    wanted: WantedLinks
    parts: list[tuple[Response, DocumentText]] = field(default_factory=list)
    files: dict[str, FileLink] = field(default_factory=dict)  # that no single page marks as files
    views: set[str] = field(default_factory=set)  # files that only repeat it
    pending: deque[tuple[PartLink, tuple[PartLink, ...]]] = field(default_factory=deque)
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

    def add_links(self, links: Sequence[PartLink], way: tuple[PartLink, ...]) -> None:
        """`way` is the links that led to their page. A text's pages come before its other parts."""
        for link in links:
            name = self.wanted.record.address(link.url).values, link.request and link.request.body
            if name in self.seen or len(way) >= MOST_DEPTH + (link.shape is LinkShape.PAGE):
                continue
            self.seen.add(name)
            add = self.pending.appendleft if link.shape is LinkShape.PAGE else self.pending.append
            add((link, way))

    def add_part(
        self, link: PartLink, way: tuple[PartLink, ...], response: Response, read: DocumentText
    ) -> None:
        earlier = [self.first.text, *(part.text for _, part in self.parts)]
        if link.shape is LinkShape.PAGE or self.wanted.chosen:
            lines = [line for text in earlier for line in (text or "").splitlines()]
            if not own_lines(read, lines) and link.shape is LinkShape.PAGE:
                return  # past its last page, a site may show an earlier one again
            if not own_lines(read, lines) and read.text in earlier and not read.files:
                return
        self.parts.append((response, read))
        is_turned = link.shape is LinkShape.PAGE or any(link.kind == each.kind for each in way)
        self.add_links(read.links, way if is_turned or self.wanted.chosen else (*way, link))

    def add_file(self, link: PartLink) -> None:
        name = file_name(link.url) or file_name(link.label) or link.label
        self.files.setdefault(link.url, FileLink(link.url, name, Promise.FILE))

    def document(self) -> Document:
        whole = joined(self.first, self.parts)
        files = {file.url: file for file in whole.files} | self.files
        own = tuple(file for url, file in files.items() if url not in self.views)
        views = tuple(file for url, file in files.items() if url in self.views)
        return replace(whole, files=own, views=views, missing_part=self.missing)


class PartCollector:
    def __init__(
        self,
        profile: SiteProfile,
        settings: DocumentSettings,
        has_account: bool,
        get: Get,
        check: Check,
    ) -> None:
        self._rules, self._get, self._check = profile.parts, get, check
        self.names, self._kinds = RecordNames(profile), PartKinds(profile)
        self._follow, self._finds_files = settings.follow, settings.attachments
        self._has_account = has_account
        self._trying = trio.Lock()  # so that each trial knows of the one before
        self._answers: dict[str, Answer | Trouble] = {}  # files that a trial has downloaded
        self._files: dict[str, Request | None] = {}  # of recent records; a button's has a request

    def wanted(self, url: str, asked: str = "") -> WantedLinks | None:
        """Returns which links to look for on a record's first page."""
        if self._follow is False:
            return None
        record = self.names.address(url, asked)
        return WantedLinks(record, self._kinds.passed, self._follow, self._has_account)

    def request_for(self, url: str) -> Request | None:
        """Returns what to send for a file that a button gives."""
        return self._files.get(url)

    def answer_for(self, url: str) -> Answer | None:
        """Returns, once, a file that has just been tried. Raises Trouble if that failed."""
        answer = self._answers.pop(url, None)
        if isinstance(answer, Trouble):
            raise answer
        return answer

    async def complete(self, first: Document, url: str, began: float) -> Document:
        """Returns the document with its parts. `url` was asked for at the time `began`."""
        if first.media_type not in WEB_PAGES or not (
            wanted := self.wanted(first.response.url, url)
        ):
            return first
        record = _Record(first, wanted)
        is_file = url in self._files  # such as a "full text" in HTML, whose tabs are its record's
        pages = [link for link in first.links if link.shape is LinkShape.PAGE]
        record.add_links(pages if is_file else first.links, ())
        while record.pending and len(record.parts) < MOST_PAGES:
            link, way = record.pending.popleft()
            if link.shape is LinkShape.PAGE or not is_file:
                await self._take(record, link, way)
        if len(record.parts) >= MOST_PAGES and record.pending:
            record.missing = f"{first.url[:200]} goes on for more than {MOST_PAGES} pages"
        whole = replace(record.document(), links=(), parts_sought_at=began)
        for file in whole.files:
            _remember(self._files, file.url, self._files.get(file.url), KEPT_FILES)
        if not is_file:
            files = sum(not is_data_name(file.name) for file in whole.files)
            self._kinds.note_record(
                1 + len(record.parts) + files * (self._finds_files is not False)
            )
        return replace(whole, late_part_found_at=self._rules.found_late_at)

    def reread(self, first: Document, parts: Sequence[tuple[Response, DocumentText]]) -> Document:
        """Returns the document that stored responses make."""
        if not (wanted := self.wanted(first.response.url)):
            return first
        record = _Record(first, wanted, list(parts))
        marked = record.marked_files
        for link in (*first.links, *(each for _, part in parts for each in part.links)):
            kind = self._kinds.of(link)
            if link.url in marked:
                record.views.update([link.url] * bool(kind and kind.is_passed))
            elif kind and kind.gives == "files" and self._may_follow(link):
                record.add_file(link)
        return replace(record.document(), links=())

    async def _take(self, record: _Record, link: PartLink, way: tuple[PartLink, ...]) -> None:
        if link.url in record.marked_files:
            await self._test_marked_file(record, link)
        elif link.hindrance == PASSED:
            return
        elif self._follow and link.shape is LinkShape.FILE:
            record.add_file(link)
        elif file_name(link.url) and link.request is None:
            return  # whose file it is, the page alone has shown
        elif (gives_files := self._gives_files(record, link)) is not None or self._follow:
            await self._follow_link(record, link, way, bool(gives_files))
        elif self._kinds.is_due(link):
            async with self._trying:
                if self._gives_files(record, link) is None:
                    await self._try(record, link, way)
                    return
            await self._take(record, link, way)

    def _gives_files(self, record: _Record, link: PartLink) -> bool | None:
        """None where links of its kind are not followed."""
        kind = self._kinds.of(link)
        return kind.gives == "files" if kind and kind.gives else record.presumed.get(link.kind)

    def _may_follow(self, link: PartLink) -> bool:
        """The longer label of a file is its title, and says nothing of what a click does."""
        kind = self._kinds.of(link)
        is_title = kind and kind.gives == "files" and len(link.label.split()) > 2
        return not link.hindrance or bool(is_title and link.request is None)

    async def _follow_link(
        self, record: _Record, link: PartLink, way: tuple[PartLink, ...], gives_files: bool
    ) -> None:
        if not self._may_follow(link):
            self._note_hindered(record, link)
            return
        if gives_files:
            self._add_file(record, link, way)
            return
        try:
            response, read = await self._answer(record, link)
        except Trouble as trouble:
            record.missing = record.missing or str(trouble)
            return
        is_file = is_document_file(read) or read.text is None
        if self._follow and self._kinds.admit(link):
            self._kinds.follow(link, is_file)
        if is_file:
            _remember(self._answers, link.url, (response, read), KEPT_ANSWERS)
            self._add_file(record, link, way)
        elif self._follow or not self._is_next_record(record, link, response, read):
            self._follow_way(record, () if link.kind in record.presumed else way)
            record.add_part(link, way, response, read)

    def _add_file(self, record: _Record, link: PartLink, way: tuple[PartLink, ...]) -> None:
        if self._finds_files is None:
            record.add_file(link)
            posted = link.request if link.request and link.request.method == "POST" else None
            request = posted and with_referer(posted, record.first.response.url)
            _remember(self._files, link.url, request, KEPT_FILES)
            self._follow_way(record, way)

    def _follow_way(self, record: _Record, way: tuple[PartLink, ...]) -> None:
        """A tab that leads to a part is one, however little it says itself."""
        for tab in way:
            self._kinds.follow(tab, gives_files=False)
            record.parts += filter(None, [record.unproven.pop(tab.url, None)])

    async def _answer(self, record: _Record, link: PartLink) -> tuple[Response, DocumentText]:
        """Raises Trouble for anything but what the link offers."""
        request = with_referer(link.request or Request(link.url), record.first.response.url)
        # A file is often kept on another host, and its link says that it is one.
        may_leave = link.shape is LinkShape.FILE or self._follow
        wanted = replace(record.wanted, passed=self._kinds.passed)
        is_sure = link.shape is LinkShape.PAGE or self._gives_files(record, link) is not None
        request = replace(request, stays_on_site=not may_leave)
        response, read = await self._get(request, wanted, is_sure or bool(self._follow))
        if read is None:
            raise Trouble(f"{request.url[:200]} answers with status {response.status}", response)
        self._check(request.url, response, read)
        if link.shape is LinkShape.PAGE and not response.body.strip():
            raise Trouble(f"{request.url[:200]} answers with nothing", response)
        return response, read

    async def _try(self, record: _Record, link: PartLink, way: tuple[PartLink, ...]) -> None:
        kinds, is_first = self._kinds, not record.tried[link.kind]
        if (is_first and not kinds.is_due(link)) or not (kind := kinds.admit(link)):
            return
        is_shared = not link.is_own and kinds.is_shared(link, record.first.key)
        if record.tried[link.kind] >= LINKS_TRIED or (is_shared and not is_first):
            return
        record.tried[link.kind] += 1
        hindrance, is_in_vain = link.hindrance, True
        if hindrance:
            self._note_hindered(record, link)
            is_in_vain = record.missing is None or not _is_known_part(link)
        elif not is_shared:
            try:
                is_in_vain = not await self._weigh(record, link, way)
            except Trouble as trouble:
                is_tab_down = link.shape is LinkShape.TAB and isinstance(trouble, Unavailable)
                if is_tab_down or link.shape is LinkShape.PAGE:
                    record.missing, is_in_vain = record.missing or str(trouble), False
                kind.was_left = True
                hindrance = _hindrance_in(trouble, link)
        if is_in_vain and is_first and kind.gives is None:
            kinds.note_in_vain(link, hindrance)

    def _note_hindered(self, record: _Record, link: PartLink) -> None:
        if _is_known_part(link) or self._gives_files(record, link) is not None:
            cause = f"{link.label[:40] or link.url[:200]!r} is not followed, since {link.hindrance}"
            record.missing = record.missing or cause

    async def _weigh(self, record: _Record, link: PartLink, way: tuple[PartLink, ...]) -> bool:
        """Tries the link, and returns whether its kind is followed now, or soon may be."""
        response, read = await self._answer(record, link)
        is_file = is_document_file(read)
        gives_files = is_file or (read.media_type == "text/plain" and link.shape is LinkShape.FILE)
        if gives_files:
            _remember(self._answers, link.url, (response, read), KEPT_ANSWERS)
        if (gives_files and self._finds_files is not None) or not (
            gives_files or await self._could_be_part(record, link, response, read)
        ):
            return False
        sample = await self._sample(record, response, read, among_files=gives_files)
        kind, earlier = self._rules.kinds[link.kind], self._kinds.exchange(link, sample)
        if link.shape is LinkShape.TAB and link.is_own and not gives_files and _keeps_title(sample):
            record.unproven[link.url] = response, read
            record.add_links(read.links, (*way, link))
        if earlier:
            is_named = link.is_own or gives_files or sample.title != earlier.title
            if not (is_named and sample.varies_from(earlier, link.shape)):
                return False
            self._kinds.follow(link, gives_files)
        elif not sample.adds_to(TrialAnswer(), link.shape):
            return False
        elif kind.is_passed or not (is_file or _is_likely(link, sample)):
            kind.was_left = True
            return True
        record.presumed[link.kind] = gives_files
        record.unproven.pop(link.url, None)
        if gives_files:
            self._add_file(record, link, way)
        else:
            record.add_part(link, way, response, read)
        return True

    async def _could_be_part(
        self, record: _Record, link: PartLink, response: Response, read: DocumentText
    ) -> bool:
        """Not a picture, another record, a list of records or a tool of the site."""
        first = record.first
        if read.text is None or self._is_next_record(record, link, response, read):
            return False
        if read.media_type not in WEB_PAGES or link.shape is LinkShape.PAGE:
            return link.is_own
        if not (link.is_own or first.title in (read.title, read.heading)):
            return False
        larger = max(first.response, response, key=lambda each: len(each.body))
        return not await parsed(
            larger, is_about_more, first.response, response, record.wanted.record
        )

    def _is_next_record(
        self, record: _Record, link: PartLink, response: Response, read: DocumentText
    ) -> bool:
        """From ?page=1 to ?page=2 is a step to another record, unless the title stays."""
        own = record.wanted.record
        landed = own.address(response.url)
        if response.redirected and not own.is_named_in(landed):
            return own.is_another_record(landed) or read.media_type in WEB_PAGES
        if link.shape is not LinkShape.PAGE or link.request or landed.shape != own.own.shape:
            return False
        title = filter(str.isalpha, words_in(record.first.title))
        return not words_in(f"{read.title} {read.heading} {(read.text or '')[:300]}") >= set(title)

    async def _sample(
        self, record: _Record, response: Response, read: DocumentText, among_files: bool
    ) -> TrialAnswer:
        """A file is compared with the record's other files too, which are then not asked again."""
        first, held, marked = record.first, record.words, record.marked_files
        others = [url for url, file in marked.items() if not is_data_name(file.name)]
        for url in others[:LINKS_TRIED] if among_files else ():
            if url not in record.views and (other := await self._download(url)):
                if other[0].sha256 == response.sha256:
                    return TrialAnswer(first.key)
                held |= words_in(other[1].text if other[1] else "")
        sample = TrialAnswer.of(first.key, first.title, held, set(marked), read)
        if is_document_file(read) and (read.is_scan or not sample.is_mostly_held):
            return replace(sample, new_files=frozenset([read.text or response.sha256]))
        return sample

    async def _download(self, url: str) -> Answer | None:
        """Returns a file, and keeps it or its failure for the harvest, which asks for it next."""
        if url not in self._answers:
            try:
                found: Answer | Trouble = await self._get(Request(url), None, True)
            except Trouble as trouble:
                found = trouble
            _remember(self._answers, url, found, KEPT_ANSWERS)
        answer = self._answers[url]
        return None if isinstance(answer, Trouble) else answer

    async def _test_marked_file(self, record: _Record, link: PartLink) -> None:
        """Finds out whether what looks like the record's file is only an export of its page."""
        kinds = self._kinds
        is_data = is_data_name(record.marked_files[link.url].name)
        if is_data or self._follow or self._finds_files is not None or not link.is_own:
            return
        if not (kind := kinds.admit(link)) or kind.gives:
            return
        if kinds.is_due(link):
            async with self._trying:
                if kind.gives is None and kinds.is_due(link):
                    was_passed = kind.is_passed
                    await self._compare_with_page(record, link)
                    if not was_passed:
                        return
        if kind.is_passed:
            record.views.add(link.url)

    async def _compare_with_page(self, record: _Record, link: PartLink) -> None:
        if not (answer := await self._download(link.url)) or (read := answer[1]) is None:
            return
        with suppress(Trouble):
            self._check(link.url, answer[0], read)
            sample = await self._sample(record, answer[0], read, among_files=False)
            earlier = self._kinds.exchange(link, sample)
            varies = earlier and sample.varies_from(earlier, LinkShape.FILE)
            if varies or not sample.is_mostly_held or sample.new_files or read.unread:
                self._kinds.follow(link, gives_files=True, was_known=True)
            else:
                self._kinds.note_in_vain(link)


def _is_likely(link: PartLink, sample: TrialAnswer) -> bool:
    """Whether a page that adds words is a part, on the evidence of one record."""
    if link.shape in (LinkShape.PAGE, LinkShape.CALL):
        return True
    is_long = len(sample.new_words) >= LONG_PART and not sample.new_title
    return link.is_own and (is_long or (link.shape is LinkShape.TAB and _keeps_title(sample)))


def _keeps_title(sample: TrialAnswer) -> bool:
    return len(sample.new_title) <= max(1, len(words_in(sample.title)) / 2)


def _is_known_part(link: PartLink) -> bool:
    """Whether a link that may not be tried plainly leads to more."""
    is_locked_file = link.shape is LinkShape.FILE and link.hindrance == FORM_TO_FILL
    is_closed_page = link.shape is LinkShape.PAGE and link.hindrance == NOFOLLOW
    return link.is_own and (is_locked_file or is_closed_page)


def _hindrance_in(trouble: Trouble, link: PartLink) -> str | None:
    """Returns why a trial showed nothing, unless the link just leads nowhere."""
    if isinstance(trouble, Disallowed):
        return "robots.txt forbids it"
    if isinstance(trouble, Refused):
        return "it leads to another site, or past one of our limits"
    is_gone = trouble.response is not None and trouble.response.status in (404, 410)
    return None if is_gone or link.shape is LinkShape.OTHER else "it fails, or needs an account"


def _remember(recent: dict[str, Value], url: str, value: Value, most: int) -> None:
    recent.pop(url, None)
    recent[url] = value
    if len(recent) > most:
        del recent[next(iter(recent))]
