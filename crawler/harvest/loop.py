"""The loop itself: ask, fetch, learn, and stop only when the site has been seen to work."""

from crawler.errors import Blocked
from crawler.harvest.accounts import Accounts
from crawler.harvest.asking import Asker
from crawler.harvest.crawl import Crawl
from crawler.harvest.fetching import Fetcher
from crawler.harvest.revisiting import Revisits
from crawler.settings.source import SourceSettings
from crawler.source import Source
from crawler.store import history
from crawler.strategy.history import CANARY
from crawler.strategy.moves import Ask, Stop, StopReason

FETCH_BACKLOG = 16  # how far searching may run ahead of fetching
FIRST_DOCUMENTS = 50  # until so many are held, every term counts, and it does not run ahead at all


class Loop:
    def __init__(
        self,
        settings: SourceSettings,
        search: Source,
        crawl: Crawl,
        asker: Asker,
        fetcher: Fetcher,
        accounts: Accounts,
    ) -> None:
        self._settings, self._search, self._crawl = settings, search, crawl
        self._asker, self._fetcher, self._accounts = asker, fetcher, accounts
        self._retried: set[object] = set()

    async def run(self) -> Stop:
        stop = await self._search_until_stop()
        if self._crawl.journal.progress["round_budget"] is not None and not self._is_full():
            stop = await self._still_stalled(stop)
            revisits = Revisits(self._crawl, self._asker, self._fetcher, self._settings.refresh)
            stop = Stop(stop.reason, f"{stop.detail}; {await revisits.make()}")
        return self._accounts.qualify(stop)

    async def _still_stalled(self, stop: Stop) -> Stop:
        """A round that merely spends its budget does not mend a source that had stalled."""
        if stop.reason is not StopReason.BUDGET:
            return stop
        crawl = self._crawl
        before = await crawl.read(history.stop_of_round, crawl.logbook.round - 1)
        is_short = (crawl.journal.progress["coverage"] or 0) < self._settings.target
        if before == StopReason.STALLED and is_short:
            return Stop(StopReason.STALLED, f"{stop.detail}, and the target is still not reached")
        return stop

    async def _search_until_stop(self) -> Stop:
        catalog, fetcher = self._crawl.catalog, self._fetcher
        while True:
            await fetcher.catch_up(FETCH_BACKLOG if catalog.held >= FIRST_DOCUMENTS else 0)
            if self._is_full(fetcher.backlog + fetcher.undecided):
                await fetcher.finish(retry=False)
                if self._is_full():
                    most = self._settings.max_documents
                    return Stop(
                        StopReason.BUDGET,
                        f"the limit of {most:,} documents is reached (--max-documents)",
                    )
                continue
            self._accounts.review()
            move = self._next_move()
            if isinstance(move, Ask):
                await self._asker.send(move)
            elif not await self._tie_up_loose_ends() and await self._index_was_whole(move):
                return move

    def _next_move(self) -> Ask | Stop:
        crawl, budget = self._crawl, self._crawl.journal.progress["round_budget"]
        crawl.strategy.controls = self._search.controls
        move = crawl.strategy.next_move()
        if isinstance(move, Ask) and budget is not None and crawl.logbook.round_sessions >= budget:
            return Stop(StopReason.BUDGET, f"this round's {budget:,} query sessions are spent")
        return move

    async def _tie_up_loose_ends(self) -> bool:
        """Does what could still overturn a stop. Returns whether there was any such thing."""
        crawl = self._crawl
        if await self._fetcher.finish(retry=False) or await self._fetcher.finish(retry=True):
            self._accounts.review(force=True)
            return True
        if unread := [ask for key, ask in crawl.logbook.failed.items() if key not in self._retried]:
            self._retried.update(crawl.logbook.failed)
            for ask in unread:
                await self._asker.send(ask)
            return True
        if crawl.doubts.sessions and crawl.doubts.witnesses():
            await self._asker.confirm_health()
            return True
        return False

    async def _index_was_whole(self, stop: Stop) -> bool:
        """If the site has had a part missing and has it back, a new round begins instead."""
        crawl = self._crawl
        yardstick, absences = crawl.yardstick, crawl.strategy.absences
        if stop.reason is StopReason.BUDGET:
            return True
        asks = absences.proofs if absences.is_short else []
        if yardstick.query and (yardstick.is_short or not yardstick.is_current):
            asks.append(Ask(yardstick.query, purpose=CANARY))
        for ask in asks:
            await self._asker.send(ask)
        if asks and crawl.doubts.sessions:
            await self._asker.confirm_health()
        if crawl.index_is_short:
            self._accounts.withdraw_estimate()
            raise Blocked(
                f"{yardstick.evidence() or absences.evidence()}, so part of its index seems to be "
                "missing. If that is for good, harvest it with --refresh"
            )
        if yardstick.has_shrunk or absences.proofs:
            crawl.next_round()
            return False
        return True

    def _is_full(self, coming: int = 0) -> bool:
        most = self._settings.max_documents
        return most is not None and self._crawl.catalog.held + coming >= most
