"""Finds the plain links that may lead to more of a page's record."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from crawler.reading.file_links import declared_files, is_about_others, label_of
from crawler.reading.file_types import file_name
from crawler.reading.link_kinds import ParsedLink
from crawler.reading.page_regions import in_margin
from crawler.reading.pagers.numbers import page_number
from crawler.reading.part_links.hindrances import PASSED, judged_link
from crawler.reading.part_links.page import MOST_LINKS, PageOfRecord, is_in_sentence, leads_on
from crawler.reading.part_links.shapes import adds_a_number, shape_of, turns_page
from crawler.source import LinkShape, PartLink

LINKS = (
    'a[href], link[rel~="next" i][href], button[onclick*="location"], [hx-get], '
    'select[onchange*="location"] option:is([value*="/"], [value*="?"])'
)
_COUNT = re.compile(r"\b[1-9]\d*\W*$")


def plain_links(on: PageOfRecord) -> Iterator[tuple[LexborNode, PartLink]]:
    record, passed = on.record, on.wanted.passed
    own: list[tuple[LexborNode, str, ParsedLink]] = []
    others = []
    for node in on.page.tree.css(LINKS)[:MOST_LINKS]:
        if not (url := on.url_of(node)):
            continue
        link = record.address(url)
        if record.is_named_in(link):
            if link.values not in (on.here.values, record.own.values):
                own.append((node, url, link))
        elif link.shape in passed and not _count_mark(node):
            continue
        elif link.values and not record.is_another_record(link):
            others.append((node, url, link))
    # What a page declares to be its file is that, even if it has the same words.
    declared = declared_files(on.page) if own else ()
    yield from _own_links(on, [each for each in own if each[1] not in declared])
    for node, url, link in others:
        if file_name(url) or leads_on(link) or is_in_sentence(node):
            continue
        if not (is_about_others(node) or in_margin(node)):
            shape = shape_of(on, node)
            kind = link.shape + (_count_mark(node) if shape is LinkShape.TAB else "")
            yield node, judged_link(on, node, url, link, kind, shape, False)


def _own_links(
    on: PageOfRecord, own: list[tuple[LexborNode, str, ParsedLink]]
) -> Iterator[tuple[LexborNode, PartLink]]:
    """Of a pager, only the link to the next page, since that page has the pager again."""
    record, pagers = on.record, set[str]()
    for node, url, link in own:
        if adds_a_number(on, link) and turns_page(on, node, url):
            if (pager := record.kind_of(link, keeps_digits=False)) not in pagers:
                yield node, judged_link(on, node, url, link, f"pages {pager}", LinkShape.PAGE)
            pagers.add(pager)
    for node, url, link in own:
        if (record.is_another_record(link) and not file_name(url)) or leads_on(link):
            continue
        if pagers and record.kind_of(link, keeps_digits=False) in pagers:
            continue
        label = label_of(node)
        kind = record.kind_of(link) + _count_mark(node)
        if kind in on.wanted.passed:
            yield node, PartLink(url, kind, label, hindrance=PASSED)
        elif page_number(label.lower()) is None:
            shape = LinkShape.FILE if file_name(url) else shape_of(on, node)
            yield node, judged_link(on, node, url, link, kind, shape)


def _count_mark(node: LexborNode) -> str:
    """Returns what ends the kind of "Files (2)", of which "Files (0)" is no evidence."""
    return " (n)" * bool(_COUNT.search(label_of(node)))
