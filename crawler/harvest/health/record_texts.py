"""Checks that the text in a hit is its whole record, and whether its link has the rest."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from crawler.errors import Trouble
from crawler.harvest.health.cut_texts import EVERY, CutTexts, Sign, lacks_word
from crawler.harvest.likeness import resembles, words_of
from crawler.harvest.state.crawl import Crawl
from crawler.query import Query
from crawler.source import Content, Document, Hit, can_be_fetched
from crawler.store.schema import DocumentState

LINKS_TRIED = 3


class RecordTexts:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl, self._rules = crawl, crawl.rules
        signs = [Sign(EVERY)] * self._rules.records_lack_text
        signs += [Sign(unit, length) for unit, length in self._rules.cut_at.items()]
        self._texts = CutTexts(signs)
        self._links_tried = 0

    def corrected(self, hit: Hit) -> Hit:
        """The hit, no longer whole if it bears the sign of a cut."""
        if hit.content is not Content.INLINE or not self._texts.sign_on(hit):
            return hit
        is_linked = self._rules.links_have_more and can_be_fetched(hit.url)
        return replace(hit, content=Content.LINKED if is_linked else Content.SNIPPET)

    async def test(self, query: Query, hits: Sequence[Hit]) -> None:
        documents, rules, word = self._crawl.documents, self._rules, query.word
        inline = [hit for hit in hits if hit.content is Content.INLINE and not hit.files]
        signs = [
            self._texts.notice(hit, word)
            if documents.number_of(hit.key) is None
            else self._texts.notice_again(hit, word)
            for hit in inline
        ]
        if rules.links_have_more is None and self._texts.signs:
            await self._try_links([hit for hit in inline if self._texts.sign_on(hit)], word)
        for sign in filter(None, signs):
            if sign.length:
                rules.cut_at.setdefault(sign.kind, sign.length)
            rules.records_lack_text |= sign.kind == EVERY
            await self._crawl.mark_as_snippets(DocumentState.INLINE, sign.marks, None)

    async def _try_links(self, hits: list[Hit], word: str | None) -> None:
        """A link has more if its page holds the record's text, and goes on."""
        linked = [hit for hit in hits if can_be_fetched(hit.url)]
        linked.sort(key=lambda hit: not (word and lacks_word(hit, word)))
        for hit in linked[: LINKS_TRIED - self._links_tried]:
            self._links_tried += 1
            with suppress(Trouble):
                page = await self._crawl.source.fetch_document(hit.url or "")
                text = (page.text or "") if isinstance(page, Document) else ""
                is_longer = len(text) > len(f"{hit.title}\n{hit.text}")
                if is_longer and resembles(words_of(hit.text), words_of(text, most=None)):
                    self._rules.links_have_more = True
                    return
        if self._links_tried == LINKS_TRIED:
            self._rules.links_have_more = False
