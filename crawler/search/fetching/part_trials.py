"""Tries one link of a record, and decides whether its kind leads to a part.

A kind is followed once it has brought something that is new and varies with the record, which
takes two records. On the first, the answer is kept if it is likely to be a part.
"""

from dataclasses import replace

from crawler.errors import Disallowed, Refused, Trouble, Unavailable
from crawler.messages import Response
from crawler.phrases.results import NONE
from crawler.reading.documents import DocumentText
from crawler.reading.file_types import WEB_PAGES, is_data_name
from crawler.reading.part_links.hindrances import FORM_TO_FILL, NOFOLLOW
from crawler.reading.part_links.other_pages import is_list_or_tool
from crawler.reading.script_calls import calls_that_fill
from crawler.sandbox.pool import parsed, sandboxed
from crawler.search.fetching.gathered import GatheredRecord, Way
from crawler.search.fetching.joining import own_lines
from crawler.search.fetching.part_evidence import TrialAnswer, is_document_file, words_in
from crawler.search.fetching.part_kinds import PartKinds
from crawler.search.fetching.part_requests import PartRequests
from crawler.search.profile import LinkKind
from crawler.source import LinkShape, PartLink

LINKS_TRIED = 3  # of one kind on one record, and the files that one is compared with
LONG_PART = 50  # new words, for which a link of no telling shape is kept on one record's evidence
LONGEST_NOTICE = 120  # characters: a heading and a sentence

Part = tuple[Response, DocumentText]


class PartTrials:
    def __init__(self, kinds: PartKinds, requests: PartRequests, wants_files: bool) -> None:
        self._kinds, self._requests, self._wants_files = kinds, requests, wants_files

    async def try_link(self, record: GatheredRecord, link: PartLink, way: Way) -> Part | None:
        """Returns the answer, if it is to be kept. `record.presumed` then has the link's kind."""
        kinds, is_first = self._kinds, not record.tried[link.kind]
        if (is_first and not kinds.is_due(link)) or not (kind := kinds.admit(link)):
            return None
        is_shared = not link.is_own and kinds.is_shared(link, record.first.key)
        if record.tried[link.kind] >= LINKS_TRIED or (is_shared and not is_first):
            return None
        record.tried[link.kind] += 1
        if _is_known_part(link):
            record.note_hindered(link)
            return None
        hindrance = link.hindrance
        try:
            if not (hindrance or is_shared):
                is_sure = link.shape is LinkShape.PAGE
                part = await self._requests.part(link, record.wanted, is_sure)
                if await self._is_promising(record, link, way, kind, part):
                    return part if link.kind in record.presumed else None
                if _is_empty_tab(record, link, part[1]):
                    return None
        except Trouble as trouble:
            kind.was_left, hindrance = True, _hindrance_in(trouble, link)
            is_down = link.shape is LinkShape.TAB and isinstance(trouble, Unavailable)
            if link.is_own and (is_down or link.shape is LinkShape.PAGE):
                record.note_missing(str(trouble))
                return None
        if is_first:
            kinds.note_in_vain(link, hindrance)
        return None

    async def _is_promising(
        self, record: GatheredRecord, link: PartLink, way: Way, kind: LinkKind, part: Part
    ) -> bool:
        """Returns whether the kind is followed now, or may be after the next record."""
        is_file = is_document_file(part[1])
        is_plain_file = part[1].media_type == "text/plain" and link.shape is LinkShape.FILE
        gives_files = is_file or is_plain_file
        if not (self._wants_files if gives_files else await _could_be_part(record, link, part)):
            return False
        answer = await self._weighed(record, part, among_files=gives_files)
        earlier = self._kinds.exchange(link, answer)
        if link.shape is LinkShape.TAB and _has_title_of(record, part[1]):
            link = replace(link, is_own=True)  # by another id, or by the visitor's session
            self._kinds.note_own(link)
        if link.shape is LinkShape.TAB and link.is_own and not gives_files and answer.keeps_title:
            record.unproven[link.url] = part
            record.add_links(part[1].links, (*way, link))
        if earlier:
            # Under one title for all, any page of the site would seem to name the record.
            is_named = gives_files or _is_tied(link) or answer.title != earlier.title
            if not (is_named and answer.varies_from(earlier, link.shape)):
                return False
            self._kinds.follow(link, gives_files)
        elif not answer.adds_to(TrialAnswer(), link.shape):
            return False
        elif kind.is_passed or not (is_file or _is_likely(link, answer)):
            kind.was_left = True
            return True
        elif is_file:
            self._kinds.note_lone_file(link)
        record.presumed[link.kind] = gives_files
        record.unproven.pop(link.url, None)
        return True

    async def try_file(self, record: GatheredRecord, link: PartLink) -> None:
        """Finds out whether what a page marks as its file is only an export of that page."""
        kinds = self._kinds
        if not (part := await self._requests.file(link.url)):
            if not kinds.has_answer(link):
                kinds.follow(link, gives_files=True, was_known=True)
            return
        answer, read = await self._weighed(record, part, among_files=False), part[1]
        earlier = kinds.exchange(link, answer)
        varies = earlier and answer.varies_from(earlier, LinkShape.FILE)
        if varies or not answer.may_be_a_view or answer.new_files or read.unread:
            kinds.follow(link, gives_files=True, was_known=True)
        else:
            kinds.note_in_vain(link)

    async def try_script(self, link: PartLink) -> None:
        if not self._kinds.admit(link):
            return
        try:
            script = await self._requests.script(link.url)
            self._kinds.note_calls(await sandboxed(calls_that_fill, script, link.label.split()))
        except Unavailable:
            return  # the next record asks again
        except Trouble:
            pass
        self._kinds.note_in_vain(link)

    async def _weighed(self, record: GatheredRecord, part: Part, among_files: bool) -> TrialAnswer:
        """A file is compared with the record's other files too, which are then not asked again."""
        (response, read), first = part, record.first
        held, marked = record.words, record.marked_files
        others = [url for url, file in marked.items() if not is_data_name(file.name)]
        for url in others[:LINKS_TRIED] if among_files else ():
            if url not in record.views and (other := await self._requests.file(url)):
                if other[0].sha256 == response.sha256:
                    return TrialAnswer(first.key)
                held |= words_in(other[1].text)
        answer = TrialAnswer.of(first, held, set(marked), read)
        if is_document_file(read) and (read.is_scan or not answer.may_be_a_view):
            return replace(answer, new_files=frozenset([read.text or response.sha256]))
        return answer


