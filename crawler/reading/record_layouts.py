"""Works out where an API keeps its records, and which of their fields are which."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from crawler.phrases.parameters import RECORD_IDS
from crawler.reading.api_metadata import envelope, find_total_path
from crawler.reading.data import Keys, leaves, squeezed, strings
from crawler.reading.hit_lists import (
    Answer,
    are_suggestions,
    find_hit_list,
    is_keyed,
    lists_in,
    other_searches,
)
from crawler.reading.html import web_url
from crawler.reading.listing import LayoutSample, is_cut_short
from crawler.reading.record_values import anchor_in, link_in, text_of
from crawler.reading.records import (
    OTHERS,
    TITLES,
    RecordLayout,
    outline,
    records_in,
    title_key,
    titles_by_id,
)
from crawler.reading.selectors import path_to, value_at
from crawler.reading.translations import plain_name, translated_values, translations

Columns = dict[Keys, list[Any]]  # each field's values in the sampled records

LONGEST_CELL = 300  # characters: a long title, and less than most paragraphs

_LINKS = "(html|web|canonical|full|page)url permalink url link href uri"
_BODIES = "fulltext text body content encoded (body|content|plain)(text|html)"
_SNIPPETS = re.compile(r"snippet|excerpt|teaser|highlight|fragment|preview|blurb")
_SUMMARIES = re.compile(r"description|summary|abstract")
_WRAPPERS = frozenset({"rendered", "value", "href", "raw"})
_MARKUP = re.compile(r"</(p|div|span|b|em|i|a|mark|strong|li|jats:\w+)>|<br ?/?>")


def learn_records(
    samples: Sequence[LayoutSample], blank: LayoutSample | None, pins: Mapping[str, Any]
) -> RecordLayout | None:
    """`blank` answers a nonsense word. `pins` are the parts of the layout that the user gave."""
    answers, no_hits = list(map(Answer.of, samples)), Answer.of(blank)
    datas, nothing = [answer.data for answer in answers], no_hits.data
    hits = pins.get("hits") or find_hit_list(answers, no_hits)
    if hits is None:
        return None
    layout = RecordLayout(
        hits, any(is_keyed(value_at(hits, d)) for d in datas), _find_columns(datas)
    )
    pages = [records_in(data, layout) or [] for data in datas]
    if not any(pages):
        return None
    around = envelope(hits, nothing)
    if blank and isinstance(around, dict) and records_in(nothing, layout) is None:
        layout = replace(layout, nothing=outline(around, blank.query))
    counted = list(zip(datas, map(len, pages), strict=True))
    titles, others = _find_titles(datas, pages, hits), other_searches(answers, no_hits, hits)
    others.pop(titles[0] if titles else "", None)
    layout = replace(
        layout,
        total=find_total_path(counted, hits, None if records_in(nothing, layout) else nothing),
        titles=titles,
        others=tuple(others),
        suggestions=tuple(path for path, records in others.items() if are_suggestions(records)),
    )
    pages = [records_in(data, layout) or [] for data in datas]
    if _are_bare_ids([record for page in pages for record in page]):
        layout = replace(layout, bare=True, id="value", inline=False)
    else:
        layout = _with_fields(layout, pages, samples[0].response.url, pins)
    layout = replace(layout, **pins)
    records = [record for page in pages for record in page]
    paths = filter(None, [layout.id or layout.link, layout.text])
    required = (path for path in paths if all(value_at(path, r) is not None for r in records))
    return replace(layout, required=tuple(required))


def _find_titles(datas: list[Any], pages: list[list[Any]], hits: str) -> tuple[str, str] | None:
    """A second list with titles, and the key by which nearly every record refers to it."""
    data, page = max(zip(datas, pages, strict=True), key=lambda pair: len(pair[1]))
    for side in lists_in(data):
        if side.path != hits and not OTHERS.search(side.path.lower()):
            titles = titles_by_id(value_at(side.path, data))
            for key in sorted((k for k in page[0] if k.lower().endswith("id")), key=len)[::-1]:
                if sum(text_of(record.get(key)) in titles for record in page) >= 0.9 * len(page):
                    return side.path, key
    return None


def _are_bare_ids(records: list[Any]) -> bool:
    values = (text_of(record.get("value")) if len(record) == 1 else "" for record in records)
    return all(re.fullmatch(r"(?!https?://|/)\S+", value) for value in values)


def _find_columns(datas: list[Any]) -> str | None:
    for data in datas:
        for keys, value in leaves(data):
            named = keys and squeezed(keys[-1]) in ("columns", "fields", "headers", "cols")
            if named and isinstance(value, list):
                return path_to(*keys)
    return None


def _with_fields(
    layout: RecordLayout, pages: list[list[Any]], base: str, pins: Mapping[str, Any]
) -> RecordLayout:
    records = [record for page in pages for record in page[:100]]
    columns: Columns = defaultdict(list)
    for record in records:
        for keys, value in leaves(record):
            if value not in (None, "", []):
                columns[keys].append(value)
    usual = {keys: values for keys, values in columns.items() if 2 * len(values) > len(records)}
    unique = {keys: values for keys, values in usual.items() if _names_records(keys, pages)}
    links = {keys: values for keys, values in usual.items() if _are_links(keys, values)}
    wordy = {keys: values for keys, values in usual.items() if any(strings(values))}
    link = pins.get("link") or _named(links, _LINKS) or _first(links.keys() & unique.keys())
    identifier = (
        _named(unique, RECORD_IDS)
        or _first(k for k in unique if _is_top_id(k) and not link)
        or (None if link else _id_within_a_type(usual, records))
    )
    if identifier or link:  # otherwise keys are made of the title and text that are chosen here
        wordy = _with_translations(wordy, records)
    text = _named(wordy, _BODIES) or _first(k for k in wordy if _SNIPPETS.search(_name(k)))
    if text and not link and _SNIPPETS.search(text.lower()):
        text = _source_of_snippet(text, wordy, records) or text
    texts = [text_of(value_at(pins.get("text", text or "@"), record)) for record in records]
    return replace(
        layout,
        id=identifier,
        link=link,
        title=_find_title(layout, wordy, link),
        text=text,
        inline="text" in pins
        or (
            "url" not in pins
            and _is_inline(text, texts, wordy, link and value_at(link, records[0]), base)
        ),
        markup=2 * sum(bool(_MARKUP.search(text)) for text in texts) > len(texts),
    )


def _with_translations(wordy: Columns, records: list[Any]) -> Columns:
    """Returns the columns, and one more for each value that is usually given by language."""
    found: Columns = defaultdict(list)
    for keys, value in (pair for record in records for pair in translated_values(record)):
        found[keys].append(value)
    return wordy | {keys: each for keys, each in found.items() if 2 * len(each) > len(records)}


def _id_within_a_type(columns: Columns, records: list[Any]) -> str | None:
    """An `id` that records of different types share. The harvest adds the type where they do."""
    types = [path_to(*keys) for keys in columns if re.search(r"type|kind|class", _name(keys))]
    if ("id",) not in columns or not types:
        return None
    titles = defaultdict(set)
    for record in records:
        titles[str([value_at(path, record) for path in ("id", *types)])].add(_title_of(record))
    is_varied = len(set(map(str, columns["id",]))) >= len(titles) / 3
    return "id" if is_varied and all(len(seen) == 1 for seen in titles.values()) else None


def _find_title(layout: RecordLayout, wordy: Columns, link: str | None) -> str | None:
    def variety(path: str | None) -> int:
        values = (v for keys in wordy if path_to(*keys) == path for v in wordy[keys])
        return len({text_of(value, markup=True) for value in values})

    own = _named(wordy, TITLES)
    if layout.titles and not _named(wordy, "title headline subject"):
        joined = path_to(title_key(layout.titles[1]))
        is_authors = any(OTHERS.search(keys[0].lower()) for keys in wordy if len(keys) == 1)
        if is_authors or variety(joined) >= variety(own):  # a post's `name` is its author's
            return joined
    is_cell = any(path_to(*keys) == link and anchor_in(wordy[keys][0]) for keys in wordy)
    return own or (link if is_cell and variety(link) > 1 else None)  # and not always "View"


def _source_of_snippet(snippet: str, wordy: Columns, records: list[Any]) -> str | None:
    """The field from which the snippets were cut, where a record has that too."""

    def words(path: str) -> list[set[str]]:
        texts = (text_of(value_at(path, record), markup=True) for record in records[:20])
        return [set(re.findall(r"\w+", text)) for text in texts]

    cut = words(snippet)
    for path in (path_to(*keys) for keys in wordy):
        whole = [] if _SNIPPETS.search(path.lower()) else words(path)
        shared, size = sum(len(a & b) for a, b in zip(cut, whole, strict=False)), sum(map(len, cut))
        if shared > 0.7 * size and sum(map(len, whole)) > 1.5 * size:
            return path
    return None


def _name(keys: Keys) -> str:
    return squeezed(keys[-2] if len(keys) > 1 and keys[-1] in _WRAPPERS else keys[-1])


def _named(columns: Columns, names: str) -> str | None:
    """The shallowest field with one of the names; a nested `id` is often somebody else's."""
    found = [
        (len(keys), rank, keys)
        for keys in columns
        for rank, name in enumerate(names.split())
        if re.fullmatch(name, _name(keys))
        or (re.fullmatch(name, plain_name(keys[-1])) and translations(columns[keys][0]))
        if not any(_SNIPPETS.search(key) or OTHERS.search(key.lower()) for key in keys[:-1])
    ]
    return path_to(*min(found)[2]) if found else None


