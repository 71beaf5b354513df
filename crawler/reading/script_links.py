"""Turns the addresses that only a click's script holds into plain links."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.reading.file_types import file_name

_QUOTED = re.compile(r"""(\bopen\(\s*)?(?<![+\w])(["'])([^"'<>]*[/.?][^"'<>]*)\2(?!\s*\+)""")
_DOWNLOAD = re.compile(r"download|getfile|pdf", re.IGNORECASE)
_GOES_TO = re.compile(
    r"""\blocation(?:(?:\.href)?\s*=|\.(?:assign|replace)\()\s*(["'])([^"'<>#][^"'<>]*)\1(?!\s*\+)"""
)
_ROWS = ("tr", "td", "li", "div", "article")  # a button's address may change something


def expose_script_links(tree: LexborHTMLParser) -> None:
    """Those of files, new windows and rows. A pager's script is read where pagers are."""
    for node in tree.css('[onclick], a[href^="javascript:" i]'):
        href = (node.attributes.get("href") or "#").strip()
        if not href.lower().startswith(("#", "javascript:")):
            continue
        address = _address_in(f"{node.attributes.get('onclick')} {href}") or _row_address(node)
        if not address:
            continue
        if node.tag == "a":
            node.attrs["href"] = address
            continue
        link = tree.create_node("a")
        link.attrs["href"] = address
        link.attrs["class"] = "onclick"  # lets a selector tell it from a row's other links
        link.attrs["title"] = node.attributes.get("value") or node.text().strip()[:100]
        if node.tag in ("button", "input", "img"):
            node.insert_after(link)
        else:
            node.insert_child(link)


def _row_address(node: LexborNode) -> str | None:
    """Returns where a click on a row leads, unless a link within it leads there too."""
    found = _GOES_TO.search(node.attributes.get("onclick") or "") if node.tag in _ROWS else None
    if not found:
        return None
    address = found[2].replace("\\/", "/")
    return None if any(a.attributes.get("href") == address for a in node.css("a")) else address


def _address_in(script: str) -> str | None:
    for opens, _, address in _QUOTED.findall(script):
        # A bare name is an argument from which a function builds the address.
        if opens or ("/" in address and (file_name(address) or _DOWNLOAD.search(address))):
            return str(address).replace("\\/", "/")
    return None
