"""Reads a document by its type, whatever the server calls that."""

import json
import re
from dataclasses import replace

from w3lib.encoding import html_to_unicode

from crawler.errors import Refused
from crawler.messages import PAGE_BYTES
from crawler.reading.documents.layouts.layout import FIRST_GUESS, DocumentLayout
from crawler.reading.documents.values import MAX_TITLE, DocumentSelectors, DocumentText, storable
from crawler.reading.documents.web_page import read_web_page
from crawler.reading.file_types import FILES, WEB_PAGES, is_text, media_type_of
from crawler.reading.html import parse_page, squeeze
from crawler.reading.part_links.page import WantedLinks
from crawler.reading.record_values import text_of

_MARKUP = re.compile(r"</(p|div|span|li|td|h[1-6])>|<br ?/?>")
_TITLE_NAMES = ("title", "headline", "name")


def read_document(
    body: bytes,
    content_type: str,
    url: str,
    selectors: DocumentSelectors,
    path: str | None = None,
    wanted: WantedLinks | None = None,
    layout: DocumentLayout = FIRST_GUESS,
) -> DocumentText:
    """`path` names the file that holds a large body, of which `body` is then only the start."""
    media_type = media_type_of(body, content_type)
    if media_type in WEB_PAGES:
        page = parse_page(body, content_type, url)
        document = read_web_page(page, media_type, selectors, wanted, layout)
    elif media_type in FILES:
        from crawler.reading.documents.files import read_file  # slow to import, and seldom needed

        file = read_file(body, path, url)
        said = file.title, file.text or None, file.media_type
        document = DocumentText(*said, is_scan=file.is_scan, unread=file.unread)
    else:
        document = DocumentText(*_title_and_text(body, content_type, url, media_type), media_type)
    if len(document.text or "") > PAGE_BYTES:
        raise Refused(f"The text of {url} is over {PAGE_BYTES >> 20} MB, so it is left out.")
    return replace(
        document,
        title=squeeze(storable(document.title))[:MAX_TITLE],
        heading=storable(document.heading)[:MAX_TITLE],
        text=document.text and storable(document.text),
    )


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
