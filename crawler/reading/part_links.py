"""Finds the links, buttons and calls of a page that may lead to more of its record.

Only trying one shows whether it does. This says what each looks like, and whether trying is safe.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from urllib.parse import urlencode

from selectolax.lexbor import LexborNode

from crawler.messages import Request, Response
from crawler.phrases.access import ACCEPTS
from crawler.phrases.documents import DOWNLOAD, FULL_TEXT, NOT_THE_CONTENT
from crawler.phrases.forms import ACTION, CHANGE, GET, SHOW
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
    web_url,
)
from crawler.reading.link_kinds import ParsedLink, RecordAddress
from crawler.reading.menus import LONG_MENU, drop_menus
from crawler.reading.page_regions import in_margin
from crawler.reading.pagers import patterns
from crawler.reading.pagers.clicks import Clickable, Clicks
from crawler.reading.pagers.numbers import follows_current, page_number
from crawler.reading.script_calls import NAME, calls_in
from crawler.source import LinkShape, PartLink

MOST_LINKS = 2000  # of one page
MOST_TABS, LONGEST_TAB = 15, 50  # in a row, and the characters of one
SENTENCE = 80  # characters beside a link, which then cites something
MOST_SCRIPTS = 2  # a site's own come after its libraries

PASSED = "its kind has led to no part"  # it is reported only in case it is an export
MAY_CHANGE = "it may change something"
SAYS_CHANGE = "its label says that it changes something"
NOFOLLOW = "it is marked nofollow"
SIGNED_IN = "with an account, only tabs, pages and files are tried"
UNCLEAR_FORM = "it sends a form, and does not say that it shows or downloads"
FORM_TO_FILL = "its form has something to fill in or to accept"

_LINKS = (
    'a[href], link[rel~="next" i][href], button[onclick*="location"], [hx-get], '
    'select[onchange*="location"] option:is([value*="/"], [value*="?"])'
)
_CURRENT = ".active, .current, .selected, [aria-current], [aria-selected=true]"
_LOADED = "[data-url], [data-href], :is(div, section, p, span)[data-src]"
_UNFILLED = ":is(main, article) :is(div, section, p):is([id], [data-id]):empty"
_BUTTONS = (
    "form :is(button, input[type=submit i], input[type=image i]), button[form], "
    'a[href*="PostBack"], [onclick*="PostBack"]'
)
_MAY_LOAD = (b"<script", b"<SCRIPT", b" data-")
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
    calls: tuple[str, ...] = ()  # that the site's script files make for a record


def part_links(page: Page, wanted: WantedLinks) -> tuple[PartLink, ...]:
    """Returns each once. Call it before the page's tabs and pager are removed from the tree."""
    links: dict[str, PartLink] = {}
    for _, link in part_nodes(page, wanted):
        links.setdefault(link.url, link)
    return tuple(links.values())


def links_of_response(response: Response, wanted: WantedLinks) -> tuple[PartLink, ...]:
    return part_links(parse_page(response.body, response.content_type, response.url), wanted)


def part_nodes(page: Page, wanted: WantedLinks) -> Iterator[tuple[LexborNode, PartLink]]:
    """Yields the same with their elements. It may remove the site's long menus from the page."""
    finder = _Finder(page, wanted)
    if wanted.chosen:
        yield from finder.chosen(wanted.chosen)
        return
    drop_menus(page, LONG_MENU)
    found = [*finder.links(), *finder.buttons()]
    if any(mark in page.tree.raw_html for mark in _MAY_LOAD):
        found += (*finder.calls(), *finder.scripts())
    for node, link in found:
        if link.kind not in wanted.passed or link.hindrance == PASSED:
            yield node, link


