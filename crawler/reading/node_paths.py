"""CSS selectors for elements, written to hold on the site's other pages too."""

import re
from collections.abc import Sequence

from selectolax.lexbor import LexborNode

from crawler.reading.html import Page, ancestors, attribute

_NAME = re.compile(r"[A-Za-z_][A-Za-z_-]*")  # a name with digits is seldom the same twice
_TAG = re.compile(r"[a-z][a-z0-9-]*")
_STATE = re.compile(
    r"(^|[-_])(odd|even|alt|first|last|active|current|selected|has|is|no|single|one|many|paged)"
    r"($|[-_])",
    re.IGNORECASE,
)
_ITEM = re.compile(r"result|hit|item|entry|record|row|card", re.IGNORECASE)


def path_of(node: LexborNode | None) -> tuple[str, ...]:
    """The steps from the body down to an element."""
    if node is None or node.tag in ("body", "html"):
        return ()
    return tuple(_step(element) for element in reversed([node, *ancestors(node)]))


def shortest_selector(items: list[LexborNode], pages: Sequence[Page], nothing: Page | None) -> str:
    """Selects what the items' whole path does, by as little of it as has a name."""
    steps = ["body", *path_of(items[0].parent), _item_step(items)]
    # A path is cut off at a depth that few pages reach.
    whole = " > ".join(steps[1:] if len(steps) > 40 else steps)
    everywhere = [*pages, *filter(None, [nothing])]
    wanted = [len(page.select(whole)) for page in everywhere]
    for start in range(len(steps) - 1, 0, -1):
        selector = " > ".join(steps[start:])
        named = re.search(r"[.#]", steps[start])
        if named and [len(page.select(selector)) for page in everywhere] == wanted:
            return selector
    return whole


def link_selector(pairs: list[tuple[LexborNode, LexborNode]]) -> str:
    """Picks each hit's link from within the hit."""
    item, anchor = pairs[0]
    chain = [anchor]
    while chain[0].mem_id != item.mem_id and (parent := chain[0].parent):
        chain.insert(0, parent)
    chain = chain[1:]
    plain = [_column(node) for node in chain]
    named = [_column(node) if node.tag in ("td", "th") else _step(node) for node in chain]
    placed = [*plain[:-1], f"a:nth-of-type({_position(anchor, same_tag=True)})"]
    selectors = [" > ".join(steps) or "a" for steps in (plain, named, placed)]

    def right(selector: str) -> int:
        picks = ((hit.css_first(selector), link) for hit, link in pairs)
        return sum(pick is not None and pick.mem_id == link.mem_id for pick, link in picks)

    return max(selectors, key=right)


def _tag(node: LexborNode) -> str:
    return node.tag if node.tag and _TAG.fullmatch(node.tag) else "*"


def _lasting(names: str) -> list[str]:
    return [name for name in names.split() if _NAME.fullmatch(name) and not _STATE.search(name)]


def _step(node: LexborNode) -> str:
    if classes := _lasting(attribute(node, "class")):
        return f"{_tag(node)}.{classes[0]}"
    ids = _lasting(attribute(node, "id"))
    return f"{_tag(node)}#{ids[0]}" if ids == [attribute(node, "id")] else _tag(node)


def _item_step(items: list[LexborNode]) -> str:
    """Has a class only where that says "hit": others may vary with the kind of document."""
    classes = [_lasting(attribute(item, "class")) for item in items]
    shared = [name for name in classes[0] if all(name in other for other in classes)]
    telling = [name for name in shared if _ITEM.search(name)]
    return f"{_tag(items[0])}.{min(telling, key=len)}" if telling else _tag(items[0])


def _column(node: LexborNode) -> str:
    return f"{node.tag}:nth-child({_position(node)})" if node.tag in ("td", "th") else _tag(node)


def _position(node: LexborNode, same_tag: bool = False) -> int:
    position, sibling = 1, node.prev
    while sibling is not None:
        position += sibling.tag == node.tag if same_tag else sibling.is_element_node
        sibling = sibling.prev
    return position
