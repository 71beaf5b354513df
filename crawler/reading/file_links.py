"""Finds the files that a page, a row of hits or a record marks as its own content."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList
from selectolax.lexbor import LexborNode

from crawler.messages import Response
from crawler.phrases.documents import DOWNLOAD, FULL_TEXT, NOT_THE_CONTENT, OTHER_DOCUMENTS
from crawler.reading.data import leaves, strings
from crawler.reading.file_types import DATA, PDF, TEXTS, extension, file_name
from crawler.reading.html import Page, ancestors, attribute, host_of, markup_names, squeeze, web_url
from crawler.reading.listing import Entry
from crawler.reading.selectors import split_attribute
from crawler.reading.urls import parameters_of
from crawler.source import FileLink, Promise

PLAIN, OFFERED, DECLARED = range(3)  # how plainly a page says that a file is its own
COVER = 2000  # characters: a page with less text may be only the cover of its document
BUTTON_NOTE = 20  # characters beside a button, such as its file's size
PROSE = 300  # characters round a link, which then cites its file

_FORMATS = "pdf|docx?|epub|rtf|odt"
_DOWNLOAD = re.compile(
    rf"{DOWNLOAD.pattern}|\(pdf\b"
    rf"|^\W*(?:(?:view|open|get|as) )?(?:{_FORMATS})\b(?! \w{{3}})",
    re.I,
)
_DOWNLOAD_PATH = re.compile(r"/(?:download|bitstreams?|viewcontent|get_?file|pdf)[/.?]", re.I)
# Most links fail this. It is quick because it is for lower case, and each choice opens with a fixed
# character.
_HINT = re.compile(
    rf"\.(?:{'|'.join(TEXTS | DATA)})\b|{_DOWNLOAD_PATH.pattern}|{_FORMATS}"
    rf"|{DOWNLOAD.choices}|{FULL_TEXT.choices}"
)
_SITE_FOOTER = re.compile(r"(?<!card )(?<!panel )\bfooter\b", re.I)
_REFRESH = re.compile(r"url\s*=\s*['\"]?([^'\"]+)", re.I)
_PICTURES = ("jpg", "jpeg", "png", "gif")
_HEADINGS = ("h2", "h3", "h4", "h5", "h6")
_DECLARATIONS = (
    'meta[name$="citation_pdf_url" i], meta[name="eprints.document_url" i], '
    'link[rel~="alternate" i][type="application/pdf" i]'
)
_FILE_MARKS = (b"pdf", b"PDF", b".doc", b".odt", b".rtf", b".txt", b".epub", b".xls", b".ppt")
_ADDRESS = re.compile(r"(?:https?:/)?/\S+")
_FILE_KEY = re.compile(r"pdf|file|attach|download|full_?text|document", re.I)


def files_of_page(page: Page, text: str) -> tuple[FileLink, ...]:
    is_cover = len(text) < COVER
    found = [*_declared(page), *_framed(page, is_cover), *_sent_to(page)]
    is_declared = any(rank == DECLARED for rank, _ in found)
    linked = [
        (anchor, rank, link)
        for anchor, rank, link in _linked(page, page.body)
        if not (is_about_others(anchor) or (rank == PLAIN and _is_in_prose(anchor)))
        # Beside a declared file, a bare "PDF" button is another way to it.
        if not (is_declared and link.promise is not Promise.FILE)
    ]
    for anchor, rank, link in linked:
        is_only = len(linked) == 1 and extension(link.name) not in DATA
        may_be_elsewhere = is_cover and (rank or is_only) and not is_declared
        if is_same_site(link.url, page.url) or (may_be_elsewhere and _is_a_button(anchor)):
            found.append((rank, link))
    return _each_once(found, page.url)


def files_of_hit(page: Page, item: LexborNode, own_url: str | None) -> tuple[FileLink, ...]:
    found = [
        (rank, link)
        for anchor, rank, link in _linked(page, item)
        if (rank and _is_a_button(anchor))
        or (is_same_site(link.url, page.url) and (rank or not _is_in_prose(anchor)))
    ]
    return _each_once(found, own_url or "")


def with_files(records: tuple[Entry, ...], response: Response) -> tuple[Entry, ...]:
    """Only those on the API's own site: an index of the literature names files on thousands."""
    if not any(mark in response.body for mark in _FILE_MARKS):
        return records
    return tuple(
        replace(record, files=_each_once(_in_record(record, response.url), record.url or ""))
        for record in records
    )


