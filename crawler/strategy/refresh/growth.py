"""What the totals say of the new documents: how many matches of a query are still to find."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from crawler.query import Query
from crawler.strategy.arrays import Ints
from crawler.strategy.history import QueryProgress
from crawler.strategy.refresh.earlier import Earlier
from crawler.strategy.stats import SourceStats

# Edits move a word's total too, by up to this much times its root: by 2 of 1,600.
EDITS = 0.05
FEWEST_TOTALS = 4  # of the commonest words: nearly every document holds one of so many


@dataclass(frozen=True)
class Growth:
    """Of several totals together."""

    is_found: bool = False  # each has risen by just the new documents that were found
    most_share: float = 1  # of the new documents, that can have been found
    added: float = 0  # roughly so many documents are new


class Totals:
    def __init__(self, stats: SourceStats, earlier: Earlier) -> None:
        self._stats, self._earlier = stats, earlier

    def exact(self, queries: Iterable[Query]) -> dict[Query, int]:
        """Returns this round's totals, for those of the queries that have an exact one."""
        progress = self._stats.history.progress
        totals = {q: self._earlier.exact_total(self._stats, progress[q]) for q in queries}
        return {query: total for query, total in totals.items() if total}

    def owed(self, plain: Query, progress: QueryProgress) -> int | None:
        """Returns the new matches that are not found yet. Removals can make that negative.

        With no earlier total, it is all the matches that are not known, missed ones included.
        """
        earlier = self._earlier
        if (total := earlier.exact_total(self._stats, progress)) is None:
            return None
        matches = self._matches(plain, progress)
        if plain not in earlier.totals:
            return total - len(matches) if earlier.searched_terms is None else None
        before, known = earlier.totals[plain]
        finds = matches[matches >= known].tolist()
        new = finds if earlier.was_listed else earlier.published.intersection(finds)
        return 0 if total == len(matches) >= before else total - before - len(new)

    def growth(self, lists: Mapping[Query, QueryProgress]) -> Growth:
        """Compares those of the lists that have an earlier total. Each key is a plain query."""
        stats, earlier = self._stats, self._earlier
        owed, found, short, variance = [], 0, 0, 0.0
        rise = per_document = 0.0
        for plain, progress in lists.items():
            total = earlier.exact_total(stats, progress)
            if plain not in earlier.totals or total is None:
                continue
            owed.append(self.owed(plain, progress))
            before, known = earlier.totals[plain]
            grown, finds = max(0, total - before), stats.sample.seen - known
            rise, per_document = rise + grown, per_document + before / known
            if stats.term(plain) is not None:
                matches = self._matches(plain, progress)
                old = int(np.count_nonzero(matches < known))
                # Where the site stems, a find may match a word that it does not hold.
                literal = min(1, old / before)
                variance += EDITS**2 * before + 4 * grown * (1 - literal)
                unlearned = np.count_nonzero(stats.sample.lengths[known:] == 0)
                grown, finds = round(grown * literal), len(matches) - old + int(unlearned)
            found, short = found + min(finds, grown), short + max(0, grown - finds)
        beyond_doubt = max(0, short - math.sqrt(variance))
        most_share = found / (found + beyond_doubt) if beyond_doubt else 1
        return Growth(set(owed) == {0}, most_share, rise and rise / per_document)

    def _matches(self, plain: Query, progress: QueryProgress) -> Ints:
        hits, term = np.fromiter(progress.documents(), np.int64), self._stats.term(plain)
        if term is None or self._earlier.searched_terms is not None:
            return hits
        holders = self._stats.sample.holders(term)
        return np.concatenate([holders, hits[~np.isin(hits, holders)]])


def have_not_moved(before: Mapping[Query, int], now: Mapping[Query, int]) -> bool:
    compared = before.keys() & now.keys()
    return len(compared) >= FEWEST_TOTALS and all(before[q] == now[q] for q in compared)
