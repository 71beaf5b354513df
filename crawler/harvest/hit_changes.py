"""Notices the fetched documents whose hits now say something else, so that they are revisited."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from hashlib import blake2b

from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.records import TITLE
from crawler.source import Hit
from crawler.store import changes_expected, history
from crawler.store.schema import DocumentState

ANSWERED = "answered"  # in the column `hit`: a digest of the values that last led to a revisit
FEWEST_COMPARED = 10  # hits, before a value that differs in most is taken to vary with the query


class HitChanges:
    """A hit is compared with the one that found its document. Snippets vary, so they are not."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._differing: dict[int, dict[str, object]] = {}  # the new values, by document
        self._answered: dict[int, str | None] = {}
        self._compared: Counter[str] = Counter()

    async def notice(self, hits: Sequence[Hit]) -> None:
        crawl, documents = self._crawl, self._crawl.documents
        known = {
            number: hit
            for hit in hits
            if (number := documents.number_of(hit.key)) is not None
            if documents.state_of(number) is DocumentState.FETCHED
            if not crawl.sessions.has_hit(number)
        }
        if not known:
            return
        said = await crawl.read_committed(changes_expected.hits_numbered, list(known))
        for number, first in said.items():
            before = {**first.get("fields", {}), TITLE: first.get("title")}
            now = {**known[number].fields, TITLE: known[number].title}
            names = [name for name in before if before[name] and name in now]
            self._compared.update(names)
            if values := {name: now[name] for name in names if now[name] != before[name]}:
                self._differing[number], self._answered[number] = values, first.get(ANSWERED)

    def changed(self) -> dict[int, str]:
        """Returns the documents to revisit, each with a digest to store once that is done."""
        times = Counter(name for values in self._differing.values() for name in values)
        varying = {n for n in times if 2 * times[n] > max(FEWEST_COMPARED, self._compared[n])}
        digests = {}
        for number, values in self._differing.items():
            if lasting := [(name, values[name]) for name in sorted(values.keys() - varying)]:
                digests[number] = blake2b(ascii(lasting).encode(), digest_size=8).hexdigest()
        return {n: digest for n, digest in digests.items() if digest != self._answered[n]}

    async def note_revisited(self, digests: dict[int, str], since: datetime) -> None:
        """Keeps the same values from leading to another revisit."""
        rows = await self._crawl.read(history.dates_of) if digests else {}
        for number, digest in digests.items():
            if rows[number].checked_at >= since:
                self._crawl.note_hit(number, rows[number].hit | {ANSWERED: digest})
                del self._differing[number]
