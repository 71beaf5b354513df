"""The named values of a hit that is no row of a table."""

import re

from selectolax.lexbor import LexborNode

from crawler.reading.html import attribute, squeeze, visible_text

_LABELLED = re.compile(r"(?:^|[|·;] )([^\W\d][^:|·;\n]{0,30}):\s+([^|·;\n]+)", re.MULTILINE)


def labelled_values(text: str) -> list[tuple[str, str]]:
    """Returns the labels that end in a colon, each with its value."""
    return _LABELLED.findall(text)


def card_values(item: LexborNode) -> dict[str, str]:
    """By the terms of a `dl`, by labels that end in a colon, or else by class names."""
    terms = item.css("dt:has(+ dd)")
    pairs = [(t.text(), d.text()) for t, d in zip(terms, item.css("dt + dd"), strict=False)]
    pairs = pairs or labelled_values(visible_text(item))
    if not pairs:
        named = (node for node in item.css("[class]") if node.mem_id != item.mem_id)
        leaves = (node for node in named if next(node.iter(), None) is None)
        pairs = [(attribute(n, "class").strip().rpartition(" ")[2], n.text()) for n in leaves]
    return {squeeze(name).rstrip(":"): squeeze(value) for name, value in pairs if name.strip()}
