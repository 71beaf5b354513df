"""Finds on a page the title, the text, the fields and the links that were stored of it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import accumulate

from selectolax.lexbor import LexborNode

from crawler.preview.copies.outline import Outline
from crawler.preview.copies.values import MOST_CHARACTERS, WORD, Reading, letters
from crawler.reading.data import flattened, strings
from crawler.reading.html import Page, ancestors, attribute

HEADINGS = ("h1", "h2", "h3", "h4")
SURE_RUN = 3  # words in a row; a menu shares fewer with a text by chance
SURE_VALUE = 4  # letters; a shorter value is marked only after its label
VALUES_OF_A_FIELD = 20
_ADDRESSES = ("href", "src", "action", "formaction", "data")


@dataclass
class Marks:
    """Each is keyed by its node's `mem_id`."""

    kept: set[int] = field(default_factory=set)  # text nodes
    kinds: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    labels: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, node: int, kind: str, label: str) -> None:
        self.kinds[node].add(kind)
        self.labels[node] += [label] * (label not in self.labels[node])


def document_marks(
    page: Page, outline: Outline, reading: Reading, own: LexborNode | None = None
) -> Marks:
    """`own` is the one hit that the reading is of, on a page of hits."""
    marks = Marks(kept=kept_texts(outline, reading.text))
    first, last = outline.spans.get(own.mem_id, (0, 0)) if own else (0, len(outline.letters))
    inside = [n for n in outline.elements if first <= outline.spans[n.mem_id][0] < last]
    by_letters = defaultdict(list)
    for node in inside:
        by_letters[outline.letters_of(node)].append(node)
    kept_at = {outline.spans[node][0] for node in marks.kept}
    if (title := letters(reading.title)) and (found := by_letters.get(title)):
        best = max(found, key=lambda n: (n.tag in HEADINGS, outline.spans[n.mem_id][0] in kept_at))
        marks.add(best.mem_id, "title", "title")
    texts = [
        (node, span) for node in outline.texts if first <= (span := outline.spans[node])[0] < last
    ]
    for name, value in field_values(reading):
        places = [(n.mem_id, outline.spans[n.mem_id]) for n in reversed(by_letters.get(value, ()))]
        if (place := _place_of(outline, name, value, places, texts)) is not None:
            marks.add(place, "field", name)
    for node in outline.elements if reading.followed else ():
        if _leads_to(page, node, reading.followed):
            marks.add(node.mem_id, "followed", "followed")
    return marks


def field_values(reading: Reading) -> Iterator[tuple[str, str]]:
    """Yields each field's name with the letters of each of its values."""
    for name, value in flattened(reading.fields):
        said = filter(None, map(letters, strings(value)))
        yield from ((name, each) for each in list(said)[:VALUES_OF_A_FIELD])


def _place_of(
    outline: Outline,
    name: str,
    value: str,
    elements: list[tuple[int, tuple[int, int]]],
    texts: list[tuple[int, tuple[int, int]]],
) -> int | None:
    """Returns the element that is just this value, or else the text that ends with it."""
    label, said = letters(name).casefold(), outline.letters
    places = elements or [(n, span) for n, span in texts if said.endswith(value, *span)]
    for node, (_, end) in places:
        start = end - len(value)
        if said[max(0, start - len(label)) : start].casefold() == label:
            return node
    whole = (node for node, (start, end) in places if end - start == len(value))
    return next(whole, None) if len(value) >= SURE_VALUE or len(elements) == 1 else None


def _leads_to(page: Page, node: LexborNode, urls: Sequence[str]) -> bool:
    names = (name for name in node.attributes if name in _ADDRESSES or name.startswith("data-"))
    links = (link for name in names if (link := attribute(node, name).partition("#")[0]))
    return any(page.absolute(link) in urls for link in links)


def kept_texts(outline: Outline, stored: str) -> set[int]:
    """Returns the text nodes most of whose words are in the stored text, in the same order."""
    on_page = list(WORD.finditer(outline.text))
    lines = [WORD.findall(line) for line in stored[: 2 * MOST_CHARACTERS].split("\n")]
    words = [word for line in lines for word in line]
    runs = SequenceMatcher(None, [word[0] for word in on_page], words).get_matching_blocks()
    line_ends = {0, *accumulate(map(len, lines))}
    may_start = line_ends | {run.b + run.size for run in runs if run.size}
    may_end = line_ends | {run.b for run in runs}
    is_kept = [False] * len(on_page)
    for at, start, size in runs:
        if size >= SURE_RUN or (start in may_start and start + size in may_end):
            is_kept[at : at + size] = [True] * size
    starts, ends = [word.start() for word in on_page], [word.end() for word in on_page]
    kept, follows_kept = set(), False
    for node, text in outline.texts.items():
        start = outline.starts[node]
        if own := is_kept[bisect_left(ends, start + 1) : bisect_left(starts, start + len(text))]:
            follows_kept = 2 * sum(own) >= len(own)
        if follows_kept:  # a sign between words goes with the one before it
            kept.add(node)
    return kept


def hit_marks(outline: Outline, items: Sequence[LexborNode], hits: Sequence[Reading]) -> Marks:
    """Marks each hit and its title. `items` are what the selector of hits selects."""
    marks, shown, at = Marks(), [item for item in items if item.mem_id in outline.spans], 0
    titles: dict[int, str] = {}
    for title in (letters(hit.title) for hit in hits):
        holders = (n for n in range(at, len(shown)) if title in outline.letters_of(shown[n]))
        if (found := next(holders, None)) is not None:
            titles[shown[found].mem_id], at = title, found + 1
            marks.add(shown[found].mem_id, "hit", f"hit {len(titles)}")
    for node in outline.elements:
        hit = next((n.mem_id for n in (node, *ancestors(node)) if n.mem_id in titles), None)
        if hit is not None:
            marks.kept.update(child.mem_id for child in outline.children[node.mem_id])
            if node.mem_id != hit and titles[hit] and titles[hit] == outline.letters_of(node):
                marks.kinds[node.mem_id].add("title")
                titles[hit] = ""
    return marks
