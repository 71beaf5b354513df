"""Reads a document by its media type. Each format but HTML has its function here."""

import json
import logging
import re
from dataclasses import replace
from io import BytesIO

from w3lib.encoding import html_to_unicode

from crawler.errors import Refused
from crawler.reading.documents.values import MAX_TITLE, DocumentSelectors, DocumentText
from crawler.reading.documents.web_page import read_web_page
from crawler.reading.html import parse_page, squeeze

_MEDIA_TYPE = re.compile(r"\s*([\w.+-]+/[\w.+-]+)", re.ASCII)
_UNTOLD = ("application/octet-stream", "application/download", "application/force-download")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL takes no NUL, and UTF-8 no surrogate

_TITLE_NAMES = ("title", "headline", "name")


def read_document(
    body: bytes, content_type: str, url: str, selectors: DocumentSelectors
) -> DocumentText:
    media_type = _media_type(body, content_type)
    if media_type in ("text/html", "application/xhtml+xml"):
        document = read_web_page(parse_page(body, content_type, url), media_type, selectors)
    else:
        document = DocumentText(*_title_and_text(body, content_type, url, media_type), media_type)
    return replace(
        document,
        title=squeeze(_UNSTORABLE.sub("", document.title))[:MAX_TITLE],
        heading=_UNSTORABLE.sub("", document.heading)[:MAX_TITLE],
        text=document.text and _UNSTORABLE.sub("", document.text),
    )


def _media_type(body: bytes, content_type: str) -> str:
    if body.startswith(b"%PDF-"):  # download scripts often leave their server's default type
        return "application/pdf"
    declared = _MEDIA_TYPE.match(content_type.lower())
    if declared and declared[1] not in _UNTOLD:
        return declared[1]
    if body[:200].lower().lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"<!doctype html", b"<html")):
        return "text/html"
    return _UNTOLD[0] if declared or b"\0" in body[:1024] else "text/plain"


def _title_and_text(
    body: bytes, content_type: str, url: str, media_type: str
) -> tuple[str, str | None]:
    if media_type == "application/pdf":
        return read_pdf(body, url)
    if media_type.endswith(("/xml", "+xml")) and not media_type.startswith("image/"):
        return read_xml(body, url)
    if media_type.endswith(("/json", "+json")):
        return read_json(body, url)
    if media_type.startswith("text/"):
        return "", html_to_unicode(content_type, body, url=url)[1].replace("\r\n", "\n").strip()
    return "", None


def read_pdf(body: bytes, url: str) -> tuple[str, str]:
    from pypdf import PdfReader  # slow to import, and most sources have no PDF

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings quote the file
    try:
        reader = PdfReader(BytesIO(body))
        title = reader.metadata.title if reader.metadata else None
        text = "\n\n".join(page.extract_text().strip() for page in reader.pages)
    except Exception as error:  # a damaged file raises nearly any kind
        raise Refused(f"The PDF at {url} is damaged or locked, so it is left out.") from error
    return str(title) if isinstance(title, str) else "", text.strip()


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
            strings.append(value)
        elif isinstance(value, dict | list):
            pending += reversed(value.values() if isinstance(value, dict) else value)
    titles = map(record.get, _TITLE_NAMES) if isinstance(record, dict) else ()
    return next((t for t in titles if isinstance(t, str)), ""), "\n".join(filter(None, strings))
