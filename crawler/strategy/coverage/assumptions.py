"""Tests what every estimate assumes, with one rule for each way in which it can be false.

A source that breaks one of these still gives healthy figures. Each rule returns its evidence and
the setting that helps, in words for the user, or None.
"""

import heapq
import math

import numpy as np

from crawler.query import Query
from crawler.strategy.coverage.absences import Absences
from crawler.strategy.coverage.lists import CutList, Lists, name_of
from crawler.strategy.coverage.pool import SHARE_OF_LIMIT, recent_finds
from crawler.strategy.coverage.sweep import Sweep
from crawler.strategy.history import AUDIT, Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.matches import Matches

SURVEY_GROWTH = 1.04  # the rules are slow to apply, so they wait for this much more work

TERMS_TO_JUDGE = 40
LEAST_RECALL, FEWEST_SEARCHED_TERMS = 0.35, 10

# The share of a total that is surely matches. Rounding to two digits adds up to 5%.
SURE_SHARE, SURE_SHARE_OF_A_GUESS = 0.93, 0.6
LEAST_FILL = 0.75  # short pages excuse no more than this: their gaps are withheld documents
FEWEST_LISTS = 5
WIDEST = 5  # lists whose hits are compared with their word
CHANCE = 3  # standard errors

# A list counts as one of documents that nothing else leads to, if this share of its hits are such,
# less so much over the root of their number. On prose the share ends at 0.3 or less, or 0.4 of 10.
CUT_OFF_SHARE, CUT_OFF_CHANCE = 0.33, 0.8
FEWEST_ALIKE, ENOUGH_HITS = 8, 20  # with 5 alike, short documents of ordinary sources qualify

SPLIT_ADVICE = "declare a range of dates or numbers under [[ranges]], which splits such a query"
TOTAL_ADVICE = (
    "if the site groups similar results, turn that off under [request] parameters; "
    "if different records share a key, name a better `id` under [results]"
)


class Assumptions:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._lists = Lists(knowledge)
        self.absences = Absences(knowledge, self._lists)
        self.sweep = Sweep(knowledge)
        self._surveyed_at = 0.0
        self.too_little_searched: str | None = None
        self._never_shown: str | None = None
        self._dead_ends: list[CutList] = []
        self._unread: int | None = None  # a term
        self._out_of_reach: list[tuple[float, str]] = []  # so many documents at least, and why

    def observe(self, session: Session) -> None:
        self.absences.observe(session)
        self.sweep.observe(session)

    def propose(self) -> PageRequest | None:
        """A query that settles a doubt."""
        knowledge, term = self._knowledge, self._unread
        if term is None or knowledge.finished[term]:
            return self.absences.propose()
        reading = knowledge.reading(term)
        return PageRequest(knowledge.query(term), (reading and reading.next_page) or 1, AUDIT)

    def cut_off(self) -> list[Query]:
        """The queries that have no way round, the worst first. Only splitting them can help."""
        return [each.reading.query for each in self._dead_ends]

    def end_round(self) -> None:
        self._lists.end_round()
        self.absences, self._surveyed_at = Absences(self._knowledge, self._lists), 0
        self._unread = None

    def refutation(self, most_unseen: float) -> str | None:
        """Why an estimate that leaves at most so many documents unseen cannot be believed."""
        too_many = (why for count, why in self._out_of_reach if count >= most_unseen + 1)
        plainly = self.absences.evidence() or self.too_little_searched or self._never_shown
        return plainly or next(too_many, None)

    @property
    def in_doubt(self) -> bool:
        """Whether something is suspected that further queries will settle."""
        return self._unread is not None or bool(self.absences.propose() or self.sweep.propose())

    def survey(self, afresh: bool = False) -> None:
        knowledge, lists = self._knowledge, self._lists
        work = len(knowledge.history.sessions) + len(knowledge.sample.learned) / 10
        afresh |= self._unread is not None and bool(knowledge.finished[self._unread])
        if knowledge.sample.learned and work > self._surveyed_at * (1 if afresh else SURVEY_GROWTH):
            self._surveyed_at = work
            lists.judge()
            self.absences.survey()
            self.too_little_searched = searches_too_little(knowledge)
            self._never_shown = counts_more_than_it_shows(knowledge, lists)
            self._unread = unread_way_in(knowledge, lists)
            self._dead_ends = dead_ends(knowledge, lists)
            found = (
                overflows_with_no_way_round(knowledge, lists, self._dead_ends),
                counts_more_than_is_left(knowledge, lists),
            )
            self._out_of_reach = list(filter(None, found))


def searches_too_little(knowledge: Knowledge) -> str | None:
    """As where only titles are searched: terms fail to return the documents that hold them."""
    sample, limit = knowledge.sample, knowledge.paging.limit or np.inf
    terms = np.flatnonzero(knowledge.finished & (sample.frequencies < SHARE_OF_LIMIT * limit))
    if len(terms) < TERMS_TO_JUDGE:
        return None
    holders = np.maximum(1, sample.frequencies[terms])
    hits = [reading.hits if (reading := knowledge.reading(term)) else 0 for term in terms.tolist()]
    # Stop words and labels return nothing, and a few of those must not outweigh all other terms.
    says = np.sqrt(np.minimum(holders, 2 * knowledge.paging.size))
    recall = np.average(np.minimum(1, hits / holders), weights=says)
    searched = recall * np.median(sample.lengths[recent_finds(knowledge)])
    if recall >= LEAST_RECALL or searched >= FEWEST_SEARCHED_TERMS:
        return None
    return (
        "the site searches only a few words of the text that it shows, so documents with rare "
        "titles stay out of sight; give words from such titles with --seed-word"
    )


