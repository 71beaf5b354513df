"""Writes the ask for a part's next peel, or for its rest."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf
from typing import Any

from crawler.query import Query
from crawler.strategy.interfaces import PROBE, PageRequest
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.operators.dialect import Dialect, Group
from crawler.strategy.operators.exclusion import Excluder
from crawler.strategy.operators.parts import Part, size_shown_by
from crawler.strategy.operators.slices import FILL
from crawler.strategy.operators.tree import PART, Tree
from crawler.strategy.operators.words import Words

COMMON, SHORT = 0.03, 5  # a word this common, and of so few letters, may be a stop word
MOST_SUMS = 6  # tries at adding up the size of the source
GROUP_ROOM = 0.4  # of a query's free terms; the others are for excluding
GROUP_FILL, GROUP_PAGES = 0.8, 2


class Peeler:
    def __init__(self, knowledge: Knowledge, tree: Tree, dialect: Dialect) -> None:
        self._knowledge, self._tree, self._paging = knowledge, tree, knowledge.paging
        self.dialect = dialect
        self.excluder = Excluder(knowledge)
        self._words = Words(knowledge, self.excluder)

    def can_peel(self, part: Part) -> bool:
        return not part.wanted or bool(self.dialect.and_ and self.dialect.room(part.wanted) > 0)

    def peels_exactly(self, part: Part) -> bool:
        """Whether a part's next peel could exclude every word before it."""
        if not self.dialect.not_ or part.slices or not self.can_peel(part):
            return False
        return self._all_earlier(part, (*part.wanted, ("word",))) is not None

    def wants_sum(self) -> bool:
        """Whether the root's rest should be asked for now, to add up the size of the source."""
        root = self._tree.root
        if not (root.reading and root.reading.total and root.taken) or self._tree.added_size:
            return False
        return len(root.peeled) <= MOST_SUMS and self.peels_exactly(root) and self._is_unsent(root)

    def next_peel(self, part: Part) -> PageRequest | None:
        self.excluder.review()
        ask = self._rest(part) or self._unknown_rest(part)
        return ask or self._peel(part, afresh=False) or self._peel(part, afresh=True)

    def _is_unsent(self, root: Part) -> bool:
        rest = Query(self.dialect.write((), root.peeled))
        return rest not in self._knowledge.history.readings

    def _rest(self, part: Part) -> PageRequest | None:
        if not (self.dialect.not_ and part.reading and part.taken) or part.rest_fits:
            return None
        limit, is_root = self._paging.limit or 0, part is self._tree.root
        if is_root and not self.peels_exactly(part):
            return None
        if part.left >= limit and not (is_root and self.wants_sum()):
            return None
        ask = self._ask(part, part.wanted, {"rest": True})
        fits = ask and part.left + ask.note.get("foreign", -inf) <= 0.9 * limit
        return ask if fits else None

    def _unknown_rest(self, part: Part) -> PageRequest | None:
        """Where no word splits a part, its known documents are excluded one by one."""
        rest, dialect = part.rest, self.dialect
        if not (part.parent and part.is_stubborn) or (rest and rest.known and not rest.new):
            return None
        if (unwanted := self._all_earlier(part, part.wanted)) is None or not dialect.not_:
            return None
        rare = [word for word in self.excluder.rarest_words(part) if word not in dialect.reserved]
        rare = rare[: dialect.room(part.wanted) - len(unwanted)]
        while rare and not dialect.fits(part.wanted, unwanted + rare):
            rare.pop()
        query = replace(part.query, text=dialect.write(part.wanted, unwanted + rare))
        if not rare or query in self._knowledge.history.readings:
            return None
        return PageRequest(query, 1, PART, {"in": part.number, "rest": True, "known": 1})

    def _peel(self, part: Part, afresh: bool) -> PageRequest | None:
        usable = self._usable(part, afresh)
        for word, share in usable:
            # With no total to compare, a peel by a word that the source ignores would look sound.
            if part.wanted and not (part.count or part.latest.count) and self._is_doubtful(word):
                return PageRequest(Query(word), 1, PROBE)
            group, share = self._group(part, word, share, usable)
            note = {"words": [*group], "share": round(share, 6)}
            if ask := self._ask(part, (*part.wanted, group), note):
                return ask
        return None

    def _wanted_share(self, part: Part) -> float:
        """Half of what is left, or less where that should make a peel that fits."""
        left, limit = part.left, self._paging.limit
        if not limit or not part.reading:
            return 0.8
        half = 0.5 if part.latest.count else 0.4
        near = limit < left < (3 * limit if self.dialect.not_ else inf)
        return min(half, FILL * limit / left) if near else half

    def _usable(self, part: Part, afresh: bool) -> Iterator[tuple[str, float]]:
        if self.dialect.or_ and not self.dialect.not_ and not part.reading:
            candidates = self._words.small(part)
        else:
            candidates = self._words.holding(part, self._wanted_share(part), afresh)
        spent = {word for group in part.wanted for word in group}.union(part.peeled[-1000:])
        spent |= self.dialect.reserved
        for word, share in candidates:
            if word in spent or (len(word) == 1 and word.isascii()) or self._is_ignored(word):
                continue
            if not any(word in each.useless for each in part.lineage()):
                yield word, share

    def _is_common(self, word: str) -> bool:
        sample = self._knowledge.sample
        frequency = sample.frequencies[self._knowledge.vocabulary.ids[word]]
        return bool(frequency > COMMON * len(sample.learned))

    def _is_ignored(self, word: str) -> bool:
        alone = self._knowledge.history.readings.get(Query(word))
        if word in self.excluder.ignored or (alone and alone.last_page == 0):
            return True
        return word in self._tree.duds and word not in self._tree.proven and self._is_common(word)

    def _is_doubtful(self, word: str) -> bool:
        if len(word) > SHORT or not word.isalpha() or word in self._tree.proven:
            return False
        return Query(word) not in self._knowledge.history.readings and self._is_common(word)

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
        latest = [peel for peel in part.peels[-3:] if peel.size or peel.share < COMMON]
        if len(latest) > 1:
            left = size_shown_by(latest)
        elif part.reading or alone:
            left = part.left if part.reading else 1.3 * len(self._knowledge.sample.learned)
        else:
            return 0.0
        pages = GROUP_PAGES if dialect.not_ else 0.9
        return min(0.5, min(GROUP_FILL * (paging.limit or inf), pages * paging.size) / max(1, left))

    def _all_earlier(self, part: Part, wanted: tuple[Group, ...]) -> list[str] | None:
        """Every word peeled before what is left of a part, if one query can exclude them all."""
        words: list[str] = []
        end = len(part.peeled)
        for each in part.lineage():
            if len(words) + end > self.dialect.max_terms:
                return None
            words, end = each.peeled[:end] + words, each.position
        return words if part.exact and self.dialect.fits(wanted, words) else None

    def _ask(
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
        if query in self._knowledge.history.readings:
            return None
        self.excluder.expect(query, unwanted)
        return PageRequest(query, 1, PART, note | {"in": part.number})
