"""The pages that are compared, and CSS that names the same place on each."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from selectolax.lexbor import LexborNode

from crawler.reading.documents.fields import field_name, fields_of
from crawler.reading.documents.layouts.layout import Block
from crawler.reading.documents.layouts.link_shapes import DocumentLinks
from crawler.reading.documents.layouts.matching import remove_block
from crawler.reading.documents.main_text import main_lines
from crawler.reading.html import BLOCKS, Line, Page, ancestors, squeeze, text_lines
from crawler.source import PageSample

FEW = 3  # documents: two may share a sentence or a heading by chance
MOST = 0.8  # of the pages
_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_TAG = re.compile(r"[a-z][a-z0-9-]*")


@dataclass(eq=False)
class ComparedPage:
    sample: PageSample
    page: Page
    again: Page | None

    @cached_property
    def lines(self) -> list[Line]:
        """All its lines, also hidden ones, which the first guess reads too."""
        return list(text_lines(self.page.body, lambda node: False))

    @cached_property
    def main(self) -> list[Line]:
        """The lines of the first guess."""
        return main_lines(self.page)

    @cached_property
    def facts(self) -> dict[int, str]:
        """The name of the field that each line is a label or a value of, by the line's start."""
        found, name = {}, None
        for line in self.lines:
            if (label := field_name(re.split("[:：]", line.text[:80])[0])) in self.fields:
                name = label
            elif name and line.text not in self.fields[name]:
                name = None
            if name:
                found[line.start.mem_id] = name
        return found

    @cached_property
    def fields(self) -> dict[str, str]:
        found = fields_of(self.page, "\n".join(line.text for line in self.main))
        values = {name: v if isinstance(v, list) else [v] for name, v in found.items()}
        return {name: " ".join(map(str, each)) for name, each in values.items()}

    def remove(self, block: Block, shapes: Sequence[str]) -> None:
        if self.again:
            remove_block(self.again, block, DocumentLinks(self.again, shapes))
        if remove_block(self.page, block, DocumentLinks(self.page, shapes)):
            for name in ("lines", "main", "facts", "fields"):
                vars(self).pop(name, None)


class PageComparison:
    """The pages of different documents, in the order in which they came."""

    def __init__(self, pages: Sequence[ComparedPage]) -> None:
        self.pages = pages
        self.few = max(2, min(FEW, len(pages)))
        self.most = max(self.few, MOST * len(pages))
        self._names = Counter(
            name
            for each in pages
            for name in {n for node in each.page.body.css("[id], [class]") for n in _names(node)}
        )
        self._steps: dict[int, tuple[str, ...]] = {}

    def remove(self, block: Block, shapes: Sequence[str]) -> None:
        for each in self.pages:
            each.remove(block, shapes)

    def line_counts(self) -> Counter[str]:
        """Returns how many of the pages have each line."""
        return Counter(text for each in self.pages for text in {n.text for n in each.lines})

    def place(self, node: LexborNode) -> str:
        """Returns CSS for an element. It uses only the names that several pages have."""
        steps: tuple[str, ...] = ("body",)
        unseen = []
        for each in () if node.tag == "body" else (node, *ancestors(node, 200)):
            if each.mem_id in self._steps:
                steps = self._steps[each.mem_id]
                break
            unseen.append(each)
        for each in reversed(unseen):
            steps = (*steps, self._step(each))
            named = [at for at, step in enumerate(steps) if "." in step or "#" in step]
            self._steps[each.mem_id] = steps = steps[named[-2] :] if len(named) > 1 else steps
        return " > ".join(steps)

    def numbered_places(self, node: LexborNode) -> Iterator[str]:
        """Yields its place, counted from either end of its parent's elements."""
        siblings = [each.mem_id for each in node.parent.iter()] if node.parent else [node.mem_id]
        at = siblings.index(node.mem_id)
        yield f"{self.place(node)}:nth-last-child({len(siblings) - at})"
        yield f"{self.place(node)}:nth-child({at + 1})"

    def _step(self, node: LexborNode) -> str:
        tag = node.tag if node.tag and _TAG.fullmatch(node.tag) else "*"
        name = max(_names(node), key=self._names.__getitem__, default="")
        return tag + name if self._names[name] >= self.few else tag


def _names(node: LexborNode) -> list[str]:
    given = node.attributes
    names = [("#", given.get("id") or ""), *((".", n) for n in (given.get("class") or "").split())]
    return [mark + name for mark, name in names if _NAME.fullmatch(name)]


def block_of(line: Line) -> LexborNode:
    """Returns the nearest block element round a line."""
    node = line.start
    while node.tag not in BLOCKS and node.parent is not None:
        node = node.parent
    return node


def element_of(line: Line) -> LexborNode | None:
    """Returns the element that holds just this line, if there is one: its block, or within it."""
    found = None
    for node in ancestors(line.start):
        if len(text := squeeze(node.text())) > len(line.text):
            break
        found = node if text == line.text else None
        if node.tag in BLOCKS:
            break
    return found
