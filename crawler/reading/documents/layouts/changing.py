"""Learns the values on a site's pages that change while the document stays the same."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from crawler.reading.documents.layouts.compared import ComparedPage, PageComparison, block_of
from crawler.reading.documents.layouts.layout import Block, opening_of
from crawler.reading.html import Line, Page, ancestors, attribute, squeeze, text_lines
from crawler.reading.stable_text import stable_text
from crawler.reading.terms import split_words

LONGEST_PASSING = 400  # characters, as of a quotation or an advertisement
LINES_TRIED = 20
LONGEST_CARD = 200  # characters about an author
_COUNT = re.compile(r"([^\W\d][^:：\d\n]{1,30}?)(?:[:：]\s*|\n)(?!(?:19|20)\d\d$)\d[\d,.]*$", re.M)


def passing_block(compared: PageComparison) -> Block | None:
    """Returns an element that differs between two fetches, on each page that has had two."""
    twice = [(each, each.again) for each in compared.pages if each.again]
    changed = [_changed_lines(each, again) for each, again in twice]
    if len(twice) < 2 or not all(changed):
        return None
    counts = compared.line_counts()
    for (each, _), lines in zip(twice, changed, strict=True):
        steady = [n.text for n in each.main if n.start.mem_id not in lines and counts[n.text] == 1]
        if len(steady) < 2:  # beside its title, the whole document differs
            return None
    for line in islice(changed[0].values(), LINES_TRIED):
        node = block_of(line)
        longest = min(LONGEST_PASSING, max(100, 3 * len(squeeze(node.text()))))
        tried = [
            Block(compared.place(node), name, longest, False) for name in (opening_of(node), None)
        ]
        tried += [Block(css, None, longest, False) for css in compared.numbered_places(node)]
        for block in tried:
            if _is_passing(block, compared, twice, changed):
                return block
    return None


def _changed_lines(each: ComparedPage, again: Page) -> dict[int, Line]:
    later = {stable_text(line.text) for line in text_lines(again.body, lambda node: False)}
    return {n.start.mem_id: n for n in each.lines if stable_text(n.text) not in later}


def _is_passing(
    block: Block,
    compared: PageComparison,
    twice: list[tuple[ComparedPage, Page]],
    changed: list[dict[int, Line]],
) -> bool:
    """Returns whether it selects only what changed, and no word that is a document's own."""
    lasting = []
    for (each, again), lines in zip(twice, changed, strict=True):
        nodes, later = block.starts_on(each.page), block.starts_on(again)
        inside = [n for node in nodes for n in text_lines(node, lambda node: False)]
        if not inside or not later or any(n.start.mem_id not in lines for n in inside):
            return False
        before, after = (set(split_words(" ".join(map(_text, n)))) for n in (nodes, later))
        lasting.append(before & after if 2 * len(before & after) > len(before) else set())
    usual = len(block.starts_on(twice[0][0].page))
    found = [block.starts_on(each.page) for each in compared.pages]
    is_everywhere = sum(len(nodes) == usual for nodes in found) >= compared.most
    are_short = all(len(_text(node)) <= LONGEST_PASSING for nodes in found for node in nodes)
    own = {word for word in set.union(*lasting) - set.intersection(*lasting) if word.isalpha()}
    return is_everywhere and are_short and not own and max(map(len, found)) == usual


def _text(node: LexborNode) -> str:
    return squeeze(node.text(separator=" "))


def authors_counts(compared: PageComparison) -> list[str]:
    """Returns the labels of numbers, such as "Posts", that depend only on the link above them."""
    values: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for each in compared.pages:
        for link, card in _cards(each):
            for count in _COUNT.finditer(card):
                values[count[1].strip()][link].append(count[0])
    return sorted(
        label
        for label, by_link in values.items()
        if all(len(set(said)) == 1 for said in by_link.values())
        if len({said[0] for said in by_link.values() if len(said) > 1}) > 1
        if sum(len(said) - 1 for said in by_link.values()) > compared.few
    )


def _cards(each: ComparedPage) -> Iterator[tuple[str, str]]:
    """Yields each line that is only a link, with the text of the small box that it opens."""
    for line in (line for line in each.main if line.is_links):
        anchor = next((node for node in ancestors(line.start, 4) if node.tag == "a"), None)
        box = None
        for node in ancestors(anchor, 4) if anchor else ():
            if len(text := _text(node)) > LONGEST_CARD or not text.startswith(line.text):
                break
            box = node
        if anchor and box:
            lines = text_lines(box, lambda node: False)
            yield attribute(anchor, "href"), "\n".join(inner.text for inner in lines)
