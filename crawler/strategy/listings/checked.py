"""The strategy for a listing beside a search: read it, check it, and search for what it lacks."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from crawler.query import WHOLE_LISTING, Controls
from crawler.strategy.history import GIVEN
from crawler.strategy.interfaces import (
    ASIDES,
    DISCOVERY,
    REVISIT,
    Estimate,
    IndexLoss,
    PageAnswer,
    PageRequest,
    RecordSearch,
    Stop,
    StopReason,
)
from crawler.strategy.listings.check import CHECK, ListingCheck
from crawler.strategy.listings.progress import ListingProgress
from crawler.strategy.seeds import GivenWords
from crawler.strategy.vocabulary import DocumentTerms
from crawler.strategy.word_strategy import WordStrategy

IN_TEMPLATE = 0.9  # of the documents, that hold a word
METHOD = "the share of the search's hits that the listing holds"


class CheckedListingStrategy:
    """`words` sees every session. Once it has chosen one, the rest of the round is its own."""

    def __init__(self, words: WordStrategy) -> None:
        self._words, self._stats = words, words.stats
        self._given = GivenWords(self._stats)
        self._empty: set[int] = set()  # links that led to nothing
        self._begin_round()

    def _begin_round(self) -> None:
        assert self.controls.listing
        self._offer = self.controls.listing
        self._listing, self._listed = ListingProgress(WHOLE_LISTING), set[int]()
        self._check = ListingCheck(self._stats, self._listed, self._offer.page_size)
        self._is_searching = False

    @property
    def target(self) -> float:
        return self._words.target

    @target.setter
    def target(self, target: float) -> None:
        self._words.target = target

    @property
    def controls(self) -> Controls:
        return self._words.controls

    @controls.setter
    def controls(self, controls: Controls) -> None:
        self._words.controls = controls

    @property
    def probing(self) -> bool:
        return False

    def observe(self, request: PageRequest, answer: PageAnswer) -> None:
        self._words.observe(request, answer)
        if request.query.is_listing:
            self._listing.observe(request, answer)
            self._listed.update(set(answer.documents) - self._empty)
            return
        self._given.observe(self._stats.history.sessions[-1])
        if request.purpose not in (CHECK, GIVEN, REVISIT, *ASIDES):
            self._is_searching = True
        elif request.purpose in (CHECK, GIVEN, DISCOVERY) and not self._is_searching:
            self._check.observe(request, answer)

    def learn(self, document: int, terms: DocumentTerms, partial: bool) -> None:
        self._words.learn(document, terms, partial)
        if partial and not len(terms.ids):
            self._empty.add(document)
            self._listed.discard(document)

    def next_move(self) -> PageRequest | Stop:
        if not self._listing.is_read:
            return self._listing.next_page()
        if self._is_searching or self._check.is_refuted(self.target):
            return self._search()
        if request := self._given.next() or self._check.required() or self._given.unfinished():
            return request
        if (self.estimate().low or 0) >= self.target:
            return Stop(StopReason.DIMINISHED, f"{self._offer.name} was read, and {self._held()}")
        return self._check.draw() or self._search()

    def _search(self) -> PageRequest | Stop:
        move = self._words.next_move()
        if isinstance(move, Stop) and move.reason is StopReason.DIMINISHED:
            estimate = self.estimate()
            if (estimate.coverage or 0) < self.target and self._unreachable():
                return Stop(StopReason.STALLED, f"queries find little more, but {estimate.missing}")
        return move

    def _held(self) -> str:
        sighted = self._check.sighted()
        hits = sighted.listed + sighted.unlisted
        return f"it held {sighted.listed:,} of the {hits:,} documents that searches then showed"

    def estimate(self) -> Estimate:
        if not self._listing.is_read:
            return Estimate()
        if self._is_searching:
            return self._less_unreachable(self._words.estimate())
        if self._check.is_refuted(self.target) or not (unseen := self._check.unseen()):
            return Estimate()
        seen = self._stats.sample.seen
        found = seen - len(self._empty)
        shares = (found / (found + n) for n in (unseen.likely, unseen.most, unseen.fewest))
        coverage, low, high = shares
        return Estimate(coverage, low, high, METHOD, seen + unseen.likely)

    def _isolated(self) -> int:
        """Listed documents that share only the template's words: no query leads to them."""
        sample = self._stats.sample
        holders = sample.frequencies
        shared = sample.sums(((holders > 1) & (holders < IN_TEMPLATE * sample.seen)).astype("f4"))
        is_alone = (shared == 0) & (sample.lengths > 0)
        return int(np.count_nonzero(is_alone[list(self._listed)]))

    def _unreachable(self) -> int:
        """A listing that lacks some of the other documents lacks as many of the isolated ones."""
        isolated, listed = self._isolated(), len(self._listed)
        unlisted = self._stats.sample.seen - len(self._empty) - listed
        return round(isolated * unlisted / max(1, listed - isolated))

    def _less_unreachable(self, estimate: Estimate) -> Estimate:
        seen, hidden = self._stats.sample.seen, self._unreachable()
        most = seen / (seen + hidden) if hidden else 1
        if estimate.coverage is None or estimate.coverage <= most:
            return estimate
        missing = f"about {hidden:,} documents are unlisted, and share no word with the rest"
        low = (estimate.low or 0) * seen / (seen + 2 * hidden)
        high = seen / (seen + hidden / 2)
        return Estimate(estimate.coverage * most, low, high, METHOD, seen + hidden, missing=missing)

    def findings(self) -> dict[str, Any]:
        if not self._listing.is_read:
            return {}
        found: dict[str, Any] = self._words.findings() if self._is_searching else {}
        if self._is_searching:
            found["way in"] = f"{self._offer.name}, and then search for what it lacks"
        isolated = self._isolated()
        alone = f"; {isolated:,} of its documents share no word with any other" * bool(isolated)
        return found | {"listing": f"{len(self._listed):,} documents; {self._held()}{alone}"}

    def new_round(self) -> None:
        self._words.new_round()
        self._begin_round()

    def index_loss(self) -> IndexLoss:
        return self._words.index_loss() if self._is_searching else IndexLoss()

    def search_for_records(self, documents: Sequence[int]) -> RecordSearch:
        return self._words.search_for_records(documents)

    def requests_for_words(self, words: Iterable[str]) -> list[PageRequest]:
        return self._words.requests_for_words(words)
