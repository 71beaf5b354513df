"""Reads the hits of an HTML page by a layout that is already known."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from urllib.parse import unquote_plus
from zlib import crc32

from selectolax.lexbor import LexborNode

from crawler.messages import Request, Response
from crawler.phrases.results import BAD_QUERY
from crawler.query import Total
from crawler.reading.api_metadata import next_in_headers, read_total
from crawler.reading.block_pages import asks_to_sign_in, is_challenge, needs_javascript
from crawler.reading.cards import card_values
from crawler.reading.consent import asks_to_accept_terms
from crawler.reading.file_links import files_of_hit
from crawler.reading.html import Line, Page, ancestors, attribute, parse_page, squeeze, visible_text
from crawler.reading.inline_markup import clarify
from crawler.reading.listing import (
    Entry,
    Listing,
    Verdict,
    check_hit_count,
    is_cut_short,
)
from crawler.reading.menus import empty_long_menus
from crawler.reading.number_places import NumberPlace, numbers_on
from crawler.reading.pagers import next_page
from crawler.reading.pagers.clicks import Clicks
from crawler.reading.row_buttons import expose_buttons, request_of_button, selects_buttons
from crawler.reading.row_positions import name_of_row
from crawler.reading.selectors import is_css, split_attribute
from crawler.reading.table_hits import TableHit, TableHits, column_in, read_table_hits
from crawler.reading.table_records import TableHabits
from crawler.reading.terms import split_words
from crawler.reading.too_many import says_too_many
from crawler.reading.totals import find_total, parse_total, says_nothing_found
from crawler.reading.urls import parameters_of

SHORT_LINE = 300
HEADINGS = ("h1", "h2", "h3", "h4", "h5")
_BLOCKS = "h1, h2, h3, h4, h5, p, div"
_NAMING_WORDS = 3  # of a row; more would reach into a snippet, which changes with the query
_SHORTEST_CUT = 15  # characters: more than a placeholder or "Read more…" has
_CUT_SHARE = 0.7  # of the longest value, since a site may cut at the end of a word
_BARE_PAGE = 600  # characters: too few for a page of hits in some other layout


@dataclass(frozen=True)
class ListLayout:
    """CSS: `hits`, `total` and `next` within the page, the rest within a hit."""

    hits: str
    link: str | None = None
    link_prefix: str | None = None  # finds the link in a hit that is marked up unlike the rest
    id: str | None = None
    title: str | None = None
    text: str | None = None
    fields: dict[str, str] = field(default_factory=dict)
    total: str | None = None
    next: str | None = None
    inline: bool = False
    nothing: str | None = None  # words that stand only on a page with no matches
    menu: tuple[str, ...] = ()  # the titles of links that stand among the hits on every page
    not_next: str | None = None  # looks like a next link, but stands on a page with no hits too
    counts: bool = True  # False where what looks like a total is some other number
    decoys: bool = True  # such a page may list other documents just as it would list hits
    frame: str | None = None  # the digest of such a page, for sites that say nothing at all
    # False in a layout that was stored without it, whose documents' keys have UTF-8 queries.
    links_in_page_encoding: bool = False
    cards: bool = False  # each hit names its own values, as a register's do outside a table
    id_label: str | None = None  # the one of those values that is the key
    # None in a layout that was stored without it, whose documents' keys come from single rows.
    table: TableHabits | None = None
    may_be_a_box: bool = False  # no page had two hits, so `hits` may select what holds them all
    by_button: bool = False  # a hit's link stands for a form that is posted
    by_position: bool = False  # it names only a place in the visitor's last search
    record_label: str | None = None  # the value on such a row's page that is its key
    unpressed: str | None = None  # selects a button in each row that does not say what it does
    total_place: NumberPlace | None = None  # of a total that its words do not tell

    @property
    def opens_from_list(self) -> bool:
        """Whether the pages of its hits have no addresses of their own."""
        return self.by_button or self.by_position


def read_list(
    response: Response,
    layout: ListLayout,
    query: str | None,
    number: int = 1,
    tokens: tuple[str, ...] = (),
) -> Listing:
    """`tokens` names the hidden fields whose present values the next search will need."""
    page = parse_page(response.body, response.content_type, response.url)
    hidden = hidden_values(page, tokens)
    entries, unlinked = _take_rows(page, layout, query)
    if entries and not (layout.total or layout.next):
        empty_long_menus(page)
    total = _total(page, layout) or read_total(None, None, response.headers)
    if layout.total_place and entries and number == 1:  # a later page's numbers may stand elsewhere
        count = numbers_on(page).get(layout.total_place, 0)
        total = Total(count) if count >= len(entries) else None
    # The words may also head an empty section of a page whose total says that others have hits.
    sure = entries and (not layout.decoys or (total and total.count))
    if not sure and layout.nothing and any(layout.nothing in line.text for line in page.lines):
        return Listing(Verdict.NOTHING, total=total, hidden=hidden)
    if entries and not (total and total.count == 0):
        following = _next(page, layout, number) or next_in_headers(response)
        return Listing(Verdict.HITS, entries, total, following, hidden=hidden, unlinked=unlinked)
    verdict, message = judge_hitless(page, total)
    is_bare = number > 1 and len(message) < _BARE_PAGE
    past_the_end = is_bare and (total or _has_empty_list(page, layout))
    if verdict is Verdict.UNKNOWN and (past_the_end or frame_of(page) == layout.frame):
        verdict = Verdict.NOTHING
    return Listing(verdict, total=total, message=message, hidden=hidden)


def _has_empty_list(page: Page, layout: ListLayout) -> bool:
    """Whether the element that holds the hits is there, and known by a name, with nothing in it."""
    box = layout.hits.rpartition(" > ")[0]
    is_named = re.search(r"[.#][\w-]+$", box) and is_css(box)
    return bool(is_named) and any(not node.text().strip() for node in page.select(box))


def request_for_link(response: Response, layout: ListLayout, link: str) -> Request:
    """Returns what a click sends on the link of one of the page's hits."""
    if not (layout.link and layout.by_button):
        return Request(link)
    page = parse_page(response.body, response.content_type, response.url)
    return request_of_button(page, layout.link, link) or Request(link)


