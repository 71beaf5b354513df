"""What was learned about a source, for the user: in plain words, and as a source file."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from datetime import date
from typing import Any

from crawler import wording
from crawler.omissions import Effect
from crawler.query import Register, TextField
from crawler.search.profile import PagingRules, PartRules, SiteProfile
from crawler.secrets import MARKER
from crawler.source import LinkShape

_ABOUT = {
    "results": "Where the hits are, and their parts. Remove a key to have it found again.",
    "paging": "How to reach later pages. A key behind # is what would be found without it.",
    "document": "Links that differ only in the ignored parameters lead to one document.",
}
_RESULT_KEYS = ("hits", "id", "link", "title", "text", "total", "inline", "fields")


def describe(profile: SiteProfile) -> dict[str, Any]:
    layout, template, paging = profile.layout, profile.template, profile.paging
    assert layout is not None
    is_linked = layout.link or (profile.record_layout and profile.record_layout.url)
    turning = (paging.jump and paging.jump.parameter, paging.size_parameter)
    gaps = [part for part, each in profile.scope.omitted.items() if each.effect is Effect.GAP]
    untried = [each for each in profile.scope.omitted.values() if each.effect is Effect.UNTRIED]
    return {
        "way in": "search",
        "listings not used": list(profile.unused_listings),
        "search": f"{template.method} {template.url}",
        "found by": profile.origin,
        "query field": next(iter(template.query_fields), None),
        "format": profile.format,
        "hits": layout.hits,
        "key": layout.id
        or _key_of_row(profile)
        or ("the link" if is_linked else "a digest of the text"),
        "text": "in the hits" if layout.inline else "fetched" if is_linked else "snippets only",
        "parts": list(_parts(profile.parts)),
        "requests a record": profile.parts.requests if profile.parts.requests > 1 else None,
        "paging": _paging(paging),
        "page size parameter": paging.size_parameter,
        "ignored parameters": list(profile.identity.ignored),
        "filters": {name: len(options) for name, options in profile.choices.items()},
        "ranges": [" to ".join(f"`{name}`" for name in each.parameters) for each in profile.ranges],
        "kind": "register" if profile.register else "prose",
        "boxes": list(map(_box, profile.register.fields)) if profile.register else [],
        "demands": list(_demands(profile)),
        "widened": [f"`{name}`: {how}" for name, how in profile.scope.widened.items()],
        "filters kept": [
            f"{n}={v[:100]}" for n, v in profile.scope.kept.items() if n not in turning
        ],
        "cannot be widened": [_narrowing(*pair) for pair in profile.scope.narrowing.items()],
        "left out": [*gaps, *profile.scope.unwanted],
        "language": profile.language,
        "doubts": [*profile.doubts, *(wording.sentence(each.example) for each in untried)],
    }


def _parts(rules: PartRules) -> Iterator[str]:
    for name, kind in rules.kinds.items():
        if kind.gives == "files":
            yield f"files from {kind.named(name)}"
        elif kind.gives and kind.shape is LinkShape.PAGE:
            yield f"later {name}"
        elif kind.gives:
            what = "link" if kind.shape is LinkShape.OTHER else kind.shape
            yield f"the {what} {kind.named(name)}"


def _key_of_row(profile: SiteProfile) -> str | None:
    if (layout := profile.list_layout) is None or not layout.by_position:
        return None
    label = layout.id_label or layout.record_label
    return f"the record's `{label}`" if label else "a digest of the row and its page"


def _box(box: TextField) -> str:
    rules = [f"at least {box.shortest} characters"] * (box.shortest > 1)
    rules += ["case counts"] * box.case_counts + ["accents may count"] * box.accents_count
    rules += [f"followed by {box.wildcard}"] * bool(box.wildcard)
    name = f"`{box.name}`" if box.name else "the search box"
    column = f"`{box.column}`" + (f" ({box.part})" if box.part else "")
    return ", ".join([f"{name} matches a {box.match} of {column}", *rules])


def _demands(profile: SiteProfile) -> Iterator[str]:
    register = profile.register or Register()
    if profile.required_box:
        yield f"`{profile.required_box}` must be filled in"
    if windows := register.windows:
        ends = windows.first, windows.last
        first, last = map(date.fromordinal, ends) if windows.are_dates else ends
        widest = f"{windows.widest:,} {'days' if windows.are_dates else 'values'} at a time"
        yield f"`{windows.name}` takes {widest}, and has entries from about {first} to {last}"
    for each in register.dependents:
        count = sum(map(len, each.values.values()))
        yield f"`{each.name}` depends on `{each.parent}`, and has {count:,} options in all"
    for series in register.series:
        yield f"the search box takes whole numbers like {series.pattern}"


def _narrowing(name: str, values: tuple[str, ...]) -> str:
    if not values:
        return f"`{name}` hides documents however it is set"
    return f"`{name}` has {len(values):,} settings, and none shows every document"


def _paging(paging: PagingRules) -> str:
    if jump := paging.jump:
        where = f"`{jump.parameter}`" if jump.parameter else "the URL"
        return f"{'a page number' if jump.kind == 'page' else 'an offset'} in {where}"
    return "the next link or cursor" if paging.offered else "none seen"


def source_file(given: Mapping[str, Any], profile: SiteProfile | None) -> str:
    """`given` is the user's own settings, which stay as they are."""
    found = _found(profile) if profile else {}
    notes = {"paging": _paging_notes(profile)} if profile else {}
    lines = list(_pairs({key: value for key, value in given.items() if not _is_table(value)}))
    for name in dict.fromkeys([*(key for key in given if _is_table(given[key])), *found]):
        own = given.get(name, {})
        if isinstance(own, list):
            lines += (line for table in own for line in ("", f"[[{name}]]", *_pairs(table)))
            continue
        pairs = list(_pairs(_harmless(found.get(name, {})) | own))
        noted = {
            key: value for key, value in _harmless(notes.get(name, {})).items() if key not in own
        }
        if pairs or noted:
            lines += ["", *([f"# {_ABOUT[name]}"] if name in _ABOUT else []), f"[{name}]", *pairs]
            lines += (f"# {pair}" for pair in _pairs(noted))
    for series in profile.register.series if profile and profile.register else ():
        if "numbers" not in given:
            table = {"example": series.spell(*series.known[0]), "pattern": series.pattern}
            lines += ["", *table_lines("[[numbers]]", table)]
    return "\n".join(lines)


