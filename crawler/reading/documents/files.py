"""Reads a PDF, an office file or a ZIP, with the documents that it holds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from email import message_from_bytes, policy
from functools import partial
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import IO
from zipfile import ZipFile, ZipInfo

from w3lib.encoding import html_to_unicode

from crawler.errors import Refused
from crawler.messages import PAGE_BYTES
from crawler.reading.documents import office, pdf
from crawler.reading.documents.values import FileText, ScannedPage
from crawler.reading.file_types import (
    FILES,
    OLE,
    PDF,
    RTF,
    WEB_PAGES,
    ZIP,
    is_document_name,
    is_text,
    media_type_of,
    type_by_name,
)
from crawler.reading.html import parse_page, visible_text

# For one file and all that it holds. They keep it within a parser's time and memory.
MOST_DOCUMENTS = 500
MOST_DEPTH = 2  # such as a ZIP within a ZIP
DOCUMENT_BYTES = 64 << 20
UNPACKED_BYTES = 256 << 20

Member = tuple[str, int, Callable[[], bytes]]  # its name, its size if known, and what unpacks it


def read_file(body: bytes, path: str | None, url: str) -> FileText:
    """`path` names the file that holds a large body, of which `body` is then only the start."""
    with _opened(body, path, url) as file:
        return _Reading().read(file, media_type_of(body, ""), ())


def draw_scanned_page(body: bytes, path: str | None, url: str, page: ScannedPage) -> bytes:
    with _opened(body, path, url) as file:
        for place in page.within:
            members = _members(file, media_type_of(body, ""), None)
            _, _, unpack = next(islice(members, place, None))
            file = BytesIO(body := unpack())
        return pdf.draw_page(file, page)


@contextmanager
def _opened(body: bytes, path: str | None, url: str) -> Iterator[IO[bytes]]:
    try:
        with Path(path).open("rb") if path else BytesIO(body) as file:
            yield file
    except MemoryError:
        raise
    except Refused as limit:
        raise Refused(f"The file at {url} is left out: {limit}.") from None
    except Exception as error:  # a damaged file raises nearly any kind
        raise Refused(f"The file at {url} is damaged or locked, so it is left out.") from error


class _Reading:
    def __init__(self) -> None:
        self._documents = self._unpacked = self._characters = 0

    def read(self, file: IO[bytes], media_type: str, within: tuple[int, ...]) -> FileText:
        if media_type == PDF:
            read = pdf.read_pdf(file, within)
        elif media_type == ZIP:
            read = office.read_package(file, partial(self._inserted, within)) or FileText(ZIP)
        else:
            from crawler.reading.documents import old_office  # slow to import, and seldom needed

            if media_type == RTF:
                return old_office.read_rtf(file.read())
            read_as_such = old_office.read_word_or_slides(file.read())
            return read_as_such or office.read_old_spreadsheet(file) or FileText(OLE)
        if read.media_type in (PDF, ZIP):
            self._add_members(read, file, within)
        return read

    def _add_members(self, read: FileText, file: IO[bytes], within: tuple[int, ...]) -> None:
        has_typed_text = bool(read.text) and not read.is_scan
        members = _members(file, read.media_type, read.pages_with_files)
        for place, (name, size, unpack) in enumerate(members):
            if not is_document_name(name):
                continue
            try:
                inner = self._member(name, size, unpack, (*within, place))
            except MemoryError:
                raise
            except Exception as error:
                cause = error if isinstance(error, Refused) else "it is damaged or locked"
                read.left_out.append(f"{name[:200]}: {cause}")
                continue
            if inner.text or inner.scanned_pages:
                read.parts += [name, *inner.parts]
                read.title = read.title or inner.title
            elif inner.is_scan:
                read.left_out.append(f"{name[:200]}: it has no text")
            read.left_out += (f"{name[:200]}/{cause}" for cause in inner.left_out)
            has_typed_text |= bool(inner.text) and not inner.is_scan
        read.is_scan = not has_typed_text and (read.is_scan or bool(read.scanned_pages))

    def _member(
        self, name: str, size: int, unpack: Callable[[], bytes], within: tuple[int, ...]
    ) -> FileText:
        self._documents += 1
        if len(within) > MOST_DEPTH:
            raise Refused(f"it is packed more than {MOST_DEPTH} deep")
        if self._documents > MOST_DOCUMENTS:
            raise Refused(f"it is past the limit of {MOST_DOCUMENTS} documents in one file")
        self._check_size(size)
        self._check_size(len(data := unpack()))
        self._unpacked += len(data)
        media_type = media_type_of(data[:2048], type_by_name(name) or "")
        before = self._characters
        if media_type in FILES:
            read = self.read(BytesIO(data), media_type, within)
        else:
            read = FileText(media_type, parts=[_plain_text(data, media_type)])
        if read.media_type == OLE:
            raise Refused("its format is not read")
        if (characters := before + len(read.text)) > PAGE_BYTES // 2:
            raise Refused(f"it takes the file's text past {PAGE_BYTES >> 21} MB")
        self._characters = characters
        return read

    def _check_size(self, size: int) -> None:
        if size > DOCUMENT_BYTES:
            raise Refused(f"it unpacks to more than the limit of {DOCUMENT_BYTES >> 20} MB")
        if self._unpacked + size > UNPACKED_BYTES:
            raise Refused(f"it is past the limit of {UNPACKED_BYTES >> 20} MB for one file")

    def _inserted(self, within: tuple[int, ...], archive: ZipFile, name: str) -> str:
        """Returns the text of a file that a DOCX shows as a part of its own."""
        _, size, unpack = _zipped(archive, archive.getinfo(name))
        return self._member(name, size, unpack, (*within, 0)).text


def _members(file: IO[bytes], media_type: str, pages: list[int] | None) -> Iterator[Member]:
    if media_type == PDF:
        yield from ((name, 0, unpack) for name, unpack in pdf.embedded_files(file, pages))
        return
    with ZipFile(file) as archive:
        yield from (_zipped(archive, entry) for entry in archive.infolist())


def _zipped(archive: ZipFile, entry: ZipInfo) -> Member:
    def unpack() -> bytes:
        with archive.open(entry) as packed:
            return packed.read(entry.file_size + 1)  # with no size, a false one bounds nothing

    return entry.filename, entry.file_size, unpack


def _plain_text(data: bytes, media_type: str) -> str:
    if data[:13].lower() == b"mime-version:" or media_type == "message/rfc822":  # MHT
        body = message_from_bytes(data, policy=policy.default).get_body(("html", "plain"))
        if body is not None and isinstance(content := body.get_payload(decode=True), bytes):
            return _shown(content, body.get_content_type(), body.get("content-type", ""))
    if not is_text(media_type_of(data[:2048], "")) or data.startswith(b"%!PS"):
        raise Refused("its format is not read")
    return _shown(data, media_type, media_type)


def _shown(data: bytes, media_type: str, content_type: str) -> str:
    if media_type in WEB_PAGES or data.startswith(b"<?xml"):
        return visible_text(parse_page(data, content_type, "").body)
    return html_to_unicode(content_type, data)[1].replace("\r\n", "\n").strip()
