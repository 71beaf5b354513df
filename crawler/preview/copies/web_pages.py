"""Copies a web page: a document's, a page of hits, or the part of one that shows a record."""

from collections import Counter
from collections.abc import Callable, Sequence

from selectolax.lexbor import LexborNode

from crawler.messages import Response
from crawler.preview.copies.css import SelectorWriter, is_named, name_for
from crawler.preview.copies.inert import InertWriter
from crawler.preview.copies.marks import HEADINGS, Marks, document_marks, field_values, hit_marks
from crawler.preview.copies.outline import Outline
from crawler.preview.copies.values import (
    MOST_PARTS,
    WORD,
    PageCopy,
    Pointable,
    Reading,
    Within,
    letters,
)
from crawler.reading.data import strings
from crawler.reading.html import BLOCKS, Page, ancestors, attribute, parse_page, squeeze
from crawler.report.markup import quoted, tag

NEIGHBOURS = 2  # hits on each side of a record that its copy shows
COMPARED_HITS = 10
SHORTEST_LIST = 3
EARLY = 12  # of the like elements in one parent; later ones are the first to go at MOST_PARTS
MOST_TAGS = 40  # of the page's head
_FOR_BROWSERS = '[name="viewport"], [name="robots"], [name*="color"], [name^="msapplication"]'
_MAY_BE_SECRET = ("csrf", "xsrf", "token", "nonce", "session", "key", "auth-", "verif")


def copy_document(response: Response, reading: Reading, samples: Sequence[Response]) -> PageCopy:
    """With no `samples` to check selectors on, nothing can be pointed at."""
    page, others = _parse(response), [_parse(each) for each in samples]
    outline, head = Outline(page.body), _head_of(page)
    marks = document_marks(page, outline, reading)
    writer, root = SelectorWriter([_root(each) for each in others]), _root(page)

    def part_of(node: LexborNode) -> Pointable:
        selectors = writer.selectors(node, root)
        return Pointable(Within.DOCUMENT, selectors, name_for(node), node.tag in ("a", "button"))

    parts = _parts([*head, *_pointable(outline, marks)] if samples else [], part_of)
    copy = _copy(page, outline, marks, parts)
    copy.markup = _written_head(head, reading, marks, _numbers(parts)) + copy.markup
    copy.text += "\n".join(map(_said, head))
    return copy


def copy_results(
    response: Response, css: str, hits: Sequence[Reading], own: Reading | None
) -> PageCopy:
    """`css` selects the hits. With `own`, only that record and its neighbours are shown."""
    page = _parse(response)
    items, root = page.select(css), _root(page)
    if own and items:
        at = _place_of(own, items)
        near = range(at - NEIGHBOURS, at + NEIGHBOURS + 1)
        far = [item for n, item in enumerate(items) if n not in near and not _is_heading(item)]
        outline = Outline(page.body, {item.mem_id for item in far})
        marks = document_marks(page, outline, own, items[at])
        marks.add(items[at].mem_id, "hit", "this record")
    else:
        outline = Outline(page.body)
        marks = hit_marks(outline, items, hits)
    rows = [item for item in items if not _is_heading(item)]
    in_hits, in_page = SelectorWriter(rows[:COMPARED_HITS]), SelectorWriter([root])
    chosen = {item.mem_id: item for item in rows}

    def part_of(node: LexborNode) -> Pointable:
        hit = next((chosen[n.mem_id] for n in ancestors(node) if n.mem_id in chosen), None)
        if hit:
            selectors = in_hits.selectors(node, hit)
            return Pointable(Within.HIT, selectors, name_for(node), node.tag == "a")
        if node.mem_id in chosen:
            return Pointable(Within.RESULTS, (css,))
        alike = None if own or node.tag in ("td", "th") else in_page.alike(node, root)
        is_list = alike and len(root.css(alike)) >= SHORTEST_LIST
        return Pointable(Within.RESULTS, (alike,) if alike and is_list else ())

    copy = _copy(page, outline, marks, _parts(_pointable(outline, marks), part_of))
    lists = {each for p in copy.parts if p.within is Within.RESULTS for each in p.selectors}
    copy.lists = {each: [_said(node)[:200] for node in page.select(each)] for each in lists}
    return copy


