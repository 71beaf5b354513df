"""A parsed page, and the text that a reader sees on it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from ada_url import URL, check_url, join_url
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError
from w3lib.encoding import html_to_unicode

from crawler.errors import SettingsError
from crawler.reading.phrases import word_set

NO_EVENTS = LexborDocumentOptions.WO_EVENTS  # with them, a long `select` takes quadratic time

_BLOCKS = word_set(
    "address article aside blockquote body br button caption center dd details dialog dir div dl "
    "dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main "
    "menu nav ol option p pre search section summary table td th tr ul"
)
_NOT_PROSE = word_set(
    "-comment head script style template svg iframe noembed noframes select datalist title "
    "rp rt audio video canvas"
)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_MAX_NAMES = 500  # characters
_WORD_CHARACTER = re.compile(r"\w")
_NOT_LETTERS = re.compile(r"[\W\d_]+")

_Edge = tuple[str, int]  # a tag, and 1 where it opens or -1 where it closes


class Line(NamedTuple):
    """The text between two block boundaries, and the text node that it starts with."""

    text: str
    start: LexborNode
    is_links: bool  # it has links, and no word outside them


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
    tree = LexborHTMLParser(markup, options=NO_EVENTS)
    base = tree.css_first("base[href]")
    return Page(tree, url, (base and web_url(url, attribute(base, "href"))) or url, encoding)


def web_url(base: str, href: str) -> str | None:
    try:
        url = join_url(base, href)
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://")) else None


def host_of(url: str) -> str:
    """The host's name less any `www.`, or nothing for what is not a URL."""
    return URL(url).hostname.removeprefix("www.") if check_url(url) else ""


def visible_text(node: LexborNode) -> str:
    """The text under a node, a line for each block, without scripts and hidden parts."""
    return "\n".join(line.text for line in text_lines(node, is_hidden))


def text_lines(root: LexborNode, skip: Callable[[LexborNode], bool]) -> Iterator[Line]:
    """The lines under `root`, less the elements that `skip` picks."""
    parts: list[str] = []
    start, linked, unlinked = None, False, False
    depth = {"a": 0, "pre": 0}
    for event in _walk(root, skip):
        if not isinstance(event, tuple):
            parts.append(text := event.text_content or "")
            if start is None and text.strip():
                start = event
            if depth["a"]:
                linked = True
            elif not unlinked:
                unlinked = bool(_WORD_CHARACTER.search(text))
            continue
        tag, step = event
        if tag != "a":
            if start is not None:
                text = "".join(parts)
                text = text.strip("\n").rstrip() if depth["pre"] else squeeze(text)
                yield Line(text, start, linked and not unlinked)
            parts, start, linked, unlinked = [], None, False, False
        if tag in depth:
            depth[tag] += step


def _walk(root: LexborNode, skip: Callable[[LexborNode], bool]) -> Iterator[LexborNode | _Edge]:
    """Text nodes and the edges of blocks and links. No recursion: pages nest too deep for it."""
    pending: list[LexborNode | _Edge] = [("body", -1), root]
    while pending:
        node = pending.pop()
        if isinstance(node, tuple) or (tag := node.tag or "-comment") == "-text":
            yield node
        elif node is root or not (tag in _NOT_PROSE or skip(node)):
            if tag in _BLOCKS or (tag == "a" and "href" in node.attrs):
                yield tag, 1
                pending.append((tag, -1))
            pending += reversed(list(node.iter(include_text=True)))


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
    return _split_names(" ".join(names)[:_MAX_NAMES])


@lru_cache(maxsize=4096)  # a site repeats its names on every page
def _split_names(names: str) -> str:
    return _NOT_LETTERS.sub(" ", _CAMEL_HUMP.sub(" ", names)).lower().strip()


def markup_names(node: LexborNode) -> str:
    """What the page's author calls an element."""
    attributes = node.attributes
    if not attributes:
        return ""
    return name_words(*(attributes.get(name) or "" for name in ("id", "class", "role")))


def picture_name(node: LexborNode) -> str:
    """The name of an image's file, which often says what its button does."""
    source = attribute(node, "src")
    return "" if source.startswith("data:") else source.rpartition("/")[2].partition(".")[0]


def squeeze(text: str) -> str:
    return " ".join(text.split())