def is_list_or_tool(first: Response, other: Response, record: RecordAddress) -> bool:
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
        others = []
        for node in self._page.tree.css(_LINKS)[:MOST_LINKS]:
            if not (url := self._url_of(node)):
                continue
            link = record.address(url)
            if record.is_named_in(link):
                if link.values not in (self._here.values, record.own.values):
                    own.append((node, url, link))
            elif link.shape in passed and not _count_mark(node):
                continue
            elif link.values and not record.is_another_record(link):
                others.append((node, url, link))
        # What a page declares to be its file is that, even if it has the same words.
        declared = declared_files(self._page) if own else ()
        yield from self._own_links([each for each in own if each[1] not in declared])
        for node, url, link in others:
            if file_name(url) or _leads_on(link) or _is_in_sentence(node):
                continue
            if not (is_about_others(node) or in_margin(node)):
                shape = self._shape_of(node)
                kind = link.shape + (_count_mark(node) if shape is LinkShape.TAB else "")
                yield node, self._link(node, url, link, kind, shape, False)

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
            kind = record.kind_of(link) + _count_mark(node)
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
        label: str | None = None,
    ) -> PartLink:
        given, label = node.attributes, label_of(node) if label is None else label
        added = (f"{at} {each}" for at, each in link.values if (at, each) not in self._here.values)
        has_method = any(name.endswith(("-method", "-confirm")) for name in given)
        asks = "confirm(" in (given.get("onclick") or "")
        icon = "" if label or shape is LinkShape.CALL else Clickable(node, "").names
        hindrance = None
        if has_method or asks or _GUARDED.search(url) or _says_change(name_words(*added, icon)):
            hindrance = MAY_CHANGE
        elif "nofollow" in (rel := (given.get("rel") or "").lower()) and "next" not in rel:
            hindrance = NOFOLLOW
        elif _says_change(label) and not file_name(label):
            hindrance = SAYS_CHANGE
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
        row = next((each for each in around[:2] if len(list(each.iter())) > 1), None)
        # A row of actions may be styled as tabs, so an account needs one of them to be current.
        is_styled = any(_TAB_NAME.search(markup_names(each)) for each in (node, *around))
        if is_styled and (not self._wanted.has_account or (row and row.css_first(_CURRENT))):
            return True
        if row is None or len(items := list(row.iter())) > MOST_TABS:
            return False
        if any(len(squeeze(item.text())) > LONGEST_TAB for item in items) or _is_in_sentence(node):
            return False
        if row.tag in ("tr", "dl") or items[0].text().rstrip().endswith(":"):
            return False  # a label and its value
        urls = [
            self._url_of(link) if (link := item.css_first("a[href]")) else None for item in items
        ]
        named = (self._record.is_named_in(self._record.address(url)) for url in urls if url)
        if not (is_styled or all(named)):
            return False
        # A list of actions may have an item that is no link too. An account needs more.
        has_plain_item = urls.count(None) == 1 and (is_styled or not self._wanted.has_account)
        return has_plain_item or any(url and self._is_here(url) for url in urls)

    def _adds_a_number(self, link: ParsedLink) -> bool:
        numbers = (Counter(_DIGITS.findall(each.words)) for each in (link, self._here))
        return bool(next(numbers) - next(numbers))

    def _turns_page(self, node: LexborNode, url: str = "") -> bool:
        click = Clickable(node, label_of(node).lower())
        if number := page_number(click.text):
            return follows_current(self._page, node, number) or self._counts_on(number, url)
        bare = patterns.DECORATION.sub("", click.text)
        if (
            click.is_rel_next
            or patterns.NEXT.fullmatch(bare)
            or patterns.ARROW.fullmatch(click.text)
        ):
            return True
        names = (patterns.NEXT_NAME, patterns.RIGHT_NAME)
        return not bare and any(each.search(click.names) for each in names)

    def _counts_on(self, number: int, url: str) -> bool:
        """Whether the address has the label's number, where this page's has the one before."""
        if not url or (self._wanted.has_account and not patterns.PAGE_IN_PATH.search(url)):
            return False
        first = Counter(_DIGITS.findall(self._record.own.words))
        links = self._here, self._record.address(url)
        here, there = (Counter(_DIGITS.findall(each.words)) - first for each in links)
        return str(number) in there and (str(number - 1) in here if here else number == 2)

    def buttons(self) -> Iterator[tuple[LexborNode, PartLink]]:
        forms = self._page.tree.tags("form")
        nodes = self._page.tree.css(_BUTTONS)[:MOST_LINKS] if forms else []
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
        caption = "" if file_name(control.caption) else control.caption
        action = name_words(attribute(node, "formaction"))
        purpose = action if form.wraps_page else f"{action} {form.purpose}"
        # A register's or an order's file may be downloaded, though both words may name errands.
        is_errand = link.shape is not LinkShape.FILE and means_change(purpose)
        hindrance = None
        if is_errand or _says_change(f"{caption} {names} {purpose}"):
            hindrance = MAY_CHANGE
        elif link.shape not in (LinkShape.PAGE, LinkShape.FILE) and not _says_show(said):
            hindrance = UNCLEAR_FORM
        elif _has_more_to_fill_in(form):
            hindrance = FORM_TO_FILL
        elif self._wanted.has_account and link.shape is LinkShape.OTHER:
            hindrance = SIGNED_IN
        elif link.request and not is_same_site(link.request.url, self._page.url):
            hindrance = "it sends a form to another site"
        is_aside = NOT_THE_CONTENT.search(f"{said} {purpose}")
        is_own = not _has_more_to_fill_in(form) or (self._names_record(form) and not is_aside)
        return replace(link, hindrance=hindrance, is_own=is_own and not in_margin(node))

    def _names_record(self, form: FormMarkup) -> bool:
        """Whether it is about this record, unlike a search or an offer on every page."""
        values = (attribute(each.node, "value") for each in form.of_kind("hidden"))
        action = self._page.absolute(attribute(form.node, "action") or "/") or self._origin
        sent = (
            f"{action}{'&' if '?' in action else '?'}{urlencode([('', v[:200]) for v in values])}"
        )
        return form.wraps_page or self._record.is_named_in(self._record.address(sent))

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
        page, record = self._page, self._record
        found = [(node, self._url_of(node)) for node in page.body.css(_LOADED)[:MOST_LINKS]]
        for node in page.tree.css("script:not([src])"):
            hrefs = (call.replace(NAME, record.name) for call in calls_in(node.text()))
            found += ((node, self._on_site(href)) for href in hrefs)
        for node in page.body.css(_UNFILLED)[:MOST_SCRIPTS]:
            hrefs = (call.replace(NAME, self._name_in(node)) for call in self._wanted.calls)
            found += ((node, self._on_site(href)) for href in hrefs)
        for node, url in found:
            if not url or self._is_here(url) or _leads_on(link := record.address(url)):
                continue
            is_own = record.is_named_in(link)
            if not record.is_another_record(link) and (is_own or _DIGITS.search(link.words)):
                kind = record.kind_of(link) if is_own else link.shape
                call = self._link(node, url, link, kind, LinkShape.CALL, is_own, label="")
                yield node, call

    def _name_in(self, node: LexborNode) -> str:
        """Returns what an element gives its script to ask for, or else the record's name."""
        given = (value for name, value in node.attributes.items() if name.startswith("data-"))
        return next((each for each in given if each and each.isdecimal()), self._record.name)

    def scripts(self) -> Iterator[tuple[LexborNode, PartLink]]:
        """Yields the page's last script files, if its content has an element left to fill."""
        unfilled = [] if self._wanted.has_account else self._page.body.css(_UNFILLED)
        names = " ".join(dict.fromkeys(name for node in unfilled[:10] for name in _names_of(node)))
        for node in self._page.tree.css("script[src]")[-MOST_SCRIPTS:] if names else ():
            if url := self._on_site(attribute(node, "src")):
                kind = f"script {url.partition('?')[0][-80:]}"
                yield node, PartLink(url, kind, names[:200], LinkShape.SCRIPT, is_own=False)

    @cached_property
    def _forms(self) -> list[FormMarkup]:
        return page_forms(self._page)

    def _url_of(self, node: LexborNode) -> str | None:
        given = node.attributes
        href = given.get("value" if node.tag == "option" else "href") or ""
        if not href or href[0] == "#":
            named = map(given.get, ("hx-get", "data-url", "data-href", "data-src"))
            href = next(filter(None, named), "")
        if not href and "location" in (given.get("onclick") or ""):
            clicked: Request | None = Clicks(self._page).request(node)
            href = clicked.url if clicked and clicked.method == "GET" else ""
        return self._on_site(href) if href else None

    def _on_site(self, href: str) -> str | None:
        page = self._page
        if href.startswith("/") and href.isascii() and page.base_url.startswith(self._origin):
            return _from_root(self._origin, href)
        url = page.absolute(href)
        return url.partition("#")[0] if url and is_same_site(url, page.url) else None

    def _is_here(self, url: str) -> bool:
        return self._record.address(url).values in (self._here.values, self._record.own.values)


