"""A page's own text, without the menus round it.

A word that is lost cannot be searched for and skews the choice of queries, while a menu that is
kept is only noise. So an element goes only on good evidence, and never for being short.
"""

import re
from collections.abc import Set
from functools import cache, lru_cache
from itertools import groupby

from selectolax.lexbor import LexborNode

from crawler.reading.documents.articles import article_lines
from crawler.reading.html import Line, Page, ancestors, name_words, text_lines
from crawler.reading.page_regions import MENU_NAMES, NOT_A_MODIFIER

# Where pages mark their content, the narrowest first.
_CONTENT = (
    '[itemprop="articleBody"], #mw-content-text',
    'main, [role="main"]',
    ":is(div, section, article, td):is(#content, #main, #main-content, #maincontent)",
)
_CONTROL_NAMES = re.compile(
    NOT_A_MODIFIER + rf"(?:{MENU_NAMES}|navbox|menubar|breadcrumbs?|printfooter|"
    r"cookies? (?:banner|notice|bar|consent)|share|sharing|advert|toolbar|pagination|pager|"
    r"editsection|headerlink|toc|skip)\b"
)
# Inside the content, these hold bylines, footnotes and fact boxes.
_MARGIN_TAGS = ("header", "footer", "aside", "dialog")
_MARGIN_NAMES = re.compile(
    NOT_A_MODIFIER + r"(?:header|banner|masthead|footer|contentinfo|side ?bar|social|related|"
    r"newsletter|modal|popup)\b"
)
# Their ids are made from their own words, as in `<section id="navigation">`.
_NAMED_BY_TEXT = ("section", "span", "h1", "h2", "h3", "h4", "h5", "h6", "a", "dt")
_UNREAD = "script, style, select"
_PROSE = 200  # characters outside links: too many for a control
_MENU_LINES = 12  # lines of links in a row: too many for a record's authors or subjects


def main_lines(
    page: Page, left_out: Set[int] = frozenset(), place: str | None = None
) -> list[Line]:
    """Returns the page's own lines.

    A layout knows the `mem_id` of elements that have none, and the CSS of the `place` that does.
    """
    root = _marked_content(page)
    lines = _content_lines(root, left_out, marked=True) if root else []
    dwarfing = 5 * max(_size(lines), _PROSE)  # a mark may be on a teaser, or on nothing
    if not lines or _most_text(page.body) > dwarfing:
        everything = _less_menus(page, _content_lines(page.body, left_out, marked=False), place)
        if not lines or _size(everything) > dwarfing:
            lines = everything
    return article_lines(page, lines) or page.lines


def _most_text(root: LexborNode) -> int:
    """No less than its lines can hold. Scripts often outweigh a page's whole text."""
    return len(root.text()) - sum(len(node.text()) for node in root.css("script, style"))


def _marked_content(page: Page) -> LexborNode | None:
    for css in _CONTENT:
        if len(found := page.select(css)) == 1:
            return found[0]
    return None


def _content_lines(root: LexborNode, left_out: Set[int], marked: bool) -> list[Line]:
    articles = root.css('article, main, [itemprop="articleBody"]')[:1]
    wrappers = {node.mem_id for article in articles for node in (article, *ancestors(article))}
    most = cache(lambda: _unlinked_length(root) / 2)

    def is_boilerplate(node: LexborNode) -> bool:
        if node.mem_id in left_out:
            return True
        tag = node.tag
        if tag in ("nav", "button", "search"):
            return node.mem_id not in wrappers
        named_control, named_margin = _named_as(node)
        if tag == "noscript" or named_control:
            return node.mem_id not in wrappers and _unlinked_length(node) < _PROSE
        if tag in _MARGIN_TAGS or named_margin:
            if node.mem_id in wrappers:
                return False
            if marked or any(n.tag in ("article", "table", "dl") for n in ancestors(node, 4)):
                few_words = min(_length(node) / 4, _PROSE)
                return len(node.css("a[href]")) > 3 and _unlinked_length(node) < few_words
            return (length := _unlinked_length(node)) < _PROSE or length < most()
        return False

    return list(text_lines(root, is_boilerplate))


def _less_menus(page: Page, lines: list[Line], place: str | None) -> list[Line]:
    """Where no markup says what a menu is, it is links at either end, or a long run of them.

    Links in the text's own element are none, since that element's menus have been learned.
    """
    runs = [list(run) for _, run in groupby(lines, key=lambda line: line.is_links)]
    kept: list[Line] = []
    for at, run in enumerate(runs):
        is_menu = run[0].is_links and (at in (0, len(runs) - 1) or len(run) >= _MENU_LINES)
        if not is_menu or (place == "body" and at):
            kept += run
        else:
            own = _element_in(place, page, max(lines, key=lambda n: len(n.text) * (not n.is_links)))
            kept += (
                line
                for line in run
                if any(
                    n.tag == "h1" or n.mem_id == own
                    for n in ancestors(line.start, 40 if own else 3)
                )
            )
    return kept


def _element_in(place: str | None, page: Page, line: Line) -> int | None:
    """Returns the `mem_id` of the element in that place which holds the line."""
    there = {node.mem_id for node in page.tree.css(place)} if place else set()
    return (
        next((n.mem_id for n in ancestors(line.start) if n.mem_id in there), None)
        if there
        else None
    )


def _named_as(node: LexborNode) -> tuple[bool, bool]:
    """Whether the page's author calls an element a control, and a margin."""
    given = node.attributes
    own_id = given.get("id") if node.tag not in _NAMED_BY_TEXT else None
    classes, role = given.get("class"), given.get("role")
    if not (own_id or classes or role):
        return False, False
    return _kinds_in(name_words(own_id or "", classes or "", role or ""))


@lru_cache(maxsize=4096)  # a site repeats its names on every page
def _kinds_in(names: str) -> tuple[bool, bool]:
    return bool(_CONTROL_NAMES.search(names)), bool(_MARGIN_NAMES.search(names))


def _size(lines: list[Line]) -> int:
    return sum(len(line.text) for line in lines if not line.is_links)


def _unlinked_length(node: LexborNode) -> int:
    links = node.css("a[href]")
    if links and node.css_first(f"a[href] :is({_UNREAD})"):
        return _length(node) - sum(map(_length, links))
    return _length(node) - sum(len(link.text(strip=True)) for link in links)


def _length(node: LexborNode) -> int:
    unread = (inner.text(strip=True) for inner in node.css(_UNREAD))
    return len(node.text(strip=True)) - sum(map(len, unread))
