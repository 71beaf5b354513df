"""A source's settings, turned into the client that speaks for it."""

from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace

from crawler.sandbox.hiding import hiding
from crawler.settings.load import LoadedSource
from crawler.settings.source import SourceSettings
from crawler.settings.times import Hours
from crawler.web.client import ClientConfig, WebClient
from crawler.web.gate import Gate
from crawler.web.pacing import Pace, Pacer


@asynccontextmanager
async def connect(
    source: LoadedSource, pacer: Pacer | None = None, gate: Gate | None = None
) -> AsyncIterator[WebClient]:
    settings = source.settings
    credentials = _credentials(source)
    _hide_cookies(source)
    config = ClientConfig(
        url=settings.url,
        pace=_pace(settings),
        login_url=settings.sign_in.login_url,
        password=settings.sign_in.password,
        headers=credentials | settings.request.headers,
        secrets=source.secrets,
        contact=settings.contact,
        obey_robots=settings.obey_robots,
        allow_hosts=tuple(settings.allow_hosts),
        sends_password=bool(
            credentials and settings.sign_in.password and not settings.sign_in.token
        ),
    )
    async with aclosing(WebClient(config, pacer or Pacer(), gate or Gate())) as web:
        with hiding(web.credentials.private):
            yield web


def _pace(settings: SourceSettings) -> Pace:
    pace = Pace(1 / settings.rate if settings.rate else 0.0, settings.daily_quota)
    if settings.hours is None:
        return pace
    hours = Hours.parse(settings.hours, settings.timezone)
    return replace(pace, seconds_to_open=hours.seconds_to_open)


def _hide_cookies(source: LoadedSource) -> None:
    """A site may repeat one cookie of a Cookie header without the others."""
    for header, text in source.settings.request.headers.items():
        if header.lower() == "cookie":
            for pair in source.secrets.reveal(text).split(";"):
                name, _, value = pair.strip().partition("=")
                source.secrets.add_cookie(name, value)


def _credentials(source: LoadedSource) -> dict[str, str]:
    sign_in = source.settings.sign_in
    if sign_in.token:
        return {"Authorization": f"Bearer {sign_in.token}"}
    if sign_in.username is None or sign_in.login_url:
        return {}
    pair = source.secrets.reveal(f"{sign_in.username}:{sign_in.password or ''}")
    encoded = source.secrets.add("basic_credentials", b64encode(pair.encode()).decode())
    return {"Authorization": f"Basic {encoded}"}
