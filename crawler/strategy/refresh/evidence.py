"""What one round's lists show of the share of the new documents that it has found."""

import math
from dataclasses import replace
from itertools import chain

import numpy as np

from crawler.query import Query
from crawler.strategy.arrays import Ints
from crawler.strategy.history import QueryProgress, Session
from crawler.strategy.interfaces import (
    ASIDES,
    ORDER_TRIAL,
    REVISIT,
    NewDocuments,
    PageRequest,
    Unseen,
)
from crawler.strategy.refresh.audit import NewDocumentAudit
from crawler.strategy.refresh.blank_list import BlankList, share_shown
from crawler.strategy.refresh.cover import Cover, WordChances
from crawler.strategy.refresh.earlier import NEARLY_ALL, STILL_THERE, Earlier
from crawler.strategy.refresh.finds import Finds
from crawler.strategy.refresh.growth import Growth, Totals, have_not_moved
from crawler.strategy.refresh.orders import Order, Orders
from crawler.strategy.refresh.word_forms import other_forms
from crawler.strategy.stats import SourceStats

# The purposes of a list that is read down to old documents, of a large total that is asked for
# again, and of a list that is read until its new matches are found.
NEWEST, GROWTH, SWEEP = "newest", "growth", "sweep"
WORDS = "words"  # in the note of a query that joins them by OR
LONGEST = 20  # pages of a list that is read in no order; a round could not finish many longer ones
LEAST_SHARE = 0.3  # below it, the finds say too little of how many are left
SHOWS_NEWEST = 0.8  # of the new documents, for a list: four of four, which is seldom chance
PAYING = 0.01  # finds a session; to settle as soon as the cover allows left a tenth unfound
FADES = 0.7  # in a round: after four, a word is nearly as good as one that was never sent
LATEST = 20  # new documents that are remembered, to try an order by
METHOD = "the last estimate, and the share of the new documents that was found"


