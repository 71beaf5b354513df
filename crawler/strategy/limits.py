"""A source's page size and return limit, as its answers show them.

`PageLimits` is for searches of prose. It counts pages, since those are read in any order and may
lack some hits. `RegisterLimit` counts hits, since a register's lists are read in order.
"""

from collections import Counter
from collections.abc import Callable
from math import inf

from crawler.limits import NEARLY, is_likely_a_limit, is_whole, may_be_a_limit, may_be_rounded
from crawler.query import Ending, Query, Total
from crawler.strategy.history import QueryProgress, Session
from crawler.strategy.interfaces import ASIDES

# A term with fewer known matches than this share of the return limit can likely be read to its end.
# The rest is room for its unseen matches. benchmarks.calibration and .freshness show a change.
SHARE_OF_LIMIT = 0.85

USUAL_SHARE = 0.1  # a page size counts once this share of the full pages have it
USUAL_PAGE = 10
ENDS_THAT_SHOW_A_LIMIT = 3
LISTS_THAT_SHOW_A_LIMIT = 2  # of one length, the greatest, once one turns out to lack matches
LEAST_LIMIT = 10
REVIEW_GROWTH = 1.05  # in sessions: counting known matches after each would slow a replay


class PageLimits:
    def __init__(self, pinned_limit: int | None, known_matches: Callable[[Query], int]) -> None:
        self._known_matches = known_matches
        self.size = USUAL_PAGE
        self.deepest = 1  # the deepest page that any query is known to have
        self._pinned_limit = pinned_limit
        self._sizes: Counter[int] = Counter()  # of the pages that offered another
        self._longest = 0  # of the pages
        self._most_for_a_word = 0  # hits; a list of everything may have a limit of its own
        self._most_counted = 0  # the highest total for a word
        self._ends = 0  # evidence that no query goes past the deepest page
        self._says_last = False  # whether that page itself says so
        self._longest_lists: dict[Query, int] = {}  # those that ended farthest, with their totals
        self._farthest = (1, 0)  # the deepest page, and the most hits on it
        self._cut_at: int | None = None  # their length, once they are known to have overflowed
        self._highest_total, self._with_highest = 0, set[Query]()
        self._sessions, self._review_due = 0, 0.0

    @property
    def last_page(self) -> int | None:
        """The page at which the return limit cuts a query off; None while no limit has shown."""
        if self._pinned_limit:
            return -(-self._pinned_limit // self.size)
        return self.deepest if self._cut_at or self._ends >= ENDS_THAT_SHOW_A_LIMIT else None

    @property
    def limit(self) -> int | None:
        last = self.last_page
        return self._pinned_limit or self._cut_at or (last and last * self.size)

    @property
    def round_end(self) -> int | None:
        """The length at which the longest list ended, if a limit could lie there."""
        pages, hits = self._farthest
        length = (pages - 1) * self.size + hits
        is_round = length >= LEAST_LIMIT and may_be_a_limit(length, self.size)
        return length if is_round and self._longest_lists else None

    @property
    def count_limit(self) -> int | None:
        """Where the source seems to stop counting: its highest total, if round and given twice."""
        is_round = self._highest_total >= LEAST_LIMIT and may_be_a_limit(self._highest_total)
        return self._highest_total if is_round and len(self._with_highest) > 1 else None

    def next_page(self, progress: QueryProgress) -> int | None:
        """Returns a query's first unread page, unless the return limit hides it."""
        page = progress.next_page
        return page if page and page <= (self.last_page or page) else None

    def is_whole(self, progress: QueryProgress) -> bool:
        """Whether a query was read to its end, and neither a limit nor its total shows more."""
        total, hits = progress.total, progress.hits
        # A total that only equals the hits proves nothing: the site may stop counting there.
        matches = total.count if total and not total.approximate and total.count > hits else None
        may_be_cut = hits >= self._most_for_a_word and may_be_a_limit(hits, self.size)
        cut_at = hits if may_be_cut else self.limit or inf
        return progress.finished and is_whole(hits, matches, cut_at)

    def observe(self, session: Session) -> None:
        if (total := session.answer.total) and total.count >= self._highest_total:
            if total.count > self._highest_total:
                self._highest_total, self._with_highest = total.count, set()
            self._with_highest.add(session.request.query)
        if session.request.purpose in ASIDES or session.answer.ending is Ending.FAILED:
            return
        page, progress, hits = session.request.page, session.progress, len(session.answer.documents)
        more = session.answer.ending is Ending.MORE
        if progress.query.word:
            if more and self.deepest == 1 and total and self._most_counted <= hits < total.count:
                self._ends, self._cut_at = 0, None  # so the totals of one page were true counts
            self._most_for_a_word = max(self._most_for_a_word, progress.hits)
            self._most_counted = max(self._most_counted, total.count if total else 0)
        if hits:
            self._measure(hits, more)
        # Past the end some sources show their last page again, which only the page before reveals.
        before = progress.pages.get(page - 1)
        if hits and page > self.deepest and before and before != session.answer.documents:
            self.deepest, self._ends = page, 0
        if more and page == self.deepest and self._says_last:
            self._ends = 0
        if not more and progress.last_page == self.deepest and self.deepest in progress.pages:
            said, self._says_last = self._says_last, bool(hits)
            evidence = self._evidence(session)
            if not evidence or progress.total == Total(progress.hits):
                self._says_last = said  # a query that may fit shows nothing of how a limit shows
            self._ends += 0 if self.last_page else evidence
        self._note_end(session)
        self._sessions += 1
        if self._sessions >= self._review_due:
            self._review_due = REVIEW_GROWTH * self._sessions
            self._judge_again()

    def _note_end(self, session: Session) -> None:
        progress, says_last = session.progress, session.answer.ending is Ending.LAST
        end = self.deepest, len(progress.pages.get(self.deepest, ()))
        goes_on = session.request.page == self.deepest and session.answer.ending is Ending.MORE
        if end > self._farthest or (goes_on and self._says_last):
            self._farthest, self._longest_lists, self._cut_at = max(end, self._farthest), {}, None
        is_sure = self.deepest > 1 or (says_last and session.request.page == 1)
        if end == self._farthest and progress.last_page == self.deepest and is_sure:
            self._longest_lists[progress.query] = progress.total.count if progress.total else 0

    def _judge_again(self) -> None:
        """Takes the longest lists as cut off, if more documents now hold the word of one."""
        length, lists = self.round_end, self._longest_lists
        if length and self._most_counted > length:  # so a total of that length is a true count
            lists = {query: total for query, total in lists.items() if total != length}
        if length and not self._cut_at and len(lists) >= LISTS_THAT_SHOW_A_LIMIT:
            most = max(*lists.values(), *map(self._known_matches, lists))
            self._cut_at = length if most > length else None

    def _measure(self, hits: int, more: bool) -> None:
        if hits > self._longest and self.deepest == 1:
            self._ends = 0
        self._longest = max(self._longest, hits)
        if more:
            self._sizes[hits] += 1
        if not self._sizes:
            self.size = self._longest
        elif hits != self.size or len(self._sizes) == 1:
            usual = min(USUAL_SHARE * self._sizes.total(), max(self._sizes.values()))
            self.size = max(size for size, pages in self._sizes.items() if pages >= usual)

    def _evidence(self, session: Session) -> int:
        """Returns how strongly a query that ended on the deepest page speaks for a limit there."""
        progress, room = session.progress, self.deepest * self.size
        counted = progress.total.count if progress.total else 0
        is_counted_out = counted == room < self._most_counted
        if is_counted_out or 0 < counted < (room - self.size if self.deepest > 1 else room):
            return 0  # it fits, though more documents hold the word: the site may index less
        if max(counted, self._known_matches(progress.query)) > 1.5 * room:
            # An error or an empty page may be a passing fault, so it takes two of those.
            sure = self._says_last or session.answer.ending is Ending.REPEATED
            return ENDS_THAT_SHOW_A_LIMIT - (self.deepest == 1 or not sure)
        if counted > room:
            return 1
        if self.deepest == 1 and not self._says_last:
            return 0  # a site that always offers a next page does so for a query that fits too
        full = len(progress.pages[self.deepest]) >= 0.8 * self.size
        crowded = session.known > 2 * room  # or else the query may simply match nearly everything
        return int(full and crowded and counted in (0, room))


class RegisterLimit:
    def __init__(self) -> None:
        self.pinned: int | None = None
        self.longest = 0  # the most hits that a query has given
        self._times_longest = 0.0
        self._is_cut = False  # a total was above the longest list
        self._highest_total = 0

    @property
    def limit(self) -> int | None:
        """The return limit, once there is evidence of it."""
        ends = LISTS_THAT_SHOW_A_LIMIT if may_be_a_limit(self.longest) else ENDS_THAT_SHOW_A_LIMIT
        is_shown = self._is_cut or self._times_longest >= ends
        return self.pinned or (self.longest if is_shown and self.longest > 2 else None)

    def observe(self, shown: int, total: Total | None, has_ended: bool) -> None:
        count = total.count if total else 0
        self._highest_total = max(self._highest_total, count)
        if shown > self.longest:
            self.longest, self._times_longest, self._is_cut = shown, 0, False
        if has_ended and shown == self.longest:
            # A list that its own total bears out is weak evidence: few sites stop counting there.
            is_counted = total == Total(shown) and not may_be_rounded(shown)
            self._times_longest += 0.5 if is_counted else 1
            unit = 10 ** (len(str(count)) - 1)  # a total of 80 may have been rounded from 75
            least = NEARLY * count if count % unit else min(NEARLY * count, count - unit / 2)
            self._is_cut |= least > shown + 1

    def count(self, shown: int, total: Total | None) -> int | None:
        """Returns a query's matches, unless its total is a guess or where counting may stop."""
        if total is None or total.approximate or total.count < shown:
            return None
        count = total.count
        if count > self.longest:  # past the return limit, counts stop at such as 1,000 or 2,500
            may_have_stopped = is_likely_a_limit(count)
        else:
            may_have_stopped = may_be_rounded(count) or count == self.limit
        return None if may_have_stopped and count >= self._highest_total > 0 else count

    def is_whole(self, shown: int, total: Total | None) -> bool:
        """Whether a list that has ended holds every match. The longest needs a total for that."""
        count = self.count(shown, total)
        if count is None and total and total.count > 2 * shown:  # even a guess is not so far off
            return False
        return is_whole(shown, count, self.pinned or self.longest or inf, repeats_rows=True)
