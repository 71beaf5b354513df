"""What a source's search box understands, and how to write a query in it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from crawler.query import Query

Group = tuple[str, ...]  # a document must hold one of these words


@dataclass(frozen=True)
class Dialect:
    """Each operator is a spelling such as "{a} AND {b}", or None where it may not be used."""

    and_: str | None = None
    or_: str | None = None
    not_: str | None = None
    brackets: bool = False  # words joined by OR can stand beside AND and NOT
    listing: Query | None = None  # lists every document, or seems to
    max_terms: int = 1
    max_characters: int = 1000

    @property
    def reserved(self) -> set[str]:
        """Words that must not be sent as terms, since the source may take them for operators."""
        return set(f"{self.and_ or ''} {self.or_ or ''} {self.not_ or ''}".lower().split())

    def write(self, wanted: Sequence[Group], unwanted: Iterable[str] = ()) -> str | None:
        """Returns the text for the documents that hold a word of each group and no unwanted word.

        Only one group may have several words. It goes first, where it means the same to a source
        that knows brackets and to one that reads from left to right.
        """
        if not wanted:
            text = self.listing.text if self.listing else None
            return _extend(self.not_, text or "", unwanted) or text
        first, *others = sorted(wanted, key=len, reverse=True)
        text = _extend(self.or_, first[0], first[1:])
        unwanted = tuple(unwanted)
        if len(first) > 1 and (others or unwanted):
            text = f"({text})"
        return _extend(self.not_, _extend(self.and_, text, (word for (word,) in others)), unwanted)

    def any_of(self, words: Sequence[str]) -> Query | None:
        """Returns one query for all the matches of several words, if the source can read it."""
        can_join = self.or_ and len(words) <= self.max_terms and self.reserved.isdisjoint(words)
        text = self.write([tuple(words)]) if can_join else None
        return Query(text) if text and len(text) <= self.max_characters else None

    def room(self, wanted: Sequence[Group]) -> int:
        """Returns how many more terms the source would read."""
        return self.max_terms - max(1, sum(map(len, wanted)))

    def fits(self, wanted: Sequence[Group], unwanted: Sequence[str] = ()) -> bool:
        if len(unwanted) > self.room(wanted) or (unwanted and not self.not_):
            return False
        return len(self.write(wanted, unwanted) or "") <= self.max_characters

    def describe(self) -> dict[str, Any]:
        found: dict[str, Any] = {
            "lists everything with": _name(self.listing) if self.listing else False,
            "AND": self.and_ or False,
            "OR": self.or_ or False,
            "NOT": self.not_ or False,
        }
        if self.or_ or self.not_:
            found["terms read in a query"] = self.max_terms
            found["characters read in a query"] = self.max_characters
        return found


def _extend(spelling: str | None, text: str, words: Iterable[str]) -> str:
    before, _, rest = (spelling or "").partition("{a}")
    between, _, after = rest.partition("{b}")
    for word in words:
        if not spelling:
            raise ValueError("the source has no such operator")
        if not text:
            text = between.lstrip().removeprefix("AND ").removeprefix("and ") + word
        elif text.startswith(before) and not after:  # as in "+{a} +{b}": one mark is enough
            text += between + word
        else:
            text = before + text + between + word + after
    return text


def _name(listing: Query) -> str:
    return "no query field" if listing.text is None else listing.text or "an empty query"
