"""Weighs a page's links and buttons as ways to its next page."""

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, unquote, urlsplit

from selectolax.lexbor import LexborNode

from crawler.messages import Request
from crawler.reading.html import Page, ancestors, attribute, markup_names
from crawler.reading.in_entry import in_entry
from crawler.reading.pagers import words
from crawler.reading.pagers.targets import Clicks, Target, page_targets

_LEAST_EVIDENCE = 4
_MAX_TRIED = 60


def next_page(page: Page, number: int | None = None) -> Request | None:
    """The request for the page after this one, whose own number is `number` where known."""
    clicks = Clicks(page)
    best, most = None, _LEAST_EVIDENCE - 0.5
    claims = sorted(_claims(page, number), key=lambda claim: -claim[0])
    for claim, target in claims[:_MAX_TRIED]:
        request = None if target.disabled else clicks.request(target.node)
        if request and (evidence := claim + _support(page, target, request)) > most:
            best, most = request, evidence
    return best


def _claims(page: Page, number: int | None) -> Iterator[tuple[float, Target]]:
    for node in page.tree.css('link[rel~="next" i]')[:1]:
        yield 2, Target(node, "")
    for target in page_targets(page):
        if claim := _says_next(target) or _is_next_number(page, target, number):
            yield claim, target


def _says_next(target: Target) -> float:
    label = words.DECORATION.sub("", target.text[:80])
    if "next" in attribute(target.node, "rel").lower().split():
        return 4 if not label or words.NEXT.fullmatch(label) or label.isdecimal() else 2
    if words.NEXT.fullmatch(label):
        return 4
    if words.MORE.fullmatch(label):
        return 2
    if len(label) > 20 or label.isdecimal():
        return 0
    if any(words.NEXT.fullmatch(words.DECORATION.sub("", hint[:80])) for hint in target.hints):
        return 3.5
    if words.OTHER_END.search(" ".join([label, *target.hints, target.names])):
        return 0
    if words.NEXT_NAME.search(target.names):
        return 3
    if words.ARROW.fullmatch(target.text) or (not label and words.RIGHT_NAME.search(target.names)):
        return 2.5
    return 1.5 if words.DOUBLE_ARROW.fullmatch(target.text) else 0


def _is_next_number(page: Page, target: Target, number: int | None) -> float:
    span = _page_span(target.text)
    if span is None:
        return 0
    before = _text_before(target.node)
    earlier = _page_span((before.text_content or "").strip().lower()) if before else None
    if before and earlier and earlier[1] + 1 == span[0] and _is_current(page, before):
        return 3
    return 2 if number is not None and span == (number + 1, number + 1) else 0


def _page_span(text: str) -> tuple[int, int] | None:
    found = words.PAGE_NUMBER.fullmatch(words.DECORATION.sub("", text[:80]))
    return (int(found[1]), int(found[2] or found[1])) if found else None


def _text_before(node: LexborNode) -> LexborNode | None:
    """The nearest text with a digit in it that comes before a node."""
    for _ in range(30):
        if node.prev is None:
            if node.parent is None:
                return None
            node = node.parent
            continue
        node = node.prev
        while node.last_child is not None:
            node = node.last_child
        if node.is_text_node and re.search(r"\d", node.text_content or ""):
            return node
    return None


def _is_current(page: Page, text: LexborNode) -> bool:
    around = list(ancestors(text, 3))
    link = next((node for node in around if node.tag in ("a", "button")), None)
    if link is None:
        return True
    if any(
        "aria-current" in n.attributes or words.CURRENT_NAME.search(markup_names(n)) for n in around
    ):
        return True
    href = attribute(link, "href")
    return link.tag == "a" and (href in ("", "#") or page.absolute(href) == page.url)


def _support(page: Page, target: Target, request: Request) -> float:
    if request.method == "GET" and unquote(request.url) == unquote(page.url.partition("#")[0]):
        return -10
    here, there = urlsplit(page.url), urlsplit(request.url)
    names = [name.lower() for name, _ in parse_qsl(there.query)]
    paged = any(map(words.PAGE_PARAMETER.fullmatch, names)) or words.PAGE_IN_PATH.search(there.path)
    in_pager = words.PAGER_NAME.search(f"{target.surroundings} {target.names}")
    return (
        2 * bool(paged or target.node.tag in ("input", "button") or request.method == "POST")
        + 1.5 * bool(in_pager)
        + 1 * (here.path == there.path)
        - 3 * bool(words.NOT_PAGER_NAME.search(target.surroundings))
        - 3 * (here.hostname != there.hostname)
        - 2 * (not paged and not in_pager and in_entry(target.node.first_child or target.node))
    )
