"""What can be clicked on a page, what it is called, and the request that a click sends."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborNode

from crawler.messages import Request
from crawler.phrases.forms import QUERY, SEARCH
from crawler.phrases.parameters import POSITION_IN_LINK
from crawler.reading.forms.markup import Control, FormMarkup, page_forms, postback
from crawler.reading.forms.purposes import means_change
from crawler.reading.html import (
    Page,
    ancestors,
    attribute,
    markup_names,
    name_words,
    picture_name,
    squeeze,
)

_DISABLED = re.compile(r"disabled(?![:\w])", re.I)  # not a style for that state: `disabled:grey`

_LOCATION = re.compile(r"""location(?:\.href)?\s*=\s*['"]([^'"]+)['"]\s*(?:;|$)""")
_PAGE_FIELD = re.compile(r"(?:cur\w* |now )?page(?: ?(?:no|num|number|index))?")
_PAGE_CALL = re.compile(r"""\w\(\s*['"]?(\d{1,9})['"]?\s*\)""")


@dataclass(frozen=True)
class Clickable:
    """A link or a button."""

    node: LexborNode
    text: str  # in lower case

    @property
    def hints(self) -> list[str]:
        """What it is called for those who cannot see it."""
        given = [node.attributes for node in self._with_inner()]
        hints = (each.get(name) for each in given for name in ("aria-label", "title", "alt"))
        return [squeeze(hint).lower() for hint in hints if hint]

    @cached_property
    def names(self) -> str:
        """What the author calls it, its icon, and an element that holds it alone."""
        nodes = self._with_inner()
        parent = self.node.parent
        if parent is not None and len(list(islice(parent.iter(), 2))) == 1:
            nodes.append(parent)
        pictures = map(picture_name, nodes)
        return " ".join([*map(markup_names, nodes), name_words(*pictures)])

    @cached_property
    def surroundings(self) -> str:
        around = ancestors(self.node, 4)
        return " ".join(f"{markup_names(n)} {attribute(n, 'aria-label').lower()}" for n in around)

    @cached_property
    def link_shape(self) -> str:
        """Its address less the last part of the path and the parameters' values."""
        path, _, query = attribute(self.node, "href").partition("?")
        names = sorted(pair.partition("=")[0] for pair in query.split("&"))
        return f"{path.rstrip('/').rpartition('/')[0]}?{names}"

    @property
    def is_rel_next(self) -> bool:
        return "next" in attribute(self.node, "rel").lower().split()

    @property
    def disabled(self) -> bool:
        return (
            "disabled" in self.node.attributes
            or attribute(self.node, "aria-disabled") == "true"
            or any(
                _DISABLED.search(attribute(n, "class"))
                for n in (self.node, *ancestors(self.node, 1))
            )
        )

    def _with_inner(self) -> list[LexborNode]:
        return list(islice(self.node.traverse(), 5))


def clickables(page: Page) -> list[Clickable]:
    nodes = page.tree.css("a, button, input:is([type=submit i], [type=image i], [type=button i])")
    return [
        Clickable(
            node, squeeze(attribute(node, "value") if node.tag == "input" else node.text()).lower()
        )
        for node in nodes
    ]


class Clicks:
    """Turns a click into a request. A form is sent only where that is plainly paging."""

    def __init__(self, page: Page) -> None:
        self.page = page

    @cached_property
    def forms(self) -> list[FormMarkup]:
        return page_forms(self.page)

    def request(self, node: LexborNode) -> Request | None:
        href = attribute(node, "href").strip()
        if href and not href.startswith("#") and (url := self.page.absolute(href)):
            return Request(url.partition("#")[0])
        script = f"{href};{attribute(node, 'onclick')}"
        if event := postback(script):
            return self._post_back(*event)
        if (location := _LOCATION.search(script)) and (url := self.page.absolute(location[1])):
            return Request(url.partition("#")[0])
        if node.tag in ("button", "input") and (pressed := self._press(node)):
            return pressed
        call = _PAGE_CALL.search(script)
        return self._turn_to(call[1]) if call else None

    def _post_back(self, target: str, argument: str) -> Request | None:
        markup = next((form for form in self.forms if form.wraps_page), None)
        if markup is None or means_change(name_words(target.rpartition("$")[2], argument)):
            return None
        return markup.read().posting_back(target, argument).submit({})

    def _press(self, node: LexborNode) -> Request | None:
        markup, button = self._buttons.get(node.mem_id, (None, None))
        if markup is None or means_change(name_words(attribute(node, "formaction"))):
            return None
        return markup.read(button).submit({}) if _only_pages(markup) else None

    @cached_property
    def _buttons(self) -> dict[int, tuple[FormMarkup, Control]]:
        return {c.node.mem_id: (f, c) for f in self.forms for c in f.controls if c.submits}

    def _turn_to(self, number: str) -> Request | None:
        """For `goPage(2)`: such scripts put the number in a hidden field and submit its form."""
        for markup in self.forms:
            fields = [
                c.name
                for c in markup.of_kind("hidden")
                if _PAGE_FIELD.fullmatch(name_words(c.name))
            ]
            if len(fields) == 1 and _only_pages(markup):
                return markup.read().submit({fields[0]: number})
        return None


def _only_pages(markup: FormMarkup) -> bool:
    if means_change(markup.purpose):
        return False
    if markup.wraps_page:
        return True
    if markup.of_kind("password", "file") or markup.takes_a_message:
        return False
    names = name_words(*(control.name for control in markup.controls))
    if markup.method == "GET" or SEARCH.search(f"{markup.purpose} {names}") or QUERY.search(names):
        return True
    # A step of a questionnaire has a "Next" too, but also something to fill in.
    counts_pages = "result" in markup.purpose or any(
        POSITION_IN_LINK.fullmatch(n) or n == "cursor" for n in names.split()
    )
    return counts_pages and not markup.of_kind("text", "radio")
