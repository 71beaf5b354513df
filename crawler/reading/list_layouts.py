"""Works out which elements of a site's pages are its hits, from how they change with the query."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import sqrt
from typing import Any

from selectolax.lexbor import LexborNode

from crawler.reading.html import Page, ancestors, attribute, markup_names, parse_page, squeeze
from crawler.reading.listing import Sample, Verdict
from crawler.reading.lists import (
    ListLayout,
    frame_of,
    is_statement,
    judge_hitless,
    run_on,
    searches_again,
    take_entries,
)
from crawler.reading.node_paths import link_selector, path_of, shortest_selector
from crawler.reading.totals import find_total, parse_total, says_nothing_found

MOST_LINKS = 3000  # that are weighed on one page
_DEEPEST_LINK = 7  # below its hit
_FURNITURE = re.compile(
    r"\b(nav|navbar|navigation|menu|aside|sidebar|breadcrumbs?|pagination|pager|facets?|popular"
    r"|related|trending|sponsored|suggestions?|contentinfo|banner)\b"
)
_RESULTS = re.compile(r"result|hits?\b|treffer|serp")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "dt")
_USUAL_ITEMS = ("li", "tr", "article", "dt")


@dataclass(frozen=True)
class _Item:
    page: int
    node: LexborNode
    anchor: LexborNode | None
    weight: float


@dataclass
class _Candidate:
    """Elements at one path, each with a link at the same place within it."""

    items: dict[tuple[int, str], _Item] = field(default_factory=dict)  # by page and link
    taken: set[tuple[int, int]] = field(default_factory=set)

    def add(self, item: _Item, link: str) -> None:
        if (item.page, item.node.mem_id) not in self.taken:
            self.taken.add((item.page, item.node.mem_id))
            self.items.setdefault((item.page, link), item)


def learn_list(
    samples: Sequence[Sample], blank: Sample | None, pins: Mapping[str, Any]
) -> ListLayout | None:
    """`blank` answers a nonsense word. `pins` are the parts of the layout that the user gave."""
    nothing = _parse(blank) if blank else None
    pages = [(sample.query, _parse(sample)) for sample in samples]
    if "hits" in pins:
        layout: ListLayout | None = _given(pins["hits"], [page for _, page in pages])
    else:
        found = [
            (query, page) for query, page in pages if not _is_blank(page, query, nothing, blank)
        ]
        layout = _found(found, nothing)
    if layout is None:
        return None
    layout = replace(layout, **pins)
    with_hits = [
        page
        for query, page in ((sample.query, _parse(sample)) for sample in samples)
        if take_entries(page, layout, query) and not says_nothing_found(page)
    ]
    totals = set(map(find_total, with_hits)) - {None}
    worded = (line.text for line in nothing.lines if not line.text.isdigit()) if nothing else ()
    if totals and totals <= set(map(parse_total, worded)):
        layout = replace(layout, counts=False)  # such as the size of the whole collection
    if blank and with_hits and layout.nothing is None:
        layout = _with_blank(layout, blank, with_hits)
    return layout


def _parse(sample: Sample) -> Page:
    return parse_page(sample.response.body, sample.response.content_type, sample.response.url)


def _is_blank(page: Page, query: str, nothing: Page | None, blank: Sample | None) -> bool:
    if says_nothing_found(page):
        return True
    if not (nothing and blank):
        return False
    # The text itself may differ, where such a page offers other documents at random.
    return frame_of(page) == frame_of(nothing) and _echoes(page, query) <= _echoes(
        nothing, blank.query
    )


def _echoes(page: Page, query: str) -> int:
    return sum(query.casefold() in line.text.casefold() for line in page.lines)


def _given(hits: str, pages: list[Page]) -> ListLayout | None:
    items = [item for page in pages for item in page.select(hits)]
    if not items:
        return None
    for link in (":is(h1, h2, h3, h4) a[href]", "a[href]"):
        if 2 * sum(bool(item.css_first(link)) for item in items) > len(items):
            return ListLayout(hits, link)
    return ListLayout(hits, inline=True)


def _found(pages: list[tuple[str, Page]], nothing: Page | None) -> ListLayout | None:
    linked = _best(_linked(pages, nothing))
    bare = _best(_unlinked(pages, nothing))
    best = linked if _score(linked) * 3 >= _score(bare) else bare
    if _score(best) < 2:
        return None
    trees = [page for _, page in pages]
    hits = shortest_selector([item.node for item in best], trees, nothing)
    layout = ListLayout(hits, inline=True)
    if anchors := [(item.node, item.anchor) for item in best if item.anchor]:
        layout = ListLayout(hits, link_selector(anchors))
    return _with_columns(layout, best[0].node)


def _best(candidates: Mapping[Any, _Candidate]) -> list[_Item]:
    return max((list(c.items.values()) for c in candidates.values()), key=_score, default=[])


def _score(items: list[_Item]) -> float:
    if not items:
        return 0
    node, anchor = items[0].node, items[0].anchor
    score = sum(item.weight for item in items) * (1.2 if node.tag in _USUAL_ITEMS else 1)
    around = [node, *ancestors(node)]
    if any(_RESULTS.search(markup_names(element)) for element in around[:3]):
        score *= 2
    elif any(_is_furniture(element) for element in around):
        score *= 0.1
    if len({item.page for item in items}) == len(items) and node.tag not in _USUAL_ITEMS:
        score *= 0.5  # never repeated: more likely the box round the hits
    if anchor is not None:  # of several links in a hit, the title
        headed = any(element.tag in _HEADINGS for element in ancestors(anchor, 2))
        labels = sum(min(len(item.anchor.text()), 20) for item in items if item.anchor)
        is_address = bool(re.match(r"\s*(https?:/)?/|\s*www\.", anchor.text()))
        score *= 1 + 0.2 * (headed or bool(anchor.css_first("h2, h3, h4"))) - 0.1 * is_address
        score *= 1 + 0.005 * labels / len(items)
    return score


def _is_furniture(node: LexborNode) -> bool:
    if node.tag in ("nav", "aside", "header", "footer"):
        return True
    names = markup_names(node)
    return bool(_FURNITURE.search(names)) and not re.search(r"\b(has|with|no)\b", names)


def _weight(node: LexborNode, query: str) -> float:
    """Many hits outweigh one long text, and a hit outweighs the few small links within it."""
    text = squeeze(" ".join([node.text(), *run_on(node)]))
    return sqrt(min(len(text), 300)) * (2 if query and query.casefold() in text.casefold() else 1)


def _links(page: Page) -> Iterator[tuple[LexborNode, str]]:
    for anchor in page.tree.css("body a[href]")[:MOST_LINKS]:
        href = attribute(anchor, "href").strip()
        if href and not href.startswith("#") and (url := page.absolute(href)):
            yield anchor, url.partition("#")[0]


def _linked(pages: list[tuple[str, Page]], nothing: Page | None) -> dict[Any, _Candidate]:
    # By place and label, since a menu's links may carry a visitor id.
    fixed = {(path_of(a), squeeze(a.text())) for a, _ in _links(nothing)} if nothing else set()
    always_there = {path for path, _ in fixed}
    candidates: dict[Any, _Candidate] = defaultdict(_Candidate)
    for number, (query, page) in enumerate(pages):
        weights: dict[int, float] = {}
        for anchor, url in _links(page):
            if (path := path_of(anchor), squeeze(anchor.text())) in fixed:
                continue
            doubt = 0.03 if searches_again(page.url, url, query) else 1
            doubt *= 0.5 if path in always_there else 1
            within: tuple[str, ...] = ()
            for node in [anchor, *ancestors(anchor, _DEEPEST_LINK)]:
                if node.mem_id not in weights:
                    weights[node.mem_id] = _weight(node, query)
                # Of elements with the same text the outermost wins: a snippet may join it later.
                weight = weights[node.mem_id] * doubt * (1 + 0.001 * len(within))
                place = (path_of(node.parent), node.tag, within)
                candidates[place].add(_Item(number, node, anchor, weight), url)
                within = (_step(node), *within)
    return candidates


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
            if text not in fixed and not node.css_first("a[href], input, select"):
                item = _Item(number, node, None, _weight(node, query))
                candidates[path_of(node.parent), node.tag].add(item, text)
    return {
        place: candidate
        for place, candidate in candidates.items()
        if len(candidate.items) > len(pages) and _mostly_match(candidate, pages)
    }


def _mostly_match(candidate: _Candidate, pages: list[tuple[str, Page]]) -> bool:
    matching = sum(pages[page][0].casefold() in text.casefold() for page, text in candidate.items)
    return 2 * matching >= len(candidate.items)


def _with_columns(layout: ListLayout, row: LexborNode) -> ListLayout:
    """A table's headings name the fields of its rows."""
    table = next((node for node in ancestors(row, 2) if node.tag == "table"), None)
    heading = table.css_first("tr:has(> th + th)") if table and row.tag == "tr" else None
    names = [squeeze(cell.text()).strip(" ▲▼↑↓") for cell in heading.iter()] if heading else []
    if len(names) != len(list(row.iter())):
        return layout
    fields = {name: f"td:nth-child({n})" for n, name in enumerate(names, 1) if name}
    titles = (css for name, css in fields.items() if name.lower() in ("title", "name", "subject"))
    return replace(layout, fields=fields, title=next(titles, None))


