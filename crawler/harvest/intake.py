"""Takes in a page of results: tests its keys and its texts, and notices changed records."""

from collections.abc import Sequence
from dataclasses import replace

from crawler.errors import Trouble
from crawler.harvest.health.answers import AnswerEvidence
from crawler.harvest.health.record_texts import RecordTexts
from crawler.harvest.keys.assigning import KeyAssigner
from crawler.harvest.keys.shared import PageAddress
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.records import changes_between, may_depend_on_query
from crawler.source import Content, Hit, ResultPage
from crawler.store.schema import DocumentState
from crawler.strategy.interfaces import DISCOVERY, RECHECK, PageAnswer, PageRequest


class PageIntake:
    def __init__(self, crawl: Crawl, evidence: AnswerEvidence) -> None:
        self._crawl, self._source, self._evidence = crawl, crawl.source, evidence
        self._keys, self._texts = KeyAssigner(crawl), RecordTexts(crawl)
        self._uncompared: set[int] = set()  # until it is known what varies with the query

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
            repeated.append((address, again))
            return again.hits

        own_address = PageAddress(request.query, request.page, cursor)
        hits = await self._keys.assign(own_address, page.hits, ask_again)
        if request.purpose != DISCOVERY:
            await self._texts.test(request.query, hits)
        answer = await self._record(request, page, hits)
        for address, again in repeated:
            hits = await self._keys.assign(address, again.hits, None)
            await self._record(_recheck_of(address), again, hits)
        return answer

    async def _record(
        self, request: PageRequest, page: ResultPage, hits: Sequence[Hit]
    ) -> PageAnswer:
        page = replace(page, hits=tuple(map(self._texts.corrected, hits)))
        if self._crawl.sessions.round > 1:
            await self._notice_changes(page.hits)
        session = self._crawl.record(request, page)
        self._evidence.observe(session)
        return session.answer

    async def _notice_changes(self, hits: Sequence[Hit]) -> None:
        """In the documents that this round hits for the first time."""
        crawl, documents = self._crawl, self._crawl.documents
        seen: set[int] = set()
        for hit in hits:
            number = documents.number_of(hit.key)
            if number is None or number in seen:
                continue
            if crawl.sessions.has_hit(number) and number not in self._uncompared:
                continue
            seen.add(number)
            documents.clear_vanished(number)
            state = documents.state_of(number)
            if state is DocumentState.GONE and hit.content is Content.LINKED:
                crawl.queue_link(number, hit)
            elif state is DocumentState.INLINE and hit.content is Content.INLINE:
                await self._compare(number, hit)

    async def _compare(self, number: int, hit: Hit) -> None:
        crawl = self._crawl
        self._uncompared.discard(number)
        if crawl.documents.is_unchanged(number, hit):
            crawl.documents.note_checked(number)
            return
        stored = await crawl.stored(number)
        changes = changes_between(stored, hit, None) if crawl.rules.varying is None else []
        if changes and all(map(may_depend_on_query, changes)):
            self._uncompared.add(number)
        else:
            crawl.documents.revise(stored, hit)


def _recheck_of(address: PageAddress) -> PageRequest:
    return PageRequest(address.query, address.number, RECHECK)