def read_numbers(response: Response, layout: ListLayout) -> dict[NumberPlace, int]:
    """Returns the numbers that stand round the hits."""
    page = parse_page(response.body, response.content_type, response.url)
    take_entries(page, layout, None)
    return numbers_on(page)


def read_other_page(response: Response, tokens: tuple[str, ...]) -> Listing:
    """For HTML that came in place of an API's data, or before any layout is known."""
    page = parse_page(response.body, response.content_type, response.url)
    verdict, message = judge_hitless(page, find_total(page))
    return Listing(verdict, message=message, hidden=hidden_values(page, tokens))


def frame_of(page: Page) -> str:
    """The same for pages whose text stands in the same places."""
    places = " ".join(line.start.parent.tag or "" for line in page.lines if line.start.parent)
    return f"{crc32(places.encode(errors='replace')):x}"


def judge_hitless(page: Page, total: Total | None) -> tuple[Verdict, str]:
    if is_challenge(page):
        return Verdict.CHALLENGE, ""
    if asks_to_sign_in(page):
        return Verdict.SIGN_IN, ""
    if asks_to_accept_terms(page):
        return Verdict.TERMS, ""
    lines = [line.text for line in page.lines if is_statement(line)]
    blame = next(filter(BAD_QUERY.search, lines), None)
    if total.count == 0 if total else says_nothing_found(page):
        return Verdict.NOTHING, ""
    if blame:
        return Verdict.REJECTED, next(filter(says_too_many, lines), blame)
    return Verdict.SCRIPTED if needs_javascript(page) else Verdict.UNKNOWN, "\n".join(lines)[:3000]


def is_statement(line: Line) -> bool:
    """A short line in the site's own voice, and not the label of a link or a control."""
    around = ancestors(line.start, 3)
    return len(line.text) <= SHORT_LINE and not any(
        n.tag in ("a", "label", "button") for n in around
    )


def hidden_values(page: Page, names: tuple[str, ...]) -> dict[str, str]:
    inputs = page.tree.css("input[name][value]") if names else []
    pairs = ((attribute(node, "name"), attribute(node, "value")) for node in reversed(inputs))
    return {name: value for name, value in pairs if name in names}


def take_entries(page: Page, layout: ListLayout, query: str | None) -> tuple[Entry, ...]:
    """Cuts the hits out of the page, so that their words are never taken for the site's own."""
    return _take_rows(page, layout, query)[0]


