"""Chooses words, estimates and stops, for a source that searches only titles by whole words.

Most words of a text find nothing there, so the yield of a word cannot be told from its holders,
and an audit would take thousands of draws. The words go in one order instead, the likeliest to be
in a title first, and the language's other words among them. That order also says which words would
have been sent without a given document.
"""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from functools import cached_property
from itertools import islice
from math import sqrt
from operator import attrgetter

import numpy as np

from crawler.omissions import Effect, Omission
from crawler.query import Query
from crawler.strategy.arrays import Floats, largest
from crawler.strategy.history import QueryProgress, Session
from crawler.strategy.interfaces import HARVEST, SCOUT, Estimate, PageRequest, Unseen
from crawler.strategy.list_check import RARELY_MISSED, whole_and_end
from crawler.strategy.recapture import FEW, METHOD, count_unseen, if_believed, unseen_by_recapture
from crawler.strategy.sample import TITLE_WORDS
from crawler.strategy.stats import EVERYDAY, SourceStats

TITLE_SEARCH = "title words"  # in the notes of its first pages, with the words

IN_A_TITLE = 3  # a word there counts as if so many texts had it
# The language's commonest word counts as so many texts, and the word of this rank as half of that.
# On titles of mail and of quotations, a count of 1 found a point fewer.
COMMONEST_WORD, HALVING_RANK = 2, 5000
# It stops after so many sessions with no find, and half as many as it took to the last one.
LEAST_DRY = 110
# Half as many will do where the figure leaves only this share of what the target allows. That
# saved a third of the sessions on long titles, and lost none of them.
WELL_WITHIN = 0.4
# Or once the latest sessions have found too few. Near the end of a source fewer will do, since each
# find then narrows the range: down to this share of the documents.
PATIENCE, PAYING_FINDS, LEAST_FINDS, LEAST_SHARE = 600, 12, 2, 0.005
FEW_LUCKY = 0.2  # of the documents, that only one word leads to: with no more, the end is near
UNLIKE = 1.5  # so many times harder to find an unlisted document may be, than a listed one
RECOMPUTE_GROWTH = 1.02  # the estimate and the ranking each take a pass over the documents
RANKED = 64  # words at a time, which is about as many as are joined with OR
JOINED_FILL = 0.6  # of a page, for the known titles that hold joined words

UNMENTIONED_TITLES = Omission(
    "unsearched text",
    1,
    "the site searches only titles, so a kind of title that nothing held mentions is not counted",
    "If such documents are missing, give words from their titles with --seed-word",
    Effect.UNTRIED,
)


