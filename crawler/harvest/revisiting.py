"""Checks known documents for changes, the longest unchecked first."""

from crawler.errors import Trouble
from crawler.harvest.asking import Asker
from crawler.harvest.catalog import State
from crawler.harvest.crawl import Crawl
from crawler.harvest.fetching import Fetcher
from crawler.harvest.filing import Fetch
from crawler.settings.source import RefreshSettings
from crawler.store import history
from crawler.strategy.roll_call import RollCall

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
        await self._search_for(inline)
        warning = await self._fetch(linked)
        compared = await crawl.read(history.checked_since, started)
        return warning or (
            f"{compared:,} of its {crawl.catalog.held:,} documents were checked for changes"
            + " (--max-revisits)" * (0 < len(due) == left)
        )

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
            self._progress["round_revisits"] += 1
        if tried and crawl.doubts.sessions:
            await self._asker.confirm_health()
        vanished = set(roll_call.vanished)
        for number in set(tried) - crawl.logbook.round_documents:
            crawl.catalog.pass_over(number, has_vanished=number in vanished)

    async def _fetch(self, numbers: list[int]) -> str | None:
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
            return None
        for stored in missing:
            crawl.catalog.pass_over(stored.number)
        self._progress["doubted_gone"] = len(missing)
        warning = (
            f"{len(missing):,} of {len(numbers):,} revisited documents answer 404 or 410, which is "
            "so many that none was marked gone"
        )
        crawl.journal.note_trouble("gone", Trouble(warning))
        return warning