def _take_rows(
    page: Page, layout: ListLayout, query: str | None
) -> tuple[tuple[Entry, ...], tuple[str, ...]]:
    """Returns the hits, and the first words of the rows that are like them but for a link."""
    if not layout.links_in_page_encoding:
        page = replace(page, encoding="utf-8")
    if layout.link and selects_buttons(layout.link):
        expose_buttons(page, layout.link)
    items = page.select(layout.hits)
    if layout.may_be_a_box and len(items) == 1:
        items = _hits_within(page, items[0], layout)
    check_hit_count(len(items))
    items = _less_links_beside_cards(items)
    linked = partial(has_link, page, layout) if layout.link else None
    tables = read_table_hits(items, layout.fields, layout.table or TableHabits(), linked)
    items = [item for item in items if not tables.is_no_record(item) or (linked and linked(item))]
    read = [(item, _keyed_entry(page, item, layout, tables)) for item in items]
    if items and clarify(_around(items), spared=tables.frame):
        clear = read_table_hits(items, layout.fields, layout.table or TableHabits(), linked)
        read = [
            (item, _under_key_of(e, _keyed_entry(page, item, layout, clear))) for item, e in read
        ]
    found = [(item, entry) for item, entry in read if entry]
    dropped = [item for item, entry in read if not entry and layout.link]
    unlinked = _like_hits(dropped, [item for item, _ in found]) if dropped and found else ()
    for title in layout.menu:
        # Only one goes, since a hit may have the same title. The menu's is the less like a hit.
        if same_title := [pair for pair in found if pair[1].title == title]:
            menu = min(same_title, key=lambda pair: _is_in(layout.link_prefix, pair[1].url))
            found = [pair for pair in found if pair is not menu]
    # A pager or a row of sorting links is often marked up as one more hit.
    proper = [pair for pair in found if not _leads_back(page, pair[1].url, layout, query)]
    if proper or not any(entry.text for _, entry in found):
        found = proper
    if len(found) == 1 and not layout.link and (layout.nothing or "\0") in found[0][1].text:
        return (), ()  # "nothing found", written in the only row
    hits = [item for item, _ in found]
    for node in (*_loose_snippets(hits), *hits, *(tables.parts.values() if found else ())):
        node.decompose(recursive=False)
    entries = tuple(entry for _, entry in found)
    if layout.by_position:
        entries = tuple(replace(e, id=e.id or name_of_row(e), keyed_as=None) for e in entries)
    return (entries if layout.link else _with_cuts_marked(entries)), unlinked


def _less_links_beside_cards(items: list[LexborNode]) -> list[LexborNode]:
    """Where whole cards are the links, leaves out a box of plain ones, such as the pager."""
    cards = (item for item in items if item.tag == "a" and item.css_first(_BLOCKS))
    boxes = {card.parent.mem_id for card in cards if card.parent}
    if not boxes:
        return items
    return [i for i in items if i.tag != "a" or (i.parent and i.parent.mem_id in boxes)]


def _hits_within(page: Page, box: LexborNode, layout: ListLayout) -> list[LexborNode]:
    """Returns the outermost like elements that each have a hit's link, or else the box itself."""

    def link_in(node: LexborNode) -> str | None:
        link = _link(page, node, replace(layout, link_prefix=None), None)
        return link[1] if link and link[1].startswith(layout.link_prefix or "") else None

    inner = [box]
    while len(inner) == 1:
        inner = [child for child in inner[0].iter() if link_in(child)]
    are_alike = len({child.tag for child in inner}) == 1 and len(set(map(link_in, inner))) > 1
    return inner if are_alike and (layout.link_prefix or inner[0].tag != "a") else [box]


def _loose_snippets(hits: list[LexborNode]) -> list[LexborNode]:
    """Returns what runs on after the hits. After the last, the site's own words may follow."""
    runs = [
        [node for node in _nodes_after(hit) if node.text().strip()]
        for hit in hits
        if hit.tag != "tr"
    ]
    usual = min(map(len, runs[:-1]), default=1)
    return [node for run in runs for node in run[:usual]]


def _around(items: list[LexborNode]) -> LexborNode:
    """Returns the smallest element that holds the hits and what follows each."""
    above_last = {node.mem_id for node in ancestors(items[-1])}
    shared = (node for node in ancestors(items[0]) if node.mem_id in above_last)
    return next(shared, None) or items[0].parser.body or items[0]


def _under_key_of(bare: Entry | None, clear: Entry | None) -> Entry | None:
    """Returns the clearer reading of a hit. Its key is still made of its bare text."""
    if bare is None or clear is None or bare == clear:
        return bare
    return replace(clear, fields={**bare.fields, **clear.fields}, keyed_as=bare.keyed_as or bare)


