"""The strategy for a listing beside a search: read it, check it, and search for what it lacks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from crawler.omissions import Omission
from crawler.query import WHOLE_LISTING, Controls
from crawler.strategy.history import GIVEN
from crawler.strategy.interfaces import (
    ASIDES,
    CHECK,
    DISCOVERY,
    REVISIT,
    Estimate,
    IndexLoss,
    NoRequest,
    PageAnswer,
    PageRequest,
    RecordSearch,
    Unseen,
)
from crawler.strategy.listings.drawn_words import METHOD, DrawnWords
from crawler.strategy.listings.progress import ListingProgress
from crawler.strategy.listings.reach import share_out_of_reach
from crawler.strategy.seeds import GivenWords
from crawler.strategy.vocabulary import DocumentTerms
from crawler.strategy.word_strategy import WordStrategy

MOST_OUT_OF_REACH = 0.99
ADVICE = "Give a sitemap that has them as the `url`, or their words with --seed-word"


class CheckedListingStrategy:
    """`words` sees every session. Once it has chosen one, the rest of the round is its own."""

    def __init__(self, words: WordStrategy) -> None:
        self._words, self._stats = words, words.stats
        self._given = GivenWords(self._stats)
        # `target` is raised where fetches fail, but the check counts those as unlisted itself.
        self._wanted = words.target
        self._empty: set[int] = set()  # links that led to nothing
        self._by_terms: dict[int, int] = {}  # the first document with each hash
        self._twins: list[set[int]] = []  # pairs of links to one text
        self._begin_round()

    def _begin_round(self) -> None:
        assert self.controls.listing
        self._offer = self.controls.listing
        self._listing, self._listed = ListingProgress(WHOLE_LISTING), set[int]()
        self._check = DrawnWords(self._stats, self._listed, self._offer.page_size)
        self._hit: set[int] = set()  # by searches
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
            self._join(self._twins)
            return
        self._hit.update(answer.documents)
        session = self._stats.history.sessions[-1]
        self._given.observe(session)
        if request.purpose not in (CHECK, GIVEN, REVISIT, *ASIDES):
            self._is_searching = True
        elif request.purpose in (CHECK, GIVEN, DISCOVERY) and not self._is_searching:
            self._check.observe(session)

    def learn(self, document: int, terms: DocumentTerms, partial: bool) -> None:
        self._words.learn(document, terms, partial)
        if partial and not len(terms.ids):
            self._empty.add(document)
            self._listed.discard(document)
        elif not partial:
            first = self._by_terms.setdefault(hash(terms.pack()), document)
            if first != document:
                self._twins.append({first, document})
                self._join(self._twins[-1:])

    def _join(self, twins: Iterable[set[int]]) -> None:
        """Counts both links to one text as listed: a listing may have that of an older title."""
        for pair in twins:
            if len(pair & self._listed) == 1:
                self._listed.update(pair)
                self._hit.update(pair)

    def next_move(self) -> PageRequest | NoRequest:
        if not self._listing.is_read:
            return self._listing.next_page()
        if self._is_searching or self._check.is_refuted(self._wanted):
            return self._search()
        if request := self._given.next() or self._check.required() or self._given.unfinished():
            return request
        if (self.estimate().low or 0) >= self._wanted:
            return NoRequest(f"{self._offer.name} was read, and {self._held()}")
        return self._check.draw() or self._search()

    def _search(self) -> PageRequest | NoRequest:
        move = self._words.next_move()
        if isinstance(move, NoRequest) and not move.omissions and (hidden := self._unreachable()):
            estimate = self.estimate()
            if estimate.missing and not estimate.reaches(self.target):
                gap = Omission("out of reach", hidden, estimate.missing, ADVICE, documents=0)
                return NoRequest("queries find little more", (gap,))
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
        if self._check.is_refuted(self._wanted) or not (unseen := self._check.unseen()):
            return Estimate()
        return Estimate(self._stats.sample.seen - len(self._empty), unseen)

    def _unreachable(self) -> int:
        """Returns the documents that the word strategy's estimate cannot know to be missing."""
        listed, hit, empty = self._listed, self._hit, self._empty
        unlisted = self._stats.sample.seen - len(empty) - len(listed)
        beyond = min(MOST_OUT_OF_REACH, share_out_of_reach(self._stats, listed, hit))
        # It counts a dead link as seen. Those that searches show were dead only for a while.
        alive = len(empty & hit) * len(listed - hit) / max(1, len(listed & hit))
        return round(unlisted * beyond / (1 - beyond) + min(alive, len(empty - hit)))

    def _less_unreachable(self, estimate: Estimate) -> Estimate:
        unseen, hidden = estimate.unseen, self._unreachable()
        if unseen is None or unseen.likely >= hidden:
            return estimate
        missing = f"about {hidden:,} documents are neither listed nor within the reach of search"
        unseen = Unseen(hidden / 2, unseen.likely + hidden, unseen.most + 2 * hidden, METHOD)
        return replace(estimate, unseen=unseen, sessions_left=None, missing=missing)

    def findings(self) -> dict[str, Any]:
        if not self._listing.is_read:
            return {}
        found: dict[str, Any] = self._words.findings() if self._is_searching else {}
        if self._is_searching:
            found["way in"] = f"{self._offer.name}, and then search for what it lacks"
        beyond = share_out_of_reach(self._stats, self._listed, self._hit)
        is_known = beyond >= 0.01 and not self._stats.searches_only_titles()
        alone = f"; search cannot reach about {beyond:.0%} of its documents" * is_known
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
