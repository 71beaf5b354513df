"""Tests what every estimate assumes, with one rule for each way in which it can be false.

A source that breaks one of these still gives healthy figures. Each rule returns an omission,
with its evidence and the setting that helps, or None.
"""

import heapq
import math
from collections import Counter
from itertools import islice

import numpy as np

from crawler.omissions import Omission
from crawler.query import Query
from crawler.strategy.coverage.index_loss import IndexLossCheck
from crawler.strategy.coverage.list_ends import FarEnds, FirstPages
from crawler.strategy.coverage.word_lists import LITERAL, CutList, WordLists, name_of
from crawler.strategy.history import AUDIT, Session
from crawler.strategy.interfaces import SCOUT, PageRequest
from crawler.strategy.stats import LEAST_RECALL, Matches, SourceStats
from crawler.strategy.titles import TITLE_SEARCH

SESSION_WORK = 10  # documents: about what a page of results holds
RECOMPUTE_GROWTH = 1.04  # the rules are slow to apply, so they wait for this much more work

TERMS_TO_JUDGE = 40  # counted terms; among fewer, stop words could decide
# A site searches too little only if both hold: terms return under LEAST_RECALL of the texts that
# hold them, and four hits in five are for one of a document's first terms. Past so many, the audit
# works.
FEWEST_SEARCHED_TERMS, HITS_PLACED = 8, 300

# The share of a total that is surely matches. Rounding to two digits adds up to 5%.
SURE_SHARE, SURE_SHARE_OF_A_GUESS = 0.93, 0.6
LEAST_FILL = 0.75  # short pages excuse no more than this: their gaps are withheld documents
FEWEST_LISTS = 5  # so that a passing fault in one list refutes nothing
WIDEST = 5  # lists whose hits are compared with their word
CHANCE = 3  # standard errors
# Different first pages, and the queries that share one. No estimate is made from fewer than 20.
FEW_PAGES, SAME_PAGE = 5, 15

# A list counts as one of documents that nothing else leads to, if this share of its hits are such,
# less so much over the root of their number. On prose the share ends at 0.3 or less, or 0.4 of 10.
CUT_OFF_SHARE, CUT_OFF_CHANCE = 0.33, 0.8
FEWEST_ALIKE, ENOUGH_HITS = 8, 20  # with 5 alike, short documents of ordinary sources qualify
# Of the documents. Among a million, thousands of words have 8 alike by chance, and each held up
# the estimate.
ALIKE_SHARE = 1 / 20_000
PAGES_PER_ALIKE = 4  # of a shared word's list; with 1, a group was left half read for long

SPLIT_ADVICE = "Declare a range of dates or numbers under [[ranges]], which splits such a query"
TOTAL_ADVICE = (
    "If the site groups similar results, turn that off under [request] parameters; "
    "if different records share a key, name a better `id` under [results]"
)
HITS_ADVICE = "Check the hits with `crawler preview`, and name them as `hits` under [results]"
INDEX_ADVICE = "Wait until its index is whole again, or accept it as it is with --refresh"
UNSEARCHED_TEXT = Omission(
    "unsearched text",
    1,
    "the site searches only a few words of the text that it shows, so documents with rare titles "
    "stay out of sight",
    "Give words from such titles with --seed-word",
)


