"""What copying a response takes and gives. Both cross to a parser process."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import regex

from crawler.secrets import MARKER

# Of one copy: 13 news pages of up to 600 KB each stayed within both.
MOST_NODES, MOST_CHARACTERS = 12_000, 120_000
MOST_PARTS = 500  # that can be pointed at; each costs a few searches of every sample page
WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")


@dataclass(frozen=True)
class Reading:
    """A document or a hit, as the harvest read it."""

    title: str
    text: str
    fields: Mapping[str, Any]
    followed: Sequence[str] = ()  # the URLs of its files and further pages


class Within(StrEnum):
    """What a selector is applied to."""

    DOCUMENT = "document"
    HIT = "hit"
    RESULTS = "results"  # a whole page of them, in which it selects the hits


@dataclass(frozen=True)
class Pointable:
    """A part of a copy. Its place in the list is its `data-part`."""

    within: Within
    selectors: tuple[str, ...]  # for it alone, and perhaps for all that are like it
    name: str = ""  # that a field of it might have
    is_link: bool = False


@dataclass
class PageCopy:
    markup: str
    text: str  # in one piece, so that a secret which tags divide comes to light
    parts: list[Pointable] = field(default_factory=list)
    lists: dict[str, list[str]] = field(default_factory=dict)  # what each selector of hits gives
    is_cut: bool = False


def letters(text: str) -> str:
    """Returns only its letters and digits, which reading leaves as they are."""
    return "".join(WORD.findall(text))


def can_be_written(selector: str) -> bool:
    """Returns False for a name from the site that a source file would take for a variable."""
    return selector.isprintable() and "${" not in selector and not MARKER.search(selector)
