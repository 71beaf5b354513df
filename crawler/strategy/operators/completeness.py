"""What the totals prove about the size of a source, and the spot checks before "complete"."""

from collections.abc import Iterator
from datetime import date

from crawler.limits import is_likely_a_limit, may_be_rounded
from crawler.query import Ending, Query, Range
from crawler.strategy.common_words import HOLDERS, IN_TEMPLATE, READ_OUT, CommonWords
from crawler.strategy.history import Session
from crawler.strategy.interfaces import CHECK, Estimate, PageRequest, Unseen
from crawler.strategy.operators.list_words import WHOLE, ListWords, largest_term
from crawler.strategy.operators.slices import narrowed, pieces
from crawler.strategy.operators.tree import Kind, Part, Tree
from crawler.strategy.stats import SourceStats
from crawler.strategy.titles import TITLE_SEARCH

CHECKED_HITS = 100  # with none of so many outside the list, under 3% of the source can be
# A round total may be where the site stops counting. Then common words are checked until their
# totals come to so many times the documents held.
COUNTED_TIMES = 4
FEWEST_CHECKS, MOST_CHECKS = 4, 40  # query sessions: enough for several words, yet a small cost
WITHHELD = 0.99  # below this share of their totals, parts that were read in full prove nothing
METHOD = "the source's own totals"

MOST_NAMED = 10
LONGEST_TEXT = 80


