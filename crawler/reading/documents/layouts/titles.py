"""Learns where a site's pages have their titles, and what of `<title>` is the site's name."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import mean

from crawler.reading.documents.layouts.compared import (
    MOST,
    ComparedPage,
    PageComparison,
    element_of,
)
from crawler.reading.documents.layouts.layout import TitleRules
from crawler.reading.documents.page_titles import (
    SEPARATOR,
    tag_title,
    title_and_heading,
    title_element,
)
from crawler.reading.documents.values import MAX_TITLE
from crawler.reading.listing import is_cut_short
from crawler.reading.terms import split_words

DISTINCT = 0.6  # of the titles that name documents; replies and editions share theirs
AFFIXES = 20
_HEADINGS = ("h1", "h2", "h3", "h4")

Place = tuple[str, int]  # CSS, and an index among its elements


def learn_titles(compared: PageComparison, earlier: TitleRules) -> TitleRules:
    """Returns rules whose place holds the pages' own titles, or else the words of their hits."""
    pages, hits = compared.pages, [each.sample.title for each in compared.pages]
    prefixes, suffixes = _affixes(compared, has_hits=_are_telling(hits))
    rules = TitleRules(
        prefixes=_longest_first([*prefixes, *earlier.prefixes]),
        suffixes=_longest_first([*suffixes, *earlier.suffixes]),
    )
    guesses = [title_and_heading(each.page, rules)[0] for each in pages]
    if _are_telling(guesses):
        for wanted in (guesses, hits) if _are_telling(hits) else (guesses,):
            placed = _placed(compared, wanted, replace(rules, is_in_tag=True), wanted is guesses)
            if placed:
                return placed
        return rules
    hits_say_more = _are_telling(hits) or (_are_distinct(hits) and not _are_distinct(guesses))
    if hits_say_more and (placed := _placed(compared, hits, rules, is_exact=False)):
        return placed
    kept = replace(earlier, prefixes=rules.prefixes, suffixes=rules.suffixes)
    if kept.css and _are_distinct([title_and_heading(each.page, kept)[0] for each in pages]):
        return kept  # the documents have been renamed since their hits
    if _are_telling(hits):
        return replace(rules, is_only_in_hit=True)
    counts = compared.line_counts()
    headings = [_first_own_heading(each, counts) for each in pages]
    return (_are_telling(headings) and _placed(compared, headings, rules, True)) or kept


def _are_distinct(titles: Sequence[str]) -> bool:
    return len(set(titles) - {""}) >= max(2, DISTINCT * len(titles))


def _are_telling(titles: Sequence[str]) -> bool:
    """Returns whether they differ in words, and not only as "Support #329" and "Bug #12" do."""
    return _are_distinct([" ".join(filter(str.isalpha, split_words(each))) for each in titles])


def _first_own_heading(each: ComparedPage, counts: Counter[str]) -> str:
    """For documents with no hit. One that is only a common word and a number does not count."""
    common = {w for text, pages in counts.items() if pages > 1 for w in split_words(text)}
    in_tag = set(split_words(tag_title(each.page)))
    for line in each.main:
        node, words = element_of(line), set(filter(str.isalpha, split_words(line.text)))
        is_own = counts[line.text] == 1 and words - in_tag and (words - common or len(words) > 1)
        if is_own and node is not None and node.tag in _HEADINGS:
            return line.text
    return ""


def _affixes(compared: PageComparison, has_hits: bool) -> tuple[list[str], list[str]]:
    """Returns the starts and the ends that titles share, and that neither hit nor page shows."""
    tags = {tag_title(each.page): each for each in compared.pages}
    found: dict[tuple[str, bool], list[tuple[str, bool, bool]]] = defaultdict(list)
    for tag, each in tags.items():
        cuts = list(SEPARATOR.finditer(tag))
        edges = [0, *(at for cut in cuts for at in cut.span()), len(tag)]
        for number, cut in enumerate(cuts):
            across = tag[edges[2 * number] : edges[2 * number + 3]]
            signs = across in each.sample.title, any(across in line.text for line in each.main)
            found[tag[: cut.end()], True].append((tag[cut.end() :], *signs))
            found[tag[cut.start() :], False].append((tag[: cut.start()], *signs))
    prefixes, suffixes = list[str](), list[str]()
    for (affix, is_prefix), uses in found.items():
        rests, in_hits, shown = zip(*uses, strict=True)
        if len(uses) < max(2, min(compared.few, len(tags))):
            continue
        is_in_hits, is_shown = has_hits and mean(in_hits) > 0.5, mean(shown) > 0.5
        if len(uses) < MOST * len(tags):
            is_sites = has_hits and not is_in_hits and not is_shown
        elif is_in_hits:
            is_sites = not is_shown and _are_telling(rests)
        else:
            is_sites = has_hits or not is_shown
        if is_sites and (not is_prefix or _are_telling(rests)):
            (prefixes if is_prefix else suffixes).append(affix)
    return prefixes, suffixes


def _longest_first(affixes: list[str]) -> tuple[str, ...]:
    return tuple(sorted(list(dict.fromkeys(affixes))[:AFFIXES], key=lambda a: (-len(a), a)))


def _placed(
    compared: PageComparison, wanted: list[str], rules: TitleRules, is_exact: bool
) -> TitleRules | None:
    """Returns the rules with the place that best holds what is wanted, on page after page."""
    uses = Counter(word for title in wanted for word in set(split_words(title)))
    shared = {word for word, times in uses.items() if times > max(1, len(wanted) / 2)}
    scores: dict[Place, list[tuple[float, ...]]] = defaultdict(list)
    for each, title in zip(compared.pages, wanted, strict=True):
        for place, score in _places_of(compared, each, title, shared, is_exact):
            scores[place].append(score)

    def rank(place: Place) -> list[float]:
        return [round(sum(each) / len(wanted), 1) for each in zip(*scores[place], strict=True)]

    enough = max(2, DISTINCT * len(wanted))
    for place in sorted((p for p in scores if len(scores[p]) >= enough), key=rank, reverse=True):
        placed = replace(rules, css=place[0], index=place[1])
        found = sum(title_element(each.page, placed) is not None for each in compared.pages)
        # Where another element stands in the place, only `<title>` can show that.
        is_safe = rules.is_in_tag or len(scores[place]) >= MOST * found
        if rank(place)[0] >= 0.5 and found >= enough and is_safe:
            return placed
    return None


def _places_of(
    compared: PageComparison, each: ComparedPage, title: str, shared: set[str], is_exact: bool
) -> Iterator[tuple[Place, tuple[float, ...]]]:
    """Yields each line that is the title or a part of it, with its share of the telling words."""
    words = split_words(title)
    said, start = f" {' '.join(words)} ", f" {' '.join(words[:-1])} "
    own = set(filter(str.isalpha, words)) - shared or set(words)
    for line in each.lines if words else ():
        if len(line.text) > MAX_TITLE or (is_exact and line.text != title):
            continue
        shown = f" {' '.join(split_words(line.text))} "
        is_whole = is_cut_short(title) and len(words) > 2 and shown.startswith(start)
        if not (is_whole or shown in said) or (node := element_of(line)) is None:
            continue
        css = compared.place(node)
        numbers = [other.mem_id for other in each.page.tree.css(css)]
        if node.mem_id in numbers:
            telling = 1 if is_whole else len(own.intersection(shown.split())) / len(own)
            size = min(1, len(shown) / len(said))
            score = telling, size, node.tag in _HEADINGS, not line.is_links
            yield (css, numbers.index(node.mem_id)), score
