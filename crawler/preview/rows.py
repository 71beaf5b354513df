"""Writes a document's row, and the hits of a page, as they stand beside their copies."""

from collections.abc import Mapping, Sequence
from typing import Any

from crawler.preview.values import SampledDocument, ShownHit, ShownRow
from crawler.reading.data import flattened
from crawler.report.markup import Markup, counted, quoted, tag
from crawler.text_formats import as_text
from crawler.wording import clean

TEXT_CHARACTERS, FILE_CHARACTERS = 20_000, 3000
MOST_FIELDS, MOST_FILES, MOST_HITS = 200, 20, 50
_LACKS = {"snippet": "Only a part of its text is stored.", "none": "It has no text that is read."}


def row_card(document: SampledDocument, is_stored: bool) -> Markup:
    row, before = document.row, document.stored
    heading, note = "What a harvest stores", None
    if before:
        heading = "What reparse would store"
    elif document.is_unreadable:
        heading, note = "Stored row", "These settings cannot read it, so reparse would leave it."
    elif is_stored:
        heading, note = "Stored row", "Reparse would change nothing in it."
    lack = " ".join(filter(None, [_LACKS.get(row.content), row.error]))
    parts = []
    for name, write in (("title", _title), ("text", _text), ("fields", _fields), ("files", _files)):
        has_changed = before and getattr(before, name) != getattr(row, name)
        badge = tag("span.verdict.warning", "changes") if has_changed else None
        parts += [tag(f"h4.of-{name}", name, " ", badge), write(row)]
        if before and has_changed:
            parts.append(tag("div.before", tag("h5", "stored now"), write(before)))
    return tag(
        "section.card.row",
        tag("h3", heading),
        note and tag("p.note", note),
        tag("p.warning", quoted(lack)) if lack else None,
        *parts,
        tag("h4", "key"),
        tag("p.address", quoted(row.key)),
    )


def _title(row: ShownRow) -> Markup:
    return tag("p.row-title", quoted(row.title, 1000)) if row.title else _none()


def _text(row: ShownRow) -> Markup:
    return _long(row.text, TEXT_CHARACTERS) if row.text else _none()


def _long(text: str, most: int) -> Markup:
    size = counted(len(text), "character") + f"; the first {most:,} are shown" * (len(text) > most)
    shown = tag("div.row-text", clean(text[:most]), tabindex=0, dir="auto")
    return tag("div", shown, tag("small", size))


def _fields(row: ShownRow) -> Markup:
    if not (found := list(flattened(row.fields))):
        return _none()
    pairs = (
        tag("div", tag("dt", quoted(name, 80)), tag("dd", quoted(as_text(value), 200)))
        for name, value in found[:MOST_FIELDS]
    )
    return tag("div", tag("dl.row-fields", *pairs), _more(len(found) - MOST_FIELDS))


def _files(row: ShownRow) -> Markup:
    files = [_file(each) for each in row.files[:MOST_FILES]]
    return tag("div", *files, _more(len(row.files) - MOST_FILES)) if files else _none()


def _file(file: Mapping[str, Any]) -> Markup:
    size = file["bytes"] and counted(file["bytes"], "byte")
    facts = (file["state"], file["media_type"], size, file["error"], file["unread"])
    return tag(
        "div.row-file",
        tag("b", quoted(file["name"] or file["url"], 120)),
        tag("p.address", quoted(" · ".join(filter(None, facts)))),
        _long(file["text"], FILE_CHARACTERS) if file["text"] else None,
    )


def hits_card(hits: Sequence[ShownHit]) -> Markup:
    listed = (
        tag(
            "li",
            tag("b", quoted(hit.reading.title, 200)),
            tag("p.address", quoted(hit.url, 200)) if hit.url else None,
            tag("p", quoted(hit.reading.text, 140)) if hit.reading.text else None,
        )
        for hit in hits[:MOST_HITS]
    )
    heading = f"{counted(len(hits), 'hit')} read from it"
    return tag(
        "section.card.row",
        tag("h3", heading),
        tag("ol.hits", *listed),
        _more(len(hits) - MOST_HITS),
    )


def _more(count: int) -> Markup | None:
    return tag("small", f"and {count:,} more") if count > 0 else None


def _none() -> Markup:
    return tag("p.note", "none")
