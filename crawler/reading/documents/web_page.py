"""The title, text, canonical URL and named fields of an HTML document."""

from selectolax.lexbor import LexborNode

from crawler.reading.block_pages import asks_to_sign_in, is_challenge
from crawler.reading.consent import asks_to_accept_terms
from crawler.reading.data import strings
from crawler.reading.documents.fields import field_name, fields_of
from crawler.reading.documents.layouts.layout import DocumentLayout
from crawler.reading.documents.layouts.matching import (
    less_counts,
    less_repeated_lines,
    remove_changing_parts,
    repeated_parts,
)
from crawler.reading.documents.main_text import main_lines
from crawler.reading.documents.page_titles import title_and_heading
from crawler.reading.documents.values import DocumentSelectors, DocumentText
from crawler.reading.file_links import files_of_page, selected_files
from crawler.reading.html import Page, attribute, squeeze, visible_text
from crawler.reading.inline_markup import clarify
from crawler.reading.menus import LONG_MENU, drop_menus
from crawler.reading.part_links.finding import part_links
from crawler.reading.part_links.page import WantedLinks
from crawler.reading.selectors import label_in, split_attribute
from crawler.source import LeftOut


def prepare(page: Page, selectors: DocumentSelectors, keeps_menus: bool = True) -> bool:
    """Makes a page ready to be read. Returns whether it had a part that the user drops."""
    matches = page.select(selectors.drop) if selectors.drop else []
    dropped = [node for node in matches if node.tag not in ("html", "head", "body")]
    for node in reversed(dropped):  # inner ones first, while they still exist
        node.decompose()
    if not keeps_menus:  # they go later anyway, and may be most of the work for `clarify`
        drop_menus(page, LONG_MENU)
    clarify(page.body)
    return bool(dropped)


def read_web_page(
    page: Page,
    media_type: str,
    selectors: DocumentSelectors,
    wanted: WantedLinks | None,
    layout: DocumentLayout,
) -> DocumentText:
    given = list(filter(None, [selectors.title, selectors.text, *selectors.fields.values()]))
    may_select_a_menu = bool(given or selectors.attachments or (wanted and wanted.chosen))
    has_dropped = prepare(page, selectors, keeps_menus=may_select_a_menu)
    unmatched = [selectors.drop] if selectors.drop and not has_dropped else []
    canonical = page.head.css_first('link[rel~="canonical" i][href]')
    found = {css: _selected(page, css) for css in given if not label_in(css)}
    files = selected_files(page, selectors.attachments) if selectors.attachments else ()
    links = part_links(page, wanted) if wanted else ()
    drop_menus(page)
    # Now, since a short document with nothing round it may look like a page that bars the way.
    obstacles = is_challenge(page), asks_to_sign_in(page), asks_to_accept_terms(page)
    changing = "".join(node.text() for node in remove_changing_parts(page, layout))
    title, heading = title_and_heading(page, layout.title)
    repeated, lacks_usual_part = repeated_parts(page, layout)
    text, lines = "\n".join(found.get(selectors.text or "", ())), list[str]()
    if not text:
        own = main_lines(page, repeated.keys(), layout.text)
        text, lines = less_repeated_lines("\n".join(line.text for line in own), layout)
    if selectors.attachments is None:  # a button's label repeats, and its file is the page's own
        files = files_of_page(page, text)
    left_out = "\n".join([changing, *(node.text() for node in repeated.values()), *lines])
    for node in repeated.values():
        node.decompose(recursive=False)
    fields = less_counts(fields_of(page, text), layout)
    for css in given:
        if label := label_in(css):
            found[css] = list(strings(fields.get(field_name(label))))
    for name, css in selectors.fields.items():
        if values := found[css]:
            fields[name] = values[0] if len(values) == 1 else values
    titles = found.get(selectors.title or "")
    return DocumentText(
        title=titles[0] if titles else title,
        heading=heading,
        text=text,
        media_type=media_type,
        canonical=page.absolute(attribute(canonical, "href")) if canonical else None,
        links=links,
        fields=fields,
        files=files,
        is_challenge=obstacles[0],
        asks_to_sign_in=obstacles[1],
        asks_to_accept_terms=obstacles[2],
        unmatched=(*unmatched, *(css for css, values in found.items() if not values)),
        left_out=LeftOut(left_out, len(squeeze(changing)), lacks_usual_part),
    )


def _selected(page: Page, selector: str) -> list[str]:
    css, name = split_attribute(selector)
    values = (attribute(node, name) if name else _value(node) for node in page.select(css))
    return list(filter(None, values))


def _value(node: LexborNode) -> str:
    return attribute(node, "content") if node.tag == "meta" else visible_text(node)
