"""Finds on one page the parts that a layout leaves out."""

import re
from typing import Any

from selectolax.lexbor import LexborNode

from crawler.reading.documents.fields import field_name
from crawler.reading.documents.layouts.layout import Block, DocumentLayout, digest
from crawler.reading.documents.layouts.link_shapes import DocumentLinks
from crawler.reading.documents.layouts.teasers import run_at
from crawler.reading.html import Page, squeeze

NUMBER = r"[^\w\s]? ?\d[\d,. ]*[^\w\s]?"  # with its currency


def remove_changing_parts(page: Page, layout: DocumentLayout) -> list[LexborNode]:
    """Removes the teasers of other documents, and what differs with each fetch. Returns them."""
    if not layout.changing:
        return []
    links = DocumentLinks(page, layout.link_shapes)
    return [node for block in layout.changing for node in remove_block(page, block, links)]


def remove_block(page: Page, block: Block, links: DocumentLinks) -> list[LexborNode]:
    removed = []
    for start in block.starts_on(page):
        if start.parent is None:  # it went with the run before it
            continue
        if block.has_teasers:
            run = run_at(start, links, block.opening is not None)
            nodes = run.nodes if run and run.characters <= block.characters else []
        else:
            nodes = [start] * (len(squeeze(start.text())) <= block.characters)
        for node in nodes:
            node.decompose(recursive=False)
        removed += nodes
    return removed


def repeated_parts(page: Page, layout: DocumentLayout) -> tuple[dict[int, LexborNode], bool]:
    """Returns what the site repeats, by `mem_id`, and whether a usual part is missing."""
    if not layout.repeats:
        return {}, False
    nodes = {node.mem_id: node for node in page.tree.css(layout.repeats_css)}
    said = [(node, digest(node.text())) for node in nodes.values()]
    found = {node.mem_id: node for node, text in said if text in layout.repeated_texts}
    return found, not layout.usual_texts.issubset(text for _, text in said)


def less_repeated_lines(text: str, layout: DocumentLayout) -> tuple[str, list[str]]:
    """Returns the text without the site's lines and counts, unless it has no other, and those."""
    if not (layout.lines or layout.counts):
        return text, []
    left_out, kept = [], text
    if layout.counts:
        labels = "|".join(map(re.escape, layout.counts))
        counts = re.compile(rf"^(?:{labels})[:：]?\s?{NUMBER}$", re.MULTILINE)
        left_out, kept = counts.findall(text), counts.sub("", text)
    lines = kept.split("\n")
    left_out += (line for line in lines if layout.lines and digest(line) in layout.lines)
    if not left_out:
        return text, []
    return "\n".join(line for line in lines if line and line not in left_out) or text, left_out


def less_counts(fields: dict[str, Any], layout: DocumentLayout) -> dict[str, Any]:
    for name in map(field_name, layout.counts):
        values = value if isinstance(value := fields.get(name, ""), list) else [value]
        if all(re.fullmatch(NUMBER, str(each)) for each in values):
            del fields[name]
    return fields
