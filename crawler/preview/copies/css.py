"""Writes a selector for an element, choosing the one that holds best on the other samples."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, takewhile

from selectolax.lexbor import LexborNode

from crawler.preview.copies.values import can_be_written
from crawler.reading.documents.fields import field_name
from crawler.reading.html import ancestors, attribute, squeeze
from crawler.reading.node_paths import stable_names

NEAR = 3  # named elements round it that are tried
LONGEST_LABEL = 40  # characters
_TAG = re.compile(r"[a-z][a-z0-9-]*")
_PLAIN = re.compile(r"[\w .:/()-]+")
_SENTENCE = re.compile(r"([\w .:/()-]{10,40}+).*[.!。]")  # and its opening words
_CLOSING = re.compile(r"(?<= )([\w .:/()-]{20,40})[.!。]$")  # a sentence's last words
_GENERATED = re.compile(r"(css|sc|jsx|svelte|emotion)-")  # by a build, anew for each release
_NAMING = ("itemprop", "property", "name", "data-field", "data-testid", "rel", "role")
_LABELS = ("dt", "th")


class SelectorWriter:
    def __init__(self, samples: Sequence[LexborNode]) -> None:
        """`samples` are whole pages, or the hits of one."""
        self._samples = samples
        self._fit = cache(self._count)

    def selectors(self, node: LexborNode, root: LexborNode) -> tuple[str, ...]:
        """Returns one for just this element of `root`, and perhaps one for all like it."""
        best, best_fit = None, -1
        for css in filter(can_be_written, _candidates(node, root)):
            if _selects(css, node, root):
                if (fit := self._fit(css)) > best_fit:
                    best, best_fit = css, fit
                # A place by number holds on more pages, but may hold another thing there.
                if fit == len(self._samples) or (fit > 1 and ":lexbor" in css):
                    break
            if best and best_fit > 1 and ":nth" in css and ":nth" not in best:
                break
        if best and ":nth" in best:  # a row that only some pages have moves those after it
            from_end = (c for c in _by_place(node, root, "nth-last") if _selects(c, node, root))
            best = max([best, *islice(from_end, 1)], key=lambda css: self._likeness(css, node))
        alike = self.alike(node, root) if not best or ":nth" in best else None
        return tuple(dict.fromkeys(filter(None, (best, alike))))

    def alike(self, node: LexborNode, root: LexborNode) -> str | None:
        """Returns a selector for the element and the others of its name or its list."""
        own = next(_names(node), None)
        if own is None and node.parent is not None and node.parent.mem_id != root.mem_id:
            parent = next(iter(self.selectors(node.parent, root)), None)
            own = parent and f"{parent} > {_tag(node)}"
        return own if own and len(root.css(own)) > 1 else None

    def _count(self, css: str) -> int:
        return sum(len(sample.css(css)) == 1 for sample in self._samples)

    def _likeness(self, css: str, node: LexborNode) -> float:
        """Returns how much of the element's tags and words it selects, added over the samples."""
        own, found = _features(node), filter(None, (s.css_first(css) for s in self._samples))
        return sum(len(own & other) / len(own | other) for other in map(_features, found))


def _features(node: LexborNode) -> set[str]:
    return {*(f"<{each.tag}>" for each in node.css("*")), *node.text(separator=" ").split()}


def _selects(css: str, node: LexborNode, root: LexborNode) -> bool:
    return [each.mem_id for each in root.css(css)] == [node.mem_id]


def _candidates(node: LexborNode, root: LexborNode) -> Iterator[str]:
    """Yields selectors that may select it, from those by a name to those by a place."""
    own = [*_names(node), _tag(node)]
    yield from own if node.tag not in ("div", "span", "p", "td", "dd", "li", "a") else own[:-1]
    around = _around(node, root)
    yield from _after_its_label(node, around)
    near = _named_near(around)
    yield from (f"{name} {step}" for name, _ in near for step in own[:2])
    yield own[-1]
    steps = [_tag(each) for each in (node, *around)]
    yield from (" > ".join([name, *reversed(steps[: at + 1])]) for name, at in near if at < 4)
    yield " > ".join(reversed(steps if root.tag != "html" else [*steps, "body"]))
    said = squeeze(node.text(deep=False))  # a notice may move about, and vary at one end
    for words in filter(None, (_SENTENCE.fullmatch(said), _CLOSING.search(said[-50:]))):
        yield f"{_tag(node)}:lexbor-contains('{words[1]}')"
    yield from _by_place(node, root, "nth")