def _with_blank(layout: ListLayout, blank: Sample, with_hits: list[Page]) -> ListLayout:
    """Adds the site's own way to say "nothing found", in whatever language."""
    page = _parse(blank)
    decoys = take_entries(page, layout, blank.query)
    if len(decoys) == 1 and not layout.link:
        page = _parse(blank)
    if judge_hitless(page, None)[0] in (Verdict.CHALLENGE, Verdict.SIGN_IN, Verdict.REJECTED):
        return layout
    elsewhere = "\n".join(line.text for other in with_hits for line in other.lines)
    phrases = [
        (not _says_nothing(line.text), phrase)
        for line in page.lines
        if is_statement(line)
        # Numbers change from page to page, and "0 results" ends "10 results".
        if len(phrase := max(re.split(rf"(?i){blank.query}|\d+", line.text), key=len).strip()) >= 4
        if phrase not in elsewhere
    ]
    doubtful, words = min(phrases, key=lambda pair: pair[0], default=(True, None))
    if doubtful and (total := find_total(page)) and total.count == 0:
        return layout
    if words is None:
        return replace(layout, frame=frame_of(page))
    return replace(layout, nothing=words, decoys=bool(decoys) or not doubtful)


def _says_nothing(text: str) -> bool:
    markup = f"<p>{text.replace('<', '&lt;')}".encode(errors="replace")
    page = parse_page(markup, "text/html; charset=utf-8", "http://localhost/")
    return find_total(page) is None and says_nothing_found(page)
