"""Notices pages that came with status 200 and are not the document: block pages and errors."""

from collections import Counter
from typing import Generic, TypeVar

from crawler.harvest.likeness import LIKENESS, resembles, words_of

Item = TypeVar("Item")
TOO_MANY = 3  # pages in a row, or with one body, which do not show what their hits did
STRICT_LIKENESS = 0.9
SHORTEST_SNIPPET = 4  # words
HITS_THAT_SHOW_LABELS, LABEL_SHARE = 200, 0.5
FEWEST_SHOWN, USUALLY_SHOWN = 8, 0.9


class SoftErrorDetector(Generic[Item]):
    """A page whose body lacks its hit's words waits until a later fetch brings something else."""

    def __init__(self) -> None:
        self._waiting: list[
            tuple[Item, int, float]
        ] = []  # with its body's digest, and when it came
        self._unmatched: Counter[int] = Counter()
        self._latest_digest = 0

    def __len__(self) -> int:
        return len(self._waiting)

    def judge(
        self, item: Item, expected: set[str], body: set[str], sent: float, came: float
    ) -> tuple[list[Item], list[Item]]:
        """The pages that are now seen to be genuine, and those that are one and the same."""
        digest, genuine, alike = hash(frozenset(body)), [], []
        # The few words of a hit can be on an error page by chance, but hardly twice running.
        repeats = digest == self._latest_digest or digest in self._unmatched
        self._latest_digest = digest
        if resembles(expected, body, STRICT_LIKENESS if repeats else LIKENESS):
            genuine.append(item)
        else:
            self._unmatched[digest] += 1
            self._waiting.append((item, digest, came))
        waiting, self._waiting = self._waiting, []
        for entry in waiting:
            other, other_digest, other_came = entry
            if self._unmatched[other_digest] >= TOO_MANY:
                alike.append(other)
            elif other_digest != digest and other_came <= sent:
                genuine.append(other)
            else:
                self._waiting.append(entry)
        return genuine, alike

    def release(self) -> list[Item]:
        waiting, self._waiting = self._waiting, []
        return [item for item, _, _ in waiting]


class WrongPages(Generic[Item]):
    """On a site whose pages show what their hits did, one that does not is not the document.

    Such a page may hold the word that found it, as a block page does by chance. It then waits
    until the next pages show whether it was the first of many.
    """

    def __init__(self) -> None:
        self._pages = self._shown = self._unshown_in_a_row = 0
        self._waiting: list[Item] = []

    def __len__(self) -> int:
        return len(self._waiting)

    def judge(self, item: Item, is_shown: bool, has_word: bool) -> tuple[list[Item], list[Item]]:
        """The pages that may now pass, and those that are wrong."""
        if is_shown or self._shown < max(FEWEST_SHOWN, USUALLY_SHOWN * self._pages):
            self._pages, self._shown = self._pages + 1, self._shown + is_shown
            self._unshown_in_a_row = 0
            return [*self.release(), item], []
        self._unshown_in_a_row += 1
        self._waiting.append(item)
        if has_word and self._unshown_in_a_row < TOO_MANY:
            return [], []
        return [], self.release()

    def release(self) -> list[Item]:
        waiting, self._waiting = self._waiting, []
        return waiting


class HitWords:
    """The words that a hit's page should show. A hit's labels, such as "KB" or a month, are not."""

    def __init__(self) -> None:
        self._hits = 0
        self._uses: Counter[str] = Counter()

    def are_shown(self, hit_title: str, snippet: str, page: str) -> bool | None:
        """Whether a page has its hit's snippet, or else its title. None where it has neither."""
        words = words_of(snippet, hit_title)
        if self._hits < HITS_THAT_SHOW_LABELS:
            self._hits += 1
            self._uses.update(words)
        most = max(FEWEST_SHOWN, LABEL_SHARE * self._hits)
        expected = {word for word in words if self._uses[word] < most}
        if len(expected) < SHORTEST_SNIPPET:
            expected = words_of(hit_title)
        if not expected:
            return None
        return resembles(expected, words_of(page)) or resembles(expected, words_of(page, most=None))
