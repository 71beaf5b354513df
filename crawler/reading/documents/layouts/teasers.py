"""Finds on one page a run of teasers: links to other documents, each with little beside it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from crawler.reading.documents.layouts.link_shapes import DocumentLinks, Target
from crawler.reading.html import BLOCKS, squeeze

# In characters. Search engines and themes cut a summary at 150 to 300.
LONGEST_TEASER, LONGEST_HEADING = 500, 80
LONGEST_LEAD = 60  # before a teaser's link, such as its date or its section
DEEPEST = 30  # elements within a run

_LINK = "\0"  # stands for a link to a document; the parser lets no such character through
_UNREAD = ("script", "style", "svg", "template", "select", "button", "-comment")
_SET_APART = ("span", "small", "time")
# Links in a sentence have words between or after them, or a full stop.
_HEADLINE = re.compile(
    r"[^\w\0]*+(?:\w++[^\w\0]*+){0,3}\0[\W\d]*(?<![.!?。])"
    r"|[^\0]{1,40}[:：][^\w\0]*\0[\W\d]*(?<![.!?。])"
    r"|(?:[^\w\0]|\d)*+\0 ?[-–—:：(\[|·•][^\0]*\0?\W*"
)

Unit = list[LexborNode]  # a block element, or the inline nodes between two


@dataclass
class Teaser:
    target: Target
    label: str
    beside: list[str]  # its lines, less the link


@dataclass
class TeaserRun:
    nodes: list[LexborNode] = field(default_factory=list)
    teasers: list[Teaser] = field(default_factory=list)
    is_headed: bool = False  # its first node is only its heading
    has_rest: bool = False  # other text follows in the same parent

    @property
    def characters(self) -> int:
        """Returns the most that one teaser has beside its link."""
        return max((sum(map(len, teaser.beside)) for teaser in self.teasers), default=0)


def run_at(start: LexborNode, links: DocumentLinks, may_be_heading: bool) -> TeaserRun | None:
    """Returns the teasers that an element consists of, or that follow it as their heading."""
    lines, found = _read([start], links)
    if found:
        teasers = _teasers_in([start], lines, found, links, 0)
        return TeaserRun([start], teasers) if teasers else None
    if not (may_be_heading and len(lines) == 1 and len(lines[0]) <= LONGEST_HEADING):
        return None
    run = _run_from(start.next, links, 0)
    if run.has_rest and not run.teasers:
        return None
    return TeaserRun([start, *run.nodes], run.teasers, is_headed=True)


def _run_from(first: LexborNode | None, links: DocumentLinks, depth: int) -> TeaserRun:
    """Takes siblings for as long as they are teasers.

    Text with no link belongs to the teaser before it only where all have such text, as in a `dl`.
    """
    entries: list[tuple[Unit, list[Teaser], list[tuple[Unit, list[str]]]]] = []
    run = TeaserRun()
    for unit in _units(first):
        lines, found = _read(unit, links)
        if not lines or (not (found or entries) and unit[0].css_first("th")):
            continue
        if teasers := found and _teasers_in(unit, lines, found, links, depth):
            entries.append((unit, teasers, []))
        elif entries and not found and sum(map(len, lines)) <= LONGEST_TEASER:
            entries[-1][2].append((unit, lines))
        else:
            run.has_rest = True
            break
    between = [after for _, _, after in entries[:-1]]
    usual = [unit[0].tag for unit, _ in min(between, key=len, default=[])]
    for unit, teasers, after in entries:
        own = [pair for pair, tag in zip(after, usual, strict=False) if pair[0][0].tag == tag]
        run.nodes += [*unit, *(node for more, _ in own for node in more)]
        teasers[-1].beside += (line for _, lines in own for line in lines)
        run.teasers += teasers
        if len(own) < len(after):
            run.has_rest = True
            break
    return run


def _teasers_in(
    unit: Unit, lines: list[str], found: dict[Target, str], links: DocumentLinks, depth: int
) -> list[Teaser]:
    """Returns nothing unless the unit has teasers only."""
    is_headline = [_LINK in line and bool(_HEADLINE.fullmatch(line[:1000])) for line in lines]
    rests = dict.fromkeys(line.replace(_LINK, "").strip() for line in lines)  # one may be repeated
    beside = [text for text in rests if re.search(r"\w", text)]
    if len(found) == 1 or (all(is_headline) and len(lines) == 1):
        if not any(is_headline) or sum(map(len, beside)) > LONGEST_TEASER:
            return []
        if sum(map(len, lines[: is_headline.index(True)])) > LONGEST_LEAD:
            return []
        return [Teaser(*link, beside * (at == 0)) for at, link in enumerate(found.items())]
    if len(unit) > 1 or depth > DEEPEST:
        return []
    run = _run_from(unit[0].first_child, links, depth + 1)
    return [] if run.has_rest else run.teasers


def _units(node: LexborNode | None) -> Iterator[Unit]:
    inline: Unit = []
    while node is not None:
        if node.tag in BLOCKS or (node.is_element_node and node.css_first("div, p, h2, h3, li")):
            yield from filter(None, [inline, [node]])
            inline = []
        else:
            inline.append(node)
        node = node.next
    yield from filter(None, [inline])


def _read(unit: Sequence[LexborNode], links: DocumentLinks) -> tuple[list[str], dict[Target, str]]:
    """Returns its lines with a mark for each link to a document, and the links' first labels."""
    parts: list[str] = []
    found: dict[Target, str] = {}
    pending: list[LexborNode | None] = list(reversed(unit))  # None ends a line
    while pending:
        if (node := pending.pop()) is None:
            parts.append("\1")
        elif (tag := node.tag) == "-text":
            parts.append(node.text_content or "")
        elif tag == "a" and (target := links.target(node)) is not None:
            label = squeeze(node.text(separator=" "))
            if len(label) > LONGEST_TEASER:  # a link that was never closed
                parts.append(label)
            elif label:
                found.setdefault(target, label)
                parts.append(_LINK)
        elif tag not in _UNREAD:
            if tag in BLOCKS:
                parts.append("\1")
                pending.append(None)
            elif tag in _SET_APART and "".join(parts[-2:]).rstrip().endswith(_LINK):
                parts.append("|")
            pending += reversed(list(node.iter(include_text=True)))
    lines = map(squeeze, "".join(parts).split("\1"))
    return [line for line in lines if re.search(r"[\w\0]", line)], found
