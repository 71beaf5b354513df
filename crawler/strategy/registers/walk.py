"""Reads a part of a register through one text field, in batches of the most promising pieces."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import Any, Protocol

import numpy as np

from crawler.query import Choice, Ending, Matching, Query, TextField
from crawler.strategy.interfaces import Unseen
from crawler.strategy.recapture import unseen_by_recapture
from crawler.strategy.registers.answers import Answers, Requests, Results
from crawler.strategy.registers.column import SearchedColumn
from crawler.strategy.registers.failures import Failures, is_unanswered
from crawler.strategy.registers.pieces import OVERFLOW_SIZE, Piece, PieceTree, Signs
from crawler.strategy.registers.remainder import Measurement, Stratum, combined, total_of
from crawler.strategy.registers.unusual import NewStarts, starts_with_letters, starts_with_marks
from crawler.strategy.registers.yields import Floats, PieceYields

LEAST_BATCH, BATCH_GROWTH = 8, 0.1  # a survey of the tree costs as much as some 50 choices
# The share of a batch that is left to chance: at first, and once the target seems to be reached.
EARLY_CHANCE, LATE_CHANCE = 0.1, 0.6
DRY_QUERIES = 500  # with nothing new, after which the walk ends whatever its range
DRY_AFTER_RECAPTURE = 100  # the same, where only the entries that were found again show the target
DRAWS_TO_STOP = 60  # fewer often find nothing where a twentieth is still missing
LONG_REFUSAL = 3  # letters past the least length: such a piece is probably one shared name
RICH_YIELD = 2  # new entries a query, above which unlikely pieces are not worth listing
UNTRIED_LETTERS = 0.005  # of the entries, at most: those that begin as no known value does
LATEST_ENTRIES = LATEST_QUERIES = 30
WORTH_FINISHING = 1  # new entries a query, while a total shows that some are left
# Of what the target lets be missed. Where one name is shared by more, so may one that is unseen,
# and a sample seldom meets it: with 100 surnames, "sm" came after 900 other pairs.
LARGE_FAMILY = 0.5
ROUGH = 0.1  # of the held entries: a range that leaves more is short of any usual target
DRY_PAST_A_TOTAL = 4  # queries with nothing new, which show that a blank's total was the whole


class WalkedPart(Protocol):
    """The part that a walk reads."""

    query: Query
    held: set[int]
    is_widest: bool

    @property
    def target(self) -> float: ...
    @property
    def owed(self) -> int | None: ...
    @property
    def has_other_controls(self) -> bool: ...
    @property
    def is_unanswered(self) -> bool: ...
    def read(self) -> Requests: ...
    def hold(self, documents: Sequence[int]) -> None: ...
    def remainder(self) -> Unseen | None: ...


def typed(scope: Query, field: TextField, text: str) -> Query:
    # Many databases ignore the case of a to z only, and a name begins with a capital.
    if field.match is not Matching.PART and not (field.case_counts or text[:1].isascii()):
        capital = text[0].upper() + text[1:]
        text = capital if field.comparable(capital) == text else text
    text += field.wildcard
    if field.name is None:
        return replace(scope, text=text)
    return Query(scope.text or "", scope.ranges, (*scope.choices, Choice(field.name, text)))


class Walk:
    def __init__(
        self,
        scope: WalkedPart,
        column: SearchedColumn,
        answers: Answers,
        narrower: Callable[[Query], WalkedPart],
        first_texts: Sequence[str],
        can_jump: bool,
        random: np.random.Generator,
    ) -> None:
        """`narrower` makes a part that the form's other controls divide."""
        self._scope, self._column, self._answers = scope, column, answers
        self._narrower, self._first_texts = narrower, first_texts
        self._can_jump, self._random = can_jump, random
        self._tree, self._model = PieceTree(column, answers), PieceYields(column.field.match)
        self._added: set[int] = set()
        self._namesakes: Counter[str] = Counter()
        self._largest_family = 0
        self._plain_pairs: list[str] = []  # that were unsent at the latest survey
        self._shared_names: list[str] = []
        self._by_recapture: Unseen | None = None  # at the latest survey
        # The samples of the usual starts knew nothing of a new one, so each kind has its own.
        self._usual, self._new, self._new_starts = Stratum(), Stratum(), NewStarts()
        self._stratum = self._usual  # the one that is being read
        self._parts: dict[str, WalkedPart] = {}  # by the piece that was handed over
        self._unanswered: list[Piece] = []
        self._failures = Failures(is_way_round=not scope.is_widest)
        self._queries = self._dry = self._held_at_survey = 0
        self._latest_yield = 0.0  # new entries a query, of late; a restart finds it again

    def read(self) -> Requests:
        yield from self._resume()
        if self._queries and self._scope.owed != 0:  # to find again what was handed over
            yield from self._survey()
        for text in self._first_texts:
            yield from self._read(self._column.field.comparable(text))
        if not self._new_starts.firsts:  # or else it was past this before a restart
            yield from self._read_batches(self._usual)
        held, owed = len(self._added), self._scope.owed
        is_reached = owed is not None and owed <= held * (1 / self._scope.target - 1)
        if self._scope.is_widest and not is_reached:
            yield from self._try_unusual_starts()
            if self._new_starts.firsts:
                yield from self._read_batches(self._new)
                yield from self._read_batches(self._usual)  # only if the two leave too much

    def _try_unusual_starts(self) -> Requests:
        """Sends the starts that are never among the candidates, and that no sample can count."""
        field, self._stratum = self._column.field, self._new
        for text in starts_with_marks(self._column, self._new_starts.firsts):
            yield from self._read(text)
            if self._tree.is_ignored(self._tree.find(text)):
                break
        for text in starts_with_letters(self._column):
            yield from self._read(field.comparable(text.title()))

    def _read_batches(self, stratum: Stratum) -> Requests:
        self._stratum, stratum.is_exhausted = stratum, False
        unsaved: Measurement | None = None
        while not self._is_over and (unsaved or not self._is_enough()):
            yield from self._survey()
            if stratum is self._usual and self._may_miss_a_family():
                for text in self._plain_pairs:
                    yield from self._read(text)
                yield from self._survey()
            if not self._candidates():
                self._tree.survey(is_thorough=True)
            if not (candidates := self._candidates()):
                stratum.is_exhausted = True
                return
            texts, expected, chances = self._draw(candidates)
            drawn = np.flatnonzero(self._sample(chances))
            drawn = drawn[np.argsort(-expected[drawn])]
            sessions, found = self._answers.sessions, len(self._added)
            for place in drawn:
                # A measurement counts once a request has carried it into the database.
                note = {"measured": list(unsaved)} if unsaved else {}
                yield from self._read(texts[place], note)
                self._learn(texts[place])
                if self._is_over or (unsaved and self._is_enough()):
                    return
                unsaved = None
            stratum.batch_yield = (len(self._added) - found) / max(
                1, self._answers.sessions - sessions
            )
            # Behind a start that overflows late there may be any number of entries.
            stratum.has_just_overflowed = self._column.field.match is Matching.START and any(
                self._hidden(texts[place]) for place in drawn
            )
            unsaved = self._measure(texts, expected, chances, drawn.tolist())

    def _is_in_stratum(self, text: str) -> bool:
        """Whether the piece belongs to the stratum that is being read."""
        return (text[:1] in self._new_starts.firsts) == (self._stratum is self._new)

    def _candidates(self) -> dict[str, Signs]:
        return {text: e for text, e in self._tree.candidates.items() if self._is_in_stratum(text)}

    def _held_by(self, stratum: Stratum) -> int:
        found = self._new_starts.found
        return found if stratum is self._new else len(self._added) - found

    def remainder(self) -> Unseen | None:
        """Returns the part's unseen entries, or None while nothing bounds them."""
        if self.has_lost_piece:
            return None
        left = self._with_owed(total_of(map(self._left_in, (self._usual, self._new))))
        is_sparse = self._column.field.shortest > 2 and self._scope.is_widest
        is_rough = left is not None and left.most > ROUGH * len(self._added)
        if is_sparse and is_rough and self._is_large(self._largest_family, len(self._added)):
            return None  # most samples of so many starts meet no family, and would say "all"
        return total_of([left, self._out_of_reach()])

    @property
    def has_lost_piece(self) -> bool:
        """Whether any number of entries may lie behind a query that was not answered."""
        tree, parts = self._tree, self._parts
        lost = [piece for piece in self._unanswered if tree.is_lost(piece)]
        divided = tuple(text for text, part in parts.items() if part.remainder() is not None)
        lost = [e for e in lost if not (e.text.startswith(divided) or tree.is_gone_round(e))]
        lost += (tree.find(text) for text in parts if text not in divided)
        return self._has_given_up or not all(map(tree.is_bounded, lost))

    @property
    def reaches_all(self) -> bool:
        """Whether its column could find any entry, going by those that are held."""
        return self._column.has_all(self._scope.held)

    def untyped_starts(self) -> dict[str, int]:
        """Returns the marks that cannot be searched for, with the held entries that begin so."""
        return {piece.text: len(piece.documents) for piece in self._tree.untyped_starts()}

    @property
    def _has_given_up(self) -> bool:
        return self._scope.is_unanswered and self._failures.are_too_many

    @property
    def _is_over(self) -> bool:
        """Whether it has given up, or the part's total is held and borne out."""
        is_tested = not self._scope.is_widest or self._dry >= DRY_PAST_A_TOTAL
        return self._has_given_up or (self._scope.owed == 0 and is_tested)

    def _left_in(self, stratum: Stratum) -> Unseen | None:
        """Returns the unseen entries that its candidates match, or None until that is measured."""
        if stratum is self._new and (stratum.is_exhausted or not self._new_starts.firsts):
            return Unseen()
        if stratum.is_exhausted:
            return Unseen(0, 0, UNTRIED_LETTERS * len(self._added))
        if stratum is self._usual and self._may_miss_a_family():
            return None
        sampled = combined(stratum.measurements, self._held_by(stratum))
        again = self._by_recapture if stratum is self._usual else None
        if sampled and again and stratum.dry >= DRY_AFTER_RECAPTURE:
            return min(sampled, again.at_least(sampled.fewest), key=lambda left: left.most)
        return sampled

    def _with_owed(self, left: Unseen | None) -> Unseen | None:
        """Returns it raised to what the totals of pieces show, while any piece is left to send."""
        owed = self._tree.owed - (len(self._added) - self._held_at_survey)
        return left and left.at_least(owed if self._tree.candidates else 0)

    def _may_miss_a_family(self) -> bool:
        """Whether one unsent pair of letters could hide more than a sample would allow for."""
        left = combined(self._usual.measurements, self._held_by(self._usual))
        if not (left and self._plain_pairs and self._scope.is_widest and self._scope.owed is None):
            return False
        return self._is_large(self._largest_family, len(self._added) + left.most)

    def _is_large(self, family: int, entries: float) -> bool:
        return family > LARGE_FAMILY * (1 - self._scope.target) * entries

    def _out_of_reach(self) -> Unseen:
        """Returns the entries behind pieces that are passed over or handed over, where bounded."""
        passed = [piece for piece in self._unanswered if not self._tree.is_lost(piece)]
        likely = len(passed) * self._latest_yield
        if self._column.field.match is not Matching.PART:  # as many again as turned up otherwise
            likely += sum(len(piece.documents) for piece in (*passed, *self._tree.untyped_starts()))
        in_parts = (part.remainder() or Unseen() for part in self._parts.values())
        return sum(in_parts, Unseen(0, likely, 2 * likely))

    def _is_enough(self) -> bool:
        """Whether the stratum that is being read may be left."""
        stratum, owed = self._stratum, self._scope.owed
        left = self._with_owed(self._left_in(stratum))
        allowed = len(self._added) * (1 / self._scope.target - 1)
        if owed == 0:  # `_is_over` judges a total that is held
            return False
        if stratum.dry >= DRY_QUERIES:
            return True
        if owed is not None:
            is_reached = owed <= allowed or (left is not None and left.most <= allowed / 4)
            return is_reached and stratum.batch_yield < WORTH_FINISHING
        if any(map(self._is_in_stratum, self._tree.hiding)) or stratum.has_just_overflowed:
            return False
        if stratum.draws < DRAWS_TO_STOP:
            return False
        other = self._left_in(self._usual if stratum is self._new else self._new) or Unseen()
        lost = (self._out_of_reach() + other).most
        return left is not None and left.most <= max(allowed - lost, allowed / 4)

    def _resume(self) -> Requests:
        """Takes up the pieces that were sent before a restart."""
        field, scope = self._column.field, self._scope.query
        self._take(sorted(self._scope.held))
        for results in list(self._answers.in_order):
            query = results.query
            text = query.text if field.name is None else query.choices and query.choices[-1].value
            text = field.comparable(str(text or "").removesuffix(field.wildcard))
            if text and query != scope and typed(scope, field, text) == query:
                yield from self._read(text)

    def _survey(self) -> Requests:
        """Hands over what no further letter can split, until only candidates are left."""
        while True:
            while self._shared_names:
                yield from self._hand_over(self._tree.find(self._shared_names.pop()))
            is_poor = self._stratum.batch_yield < RICH_YIELD
            self._tree.survey(is_thorough=is_poor and self._queries > 0)
            self._held_at_survey = len(self._added)
            self._plain_pairs = self._tree.plain_pairs()
            self._by_recapture = self._count_by_recapture()
            if not self._tree.stuck:
                return
            yield from self._hand_over(self._tree.stuck[0])

    def _count_by_recapture(self) -> Unseen | None:
        """Returns what is left, by the words of the held values that other values lead to.

        Where several letters must be typed, a sample of so many pieces shows little of a small
        register. It is made only once the finds have ceased, since it takes a pass over all values.
        """
        field, is_dry = self._column.field, self._usual.dry >= DRY_AFTER_RECAPTURE / 2
        if field.match is Matching.START or not (is_dry and self._scope.is_widest):
            return None
        return unseen_by_recapture(max(1, ways) for ways in self._tree.ways_to(self._added))

    def _hand_over(self, piece: Piece) -> Requests:
        if piece.is_handed_over or len(piece.text) < self._column.field.shortest:
            piece.is_handed_over = True
            return
        part = self._narrower(typed(self._scope.query, self._column.field, piece.text))
        part.hold(piece.documents)
        yield from part.read()
        piece.is_handed_over = True
        piece.results = self._answers.results.get(part.query)
        self._parts[piece.text] = part
        self._take(sorted(part.held))

    def _draw(self, candidates: Mapping[str, Signs]) -> tuple[list[str], Floats, Floats]:
        """Returns the candidates, what each should bring, and its chance to be in this batch."""
        texts, signs = list(candidates), list(candidates.values())
        expected, room = self._model.expected(candidates, self._queries), self._answers.room
        hits = expected + np.array([each.known for each in signs])
        pages = np.maximum(1, np.minimum(hits, room) / max(1, self._answers.page_size) + 0.5)
        gain = expected * np.minimum(1, room / hits) / pages
        left, held = self._with_owed(self._left_in(self._stratum)), len(self._added)
        is_late = left is not None and held >= self._scope.target * (held + left.likely)
        size = max(LEAST_BATCH, BATCH_GROWTH * self._queries)
        by_chance = max(
            1.0, size * (LATE_CHANCE if is_late or not self._stratum.batch_yield else EARLY_CHANCE)
        )
        best = np.argsort(-gain)[: round(size - by_chance)]
        weights = expected ** (0.5 if is_late else 0.8)  # 0.5 measures best, and 1 finds best
        weights[best] = 0
        chances = np.minimum(1, by_chance * weights / max(weights.sum(), 1e-12))
        chances[best] = 1
        return texts, expected, chances

    def _sample(self, chances: Floats) -> Floats:
        """Marks a systematic sample: each has its chance, and the number drawn is fixed."""
        marks = np.floor(np.cumsum(chances) + self._random.random())
        return np.asarray(np.diff(marks, prepend=0) + (chances == 1))

    def _read(self, text: str, note: dict[str, Any] | None = None) -> Requests:
        piece, answers = self._tree.find(text), self._answers
        if piece.results or len(text) < self._column.field.shortest:
            return
        query = typed(self._scope.query, self._column.field, text)
        is_futile = self._has_given_up or self._tree.is_given_up(self._tree.find(text[:-1]))
        if is_futile and query not in answers.results:
            return

        def is_worth_more(results: Results) -> bool:
            self._take(list(results.documents))
            is_loose = self._tree.check_words(piece, results)
            if (is_loose or answers.overflows(results)) and not self._column.is_sorted:
                return results.new_on_last_page > self._stratum.batch_yield
            return answers.count(results) != len(piece.documents)

        if self._stratum is self._new:
            note = (note or {}) | {"unusual": True}
        yield from answers.read(query, is_worth_more, self._first_page(text), note)
        results = piece.results = answers.results[query]
        self._take(list(results.documents))
        self._column.check_order(results.documents)
        self._tree.check_words(piece, results)
        self._queries += 1
        self._failures.count(is_unanswered(results))
        if is_unanswered(results):
            self._unanswered.append(piece)
        else:
            self._latest_yield += (len(results.new) - self._latest_yield) / LATEST_QUERIES
        self._dry = 0 if results.new else self._dry + 1
        self._count_in_stratum(piece, results)
        is_long = len(text) >= self._column.field.shortest + LONG_REFUSAL
        if results.ending is Ending.TOO_MANY and is_long and self._scope.has_other_controls:
            self._shared_names.append(text)

    def _count_in_stratum(self, piece: Piece, results: Results) -> None:
        """Enters an answer in the stratum that its note names, so a restart does the same."""
        stratum = self._new if results.note.get("unusual") else self._usual
        stratum.dry = 0 if results.new else stratum.dry + 1
        if measured := results.note.get("measured"):
            stratum.measurements.append(Measurement(*measured))
        values = [self._column.values.get(document, "") for document in results.new]
        if stratum is self._usual:
            self._new_starts.add_usual(values)
        elif piece.documents or self._hidden(piece.text):
            self._new_starts.add(piece.text, values)

    def _first_page(self, text: str) -> int:
        """Returns the page to begin at. A sorted list that broke off in it has shown the first."""
        shorter = self._tree.find(text[:-1]).results
        if not (shorter and self._can_jump and self._column.is_sorted):
            return 1
        values = self._column.values
        shown = sum(values.get(document, "").startswith(text) for document in shorter.documents)
        return max(0, shown - 1) // max(1, self._answers.page_size) + 1

    def _take(self, documents: Sequence[int]) -> None:
        self._scope.hold(documents)
        for document in documents:
            if document not in self._added:
                self._added.add(document)
                self._tree.add(document)
                self._namesakes[name := self._column.values.get(document, "")] += 1
                self._largest_family = max(self._largest_family, bool(name) * self._namesakes[name])
                if name and self._namesakes[name] == int(0.8 * self._answers.room):
                    self._shared_names.append(name)

    def _learn(self, text: str) -> None:
        results = self._tree.find(text).results
        if results is None or results.ending is Ending.FAILED:
            return
        hidden = self._hidden(text) if self._column.field.match is Matching.START else 0
        self._model.learn(
            text, self._tree.candidates[text], self._queries, len(results.new) + hidden
        )

    def _hidden(self, text: str) -> float:
        """Returns the unseen matches that an overflow did not list."""
        piece = self._tree.find(text)
        results, known = piece.results, len(piece.documents)
        if results is None or is_unanswered(results) or self._tree.is_finished(piece):
            return 0
        if self._tree.is_ignored(piece) or self._tree.check_words(piece, results):
            return 0
        if (count := self._answers.count(results)) is not None:
            return max(0, count - known)
        if results.documents:
            return len(results.new) * (OVERFLOW_SIZE - 1)
        return max(0, self._answers.room - known) * OVERFLOW_SIZE

    def _measure(
        self, texts: list[str], expected: Floats, chances: Floats, drawn: list[int]
    ) -> Measurement:
        chance_of = dict(zip(texts, chances.tolist(), strict=True))
        unseen = variance = 0.0
        for text in (texts[place] for place in drawn):
            results = self._tree.find(text).results
            stands_for = 0.0
            for document in results.new if results else ():
                pieces = {text, *self._tree.candidates_of(document)}
                stands_for += 1 / (1 - prod(1 - chance_of.get(each, 0) for each in pieces)) - 1
            new = len(results.new) if results else 0
            each_stands_for = stands_for / new if new else 1 / chance_of[text] - 1
            hidden = self._hidden(text)
            unseen += stands_for + hidden * (1 + each_stands_for)
            variance += (stands_for + hidden * each_stands_for) ** 2
        open_ = chances < 1
        step = expected[open_].sum() / max((expected * chances)[open_].sum(), 1e-9)
        # An unseen entry has about as many chances as those that were found last.
        latest = self._answers.seen[-LATEST_ENTRIES:]
        step /= max(1, sum(len({*self._tree.candidates_of(n)}) for n in latest) / LATEST_ENTRIES)
        draws = float(chances[open_].sum())
        figures = (round(float(figure), 1) for figure in (unseen, variance, draws, step))
        return Measurement(self._held_by(self._stratum), *figures)
