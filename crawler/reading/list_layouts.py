"""Works out a site's layout from how its pages change with the query."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, combinations
from typing import Any

from selectolax.lexbor import LexborNode

from crawler.reading.file_types import file_name
from crawler.reading.html import Page, attribute, parse_page, squeeze
from crawler.reading.list_candidates import likeliest_hits
from crawler.reading.listing import BLOCK_PAGES, Entry, LayoutSample, Verdict
from crawler.reading.lists import ListLayout, frame_of, is_statement, judge_hitless, take_entries
from crawler.reading.node_paths import hits_selector, link_selector
from crawler.reading.pagers import next_page
from crawler.reading.row_buttons import (
    expose_buttons,
    kinds_of_button,
    request_of_button,
    selects_buttons,
)
from crawler.reading.row_positions import SHORTEST_SNIPPET, links_are_positions
from crawler.reading.stable_text import stable_text
from crawler.reading.table_layouts import with_one_row_each, with_table
from crawler.reading.totals import find_total, parse_total, says_nothing_found
from crawler.reading.urls import shared_prefix

SHARED_ROWS = 0.15  # two pages of ten rows show as much where 40 links serve all rows
MORE_THAN_LINKS = 1.5  # so that rows with both a link and a button go by the link
MOST_KINDS = 3  # of button, for each of which a layout is learned
_UTF8 = "text/html; charset=utf-8"
_COLUMNS = tuple(f"td:nth-child({column})" for column in (1, 2, 3))
_TITLE_PLACES = (":is(h1, h2, h3, h4, h5)", "[class*=title]", ":is(b, strong)", *_COLUMNS)


def learn_list(
    samples: Sequence[LayoutSample], blank: LayoutSample | None, pins: Mapping[str, Any]
) -> ListLayout | None:
    """`blank` answers a nonsense word. `pins` are the parts of the layout that the user gave."""
    if selects_buttons(pins.get("link")):
        return _by_buttons(samples, blank, pins)
    layout = _learned(samples, blank, pins)
    if "link" in pins or pins.get("inline"):
        return layout
    kinds = kinds_of_button(list(map(_parse, samples)), _parse(blank) if blank else None)
    for css in sorted(kinds, key=kinds.__getitem__, reverse=True)[:MOST_KINDS]:
        pressed = _by_buttons(samples, blank, {**pins, "link": css})
        if pressed and _holds_the_hits(pressed, layout, samples):
            return pressed if kinds[css] else layout and replace(layout, unpressed=css)
    return layout


def _by_buttons(
    samples: Sequence[LayoutSample], blank: LayoutSample | None, pins: Mapping[str, Any]
) -> ListLayout | None:
    """Learns from pages in which the buttons that `pins` selects are links."""
    linked, posts = [], False
    for sample in samples:
        request = request_of_button(_parse(sample), pins["link"])
        posts |= request is not None and request.method != "GET"
        expose_buttons(page := _parse(sample), pins["link"])
        body, headers = (page.tree.html or "").encode(errors="replace"), {"content-type": _UTF8}
        linked.append(
            replace(sample, response=replace(sample.response, body=body, headers=headers))
        )
    layout = _learned(linked, blank, pins)
    return layout and replace(layout, link_prefix=None, inline=False, by_button=posts)


def _holds_the_hits(
    pressed: ListLayout, plain: ListLayout | None, samples: Sequence[LayoutSample]
) -> bool:
    """Whether rows with buttons say more than the best links, or are most of the bare rows."""

    def pages(layout: ListLayout | None) -> list[tuple[Entry, ...]]:
        return [take_entries(_parse(each), layout, each.query) for each in samples if layout]

    def said(page: tuple[Entry, ...]) -> int:
        return sum({entry.url: len(entry.title) + len(entry.text) for entry in page}.values())

    if not (plain and plain.link):
        return 2 * sum(map(len, pages(pressed))) > sum(map(len, pages(plain)))
    return sum(map(said, pages(pressed))) > MORE_THAN_LINKS * sum(map(said, pages(plain)))


def _learned(
    samples: Sequence[LayoutSample], blank: LayoutSample | None, pins: Mapping[str, Any]
) -> ListLayout | None:
    nothing = _parse(blank) if blank else None
    parsed = [(sample, _parse(sample)) for sample in samples]
    parsed = [
        (sample, page) for sample, page in parsed if not _is_blank(sample, page, blank, nothing)
    ]
    pages = [(sample.query, page) for sample, page in parsed]
    answered = [sample for sample, _ in parsed]
    if "hits" in pins:
        layout = _given(pins["hits"], [page for _, page in pages])
    else:
        layout = _found(answered, blank)
    if layout is None:
        return None
    layout = replace(layout, links_in_page_encoding=True, **pins)
    layout = with_table(layout, pages, pins)
    layout = replace(layout, menu=_menu(layout, answered, blank))
    hits = [take_entries(_parse(sample), layout, sample.query) for sample in answered]
    if layout.link and not layout.inline and links_are_positions(hits):
        layout = replace(layout, by_position=True)
    elif layout.link and "link" not in pins and _links_are_shared(layout, answered):
        layout = replace(layout, link=None, link_prefix=None, inline=True, menu=())
    cut = ((sample.query, _parse(sample)) for sample in answered)
    with_hits = [page for query, page in cut if take_entries(page, layout, query)]
    totals = set(map(find_total, with_hits)) - {None}
    worded = (line.text for line in nothing.lines if not line.text.isdigit()) if nothing else ()
    if totals and totals <= set(map(parse_total, worded)):
        layout = replace(layout, counts=False)  # such as the size of the whole collection
    if nothing and (false_next := next_page(nothing)) and false_next.method == "GET":
        layout = replace(layout, not_next=false_next.url)
    if blank and with_hits and layout.nothing is None:
        layout = _with_blank(layout, blank, with_hits)
    return layout


def _links_are_shared(layout: ListLayout, samples: list[LayoutSample]) -> bool:
    """Returns whether different rows have one link, as where it is to each row's town.

    The row itself is then the document. A row whose words change only with the clock or with the
    query is still the same row.
    """
    rows: dict[str | None, set[tuple[str, tuple[str, ...]]]] = defaultdict(set)
    for sample in samples:
        for entry in take_entries(_parse(sample), layout, sample.query):
            cells = (cell * any(map(str.isalpha, cell)) for cell in entry.fields.values())
            rows[entry.url].add((sample.query, tuple(map(stable_text, cells))))
    shared = sum(
        len({cells for _, cells in alike})
        for alike in rows.values()
        if any(_are_other_rows(*one, *other) for one, other in combinations(sorted(alike)[:8], 2))
    )
    return shared >= max(
        4, SHARED_ROWS * sum(len({c for _, c in alike}) for alike in rows.values())
    )


def _are_other_rows(
    query: str, cells: Sequence[str], other_query: str, others: Sequence[str]
) -> bool:
    """One cell may differ even so: a snippet that lacks its query, or an age in unknown words."""
    changed = [pair for pair in zip(cells, others, strict=False) if pair[0] != pair[1]]
    if query != other_query:
        changed = [
            (a, b) for a, b in changed if not (_is_snippet(a, query) or _is_snippet(b, other_query))
        ]
    return len(changed) > 1


def _is_snippet(cell: str, query: str) -> bool:
    return query.casefold() in cell.casefold() and len(cell.split()) >= SHORTEST_SNIPPET


def _parse(sample: LayoutSample) -> Page:
    return parse_page(sample.response.body, sample.response.content_type, sample.response.url)


def _is_blank(
    sample: LayoutSample, page: Page, blank: LayoutSample | None, nothing: Page | None
) -> bool:
    if says_nothing_found(page):
        return True
    # The text itself may differ, where such a page offers other documents at random.
    if not (blank and nothing and frame_of(page) == frame_of(nothing)):
        return False
    return _echoes(page, sample.query) <= _echoes(nothing, blank.query)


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


def _found(samples: list[LayoutSample], blank: LayoutSample | None) -> ListLayout | None:
    pages = [(sample.query, with_one_row_each(_parse(sample))) for sample in samples]
    nothing = with_one_row_each(_parse(blank)) if blank else None
    if not (best := likeliest_hits(pages, nothing)):
        return None
    hits = hits_selector([item.node for item in best], pages, nothing)
    layout = ListLayout(hits, inline=True)
    if anchors := [(item.node, item.anchor) for item in best if item.anchor]:
        folder = _folder([item.url for item in best if item.url])
        layout = ListLayout(hits, link_selector(anchors), folder, title=_title_beside(anchors))
        is_lone = len({item.page for item in best}) == len(best)
        layout = replace(layout, may_be_a_box=is_lone and best[0].node.tag not in ("li", "tr"))
        if all(file_name(item.url) for item in best if item.url):
            layout = _with_named_parts(layout, anchors)
    return layout


def _folder(links: list[str]) -> str | None:
    """The one that holds most of the links."""
    middle = sorted(links)[len(links) // 5 : len(links) - len(links) // 5]
    prefix = shared_prefix(middle)
    return prefix if prefix.endswith("/") and prefix.count("/") > 3 else None


def _menu(
    layout: ListLayout, samples: list[LayoutSample], blank: LayoutSample | None
) -> tuple[str, ...]:
    """The titles of what is marked up just as hits are, yet is there whatever the query."""

    def entries(sample: LayoutSample) -> tuple[Entry, ...]:
        return take_entries(_parse(sample), layout, sample.query)

    pages = list(map(entries, samples))
    everywhere = set.intersection(*({entry.title for entry in page} for page in pages))
    everywhere -= set.intersection(*map(_that_show_query, samples, pages))
    on_blank = everywhere & {entry.title for entry in entries(blank)} if blank else set()
    # One or two documents may be hits for every word that was tried, and be suggested too.
    menu = on_blank if len(on_blank) >= 3 else set()
    prefix = layout.link_prefix
    outside_prefix = {
        e.title for e in pages[0] if not (prefix and (e.url or "").startswith(prefix))
    }
    menu |= outside_prefix & (everywhere if prefix and len(pages) > 1 else on_blank)
    return tuple(sorted(menu))


def _that_show_query(sample: LayoutSample, entries: tuple[Entry, ...]) -> set[str]:
    query = sample.query.casefold()
    return {entry.title for entry in entries if query and query in entry.text.casefold()}


def _title_beside(pairs: list[tuple[LexborNode, LexborNode]]) -> str | None:
    """Where every link says "Details", or is a picture, the title stands elsewhere in the hit."""
    if _are_titles([anchor for _, anchor in pairs]):
        return None
    places = (
        css for css in _TITLE_PLACES if _are_titles([item.css_first(css) for item, _ in pairs])
    )
    return next(places, None)


def _with_named_parts(layout: ListLayout, pairs: list[tuple[LexborNode, LexborNode]]) -> ListLayout:
    """A hit that links a file has no page to name its author. Its parts go by their classes."""
    items = [item for item, _ in pairs]
    leaves = (node for node in items[0].css("[class]") if next(node.iter(), None) is None)
    names = (attribute(node, "class").split()[-1:] for node in leaves if node.text().strip())
    fields = {
        name: f".{name}"
        for name in chain.from_iterable(names)
        if re.fullmatch(r"[A-Za-z][\w-]*", name)
        if all(item.css_first(f".{name}:not(a)") for item in items)
    }
    title = layout.title
    if title is not None and any(item.css_first(f"{title} a") for item in items):
        varied = (css for css in fields.values() if _are_titles([i.css_first(css) for i in items]))
        title = next(varied, title)  # and not the cell that begins with the button "EPUB"
    return replace(layout, fields=fields, title=title)


def _are_titles(nodes: Sequence[LexborNode | None]) -> bool:
    texts = {squeeze(node.text()) for node in nodes if node}
    return 2 * sum(any(map(str.isalpha, text)) for text in texts) > len(nodes)


def _with_blank(layout: ListLayout, blank: LayoutSample, with_hits: list[Page]) -> ListLayout:
    """Adds the site's own way to say "nothing found", in whatever language."""
    page = _parse(blank)
    decoys = take_entries(page, layout, blank.query)
    if len(decoys) == 1 and not layout.link:
        page = _parse(blank)
    if judge_hitless(page, None)[0] in (*BLOCK_PAGES, Verdict.REJECTED):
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
    page = parse_page(markup, _UTF8, "http://localhost/")
    return find_total(page) is None and says_nothing_found(page)
