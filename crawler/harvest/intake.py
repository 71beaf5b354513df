"""Takes in a page of results: tests its keys and its texts, and notices changed records."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from crawler.errors import Trouble
from crawler.harvest.health.answers import AnswerEvidence
from crawler.harvest.health.fields import FilledFields
from crawler.harvest.health.record_texts import RecordTexts
from crawler.harvest.health.stubs import Stubs
from crawler.harvest.hit_changes import HitChanges
from crawler.harvest.hit_dates import stand_by_date
from crawler.harvest.keys.assigning import AskAgain, KeyAssigner
from crawler.harvest.keys.shared import PageAddress
from crawler.harvest.relisted import Relisted
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.fetch import needs_fetch
from crawler.harvest.state.records import TEXT, TITLE, changes_between
from crawler.harvest.state.sessions import query_of
from crawler.messages import Response
from crawler.source import Content, Hit, ResultPage
from crawler.store import history, responses
from crawler.store.schema import HELD, DocumentState
from crawler.strategy.interfaces import (
    BY_DATE,
    DISCOVERY,
    ORDER_TRIAL,
    RECHECK,
    PageAnswer,
    PageRequest,
)

FIELD_TESTS = 3  # of whether a changed field varies with the query, where the record fails to show


class PageIntake:
    def __init__(self, crawl: Crawl, evidence: AnswerEvidence) -> None:
        self._crawl, self._source, self._evidence = crawl, crawl.source, evidence
        self._keys, self._texts = KeyAssigner(crawl), RecordTexts(crawl)
        self._relisted = Relisted(crawl, self._revise)
        self._field_tests: Counter[str] = Counter()
        self._with_response: set[int] | None = None  # documents, once a refresh has asked
        self.fields = FilledFields(crawl, "hits")
        self.stubs = Stubs(crawl)
        self.hit_changes = HitChanges(crawl)

    async def take_opening_pages(self) -> None:
        """All are looked at first, so that none is stored on too little evidence."""
        pages = self._source.opening_pages
        await self._keys.study([(PageAddress(q, number), page.hits) for q, number, page in pages])
        for query, _, page in {(each[0], each[1]): each for each in pages}.values():
            await self._texts.test(query, page.hits)
        for query, number, page in pages:
            await self.take(PageRequest(query, number, DISCOVERY), page)

    async def take(
        self, request: PageRequest, page: ResultPage, cursor: str | None = None
    ) -> PageAnswer:
        """`cursor` is the one that the page was asked for with."""
        repeated: list[tuple[PageAddress, ResultPage]] = []

        async def ask_again(address: PageAddress) -> Sequence[Hit]:
            if address.number > 1 and not (address.cursor or self._source.controls.can_jump):
                address = PageAddress(address.query)
            try:
                again = await self._source.page(address.query, address.number, address.cursor)
            except Trouble:
                self._crawl.sessions.write(_recheck_of(address), None)
                return ()
            again = await self._less_copies(again)
            repeated.append((address, again))
            return again.hits

        own_address = PageAddress(request.query, request.page, cursor)
        page = await self._less_copies(page)
        hits = await self._keys.assign(own_address, page.hits, ask_again)
        if request.purpose != DISCOVERY:
            await self._texts.test(request.query, hits)
        answer = await self._record(request, page, hits, ask_again)
        for address, again in repeated:
            hits = await self._keys.assign(address, again.hits, None)
            await self._record(_recheck_of(address), again, hits, None)
        return answer

    async def _less_copies(self, page: ResultPage) -> ResultPage:
        offer = self._source.controls.listing
        if not (offer and offer.repeats_entries) or offer.has_search:
            return page
        return replace(page, hits=tuple(await self._relisted.less_copies(page.hits, page.response)))

    async def _record(
        self,
        request: PageRequest,
        page: ResultPage,
        hits: Sequence[Hit],
        ask_again: AskAgain | None,
    ) -> PageAnswer:
        page = replace(page, hits=tuple(map(self._texts.corrected, hits)))
        documents = self._crawl.documents
        is_listing = request.query.is_listing
        if not (is_listing and self._crawl.has_checked_listing):  # its fields are not the search's
            self.fields.notice(
                (hit.key, hit.fields, documents.number_of(hit.key) is None) for hit in page.hits
            )
        if documents.dead_links:
            self._revive(page.hits, is_listing)
        for hit in page.hits if self._crawl.has_checked_listing and not is_listing else ():
            if (number := documents.number_of(hit.key)) is not None:
                documents.note_shown(number, hit)
        for number in map(documents.number_of, page.deleted):
            if number is not None and documents.state_of(number) in HELD:
                documents.mark_gone(await self._crawl.stored(number))
            elif number is not None:
                self._relisted.note_deleted(number)
        if any(map(documents.shows_forgotten, page.hits)):
            page = replace(page, response=replace(page.response, is_partial=True))  # so not kept
        if is_listing and not self._crawl.has_checked_listing:
            await self._relisted.follow(list(map(self._crawl.as_wanted, page.hits)), page.response)
        if self._crawl.sessions.round > 1:
            await self._keep_missing_results(page)
            await self._notice_changes(page, ask_again, is_listing)
            await self.hit_changes.notice(() if is_listing else page.hits)
        is_trial = request.purpose == ORDER_TRIAL and request.page == 1
        if is_trial and await stand_by_date(self._crawl, page.hits):
            request = replace(request, note={**request.note, BY_DATE: True})
        session = self._crawl.record(request, page)
        self._evidence.observe(session)
        return session.answer

    def _revive(self, hits: Sequence[Hit], is_listing: bool) -> None:
        """A dead link is tried again in each round, and is a document if a search shows it."""
        crawl = self._crawl
        for hit in hits:
            number = crawl.documents.number_of(hit.key)
            if number is None or (is_listing and crawl.sessions.has_hit(number)):
                continue
            if number in crawl.documents.dead_links:
                crawl.documents.revive(number, hit)
                crawl.queue_link(number, hit)

    async def _keep_missing_results(self, page: ResultPage) -> None:
        """Keeps the page for the records that have no response, if it shows them as stored."""
        crawl, documents = self._crawl, self._crawl.documents
        records = {
            number: hit
            for hit in map(crawl.as_wanted, page.hits)
            if not needs_fetch(hit) and (number := documents.number_of(hit.key)) is not None
            if documents.state_of(number) in (DocumentState.INLINE, DocumentState.SNIPPET)
            if not crawl.sessions.has_hit(number)
        }
        if not (records and crawl.settings.keep_responses):
            return
        if self._with_response is None:
            self._with_response = set(await crawl.read(responses.present_hashes))
        if not (lacking := [number for number in records if number not in self._with_response]):
            return
        rows = await crawl.read(history.documents_numbered, lacking)
        same = [n for n in lacking if not changes_between(rows[n], records[n], crawl.rules.varying)]
        crawl.originals.keep_results(same, page.response)
        if not page.response.is_partial:
            self._with_response.update(same)

    async def _notice_changes(
        self, page: ResultPage, ask_again: AskAgain | None, is_listing: bool
    ) -> None:
        """In the documents that this round hits for the first time."""
        crawl, documents = self._crawl, self._crawl.documents
        seen: set[int] = set()
        for hit in map(crawl.as_wanted, page.hits):
            number = documents.number_of(hit.key)
            if number is None or number in seen or crawl.sessions.has_hit(number):
                continue
            seen.add(number)
            documents.clear_vanished(number)
            state = documents.state_of(number)
            if hit.modified and state is not DocumentState.INLINE:
                crawl.listed_dates[number] = hit.modified
            if state is DocumentState.GONE and hit.content is Content.LINKED:
                crawl.queue_link(number, hit)
            elif state is DocumentState.GONE and is_listing:
                self._revise(await crawl.stored(number), hit, page.response)
            elif number in self._relisted.followed:
                continue
            elif state is DocumentState.INLINE and (hit.content is Content.INLINE or hit.files):
                await self._compare(number, hit, page.response, ask_again, is_listing)

    async def _compare(
        self,
        number: int,
        hit: Hit,
        response: Response,
        ask_again: AskAgain | None,
        is_listing: bool,
    ) -> None:
        crawl = self._crawl
        if crawl.documents.is_unchanged(number, hit) and not needs_fetch(hit):
            crawl.documents.note_checked(number)
            crawl.documents.note_read(number)
            return
        stored = await crawl.stored(number)
        if self._relisted.is_older_copy(hit, stored):
            crawl.documents.note_checked(number)
            return
        if stored.text and not hit.text:
            cause = f"{stored.key[:200]} now comes with no text, so its stored text is kept"
            crawl.note_trouble("document", Trouble(cause, response))
            crawl.documents.note_unchecked(number)
            return
        revise = partial(self._revise, stored, hit, response)
        if self.fields.keeps_stored(stored, hit.fields, revise):
            return
        changes = changes_between(stored, hit, crawl.rules.varying)
        untested = [name for name in changes if self._field_tests[name] < FIELD_TESTS]
        is_in_doubt = untested and not (is_listing or {TITLE, TEXT}.intersection(changes))
        if not is_in_doubt or (ask_again and await self._test(number, hit, untested, ask_again)):
            revise()

    def _revise(self, stored: history.AnyRow, hit: Hit, response: Response) -> None:
        if needs_fetch(hit) or stored.file_characters is not None:
            self._crawl.queue_files(stored, hit, response)
            return

        def decide(stub: str | None, files: object) -> None:
            if stub:
                self.stubs.keep_stored(stored, stub)
            else:
                self._crawl.documents.revise_record(stored, hit, response)

        self.stubs.judge(stored, hit, decide)

    async def _test(self, number: int, hit: Hit, names: list[str], ask_again: AskAgain) -> bool:
        """Learns which fields differ under the query that first found a record. False: not seen."""
        rules = self._crawl.rules
        finder = await self._crawl.read(history.finder_of, number)
        again = await ask_again(PageAddress(query_of(finder), finder.page))
        there = next((each for each in await self._keys.keyed(again) if each.key == hit.key), None)
        self._field_tests.update(dict.fromkeys(names, FIELD_TESTS if there else 1))
        if there and (varying := set(names) & set(changes_between(there, hit, None))):
            rules.varying = sorted(varying.union(rules.varying or ()))
        return there is not None


def _recheck_of(address: PageAddress) -> PageRequest:
    return PageRequest(address.query, address.number, RECHECK)
