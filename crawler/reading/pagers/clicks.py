"""The request that a click on a link or a button sends."""

import re
from functools import cached_property

from selectolax.lexbor import LexborNode

from crawler.messages import Request
from crawler.reading.forms.markup import Control, FormMarkup, page_forms, postback
from crawler.reading.forms.words import QUERY, SEARCH, means_change
from crawler.reading.html import (
    Page,
    attribute,
    name_words,
)
from crawler.reading.pagers.words import PAGE_PARAMETER

_LOCATION = re.compile(r"""location(?:\.href)?\s*=\s*['"]([^'"]+)['"]\s*(?:;|$)""")
_PAGE_FIELD = re.compile(r"(?:cur\w* |now )?page(?: ?(?:no|num|number|index))?")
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
        PAGE_PARAMETER.fullmatch(n) or n == "cursor" for n in names.split()
    )
    return counts_pages and not markup.of_kind("text", "radio")
