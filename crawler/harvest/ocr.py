"""Reads the scanned pages of one file, and decides what the file then is."""

import re
from dataclasses import replace
from difflib import get_close_matches
from statistics import fmean

from crawler.errors import Refused
from crawler.messages import Response
from crawler.reading.documents.values import MOST_SCANNED_PAGES, ScannedPage
from crawler.sandbox.descriptors import DescriptorPath
from crawler.sandbox.hiding import without_secrets
from crawler.sandbox.pool import sandboxed
from crawler.sandbox.tesseract import Tesseract, turn
from crawler.source import Attachment, FileState

LEGIBLE = 50  # a page's mean confidence. Clean print had 96, and the same upside down 34
STRAY_WORDS = 20  # that Tesseract may see in a photograph
ALIKE = 0.9  # two readings of one line, which differ by a letter in ten at most
MOST_FAILURES = 3  # pages, after which a file is left for the next run


async def read_by_ocr(file: Attachment, sent: Response, tesseract: Tesseract) -> Attachment:
    """Returns the file with the words of its scanned pages. Raises Refused if Tesseract fails."""
    from crawler.reading.documents.files import draw_scanned_page, read_file  # slow to import

    where = sent.body, DescriptorPath.of(sent.file.fileno()) if sent.file else None, sent.url
    read = await sandboxed(read_file, *where)
    pages = read.scanned_pages
    if len(pages) > MOST_SCANNED_PAGES:
        return replace(file, unread=read.unread)
    texts: dict[ScannedPage, str] = {}
    failures = lost = 0
    for page in pages:
        try:
            async with turn():
                found = await tesseract.read(await sandboxed(draw_scanned_page, *where, page))
        except Refused as failure:
            if (failures := failures + 1) >= min(MOST_FAILURES, len(pages)):
                raise
            read.left_out.append(f"page {page.number + 1}: {failure}")
            continue
        if found.confidences and fmean(found.confidences) >= LEGIBLE:
            texts[page] = _with_typed_lines(found.text, page.typed)
        elif len(found.confidences) > STRAY_WORDS:
            lost += 1
            read.left_out.append(f"page {page.number + 1}: it is not legible")
    read.parts = [p if isinstance(p, str) else texts.get(p, p.typed) for p in read.parts]
    # A stamp alone is no sign that the page under it was read.
    is_scan = read.is_scan and len(texts) <= lost + failures
    if is_scan and not read.left_out:
        read.left_out.append("OCR finds no words in it")
    return replace(
        file,
        state=FileState.SCAN if is_scan else FileState.READ,
        text=without_secrets(read.text, sent) or None,
        ocr=tesseract.languages,
        unread=read.unread,
    )


def _with_typed_lines(recognised: str, typed: str) -> str:
    """Returns both texts, with a line that they share only once, as it was typed."""
    lines, words = recognised.splitlines(), _words(recognised)
    added = []
    for line in typed.splitlines():
        if _words(line) in words:
            continue
        alike = get_close_matches(line, lines, 1, ALIKE)
        if alike and re.findall(r"\d+", alike[0]) == re.findall(r"\d+", line):
            lines[lines.index(alike[0])] = line
        else:
            added.append(line)
    return "\n".join([*lines, *added])


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])
