"""All that is known about how to search one site. Its fields are the keys of stored JSON."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pydantic import TypeAdapter

from crawler.omissions import Effect, Omission
from crawler.query import Choice, Register
from crawler.reading.data import Format
from crawler.reading.documents.layouts.layout import FIRST_GUESS, DocumentLayout
from crawler.reading.lists import ListLayout
from crawler.reading.record_pages import RecordPage
from crawler.reading.records import RecordLayout
from crawler.reading.urls import UrlKeyRules
from crawler.search.template import Template
from crawler.settings.site import RangeSettings
from crawler.source import LinkShape


@dataclass
class FormPage:
    """The page to load again when the form's tokens or cookies are no longer good."""

    url: str
    tokens: tuple[str, ...] = ()  # hidden fields that each page of results renews
    state: tuple[str, ...] = ()  # hidden fields that are taken from this page alone
    single_use: bool = False
    chosen_first: tuple[str, ...] = ()  # selects that must be posted back for a search's state


@dataclass(frozen=True)
class PageParameter:
    """How to ask for any page by its number."""

    kind: Literal["page", "offset"]
    parameter: str | None  # None: the template has a place for it
    first: int  # its value on the first page
    step: int = 1
    template: Template | None = None  # where later pages are asked for in another way

    def position(self, number: int) -> int:
        return self.first + (number - 1) * self.step


@dataclass
class PagingRules:
    jump: PageParameter | None = None
    offered: bool = False  # the site names the next page, so where it names none there is none
    cursor_parameter: str | None = None
    size_parameter: str | None = None
    size: int | None = None  # what is asked for
    fullest: int = 0  # the most hits that a page has had
    remembers_query: bool = False  # its next links serve whichever search came last


@dataclass
class Scope:
    """What part of the source a search sees. A key names a control or a parameter."""

    widened: dict[str, str] = field(default_factory=dict)  # and how, in plain words
    kept: dict[str, str] = field(default_factory=dict)  # the user's own filters
    # Controls that hide documents however they are set, with the values that each show a part.
    # A box to type in has none.
    narrowing: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # What discovery, paging, fetching or the browser passed over, by its name in plain words, such
    # as "the hits in `people`". Whoever closes a gap removes its entry.
    omitted: dict[str, Omission] = field(default_factory=dict)
    unwanted: list[str] = field(default_factory=list)  # it holds no documents, or the user chose

    def leave_out(self, part: str, advice: str) -> None:
        """Records a part of the site that no query reaches."""
        self.omitted[part] = Omission("unread part", 1, f"{part} are left out", advice)

    def doubt_control(self, name: str, cause: str, advice: str, is_gap: bool) -> None:
        """Records a control that was not tried, or whose trial showed nothing for sure."""
        example = f"`{name}` may hide documents, and {cause}"
        effect = Effect.GAP if is_gap else Effect.UNTRIED
        self.omitted[hidden_by(name)] = Omission("untried control", 1, example, advice, effect)

    def omissions(self) -> list[Omission]:
        """Returns those that are stored, and one for each control that still narrows."""
        found = []
        for name, values in self.narrowing.items():
            choice = f", one source for each of its {len(values)} values" if values else ""
            example = f"the form's `{name}` always hides a part of the site"
            advice = f"Set it with `parameters` under [request]{choice}"
            found.append(Omission("narrowing filter", 1, example, advice))
        return [*found, *self.omitted.values()]


@dataclass
class LinkKind:
    """What trying one kind of link, button or call of the records' pages has shown."""

    shape: LinkShape
    is_own: bool  # such links name their record
    trials_left: int
    label: str = ""
    gives: Literal["text", "files"] | None = None  # None: it is not followed
    hindrance: str | None = None  # why its last trial could not be made
    was_left: bool = False  # on a record that may have had more behind it

    @property
    def is_passed(self) -> bool:
        return self.gives is None and not self.trials_left

    def named(self, kind: str) -> str:
        return f'"{self.label}"' if self.label else kind


@dataclass
class PartRules:
    """Which links lead to more of a record. `search/fetching/part_kinds.py` changes them."""

    kinds: dict[str, LinkKind] = field(default_factory=dict)
    fixed: list[tuple[int | str, str]] = field(default_factory=list)  # in every record's address
    calls: list[str] = field(default_factory=list)  # addresses in script files, with {id}
    requests: float = 0  # that a record takes, on average
    found_late_at: float = 0  # when a kind came to be followed that earlier records went without
    came_after_documents: bool = False  # the source was begun by a version that tried no links
    has_too_many: bool = False  # kinds, so that some are not tried


def hidden_by(name: str) -> str:
    """Returns the key in `Scope.omitted` for what a control or a parameter hides."""
    return f"documents with other values of `{name}`"


@dataclass
class SiteProfile:
    """Discovery fills it in. From then on only the Pager changes `paging`, anyone may change
    `scope.omitted`, and only the methods here change the rest."""

    template: Template
    origin: str  # how the template was come by, in plain words
    form_page: FormPage | None = None
    choices: dict[str, tuple[str, ...]] = field(default_factory=dict)
    format: Format = "html"
    list_layout: ListLayout | None = None
    record_layout: RecordLayout | None = None
    nothing_status: int = 200
    paging: PagingRules = field(default_factory=PagingRules)
    identity: UrlKeyRules = field(default_factory=UrlKeyRules)
    false_canonicals: list[str] = field(default_factory=list)
    document_layout: DocumentLayout = FIRST_GUESS
    language: str | None = None
    site_words: tuple[str, ...] = ()
    language_words: tuple[str, ...] = ()
    doubts: list[str] = field(default_factory=list)  # what discovery could not make sure of
    scope: Scope = field(default_factory=Scope)
    ranges: list[RangeSettings] = field(default_factory=list)  # that the form was found to offer
    register: Register | None = None  # None for prose
    too_many: str | None = None  # the site's own words for an overflow
    unused_listings: list[str] = field(default_factory=list)  # each with the reason
    required_box: str | None = None  # the search box, where the likeliest one was refused
    refusals: list[tuple[str, ...]] = field(default_factory=list)  # the fixed words of each
    record_page: RecordPage | None = None  # where a search leads straight to one record
    orders: list[tuple[Choice, ...]] | None = None  # that may sort hits; None until looked for
    parts: PartRules = field(default_factory=PartRules)

    @property
    def layout(self) -> ListLayout | RecordLayout | None:
        return self.list_layout or self.record_layout

    def note_single_use_tokens(self) -> None:
        assert self.form_page is not None
        self.form_page.single_use = True

    def note_orders(self, orders: list[tuple[Choice, ...]]) -> None:
        self.orders = orders

    def note_false_canonical(self, url: str) -> None:
        self.false_canonicals.append(self.identity.key(url))

    def note_document_layout(self, layout: DocumentLayout) -> None:
        self.document_layout = layout

    def ignore_parameter(self, name: str) -> None:
        """In keys only. Links keep it, since it has not been seen to be needless."""
        rules = self.identity
        self.identity = replace(
            rules, ignored=(*rules.ignored, name), guessed=(*rules.guessed, name)
        )

    def to_json(self) -> dict[str, Any]:
        return dict(_ADAPTER.dump_python(self, mode="json"))

    @staticmethod
    def from_json(saved: Any) -> "SiteProfile":
        profile = _ADAPTER.validate_python(dict(saved))
        for part, advice in saved.get("scope", {}).get("unread", {}).items():  # of format 2
            profile.scope.leave_out(part, advice)
        profile.parts.came_after_documents |= "parts" not in saved
        return profile


_ADAPTER = TypeAdapter(SiteProfile)