class TitleSearch:
    def __init__(self, stats: SourceStats) -> None:
        self._stats = stats
        self._sent: set[str] = set()  # alone or with others
        self._words: dict[QueryProgress, list[str]] = {}  # of its own queries, the latest last
        self._finds: list[int] = []  # of each of its sessions
        self._last_find = 0  # the sessions of the round until then
        self._ranked: list[str] = []  # the best last
        self._of_terms: Floats = np.zeros(0)  # the usualness of each term
        self._ranked_at = 0  # documents learned
        self._judged: Unseen | None = None
        self._judging_due, self._is_near_the_end = 0.0, False
        self._outside_words_pay = False

    def observe(self, session: Session) -> None:
        if words := session.request.note.get(TITLE_SEARCH):
            self._words[session.progress] = words
            self._sent.update(words)
        if session.progress in self._words and session.request.purpose == HARVEST:
            self._finds.append(session.new)
        if session.new:
            self._last_find = len(self._stats.history.sessions)

    def propose(self, target: float) -> PageRequest | None:
        """Returns the next request, or None once more would neither find nor show anything."""
        latest, paging = next(reversed(self._words), None), self._stats.paging
        if latest and (page := paging.next_page(latest)):
            return PageRequest(latest.query, page)
        if request := self._rest_of_list():
            return request
        if request := None if self._is_spent(target) else self._next_words():
            return request
        self._judged = self._judge()  # afresh, for the ending
        return None

    def unseen(self) -> Unseen | None:
        """Returns the documents that no word has found, if those are few enough to be counted."""
        stats = self._stats
        work = len(stats.history.sessions) + len(stats.sample.learned)
        if work >= self._judging_due:
            self._judging_due, self._judged = RECOMPUTE_GROWTH * work, self._judge()
        return self._judged

    def _is_spent(self, target: float) -> bool:
        seen, unseen = self._stats.sample.seen, self.unseen()
        is_long = len(self._finds) >= PATIENCE
        if len(self._listed()) == seen:  # each further word bears the list out
            return is_long or Estimate(seen, unseen).reaches(target, most=1.2)
        dry = min(len(self._finds), len(self._stats.history.sessions) - self._last_find)
        is_well_within = Estimate(seen, unseen).reaches(target, WELL_WITHIN, 2 * WELL_WITHIN)
        if is_well_within and not self._outside_words_pay and dry >= LEAST_DRY / 2:
            return True
        fewer = np.clip(LEAST_SHARE * seen, LEAST_FINDS, PAYING_FINDS)
        paying = fewer if unseen or self._is_near_the_end else PAYING_FINDS
        is_poor = is_long and sum(self._finds[-PATIENCE:]) < paying
        return bool(is_poor) or dry >= LEAST_DRY + self._last_find / 2

    @cached_property
    def _usualness(self) -> dict[str, float]:
        """Returns the texts that each word of the language counts as, commonest first."""
        words = self._stats.settings.dictionary()
        return {word: COMMONEST_WORD / (1 + rank / HALVING_RANK) for rank, word in enumerate(words)}

    def _scores(self) -> Floats:
        sample, words = self._stats.sample, self._stats.vocabulary.words
        added = [self._usualness.get(word, 0) for word in words[len(self._of_terms) :]]
        self._of_terms = np.append(self._of_terms, added)
        in_titles = (IN_A_TITLE - 1.0) * sample.title_counts()
        return np.asarray(sample.frequencies + in_titles + self._of_terms)

    def _best_unsent(self, count: int) -> list[tuple[float, str]]:
        """Returns scores and words, the best last."""
        stats, sample = self._stats, self._stats.sample
        ids, words = stats.vocabulary.ids, stats.vocabulary.words
        # An everyday word that no title holds is of the template.
        is_idle = (sample.frequencies > EVERYDAY * sample.seen) & (sample.title_counts() == 0)
        scores = self._scores() * (stats.unsent & ~is_idle)
        scores[[ids[word] for word in self._sent if word in ids]] = 0
        best = [(scores[t], words[t]) for t in largest(scores, 50 * count).tolist() if scores[t]]
        unmet = (w for w in self._usualness if w not in ids and self._is_due(w))
        best += [(self._usualness[word], word) for word in islice(unmet, count)]
        # Among equals, a word of letters and of a usual length is the likelier.
        best.sort(key=lambda each: (each[0], each[1].isalpha(), -abs(len(each[1]) - 6)))
        return best[-count:]

    def _is_due(self, word: str) -> bool:
        stats = self._stats
        is_sent = word in self._sent or stats.history.was_sent(Query(word))
        return not is_sent and stats.sample.may_send(word)

    def _next_words(self) -> PageRequest | None:
        stats = self._stats
        self._ranked = list(filter(self._is_due, self._ranked))
        is_stale = len(stats.sample.learned) > RECOMPUTE_GROWTH * self._ranked_at
        if is_stale or len(self._ranked) < RANKED / 2:
            self._ranked = [word for _, word in self._best_unsent(RANKED)]
            self._ranked_at = len(stats.sample.learned)
        if not (words := self._ranked[::-1]):
            return None
        chosen, query = words[:1], Query(words[0])
        if stats.dialect.or_:
            room = JOINED_FILL * min(stats.paging.size, stats.paging.limit or np.inf)
            in_titles, ids = stats.sample.title_counts(), stats.vocabulary.ids
            hits = np.cumsum([in_titles[ids[word]] if word in ids else 0 for word in words])
            for word in words[1 : int(np.searchsorted(hits, room))]:
                if not (longer := stats.dialect.any_of([*chosen, word])):
                    break
                chosen, query = [*chosen, word], longer
        return PageRequest(query, 1, HARVEST, {TITLE_SEARCH: chosen})

    def _lists(self) -> list[Query]:
        """Returns the query that lists everything, and the same in each order that may sort it."""
        listing, orders = self._stats.dialect.listing, self._stats.controls.orders
        return [replace(listing, choices=each) for each in ((), *orders)] if listing else []

    def _rest_of_list(self) -> PageRequest | None:
        """Returns a page of the list in another order, if it may have been cut off."""
        history, paging, lists = self._stats.history, self._stats.paging, self._lists()
        plain = history.progress.get(lists[0]) if lists else None
        if not (plain and plain.finished) or paging.is_whole(plain):
            return None
        for query in lists[1:]:
            if not history.was_sent(query):
                return PageRequest(query, 1)
            progress = history.progress[query]
            if (page := paging.next_page(progress)) and progress.finds.get(page - 1):
                return PageRequest(query, page)
        return None

    def _listed(self) -> list[int]:
        """Returns the hits of the lists of everything, in their order."""
        read = filter(None, map(self._stats.history.progress.get, self._lists()))
        pages = (page for progress in read for _, page in sorted(progress.pages.items()))
        return list(dict.fromkeys(document for page in pages for document in page))

    def _judge(self) -> Unseen | None:
        if not self._finds:
            return None
        seen, ways, listed = self._stats.sample.seen, self._ways(), self._listed()
        known = set(listed)
        # A word found each of the others, so one way led to it at least.
        counts = [max(ways[document], document not in known) for document in range(seen)]
        unseen = unseen_by_recapture(counts)
        self._is_near_the_end = counts.count(1) <= FEW_LUCKY * seen
        if len(listed) > 1:
            by_list = _unseen_beside(listed, ways, seen - len(listed))
            if unseen and by_list.likely <= unseen.most < by_list.most:
                by_list = unseen.at_least(by_list.likely)
            unseen = if_believed(by_list, seen)
        # These may be the few that were met of a group, which the counts of the others would hide.
        apart = [counts[document] for document in self._found_from_outside()]
        self._outside_words_pay = bool(apart)
        if unseen and apart.count(1) > FEW and (own := count_unseen(apart)).most > unseen.most:
            unseen = if_believed(own.at_least(unseen.likely), seen)
        return unseen and replace(unseen, method=METHOD)

    def _found_from_outside(self) -> Iterator[int]:
        """Yields the documents that were found by a word which no other document had suggested."""
        stats, ids = self._stats, self._stats.vocabulary.ids
        for session in filter(attrgetter("new"), stats.history.sessions):
            wanted = {ids[word] for word in self._words.get(session.progress, ()) if word in ids}
            for document in range(session.known, session.known + session.new):
                first = self._first_held(document, wanted)
                is_own = first and stats.sample.frequencies[first[1]] == 1
                if is_own or session.request.purpose == SCOUT:
                    yield document

    def _first_held(self, document: int, terms: Set[int]) -> tuple[int, int] | None:
        """Returns the place of the term that hit it, and that. Later ones may be in its text."""
        own = enumerate(self._stats.sample.terms_of(document).ids.tolist() if terms else ())
        return next(((place, term) for place, term in own if term in terms), None)

    def _ways(self) -> Counter[int]:
        """Returns, for each document, the queries that hit it and owe nothing to its own words.

        Those are the words that, without it, would still rank above every word that is unsent.
        """
        stats, ways = self._stats, Counter[int]()
        scores, ids = self._scores(), stats.vocabulary.ids
        bar = max((score for score, _ in self._best_unsent(1)), default=0)
        for query, progress in stats.history.progress.items():
            words = self._words.get(progress, [query.text or ""])
            if not (progress.hits and (terms := [ids[word] for word in words if word in ids])):
                continue
            if min(scores[terms]) - IN_A_TITLE > bar:
                ways.update(progress.documents())
                continue
            wanted = set(terms)
            for document in progress.documents():
                if first := self._first_held(document, wanted):
                    share = IN_A_TITLE if first[0] < TITLE_WORDS else 1
                    ways[document] += scores[first[1]] - share > bar
                elif len(words) == 1:
                    ways[document] += scores[terms[0]] > bar
        return ways


def _unseen_beside(listed: list[int], ways: Counter[int], unlisted: int) -> Unseen:
    """Returns what a list and the words both lack, by the share of the list that words found."""

    def missed(part: Sequence[int], spare: int) -> float:
        """Returns the documents that words did not find, for each that they did."""
        found = sum(ways[document] > 0 for document in part)
        return (len(part) - found + spare) / max(found, 0.1)

    worst = max(missed(part, 1) for part in whole_and_end(listed))
    most = UNLIKE * worst * (unlisted + 2 * sqrt(unlisted) + RARELY_MISSED)
    return Unseen(0, unlisted * missed(listed, 0), most)
