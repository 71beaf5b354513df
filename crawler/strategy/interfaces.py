"""What a harvest knows of a strategy: its methods, and the values that pass between the two."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from crawler.omissions import Omission
from crawler.query import Controls, Ending, Query, Total
from crawler.strategy.vocabulary import DocumentTerms

DEFAULT_SELECTOR = "adaptive"

# Why a page is requested. A strategy may add purposes of its own.
HARVEST = "harvest"  # for new documents
PROBE, SCOUT = "probe", "scout"  # to try an operator, or a word of another language
CHECK = "check"  # to see that a list of everything leaves nothing out
REVISIT = "revisit"  # to bring a known record back
ORDER_TRIAL = "order"  # to see whether the newest documents come first
LISTING = "listing"  # to read the source's own list of its documents
DISCOVERY = "discovery"  # while the source was opened
CANARY = "canary"  # to see that the site still works
RESTART = "restart"  # on the way back to a page whose cursor has expired
RECHECK = "recheck"  # to see whether a page comes back the same
ASIDES = frozenset({DISCOVERY, CANARY, RESTART, RECHECK})  # these do not move a query on

# What the low end of a range may leave unseen at the ending, over what the target allows. Once no
# query pays, more work would hardly narrow the range. benchmarks.calibration shows a change.
MOST_LEFT = 1.5
LEAST_ROUND = 300  # query sessions that a refresh may take, however small the source
BY_DATE = "by date"  # in the note of an order's trial whose dates fall from hit to hit


@dataclass(frozen=True)
class Pins:
    """What the user says that the source can do. None: find out. False: never use it."""

    and_: str | Literal[False] | None = None  # how to write it, such as "{a} AND {b}"
    or_: str | Literal[False] | None = None  # such as "{a} OR {b}"
    not_: str | Literal[False] | None = None  # such as "{a} -{b}"
    list_all: str | Literal[False] | None = None  # the query that lists everything, such as "*"
    max_terms: int | None = None
    max_characters: int | None = None
    return_limit: int | None = None
    split_by_select: bool = True


@dataclass(frozen=True)
class StrategySettings:
    """The settings of one source that bear on the strategy."""

    selector: str = DEFAULT_SELECTOR
    target: float = 0.95
    seed_words: tuple[str, ...] = ()  # best first: the user's, the site's own, its language's
    # The language's words, commonest first. They are many, and few harvests ask for them.
    dictionary: Callable[[], Sequence[str]] = tuple
    foreign_words: tuple[str, ...] = ()  # common in other languages; tried before any stop
    pins: Pins = field(default_factory=Pins)
    random_seed: int = 0
    function_words: tuple[str, ...] = ()  # the commonest of its language, commonest first
    given_words: tuple[str, ...] = ()  # the user's seed words: each is sent, as it was typed
    round_sessions: int = LEAST_ROUND  # that a refresh is sure to be allowed

    @property
    def is_baseline(self) -> bool:
        """Whether the selector is one of the paper's, which is measured on its own."""
        return self.selector != DEFAULT_SELECTOR


@dataclass(frozen=True)
class PageRequest:
    """One query session to send.

    `page` counts from 1. It follows the query's latest page unless the source can jump.
    `note` is JSON that is stored with the session and comes back with it after a restart.
    """

    query: Query
    page: int = 1
    purpose: str = "harvest"
    note: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class PageAnswer:
    """One page of results. Documents are numbered 0, 1, 2... in the order of their first hit."""

    documents: tuple[int, ...]
    total: Total | None
    ending: Ending


@dataclass(frozen=True)
class Unseen:
    """How many documents no query has hit."""

    fewest: float = 0
    likely: float = 0
    most: float = 0
    method: str = ""  # by which that was judged, in plain words
    is_proof: bool = False  # the source's own totals or list show it

    @property
    def numbers(self) -> tuple[float, float, float]:
        return self.fewest, self.likely, self.most

    @property
    def is_none(self) -> bool:
        """Whether it is proven that there is none."""
        return self.is_proof and not self.most

    def share_beside(self, found: int) -> float:
        """Returns the share that so many documents are of themselves and the likely unseen."""
        return found / (found + self.likely) if self.likely else 1

    def __add__(self, other: "Unseen") -> "Unseen":
        return Unseen(
            self.fewest + other.fewest, self.likely + other.likely, self.most + other.most
        )

    def at_least(self, owed: float) -> "Unseen":
        return Unseen(max(owed, self.fewest), max(owed, self.likely), max(owed, self.most))

    def less(self, found: int) -> "Unseen":
        return (self + Unseen(-found, -found, -found)).at_least(0)


