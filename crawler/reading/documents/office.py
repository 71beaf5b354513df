"""Reads spreadsheets, and the texts, slides and e-books that are ZIP files of XML."""

import posixpath
import re
from collections.abc import Callable
from html import escape
from typing import IO
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree
from python_calamine import CalamineError, CalamineWorkbook
from w3lib.encoding import html_to_unicode

from crawler.errors import Refused
from crawler.reading.documents.paragraphs import paragraphs_of
from crawler.reading.documents.values import FileText
from crawler.reading.html import parse_page, visible_text
from crawler.reading.inline_markup import clarify

PART_BYTES = 256 << 20  # parsed, one of this size is far past a parser's memory
CAPTION = 100  # characters: the most that a heading and a page number put beside a page's picture
PRINTED_PAGE = 2000  # characters, about

_OPEN_XML = "application/vnd.openxmlformats-officedocument"
_WORD_PART = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")
_SLIDE = re.compile(r"ppt/(slides|notesSlides)/\w+?(\d+)\.xml")
_ENCRYPTION = "META-INF/encryption.xml"
_EMPTY_TAG = re.compile(r"<([a-zA-Z][\w:-]*)(\s[^<>]*)?/>")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
_SVG_TAG = re.compile(r"(</?)(?:svg:)?(svg|text|image|title|style|desc|metadata)(?=[\s>])")
_SVG_AS_HTML = {"svg": "div", "text": "div", "image": "img", "desc": "rp", "metadata": "rp"}
_SVG_LINE = re.compile(r"(?=<(?:svg:)?tspan\b[^<>]*\sd?y=)")
_NOT_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]")
_PARSER = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True)


def read_package(file: IO[bytes], read_part: Callable[[ZipFile, str], str]) -> FileText | None:
    """Returns None for a ZIP that is no office file. `read_part` reads one in another format."""
    with ZipFile(file) as archive:
        names = archive.namelist()
        kind = _bytes(archive, "mimetype").decode("latin-1").strip() if "mimetype" in names else ""
        if "epub" in kind:
            return _read_epub(archive, kind)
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
        return _file_text(title, paragraphs_of(roots), kind)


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


def _read_epub(archive: ZipFile, media_type: str) -> FileText:
    path = next(_xml(archive, "META-INF/container.xml").iter("{*}rootfile")).get("full-path", "")
    package = _xml(archive, path)
    places = {item.get("id"): unquote(item.get("href", "")) for item in package.iter("{*}item")}
    locked = set()
    if _ENCRYPTION in archive.namelist():  # an open book may list its fonts there
        ciphers = _xml(archive, _ENCRYPTION).iter("{*}CipherReference")
        locked = {unquote(cipher.get("URI", "")) for cipher in ciphers}
    chapters, pictures = [], 0
    for entry in package.iter("{*}itemref"):
        name = posixpath.join(posixpath.dirname(path), places[entry.get("idref")])
        if (name := posixpath.normpath(name)) in locked:
            raise ValueError("a chapter is encrypted")
        text, shown = _read_chapter(_bytes(archive, name))
        chapters.append(text)
        pictures += shown if len(text) <= CAPTION * shown else 0
    text = "\n".join(filter(None, chapters))
    read = _file_text(package.findtext(".//{*}title") or "", text, media_type)
    # A book of text also has a cover, and may have plates, but fewer than it has pages.
    if pictures > (1 + len(text) / PRINTED_PAGE if len(text) > CAPTION else 0):
        read.left_out.append(f"it has pages that are pictures ({pictures:,}), which are not read")
    return read


def _read_chapter(data: bytes) -> tuple[str, int]:
    """Returns the text of XHTML or SVG, and the number of its pictures."""
    try:
        markup = data.decode("utf-8-sig")  # a converted book may still declare its old encoding
    except UnicodeDecodeError:
        markup = html_to_unicode(None, data)[1]
    markup = _CDATA.sub(lambda section: escape(section[1]), markup)
    # To an HTML parser, XHTML's empty <title/> or <audio/> would hold the rest of the chapter.
    markup = _EMPTY_TAG.sub(r"<\1\2></\1>", markup)
    # On a web page SVG is an icon, and is skipped. In a book it may be a page.
    markup = _SVG_TAG.sub(lambda tag: tag[1] + _SVG_AS_HTML.get(tag[2], tag[2]), markup)
    body = parse_page(_SVG_LINE.sub(" ", markup).encode(), "text/html; charset=utf-8", "").body
    clarify(body)
    return visible_text(body), len(body.css("img"))


def _cells(file: IO[bytes]) -> str:
    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
    rows = (row for sheet in sheets for row in sheet.to_python())
    lines = ("\t".join(map(_shown, row)).rstrip() for row in rows)
    return "\n".join(filter(None, lines))


def _shown(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
