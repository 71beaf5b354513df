"""The pieces of text that could be typed in one field, as a tree of their letters.

A piece that is too short or has too many matches is split into those that are a letter longer. The
unsent leaves are the candidates. Every entry that is still unseen matches at least one of them.
"""

import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from crawler.query import Ending, Matching
from crawler.strategy.registers.answers import Answers, Results
from crawler.strategy.registers.column import NEVER_TYPED, SearchedColumn
from crawler.strategy.registers.failures import MOST_ON_A_WAY_ROUND, is_unanswered

LONGEST_PIECE = 40
RARE_LETTER = 1e-4  # the chance of one outside the alphabet
LIKELY_LETTER = 0.04  # a quick survey leaves out less likely parts that no known value has
LEAST_LIKELY = 0.0005  # expected matches, below which a piece that no known value has is left out
PRIOR_WEIGHT = 0.15  # of a branch's first guess at its size, against the share that is measured
COMMON_LETTERS = 30  # about an alphabet, less its rare accents
FINISHED_PER_STRAGGLER = 20  # pieces, for each candidate that may have more known matches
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


@dataclass(slots=True)
class _LongerPieces:
    """What is known of the pieces that are a letter longer than one branch."""

    unsent: dict[str, float] = field(default_factory=dict)  # the chance of each last letter
    branches: list[tuple[Piece, float]] = field(default_factory=list)  # to split, with the same
    accounted: float = 0  # the matches that they are known or counted to have
    measured: float = 0  # the matches of those that are done or were sent
    measured_chance: float = 0  # the chances of those, added up
    new: int = 0  # of their hits
    shown: int = 0

    def measure(self, matches: float, chance: float) -> None:
        self.measured += matches
        self.measured_chance += chance

    def size(self, guess: float) -> float:
        """Returns the branch's matches: the measured ones scaled up, and blended with a guess."""
        return (self.measured + PRIOR_WEIGHT * guess) / (self.measured_chance + PRIOR_WEIGHT)

    @property
    def share_new(self) -> float:
        return (self.new + 1) / (self.shown + 2)


