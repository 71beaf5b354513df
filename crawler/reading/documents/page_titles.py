"""Finds a web page's title: in its learned place, or else in `<title>` and the headings."""

import re

from selectolax.lexbor import LexborNode

from crawler.reading.documents.layouts.layout import TitleRules
from crawler.reading.documents.values import MAX_TITLE
from crawler.reading.html import Page, attribute, host_of, squeeze, visible_text
from crawler.reading.page_regions import in_margin

SEPARATOR = re.compile(r" (?:[-|–—·•»«/]|::) |[｜_]|: ")
_STRONG_SEPARATOR = re.compile(r" (?:[|·•»«]|::) |｜")
_START = 30  # characters of a title that `<title>` has even if it is cut


def title_and_heading(page: Page, rules: TitleRules) -> tuple[str, str]:
    """Returns its title, and its main heading where it has just one."""
    if node := title_element(page, rules):
        return (title := squeeze(visible_text(node))), title
    headings = _headings(page, "h1")
    return _guess(page, headings, rules), headings[0] if len(headings) == 1 else ""


def title_element(page: Page, rules: TitleRules) -> LexborNode | None:
    """Returns the element in the learned place, unless `<title>` shows that to be another."""
    nodes = page.tree.css(rules.css)[rules.index : rules.index + 1] if rules.css else []
    text = squeeze(visible_text(nodes[0])) if nodes else ""
    is_right = not rules.is_in_tag or text[:_START] in tag_title(page)
    return nodes[0] if 0 < len(text) <= MAX_TITLE and is_right else None


def tag_title(page: Page) -> str:
    return (page.title or _meta(page, '[property="og:title"]'))[:MAX_TITLE]


def less_affixes(title: str, rules: TitleRules) -> str:
    """Returns a title without the site's name."""
    suffix = next((each for each in rules.suffixes if title.endswith(each)), "")
    title = title.removesuffix(suffix) or title
    prefix = next((each for each in rules.prefixes if title.startswith(each)), "")
    return title.removeprefix(prefix) or title


def _guess(page: Page, main_headings: list[str], rules: TitleRules) -> str:
    """The part of `<title>` that the page repeats as a heading, else that less the site's name."""
    if cited := _meta(page, '[name="citation_title"], [name="dc.title" i]'):
        return cited
    title = less_affixes(whole := tag_title(page), rules)
    site = _meta(page, '[property="og:site_name"]')
    headings = main_headings + _headings(page, "h2")
    shown = [text for text in headings if text != site and _is_part(text, title or text)]
    if shown:
        return max(shown, key=title.startswith)
    return _less_site_name(title, site, page.url) if title == whole else title


def _headings(page: Page, tag: str) -> list[str]:
    nodes = (node for node in page.tree.tags(tag)[:5] if not _is_logo(page, node))
    return [text for node in nodes if (text := squeeze(visible_text(node)))]


def _less_site_name(title: str, site: str, url: str) -> str:
    names = {_letters(site), *map(_letters, host_of(url).split(".")[:-1])} - {""}
    cuts = list(SEPARATOR.finditer(title))
    if cuts and _letters(title[cuts[-1].end() :].partition(".")[0]) in names:
        return title[: cuts[-1].start()]
    if cuts and _letters(title[: cuts[0].start()].partition(".")[0]) in names:
        return title[cuts[0].end() :]
    return _STRONG_SEPARATOR.split(title)[0]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _is_part(text: str, title: str) -> bool:
    before, found, after = title.partition(text)
    starts = not before or bool(SEPARATOR.search(before[-4:]))
    return bool(found) and starts and (not after or bool(SEPARATOR.match(after)))


def _is_logo(page: Page, heading: LexborNode) -> bool:
    """Many sites set their own name as a heading, in the banner or as a link to the home page."""
    link = heading.css_first("a[href]") or heading.parent
    if link is not None and link.tag == "a":
        return page.absolute(attribute(link, "href")) == page.absolute("/")
    return in_margin(heading)


def _meta(page: Page, css: str) -> str:
    node = page.head.css_first(f"meta:is({css})")
    return squeeze(attribute(node, "content")) if node else ""