def _with_cuts_marked(entries: tuple[Entry, ...]) -> tuple[Entry, ...]:
    """Returns hits that have no link, those that the site has cut as snippets under the same keys.

    An ellipsis is the author's own where other hits have a much longer value in its place.
    """
    values = [{**entry.fields, "": entry.text} for entry in entries]
    longest: dict[str, int] = {}
    for name, text in (pair for each in values for pair in each.items()):
        longest[name] = max(longest.get(name, 0), len(text))

    def is_cut(name: str, text: str) -> bool:
        return len(text) >= max(_SHORTEST_CUT, _CUT_SHARE * longest[name]) and is_cut_short(text)

    return tuple(
        replace(entry, whole=False, keyed_as=entry.keyed_as or entry)
        if entry.whole and any(is_cut(*pair) for pair in each.items())
        else entry
        for entry, each in zip(entries, values, strict=True)
    )


def _like_hits(rows: list[LexborNode], hits: list[LexborNode]) -> tuple[str, ...]:
    """Returns the first words of the rows that have a hit's blocks, and about as much text."""

    def blocks(row: LexborNode) -> tuple[str | None, ...]:
        return (row.tag, *(node.tag for node in row.css("td, th, p, div, h2, h3, h4, dd")))

    usual = set(map(blocks, hits)) - {("tr", "td")}  # that may be a hit's second line
    least = min(len(visible_text(hit)) for hit in hits) / 2
    texts = (visible_text(row) for row in rows if blocks(row) in usual)
    words = (list(filter(str.isalpha, split_words(text))) for text in texts if len(text) >= least)
    return tuple(" ".join(each[:_NAMING_WORDS]) for each in words)


def _is_in(folder: str | None, url: str | None) -> bool:
    return bool(folder and url and url.startswith(folder))


def _leads_back(page: Page, url: str | None, layout: ListLayout, query: str | None) -> bool:
    same_path = url is not None and url.partition("?")[0] == page.url.partition("?")[0]
    return (same_path and layout.link_prefix is not None) or searches_again(page.url, url, query)


def searches_again(page_url: str, link: str | None, query: str | None) -> bool:
    """Whether a link leads to the same search."""
    path = page_url.partition("?")[0]
    if not (link and query and link.startswith(path)):
        return False
    if link.partition("?")[0] != path:
        return unquote_plus(path).rstrip("/").endswith(f"/{query}")
    own, theirs = parameters_of(page_url), parameters_of(link)
    return any(
        value == query == own.get(name, None if own else query) for name, value in theirs.items()
    )


def has_link(page: Page, layout: ListLayout, item: LexborNode) -> bool:
    return _link(page, item, layout, None) is not None


def _keyed_entry(
    page: Page, item: LexborNode, layout: ListLayout, tables: TableHits
) -> Entry | None:
    """Returns the entry, under the key that the layout has always given it."""
    entry, row = _entry(page, item, layout, tables), tables.hits.get(item.mem_id)
    if layout.table is not None or row is None:
        return entry
    if entry and (entry.id or entry.url) and row.is_in_place():
        return entry
    is_same = row.is_in_place() and not (row.record.lines or item.css_first("a"))
    former = entry if is_same else _entry(page, item, layout, TableHits())
    if not (entry and former):
        return entry or former
    # A key from the wrong column is shared by many rows, whose stored values tell them apart.
    if (former.id, former.url) != (entry.id, entry.url):
        return former
    elsewhere = () if layout.text else row.single_rows(layout.title)
    return replace(entry, single_rows=((former.title, former.text), *elsewhere))


def _entry(page: Page, item: LexborNode, layout: ListLayout, tables: TableHits) -> Entry | None:
    url, label, row = None, "", tables.hits.get(item.mem_id)
    if layout.link:
        if not (link := _link(page, item, layout, row)):
            return None
        url, label = link[1], _label(link[0])
    text = _value(item, layout.text, row) if layout.text else _whole_text(item, tables)
    if not url and (not text or (item.tag == "tr" and not item.css_first("td"))):  # headings
        return None
    title = _value(item, layout.title, row).partition("\n")[0]
    title = title or label or text.partition("\n")[0][:200]
    cut = url is not None and any(map(is_cut_short, text.splitlines()[-1:]))
    fields = _fields(item, layout, row)
    cut = cut or (url is not None and any(map(is_cut_short, fields.values())))
    keyed_fields = fields
    if layout.cards:
        values = card_values(item)
        has_several = any("\n" in value for value in values.values())
        keyed_fields = (card_values(item, one_each=True) if has_several else values) | fields
        fields = values | fields
    if not layout.inline and not layout.text:
        text = text.removeprefix(title).strip()
    whole, files = layout.inline and not cut, files_of_hit(page, item, url)
    for line in row.record.lines if row else ():
        files += tuple(file for file in files_of_hit(page, line.node, url) if file not in files)
    key = _value(item, layout.id, row) or keyed_fields.get(layout.id_label or "")
    entry = Entry(key or None, url, title, text, whole, fields, files)
    if fields == keyed_fields:
        return entry
    return replace(entry, keyed_as=replace(entry, fields=keyed_fields))


