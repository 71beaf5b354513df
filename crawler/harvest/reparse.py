"""`crawler reparse`: reads a source's stored responses under today's settings. It sends nothing."""

from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import sqlalchemy as sa

from crawler.errors import CrawlerError, SettingsError, Trouble
from crawler.harvest.client import connect
from crawler.harvest.layouts.keeper import learn_from_stored
from crawler.harvest.layouts.samples import FIRST
from crawler.harvest.locking import holding_locks, try_claim
from crawler.harvest.old_markers import as_harvested
from crawler.harvest.reread_files import FileRereader
from crawler.harvest.saving import has_more
from crawler.harvest.scans import ScanQueue
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.fetch import Fetch, needs_fetch
from crawler.harvest.state.lacks import FILE_FAILED, PART_FAILED, Lack
from crawler.harvest.state.writer import BatchWriter
from crawler.harvest.targets import Target
from crawler.kinds import open_source
from crawler.messages import Response
from crawler.nursery import plain_nursery
from crawler.settings.site import SignInSettings
from crawler.source import Content, Document, Hit, KeyKind, Source
from crawler.store import history, responses, sources
from crawler.store.database import Database
from crawler.store.history import AnyRow
from crawler.store.schema import HELD, DocumentState, ResponseKind
from crawler.store.threads import Store
from crawler.store.versions import files_in, versions_of
from crawler.web.gate import Gate

READING_SETTINGS = (
    "document",
    "results",
    "ocr",
)  # the source keeps these, and its others as before
AT_A_TIME = 200  # documents that are loaded, and committed, together
EXAMPLES = 5


@dataclass
class Reparsed:
    name: str
    documents: int = 0
    changed: int = 0
    without_response: int = 0
    to_refresh: int = 0  # of those, the ones for which a refresh may help
    follows_other_links: bool = False  # than the stored responses were fetched by
    unreadable: int = 0  # and so left as they were
    files_to_fetch: int = 0  # documents that lack a file
    files_not_found: int = 0  # documents in which the settings find none, so that they keep theirs
    scans: int = 0  # documents whose scans OCR has read, or would read
    ocr_advice: str | None = None  # what to install, where scans cannot be read
    changes: Counter[str] = field(default_factory=Counter)  # documents, by what changed in them
    examples: list[str] = field(default_factory=list)  # keys


async def reparse(database: Database, target: Target, dry_run: bool) -> Reparsed:
    async with _opened(database, target, dry_run) as opened:
        return await opened.run() if isinstance(opened, _Rereading) else Reparsed(opened)


async def reread_sample(
    database: Database, target: Target, numbers: Sequence[int]
) -> dict[int, dict[str, Any]]:
    """Returns the columns that `reparse` would change in each. One it cannot read is left out."""
    async with _opened(database, target, dry_run=True) as opened:
        return await opened.sample(numbers) if isinstance(opened, _Rereading) else {}


@asynccontextmanager
async def _opened(
    database: Database, target: Target, dry_run: bool
) -> AsyncIterator["_Rereading | str"]:
    """Yields only the source's name if it has never been harvested."""
    store, gate = Store(database), Gate()
    gate.close()  # so nothing can be sent
    source_id = await store.read(sources.find, target.listing())
    if source_id is None:
        raise SettingsError(
            f"{database.name} holds no harvest of {target.source.settings.url}. "
            "`crawler status` lists its sources: give one's name with --name"
        )
    name = await store.read(sources.column_of, source_id, "name")
    if not (layout := await store.read(sources.column_of, source_id, "layout")):
        yield name
        return
    settings = target.source.settings.model_copy(update={"sign_in": SignInSettings()})

    def recall(connection: sa.Connection, writer: BatchWriter, source: Source) -> Crawl:
        crawl = Crawl(connection, writer, settings, source)
        crawl.recall_documents(connection)
        return crawl

    async with connect(target.source, gate=gate) as web, holding_locks(store) as locks:
        unowned = sources.Claim(source_id, name, epoch=-1)  # under which no write succeeds
        if not (claim := unowned if dry_run else await try_claim(store, locks, source_id)):
            raise CrawlerError(f"{name} is being harvested. Pause or end that, and try again")
        source = await open_source(settings, web, layout["learned"])
        crawl = await store.read(recall, await BatchWriter.open(store, claim, gate), source)
        if crawl.has_new_settings or source.comparer.compared_pages < FIRST:
            await learn_from_stored(crawl)
        before = await store.read(sources.column_of, source_id, "settings")
        links = [
            each.get("document", {}).get("follow") for each in (before, target.listing().settings)
        ]
        if not dry_run:
            await store.write(_keep_settings, source_id, target.listing())
            await store.write(
                sources.update, source_id, {"layout": layout | {"learned": source.saved()}}
            )
        yield _Rereading(crawl, dry_run, follows_other_links=links[1] not in (links[0], False))


