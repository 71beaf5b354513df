"""A parsed page, and the text that a reader sees on it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from w3lib.encoding import html_to_unicode

from crawler.errors import SettingsError

_BLOCKS = frozenset(
    "address article aside blockquote body br button caption center dd details dialog dir div dl "
    "dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main "
    "menu nav ol option p pre search section summary table td th tr ul".split()
)
_NOT_PROSE = frozenset(
    "-comment head script style template svg iframe noembed noframes select datalist title "
    "rp rt audio video canvas".split()
)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NOT_LETTERS = re.compile(r"[\W\d_]+")


class Line(NamedTuple):
    """The text between two block boundaries, and the text node that it starts with."""

    text: str
    start: LexborNode


@dataclass(frozen=True)
class Page:
    tree: LexborHTMLParser
    url: str
    base_url: str
    encoding: str  # a Python codec

    def absolute(self, href: str) -> str | None:
        """Where a link on this page leads, if that is on the web."""
        return web_url(self.base_url, href)

    def select(self, css: str) -> list[LexborNode]:
        """The elements that a user's selector matches, each once."""
        try:
            return list({node.mem_id: node for node in self.tree.css(css)}.values())
        except (SelectolaxError, UnicodeError) as error:
            raise SettingsError(
                f"{css!r} is not a CSS selector that can be read. Correct it in the source file."
            ) from error

    @cached_property
    def body(self) -> LexborNode:
        node = self.tree.body or self.tree.root  # a frameset has no body
        assert node is not None
        return node

    @cached_property
    def title(self) -> str:
        node = self.tree.css_first("title:not(svg title)")
        return squeeze(node.text()) if node else ""

    @cached_property
    def lines(self) -> list[Line]:
        """All the visible text."""
        return list(text_lines(self.body, is_hidden))


def parse_page(body: bytes, content_type: str, url: str) -> Page:
    encoding, markup = html_to_unicode(content_type, body, url=url)
    tree = LexborHTMLParser(markup)
    base = tree.css_first("base[href]")
    return Page(tree, url, (base and web_url(url, attribute(base, "href"))) or url, encoding)


def web_url(base: str, href: str) -> str | None:
    try:
        url = join_url(base, href)
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://")) else None


def visible_text(node: LexborNode) -> str:
    """The text under a node, a line for each block, without scripts and hidden parts."""
    return "\n".join(line.text for line in text_lines(node, is_hidden))


def text_lines(root: LexborNode, skip: Callable[[LexborNode], bool]) -> Iterator[Line]:
    """The lines under `root`, less the elements that `skip` picks."""
    parts: list[str] = []
    start = None
    # A stack, since pages nest deeper than Python recurses. A string marks the end of a block.
    pending: list[LexborNode | str] = ["end", root]
    preformatted = 0
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            tag = node
        elif (tag := node.tag or "-comment") == "-text":
            parts.append(node.text_content or "")
            if start is None and parts[-1].strip():
                start = node
            continue
        elif node is not root and (tag in _NOT_PROSE or skip(node)):
            continue
        else:
            if tag in _BLOCKS:
                pending.append(tag)
            pending += reversed(list(node.iter(include_text=True)))
            if tag not in _BLOCKS:
                continue
        if start is not None:
            text = "".join(parts)
            yield Line(text.strip("\n").rstrip() if preformatted else squeeze(text), start)
        parts, start = [], None
        if tag == "pre":
            preformatted += -1 if isinstance(node, str) else 1


def is_hidden(node: LexborNode) -> bool:
    """Whether the element's own attributes hide it."""
    attributes = node.attributes
    if "style" in attributes and _HIDING_STYLE.search(attributes["style"] or ""):
        return True
    return "hidden" in attributes


def attribute(node: LexborNode, name: str) -> str:
    return node.attributes.get(name) or ""


def ancestors(node: LexborNode, most: int = 40) -> Iterator[LexborNode]:
    """The nearest elements around a node, up to but not including the body."""

    def climb() -> Iterator[LexborNode]:
        parent = node.parent
        while parent is not None and parent.tag not in ("body", "html", "-document"):
            yield parent
            parent = parent.parent

    return islice(climb(), most)


def name_words(*names: str) -> str:
    """Names from markup as plain words: `ctl00$btnNextPage` is `ctl btn next page`."""
    return _NOT_LETTERS.sub(" ", _CAMEL_HUMP.sub(" ", " ".join(names))).lower().strip()


def markup_names(node: LexborNode) -> str:
    """What the page's author calls an element."""
    attributes = node.attributes
    return name_words(*(attributes.get(name) or "" for name in ("id", "class", "role")))


def squeeze(text: str) -> str:
    return " ".join(text.split())
