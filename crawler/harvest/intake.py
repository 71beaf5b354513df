"""Takes in a page of results, once its keys and its texts have been tested."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from crawler.errors import Trouble
from crawler.harvest.catalog import State
from crawler.harvest.crawl import Crawl
from crawler.harvest.cut_texts import EVERY, CutTexts, Sign, lacks_word
from crawler.harvest.keys import Keys
from crawler.harvest.lookalikes import resembles, words_of
from crawler.harvest.shared_keys import PageAddress
from crawler.query import Query
from crawler.source import Content, Document, Hit, ResultPage, Source, can_be_fetched
from crawler.strategy.history import DISCOVERY, RECHECK
from crawler.strategy.moves import Answer, Ask

LINKS_TRIED = 3


class Intake:
    def __init__(self, crawl: Crawl, search: Source) -> None:
        self._crawl, self._search, self._rules = crawl, search, crawl.rules
        self._keys = Keys(crawl, search)
        signs = [Sign(EVERY)] * crawl.rules.records_lack_text
        signs += [Sign(unit, length) for unit, length in crawl.rules.cut_at.items()]
        self._texts = CutTexts(signs)
        self._links_tried = 0

    async def take_probes(self, probes: Sequence[tuple[Query, int, ResultPage]]) -> None:
        """Discovery's pages. All are looked at first, so that none is stored on too little."""
        await self._keys.study([(PageAddress(q, number), page.hits) for q, number, page in probes])
        for query, _, page in {(probe[0], probe[1]): probe for probe in probes}.values():
            await self._test_texts(query, page.hits)
        for query, number, page in probes:
            await self.take(Ask(query, number, DISCOVERY), page)

    async def take(self, ask: Ask, page: ResultPage, cursor: str | None = None) -> Answer:
        """`cursor` is the one that the page was asked for with."""
        repeated: list[tuple[PageAddress, ResultPage]] = []

        async def ask_again(address: PageAddress) -> Sequence[Hit]:
            if address.number > 1 and not (address.cursor or self._search.controls.can_jump):
                address = PageAddress(address.query)
            try:
                again = await self._search.page(address.query, address.number, address.cursor)
            except Trouble:
                self._crawl.logbook.write(Ask(address.query, address.number, RECHECK), None)
                return ()
            repeated.append((address, again))
            return again.hits

        hits = await self._keys.assign(
            PageAddress(ask.query, ask.page, cursor), page.hits, ask_again
        )
        if ask.purpose != DISCOVERY:
            await self._test_texts(ask.query, hits)
        answer = await self._record(ask, page, hits)
        for address, again in repeated:
            hits = await self._keys.assign(address, again.hits, None)
            await self._record(Ask(address.query, address.number, RECHECK), again, hits)
        return answer

    async def _record(self, ask: Ask, page: ResultPage, hits: Sequence[Hit]) -> Answer:
        return await self._crawl.record(ask, replace(page, hits=tuple(map(self._as_it_is, hits))))

    def _as_it_is(self, hit: Hit) -> Hit:
        if hit.content is not Content.INLINE or not self._texts.sign_on(hit):
            return hit
        is_linked = self._rules.links_have_more and can_be_fetched(hit.url)
        return replace(hit, content=Content.LINKED if is_linked else Content.SNIPPET)

    async def _test_texts(self, query: Query, hits: Sequence[Hit]) -> None:
        catalog, rules, word = self._crawl.catalog, self._rules, query.word
        inline = [hit for hit in hits if hit.content is Content.INLINE]
        signs = [
            self._texts.notice(hit, word)
            if catalog.number_of(hit.key) is None
            else self._texts.notice_again(hit, word)
            for hit in inline
        ]
        if rules.links_have_more is None and self._texts.signs:
            await self._try_links([hit for hit in inline if self._texts.sign_on(hit)], word)
        for sign in filter(None, signs):
            if sign.length:
                rules.cut_at.setdefault(sign.kind, sign.length)
            rules.records_lack_text |= sign.kind == EVERY
            await self._crawl.mark_as_snippets(State.INLINE, sign.marks, None)

    async def _try_links(self, hits: list[Hit], word: str | None) -> None:
        """A link has more if its page holds the record's text, and goes on."""
        linked = [hit for hit in hits if can_be_fetched(hit.url)]
        linked.sort(key=lambda hit: not (word and lacks_word(hit, word)))
        for hit in linked[: LINKS_TRIED - self._links_tried]:
            self._links_tried += 1
            with suppress(Trouble):
                page = await self._search.fetch_document(hit.url or "")
                text = (page.text or "") if isinstance(page, Document) else ""
                is_longer = len(text) > len(f"{hit.title}\n{hit.text}")
                if is_longer and resembles(words_of(hit.text), words_of(text, most=None)):
                    self._rules.links_have_more = True
                    return
        if self._links_tried == LINKS_TRIED:
            self._rules.links_have_more = False
