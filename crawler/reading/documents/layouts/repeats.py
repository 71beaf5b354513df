"""Learns which lines a site repeats on the pages of different documents."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median

from selectolax.lexbor import LexborNode

from crawler.reading.documents.layouts.compared import MOST, ComparedPage, PageComparison, block_of
from crawler.reading.documents.layouts.layout import DocumentLayout, Repeat, digest
from crawler.reading.html import BLOCKS, Line, ancestors, attribute, squeeze
from crawler.reading.paywalls import offers_the_rest
from crawler.reading.terms import split_words

SENTENCE_WORDS, MENU_LINES = 5, 3  # less may be a fact that the documents share
MANY = 6  # documents, which do not all share a sentence of their own
MUCH_SHORTER = 0.6  # of the other pages' own text, as behind a paywall
REMEMBERED = 300  # digests of each kind; a tip of the day adds one with each refresh
# Documents that were imported together share their "Added by Ann on 1/2/2020".
_DAY = re.compile(r"(?<!\d)\d\d?\D\D{0,12}(?:19|20)\d\d(?!\d)|(?:19|20)\d\d\D\d\d?\D\d")
_LABELS = ("h1", "h2", "h3", "h4", "h5", "h6", "th", "dt", "caption", "legend")


@dataclass(eq=False)
class _Seen:
    """One line on one page."""

    owner: ComparedPage
    line: Line
    path: list[LexborNode]  # the elements round it, from the outermost
    place: str  # of its block
    is_outside: bool = False  # of the element that holds the document's own lines
    is_at_edge: bool = False  # before or after them all, where that element is the whole page
    in_menu: bool = False
    in_frame: bool = False  # its part of the page has links or a form

    @property
    def field(self) -> str | None:
        return self.owner.facts.get(self.line.start.mem_id)

    @property
    def is_sentence(self) -> bool:
        return len(split_words(self.line.text)) >= SENTENCE_WORDS


class RepeatLearner:
    """Outside the documents' own element, a line that a few pages share is the site's.

    Within it, only a sentence, a menu or a button is, and only if every page has it.
    """

    def __init__(self, compared: PageComparison, earlier: DocumentLayout) -> None:
        self._compared, self._earlier = compared, earlier
        self._counts = compared.line_counts()
        self._seen = {
            each: [
                _Seen(each, n, list(ancestors(n.start, 200))[::-1], compared.place(block_of(n)))
                for n in each.lines
            ]
            for each in compared.pages
        }
        self._matches = {r: list(self._elements_of(r)) for r in earlier.repeats}
        known = {node.mem_id for nodes in self._matches.values() for node in nodes}
        self._known = {
            seen.line.text
            for page in self._seen.values()
            for seen in page
            if digest(seen.line.text) in earlier.lines or any(n.mem_id in known for n in seen.path)
        }
        self._own = {each: self._own_lines(each) for each in compared.pages}
        self._own_places: dict[str, set[ComparedPage]] = defaultdict(set)
        for each, own in self._own.items():
            for seen in own:
                self._own_places[seen.place].add(each)
        self._further_places: set[str] = set()  # of own lines beyond the usual element: replies
        self._has_text = False  # whether any page has more of its own than its title
        self._shared: list[str] = []
        self.loose_facts: list[str] = []  # the site's labelled values that have no element

    def layout(self, titles: dict[ComparedPage, str]) -> DocumentLayout:
        """Returns the earlier layout, with what these pages add and less what they refute."""
        compared, earlier = self._compared, self._earlier
        roots = Counter(self._mark_outsides(titles))
        if not roots:
            return earlier
        by_text: dict[str, list[_Seen]] = defaultdict(list)
        for page in self._seen.values():
            self._mark_menus(page)
            for seen in page:
                by_text[seen.line.text] += [seen] * self._is_common(seen.line.text)
        left_out = {s.line.start.mem_id for same in by_text.values() for s in self._sites(same)}
        whole = {each: self._whole_elements(each, left_out) for each in compared.pages}
        repeats, lines = self._repeats(whole, left_out)
        gone = {number for page in whole.values() for number in page}
        held = [r for r, nodes in self._matches.items() if all(n.mem_id in gone for n in nodes)]
        held = [replace(r, is_everywhere=False) for r in held]
        latest = {(each.css, each.digest): each for each in [*held, *repeats]}
        kept = {digest(t) for t, same in by_text.items() if same and not _all_in(same, left_out)}
        return replace(
            earlier,
            text=roots.most_common(1)[0][0],
            repeats=tuple(latest.values())[-REMEMBERED:],
            lines=_latest([n for n in earlier.lines if n not in kept], lines),
            own_lines=_latest(earlier.own_lines, self._shared),
            own_places=_latest(earlier.own_places, list(self._own_places)),
        )

    def _elements_of(self, repeat: Repeat) -> Iterator[LexborNode]:
        nodes = (node for each in self._seen for node in each.page.tree.css(repeat.css))
        return (node for node in nodes if digest(node.text()) == repeat.digest)

    def _is_common(self, text: str) -> bool:
        return self._counts[text] >= self._compared.few or text in self._known

    def _own_lines(self, each: ComparedPage) -> list[_Seen]:
        main = {line.start.mem_id for line in each.main if not line.is_links}
        return [
            seen
            for seen in self._seen[each]
            if seen.line.start.mem_id in main or (seen.field and not seen.line.is_links)
            if not self._is_common(seen.line.text)
        ]

    def _mark_outsides(self, titles: dict[ComparedPage, str]) -> Iterator[str]:
        """Yields the place of each page's own element, which is as wide as on most other pages."""
        anchors: dict[ComparedPage, list[_Seen]] = {}
        for each, own in self._own.items():
            title, page = titles[each], self._seen[each]
            text = [seen for seen in own if not (title and seen.line.text.endswith(title))]
            before = page[: page.index(text[0])] if text else page
            heading = [seen for seen in before if seen.line.text == title][-1:]
            anchors |= {each: heading + text} if heading or text else {}
            self._has_text |= bool(text)
        depths = {each: _shared_depth(own) for each, own in anchors.items()}
        usual = sorted(depths.values())[int((1 - MOST) * len(depths))] if depths else 0
        for each, own in anchors.items():
            if depths[each] < usual <= len(own[0].path):
                first = own[0].path[usual - 1].mem_id
                further = (s for s in own if all(node.mem_id != first for node in s.path))
                self._further_places.update(seen.place for seen in further)
            around = own[0].path[: min(usual, depths[each])]
            marked = [at for at, node in enumerate(around) if node.tag in ("main", "article")]
            around, page = around[: marked[0] + 1] if marked else around, self._seen[each]
            numbers = {node.mem_id for node in around}
            for seen in page:
                seen.is_outside = not numbers.issubset(node.mem_id for node in seen.path)
                branch = next((n for n in seen.path if n.mem_id not in numbers), seen.line.start)
                seen.in_frame = seen.is_outside and _is_frame(branch)
            if not (marked or any(seen.is_outside for seen in page)):
                links = [s for s in page if s.line.is_links and not self._is_common(s.line.text)]
                last = max(map(page.index, [own[-1], *links[-1:]]))
                for seen in page[: page.index(own[0])] + page[last + 1 :]:
                    seen.is_outside = seen.is_at_edge = not seen.field
            yield self._compared.place(around[-1]) if around else "body"

    def _mark_menus(self, page: list[_Seen]) -> None:
        """A list of links that pages share, where the page's own entry may be no link."""
        boxes: dict[int, list[_Seen]] = defaultdict(list)
        for seen in page:
            block = block_of(seen.line)
            around = block.parent if block.tag in ("li", "td") and block.parent else block
            boxes[around.mem_id].append(seen)
        for box in boxes.values():
            links = [seen for seen in box if seen.line.is_links]
            is_shared = all(self._is_common(s.line.text) and not s.field for s in box)
            has_button = any(self._is_button(seen.line) for seen in links) if is_shared else False
            if is_shared and len(links) >= len(box) - 1 and (has_button or len(box) >= MENU_LINES):
                for seen in box:
                    seen.in_menu = True

    def _is_button(self, line: Line) -> bool:
        """Returns whether a link has the same label on most pages, and another address on each."""
        if not line.is_links or self._counts[line.text] < max(2, len(self._seen) / 2):
            return False
        same = [n for each in self._seen for n in each.lines if n.text == line.text]
        anchors = (next((a for a in ancestors(n.start, 4) if a.tag == "a"), None) for n in same)
        return len({attribute(a, "href") for a in anchors if a}) >= self._counts[line.text]

    def _sites(self, same: list[_Seen]) -> list[_Seen]:
        """Returns those of the lines with one text that are the site's."""
        if not same or offers_the_rest(same[0].line.text):
            return []
        by_place: dict[str, list[_Seen]] = defaultdict(list)
        for seen in same:
            by_place[seen.place].append(seen)
        return [seen for there in by_place.values() if self._is_sites(there) for seen in there]

    def _is_sites(self, same: list[_Seen]) -> bool:
        """Judges the lines with one text and one place."""
        first, owners = same[0], {seen.owner for seen in same}
        if first.line.text not in self._known:
            # Such as an error message, in the place where the documents had their text.
            replaces_text = first.place in self._earlier.own_places and owners.isdisjoint(
                self._own_places.get(first.place, ())
            )
            if replaces_text or len(owners) < self._compared.few:
                return False
        if len(owners) < len(self._seen) and self._marks_short_pages(owners):
            return False
        if sum(seen.is_outside for seen in same) >= MOST * len(same):
            return self._is_sites_outside(first, owners)
        if first.field or not self._has_text:
            return False
        tag = block_of(first.line).tag
        if self._is_button(first.line) or (first.in_menu and len(owners) == len(self._seen)):
            return tag != "th"
        is_plain = first.is_sentence and tag not in _LABELS and not _DAY.search(first.line.text)
        return is_plain and not any(map(self._is_amid_text, same)) and self._is_added(first, owners)

    def _is_sites_outside(self, first: _Seen, owners: set[ComparedPage]) -> bool:
        is_usual = len(owners) >= self._compared.most
        if name := first.field:
            values = {each.fields[name] for each in self._seen if name in each.fields}
            is_number = not any(map(str.isalpha, min(values)))
            return is_usual and len(values) == 1 and (first.in_frame or is_number)
        if len(owners) == len(self._seen):
            return True
        if first.place in (self._own_places if first.is_at_edge else self._further_places):
            return False
        if first.is_sentence or first.in_menu or block_of(first.line).tag in _LABELS:
            return True
        others = (seen for each in self._seen.keys() - owners for seen in self._seen[each])
        has_other_values = any(
            seen.place == first.place and self._counts[seen.line.text] < len(owners)
            for seen in others
        )
        return (is_usual or first.line.text in self._known) and not has_other_values

    def _is_amid_text(self, seen: _Seen) -> bool:
        """Returns whether it stands between the document's own paragraphs, or is a section."""
        page, own = self._seen[seen.owner], self._own[seen.owner]
        at, is_inset = page.index(seen), block_of(seen.line).tag in ("li", "blockquote")
        before = next((s for s in page[at::-1] if s.place != seen.place or s in own), seen).line
        if block_of(before).tag in _LABELS and self._is_common(before.text):
            return True
        alike = [each for each in own if is_inset or each.place == seen.place]
        return bool(alike) and page.index(alike[0]) < at < page.index(alike[-1])

    def _is_added(self, first: _Seen, owners: set[ComparedPage]) -> bool:
        """Returns whether the site adds this sentence to every text.

        One in a place of its own may also begin to appear only as the crawl goes on.
        """
        pages, earlier, text = self._compared.pages, self._earlier, first.line.text
        is_among_own = first.place in self._own_places
        if owners != set(pages if is_among_own else pages[-len(owners) :]):
            self._shared.append(digest(text))
            return False
        is_an_edit = is_among_own and earlier.pages >= MANY  # of texts that did not have it
        is_enough = text in self._known or (len(owners) >= MANY and not is_an_edit)
        return is_enough and digest(text) not in earlier.own_lines

    def _marks_short_pages(self, owners: set[ComparedPage]) -> bool:
        """Such a line is the sign by which a harvest tells a cut text, so it must stay."""
        sizes = {each: sum(len(s.line.text) for s in own) for each, own in self._own.items()}
        marked = [size for each, size in sizes.items() if each in owners]
        others = [size for each, size in sizes.items() if each not in owners]
        return len(marked) > 1 and max(marked) < MUCH_SHORTER * median(others)

    def _whole_elements(self, each: ComparedPage, left_out: set[int]) -> set[int]:
        """Returns the elements of which every line is left out."""
        kept, others = set[int](), set[int]()
        for seen in self._seen[each]:
            is_left_out = seen.line.start.mem_id in left_out
            (others if is_left_out else kept).update(node.mem_id for node in seen.path)
        return others - kept

    def _repeats(
        self, whole: dict[ComparedPage, set[int]], left_out: set[int]
    ) -> tuple[list[Repeat], list[str]]:
        """Returns the largest elements that pages share, and the lines that are in none."""
        compared, named = self._compared, dict[int, tuple[str, str]]()
        owners: dict[tuple[str, str], set[ComparedPage]] = defaultdict(set)
        choices = []
        for each, page in self._seen.items():
            for seen in (seen for seen in page if seen.line.start.mem_id in left_out):
                nodes = [
                    node
                    for node in seen.path
                    if node.mem_id in whole[each]
                    if node.tag in BLOCKS or squeeze(node.text()) == seen.line.text
                ]
                for node in (node for node in nodes if node.mem_id not in named):
                    named[node.mem_id] = compared.place(node), digest(node.text())
                    owners[named[node.mem_id]].add(each)
                choices.append((seen.line.text, [named[node.mem_id] for node in nodes]))
        repeats, lines = {}, []
        for text, names in choices:
            name = max(names, key=lambda name: len(owners[name]), default=None)
            if name and len(owners[name]) >= compared.few:
                repeats[name] = Repeat(*name, owners[name].issuperset(compared.pages[-MANY:]))
            elif len(split_words(text)) >= SENTENCE_WORDS:
                lines.append(digest(text))
            else:
                self.loose_facts.append(text)
        return list(repeats.values()), lines


def _shared_depth(lines: list[_Seen]) -> int:
    """Returns how many elements are round them all. A single paragraph does not count."""
    shared = set.intersection(*({node.mem_id for node in seen.path} for seen in lines))
    block = block_of(lines[0].line).mem_id
    if len(lines) > 1:
        return len(shared)
    return next((at for at, node in enumerate(lines[0].path) if node.mem_id == block), 0)


def _is_frame(node: LexborNode) -> bool:
    is_element = node.is_element_node
    return is_element and node.css_first("a[href], form, header, footer") is not None


def _all_in(same: list[_Seen], left_out: set[int]) -> bool:
    return all(seen.line.start.mem_id in left_out for seen in same)


def _latest(earlier: Sequence[str], new: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*earlier, *new]))[-REMEMBERED:]
