"""What the browser found out about a site. Its fields are the keys of stored JSON."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import unquote

from pydantic import TypeAdapter

from crawler.messages import Request
from crawler.reading.lists import ListLayout
from crawler.reading.records import RecordLayout
from crawler.search.template import Template

# How a search is set off. "key" is Enter, which presses a form's button only if that is known to
# search. "enter" and "button" also press a guess. "address" is for a URL that holds {query}.
Submit = Literal["typing", "key", "enter", "button", "address"]


@dataclass(frozen=True)
class DocumentCall:
    """The request with which the page gets a document."""

    link_pattern: str  # matches a hit's link, and its one group is the document's id
    template: Template  # {query} stands for that id
    url: str | None = None  # the same as `document.url`, where that can say it

    def request_for(self, link: str) -> Request | None:
        found = re.fullmatch(self.link_pattern, link)
        return self.template.fill(unquote(found[1])) if found else None


@dataclass(frozen=True)
class Api:
    """Tokens stand in it as markers. Their values are only ever in memory."""

    search: Template
    tokens: dict[str, str]  # the parameter or header, by its marker's name
    pins: dict[str, dict[str, Any]] = field(default_factory=dict)  # tables of a source file
    document: DocumentCall | None = None


@dataclass(frozen=True)
class DataLayout:
    """Where the documents are in the data that a page loads: records, files or their names."""

    records: RecordLayout | None = None
    link: str | None = None  # the path of the value that ends a record's link
    base: str = ""  # the start of that link, or of each file's URL
    extension: str = ""  # the end of each file's URL
    names: str | None = None  # the key, in an index, of the list of what stands between the two
    inline: bool = False  # the records are the documents


@dataclass(frozen=True)
class AppProfile:
    """It has an API to call, or else the layout of the hits in a tab."""

    submit: Submit
    word: str  # one that has hits
    api: Api | None = None
    layout: ListLayout | None = None
    guess: str | None = None  # the search button, where it is not known by its caption
    standing: tuple[str, ...] = ()  # the controls that the page has even with no hits
    choices: dict[str, str] = field(default_factory=dict)  # by a filter's name, a value a line
    link: str | None = None  # as `document.url`, where the hits in a tab have no links
    data: DataLayout | None = None  # the hits are then given as the data has them

    def to_json(self) -> dict[str, Any]:
        return dict(_ADAPTER.dump_python(self, mode="json"))

    @staticmethod
    def from_json(saved: Any) -> "AppProfile":
        return _ADAPTER.validate_python(saved)


_ADAPTER = TypeAdapter(AppProfile)
