"""Chooses a later round's queries, by the new documents that each should find for its cost."""

import math

import numpy as np

from crawler.query import Query
from crawler.strategy.arrays import Floats, largest
from crawler.strategy.history import QueryProgress, Session
from crawler.strategy.interfaces import ORDER_TRIAL, PageRequest
from crawler.strategy.limits import SHARE_OF_LIMIT
from crawler.strategy.refresh.audit import SPOT_CHECK
from crawler.strategy.refresh.best_matches import BEST_MATCHES, RankedPages
from crawler.strategy.refresh.cover import Cover
from crawler.strategy.refresh.earlier import NEARLY_ALL, Earlier
from crawler.strategy.refresh.evidence import GROWTH, LONGEST, NEWEST, SWEEP, WORDS, RoundEvidence
from crawler.strategy.refresh.orders import Order
from crawler.strategy.stats import EVERYDAY, SourceStats

PURPOSES = frozenset({ORDER_TRIAL, NEWEST, GROWTH, SWEEP, BEST_MATCHES, SPOT_CHECK})
# What may stay uncovered, over what the target allows. In order a word costs one page, so there is
# room for a round's few new documents to be unlike the known ones by chance.
LEFT_IN_ORDER, LEFT_IF_DEAR, LEFT = 0.2, 0.45, 0.8
CHEAP_ROUND = 30  # sessions besides those that new documents fill; most prose is covered by then
LARGE_TOTALS = 8  # each costs a session, and several even out the subjects of single terms
SPARE = "spare"  # in the note of a word that covers no further document which words are chosen by
MOST_SPARE = 100
LEAST_GAIN = 1  # documents
LITTLE = 0.001  # of the documents: once the target is reached, a word must cover more
LUCK = 10  # documents; with 1, benchmarks.freshness finds a twentieth fewer
RARE = 20  # documents
REPEATED = 0.5  # the worth of a word that the last round swept; with 1, four rounds find 4% fewer
MOST_JOINED = 30  # words: 10 to 30 cover most sources


