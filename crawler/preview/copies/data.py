"""Copies JSON or XML as a tree of names and values, each with its path."""

from collections.abc import Sequence
from typing import Any

from crawler.messages import Response
from crawler.preview.copies.values import (
    MOST_CHARACTERS,
    MOST_NODES,
    MOST_PARTS,
    PageCopy,
    Pointable,
    Reading,
    Within,
    can_be_written,
    letters,
)
from crawler.reading.data import parse_data, strings
from crawler.reading.documents.fields import field_name
from crawler.reading.record_values import text_of
from crawler.reading.selectors import path_to, value_at
from crawler.report.markup import Markup, quoted, tag
from crawler.text_formats import as_json
from crawler.wording import clean

LONGEST_VALUE = 2000  # characters that are shown
SURE_TEXT = 20  # letters; a shorter value may be in the text by chance


def copy_data(response: Response, path: str | None, readings: Sequence[Reading]) -> PageCopy:
    """`path` leads to the hits. With none, the whole response is one document."""
    data = parse_data(response)
    tree = _Tree(readings, path and value_at(path, data), is_document=path is None)
    return tree.copy(tree.write(data, "", None if path is None else Within.RESULTS))


def copy_record(response: Response, reading: Reading, added: Sequence[str]) -> PageCopy:
    """A record's fields are the record itself, less those that the source file has `added`."""
    record = {name: value for name, value in reading.fields.items() if name not in added}
    tree = _Tree([reading], None, is_document=False)
    return tree.copy(tree.write(record, "", Within.HIT))


class _Tree:
    def __init__(self, readings: Sequence[Reading], hits: Any, is_document: bool) -> None:
        self._titles = {letters(each.title) for each in readings} - {""}
        self._texts = [letters(each.text) for each in readings]
        self._followed = {url for each in readings for url in each.followed}
        self._hits, self._is_document = hits, is_document
        self._copy = PageCopy("", "")
        self._said: list[str] = []
        self._nodes = self._characters = 0

    def copy(self, markup: str) -> PageCopy:
        self._copy.markup, self._copy.text = tag("div.data", markup), "\n".join(self._said)
        return self._copy

    def write(self, value: Any, path: str, within: Within | None) -> Markup:
        """`within` is what the path starts from. With none, no setting takes a path."""
        if not isinstance(value, dict | list) or not value:
            return self._leaf(value, within)
        are_hits = value is self._hits and within is Within.RESULTS
        members = value.values() if are_hits and isinstance(value, dict) else ()
        if not all(isinstance(each, dict) for each in members):  # in XML, a list of one
            return tag("div.is-hit", self.write(value, "", Within.HIT), data_label="hit 1")
        rows = []
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
        for number, (key, item) in enumerate(pairs, 1):
            self._nodes += 1
            if self._nodes > MOST_NODES // 4 or self._characters > MOST_CHARACTERS:
                self._copy.is_cut = True
                break
            if are_hits:
                inside = self.write(item, "", Within.HIT)
                rows.append(tag("div.is-hit", inside, data_label=f"hit {number}"))
                continue
            step = f"[{key}]" if isinstance(key, int) else "." * bool(path) + path_to(key)
            part = self._part(item, path + step, within)
            name = tag("span.tag-name", quoted(str(key), 80))
            rows.append(tag("div", name, self.write(item, path + step, within), data_part=part))
        return tag("div.branch", *rows)

    def _part(self, value: Any, path: str, within: Within | None) -> int | None:
        parts = self._copy.parts
        if within is None or len(parts) >= MOST_PARTS or not can_be_written(path):
            return None
        if within is Within.RESULTS:
            if not (isinstance(value, list) and value):
                return None
            self._copy.lists[path] = [" ".join(strings(each))[:200] for each in value]
        is_link = isinstance(value, str) and value.startswith(("http://", "https://", "/"))
        parts.append(Pointable(within, (path,), field_name(path.rpartition(".")[2]), is_link))
        return len(parts) - 1

    def _leaf(self, value: Any, within: Within | None) -> Markup:
        text = value if isinstance(value, str) else as_json(value)
        self._said.append(text)
        self._characters += min(len(text), LONGEST_VALUE)
        shown = clean(text[:LONGEST_VALUE]) + "…" * (len(text) > LONGEST_VALUE)
        if within is Within.RESULTS:
            return tag("span.is-dropped", shown)
        forms = {letters(text), letters(text_of(value, markup="<" in text))} - {""}
        if forms & self._titles:
            return tag("span.is-title", shown, data_label="title")
        if text in self._followed:
            return tag("span.is-followed", shown, data_label="followed")
        for form in forms:
            is_sure = len(form) >= SURE_TEXT or self._is_document
            if any(form == whole or (is_sure and form in whole) for whole in self._texts):
                return tag("span.is-kept", shown)
        return tag("span.is-dropped" if self._is_document else "span.is-field", shown)
