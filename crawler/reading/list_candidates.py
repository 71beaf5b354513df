"""Weighs the runs of like elements on pages of results, to find the one that is the hits."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from math import sqrt
from typing import Any

from selectolax.lexbor import LexborNode

from crawler.reading.html import Page, ancestors, attribute, markup_names, squeeze
from crawler.reading.lists import HEADINGS, run_on, searches_again
from crawler.reading.node_paths import path_of
from crawler.reading.page_regions import MENU_NAMES

MOST_LINKS = 3000  # that are weighed on one page
_DEEPEST_LINK = 7  # below its hit
_BOILERPLATE = re.compile(
    rf"\b({MENU_NAMES}|aside|sidebar|breadcrumbs?|pagination|pager|facets?|popular"
    r"|related|trending|sponsored|suggestions?|contentinfo|banner)\b"
)
_RESULTS = re.compile(r"result|hits?\b|treffer|serp")
_USUAL_ITEMS = ("li", "tr", "article", "dt")
_LEAST_SCORE = 2
_PINNED = 0.1  # of a link's weight: as little as one in a sidebar has
_LINK_OR_BOX = "a[href], select, input:not([type=hidden i], [type=submit i], [type=image i])"


@dataclass(frozen=True)
class Item:
    page: int
    node: LexborNode
    anchor: LexborNode | None
    weight: float
    url: str | None = None


@dataclass
class _Candidate:
    """Elements at one path, each with a link at the same place within it."""

    items: dict[tuple[int, str], Item] = field(default_factory=dict)  # by page and link
    links: dict[tuple[int, int], set[str]] = field(default_factory=dict)  # of each element

    def add(self, item: Item, link: str) -> None:
        if not (links := self.links.setdefault((item.page, item.node.mem_id), set())):
            self.items.setdefault((item.page, link), item)
        links.add(link)

    @property
    def is_a_box(self) -> bool:
        """Whether no page has two of them, and one has that link or its like several times over."""
        if len({page for page, _ in self.links}) < len(self.links):
            return False
        is_many = any(len(links) > 1 for links in self.links.values())
        return is_many or any(map(_holds_a_list, self.items.values()))


def _holds_a_list(item: Item) -> bool:
    """Whether rows within it link to others like its own, as the hits below a pinned one do."""
    if item.anchor is None or item.node.tag in _USUAL_ITEMS:
        return False
    folder = _folder_of(own := attribute(item.anchor, "href"))
    rows: dict[object, dict[int, str]] = defaultdict(dict)  # a link of each, by where they stand
    for anchor in item.node.css("a[href]")[:MOST_LINKS]:
        href = attribute(anchor, "href")
        if anchor.parent and href != own and _folder_of(href) == folder:
            rows[path_of(anchor)][anchor.parent.mem_id] = href
    return any(len(set(links.values())) > 1 for links in rows.values())


def _folder_of(link: str) -> str:
    return re.sub(r"[^/]*/?$|\d", "", link.partition("?")[0])


def likeliest_hits(pages: list[tuple[str, Page]], nothing: Page | None) -> list[Item]:
    """`pages` are paired with their queries, and `nothing` answers a nonsense word."""
    linked, bare = _best(_linked(pages, nothing)), _best(_unlinked(pages, nothing))
    best = linked if _score(linked) * 3 >= _score(bare) else bare
    return best if _score(best) >= _LEAST_SCORE else []


def _best(candidates: Mapping[Any, _Candidate]) -> list[Item]:
    ranked = sorted(candidates.values(), key=lambda each: -_score(list(each.items.values())))
    return next((list(each.items.values()) for each in ranked if not each.is_a_box), [])


def _score(items: list[Item]) -> float:
    if not items:
        return 0
    node, anchor = items[0].node, items[0].anchor
    score = sum(item.weight for item in items) * (1.2 if node.tag in _USUAL_ITEMS else 1)
    around = [node, *ancestors(node)]
    if any(_RESULTS.search(markup_names(element)) for element in around[:3]):
        score *= 2
    elif any(_is_boilerplate(element) for element in around):
        score *= 0.1
    if len({item.page for item in items}) == len(items) and node.tag not in _USUAL_ITEMS:
        score *= 0.5  # never repeated: more likely the box round the hits
    if _are_parts_of_hits(items):
        score *= 0.3
    if anchor is not None:  # of several links in a hit, the title
        headed = any(element.tag in ("dt", *HEADINGS) for element in ancestors(anchor, 2))
        labels = sum(min(len(text), 20) for text in {i.anchor.text() for i in items if i.anchor})
        is_address = bool(re.match(r"\s*(https?:/)?/|\s*www\.", anchor.text()))
        score *= 1 + 0.2 * (headed or bool(anchor.css_first("h2, h3, h4"))) - 0.1 * is_address
        score *= 1 + 0.005 * labels / len(items)
    return score


def _is_boilerplate(node: LexborNode) -> bool:
    if node.tag in ("nav", "aside", "header", "footer"):
        return True
    names = markup_names(node)
    return bool(_BOILERPLATE.search(names)) and not re.search(r"\b(has|with|no)\b", names)


def _weight(node: LexborNode, query: str) -> float:
    """Many hits outweigh one long text, and a hit outweighs the few small links within it."""
    text = _text_of(node)
    return sqrt(min(len(text), 300)) * (2 if query and query.casefold() in text.casefold() else 1)


def _text_of(node: LexborNode) -> str:
    return squeeze(" ".join([node.text(), *(() if _heads_a_box(node) else run_on(node))]))


def _heads_a_box(node: LexborNode) -> bool:
    """Whether it is the one heading of its kind in its parent, which is then the whole hit."""
    if node.tag not in HEADINGS or node.parent is None:
        return False
    alike = (sibling for sibling in node.parent.iter() if sibling.tag == node.tag)
    return len(list(islice(alike, 2))) == 1


def _links(page: Page) -> Iterator[tuple[LexborNode, str]]:
    for anchor in page.tree.css("body a[href]")[:MOST_LINKS]:
        href = attribute(anchor, "href").strip()
        if href and not href.startswith("#") and (url := page.absolute(href)):
            yield anchor, url.partition("#")[0]


def _linked(pages: list[tuple[str, Page]], nothing: Page | None) -> dict[Any, _Candidate]:
    on_blank = [anchor for anchor, _ in _links(nothing)] if nothing else []
    fixed, always_there = set(map(_fixed_as, on_blank)), set(map(path_of, on_blank))
    candidates: dict[Any, _Candidate] = defaultdict(_Candidate)
    for number, (query, page) in enumerate(pages):
        weights: dict[int, float] = {}
        for anchor, url in _links(page):
            if _fixed_as(anchor) in fixed:
                continue
            doubt = 0.03 if searches_again(page.url, url, query) else 1
            doubt *= 0.5 if path_of(anchor) in always_there else 1
            within: tuple[str, ...] = ()
            for node in [anchor, *ancestors(anchor, _DEEPEST_LINK)]:
                if node.mem_id not in weights:
                    weights[node.mem_id] = _weight(node, query)
                # Of elements with the same text the outermost wins: a snippet may join it later.
                weight = weights[node.mem_id] * doubt * (1 + 0.001 * len(within))
                place = (path_of(node.parent), node.tag, within)
                candidates[place].add(Item(number, node, anchor, weight, url), url)
                within = (_step(node), *within)
    for candidate in candidates.values():
        if _is_pinned(list(candidate.items.values()), [query for query, _ in pages]):
            candidate.items = {
                at: replace(item, weight=item.weight * _PINNED)
                for at, item in candidate.items.items()
            }
    return candidates


def _is_pinned(items: list[Item], queries: list[str]) -> bool:
    """Whether every page has the same links here, though on one of them none shows the query."""
    on_pages = Counter(item.url for item in items)
    if len(set(queries)) < 2 or set(on_pages.values()) != {len(queries)}:
        return False
    showing = {i.page for i in items if queries[i.page].casefold() in _text_of(i.node).casefold()}
    return len(showing) < len(queries)


def _step(node: LexborNode) -> str:
    """A cell counts by its column, and a link by how many links stand before it."""
    before, sibling = 0, node.prev if node.tag in ("td", "th", "a") else None
    while sibling is not None and before < 20:
        before += sibling.tag == node.tag
        sibling = sibling.prev
    return f"{node.tag}{before}"


def _unlinked(pages: list[tuple[str, Page]], nothing: Page | None) -> dict[Any, _Candidate]:
    """Rows that are documents in themselves."""
    css = "tr:has(> td), li, article, div[class], p[class], blockquote"
    fixed = {squeeze(node.text()) for node in nothing.select(css)} if nothing else set()
    candidates: dict[Any, _Candidate] = defaultdict(_Candidate)
    for number, (query, page) in enumerate(pages):
        for node in page.select(css)[:MOST_LINKS]:
            text = squeeze(node.text())
            if text not in fixed and not node.css_first(_LINK_OR_BOX):
                item = Item(number, node, None, _weight(node, query))
                candidates[path_of(node.parent), node.tag].add(item, text)
    return {
        place: candidate
        for place, candidate in candidates.items()
        if len(candidate.items) > len(pages) and _mostly_match(candidate, pages)
    }


def _mostly_match(candidate: _Candidate, pages: list[tuple[str, Page]]) -> bool:
    matching = sum(pages[page][0].casefold() in text.casefold() for page, text in candidate.items)
    return 2 * matching >= len(candidate.items)


def _are_parts_of_hits(items: list[Item]) -> bool:
    """Bare links of several kinds, a few to each box, are the titles and tags of hits."""
    if items[0].node.tag != "a":
        return False
    boxes = {(item.page, item.node.parent.mem_id) for item in items if item.node.parent}
    folders = Counter(_folder_of(item.url or "") for item in items)
    several = len(boxes) >= 3 * len({item.page for item in items})
    return several and max(folders.values()) < 0.8 * len(items)


def _fixed_as(anchor: LexborNode) -> tuple[str | None, ...]:
    """By place and label, since a menu's links may carry a visitor id."""
    return (squeeze(anchor.text()), *(node.tag for node in ancestors(anchor)))
