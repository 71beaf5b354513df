"""The nodes of a page that its copy shows, and where each stands among the page's letters."""

from collections.abc import Collection
from functools import cached_property

from selectolax.lexbor import LexborNode

from crawler.phrases.notation import word_set
from crawler.preview.copies.values import MOST_CHARACTERS, MOST_NODES, letters
from crawler.reading.html import BLOCKS

DEEPEST = 100  # what lies deeper is copied as plain text
UNSHOWN = word_set(
    "-comment -doctype head script style template svg title meta link base noembed noframes "
    "datalist source track param area col colgroup"
)
# Each stands in the copy as a word. What is inside them may be a token, and is no text of the page.
REPLACED = word_set("img iframe frame embed video audio canvas input select textarea")


class Outline:
    def __init__(self, body: LexborNode, left_out: Collection[int] = ()) -> None:
        """`left_out` and all other numbers of nodes here are their `mem_id`."""
        self._left_out = left_out
        self.elements: list[LexborNode] = []
        self.texts: dict[int, str] = {}  # of the text nodes, in order
        self.children: dict[int, list[LexborNode]] = {}
        self.spans: dict[int, tuple[int, int]] = {}  # in `letters`
        self.starts: dict[int, int] = {}  # of the text nodes, in `text`
        self.is_cut = False
        self._parts: list[str] = []
        self._characters = self._letters = 0
        self._add(body, 0)

    @cached_property
    def text(self) -> str:
        return "".join(self._parts)

    @cached_property
    def letters(self) -> str:
        return letters(self.text)

    def letters_of(self, node: LexborNode) -> str:
        return self.letters[slice(*self.spans[node.mem_id])]

    def _add(self, node: LexborNode, depth: int) -> None:
        start = self._letters
        if node.tag == "-text" or depth == DEEPEST:
            text = (node.text_content or "") if node.tag == "-text" else node.text()
            shown = text[: max(0, MOST_CHARACTERS - self._characters)]
            self.is_cut |= len(shown) < len(text)
            self.texts[node.mem_id], self.starts[node.mem_id] = shown, self._characters
            self._write(shown)
        else:
            self.elements.append(node)
            self._write("\n" * (node.tag in BLOCKS))
            self._add_children(node, depth)
            self._write("\n" * (node.tag in BLOCKS))
        self.spans[node.mem_id] = start, self._letters

    def _add_children(self, node: LexborNode, depth: int) -> None:
        children = self.children[node.mem_id] = []
        for child in () if node.tag in REPLACED else node.iter(include_text=True):
            self.is_cut |= len(self.spans) >= MOST_NODES
            if self.is_cut:
                return
            if (child.tag or "-comment") not in UNSHOWN and child.mem_id not in self._left_out:
                children.append(child)
                self._add(child, depth + 1)

    def _write(self, text: str) -> None:
        self._parts.append(text)
        self._characters += len(text)
        self._letters += len(letters(text))
