"""Where on a page a node stands: in its margins, or in an entry of its list of hits."""

import re
from itertools import islice

from selectolax.lexbor import LexborNode

from crawler.reading.html import ancestors, attribute, markup_names

# Wrappers of the content itself get names such as "has-sidebar" and "tag-social".
# It matches at the start of a word, and tests that first because few places pass.
NOT_A_MODIFIER = r"\b(?<!has )(?<!with )(?<!no )(?<!not )(?<!and )(?<!tag )(?<!category )"
MENU_NAMES = "nav|navbar|navigation|menu"  # in a class, an id or a role

_MARGIN_TAGS = ("header", "nav", "aside", "footer", "dialog")
_MARGIN_NAMES = re.compile(
    NOT_A_MODIFIER + rf"(?:header|banner|masthead|top ?bar|{MENU_NAMES}|side ?bar|"
    r"footer|facets?|modal|popup|dropdown|widget|logo)\b"
)
_ENTRY_CLASS = re.compile(r"(?:result|hit|record|snippet|excerpt|teaser|abstract)(?:\s|$)", re.I)
_TITLE_LETTERS = re.compile(r"\w")
_SHAPE_DEPTH = 4
_NODES_READ = 80


def in_margin(node: LexborNode) -> bool:
    """Whether a node is in the site's header, menus, side bars or footer."""
    found = False
    for around in ancestors(node):
        if around.tag in ("main", "article") or attribute(around, "role") == "main":
            return False
        if not found and (around.tag in _MARGIN_TAGS or _MARGIN_NAMES.search(markup_names(around))):
            found = around.css_first("main, article") is None
    return found


def in_entry(node: LexborNode) -> bool:
    """Whether a node follows the link of a hit, or is in that link, within the hit's entry."""
    for around in ancestors(node, 6):
        if around.tag == "dd":
            return True
        if _is_entry(around) and _link_comes_first(around, node):
            return True
    return False


def _is_entry(node: LexborNode) -> bool:
    if node.tag in ("li", "article") or _ENTRY_CLASS.search(attribute(node, "class")):
        return True
    shape = _shape(node)
    return len(shape) > 1 and any(_shape(sibling) == shape for sibling in _neighbours(node))


def _link_comes_first(entry: LexborNode, node: LexborNode) -> bool:
    """Whether the entry's first words are near a link, and `node` soon after: not a whole list."""
    links = 0
    for inner in islice(entry.traverse(include_text=True), _NODES_READ):
        if inner.mem_id == node.mem_id:
            return links > 0
        links += inner.tag == "a" and bool(_TITLE_LETTERS.search(inner.text()))
    return False


def _shape(node: LexborNode) -> list[str | None]:
    tags = (inner.tag for inner in islice(node.traverse(), _NODES_READ))
    marks = ("b", "em", "strong", "mark", "span", "-comment")  # highlights differ from hit to hit
    return list(islice((tag for tag in tags if tag not in marks), _SHAPE_DEPTH))


def _neighbours(node: LexborNode) -> list[LexborNode]:
    found = []
    for direction in ("prev", "next"):
        sibling = getattr(node, direction)
        for _ in range(4):
            if sibling is None:
                break
            if sibling.tag == node.tag:
                found.append(sibling)
            sibling = getattr(sibling, direction)
    return found