class CompletenessCheck:
    """A size counts only from a query that lists everything, and "everything" is put to the test.

    Holding that many distinct documents is then the proof. It does not rest on the parts being
    disjoint, and a document that the size leaves out overturns it as soon as it is hit.
    """

    def __init__(self, stats: SourceStats, tree: Tree) -> None:
        self._stats, self.tree = stats, tree
        self.trusts_sums = True
        self._hit: set[int] = set()
        self._checks = self._checked_hits = 0
        self._recounted = self._refuted = False
        self._judged: tuple[int, int] | None = None
        self._is_all_held = False
        self._list_words = ListWords(stats)
        self._common_words = CommonWords(stats, is_thorough=False)
        self._list: list[int] = []  # the list of everything in order, once it has ended

    def observe(self, session: Session) -> None:
        before = len(self._hit)
        self._hit.update(session.answer.documents)
        if not self._list and _has_ended(self.tree.root):
            self._list = list(dict.fromkeys(_in_order(self.tree.root)))
        if session.request.purpose == CHECK:
            self._list_words.observe(session)
            self._common_words.observe(session)
        if len(self._hit) > before:
            self._checks = self._checked_hits = 0
            self._recounted = False
            self.tree.hold_list_to(len(self._hit))
        elif session.request.purpose == CHECK and not _is_read_on(session.request):
            self._checks += 1
            if HOLDERS in session.request.note:
                self._compare(session)
            elif session.request.query != self.tree.root.query:
                self._checked_hits += len(session.answer.documents)
            elif session.answer.ending is not Ending.FAILED:
                self._recounted = bool(session.answer.documents)
        elif TITLE_SEARCH in session.request.note and not self._rests_on_a_round_total():
            self._checks += 1  # few words are in a title, so the usual checks may have hit too few
            self._checked_hits += len(session.answer.documents)

    def _compare(self, session: Session) -> None:
        total = session.answer.total
        is_evidence = self._rests_on_a_round_total() and not self._stats.searches_only_titles()
        if total and session.answer.documents and is_evidence:
            self._refuted |= total.count > session.request.note[HOLDERS]
            self._checked_hits += total.count

    @property
    def withholds(self) -> bool:
        return self.tree.shown < WITHHELD * self.tree.counted

    @property
    def size(self) -> int | None:
        """The size by adding up parts, which shows that the list leaves no word's matches out."""
        size = self.tree.added_size if self.trusts_sums and not self.withholds else None
        return size if size and len(self._hit) <= size else None

    def unseen(self, working: bool) -> Unseen | None:
        """Returns what the totals or list leave. While `working`, an unconfirmed size will do."""
        held = len(self._hit)
        if self.holds_all():
            if self._is_checked():
                return Unseen(0, 0, 0, METHOD, is_proof=True)
            return self._proof_by_list() or Unseen(0, 0, held, METHOD)
        if size := self.size:
            left, fewest = self._unseen_among(size)
            return Unseen(fewest, left, size - held, METHOD, is_proof=True)
        if proof := self._proof_by_list():
            return proof
        listed = self.tree.root.count or 0
        if working and listed > held and not self.withholds:
            return Unseen(0, self._unseen_among(listed)[0], 2 * listed - held, METHOD)
        return None

    def cause_to_stop(self, target: float) -> str | None:
        """Returns what the source's own totals or list show, once that is the target."""
        unseen, held = self.unseen(working=False), len(self._hit)
        if unseen and unseen.is_none:
            return f"the source's totals come to {held:,}, and all were hit"
        estimate = Estimate(self._stats.sample.seen, unseen)
        if not (unseen and unseen.is_proof and estimate.reaches(target, most=1)):
            return None
        if unseen.method == METHOD:
            return f"the source's totals add up to {self.size:,} documents"
        return f"the source's list of {held:,} was read to its end, and words found no other"

    def _unseen_among(self, size: int) -> tuple[int, int]:
        """Returns the likeliest number and the fewest. An earlier round may have hit the rest."""
        seen, hit = self._stats.sample.seen, len(self._hit)
        new_share = min(1.0, (seen - self._stats.known_at_start) / max(1, hit))
        fewest = max(0, size - seen)
        return max(fewest, round((size - hit) * new_share)), fewest

    def check(self) -> PageRequest | None:
        """Returns a request for the list's total again, common words, then words of one page.

        Where the list may stop a few documents short, it takes more common words instead.
        """
        stats, listing = self._stats, self.tree.root.progress
        if not listing or listing.failed:
            return None
        if self._recounted and (request := self._common_word()):
            return request
        if self._is_checked() or self._checks >= MOST_CHECKS:
            return None
        if not self._recounted:
            return PageRequest(listing.query, 1, CHECK) if self._checks < FEWEST_CHECKS else None
        if not self._rests_on_a_round_total():
            term = largest_term(stats, 0.8 * stats.paging.size)
            return None if term is None else PageRequest(stats.query(term), 1, CHECK)
        if stats.searches_only_titles():
            return None
        return self._common_words.commonest(IN_TEMPLATE * len(self._hit))

    def check_list(self, target: float) -> PageRequest | None:
        """Returns a request that tests a list which no total proves, or reads what it left out."""
        if not (listed := self._sole_list()):
            return self._common_words.rest_of_group()
        if self.cause_to_stop(target):
            return None
        return self._common_word() or self._list_words.propose(listed)

    def _common_word(self) -> PageRequest | None:
        """Returns a request that may show a group with only everyday words in common."""
        return self._common_words.propose(len(self._hit))

    def _proof_by_list(self) -> Unseen | None:
        listed = self._sole_list()
        unshown = max(0, (self.tree.root.count or 0) - len(listed))
        proof = self._list_words.proof(listed, unshown) if listed else None
        return proof if proof and not self._common_word() else None

    def _sole_list(self) -> list[int]:
        """Returns the list of everything, if it has ended and no other document was hit."""
        return self._list if len(self._list) == len(self._hit) else []

    def holds_all(self) -> bool:
        root, held = self.tree.root, len(self._hit)
        if (
            (self._refuted and not root.slices)
            or not held
            or not root.progress
            or not root.progress.total
        ):
            return False
        if held == self.size:
            return True
        if not root.progress.total.count <= held <= (root.count or held):
            return False
        if self._judged != (len(root.pages), held):
            self._judged = len(root.pages), held
            self._is_all_held = self._is_whole(root) and len(_listed(root)) == held
        return self._is_all_held

    def _is_checked(self) -> bool:
        held = len(self._hit)
        enough = min(held, CHECKED_HITS)
        if self._rests_on_a_round_total():
            enough = held if self._checks >= MOST_CHECKS else COUNTED_TIMES * held
        elif self._checks >= MOST_CHECKS:
            enough = min(enough, MOST_CHECKS // 2)
        is_enough = self._checks >= FEWEST_CHECKS and self._checked_hits >= enough
        return self._recounted and is_enough and not self._common_word()

    def _rests_on_a_round_total(self) -> bool:
        """Whether the list may end where the source stops both counting and showing."""
        held = len(self._hit)
        if not self.tree.root.settled or self.tree.root.slices or not may_be_rounded(held):
            return False
        # No word's total can settle it where only titles are searched, so it takes a rounder one.
        return is_likely_a_limit(held) or not self._stats.searches_only_titles()

    def _is_whole(self, part: Part) -> bool:
        """Whether as many documents were hit within a part as it has matches."""
        count = part.count
        if part.slices and count is None:
            return self._covers_its_range(part) and all(map(self._is_whole, part.slices))
        if part.slices:
            added = sum(each.count or 0 for each in part.slices)
            return added >= (count or 0) == len(_listed(part))
        return count == len(_listed(part)) and (part.settled or bool(part.parent))

    def _covers_its_range(self, part: Part) -> bool:
        """Whether its slices are all those of a range. Options may leave documents out."""
        whole = pieces(part.query, self._stats.controls, *part.cut) if part.cut else []
        expected = {narrowed(part.query, piece) for piece in whole if isinstance(piece, Range)}
        return expected == {each.query for each in part.slices}


def _is_read_on(request: PageRequest) -> bool:
    """Whether it reads a word's list for the test by words, and so is no check of the totals."""
    return WHOLE in request.note or READ_OUT in request.note or request.page > 1


def _has_ended(part: Part) -> bool:
    if part.cut:
        return len(part.slices) == part.cut[1] and all(map(_has_ended, reversed(part.slices)))
    return bool(part.progress and part.progress.finished and not part.overflows)


def _in_order(part: Part) -> Iterator[int]:
    for _, page in sorted(part.progress.pages.items() if part.progress else ()):
        yield from page
    for each in part.slices:
        yield from _in_order(each)


def _listed(part: Part) -> set[int]:
    """Returns the documents hit within a part, less those of the root's plain words."""
    if part.parent:
        return part.documents()
    own = part.progress.documents() if part.progress else set()
    return own.union(*(each.documents() for each in part.slices))


def describe_unsplit(tree: Tree, dates: frozenset[str], most_unseen: float | None) -> list[str]:
    """Returns the largest parts of which the source has shown less than it holds.

    Other queries go on finding what a part did not show, so no gap is larger than what is unseen.
    """
    if most_unseen == 0:
        return []
    gaps = []
    for part in tree.numbered.values():
        if (gap := _gap(part)) is not None:
            gaps.append((min(gap, round(most_unseen or gap)), part))
    gaps.sort(key=lambda each: -each[0])
    named = [f"{_name(part.query, dates)}: {_missing(gap)}" for gap, part in gaps[:MOST_NAMED]]
    return named + [f"and {len(gaps) - MOST_NAMED:,} more"] * (len(gaps) > MOST_NAMED)


def _gap(part: Part) -> int | None:
    """Returns how many matches a part never showed: 0 if that is unknown, None if none."""
    progress = part.progress
    if not progress or part.abandoned or part.kind is Kind.REST or not part.overflows:
        return None
    if part.rest_fits and part.rest and part.rest.settled:
        return None  # it was split after all
    if part.slices:
        all_asked = part.cut and len(part.slices) >= part.cut[1]
        return max(0, part.unsliced or 0) or None if all_asked else None
    is_plain_word = part.kind is Kind.TERM_SPLIT and part.parent and not part.parent.parent
    if is_plain_word or not progress.finished:
        return None
    if part.count is None:
        return None if part.term_splits else 0
    return max(0, part.count - len(part.documents())) or None


def _missing(gap: int) -> str:
    return f"up to {gap:,} matches not shown" if gap else "more matches than the return limit"


def _name(query: Query, dates: frozenset[str]) -> str:
    text = query.text or ""
    words = [f'"{text[:LONGEST_TEXT]}{"..." * (len(text) > LONGEST_TEXT)}"'] if text else []
    words += (_span(span, span.name in dates) for span in query.ranges)
    words += (f"{choice.name} = {choice.value}" for choice in query.choices)
    return ", ".join(words) or "the list of everything"


def _span(span: Range, of_dates: bool) -> str:
    ends = sorted({span.low, span.high})
    return f"{span.name} " + " to ".join(str(date.fromordinal(n) if of_dates else n) for n in ends)
