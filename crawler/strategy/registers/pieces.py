"""The pieces of text that could be typed in one field, as a tree of their letters.

A piece that is too short or has too many matches is split into those that are a letter longer. The
unsent leaves are the candidates. Every entry that is still unseen matches at least one of them.
"""

from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.query import Ending, Matching
from crawler.strategy.registers.answers import Answers, Results
from crawler.strategy.registers.column import NEVER_TYPED, SearchedColumn

LONGEST_PIECE = 40
RARE_LETTER = 1e-4  # the chance of one outside the alphabet
LIKELY_LETTER = 0.04  # a quick survey leaves out less likely parts that no known value has
LEAST_LIKELY = 0.0005  # expected matches, below which a piece that no known value has is left out
PRIOR_WEIGHT = 0.15  # of a branch's first guess at its size, against the share that is measured
OVERFLOW_SIZE = 2  # times the limit: a guess at the matches of an overflow with no total


@dataclass(slots=True)
class Piece:
    text: str
    documents: "array[int]" = field(default_factory=lambda: array("I"))  # that are known to match
    rarities: "array[float]" = field(default_factory=lambda: array("f"))  # of the matching words
    longer: dict[str, "Piece"] | None = None  # by the next letter, once it is split
    results: Results | None = None
    is_handed_over: bool = False  # to other controls of the form


class Signs(NamedTuple):
    """What suggests how many new entries a piece will bring. All are above 0."""

    chance: float  # of its last letter, after those before it
    branch_size: float  # the matches of the piece that is a letter shorter, as far as is known
    known: float  # matches
    rare: float  # the same, weighted toward rare words in entries that were seldom hit
    branch_rare: float  # the mean of that weight in the shorter piece
    branch_new: float  # the share of new hits in its neighbours
    length: float
    is_spaced: float  # 2 if it holds more than letters, else 1
    is_cut: float  # 2 if a sorted list broke off within it, else 1


