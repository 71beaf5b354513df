"""Empties a page's menus before it is read, since weighing each link is most of the work."""

from functools import lru_cache

from selectolax.lexbor import LexborNode

from crawler.phrases.paging import MORE_RESULTS, OLDER
from crawler.reading.html import Page, squeeze
from crawler.reading.pagers import patterns
from crawler.reading.pagers.numbers import page_number

LONG_MENU = 25  # links
LONGEST_LABEL = 80
_MENUS = "nav, [role=navigation]"
_MAY_TURN_PAGES = '[rel~="next" i], [class*="next" i], [class*="pagin" i], [class*="pager" i]'


def drop_menus(page: Page, fewest_links: int = 0) -> None:
    """For a document. Only where its content is marked elsewhere can none of it be in a menu."""
    if page.tree.css_first("main, article"):
        for menu in reversed(page.tree.tags("nav")):
            is_long = not fewest_links or (
                len(menu.css("a")) >= fewest_links and menu.css_first(_MAY_TURN_PAGES) is None
            )
            if is_long and menu.css_first("main, article, h1") is None:
                menu.decompose()


def empty_long_menus(page: Page) -> None:
    """For a page of hits, before `page.lines` is read. A list that might be a pager is left."""
    for menu in reversed(page.select(_MENUS)):  # inner ones first, while they still exist
        links = menu.css("a")
        if len(links) >= LONG_MENU and menu.css_first(_MAY_TURN_PAGES) is None:
            _drop_plain_links(links)


def _drop_plain_links(links: list[LexborNode]) -> None:
    for link in reversed(links):
        label = link.text().strip()
        if len(label) > 3 and label[0].isalpha() and not _may_lead_on(label[:LONGEST_LABEL]):
            item = link.parent
            alone = item is not None and item.tag == "li" and not (link.prev or link.next)
            (item if item and alone else link).decompose()


@lru_cache(maxsize=4096)  # a site repeats its menus on every page
def _may_lead_on(label: str) -> bool:
    bare = patterns.DECORATION.sub("", squeeze(label).lower())
    ways = (patterns.NEXT, MORE_RESULTS, OLDER)
    return bool(page_number(bare)) or any(way.fullmatch(bare) for way in ways)