def counts_more_than_it_shows(knowledge: Knowledge, lists: Lists) -> str | None:
    """As where editions are collapsed: lists end short of their totals, as a rule."""
    counted = [(each, total) for each in lists.whole if (total := each.total) and total.count]
    if len(counted) < FEWEST_LISTS:
        return None
    rows = [(each.known, total.count, _sure_share(total.approximate)) for each, total in counted]
    known, totals, sure = np.array(rows).T
    says = np.minimum(totals, 2 * knowledge.paging.size)  # so that no one list decides
    shown = np.average(np.minimum(known / totals, 1 / SURE_SHARE), weights=says)
    least = np.average(sure, weights=says) * max(LEAST_FILL, lists.fill)
    if shown >= least - CHANCE * math.sqrt(least * (1 - least) / says.sum()):
        return None
    example, total = counted[int(np.argmax(totals - known))]
    return (
        f"the site's lists end after {shown:.0%} of the matches that it counts, as "
        f"{name_of(example.reading.query)} does after {example.reading.hits:,} of "
        f"{total.count:,}; {TOTAL_ADVICE}"
    )


def counts_more_than_is_left(knowledge: Knowledge, lists: Lists) -> tuple[float, str] | None:
    """A query's total less the held documents that can match it: so many are surely unseen."""
    whole = {each.reading: each.known for each in lists.whole}
    known = dict(whole)
    if lists.are_literal:
        for each in heapq.nlargest(WIDEST, lists.unfinished, key=lambda each: each.unseen):
            matches = Matches.of(knowledge, each.term, each.reading)
            known[each.reading] = min(knowledge.sample.seen, round(matches.typically_known))
    seen, fill = knowledge.sample.seen, max(LEAST_FILL, lists.fill)
    gaps = (
        (_sure_share(total.approximate) * fill * total.count - held, total.count, held, reading)
        for reading in (*known, *knowledge.history.readings.values())
        if (total := reading.total) and reading.hits
        if total.count > (held := known.get(reading, seen))
    )
    if not (widest := max(gaps, key=lambda gap: gap[0], default=None)):
        return None
    unseen, count, held, reading = widest
    return unseen - knowledge.paging.size, (
        f"the site counts {count:,} matches for {name_of(reading.query)}, and only about {held:,} "
        f"of them were found; {TOTAL_ADVICE if reading in whole else SPLIT_ADVICE}"
    )


def dead_ends(knowledge: Knowledge, lists: Lists) -> list[CutList]:
    """The cut lists whose hits no smaller query would have found, the worst first."""
    if not lists.cut:
        return []
    unreachable, found = lists.unreachable(), []
    for each in lists.cut:
        hits = np.array(list(each.reading.documents()))
        hits = hits[knowledge.sample.lengths[hits] > 0]
        bar = CUT_OFF_SHARE * len(hits) + CUT_OFF_CHANCE * math.sqrt(len(hits))
        if each.past_the_cut and len(hits) >= FEWEST_ALIKE and unreachable[hits].sum() >= bar:
            found.append((each.past_the_cut, unreachable[hits].sum(), each))
    return [each for *_, each in sorted(found, key=lambda row: row[:2], reverse=True)]


def overflows_with_no_way_round(
    knowledge: Knowledge, lists: Lists, cut: list[CutList]
) -> tuple[float, str] | None:
    """As with form letters: neither a harvest nor an audit finds what lies past a dead end."""
    if not cut:
        return None
    hidden = np.zeros(knowledge.sample.seen)
    for each in cut:
        # Spread over the hits, so that several words of the same documents count once.
        hits = list(each.reading.documents())
        hidden[hits] = np.maximum(hidden[hits], each.past_the_cut / len(hits))
    return float(hidden.sum()), (
        f"the site cuts the list for {name_of(cut[0].reading.query)} off at {lists.limit:,} hits, "
        f"and its documents have too few other words in common to reach the rest by; {SPLIT_ADVICE}"
    )


def unread_way_in(knowledge: Knowledge, lists: Lists) -> int | None:
    """A word that is the rarest in common of many documents, and whose list is not read yet.

    Any number more may be like them, and an audit would rarely draw the one word that shows it.
    """
    frequencies = knowledge.sample.frequencies
    alike = np.bincount(lists.rarest_links(), minlength=len(frequencies))
    alike *= (alike >= np.maximum(FEWEST_ALIKE, frequencies / 2)) & ~knowledge.finished
    alike[[each.term for each in lists.cut if each.reading.hits >= ENOUGH_HITS]] = 0
    return int(np.argmax(alike)) if alike.any() else None


def _sure_share(is_guess: bool) -> float:
    return SURE_SHARE_OF_A_GUESS if is_guess else SURE_SHARE
