"""Gets the rest of a record: its later pages, its tabs, what its script loads, and its files.

Each link of its pages is followed, tried or passed over, by what is known of the link's kind.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import trio

from crawler.errors import Trouble
from crawler.reading.file_types import WEB_PAGES, file_name, is_data_name
from crawler.reading.part_links.finding import links_of_response
from crawler.reading.part_links.hindrances import PASSED, SAYS_CHANGE, SIGNED_IN
from crawler.reading.part_links.page import WantedLinks
from crawler.sandbox.pool import parsed
from crawler.search.account import with_referer
from crawler.search.fetching.gathered import GatheredRecord, Way
from crawler.search.fetching.part_evidence import is_document_file
from crawler.search.fetching.part_kinds import PartKinds
from crawler.search.fetching.part_requests import PartRequests
from crawler.search.fetching.part_trials import Part, PartTrials
from crawler.search.fetching.record_names import RecordNames
from crawler.search.profile import SiteProfile
from crawler.settings.site import DocumentSettings
from crawler.source import Document, LinkShape, PartLink

MOST_PAGES = 500  # of one document
MOST_DEPTH = 3  # of a trial, such as a tab, a tab within it, and a file; a pager adds none
_FILE_ID = re.compile(r"\d{3}|\w{16}")  # too long to be a place in one record's list


class PartCollector:
    def __init__(
        self,
        profile: SiteProfile,
        settings: DocumentSettings,
        has_account: bool,
        requests: PartRequests,
    ) -> None:
        self._rules, self._requests, self._has_account = profile.parts, requests, has_account
        self._follow, self._attachments = settings.follow, settings.attachments
        self.names, self._kinds = RecordNames(profile), PartKinds(profile)
        self._trials = PartTrials(self._kinds, requests, wants_files=settings.attachments is None)
        self._trying = trio.Lock()  # so that each trial knows of the one before

    def wanted(self, url: str, asked: str = "") -> WantedLinks | None:
        """Returns which links to look for on a record's first page."""
        if self._follow is False:
            return None
        record = self.names.address(url, asked)
        calls = tuple(self._rules.calls)
        return WantedLinks(record, self._kinds.passed, self._follow, self._has_account, calls)

    def follows(self, link: PartLink) -> bool:
        """Returns whether a link is followed, by the user's choice or by what is learned so far."""
        kind = self._kinds.of(link)
        return bool(self._follow or (kind and kind.gives and self._may_follow(link)))

    def needs_turns(self, first: Document) -> bool:
        """Returns whether no other record may be opened until this one's parts have come."""
        return any(map(self._may_use_session, first.links))

    def _may_use_session(self, link: PartLink) -> bool:
        """A tab that names no record, as /case/parties.do, may show the one last opened."""
        is_named = link.is_own or any(map(str.isdecimal, link.url.split("/", 3)[-1]))
        return bool(self._follow or link.shape is LinkShape.TAB) and not (
            is_named or link.hindrance
        )

    async def complete(self, first: Document, url: str, began: float) -> Document:
        """Returns the document with its parts. `url` was asked for at the time `began`."""
        if self._follow is False or first.media_type not in WEB_PAGES:
            return first
        is_file = self._requests.is_file(url)  # a "full text" in HTML, whose tabs are its record's
        whole = first
        if (first.links or first.files) and (wanted := self.wanted(first.response.url, url)):
            whole = await self._gather(GatheredRecord(first, wanted), is_file)
        files = [file for file in whole.files if not is_data_name(file.name)]
        for file in files:
            self._requests.note_file(file.url)
        if not is_file:
            downloads = 0 if self._attachments is False else len(files)
            self._kinds.note_record(1 + len(whole.later_pages) + downloads)
        return replace(whole, parts_sought_at=began, late_part_found_at=self._rules.found_late_at)

    def reread(self, first: Document, parts: Sequence[Part]) -> Document:
        """Returns the document that stored responses make."""
        if first.media_type not in WEB_PAGES or not (wanted := self.wanted(first.response.url)):
            return first
        record = GatheredRecord(first, wanted, list(parts))
        marked = record.marked_files
        for link in (*first.links, *(each for _, part in parts for each in part.links)):
            kind = self._kinds.of(link)
            if file_name(link.url) and link.request is None:
                is_file = bool(self._follow)  # else the page alone shows whose file it is
            else:
                is_wanted = self._attachments is None or self._follow
                is_file = bool(is_wanted and kind and kind.gives == "files")
            if link.url in marked and kind and kind.is_passed:
                record.views.add(link.url)
            elif link.url not in marked and is_file and self.follows(link):
                record.add_file(link)
        return self._finished(record)

    async def _gather(self, record: GatheredRecord, is_file: bool) -> Document:
        first = record.first
        record.add_links(first.links, ())
        while record.pending and len(record.parts) < MOST_PAGES:
            link, way = record.pending.popleft()
            if link.shape is LinkShape.PAGE or not is_file:
                await self._take(record, link, way)
        if record.pending:
            record.note_missing(f"{first.url[:200]} goes on for more than {MOST_PAGES} pages")
        return self._finished(record)

    async def _take(self, record: GatheredRecord, link: PartLink, way: Way) -> None:
        if link.url in record.marked_files:
            await self._take_marked_file(record, link)
        elif link.shape is LinkShape.SCRIPT:
            await self._take_script(record, link)
        elif link.hindrance == PASSED:
            return
        elif file_name(link.url) and link.request is None:
            if self._follow:  # else the page alone has shown that it is not the record's
                record.add_file(link)
        elif self._follow or self._gives_files(record, link) is not None:
            await self._follow_link(record, link, way)
        elif len(way) < MOST_DEPTH + (link.shape is LinkShape.PAGE) and self._kinds.is_due(link):
            async with self._trying:
                is_open = self._gives_files(record, link) is None
                part = await self._trials.try_link(record, link, way) if is_open else None
            if part:
                self._keep(record, link, way, part)
            elif not is_open:
                await self._follow_link(record, link, way)

    def _finished(self, record: GatheredRecord) -> Document:
        """Files come later, when one such as /file.do?n=1 would be another record's."""
        tabs = () if self._follow else filter(self._may_use_session, record.first.links)
        by_session = any(self._gives_files(record, tab) is not None for tab in tabs)
        address = record.wanted.record
        for url in (*record.marked_files, *record.files) if by_session else ():
            link = address.address(url)
            is_static = file_name(url) and "?" not in url
            is_named = is_static or address.is_named_in(link) or _FILE_ID.search(link.words)
            if not is_named and self._attachments is not False:
                record.views.add(url)
                record.note_missing(f"{url[:200]} is a file of whichever record was opened last")
        return record.document()

    async def _take_script(self, record: GatheredRecord, link: PartLink) -> None:
        """Reads a script file, once for the site, for the calls that may fill a record's page."""
        async with self._trying:
            if self._kinds.is_due(link):
                await self._trials.try_script(link)
        if calls := tuple(self._rules.calls):
            record.wanted, page = replace(record.wanted, calls=calls), record.first.response
            record.add_links(await parsed(page, links_of_response, page, record.wanted), ())

    async def _take_marked_file(self, record: GatheredRecord, link: PartLink) -> None:
        kinds, is_data = self._kinds, is_data_name(record.marked_files[link.url].name)
        if is_data or self._follow or self._attachments is not None or not link.is_own:
            return
        if not (kind := kinds.admit(link)) or kind.gives:
            return
        is_wanted = False  # one that is tried stays, until its kind is known to be a view
        if kinds.is_due(link):
            async with self._trying:
                if kind.gives is None and kinds.is_due(link):
                    is_wanted = not kind.is_passed
                    await self._trials.try_file(record, link)
        if kind.is_passed and not is_wanted:
            record.views.add(link.url)

    def _gives_files(self, record: GatheredRecord, link: PartLink) -> bool | None:
        """None where links of its kind are not followed."""
        kind = self._kinds.of(link)
        return kind.gives == "files" if kind and kind.gives else record.presumed.get(link.kind)

    def _may_follow(self, link: PartLink) -> bool:
        """The longer label of a file is its title, and says nothing of what a click does."""
        kind = self._kinds.of(link)
        is_title = kind and kind.gives == "files" and len(link.label.split()) > 2
        return link.hindrance in (None, SIGNED_IN) or bool(
            is_title and link.hindrance == SAYS_CHANGE
        )

    async def _follow_link(self, record: GatheredRecord, link: PartLink, way: Way) -> None:
        if not self._may_follow(link):
            record.note_hindered(link)
        elif self._gives_files(record, link):
            self._add_file(record, link, way)
        else:
            wanted = replace(record.wanted, passed=self._kinds.passed)
            try:
                response, read = await self._requests.part(link, wanted, is_sure=True)
            except Trouble as trouble:
                record.note_missing(str(trouble))
                return
            if self._follow and self._kinds.admit(link):
                self._kinds.follow(link, is_document_file(read))
            if self._follow or not record.is_left_by(link, response, read):
                self._keep(record, link, way, (response, read))
            elif response.redirected:
                record.note_missing(f"{link.url[:200]} leads to {response.url[:200]}")

    def _keep(self, record: GatheredRecord, link: PartLink, way: Way, part: Part) -> None:
        if self._gives_files(record, link) or is_document_file(part[1]) or part[1].text is None:
            self._requests.keep(link.url, part)
            self._add_file(record, link, way)
            return
        if (kind := self._kinds.of(link)) and kind.gives:
            self._follow_way(record, way)
        record.add_part(link, way, *part)

    def _add_file(self, record: GatheredRecord, link: PartLink, way: Way) -> None:
        if self._attachments is None or self._follow:
            record.add_file(link)
            if link.request and link.request.method == "POST":
                posted = with_referer(link.request, record.first.response.url)
                self._requests.note_file(link.url, posted)
            self._follow_way(record, way)

    def _follow_way(self, record: GatheredRecord, way: Way) -> None:
        """A tab that leads to a part is one, however little it says itself."""
        for tab in way:
            self._kinds.follow(tab, gives_files=False)
            record.parts += filter(None, [record.unproven.pop(tab.url, None)])
