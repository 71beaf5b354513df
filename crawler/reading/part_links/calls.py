"""Finds what a page's scripts may load for its record."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from crawler.reading.html import attribute
from crawler.reading.part_links.hindrances import judged_link
from crawler.reading.part_links.page import DIGITS, MOST_LINKS, PageOfRecord, leads_on
from crawler.reading.script_calls import NAME, calls_in
from crawler.source import LinkShape, PartLink

MOST_SCRIPTS = 2  # a site's own come after its libraries
LOADED = "[data-url], [data-href], :is(div, section, p, span)[data-src]"
_UNFILLED = ":is(main, article) :is(div, section, p):is([id], [data-id]):empty"


def calls(on: PageOfRecord) -> Iterator[tuple[LexborNode, PartLink]]:
    page, record = on.page, on.record
    found = [(node, on.url_of(node)) for node in page.body.css(LOADED)[:MOST_LINKS]]
    for node in page.tree.css("script:not([src])"):
        hrefs = (call.replace(NAME, record.name) for call in calls_in(node.text()))
        found += ((node, on.on_site(href)) for href in hrefs)
    for node in page.body.css(_UNFILLED)[:MOST_SCRIPTS]:
        hrefs = (call.replace(NAME, _name_in(on, node)) for call in on.wanted.calls)
        found += ((node, on.on_site(href)) for href in hrefs)
    for node, url in found:
        if not url or on.is_here(url) or leads_on(link := record.address(url)):
            continue
        is_own = record.is_named_in(link)
        if not record.is_another_record(link) and (is_own or DIGITS.search(link.words)):
            kind = record.kind_of(link) if is_own else link.shape
            call = judged_link(on, node, url, link, kind, LinkShape.CALL, is_own, label="")
            yield node, call


def _name_in(on: PageOfRecord, node: LexborNode) -> str:
    """Returns what an element gives its script to ask for, or else the record's name."""
    given = (value for name, value in node.attributes.items() if name.startswith("data-"))
    return next((each for each in given if each and each.isdecimal()), on.record.name)


def scripts(on: PageOfRecord) -> Iterator[tuple[LexborNode, PartLink]]:
    """Yields the page's last script files, if its content has an element left to fill."""
    unfilled = [] if on.wanted.has_account else on.page.body.css(_UNFILLED)
    names = " ".join(dict.fromkeys(name for node in unfilled[:10] for name in _names_of(node)))
    for node in on.page.tree.css("script[src]")[-MOST_SCRIPTS:] if names else ():
        if url := on.on_site(attribute(node, "src")):
            kind = f"script {url.partition('?')[0][-80:]}"
            yield node, PartLink(url, kind, names[:200], LinkShape.SCRIPT, is_own=False)


def _names_of(node: LexborNode) -> Iterator[str]:
    """Yields what a script may find the element by."""
    yield from f"{attribute(node, 'id')} {attribute(node, 'class')}".split()
    yield from (name for name in node.attributes if name.startswith("data-"))
