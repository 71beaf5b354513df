"""The values of a record by name, and what the harvest has learned about such values."""

from collections.abc import Mapping
from dataclasses import InitVar, dataclass, field
from itertools import chain
from typing import Any, Protocol

from crawler.phrases.parameters import VARIES_WITH_QUERY
from crawler.reading.data import flattened
from crawler.reading.stable_text import is_counter, stable_text
from crawler.reading.urls import parameters_of

# A field's name starts with a dot, and that of a link's parameter with a question mark.
TITLE, TEXT, PATH, FRAGMENT = "title", "text", "/", "#"
Values = dict[str, str]


class Record(Protocol):
    """A hit, or a stored document."""

    @property
    def url(self) -> str | None: ...
    @property
    def title(self) -> str: ...
    @property
    def text(self) -> str | None: ...
    @property
    def fields(self) -> Mapping[str, Any] | None: ...


@dataclass
class RecordRules:
    """Stored with the source's layout. They outlast it, since keys must."""

    key_from: str | None = None  # what names a document, where the source's own keys do not last
    key_parts: list[str] = field(default_factory=list)  # tell apart records that share a key
    varying: list[str] | None = None  # with the query; None until enough hits were compared
    cut_at: dict[str, int] = field(default_factory=dict)  # the length of cut texts, by its unit
    records_lack_text: bool = False  # all of them, whatever their length
    links_have_more: bool | None = None
    always_filled: dict[str, list[str]] = field(default_factory=dict)  # in "hits" and in "pages"
    readers: int = 2  # the version of them that gave those names
    has_stale_readings: bool = False  # some pages were stored under an earlier layout
    site_lines: InitVar[object] = None  # of format 2; the layout of documents has replaced them
    site_files: list[str] = field(default_factory=list)  # that belong to no one document
    late_part_found_at: float = 0  # as the source last said
    parts_since: str | None = None  # pages that were last checked before then may lack a part


@dataclass(frozen=True)
class Version:
    """What a document says at one time."""

    title: str
    text: str | None
    fields: Mapping[str, Any] | None
    url: str | None = None


def field_values(record: Record, with_repeats: bool = False) -> Values:
    """`with_repeats` includes the fields that only repeat the title or the text."""
    said = () if with_repeats else (record.title, record.text)
    return {
        f".{path}": str(value)
        for path, value in flattened(record.fields)
        if value not in said and value is not None
    }


def link_values(url: str | None) -> Values:
    if not url:
        return {}
    address, _, fragment = url.partition("#")
    values = {PATH: address.partition("?")[0], FRAGMENT: fragment}
    if "?" in address:
        values |= {f"?{name}": value for name, value in parameters_of(address).items()}
    return values


def values_of(record: Record) -> Values:
    said = {TITLE: record.title, TEXT: record.text or ""}
    return said | field_values(record) | link_values(record.url)


def may_depend_on_query(name: str) -> bool:
    """By its name alone: a reason to wait for evidence, and never to ignore a value."""
    return bool(VARIES_WITH_QUERY.search(name))


def differences(one: Mapping[str, object], other: Mapping[str, object]) -> list[str]:
    return [name for name in {**one, **other} if one.get(name) != other.get(name)]


def changes_between(
    old: Record, new: Record, varying: list[str] | None, with_repeats: bool = False
) -> list[str]:
    """The values that an edit changed, and not the query, the clock or a counter."""
    before, after = (
        {TITLE: record.title, TEXT: record.text or ""} | field_values(record, with_repeats)
        for record in (old, new)
    )
    pairs = {
        name: (before.get(name, ""), after.get(name, ""))
        for name in differences(before, after)
        if name not in (varying or ()) and not is_counter(name)
    }
    # Each once: it is slow, and a text that moves to another field is in two pairs.
    stable = {text: stable_text(text) for text in set(chain(*pairs.values()))}
    return [name for name, (one, other) in pairs.items() if stable[one] != stable[other]]
