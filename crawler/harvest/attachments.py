"""Gets a document's files. What is stored already is not downloaded again."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from weakref import WeakValueDictionary

import trio

from crawler.errors import Disallowed, Trouble
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.documents import key_hash
from crawler.harvest.state.fetch import Fetch
from crawler.harvest.stored_files import (
    UNLINKED,
    as_page,
    better_of,
    is_itself,
    own_row,
    successors,
    with_kept,
)
from crawler.messages import HIDDEN_COOKIE, Response
from crawler.reading.file_types import (
    BINARY_TEXTS,
    DATA,
    TEXTS,
    WEB_PAGES,
    ZIP,
    extension,
    file_name,
    is_data_name,
    is_only_a_message,
    name_in,
    type_by_name,
)
from crawler.reading.stable_text import stable_text
from crawler.source import Attachment, Document, FileLink, FileState, NoDocument, Promise
from crawler.store import responses
from crawler.store.schema import HELD, DocumentState

MOST_FILES = 100  # that are fetched for one document; a page with more is a list, not a cover
RECENT = 16  # files: twice the fetches in flight, whose documents may not be stored yet

GetFile = Callable[[FileLink, Attachment | None], Awaitable[Attachment]]
ReadScan = Callable[[Attachment, Response], Awaitable[Attachment]]


async def held_files(crawl: Crawl, fetch: Fetch) -> list[Attachment]:
    if fetch.stored is None or fetch.stored.file_characters is None:
        return []
    return await crawl.read_committed(responses.attachments_of, fetch.number)


async def linked_files(
    crawl: Crawl, fetch: Fetch, page: Document, held: Sequence[Attachment], get: GetFile
) -> list[Attachment]:
    """Returns a file for each link. `get` is given the link, and what `held` has for it."""
    name_of = crawl.source.key_of_link
    stored = {name_of(file.url): file for file in held}
    files = own_rows(page)
    asked = 0
    views = [link for link in page.views if name_of(link.url) in stored]  # what is stored stays
    for link in (_as_followed(each, held) for each in own_links(crawl, fetch, page) + views):
        before = stored.get(name_of(link.url))
        if is_data_name(link.name):
            file = Attachment(link.url, link.name, FileState.RECORDED, type_by_name(link.name))
        elif (asked := asked + 1) > MOST_FILES:
            error = f"the document has over {MOST_FILES} files. Set `attachments` under [document]"
            file = failed(link, error)
        else:
            file = await get(link, before)
        files.append(better_of(file, before))
    return files


def unlinked_files(
    crawl: Crawl,
    fetch: Fetch,
    page: Document,
    held: Sequence[Attachment],
    linked: Sequence[Attachment],
) -> dict[int, Attachment]:
    """Returns by their places the downloaded files that are still wanted, but have no link."""
    settings = crawl.settings.document
    chosen, name_of = settings.attachments, crawl.source.key_of_link
    if chosen is False or not held:
        return {}
    named = {name_of(url) for url in (fetch.url, page.url, *(f.url for f in linked)) if url}
    return {
        place: file
        for place, file in enumerate(held)
        if file.sha256 and (name := name_of(file.url)) not in named
        if chosen or not crawl.repeats.is_site_wide(name)
    }


def with_attachments(
    page: Document, found: Sequence[Attachment], held: Sequence[Attachment]
) -> Document:
    """Returns the page with its files, and with how they compare to the stored ones."""
    files: list[Attachment] = []
    for file in found:
        is_copy = file.text and file.text in (page.text, *(other.text for other in files))
        is_copy = is_copy and not file.awaits_ocr  # scans may differ in all but their stamp
        files.append(replace(file, state=FileState.COPY, text=None) if is_copy else file)
    now, before = (
        [file for file in each if not (file.state is FileState.COPY and is_itself(file, page))]
        for each in (files, held)
    )
    return replace(
        page,
        attachments=tuple(files),
        attachments_changed=len(now) != len(before) or not all(map(_says_the_same, now, before)),
        attachments_differ=files != list(held),
    )


def own_rows(page: Document) -> list[Attachment]:
    """Returns a row for a document that is a file, if there is a scan or a gap to tell of."""
    has_row = page.is_scan or page.unread or page.ocr
    return [own_row(page, attachment_of(FileLink(page.url), page))] if has_row else []


def with_stored_ocr(fetch: Fetch, page: Document, held: Sequence[Attachment]) -> Document:
    """Returns a document that is a file with its stored text, if OCR has read the same bytes."""
    own = held[0] if held and held[0].ocr and not held[0].text else None
    if not (own and fetch.stored and page.unread and own.sha256 == page.response.sha256):
        return page
    return as_page(replace(own, text=fetch.stored.text), page)


def own_links(crawl: Crawl, fetch: Fetch, page: Document) -> list[FileLink]:
    """Those of the page and of its hit, each once, less what the whole site links to."""
    settings = crawl.settings.document
    chosen, name_of = settings.attachments, crawl.source.key_of_link
    links = (
        () if chosen is False else page.files if chosen and page.files else fetch.links_with(page)
    )
    by_name = {name_of(link.url): link for link in links}
    itself = {name_of(url) for url in (fetch.url, page.url) if url} if by_name else ()
    return [
        link
        for name, link in by_name.items()
        if name not in itself and (chosen or not crawl.repeats.is_site_wide(name))
    ]


def _as_followed(link: FileLink, held: Sequence[Attachment]) -> FileLink:
    """In a stored page, a link has a marker where it had the session's id."""
    if HIDDEN_COOKIE not in link.url:
        return link
    shape = re.compile("[^&?#]+".join(map(re.escape, link.url.split(HIDDEN_COOKIE, 2))))
    return next((replace(link, url=file.url) for file in held if shape.fullmatch(file.url)), link)


