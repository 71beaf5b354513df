"""Parses XML, also where it holds characters that XML forbids."""

import re
from copy import deepcopy

from lxml import etree
from w3lib.encoding import html_to_unicode

from crawler.reading.html import parse_page, visible_text

_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCE = re.compile(r"&#(?:x0*([0-9a-fA-F]{1,4})|0*([0-9]{1,5}));")


def parse_xml(body: bytes) -> etree._Element | None:
    """None where it is not well formed. A forbidden character is read as a space.

    The parser's own recovery would also take a truncated response for a whole one.
    """
    root = _parse(body.lstrip(), None)
    if root is None:
        text = _REFERENCE.sub(_allowed_reference, html_to_unicode(None, body)[1])
        root = _parse(_FORBIDDEN.sub(" ", text).lstrip().encode(), "utf-8")
    return root


def xhtml_text(element: etree._Element) -> str:
    """Returns the text of the markup within an element, with a line for each block."""
    copy = deepcopy(element)
    for node in copy.iter(etree.Element):
        node.tag = "div" if node is copy else etree.QName(node).localname
    markup = etree.tostring(copy, method="html", encoding="utf-8", with_tail=False)
    return visible_text(parse_page(markup, "text/html; charset=utf-8", "about:blank").body)


def _parse(body: bytes, encoding: str | None) -> etree._Element | None:
    parser = etree.XMLParser(
        encoding=encoding,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        return etree.fromstring(body, parser)
    except etree.XMLSyntaxError:
        return None


def _allowed_reference(found: re.Match[str]) -> str:
    number = int(found[1], 16) if found[1] else int(found[2])
    return " " if _FORBIDDEN.match(chr(number)) else found[0]
