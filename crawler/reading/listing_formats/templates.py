"""What a document's page has from its template, so that a site's other pages can be told."""

import re
from collections.abc import Iterable

from crawler.messages import Response
from crawler.reading.html import ancestors, attribute, parse_page

_CLASS = re.compile(r"[A-Za-z_-]+")  # one with digits is seldom the same twice


def template_marks(response: Response) -> list[str]:
    """Returns the tags, as `<article`, and the classes round its heading and its longest line."""
    page = parse_page(response.body, response.content_type, response.url)
    longest = max(page.lines, key=lambda line: len(line.text), default=None)
    inner = filter(None, [page.tree.css_first("h1"), longest and longest.start])
    around = [page.body, *(node for each in inner for node in ancestors(each))]
    classes = (name for node in around for name in attribute(node, "class").split())
    tags = (f"<{node.tag}" for node in around[1:] if node.tag != "tbody")  # a parser adds that
    return sorted({name.lower() for name in (*tags, *filter(_CLASS.fullmatch, classes))})


def marks_in(response: Response, marks: Iterable[str]) -> list[str]:
    """Returns those that the page has anywhere. It errs towards having one, and parses nothing."""
    markup = response.body.lower()
    return [mark for mark in marks if mark.encode() in markup]
