"""Reads a PDF, an office file or a ZIP, with the documents that it holds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from itertools import islice, starmap
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import ZipFile, ZipInfo

from w3lib.encoding import html_to_unicode

from crawler.errors import Refused
from crawler.messages import PAGE_BYTES
from crawler.reading.documents import mail, office, pdf
from crawler.reading.documents.values import FileText, ScannedPage
from crawler.reading.file_types import (
    FILES,
    MAIL,
    OLE,
    PDF,
    RTF,
    WEB_PAGES,
    ZIP,
    is_mail,
    is_text,
    may_be_a_document,
    media_type_of,
    type_by_name,
)
from crawler.reading.inline_markup import text_of_html
from crawler.reading.xml import parse_xml

# For one file and all that it holds. They keep it within a parser's time and memory.
MOST_DOCUMENTS = 500
MOST_DEPTH = 2  # such as a ZIP within a ZIP
DOCUMENT_BYTES = 64 << 20
UNPACKED_BYTES = 256 << 20
START_BYTES = 16 << 10  # that tell whether a file is a document, where its name does not


class Member(NamedTuple):
    name: str
    size: int  # 0 if it is not known
    unpack: Callable[[], bytes]
    start: Callable[[], bytes]


def read_file(body: bytes, path: str | None, url: str) -> FileText:
    """`path` names the file that holds a large body, of which `body` is then only the start."""
    with _opened(body, path, url) as file:
        return _Reading().read(file, media_type_of(body, ""), ())


def draw_scanned_page(body: bytes, path: str | None, url: str, page: ScannedPage) -> bytes:
    with _opened(body, path, url) as file:
        for place in page.within:
            members = _members(file, media_type_of(body, ""), None)
            file = BytesIO(body := next(islice(members, place, None)).unpack())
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
        elif media_type == MAIL:
            read = mail.read_mail(file.read())
        else:
            from crawler.reading.documents import old_office  # slow to import, and seldom needed

            if media_type == RTF:
                return old_office.read_rtf(file.read())
            read_as_such = old_office.read_word_or_slides(file.read())
            return read_as_such or office.read_old_spreadsheet(file) or FileText(OLE)
        if read.media_type in (PDF, ZIP, MAIL):
            self._add_members(read, file, within)
        return read

    def _add_members(self, read: FileText, file: IO[bytes], within: tuple[int, ...]) -> None:
        has_typed_text = bool(read.text) and not read.is_scan
        members = _members(file, read.media_type, read.pages_with_files)
        held: set[int] = set()
        for place, (name, size, unpack, start) in enumerate(members):
            try:
                if not may_be_a_document(name, start):
                    continue
                inner = self._member(name, size, unpack, (*within, place))
            except MemoryError:
                raise
            except Exception as error:
                cause = error if isinstance(error, Refused) else "it is damaged or locked"
                read.left_out.append(f"{name[:200]}: {cause}")
                continue
            if inner.text or inner.scanned_pages:
                words = hash(" ".join(inner.text.split()))
                is_copy = words in held and not inner.scanned_pages  # scans may share a stamp
                read.parts += [name] if is_copy else [name, *inner.parts]
                held.add(words)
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
        if media_type not in FILES and is_mail(data[:START_BYTES]):
            media_type = MAIL
        before = self._characters
        if media_type in (*FILES, MAIL):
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
        _, size, unpack, _ = _zipped(archive, archive.getinfo(name))
        return self._member(name, size, unpack, (*within, 0)).text


def _members(file: IO[bytes], media_type: str, pages: list[int] | None) -> Iterator[Member]:
    if media_type == PDF:
        yield from starmap(_attached, pdf.embedded_files(file, pages))
    elif media_type == ZIP:
        with ZipFile(file) as archive:
            yield from (_zipped(archive, entry) for entry in archive.infolist())
    else:
        file.seek(0)
        for name, content in mail.attached_files(file.read()):
            yield _attached(name, partial(bytes, content))


def _attached(name: str, unpack: Callable[[], bytes]) -> Member:
    return Member(name, 0, unpack, lambda: unpack()[:START_BYTES])


def _zipped(archive: ZipFile, entry: ZipInfo) -> Member:
    def unpack(most: int = entry.file_size + 1) -> bytes:
        with archive.open(entry) as packed:
            return packed.read(most)  # with no size, a false one bounds nothing

    return Member(entry.filename, entry.file_size, unpack, partial(unpack, START_BYTES))


def _plain_text(data: bytes, media_type: str) -> str:
    if not is_text(media_type_of(data[:2048], "")) or data.startswith(b"%!PS"):
        raise Refused("its format is not read")
    is_xml = data.startswith(b"<?xml") or media_type.endswith("/xml")
    root = parse_xml(data) if is_xml else None
    if root is not None and not str(root.tag).endswith("html") and media_type not in WEB_PAGES:
        return "\n".join(filter(None, (part.strip() for part in root.itertext())))
    if is_xml or media_type in WEB_PAGES:
        return text_of_html(data, media_type)
    return html_to_unicode(media_type, data)[1].replace("\r\n", "\n").strip()