class RoundEvidence:
    """A list's new matches are all found once it is read to its end, once they make up the rise in
    its total, or once it is read newest first down to old documents.

    The last holds only while the order is trusted, so there is a cover with it and one without.
    Sessions are only noted as they come, and `update` weighs them, which keeps a replay quick.
    """

    def __init__(self, stats: SourceStats, earlier: Earlier) -> None:
        self._stats, self.earlier = stats, earlier
        self.orders, self.totals = Orders(stats, earlier), Totals(stats, earlier)
        self.audit, self._finds = NewDocumentAudit(stats, earlier), Finds(stats, earlier)
        self.blank = BlankList(stats, self.orders)
        self.chances = WordChances(stats, earlier.answered)
        self._list_of_all = earlier.list_of_all(stats)
        holders = stats.sample.frequencies
        matches = {term: share * holders[term] for term, share in earlier.answered.items() if share}
        commonest = max(matches, key=matches.__getitem__, default=None)
        self._trial_word = None if commonest is None else stats.query(commonest)
        self._order_of: dict[Query | None, Order | None] = {}  # those two
        self.trial: PageRequest | None = None  # the page that their trials need next
        self.growth, self._rose_out_of_order = Growth(), False
        self.requests: dict[Query, PageRequest] = {}  # each list's first
        self._large: list[Query] = []  # the lists whose growth is compared
        self._updated_at, self._compared_at = (-1, 0, 0), (0, 0, 0)
        self._terms = len(stats.vocabulary)
        self._weigh_afresh()

    def _weigh_afresh(self) -> None:
        self.by_order = Cover(self._stats, self.earlier, self._terms)
        self._by_lists = self.by_order.copy()
        self.covered: set[Query] = set()  # in any order
        self.heads: dict[Query, list[int]] = {}  # the recent hits of the lists read in order
        self.covered_in_order: dict[Query, list[int]] = {}  # and the terms that each surely covers
        self.other_forms: set[int] = set()  # terms that those lists likely cover too
        self._compared = self._fallen = 0  # totals of single lists
        self._unweighed = dict.fromkeys(self.requests)

    def observe(self, session: Session) -> None:
        request, query = session.request, session.request.query
        self._finds.observe(session)
        # A revisit's words are chosen from the very documents that they would cover.
        if request.purpose in ASIDES or request.purpose == REVISIT:
            return
        self.orders.observe(request)
        self.audit.observe(session)
        self.blank.observe(session, request.purpose in (ORDER_TRIAL, NEWEST))
        if query not in self.requests and request.purpose in (ORDER_TRIAL, NEWEST, GROWTH):
            self._large += [query] * (not query.ranges)
        self.requests.setdefault(query, request)
        self._unweighed[query] = None
        # A trial may have no hits for its order, and a window for its dates.
        is_final = session.progress.finished and not (query.ranges or query.choices)
        term = self._stats.term(Query(query.text))
        if term is not None and (is_final or session.answer.documents):
            is_part = query.ranges or request.purpose == ORDER_TRIAL
            share = 1 if is_part else self.earlier.share_found(self._stats, session.progress)
            self.chances.answered[term] = share

    def update(self) -> None:
        stats = self._stats
        state = len(stats.history.sessions), len(stats.sample.learned), len(stats.controls.orders)
        if state == self._updated_at:
            return
        self._updated_at, was_found = state, self.growth.is_found
        self._finds.update()
        self._try_orders()
        self._compare_totals()
        if self.growth.is_found != was_found:
            self._weigh_afresh()
            self._weigh_lists()
        self._weigh_blank_list()
        self._finds.counted = self.growth.added * min(self.cover.share, self.growth.most_share)

    @property
    def order_of_words(self) -> Order | None:
        return self._order_of.get(self._trial_word)

    @property
    def order(self) -> Order | None:
        return self._order_of.get(self._list_of_all) or self.order_of_words

    @property
    def trusts_order(self) -> bool:
        is_refuted = self.earlier.is_out_of_order or self._rose_out_of_order or self._strays()
        return bool(self.order and not is_refuted)

    @property
    def cover(self) -> Cover:
        return self.by_order if self.trusts_order else self._by_lists

    @property
    def longest(self) -> float:
        """The most matches of a list that is read in no order."""
        paging = self._stats.paging
        return min(LONGEST * paging.size, paging.limit or math.inf)

    def new_documents(self) -> NewDocuments:
        share, method = self.cover.share, "the known documents that its queries cover"
        if self.growth.most_share < share:
            share, method = self.growth.most_share, "the rise in the site's totals"
        return NewDocuments(self._finds.new, share, method)

    def unseen(self) -> Unseen | None:
        """Returns the missed documents that are still left, and the new ones that are."""
        left, new = self._finds.missed(), self.new_documents()
        if left is None or not new.share or new.share < LEAST_SHARE:
            return None
        odds = 1 / new.share - 1
        unfound = Unseen(new.found / 2 * odds, new.found * odds, (1.5 * new.found + 1) * odds)
        return replace(left + unfound, method=METHOD)

    def conclude(self, unseen: Unseen | None, is_estimated_afresh: bool, is_enough: bool) -> None:
        """Leaves in `earlier` what the next round needs. `is_enough`: of the new documents."""
        stats, earlier, target = self._stats, self.earlier, self._stats.settings.target
        # What only the totals still count is then sought no longer, and lowers the coverage.
        backlog, totals = self.cover.uncovered, self.totals.exact(self._large)
        is_settled = is_enough or self.cover.share >= target
        if have_not_moved(earlier.large_totals, totals):  # so only the backlog was new
            backlog, share = self.cover.left_of_backlog()
            finds = stats.sample.seen - stats.known_at_start
            is_settled |= share >= target and finds < PAYING * len(stats.history.sessions)
        earlier.large_totals = totals
        new = earlier.published.intersection(range(stats.known_at_start, stats.sample.seen))
        is_out_of_order = self._rose_out_of_order or len(self._strays()) > (1 - target) * len(new)
        earlier.backlog = np.zeros(0) if is_settled else backlog
        swept = stats.sent.astype(float)
        swept[: len(earlier.swept)] += FADES * earlier.swept
        earlier.swept = np.zeros(0) if is_settled else swept
        earlier.left = unseen if is_settled or is_estimated_afresh else self._finds.missed()
        earlier.is_out_of_order = is_out_of_order
        if is_estimated_afresh:
            earlier.was_listed = bool(unseen and unseen.is_proof)
        for query in self.requests:
            is_plain = not query.ranges and (not query.choices or query in self.heads)
            if is_plain and (is_settled or query in self.covered):
                earlier.note_total(stats, Query(query.text), stats.history.progress[query])
        earlier.note_lists(stats)
        earlier.answered |= self.chances.answered
        earlier.latest = new | (earlier.latest if len(new) < LATEST else set())
        if is_settled:
            earlier.settled = stats.sample.seen

    def _try_orders(self) -> None:
        """The list of all has a trial of its own, since a search often has another order."""
        self.trial = None
        for plain in filter(None, (self._list_of_all, self._trial_word)):
            if not (self._order_of.get(plain) or self.trial or self._covers_all()):
                if isinstance(found := self.orders.find(plain), PageRequest):
                    self.trial = found
                elif found:
                    self._order_of[plain] = found
                    self._unweighed = dict.fromkeys(self.requests)
            self._weigh_lists()
        self._weigh_lists()

    def _weigh_blank_list(self) -> None:
        head, blank = self.blank.head(self.order_of_words), self._stats.dialect.listing
        in_order = (hits for query, hits in self.heads.items() if Query(query.text) != blank)
        self.by_order.listed = share_shown(head, chain.from_iterable(in_order))
        anywhere = self.blank.hit_in_no_order(self._finds.proven_by_words)
        self._by_lists.listed = share_shown(head, anywhere)
        if self.cover.listed >= SHOWS_NEWEST:
            self.earlier.published.update(d for d in head.first if d >= self._stats.known_at_start)

    def _covers_all(self) -> bool:
        return any(Query(query.text) == self._list_of_all for query in self.covered_in_order)

    def _compare_totals(self) -> None:
        progress = self._stats.history.progress
        lists = {
            Query(q.text): progress[q] for q in self._large if not q.choices or q in self.heads
        }
        pages = sum(len(each.pages) for each in lists.values())
        if (state := (pages, self._stats.sample.seen, self._updated_at[1])) != self._compared_at:
            self._compared_at, self.growth = state, self.totals.growth(lists)
            # An order may still work where the lists were cut off before the old documents.
            in_order = {Query(q.text): progress[q] for q in self.covered_in_order if not q.ranges}
            self._rose_out_of_order = self.totals.growth(in_order).most_share < 1

    def _weigh_lists(self) -> None:
        unweighed, self._unweighed = self._unweighed, {}
        for query in unweighed:
            plain, progress = Query(query.text), self._stats.history.progress[query]
            order = self._order_of.get(plain if plain == self._list_of_all else self._trial_word)
            is_ordered = self.requests[query].purpose in (ORDER_TRIAL, NEWEST)
            if is_ordered and order and query == order.query(plain):
                self._weigh_in_order(order, plain, progress)
            if query not in self.covered:
                self._weigh(query, progress)

    def _weigh(self, query: Query, progress: QueryProgress) -> None:
        owed = None if query.ranges or query.choices else self.totals.owed(query, progress)
        is_short = progress.total and progress.total.count <= self.longest
        if self._stats.paging.is_whole(progress):
            documents, chance = np.fromiter(progress.documents(), np.int64), 1.0
            matches = self._matches(query) if self.earlier.searched_terms is None else documents
            if len(documents) >= STILL_THERE * len(matches):
                documents = np.union1d(documents, matches)
        elif owed == 0 and (is_short or self.growth.is_found):
            # A removal hides a new match about as often as a total has fallen.
            documents, chance = self._matches(query), 1 - self._fallen / (self._compared + 1)
        else:
            if self.earlier.ranks_by_relevance and self._stats.term(query) is not None:
                for cover in (self._by_lists, self.by_order):
                    cover.add(np.fromiter(progress.documents(), np.int64))
            return
        self._compared += owed is not None
        self._fallen += (owed or 0) < 0
        self.covered.add(query)
        self._by_lists.add(documents, chance)
        self.by_order.add(documents, chance)

    def _weigh_in_order(self, order: Order, plain: Query, progress: QueryProgress) -> None:
        stats, query, head = self._stats, progress.query, self.orders.head(order, progress)
        self.heads[query] = head.recent
        self.earlier.published.update(d for d in head.first if d >= stats.known_at_start)
        if order.window:
            is_over = stats.paging.is_whole(progress)
        else:
            is_over = head.is_over or self.totals.owed(plain, progress) == 0
        if not is_over or query in self.covered_in_order:
            return
        self.covered_in_order[query] = []
        if plain == self._list_of_all:
            self.by_order.add(self._matches(plain))
            return
        chances = self.chances.of_terms()
        total = None if order.window else self.earlier.exact_total(stats, progress)
        for word in self.requests[query].note.get(WORDS) or [plain.text]:
            term = stats.vocabulary.ids[word]
            holders = self.by_order.holders(term)
            # A word may stand where the site does not search, as in a label.
            chance = min(chances[term], (total or math.inf) / max(1, len(holders)))
            if total and not self.requests[query].note.get(WORDS):
                known = total * stats.known_at_start / stats.sample.seen
                self.other_forms.update(forms := other_forms(stats, self.by_order, term, known))
                holders = np.unique(np.concatenate([holders, *map(self.by_order.holders, forms)]))
            self.by_order.add(holders, chance)
            self.covered_in_order[query] += [term] * bool(chance >= NEARLY_ALL)

    def _matches(self, plain: Query) -> Ints:
        if plain == self._list_of_all:
            return np.arange(self._stats.known_at_start)
        term = self._stats.term(plain)
        return np.zeros(0, np.int64) if term is None else self._by_lists.holders(term)

    def _strays(self) -> set[int]:
        """Returns the new documents that a list which was read in order should have shown."""
        if not self.covered_in_order:
            return set()
        unproven = set(self.audit.finds) - self._finds.surely_new
        new = self._finds.surely_new | (unproven if self.audit.are_too_many(unproven) else set())
        strays = new.difference(*self.heads.values())
        if self._covers_all():
            return strays
        terms, depth = set().union(*self.covered_in_order.values()), self.earlier.searched_terms
        terms_of = self._stats.sample.terms_of
        return {d for d in strays if not terms.isdisjoint(terms_of(d).ids[:depth].tolist())}
