"""The tables of a source file that say how to speak to the site. Each key overrides detection."""

import re
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from crawler.numbering import is_pattern, series_of
from crawler.reading.selectors import is_css, is_jmespath, label_in, split_attribute


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


def _css(text: str) -> str:
    if not is_css(text):
        raise ValueError('must be a CSS selector, such as "ol.results > li"')
    return text


def _css_or_label(text: str) -> str:
    if not (label_in(text) or is_css(text)):
        raise ValueError('must be a CSS selector, such as "h2.name", or a label: "::label(Year)"')
    return text


def _css_or_false(value: object) -> object:
    if value is not False and not isinstance(value, str):
        raise ValueError('must be a CSS selector, such as "a.download", or false')
    return value if value is False else _css(value)


def _joined(value: object) -> object:
    is_list = isinstance(value, list) and all(isinstance(each, str) for each in value)
    return ", ".join(value) if isinstance(value, list) and is_list else value


def _css_or_jmespath(text: str) -> str:
    if not (is_css(text) or is_jmespath(text)):
        raise ValueError(
            'must be a CSS selector, such as "ol.results > li", or a JMESPath, such as "data.items"'
        )
    return text


def _elements(text: str) -> str:
    if split_attribute(text)[1]:
        raise ValueError("must select elements, so leave out the ::attr()")
    return text


def _has_places(url: str) -> str:
    places = re.findall(r"\{([^{}]+)\}", url)
    if not (places and all(map(is_jmespath, places)) and re.match(r"(?i)https?://|/", url)):
        raise ValueError('must be a URL with a place for the id, as in "https://example.org/{id}"')
    return url


