"""All that is known about one listing. Its fields are the keys of stored JSON."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from pydantic import TypeAdapter

from crawler.reading.records import RecordLayout
from crawler.search.profile import PageParameter
from crawler.settings.times import today

SAVED_AS = "listing"


class ListingKind(StrEnum):
    SITEMAP = "sitemap"
    OAI = "OAI-PMH list"
    FEED = "feed"
    INDEX = "list of records"
    LOADED = "data that the page loads"


@dataclass
class ListingProfile:
    kind: ListingKind
    urls: tuple[str, ...]  # where it begins
    layout: RecordLayout | None = None  # a sitemap has none
    has_search: bool = False
    shapes: tuple[str, ...] = ()  # where given, it serves only to name links that look like these
    has_texts: bool = False  # its records were seen to hold all that their pages do
    is_one_file: bool = False  # it was seen to take no paging
    cut_at: int | None = (
        None  # that file's length, at which the sitemap showed it to lack documents
    )
    paging: PageParameter | None = None  # where it names no next page
    repeats_choices: bool = False  # with a token of OAI-PMH
    tokens_expire: bool = False  # soon, so that no document is fetched between two pages
    # The links of records in OAI-PMH, and of a feed's entries.
    pages_tried: int = 0
    pages_compared: int = 0  # those of them that came
    pages_have_more: bool = False
    relations_are_pages: bool = False  # records name their own pages in `relation`
    prefixes: dict[str, bool] = field(default_factory=dict)  # of DOIs: whether they lead back
    other_hosts: list[str] = field(default_factory=list)  # to which they are not followed
    is_followed: bool = False  # False until records that were stored without that are read again
    is_read_again: bool = False  # that reading has begun
    is_borne_out: bool = False  # its dates showed its latest reading to be whole
    opened_on: str = field(default_factory=today)
    gaps: list[str] = field(default_factory=list)  # what its latest reading may have missed
    template: list[str] = field(default_factory=list)  # the marks that documents' pages all have
    template_pages: int = 0  # of hits, from which those are known
    other_pages: list[str] = field(default_factory=list)  # it names them, and they are no documents
    skipped: int = 0  # the sitemaps that it passed over, since their like held no documents

    @property
    def name(self) -> str:
        if self.kind is ListingKind.LOADED:
            return f"the {self.kind}"
        return f"the {self.kind} at {self.urls[0][:200]}"

    def to_json(self) -> dict[str, Any]:
        return dict(_ADAPTER.dump_python(self, mode="json"))

    @staticmethod
    def from_json(saved: Any) -> "ListingProfile":
        return _ADAPTER.validate_python(dict(saved))


_ADAPTER = TypeAdapter(ListingProfile)
