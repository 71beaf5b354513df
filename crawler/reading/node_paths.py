"""CSS selectors for elements, written to hold on the site's other pages too."""

import re
from collections.abc import Sequence
from itertools import product

from selectolax.lexbor import LexborNode

from crawler.reading.html import Page, ancestors, attribute
from crawler.reading.lists import run_on

_NAME = re.compile(r"[A-Za-z_][A-Za-z_-]*")  # a name with digits is seldom the same twice
_WIDTH = re.compile(r"(col|span|grid|w|width|large|medium|small|pure-u)[a-z_-]*\d\d?([/-]\d\d?)?")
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


def hits_selector(
    items: list[LexborNode], pages: Sequence[tuple[str, Page]], nothing: Page | None
) -> str:
    """Selects what the items' whole path does, by as little of it as will do."""
    steps = [*path_of(items[0].parent), _item_step(items)]
    steps = steps if len(steps) > 40 else ["body", *steps]  # a longer path has lost its start
    everywhere = [*(page for _, page in pages), *filter(None, [nothing])]

    def counts(steps: list[str]) -> list[int]:
        return [len(page.select(" > ".join(steps))) for page in everywhere]

    if nothing:
        steps = _less_a_twin_box(steps, pages, nothing)
    wanted = counts(steps)
    named = (at for at in range(len(steps) - 1, 0, -1) if re.search(r"[.#\[]", steps[at]))
    steps = next((steps[at:] for at in named if counts(steps[at:]) == wanted), steps)
    for at, step in enumerate(steps):
        plainer = [*steps[:at], re.sub(r"^([^.\[]+\.[\w-]+)[^:]*", r"\1", step), *steps[at + 1 :]]
        steps = plainer if plainer != steps and counts(plainer) == wanted else steps
    return " > ".join(steps)


def _less_a_twin_box(
    steps: list[str], pages: Sequence[tuple[str, Page]], nothing: Page
) -> list[str]:
    """Tells by its place a box of other documents that has just the markup of the hits' own."""

    def linked(page: Page, steps: list[str]) -> list[LexborNode]:
        return [node for node in page.select(" > ".join(steps)) if node.css_first("a[href]")]

    size = len(linked(nothing, steps))
    every = [(query, linked(page, steps)) for query, page in pages]
    for at, place in product(range(1, len(steps) - 1), ("last", "first") if size else ()):
        narrower = [*steps[:at], f"{steps[at]}:not(:{place}-of-type)", *steps[at + 1 :]]
        if linked(nothing, narrower):
            continue
        kept = [(query, linked(page, narrower)) for query, page in pages]
        sizes = {len(a) - len(k) for (_, a), (_, k) in zip(every, kept, strict=True)}
        if sizes == {size} and _matching(kept) > _matching(every):
            return narrower
    return steps


def _matching(pages: list[tuple[str, list[LexborNode]]]) -> float:
    """The share of the elements that show their page's query."""
    found = [
        query.casefold() in " ".join([node.text(), *run_on(node)]).casefold()
        for query, nodes in pages
        for node in nodes
    ]
    return sum(found) / max(1, len(found))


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


def stable_names(names: str) -> list[str]:
    """Returns the classes or ids that the same element of another page is likely to have."""
    return [name for name in names.split() if _NAME.fullmatch(name) and not _STATE.search(name)]


def _step(node: LexborNode) -> str:
    names = attribute(node, "class")
    classes = [f".{name}" for name in stable_names(names)[:3]]
    classes += [f'[class~="{name}"]' for name in names.split() if _WIDTH.fullmatch(name)][:1]
    ids = stable_names(attribute(node, "id"))
    return _tag(node) + (
        "".join(classes)
        or "".join(f"#{name}" for name in ids[:1] if [attribute(node, "id")] == ids)
    )


def _item_step(items: list[LexborNode]) -> str:
    """Has a class only where that says "hit": others may vary with the kind of document."""
    classes = [stable_names(attribute(item, "class")) for item in items]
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