def _date_from_text(value: object) -> object:
    try:
        return date.fromisoformat(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError("must be a whole number, or a date written as 2024-01-31") from None


Name = Annotated[str, Field(min_length=1)]
Css = Annotated[str, AfterValidator(_css)]
CssOrLabel = Annotated[str, AfterValidator(_css_or_label)]
Selector = Annotated[str, AfterValidator(_css_or_jmespath)]  # CSS for HTML, else JMESPath
Bound = Annotated[int | date, BeforeValidator(_date_from_text)]


class RequestSettings(Table):
    method: Literal["GET", "POST"] | None = None
    body: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    form: Annotated[Css, AfterValidator(_elements)] | None = None
    query_field: Name | None = None
    parameters: dict[str, str] = Field(default_factory=dict)  # set in every search request
    charset: str | None = None

    @field_validator("charset")
    @classmethod
    def _is_charset(cls, charset: str | None) -> str | None:
        try:
            "a".encode(charset or "utf-8")
        except (LookupError, ValueError):
            raise ValueError('must name a character set, such as "windows-1252"') from None
        return charset

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.body is not None and (self.method == "GET" or self.form):
            raise ValueError('has a body, so it cannot also have `form` or method = "GET"')
        return self


class SignInSettings(Table):
    username: str | None = None  # alone with `password`: basic credentials
    password: str | None = None
    token: str | None = None  # bearer
    login_url: str | None = None
    cookie_file: str | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.login_url and (self.username is None or self.password is None):
            raise ValueError("has login_url, so it needs username and password too")
        if self.password is not None and self.username is None:
            raise ValueError("has a password, so it needs a username too")
        return self


class ResultSettings(Table):
    hits: Annotated[Selector, AfterValidator(_elements)] | None = None
    id: Selector | None = None
    link: Selector | None = None
    title: Selector | None = None
    text: Selector | None = None
    total: Selector | None = None
    fields: dict[str, Selector] = Field(default_factory=dict)
    inline: bool | None = None
    nothing_found: Name | None = None


class PagingSettings(Table):
    next: Selector | None = None
    cursor_parameter: Name | None = None
    page_parameter: Name | None = None
    offset_parameter: Name | None = None
    end_parameter: Name | None = None
    first: Annotated[int, Field(ge=0, le=1)] | None = None
    size_parameter: Name | None = None
    size: Annotated[int, Field(gt=0, le=10_000)] | Literal[False] | None = None

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        ways = (self.cursor_parameter, self.page_parameter, self.offset_parameter)
        if sum(way is not None for way in ways) > 1:
            raise ValueError(
                "may have only one of cursor_parameter, page_parameter and offset_parameter"
            )
        return self


class DocumentSettings(Table):
    url: Annotated[str, AfterValidator(_has_places)] | None = None
    title: CssOrLabel | None = None
    text: Css | None = None
    drop: Annotated[Css, BeforeValidator(_joined), AfterValidator(_elements)] | None = None
    fields: dict[str, CssOrLabel] = Field(default_factory=dict)
    attachments: Annotated[str | Literal[False], BeforeValidator(_css_or_false)] | None = None
    follow: Annotated[str | Literal[False], BeforeValidator(_css_or_false)] | None = None
    ignore_parameters: list[Name] = Field(default_factory=list)
    keep_parameters: list[Name] = Field(default_factory=list)
    canonical: bool = True


class RangeSettings(Table):
    """A number or a date by which the source can filter. Both ends are in the range."""

    name: Name
    low: Bound
    high: Bound
    parameters: dict[str, str] = Field(default_factory=dict)  # values hold {low} and {high}
    query: str | None = None  # holds {query}, {low} and {high}
    date_format: str = "%Y-%m-%d"
    widest: Annotated[int, Field(ge=1)] | None = None  # the most days or values in one search

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if type(self.low) is not type(self.high):
            raise ValueError("must have two whole numbers or two dates as low and high")
        if self.low > self.high:  # type: ignore[operator]
            raise ValueError("has a low that is above its high")
        written = " ".join([self.query or "", *self.parameters.values()])
        if "{low}" not in written or "{high}" not in written:
            raise ValueError("must use {low} and {high}, in `query` or in `parameters`")
        if self.query is not None and "{query}" not in self.query:
            raise ValueError('must hold {query} in `query`, as in "{query} year:{low}..{high}"')
        return self


class BoxSettings(Table):
    """A box of the form. What is left out is found by trial searches."""

    name: Name | None = None  # None: the search box
    column: Name | None = None
    match: Literal["start", "word start", "part", "whole"] | None = None
    shortest: Annotated[int, Field(ge=1, le=10)] | None = None
    case_counts: bool | None = None
    accents_count: bool | None = None
    wildcard: str | None = None
    part: Literal["first word", "last word", "before comma", "after comma"] | None = None
    depends_on: Name | None = None  # the select whose choice fills this one
    values_for: dict[str, list[Name]] = Field(default_factory=dict)  # each value of that select
    values: list[Name] = Field(default_factory=list)
    low: int | None = None  # with `high`: it takes one of these numbers, such as a year
    high: int | None = None

    @property
    def listed(self) -> tuple[str, ...]:
        numbers = () if self.low is None or self.high is None else range(self.low, self.high + 1)
        return tuple(dict.fromkeys([*self.values, *map(str, numbers)]))

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if (self.low is None) != (self.high is None):
            raise ValueError("must have both low and high, or neither")
        if not 0 <= (self.high or 0) - (self.low or 0) < 100_000:
            raise ValueError("must have a high from 0 to 99,999 above its low")
        if (self.depends_on or self.values_for) and not (self.name and self.depends_on):
            raise ValueError("must have a name and depends_on, to follow another select")
        if self.depends_on and (self.depends_on == self.name or self.listed):
            raise ValueError("must name another select as depends_on, and list its own values_for")
        return self


class NumberSettings(Table):
    """A series of whole numbers, each of which leads to one record."""

    example: Name | None = None
    pattern: Name | None = None
    years: list[Annotated[int, Field(ge=1000, le=9999)]] = Field(default_factory=list)
    high: Annotated[int, Field(ge=1, le=100_000_000)] | None = None
    gap: Annotated[int, Field(ge=1, le=100_000)] | None = None

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        series = series_of(self.example or "", date.today().year)
        if self.example and not series:
            raise ValueError('must have an example with a counter, such as "2024-CV-000123"')
        pattern = self.pattern or (series.pattern if series else "")
        if not is_pattern(pattern):
            raise ValueError('must have an example, or a pattern such as "{yyyy}-CV-{nnnnnn}"')
        if self.years and "{yy" not in pattern:
            raise ValueError("has years, so its pattern needs {yyyy} or {yy}")
        return self


class SiteSettings(Table):
    url: str
    language: str | None = Field(None, pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]+)*$")
    seed_words: list[str] = Field(default_factory=list)
    request: RequestSettings = RequestSettings()
    sign_in: SignInSettings = SignInSettings()
    results: ResultSettings = ResultSettings()
    paging: PagingSettings = PagingSettings()
    document: DocumentSettings = DocumentSettings()
    ranges: list[RangeSettings] = Field(default_factory=list)
    kind: Literal["prose", "register"] | None = None
    boxes: list[BoxSettings] = Field(default_factory=list)
    numbers: list[NumberSettings] = Field(default_factory=list)
    listings: bool = True

    @field_validator("ranges")
    @classmethod
    def _have_their_own_names(cls, ranges: list[RangeSettings]) -> list[RangeSettings]:
        if len({declared.name for declared in ranges}) < len(ranges):
            raise ValueError("must each have a name of their own")
        return ranges