class Assumptions:
    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self._lists = WordLists(stats)
        self.loss_check = IndexLossCheck(stats, self._lists)
        self.first_pages = FirstPages(stats)
        self.far_ends = FarEnds(stats, self._lists)
        self._recomputed_at = 0
        self._empty_scouts = 0  # since then: they change no judgement, and come when it is dearest
        self.too_little_searched: Omission | None = None
        self._searches_titles = False  # the round has gone over to their words
        self._never_shown: Omission | None = None
        self._dead_ends: list[CutList] = []
        self._unread: int | None = None  # a term
        self._out_of_reach: list[tuple[float, Omission]] = []  # so many documents at least

    def observe(self, session: Session) -> None:
        self.loss_check.observe(session)
        self.first_pages.observe(session)
        self._empty_scouts += session.request.purpose == SCOUT and not session.answer.documents
        if TITLE_SEARCH in session.request.note:
            self._searches_titles, self.too_little_searched = True, UNSEARCHED_TEXT

    def propose(self) -> PageRequest | None:
        """A query that settles a doubt."""
        stats, term = self._stats, self._unread
        if term is None or stats.finished[term]:
            return self.loss_check.propose()
        progress = stats.progress(term)
        return PageRequest(stats.query(term), (progress and progress.next_page) or 1, AUDIT)

    def cut_off(self) -> list[Query]:
        """The queries that have no way round, the worst first. Only splitting them can help."""
        return [each.progress.query for each in self._dead_ends]

    def end_round(self) -> None:
        self._lists.end_round()
        self._searches_titles, self._empty_scouts = False, 0
        self.loss_check, self._recomputed_at = IndexLossCheck(self._stats, self._lists), 0
        self._unread, self.far_ends = None, FarEnds(self._stats, self._lists)

    def counter_evidence(self, most_unseen: float) -> Omission | None:
        """Why an estimate that leaves at most so many documents unseen cannot be believed."""
        too_many = (why for count, why in self._out_of_reach if count >= most_unseen + 1)
        if evidence := self.loss_check.evidence():
            return Omission("lost index", len(self.loss_check.proofs), evidence, INDEX_ADVICE)
        unsearched = self.too_little_searched if math.isinf(most_unseen) else None
        return unsearched or self._never_shown or next(too_many, None)

    @property
    def in_doubt(self) -> bool:
        """Whether something is suspected that further queries will settle."""
        return (
            self._unread is not None or self.loss_check.in_doubt or bool(self.first_pages.propose())
        )

    def recompute(self, afresh: bool = False) -> None:
        stats, lists = self._stats, self._lists
        work = SESSION_WORK * len(stats.history.sessions) + len(stats.sample.learned)
        afresh |= self._unread is not None and bool(stats.finished[self._unread])
        last = self._recomputed_at
        due = last + SESSION_WORK * self._empty_scouts if afresh else last * RECOMPUTE_GROWTH
        if stats.sample.learned and work > due:
            self._recomputed_at, self._empty_scouts = work, 0
            lists.judge()
            self.loss_check.recompute()
            is_little = self._searches_titles or searches_too_little(stats)
            self.too_little_searched = UNSEARCHED_TEXT if is_little else None
            self._never_shown = same_hits_always(stats) or counts_more_than_it_shows(stats, lists)
            self._unread = unread_shared_word(stats, lists)
            self._dead_ends = dead_ends(stats, lists)
            found = (
                overflows_with_no_way_round(stats, lists, self._dead_ends),
                counts_more_than_is_left(stats, lists),
            )
            self._out_of_reach = list(filter(None, found))


def searches_too_little(stats: SourceStats) -> bool:
    """As where only titles are searched: terms fail to return the documents that hold them."""
    if (recall := stats.text_recall(TERMS_TO_JUDGE)) is None or recall >= LEAST_RECALL:
        return False
    # A document's terms are in the order of its words, so their places show how far the site reads.
    hits = ((term, hit) for term, progress in stats.sent_terms() for hit in progress.documents())
    places = [
        place
        for term, hit in islice(hits, HITS_PLACED)
        for place in np.flatnonzero(stats.sample.terms_of(hit).ids == term)
    ]
    return not places or bool(np.quantile(places, 0.8) < FEWEST_SEARCHED_TERMS)


def same_hits_always(stats: SourceStats) -> Omission | None:
    """As where a box of pinned documents was taken for the hits: no word fails, and few differ."""
    pages: Counter[frozenset[int]] = Counter()
    for progress in stats.history.progress.values():
        if (hits := progress.pages.get(1)) is not None:
            pages[frozenset(hits)] += 1
            if len(pages) > FEW_PAGES:
                return None
    times = max(pages.values(), default=0)
    if frozenset() in pages or times < SAME_PAGE:
        return None
    evidence = f"{times:,} different queries got the same hits, and none got nothing"
    return Omission("same hits", times, evidence, HITS_ADVICE)


def counts_more_than_it_shows(stats: SourceStats, lists: WordLists) -> Omission | None:
    """As where editions are collapsed: lists end short of their totals, as a rule."""
    counted = [(each, total) for each in lists.whole if (total := each.total) and total.count]
    if len(counted) < FEWEST_LISTS:
        return None
    rows = [(each.known, total.count, _sure_share(total.approximate)) for each, total in counted]
    known, totals, sure = np.array(rows).T
    weights = np.minimum(totals, 2 * stats.paging.size)  # so that no one list decides
    shown = np.average(np.minimum(known / totals, 1 / SURE_SHARE), weights=weights)
    least = np.average(sure, weights=weights) * max(LEAST_FILL, lists.fill)
    if shown >= least - CHANCE * math.sqrt(least * (1 - least) / weights.sum()):
        return None
    example, total = counted[int(np.argmax(totals - known))]
    evidence = (
        f"the site's lists end after {shown:.0%} of the matches that it counts, as "
        f"{name_of(example.progress.query)} does after {example.progress.hits:,} of "
        f"{total.count:,}"
    )
    return Omission("unshown matches", int((totals > known).sum()), evidence, TOTAL_ADVICE)


