"""Writes into a page's text what only its inline markup says, so that plain text invents no value.

A struck 48 and a new 93 would run together as 4893, and "3 days ago" names another day tomorrow.
"""

import re
from collections.abc import Container, Iterator, Mapping
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.phrases.notation import word_set
from crawler.reading.ages import date_behind, without_ago
from crawler.reading.html import BLOCKS, ancestors, attribute, parse_page, visible_text

_EDITED, _RAISED, _LOWERED, _VALUE = "edited", "^", "_", "value"
_KINDS = {"sup": _RAISED, "sub": _LOWERED} | dict.fromkeys(("del", "s", "strike", "ins"), _EDITED)
_KINDS |= dict.fromkeys(("a", "time", "data", "meter", "label"), _VALUE)
_STYLES = {
    _EDITED: re.compile("line-through"),
    _RAISED: re.compile(r"vertical-align\s*:\s*super"),
    _LOWERED: re.compile(r"vertical-align\s*:\s*sub"),
}
_STRUCK_CLASS = re.compile(r"line-through|\bstrike", re.I)  # as the common style sheets call it
_LAST_CLASS = re.compile(r"\.([A-Za-z_][\w-]*)\s*(?:,|$)")
_MOST_CLASSES = 200  # the page's author chooses how many there are, and each costs for each element
_LONGEST_RULE = 2000  # characters
_EMPHASIS = word_set("b strong i em u mark font")
_NOT_ON_THE_LINE = BLOCKS | word_set("script style textarea select")
_INLINE = ":is(a, span, b, strong, i, em, u, font, small, big, abbr, bdi, code, label, time, data)"
_CANDIDATES = (
    f'sup, sub, del, s, strike, ins, meter, [datetime], a[href^="#"], {_INLINE} + {_INLINE}, '
    '[title*="19"], [title*="20"], [style*="line-through" i], [style*="vertical-align" i], '
    '[class*="line-through"], .strike, .strikethrough'
)
_LINES_IN_VALUES = "dd :is(br, li, p, div)"  # where a card's reader takes the bare text
_MAY_JOIN = re.compile(r"<(?:su[pb]|time)\b|><[a-zA-Z]|\b(?:style=|class=|title=|href=.?#)")
_NUMBER_END, _NUMBER_START = re.compile(r"\d[.,]?$"), re.compile(r"[-−–+.,(]?\d")
_WORD_END, _WORD_START = re.compile(r"[^\W\d_]{3}$"), re.compile(r"[^\W\d_]{3}")  # km is no word
_TWO_AMOUNTS = re.compile(r"\d ?[%$€£¥]\0\d|\d\0[$€£¥]\d")  # with a NUL where they touch
_THOUSANDS = re.compile(r"\d{3}(?!\d)")
_STEPS = 12  # from an element to the text beside it


def clarify(root: LexborNode, spared: Container[int] | None = None) -> bool:
    """Changes the text under `root`, but no element. Returns whether anything needed that.

    For a list of hits, `spared` has the `mem_id` of each row whose words are the names of fields.
    """
    classes = _styled_classes(root.parser)
    css = [
        _CANDIDATES,
        *(f".{name}" for name in classes),
        *[_LINES_IN_VALUES] * (spared is not None),
    ]
    nodes = {node.mem_id: node for node in root.css(", ".join(css))}
    is_changed = False
    for node in nodes.values():
        for text, words in _changes(node, classes):
            if not (spared and any(around.mem_id in spared for around in ancestors(node))):
                text.replace_with(words)
                is_changed = True
    return is_changed


def text_of_html(body: bytes, content_type: str) -> str:
    """Returns all that a reader sees in an HTML file."""
    page = parse_page(body, content_type, "")
    clarify(page.body)
    return visible_text(page.body)


def clarified(markup: str) -> str:
    """Returns a scrap of HTML, such as an API's value, after `clarify`."""
    if not _MAY_JOIN.search(markup):
        return markup
    start = "<body><table>" if markup.lstrip().startswith(("<td", "<th", "<tr")) else "<body>"
    body = parse_page(
        f"{start}{markup}".encode(errors="replace"), "text/html; charset=utf-8", ""
    ).body
    if not clarify(body):
        return markup
    body.unwrap_tags(["del", "s", "strike", "ins", "time"])  # they need no lines of their own now
    return body.inner_html or ""


def _styled_classes(tree: LexborHTMLParser) -> dict[str, str]:
    """Returns the kind of each class that the page's own style sheets strike, raise or lower."""
    classes: dict[str, str] = {}
    for rules in (sheet.text() for sheet in tree.tags("style")):
        for kind, pattern in _STYLES.items():
            for found in islice(pattern.finditer(rules), _MOST_CLASSES - len(classes)):
                before = rules[max(0, found.start() - _LONGEST_RULE) : found.start()]
                selectors = before.rpartition("}")[2].rpartition("{")[0]
                names = _LAST_CLASS.findall(selectors)[: _MOST_CLASSES - len(classes)]
                classes |= dict.fromkeys(names, kind)
    return classes


def _kind_of_style(style: str) -> str | None:
    return next((kind for kind, pattern in _STYLES.items() if pattern.search(style)), None)


def _kind(tag: str, given: Mapping[str, str | None], classes: dict[str, str]) -> str | None:
    if (style := given.get("style")) and (kind := _kind_of_style(style.lower())):
        return kind
    if names := given.get("class"):
        if _STRUCK_CLASS.search(names):
            return _EDITED
        if classes and (kind := next(filter(None, map(classes.get, names.split())), None)):
            return kind
    return _EDITED if tag in BLOCKS else _KINDS.get(tag)


