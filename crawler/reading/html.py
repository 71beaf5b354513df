"""A parsed page, and the text that a reader sees on it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple
from urllib.parse import quote

from ada_url import URL, check_url, join_url
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError
from w3lib.encoding import html_to_unicode

from crawler.errors import SettingsError
from crawler.phrases.notation import word_set
from crawler.reading.script_links import expose_script_links

NO_EVENTS = LexborDocumentOptions.WO_EVENTS  # with them, a long `select` takes quadratic time

BLOCKS = word_set(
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
BLOCK_PAGE_CHARACTERS = 700  # the most text, apart from links, on a page that only bars the way
_WORD_CHARACTER = re.compile(r"\w")
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_NOT_LETTERS = re.compile(r"[\W\d_]+")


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
        return web_url(self.base_url, _with_encoded_query(href, self.encoding))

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
    def head(self) -> LexborNode:
        """Where to look for `meta` and `link`: the whole page only if some have strayed."""
        has_strays = self.body.css_first("meta, link") is not None
        return (self.tree.root if has_strays else self.tree.head) or self.body

    @cached_property
    def title(self) -> str:
        node = self.tree.css_first("title:not(svg title)")
        return squeeze(node.text()) if node else ""

    @cached_property
    def lines(self) -> list[Line]:
        """All the visible text."""
        return list(text_lines(self.body, is_hidden))

    @cached_property
    def few_lines(self) -> list[Line] | None:
        """The lines less links and menus, or None where there is too much for a block page."""
        lines, size = [], 0
        for line in text_lines(self.body, _is_hidden_or_menu):
            if not line.is_links:
                lines.append(line)
                if (size := size + len(line.text)) > BLOCK_PAGE_CHARACTERS:
                    return None
        return lines


def parse_page(body: bytes, content_type: str, url: str) -> Page:
    encoding, markup = html_to_unicode(content_type, body, url=url)
    try:
        tree = LexborHTMLParser(markup, options=NO_EVENTS)
    except SelectolaxError as error:  # any text is HTML, so only memory can be lacking
        raise MemoryError from error
    expose_script_links(tree)
    base = tree.css_first("base[href]")
    return Page(tree, url, (base and web_url(url, attribute(base, "href"))) or url, encoding)


def web_url(base: str, href: str) -> str | None:
    try:
        url = join_url(base, href)
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://")) else None


def _with_encoded_query(href: str, encoding: str) -> str:
    """A browser sends a link's query in the page's encoding, and the rest of it in UTF-8."""
    if href.isascii() or encoding.startswith("utf"):
        return href
    address, hash_mark, fragment = href.partition("#")
    path, mark, query = address.partition("?")
    query = _NOT_ASCII.sub(lambda run: quote(run[0], "", encoding, "xmlcharrefreplace"), query)
    return path + mark + query + hash_mark + fragment


@lru_cache(maxsize=32)  # each link on a page is compared with the same few
def host_of(url: str) -> str:
    """The host's name less any `www.`, or nothing for what is not a URL."""
    return URL(url).hostname.removeprefix("www.") if check_url(url) else ""


def visible_text(node: LexborNode) -> str:
    """The text under a node, a line for each block, without scripts and hidden parts."""
    return "\n".join(line.text for line in text_lines(node, is_hidden))


def text_lines(root: LexborNode, skip: Callable[[LexborNode], bool]) -> Iterator[Line]:
    """The lines under `root`, less the elements that `skip` picks.

    One flat loop: pages nest too deep for recursion, and most of the time to read one goes here.
    """
    parts: list[str] = []
    start: LexborNode | None = None
    linked = unlinked = False
    links = preformatted = 0  # how many of each are open
    pending: list[LexborNode | str] = ["body", root]  # a tag's name stands for its end
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            if node == "a":
                links -= 1
                continue
            was_preformatted, preformatted = preformatted, preformatted - (node == "pre")
        else:
            if node is not root and (following := node.next) is not None:
                pending.append(following)
            if (tag := node.tag or "-comment") == "-text":
                parts.append(text := node.text_content or "")
                linked = linked or links > 0
                if text and not text.isspace():
                    start = start or node
                    unlinked = unlinked or not (links or _WORD_CHARACTER.search(text) is None)
                continue
            if node is not root and (tag in _NOT_PROSE or skip(node)):
                continue
            is_link = tag == "a" and "href" in node.attrs
            if is_link or tag in BLOCKS:
                pending.append(tag)
            if (child := node.first_child) is not None:
                pending.append(child)
            if tag not in BLOCKS:
                links += is_link
                continue
            was_preformatted, preformatted = preformatted, preformatted + (tag == "pre")
        if start is not None:
            text = "".join(parts)
            text = text.strip("\n").rstrip() if was_preformatted else squeeze(text)
            yield Line(text, start, linked and not unlinked)
        parts, start, linked, unlinked = [], None, False, False


def is_hidden(node: LexborNode) -> bool:
    """Whether the element's own attributes hide it."""
    attributes = node.attributes
    if "style" in attributes and _HIDING_STYLE.search(attributes["style"] or ""):
        return True
    return "hidden" in attributes


def _is_hidden_or_menu(node: LexborNode) -> bool:
    """A `nav` that was never closed holds the page's content too."""
    return is_hidden(node) or (node.tag == "nav" and not node.css_first("main, article, h1, p"))


def attribute(node: LexborNode, name: str) -> str:
    return node.attributes.get(name) or ""


def ancestors(node: LexborNode, most: int = 40) -> Iterator[LexborNode]:
    """The nearest elements around a node, up to but not including the body."""
    for _ in range(most):
        parent = node.parent
        if parent is None or parent.tag in ("body", "html", "-document"):
            return
        yield (node := parent)


def name_words(*names: str) -> str:
    """Names from markup as plain words: `ctl00$btnNextPage` is `ctl btn next page`."""
    return _split_names(" ".join(names)[:_MAX_NAMES])


@lru_cache(maxsize=4096)  # a site repeats its names on every page
def _split_names(names: str) -> str:
    return _NOT_LETTERS.sub(" ", _CAMEL_HUMP.sub(" ", names)).lower().strip()


def markup_names(node: LexborNode) -> str:
    """What the page's author calls an element."""
    if not (given := node.attributes):
        return ""
    return name_words(given.get("id") or "", given.get("class") or "", given.get("role") or "")


def picture_name(node: LexborNode) -> str:
    """The name of an image's file, which often says what its button does."""
    source = attribute(node, "src")
    return "" if source.startswith("data:") else source.rpartition("/")[2].partition(".")[0]


def squeeze(text: str) -> str:
    return " ".join(text.split())
