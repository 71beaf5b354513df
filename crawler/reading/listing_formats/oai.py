"""Reads an answer of OAI-PMH, and writes its requests."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import unquote_plus, urlencode

from crawler.errors import Trouble
from crawler.messages import Response
from crawler.reading.data import format_of, strings
from crawler.reading.html import web_url
from crawler.reading.listing import Entry
from crawler.reading.listing_formats.file import ListingFile, latest_moment
from crawler.reading.record_values import without_markup
from crawler.reading.records import RecordLayout, read_records
from crawler.reading.selectors import value_at
from crawler.reading.urls import parameters_of
from crawler.reading.xml import parse_xml

TOKEN = "resumptionToken"
CHOICES = ("metadataPrefix", "set", "from", "until")

_ARGUMENTS = ("verb", "identifier", TOKEN, *CHOICES)
_ROOT = re.compile(rb"<(\w+:)?OAI-PMH[\s>]")
_STAMP = re.compile(r"(19|20)\d\d-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?")
_TITLE = "metadata.*.title"
_RECORDS = '"OAI-PMH".ListRecords.record'


def is_oai(response: Response) -> bool:
    return format_of(response) != "json" and bool(_ROOT.search(response.body[:2048]))


def oai_layout(url: str) -> RecordLayout:
    is_dublin_core = parameters_of(url)["metadataPrefix"] == "oai_dc"
    text = "metadata.*.[description, abstract]" if is_dublin_core else None
    return RecordLayout(_RECORDS, id="header.identifier", title=_TITLE, text=text)


def first_url(url: str, since: str | None = None) -> str:
    """The first page of the records, with the format, set and dates that `url` chooses."""
    chosen = {name: value for name, value in parameters_of(url).items() if name in CHOICES}
    if since and "until" not in chosen:  # the two would have to be of one granularity
        chosen["from"] = max(since, chosen.get("from", ""))
    return _with_arguments(url, {"metadataPrefix": "oai_dc"} | chosen)


def window_url(url: str, since: str, until: str) -> str:
    """Returns the first page of the records between two datestamps. An empty one leaves `url`'s."""
    chosen = {name: value for name, value in parameters_of(url).items() if name in CHOICES}
    for name, stamp, time in (("from", since, "T00:00:00Z"), ("until", until, "T23:59:59Z")):
        if stamp := stamp or chosen.get(name, ""):  # the two must be of one granularity
            chosen[name] = (stamp + time)[: len(since or until)]
    return _with_arguments(url, chosen)


def resumed_url(url: str, token: str, repeats_choices: bool) -> str:
    """The standard wants the token alone, and some servers refuse it so."""
    chosen = {n: v for n, v in parameters_of(url).items() if n in CHOICES and repeats_choices}
    return _with_arguments(url, chosen | {TOKEN: token})


def read_oai(response: Response, layout: RecordLayout) -> ListingFile:
    root = parse_xml(response.body) if is_oai(response) else None
    if root is None:
        raise Trouble("it is not a well-formed answer of OAI-PMH")
    if (error := root.find("{*}error")) is not None:
        if error.get("code") == "noRecordsMatch":
            return ListingFile()
        return ListingFile(error=f"{error.get('code')}: {(error.text or '').strip()[:200]}")
    if (records := root.find("{*}ListRecords")) is None:
        raise Trouble("it has no ListRecords")
    as_xml = replace(response, headers={"content-type": "text/xml"})
    read = read_records(as_xml, layout, None).entries
    entries = tuple(_completed(entry, layout) for entry in read if not _is_deleted(entry))
    stamp = "header.datestamp || header.dateStamp"
    token = records.find(f"{{*}}{TOKEN}")
    text = "" if token is None else (token.text or "").strip()
    size = "" if token is None else token.get("completeListSize", "")
    sent = latest_moment(root.findtext("{*}responseDate"))
    expires = None if token is None else latest_moment(token.get("expirationDate"))
    return ListingFile(
        entries,
        next={TOKEN: text} if text not in ("", "0") else None,  # pycsw ends with 0, which restarts
        total=int(size) if re.fullmatch(r"[1-9][0-9]{0,14}", size) else None,
        is_whole=token is not None and text in ("", "0"),
        deleted=tuple(entry.id for entry in read if entry.id and _is_deleted(entry)),
        modified={e.url: latest_moment(value_at(stamp, e.fields)) for e in entries if e.url},
        stamps=tuple(_well_formed(str(value_at(stamp, entry.fields))) for entry in read),
        token_life=expires - sent if expires and sent else None,
    )


def links_of(entry: Entry) -> list[str]:
    """A record may name its page after a DOI or a handle."""
    return list(filter(None, [entry.url, *addresses_in(entry.fields, "[identifier, relation]")]))


def addresses_in(record: Mapping[str, Any], elements: str = "identifier") -> list[str]:
    named = strings(value_at(f"metadata.*.{elements}", record))
    links = (web_url(text, text) for text in named if text.startswith(("http://", "https://")))
    return list(dict.fromkeys(filter(None, links)))


def _completed(entry: Entry, layout: RecordLayout) -> Entry:
    """Returns it with a link, with the first of its titles, and with no markup."""
    titles = strings(value_at(_TITLE, entry.fields)) if layout.title == _TITLE else ()
    title = " ".join(without_markup(next(filter(None, titles), entry.title)).split())
    url = entry.url or next(iter(addresses_in(entry.fields)), None)
    return replace(entry, url=url, title=title, text=without_markup(entry.text))


def _well_formed(stamp: str) -> str:
    return stamp if _STAMP.fullmatch(stamp) and latest_moment(stamp) else ""


def _is_deleted(entry: Entry) -> bool:
    return bool(value_at("header.status", entry.fields) == "deleted")


def _with_arguments(url: str, arguments: dict[str, str]) -> str:
    """A base URL may have a query of its own."""
    base, _, query = url.partition("#")[0].partition("?")
    own = [p for p in query.split("&") if p and unquote_plus(p.partition("=")[0]) not in _ARGUMENTS]
    return f"{base}?{'&'.join([*own, urlencode({'verb': 'ListRecords'} | arguments)])}"
