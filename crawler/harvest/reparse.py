"""`crawler reparse`: reads a source's stored responses under today's settings. It sends nothing."""

from collections import Counter
from dataclasses import dataclass, field, replace

import sqlalchemy as sa

from crawler.errors import CrawlerError, SettingsError, Trouble
from crawler.harvest.attachments import attachment_of, failed, with_attachments
from crawler.harvest.client import connect
from crawler.harvest.locking import holding_locks, try_claim
from crawler.harvest.saving import has_more, less_site_lines
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.documents import Fetch, key_hash, needs_fetch
from crawler.harvest.state.records import Version, changes_between
from crawler.harvest.state.writer import BatchWriter
from crawler.harvest.targets import Target
from crawler.kinds import open_source
from crawler.messages import Response
from crawler.settings.site import SignInSettings
from crawler.source import Attachment, Content, Document, FileLink, Hit, KeyKind, Source
from crawler.store import history, responses, sources
from crawler.store.database import Database
from crawler.store.schema import HELD, DocumentState, ResponseKind
from crawler.store.threads import Store
from crawler.web.gate import Gate

READING_SETTINGS = ("document", "results")  # the source keeps these, and its others as they were
COMMIT_EVERY = 50  # documents
EXAMPLES = 5
UNFETCHED = "it has not been downloaded yet"


@dataclass
class Reparsed:
    name: str
    documents: int = 0
    changed: int = 0
    without_response: int = 0
    unreadable: int = 0  # and so left as they were
    files_to_fetch: int = 0  # documents that lack a file
    changes: Counter[str] = field(default_factory=Counter)  # documents, by what changed in them
    examples: list[str] = field(default_factory=list)  # keys


async def reparse(database: Database, target: Target, dry_run: bool) -> Reparsed:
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
        return Reparsed(name)
    settings = target.source.settings.model_copy(update={"sign_in": SignInSettings()})

    def replay(connection: sa.Connection, writer: BatchWriter, source: Source) -> Crawl:
        crawl = Crawl(connection, writer, settings, source)
        for _ in crawl.replay(connection):
            pass
        return crawl

    async with connect(target.source, gate=gate) as web, holding_locks(store) as locks:
        unowned = sources.Claim(source_id, name, epoch=-1)  # under which no write succeeds
        if not (claim := unowned if dry_run else await try_claim(store, locks, source_id)):
            raise CrawlerError(f"{name} is being harvested. Pause or end that, and try again")
        source = await open_source(settings, web, layout["learned"])
        crawl = await store.read(replay, await BatchWriter.open(store, claim, gate), source)
        if not dry_run:
            await store.write(_keep_settings, source_id, target.listing())
        return await _Rereading(crawl, dry_run).run()


def _keep_settings(connection: sa.Connection, source_id: int, given: sources.GivenSource) -> None:
    """Or its next refresh would undo the corrections."""
    before = sources.column_of(connection, source_id, "settings")
    settings = {key: value for key, value in before.items() if key not in READING_SETTINGS}
    settings |= {key: given.settings[key] for key in READING_SETTINGS if key in given.settings}
    sources.update(connection, source_id, {"settings": settings})


class _Rereading:
    def __init__(self, crawl: Crawl, dry_run: bool) -> None:
        self._crawl, self._documents, self._dry_run = crawl, crawl.documents, dry_run
        crawl.originals.are_new = False
        self._result = Reparsed(crawl.name)
        self._page = ""  # the hash of the last page of results
        self._hits: dict[int | None, list[Hit]] = {}  # on it, by document

    async def run(self) -> Reparsed:
        crawl, result = self._crawl, self._result
        for number in range(len(self._documents)):
            if self._documents.state_of(number) not in HELD:
                continue
            result.documents += 1
            try:
                await self._reread(*await crawl.read_committed(_stored, number))
            except Trouble:
                result.unreadable += 1
            if self._dry_run:
                crawl.discard()
            elif result.documents % COMMIT_EVERY == 0:
                await crawl.commit()
        if not self._dry_run:
            await crawl.commit_last()
        result.files_to_fetch = len(self._documents.lacking_files)
        return result

    async def _reread(self, stored: history.AnyRow, kind: str, sent: list[Response]) -> None:
        crawl, result = self._crawl, self._result
        if not sent:
            result.without_response += 1
            return
        is_snippet = stored.state == DocumentState.SNIPPET and (
            stored.file_characters is None or stored.number in self._documents.teasers
        )
        found: Document | Hit
        if kind == ResponseKind.RESULTS:
            found = await self._hit(stored, sent[0])
            is_snippet &= found.content is not Content.INLINE or found.text == stored.text
            if needs_fetch(found) or stored.file_characters is not None:
                fetch = Fetch.of_hit(stored.number, found, stored)
                found = await with_attachments(crawl, fetch, fetch.as_record(), self._file)
                is_snippet &= not found.attachments
        else:
            found = await self._document(stored, sent)
            is_snippet &= not has_more(crawl, stored, found)
        if self._documents.reread(stored, found, is_snippet):
            result.changed += 1
            result.examples += [stored.key][: EXAMPLES - len(result.examples)]
            now = Version(found.title or stored.title, found.text, found.fields)
            is_page = isinstance(found, Document) and found.content is Content.LINKED
            fields = {**Fetch.of(stored).fields, **found.fields} if is_page else found.fields
            names = changes_between(stored, replace(now, fields=fields), None)
            result.changes.update(f"fields{name}" if name[0] == "." else name for name in names)
            if isinstance(found, Document) and found.attachments_changed:
                result.changes["attachments"] += 1

    async def _document(self, stored: history.AnyRow, sent: list[Response]) -> Document:
        crawl = self._crawl
        title = self._documents.known_title(stored)
        page = await crawl.source.read_document(sent[0], title, sent[1:])
        page = less_site_lines(crawl, replace(page, key=stored.key, url=stored.url))
        return await with_attachments(crawl, Fetch.of(stored), page, self._file)

    async def _hit(self, stored: history.AnyRow, page: Response) -> Hit:
        if page.sha256 != self._page:
            self._page, self._hits = page.sha256, {}
            for key, hit in await self._crawl.source.read_hits(page):
                self._hits.setdefault(self._documents.number_of(key), []).append(hit)
        if len(hits := self._hits.get(stored.number, [])) != 1:
            raise Trouble("its page no longer shows which record it is")
        hit = self._crawl.as_wanted(hits[0])
        if hit.key_kind is KeyKind.WORDS and self._documents.number_of(hit.key) is None:
            self._documents.add_name(stored.number, hit.key)  # as the next search will call it
        is_record = hit.content is not Content.LINKED
        return replace(hit, key=stored.key, content=hit.content if is_record else Content.SNIPPET)

    async def _file(self, link: FileLink, stored: Attachment | None) -> Attachment:
        crawl = self._crawl
        name = key_hash(crawl.source.key_of_link(link.url))
        if not (file := stored or await crawl.read_committed(responses.attachment_at, name)):
            return failed(link, UNFETCHED)
        sent = await crawl.read_committed(responses.response_with, file.sha256 or "")
        if sent is None:
            return file
        read = attachment_of(link, await crawl.source.read_document(sent))
        return replace(file, state=read.state, text=read.text, media_type=read.media_type)


def _stored(
    connection: sa.Connection, source_id: int, number: int
) -> tuple[history.AnyRow, str, list[Response]]:
    rows = responses.present_rows(connection, source_id, number)
    sent = [responses.response_of(connection, row) for row in rows]
    return history.document(connection, source_id, number), rows[0].kind if rows else "", sent