def _keep_settings(connection: sa.Connection, source_id: int, given: sources.GivenSource) -> None:
    """Or its next refresh would undo the corrections."""
    before = sources.column_of(connection, source_id, "settings")
    settings = {key: value for key, value in before.items() if key not in READING_SETTINGS}
    settings |= {key: given.settings[key] for key in READING_SETTINGS if key in given.settings}
    sources.update(connection, source_id, {"settings": settings})


class _Rereading:
    def __init__(self, crawl: Crawl, dry_run: bool, follows_other_links: bool) -> None:
        self._crawl, self._documents, self._dry_run = crawl, crawl.documents, dry_run
        crawl.originals.are_new, crawl.documents.is_dry_run = False, dry_run
        self._result = Reparsed(crawl.name, follows_other_links=follows_other_links)
        self._files = FileRereader(crawl)
        self._changed: set[int] = set()
        self._scans: set[int] = set()  # documents that await OCR
        self._sha256 = ""  # of the last page of results
        self._page = Response("", 200, {}, b"")
        self._hits: dict[int | None, list[Hit]] = {}  # on it, by document

    async def run(self) -> Reparsed:
        crawl, documents, result = self._crawl, self._documents, self._result
        present = await crawl.read_committed(responses.present_hashes)
        held = [n for n in range(len(documents)) if documents.state_of(n) in HELD]
        by_response = defaultdict(list)  # so that a page of results is read once
        for number in filter(present.__contains__, held):
            by_response[present[number]].append(number)
        readable = [number for numbers in by_response.values() for number in numbers]
        for start in range(0, len(readable), AT_A_TIME):
            await self._reread_all({n: present[n] for n in readable[start : start + AT_A_TIME]})
        await self._read_scans()
        if not self._dry_run:
            await crawl.commit_last()
        result.changed = len(self._changed)
        result.documents, result.without_response = len(held), len(held) - len(readable)
        if lacking := set(held).difference(readable):
            under = crawl.originals.read_under
            untried = await crawl.read_committed(history.worth_refreshing, under)
            result.to_refresh = len(lacking & untried)
        result.files_to_fetch = len(documents.lacks[Lack.FAILED_FILE])
        result.files_not_found = self._files.not_found
        return result

    async def sample(self, numbers: Sequence[int]) -> dict[int, dict[str, Any]]:
        crawl, found = self._crawl, {}
        rows = await crawl.read_committed(history.documents_numbered, list(numbers))
        earlier = await crawl.read_committed(versions_of, list(numbers))
        for number in numbers:
            first, *_ = await crawl.read_committed(responses.present_rows, number)
            with suppress(Trouble):
                await self._reread(rows[number], earlier.get(number, []), first.kind, first.sha256)
                found[number] = crawl.uncommitted(number) if number in self._changed else {}
        return found

    async def _read_scans(self) -> None:
        """Reads those that await OCR, and those that it has read in other languages."""
        crawl, result = self._crawl, self._result
        due = self._scans.union(await crawl.read_committed(history.awaiting_ocr))
        read = await crawl.read_committed(history.languages_of_ocr)
        async with plain_nursery() as nursery:
            scans = ScanQueue(crawl, Gate(), nursery, is_reparse=True)
            if (due or read) and (tesseract := await scans.tesseract()):
                due.update(number for number, ocr in read if ocr != tesseract.languages)
                result.scans = len(due)
                for number in () if self._dry_run else sorted(due):
                    await scans.add(number)
        result.ocr_advice = self._documents.ocr_advice if due else None
        if scans.changed:
            self._changed |= scans.changed
            result.changes["scans"] = len(scans.changed)

    async def _reread_all(self, present: dict[int, tuple[str, str]]) -> None:
        crawl = self._crawl
        rows = await crawl.read_committed(history.documents_numbered, list(present))
        earlier = await crawl.read_committed(versions_of, list(present))
        for number, (kind, sha256) in present.items():
            try:
                await self._reread(rows[number], earlier.get(number, []), kind, sha256)
            except Trouble:
                self._result.unreadable += 1
        if self._dry_run:
            crawl.discard()
        else:
            await crawl.commit()

    async def _reread(self, stored: AnyRow, earlier: list[AnyRow], kind: str, sha256: str) -> None:
        is_snippet = stored.state == DocumentState.SNIPPET and (
            stored.file_characters is None or stored.number in self._documents.lacks[Lack.TEASER]
        )
        is_snippet &= stored.number not in self._documents.lacks[Lack.FAILED_PART]
        found: Document | Hit
        if kind == ResponseKind.RESULTS:
            found = await self._hit(stored, sha256)
            is_snippet &= found.content is not Content.INLINE or found.text == stored.text
            if needs_fetch(found) or stored.file_characters is not None:
                fetch = Fetch.of_hit(stored.number, found, stored)
                found = await self._files.complete(fetch, fetch.as_record(), earlier)
                is_snippet &= not found.attachments
        else:
            found = await self._document(stored, earlier)
            is_snippet &= not has_more(self._crawl, stored, found)
        if stored.text and not found.text:
            raise Trouble("it now gives no text")
        found = as_harvested(found, stored)
        if isinstance(found, Document) and found.awaits_ocr:
            self._scans.add(stored.number)
        snippet = stored if is_snippet else _snippet_among(earlier, stored, found)
        if changes := self._documents.reread(stored, found, self._page, snippet):
            result = self._result
            self._changed.add(stored.number)
            result.examples += [stored.key][: EXAMPLES - len(result.examples)]
            result.changes.update(f"fields{name}" if name[0] == "." else name for name in changes)

    async def _document(self, stored: AnyRow, earlier: list[AnyRow]) -> Document:
        crawl = self._crawl
        first, *later = await self._responses(stored, ResponseKind.DOCUMENT)
        page = await crawl.source.read_document(first, self._documents.known_title(stored), later)
        page = replace(page, key=stored.key, url=stored.url)
        chosen = crawl.settings.document
        if (stored.error or "").startswith(PART_FAILED) and chosen.follow is not False:
            page = replace(page, missing_part=stored.error.removeprefix(PART_FAILED))
        return await self._files.complete(Fetch.of(stored), page, earlier)

    async def _responses(self, stored: AnyRow, kind: str) -> list[Response]:
        sent = await self._crawl.read_committed(responses.present_responses, stored.number, kind)
        if not sent:
            raise Trouble("its response is not stored as it was read")
        return sent

    async def _hit(self, stored: AnyRow, sha256: str) -> Hit:
        crawl = self._crawl
        if sha256 != self._sha256:
            self._sha256, self._hits = sha256, {}
            self._page, *_ = await self._responses(stored, ResponseKind.RESULTS)
            for key, hit in await crawl.source.read_hits(self._page):
                self._hits.setdefault(self._documents.number_of(key), []).append(hit)
        if len(hits := self._hits.get(stored.number, [])) != 1:
            raise Trouble("its page no longer shows which record it is")
        hit = crawl.as_wanted(hits[0])
        if hit.key_kind is KeyKind.WORDS and self._documents.number_of(hit.key) is None:
            self._documents.add_name(stored.number, hit.key)  # as the next search will call it
        is_record = hit.content is not Content.LINKED
        return replace(hit, key=stored.key, content=hit.content if is_record else Content.SNIPPET)


def _snippet_among(earlier: list[AnyRow], stored: AnyRow, found: Document | Hit) -> AnyRow | None:
    """Returns the version in which this very text was known to be a part, if the text is back."""
    files = [file.text for file in found.attachments] if isinstance(found, Document) else []
    for version in earlier if found.text != stored.text else ():
        is_teaser = version.error and not version.error.startswith((FILE_FAILED, PART_FAILED))
        is_part = version.state == DocumentState.SNIPPET and (is_teaser or not version.attachments)
        if is_part and (version.text, [f.text for f in files_in(version)]) == (found.text, files):
            return version
    return None
