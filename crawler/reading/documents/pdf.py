"""Reads a PDF's pages, filled-in forms and embedded files, and draws a page for OCR."""

import ctypes
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from math import sqrt
from typing import IO, Any, NamedTuple

from pypdfium2 import PdfAttachment, PdfDocument, PdfPage, raw

from crawler.reading.documents.right_to_left import Glyph, has_right_to_left, in_reading_order
from crawler.reading.documents.values import FileText, ScannedPage
from crawler.reading.file_types import PDF

STAMP = 100  # characters: the most that a page number and a library's stamp put on a scanned page
LONG_STAMP = 600  # characters, such as terms of use or a court's filing stamp
FULL_SHARE = 0.8  # of a page: the least that a picture covers under so long a stamp
SCANNED_SHARE = 0.7  # of the pages; a repository may put a typed cover before a scan
LOGO_SHARE = 0.2  # of a page: the most that pictures cover where they only adorn it
PAGES_AT_ONCE = 100
OCR_DPI = 300  # as Tesseract's manual advises
MOST_PIXELS = 18_000_000  # A3 at that resolution
POINTS_AN_INCH = 72
_BROKEN_WORD = "\ufffe"  # stands where a word was broken at the end of a line


class _Page(NamedTuple):
    printed: str
    filled_in: list[str]
    covered: float | None  # the share of it under pictures, if it has any and little text
    is_blank: bool
    backdrop: int | None  # a checksum of its largest picture, if all its text is printed over that

    @property
    def text(self) -> str:
        text = "\n".join([self.printed, *self.filled_in]).strip()
        return text.replace("\r\n", "\n").replace("\r", "\n")


def read_pdf(file: IO[bytes], within: tuple[int, ...]) -> FileText:
    with closing(PdfDocument(file)) as pdf:
        title, count = pdf.get_metadata_value("Title"), len(pdf)
    pages, with_files = [], []
    for number, (pdf, page) in enumerate(_pages(file, range(count))):
        pages.append(_read_page(pdf, page))
        if raw.FPDF_ANNOT_FILEATTACHMENT in {kind for kind, _ in _annotations(page)}:
            with_files.append(number)
    pictured = _pictured(pages)
    has_text = any(page.text for page in pages)
    read = FileText(PDF, title, pages_with_files=with_files)
    read.is_scan = not has_text or len(pictured) > SCANNED_SHARE * count
    for number, each in enumerate(pages):
        is_picture = number in pictured and (read.is_scan or (each.covered or 0) > LOGO_SHARE)
        # With no text at all, the letters may be drawn as outlines.
        is_scanned = is_picture or not (has_text or each.is_blank)
        read.parts.append(ScannedPage(within, number, each.text) if is_scanned else each.text)
    return read


def _pictured(pages: list[_Page]) -> set[int]:
    """Returns the numbers of the pages that have pictures, and no text beside a stamp."""
    lines = {
        number: set(re.sub(r"\d", "", page.printed).splitlines())
        for number, page in enumerate(pages)
        if page.covered is not None
    }
    uses = Counter(line for each in lines.values() for line in each)
    stamps = {line for line, count in uses.items() if count >= max(2, len(lines) / 2)}
    backdrops = Counter(page.backdrop for page in pages)
    # Slides share their background, and each scanned page has a picture of its own.
    stamped = {n for n in lines if (b := pages[n].backdrop) is not None and backdrops[b] == 1}
    return stamped | {
        number
        for number, own in lines.items()
        if len(pages[number].printed) <= STAMP
        or ((pages[number].covered or 0) > FULL_SHARE and sum(map(len, own - stamps)) <= STAMP)
    }


def embedded_files(
    file: IO[bytes], pages: Sequence[int] | None
) -> Iterator[tuple[str, Callable[[], bytes]]]:
    """Yields the name of each, and a function that unpacks it before the next is asked for.

    `pages` are those that have any pinned to them, if that is known.
    """
    with closing(PdfDocument(file)) as pdf:
        count = len(pdf)
        for number in range(pdf.count_attachments()):
            yield _named(pdf.get_attachment(number))
    for pdf, page in _pages(file, range(count) if pages is None else pages):
        for kind, note in _annotations(page):
            if kind == raw.FPDF_ANNOT_FILEATTACHMENT and (
                pinned := raw.FPDFAnnot_GetFileAttachment(note)
            ):
                yield _named(PdfAttachment(pinned, pdf))


