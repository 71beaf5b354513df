"""Reads the hits of a JSON or XML response by a layout that is already known."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote

from crawler.messages import Response
from crawler.phrases.results import BAD_QUERY
from crawler.reading.api_errors import error_in
from crawler.reading.api_metadata import envelope, find_next, read_total, says_last
from crawler.reading.data import Keys, parse_data, squeezed
from crawler.reading.file_links import with_files
from crawler.reading.html import squeeze, web_url
from crawler.reading.listing import (
    Entry,
    Listing,
    Verdict,
    check_hit_count,
    is_cut_short,
)
from crawler.reading.publications import with_feed_files
from crawler.reading.record_values import (
    link_in,
    read_text,
    says_it_is_cut,
    text_of,
    with_plain_texts,
)
from crawler.reading.selectors import value_at
from crawler.reading.translations import (
    names_a_language,
    plain_name,
    translated_values,
    translations,
)

URL_PLACE = re.compile(r"\{([^{}]+)\}")  # in document.url
TITLES = "title headline fullname (display)?name label subject tit(el|re|ulo|olo) heading headword"
OTHERS = re.compile(r"author|owner|user|creator|publisher|parent|category|journal|license")
LONGEST_CODE = 10  # of a language, such as zh-Hant-TW

_NOT_PROSE = re.compile(r"https?://\S+|[\d\W_TZ]*|[0-9a-f-]{16,}")
_BOOKKEEPING = re.compile(
    r"index|type(name)?|score|version|highlights?|explanation|record(schema|packing)"
    r"|(highlight|snippet)result|formatted|rankinginfo|textmatchinfo|dtrow\w+"
)


@dataclass(frozen=True)
class RecordLayout:
    """JMESPaths: `hits`, `total`, `next` and `columns` from the top, the rest from a record."""

    hits: str
    keyed: bool = False  # the records are an object's values, under their ids
    columns: str | None = None  # the names, where a record is an array
    id: str | None = None
    link: str | None = None
    title: str | None = None
    text: str | None = None  # None: all of the record's prose
    fields: dict[str, str] = field(default_factory=dict)
    total: str | None = None
    next: str | None = None
    cursor_parameter: str | None = None
    required: tuple[str, ...] = ()  # the paths that every record had when they were learned
    inline: bool = True
    markup: bool = False  # the text is HTML
    nothing: str | None = None  # the outline of "nothing found", where that has no list of hits
    bare: bool = False  # a record is only an id, which is read as {"value": id}
    url: str | None = None  # in place of `link`: a URL with places such as {id}
    titles: tuple[str, str] | None = None  # a second list, and the record's key for an id in it
    others: tuple[str, ...] = ()  # the hits of a multi-search's other searches, which are not read
    suggestions: tuple[str, ...] = ()  # those of `others` that hold only words to search for


def read_records(response: Response, layout: RecordLayout | None, query: str | None) -> Listing:
    data = parse_data(response)
    if data is None:
        return Listing(Verdict.UNKNOWN, message="it is not valid JSON or XML")
    if layout is None:
        return Listing(Verdict.UNKNOWN, message=error_in(data, response.status))
    records = records_in(data, layout)
    total = read_total(data, layout.total, response.headers)
    around = envelope(layout.hits, data)
    following = find_next(
        data if layout.next else around, response, layout.next, layout.cursor_parameter
    )
    if records:
        entries = tuple(_entry(record, layout, response.url) for record in records)
        entries = with_feed_files(with_files(entries, response), response)
        if lost := _lost_path(records, layout):
            return Listing(Verdict.UNKNOWN, message=f"its records have no `{lost}`")
        return Listing(Verdict.HITS, entries, total, following, says_last(around))
    if around is not data and (error := error_in(around, 200)):
        return _failure(error)
    if records is None and outline(around, query) == layout.nothing:
        return Listing(Verdict.NOTHING, total=total)
    if error := error_in(data, response.status):
        return _failure(error)
    if records is None and not (total and total.count == 0):
        return Listing(Verdict.UNKNOWN, message=f"it has no `{layout.hits}`")
    return Listing(Verdict.NOTHING, total=total, next=following)


def records_in(data: Any, layout: RecordLayout) -> list[Any] | None:
    """None where the place for them is missing."""
    found = value_at(layout.hits, data)
    if isinstance(found, dict) and layout.keyed:
        found = [{"key": key} | _named(record, None) for key, record in found.items()]
    elif isinstance(found, dict) or (layout.bare and isinstance(found, str)):
        found = [found] if found else []  # XML cannot tell a list of one from its only member
    if not isinstance(found, list):
        return None
    check_hit_count(len(found))
    names = value_at(layout.columns, data)
    records = [with_plain_texts(_named(record, names)) for record in found if record is not None]
    if layout.titles:
        titles, key = titles_by_id(value_at(layout.titles[0], data)), layout.titles[1]
        return [r | {title_key(key): titles.get(text_of(r.get(key)))} for r in records]
    return records


def titles_by_id(listed: Any) -> dict[str, str]:
    """From a list of objects with ids, or an object that holds them under their ids."""
    if isinstance(listed, list):
        listed = {text_of(item.get("id")): item for item in listed if isinstance(item, dict)}
    items = listed.items() if isinstance(listed, dict) else ()
    titles = {key: value_at("title || headline || subject", item) for key, item in items if key}
    return {key: title for key, title in titles.items() if isinstance(title, str)}


def title_key(key: str) -> str:
    """The title that `topic_id` leads to is added to its record as `topic_title`."""
    return f"{re.sub(r'_?(id|Id|ID)$', '', key)}_title"


def outline(data: Any, query: str | None) -> str:
    """The top-level keys and any error, which stay the same from one empty answer to the next."""
    if not isinstance(data, dict):
        return ""
    error = error_in(data, 200).replace(query or "\0", "")
    return " ".join([*sorted(data), error]).strip()


def _failure(error: str) -> Listing:
    return Listing(Verdict.REJECTED if BAD_QUERY.search(error) else Verdict.UNKNOWN, message=error)


def _named(record: Any, names: Any) -> dict[str, Any]:
    if isinstance(record, dict):
        return record
    if not isinstance(record, list):
        return {"value": record}
    if isinstance(names, list) and len(names) == len(record):
        labels = (name.get("name") if isinstance(name, dict) else name for name in names)
        return dict(zip(map(str, labels), record, strict=True))
    return {f"column{number}": value for number, value in enumerate(record, 1)}


def _lost_path(records: list[Any], layout: RecordLayout) -> str | None:
    """A renamed key would otherwise turn every hit into a new or an empty document."""
    for path in layout.required if len(records) >= 5 else layout.required[:1]:
        if all(value_at(path, record) is None and path not in record for record in records):
            return path
    return None


def _entry(record: dict[str, Any], layout: RecordLayout, base: str) -> Entry:
    identifier = text_of(value_at(layout.id, record)) or None
    link = link_in(value_at(layout.link, record))
    cell, is_markup = value_at(layout.title, record), layout.markup or layout.title == layout.link
    bare_title = squeeze(text_of(cell, is_markup))
    said = cell or _translated_title(record)
    title = squeeze(read_text(next(iter(translations(said) or ()), said), is_markup))
    if layout.text:
        body = bare_body = value_at(layout.text, record)
    else:
        parts = dict.fromkeys(_prose(record))
        bare_body = [part for part in parts if part not in (identifier, link, bare_title, cell)]
        codes = set(_language_codes(record))
        body = [part for part in bare_body if part not in codes and part != title]
    text, bare_text = read_text(body, layout.markup), text_of(bare_body, layout.markup)
    if layout.url:
        link = _filled(layout.url, record, identifier)
    url = web_url(base, link) if link else None
    named = {name: value_at(path, record) for name, path in layout.fields.items()}
    whole = layout.inline and not (url and is_cut_short(text)) and not says_it_is_cut(record)
    entry = Entry(
        identifier,
        url,
        title,
        text or title * bool(bare_text),
        whole,
        record | named if named else record,
    )
    if (title, text) == (bare_title, bare_text):
        return entry
    return replace(entry, keyed_as=replace(entry, title=bare_title, text=bare_text))


def _translated_title(record: dict[str, Any]) -> Any:
    """Returns a title that is given by language, for a layout that knows of no title."""
    titles = [pair for pair in translated_values(record) if _is_title(pair[0])]
    return min(titles, key=lambda pair: len(pair[0]))[1] if titles else None


def _is_title(keys: Keys) -> bool:
    """Whether these keys lead to the record's own title."""
    names = TITLES.replace(" ", "|") if len(keys) == 1 else "title"  # a `theme.name` is none
    is_named = re.fullmatch(names, plain_name(keys[-1]))
    return bool(is_named) and not any(OTHERS.search(key.lower()) for key in keys[:-1])


def _language_codes(value: Any) -> Iterator[str]:
    """Yields those that only say which language a text beside them is in."""
    if isinstance(value, list):
        for item in value:
            yield from _language_codes(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if not isinstance(item, str):
                yield from _language_codes(item)
            elif len(item) <= LONGEST_CODE and names_a_language(key, item) and translations(value):
                yield item


def _filled(url: str, record: dict[str, Any], identifier: str | None) -> str | None:
    """None where the record has no value for one of the places."""
    values = {
        path: (path == "id" and identifier) or text_of(value_at(path, record))
        for path in URL_PLACE.findall(url)
    }

    def written(place: re.Match[str]) -> str:
        in_query = "?" in url[: place.start()]
        return quote(values[place[1]], safe="" if in_query else "/:", errors="replace")

    return URL_PLACE.sub(written, url) if all(values.values()) else None


def _prose(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        if not _NOT_PROSE.fullmatch(value):
            yield value
    elif isinstance(value, list):
        for item in value:
            yield from _prose(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if not _BOOKKEEPING.fullmatch(squeezed(key)):
                yield from _prose(item)
