"""The title, text, canonical URL and named fields of an HTML document."""

import re

from selectolax.lexbor import LexborNode

from crawler.reading.block_pages import asks_to_sign_in, is_challenge
from crawler.reading.consent import asks_to_accept_terms
from crawler.reading.data import strings
from crawler.reading.documents.fields import field_name, fields_of
from crawler.reading.documents.main_text import main_text
from crawler.reading.documents.values import MAX_TITLE, DocumentSelectors, DocumentText
from crawler.reading.file_links import files_of_page, selected_files
from crawler.reading.html import Page, attribute, host_of, squeeze, visible_text
from crawler.reading.inline_markup import clarify
from crawler.reading.menus import drop_menus
from crawler.reading.page_regions import in_margin
from crawler.reading.part_links import WantedLinks, part_links
from crawler.reading.selectors import label_in, split_attribute

_SEPARATOR = re.compile(r" (?:[-|–—·•»«/]|::) |[｜_]|: ")
_STRONG_SEPARATOR = re.compile(r" (?:[|·•»«]|::) |｜")


def prepare(page: Page, selectors: DocumentSelectors) -> bool:
    """Makes a page ready to be read. Returns whether it had a part that the user drops."""
    matches = page.select(selectors.drop) if selectors.drop else []
    dropped = [node for node in matches if node.tag not in ("html", "head", "body")]
    for node in reversed(dropped):  # inner ones first, while they still exist
        node.decompose()
    clarify(page.body)
    return bool(dropped)


def read_web_page(
    page: Page, media_type: str, selectors: DocumentSelectors, wanted: WantedLinks | None = None
) -> DocumentText:
    unmatched = [selectors.drop] if not prepare(page, selectors) and selectors.drop else []
    canonical = page.head.css_first('link[rel~="canonical" i][href]')
    given = list(filter(None, [selectors.title, selectors.text, *selectors.fields.values()]))
    found = {css: _selected(page, css) for css in given if not label_in(css)}
    files = selected_files(page, selectors.attachments) if selectors.attachments else ()
    links = part_links(page, wanted) if wanted else ()
    drop_menus(page)
    headings = _headings(page, "h1")
    text = "\n".join(found.get(selectors.text or "", ())) or main_text(page)
    fields = fields_of(page, text)
    for css in given:
        if label := label_in(css):
            found[css] = list(strings(fields.get(field_name(label))))
    for name, css in selectors.fields.items():
        if values := found[css]:
            fields[name] = values[0] if len(values) == 1 else values
    titles = found.get(selectors.title or "")
    return DocumentText(
        title=titles[0] if titles else _title(page, headings),
        heading=headings[0] if len(headings) == 1 else "",
        text=text,
        media_type=media_type,
        canonical=page.absolute(attribute(canonical, "href")) if canonical else None,
        links=links,
        fields=fields,
        files=files_of_page(page, text) if selectors.attachments is None else files,
        is_challenge=is_challenge(page),
        asks_to_sign_in=asks_to_sign_in(page),
        asks_to_accept_terms=asks_to_accept_terms(page),
        unmatched=(*unmatched, *(css for css, values in found.items() if not values)),
    )


def _selected(page: Page, selector: str) -> list[str]:
    css, name = split_attribute(selector)
    values = (attribute(node, name) if name else _value(node) for node in page.select(css))
    return list(filter(None, values))


def _value(node: LexborNode) -> str:
    return attribute(node, "content") if node.tag == "meta" else visible_text(node)


def _headings(page: Page, tag: str) -> list[str]:
    nodes = (node for node in page.tree.tags(tag)[:5] if not _is_logo(page, node))
    return [text for node in nodes if (text := squeeze(visible_text(node)))]


def _title(page: Page, main_headings: list[str]) -> str:
    """The part of `<title>` that the page repeats as a heading, else that less the site's name."""
    if cited := _meta(page, '[name="citation_title"], [name="dc.title" i]'):
        return cited
    title = (page.title or _meta(page, '[property="og:title"]'))[:MAX_TITLE]
    site = _meta(page, '[property="og:site_name"]')
    headings = main_headings + _headings(page, "h2")
    shown = [text for text in headings if text != site and _is_part(text, title or text)]
    if shown:
        return max(shown, key=title.startswith)
    return _less_site_name(title, site, page.url)


def _less_site_name(title: str, site: str, url: str) -> str:
    names = {_letters(site), *map(_letters, host_of(url).split(".")[:-1])} - {""}
    cuts = list(_SEPARATOR.finditer(title))
    if cuts and _letters(title[cuts[-1].end() :].partition(".")[0]) in names:
        return title[: cuts[-1].start()]
    if cuts and _letters(title[: cuts[0].start()].partition(".")[0]) in names:
        return title[cuts[0].end() :]
    return _STRONG_SEPARATOR.split(title)[0]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _is_part(text: str, title: str) -> bool:
    before, found, after = title.partition(text)
    starts = not before or bool(_SEPARATOR.search(before[-4:]))
    return bool(found) and starts and (not after or bool(_SEPARATOR.match(after)))


def _is_logo(page: Page, heading: LexborNode) -> bool:
    """Many sites set their own name as a heading, in the banner or as a link to the home page."""
    link = heading.css_first("a[href]") or heading.parent
    if link is not None and link.tag == "a":
        return page.absolute(attribute(link, "href")) == page.absolute("/")
    return in_margin(heading)


def _meta(page: Page, css: str) -> str:
    node = page.head.css_first(f"meta:is({css})")
    return squeeze(attribute(node, "content")) if node else ""
