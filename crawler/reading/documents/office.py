"""Reads word processors' files, slides, spreadsheets and e-books."""

import posixpath
import re
from collections.abc import Iterator
from typing import IO
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree
from python_calamine import CalamineError, CalamineWorkbook
from striprtf.striprtf import rtf_to_text

from crawler.phrases.notation import word_set
from crawler.reading.file_types import OLE, ZIP
from crawler.reading.html import parse_page, visible_text

Reading = tuple[str, str | None, str]  # title, text and media type

_OPEN_XML = "application/vnd.openxmlformats-officedocument"
_WORD_PART = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")
_SLIDE = re.compile(r"ppt/(slides|notesSlides)/\w+?(\d+)\.xml")
_ENCRYPTION = "META-INF/encryption.xml"
_PARSER = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True)
_SPACES = {"tab": "\t", "br": "\n", "cr": "\n", "s": " ", "line-break": "\n", "noBreakHyphen": "-"}
# Deleted and moved words, field codes, a footnote's number, a drawing's measures and bytes, and a
# second copy for older programs.
_UNSEEN = word_set(
    "del moveFrom tracked-changes instrText fld note-citation posOffset align pPr binary-data "
    "Fallback"
)


def read_zip(file: IO[bytes]) -> Reading:
    with ZipFile(file) as archive:
        names = archive.namelist()
        kind = archive.read("mimetype").decode().strip() if "mimetype" in names else ""
        if "epub" in kind:
            return *_read_epub(archive), kind
        described = [name for name in ("docProps/core.xml", "meta.xml") if name in names]
        title = "".join(_xml(archive, name).findtext(".//{*}title") or "" for name in described)
        if "spreadsheet" in kind or any(name.startswith("xl/") for name in names):
            return title, _cells(file), kind or f"{_OPEN_XML}.spreadsheetml.sheet"
        if "opendocument" in kind:
            parts = ["content.xml"]
        elif parts := sorted(filter(_WORD_PART.fullmatch, names)):
            kind = f"{_OPEN_XML}.wordprocessingml.document"
        elif slides := list(filter(None, map(_SLIDE.fullmatch, names))):
            slides.sort(key=lambda name: (name[1] != "slides", int(name[2])))
            parts, kind = [name[0] for name in slides], f"{_OPEN_XML}.presentationml.presentation"
        else:
            return "", None, ZIP
        text = "".join(piece for name in parts for piece in _pieces(_xml(archive, name), False))
        return title, re.sub(r"\s*\n\s*", "\n", text).strip(), kind


def read_old_office(file: IO[bytes]) -> Reading:
    """Of the formats from before 2007, only Excel's is read."""
    try:
        return "", _cells(file), "application/vnd.ms-excel"
    except CalamineError:
        return "", None, OLE


def read_rtf(file: IO[bytes]) -> str:
    markup = file.read().decode("cp1252", "replace")
    return str(rtf_to_text(markup, errors="replace")).strip()  # type: ignore[no-untyped-call]


def _xml(archive: ZipFile, name: str) -> etree._Element:
    with archive.open(name) as part:
        return etree.parse(part, _PARSER).getroot()


def _pieces(element: etree._Element, in_paragraph: bool) -> Iterator[str]:
    """Both families of formats call a paragraph `p`, and keep all that a reader sees in those."""
    name = str(element.tag).rpartition("}")[2]
    if name in _UNSEEN or not isinstance(element.tag, str):
        return
    is_paragraph = name in ("p", "h")
    # Word has its words in `t` alone, and any space between other tags is only layout.
    has_words = name == "t" or ((in_paragraph or is_paragraph) and "opendocument" in element.tag)
    yield "\n" if is_paragraph else _SPACES.get(name, "")
    yield (element.text or "") if has_words else ""
    for child in element:
        yield from _pieces(child, in_paragraph or is_paragraph)
        yield (child.tail or "") if has_words else ""
    yield "\n" * is_paragraph


def _read_epub(archive: ZipFile) -> tuple[str, str]:
    path = next(_xml(archive, "META-INF/container.xml").iter("{*}rootfile")).get("full-path", "")
    package = _xml(archive, path)
    places = {item.get("id"): unquote(item.get("href", "")) for item in package.iter("{*}item")}
    locked = set()
    if _ENCRYPTION in archive.namelist():  # an open book may list its fonts there
        ciphers = _xml(archive, _ENCRYPTION).iter("{*}CipherReference")
        locked = {unquote(cipher.get("URI", "")) for cipher in ciphers}
    chapters = []
    for entry in package.iter("{*}itemref"):
        name = posixpath.join(posixpath.dirname(path), places[entry.get("idref")])
        if (name := posixpath.normpath(name)) in locked:
            raise ValueError("a chapter is encrypted")
        # To an HTML parser, XHTML's empty <title/> would hold the whole chapter.
        markup = re.sub(rb"<(title|script)\b[^>]*/>", b"", archive.read(name))
        chapters.append(visible_text(parse_page(markup, "text/html; charset=utf-8", "").body))
    return package.findtext(".//{*}title") or "", "\n".join(filter(None, chapters))


def _cells(file: IO[bytes]) -> str:
    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
    rows = (row for sheet in sheets for row in sheet.to_python())
    lines = ("\t".join(map(_shown, row)).rstrip() for row in rows)
    return "\n".join(filter(None, lines))


def _shown(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