def counts_more_than_is_left(stats: SourceStats, lists: WordLists) -> tuple[float, Omission] | None:
    """A query's total less the held documents that can match it: so many are surely unseen."""
    whole = {each.progress: each.known for each in lists.whole}
    known = dict(whole)
    if lists.are_literal:
        for each in heapq.nlargest(WIDEST, lists.unfinished, key=lambda each: each.unseen):
            matches = Matches.of(stats, each.term, each.progress)
            # Where hits lack the word, as "use" finds "user", any held document may match it.
            if matches.literal_share >= LITERAL:
                known[each.progress] = min(stats.sample.seen, round(matches.typically_known))
    seen, fill = stats.sample.seen, max(LEAST_FILL, lists.fill)
    gaps = (
        (_sure_share(total.approximate) * fill * total.count - held, total.count, held, progress)
        for progress in (*known, *stats.history.progress.values())
        if (total := progress.total) and progress.hits
        if total.count > (held := known.get(progress, seen))
    )
    if not (widest := max(gaps, key=lambda gap: gap[0], default=None)):
        return None
    unseen, count, held, progress = widest
    evidence = (
        f"the site counts {count:,} matches for {name_of(progress.query)}, and only about {held:,} "
        f"of them were found"
    )
    advice = TOTAL_ADVICE if progress in whole else SPLIT_ADVICE
    return unseen - stats.paging.size, Omission("unshown matches", 1, evidence, advice)


def dead_ends(stats: SourceStats, lists: WordLists) -> list[CutList]:
    """The cut lists whose hits no smaller query would have found, the worst first."""
    if not lists.cut:
        return []
    unreachable, found = lists.unreachable(), []
    for each in lists.cut:
        hits = np.array(list(each.progress.documents()))
        hits = hits[stats.sample.lengths[hits] > 0]
        threshold = CUT_OFF_SHARE * len(hits) + CUT_OFF_CHANCE * math.sqrt(len(hits))
        if each.past_the_cut and len(hits) >= FEWEST_ALIKE and unreachable[hits].sum() >= threshold:
            found.append((each.past_the_cut, unreachable[hits].sum(), each))
    return [each for *_, each in sorted(found, key=lambda row: row[:2], reverse=True)]


def overflows_with_no_way_round(
    stats: SourceStats, lists: WordLists, cut: list[CutList]
) -> tuple[float, Omission] | None:
    """As with form letters: neither a harvest nor an audit finds what lies past a dead end."""
    if not cut:
        return None
    hidden = np.zeros(stats.sample.seen)
    for each in cut:
        # Spread over the hits, so that several words of the same documents count once.
        hits = list(each.progress.documents())
        hidden[hits] = np.maximum(hidden[hits], each.past_the_cut / len(hits))
    evidence = (
        f"the site cuts the list for {name_of(cut[0].progress.query)} off at {lists.limit:,} hits, "
        f"and its documents have too few other words in common to reach the rest by"
    )
    return float(hidden.sum()), Omission("overflow", len(cut), evidence, SPLIT_ADVICE)


def unread_shared_word(stats: SourceStats, lists: WordLists) -> int | None:
    """A word that is the rarest in common of many documents, and whose list is not read yet.

    Any number more may be like them, and an audit would rarely draw the one word that shows it.
    """
    frequencies = stats.sample.frequencies
    alike = np.bincount(lists.rarest_links(), minlength=len(frequencies))
    affordable = frequencies / (PAGES_PER_ALIKE * stats.paging.size)
    fewest = max(FEWEST_ALIKE, ALIKE_SHARE * stats.sample.seen)
    alike *= (alike >= np.maximum(fewest, affordable)) & ~stats.finished
    alike[[each.term for each in lists.cut if each.progress.hits >= ENOUGH_HITS]] = 0
    return int(np.argmax(alike)) if alike.any() else None


def _sure_share(is_guess: bool) -> float:
    return SURE_SHARE_OF_A_GUESS if is_guess else SURE_SHARE