def table_lines(heading: str | None, table: Mapping[str, Any]) -> list[str]:
    """Returns lines of a source file, for values that came from the site."""
    return [*filter(None, [heading]), *_pairs(_harmless(table))]


def _found(profile: SiteProfile) -> dict[str, dict[str, Any]]:
    assert profile.layout is not None
    layout, paging = asdict(profile.layout), profile.paging
    return {
        "request": {"query_field": profile.required_box},
        "results": {key: layout[key] for key in _RESULT_KEYS if not profile.record_page},
        "paging": {"size_parameter": paging.size_parameter, "size": paging.size},
        "document": {"ignore_parameters": list(profile.identity.ignored)},
    }


def _paging_notes(profile: SiteProfile) -> dict[str, Any]:
    if (jump := profile.paging.jump) is None or jump.parameter is None:
        return {"cursor_parameter": profile.paging.cursor_parameter}
    return {f"{jump.kind}_parameter": jump.parameter, "first": jump.first}


def _harmless(table: Mapping[str, Any]) -> dict[str, Any]:
    """A name that came from the site must not be read back as one of the user's variables."""
    return {
        key: value
        for key, value in table.items()
        if value not in (None, [], {})
        if "${" not in json.dumps(value) and not MARKER.search(json.dumps(value))
    }


def _is_table(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_is_table, value)))


def _pairs(table: Mapping[str, Any]) -> Iterator[str]:
    for key, value in table.items():
        if value is not None:
            name = key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)
            yield f"{name} = {_value(value)}"


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_pairs(value))} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    text = json.dumps(MARKER.sub(r"${\1}", value), ensure_ascii=False)
    return "".join(letter if letter.isprintable() else _escape(letter) for letter in text)


def _escape(letter: str) -> str:
    return "\ufffd" if "\ud800" <= letter <= "\udfff" else f"\\U{ord(letter):08X}"
