"""Gives a stored document the reading of today's layout. That is no news about the document."""

from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from crawler.errors import Trouble
from crawler.harvest.old_markers import as_harvested
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.records import Version, changes_between
from crawler.reading.data import leaves, strings
from crawler.source import Document, LeftOut
from crawler.store import responses
from crawler.store.history import AnyRow
from crawler.store.schema import ResponseKind


def title_of_hit(stored: AnyRow) -> str:
    return str((stored.hit or {}).get("title", stored.title))


async def read_again(crawl: Crawl, page: Document, known_title: str) -> Document:
    """Returns the page under today's layout, with its key and its files."""
    read = await crawl.source.read_document(page.response, known_title, page.later_pages)
    return replace(
        page, title=read.title, text=read.text, fields=read.fields, left_out=read.left_out
    )


async def stored_page(crawl: Crawl, stored: AnyRow) -> Document | None:
    """Returns what its stored responses say, or None where they are lacking or cannot be read."""
    with suppress(Trouble):
        sent = await crawl.read_committed(
            responses.present_responses, stored.number, ResponseKind.DOCUMENT
        )
        if sent:
            return await crawl.source.read_document(sent[0], title_of_hit(stored), sent[1:])
    return None


async def correct(crawl: Crawl, stored: AnyRow, page: Document) -> bool:
    """Stores another reading of the same response. Returns whether it differs.

    The old one is kept as a version only if other readers or settings gave it, since today's
    can give it again.
    """
    try:
        harvested = as_harvested(page, stored)
    except Trouble:
        return False
    assert isinstance(harvested, Document)
    is_old = stored.read_under != crawl.originals.read_under
    return await _store(crawl, stored, crawl.documents.version_of(stored, harvested), is_old)


async def correct_by_later_page(crawl: Crawl, stored: AnyRow, page: Document) -> bool:
    """For a document with no stored response: takes out what its page now has left out."""
    if not page.left_out.text:
        return False
    now = crawl.documents.version_of(stored, page)
    fields = {
        name: value
        for name, value in (stored.fields or {}).items()
        if name in (now.fields or {}) or not all(map(page.left_out.has, strings(value)))
    }
    title = now.title if now.title in stored.title else stored.title
    text = less_left_out(stored.text or "", page.text or "", page.left_out)
    return await _store(crawl, stored, Version(title, text, fields or None), is_new_version=True)


def less_left_out(earlier: str, text: str, left_out: LeftOut) -> str:
    """Returns an earlier text of a page, less what the reading that gave `text` has left out.

    Where a heading goes, so do the lines under it if they are no longer than today's teasers.
    """
    kept: list[str] = []
    for is_own, lines in groupby(earlier.split("\n"), set(text.split("\n")).__contains__):
        run = list(lines)
        first = next((at for at, n in enumerate(run) if not is_own and left_out.has(n)), len(run))
        rest = [line for line in run[first:] if not left_out.has(line)]
        kept += run[:first] + rest * (sum(map(len, rest)) > 2 * left_out.changing)
    return "\n".join(kept) or earlier


async def _store(crawl: Crawl, stored: AnyRow, found: Version, is_new_version: bool) -> bool:
    if (stored.text and not found.text) or not changes_between(stored, found, None):
        return False
    files = []
    if stored.file_characters:
        files = await crawl.read_committed(responses.attachments_of, stored.number)
    crawl.documents.correct(stored, found, [file.text or "" for file in files], is_new_version)
    always_filled = crawl.rules.always_filled
    if watched := always_filled.get("pages"):
        before, after = (
            {".".join(keys) for keys, _ in leaves(dict(each.fields or {}))}
            for each in (stored, found)
        )
        always_filled["pages"] = sorted(set(watched) - (before - after))
    return True
