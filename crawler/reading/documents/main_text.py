"""A page's own text, without the menus round it.

A word that is lost cannot be searched for and skews the choice of queries, while a menu that is
kept is only noise. So an element goes only on good evidence, and never for being short.
"""

import re

from selectolax.lexbor import LexborNode

from crawler.reading.html import Page, ancestors, is_hidden, markup_names, text_lines

# Where pages mark their content, the narrowest first.
_CONTENT = (
    '[itemprop="articleBody"], #mw-content-text',
    'main, [role="main"]',
    "#content, #main, #main-content, #maincontent",
)
_FURNITURE_TAGS = frozenset(["nav", "aside", "footer", "button", "search", "dialog", "noscript"])
_FURNITURE_NAMES = re.compile(
    r"\b(?:nav|navbar|navigation|navbox|menu|menubar|breadcrumbs?|crumbs|sidebar|footer|"
    r"printfooter|masthead|contentinfo|cookies?|consent|share|sharing|social|advert|ads|toolbar|"
    r"pagination|pager|editsection|toc|skip|newsletter|related|modal|popup)\b"
)
_HEADER_NAMES = re.compile(r"\b(?:header|banner)\b")
_BOXES = frozenset(["div", "ul", "ol", "table", "td", "p", "section", "center", "span", "form"])
_MENU_LINKS = 3


def main_text(page: Page) -> str:
    root = _marked_content(page)
    text = _text_under(root, marked=True) if root else ""
    return (
        text or _text_under(page.body, marked=False) or "\n".join(line.text for line in page.lines)
    )


def _marked_content(page: Page) -> LexborNode | None:
    for css in _CONTENT:
        if len(found := page.select(css)) == 1:
            return found[0]
    return None


def _text_under(root: LexborNode, marked: bool) -> str:
    # Themes put names such as "has-sidebar" on the wrappers of the content itself.
    anchors = root.css('article, [itemprop="articleBody"]')[:1] + root.css("h1")[-1:]
    wrappers = {node.mem_id for anchor in anchors for node in (anchor, *ancestors(anchor))}
    half = _length(root) / 2

    def is_furniture(node: LexborNode) -> bool:
        tag = node.tag
        if node.mem_id in wrappers:
            return False
        names = markup_names(node) if node.attributes else ""
        if tag in _FURNITURE_TAGS or _FURNITURE_NAMES.search(names):
            return tag == "nav" or _length(node) <= half or _is_menu(node) or not anchors == []
        if marked:
            return False
        if tag == "header" or _HEADER_NAMES.search(names):
            return not any(around.tag == "article" for around in ancestors(node))
        return tag in _BOXES and (_is_menu(node) or (is_hidden(node) and tag == "form"))

    return "\n".join(line.text for line in text_lines(root, is_furniture))


def _is_menu(node: LexborNode) -> bool:
    links = node.css("a[href]")
    return len(links) >= _MENU_LINKS and sum(map(_length, links)) > 0.9 * _length(node)


def _length(node: LexborNode) -> int:
    return len(node.text(strip=True))