async def _could_be_part(record: GatheredRecord, link: PartLink, part: Part) -> bool:
    """Not a picture, another record, a list of records or a tool of the site."""
    (response, read), first = part, record.first
    if read.text is None or record.is_left_by(link, response, read):
        return False
    if read.media_type not in WEB_PAGES or link.shape is LinkShape.PAGE:
        return _is_tied(link)
    if not (_is_tied(link) or _has_title_of(record, read)):
        return False
    larger = max(first.response, response, key=lambda each: len(each.body))
    return not await parsed(larger, is_list_or_tool, first.response, response, record.wanted.record)


def _has_title_of(record: GatheredRecord, read: DocumentText) -> bool:
    return record.first.title in (read.title, read.heading)


def _is_empty_tab(record: GatheredRecord, link: PartLink, read: DocumentText) -> bool:
    """Whether it says that this record has nothing there, which shows nothing of other records."""
    said = " ".join(own_lines(read, [record.first.title, *(record.first.text or "").splitlines()]))
    is_tab = link.shape is LinkShape.TAB and (link.is_own or _has_title_of(record, read))
    is_counted = "(0)" in link.label  # a filled one is of another kind
    return is_tab and not is_counted and len(said) <= LONGEST_NOTICE and bool(NONE.search(said))


def _is_tied(link: PartLink) -> bool:
    """Whether the link itself suggests that it is about this record."""
    return link.is_own or link.shape in (LinkShape.TAB, LinkShape.CALL)


def _is_likely(link: PartLink, answer: TrialAnswer) -> bool:
    """Whether a page that adds words is a part, on the evidence of one record."""
    is_long = len(answer.new_words) >= LONG_PART and not answer.new_title
    is_tab = link.shape is LinkShape.TAB and answer.keeps_title
    return link.is_own and (is_long or is_tab or link.shape in (LinkShape.PAGE, LinkShape.CALL))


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
