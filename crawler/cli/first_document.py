"""Shows one stored document in brief as a harvest begins, so that a wrong reading is seen early."""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from crawler.cli.options import command_line
from crawler.errors import CrawlerError
from crawler.text_formats import as_text
from crawler.wording import one_line

if TYPE_CHECKING:
    from crawler.api import Crawler, SourceStatus, StoredDocument

WIDTH = 88
MOST_HELD = 20_000  # as one page may bring; finding the first of more means sorting them all


class FirstDocument:
    def __init__(self, store: "Crawler") -> None:
        self._store, self._is_shown = store, False

    def show_when_stored(self, status: "SourceStatus") -> None:
        from crawler.harvest.layouts.samples import FIRST

        is_settled = status.documents > FIRST or status.stop_reason  # the reading is learned
        if self._is_shown or not (0 < status.documents <= MOST_HELD and is_settled):
            return
        self._is_shown = True
        with suppress(CrawlerError, OSError):  # neither is a reason to end a harvest
            if document := next(self._store.documents(status.name), None):
                print("\n".join(_lines(document)), file=sys.stderr, flush=True)


def _lines(document: "StoredDocument") -> list[str]:
    fields = (f"{name}: {_cut(as_text(value), 24)}" for name, value in document.fields.items())
    files = (f"{_cut(f['name'] or f['url'], 40)} ({f['state']})" for f in document.attachments)
    text = document.text or ""
    size = f" ({len(text):,} characters{', a snippet' * (document.content == 'snippet')})"
    said = {
        "title": _cut(document.title, WIDTH),
        "text": text and _cut(text, WIDTH - len(size)) + size,
        "fields": _cut("; ".join(fields), WIDTH),
        "files": _cut("; ".join(files), WIDTH),
    }
    return [
        f"One stored document: {_cut(document.url or document.key, 200)}",
        *(f"  {name:6}  {value or '(none)'}" for name, value in said.items()),
        one_line(f"If that is read wrongly, see: {command_line('preview', document.source)}"),
    ]


def _cut(text: str, most: int) -> str:
    line = one_line(text[:5000])
    return line if len(line) <= most else f"{line[: most - 1]}…"
