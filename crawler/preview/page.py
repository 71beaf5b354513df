"""The page: the cost, what is passed over, each sample beside its row, and the source file."""

import json
import shlex
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from crawler import wording
from crawler.preview.copies.values import Within
from crawler.preview.cost import figures
from crawler.preview.rows import hits_card, row_card
from crawler.preview.values import Preview, ShownResponse
from crawler.report import cards
from crawler.report.markup import Markup, counted, html_page, quoted, tag
from crawler.search.describe import source_file
from crawler.store.schema import now
from crawler.wording import one_line

EDITED = ("document", "results")  # the tables of a source file to which the page adds lines
SHOWN_VALUES, VALUE_CHARACTERS = 5, 160  # of what a selector gives
LEGEND = {
    "title": "title",
    "kept": "text",
    "field": "field",
    "followed": "followed",
    "dropped": "not stored",
}


def render(preview: Preview) -> str:
    name, shown = preview.status["name"], _all_shown(preview)
    body = tag(
        "body",
        tag("header", tag("h1", "Preview"), tag("span", cards.when(now()))),
        tag(
            "main",
            _summary(preview),
            *_warnings(preview),
            _views(preview, shown),
            tag("div.cards", _omissions(preview), cards.findings_card(preview.status)),
        ),
        tag("script", _as_script(_data(preview, shown)), type="application/json", id="data"),
    )
    own = files("crawler.preview")
    style, script = (own.joinpath(each).read_text("utf-8") for each in ("style.css", "script.js"))
    return html_page(f"Preview: {one_line(name)}", body, style, script)


def problem(preview: Preview) -> str | None:
    """Returns why a harvest would not get far, if the preview has shown that."""
    status = preview.status
    if status["stop_reason"] == "blocked" and not preview.is_stored:
        return f"The harvest is blocked: {wording.sentence(status['stop_detail'])}"
    if not preview.documents:
        cause = next(iter(preview.troubles), status["stop_detail"] or "the site showed none")
        return f"No document could be stored: {wording.sentence(cause)}"
    return None


def _summary(preview: Preview) -> Markup:
    status, count = preview.status, counted(len(preview.documents), "document")
    done = f"{count} from {counted(status['requests'], 'request')}. Nothing was stored."
    if preview.is_stored:
        done = f"{count} from stored responses. Nothing was sent or changed."
        done += " Its pages of hits are not stored." * (not preview.results)
    tiles = (
        tag("div.card", tag("dt", each.name), tag("dd.value", each.value), tag("dd", each.note))
        for each in figures(preview)
    )
    return tag(
        "div.summary",
        tag(
            "div",
            tag("h2", quoted(status["name"], 120)),
            tag("p.address", quoted(status["url"])),
            tag("p", done),
        ),
        tag("dl.figures", *tiles, aria_label="The whole harvest"),
    )


def _warnings(preview: Preview) -> list[Markup]:
    found = [tag("p.banner.bad", quoted(said, 2000)) for said in [problem(preview)] if said]
    if count := len(preview.status["omissions"]):
        link = tag("a", counted(count, "omission"), href="#omissions")
        found.append(tag("p.banner", "Some of what the site offers is passed over: ", link, "."))
    return found


def _omissions(preview: Preview) -> Markup:
    none = tag("p", "Nothing so far. A whole harvest may meet more than these few pages show.")
    card = cards.omissions_card(preview.status) or tag(
        "section.card", tag("h3", "What was passed over"), none
    )
    troubles = [tag("li", quoted(each)) for each in preview.troubles]
    failed = tag("section.card", tag("h3", "What went wrong"), tag("ul.titles", *troubles))
    return tag("div.stack", card, failed if troubles else None, id="omissions")


def _all_shown(preview: Preview) -> list[Sequence[ShownResponse]]:
    return [*([[preview.shown_results]] if preview.shown_results else []), *preview.shown]