class NewDocumentSearch:
    """Reads common words newest first where the site allows that, and rarer ones whole if not."""

    def __init__(self, stats: SourceStats, earlier: Earlier) -> None:
        self._stats, self._earlier = stats, earlier
        self._evidence = RoundEvidence(stats, earlier)
        self._latest: dict[str, Session] = {}  # by purpose
        self._tried: dict[str, set[int]] = {NEWEST: set(), SWEEP: set()}  # terms
        self._next_pages: RankedPages | None = None
        self._spare = {NEWEST: 0, SWEEP: 0}
        self._later_pages = self._later_pages_read = 0.0  # of the lists that were swept
        terms = [term for term in map(stats.term, earlier.totals) if term is not None]
        totals = [earlier.totals[stats.query(term)][0] for term in terms]
        self._counted = np.array(terms, np.int64)  # these have an earlier total
        self._large = self._counted[largest(np.array(totals, float), LARGE_TOTALS)]

    @property
    def evidence(self) -> RoundEvidence:
        self._evidence.update()
        return self._evidence

    def observe(self, session: Session) -> None:
        request = session.request
        self._evidence.observe(session)
        if self._next_pages and (term := self._stats.term(request.query)) is not None:
            self._next_pages.turn(term)
        if request.purpose in self._tried:
            self._latest[request.purpose] = session
            words, ids = request.note.get(WORDS) or [request.query.text], self._stats.vocabulary.ids
            self._tried[request.purpose].update(ids[word] for word in words if word in ids)
            self._spare[request.purpose] += SPARE in request.note
        if request.purpose == SWEEP and request.page > 1:
            self._later_pages_read += 1
        elif request.purpose == SWEEP and (total := session.answer.total):
            pages = min(total.count, self._evidence.longest) / self._stats.paging.size
            self._later_pages += max(0, math.ceil(pages) - 1)

    def quick_request(self) -> PageRequest | None:
        """Returns the next of the few requests that may be all that a round needs."""
        return self.evidence.trial or self._in_order() or self._large_total()

    @property
    def is_quick(self) -> bool:
        """Whether those have shown an order to trust, or that the totals have not risen."""
        growth = self.evidence.growth
        return self.evidence.trusts_order or (growth.is_found and not growth.added)

    def further_request(self) -> PageRequest | None:
        return self._top_of_list() or self._sweep() or self._audit()

    def _has_found(self, left: float) -> bool:
        allowed = left * (1 - self._stats.settings.target)
        return 1 - (self.evidence.new_documents().share or 0) <= allowed

    def _in_order(self) -> PageRequest | None:
        evidence, stats = self.evidence, self._stats
        if not (order := evidence.order_of_words) or self._earlier.is_out_of_order:
            return None
        latest = self._latest.get(NEWEST)
        is_open = latest and latest.request.query not in evidence.covered_in_order
        if latest and is_open and (page := evidence.orders.next_page(order, latest.request.query)):
            return PageRequest(latest.request.query, page, NEWEST)
        if request := self._top_of_list():
            return request
        cover = evidence.by_order
        filled = evidence.new_documents().found / stats.paging.size
        is_dear = len(stats.history.sessions) - filled > CHEAP_ROUND
        left = LEFT_IF_DEAR if is_dear else LEFT_IN_ORDER
        is_covered = 1 - cover.least_share <= left * (1 - stats.settings.target)
        if is_covered and (self._has_found(1) or not evidence.trusts_order):
            return None
        matches = stats.sample.frequencies[: cover.terms] * self._earlier.matches_per_holder
        recent = matches * self._recent_share()
        room = SHARE_OF_LIMIT * (stats.paging.limit or math.inf)
        worth = evidence.chances.of_terms() * ((matches if order.from_end else recent) <= room)
        worth /= 1 + order.from_end + recent / stats.paging.size
        # A word that few documents share is unlikely to be in a new one, whichever those are.
        worth *= (matches >= 2) * matches / (matches + RARE)
        worth[stats.sent[: cover.terms]] = worth[list(self._tried[NEWEST])] = 0
        worth[list(evidence.other_forms)] = 0
        if (term := _best(cover, worth)) is None:
            return None
        note = _note(cover, term)
        is_enough = 1 - cover.share <= LEFT * (1 - stats.settings.target)
        adds_little = cover.gains()[term] < max(2 * LEAST_GAIN, LITTLE * stats.known_at_start)
        if (is_enough and adds_little) or self._spare[NEWEST] >= MOST_SPARE:
            return None
        request = PageRequest(order.query(stats.query(term)), 1, NEWEST, note)
        if request.query in evidence.requests:  # the trial has read it
            self._tried[NEWEST].add(term)
            return self._in_order()
        return self._joined(order, worth) or request

    def _recent_share(self) -> float:
        """Returns the share of a list that must be read in order, as of the lists so far."""
        evidence, recent, matches = self.evidence, 0, 0
        for query, head in evidence.heads.items():
            if holders := self._stats.known_matches(Query(query.text)):
                hits = self._stats.history.progress[query].hits if query.ranges else len(head)
                is_over = query in evidence.covered_in_order or query in evidence.covered
                recent, matches = recent + (hits if is_over else 2 * hits), matches + holders
        return recent / max(1, matches * self._earlier.matches_per_holder)

    def _joined(self, order: Order, worth: Floats) -> PageRequest | None:
        """Returns one list for many words, unless such a list was cut off before."""
        stats, evidence = self._stats, self.evidence
        joined = [query for query, first in evidence.requests.items() if WORDS in first.note]
        if not stats.dialect.or_ or order.from_end or set(joined) - {*evidence.covered_in_order}:
            return None
        cover, chances, query = evidence.by_order.copy(), evidence.chances.of_terms(), None
        words: list[str] = []
        # Among others, a common word that the site ignores would not show as such.
        is_common = stats.sample.frequencies[: cover.terms] > EVERYDAY * stats.sample.seen
        worth = chances * (worth > 0) * ((chances == 1) | ~is_common) * (chances >= NEARLY_ALL)
        while len(words) < MOST_JOINED and (term := _best(cover, worth)) is not None:
            words.append(stats.vocabulary.words[term])
            if cover.gains()[term] < LEAST_GAIN or not (longer := stats.dialect.any_of(words)):
                words.pop()
                break
            cover.add(cover.holders(term), chances[term])
            query, worth[term] = longer, 0
        if query is None or len(words) < 2:
            return None
        return PageRequest(order.query(query), 1, NEWEST, {WORDS: words})

    def _large_total(self) -> PageRequest | None:
        if self.evidence.trusts_order and self._has_found(1):
            return None
        queries = map(self._stats.query, self._large.tolist())
        unsent = (query for query in queries if query not in self.evidence.requests)
        return next((PageRequest(query, 1, GROWTH) for query in unsent), None)

    def _top_of_list(self) -> PageRequest | None:
        """A list that is not known to hold everything still shows new documents in any words."""
        return self.evidence.blank.request(self.evidence.order_of_words, GROWTH)

    def _sweep(self) -> PageRequest | None:
        evidence, stats, latest = self.evidence, self._stats, self._latest.get(SWEEP)
        if latest and (page := self._page_to_sweep(latest.progress)):
            return PageRequest(latest.request.query, page, SWEEP)
        if (
            self._has_found(1 if evidence.trusts_order else LEFT)
            or self._spare[SWEEP] >= MOST_SPARE
        ):
            return None
        cover, size = evidence.cover, stats.paging.size
        matches = stats.sample.frequencies[: cover.terms] * self._earlier.matches_per_holder
        read = min(1, (self._later_pages_read + size) / (self._later_pages + size))
        costs = 1.0 + read * (matches // size)
        costs[(matches > SHARE_OF_LIMIT * evidence.longest) | (matches < 2)] = np.inf
        if evidence.growth.is_found:  # so are those of other totals, most likely
            costs[self._counted] = 1
        worth = self._unread_worth() / costs
        worth[list(self._tried[SWEEP])] = 0
        single_page, to_beat = self._best_page(cover)
        while (term := _best(cover, worth)) is not None:
            if _score(cover.gains()[term], worth[term]) < to_beat:
                break
            query, worth[term] = stats.query(term), 0
            progress = stats.history.progress.get(query) if query in evidence.requests else None
            if page := self._page_to_sweep(progress) if progress else 1:
                return PageRequest(query, page, SWEEP, _note(cover, term))
            self._tried[SWEEP].add(term)
        return single_page

    def _unread_worth(self) -> Floats:
        """Other words cover the known documents as well, and find new ones that these did not."""
        worth = self.evidence.chances.of_terms()
        swept = self._earlier.swept[: len(worth)]
        worth[: len(swept)] *= REPEATED**swept
        return worth

    def _best_page(self, cover: Cover) -> tuple[PageRequest | None, float]:
        """Returns the best single page and its score, where it is known what each page holds."""
        if not self._earlier.ranks_by_relevance:
            return None, 0
        pages = self._next_pages = self._next_pages or RankedPages(self._stats, cover.terms)
        gains = pages.gains(cover)
        scores = _score(gains, self._unread_worth()[pages.terms])
        for row in largest(scores * (gains >= LEAST_GAIN), 1).tolist():
            term = int(pages.terms[row])
            if gains[row] >= LEAST_GAIN and scores[row] and (page := pages.page(term)):
                return PageRequest(self._stats.query(term), page, BEST_MATCHES), scores[row]
        return None, 0

    def _page_to_sweep(self, progress: QueryProgress) -> int | None:
        """The last pages come first, since new documents often stand there and seldom go first."""
        evidence, paging = self.evidence, self._stats.paging
        if (page := paging.next_page(progress)) is None or page > 2 * LONGEST:
            return None
        total = self._earlier.exact_total(self._stats, progress)
        if progress.query in evidence.covered or (total or 0) > evidence.longest:
            return None
        last = math.ceil(total / paging.size) if total and self._stats.controls.can_jump else 0
        pages = range(min(last, progress.last_page or last), page, -1)
        return next((each for each in pages if each not in progress.pages), page)

    def _audit(self) -> PageRequest | None:
        evidence = self.evidence
        is_only_check = evidence.trusts_order and not evidence.growth.is_found
        new = evidence.new_documents().found if is_only_check else None
        return evidence.audit.propose(new, evidence.chances.of_terms())


def _note(cover: Cover, term: int) -> dict[str, bool]:
    return {SPARE: True} if cover.gains()[term] < LEAST_GAIN else {}


def _score(gains: Floats, worth: Floats) -> Floats:
    """Returns gains for their cost. A small gain is largely luck, which new documents lack."""
    return gains * gains / (gains + LUCK) * worth


def _best(cover: Cover, worth: Floats) -> int | None:
    scores = _score(cover.gains(), worth)
    return int(np.argmax(scores)) if len(scores) and scores.max() > 1e-15 else None
