"""A page of a record, with what is wanted of it and where its links lead."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from selectolax.lexbor import LexborNode

from crawler.messages import Request
from crawler.reading.file_links import is_same_site
from crawler.reading.forms.markup import FormMarkup, page_forms
from crawler.reading.html import Page, squeeze, web_url
from crawler.reading.link_kinds import ParsedLink, RecordAddress
from crawler.reading.pagers.clicks import Clicks

MOST_LINKS = 2000  # of one page
SENTENCE = 80  # characters beside a link, which then cites something
DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class WantedLinks:
    """Which of a page's links to report. It crosses to a parser process."""

    record: RecordAddress
    passed: frozenset[str] = frozenset()  # kinds that are known to lead to no part
    chosen: str | None = None  # the user's CSS, which replaces the search for them
    has_account: bool = False
    calls: tuple[str, ...] = ()  # that the site's script files make for a record


class PageOfRecord:
    def __init__(self, page: Page, wanted: WantedLinks) -> None:
        self.page, self.wanted, self.record = page, wanted, wanted.record
        self.here = wanted.record.address(page.url)
        self.origin = "/".join(page.url.split("/", 3)[:3]) + "/"

    @cached_property
    def forms(self) -> list[FormMarkup]:
        return page_forms(self.page)

    def url_of(self, node: LexborNode) -> str | None:
        given = node.attributes
        href = given.get("value" if node.tag == "option" else "href") or ""
        if not href or href[0] == "#":
            named = map(given.get, ("hx-get", "data-url", "data-href", "data-src"))
            href = next(filter(None, named), "")
        if not href and "location" in (given.get("onclick") or ""):
            clicked: Request | None = Clicks(self.page).request(node)
            href = clicked.url if clicked and clicked.method == "GET" else ""
        return self.on_site(href) if href else None

    def on_site(self, href: str) -> str | None:
        page = self.page
        if href.startswith("/") and href.isascii() and page.base_url.startswith(self.origin):
            return _from_root(self.origin, href)
        url = page.absolute(href)
        return url.partition("#")[0] if url and is_same_site(url, page.url) else None

    def is_here(self, url: str) -> bool:
        return self.record.address(url).values in (self.here.values, self.record.own.values)


@lru_cache(maxsize=4096)  # a site repeats its links on every page
def _from_root(origin: str, href: str) -> str | None:
    url = web_url(origin, href)
    return url.partition("#")[0] if url and is_same_site(url, origin) else None


def leads_on(link: ParsedLink) -> bool:
    """Whether it carries another address, as a link to sign in, to share or to leave does."""
    return any(value.startswith(("/", "http:", "https:")) for _, value in link.values)


def is_in_sentence(node: LexborNode) -> bool:
    return node.parent is not None and len(squeeze(node.parent.text(deep=False))) > SENTENCE
