"""The named values of a hit that is no row of a table."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from crawler.reading.html import attribute, squeeze, visible_text

_LABELLED = re.compile(r"(?:^|[|·;] )([^\W\d][^:|·;\n]{0,30}):\s+([^|·;\n]+)", re.MULTILINE)


def labelled_values(text: str) -> list[tuple[str, str]]:
    """Returns the labels that end in a colon, each with its value."""
    return _LABELLED.findall(text)


def card_values(item: LexborNode, one_each: bool = False) -> dict[str, str]:
    """Returns its values by the terms of a `dl`, by labels that end in a colon, or else by classes.

    A name's several values have a line each. Keys are made with `one_each`.
    """
    pairs = list(_definitions(item, one_each)) or labelled_values(visible_text(item))
    if not pairs:
        named = (node for node in item.css("[class]") if node.mem_id != item.mem_id)
        leaves = (node for node in named if next(node.iter(), None) is None)
        pairs = [(attribute(n, "class").strip().rpartition(" ")[2], n.text()) for n in leaves]
    values: dict[str, list[str]] = {}
    for name, value in pairs:
        if name.strip():
            values.setdefault(squeeze(name).rstrip(":"), []).append(squeeze(value))
    return {
        name: each[-1] if one_each else "\n".join(filter(None, each))
        for name, each in values.items()
    }


def _definitions(item: LexborNode, one_each: bool) -> Iterator[tuple[str, str]]:
    for term in item.css("dt:has(+ dd)"):
        node = term.next
        while node is not None and (node.tag == "dd" or not node.is_element_node):
            if node.tag == "dd":
                yield term.text(), node.text()
                if one_each:
                    break
            node = node.next
