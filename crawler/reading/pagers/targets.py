"""What can be clicked on a page, and what it is called."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborNode

from crawler.reading.html import (
    Page,
    ancestors,
    attribute,
    markup_names,
    name_words,
    picture_name,
    squeeze,
)

_DISABLED = re.compile(r"disabled(?![:\w])", re.I)  # not a style for that state: `disabled:grey`


@dataclass(frozen=True)
class Target:
    """A link or a button."""

    node: LexborNode
    text: str  # in lower case

    @cached_property
    def hints(self) -> list[str]:
        """What it is called for those who cannot see it."""
        nodes = [self.node, *self._inner]
        hints = (attribute(n, name) for n in nodes for name in ("aria-label", "title", "alt"))
        return [squeeze(hint).lower() for hint in hints if hint]

    @cached_property
    def names(self) -> str:
        """What the author calls it, its icon, and an element that holds it alone."""
        nodes = [self.node, *self._inner]
        parent = self.node.parent
        if parent is not None and len(list(islice(parent.iter(), 2))) == 1:
            nodes.append(parent)
        pictures = (picture_name(node) for node in nodes)
        return " ".join([*map(markup_names, nodes), name_words(*pictures)])

    @cached_property
    def surroundings(self) -> str:
        around = ancestors(self.node, 4)
        return " ".join(f"{markup_names(n)} {attribute(n, 'aria-label').lower()}" for n in around)

    @cached_property
    def link_shape(self) -> str:
        """Its address less the last part of the path and the parameters' values."""
        path, _, query = attribute(self.node, "href").partition("?")
        names = sorted(pair.partition("=")[0] for pair in query.split("&"))
        return f"{path.rstrip('/').rpartition('/')[0]}?{names}"

    @property
    def is_rel_next(self) -> bool:
        return "next" in attribute(self.node, "rel").lower().split()

    @property
    def disabled(self) -> bool:
        return (
            "disabled" in self.node.attributes
            or attribute(self.node, "aria-disabled") == "true"
            or any(
                _DISABLED.search(attribute(n, "class"))
                for n in (self.node, *ancestors(self.node, 1))
            )
        )

    @cached_property
    def _inner(self) -> list[LexborNode]:
        return list(islice(self.node.traverse(), 1, 5))


def page_targets(page: Page) -> list[Target]:
    nodes = page.tree.css("a, button, input:is([type=submit i], [type=image i], [type=button i])")
    return [
        Target(
            node, squeeze(attribute(node, "value") if node.tag == "input" else node.text()).lower()
        )
        for node in nodes
    ]
