"""What the answers so far say about whether the search works. It sends nothing."""

from dataclasses import dataclass

from crawler.harvest.state.sessions import AnsweredSession
from crawler.query import Ending, Query
from crawler.strategy.interfaces import CANARY, DISCOVERY

# Suspect answers in a row before a known query is sent. Late in a healthy crawl such runs are
# common, so each false alarm raises it, as far as still blocks a broken site within 25 sessions.
FIRST_PATIENCE, MOST_PATIENCE = 8, 16
KNOWN_QUERIES = 3
CHOSEN_AMONG = 40  # the round's first queries, which are its largest
LEAST_TOTAL = 20  # a smaller one falls by 15% with three deletions
SHRUNK = 0.85
SHRUNK_ROUGHLY = 0.7  # for a total that the site itself calls an estimate


@dataclass(frozen=True)
class KnownQuery:
    """A query that has had hits."""

    query: Query
    documents: tuple[int, ...]


class SuspectAnswers:
    """The latest answers that a broken site would also give: none, or the same for every query."""

    def __init__(self) -> None:
        self.sessions: list[AnsweredSession] = []
        self._latest_page: tuple[int, ...] = ()  # a first page, which a broken site may repeat
        self._patience = FIRST_PATIENCE
        self._first: KnownQuery | None = None
        self._latest: list[KnownQuery] = []  # each of another query

    @property
    def need_checking(self) -> bool:
        return len(self.sessions) >= self._patience

    def observe(self, session: AnsweredSession) -> None:
        request, documents = session.request, session.answer.documents
        if session.answer.ending is Ending.FAILED:
            return
        adds_nothing = request.page > 1 and self.sessions and not session.new
        if request.purpose == CANARY and self._shows_health(request.query, documents):
            self._patience = min(MOST_PATIENCE, self._patience + 2 * self.need_checking)
            self.sessions.clear()
        elif not documents or documents == self._latest_page or adds_nothing:
            self.sessions.append(session)
        else:
            self.sessions.clear()
            if request.page == 1:
                self._latest_page = documents
                others = [each for each in self._latest if each.query != request.query]
                self._latest = [KnownQuery(request.query, documents), *others][: KNOWN_QUERIES - 1]
                self._first = self._first or self._latest[0]

    def known_queries(self) -> list[KnownQuery]:
        """Those to send in turn. One whose answer is the repeated page could not expose it."""
        known = [*self._latest, self._first] if self._first else []
        telling = [
            each
            for each in known
            if each.documents != self._latest_page and each.query != known[0].query
        ] or known
        return (telling * KNOWN_QUERIES)[:KNOWN_QUERIES]

    def _shows_health(self, query: Query, documents: tuple[int, ...]) -> bool:
        if documents != self._latest_page:
            return bool(documents)
        return KnownQuery(query, documents) in self.known_queries()


class IndexShrinkCheck:
    """The largest query of a round's beginning, to be sent again at its end.

    A site that loses part of its index still answers well, and the rest would soon look complete.
    """

    def __init__(self, round_number: int) -> None:
        self.round = round_number
        self.query: Query | None = None
        self.has_shrunk = False  # at any time in this round
        self.is_current = False  # the latest session measured it
        self._first_total = self._latest_total = 0
        self._queries, self._least_share = 0, SHRUNK

    def evidence(self) -> str | None:
        """None unless the index is short now."""
        if not self.query or self._latest_total >= self._least_share * self._first_total:
            return None
        return (
            f"the site now counts {self._latest_total:,} matches for {self.query.text!r}, "
            f"down from {self._first_total:,}"
        )

    def observe(self, session: AnsweredSession) -> None:
        request, total = session.request, session.answer.total
        self.is_current = False
        if request.page > 1 or total is None or not session.answer.documents:
            return
        if request.query == self.query:
            self._latest_total, self.is_current = total.count, True
            self.has_shrunk |= self.evidence() is not None
        elif self._queries < CHOSEN_AMONG and request.purpose != DISCOVERY:
            self._queries += 1
            if total.count > max(self._first_total, LEAST_TOTAL):
                self.query = request.query
                self._least_share = SHRUNK_ROUGHLY if total.approximate else SHRUNK
                self._first_total = self._latest_total = total.count


class AnswerEvidence:
    """Both of the above. It must see every answered session, the replayed ones included."""

    def __init__(self) -> None:
        self.suspects = SuspectAnswers()
        self.deepest_page = 1  # that has had hits
        self._index = IndexShrinkCheck(1)

    def observe(self, session: AnsweredSession) -> None:
        if session.request.query.is_listing:
            return  # it says nothing of the search
        self.suspects.observe(session)
        if session.answer.documents:
            self.deepest_page = max(self.deepest_page, session.request.page)
        self.index_in(session.round).observe(session)

    def index_in(self, round_number: int) -> IndexShrinkCheck:
        if self._index.round != round_number:
            self._index = IndexShrinkCheck(round_number)
        return self._index


class EmptyPages:
    """Whether an empty page, where one with hits was offered, is worth asking for again.

    Some sites drop a page now and then, and others lead on to empty pages as a matter of course.
    """

    TRUSTED_AFTER = 4
    SPOT_CHECK = 12

    def __init__(self) -> None:
        self._seen = self._confirmed = self._false = 0

    def retries(self) -> int:
        self._seen += 1
        if self._false and self._confirmed <= self.TRUSTED_AFTER * self._false:
            return 2
        return int(self._confirmed < self.TRUSTED_AFTER or self._seen % self.SPOT_CHECK == 0)

    def learn(self, was_false: bool) -> None:
        self._false += was_false
        self._confirmed += not was_false
