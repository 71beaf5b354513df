"""What a form's page shows of its demands, and what an answer says beyond that page."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from selectolax.lexbor import LexborNode

from crawler.messages import Request, Response
from crawler.reading.forms.finding import form_at
from crawler.reading.forms.markup import Control, page_forms, postback
from crawler.reading.html import Page, ancestors, attribute, parse_page, squeeze
from crawler.reading.lists import SHORT_LINE
from crawler.reading.page_regions import in_margin

_HINTS = ("placeholder", "title", "aria-label", "value")
_MOST_LINES, _DEEPEST = 2000, 20
_NEAR = 2  # lines before and after a form, which may explain it


@dataclass(frozen=True)
class SelectState:
    name: str
    values: tuple[str, ...]  # less any that is blank or only asks for a choice
    has_handler: bool  # its markup names a script for a change
    event: tuple[str, str] | None  # what that script posts back

    @property
    def is_empty(self) -> bool:
        """Whether it offers no choice as yet."""
        return len(self.values) < 2


@dataclass(frozen=True)
class FormHints:
    required: tuple[str, ...] = ()  # the controls that are marked so
    selects: tuple[SelectState, ...] = ()  # with those that are switched off
    texts: tuple[str, ...] = ()  # in its boxes and round it, where an example may stand


def read_hints(response: Response, names: tuple[str, ...]) -> FormHints:
    """Returns those of the form that has the most of these controls."""
    page = _parse(response)
    forms = page_forms(page)
    form = max(forms, key=lambda f: len({c.name for c in f.controls} & set(names)), default=None)
    if form is None:
        return FormHints()
    controls = [control for control in form.controls if control.name]
    boxes = (c.node for c in controls if c.kind in ("text", "search", "number"))
    texts = [attribute(node, name) for node in boxes for name in _HINTS]
    lines = [line for line in page.lines[:_MOST_LINES] if not line.is_links]
    inside = [at for at, line in enumerate(lines) if _is_in(form.node, line.start)]
    near = lines[max(0, inside[0] - _NEAR) : inside[-1] + 1 + _NEAR] if inside else lines
    texts += (line.text for line in near if not in_margin(line.start))
    return FormHints(
        tuple(c.name for c in controls if {"required", "aria-required"} & set(c.node.attributes)),
        tuple(_state(control) for control in controls if control.kind == "select"),
        tuple(text for text in texts if 0 < len(text) <= SHORT_LINE),
    )


def read_lines(response: Response) -> tuple[str, ...]:
    """Returns a page's short lines, less its links and options."""
    return tuple(
        line.text
        for line in _parse(response).lines[:_MOST_LINES]
        if len(line.text) <= SHORT_LINE and not line.is_links
        if not any(node.tag == "select" for node in ancestors(line.start, 3))
    )


def request_on_choosing(
    response: Response, chosen: Mapping[str, str], by_button: bool
) -> Request | None:
    """Returns what the form sends on the last of these choices. None if the page lacks it."""
    name = list(chosen)[-1]
    select = next((s for s in read_hints(response, (name,)).selects if s.name == name), None)
    if select is None:
        return None
    form = form_at(_parse(response), f"select[name={json.dumps(name, ensure_ascii=False)}]")
    if not by_button:
        form = form.posting_back(*select.event) if select.event else replace(form, button=None)
    return form.submit(chosen)


def _is_in(outer: LexborNode, node: LexborNode) -> bool:
    return any(each.mem_id == outer.mem_id for each in ancestors(node, _DEEPEST))


def _state(select: Control) -> SelectState:
    options = select.node.css("option:not([disabled])")
    values = [
        attribute(node, "value") if "value" in node.attributes else squeeze(node.text())
        for node in options
    ]
    asks = bool(options) and bool(re.match(r"\W", squeeze(options[0].text()) or "-"))
    is_prompt = asks or values[:1] in (["0"], ["-1"])
    handler = attribute(select.node, "onchange")
    offered = tuple(dict.fromkeys(filter(None, values[is_prompt:])))
    return SelectState(select.name, offered, bool(handler), postback(handler))


def _parse(response: Response) -> Page:
    return parse_page(response.body, response.content_type, response.url)