def _views(preview: Preview, shown: list[Sequence[ShownResponse]]) -> Markup:
    names = [quoted(each.row.title or "(no title)", 60) for each in preview.documents]
    names = [tag("span", tag("b", str(n)), " ", name) for n, name in enumerate(names, 1)]
    rows = [row_card(each, preview.is_stored) for each in preview.documents]
    if preview.shown_results:
        names, rows = [tag("span", "Page of hits"), *names], [hits_card(preview.hits), *rows]
    tabs = (
        tag("button", name, role="tab", id=f"tab-{at}", aria_controls=f"view-{at}")
        for at, name in enumerate(names)
    )
    views = (
        tag(
            "div.view",
            _sent(responses, at),
            row,
            role="tabpanel",
            id=f"view-{at}",
            aria_labelledby=f"tab-{at}",
        )
        for at, (responses, row) in enumerate(zip(shown, rows, strict=True))
    )
    return tag(
        "div",
        tag("div.tabs", *tabs, role="tablist", aria_label="Samples"),
        tag("div.bench", tag("div", *views), tag("div.tools", _chooser(), _source_file(preview))),
    )


def _sent(responses: Sequence[ShownResponse], view: int) -> Markup:
    legend = (tag("li", tag(f"span.is-{kind}", word)) for kind, word in LEGEND.items())
    hint = tag("p.note.hint", "Click a part of the copy to see the line that would take it.")
    parts: list[Markup | None] = [hint if responses[0].copy else None]
    for at, each in enumerate(responses):
        parts.append(tag("p.address", "Followed: " * bool(at), quoted(each.url, 200)))
        parts.append(tag("p.note", quoted(each.note)) if each.note else None)
        if each.copy:
            named = {"role": "group", "aria_label": "The copy. Arrow keys choose a part of it."}
            markup = Markup(each.copy.markup)
            given = {"data_view": None if at else view, "tabindex": 0, "dir": "auto"}
            parts.append(tag("div.copy", markup, **given, **named))
    key = tag("ul.key", *legend) if any(each.copy for each in responses) else None
    return tag(
        "section.card.sent", tag("div.heading", tag("h3", "What the site sent"), key), *parts
    )


def _chooser() -> Markup:
    keys = "With a keyboard, move into the copy and use the arrow keys, and then Enter."
    return tag(
        "section.card.chooser",
        tag("h3", "Is something read wrongly?"),
        tag("p", "Point at a part of the copy to see the line that mends it. Click to keep it."),
        tag("p.note", keys),
        id="chooser",
        aria_live="polite",
    )


def _source_file(preview: Preview) -> Markup:
    name = shlex.quote(preview.file_name)
    first = "Put the new lines in your file" if preview.file else "Save it"
    last = "reparse" if preview.is_stored else "harvest"
    return tag(
        "section.card.file",
        tag("h3", quoted(preview.file_name, 120)),
        tag("pre", source_file(preview.settings, None), id="file", tabindex=0),
        tag("p", tag("button", "Copy", id="copy"), " ", tag("button", "Save", id="save")),
        tag("p.note", f"{first}, and then look again or go on:"),
        tag("pre", one_line(f"crawler preview {name}"), "\n", one_line(f"crawler {last} {name}")),
    )


def _data(preview: Preview, shown: list[Sequence[ShownResponse]]) -> dict[str, Any]:
    """Returns what the script needs. A selector that gives nothing on any sample is left out."""
    checks = {
        within: {css: _check(values) for css, values in found.items() if any(values)}
        for within, found in preview.checks.items()
    }
    settings = preview.settings
    return {
        "parts": [[vars(p) for p in each[0].copy.parts] if each[0].copy else [] for each in shown],
        "checks": {within.value: checks.get(within, {}) for within in Within},
        "first": int(bool(preview.shown_results and preview.documents)),
        "isStored": preview.is_stored,
        "fileName": preview.file_name,
        "start": source_file({k: v for k, v in settings.items() if k not in EDITED}, None),
        "tables": {name: settings.get(name, {}) for name in EDITED},
    }


def _check(values: list[list[str]]) -> dict[str, Any]:
    gives = [
        [len(each), one_line(" | ".join(each)[: VALUE_CHARACTERS * 2])[:VALUE_CHARACTERS]]
        for each in values[:SHOWN_VALUES]
    ]
    return {"matches": sum(map(bool, values)), "of": len(values), "gives": gives}


def _as_script(data: object) -> Markup:
    return Markup(json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"))
