"""Turns the addresses that only a click's script holds into plain links."""

import re

from selectolax.lexbor import LexborHTMLParser

from crawler.reading.file_types import file_name

_QUOTED = re.compile(r"""(\bopen\(\s*)?(?<![+\w])(["'])([^"'<>]*[/.?][^"'<>]*)\2(?!\s*\+)""")
_DOWNLOAD = re.compile(r"download|getfile|pdf", re.IGNORECASE)


def expose_script_links(tree: LexborHTMLParser) -> None:
    """Those of files and of new windows. A pager's script is read where pagers are."""
    for node in tree.css('[onclick], a[href^="javascript:" i]'):
        href = (node.attributes.get("href") or "#").strip()
        if not href.lower().startswith(("#", "javascript:")):
            continue
        if not (address := _address_in(f"{node.attributes.get('onclick')} {href}")):
            continue
        if node.tag == "a":
            node.attrs["href"] = address
            continue
        link = tree.create_node("a")
        link.attrs["href"] = address
        link.attrs["title"] = node.attributes.get("value") or node.text().strip()[:100]
        if node.tag in ("button", "input", "img"):
            node.insert_after(link)
        else:
            node.insert_child(link)


def _address_in(script: str) -> str | None:
    for opens, _, address in _QUOTED.findall(script):
        # A bare name is an argument from which a function builds the address.
        if opens or ("/" in address and (file_name(address) or _DOWNLOAD.search(address))):
            return str(address).replace("\\/", "/")
    return None