def _first(candidates: Iterable[Keys]) -> str | None:
    keys = min(candidates, key=lambda keys: (len(keys), keys), default=None)
    return path_to(*keys) if keys else None


def _is_top_id(keys: Keys) -> bool:
    named = re.search(r"(_id|Id|ID|_no|_number)$|^column1$", keys[0])
    return len(keys) == 1 and bool(named) and not OTHERS.search(keys[0].lower())


def _names_records(keys: Keys, pages: list[list[Any]]) -> bool:
    """Every record has its own value, and the value is not just its rank."""
    path, titles = path_to(*keys), defaultdict(set)
    for page in pages:
        values = [value_at(path, record) for record in page]
        if not all(isinstance(value, str | int) for value in values):
            return False
        if len(set(values)) < 0.9 * len(values):
            return False
        for value, record in zip(values, page, strict=True):
            titles[value].add(_title_of(record))
    return sum(len(seen) > 1 for seen in titles.values()) <= 0.1 * len(titles)


def _title_of(record: Any) -> str:
    titles = (value for keys, value in leaves(record) if _name(keys) in ("title", "name"))
    return text_of(next(titles, ""), markup=True)


def _are_links(keys: Keys, values: list[Any]) -> bool:
    if OTHERS.search(" ".join(keys).lower()) or re.search(r"image|thumb|icon|avatar", _name(keys)):
        return False
    named = any(re.fullmatch(name, _name(keys)) for name in _LINKS.split())
    shape = r"\S+" if named else r"(https?:/)?/\S+"
    if all(map(anchor_in, values)):  # a cell of a table, unless it is a text that cites something
        shape = r"(?!#|javascript:|mailto:)\S+"
        if any(len(text_of(value, markup=True)) > LONGEST_CELL for value in values):
            return False
        if re.fullmatch("|".join(_BODIES.split()), _name(keys)) or _SUMMARIES.search(_name(keys)):
            return False
    links = [link_in(value) or "" for value in values]
    varied = len(links) == 1 or len(set(links)) > 1
    return varied and all(re.fullmatch(shape, link) for link in links)


def _is_inline(path: str | None, texts: list[str], wordy: Columns, link: Any, base: str) -> bool:
    if path is not None:
        cut = 2 * sum(map(is_cut_short, texts)) > len(texts)
        return not (cut or _SNIPPETS.search(path.lower()))
    if not link:
        return True
    # A catalogue's record is the document, whatever it cites. A site's own pages are worth a fetch.
    own = _domain(web_url(base, link_in(link) or "") or base) == _domain(base)
    described = any(_SUMMARIES.search(_name(keys)) for keys in wordy)
    return len(wordy) >= 10 or (described and not own)


def _domain(url: str) -> list[str]:
    return url.split("/")[2].split(".")[-2:]
