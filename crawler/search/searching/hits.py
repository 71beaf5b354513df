"""Gives a page's entries their keys."""

import json
import re
from dataclasses import replace
from hashlib import blake2b

from crawler.reading.html import squeeze
from crawler.reading.listing import Entry
from crawler.reading.stable_text import stable_text
from crawler.reading.urls import UrlKeyRules
from crawler.source import Content, Hit, KeyKind, can_be_fetched

TITLE_COLUMN = "title"  # in `fields`, where a register searches a title that is no column

_RANK = re.compile(r"^\d{1,5}([.)](\s|$)|\n)")


def hits_of(entries: tuple[Entry, ...], identity: UrlKeyRules) -> tuple[Hit, ...]:
    """Each once. Records that share a key and differ are all kept."""
    hits: list[Hit] = []
    by_key: dict[str, Hit] = {}
    for entry in entries:
        hit = hit_of(entry, identity)
        first = by_key.setdefault(hit.key, hit)
        is_linked = hit.content is Content.LINKED
        if first is hit or (first.url != hit.url if is_linked else first != hit):
            hits.append(hit)
    return tuple(hits)


def fingerprint(hit: Hit) -> str:
    """Tells a hit from its neighbours, and is the same when its page comes again."""
    fields = hit.fields if hit.key_kind is KeyKind.WORDS else ""
    return f"{hit.key} {_RANK.sub('', hit.title)} {fields}"


def hit_of(entry: Entry, identity: UrlKeyRules) -> Hit:
    others: list[str] = []
    named = entry.keyed_as or entry
    if named.id:
        key, kind = named.id, KeyKind.ID
    elif named.url:
        key, kind = identity.key(named.url), KeyKind.LINK
    else:
        shown = named.single_rows or [(named.title, named.text)]
        readings = dict.fromkeys([(shown[0][0], _less_ages(shown[0][1])), *shown])
        (key, *others), kind = (_digest(named, *said) for said in readings), KeyKind.WORDS
    content = Content.LINKED if can_be_fetched(entry.url) else Content.SNIPPET
    if entry.whole:
        content = Content.INLINE
    hit = Hit(key, entry.url, entry.title, entry.text, content, entry.fields, kind, entry.files)
    if named is not entry:
        hit = replace(
            hit, keyed_as=replace(hit, title=named.title, text=named.text, fields=named.fields)
        )
    return replace(hit, other_keys=tuple(others)) if others else hit


def _less_ages(text: str) -> str:
    """Returns the text without "14 seconds ago". Any other text stays as it is, and so its key."""
    stable = stable_text(text)
    return text if stable == squeeze(text) else stable


def _digest(entry: Entry, title: str, text: str) -> str:
    """With no id and no link, a record is known by its words. A snippet's change with the query."""
    text = text if entry.whole or not title else ""
    said = [_RANK.sub("", title), _RANK.sub("", text)]
    if not any(said):
        said = [json.dumps({k: v for k, v in entry.fields.items() if "score" not in k.lower()})]
    return blake2b(ascii(said).encode(), digest_size=12).hexdigest()
