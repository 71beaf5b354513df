"""Tells whether a page that a link brought is about something else than its record."""

from collections.abc import Iterator

from crawler.messages import Response
from crawler.reading.html import Page, attribute, parse_page
from crawler.reading.link_kinds import RecordAddress
from crawler.reading.part_links.page import MOST_LINKS, is_in_sentence


def is_list_or_tool(first: Response, other: Response, record: RecordAddress) -> bool:
    """Returns whether the other page lists more records than the first, or is a tool of the site.

    A wiki's history and its like ask robots neither to index nor to follow them.
    """
    pages = [parse_page(each.body, each.content_type, each.url) for each in (first, other)]
    is_tool = [_is_closed_to_robots(page) for page in pages]
    listed = [len(set(_listed_records(page, record))) for page in pages]
    return is_tool[1] > is_tool[0] or listed[1] > listed[0]


def _is_closed_to_robots(page: Page) -> bool:
    css = 'meta[name="robots" i][content*="noindex" i][content*="nofollow" i]'
    return page.head.css_first(css) is not None


def _listed_records(page: Page, record: RecordAddress) -> Iterator[str]:
    for node in page.body.css("a[href]")[:MOST_LINKS]:
        url = page.absolute(attribute(node, "href"))
        if url and record.is_like_a_hit(record.address(url)) and not is_in_sentence(node):
            yield url
