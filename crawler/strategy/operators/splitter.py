"""Writes the ask that makes the next part within one that overflows."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil, inf
from typing import Any

from crawler.query import Query
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.moves import Ask
from crawler.strategy.operators.dialect import Dialect, Group
from crawler.strategy.operators.parts import Part
from crawler.strategy.operators.probes import PROBE
from crawler.strategy.operators.slices import open_ranges, open_selects, slices
from crawler.strategy.operators.tree import PART, Tree
from crawler.strategy.operators.tuning import T
from crawler.strategy.operators.words import Words

MOST_SLICES = 8  # of a range at once; its documents may all lie at one end
COMMON = 0.03  # a word in this share of the documents may be one that the source ignores
MOST_SUMS = 6  # tries at adding up the size of the source


class Splitter:
    """A note has "in", the parent's number, and one of "cut", "words" and "rest".

    It has "known" and "foreign" where the query cannot exclude all that was peeled before.
    """

    def __init__(self, knowledge: Knowledge, tree: Tree, dialect: Dialect) -> None:
        self._knowledge, self._tree, self.dialect = knowledge, tree, dialect
        self._paging = knowledge.paging
        self.words = Words(knowledge)

    def next_slice(self, part: Part) -> Ask | None:
        cut = part.cut or self._choose_cut(part)
        if not cut or cut[0] in self._tree.not_filters:
            return None
        if part.slices and self.unsliced(part) == 0:
            return None
        for query in slices(part.query, self._knowledge.controls, *cut):
            if query not in self._knowledge.history.readings:
                return Ask(query, 1, PART, {"in": part.number, "cut": [*cut]})
        return None

    def unsliced(self, part: Part) -> int | None:
        """How many of a part's matches are in none of its slices, where the totals tell."""
        whole, *counts = (each.count for each in (part, *part.slices))
        known = [count for count in counts if count is not None]
        return whole - sum(known) if whole is not None and len(known) == len(counts) else None

    def can_peel(self, part: Part) -> bool:
        return not part.wanted or bool(self.dialect.and_ and self.dialect.room(part.wanted) > 0)

    def wants_sum(self) -> bool:
        """Whether the root's rest should be asked for now, to add up the size of the source."""
        root, sums = self._tree.root, self._tree.sums
        if not (root.reading and root.reading.total and root.taken and self.dialect.not_):
            return False
        return not root.slices and len(root.peeled) <= MOST_SUMS and not agreed(root, sums)

    def next_peel(self, part: Part) -> Ask | None:
        self.words.review()
        if ask := self._rest(part):
            return ask
        if ask := self._peel(part):
            return ask
        self.words.forget(part)
        return self._peel(part)

    def _choose_cut(self, part: Part) -> tuple[str, int] | None:
        if not part.reading or part.peels or not part.overflows:
            return None
        controls, broken = self._knowledge.controls, self._tree.not_filters
        size, limit = part.size, self._paging.limit or part.reading.hits
        for span in open_ranges(part.query, controls):
            if span.name not in broken:
                return span.name, max(2, min(MOST_SLICES, ceil(size / (T.fill * max(1, limit)))))
        by_terms = self.dialect.not_ and self.can_peel(part)
        for name in open_selects(part.query, controls):
            options = len(controls.choices[name])
            cheap = 2 * options * self._paging.size <= size or not by_terms
            if name not in broken and cheap and self._knowledge.brief.pins.split_by_select:
                return name, options
        return None

    def _rest(self, part: Part) -> Ask | None:
        root = part is self._tree.root
        if not (self.dialect.not_ and part.reading and part.taken):
            return None
        limit = self._paging.limit or 0
        if part.left >= limit and not (root and self.wants_sum()):
            return None
        ask = (
            self._ask(part, part.wanted, {"rest": True})
            if not root or self.is_exact(part)
            else None
        )
        if ask and "known" in ask.note and part.left + ask.note["foreign"] > T.rest * limit:
            return None
        return ask

    def is_exact(self, part: Part) -> bool:
        return self._all_earlier(part, (*part.wanted, ("x",))) is not None

    def _peel(self, part: Part) -> Ask | None:
        paging = self._paging
        left, limit = part.left, paging.limit
        share = 1.0
        if part.wanted and limit:
            share = T.half if (part.rest or part).count else T.blind
            if limit < left < T.direct * limit:
                share = min(share, T.fill * limit / left)
        elif not part.wanted:
            share = 0.8
        usable = self._usable(part, share)
        for word, held in usable:
            if self._needs_vetting(part, word):
                return Ask(Query(word), 1, PROBE)
            self.held = held
            group = self._group(part, word, held, usable)
            if ask := self._ask(
                part, (*part.wanted, group), {"words": [*group], "share": round(self.held, 5)}
            ):
                return ask
        return None

    def _usable(self, part: Part, share: float) -> Iterator[tuple[str, float]]:
        spent = {word for group in part.wanted for word in group}.union(part.peeled[-200:])
        for word, held in self.words.candidates(part, share):
            if word in spent or (len(word) == 1 and word.isascii()) or self._is_ignored(word):
                continue
            if not any(word in each.useless for each in part.lineage()):
                yield word, held

    def _is_common(self, word: str) -> bool:
        sample = self._knowledge.sample
        frequency = sample.frequencies[self._knowledge.vocabulary.ids[word]]
        return bool(frequency > COMMON * len(sample.learned))

    def _is_ignored(self, word: str) -> bool:
        alone = self._knowledge.history.readings.get(Query(word))
        if word in self.words.ignored or (alone and alone.last_page == 0):
            return True
        return word in self._tree.duds and word not in self._tree.proven and self._is_common(word)

    def _needs_vetting(self, part: Part, word: str) -> bool:
        """With no total to compare, a peel by a word that the source ignores would look sound."""
        if (
            not part.wanted
            or (part.exact and (part.rest or part).count)
            or (part.count and not T.vet)
        ):
            return False
        return self._is_doubtful(word)

    def _is_doubtful(self, word: str) -> bool:
        if len(word) > 5 or word in self._tree.proven:
            return False
        return Query(word) not in self._knowledge.history.readings and self._is_common(word)

    def _group(
        self, part: Part, word: str, held: float, others: Iterator[tuple[str, float]]
    ) -> Group:
        """Joins small words with OR until they should fill some pages and still fit."""
        dialect, paging = self.dialect, self._paging
        alone = not (part.wanted or dialect.not_)
        if not dialect.or_ or not (dialect.brackets or alone):
            return (word,)
        if any(len(group) > 1 for group in part.wanted):
            return (word,)
        latest = [peel for peel in part.peels[-T.latest :] if peel.expected]
        if len(latest) >= T.grouppeels:
            scale = (1 + sum(peel.size for peel in latest)) / sum(peel.expected for peel in latest)
        elif part.reading:
            scale = part.left
        else:
            return (word,)
        goal = min(T.gfill * (paging.limit or inf), T.goal * paging.size)
        room = (dialect.room(part.wanted) + (not part.wanted)) * (1 if alone else T.groupshare)
        group = [word]
        self.held = held
        while len(group) + 1 <= room and (other := next(others, None)):
            if (self.held + other[1]) * scale > goal or not dialect.fits(
                (*part.wanted, (*group, other[0]))
            ):
                break
            group.append(other[0])
            self.held += other[1]
        return tuple(group)

    def _all_earlier(self, part: Part, wanted: tuple[Group, ...]) -> list[str] | None:
        """Every word peeled before what is left of a part, if one query can exclude them all."""
        words: list[str] = []
        end = len(part.peeled)
        for each in part.lineage():
            if len(words) + end > self.dialect.max_terms:
                return None
            words, end = each.peeled[:end] + words, each.position
        return words if part.exact and self.dialect.fits(wanted, words) else None

    def _ask(self, part: Part, wanted: tuple[Group, ...], note: dict[str, Any]) -> Ask | None:
        dialect = self.dialect
        unwanted = self._all_earlier(part, wanted)
        if unwanted is None:
            exclusion = self.words.exclusion(
                part, wanted, dialect.room(wanted) * bool(dialect.not_)
            )
            unwanted = exclusion.words
            while unwanted and not dialect.fits(wanted, unwanted):
                unwanted = unwanted[:-1]
            foreign = exclusion.foreign
            note = note | {"known": foreign + exclusion.own, "foreign": foreign}
        query = replace(part.query, text=dialect.write(wanted, unwanted))
        if query in self._knowledge.history.readings or not dialect.fits(wanted, unwanted):
            return None
        self.words.expect(query, unwanted)
        return Ask(query, 1, PART, note | {"in": part.number})


def agreed(root: Part, sums: list[int]) -> int | None:
    """The size of the source, once two ways of counting it give the same number."""
    stated = root.reading and root.reading.total
    others = [*sums[:-1], *([stated.count] if stated and not stated.approximate else [])]
    return sums[-1] if sums and sums[-1] in others else None
