"""Tests a register's list of everything, by counting the matches of pieces from within its values.

If the site has just as many as the list holds, none is outside it, whatever the ranking. Starts
could not show this: a sorted list that is cut off holds every match of its early starts.
"""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence

from crawler.limits import may_be_a_limit
from crawler.query import Ending
from crawler.strategy.interfaces import CHECK, PageRequest, Unseen
from crawler.strategy.list_check import estimate_unlisted, whole_and_end
from crawler.strategy.registers.answers import Answers, Results
from crawler.strategy.registers.column import SearchedColumn
from crawler.strategy.registers.walk import typed

MOST_PIECES = 60  # about what a walk takes to measure what is left
LENGTHS = 3  # of pieces, from the least that the site accepts
ENTRIES_READ = 2000  # for pieces to send; their matches are counted among all


class RegisterListCheck:
    def __init__(
        self, listed: Results, column: SearchedColumn, answers: Answers, can_jump: bool
    ) -> None:
        self._listed, self._column, self._answers = listed, column, answers
        self._has_totals = bool(listed.total and not listed.total.approximate)
        self._can_jump = can_jump

    def run(
        self, first_texts: Sequence[str], target: float
    ) -> Generator[PageRequest, None, Unseen | None]:
        """Yields requests, and returns what the list may lack: None if refuted or not shown."""
        listed, counted = list(self._listed.documents), []
        for text in self._pieces():
            counted.append(self._matches(text))
            if not (yield from self._agrees(text, len(counted[-1]))):
                return None
            left = estimate_unlisted(counted, whole_and_end(listed))
            if left and len(listed) >= target * (len(listed) + left.most):
                for other in map(self._column.field.comparable, first_texts):
                    if not (yield from self._agrees(other, len(self._matches(other)))):
                        return None
                return left
        return None

    def _pieces(self) -> Iterator[str]:
        """Yields those with the most matches that one request can count, unless that is round."""
        listed, size = list(self._listed.documents), self._answers.page_size
        shortest, step = self._column.field.shortest, 1 + len(listed) // ENTRIES_READ
        holders: defaultdict[str, set[int]] = defaultdict(set)
        for entry in listed[::step]:
            value = self._column.values.get(entry, "")
            for length in range(shortest, shortest + LENGTHS):
                for start in range(len(value) - length + 1):
                    holders[value[start : start + length]].add(entry)
        most = len(listed) if self._has_totals or self._can_jump else size
        usable = [text for text in holders if text.isalnum() and step * len(holders[text]) < most]
        usable.sort(key=lambda text: -len(holders[text]))
        chosen: list[str] = []
        for text in usable[: 10 * MOST_PIECES]:
            count = len(self._matches(text))
            is_new = not any(other in text or text in other for other in chosen)
            if is_new and count < most and not may_be_a_limit(count, size):
                chosen.append(text)
                yield text
            if len(chosen) == MOST_PIECES:
                return

    def _matches(self, text: str) -> set[int]:
        values = self._column.values
        return {entry for entry in self._listed.documents if text in values.get(entry, "")}

    def _agrees(self, text: str, known: int) -> Generator[PageRequest, None, bool]:
        """Returns whether the site has just so many matches, by its total or their last page."""
        query, size = typed(self._listed.query, self._column.field, text), self._answers.page_size
        page = 1 + max(0, known - 1) // size if self._can_jump and not self._has_totals else 1
        if query not in self._answers.checks:
            yield PageRequest(query, page, CHECK)
        answer = self._answers.checks[query]
        if answer.ending in (Ending.FAILED, Ending.TOO_MANY):
            return False
        count = (page - 1) * size + len(answer.documents)
        if self._has_totals and answer.total:
            count = answer.total.count
        elif len(answer.documents) == size:
            return False
        return count == known and all(hit in self._listed.documents for hit in answer.documents)
