"""What a site says to a search: the text that its answer has and its empty form lacks.

The words are never understood. A demand is met when a change makes them go away.
"""

import re
from dataclasses import dataclass, field, replace
from datetime import date

from crawler.messages import Response
from crawler.reading.data import format_of
from crawler.reading.forms.demands import read_lines
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery.layout import NONSENSE, learn_layout
from crawler.search.discovery.trials import TrialSearches
from crawler.search.searching.sender import Exchange

_FIGURES = re.compile(r"\d[\d,./-]*")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
LEAST_WORDS = 8  # characters; fewer could stand on any page


@dataclass(frozen=True)
class Message:
    """Two are equal if they differ only in figures, and in what was typed."""

    status: int
    pieces: tuple[str, ...]
    lines: tuple[str, ...] = field(compare=False)

    @property
    def words(self) -> str | None:
        """Its longest fixed piece, by which it can be known again."""
        longest = max(self.pieces, key=len, default="")
        return longest if len(longest) >= LEAST_WORDS else None

    def first_year(self, asked: int) -> int:
        """Returns the later year that it names, as a site does whose records begin then, or 0."""
        named = map(int, _YEAR.findall(" ".join(self.lines)))
        return min((year for year in named if asked < year < date.today().year), default=0)

    def less(self, other: "Message") -> "Message":
        return replace(self, pieces=tuple(p for p in self.pieces if p not in other.pieces))


@dataclass(frozen=True)
class Messages:
    """Reads them in the answers to one form."""

    empty_form: frozenset[str] = frozenset()

    @classmethod
    async def beyond(cls, page: Response | None) -> "Messages":
        return cls(frozenset(await sandboxed(read_lines, page) if page else ()))

    async def of(self, exchange: Exchange) -> Message:
        response, typed = exchange.response, exchange.query.text
        if response.status and format_of(response) == "html":
            shown = await sandboxed(read_lines, response)
        else:
            shown = tuple(exchange.listing.message.splitlines())
        lines = tuple(line for line in shown if line not in self.empty_form)
        varying = re.compile(f"(?i){re.escape(typed or NONSENSE)}|{_FIGURES.pattern}")
        pieces = (piece.strip() for line in lines for piece in varying.split(line))
        return Message(response.status, tuple(filter(None, pieces)), lines)


def note_refusal(trials: TrialSearches, message: Message) -> None:
    """Keeps an answer with these words from being taken for "nothing found"."""
    if message.words and message.pieces not in trials.profile.refusals:
        trials.profile.refusals.append(message.pieces)


def take_as_nothing(trials: TrialSearches, exchange: Exchange) -> None:
    """Makes it the search by which a layout learns what "nothing found" looks like."""

    def marked(each: Exchange) -> Exchange:
        if each.request == exchange.request:
            return replace(each, query=replace(each.query, text=NONSENSE))
        is_former = each.query.text == NONSENSE
        return replace(each, query=replace(each.query, text="")) if is_former else each

    trials.sent[:] = map(marked, trials.sent)


async def has_hits(trials: TrialSearches) -> bool:
    """Returns whether the latest search has, and learns the layout from it if there is none."""
    if trials.profile.layout is None and trials.sent[-1].response.status == 200:
        await learn_layout(trials)
    return bool(trials.sent[-1].listing.entries)
