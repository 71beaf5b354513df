"""Checks known documents for changes: those likeliest to have any, then the longest unchecked."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from crawler.errors import Trouble
from crawler.harvest.fetching import FetchQueue
from crawler.harvest.health.searching import SearchHealth
from crawler.harvest.likeness import words_of
from crawler.harvest.queries import QueryRunner
from crawler.harvest.saving import DocumentSaver
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.documents import LISTED
from crawler.harvest.state.fetch import Fetch
from crawler.omissions import Omission
from crawler.query import Ending
from crawler.source import Document
from crawler.store import changes_expected, history, responses
from crawler.store.schema import HELD, DocumentState, now
from crawler.strategy.interfaces import ChangeLister

LEAST_REVISITS = 100
CHANGED_BEFORE = 0.25  # of the revisits, at most, so that the others still get their turn
QUEUED = 16
SPOT_CHECKS = 20  # of pages that a listing calls unchanged; they show dates that miss one edit in 7
GONE_UNQUESTIONED = 5
ADVICE = (
    "They stay as they were stored, and `crawler troubles` says why. Refresh again once the site "
    "is mended, or with `--max-gone 1` if it has truly dropped or replaced those values"
)


class Revisits:
    def __init__(
        self,
        crawl: Crawl,
        queries: QueryRunner,
        health: SearchHealth,
        fetches: FetchQueue,
        saver: DocumentSaver,
    ) -> None:
        self._crawl, self._documents, self._progress = crawl, crawl.documents, crawl.progress
        self._queries, self._health, self._fetches = queries, health, fetches
        self._settings, self._saver, self._unsettled = (
            crawl.settings.refresh,
            saver,
            saver.unsettled,
        )
        self._unconfirmed, self._are_too_many = 0, False

    def omissions(self) -> Iterator[Omission]:
        if count := self._unconfirmed:
            example = f"{count:,} stored documents failed, or showed a stub or something else"
            stale = None if self._are_too_many else 0  # so may all the unvisited ones be
            yield Omission("unconfirmed document", count, example, ADVICE, documents=stale)

    async def count_unconfirmed(self) -> None:
        """Counts them from their rows, so that those of the round's earlier runs count too."""
        crawl, documents = self._crawl, self._documents
        if not (started := self._progress.round_started_at):
            return
        # A record that no search returned has not failed, and what answers 404 is told apart.
        failed = {
            number
            for number in await crawl.read(history.passed_over_since, started)
            if (state := documents.state_of(number)) in HELD and state is not DocumentState.SNIPPET
            if state is not DocumentState.INLINE or crawl.sessions.has_hit(number)
        }
        self._unconfirmed = max(0, len(failed) - self._progress.doubted_gone)
        revisited = len(failed) + await crawl.read(history.checked_since, started)
        in_doubt = self._unconfirmed - len(failed & documents.vanished)
        self._are_too_many = in_doubt > self._settings.max_gone * revisited

    async def make(self) -> str:
        """Returns what the user should know of them."""
        crawl, documents = self._crawl, self._documents
        if isinstance(crawl.strategy, ChangeLister) and crawl.strategy.lists_changes:
            await self._settle()
            return "the site says that its other documents are unchanged"
        started, most = self._progress.round_started_at or now(), self._settings.max_revisits
        if most is None:
            most = max(LEAST_REVISITS, documents.held // 4)
        left = max(0, most - self._progress.round_revisits)
        accepts_any_loss = self._settings.max_gone == 1  # so those that were doubted come first
        wanted = len(documents) if crawl.listed_dates else left + len(self._saver.stubs.waiting)
        due = await crawl.read(history.longest_unchecked, started, wanted, accepts_any_loss)
        waiting = set(self._saver.stubs.waiting)
        due = [number for number in due if number not in waiting]
        due, unchanged = await self._by_listed_dates(due, started)
        changed_hits = self._queries.hit_changes.changed()
        likeliest = await self._likeliest(changed_hits, started, left)
        is_limited = len(due) >= left
        due = [*likeliest, *(n for n in due[:left] if n not in likeliest)]
        if self._settings.max_revisits is not None:  # or else they do not slow the turn of the rest
            due = due[:left]
        due = [number for number in due if number not in waiting]
        unchanged = [number for number in unchanged if number not in likeliest]
        inline = [n for n in due if documents.state_of(n) is DocumentState.INLINE]
        pages = [n for n in due if documents.state_of(n) is not DocumentState.INLINE]
        await self._fetch(pages, len(unchanged))
        if not inline:  # else the records that are still to come may show a stub
            self._saver.stubs.settle()
        unanswered = self._unsettled.unanswered + await self._settle_rewritten()
        unanswered = [n for n in dict.fromkeys(unanswered) if documents.state_of(n) in HELD]
        await self._search_for(inline + unanswered)
        self._progress.round_revisits += len(inline)
        await self._fetches.finish(retry=False)
        await self._settle()  # the records that those searches brought
        await self._keep_listed_dates(pages, started)
        await self._queries.hit_changes.note_revisited(changed_hits, started)
        checked, held = await crawl.read(history.checked_since, started), documents.held
        remark = f"{checked:,} of its {held:,} documents were checked for changes"
        if checked == held:
            return remark
        if unchanged:
            remark += f", and its listing dates {len(unchanged):,} more as unchanged"
            return remark + " (--max-revisits)" * is_limited
        return remark + (" (--max-revisits)" if is_limited else ", and the rest could not be")

    async def _likeliest(
        self, changed_hits: Iterable[int], started: datetime, left: int
    ) -> dict[int, None]:
        """Returns those whose hits have changed, and then some that have changed before."""
        most = 0 if self._crawl.listed_dates else int(CHANGED_BEFORE * left)
        before = await self._crawl.read(changes_expected.changed_before, started, most)
        fetched = (n for n in changed_hits if self._documents.state_of(n) is DocumentState.FETCHED)
        return dict.fromkeys((*fetched, *before))

    async def _by_listed_dates(
        self, due: list[int], started: datetime
    ) -> tuple[list[int], list[int]]:
        """Those to revisit, the changed ones first, and those that the listing's dates spare."""
        crawl, dates = self._crawl, self._crawl.listed_dates
        if not dates:
            return due, []
        rows = await crawl.read(history.dates_of)
        changed = [n for n in due if n in dates and _has_changed(rows[n], dates[n])]
        same = [n for n in due if n in dates and not _has_changed(rows[n], dates[n])]
        first = changed + [n for n in due if n not in dates]
        if self._settings.max_revisits is not None:  # the user says how many to look at
            return first + same, []
        tried, rest = same[:SPOT_CHECKS], same[SPOT_CHECKS:]
        await self._revisit(tried)
        rows = await crawl.read(history.dates_of)
        waiting = self._saver.stubs.waiting
        are_false = any(rows[n].changed_at >= started or n in waiting for n in tried)
        return (first + rest, []) if are_false or self._unsettled.rewritten else (first, rest)

    async def _keep_listed_dates(self, numbers: list[int], started: datetime) -> None:
        if dates := self._crawl.listed_dates:
            rows = await self._crawl.read(history.dates_of)
            for number in dates.keys() & numbers:
                if rows[number].checked_at >= started:
                    self._documents.note_listed(rows[number], dates[number])

    async def _revisit(self, numbers: list[int]) -> None:
        """Queues them in groups, so that the first pages come together and can be compared."""
        for start in range(0, len(numbers), QUEUED):
            group = numbers[start : start + QUEUED]
            rows = await self._crawl.read(history.documents_numbered, group)
            for number in group:
                self._fetches.add(Fetch.of(rows[number]))
            await self._fetches.catch_up(QUEUED)
            self._progress.round_revisits += len(group)
        await self._fetches.finish(retry=False)

    async def _fetch(self, numbers: list[int], spared: int) -> None:
        await self._revisit(numbers)
        missing, judged = self._unsettled.missing, len(numbers) + spared
        if len(missing) <= max(GONE_UNQUESTIONED, self._settings.max_gone * judged):
            for stored in missing:
                self._documents.mark_gone(stored)
            return
        for stored in missing:
            self._documents.note_unchecked(stored.number)
        self._progress.doubted_gone = len(missing)
        warning = (
            f"{len(missing):,} of {len(numbers):,} revisited documents answer 404 or 410, which is "
            "so many that none was marked gone"
        )
        self._crawl.note_trouble("gone", Trouble(warning))

    async def _settle(self) -> None:
        self._saver.stubs.settle()
        await self._settle_rewritten()

    async def _settle_rewritten(self) -> list[int]:
        """Returns the documents whose new text is not believed."""
        doubted = []
        rewritten, self._unsettled.rewritten = self._unsettled.rewritten, []
        for stored, document in rewritten:
            if await self._search_agrees(stored, document):
                self._saver.revise(stored, document)
                continue
            shown = "less of its text" if stored.title == document.title else "another page"
            cause = f"{stored.url[:200]} now shows {shown}, so its stored text is kept"
            self._crawl.note_trouble("document", Trouble(cause, document.response))
            self._documents.note_unchecked(stored.number)
            doubted.append(stored.number)
        return doubted

    async def _search_agrees(self, stored: history.AnyRow, document: Document) -> bool:
        """Whether the site returns the document for its new words, or no longer for lost ones."""
        strategy = self._crawl.strategy
        files = await self._crawl.read(responses.attachments_of, stored.number)
        texts = [stored.title, stored.text, *(file.text for file in files)]
        before = words_of(" ".join(filter(None, texts)), most=None)
        after = words_of(f"{document.title} {document.whole_text}", most=None)
        for request in strategy.requests_for_words(after - before or after):
            if stored.number in (await self._queries.send(request)).documents:
                break
        else:
            return False
        if after <= before and (lost := strategy.requests_for_words(before - after)):
            answer = await self._queries.send(lost[0])
            return answer.ending is Ending.LAST and stored.number not in answer.documents
        return True

    async def _search_for(self, numbers: list[int]) -> None:
        sessions = self._crawl.sessions
        search = self._crawl.strategy.search_for_records(
            [number for number in numbers if not sessions.has_hit(number)]
        )
        last_session = sessions.count + max(LEAST_REVISITS, len(numbers))
        tried = []
        for number in numbers:
            if sessions.count >= last_session:
                break
            for request in () if sessions.has_hit(number) else search.requests_for(number):
                await self._queries.send(request)
            tried.append(number)
        if tried:
            await self._health.check_if_in_doubt()
        vanished = set(search.vanished)
        for number in tried:
            if not sessions.has_hit(number):
                self._documents.note_unchecked(number, has_vanished=number in vanished)


def _has_changed(stored: history.AnyRow, listed: datetime) -> bool:
    before = (stored.hit or {}).get(LISTED, listed.isoformat())
    return bool(before != listed.isoformat() or listed >= stored.checked_at)