def _by_place(node: LexborNode, root: LexborNode, count: str) -> Iterator[str]:
    """`count` is "nth", or "nth-last" to count from the end."""
    around = _around(node, root)
    steps = [_numbered(each, count) for each in (node, *around)]
    for name, at in _named_near(around):
        yield " > ".join([name, *reversed(steps[: at + 1])])
    yield " > ".join(reversed(steps if root.tag != "html" else [*steps, "body"]))


def _around(node: LexborNode, root: LexborNode) -> list[LexborNode]:
    return list(takewhile(lambda each: each.mem_id != root.mem_id, ancestors(node)))


def _named_near(around: list[LexborNode]) -> list[tuple[str, int]]:
    """Returns names of the nearest of these elements, each with the element's place among them."""
    named = ((name, at) for at, each in enumerate(around) for name in islice(_places(each), 2))
    return list(islice(named, 2 * NEAR))


def _after_its_label(node: LexborNode, around: list[LexborNode]) -> Iterator[str]:
    for labelled, rest in [(node, ""), *((each, f" {_tag(node)}") for each in around[:1])]:
        label = label_before(labelled)
        said = squeeze(label.text(deep=False)).rstrip(":： ") if label else ""
        if label and _PLAIN.fullmatch(said):
            yield f"{_tag(label)}:lexbor-contains('{said}') + {_tag(labelled)}{rest}"


def label_before(node: LexborNode) -> LexborNode | None:
    before = node.prev
    while before is not None and not before.is_element_node and not before.text().strip():
        before = before.prev
    if before is None or not before.is_element_node:
        return None
    said = squeeze(before.text())
    is_label = said.endswith((":", "：")) or (before.tag in _LABELS and node.tag not in _LABELS)
    return before if is_label and 0 < len(said) <= LONGEST_LABEL else None


def name_for(node: LexborNode) -> str:
    """Returns what the page calls the element, as the name of a field."""
    label = label_before(node)
    names = [label.text() if label else "", *(attribute(node, name) for name in _NAMING[:4])]
    names += [*_stable(attribute(node, "class")), *_stable(attribute(node, "id"))]
    return next(filter(None, map(field_name, names)), "")[:LONGEST_LABEL]


def is_named(node: LexborNode) -> bool:
    return any(_names(node))


def _names(node: LexborNode) -> Iterator[str]:
    tag = _tag(node)
    for name in _NAMING:
        if _PLAIN.fullmatch(value := attribute(node, name)) and (name != "name" or tag == "meta"):
            yield f"{tag}[{name}='{value}']"
    if _stable(own_id := attribute(node, "id")) == [own_id]:
        yield f"#{own_id}"
    classes = _stable(attribute(node, "class"))[:4]
    yield from (f"{tag}.{name}" for name in classes)
    if len(classes) > 1:
        yield ".".join([tag, *classes])


def _places(node: LexborNode) -> Iterator[str]:
    yield from _names(node)
    if node.tag in ("main", "article", "nav", "aside", "header", "footer", "dl", "table"):
        yield node.tag


def _stable(names: str) -> list[str]:
    return [name for name in stable_names(names) if not _GENERATED.match(name)]


def _tag(node: LexborNode) -> str:
    return node.tag if node.tag and _TAG.fullmatch(node.tag) else "*"


def _numbered(node: LexborNode, count: str) -> str:
    siblings = list(node.parent.iter()) if node.parent else [node]
    is_cell = node.tag in ("td", "th") or _tag(node) == "*"
    rivals = [n.mem_id for n in siblings if n.is_element_node and (is_cell or n.tag == node.tag)]
    if len(rivals) == 1:
        return _tag(node)
    place = rivals[:: 1 if count == "nth" else -1].index(node.mem_id) + 1
    return f"{_tag(node)}:{count}-{'child' if is_cell else 'of-type'}({place})"