def attachment_of(link: FileLink, found: Document) -> Attachment:
    response = found.response
    headers = response.headers
    name = name_in(headers) or file_name(link.name) or file_name(response.url) or link.name
    if found.is_scan:
        state = FileState.SCAN
    elif found.text is None:
        has_text = found.unread or extension(name) in TEXTS
        state = FileState.UNREADABLE if has_text else FileState.RECORDED
    else:
        is_aside = found.media_type in WEB_PAGES and link.promise is Promise.MAYBE
        state = FileState.RECORDED if is_aside or is_data_name(name) else FileState.READ
    if response.is_partial:
        stated = headers.get("content-length", "")
        size = int(stated) if stated.isdecimal() and len(stated) < 16 else None
        return Attachment(link.url, name, state, found.media_type, size, unread=found.unread)
    text, unread = (None, None) if state is FileState.RECORDED else (found.text, found.unread)
    facts = found.media_type, response.size, response.sha256, text
    validators = headers.get("etag"), headers.get("last-modified")
    return Attachment(link.url, name, state, *facts, *validators, None, found.ocr, unread, response)


def failed(link: FileLink, error: str) -> Attachment:
    return Attachment(link.url, link.name, FileState.FAILED, error=error)


class FileFetcher:
    """A file may belong to several documents, and be a document in its own right too."""

    def __init__(self, crawl: Crawl, read_scan: ReadScan) -> None:
        self._crawl, self._read_scan = crawl, read_scan
        self._recent: dict[str, Document] = {}
        self._turns: WeakValueDictionary[str, trio.Lock] = WeakValueDictionary()

    async def with_ocr(self, fetch: Fetch, page: Document) -> Document:
        """Returns a document that is a file as OCR reads it, if its stored text came from OCR."""
        held = await held_files(self._crawl, fetch) if page.unread else []
        if (page := with_stored_ocr(fetch, page, held)).ocr or not held:
            return page
        file = await self._if_changed_scan(attachment_of(FileLink(page.url), page), held)
        return as_page(file, page) if file.ocr else page

    async def _if_changed_scan(self, file: Attachment, held: Sequence[Attachment]) -> Attachment:
        """Returns it read at once if it may replace text from OCR, which must not go for none."""
        read = {each.sha256 for each in held if each.ocr}
        is_due = read and file.awaits_ocr and file.sha256 not in read
        return await self._read_scan(file, file.response) if is_due and file.response else file

    async def complete(self, fetch: Fetch, page: Document) -> Document:
        crawl = self._crawl
        is_check = fetch.stored is not None and fetch.stored.state != DocumentState.SNIPPET

        async def get(link: FileLink, stored: Attachment | None) -> Attachment:
            name = crawl.source.key_of_link(link.url)
            async with self._turns.setdefault(name, trio.Lock()):
                file = await self._get(link, name, stored, is_check)
            return await self._if_changed_scan(file, held)

        held = await held_files(crawl, fetch)
        files = await linked_files(crawl, fetch, page, held, get)
        if unlinked := unlinked_files(crawl, fetch, page, held, files):
            files = await self._with_unlinked(fetch, files, held, unlinked)
        for file in files:
            if file.is_unconfirmed:
                cause = f"{file.url[:200]} stays as it was stored: {file.error}"
                crawl.note_trouble("file", Trouble(cause))
        return with_attachments(page, files, held)

    async def _with_unlinked(
        self,
        fetch: Fetch,
        files: list[Attachment],
        held: Sequence[Attachment],
        unlinked: dict[int, Attachment],
    ) -> list[Attachment]:
        """One with no successor leaves only on a second sign, and never as the last with text."""
        name_of = self._crawl.source.key_of_link
        known = {name_of(file.url) for file in held if file.state is not FileState.FAILED}
        new = {at: file for at, file in enumerate(files) if name_of(file.url) not in known}
        for at, place in successors(new, unlinked):
            files[at] = better_of(files[at], unlinked.pop(place))
        are_sound = any(file.text for file in files) and not any(file.error for file in files)
        is_rechosen = fetch.stored and fetch.stored.read_under != self._crawl.originals.read_under
        kept = {
            place: replace(file, error=UNLINKED)
            for place, file in unlinked.items()
            if not (are_sound and ((is_rechosen and not file.error) or await self._is_gone(file)))
        }
        return with_kept(files, kept)

    async def _is_gone(self, file: Attachment) -> bool:
        try:
            found = await self._crawl.source.fetch_document(file.url, file.etag, file.last_modified)
        except Trouble:
            return False
        return found is NoDocument.GONE

    async def as_document(self, fetch: Fetch) -> Document | NoDocument:
        """The first fetch of a document whose link names a file."""
        crawl, name = self._crawl, self._crawl.source.key_of_link(fetch.url)
        async with self._turns.setdefault(name, trio.Lock()):
            sent = self._recent[name].response if name in self._recent else None
            file = await crawl.read_committed(responses.attachment_at, key_hash(name))
            if not sent and file and file.sha256:
                sent = await crawl.read_committed(responses.response_with, file.sha256)
            if sent and sent.url == fetch.url and not fetch.attempts:
                return await crawl.source.read_document(sent, fetch.title)
            found = await crawl.source.fetch_document(fetch.url, None, None, fetch.title)
            if isinstance(found, Document) and found.media_type not in WEB_PAGES:
                self._remember(name, found)
            return found

    async def _get(
        self, link: FileLink, name: str, stored: Attachment | None, is_check: bool
    ) -> Attachment:
        if name in self._recent:
            return attachment_of(link, self._recent[name])
        crawl = self._crawl
        if stored is None or stored.state in (FileState.FAILED, FileState.COPY):
            if shared := await crawl.read(responses.attachment_at, key_hash(name)):
                return shared
            stored = None
        if stored and not (is_check or stored.error):
            return stored
        try:
            found = await self._download(link, stored)
        except Trouble as trouble:
            if isinstance(trouble, Disallowed) and extension(link.name) == "zip":
                # Sites forbid their data, and nothing suggests that this is a document.
                return Attachment(link.url, link.name, FileState.RECORDED, ZIP)
            crawl.note_trouble("file", trouble)
            return failed(link, str(trouble))
        if found is None:
            assert stored
            return replace(stored, error=None)
        self._remember(name, found)
        return attachment_of(link, found)

    def _remember(self, name: str, file: Document) -> None:
        self._recent[name] = file
        if len(self._recent) > RECENT:
            del self._recent[next(iter(self._recent))]

    async def _download(self, link: FileLink, stored: Attachment | None) -> Document | None:
        found = await self._as_held(link, stored) or await self._fetch(link.url, stored)
        if found and found.media_type in WEB_PAGES and (inner := _shown_by(link, found.files)):
            found = await self._fetch(inner.url, None)
        is_page = found and found.media_type in WEB_PAGES and _has_markup(found)
        if found and is_page and link.promise is Promise.FILE:
            raise Trouble(f"{link.url[:200]} answers with a web page, not the file", found.response)
        if found and not is_page and _lacks_the_file(link, found):
            said = f"{link.url[:200]} answers with a message or nothing, not the file"
            raise Trouble(said, found.response)
        return found

    async def _as_held(self, link: FileLink, stored: Attachment | None) -> Document | None:
        crawl = self._crawl
        number = crawl.documents.number_of(crawl.source.key_of_link(link.url))
        if stored or number is None or crawl.documents.state_of(number) not in HELD:
            return None
        sent = await crawl.read(responses.response_of_document, number)
        return await crawl.source.read_document(sent) if sent else None

    async def _fetch(self, url: str, stored: Attachment | None) -> Document | None:
        """None where the stored file still holds."""
        crawl = self._crawl
        validators = (stored.etag, stored.last_modified) if stored else (None, None)
        if stored and stored.sha256 and any(validators) and crawl.settings.keep_responses:
            was_kept = await crawl.read_committed(responses.has_response, stored.sha256)
            validators = validators if was_kept else (None, None)
        found = await crawl.source.fetch_document(url, *validators)
        if isinstance(found, Document):
            if found.missing_part:
                raise Trouble(found.missing_part)
            return found
        if found is NoDocument.UNCHANGED and stored:
            return None
        raise Trouble(f"{url[:200]} is not there (404 or 410)")


