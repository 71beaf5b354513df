"""Finds the buttons that may lead to more of a page's record, and which are safe."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import urlencode

from selectolax.lexbor import LexborNode

from crawler.phrases.access import ACCEPTS
from crawler.phrases.documents import NOT_THE_CONTENT
from crawler.phrases.forms import GET, SHOW
from crawler.reading.file_links import is_same_site
from crawler.reading.file_types import extension, file_name
from crawler.reading.forms.markup import Control, FormMarkup
from crawler.reading.forms.purposes import means_change
from crawler.reading.html import attribute, name_words
from crawler.reading.page_regions import in_margin
from crawler.reading.part_links.hindrances import (
    FORM_TO_FILL,
    MAY_CHANGE,
    SIGNED_IN,
    UNCLEAR_FORM,
    says_change,
)
from crawler.reading.part_links.page import DIGITS, MOST_LINKS, PageOfRecord
from crawler.reading.part_links.shapes import is_tab, says_file, turns_page
from crawler.source import LinkShape, PartLink

BUTTONS = (
    "form :is(button, input[type=submit i], input[type=image i]), button[form], "
    'a[href*="PostBack"], [onclick*="PostBack"]'
)


def buttons(on: PageOfRecord) -> Iterator[tuple[LexborNode, PartLink]]:
    forms = on.page.tree.tags("form")
    nodes = on.page.tree.css(BUTTONS)[:MOST_LINKS] if forms else []
    due = {node.mem_id for node in nodes if _kind_of_button(node) not in on.wanted.passed}
    pressed: Counter[str] = Counter()
    for form in on.forms if due else ():
        for control in form.controls:
            if control.node.mem_id in due and control.can_be_pressed:
                yield control.node, _tested_button(on, form, control, pressed)


def _tested_button(
    on: PageOfRecord, form: FormMarkup, control: Control, pressed: Counter[str]
) -> PartLink:
    link, node = link_of_button(on, form, control, pressed), control.node
    names = f"{control.own_name} {name_words(control.event[1]) if control.event else ''}"
    said = f"{control.caption} {names}"
    if form.wraps_page and "page" in names.split() and turns_page(on, node):
        link = replace(link, kind=f"pages {link.kind}", shape=LinkShape.PAGE)
    elif says_file(said):
        link = replace(link, shape=LinkShape.FILE)
    elif is_tab(on, node):
        link = replace(link, shape=LinkShape.TAB)
    caption = "" if file_name(control.caption) else control.caption
    action = name_words(attribute(node, "formaction"))
    purpose = action if form.wraps_page else f"{action} {form.purpose}"
    # A register's or an order's file may be downloaded, though both words may name errands.
    is_errand = link.shape is not LinkShape.FILE and means_change(purpose)
    is_unfilled, hindrance = _has_more_to_fill_in(form), None
    if is_errand or says_change(f"{caption} {names} {purpose}"):
        hindrance = MAY_CHANGE
    elif link.shape not in (LinkShape.PAGE, LinkShape.FILE) and not _says_show(said):
        hindrance = UNCLEAR_FORM
    elif is_unfilled:
        hindrance = FORM_TO_FILL
    elif on.wanted.has_account and link.shape is LinkShape.OTHER:
        hindrance = SIGNED_IN
    elif link.request and not is_same_site(link.request.url, on.page.url):
        hindrance = "it sends a form to another site"
    is_aside = NOT_THE_CONTENT.search(f"{said} {purpose}")
    is_own = not is_unfilled or (_names_record(on, form) and not is_aside)
    return replace(link, hindrance=hindrance, is_own=is_own and not in_margin(node))


def _names_record(on: PageOfRecord, form: FormMarkup) -> bool:
    """Whether it is about this record, unlike a search or an offer on every page."""
    values = (attribute(each.node, "value") for each in form.of_kind("hidden"))
    action = on.page.absolute(attribute(form.node, "action") or "/") or on.origin
    sent = f"{action}{'&' if '?' in action else '?'}{urlencode([('', v[:200]) for v in values])}"
    return form.wraps_page or on.record.is_named_in(on.record.address(sent))


def link_of_button(
    on: PageOfRecord, form: FormMarkup, control: Control, pressed: Counter[str]
) -> PartLink:
    """What a form posts has no address, so it gets the record's, with the button's name."""
    request = form.read(control).submit({})
    name = " ".join(control.event) if control.event else control.name or control.caption
    pressed[name] += 1
    name = f"{name.strip()} {pressed[name]}".removesuffix(" 1")
    record = on.page.url.partition("#")[0]
    url = f"{record}{'&' if '?' in record else '?'}{urlencode({'button': name})}"
    url = request.url if request.method == "GET" else url
    return PartLink(url, _kind_of_button(control.node), control.caption, request=request)


def _says_show(words: str) -> bool:
    return bool(SHOW.search(words) or GET.search(words))


def _kind_of_button(node: LexborNode) -> str:
    """Returns its name less any numbers, which count the rows of a grid."""
    control = Control(node, "button", attribute(node, "name"), False)
    if event := control.event:
        name = event[0]
    else:
        name = control.name or extension(file_name(caption := control.caption)) or caption
    return f"button {DIGITS.sub('', name)[-80:]}"


def _has_more_to_fill_in(form: FormMarkup) -> bool:
    """A form round the whole page has the site's search box too, which may stay empty."""
    if any(each.accepts_terms or each.kind in ("password", "file") for each in form.controls):
        return True
    if form.wraps_page:
        return False
    is_required = any("required" in each.node.attributes for each in form.of_kind("checkbox"))
    if is_required or ACCEPTS.search(form.node.text(separator=" ")):  # "By downloading, you agree"
        return True
    chosen = ("select", "radio", "checkbox")  # such as a file's format, which may stay as it is
    idle = ("hidden", "submit", "image", "button", *chosen)
    return any(each.kind not in idle for each in form.controls)
