"""What the strategy is told, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

from crawler.query import Ending, Query, Total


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
class Brief:
    """The settings of one source that bear on the strategy."""

    selector: str = "adaptive"
    target: float = 0.95
    seed_words: tuple[str, ...] = ()  # best first: the user's, the site's own, its language's
    dictionary: tuple[str, ...] = ()  # the language's words, commonest first; given to baselines
    foreign_words: tuple[str, ...] = ()  # common in other languages; tried before any stop
    pins: Pins = field(default_factory=Pins)
    random_seed: int = 0
    function_words: tuple[str, ...] = ()  # the commonest of its language, commonest first
    given_words: tuple[str, ...] = ()  # the user's seed words: each is sent, as it was typed


@dataclass(frozen=True)
class Ask:
    """One query session to send.

    `page` counts from 1. It follows the query's latest page unless the source can jump.
    `note` is JSON that is stored with the session and comes back with it after a restart.
    """

    query: Query
    page: int = 1
    purpose: str = "harvest"
    note: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Answer:
    """One page of results. Documents are numbered 0, 1, 2... in the order of their first hit."""

    documents: tuple[int, ...]
    total: Total | None
    ending: Ending


class StopReason(StrEnum):
    DIMINISHED = "diminished"
    COMPLETE = "complete"
    BUDGET = "budget"
    STALLED = "stalled"
    BLOCKED = "blocked"


@dataclass(frozen=True)
class Stop:
    reason: StopReason
    detail: str  # for the user, in plain words


@dataclass(frozen=True)
class Estimate:
    """The best estimate of coverage. Each figure is None while it is too early to say."""

    coverage: float | None = None
    low: float | None = None
    high: float | None = None
    method: str | None = None
    size: int | None = None  # the likely number of documents in the source
    model: str | None = None  # M0, Mh, Mr or Mhr
    sessions_left: int | None = None  # roughly how many more query sessions the target takes
    missing: str | None = None  # what kind of document is probably left, in plain words
