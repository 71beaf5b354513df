"""Numbered links: which of them follows the current page."""

import re
from itertools import islice

from selectolax.lexbor import LexborNode

from crawler.reading.html import Page, ancestors, attribute, markup_names, squeeze
from crawler.reading.pagers import patterns

_DIGIT = re.compile(r"\d")
_LAST_NUMBER = re.compile(r"(?<!\d)(\d{1,7})[\W页頁]*(?:current\W*)?$")
_MAX_LEAD = 60  # characters such as "85 results. Go to page: 1"; more is a snippet
_NODES_BACK = 30


def page_number(label: str) -> int | None:
    """The number on a link such as "3" or "Page 3", or the first of a span such as "21-30"."""
    found = patterns.PAGE_NUMBER.fullmatch(label)
    return int(found[1]) if found else None


def follows_current(page: Page, link: LexborNode, number: int) -> bool:
    """Whether the number before this link's is one less, and is marked as the page we are on."""
    before = _number_before(link)
    if before is None or len(text := squeeze(before.text_content or "")) > _MAX_LEAD:
        return False
    found = _LAST_NUMBER.search(text)
    return found is not None and int(found[1]) + 1 == number and _is_current(page, before)


def _number_before(node: LexborNode) -> LexborNode | None:
    for _ in range(_NODES_BACK):
        if node.prev is None:
            if node.parent is None:
                return None
            node = node.parent
            continue
        node = node.prev
        while node.last_child is not None:
            node = node.last_child
        if node.is_text_node and _DIGIT.search(node.text_content or ""):
            return node
    return None


def _is_current(page: Page, text: LexborNode) -> bool:
    around = list(ancestors(text, 3))
    link = next((node for node in around if node.tag in ("a", "button")), None)
    if link is None:
        return True
    for node in around:
        if {"aria-current", "disabled"} & node.attributes.keys():
            return True
        if patterns.CURRENT_NAME.search(markup_names(node)) and _holds_one_link(node):
            return True
    href = attribute(link, "href")
    leads_nowhere = href in ("", "#") and "onclick" not in link.attributes
    return link.tag == "a" and (
        leads_nowhere or (bool(href) and href != "#" and page.absolute(href) == page.url)
    )


def _holds_one_link(node: LexborNode) -> bool:
    return sum(inner.tag in ("a", "button") for inner in islice(node.traverse(), _NODES_BACK)) < 2
