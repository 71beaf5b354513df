"""Chooses words, estimates and stops, for a source that searches only titles by whole words.

Most words of a text find nothing there, so the yield of a word cannot be told from its holders,
and an audit would take thousands of draws. The words go in one order instead, the likeliest to be
in a title first. That order also says which words would have been sent without a given document.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import sqrt

import numpy as np

from crawler.omissions import Effect, Omission
from crawler.query import Query
from crawler.strategy.arrays import Floats, grown, largest
from crawler.strategy.history import QueryProgress, Session
from crawler.strategy.interfaces import HARVEST, Estimate, PageRequest, Unseen
from crawler.strategy.list_check import RARELY_MISSED, whole_and_end
from crawler.strategy.recapture import METHOD, MOST_BELIEVED, unseen_by_recapture
from crawler.strategy.sample import TITLE_WORDS
from crawler.strategy.stats import EVERYDAY, SourceStats

TITLE_SEARCH = "title words"  # in the notes of its first pages, with the words

IN_A_TITLE = 3  # a word there counts as if so many texts had it
# It stops after so many sessions with no find, and half as many as it took to the last one.
LEAST_DRY = 110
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
        self._joined = np.zeros(0, np.bool_)  # for each term, whether it was sent with others
        self._words: dict[QueryProgress, list[str]] = {}  # of its own queries, the latest last
        self._finds: list[int] = []  # of each of its sessions
        self._last_find = 0  # the sessions of the round until then
        self._ranked: list[int] = []  # terms, the best last
        self._ranked_at = 0  # documents learned
        self._judged: Unseen | None = None
        self._judging_due, self._is_near_the_end = 0.0, False

    def observe(self, session: Session) -> None:
        if words := session.request.note.get(TITLE_SEARCH):
            self._words[session.progress] = words
            ids = self._stats.vocabulary.ids
            self._joined = grown(self._joined, len(ids))
            self._joined[[ids[word] for word in words if word in ids]] = True
        if session.progress in self._words and session.request.purpose == HARVEST:
            self._finds.append(session.new)
        if session.new:
            self._last_find = len(self._stats.history.sessions)

    def propose(self, target: float) -> PageRequest | None:
        """Returns the next request, or None once more would neither find nor show anything."""
        latest, paging = next(reversed(self._words), None), self._stats.paging
        if latest and (page := latest.next_page) and page <= (paging.last_page or page):
            return PageRequest(latest.query, page)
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
        fewer = np.clip(LEAST_SHARE * seen, LEAST_FINDS, PAYING_FINDS)
        paying = fewer if unseen or self._is_near_the_end else PAYING_FINDS
        is_poor = is_long and sum(self._finds[-PATIENCE:]) < paying
        return bool(is_poor) or dry >= LEAST_DRY + self._last_find / 2

    def _scores(self) -> Floats:
        sample = self._stats.sample
        return np.asarray(sample.frequencies + (IN_A_TITLE - 1.0) * sample.title_counts())

    def _unsent_scores(self) -> Floats:
        """Returns 0 for the others. An everyday word that no title holds is of the template."""
        sample, unsent = self._stats.sample, self._stats.unsent
        self._joined = grown(self._joined, len(unsent))
        is_idle = (sample.frequencies > EVERYDAY * sample.seen) & (sample.title_counts() == 0)
        return np.asarray(self._scores() * (unsent & ~self._joined[: len(unsent)] & ~is_idle))

    def _next_words(self) -> PageRequest | None:
        stats, words = self._stats, self._stats.vocabulary.words
        self._ranked = [t for t in self._ranked if not (stats.sent[t] or self._joined[t])]
        is_stale = len(stats.sample.learned) > RECOMPUTE_GROWTH * self._ranked_at
        if is_stale or len(self._ranked) < RANKED / 2:
            scores = self._unsent_scores()
            best = [term for term in largest(scores, 50 * RANKED).tolist() if scores[term]]
            # Among equals, a word of letters and of a usual length is the likelier.
            best.sort(key=lambda t: (scores[t], words[t].isalpha(), -abs(len(words[t]) - 6)))
            self._ranked = best[-RANKED:]
            self._ranked_at = len(stats.sample.learned)
        if not self._ranked:
            return None
        chosen, query = [words[self._ranked[-1]]], stats.query(self._ranked[-1])
        if stats.dialect.or_:
            room = JOINED_FILL * min(stats.paging.size, stats.paging.limit or np.inf)
            terms = self._ranked[::-1]
            count = int(np.searchsorted(np.cumsum(stats.sample.title_counts()[terms]), room))
            for term in terms[1:count]:
                if not (longer := stats.dialect.any_of([*chosen, words[term]])):
                    break
                chosen, query = [*chosen, words[term]], longer
        return PageRequest(query, 1, HARVEST, {TITLE_SEARCH: chosen})

    def _listed(self) -> list[int]:
        """Returns the hits of the query that lists everything, in its order."""
        stats = self._stats
        progress = stats.history.progress.get(stats.dialect.listing or Query("\0"))
        pages = sorted(progress.pages.items()) if progress else []
        return list(dict.fromkeys(document for _, page in pages for document in page))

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
            if unseen and unseen.most < by_list.most and 0 not in counts:
                by_list = unseen.at_least(by_list.likely)
            unseen = by_list if by_list.most <= MOST_BELIEVED * seen else None
        return unseen and replace(unseen, method=METHOD)

    def _ways(self) -> Counter[int]:
        """Returns, for each document, the queries that hit it and owe nothing to its own words.

        Those are the words that, without it, would still rank above every word that is unsent.
        """
        stats, ways = self._stats, Counter[int]()
        scores, ids = self._scores(), stats.vocabulary.ids
        bar = float(self._unsent_scores().max(initial=0))
        for query, progress in stats.history.progress.items():
            words = self._words.get(progress, [query.text or ""])
            if not (progress.hits and (terms := [ids[word] for word in words if word in ids])):
                continue
            if min(scores[terms]) - IN_A_TITLE > bar:
                ways.update(progress.documents())
                continue
            for document in progress.documents():
                own = stats.sample.terms_of(document).ids.tolist()
                shares = dict.fromkeys(own, 1) | dict.fromkeys(own[:TITLE_WORDS], IN_A_TITLE)
                held = [term for term in terms if term in shares or len(terms) == 1]
                ways[document] += any(scores[term] - shares.get(term, 0) > bar for term in held)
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
