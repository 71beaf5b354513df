"""Compares what a search finds under different values of one control."""

from collections import Counter
from dataclasses import dataclass, replace

from crawler.errors import Blocked, Disallowed
from crawler.messages import Request
from crawler.query import Choice, Query, Total
from crawler.reading.forms import Filter
from crawler.reading.listing import Listing, Verdict
from crawler.reading.terms import split_words
from crawler.search.discovery.filters import Values, with_values
from crawler.search.discovery.layout import has_more
from crawler.search.discovery.trials import TrialSearches
from crawler.search.searching.hits import hits_of
from crawler.search.searching.sender import Exchange
from crawler.source import Hit

MOST_PAGES = 4  # read to count the matches, where no total is stated
HITS_LOOKED_UP = 2  # one document may belong to two options
MOST_TITLE_WORDS = 6  # enough to single out a document, and few enough for any search box
ROUGH = 1.1  # how far apart two approximate totals of the same matches may be
ROUND = 50  # a count that stops at a limit is a multiple of this


@dataclass(frozen=True)
class Found:
    """What one search found."""

    values: Values
    hits: tuple[Hit, ...] = ()
    total: Total | None = None
    complete: bool = False  # the hits are all that it lists
    answered: bool = False  # with hits or "nothing found"

    @property
    def count(self) -> int:
        return self.total.count if self.total else len(self.hits)

    @property
    def is_counted(self) -> bool:
        """Whether one more match would show."""
        return bool(self.total or self.complete) and self.count % ROUND != 0

    def exceeds(self, other: "Found") -> bool:
        margin = ROUGH if other.total and other.total.approximate else 1
        return bool(other.total or other.complete) and self.count > margin * other.count

    def has(self, hit: Hit) -> bool:
        """Links may echo the control's value, so a title that no other hit has will do too."""
        same_title = sum(own.title == hit.title for own in self.hits)
        unique = same_title == 1 and len({own.title for own in self.hits}) == len(self.hits)
        return (unique and bool(hit.title)) or any(own.key == hit.key for own in self.hits)

    def is_like(self, other: "Found") -> bool:
        return self.count == other.count and all(map(self.has, other.hits))


class FilterComparer:
    def __init__(self, trials: TrialSearches) -> None:
        self._trials = trials
        self._known: dict[tuple[str, str | None], Found] = {}  # by the request's URL and body
        self.sent: list[Exchange] = []

    async def search(
        self, text: str, control: Filter, values: Values, most_pages: int = MOST_PAGES
    ) -> Found:
        trials, query = self._trials, Query(text, choices=(Choice(control.name, ",".join(values)),))
        first = trials.first_page(Query(text))
        if values != control.chosen:
            first = with_values(first, control, values, trials.profile.template.charset)
        if (known := self._known.get((first.url, first.body))) is None:
            known = self._known[first.url, first.body] = await self._read(query, first, most_pages)
        return replace(known, values=values)

    async def holds_all_of(self, control: Filter, wide: Found, part: Found) -> bool | None:
        """Whether documents seen under one value are found under the other. None: cannot tell."""
        if part.exceeds(wide):
            return False
        unseen = [hit for hit in part.hits if not wide.has(hit)]
        answers = [await self._finds(control, wide, part, hit) for hit in unseen[:HITS_LOOKED_UP]]
        if False in answers:
            return False
        return True if any(answers) or len(unseen) < len(part.hits) else None

    def set_aside(self, exchange: Exchange, query: Query) -> None:
        """It counts as a query session. Its hits may be of another part, or under other links."""
        self.sent.append(replace(exchange, query=query, listing=Listing(Verdict.REJECTED)))

    async def _finds(self, control: Filter, wide: Found, part: Found, hit: Hit) -> bool | None:
        title = " ".join(split_words(hit.title)[:MOST_TITLE_WORDS])
        own = set(words_of(hit))
        rare = [word for word in rare_words(part.hits + wide.hits, 1) if word in own]
        for text in filter(None, dict.fromkeys([title, *rare[:2]])):
            there = await self.search(text, control, wide.values, 1)
            if there.has(hit):
                return True
            if there.complete and (await self.search(text, control, part.values, 1)).has(hit):
                return False
        return None

    async def _read(self, query: Query, first: Request, most_pages: int) -> Found:
        found, request = Found(()), first
        for number in range(1, most_pages + 1):
            exchange = await self._send(query, number, request)
            if exchange is None or exchange.listing.verdict not in (Verdict.HITS, Verdict.NOTHING):
                break
            listing = exchange.listing
            hits = found.hits + hits_of(listing.entries, self._trials.profile.identity)
            found = Found((), hits, listing.total, not has_more(exchange), answered=True)
            following = self._trials.pager.following(exchange)
            if found.complete or found.total or following is None:
                break
            request = following
        return found

    async def _send(self, query: Query, number: int, request: Request) -> Exchange | None:
        """None for a value that is closed to us."""
        before = len(self._trials.sent)
        try:
            return await self._trials.attempt(query, number, request, followed=number > 1)
        except Blocked as blocked:
            if isinstance(blocked, Disallowed) or (
                blocked.response and blocked.response.status == 401
            ):
                return None
            raise
        finally:
            if len(self._trials.sent) > before:
                self.set_aside(self._trials.sent.pop(), query)


def words_of(hit: Hit) -> list[str]:
    """Less the ends of its snippet, which may be cut."""
    return [*split_words(hit.title), *split_words(hit.text)[1:-1]]


def rare_words(hits: tuple[Hit, ...], in_hits: int) -> list[str]:
    """Those that so many of the hits have, the longest first."""
    counts = Counter(word for hit in hits for word in dict.fromkeys(words_of(hit)))
    return sorted((word for word in counts if counts[word] == in_hits), key=len, reverse=True)