def _in_record(record: Entry, base: str) -> Iterator[tuple[int, FileLink]]:
    for keys, values in leaves(dict(record.fields)):
        key = " ".join(keys).lower()
        for value in strings(values) if _FILE_KEY.search(key) else ():
            if _ADDRESS.fullmatch(value) and (url := web_url(base, value)):
                is_file = extension(name := file_name(url)) in TEXTS or ("pdf" in key and not name)
                if is_file and is_same_site(url, base):
                    yield PLAIN, FileLink(url, name)


def selected_files(page: Page, selector: str) -> tuple[FileLink, ...]:
    css, name = split_attribute(selector)
    found = []
    for node in page.select(css):
        holder = node if name else node.css_first("[href], [src], [data], [content]") or node
        given = (attribute(holder, each) for each in (name or "href", "src", "data", "content"))
        if (address := next(filter(None, given), None)) and (url := page.absolute(address)):
            promise = Promise.FILE if file_name(url) else Promise.CONTENT
            found.append((PLAIN, FileLink(url, file_name(url) or label_of(node), promise)))
    return _each_once(found, page.url)


def is_about_others(node: LexborNode) -> bool:
    """Whether it stands in the site's menus, or in a list of other documents."""
    for depth, around in enumerate([node, *ancestors(node, 8)]):
        if around.tag in ("main", "article"):
            return False
        names = markup_names(around)
        if around.tag == "nav" or _names_others(names) or _is_site_footer(around, names):
            return around.css_first("main, h1") is None
        if depth < 4 and _names_others(_heading_before(around)):
            return True
    return False


@lru_cache(maxsize=4096)  # a site repeats its names and headings on every page
def _names_others(words: str) -> bool:
    return bool(OTHER_DOCUMENTS.search(words))


def _is_site_footer(node: LexborNode, names: str) -> bool:
    """An article or a card has a footer of its own, which is where its buttons are."""
    is_named = "footer" in names.split()
    is_footer = _SITE_FOOTER.search(names) if is_named else node.tag == "footer"
    return bool(is_footer) and not any(each.tag == "article" for each in ancestors(node, 8))


def _heading_before(node: LexborNode) -> str:
    before = node.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    return before.text()[:40] if before is not None and before.tag in _HEADINGS else ""


def declared_files(page: Page) -> set[str]:
    return {link.url for _, link in _declared(page)}


def _declared(page: Page) -> Iterator[tuple[int, FileLink]]:
    for node in page.head.css(_DECLARATIONS):
        address = attribute(node, "content") or attribute(node, "href")
        if address and (url := page.absolute(address)):
            yield DECLARED, FileLink(url, file_name(url))


def _framed(page: Page, is_cover: bool) -> Iterator[tuple[int, FileLink]]:
    for node in page.tree.css("iframe, frame, embed, object, :is(video, audio), source[src]"):
        address = attribute(node, "data-src") or attribute(node, "src") or attribute(node, "data")
        if not (address and (url := page.absolute(address))) or is_about_others(node):
            continue
        # A viewer is given the file's address in a parameter.
        shown = (page.absolute(v) for v in parameters_of(url).values() if "/" in v and file_name(v))
        url = next(filter(None, shown), url)
        is_tiny = attribute(node, "width") in ("0", "1") or attribute(node, "height") in ("0", "1")
        if name := file_name(url):
            yield OFFERED, FileLink(url, name)
        elif is_cover and is_same_site(url, page.url) and not is_tiny:
            yield OFFERED, FileLink(url, attribute(node, "title"), Promise.CONTENT)


