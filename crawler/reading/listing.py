"""What one response to a search holds, whatever its format."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from crawler.errors import Refused
from crawler.messages import Request, Response
from crawler.query import Total
from crawler.source import FileLink

MAX_HITS = 20_000  # on one page

_CUT_SHORT = re.compile(r"(…|\.\.\.)[\])]?\s*$|^\s*(…|\.\.\.)")


class Verdict(StrEnum):
    HITS = "hits"
    NOTHING = "nothing"  # a recognised "nothing found"
    REJECTED = "rejected"  # an error that blames the query
    CHALLENGE = "challenge"
    SIGN_IN = "sign in"
    TERMS = "terms"  # the page asks its visitor to accept them
    SCRIPTED = "scripted"  # the page is built by JavaScript
    UNKNOWN = "unknown"


BLOCK_PAGES = (Verdict.CHALLENGE, Verdict.SIGN_IN, Verdict.TERMS)  # only the user can get past them


@dataclass(frozen=True)
class LayoutSample:
    """A response to learn a layout from."""

    query: str
    response: Response


@dataclass(frozen=True)
class Entry:
    """A hit as the page gives it, before it has a key."""

    id: str | None
    url: str | None
    title: str
    text: str
    whole: bool  # `text` is the document, not a snippet of it
    fields: Mapping[str, Any] = field(default_factory=dict)
    files: tuple[FileLink, ...] = ()
    keyed_as: "Entry | None" = None  # the reading whose words gave stored documents their keys
    # Titles and texts, as a layout of format 2 read them to make keys. The first is of this page.
    single_rows: tuple[tuple[str, str], ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Listing:
    verdict: Verdict
    entries: tuple[Entry, ...] = ()
    total: Total | None = None
    next: Request | Mapping[str, Any] | None = None  # or the parameters to change in this request
    ended: bool = False  # the response says outright that it is the last
    message: str = ""  # the site's own words, where there are no hits
    hidden: Mapping[str, str] = field(default_factory=dict)  # the tokens that were asked for
    unlinked: tuple[str, ...] = ()  # the first words of rows that are like hits, but for a link


def check_hit_count(count: int) -> None:
    if count > MAX_HITS:
        raise Refused(f"the page has {count:,} hits, and the limit is {MAX_HITS:,}")


def is_cut_short(text: str) -> bool:
    return bool(_CUT_SHORT.search(text[:8]) or _CUT_SHORT.search("x" + text[-8:]))