def draw_page(file: IO[bytes], scanned: ScannedPage) -> bytes:
    """Returns the page in shades of grey, as a PGM file, less the typed words that are known."""
    with closing(PdfDocument(file)) as pdf, closing(pdf[scanned.number]) as page:
        for words in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]) if scanned.typed else ():
            raw.FPDFTextObj_SetTextRenderMode(words, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
        width, height = page.get_size()
        scale = min(OCR_DPI / POINTS_AN_INCH, sqrt(MOST_PIXELS / (width * height)))
        with closing(page.render(scale, grayscale=True)) as picture:
            return b"P5 %d %d 255\n" % (picture.stride, picture.height) + bytes(picture.buffer)


def _pages(file: IO[bytes], numbers: Sequence[int]) -> Iterator[tuple[PdfDocument, PdfPage]]:
    # PDFium keeps all that it has read of an open file, pictures included.
    for first in range(0, len(numbers), PAGES_AT_ONCE):
        with closing(PdfDocument(file)) as pdf:
            pdf.init_forms()
            for number in numbers[first : first + PAGES_AT_ONCE]:
                with closing(pdf[number]) as page:
                    yield pdf, page


def _read_page(pdf: PdfDocument, page: PdfPage) -> _Page:
    with closing(page.get_textpage()) as characters:
        text = characters.get_text_range()
        if has_right_to_left(text):
            text = "\n".join(map(in_reading_order, _lines(characters)))
    text, share = text.replace(_BROKEN_WORD, "").strip(), None
    if len(text) <= LONG_STAMP and (pictures := list(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))):
        share = sum(map(_area, pictures)) / max(1, page.get_width() * page.get_height())
    backdrop = _backdrop(page) if text and (share or 0) > FULL_SHARE else None
    is_blank = not raw.FPDFPage_CountObjects(page)
    return _Page(text, list(_filled_in(pdf, page)), share, is_blank, backdrop)


def _backdrop(page: PdfPage) -> int | None:
    """Returns None for a scan with a layer of text, which is invisible or under the picture."""
    drawn = list(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_TEXT]))
    picture = max((each for each in drawn if each.type == raw.FPDF_PAGEOBJ_IMAGE), key=_area)
    under = drawn[: drawn.index(picture)]
    modes = {raw.FPDFTextObj_GetTextRenderMode(each) for each in drawn}
    is_under = any(each.type == raw.FPDF_PAGEOBJ_TEXT for each in under)
    if is_under or raw.FPDF_TEXTRENDERMODE_INVISIBLE in modes:
        return None
    return zlib.crc32(picture.get_data())


def _area(picture: Any) -> float:
    left, bottom, right, top = picture.get_bounds()
    return float((right - left) * (top - bottom))


def _lines(characters: Any) -> Iterator[list[Glyph]]:
    line: list[Glyph] = []
    for at in range(characters.count_chars()):
        if (code := raw.FPDFText_GetUnicode(characters, at)) == ord("\n"):
            yield line
            line = []
        elif ord(" ") <= code <= 0x10FFFF:
            left, _, right, _ = characters.get_charbox(at, loose=True)
            is_level = abs(raw.FPDFText_GetCharAngle(characters, at)) < 0.1
            line.append(Glyph(chr(code), (left + right) / 2 if is_level else None))
    yield line


def _filled_in(pdf: PdfDocument, page: PdfPage) -> Iterator[str]:
    """Yields each field that has a value, under its label, and what was typed onto the page."""
    form, seen = pdf.formenv, set()
    for kind, note in _annotations(page):
        if kind == raw.FPDF_ANNOT_FREETEXT:
            yield _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
        elif kind == raw.FPDF_ANNOT_WIDGET and form:
            value = _string(raw.FPDFAnnot_GetFormFieldValue, form, note).strip()
            name = _string(raw.FPDFAnnot_GetFormFieldName, form, note)
            label = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, note) or name
            if value not in ("", "Off") and name not in seen:  # radio buttons share one field
                seen.add(name)
                yield f"{label.rstrip(': ')}: {value}"


def _annotations(page: PdfPage) -> Iterator[tuple[int, Any]]:
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, number)
        yield raw.FPDFAnnot_GetSubtype(note), note
        raw.FPDFPage_CloseAnnot(note)


def _string(function: Callable[..., int], *arguments: object) -> str:
    buffer = ctypes.create_string_buffer(size := function(*arguments, None, 0))
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")


def _named(attachment: PdfAttachment) -> tuple[str, Callable[[], bytes]]:
    return attachment.get_name(), lambda: bytes(attachment.get_data())
