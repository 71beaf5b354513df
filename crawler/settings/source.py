"""All the settings of one source."""

import re
from datetime import timedelta
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, field_validator

from crawler.settings.site import SiteSettings, Table
from crawler.settings.times import Hours, parse_duration

Count = Annotated[int, Field(gt=0, lt=2**31)]


def _spelling(value: str | Literal[False] | None) -> str | Literal[False] | None:
    if value is not False and value is not None and not re.search(r"\{a\}.*\{b\}", value):
        raise ValueError('must hold {a} and then {b}, as in "{a} AND {b}", or be false')
    return value


Spelling = Annotated[str | Literal[False] | None, AfterValidator(_spelling)]


class OperatorSettings(Table):
    """Left out, each is found by trial searches. `false` forbids its use."""

    and_: Spelling = Field(default=None, alias="and")
    or_: Spelling = Field(default=None, alias="or")
    not_: Spelling = Field(default=None, alias="not")
    list_all: str | Literal[False] | None = None
    max_terms: Count | None = None
    max_characters: Count | None = None
    return_limit: Count | None = None
    split_by_select: bool = True


class RefreshSettings(Table):
    """How the daemon keeps a finished source fresh."""

    every: str | Literal[False] = "7d"
    max_query_sessions: Count | None = None  # a round; by default a third of the first crawl's
    max_revisits: Annotated[int, Field(ge=0, lt=2**31)] | None = None  # by default a quarter
    max_gone: Annotated[float, Field(ge=0, le=1)] = 0.2  # of a round's revisits

    @field_validator("every")
    @classmethod
    def _is_duration(cls, every: str | Literal[False]) -> str | Literal[False]:
        if every is not False:
            parse_duration(every)
        return every

    @property
    def period(self) -> timedelta | None:
        return parse_duration(self.every) if self.every else None


class SourceSettings(SiteSettings):
    name: str | None = None
    rate: Annotated[float, Field(ge=0)] = 1.0
    target: Annotated[float, Field(gt=0, le=1)] = 0.95
    max_requests: Count | None = None
    max_documents: Count | None = None
    selector: str = "adaptive"
    contact: str | None = None
    obey_robots: bool = True
    keep_responses: bool = True
    ocr: bool | str = True  # a string names Tesseract's languages
    optional_fields: list[str] = Field(default_factory=list)
    allow_hosts: list[str] = Field(default_factory=list)
    browser: bool | Annotated[str, Field(min_length=1)] = True  # a path names the program
    daily_quota: Count | None = None
    hours: str | None = None
    timezone: str = "UTC"
    operators: OperatorSettings = OperatorSettings()
    refresh: RefreshSettings = RefreshSettings()

    @field_validator("name")
    @classmethod
    def _is_name(cls, name: str | None) -> str | None:
        if name is not None and not (0 < len(name) <= 100 and name.isprintable() and name.strip()):
            raise ValueError("must be 1 to 100 printable characters")
        return name and name.strip()

    @field_validator("ocr", mode="before")
    @classmethod
    def _names_languages(cls, ocr: object) -> object:
        name = r"(script/)?[A-Za-z][A-Za-z0-9_]{2,}"
        is_named = isinstance(ocr, str) and re.fullmatch(rf"{name}(\+{name})*", ocr)
        if not isinstance(ocr, bool) and (not is_named or str(ocr).lower() in ("true", "false")):
            raise ValueError(
                'must be false, without quotes, or Tesseract\'s languages, as in "deu" or "deu+eng"'
            )
        return ocr

    @field_validator("contact")
    @classmethod
    def _fits_a_header(cls, contact: str | None) -> str | None:
        if contact is not None and not (contact.isascii() and contact.isprintable()):
            raise ValueError("must be an e-mail address or a URL, in plain ASCII")
        return contact

    @field_validator("allow_hosts")
    @classmethod
    def _are_hosts(cls, hosts: list[str]) -> list[str]:
        if not all(re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d+)?", host) for host in hosts):
            raise ValueError('must list hosts as "name" or "name:port", with no http://')
        return hosts

    @field_validator("hours")
    @classmethod
    def _are_hours(cls, hours: str | None) -> str | None:
        if hours is not None:
            Hours.parse(hours, "UTC")
        return hours

    @field_validator("timezone")
    @classmethod
    def _is_timezone(cls, timezone: str) -> str:
        try:
            ZoneInfo(timezone)
        except (KeyError, ValueError, OSError):
            raise ValueError('must name a time zone, such as "Europe/Berlin"') from None
        return timezone

    def layout_settings(self) -> dict[str, object]:
        """The settings on which what was learned about the site depends."""
        keys = set(SiteSettings.model_fields) - {"seed_words", "sign_in"}
        return self.model_dump(mode="json", include=keys, exclude_defaults=True)
