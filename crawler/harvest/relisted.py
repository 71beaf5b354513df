"""Deals with the entries of a listing with no search that name a document which is known."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime

from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.records import Record
from crawler.messages import Response
from crawler.reading.listing_formats.feeds import UPDATED
from crawler.reading.listing_formats.file import latest_moment
from crawler.reading.selectors import value_at
from crawler.source import Content, Hit, KeyKind
from crawler.store import history
from crawler.store.schema import HELD, DocumentState

MOST_COPIES = 3  # on one page; with more, the feed gives one id to different entries


class Relisted:
    def __init__(
        self, crawl: Crawl, revise: Callable[[history.AnyRow, Hit, Response], None]
    ) -> None:
        self._crawl, self._documents, self._revise = crawl, crawl.documents, revise
        self.followed: set[int] = set()  # documents whose pages this round has queued
        self._round = crawl.sessions.round

    async def less_copies(self, hits: Sequence[Hit], results: Response) -> list[Hit]:
        """Returns a feed's entries, less the copies of any that this round has had already.

        An archive keeps an entry as it was before an edit. The latest copy is the document.
        """
        crawl, uses = self._crawl, Counter(hit.key for hit in hits)
        if crawl.rules.key_parts or max(uses.values(), default=0) > MOST_COPIES:
            return list(hits)
        rows = await self._rows([hit for hit in hits if self._was_hit(hit)])
        latest: dict[str, Hit] = {}
        kept = set()
        for at, hit in sorted(enumerate(hits), key=lambda pair: _updated(pair[1]), reverse=True):
            row = rows.get(hit.key)
            other = latest.get(hit.key) or row
            if row and _brings_its_page(hit, row):
                other = latest.get(hit.key)
            if other is None or hit.key_kind is not KeyKind.ID or not _are_copies(hit, other):
                kept.add(at)
                latest.setdefault(hit.key, hit)
            elif row and row.state == DocumentState.INLINE and _updated(hit) > _updated(other):
                latest[hit.key] = hit
                self._revise(row, hit, results)
        return [hit for at, hit in enumerate(hits) if at in kept]

    async def follow(self, hits: Sequence[Hit], results: Response) -> None:
        """Fetches the pages of records that were stored without them, or that have changed."""
        crawl, offer = self._crawl, self._crawl.listing
        if self._round != crawl.sessions.round:
            self._round, self.followed = crawl.sessions.round, set()
        is_dated = bool(offer and offer.opened_on)  # so its changes are not found by revisits
        hits = [hit for hit in hits if self._may_be_outdated(hit, is_dated)]
        rows = await self._rows(hits)
        for hit in hits:
            row = rows[hit.key]
            is_record = row.media_type is None
            if hit.content is Content.LINKED:
                has_changed = is_dated and (row.fields or {}) | dict(hit.fields) != row.fields
                if is_record or has_changed:
                    self.followed.add(row.number)
                    await crawl.queue_page(row, hit)
            elif is_record and (hit.text or not row.text):
                # The same text may have been marked as cut, on evidence that is not stored.
                was_cut = hit.content is Content.INLINE and hit.text == row.text
                if hit.content is Content.SNIPPET and not (hit.files or row.file_characters):
                    self._documents.revise_record(row, hit, results, snippet=row)
                elif is_dated or hit.files or not was_cut:
                    self._revise(row, hit, results)

    def is_older_copy(self, hit: Hit, stored: history.AnyRow) -> bool:
        """Returns whether a feed's entry was updated before the copy that is stored."""
        offer = self._crawl.listing
        may_repeat = offer is not None and offer.repeats_entries
        return may_repeat and datetime.min < _updated(hit) < _updated(stored)

    def note_deleted(self, number: int) -> None:
        """Keeps a record that is listed as deleted from being fetched, as its page may remain."""
        state = self._documents.state_of(number)
        if state is DocumentState.GONE:
            self._documents.note_checked(number)
        elif state is DocumentState.FAILED:
            self._documents.mark_dead(number)

    def _may_be_outdated(self, hit: Hit, is_dated: bool) -> bool:
        """Returns False for a whole record that is stored as one, which the intake compares."""
        number, sessions = self._documents.number_of(hit.key), self._crawl.sessions
        if number is None or number in self.followed:
            return False
        state, is_news = self._documents.state_of(number), not sessions.has_hit(number)
        if hit.content is Content.LINKED:
            return state in HELD and (state is not DocumentState.FETCHED or (is_dated and is_news))
        is_whole = hit.content is Content.INLINE or hit.files
        return is_news and (
            state is DocumentState.SNIPPET or (state is DocumentState.INLINE and not is_whole)
        )

    def _was_hit(self, hit: Hit) -> bool:
        number = self._documents.number_of(hit.key)
        return number is not None and self._crawl.sessions.has_hit(number)

    async def _rows(self, hits: Sequence[Hit]) -> dict[str, history.AnyRow]:
        found = ((hit.key, self._documents.number_of(hit.key)) for hit in hits)
        if not (numbers := {key: number for key, number in found if number is not None}):
            return {}
        rows = await self._crawl.read(history.documents_numbered, list(numbers.values()))
        return {key: rows[number] for key, number in numbers.items()}


def _are_copies(one: Record, other: Record) -> bool:
    """Returns whether two entries with one id are one. RSS dates no edits, and reuses ids."""
    if datetime.min not in (dates := {_updated(one), _updated(other)}) and len(dates) == 2:
        return True
    return (one.title, one.url) == (other.title, other.url)


def _brings_its_page(hit: Hit, row: history.AnyRow) -> bool:
    """Returns whether an entry that was stored as whole is now listed as a link to fetch."""
    is_link = hit.content is Content.LINKED and row.state == DocumentState.INLINE
    return is_link and _updated(hit) >= _updated(row)


def _updated(entry: Record) -> datetime:
    return latest_moment(value_at(UPDATED, entry.fields or {})) or datetime.min
