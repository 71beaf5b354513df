"""Tells whether a link looks like a tab, a file or the pager's next page."""

import re
from collections import Counter

from selectolax.lexbor import LexborNode

from crawler.phrases.documents import DOWNLOAD, FULL_TEXT
from crawler.reading.file_links import label_of
from crawler.reading.file_types import TEXTS, extension, file_name
from crawler.reading.html import ancestors, markup_names, squeeze
from crawler.reading.link_kinds import ParsedLink
from crawler.reading.pagers import patterns
from crawler.reading.pagers.clicks import Clickable
from crawler.reading.pagers.numbers import follows_current, page_number
from crawler.reading.part_links.page import DIGITS, PageOfRecord, is_in_sentence
from crawler.source import LinkShape

MOST_TABS, LONGEST_TAB = 15, 50  # in a row, and the characters of one
_CURRENT = ".active, .current, .selected, [aria-current], [aria-selected=true]"
_TAB_NAME = re.compile(r"\b(?:tabs?|tablist|tabbed|tabnav|pills|reiter|onglets?)\b")
_FILE_SAID = re.compile(r"(?i)\b(?:pdf|docx?|epub|rtf|odt)\b|\d ?(?:[km]i?[bo]|[км]б)\b")


def shape_of(on: PageOfRecord, node: LexborNode) -> LinkShape:
    if is_tab(on, node):
        return LinkShape.TAB
    row = next((each for each in ancestors(node, 3) if each.tag in ("tr", "li")), node)
    beside = row.text(separator=" ") if len(row.css("a")) == 1 else ""
    is_file = "download" in node.attributes or says_file(label_of(node))
    return LinkShape.FILE if is_file or _FILE_SAID.search(beside[:300]) else LinkShape.OTHER


def is_tab(on: PageOfRecord, node: LexborNode) -> bool:
    """Whether it is called one, or is in a row of the record's links with a current one."""
    around = list(ancestors(node, 3))
    row = next((each for each in around[:2] if len(list(each.iter())) > 1), None)
    # A row of actions may be styled as tabs, so an account needs one of them to be current.
    is_styled = any(_TAB_NAME.search(markup_names(each)) for each in (node, *around))
    if is_styled and (not on.wanted.has_account or (row and row.css_first(_CURRENT))):
        return True
    if row is None or len(items := list(row.iter())) > MOST_TABS:
        return False
    if any(len(squeeze(item.text())) > LONGEST_TAB for item in items) or is_in_sentence(node):
        return False
    if row.tag in ("tr", "dl") or items[0].text().rstrip().endswith(":"):
        return False  # a label and its value
    urls = [on.url_of(link) if (link := item.css_first("a[href]")) else None for item in items]
    named = (on.record.is_named_in(on.record.address(url)) for url in urls if url)
    if not (is_styled or all(named)):
        return False
    # A list of actions may have an item that is no link too. An account needs more.
    has_plain_item = urls.count(None) == 1 and (is_styled or not on.wanted.has_account)
    return has_plain_item or any(url and on.is_here(url) for url in urls)


def adds_a_number(on: PageOfRecord, link: ParsedLink) -> bool:
    numbers = (Counter(DIGITS.findall(each.words)) for each in (link, on.here))
    return bool(next(numbers) - next(numbers))


def turns_page(on: PageOfRecord, node: LexborNode, url: str = "") -> bool:
    click = Clickable(node, label_of(node).lower())
    if number := page_number(click.text):
        return follows_current(on.page, node, number) or _counts_on(on, number, url)
    bare = patterns.DECORATION.sub("", click.text)
    if click.is_rel_next or patterns.NEXT.fullmatch(bare) or patterns.ARROW.fullmatch(click.text):
        return True
    names = (patterns.NEXT_NAME, patterns.RIGHT_NAME)
    return not bare and any(each.search(click.names) for each in names)


def _counts_on(on: PageOfRecord, number: int, url: str) -> bool:
    """Whether the address has the label's number, where this page's has the one before."""
    if not url or (on.wanted.has_account and not patterns.PAGE_IN_PATH.search(url)):
        return False
    first = Counter(DIGITS.findall(on.record.own.words))
    links = on.here, on.record.address(url)
    here, there = (Counter(DIGITS.findall(each.words)) - first for each in links)
    return str(number) in there and (str(number - 1) in here if here else number == 2)


def says_file(words: str) -> bool:
    is_named = extension(file_name(words)) in TEXTS
    return is_named or any(each.search(words) for each in (DOWNLOAD, FULL_TEXT, _FILE_SAID))
