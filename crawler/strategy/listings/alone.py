"""The strategy for a listing with no search: read it, and claim what its own figures show."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from crawler.omissions import Effect, Omission
from crawler.query import WHOLE_LISTING, Controls, ListingOffer, listing_since
from crawler.strategy.interfaces import (
    DISCOVERY,
    Estimate,
    IndexLoss,
    NoRequest,
    PageAnswer,
    PageRequest,
    Unseen,
)
from crawler.strategy.listings.progress import ListingProgress
from crawler.strategy.vocabulary import DocumentTerms

DAY = "day"  # in a note: when the page was asked for
WHOLE_EVERY = 4  # rounds, as for the revisits of pages: a server's dates may be false
ADVICE = "If the site has a search, give its `url`. For an API, say how it pages under [paging]"


@dataclass(frozen=True)
class _LastRound:
    """One that left nothing unread."""

    day: str  # on which it began
    total: int | None
    rounds_since_whole: int


@dataclass(frozen=True)
class _Unlisted:
    vanished: Sequence[int]

    def requests_for(self, document: int) -> Iterator[PageRequest]:
        return iter(())


class ListingStrategy:
    """A later round asks for the changes alone, where the source can list them.

    It first reads one page of the whole listing. If the total there has not grown by the number of
    new records, some came or went unannounced, and it reads the rest too.
    """

    probing = False

    def __init__(self, target: float, controls: Controls) -> None:
        self.target, self.controls = target, controls
        self._seen = 0
        self._last: _LastRound | None = None
        self._begin_round()

    def _begin_round(self) -> None:
        self._whole = ListingProgress(WHOLE_LISTING)
        self._changes: ListingProgress | None = None
        self._seen_before, self._day = self._seen, ""
        last = self._last
        # A day in the future is from before the clock was set back, and would show no change.
        if (
            last
            and last.rounds_since_whole + 1 < WHOLE_EVERY
            and last.day <= (self._offer.today or "")
        ):
            since = date.fromisoformat(last.day) - timedelta(days=1)  # clocks differ
            self._changes = ListingProgress(listing_since(since))

    @property
    def _offer(self) -> ListingOffer:
        assert self.controls.listing
        return self.controls.listing

    @property
    def lists_changes(self) -> bool:
        last, changes, total = self._last, self._changes, self._whole.first_total
        if not (last and changes and changes.is_read) or self._whole.is_read:
            return False
        if len(changes.documents) < (changes.total or 0) or changes.broke_off:
            return False
        # Records that are announced as deleted stay in the total.
        new = self._seen - self._seen_before
        return total is None or last.total is None or total == last.total + new

    def observe(self, request: PageRequest, answer: PageAnswer) -> None:
        self._seen = max(self._seen, max(answer.documents, default=-1) + 1)
        if request.purpose == DISCOVERY:  # under other settings, so every record is read again
            self._changes, self._day = None, self._offer.opened_on or ""
        self._day = self._day or request.note.get(DAY, "")
        for progress in filter(None, (self._whole, self._changes)):
            progress.observe(request, answer)

    def next_move(self) -> PageRequest | NoRequest:
        whole, changes = self._whole, self._changes
        if whole.is_read or self.lists_changes:
            return self._stop()
        turn = changes if changes and whole.pages and not changes.is_read else whole
        return turn.next_page({DAY: self._offer.today} if self._offer.today else None)

    def new_round(self) -> None:
        since_whole = self._last.rounds_since_whole + 1 if self._last and self.lists_changes else 0
        is_done = self.lists_changes or (self._whole.is_read and not self._left())
        last = _LastRound(self._day, self._whole.first_total, since_whole)
        self._last = last if is_done and self._day and not self._whole.broke_off else None
        self._begin_round()

    def _left(self) -> int:
        whole = self._whole
        return 0 if self.lists_changes else max(0, (whole.total or 0) - len(whole.documents))

    def _stop(self) -> NoRequest:
        name, count, total = self._offer.name, len(self._whole.documents), self._whole.total
        if self._offer.gaps:
            return NoRequest(f"{name} was read")
        if self._changes and self.lists_changes:
            since = self._changes.query.choices[0].value
            return NoRequest(f"{name} was read for its changes since {since}")
        read = f"{name} was read to its end"
        if left := self._left():
            example = f"it gave {count:,} of the {total:,} that it counts"
            return NoRequest(read, (Omission("short listing", left, example, ADVICE, documents=0),))
        if self._is_counted():
            return NoRequest(f"{read}, and gave all {count:,} that it counts")
        if self._offer.is_borne_out:
            return NoRequest(f"{read}, with {count:,} documents, and its dates show no others")
        example = "the listing has no total and no search, so nothing proves that it is whole"
        unchecked = Omission("unchecked listing", 1, example, ADVICE, Effect.UNTRIED)
        return NoRequest(f"{read}, with {count:,} documents and no total", (unchecked,))

    def _is_counted(self) -> bool:
        """Whether it has a total. One below the documents listed counts something else."""
        total = self._whole.total
        return total is not None and total >= len(self._whole.documents)

    def estimate(self) -> Estimate:
        whole, left, gaps = self._whole, self._left(), self._offer.gaps
        is_done = whole.is_read or self.lists_changes
        if is_done and gaps:
            gap = Omission("short listing", len(gaps), "; and ".join(gaps), ADVICE)
            if not left:
                return Estimate(omissions=(gap,))
            omissions: tuple[Omission, ...] = (replace(gap, documents=0),)  # the total counts them
        elif not is_done and (whole.total is None or self._last or not left):
            return Estimate()
        else:
            omissions = ()
        count, is_counted = len(whole.documents), self._is_counted()
        method = "the listing's own total" if is_counted else "the end of the listing"
        pages_left = None if is_done else round(left * whole.pages / max(1, count))
        unseen = Unseen(left, left, left, method, is_proof=is_counted)
        return Estimate(self._seen, unseen, sessions_left=pages_left, omissions=omissions)

    def search_for_records(self, documents: Sequence[int]) -> _Unlisted:
        is_whole = self._whole.is_read and not (self._left() or self._offer.gaps)
        return _Unlisted([n for n in documents if is_whole and n not in self._whole.documents])

    def learn(self, document: int, terms: DocumentTerms, partial: bool) -> None:
        """Does nothing, since it sends no words."""

    def requests_for_words(self, words: Iterable[str]) -> list[PageRequest]:
        return []

    def index_loss(self) -> IndexLoss:
        return IndexLoss()

    def findings(self) -> dict[str, Any]:
        return {}
