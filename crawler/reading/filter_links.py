"""Finds the links on a page of results that repeat its search with one filter set otherwise."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from selectolax.lexbor import LexborNode

from crawler.messages import Response
from crawler.reading.html import ancestors, attribute, markup_names, parse_page, squeeze

MOST_LINKS = 2000
LONGEST_LABEL = 60  # characters; more is a sentence or a hit
LONGEST_ROW = 300  # characters in a row of tabs

_WORD_OR_YEAR = re.compile(r"[^\W\d_]{2}|\d{4}")
_CURRENT = re.compile(r"\b(active|current|selected)\b")
_CAPTIONS = ("h1", "h2", "h3", "h4", "h5", "h6", "dt", "th", "legend", "label", "summary", "button")


@dataclass(frozen=True)
class SearchLink:
    changed: dict[str, str]  # the parameters that it adds or changes
    label: str  # with any count that stands beside it
    hint: str  # what else its markup says of it
    sibling: str  # the unlinked words in its row, which may name the present choice


def read_search_links(
    response: Response, sent: Mapping[str, str], text: str, charset: str
) -> list[SearchLink]:
    """Returns the links that search for `text` again, with other parameters than were `sent`."""
    page, found = parse_page(response.body, response.content_type, response.url), []
    for anchor in page.tree.css('a[href*="?"]')[:MOST_LINKS]:
        url = urlsplit(page.absolute(attribute(anchor, "href")) or "")
        if url[:3] != urlsplit(response.url)[:3]:
            continue
        named = dict(parse_qsl(url.query, keep_blank_values=True, encoding=charset))
        changed = {name: value for name, value in named.items() if sent.get(name, "") != value}
        if changed and (not text or text in named.values()):
            label, sibling = _label_and_sibling(anchor)
            marks = (attribute(anchor, name) for name in ("title", "aria-label", "data-method"))
            if _WORD_OR_YEAR.search(label) and len(label) <= LONGEST_LABEL:
                found.append(SearchLink(changed, label, " ".join(marks), sibling))
    return found


def _label_and_sibling(anchor: LexborNode) -> tuple[str, str]:
    label = _text(anchor)
    for row in ancestors(anchor, 3):
        if len(text := _text(row)) > LONGEST_ROW:
            break
        if _WORD_OR_YEAR.search(re.sub(r"\(\d+\)", "", text.replace(label, "", 1))):
            unlinked = re.split("[:：]", _unlinked_text(row))[-1].strip(" |·/,")
            is_label = _WORD_OR_YEAR.search(unlinked) and len(unlinked) <= LONGEST_LABEL
            return label, unlinked if is_label else ""
        label = text
    return label, ""


def _unlinked_text(row: LexborNode) -> str:
    """Returns a row's words less its captions and links. A link marked as current counts."""
    nodes = row.iter(include_text=True)
    return squeeze(" ".join(_text(node) for node in nodes if _may_name_the_choice(node)))


def _may_name_the_choice(node: LexborNode) -> bool:
    if not node.is_element_node:
        return node.is_text_node
    if _CURRENT.search(markup_names(node)) or node.css_first("[aria-current], .active, .current"):
        return True
    return node.tag not in _CAPTIONS and not node.css_first("a, input, select")


def _text(node: LexborNode) -> str:
    return squeeze(node.text(separator=" "))