class PieceTree:
    def __init__(self, column: SearchedColumn, answers: Answers) -> None:
        self._column, self._answers = column, answers
        self._is_prefix = column.field.match is Matching.START
        self.root = Piece("", longer={})
        self._word_uses: Counter[str] = Counter()
        self._rarities: dict[int, bytes] = {}  # how often each place's word was met before
        self._weights: dict[int, float] = {}
        self._finished: set[str] = set()
        self._is_thorough = True
        self._never_typed = set(NEVER_TYPED)
        self.candidates: dict[str, Signs] = {}
        self.owed = 0.0  # the unseen entries that totals show
        self.has_hidden_family = False  # a refused piece, most of whose matches are still unseen
        self.stuck: list[Piece] = []  # overflows that no further letter will split

    def add(self, document: int) -> None:
        value = self._column.values.get(document, "")
        words = value.split(" ")
        self._word_uses.update(words)
        uses = (bytes([min(255, self._word_uses[word])]) * (len(word) + 1) for word in words)
        self._rarities[document] = b"".join(uses)
        for start in self._column.starts(value):
            self._place(self.root, document, start)

    def find(self, text: str) -> Piece:
        piece = self.root
        for letter in text:
            piece = self._longer(piece, letter)
        return piece

    def candidates_of(self, document: int) -> Iterator[str]:
        value = self._column.values.get(document, "")
        for start in self._column.starts(value):
            ends = range(start + 1, min(len(value), start + LONGEST_PIECE) + 1)
            pieces = (value[start:end] for end in ends)
            if found := next((text for text in pieces if text in self.candidates), None):
                yield found

    def check_spaces(self, piece: Piece, results: Results) -> None:
        """Some sites match the words of a text one by one, and a piece of two then finds most."""
        is_loose = len(results.documents) > 2 * len(piece.documents) + 2
        if is_loose and " " in piece.text and self._column.field.match is Matching.PART:
            self._never_typed.add(" ")

    def is_finished(self, piece: Piece) -> bool:
        """Whether all its matches are held."""
        if piece.results is None:
            return False
        known, count = len(piece.documents), self._answers.count(piece.results)
        if count is not None and count == known:
            return True
        # A list that lacks known matches was cut, whatever it looked like.
        return self._answers.is_whole(piece.results) and known <= 1.1 * piece.results.shown + 2

    def is_ignored(self, piece: Piece) -> bool:
        """Whether the site dropped a mark at its start, and listed entries that lack it."""
        hits = len(piece.results.documents) if piece.results else 0
        return self._is_prefix and not piece.text[:1].isalnum() and hits > 2 * len(piece.documents)

    def survey(self, is_thorough: bool) -> None:
        """Works out `candidates` and `stuck` afresh, since the limit and the order may change."""
        self._column.forget_chances()
        self.has_hidden_family = False
        self._is_thorough = is_thorough or self._column.field.match is not Matching.PART
        self.candidates, self.stuck, self.owed = {}, [], 0.0
        self._weights = {number: hits**-2.0 for number, hits in self._answers.hits.items()}
        self._visit(self.root, 20.0 * self._answers.room, "")

    def _visit(self, branch: Piece, size: float, listed_to: str) -> bool:
        """`size` is a first guess at its matches. Returns whether it holds any candidate."""
        column, longer = self._column, self._split(branch)
        if self._is_prefix and branch.results and branch.results.documents:
            last = column.values.get(next(reversed(branch.results.documents)), "")
            listed_to = max(listed_to, last if last.startswith(branch.text) else "")
        chances = dict.fromkeys(longer, RARE_LETTER) | column.chances_after(branch.text)
        if not self._is_thorough:
            chances = {c: p for c, p in chances.items() if c in longer or p > LIKELY_LETTER}
        unsent: dict[str, float] = {}
        branches: list[tuple[Piece, float]] = []
        measured = share = accounted = new = shown = 0.0
        for letter, chance in chances.items():
            text, piece = branch.text + letter, longer.get(letter)
            if letter in self._never_typed or text == " " or text.endswith("  "):
                continue
            known = len(piece.documents) if piece else 0
            if (piece and piece.is_handed_over) or self._is_done(text, piece, listed_to):
                count = max(known, self._size(piece) if piece and piece.is_handed_over else 0)
                measured, share = measured + self._variety(piece), share + chance
            elif piece and piece.results:
                branches.append((piece, chance))
                count = self._size(piece)
                measured += count * (self._variety(piece) + 1) / (known + 1)
                share += chance
            else:
                count = known
                if not self._needs_more_letters(text, known):
                    unsent[letter] = chance
                elif piece or size * chance >= LEAST_LIKELY:
                    branches.append((piece or self._longer(branch, letter), chance))
            accounted += count
            if piece and piece.results:
                new, shown = new + len(piece.results.new), shown + len(piece.results.documents)
        size = (measured + PRIOR_WEIGHT * size) / (share + PRIOR_WEIGHT)
        owed = 0.0
        is_refused = bool(branch.results and branch.results.ending is Ending.TOO_MANY)
        if branch.results and (self._is_prefix or is_refused):
            unmeasured = sum(chance for piece, chance in branches if not piece.results)
            ending_here = len(branch.documents) - sum(len(p.documents) for p in longer.values())
            total = self._answers.count(branch.results)
            owed = (total or self._least(branch.results)) - accounted - ending_here
            self.owed += max(owed, 0) if total and self._is_prefix else 0
            self.has_hidden_family |= is_refused and owed > self._answers.room / 2
            implied = max(owed, 0) / (sum(unsent.values()) + unmeasured + RARE_LETTER)
            if total is None:
                size = max(size, implied)
            elif any(len(p.documents) >= self._answers.room for p, _ in branches if not p.results):
                size = min(size, implied)
            else:
                size = implied
        is_open = self._offer(branch, unsent, size, (new + 1) / (shown + 2), listed_to)
        for piece, chance in branches:
            guess = size * chance
            if piece.results or len(piece.documents) >= self._answers.room:
                distinct = (self._variety(piece) + 1) / (len(piece.documents) + 1)
                guess = self._size(piece) * distinct
            if len(piece.text) < LONGEST_PIECE:
                is_open |= self._visit(piece, guess, listed_to)
        if owed > 0 and not is_open and branch.text:
            self.stuck.append(branch)
        return is_open

    def _offer(
        self, branch: Piece, unsent: dict[str, float], size: float, new: float, listed_to: str
    ) -> bool:
        before, longer = len(self.candidates), self._split(branch)
        rare = {letter: self._rare(longer[letter]) for letter in unsent if letter in longer}
        known = sum(len(longer[letter].documents) for letter in rare)
        mean_rare = (sum(rare.values()) + 0.1) / (known + 1)
        is_sorted = self._column.is_sorted
        for letter, chance in unsent.items():
            text, known = (
                branch.text + letter,
                len(longer[letter].documents) if letter in rare else 0,
            )
            if size * chance >= LEAST_LIKELY or (known and size):
                self.candidates[text] = Signs(
                    chance,
                    size,
                    known + 0.5,
                    rare.get(letter, 0) + 0.05,
                    mean_rare,
                    new,
                    len(text),
                    2 - text.isalpha(),
                    1 + (is_sorted and listed_to.startswith(text)),
                )
        return len(self.candidates) > before

    def _is_done(self, text: str, piece: Piece | None, listed_to: str) -> bool:
        if piece and piece.results:
            if self.is_finished(piece):
                self._finished.add(text)
                return True
            self._finished.discard(text)
            if self.is_ignored(piece):
                return True
            if piece.results.ending is Ending.FAILED or piece.results.is_rejected:
                return True  # the walk counts what these hide
        if self._column.field.match is Matching.PART:
            starts = range(1, len(text) - self._column.field.shortest + 1)
            return bool(starts) and any(text[start:] in self._finished for start in starts)
        return bool(listed_to) and self._column.comes_before(text, listed_to)

    def _needs_more_letters(self, text: str, known: int) -> bool:
        """Sites drop a space at the end."""
        is_short = len(text) < self._column.field.shortest or text.endswith(" ")
        return is_short or known >= (self._answers.limit or known + 1)

    def _least(self, results: Results) -> int:
        return max(self._answers.longest, 1) + 1 if results.ending is Ending.TOO_MANY else 0

    def _size(self, piece: Piece) -> float:
        count = self._answers.count(piece.results) if piece.results else None
        return count or max(len(piece.documents), OVERFLOW_SIZE * self._answers.room)

    def _variety(self, piece: Piece | None) -> float:
        """Its known matches, where the many with one word count for little."""
        return sum(piece.rarities) if piece else 0

    def _rare(self, piece: Piece) -> float:
        weights = map(self._weights.__getitem__, piece.documents)
        return sum(map(float.__mul__, weights, piece.rarities))

    def _longer(self, piece: Piece, letter: str) -> Piece:
        longer = self._split(piece)
        if letter not in longer:
            longer[letter] = Piece(piece.text + letter)
        return longer[letter]

    def _split(self, piece: Piece) -> dict[str, Piece]:
        if piece.longer is None:
            piece.longer = {}
            for document in piece.documents:
                value = self._column.values[document]
                for start in self._column.starts(value):
                    if value.startswith(piece.text, start):
                        self._place(piece, document, start)
        return piece.longer

    def _place(self, piece: Piece, document: int, start: int) -> None:
        """Enters a match in the piece and in those below it."""
        value, uses = self._column.values.get(document, ""), self._rarities[document]
        by_first_word = self._column.field.match is Matching.PART
        if not piece.text and (not piece.documents or piece.documents[-1] != document):
            piece.documents.append(document)
        for letter in value[start + len(piece.text) :]:
            if piece.longer is None:
                return
            piece = self._longer(piece, letter)
            if not piece.documents or piece.documents[-1] != document:
                piece.documents.append(document)
                piece.rarities.append(
                    1 / uses[start if by_first_word else start + len(piece.text) - 1]
                )
