"""Gives a document its files from the database alone, for `reparse`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from crawler.harvest.attachments import (
    attachment_of,
    failed,
    held_files,
    linked_files,
    own_rows,
    unlinked_files,
    with_attachments,
    with_stored_ocr,
)
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.documents import key_hash
from crawler.harvest.state.fetch import Fetch
from crawler.harvest.stored_files import (
    is_itself,
    is_worse,
    successors,
    unless_read_before,
    with_kept,
)
from crawler.messages import HIDDEN_COOKIE
from crawler.reading.file_types import FILES
from crawler.source import Attachment, Document, FileLink, FileState, Promise
from crawler.store import responses
from crawler.store.history import AnyRow
from crawler.store.versions import files_in

UNFETCHED = "it has not been downloaded yet"


class FileRereader:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self.not_found = 0  # documents that keep their files, since the settings find none

    async def complete(self, fetch: Fetch, page: Document, earlier: Sequence[AnyRow]) -> Document:
        """Returns the page with its files. Only other settings choose other files."""
        crawl, held = self._crawl, await held_files(self._crawl, fetch)
        page = with_stored_ocr(fetch, page, held)
        if fetch.stored and fetch.stored.read_under == crawl.originals.read_under:
            others = [file for file in held if not is_itself(file, page)]
            files = own_rows(page) + [await self._as_stored(file, page) for file in others]
        else:
            files = await self._chosen(fetch, page, held, [files_in(each) for each in earlier])
        return with_attachments(page, files, held)

    async def _chosen(
        self,
        fetch: Fetch,
        page: Document,
        held: Sequence[Attachment],
        earlier: list[Sequence[Attachment]],
    ) -> list[Attachment]:
        """A file that its page had ceased to give is not the settings' to drop, or to find."""
        crawl, ever = self._crawl, [file for files in earlier for file in files if file.sha256]
        files = await linked_files(crawl, fetch, page, held, partial(self._get, fetch, ever))
        last = held or next(filter(None, earlier), ())
        unlinked = unlinked_files(crawl, fetch, page, last, files)
        kept = {at: file for at, file in unlinked.items() if file.error or (held and not files)}
        self.not_found += not files and not all(file.error for file in kept.values())
        unfetched = {at: file for at, file in enumerate(files) if file.error == UNFETCHED}
        for at, place in successors(unfetched, kept):
            files[at] = kept.pop(place)
        return with_kept(files, kept)

    async def _get(
        self, fetch: Fetch, ever: Sequence[Attachment], link: FileLink, stored: Attachment | None
    ) -> Attachment:
        crawl, name_of = self._crawl, self._crawl.source.key_of_link
        name = name_of(link.url)
        file = stored or await crawl.read_committed(responses.attachment_at, key_hash(name))
        if file := file or next((each for each in ever if name_of(each.url) == name), None):
            return await self._read(link, file)
        # Before 0.3.0, a file that left its document was kept only as a response.
        for row in await crawl.read_committed(responses.downloads_of, fetch.number):
            if name_of(row.url) == name and (found := await self._document(row.sha256)):
                return attachment_of(link, found)
        return failed(link, UNFETCHED)

    async def _as_stored(self, file: Attachment, page: Document) -> Attachment:
        is_data = file.state is FileState.RECORDED and file.media_type not in FILES
        if is_data or file.sha256 == page.response.sha256:
            return file
        return await self._read(FileLink(file.url, file.name, Promise.CONTENT), file)

    async def _read(self, link: FileLink, file: Attachment) -> Attachment:
        found = await self._document(file.sha256) if file.sha256 else None
        if found is None:
            return file
        read = unless_read_before(attachment_of(link, found), file)
        if is_worse(read, file) or HIDDEN_COOKIE in (read.text or ""):
            return file
        said = replace(file, state=read.state, text=read.text, media_type=read.media_type)
        return replace(said, unread=read.unread)

    async def _document(self, sha256: str) -> Document | None:
        sent = await self._crawl.read_committed(responses.response_with, sha256)
        return await self._crawl.source.read_document(sent) if sent else None
