"""A blank search that may not list everything, as where it is cut off. Its top may still hold all
the new documents, and those that words find show whether it does."""

from collections.abc import Iterable, Set

from crawler.query import Query
from crawler.strategy.history import Session
from crawler.strategy.interfaces import PageRequest
from crawler.strategy.refresh.orders import Head, Order, Orders
from crawler.strategy.stats import SourceStats


class BlankList:
    def __init__(self, stats: SourceStats, orders: Orders) -> None:
        self._stats, self._orders = stats, orders
        self._hit_anywhere: set[int] = set()  # this round's finds, by words read in no order

    def observe(self, session: Session, is_in_order: bool) -> None:
        if not is_in_order and Query(session.request.query.text) != self._stats.dialect.listing:
            first = self._stats.known_at_start
            self._hit_anywhere.update(each for each in session.answer.documents if each >= first)

    def request(self, of_words: Order | None, purpose: str) -> PageRequest | None:
        """Returns the next page on the way down to its old documents."""
        order, blank = _for_blank(of_words), self._stats.dialect.listing
        page = blank and self._orders.next_page(order, blank)
        return PageRequest(order.query(blank), page, purpose) if blank and page else None

    def head(self, of_words: Order | None) -> Head:
        order, blank = _for_blank(of_words), self._stats.dialect.listing
        progress = blank and self._stats.history.progress.get(order.query(blank))
        return self._orders.head(order, progress) if progress else Head([], False, [])

    def hit_in_no_order(self, new: Set[int]) -> set[int]:
        return self._hit_anywhere & new


def share_shown(head: Head, by_words: Iterable[int]) -> float:
    """Returns the share of all new documents that it shows, by a sample that words have found."""
    sample = set(by_words)
    return len(sample.intersection(head.recent)) / (len(sample) + 1)


def _for_blank(of_words: Order | None) -> Order:
    return of_words if of_words and not of_words.from_end else Order()
