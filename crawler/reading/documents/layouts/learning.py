"""Compares the pages of a site's documents. Pages go in, and a layout comes out."""

import re
from collections.abc import Sequence
from dataclasses import replace

from crawler.reading.documents.layouts.changing import authors_counts, passing_block
from crawler.reading.documents.layouts.compared import ComparedPage, PageComparison
from crawler.reading.documents.layouts.layout import DocumentLayout
from crawler.reading.documents.layouts.link_shapes import shapes_of
from crawler.reading.documents.layouts.matching import NUMBER
from crawler.reading.documents.layouts.repeats import RepeatLearner
from crawler.reading.documents.layouts.teaser_blocks import TeaserLearner
from crawler.reading.documents.layouts.titles import learn_titles
from crawler.reading.documents.page_titles import title_and_heading
from crawler.reading.documents.values import DocumentSelectors
from crawler.reading.documents.web_page import prepare, read_web_page
from crawler.reading.html import Page, parse_page
from crawler.reading.menus import drop_menus
from crawler.source import PageSample

MOST_BLOCKS = 40  # each costs a search of every page
MOST_SHAPES = 12  # a wiki's tree has one for each depth
_LABELLED_NUMBER = re.compile(rf"([^:：]{{2,40}})[:：] ?{NUMBER}")


def learn_layout(
    samples: Sequence[PageSample],
    selectors: DocumentSelectors,
    earlier: DocumentLayout,
    titles: Sequence[str],
) -> tuple[DocumentLayout, bool]:
    """Returns the layout after these pages, and whether it reads any of them in a new way.

    `samples` are in the order in which they came, and `titles` are of any known documents.
    """
    pages = [_compared(sample, selectors) for sample in samples]
    pages = list({tuple(line.text for line in each.main): each for each in pages}.values())
    if len(pages) < 2:
        return earlier, False
    learned = _learned(PageComparison(pages), earlier, titles)
    is_new = _rules(learned) != _rules(earlier) and any(
        _reading(sample, selectors, learned) != _reading(sample, selectors, earlier)
        for sample in reversed(samples)
    )
    if is_new or not earlier.pages:
        return learned, is_new
    # New rules might change pages that were not compared, and those would not be read again.
    latest = {(each.css, each.digest): each for each in learned.repeats}
    unsure = (replace(each, is_everywhere=False) for each in earlier.repeats)
    repeats = tuple(latest.get((each.css, each.digest), each) for each in unsure)
    known = replace(earlier, own_lines=learned.own_lines, own_places=learned.own_places)
    return replace(known, pages=learned.pages, repeats=repeats), False


def _learned(
    compared: PageComparison, earlier: DocumentLayout, titles: Sequence[str]
) -> DocumentLayout:
    pages = compared.pages
    shapes = [*earlier.link_shapes, *shapes_of(key for each in pages for key in each.sample.keys)]
    # The widest first, so that all links to one document have the same parts.
    shapes = sorted(set(shapes), key=lambda shape: (-shape.count("([^"), shape))[:MOST_SHAPES]
    known = [*titles, *(each.sample.title for each in pages)]
    for block in earlier.changing:
        compared.remove(block, shapes)
    blocks = [*earlier.changing, *TeaserLearner(compared, shapes, known).blocks()]
    while len(blocks) < MOST_BLOCKS and (passing := passing_block(compared)):
        compared.remove(passing, shapes)
        blocks.append(passing)
    layout = replace(earlier, link_shapes=tuple(shapes), changing=tuple(blocks[:MOST_BLOCKS]))
    rules = learn_titles(compared, earlier.title)
    repeats = RepeatLearner(compared, layout)
    layout = repeats.layout({each: title_and_heading(each.page, rules)[0] for each in pages})
    numbers = filter(None, map(_LABELLED_NUMBER.fullmatch, repeats.loose_facts))
    counts = {*earlier.counts, *authors_counts(compared), *(number[1] for number in numbers)}
    size = max(earlier.pages, len(pages))
    return replace(layout, pages=size, title=rules, counts=tuple(sorted(counts)))


def _compared(sample: PageSample, selectors: DocumentSelectors) -> ComparedPage:
    def parse(body: bytes) -> Page:
        prepare(page := parse_page(body, sample.content_type, sample.url), selectors)
        drop_menus(page)
        return page

    return ComparedPage(sample, parse(sample.body), parse(sample.again) if sample.again else None)


def _rules(layout: DocumentLayout) -> object:
    """Returns all that a reading depends on."""
    repeats = {(each.css, each.digest) for each in layout.repeats}
    changing = layout.changing and (layout.changing, layout.link_shapes)
    return layout.title, repeats, set(layout.lines), layout.counts, changing


def _reading(sample: PageSample, selectors: DocumentSelectors, layout: DocumentLayout) -> object:
    page = parse_page(sample.body, sample.content_type, sample.url)
    read = read_web_page(page, "text/html", selectors, None, layout)
    return read.title, read.text, read.fields, layout.title.is_only_in_hit