def _shown_by(link: FileLink, offered: Sequence[FileLink]) -> FileLink | None:
    """The file itself, where its link led to a preview or a viewer."""
    named = [each for each in offered if each.name == link.name]
    others = [each for each in offered if extension(each.name) not in DATA]
    is_open = not file_name(link.name) and len(others) == 1
    return named[0] if named else others[0] if is_open else None


def _lacks_the_file(link: FileLink, found: Document) -> bool:
    body = found.response.body
    if name := name_in(found.response.headers) or file_name(link.name):
        return extension(name) in BINARY_TEXTS and is_only_a_message(body)
    if link.promise is Promise.FILE:  # a tag or a record says that it is a PDF
        return is_only_a_message(body)
    return not body.strip()


def _has_markup(page: Document) -> bool:
    """A server may call plain text HTML."""
    return bool(re.search(rb"(?i)<(?:html|body|head|p|div|h1|a|br)\b", page.response.body))


def _says_the_same(one: Attachment, other: Attachment) -> bool:
    """Not its address, which may be signed, or a text's bytes, which may be stamped."""
    if (one.name, one.state) != (other.name, other.state):
        return False
    if one.state in (FileState.SCAN, FileState.UNREADABLE, FileState.RECORDED):
        return one.sha256 == other.sha256 and (one.ocr == other.ocr or one.text == other.text)
    return one.text == other.text or stable_text(one.text or "") == stable_text(other.text or "")