def _link(
    page: Page, item: LexborNode, layout: ListLayout, row: TableHit | None
) -> tuple[LexborNode, str] | None:
    css, name = split_attribute(layout.link or "")
    place = row.within(css) if row else None
    anchor = (place and place[0].css_first(place[1])) or item.css_first(css)
    anchor = anchor or _like_the_others(page, item, layout.link_prefix)
    href = attribute(anchor, name or "href") if anchor else ""
    url = page.absolute(href) if href and not href.startswith("#") else None
    return (anchor, url) if anchor and url else None


def _fields(item: LexborNode, layout: ListLayout, row: TableHit | None) -> dict[str, str]:
    fields = row.named_values() if row else {}
    headings = layout.table.headings if layout.table else ()
    for name, css in layout.fields.items():
        if row and (place := column_in(css)) and not place[1]:
            is_heading = name in headings[place[0] : place[0] + 1]
            fields[name] = row.column_value(place[0], name, is_heading)
        else:
            fields[name] = _value(item, css, row)
    if row:
        row.add_lines_and_groups(fields)
    return fields


def _like_the_others(page: Page, item: LexborNode, prefix: str | None) -> LexborNode | None:
    anchors = item.css("a[href]") if prefix else []
    links = ((anchor, page.absolute(attribute(anchor, "href")) or "") for anchor in anchors)
    return next((anchor for anchor, url in links if _is_in(prefix, url)), None)


def _label(anchor: LexborNode) -> str:
    """Where a whole card is the link, its heading or its first line."""
    if anchor.css_first(f"{_BLOCKS}, br") is None:
        return squeeze(anchor.text()) or attribute(anchor, "title")
    if anchor.css_first(_BLOCKS) is None:
        lines = visible_text(anchor).split("\n")
        address = attribute(anchor, "href")  # which may stand under the title
        said = [lines[0], *(line for line in lines[1:] if line not in address)]
        return squeeze(" ".join(said)) or attribute(anchor, "title")
    heading = anchor.css_first("h1, h2, h3, h4, h5")
    return visible_text(heading or anchor).partition("\n")[0]


def _value(item: LexborNode, selector: str | None, row: TableHit | None = None) -> str:
    if selector is None:
        return ""
    if row:
        place = row.within(selector)
        return _value(*place) if place else ""
    css, name = split_attribute(selector)
    if name:
        return next((value for node in item.css(css) if (value := attribute(node, name))), "")
    return "\n".join(map(visible_text, item.css(css)))


def _whole_text(item: LexborNode, tables: TableHits) -> str:
    row = tables.hits.get(item.mem_id)
    if row and (row.record.lines or not row.is_linked):
        return row.text()
    own = row.text() if row else visible_text(item)
    return "\n".join(filter(None, [own, *run_on(item, tables.is_no_record)]))


def run_on(item: LexborNode, ends: Callable[[LexborNode], bool] | None = None) -> Iterator[str]:
    """Yields the snippet after a hit: beside a bare link or a heading, or in a `dd` or next row."""
    for node in _nodes_after(item):
        if ends and ends(node):
            return
        yield visible_text(node) if node.is_element_node else squeeze(node.text_content or "")


def _nodes_after(item: LexborNode) -> Iterator[LexborNode]:
    is_head = item.tag in ("dt", *HEADINGS)
    if not ((is_head or item.tag in ("a", "tr")) and item.css_first("a")):
        return
    own = {attribute(a, "href") for a in item.css("a")} if is_head else ()  # as "Read more" has
    node = item.next
    for _ in range(8):
        if node is None or node.tag == "dt" or (is_head and node.tag in HEADINGS):
            return
        if node.is_element_node and any(attribute(a, "href") not in own for a in node.css("a")):
            return
        if node.is_element_node or node.tag == "-text":
            yield node
        node = node.next


def _total(page: Page, layout: ListLayout) -> Total | None:
    if layout.total:
        return parse_total(_value(page.body, layout.total))
    return find_total(page) if layout.counts else None


def _next(page: Page, layout: ListLayout, number: int) -> Request | None:
    if layout.next is None:
        following = next_page(page, number)
        return None if following and following.url == layout.not_next else following
    css, name = split_attribute(layout.next)
    nodes = page.select(css)
    if name in (None, "href"):
        return next(filter(None, map(Clicks(page).request, nodes)), None)
    links = (page.absolute(link) for node in nodes if (link := attribute(node, name or "")))
    return next((Request(url) for url in links if url), None)
