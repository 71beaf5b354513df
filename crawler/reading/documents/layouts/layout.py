"""What is learned of a site's document pages. Its fields are the keys of stored JSON."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

from selectolax.lexbor import LexborNode

from crawler.reading.html import Page, squeeze


@dataclass(frozen=True)
class Repeat:
    """An element that says the same on the pages of different documents."""

    css: str
    digest: str  # of its text
    is_everywhere: bool = False  # so a page without it puts the layout in doubt


@dataclass(frozen=True)
class Block:
    """An element whose words change, and are still not the document's."""

    css: str
    opening: str | None  # the digest of its first words, where those stay the same
    characters: int  # the most that it may have; for teasers, in each one beside its link
    has_teasers: bool = True  # or else it differs between two fetches of one page

    def starts_on(self, page: Page) -> list[LexborNode]:
        nodes = page.tree.css(self.css)
        return [node for node in nodes if self.opening in (None, opening_of(node))]


@dataclass(frozen=True)
class TitleRules:
    css: str | None = None
    index: int = 0  # among the elements that `css` selects
    is_in_tag: bool = False  # `<title>` has it too, and so shows whether the element is right
    prefixes: tuple[str, ...] = ()  # the site's name, with its separator; the longest first
    suffixes: tuple[str, ...] = ()
    is_only_in_hit: bool = False  # the pages have one title, or only a number


@dataclass(frozen=True)
class DocumentLayout:
    """Texts are stored as digests, so that a forgotten document leaves no words here."""

    pages: int = 0  # that it was learned from
    title: TitleRules = TitleRules()
    text: str | None = None  # CSS for the element that holds the documents' own lines
    repeats: tuple[Repeat, ...] = ()
    lines: tuple[str, ...] = ()  # repeated ones that have no element to themselves
    own_lines: tuple[str, ...] = ()  # that only some documents share, and so are never left out
    own_places: tuple[str, ...] = ()  # CSS for the elements that have held a document's own line
    link_shapes: tuple[str, ...] = ()  # regular expressions for the addresses of documents
    changing: tuple[Block, ...] = ()  # each is looked for once those before it are removed
    counts: tuple[str, ...] = ()  # the labels of numbers that are about an author or the visitor

    @cached_property
    def repeats_css(self) -> str:
        return ", ".join(dict.fromkeys(each.css for each in self.repeats))

    @cached_property
    def repeated_texts(self) -> frozenset[str]:
        return frozenset(each.digest for each in self.repeats)

    @cached_property
    def usual_texts(self) -> frozenset[str]:
        return frozenset(each.digest for each in self.repeats if each.is_everywhere)


FIRST_GUESS = DocumentLayout()  # under which each page is read by itself


def digest(text: str) -> str:
    return blake2b(squeeze(text).encode(errors="replace"), digest_size=8).hexdigest()


def opening_of(node: LexborNode) -> str:
    """Returns the digest of an element's first piece of text."""
    texts = (inner.text_content for inner in node.traverse(include_text=True) if inner.is_text_node)
    return digest(next((text for text in texts if text and not text.isspace()), ""))
