"""Reads spreadsheets, and the texts, slides and e-books that are ZIP files of XML."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import IO
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree
from python_calamine import CalamineError, CalamineWorkbook

from crawler.errors import Refused
from crawler.phrases.notation import word_set
from crawler.reading.documents.values import FileText
from crawler.reading.html import parse_page, visible_text

PART_BYTES = 256 << 20  # parsed, one of this size is far past a parser's memory

_OPEN_XML = "application/vnd.openxmlformats-officedocument"
_WORD_PART = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")
_SLIDE = re.compile(r"ppt/(slides|notesSlides)/\w+?(\d+)\.xml")
_ENCRYPTION = "META-INF/encryption.xml"
_EMPTY_TAG = re.compile(rb"<([a-zA-Z][\w:-]*)(\s[^<>]*)?/>")
_NOT_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]")
_PARSER = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True)
_SPACES = {"tab": "\t", "br": "\n", "cr": "\n", "s": " ", "line-break": "\n", "noBreakHyphen": "-"}
# Deleted and moved words, field codes, a footnote's number, a drawing's measures and bytes, and a
# second copy for older programs.
_UNSEEN = word_set(
    "del moveFrom tracked-changes instrText fld note-citation posOffset align pPr binary-data "
    "Fallback"
)


def read_package(file: IO[bytes], read_part: Callable[[ZipFile, str], str]) -> FileText | None:
    """Returns None for a ZIP that is no office file. `read_part` reads one in another format."""
    with ZipFile(file) as archive:
        names = archive.namelist()
        kind = _bytes(archive, "mimetype").decode("latin-1").strip() if "mimetype" in names else ""
        if "epub" in kind:
            return _file_text(*_read_epub(archive), kind)
        described = [name for name in ("docProps/core.xml", "meta.xml") if name in names]
        title = "".join(_xml(archive, name).findtext(".//{*}title") or "" for name in described)
        if "spreadsheet" in kind or any(name.startswith("xl/workbook.") for name in names):
            return _file_text(title, _cells(file), kind or f"{_OPEN_XML}.spreadsheetml.sheet")
        if "opendocument" in kind:
            parts = ["content.xml"]
        elif parts := sorted(filter(_WORD_PART.fullmatch, names)):
            kind = f"{_OPEN_XML}.wordprocessingml.document"
        elif slides := list(filter(None, map(_SLIDE.fullmatch, names))):
            slides.sort(key=lambda name: (name[1] != "slides", int(name[2])))
            parts, kind = [name[0] for name in slides], f"{_OPEN_XML}.presentationml.presentation"
        else:
            return None
        roots = (_with_inserted_files(archive, name, read_part) for name in parts)
        text = "".join(piece for root in roots for piece in _pieces(root, False))
        return _file_text(title, re.sub(r"\s*\n\s*", "\n", text).strip(), kind)


def read_old_spreadsheet(file: IO[bytes]) -> FileText | None:
    try:
        return _file_text("", _cells(file), "application/vnd.ms-excel")
    except CalamineError:
        return None


def _file_text(title: str, text: str, media_type: str) -> FileText:
    return FileText(media_type, title, [text], is_scan=not text)


def _open(archive: ZipFile, name: str) -> IO[bytes]:
    if archive.getinfo(name).file_size > PART_BYTES:
        raise Refused(f"a part of it unpacks to more than the limit of {PART_BYTES >> 20} MB")
    return archive.open(name)


def _bytes(archive: ZipFile, name: str) -> bytes:
    with _open(archive, name) as part:
        return part.read(PART_BYTES)


def _xml(archive: ZipFile, name: str) -> etree._Element:
    with _open(archive, name) as part:
        return etree.parse(part, _PARSER).getroot()


def _with_inserted_files(
    archive: ZipFile, name: str, read_part: Callable[[ZipFile, str], str]
) -> etree._Element:
    """Returns the part with a paragraph for each `altChunk`, which names a file to show there."""
    root, (folder, own) = _xml(archive, name), posixpath.split(name)
    if chunks := list(root.iter("{*}altChunk")):
        related = _xml(archive, f"{folder}/_rels/{own}.rels")
        targets = {each.get("Id"): unquote(each.get("Target", "")) for each in related}
        for chunk in chunks:
            (target,) = (targets[id_] for key, id_ in chunk.items() if key.endswith("}id"))
            path = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
            text = read_part(archive, path)
            etree.SubElement(etree.SubElement(chunk, "p"), "t").text = _NOT_XML.sub(" ", text)
    return root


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
        # To an HTML parser, XHTML's empty <title/> or <audio/> would hold the rest of the chapter.
        markup = _EMPTY_TAG.sub(rb"<\1\2></\1>", _bytes(archive, name))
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