def _changes(node: LexborNode, classes: dict[str, str]) -> Iterator[tuple[LexborNode, str]]:
    """Yields text nodes in and beside an element, each with its new words."""
    given = node.attributes
    if ("datetime" in given or "title" in given) and (date := date_behind(node)):
        yield from _dated(node, date)
    kind, before = _kind(node.tag or "", given, classes), node.prev
    neighbour = before if before is not None and before.is_element_node else None
    if not (kind or neighbour):
        return
    first = _words(_beside(node, forward=True) if node.tag == "br" else _edge(node, first=True))
    if first[:1].strip() and (neighbour or kind != _VALUE or not first[0].isalpha()):
        text = _beside(node, forward=False)
        if text and not (left := _words(text))[-1].isspace():
            is_fraction = kind == _RAISED and _words(_beside(node, forward=True))[:1] in ("/", "⁄")
            joint = _joint_before(_VALUE if is_fraction else kind, left, first)
            if joint or (neighbour and _are_two_values(neighbour, node, left, first)):
                yield text, left + _unlike_thousands(joint or " ", left, first)
    last = _words(_edge(node, first=False)) if kind else ""
    if kind and last[-1:].strip() and (kind != _VALUE or last[-1].isdigit()):
        text = _beside(node, forward=True)
        if text and _ends_a_value(kind, last, right := _words(text)):
            yield text, _unlike_thousands(" ", last, right) + right


def _dated(node: LexborNode, date: str) -> Iterator[tuple[LexborNode, str]]:
    texts = [inner for inner in node.traverse(include_text=True) if inner.tag == "-text"]
    if not texts:  # a script was to fill it in
        node.insert_child(" ")
        texts = list(node.iter(include_text=True))[-1:]
    yield from ((text, "" if at else date) for at, text in enumerate(texts))
    for forward in (False, True):
        if (text := _beside(node, forward)) and (
            less := without_ago(_words(text), forward)
        ) is not None:
            yield text, less


def _joint_before(kind: str | None, left: str, own: str) -> str:
    """10^2 and Smith^1, as in office files, but m2, H2O and 1st."""
    is_in_number = _NUMBER_END.search(left[-2:]) and _NUMBER_START.match(own)
    if kind == _EDITED:
        return " " * (own[0] not in ",.;:)" and left[-1] not in "([\"'“‘«$€£¥")
    if kind == _RAISED and own[0].isdigit() and left[-3:].islower() and _WORD_END.search(left[-3:]):
        return kind
    if not (kind and is_in_number) or own[0] == "(":
        return ""
    return " " if kind == _VALUE else kind


def _ends_a_value(kind: str, own: str, right: str) -> bool:
    if own[-1].isdigit() and right[0].isdigit():
        return True
    if kind == _EDITED:
        return right[0].isalnum() or (right[0] in "$€£¥" and right[1:2].isdigit())
    return kind == _RAISED and own[-1].isdigit() and bool(_WORD_START.match(right))


def _are_two_values(one: LexborNode, other: LexborNode, left: str, right: str) -> bool:
    """Whether neighbours that touch are two values, and not the halves of a word or a number."""
    if not (left[-1].isalnum() and right[0].isalnum()):
        return bool(_TWO_AMOUNTS.search(f"{left[-3:]}\0{right[:2]}"))
    if any(around.tag in ("pre", "code") for around in ancestors(other, _STEPS)):
        return False  # each part of 0x1F or 10px may have its own colour
    if _KINDS.get(one.tag or "") == _KINDS.get(other.tag or "") == _VALUE:
        return one.tag != "a" or attribute(one, "href") != attribute(other, "href")
    if one.tag == other.tag and one.attributes == other.attributes:
        is_run = one.tag in _EMPHASIS or "style" in one.attributes or "lang" in one.attributes
        if is_run:  # editors and highlighters cut a run of text anywhere
            return False
    return left[-1].isdigit() or right[0].isdigit() or (left[-1].islower() and right[0].isupper())


def _unlike_thousands(joint: str, left: str, right: str) -> str:
    """With only a space between them, 12 and 150 would be twelve thousand in many languages."""
    return ", " if joint == " " and left[-1].isdigit() and _THOUSANDS.match(right) else joint


def _beside(node: LexborNode, forward: bool) -> LexborNode | None:
    """Returns the text node that touches one side of an element on its line."""
    for _ in range(_STEPS):
        step = node.next if forward else node.prev
        if step is None:
            if (parent := node.parent) is None or parent.tag in BLOCKS:
                return None
            node = parent
            continue
        inner = _edge(step, first=forward, stops=_NOT_ON_THE_LINE)
        if _words(inner):
            return inner
        if step.tag in _NOT_ON_THE_LINE or step.first_child is not None:
            return None
        node = step
    return None


def _edge(node: LexborNode, first: bool, stops: Container[str | None] = ()) -> LexborNode | None:
    """Returns the text node at one end of a node. Its whole text would be slow where many nest."""
    for _ in range(_STEPS):
        if (tag := node.tag) == "-text":
            return node
        inner = node.first_child if first else node.last_child
        while inner is not None and inner.is_comment_node:
            inner = inner.next if first else inner.prev
        if inner is None or tag in stops:
            break
        node = inner
    return None


def _words(text: LexborNode | None) -> str:
    return (text.text_content or "") if text is not None else ""
