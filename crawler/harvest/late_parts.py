"""Keeps track of the documents that were stored before a kind of part was known."""

from collections.abc import Iterator
from datetime import datetime

from crawler.harvest.state.crawl import Crawl
from crawler.omissions import Omission
from crawler.source import Document
from crawler.store import history
from crawler.store.schema import now

ADVICE = "Run the harvest again, which fetches them. `crawler troubles` shows any that fail"


class LateParts:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl, self._rules = crawl, crawl.rules
        self.lacking: set[int] = set()  # documents that may lack a part
        self.revisited: set[int] = set()  # since the last part came to light

    async def note_saved(self, number: int, document: Document) -> None:
        """One that was under way when the part came to light may lack it too."""
        self.lacking.discard(number)
        rules, sought = self._rules, document.parts_sought_at
        is_news = document.late_part_found_at > rules.late_part_found_at
        if is_news:
            self.revisited.clear()
        if is_news or (sought is not None and sought < rules.late_part_found_at):
            rules.late_part_found_at = max(rules.late_part_found_at, document.late_part_found_at)
            rules.parts_since = now().isoformat()
            await self.load()

    async def load(self) -> None:
        if since := self._rules.parts_since:
            moment = datetime.fromisoformat(since)
            self.lacking = await self._crawl.read(history.pages_checked_before, moment)

    def omissions(self) -> Iterator[Omission]:
        if count := len(self.lacking):
            example = f"{count:,} documents were stored before a part of such records was known"
            yield Omission("unfetched part", count, example, ADVICE, documents=count)