@dataclass(frozen=True)
class NewDocuments:
    """What a refresh has found of the documents that the source has published since."""

    found: int  # less those that were there before, and were missed
    share: float | None = None  # of all the new ones; with none found, the chance of finding one
    method: str = ""  # by which that was judged, in plain words

    def reaches(self, target: float) -> bool:
        """Whether the share does, or so few are new that most likely none is left."""
        share = self.share or 0
        return share >= target or (self.found + 1) * (1 - share) < share / 2


@dataclass(frozen=True)
class Estimate:
    """How much of the source is found. Each share is None while `unseen` is."""

    seen: int = 0
    unseen: Unseen | None = None  # None while it is too early to say, or something refutes it
    model: str | None = None  # M0, Mh, Mr or Mhr
    sessions_left: int | None = None  # roughly how many more query sessions the target takes
    missing: str | None = None  # what kind of document is probably left, in plain words
    omissions: tuple[Omission, ...] = ()
    counts_failures: bool = False  # `unseen` includes all that lies behind the pages that failed
    new: NewDocuments | None = None  # in a later round, if the strategy tells them apart

    @property
    def coverage(self) -> float | None:
        return self._share(self.unseen.likely) if self.unseen else None

    @property
    def low(self) -> float | None:
        return self._share(self.unseen.most) if self.unseen else None

    @property
    def high(self) -> float | None:
        return self._share(self.unseen.fewest) if self.unseen else None

    @property
    def method(self) -> str | None:
        return self.unseen.method if self.unseen else None

    @property
    def size(self) -> int | None:
        """The likely number of documents in the source."""
        return round(self.seen + self.unseen.likely) if self.unseen else None

    def reaches(self, target: float, likely: float = 1, most: float = MOST_LEFT) -> bool:
        """Whether the figure and its low end leave at most so many times what the target allows."""
        if self.coverage is None or self.low is None:
            return False
        return 1 - self.coverage <= likely * (1 - target) and 1 - self.low <= most * (1 - target)

    def _share(self, unseen: float) -> float:
        return self.seen / (self.seen + unseen) if unseen else 1.0


@dataclass(frozen=True)
class NoRequest:
    """Why a strategy asks for nothing more. Whether that is "done" is for `ending.py` to say."""

    cause: str  # for the user, in plain words
    omissions: tuple[Omission, ...] = ()  # that it leaves by giving up now


@dataclass(frozen=True)
class IndexLoss:
    """A strategy's evidence that the site has stopped returning documents in this round."""

    evidence: str | None = None  # in plain words, for as long as they have not come back
    proofs: Sequence[PageRequest] = ()  # the pages that showed it, and would show them back


class RecordSearch(Protocol):
    """Queries that bring known records back, since one with no page cannot be fetched again."""

    @property
    def vanished(self) -> Sequence[int]:
        """The records that the site should have returned so far, and did not."""

    def requests_for(self, document: int) -> Iterator[PageRequest]:
        """Each must be answered and observed before the next is taken."""


class Strategy(Protocol):
    """Chooses queries and estimates what is unseen, with no network, database or clock.

    All its lasting state comes from `observe`, `learn` and `new_round`. A harvest resumes by
    calling them again as it did before, so what a choice must remember goes in its request's note.
    """

    target: float  # the least coverage at which to stop; raised where fetches fail

    @property
    def controls(self) -> Controls:
        """What the source offers beside its search box. It may learn more as it goes."""

    @controls.setter
    def controls(self, controls: Controls) -> None: ...

    @property
    def probing(self) -> bool:
        """Whether it is still finding out what the source can do."""

    def next_move(self) -> PageRequest | NoRequest:
        """A request may never be answered, and further answers may overturn a `NoRequest`."""

    def observe(self, request: PageRequest, answer: PageAnswer) -> None:
        """Sees every query session, also those that it did not ask for."""

    def learn(self, document: int, terms: DocumentTerms, partial: bool) -> None:
        """A document's terms, once they are known. `partial`: they are those of a snippet."""

    def new_round(self) -> None:
        """Searches a finished source again, for what it has published since."""

    def estimate(self) -> Estimate: ...

    def findings(self) -> dict[str, Any]:
        """What it has learned of the source, as JSON with readable keys."""

    def index_loss(self) -> IndexLoss: ...

    def search_for_records(self, documents: Sequence[int]) -> RecordSearch: ...

    def requests_for_words(self, words: Iterable[str]) -> list[PageRequest]:
        """The few searches that are likeliest to show a document with these words at once."""


@runtime_checkable
class ChangeLister(Protocol):
    """A strategy whose source can say what has changed."""

    @property
    def lists_changes(self) -> bool:
        """Whether it did in this round, so that the records which were not hit are as they were."""


@runtime_checkable
class EntryLearner(Protocol):
    """A strategy that goes by the columns of hits."""

    def learn_entry(self, document: int, fields: Mapping[str, Any]) -> None:
        """Called for each document before the next move after its first hit."""