@lru_cache(maxsize=4096)  # a site repeats its links on every page
def _from_root(origin: str, href: str) -> str | None:
    url = web_url(origin, href)
    return url.partition("#")[0] if url and is_same_site(url, origin) else None


def _count_mark(node: LexborNode) -> str:
    """Returns what ends the kind of "Files (2)", of which "Files (0)" is no evidence."""
    return " (n)" * bool(_COUNT.search(label_of(node)))


def _leads_on(link: ParsedLink) -> bool:
    """Whether it carries another address, as a link to sign in, to share or to leave does."""
    return any(value.startswith(("/", "http:", "https:")) for _, value in link.values)


def _is_in_sentence(node: LexborNode) -> bool:
    return node.parent is not None and len(squeeze(node.parent.text(deep=False))) > SENTENCE


def _names_of(node: LexborNode) -> Iterator[str]:
    """Yields what a script may find the element by."""
    yield from f"{attribute(node, 'id')} {attribute(node, 'class')}".split()
    yield from (name for name in node.attributes if name.startswith("data-"))


def _says_change(words: str) -> bool:
    return bool(CHANGE.search(words) or ACTION.search(words) or ACCEPTS.search(words))


def _says_show(words: str) -> bool:
    return bool(SHOW.search(words) or GET.search(words))


def _says_file(words: str) -> bool:
    is_named = extension(file_name(words)) in TEXTS
    return is_named or any(each.search(words) for each in (DOWNLOAD, FULL_TEXT, _FILE_SAID))


def _presses(control: Control) -> bool:
    return control.submits or (control.kind == "a" and control.event is not None)


def _kind_of_button(node: LexborNode) -> str:
    """Returns its name less any numbers, which count the rows of a grid."""
    control = Control(node, "button", attribute(node, "name"), False)
    if event := control.event:
        name = event[0]
    else:
        name = control.name or extension(file_name(caption := control.caption)) or caption
    return f"button {_DIGITS.sub('', name)[-80:]}"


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
