"""Decides which of a document's stored files stay, when its page no longer gives them.

A failure is no news about a file. So it stays, with the failure as its `error`, until a file that
is no worse takes its place.
"""

from collections.abc import Sequence
from dataclasses import replace

from crawler.reading.file_types import WEB_PAGES
from crawler.source import Attachment, Content, Document, FileState

UNLINKED = "its document no longer links it"


def is_worse(found: Attachment, stored: Attachment) -> bool:
    loses_ocr = stored.ocr and stored.state is FileState.READ and found.state is FileState.SCAN
    return found.state is FileState.FAILED or bool(loses_ocr or (stored.text and not found.text))


def better_of(found: Attachment, stored: Attachment | None) -> Attachment:
    """Returns the file that was just found, or the stored one with the reason why it stays."""
    found = unless_read_before(found, stored)
    if stored is None or stored.state is FileState.FAILED or not is_worse(found, stored):
        return found
    return replace(stored, error=found.error or f"{found.url[:200]} now gives no text")


def unless_read_before(found: Attachment, stored: Attachment | None) -> Attachment:
    """Returns the file with what OCR made of the same bytes, if it has read them."""
    is_known = stored and stored.ocr and stored.sha256 == found.sha256 and not found.ocr
    return with_ocr_of(stored, found) if stored and is_known else found


def with_ocr_of(read: Attachment, file: Attachment) -> Attachment:
    return replace(file, state=read.state, text=read.text, ocr=read.ocr, unread=read.unread)


def is_itself(file: Attachment, page: Document) -> bool:
    """Returns whether this is the row of a document that is a file. Its text is the document's."""
    if page.content is not Content.LINKED or page.media_type in WEB_PAGES:
        return False
    return file.url == page.url or file.sha256 == page.response.sha256


def as_page(file: Attachment, page: Document) -> Document:
    """Returns the document that is this file, with the file's reading."""
    is_scan = file.state is FileState.SCAN
    return replace(page, text=file.text, is_scan=is_scan, ocr=file.ocr, unread=file.unread)


def own_row(page: Document, file: Attachment) -> Attachment:
    """Returns the row that says what is scanned or unread in a document that is this file."""
    state = FileState.COPY if page.text else FileState.UNREADABLE
    return replace(file, state=FileState.SCAN if page.is_scan else state, text=None, response=None)


def successors(
    new: dict[int, Attachment], unlinked: dict[int, Attachment]
) -> list[tuple[int, int]]:
    """Pairs the places of new links with those of unlinked files, by name and then in order.

    An address that is signed anew is the commonest reason for both.
    """
    free = {at: file for at, file in new.items() if file.sha256 or file.state is FileState.FAILED}
    pairs: dict[int, int] = {}
    for by_name in (True, False):
        for place, old in unlinked.items():
            fitting = [at for at, file in free.items() if not by_name or file.name == old.name]
            if fitting and place not in pairs:
                pairs[place] = fitting[0]
                del free[fitting[0]]
    return [(at, place) for place, at in pairs.items()]


def with_kept(files: Sequence[Attachment], kept: dict[int, Attachment]) -> list[Attachment]:
    """Returns the files, with each kept one back at its old place."""
    joined = list(files)
    for place in sorted(kept):
        joined.insert(place, kept[place])
    return joined
