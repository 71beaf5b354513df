"""Which words' lists were whole and which were cut off, judged again by all that is known now."""

import math
from dataclasses import dataclass

import numpy as np

from crawler.query import Ending, Query, Total
from crawler.strategy.arrays import Flags, Floats, Ints
from crawler.strategy.history import Reading
from crawler.strategy.interfaces import ASIDES
from crawler.strategy.knowledge import Knowledge
from crawler.strategy.matches import whole_total

NEARLY_FULL = 0.8  # of a page or a list; sources leave some hits off
SHORTEST_CUT = 20  # hits: a shorter list that ends on a full page does so by chance
HITS_TO_JUDGE, LITERAL = 100, 0.98
CERTAIN = 0.999
NO_LINK = np.iinfo(np.int64).max


@dataclass(frozen=True, slots=True)
class WordList:
    term: int
    reading: Reading
    holders: int  # known documents whose text holds the word

    @property
    def total(self) -> Total | None:
        return self.reading.total

    @property
    def is_searched(self) -> bool:
        """Whether the site finds documents by this word, once its list is read to the end."""
        return 2 * self.reading.hits >= self.holders

    @property
    def known(self) -> int:
        """Held documents that match."""
        return max(self.reading.hits, self.holders)

    @property
    def unseen(self) -> int:
        """The matches that its total counts beyond those."""
        return max(0, self.total.count - self.known) if self.total else 0


@dataclass(frozen=True, slots=True)
class CutList(WordList):
    past_the_cut: float  # its unseen matches; infinite where no total tells


class Lists:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._earlier: dict[Query, Reading] = {}  # a later round reads few of them again
        self._readings: dict[Query, Reading] = {}
        self.whole: list[WordList] = []  # those of this round that had hits, the latest last
        self.cut: list[CutList] = []
        self.unfinished: list[WordList] = []  # those with hits that are cut off or not read out
        self._read: list[WordList] = []  # to their end, and not cut off
        self.limit: int | None = None  # the return limit, or the length that may be one
        self.fill = 1.0  # how full the pages are that offer another

    @property
    def are_literal(self) -> bool:
        """Whether the site matches just the words that it shows, so that holders are matches."""
        counts = [(each.reading.hits, each.holders) for each in self._read if each.reading.hits]
        hits, holders = np.array(counts).sum(axis=0) if counts else (0, 0)
        return bool(hits >= HITS_TO_JUDGE and holders >= LITERAL * hits)

    def end_round(self) -> None:
        self._earlier = self._latest_readings()

    def judge(self) -> None:
        knowledge, self._readings = self._knowledge, self._latest_readings()
        frequencies, current = knowledge.sample.frequencies, knowledge.history.readings
        self.limit, self.fill = knowledge.paging.limit or self._possible_limit(), self._fill()
        self.whole, self.cut, self.unfinished, self._read = [], [], [], []
        for query, reading in self._readings.items():
            if (term := knowledge.term(query)) is None:
                continue
            each = WordList(term, reading, int(frequencies[term]))
            past_the_cut = self._past_the_cut(each)
            if reading.hits and (past_the_cut or reading.next_page):
                self.unfinished.append(each)
            if past_the_cut is not None:
                self.cut.append(CutList(term, reading, each.holders, past_the_cut))
            elif reading.finished:
                self._read.append(each)
                if current.get(query) is reading and self._ended_by_itself(reading):
                    self.whole.append(each)

    def unreachable(self) -> Floats:
        """For each document, the chance that no list but a cut one would have led to it."""
        sample = self._knowledge.sample
        links = self._shared() & (sample.frequencies < (self.limit or np.inf))
        links[[each.term for each in self.cut]] = False
        tried = {each.term: each.is_searched for each in self._read if links[each.term]}
        leads = np.full(len(links), (sum(tried.values()) + 1) / (len(tried) + 1))
        leads[list(tried)] = list(tried.values())
        misleads = np.log1p(-CERTAIN * leads * links).astype(np.float32)
        return np.where(self._in_whole_parts(), 0.0, np.exp(sample.sums(misleads)))

    def rarest_links(self) -> Ints:
        """The rarest shared term of each document that is in no list which was read in full."""
        sample, links = self._knowledge.sample, self._shared()
        read = np.zeros(len(links), np.float32)
        for each in self._read:
            read[each.term] = links[each.term] = links[each.term] and each.is_searched
        is_open = (sample.sums(read) == 0) & ~self._in_whole_parts()
        documents = np.flatnonzero(is_open & (sample.lengths > 0))
        lengths, size = sample.lengths[documents], len(links)
        ranks = np.where(links, sample.frequencies * size + np.arange(size), NO_LINK)
        rarest = np.minimum.reduceat(ranks[sample.terms_in(documents)], lengths.cumsum() - lengths)
        terms: Ints = rarest[rarest < NO_LINK] % size
        return terms

    def _shared(self) -> Flags:
        """For each term, whether one document that holds it can lead to another."""
        return self._knowledge.sample.plain & (self._knowledge.sample.frequencies > 1)

    def _latest_readings(self) -> dict[Query, Reading]:
        readings = self._knowledge.history.readings.items()
        return self._earlier | {q: r for q, r in readings if r.finished or q not in self._earlier}

    def _possible_limit(self) -> int | None:
        length = self._knowledge.paging.round_end
        return length if length and length >= SHORTEST_CUT else None

    def _fill(self) -> float:
        knowledge = self._knowledge
        sessions = knowledge.history.sessions
        answers = (s.answer for s in sessions if s.ask.purpose not in ASIDES)
        sizes = [len(a.documents) for a in answers if a.documents and a.ending is Ending.MORE]
        return min(1, float(np.mean(sizes)) / knowledge.paging.size) if sizes else 1

    def _past_the_cut(self, each: WordList) -> float | None:
        """How many unseen matches lie past the limit; None if nothing shows that it overflows."""
        reading, limit = each.reading, self.limit
        if not limit or not reading.hits or self._ended_by_itself(reading):
            return None
        if (total := whole_total(self._knowledge, reading)) and total != limit:
            return each.unseen if total > limit else None
        is_full = reading.hits >= (1 - (1 - self.fill) / NEARLY_FULL) * limit
        is_counted_out = each.total and each.total.count >= limit
        return math.inf if is_counted_out or is_full or each.holders >= limit else None

    def _ended_by_itself(self, reading: Reading) -> bool:
        """After a full page, the end may as well be a limit or a passing fault."""
        paging, last = self._knowledge.paging, reading.last_page
        if not last or not reading.finished:
            return False
        hits = len(reading.pages.get(last, ()))
        if last < paging.deepest:
            return 0 < hits < paging.size
        return last == 1 and 0 < hits < NEARLY_FULL * paging.size

    def _in_whole_parts(self) -> Flags:
        """For each document, whether operators or a range brought it in a list that was not cut."""
        knowledge, limit = self._knowledge, self.limit or np.inf
        found = np.zeros(knowledge.sample.seen, np.bool_)
        for query, reading in self._readings.items():
            is_part = query.ranges or query.choices or (" " in (query.text or "") and reading.new)
            if is_part and reading.finished and reading.hits < self.fill * limit:
                found[list(reading.documents())] = True
        return found


def name_of(query: Query) -> str:
    return repr(query.text[:80]) if query.text else "an empty query"