def is_plain(text: str) -> bool:
    """Whether it has only letters, their accents and digits."""
    return all(unicodedata.category(letter)[0] in "LMN" for letter in text)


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
        self._takes_words = False  # the site cuts a text into words, and matches them one by one
        self.candidates: dict[str, Signs] = {}
        self.owed = 0.0  # the unseen entries that totals show
        self.hiding: list[str] = []  # refused or failed pieces, most of whose matches are unseen
        self.stuck: list[Piece] = []  # overflows and failures that no further letter will split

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

    def ways_to(self, documents: Iterable[int]) -> Iterator[int]:
        """Yields each one's words with a finished piece that would have been sent without it.

        That is a piece which more other entries match than nearly any candidate.
        """
        known = sorted(len(self.find(text).documents) for text in self.candidates)
        bar = known[-1 - len(self._finished) // FINISHED_PER_STRAGGLER :][0] if known else 0
        sure = {text for text in self._finished if len(self.find(text).documents) > bar + 1}
        lengths = {len(text) for text in sure}
        for document in documents:
            yield sum(
                any(word[at : at + n] in sure for at in self._column.starts(word) for n in lengths)
                for word in set(self._column.values.get(document, "").split(" "))
            )

    def check_words(self, piece: Piece, results: Results) -> bool:
        """Returns whether a piece with a space or a mark was not matched as it was typed.

        The site then takes a text as words, and may drop some. So marks are typed no more.
        """
        if self._is_prefix or is_plain(piece.text) or not results.page:
            return False
        hits, known = len(results.documents), len(piece.documents)
        is_dropped = known > 1 and not hits and results.ending is Ending.LAST
        is_loose = is_dropped or hits > 2 * known + 2
        self._takes_words |= is_loose
        return is_loose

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

    def is_lost(self, piece: Piece) -> bool:
        """Whether it was not answered, and any number of entries may match no other piece.

        A part of a value is not, since the value has others. Nor is a rejected mark or digit,
        which the site may have in no name.
        """
        if not (piece.results and is_unanswered(piece.results)):
            return False
        is_plain = piece.text.isalpha() and (piece.text.isascii() or bool(piece.documents))
        is_likely = is_plain or not piece.results.is_rejected
        return is_likely and self._column.field.match is not Matching.PART

    def is_gone_round(self, piece: Piece) -> bool:
        """Whether longer pieces are answered in its place."""
        return self._outcomes(piece)[0] > 0 and not self.is_given_up(piece)

    def is_given_up(self, piece: Piece) -> bool:
        """Whether it is lost, and longer pieces are no way round."""
        if not self.is_lost(piece):
            return False
        answered, failed = self._outcomes(piece)
        return failed >= answered + MOST_ON_A_WAY_ROUND

    def is_bounded(self, piece: Piece) -> bool:
        """Whether a shorter start's total counts its matches, or a sorted list has shown them."""
        starts = [self.find(piece.text[:end]) for end in range(1, len(piece.text))]
        if any(e.results and self._answers.count(e.results) is not None for e in starts):
            return self._is_prefix
        listed_to = max(map(self._last_listed, starts), default="")
        return self._column.comes_before(piece.text, listed_to)

    def untyped_starts(self) -> list[Piece]:
        """Returns the marks that known entries begin with, and that cannot be searched for."""
        firsts = self._split(self.root).values() if self._is_prefix else ()
        unusable = (
            e for e in firsts if not self._is_typed(e.text, self.root) or self.is_ignored(e)
        )
        return [piece for piece in unusable if piece.documents]

    def plain_pairs(self) -> list[str]:
        """Returns the candidates of two common letters, where no shorter start can be sent."""
        if not (self._is_prefix and self._column.field.shortest == 2):
            return []
        letters = Counter(letter for word in self._word_uses for letter in word if letter.isalpha())
        common = {letter for letter, _ in letters.most_common(COMMON_LETTERS)}
        return [text for text in self.candidates if len(text) == 2 and common.issuperset(text)]

    def survey(self, is_thorough: bool) -> None:
        """Works out `candidates` and `stuck` afresh, since the limit and the order may change."""
        self._column.forget_chances()
        self._is_thorough = is_thorough or self._column.field.match is not Matching.PART
        self.candidates, self.stuck, self.hiding, self.owed = {}, [], [], 0.0
        self._weights = {number: hits**-2.0 for number, hits in self._answers.hits.items()}
        self._visit(self.root, 20.0 * self._answers.room, "")

    def _visit(self, branch: Piece, size: float, listed_to: str) -> bool:
        """Returns whether the branch holds any candidate, after adding those that it does.

        `size` is a first guess at its matches, and `listed_to` the value that a sorted list of it
        has reached.
        """
        if self.is_given_up(branch):
            self.stuck.append(branch)
            return False
        listed_to = max(listed_to, self._last_listed(branch))
        below = self._sort_longer(branch, size, listed_to)
        size, owed = below.size(size), 0.0
        is_refused = bool(branch.results and branch.results.ending is Ending.TOO_MANY)
        # Only starts add up to their branch. A refusal says something of any piece.
        if branch.results and (self._is_prefix or is_refused) and not self.is_lost(branch):
            total = self._answers.count(branch.results)
            owed = self._unaccounted(branch, total or self._least(branch.results), below)
            self.owed += max(owed, 0) if total and self._is_prefix else 0
            if is_refused and owed > self._answers.room / 2:
                self.hiding.append(branch.text)
            size = self._corrected(size, owed, below, is_counted=total is not None)
        if self.is_lost(branch) and not self._outcomes(branch)[0]:
            self.hiding.append(branch.text)
            size = max(size, self._answers.room)  # so that a way round is tried
        is_open = self._offer(branch, below.unsent, size, below.share_new, listed_to)
        for piece, chance in below.branches:
            if len(piece.text) < LONGEST_PIECE:
                is_open |= self._visit(piece, self._guess(piece, size * chance), listed_to)
        if owed > 0 and not is_open and branch.text:
            self.stuck.append(branch)
        return is_open

    def _last_listed(self, branch: Piece) -> str:
        """Returns the last value in the list of a start, or "" if it has none."""
        if not (self._is_prefix and branch.results and branch.results.documents):
            return ""
        last = self._column.values.get(next(reversed(branch.results.documents)), "")
        return last if last.startswith(branch.text) else ""

    def _next_letters(self, branch: Piece) -> Iterator[tuple[str, float]]:
        """Yields each letter that may be typed after the branch's text, with its chance."""
        longer = self._split(branch)
        chances = dict.fromkeys(longer, RARE_LETTER) | self._column.chances_after(branch.text)
        for letter, chance in chances.items():
            is_likely = self._is_thorough or letter in longer or chance > LIKELY_LETTER
            is_idle_space = letter == " " and branch.text[-1:] in ("", " ")
            if is_likely and not is_idle_space and self._is_typed(letter, branch):
                yield letter, chance

    def _is_typed(self, letter: str, after: Piece) -> bool:
        """Whether the letter may be typed there. Many names begin with a quote."""
        if self._takes_words and not is_plain(letter):
            return letter == " " and self._needs_second_word(after)
        return letter not in NEVER_TYPED or (letter == '"' and self._is_prefix and not after.text)

    def _needs_second_word(self, piece: Piece) -> bool:
        """Whether it is a whole word of so many entries that no further letter would split it."""
        is_common = self._word_uses[piece.text] >= (self._answers.limit or inf) / 2
        return is_common and self._column.field.match is Matching.WORD_START

    def _outcomes(self, piece: Piece) -> tuple[int, int]:
        """Returns how many of the pieces that are a letter longer were answered, and were not."""
        sent = [each.results for each in self._split(piece).values() if each.results]
        failed = sum(map(is_unanswered, sent))
        return len(sent) - failed, failed

    def _sort_longer(self, branch: Piece, size: float, listed_to: str) -> _LongerPieces:
        """Sorts the pieces that are a letter longer into the done, the split and the unsent."""
        longer, below = self._split(branch), _LongerPieces()
        for letter, chance in self._next_letters(branch):
            text, piece = branch.text + letter, longer.get(letter)
            known = len(piece.documents) if piece else 0
            matches: float = known
            if piece and piece.is_handed_over:
                matches = known if self.is_lost(piece) else max(known, self._size(piece))
                below.measure(self._variety(piece), chance)
            elif self._is_done(text, piece, listed_to):
                below.measure(self._variety(piece), chance)
            elif piece and self.is_lost(piece):
                # Two in a row are split only once the site has answered another beside them.
                if not self.is_lost(branch) or self.is_gone_round(branch):
                    below.branches.append((piece, chance))
            elif piece and piece.results:  # an overflow
                matches = self._size(piece)
                below.measure(matches * (self._variety(piece) + 1) / (known + 1), chance)
                below.branches.append((piece, chance))
            elif not self._needs_more_letters(text, known):
                below.unsent[letter] = chance
            elif piece or size * chance >= LEAST_LIKELY:
                below.branches.append((piece or self._longer(branch, letter), chance))
            below.accounted += matches
            if piece and piece.results:
                below.new += len(piece.results.new)
                below.shown += len(piece.results.documents)
        return below

    def _unaccounted(self, branch: Piece, matches: int, below: _LongerPieces) -> float:
        """Returns how many of the branch's matches neither end with it nor are in a longer one."""
        going_on = sum(len(piece.documents) for piece in self._split(branch).values())
        return matches - below.accounted - (len(branch.documents) - going_on)

    def _corrected(self, size: float, owed: float, below: _LongerPieces, is_counted: bool) -> float:
        """Returns the size at which the pieces that were not sent would hold just what is owed."""
        unsent = [(p, chance) for p, chance in below.branches if not p.results or self.is_lost(p)]
        share = sum(below.unsent.values()) + sum(chance for _, chance in unsent)
        implied = max(owed, 0) / (share + RARE_LETTER)
        if not is_counted:  # what is owed is then only the least
            return max(size, implied)
        if any(len(piece.documents) >= self._answers.room for piece, _ in unsent):
            return min(size, implied)  # that crowded piece may hold all of it
        return implied

    def _guess(self, piece: Piece, by_chance: float) -> float:
        """Returns a first guess at a branch's matches, in which namesakes count for little."""
        is_overflow = piece.results and not self.is_lost(piece)
        if is_overflow or len(piece.documents) >= self._answers.room:
            return self._size(piece) * ((self._variety(piece) + 1) / (len(piece.documents) + 1))
        return by_chance

    def _offer(
        self, branch: Piece, unsent: dict[str, float], size: float, new: float, listed_to: str
    ) -> bool:
        """Makes candidates of the unsent pieces that may match. Returns whether any does."""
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
            if is_unanswered(piece.results) and not self.is_lost(piece):
                return True  # the walk counts what these hide
        if self._column.field.match is Matching.PART:
            starts = range(1, len(text) - self._column.field.shortest + 1)
            return bool(starts) and any(text[start:] in self._finished for start in starts)
        return bool(listed_to) and self._column.comes_before(text, listed_to)

    def _needs_more_letters(self, text: str, known: int) -> bool:
        """Whether it is too short, is sure to overflow, or ends in a space, which sites drop."""
        last = text.rpartition(" ")[2] if self._takes_words else text
        is_short = len(last) < self._column.field.shortest or text.endswith(" ")
        return is_short or known >= (self._answers.limit or known + 1)

    def _least(self, results: Results) -> int:
        return max(self._answers.longest, 1) + 1 if results.ending is Ending.TOO_MANY else 0

    def _size(self, piece: Piece) -> float:
        count = self._answers.count(piece.results) if piece.results else None
        return count or max(len(piece.documents), OVERFLOW_SIZE * self._answers.room)

    def _variety(self, piece: Piece | None) -> float:
        """Returns its known matches, where the many with one word count for little."""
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
