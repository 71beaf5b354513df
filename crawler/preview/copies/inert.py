"""Writes a page anew, from its text and a few tags of our own.

No tag, attribute or style of the site's is copied, so nothing in it can run or load. Apart from
tables it has only `div` and `span`, which no browser rearranges, so it stays in its box.
"""

from collections.abc import Mapping

from selectolax.lexbor import LexborNode

from crawler.phrases.notation import word_set
from crawler.preview.copies.marks import Marks
from crawler.preview.copies.outline import REPLACED, Outline
from crawler.reading.html import BLOCKS, attribute, is_hidden
from crawler.report.markup import Markup, tag
from crawler.wording import clean, one_line

_TABLE_PARTS = word_set("table caption thead tbody tfoot tr td th")
# Each has a class of its name in the style sheet.
_STYLED = word_set(
    "a b strong i em code pre h1 h2 h3 h4 h5 h6 p ul ol li dl dt dd blockquote button sub sup nav"
)
_NAMES = {"img": "image", "iframe": "frame", "input": "box", "textarea": "box", "select": "menu"}
WIDEST_CELL = 100


class InertWriter:
    def __init__(self, outline: Outline, marks: Marks, parts: Mapping[int, int]) -> None:
        """`parts` has the number of each element that can be pointed at."""
        self._outline, self._marks, self._parts = outline, marks, parts

    def write(self, node: LexborNode, parent: str = "", is_marked: bool = False) -> str:
        """`is_marked`: an element round it is stored, as a title or a field."""
        number = node.mem_id
        kinds = sorted(self._marks.kinds.get(number, ()))
        label = ", ".join(self._marks.labels.get(number, ()))
        given = {"data_label": one_line(label)[:60] or None, "data_part": self._parts.get(number)}
        is_marked = is_marked or bool({"title", "field", "followed"}.intersection(kinds))
        if (text := self._outline.texts.get(number)) is not None:
            if not text.strip():
                return clean(text)
            state = "kept" if number in self._marks.kept else "plain" if is_marked else "dropped"
            return tag(".".join(["span", f"is-{state}", *_classes(kinds)]), clean(text), **given)
        if node.tag == "br":
            return Markup("<br>")
        name = _own_tag(node.tag or "", parent)
        classes = _classes(kinds) + [f"as-{node.tag}"] * (node.tag in _STYLED)
        classes += ["is-hidden"] * is_hidden(node)
        inside = [self.write(child, name, is_marked) for child in self._outline.children[number]]
        if node.tag in REPLACED or (kinds and not "".join(inside).strip()):
            if node.tag == "input" and attribute(node, "type").lower() == "hidden":
                return ""
            inside, classes = [_stand_in(node)], [*classes, "stand-in"]
        if name in ("td", "th"):
            given |= {span: _cells(attribute(node, span)) for span in ("colspan", "rowspan")}
        elif not "".join(inside).strip():
            return " "
        return tag(".".join([name, *classes]), *inside, **given)


def _classes(kinds: list[str]) -> list[str]:
    return [f"is-{kind}" for kind in kinds]


def _own_tag(name: str, parent: str) -> str:
    """In MathML a `td` may stand anywhere, and outside a row it would end ours."""
    needs = {"table": (parent,), "tr": ("thead", "tbody", "tfoot"), "td": ("tr",), "th": ("tr",)}
    if name in _TABLE_PARTS and parent in needs.get(name, ("table",)):
        return name
    return "div" if name in BLOCKS else "span"


def _cells(span: str) -> int | None:
    is_number = span.isascii() and span.isdigit() and len(span) < 5
    return min(int(span), WIDEST_CELL) if is_number else None


def _stand_in(node: LexborNode) -> str:
    if node.tag == "input" and attribute(node, "type").lower() in ("submit", "button"):
        return one_line(attribute(node, "value"))[:80] or "button"
    name = _NAMES.get(node.tag or "", node.tag if node.tag in REPLACED else "link")
    said = one_line(attribute(node, "alt"))[:80]
    return f"{name}: {said}" if said else str(name)
