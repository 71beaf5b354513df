"""Checks known documents for changes, the longest unchecked first."""

from crawler.errors import Trouble
from crawler.harvest.asking import Asker
from crawler.harvest.catalog import State
from crawler.harvest.crawl import Crawl
from crawler.harvest.fetching import Fetcher
from crawler.harvest.filing import Fetch
from crawler.harvest.lookalikes import words_of
from crawler.settings.source import RefreshSettings
from crawler.source import Document
from crawler.store import history
from crawler.store.schema import HELD
from crawler.strategy.roll_call import RollCall, asks_by_words

LEAST_REVISITS = 100
QUEUED = 16
GONE_UNQUESTIONED = 5


class Revisits:
    def __init__(
        self, crawl: Crawl, asker: Asker, fetcher: Fetcher, settings: RefreshSettings
    ) -> None:
        self._crawl, self._asker, self._fetcher, self._settings = crawl, asker, fetcher, settings
        self._progress = crawl.journal.progress

    async def make(self) -> str:
        """Returns what the user should know of them."""
        crawl, started = self._crawl, self._progress["round_started_at"]
        most = self._settings.max_revisits
        if most is None:
            most = max(LEAST_REVISITS, crawl.catalog.held // 4)
        left = max(0, most - self._progress["round_revisits"])
        accepts_any_loss = self._settings.max_gone == 1  # so those that were doubted come first
        due = await crawl.read(history.longest_unchecked, started, left, accepts_any_loss)
        inline = [number for number in due if crawl.catalog.states[number] is State.INLINE]
        linked = [number for number in due if crawl.catalog.states[number] is not State.INLINE]
        await self._fetch(linked)
        unanswered = self._fetcher.filer.unanswered + await self._question_strangers()
        await self._search_for(inline + [n for n in unanswered if crawl.catalog.states[n] in HELD])
        self._progress["round_revisits"] += len(inline)
        await self._fetcher.finish(retry=False)
        checked, held = await crawl.read(history.checked_since, started), crawl.catalog.held
        remark = f"{checked:,} of its {held:,} documents were checked for changes"
        if checked == held:
            return remark
        return remark + (" (--max-revisits)" if len(due) == left else ", and the rest could not be")

    async def _question_strangers(self) -> list[int]:
        """Returns the documents whose new text is not believed."""
        crawl, doubted = self._crawl, []
        for stored, document in self._fetcher.filer.strangers:
            if await self._search_agrees(stored, document):
                crawl.catalog.revise(stored, document)
                continue
            shown = "less of its text" if stored.title == document.title else "another page"
            cause = f"{stored.url[:200]} now shows {shown}, so its stored text is kept"
            crawl.journal.note_trouble("document", Trouble(cause, document.response))
            crawl.catalog.pass_over(stored.number)
            doubted.append(stored.number)
        return doubted

    async def _search_agrees(self, stored: history.AnyRow, document: Document) -> bool:
        """Whether the site returns the document for its new words, or no longer for lost ones."""
        knowledge = self._crawl.strategy.knowledge
        before = words_of(f"{stored.title} {stored.text}", most=None)
        after = words_of(f"{document.title} {document.text}", most=None)
        for ask in asks_by_words(knowledge, after - before or after):
            await self._asker.send(ask)
            if stored.number in knowledge.history.readings[ask.query].documents():
                break
        else:
            return False
        for ask in asks_by_words(knowledge, before - after)[:1] if after <= before else ():
            await self._asker.send(ask)
            reading = knowledge.history.readings[ask.query]
            return reading.finished and stored.number not in reading.documents()
        return True

    async def _search_for(self, numbers: list[int]) -> None:
        crawl = self._crawl
        roll_call = RollCall(crawl.strategy.knowledge, numbers)
        last_session = crawl.logbook.sessions + max(LEAST_REVISITS, len(numbers))
        tried = []
        for number in numbers:
            if crawl.logbook.sessions >= last_session:
                break
            for ask in roll_call.asks_for(number):
                await self._asker.send(ask)
            tried.append(number)
        if tried and crawl.doubts.sessions:
            await self._asker.confirm_health()
        vanished = set(roll_call.vanished)
        for number in set(tried) - crawl.logbook.round_documents:
            crawl.catalog.pass_over(number, has_vanished=number in vanished)

    async def _fetch(self, numbers: list[int]) -> None:
        crawl, fetcher = self._crawl, self._fetcher
        for number in numbers:
            fetcher.add(Fetch.of(await crawl.stored(number)))
            await fetcher.catch_up(QUEUED)
            self._progress["round_revisits"] += 1
        await fetcher.finish(retry=False)
        missing = [fetch.stored for fetch in fetcher.missing if fetch.stored]
        if len(missing) <= max(GONE_UNQUESTIONED, self._settings.max_gone * len(numbers)):
            for stored in missing:
                crawl.catalog.mark_gone(stored)
            return
        for stored in missing:
            crawl.catalog.pass_over(stored.number)
        self._progress["doubted_gone"] = len(missing)
        warning = (
            f"{len(missing):,} of {len(numbers):,} revisited documents answer 404 or 410, which is "
            "so many that none was marked gone"
        )
        crawl.journal.note_trouble("gone", Trouble(warning))
