"""Gives a page's entries their keys."""

import json
import re
from hashlib import blake2b

from crawler.reading.listing import Entry
from crawler.reading.urls import Identity
from crawler.search.results import Content, Hit

_RANK = re.compile(r"^\d{1,5}([.)](\s|$)|\n)")


def hits_of(entries: tuple[Entry, ...], identity: Identity) -> tuple[Hit, ...]:
    hits: dict[str, Hit] = {}
    for entry in entries:
        key = entry.id or (identity.key(entry.url) if entry.url else _digest(entry))
        content = (
            Content.INLINE if entry.whole else Content.LINKED if entry.url else Content.SNIPPET
        )
        hits.setdefault(key, Hit(key, entry.url, entry.title, entry.text, content, entry.fields))
    return tuple(hits.values())


def _digest(entry: Entry) -> str:
    """With no id and no link, a record is known by its words. A snippet's change with the query."""
    text = entry.text if entry.whole or not entry.title else ""
    said = [_RANK.sub("", entry.title), _RANK.sub("", text)]
    if not any(said):
        said = [json.dumps({k: v for k, v in entry.fields.items() if "score" not in k.lower()})]
    return blake2b(ascii(said).encode(), digest_size=12).hexdigest()
