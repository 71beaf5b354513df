"""What can be clicked on a page, and the request that a click sends."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from crawler.messages import Request
from crawler.reading.forms.markup import Control, FormMarkup, page_forms
from crawler.reading.forms.words import CHANGE, SEARCH
from crawler.reading.html import Page, ancestors, attribute, markup_names, name_words, squeeze
from crawler.reading.pagers.words import PAGE_PARAMETER

_POSTBACK = re.compile(
    r"""(?:__doPostBack|PostBackOptions)\(\s*['"]([^'"]+)['"]\s*,\s*['"]([^'"]*)['"]"""
)
_LOCATION = re.compile(r"""location(?:\.href)?\s*=\s*['"]([^'"]+)['"]\s*(?:;|$)""")
_PAGE_CALL = re.compile(r"""\w\(\s*['"]?(\d{1,9})['"]?\s*\)""")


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
        script = unquote(f"{href};{attribute(node, 'onclick')}")
        if postback := _POSTBACK.search(script):
            return self._post_back(*postback.groups())
        if (location := _LOCATION.search(script)) and (url := self.page.absolute(location[1])):
            return Request(url.partition("#")[0])
        if node.tag in ("button", "input") and (pressed := self._press(node)):
            return pressed
        call = _PAGE_CALL.search(script)
        return self._turn_to(call[1]) if call else None

    def _post_back(self, target: str, argument: str) -> Request | None:
        markup = next((form for form in self.forms if form.wraps_page), None)
        if markup is None or CHANGE.search(name_words(target, argument)):
            return None
        return markup.read().submit({"__EVENTTARGET": target, "__EVENTARGUMENT": argument})

    def _press(self, node: LexborNode) -> Request | None:
        markup, button = self._buttons.get(node.mem_id, (None, None))
        return markup.read(button).submit({}) if markup and _only_pages(markup) else None

    @cached_property
    def _buttons(self) -> dict[int, tuple[FormMarkup, Control]]:
        return {c.node.mem_id: (f, c) for f in self.forms for c in f.controls if c.submits}

    def _turn_to(self, number: str) -> Request | None:
        """For `goPage(2)`: such scripts put the number in a hidden field and submit its form."""
        for markup in self.forms:
            fields = [
                c.name
                for c in markup.of_kind("hidden")
                if re.fullmatch(
                    r"(?:cur\w* |now )?page(?: ?(?:no|num|number|index))?", name_words(c.name)
                )
            ]
            if len(fields) == 1 and _only_pages(markup):
                return markup.read().submit({fields[0]: number})
        return None


def _only_pages(markup: FormMarkup) -> bool:
    action = name_words(attribute(markup.node, "action").partition("?")[0])
    if markup.wraps_page:
        return not CHANGE.search(action)
    if markup.of_kind("password", "file", "email", "textarea"):
        return False
    if markup.method == "GET":
        return True
    names = name_words(*(control.name for control in markup.controls))
    return not CHANGE.search(f"{action} {markup_names(markup.node)}") and bool(
        SEARCH.search(f"{action} {names}") or any(map(PAGE_PARAMETER.fullmatch, names.split()))
    )


@dataclass(frozen=True)
class Target:
    """A link or a button."""

    node: LexborNode
    text: str  # in lower case

    @cached_property
    def hints(self) -> list[str]:
        """What it is called for those who cannot see it."""
        nodes = [self.node, *self._inner]
        hints = (attribute(n, name) for n in nodes for name in ("aria-label", "title", "alt"))
        return [squeeze(hint).lower() for hint in hints if hint]

    @cached_property
    def names(self) -> str:
        """What the author calls it, its icon, and an element that holds it alone."""
        nodes = [self.node, *self._inner]
        parent = self.node.parent
        if parent is not None and len(list(zip(parent.iter(), range(2), strict=False))) == 1:
            nodes.append(parent)
        pictures = (PurePosixPath(attribute(node, "src")).stem for node in nodes)
        return " ".join([*map(markup_names, nodes), name_words(*pictures)])

    @cached_property
    def surroundings(self) -> str:
        around = ancestors(self.node, 4)
        return " ".join(f"{markup_names(n)} {attribute(n, 'aria-label').lower()}" for n in around)

    @property
    def disabled(self) -> bool:
        return (
            "disabled" in self.node.attributes
            or attribute(self.node, "aria-disabled") == "true"
            or "disabled" in self.names
        )

    @cached_property
    def _inner(self) -> list[LexborNode]:
        return [n for n, _ in zip(self.node.traverse(), range(5), strict=False)][1:]


def page_targets(page: Page) -> list[Target]:
    nodes = page.tree.css("a, button, input:is([type=submit i], [type=image i], [type=button i])")
    return [
        Target(
            node, squeeze(attribute(node, "value") if node.tag == "input" else node.text()).lower()
        )
        for node in nodes
    ]
