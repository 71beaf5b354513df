"""Splits a part by terms: chooses the words, and writes the request for a split or the rest.

`q` becomes `q a`, `q b -a`, `q c -a -b` and so on, until the rest, `q -a -b -c`, fits the limit.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from math import inf
from typing import Any

import numpy as np

from crawler.query import Query
from crawler.strategy.arrays import Floats, Ints, largest
from crawler.strategy.interfaces import PROBE, PageRequest
from crawler.strategy.operators.dialect import Dialect, Group
from crawler.strategy.operators.exclusion import MOST_ENTRIES, Excluder
from crawler.strategy.operators.slices import FILL
from crawler.strategy.operators.tree import PART, Part, Tree, size_shown_by
from crawler.strategy.stats import SourceStats

COMMON, SHORT = 0.03, 5  # a word this common, and of so few letters, may be a stop word
MOST_SUMS = 6  # tries at adding up the size of the source
GROUP_ROOM = 0.4  # of a query's free terms; the others are for excluding
# Words joined by OR aim at no more than this share of the return limit, and so many pages. Their
# size is a guess, and a group that overflows must be split again.
GROUP_FILL, GROUP_PAGES = 0.8, 2
# A part of up to so many return limits is cut straight into splits that fit. That saves the halves
# in between, and takes more words to exclude. At 256 terms, 12 to 20 limits did best.
FEWEST_LIMITS, TERMS_PER_LIMIT = 3, 16


Shares = list[tuple[str, float]]  # words, best first, each with the share that should hold it

CANDIDATES = 60  # words ranked at once; some will turn out to be unusable
LIKENESS = 0.2  # a document's weight, for each earlier word that it holds
NEAR, NEAR_WEIGHT = 100, 0.1  # the latest documents, whatever part they were in
PRIOR = 3  # documents' worth of belief in a word's share of the whole source
LONG_CHAIN = 50  # term splits; from there on only the latest tell what is left
LATEST_FINDS = 500


class TermSplitter:
    def __init__(self, stats: SourceStats, tree: Tree, dialect: Dialect) -> None:
        self._stats, self._tree, self._paging = stats, tree, stats.paging
        self.dialect = dialect
        self.excluder = Excluder(stats)
        self._words = SplitWords(stats, self.excluder)

    def can_split(self, part: Part) -> bool:
        return not part.wanted or bool(self.dialect.and_ and self.dialect.room(part.wanted) > 0)

    def splits_exactly(self, part: Part) -> bool:
        """Whether a part's next term split could exclude every word before it."""
        if not self.dialect.not_ or part.slices or not self.can_split(part):
            return False
        return self._all_earlier(part, (*part.wanted, ("word",))) is not None

    def wants_sum(self) -> bool:
        """Whether the root's rest should be asked for now, to add up the size of the source."""
        root = self._tree.root
        if not (root.progress and root.progress.total and root.taken) or self._tree.added_size:
            return False
        return (
            len(root.split_words) <= MOST_SUMS
            and self.splits_exactly(root)
            and self._is_unsent(root)
        )

    def next_split(self, part: Part) -> PageRequest | None:
        self.excluder.review()
        request = self._rest(part) or self.unknown_rest(part)
        return request or self._split(part, afresh=False) or self._split(part, afresh=True)

    def _is_unsent(self, root: Part) -> bool:
        rest = Query(self.dialect.write((), root.split_words))
        return rest not in self._stats.history.progress

    def _rest(self, part: Part) -> PageRequest | None:
        if not (self.dialect.not_ and part.progress and part.taken) or part.rest_fits:
            return None
        limit, is_root = self._paging.limit or 0, part is self._tree.root
        if is_root and not self.splits_exactly(part):
            return None
        if part.left >= limit and not (is_root and self.wants_sum()):
            return None
        request = self._request(part, part.wanted, {"rest": True})
        fits = request and part.left + request.note.get("foreign", -inf) <= 0.9 * limit
        return request if fits else None

    def unknown_rest(self, part: Part) -> PageRequest | None:
        """Returns a request that excludes a part's known documents, where no word splits it."""
        rest, dialect = part.rest, self.dialect
        if not (part.parent and part.is_unsplittable) or (rest and rest.known and not rest.new):
            return None
        if (unwanted := self._all_earlier(part, part.wanted)) is None or not dialect.not_:
            return None
        rare = [word for word in self.excluder.rarest_words(part) if word not in dialect.reserved]
        rare = rare[: dialect.room(part.wanted) - len(unwanted)]
        while rare and not dialect.fits(part.wanted, unwanted + rare):
            rare.pop()
        query = replace(part.query, text=dialect.write(part.wanted, unwanted + rare))
        if not rare or query in self._stats.history.progress:
            return None
        return PageRequest(query, 1, PART, {"in": part.number, "rest": True, "known": 1})

    def _split(self, part: Part, afresh: bool) -> PageRequest | None:
        usable = self._usable(part, afresh)
        for word, share in usable:
            # With no total to compare, a split by a word that the source ignores would look sound.
            if part.wanted and not (part.count or part.latest.count) and self._is_doubtful(word):
                return PageRequest(Query(word), 1, PROBE)
            group, share = self._group(part, word, share, usable)
            note = {"words": [*group], "share": round(share, 6)}
            if request := self._request(part, (*part.wanted, group), note):
                return request
        return None

    def _wanted_share(self, part: Part) -> float:
        """Returns half of what is left, or less where that should make a term split that fits."""
        left, limit = part.left, self._paging.limit
        if not limit or not part.progress:
            return 0.8
        half = 0.5 if part.latest.count else 0.4
        limits = max(FEWEST_LIMITS, self.dialect.max_terms // TERMS_PER_LIMIT)
        if not part.parent and len(part.split_words) < MOST_SUMS and not self._tree.added_size:
            limits = FEWEST_LIMITS  # small splits add up to a size by chance
        near = limit < left < (limits * limit if self.dialect.not_ else inf)
        return min(half, FILL * limit / left) if near else half

    def _usable(self, part: Part, afresh: bool) -> Iterator[tuple[str, float]]:
        if self.dialect.or_ and not self.dialect.not_ and not part.progress:
            candidates = self._words.small(part)
        else:
            candidates = self._words.holding(part, self._wanted_share(part), afresh)
        spent = {word for group in part.wanted for word in group}.union(part.split_words[-1000:])
        spent |= self.dialect.reserved
        for word, share in candidates:
            if word in spent or (len(word) == 1 and word.isascii()) or self._is_ignored(word):
                continue
            if not any(word in each.useless for each in part.lineage()):
                yield word, share

    def _is_common(self, word: str) -> bool:
        sample = self._stats.sample
        frequency = sample.frequencies[self._stats.vocabulary.ids[word]]
        return bool(frequency > COMMON * len(sample.learned))

    def _is_ignored(self, word: str) -> bool:
        alone = self._stats.history.progress.get(Query(word))
        if word in self.excluder.ignored or (alone and alone.last_page == 0):
            return True
        return (
            word in self._tree.failed_words
            and word not in self._tree.proven
            and self._is_common(word)
        )

    def _is_doubtful(self, word: str) -> bool:
        if len(word) > SHORT or not word.isalpha() or word in self._tree.proven:
            return False
        return Query(word) not in self._stats.history.progress and self._is_common(word)

    def _group(
        self, part: Part, word: str, share: float, others: Iterator[tuple[str, float]]
    ) -> tuple[Group, float]:
        """Joins small words with OR, while they should still fit in a page or two."""
        group, most = [word], self._group_share(part)
        room = self.dialect.room(part.wanted) + (not part.wanted)
        room = int(GROUP_ROOM * room) if self.dialect.not_ else room
        while share < most and len(group) < room and (other := next(others, None)):
            if share + other[1] > most or not self.dialect.fits((*part.wanted, (*group, other[0]))):
                break
            group.append(other[0])
            share += other[1]
        return tuple(group), share

    def _group_share(self, part: Part) -> float:
        dialect, paging = self.dialect, self._paging
        alone = not (part.wanted or dialect.not_)
        if not dialect.or_ or not (dialect.brackets or alone):
            return 0.0
        if any(len(group) > 1 for group in part.wanted):
            return 0.0
        # A common word that found nothing is a stop word, and says nothing of what is left.
        latest = [split for split in part.term_splits[-3:] if split.size or split.share < COMMON]
        if len(latest) > 1:
            left = size_shown_by(latest)
        elif part.progress or alone:
            left = part.left if part.progress else 1.3 * len(self._stats.sample.learned)
        else:
            return 0.0
        pages = GROUP_PAGES if dialect.not_ else 0.9
        return min(0.5, min(GROUP_FILL * (paging.limit or inf), pages * paging.size) / max(1, left))

    def _all_earlier(self, part: Part, wanted: tuple[Group, ...]) -> list[str] | None:
        """Returns the words split off before a part's rest, if one query can exclude them all."""
        words: list[str] = []
        end = len(part.split_words)
        for each in part.lineage():
            if len(words) + end > self.dialect.max_terms:
                return None
            words, end = each.split_words[:end] + words, each.position
        return words if part.exact and self.dialect.fits(wanted, words) else None

    def _request(
        self, part: Part, wanted: tuple[Group, ...], note: dict[str, Any]
    ) -> PageRequest | None:
        dialect = self.dialect
        if not dialect.fits(wanted):
            return None
        unwanted = self._all_earlier(part, wanted)
        if unwanted is None:
            chosen = self.excluder.choose(part, wanted, dialect.room(wanted) if dialect.not_ else 0)
            unwanted, note = chosen.words, note | {"known": chosen.known, "foreign": chosen.foreign}
            while not dialect.fits(wanted, unwanted):
                unwanted = unwanted[:-1]
        query = replace(part.query, text=dialect.write(wanted, unwanted))
        if query in self._stats.history.progress:
            return None
        self.excluder.expect(query, unwanted)
        return PageRequest(query, 1, PART, note | {"in": part.number})


class SplitWords:
    """Which words to split a part with, judged by the known documents in and near it."""

    def __init__(self, stats: SourceStats, excluder: Excluder) -> None:
        self._stats, self._excluder = stats, excluder
        self._ranked: dict[Part, tuple[int, Shares]] = {}

    def holding(self, part: Part, share: float, afresh: bool) -> Shares:
        """Returns words that about `share` of what is left of a part should hold."""
        ranked_at, ranked = self._ranked.get(part, (0, []))
        term_splits = len(part.term_splits)
        if afresh or not ranked or term_splits - ranked_at > min(10, term_splits // 20):
            ranked = self._rank(part, share)
            if term_splits >= 20:
                self._ranked[part] = term_splits, ranked
        return ranked

    def small(self, part: Part) -> Shares:
        """Returns words to join where none can be excluded: in several late finds, few others."""
        stats, sample = self._stats, self._stats.sample
        latest = np.array(sample.learned[-LATEST_FINDS:], np.int64)
        terms, counts = np.unique(sample.terms_in(latest), return_counts=True)
        frequencies = sample.frequencies[terms]
        usable = stats.unsent[terms] & ~self._excluder.earlier(part)[terms]
        usable &= 2 * frequencies <= stats.paging.size
        best = largest((counts - 0.8) / (frequencies + PRIOR) * usable, 4 * CANDIDATES)
        best = best[usable[best]]
        return self._named(terms[best].astype(np.int64), frequencies[best] / len(sample.learned))

    def _rank(self, part: Part, wanted_share: float) -> Shares:
        sample = self._stats.sample
        documents, weights = self._evidence(part)
        if not len(documents):
            return []
        lengths, terms = sample.lengths[documents], sample.terms_in(documents)
        earlier = self._excluder.earlier(part)
        # What is left resembles the documents that few of the earlier words have taken.
        takers = np.add.reduceat(earlier[terms], np.cumsum(lengths) - lengths, dtype=np.int64)
        weights = weights * LIKENESS ** np.minimum(takers, 20)
        weights /= weights.sum()
        held = np.bincount(terms, np.repeat(weights, lengths))
        present = np.flatnonzero(held > 0)
        present = present[sample.plain[present] & ~earlier[present]]
        # The documents that are left are the shorter ones, and hold any word less often.
        overall = 0.5 * sample.frequencies[present] / len(sample.learned)
        prior = PRIOR / (PRIOR + 1 / (weights**2).sum())
        shares = (1 - prior) * held[present] + prior * overall
        nearness = np.minimum(shares / wanted_share, (1 - shares) / (1 - wanted_share))
        best = largest(nearness, CANDIDATES + len(part.useless))
        return self._named(present[best], shares[best])

    def _evidence(self, part: Part) -> tuple[Ints, Floats]:
        sample = self._stats.sample
        lengths, near = sample.lengths, np.array(sample.learned[-NEAR:], np.int64)
        page_entries = self._stats.paging.size * lengths[near].sum() / max(1, len(near))
        count = max(1, int(MOST_ENTRIES / max(1, page_entries)))
        pages = part.pages[-count:]
        if len(part.term_splits) < LONG_CHAIN:
            pages = part.pages[:1] + part.pages[:: -(1 + len(part.pages) // count)]
        own = np.unique(np.fromiter(chain.from_iterable(pages), np.int64))
        documents = np.concatenate([own, near])
        weights = np.repeat([1, NEAR_WEIGHT], [len(own), len(near)])
        learned = lengths[documents] > 0
        return documents[learned], weights[learned]

    def _named(self, terms: Ints, shares: Floats) -> Shares:
        words = self._stats.vocabulary.words
        return list(zip(map(words.__getitem__, terms.tolist()), shares.tolist(), strict=True))
