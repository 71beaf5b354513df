"""The links and texts of an entry of Atom or RSS, by the rules of those formats.

feedparser does not serve here. It rewrites ids, which are stored keys, takes `media:description`
for an entry's content, and took 45 times as long over 500 entries.
"""

import re
from dataclasses import dataclass

from lxml import etree

from crawler.reading.html import web_url
from crawler.reading.record_values import text_of
from crawler.reading.xml import xhtml_text

ATOM = "{http://www.w3.org/2005/Atom}"

_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_REGISTERED = "http://www.iana.org/assignments/relation/"
_READABLE = re.compile(r"(?i)text|x?html|text/.*|.*[+/]xml")  # content of other types is Base64


@dataclass(frozen=True)
class Link:
    relation: str
    url: str
    media_type: str = ""
    is_indirect: bool = False  # it leads to a shop or a licence, and not to the file

    @property
    def is_page(self) -> bool:
        return not self.media_type or "html" in self.media_type


def entries_in(root: etree._Element) -> list[etree._Element]:
    return root.findall("{*}entry") or root.findall("{*}channel/{*}item") or root.findall("{*}item")


def links_in(parent: etree._Element, base: str) -> list[Link]:
    """Returns the links of a feed or an entry, however its format writes them."""
    links = []
    for node in parent.iterchildren("{*}link", "{*}enclosure", "{*}content"):
        name = etree.QName(node).localname
        if not (_is_own(node) or node.get("rel") or str(node.tag).startswith(ATOM)):
            continue
        relation = node.get("rel", "alternate") if name == "link" else name
        address = node.get({"link": "href", "enclosure": "url", "content": "src"}[name])
        address = address or (node.text if name == "link" else None)
        if address and (url := _absolute(node, address, base)):
            is_indirect = any(True for _ in node.iter("{*}indirectAcquisition"))
            kind = node.get("type", "").lower()
            links.append(Link(relation.removeprefix(_REGISTERED), url, kind, is_indirect))
    return links


def page_of(entry: etree._Element, base: str) -> str | None:
    """Returns the entry's own address: its web page, else its content's, else a permalink."""
    links = [link for link in links_in(entry, base) if link.relation in ("alternate", "content")]
    if links:
        return min(links, key=lambda link: (not link.is_page, link.relation)).url
    for guid in filter(_is_own, entry.iterchildren("{*}guid")):
        # Many feeds omit the attribute from an id such as 17, which is no relative address.
        if guid.get("isPermaLink", "true").lower() == "true" and "://" in (guid.text or ""):
            return _absolute(guid, guid.text or "", base)
    return None


def title_of(entry: etree._Element) -> str:
    return " ".join(_first_text(entry, "title").split())


def content_of(entry: etree._Element) -> str:
    nodes = (*entry.iterchildren("{*}content"), *entry.iterchildren("{*}encoded"))
    own = (n for n in nodes if _is_own(n) or str(n.tag).endswith(("Atom}content", "}encoded")))
    return next(filter(None, map(_text, own)), "")


def summary_of(entry: etree._Element) -> str:
    return _first_text(entry, "summary", "description")


def _first_text(entry: etree._Element, *names: str) -> str:
    """Returns the format's own element, and only failing that one such as `itunes:title`."""
    nodes = entry.iterchildren(*(f"{{*}}{name}" for name in names))
    return next(filter(None, map(_text, sorted(nodes, key=lambda n: not _is_own(n)))), "")


def _text(node: etree._Element) -> str:
    is_in_atom = any(True for _ in node.iterancestors("{*}feed"))
    kind = node.get("type", "text" if is_in_atom else "html").partition(";")[0]
    if kind != "plain" and not _READABLE.fullmatch(kind):
        return ""
    return xhtml_text(node) if len(node) else text_of(node.text or "", markup="html" in kind)


def _is_own(node: etree._Element) -> bool:
    parent = node.getparent()
    return parent is not None and etree.QName(node).namespace == etree.QName(parent).namespace


def _absolute(node: etree._Element, address: str, base: str) -> str | None:
    for around in reversed([node, *node.iterancestors()]):
        if given := around.get(_BASE):
            base = web_url(base, given) or base
    return web_url(base, address.strip())
