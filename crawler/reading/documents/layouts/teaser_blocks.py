"""Learns where a site's pages have teasers of other documents."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from itertools import pairwise
from statistics import mean

from selectolax.lexbor import LexborNode

from crawler.phrases.documents import REFERENCES
from crawler.reading.documents.layouts.compared import (
    FEW,
    MOST,
    ComparedPage,
    PageComparison,
    block_of,
)
from crawler.reading.documents.layouts.layout import Block, opening_of
from crawler.reading.documents.layouts.link_shapes import NUMBERED, DocumentLinks
from crawler.reading.documents.layouts.teasers import TeaserRun, run_at
from crawler.reading.html import ancestors, squeeze
from crawler.reading.listing import is_cut_short
from crawler.reading.terms import split_words

LEVELS = 8  # of elements round a link, within which its block begins; a shop's cards take 5
LINKS_TRIED = 30  # at each end of a page
CAPTION_LETTERS = 25  # beside a link, as in a date and a name: more may be somebody's words
SUMMARY = 200  # characters that a teaser may always have, where teasers have any beside their links
FULLEST_BOX = 10  # teasers with no picture or summary; themes show three to ten
TITLE_WORDS = 4  # fewer may be the name of a person or a subject

Start = tuple[str, str | None]  # CSS, and the digest of the opening words
Found = list[tuple[ComparedPage, TeaserRun]]


class TeaserLearner:
    """A place holds teasers if it does so wherever it occurs. `titles` are of known documents."""

    def __init__(
        self, compared: PageComparison, shapes: Sequence[str], titles: Sequence[str]
    ) -> None:
        self._compared = compared
        self._links = {each: DocumentLinks(each.page, shapes) for each in compared.pages}
        self._titles = [words for title in titles if (words := tuple(split_words(title)))]
        self._known = set(self._titles)
        self._are_numbered = all(NUMBERED in s or NUMBERED.replace("/?", "&") in s for s in shapes)
        self._shapes = shapes
        self._runs: dict[tuple[int, bool], TeaserRun | None] = {}
        self._own_links: set[int] = set()  # in the documents' own lists, by `mem_id`

    def blocks(self) -> Iterator[Block]:
        """Yields each block of teasers, the largest first, and removes it from the pages."""
        compared, pages, sizes = self._compared, Counter[Start](), Counter[Start]()
        labelled: dict[Start, list[TeaserRun]] = defaultdict(list)
        for each in compared.pages:
            starts = list(self._starts(each))
            pages.update({start for start, _ in starts})
            for start, run in starts:
                labelled[start] += [run] * bool(run.teasers and _label_of(run))
                sizes[start] += sum(len("".join(node.text().split())) for node in run.nodes)
        tried = [start for start, times in pages.items() if times >= compared.few]
        for start in tried:
            if start[1] and (runs := labelled[start]) and _are_own_lists(runs):
                self._own_links.update(*(_inside(run, "a") for run in runs))
        # Of equals, the one that is named most exactly and most simply.
        for start in sorted(tried, key=lambda s: (-sizes[s], s[1] is None, len(s[0]), s[0])):
            if found := self._teasers_at(*start):
                longest = max(run.characters for _, run in found)
                block = Block(*start, longest and max(SUMMARY, 2 * longest))
                compared.remove(block, self._shapes)
                self._runs.clear()
                yield block

    def _run(self, each: ComparedPage, node: LexborNode, opening: str | None) -> TeaserRun | None:
        if (key := (node.mem_id, bool(opening))) not in self._runs:
            self._runs[key] = run_at(node, self._links[each], bool(opening))
        return self._runs[key]

    def _starts(self, each: ComparedPage) -> Iterator[tuple[Start, TeaserRun]]:
        """Yields each way to name the elements at which a run of teasers begins."""
        compared, links, seen = self._compared, self._links[each], set[int]()
        anchors = [a for a in each.page.body.css("a") if links.target(a) not in (None, links.own)]
        for anchor in anchors[:LINKS_TRIED] + anchors[-LINKS_TRIED:]:
            for node in (anchor, *ancestors(anchor, LEVELS)):
                if node.mem_id in seen:
                    break
                seen.add(node.mem_id)
                heading = _element_before(node)
                if heading and (run := self._run(each, heading, "any")) and run.is_headed:
                    yield (compared.place(heading), opening_of(heading)), run
                if node.mem_id != anchor.mem_id and (run := self._run(each, node, None)):
                    yield (compared.place(node), opening_of(node)), run
                    yield (compared.place(node), None), run
                    yield from (((css, None), run) for css in compared.numbered_places(node))

    def _teasers_at(self, css: str, opening: str | None) -> Found:
        """Returns the runs that begin so, or nothing if they may be the documents' own."""
        compared, found, others = self._compared, Found(), 0
        for each in compared.pages:
            for node in Block(css, opening, 0).starts_on(each.page):
                if run := self._run(each, node, opening):
                    found += [(each, run)] * bool(run.teasers)
                else:
                    others += bool(node.text().strip())
        pages = len({each for each, _ in found})
        if pages < compared.few or len(found) < MOST * (len(found) + others):
            return []
        if any(self._own_links & _inside(run, "a") for _, run in found):
            return []
        # With no heading, a link among the paragraphs is the author's, unless every page has one.
        is_set_apart = all(run.is_headed for _, run in found) or not (
            opening or ":nth" in css or others or any(self._is_among_prose(*f) for f in found)
        )
        if not (is_set_apart or pages >= compared.most):
            return []
        is_about_others = self._are_about_others(found)
        return found if is_about_others and not any(_is_a_fact(*f) for f in found[:FEW]) else []

    def _is_among_prose(self, each: ComparedPage, run: TeaserRun) -> bool:
        """Returns whether it is a plain list or paragraph, beside the document's own."""
        node = run.nodes[0]
        if node.attributes.keys() & {"class", "id"}:
            return False
        siblings = {other.mem_id for other in node.parent.iter()} if node.parent else set()
        own = (block_of(n) for n in each.main if not n.is_links)
        return any(n.tag == "p" and n.mem_id in siblings - {node.mem_id} for n in own)

    def _are_about_others(self, found: Found) -> bool:
        """Links to authors and subjects may have a document's shape, and head a reply."""
        every = [(t, t.target == self._links[each].own) for each, run in found for t in run.teasers]
        teasers = [teaser for teaser, is_own in every if not is_own]
        if not teasers or sum(is_own and bool(t.beside) for t, is_own in every) > len(found) / 2:
            return False
        labels = {tuple(split_words(teaser.label)) for teaser in teasers}
        is_known = len(labels & self._known) >= max(2, len(labels) / 50)
        ends = [any(is_cut_short(line) for line in teaser.beside) for teaser in teasers]
        are_cut = mean(ends) >= 1 / 3 or mean(is_cut_short(t.label) for t in teasers) >= 1 / 3
        uses = Counter(line for teaser in teasers for line in set(teaser.beside))
        own = ["".join(n for n in t.beside if uses[n] < self._compared.few) for t in teasers]
        if all(len(run.teasers) == 1 for _, run in found) and any(own) and not are_cut:
            return False  # one link and a few words may be the document's own byline
        if is_known or are_cut:
            return True
        words = mean(map(len, labels))
        usual = mean(map(len, self._titles)) if self._titles else TITLE_WORDS
        are_titles = words >= usual / 2 and (self._are_numbered or words >= TITLE_WORDS)
        has_words = mean(any(map(str.isalpha, label)) for label in labels) >= MOST
        letters = mean(len(re.findall(r"[^\W\d]", text)) for text in own)
        return are_titles and has_words and letters <= CAPTION_LETTERS


