"""Finds the links, buttons and calls of a page that may lead to more of its record.

Only trying one shows whether it does. This says what each looks like, and whether trying is safe.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import urlencode

from selectolax.lexbor import LexborNode

from crawler.messages import Request, Response
from crawler.phrases.documents import DOWNLOAD, FULL_TEXT
from crawler.phrases.forms import ACTION, CHANGE, SHOW
from crawler.reading.file_links import declared_files, is_about_others, is_same_site, label_of
from crawler.reading.file_types import TEXTS, extension, file_name
from crawler.reading.forms.markup import Control, FormMarkup, page_forms
from crawler.reading.forms.purposes import means_change
from crawler.reading.html import (
    Page,
    ancestors,
    attribute,
    markup_names,
    name_words,
    parse_page,
    squeeze,
)
from crawler.reading.link_kinds import ParsedLink, RecordAddress
from crawler.reading.menus import LONG_MENU, drop_menus
from crawler.reading.page_regions import in_margin
from crawler.reading.pagers import patterns
from crawler.reading.pagers.clicks import Clickable, Clicks
from crawler.reading.pagers.numbers import follows_current, page_number
from crawler.source import LinkShape, PartLink

MOST_LINKS = 2000  # of one page
MOST_TABS = 15
SENTENCE = 80  # characters beside a link, which then cites something
CALL_OPTIONS = 200  # characters after a call's address, where its method would stand

PASSED = "its kind has led to no part"  # it is reported only in case it is an export
MAY_CHANGE = "it may change something"
NOFOLLOW = "it is marked nofollow"
SIGNED_IN = "with an account, only tabs, pages and files are tried"
UNCLEAR_FORM = "it sends a form, and does not say that it shows or downloads"
FORM_TO_FILL = "its form has something to fill in or to accept"

_LINKS = 'a[href], link[rel~="next" i][href], button[onclick*="location"], [hx-get]'
_LOADED = "[data-url], [data-href], :is(div, section, p, span)[data-src]"
_BUTTONS = (
    "form :is(button, input[type=submit i], input[type=image i]), button[form], "
    'a[href*="PostBack"], [onclick*="PostBack"]'
)
_CALL = re.compile(
    r"""(?:\b(?:fetch|axios|get|getJSON|load|ajax)\(|\bopen\(\s*['"](?:GET|get)['"]\s*,|\burl\s*:)"""
    r"""\s*(['"`])([^'"`\s<>]{2,300})\1(\s*\+\s*[\w.$()]+(?:\s*\+\s*['"]([^'"\s]{1,80})['"])?)?"""
)
_OTHER_METHOD = re.compile(r"""(?i)(?:method|type)\W{1,5}(?:post|put|patch|delete)""")
_PLACEHOLDER = re.compile(r"\$\{[^}]*\}")
_GUARDED = re.compile(r"(?i)[?&][\w-]*(?:csrf|nonce|sesskey)[\w-]*=")
_TAB_NAME = re.compile(r"\b(?:tabs?|tablist|tabbed|tabnav|pills|reiter|onglets?)\b")
_FILE_SAID = re.compile(r"(?i)\b(?:pdf|docx?|epub|rtf|odt)\b|\d ?(?:[km]i?[bo]|[км]б)\b")
_COUNT = re.compile(r"\b[1-9]\d*\W*$")
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class WantedLinks:
    """Which of a page's links to report. It crosses to a parser process."""

    record: RecordAddress
    passed: frozenset[str] = frozenset()  # kinds that are known to lead to no part
    chosen: str | None = None  # the user's CSS, which replaces the search for them
    has_account: bool = False


def part_links(page: Page, wanted: WantedLinks) -> tuple[PartLink, ...]:
    """Returns each once. Call it before the page's tabs and pager are removed from the tree."""
    links: dict[str, PartLink] = {}
    for _, link in part_nodes(page, wanted):
        links.setdefault(link.url, link)
    return tuple(links.values())


def part_nodes(page: Page, wanted: WantedLinks) -> Iterator[tuple[LexborNode, PartLink]]:
    """Yields the same with their elements. It may remove the site's long menus from the page."""
    finder = _Finder(page, wanted)
    if wanted.chosen:
        yield from finder.chosen(wanted.chosen)
        return
    drop_menus(page, LONG_MENU)
    for node, link in (*finder.links(), *finder.buttons(), *finder.calls()):
        if link.kind not in wanted.passed or link.hindrance == PASSED:
            yield node, link


def is_about_more(first: Response, other: Response, record: RecordAddress) -> bool:
    """Returns whether the other page lists more records than the first, or is a tool of the site.

    A wiki's history and its like ask robots neither to index nor to follow them.
    """
    pages = [parse_page(each.body, each.content_type, each.url) for each in (first, other)]
    is_tool = [_is_closed_to_robots(page) for page in pages]
    listed = [len(set(_listed_records(page, record))) for page in pages]
    return is_tool[1] > is_tool[0] or listed[1] > listed[0]


def _is_closed_to_robots(page: Page) -> bool:
    css = 'meta[name="robots" i][content*="noindex" i][content*="nofollow" i]'
    return page.head.css_first(css) is not None


def _listed_records(page: Page, record: RecordAddress) -> Iterator[str]:
    for node in page.body.css("a[href]")[:MOST_LINKS]:
        url = page.absolute(attribute(node, "href"))
        if url and record.is_like_a_hit(record.address(url)) and not _is_in_sentence(node):
            yield url


class _Finder:
    def __init__(self, page: Page, wanted: WantedLinks) -> None:
        self._page, self._wanted, self._record = page, wanted, wanted.record
        self._here = wanted.record.address(page.url)
        self._origin = "/".join(page.url.split("/", 3)[:3]) + "/"

    def chosen(self, css: str) -> Iterator[tuple[LexborNode, PartLink]]:
        controls = {c.node.mem_id: (f, c) for f in self._forms for c in f.controls if _presses(c)}
        pressed: Counter[str] = Counter()
        for around in self._page.select(css)[:MOST_LINKS]:
            # The selector may name the links, or what holds them.
            for node in around.css(f"{_LINKS}, {_LOADED}, {_BUTTONS}"):
                if node.mem_id in controls:
                    yield node, self._button(*controls[node.mem_id], pressed)
                elif (url := self._url_of(node)) and not self._is_here(url):
                    link = self._record.address(url)
                    is_own = self._record.is_named_in(link)
                    kind = self._record.kind_of(link) if is_own else link.shape
                    shape = LinkShape.FILE if file_name(url) else LinkShape.OTHER
                    yield node, PartLink(url, kind, label_of(node), shape, is_own)

    def links(self) -> Iterator[tuple[LexborNode, PartLink]]:
        record, passed = self._record, self._wanted.passed
        own: list[tuple[LexborNode, str, ParsedLink]] = []
        others, declared = [], declared_files(self._page)
        for node in self._page.tree.css(_LINKS)[:MOST_LINKS]:
            if not (url := self._url_of(node)):
                continue
            link = record.address(url)
            if record.is_named_in(link):
                # What a page declares to be its file is that, even with the same words.
                if (
                    link.values not in (self._here.values, record.own.values)
                    and url not in declared
                ):
                    own.append((node, url, link))
            elif link.shape not in passed and link.values and not record.is_another_record(link):
                others.append((node, url, link))
        yield from self._own_links(own)
        for node, url, link in others:
            is_aside = in_margin(node) or _is_in_sentence(node) or is_about_others(node)
            if not (is_aside or file_name(url) or _leads_on(link)):
                yield node, self._link(node, url, link, link.shape, self._shape_of(node), False)

    def _own_links(
        self, own: list[tuple[LexborNode, str, ParsedLink]]
    ) -> Iterator[tuple[LexborNode, PartLink]]:
        """Of a pager, only the link to the next page, since that page has the pager again."""
        record, pagers = self._record, set[str]()
        for node, url, link in own:
            if self._adds_a_number(link) and self._turns_page(node, url):
                if (pager := record.kind_of(link, keeps_digits=False)) not in pagers:
                    yield node, self._link(node, url, link, f"pages {pager}", LinkShape.PAGE)
                pagers.add(pager)
        for node, url, link in own:
            if (record.is_another_record(link) and not file_name(url)) or _leads_on(link):
                continue
            if pagers and record.kind_of(link, keeps_digits=False) in pagers:
                continue
            label = label_of(node)
            # "Documents (0)" is no evidence of what "Documents (2)" leads to.
            kind = record.kind_of(link) + " (n)" * bool(_COUNT.search(label))
            if kind in self._wanted.passed:
                yield node, PartLink(url, kind, label, hindrance=PASSED)
            elif page_number(label.lower()) is None:
                shape = LinkShape.FILE if file_name(url) else self._shape_of(node)
                yield node, self._link(node, url, link, kind, shape)

    def _link(
        self,
        node: LexborNode,
        url: str,
        link: ParsedLink,
        kind: str,
        shape: LinkShape,
        is_own: bool = True,
    ) -> PartLink:
        given, label = node.attributes, label_of(node)
        added = (
            f"{at} {value}" for at, value in link.values if (at, value) not in self._here.values
        )
        said = f"{name_words(*added)} {label if _is_caption(label, shape) else ''}"
        has_method = any(name.endswith(("-method", "-confirm")) for name in given)
        asks = "confirm(" in (given.get("onclick") or "")
        hindrance = None
        if has_method or asks or _GUARDED.search(url) or _says_change(said):
            hindrance = MAY_CHANGE
        elif "nofollow" in (given.get("rel") or "").lower():
            hindrance = NOFOLLOW
        elif self._wanted.has_account and shape in (LinkShape.OTHER, LinkShape.CALL):
            hindrance = SIGNED_IN
        return PartLink(url, kind, label, shape, is_own, hindrance)

    def _shape_of(self, node: LexborNode) -> LinkShape:
        if self._is_tab(node):
            return LinkShape.TAB
        row = next((each for each in ancestors(node, 3) if each.tag in ("tr", "li")), node)
        beside = row.text(separator=" ") if len(row.css("a")) == 1 else ""
        is_file = "download" in node.attributes or _says_file(label_of(node))
        return LinkShape.FILE if is_file or _FILE_SAID.search(beside[:300]) else LinkShape.OTHER

    def _is_tab(self, node: LexborNode) -> bool:
        """Whether it is called one, or is in a row of the record's links with a current one."""
        around = list(ancestors(node, 3))
        if any(_TAB_NAME.search(markup_names(each)) for each in (node, *around)):
            return True
        row = next((each for each in around[:2] if len(list(each.iter())) > 1), None)
        if row is None or len(items := list(row.iter())) > MOST_TABS or _is_in_sentence(node):
            return False
        if row.tag in ("tr", "dl") or items[0].text().rstrip().endswith(":"):
            return False  # a label and its value
        urls = [
            self._url_of(link) if (link := item.css_first("a[href]")) else None for item in items
        ]
        if not all(self._record.is_named_in(self._record.address(url)) for url in urls if url):
            return False
        # A list of actions may have an item that is no link too. An account needs more.
        has_plain_item = urls.count(None) == 1 and not self._wanted.has_account
        return has_plain_item or any(url and self._is_here(url) for url in urls)

    def _adds_a_number(self, link: ParsedLink) -> bool:
        numbers = (Counter(_DIGITS.findall(each.words)) for each in (link, self._here))
        return bool(next(numbers) - next(numbers))

    def _turns_page(self, node: LexborNode, url: str = "") -> bool:
        click = Clickable(node, label_of(node).lower())
        if number := page_number(click.text):
            here = patterns.PAGE_IN_PATH.search(self._page.url)
            following = (int(_DIGITS.findall(here[0])[0][:9]) if here else 1) + 1
            is_said = number == following and patterns.PAGE_IN_PATH.search(url)
            return bool(is_said) or follows_current(self._page, node, number)
        bare = patterns.DECORATION.sub("", click.text)
        if (
            click.is_rel_next
            or patterns.NEXT.fullmatch(bare)
            or patterns.ARROW.fullmatch(click.text)
        ):
            return True
        names = (patterns.NEXT_NAME, patterns.RIGHT_NAME)
        return not bare and any(each.search(click.names) for each in names)

    def buttons(self) -> Iterator[tuple[LexborNode, PartLink]]:
        nodes = self._page.tree.css(_BUTTONS)[:MOST_LINKS]
        due = {node.mem_id for node in nodes if _kind_of_button(node) not in self._wanted.passed}
        pressed: Counter[str] = Counter()
        for form in self._forms if due else ():
            for control in form.controls:
                if control.node.mem_id in due and _presses(control):
                    yield control.node, self._tested_button(form, control, pressed)

    def _tested_button(self, form: FormMarkup, control: Control, pressed: Counter[str]) -> PartLink:
        link, node = self._button(form, control, pressed), control.node
        names = f"{control.own_name} {name_words(control.event[1]) if control.event else ''}"
        said = f"{control.caption} {names}"
        if form.wraps_page and "page" in names.split() and self._turns_page(node):
            link = replace(link, kind=f"pages {link.kind}", shape=LinkShape.PAGE)
        elif _says_file(said):
            link = replace(link, shape=LinkShape.FILE)
        elif self._is_tab(node):
            link = replace(link, shape=LinkShape.TAB)
        caption = control.caption if _is_caption(control.caption, link.shape) else ""
        purpose = name_words(attribute(node, "formaction")) + (
            "" if form.wraps_page else form.purpose
        )
        hindrance = None
        if _says_change(f"{caption} {names}") or means_change(purpose):
            hindrance = MAY_CHANGE
        elif link.shape not in (LinkShape.PAGE, LinkShape.FILE) and not SHOW.search(said):
            hindrance = UNCLEAR_FORM
        elif _has_more_to_fill_in(form):
            hindrance = FORM_TO_FILL
        elif self._wanted.has_account and link.shape is LinkShape.OTHER:
            hindrance = SIGNED_IN
        elif link.request and not is_same_site(link.request.url, self._page.url):
            hindrance = "it sends a form to another site"
        is_own = link.shape is not LinkShape.OTHER or hindrance is None
        return replace(link, hindrance=hindrance, is_own=is_own and not in_margin(node))

    def _button(self, form: FormMarkup, control: Control, pressed: Counter[str]) -> PartLink:
        """What a form posts has no address, so it gets the record's, with the button's name."""
        request = form.read(control).submit({})
        name = " ".join(control.event) if control.event else control.name or control.caption
        pressed[name] += 1
        name = f"{name.strip()} {pressed[name]}".removesuffix(" 1")
        record = self._page.url.partition("#")[0]
        url = f"{record}{'&' if '?' in record else '?'}{urlencode({'button': name})}"
        url = request.url if request.method == "GET" else url
        return PartLink(url, _kind_of_button(control.node), control.caption, request=request)

    def calls(self) -> Iterator[tuple[LexborNode, PartLink]]:
        found = [(node, self._url_of(node)) for node in self._page.body.css(_LOADED)[:MOST_LINKS]]
        for node in self._page.tree.css("script:not([src])"):
            found += ((node, self._on_site(href)) for href in self._called(node.text()))
        for node, url in found:
            if url and self._record.is_named_in(link := self._record.address(url)):
                is_page = self._is_here(url) or self._record.is_another_record(link)
                if not (is_page or _leads_on(link)):
                    call = self._link(node, url, link, self._record.kind_of(link), LinkShape.CALL)
                    yield node, replace(call, label="")

    def _called(self, script: str) -> Iterator[str]:
        """Yields the addresses that it gets. A variable in one is taken for the record's name."""
        name = next(iter(self._record.names), "")
        for call in _CALL.finditer(script):
            options = script[max(0, call.start() - CALL_OPTIONS) : call.end() + CALL_OPTIONS]
            if not _OTHER_METHOD.search(options) and ("/" in call[2] or "?" in call[2]):
                start = _PLACEHOLDER.sub(lambda _: name, call[2].replace("\\/", "/"))
                yield start + (name + (call[4] or "") if call[3] else "")

    @cached_property
    def _forms(self) -> list[FormMarkup]:
        return page_forms(self._page)

    def _url_of(self, node: LexborNode) -> str | None:
        given = node.attributes
        href = given.get("href") or ""
        if not href or href[0] == "#":
            named = map(given.get, ("hx-get", "data-url", "data-href", "data-src"))
            href = next(filter(None, named), "")
        if not href and "location" in (given.get("onclick") or ""):
            clicked: Request | None = Clicks(self._page).request(node)
            href = clicked.url if clicked and clicked.method == "GET" else ""
        return self._on_site(href) if href else None

    def _on_site(self, href: str) -> str | None:
        url = self._page.absolute(href)
        if url and (url.startswith(self._origin) or is_same_site(url, self._page.url)):
            return url.partition("#")[0]
        return None

    def _is_here(self, url: str) -> bool:
        return self._record.address(url).values in (self._here.values, self._record.own.values)


def _leads_on(link: ParsedLink) -> bool:
    """Whether it carries another address, as a link to sign in, to share or to leave does."""
    return any(value.startswith(("/", "http:", "https:")) for _, value in link.values)


def _is_in_sentence(node: LexborNode) -> bool:
    return node.parent is not None and len(squeeze(node.parent.text(deep=False))) > SENTENCE


def _is_caption(label: str, shape: LinkShape) -> bool:
    """Whether the label says what a click does. A file's may be its title: "Pay scales 2024"."""
    return shape is not LinkShape.FILE or not file_name(label)


def _says_change(words: str) -> bool:
    return bool(CHANGE.search(words) or ACTION.search(words))


def _says_file(words: str) -> bool:
    is_named = extension(file_name(words)) in TEXTS
    return is_named or any(each.search(words) for each in (DOWNLOAD, FULL_TEXT, _FILE_SAID))


def _presses(control: Control) -> bool:
    return control.submits or (control.kind == "a" and control.event is not None)


def _kind_of_button(node: LexborNode) -> str:
    """Returns its name less any numbers, which count the rows of a grid."""
    control = Control(node, "button", attribute(node, "name"), False)
    name = control.event[0] if control.event else control.name or control.caption
    return f"button {_DIGITS.sub('', name)[-80:]}"


def _has_more_to_fill_in(form: FormMarkup) -> bool:
    """A form round the whole page has the site's search box too, which may stay empty."""
    if any(each.accepts_terms or each.kind in ("password", "file") for each in form.controls):
        return True
    if form.wraps_page:
        return False
    return any(each.kind not in ("hidden", "submit", "image", "button") for each in form.controls)
