"""Whether a page says that its query found nothing."""

import re

from crawler.phrases.results import IF, NOTHING_FOUND
from crawler.reading.html import Page, ancestors, attribute
from crawler.reading.page_regions import in_entry

MAX_LINE = 300  # a longer line is prose

_HIDING_CLASS = re.compile(r"(?:^|\s)(?:hidden|hide|d-none|is-hidden)(?:\s|$)")
# Questions and half-answers that stand on pages which do have hits.
_NOT_FINAL = re.compile(r"\?$|no (?:page )?(?:title|text) match")


def denies_matches(page: Page) -> bool:
    for line in page.lines:
        if len(line.text) > MAX_LINE or line.is_links:
            continue
        found = NOTHING_FOUND.search(line.text)
        if not found or in_entry(line.start):
            continue
        so_far = found.string[: found.end() + 1]
        if IF.search(so_far) or _NOT_FINAL.search(so_far):
            continue
        classes = (attribute(node, "class") for node in ancestors(line.start, 4))
        if not any(map(_HIDING_CLASS.search, classes)):
            return True
    return False
