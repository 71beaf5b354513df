"""The tables of a source file that say how to speak to the site. Each key overrides detection."""

from typing import Literal

from pydantic import Field

from crawler.settings.base import Table


class RequestSettings(Table):
    method: Literal["GET", "POST"] | None = None
    body: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)


class SignInSettings(Table):
    username: str | None = None  # alone with `password`: basic credentials
    password: str | None = None
    token: str | None = None  # bearer
    login_url: str | None = None
    cookie_file: str | None = None


class SiteSettings(Table):
    url: str
    language: str | None = None
    seed_words: list[str] = Field(default_factory=list)
    request: RequestSettings = RequestSettings()
    sign_in: SignInSettings = SignInSettings()
