"""The title and text of documents that are not HTML."""

import json
import logging
from io import BytesIO

from crawler.errors import Refused

_TITLE_NAMES = ("title", "headline", "name")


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