def _sent_to(page: Page) -> Iterator[tuple[int, FileLink]]:
    """A page may start the download by itself."""
    for node in page.head.css('meta[http-equiv="refresh" i]'):
        refresh = _REFRESH.search(attribute(node, "content"))
        if not (refresh and (name := file_name(address := refresh[1]))):
            continue
        if (url := page.absolute(address)) and is_same_site(url, page.url):
            yield OFFERED, FileLink(url, name)


def _linked(page: Page, root: LexborNode) -> Iterator[tuple[LexborNode, int, FileLink]]:
    for anchor in root.css("a[href]"):
        given = anchor.attributes
        href, label, title = given.get("href") or "", label_of(anchor), given.get("title") or ""
        is_download = "download" in given or given.get("type") == PDF
        if not (is_download or _may_be_file(href) or _may_be_file(label) or _may_be_file(title)):
            continue
        if href.startswith("#") or not (url := page.absolute(href)):
            continue
        is_offered = is_download or _DOWNLOAD.search(label) or _DOWNLOAD.search(title)
        is_full_text = FULL_TEXT.search(label) and len(label) < 40
        name = file_name(url) or (file_name(label) if label.count(" ") < 4 else "")
        if extension(name) in _PICTURES and not is_offered and anchor.css_first("img"):
            continue  # an illustration, which links to itself in full size
        if name:
            yield anchor, OFFERED if is_offered or is_full_text else PLAIN, FileLink(url, name)
        elif NOT_THE_CONTENT.search(f"{label} {href}"):
            continue
        elif is_full_text:
            yield anchor, OFFERED, FileLink(url, label, Promise.CONTENT)
        elif (is_offered and len(label) < 60) or _DOWNLOAD_PATH.search(href):
            yield anchor, OFFERED if is_offered else PLAIN, FileLink(url, label, Promise.MAYBE)


@lru_cache(maxsize=4096)  # a site repeats its links on every page
def _may_be_file(said: str) -> bool:
    return bool(_HINT.search(said.lower()))


def label_of(node: LexborNode) -> str:
    if label := squeeze(node.text()).strip("\u200b"):
        return label[:200]
    picture = node.css_first("img[alt]")
    return attribute(picture, "alt") if picture else attribute(node, "title")


def _is_in_prose(anchor: LexborNode) -> bool:
    parent = anchor.parent
    return parent is not None and parent.tag == "p" and len(parent.text(deep=False)) > PROSE


def _is_a_button(anchor: LexborNode) -> bool:
    """Not an address written out, or a link in a sentence, as a text cites others' files."""
    beside = squeeze(anchor.parent.text(deep=False)) if anchor.parent else ""
    return len(beside) <= BUTTON_NOTE and not re.search(r"://|www\.", anchor.text())


def is_same_site(url: str, other: str) -> bool:
    """Files are often on a host beside the site's, such as files.example.org."""
    host, own = host_of(url), host_of(other)
    if host == own or own.rpartition(".")[2].isdigit():  # an IP address has no hosts beside it
        return host == own
    return f".{host}".endswith(f".{_public_suffixes().privatesuffix(own) or own}")


@cache
def _public_suffixes() -> PublicSuffixList:
    """Returns the list that comes with the library. Reading it takes 50 ms, so it waits for use."""
    return PublicSuffixList()


def _each_once(found: Iterable[tuple[int, FileLink]], own_url: str) -> tuple[FileLink, ...]:
    """Of a preview and a download under one file name, only the download."""
    ranked = [(rank, replace(link, url=link.url.partition("#")[0])) for rank, link in found]
    if not ranked:
        return ()
    best = {link.name: rank for rank, link in sorted(ranked, key=lambda pair: pair[0])}
    links: dict[str, FileLink] = {}
    for rank, link in ranked:
        if link.url != own_url.partition("#")[0] and (rank == best[link.name] or not link.name):
            links.setdefault(link.url, link)
    return tuple(links.values())
