"""Makes a preview, and writes its page."""

from dataclasses import dataclass
from pathlib import Path

from crawler.destination import writing_to
from crawler.harvest.targets import Target
from crawler.preview.page import problem, render
from crawler.preview.sampling import sample
from crawler.store.database import Database


@dataclass(frozen=True)
class Previewed:
    name: str
    documents: int  # that the page shows
    requests: int  # that were sent: none for a stored source
    changed: int  # of those documents, by a reparse under the given settings
    problem: str | None  # why a harvest would not get far


async def write_preview(database: Database, target: Target, output: Path, fetch: bool) -> Previewed:
    """Opens the file first, so that no request is spent on a page that cannot be written."""
    with writing_to(output, database) as out:
        preview = await sample(database, target, fetch)
        out.write(render(preview))
    status, documents = preview.status, preview.documents
    changed = sum(each.stored is not None for each in documents)
    requests = 0 if preview.is_stored else status["requests"]
    return Previewed(status["name"], len(documents), requests, changed, problem(preview))
