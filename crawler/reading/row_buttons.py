"""Turns the buttons and postbacks in the rows of a list into links, and knows which only show."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from selectolax.lexbor import LexborNode

from crawler.messages import Request
from crawler.phrases.forms import CHANGE
from crawler.phrases.results import VIEW
from crawler.reading.forms.markup import Control, FormMarkup, page_forms
from crawler.reading.forms.purposes import means_change
from crawler.reading.html import Page, ancestors, attribute, name_words
from crawler.reading.terms import split_words

NAMES, CAPTION = "data-press", "data-caption"  # attributes of the link that stands for a button
FEW_CONTROLS = 12  # a form with no more is one row's own
MOST_ALIKE = 0.3  # the share of the rows that may have one title


@dataclass(frozen=True)
class RowButton:
    form: FormMarkup
    control: Control

    @property
    def names(self) -> str:
        """What the page's author calls it, which is the same in every row."""
        _, argument = self.control.event or ("", "")
        return f"{self.control.own_name} {name_words(argument)}".strip()

    @property
    def may_change_something(self) -> bool:
        form = self.form
        action = name_words(attribute(self.control.node, "formaction"))
        if means_change(self.names) or CHANGE.search(action):
            return True
        if CHANGE.fullmatch(self.control.caption):
            return True
        asks_for_more = form.of_kind("password", "file") or form.takes_a_message
        return not form.wraps_page and bool(asks_for_more or CHANGE.search(form.purpose))

    def request(self) -> Request:
        return self.form.read(self.control).submit({})

    def link(self) -> str:
        """Returns the address of a GET. For a POST, it spells what sets this row's apart."""
        form, control = self.form, self.control
        is_own = len(form.controls) <= FEW_CONTROLS and not form.wraps_page
        action = attribute(control.node, "formaction")
        address = (action and form.page.absolute(action)) or form.page.url.partition("?")[0]
        if is_own or form.method == "GET":
            if (request := self.request()).method == "GET":
                return request.url
            address = request.url
        sent = [*(form.of_kind("hidden") if is_own else ()), control]
        pairs = [(each.name, attribute(each.node, "value")) for each in sent if each.name]
        pairs = [("event", " ".join(control.event))] if control.event else pairs
        return f"{address}{'&' if '?' in address else '?'}{urlencode(pairs)}"


def selects_buttons(css: str | None) -> bool:
    return NAMES in (css or "")


def expose_buttons(page: Page, css: str) -> None:
    """Gives each button that `css` selects a link, as the readers of lists expect of a hit."""
    if page.select(f"a[{NAMES}]"):  # that is done
        return
    links = [(node, button.link()) for node, button in _selected(page, css)]
    for node, link in links:
        node.attrs["href"] = link
        if CAPTION not in css:  # each has its row's title
            node.attrs["title"] = attribute(node, CAPTION)
            continue
        row = next((each for each in ancestors(node, 4) if each.tag in ("tr", "li")), node.parent)
        for control in (node, *(row.css("button") if row else ())):
            for caption in list(control.iter(include_text=True)):  # it is no value of the record
                caption.decompose(recursive=False)


def request_of_button(page: Page, css: str, link: str | None = None) -> Request | None:
    """Returns what the button with that link sends, or else the first that `css` selects."""
    buttons = (button for _, button in _selected(page, css))
    return next((b.request() for b in buttons if link in (None, page.absolute(b.link()))), None)


def _selected(page: Page, css: str) -> list[tuple[LexborNode, RowButton]]:
    """Returns the buttons that `css` selects once each is marked by an `a`, with those."""
    marked = []
    for button in list(_buttons(page)):
        node = button.control.node
        if node.tag != "a":
            node.insert_after(page.tree.create_node("a"))
            node = node.next or node
        node.attrs[CAPTION], node.attrs[NAMES] = button.control.caption, button.names
        marked.append((node, button))
    chosen = {node.mem_id for node in page.select(css)}
    for node, button in marked:
        if node.mem_id not in chosen and button.control.kind != "a":
            node.decompose()
    return [(node, button) for node, button in marked if node.mem_id in chosen]


def kinds_of_button(pages: Sequence[Page], nothing: Page | None) -> dict[str, bool]:
    """Returns CSS for each kind that several rows have, and whether it only shows its row.

    It does if its words say so, or if it is captioned with each row's own title.
    """
    elsewhere = {(b.names, b.control.caption) for b in _buttons(nothing)} if nothing else set()
    by_names: dict[str, list[tuple[int, RowButton]]] = defaultdict(list)
    for number, page in enumerate(pages):
        for button in _buttons(page):
            if (button.names, button.control.caption) not in elsewhere:
                by_names[button.names].append((number, button))
    kinds = {}
    for names, buttons in by_names.items():
        css = f"a[{NAMES}={_quoted(names)}]"
        by_caption = defaultdict(list)
        for number, button in buttons:
            by_caption[button.control.caption].append((number, button))
        if max(map(len, by_caption.values())) <= max(1, MOST_ALIKE * len(buttons)):
            groups = {css: buttons}
        else:
            groups = {f"{css}[{CAPTION}={_quoted(c)}]": alike for c, alike in by_caption.items()}
        for selector, alike in groups.items():
            is_in_several_rows = len({number for number, _ in alike}) < len(alike)
            if is_in_several_rows and (shows := _only_shows([b for _, b in alike])) is not None:
                kinds[selector] = shows
    return kinds


def _only_shows(buttons: list[RowButton]) -> bool | None:
    """Returns None where they are a pager's numbers, or say that they change something."""
    captions = [split_words(button.control.caption) for button in buttons]
    shared = " ".join(word for word in captions[0] if all(word in each for each in captions))
    is_pager = all(len(said := "".join(each)) < 4 and said.isdecimal() for each in captions)
    if is_pager or means_change(shared):
        return None
    if shared:
        return bool(VIEW.search(shared))
    first = buttons[0]
    if any(captions):
        return first.form.wraps_page or not means_change(first.form.purpose)
    return bool(VIEW.search(f"{first.names} {first.control.names}"))


def _buttons(page: Page) -> Iterator[RowButton]:
    for form in page_forms(page):
        for control in form.controls:
            if control.can_be_pressed:
                button = RowButton(form, control)
                if not button.may_change_something:
                    yield button


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