def _parse(response: Response) -> Page:
    return parse_page(response.body, response.content_type, response.url)


def _root(page: Page) -> LexborNode:
    return page.tree.root or page.body


def _is_heading(item: LexborNode) -> bool:
    return item.tag == "tr" and item.css_first("td") is None


def _place_of(record: Reading, items: Sequence[LexborNode]) -> int:
    """Returns the hit whose words are most like the record's."""
    said = set(WORD.findall(" ".join([record.title, record.text, *strings(dict(record.fields))])))
    shown = [set(WORD.findall(item.text(separator=" "))) for item in items]
    return max(range(len(items)), key=lambda n: len(said & shown[n]) / (len(said | shown[n]) or 1))


def _pointable(outline: Outline, marks: Marks) -> list[LexborNode]:
    """Returns the elements with words or a link, less bare wrappers. The likeliest come first."""
    found: list[tuple[bool, bool, bool, int, LexborNode]] = []
    seen: Counter[tuple[int, str | None]] = Counter()
    late = {outline.elements[0].mem_id: False}
    for at, node in enumerate(outline.elements[1:]):
        parent = node.parent.mem_id if node.parent else 0
        seen[parent, node.tag] += 1
        is_late = late[node.mem_id] = late[parent] or seen[parent, node.tag] > EARLY
        start, end = span = outline.spans[node.mem_id]
        is_special = node.mem_id in marks.kinds or node.tag in ("a", "button", "tr", *HEADINGS)
        if is_special or (start < end and (span != outline.spans[parent] or is_named(node))):
            found.append(
                (is_late, node.mem_id not in marks.kinds, node.tag not in BLOCKS, at, node)
            )
    return [each[-1] for each in sorted(found)[:MOST_PARTS]]


def _parts(
    nodes: Sequence[LexborNode], part_of: Callable[[LexborNode], Pointable]
) -> dict[int, Pointable]:
    return {node.mem_id: part for node in nodes if (part := part_of(node)).selectors}


def _numbers(parts: dict[int, Pointable]) -> dict[int, int]:
    return {node: number for number, node in enumerate(parts)}


def _copy(page: Page, outline: Outline, marks: Marks, parts: dict[int, Pointable]) -> PageCopy:
    markup = InertWriter(outline, marks, _numbers(parts)).write(page.body)
    return PageCopy(markup, outline.text, list(parts.values()), is_cut=outline.is_cut)


def _head_of(page: Page) -> list[LexborNode]:
    """Returns the title, and the tags that may say something of the document."""
    tags = page.head.css(f"meta[content]:is([name], [property]):not({_FOR_BROWSERS})")
    tags = [n for n in tags if not any(word in _tag_name(n).lower() for word in _MAY_BE_SECRET)]
    return [*page.tree.css("title:not(svg title)")[:1], *tags[:MOST_TAGS]]


def _tag_name(node: LexborNode) -> str:
    return attribute(node, "name") or attribute(node, "property") or "<title>"


def _said(node: LexborNode) -> str:
    return squeeze(attribute(node, "content") if node.tag == "meta" else node.text(separator=" "))


def _written_head(
    head: Sequence[LexborNode], reading: Reading, marks: Marks, parts: dict[int, int]
) -> str:
    """The title is marked here only where the page's body does not show it."""
    has_title = any("title" in kinds for kinds in marks.kinds.values())
    names = {value: name for name, value in field_values(reading)}
    rows = []
    for node in head:
        kind, label, said = "dropped", None, letters(_said(node))
        if not has_title and letters(reading.title) and letters(reading.title) in said:
            kind, label, has_title = "title", "title", True
        elif said in names and node.tag == "meta":
            kind, label = "field", names[said][:60]
        value = tag(f"span.is-{kind}", quoted(_said(node), 300), data_label=label)
        name = tag("span.tag-name", quoted(_tag_name(node), 40))
        rows.append(tag("div", name, value, data_part=parts.get(node.mem_id)))
    return tag("div.head", *rows) if rows else ""
