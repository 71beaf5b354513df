"""Notices when different documents start to be one and the same page."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from crawler.reading.terms import split_words

Item = TypeVar("Item")
TOO_MANY = 3  # documents with one body, which none of their hits vouches for
LIKENESS = 0.6
STRICT_LIKENESS = 0.9
SHORTEST_SNIPPET = 4  # words
FEWEST_SHOWN, USUALLY_SHOWN = 8, 0.9
OPENING = 5000  # characters: enough to tell pages apart


def words_of(text: str, *titles: str, most: int | None = OPENING) -> set[str]:
    """Without the titles, which a paywall leaves standing, or numbers, such as a request's id."""
    text = text[:most]
    for title in titles:
        text = text.replace(title, " ", 1)
    return set(filter(str.isalpha, split_words(text)))


def resembles(expected: set[str], found: set[str], likeness: float = LIKENESS) -> bool:
    return bool(expected) and len(expected & found) >= likeness * len(expected)


@dataclass
class Verdict(Generic[Item]):
    genuine: list[Item] = field(default_factory=list)
    alike: list[Item] = field(default_factory=list)


class Lookalikes(Generic[Item]):
    """A page whose body lacks its hit's words waits until a later fetch brings something else."""

    def __init__(self) -> None:
        self._waiting: list[tuple[Item, int, float]] = []  # with its face, and when it came
        self._unvouched: Counter[int] = Counter()
        self._latest_face = 0

    def __len__(self) -> int:
        return len(self._waiting)

    def judge(
        self, item: Item, expected: set[str], body: set[str], sent: float, came: float
    ) -> Verdict[Item]:
        face, verdict = hash(frozenset(body)), Verdict[Item]()
        # The few words of a hit can be on an error page by chance, but hardly twice running.
        repeats = face == self._latest_face or face in self._unvouched
        self._latest_face = face
        if resembles(expected, body, STRICT_LIKENESS if repeats else LIKENESS):
            verdict.genuine.append(item)
        else:
            self._unvouched[face] += 1
            self._waiting.append((item, face, came))
        waiting, self._waiting = self._waiting, []
        for entry in waiting:
            other, other_face, other_came = entry
            if self._unvouched[other_face] >= TOO_MANY:
                verdict.alike.append(other)
            elif other_face != face and other_came <= sent:
                verdict.genuine.append(other)
            else:
                self._waiting.append(entry)
        return verdict

    def release(self) -> list[Item]:
        waiting, self._waiting = self._waiting, []
        return [item for item, _, _ in waiting]


class WrongPages(Generic[Item]):
    """On a site whose pages show what their hits did, one that does not is not the document.

    Such a page may hold the word that found it, as a wall does by chance. It then waits until the
    next pages show whether it was the first of many.
    """

    def __init__(self) -> None:
        self._pages = self._shown = self._unshown_in_a_row = 0
        self._waiting: list[Item] = []

    def __len__(self) -> int:
        return len(self._waiting)

    def judge(self, item: Item, is_shown: bool, has_word: bool) -> Verdict[Item]:
        if is_shown or self._shown < max(FEWEST_SHOWN, USUALLY_SHOWN * self._pages):
            self._pages, self._shown = self._pages + 1, self._shown + is_shown
            self._unshown_in_a_row = 0
            return Verdict(genuine=[*self.release(), item])
        self._unshown_in_a_row += 1
        self._waiting.append(item)
        if has_word and self._unshown_in_a_row < TOO_MANY:
            return Verdict()
        return Verdict(alike=self.release())

    def release(self) -> list[Item]:
        waiting, self._waiting = self._waiting, []
        return waiting


def shows_hit(hit_title: str, snippet: str, page: str) -> bool | None:
    """Whether a page has its hit's snippet, or else its title. None where the hit has neither."""
    expected = words_of(snippet, hit_title)
    if len(expected) < SHORTEST_SNIPPET:
        expected = words_of(hit_title)
    if not expected:
        return None
    return resembles(expected, words_of(page)) or resembles(expected, words_of(page, most=None))
