"""Which controls belong to which form, and what a browser would send for each."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import resolve_encoding

from crawler.phrases.access import ACCEPTS
from crawler.phrases.forms import SEARCH
from crawler.phrases.notation import word_set
from crawler.reading.forms.boxes import Box, read_box
from crawler.reading.forms.form import (
    MULTIPART,
    PLAIN_TEXT,
    URLENCODED,
    Button,
    Field,
    Filter,
    Form,
    Option,
)
from crawler.reading.html import (
    NO_EVENTS,
    Page,
    ancestors,
    attribute,
    markup_names,
    name_words,
    picture_name,
    squeeze,
)

_CONTROLS = (
    "input, select, textarea, button, "
    'a[href*="PostBack"], a[onclick*="PostBack"]:not([href*="PostBack"])'
)
_INPUT_TYPES = word_set(
    "hidden search tel url email password date month week time datetime-local number range color "
    "checkbox radio file submit image reset button"
)
_VERBS = ("action", "act", "do", "op", "task", "cmd", "mode", "_method", "form_id")
_POSTBACK = re.compile(
    r"""(?:__doPostBack|PostBackOptions)\(\s*['"]([^'"]+)['"]\s*,\s*['"]([^'"]*)['"]"""
)
_POSTBACK_ACTION = re.compile(r"""PostBackOptions\((?:[^,]*,){4}\s*['"]([^'"]+)['"]""")
_TYPED = ("text", "search", "number", "range", "date", "month", "week", "datetime-local")
_WITH_DIRECTION = word_set("hidden text search tel url email password submit textarea")
_MAX_FILTERS = 300
_MAX_BOXES = 40
_LONGEST_LABEL = 120
_FORM_END = re.compile(rb"(?=</form[\s>])", re.I)


@dataclass(frozen=True, eq=False)
class Control:
    node: LexborNode
    kind: str  # an input's or button's type, "select", "textarea", or "a" for a link that posts
    name: str
    disabled: bool

    @property
    def submits(self) -> bool:
        by_script = self.kind == "button" and self.event is not None
        return (self.kind in ("submit", "image") or by_script) and not self.disabled

    @property
    def can_be_pressed(self) -> bool:
        """Whether it sends its form, as a button or as a link that posts back."""
        return self.submits or (self.kind == "a" and self.event is not None)

    @property
    def script(self) -> str:
        return unquote(f"{attribute(self.node, 'href')};{attribute(self.node, 'onclick')}")

    @property
    def event(self) -> tuple[str, str] | None:
        """What its script posts, unless that only checks the form before an ordinary press."""
        is_pressed = self.kind in ("submit", "image") and self.name
        return None if is_pressed and "__doPostBack" not in self.script else postback(self.script)

    @property
    def caption(self) -> str:
        """The words on a button, or what stands in for them."""
        node = self.node
        if node.tag in ("button", "a"):
            image = node.css_first("img")
            shown = squeeze(node.text()) or (attribute(image, "alt") if image else "")
        else:
            shown = attribute(node, "alt" if self.kind == "image" else "value")
        return squeeze(shown or attribute(node, "aria-label") or attribute(node, "title"))

    @property
    def own_name(self) -> str:
        """The words of its name, less those of the containers that Web Forms puts before it."""
        name = event[0] if self.kind in ("button", "submit", "a") and (event := self.event) else ""
        return name_words((name or self.name).rpartition("$")[2])

    @property
    def label(self) -> str:
        """The words beside a checkbox or a radio button."""
        node = self.node
        for around in ancestors(self.node, 3):
            named = (n for n in around.css("label[for]") if attribute(n, "for") == node.id)
            if label := around if around.tag == "label" else next(named, None) if node.id else None:
                return squeeze(label.text())
        return squeeze(node.next.text())[:_LONGEST_LABEL] if node.next else ""

    @property
    def accepts_terms(self) -> bool:
        is_box = self.kind in ("checkbox", "radio")
        return is_box and bool(ACCEPTS.search(f"{self.label.lower()} {self.own_name}"))

    @property
    def names(self) -> str:
        """What the page's author calls it."""
        picture = picture_name(self.node.css_first("img") or self.node)
        name = self.name or self.own_name
        return name_words(name, self.node.id or "", attribute(self.node, "class"), picture)


@dataclass(frozen=True, eq=False)
class FormMarkup:
    page: Page
    node: LexborNode
    controls: list[Control] = field(default_factory=list)

    def of_kind(self, *kinds: str) -> list[Control]:
        return [control for control in self.controls if control.kind in kinds]

    @property
    def method(self) -> str:
        return _method(attribute(self.node, "method"))

    @cached_property
    def purpose(self) -> str:
        """The words of its names and its action, and of the hidden fields that name an action."""
        names = f"{markup_names(self.node)} {name_words(attribute(self.node, 'name'))}"
        action = _path(self._action(attribute(self.node, "action")))
        if action == _path(self.page.url) and SEARCH.search(names):
            action = ""  # a search box that posts to whatever page it is on
        verbs = (
            attribute(c.node, "value")[:40] for c in self.of_kind("hidden") if c.name in _VERBS
        )
        return f"{names} {name_words(action, *verbs)}"

    @cached_property
    def takes_a_message(self) -> bool:
        has_address = any("mail" in control.name.lower() for control in self.of_kind("text"))
        is_letter = self.method == "POST" and bool(self.of_kind("textarea"))
        return has_address or is_letter or bool(self.of_kind("email"))

    @cached_property
    def wraps_page(self) -> bool:
        """Web Forms and their like put a whole page, with all its uses, into one form."""
        return any(c.name.upper().endswith(("VIEWSTATE", "__EVENTTARGET")) for c in self.controls)

    @cached_property
    def boxes(self) -> tuple[Box, ...]:
        typed = [c for c in self.of_kind(*_TYPED) if c.name and not c.disabled][:_MAX_BOXES]
        return tuple(read_box(control.node, control.kind, self.node) for control in typed)

    def read(self, pressed: Control | None = None, query_field: str | None = None) -> Form:
        fields: list[Field] = []
        buttons: dict[Control | None, Button] = {}
        options: dict[str, tuple[Option, ...]] = {}
        charset = self._charset()
        last_checked = {c.name: c for c in self.of_kind("radio") if "checked" in c.node.attributes}
        for control in self.controls:
            if control.submits:
                buttons[control] = self._button(control, len(fields))
            elif control.name and not control.disabled and not control.accepts_terms:
                if control.kind == "radio" and last_checked.get(control.name) is not control:
                    continue
                fields += (Field(control.name, v, control.kind) for v in _values(control))
                if direction := _direction_pair(control):
                    fields.append(Field(*direction, "dirname"))
                if control.kind == "select":
                    options.setdefault(control.name, _options(control.node))
        other_page = _POSTBACK_ACTION.search(pressed.script) if pressed else None
        form = Form(
            action=self._action(other_page[1] if other_page else attribute(self.node, "action")),
            method=self.method,
            charset=charset,
            enctype=_enctype(attribute(self.node, "enctype")),
            fields=tuple(replace(f, value=charset) if f.name == "_charset_" else f for f in fields),
            buttons=tuple(buttons.values()),
            button=buttons.get(pressed),
            query_field=query_field,
            options=options,
            filters=tuple(self._filters(fields, query_field)) if query_field is not None else (),
            boxes=self.boxes if query_field is not None else (),
        )
        return form.posting_back(*pressed.event) if pressed and pressed.event else form

    def _filters(self, fields: list[Field], query_field: str) -> Iterator[Filter]:
        groups: dict[str, list[Control]] = {}
        controls = self.of_kind(*_TYPED, "select", "radio", "checkbox")[:_MAX_FILTERS]
        marks = {c for c in controls if c.kind == "checkbox" and _is_in_linked_row(c.node)}
        if len(marks) > 2:  # the form holds the results, with a box to mark each hit
            controls = [control for control in controls if control not in marks]
        for control in controls:
            if control.name not in ("", query_field) and not control.disabled:
                groups.setdefault(control.name, []).append(control)
        for name, group in groups.items():
            kind, node = group[0].kind, group[0].node
            chosen = tuple(f.value for f in fields if f.name == name and f.kind == kind)
            if kind in ("radio", "checkbox"):
                if not any(control.accepts_terms for control in group):
                    options = tuple(Option(_ticked_value(c), c.label) for c in group)
                    hidden = tuple(f.value for f in fields if f.name == name and f.kind != kind)
                    yield Filter(name, kind, chosen, options, kind == "checkbox", hidden)
            elif len(group) > 1:
                continue  # rows of an advanced search
            elif kind == "select" and (options := _options(node)):
                yield Filter(name, kind, chosen, options, "multiple" in node.attributes)
            elif any(chosen):
                yield Filter(name, kind, chosen)

    def _action(self, written: str) -> str:
        # Where a script stands in for the action, the page itself is the likeliest to answer.
        return (written.strip() and self.page.absolute(written)) or self.page.url

    def _charset(self) -> str:
        labels = attribute(self.node, "accept-charset").replace(",", " ").split()
        charset = next(filter(None, map(resolve_encoding, labels)), self.page.encoding)
        return "utf-8" if charset.startswith("utf") else charset

    def _button(self, control: Control, position: int) -> Button:
        node = control.node
        unlabelled = node.tag == "input" and "value" not in node.attributes
        action, method = attribute(node, "formaction"), attribute(node, "formmethod")
        has_enctype = "formenctype" in node.attributes
        return Button(
            name=control.name,
            value="Submit" if unlabelled else attribute(node, "value"),
            label=control.caption,
            position=position,
            image=control.kind == "image",
            action=self._action(action) if action else None,
            method=_method(method) if method else None,
            enctype=_enctype(attribute(node, "formenctype")) if has_enctype else None,
            direction=_direction_pair(control),
        )


def page_forms(page: Page) -> list[FormMarkup]:
    """Every form of the page, with its controls in order."""
    forms = [FormMarkup(page, node) for node in page.tree.css("form")]
    if not forms:
        return []
    by_id = {form.node.id: form for form in reversed(forms)}
    around = {node.mem_id: form for form in forms for node in form.node.css(_CONTROLS)}
    switched_off = {node.mem_id for node in page.tree.css(f"fieldset[disabled] :is({_CONTROLS})")}
    nodes = page.tree.css(_CONTROLS)
    opened = _open_forms(page) if len(around) < len(nodes) else {}
    for place, node in enumerate(nodes):
        attributes = node.attributes
        owner = around.get(node.mem_id)
        if "form" in attributes:
            owner = by_id.get(attributes["form"] or "")
        elif owner is None and opened.get(place, len(forms)) < len(forms):
            owner = forms[opened[place]]
        if owner:
            disabled = "disabled" in attributes or node.mem_id in switched_off
            owner.controls.append(Control(node, _kind(node), attribute(node, "name"), disabled))
    return forms


def postback(script: str) -> tuple[str, str] | None:
    """The event's target and argument, where a script is a Web Forms postback."""
    found = _POSTBACK.search(unquote(script).replace("\\", ""))  # quoted again in setTimeout()
    return (found[1], found[2]) if found else None


def _open_forms(page: Page) -> dict[int, int]:
    """For the nth control, the number of the form whose end tag had not yet come.

    A form that opens between table rows, or in a `div` that closes early, owns controls that are
    not under it in the tree. The tree forgets end tags, so parse a copy with a mark before each.
    """
    source = _FORM_END.sub(b"<template form-end></template>", page.tree.raw_html)
    marked = LexborHTMLParser(source, options=NO_EVENTS)
    opened: dict[int, int] = {}
    forms, controls, is_open = 0, 0, False
    for node in marked.css(f"form, template[form-end], {_CONTROLS}"):
        if node.tag in ("form", "template"):
            is_open = node.tag == "form"
            forms += is_open
        else:
            if is_open:
                opened[controls] = forms - 1
            controls += 1
    return opened


def _path(url: str) -> str:
    return url.partition("?")[0].partition("//")[2].partition("/")[2]


def _method(written: str) -> str:
    return "POST" if written.strip().lower() == "post" else "GET"


def _enctype(written: str) -> str:
    return written.lower() if written.lower() in (MULTIPART, PLAIN_TEXT) else URLENCODED


def _direction_pair(control: Control) -> tuple[str, str] | None:
    """Returns the name and value that `dirname` adds: which way the control's text runs."""
    name = attribute(control.node, "dirname")
    if not name or control.kind not in _WITH_DIRECTION or control.node.tag == "button":
        return None
    node: LexborNode | None = control.node
    while node is not None and node.is_element_node:
        written, is_own = attribute(node, "dir").lower(), node is control.node
        if written in ("ltr", "rtl"):
            return name, written
        if written == "auto" or node.tag == "bdi":
            classes = map(unicodedata.bidirectional, _values(control)[0] if is_own else node.text())
            first = next((each for each in classes if each in ("L", "R", "AL")), "L")
            return name, "ltr" if first == "L" else "rtl"
        node = None if control.kind == "tel" else node.parent
    return name, "ltr"


def _kind(node: LexborNode) -> str:
    written = attribute(node, "type").lower()
    if node.tag == "input":
        return written if written in _INPUT_TYPES else "text"
    if node.tag == "button":
        return written if written in ("reset", "button") else "submit"
    return node.tag or ""


def _values(control: Control) -> list[str]:
    attributes = control.node.attributes
    match control.kind:
        case "reset" | "button" | "a":
            return []
        case "checkbox" | "radio":
            return [_ticked_value(control)] if "checked" in attributes else []
        case "textarea":
            return [control.node.text()]
        case "select":
            return [_option(node).value for node in _selected(control.node)]
    return [attributes.get("value") or ""]


def _is_in_linked_row(node: LexborNode) -> bool:
    row = next((n for n in ancestors(node, 4) if n.tag in ("tr", "li", "article")), node.parent)
    return bool(row and row.css_first("a[href]") and len(row.css("input[type=checkbox i]")) == 1)


def _ticked_value(control: Control) -> str:
    return control.node.attributes.get("value", "on") or ""


def _selected(select: LexborNode) -> list[LexborNode]:
    chosen = select.css("option[selected]")
    if "multiple" not in select.attributes:
        is_drop_down = attribute(select, "size").strip() in ("", "0", "1")
        chosen = chosen[-1:] or (_enabled_options(select)[:1] if is_drop_down else [])
    return [node for node in chosen if "disabled" not in node.attributes]


def _enabled_options(select: LexborNode) -> list[LexborNode]:
    return select.css("option:not([disabled], optgroup[disabled] > option)")


def _options(select: LexborNode) -> tuple[Option, ...]:
    return tuple(map(_option, _enabled_options(select)))


def _option(node: LexborNode) -> Option:
    label = squeeze(node.text())
    return Option(attribute(node, "value") if "value" in node.attributes else label, label)
