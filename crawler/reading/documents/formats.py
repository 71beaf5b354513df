"""Reads a document by its type, whatever the server calls that."""

import json
import re
from contextlib import closing
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import IO

from w3lib.encoding import html_to_unicode

from crawler.errors import Refused
from crawler.messages import PAGE_BYTES
from crawler.reading.documents.values import MAX_TITLE, DocumentSelectors, DocumentText
from crawler.reading.documents.web_page import read_web_page
from crawler.reading.file_types import OLE, PDF, RTF, WEB_PAGES, ZIP, is_text, media_type_of
from crawler.reading.html import parse_page, squeeze
from crawler.reading.record_values import text_of

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL takes no NUL, and UTF-8 no surrogate
_MARKUP = re.compile(r"</(p|div|span|li|td|h[1-6])>|<br ?/?>")
_TITLE_NAMES = ("title", "headline", "name")
STAMP = 100  # characters: the most that a page number and a library's stamp put on a scanned page
SCANNED_SHARE = 0.7  # of the pages; a repository may put a typed cover before a scan
PAGES_AT_ONCE = 100


def read_document(
    body: bytes, content_type: str, url: str, selectors: DocumentSelectors, path: str | None = None
) -> DocumentText:
    """`path` names the file that holds a large body, of which `body` is then only the start."""
    media_type = media_type_of(body, content_type)
    if media_type in WEB_PAGES:
        document = read_web_page(parse_page(body, content_type, url), media_type, selectors)
    elif media_type in (PDF, RTF, ZIP, OLE):
        with Path(path).open("rb") if path else BytesIO(body) as file:
            document = _read_file(file, media_type, url)
    else:
        document = DocumentText(*_title_and_text(body, content_type, url, media_type), media_type)
    if len(document.text or "") > PAGE_BYTES:
        raise Refused(f"The text of {url} is over {PAGE_BYTES >> 20} MB, so it is left out.")
    return replace(
        document,
        title=squeeze(_UNSTORABLE.sub("", document.title))[:MAX_TITLE],
        heading=_UNSTORABLE.sub("", document.heading)[:MAX_TITLE],
        text=document.text and _UNSTORABLE.sub("", document.text),
    )


def _read_file(file: IO[bytes], media_type: str, url: str) -> DocumentText:
    try:
        if media_type == PDF:
            return read_pdf(file)
        from crawler.reading.documents import office  # slow to import, and seldom needed

        if media_type == RTF:
            reading: office.Reading = "", office.read_rtf(file), RTF
        else:
            reading = (office.read_zip if media_type == ZIP else office.read_old_office)(file)
        title, text, media_type = reading
        return DocumentText(title, text or None, media_type, is_scan=text == "")
    except MemoryError:
        raise
    except Exception as error:  # a damaged file raises nearly any kind
        raise Refused(f"The file at {url} is damaged or locked, so it is left out.") from error


def _title_and_text(
    body: bytes, content_type: str, url: str, media_type: str
) -> tuple[str, str | None]:
    if not is_text(media_type):
        return "", None
    if media_type.endswith(("/xml", "+xml")):
        return read_xml(body, url)
    if media_type.endswith(("/json", "+json")):
        return read_json(body, url)
    return "", html_to_unicode(content_type, body, url=url)[1].replace("\r\n", "\n").strip()


def read_pdf(file: IO[bytes]) -> DocumentText:
    import pypdfium2  # slow to import, and most sources have no PDF

    texts, scanned = [], 0
    with closing(pypdfium2.PdfDocument(file)) as pdf:
        title, pages = pdf.get_metadata_value("Title"), len(pdf)
    # PDFium keeps all that it has read of an open file, pictures included.
    for first in range(0, pages, PAGES_AT_ONCE):
        with closing(pypdfium2.PdfDocument(file)) as pdf:
            for number in range(first, min(pages, first + PAGES_AT_ONCE)):
                with closing(pdf[number]) as page:
                    texts.append(text := page.get_textpage().get_text_range().strip())
                    pictures = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
                    scanned += len(text) <= STAMP and next(pictures, None) is not None
    # U+FFFE stands where a word was broken at the end of a line.
    text = "\n\n".join(filter(None, texts)).replace("\r\n", "\n").replace("\ufffe", "")
    is_scan = not text or scanned > SCANNED_SHARE * pages
    return DocumentText(title, text or None, PDF, is_scan=is_scan)


def read_xml(body: bytes, url: str) -> tuple[str, str]:
    from crawler.reading.xml import parse_xml

    if (root := parse_xml(body)) is None:
        raise Refused(f"The XML at {url} is not well formed, so it is left out.")
    title = next(root.iter("{*}title", "{*}article-title"), None)
    parts = filter(None, (part.strip() for part in root.itertext()))
    return "" if title is None else "".join(title.itertext()), "\n".join(parts)


def read_json(body: bytes, url: str) -> tuple[str, str]:
    try:
        record = json.loads(body, strict=False)
    except (ValueError, RecursionError) as error:
        raise Refused(f"The JSON at {url} cannot be read, so it is left out.") from error
    strings, pending = [], [record]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            strings.append(text_of(value, markup=True) if _MARKUP.search(value) else value)
        elif isinstance(value, dict | list):
            pending += reversed(value.values() if isinstance(value, dict) else value)
    while isinstance(record, dict) and len(record) == 1:  # such as {"data": {"item": {...}}}
        if not isinstance(inner := next(iter(record.values())), dict):
            break
        record = inner
    titles = map(record.get, _TITLE_NAMES) if isinstance(record, dict) else ()
    return next((t for t in titles if isinstance(t, str)), ""), "\n".join(filter(None, strings))
