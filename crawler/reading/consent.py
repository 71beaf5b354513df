"""Signs that a page asks its visitor to accept terms, which only the user may do."""

import re

from selectolax.lexbor import LexborNode

from crawler.phrases.access import ACCEPT_FOR_AN_EXTRA, ACCEPTS, COOKIES, DEMAND_TO_ACCEPT, TERMS
from crawler.reading.block_pages import DEMAND_CHARACTERS, content_within, saying
from crawler.reading.html import Page, ancestors, attribute, markup_names, name_words, squeeze
from crawler.reading.page_regions import in_margin

_CLICKABLE = (
    "button, label, a[href], input:is([type=submit i], [type=button i], [type=image i], "
    "[type=checkbox i])"
)
_OTHER_USE = "textarea:not([readonly], [disabled]), input[type=password], input[type=email]"
_LONGEST_CAPTION = 120
_LONGEST_LINK = 40  # a longer one is the title of a document
_LONGEST_HEADING = 80


def asks_to_accept_terms(page: Page) -> bool:
    """Whether terms stand in place of the page's content. Such a block page may be long."""
    if _is_headed_terms(page) and offers_to_accept(page):
        return True
    lines = page.few_lines
    if lines is None:
        return False
    demands = (
        text
        for text in saying(DEMAND_TO_ACCEPT, lines)
        if not (COOKIES.search(text) or ACCEPT_FOR_AN_EXTRA.search(text))
    )
    return any(map(TERMS.search, demands)) and content_within(lines, DEMAND_CHARACTERS)


def offers_to_accept(page: Page) -> bool:
    """Whether its content has a button, link or box by which to agree, other than to cookies."""
    return any(_accepts(node) and not _is_aside(node) for node in page.tree.css(_CLICKABLE))


def _is_headed_terms(page: Page) -> bool:
    headings = (node.text() for node in page.tree.css("h1, h2, legend")[:3] if not in_margin(node))
    last_segment = page.url.partition("#")[0].partition("?")[0].rpartition("/")[2]
    names = [page.title, next(headings, ""), name_words(last_segment)]
    return any(len(name) <= _LONGEST_HEADING and TERMS.search(name) for name in names)


def _accepts(node: LexborNode) -> bool:
    if node.tag != "input":
        caption = squeeze(node.text()).lower()
    elif attribute(node, "type").lower() == "checkbox":
        caption = name_words(attribute(node, "name"))
    else:
        caption = (attribute(node, "value") or attribute(node, "alt")).lower()
    if node.tag == "a":  # "I agree", and not "Why judges agree"
        opening = " ".join(caption.split()[:2])
        return len(caption) <= _LONGEST_LINK and bool(ACCEPTS.search(opening))
    return len(caption) <= _LONGEST_CAPTION and bool(ACCEPTS.search(caption))


def _is_aside(node: LexborNode) -> bool:
    near = [node, *ancestors(node, 4)]
    if in_margin(node) or any(re.search("cookie|onetrust", markup_names(n)) for n in near):
        return True
    # A banner is a few words on cookies; terms may mention them too, but at length.
    if any(len(text := n.text()) < 400 and COOKIES.search(text) for n in near[:3]):
        return True
    form = next((n for n in ancestors(node) if n.tag == "form"), None)
    return form is not None and form.css_first(_OTHER_USE) is not None
