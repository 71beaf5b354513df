"""Gathers a page's links, buttons and calls, or else those that the user has chosen."""

from collections import Counter
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from crawler.messages import Response
from crawler.reading.file_links import label_of
from crawler.reading.file_types import file_name
from crawler.reading.html import Page, parse_page
from crawler.reading.menus import LONG_MENU, drop_menus
from crawler.reading.part_links.buttons import BUTTONS, buttons, link_of_button
from crawler.reading.part_links.calls import LOADED, calls, scripts
from crawler.reading.part_links.hindrances import PASSED
from crawler.reading.part_links.links import LINKS, plain_links
from crawler.reading.part_links.page import MOST_LINKS, PageOfRecord, WantedLinks
from crawler.source import LinkShape, PartLink

_MAY_LOAD = (b"<script", b"<SCRIPT", b" data-")


def part_links(page: Page, wanted: WantedLinks) -> tuple[PartLink, ...]:
    """Returns each once. Call it before the page's tabs and pager are removed from the tree."""
    links: dict[str, PartLink] = {}
    for _, link in part_nodes(page, wanted):
        links.setdefault(link.url, link)
    return tuple(links.values())


def links_of_response(response: Response, wanted: WantedLinks) -> tuple[PartLink, ...]:
    return part_links(parse_page(response.body, response.content_type, response.url), wanted)


def part_nodes(page: Page, wanted: WantedLinks) -> Iterator[tuple[LexborNode, PartLink]]:
    """Yields the same with their elements. It may remove the site's long menus from the page."""
    on = PageOfRecord(page, wanted)
    if wanted.chosen:
        yield from _chosen(on, wanted.chosen)
        return
    drop_menus(page, LONG_MENU)
    found = [*plain_links(on), *buttons(on)]
    if any(mark in page.tree.raw_html for mark in _MAY_LOAD):
        found += (*calls(on), *scripts(on))
    for node, link in found:
        if link.kind not in wanted.passed or link.hindrance == PASSED:
            yield node, link


def _chosen(on: PageOfRecord, css: str) -> Iterator[tuple[LexborNode, PartLink]]:
    controls = {c.node.mem_id: (f, c) for f in on.forms for c in f.controls if c.can_be_pressed}
    pressed: Counter[str] = Counter()
    for around in on.page.select(css)[:MOST_LINKS]:
        # The selector may name the links, or what holds them.
        for node in around.css(f"{LINKS}, {LOADED}, {BUTTONS}"):
            if node.mem_id in controls:
                yield node, link_of_button(on, *controls[node.mem_id], pressed)
            elif (url := on.url_of(node)) and not on.is_here(url):
                link = on.record.address(url)
                is_own = on.record.is_named_in(link)
                kind = on.record.kind_of(link) if is_own else link.shape
                shape = LinkShape.FILE if file_name(url) else LinkShape.OTHER
                yield node, PartLink(url, kind, label_of(node), shape, is_own)
