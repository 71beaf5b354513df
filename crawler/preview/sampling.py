"""Gets a preview's documents: from a short harvest into a scratch database, or from the user's.

Both are the work of the harvest's own code, so the rows are those that it would store.
"""

import logging
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from crawler.errors import SettingsError
from crawler.files import scratch_folder
from crawler.harvest.client import connect
from crawler.harvest.foreground import Foreground
from crawler.harvest.layouts.samples import FIRST
from crawler.harvest.reparse import reread_sample
from crawler.harvest.targets import Target
from crawler.messages import Response
from crawler.preview.showing import add_copies
from crawler.preview.values import Preview, SampledDocument, ShownRow
from crawler.settings.source import SourceSettings
from crawler.source import Source
from crawler.store import history, responses, samples, sources
from crawler.store.database import Database
from crawler.store.overview import latest_troubles, read_overview
from crawler.store.schema import DocumentState, ResponseKind
from crawler.store.source_matching import FILE
from crawler.web.client import WebClient
from crawler.web.gate import Gate

log = logging.getLogger(__name__)

SHOWN = 5
SHOWN_TROUBLES = 5
_AS_THEY_ARE = ["title", "text", "error", "files"]  # columns of a row
_CONTENT = {DocumentState.SNIPPET: "snippet", DocumentState.NO_TEXT: "none"}


async def sample(database: Database, target: Target, fetch: bool) -> Preview:
    """Returns the preview of a stored source, or else, or with `fetch`, that of its site."""
    source_id = None
    if not fetch and database.is_ready():
        with database.reading() as connection:
            source_id = sources.find(connection, target.listing())
    preview = await (_of_stored(database, source_id, target) if source_id else _of_site(target))
    preview.file = target.file or preview.file
    preview.settings = {**preview.settings, **target.source.stored()}
    return preview


async def _of_site(target: Target) -> Preview:
    given = target.source.settings
    most = min(FIRST, given.max_documents or FIRST)  # a harvest learns its reading from so many
    settings = given.model_copy(update={"max_documents": most, "keep_responses": True})
    previews: list[Preview] = []
    log.info("Finding out how the site is searched, and fetching a few documents")

    async def look(source: Source, web: WebClient) -> None:
        assert harvest.name
        preview = _read(scratch, harvest.name, given, is_stored=False)
        firsts = [page for _, number, page in source.opening_pages if number == 1 and page.hits]
        if firsts:
            preview.results = max(firsts, key=lambda page: len(page.hits)).response
        await add_copies(preview, settings, web, source.saved())
        previews.append(preview)

    with (
        scratch_folder(Path(tempfile.gettempdir())) as folder,
        closing(Database(str(folder / "preview.db"))) as scratch,
    ):
        source = replace(target.source, settings=settings)
        harvest = Foreground(scratch, source, False, lambda _: None, afterwards=look)
        await harvest.harvest()
    return previews[0]


async def _of_stored(database: Database, source_id: int, target: Target) -> Preview:
    with database.reading() as connection:
        name, layout, before = (
            sources.column_of(connection, source_id, each)
            for each in ("name", "layout", "settings")
        )
        numbers = samples.spread(connection, source_id, SHOWN)
    if not (numbers and layout):
        raise SettingsError(
            f"{name} is in {database.name}, and has no stored response to show. "
            "To ask its site for some, add --fetch"
        )
    preview = _read(database, name, target.source.settings, True, numbers)
    changes = await reread_sample(database, target, numbers)
    for number, document in zip(numbers, preview.documents, strict=True):
        document.is_unreadable = number not in changes
        if change := changes.get(number):
            document.stored, document.row = document.row, _changed(document.row, change)
    gate = Gate()
    gate.close()  # so nothing can be sent
    async with connect(target.source, gate=gate) as web:
        await add_copies(preview, target.source.settings, web, layout["learned"])
    preview.file, preview.settings = before.get(FILE), {"name": name}
    return preview


def _read(
    database: Database,
    name: str,
    settings: SourceSettings,
    is_stored: bool,
    numbers: Sequence[int] | None = None,
) -> Preview:
    status = read_overview(database, name).sources[0]
    with database.reading() as connection:
        source_id = sources.source_id_of(connection, name)
        numbers = numbers or samples.spread(connection, source_id, SHOWN)
        documents = [_document(connection, source_id, number) for number in numbers]
        seen = status["documents"] + status["pending_documents"]
        fewest = max(seen, samples.greatest_total(connection, source_id))
        troubles = latest_troubles(connection, name, SHOWN_TROUBLES)
    pages = (each.responses[0] for each in documents if each.is_record)
    results = max(pages, key=lambda page: page.size, default=None)
    cost = sum(map(_requests_for, documents)) / (len(documents) or 1)
    preview = Preview(
        status, is_stored, settings.rate, settings.target, documents, results, fewest, cost
    )
    preview.troubles = [each["message"] for each in troubles]
    return preview


def _document(connection: sa.Connection, source_id: int, number: int) -> SampledDocument:
    stored = history.document(connection, source_id, number)
    files = [vars(file) for file in responses.attachments_of(connection, source_id, number)]
    blank = ShownRow(stored.key, stored.url, "", None, {}, "", None, files)
    rows = responses.present_rows(connection, source_id, number)
    sent: list[Response] = [responses.response_of(connection, row) for row in rows]
    is_record = rows[0].kind == ResponseKind.RESULTS
    return SampledDocument(_changed(blank, stored._asdict()), sent, is_record)


def _changed(row: ShownRow, columns: dict[str, Any]) -> ShownRow:
    said = {name: columns[name] for name in _AS_THEY_ARE if name in columns}
    if "fields" in columns:
        said["fields"] = columns["fields"] or {}
    if "state" in columns:
        said["content"] = _CONTENT.get(columns["state"], "whole")
    return replace(row, **said)


def _requests_for(document: SampledDocument) -> int:
    own = {response.sha256 for response in document.responses}
    files = {file["sha256"] for file in document.row.files} - own - {None}
    return len(files) + (0 if document.is_record else len(document.responses))