def _are_own_lists(runs: list[TeaserRun]) -> bool:
    """Returns whether the lists under one label are such as a record's cited documents.

    They are if the label says that they are cited, amended or replaced, or if they are plain links
    and are long or vary in length. A site fills its boxes of teasers to one length, but for one
    that grows from page to page.
    """
    if REFERENCES.search(_label_of(runs[0])):
        return True
    lists = [{teaser.target for teaser in run.teasers} for run in runs]
    lengths = list(map(len, lists))
    is_carried_on = sum(len(one & other) for one, other in pairwise(lists)) >= sum(lengths) / 3
    has_cards = any(
        run.characters > 2 * CAPTION_LETTERS or _inside(run, "img, button") for run in runs
    )
    is_full = max(lengths) <= FULLEST_BOX and lengths.count(max(lengths)) >= len(lengths) / 2
    return not (is_full or is_carried_on or has_cards)


def _label_of(run: TeaserRun) -> str:
    """Returns its heading, or the words before its first link."""
    return squeeze(run.nodes[0].text(separator=" ")).partition(run.teasers[0].label)[0]


def _inside(run: TeaserRun, css: str) -> set[int]:
    return {each.mem_id for node in run.nodes if node.is_element_node for each in node.css(css)}


def _is_a_fact(each: ComparedPage, run: TeaserRun) -> bool:
    """Returns whether it is one labelled value beside another, such as "Replaces" in a table."""
    inside = {node.mem_id for node in run.nodes}
    places = [at for at, line in enumerate(each.lines) if _is_within(line.start, inside)]
    if not places or run.characters > 2 * CAPTION_LETTERS:
        return False
    names = [each.facts.get(line.start.mem_id) for line in each.lines]
    if not (own := {names[at] for at in places} - {None}):
        return False
    near = each.lines[max(0, places[0] - 2) : places[-1] + 2]
    box = {node.mem_id for node in ancestors(run.nodes[0], 3)}
    return any(
        each.facts.get(line.start.mem_id) not in (None, *own) and _is_within(line.start, box)
        for line in near
        if block_of(line).css_first("a[href]") is None
    )


def _is_within(node: LexborNode, elements: Set[int]) -> bool:
    return any(each.mem_id in elements for each in (node, *ancestors(node)))


def _element_before(node: LexborNode) -> LexborNode | None:
    before = node.prev
    while before is not None and not (before.is_element_node and before.text().strip()):
        before = before.prev
    return before
