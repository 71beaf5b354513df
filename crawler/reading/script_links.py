"""Turns the addresses that only a click's script holds into plain links."""

import re
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.reading.file_types import file_name

_QUOTED = re.compile(r"""(\bopen\(\s*)?(?<![+\w])(["'])([^"'<>]*[/.?][^"'<>]*)\2(?!\s*\+)""")
_DOWNLOAD = re.compile(r"download|getfile|pdf", re.IGNORECASE)
_GOES_TO = re.compile(
    r"""\blocation(?:(?:\.href)?\s*=|\.(?:assign|replace)\()\s*(["'])([^"'<>#][^"'<>]*)\1(?!\s*\+)"""
)
_ROWS = ("tr", "td", "li", "div", "article")  # a button's address may change something
# A function that only goes to an address, which it joins from strings and its arguments.
_TERM = r"""(?:"[^"<>]*"|'[^'<>]*'|encodeURIComponent\(\w+\)|\w+)"""
_OPENER = re.compile(
    r"\bfunction\s+(\w+)\s*\(([\w\s,]{1,200})\)\s*\{\s*(?:(?:window|document|self|top)\.)?"
    r"(?:location(?:\.href)?\s*=|(?:location\.assign|open)\()"
    rf"\s*({_TERM}(?:\s*\+\s*{_TERM}){{1,20}})"
    r"(?:\s*[,)][^;{}]{0,200})?[;\s]*(?:return false[;\s]*)?\}"
)
_CALL = re.compile(r"(?i)\s*(?:javascript:\s*)?(?:return\s+)?(\w+)\(([^()]{1,200})\)")
_ARGUMENT = re.compile(r"""\d+|'[^']*'|"[^"]*\"""")


def expose_script_links(tree: LexborHTMLParser) -> None:
    """Those of files, new windows and rows. A pager's script is read where pagers are."""
    nodes = tree.css('[onclick], a[href^="javascript:" i]')
    scripts = " ".join(each.text() for each in tree.css("script:not([src])")) if nodes else ""
    openers = {found[1]: found for found in _OPENER.finditer(scripts)}
    for node in nodes:
        href = (node.attributes.get("href") or "#").strip()
        if not href.lower().startswith(("#", "javascript:")):
            continue
        address = _address_in(f"{node.attributes.get('onclick')} {href}") or _row_address(node)
        if openers and node.tag in ("a", *_ROWS):
            address = _address_of_call(node.attributes.get("onclick") or href, openers) or address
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


def _address_of_call(script: str, openers: dict[str, re.Match[str]]) -> str | None:
    """Returns where `viewRecord(12)` leads, if the page defines that function."""
    if not (call := _CALL.match(script)) or not (opener := openers.get(call[1])):
        return None
    arguments = [each.strip() for each in call[2].split(",")]
    values = {}
    for name, argument in zip(re.findall(r"\w+", opener[2]), arguments, strict=False):
        if _ARGUMENT.fullmatch(argument):
            values[name] = argument.strip("'\"")
            values[f"encodeURIComponent({name})"] = quote(values[name], safe="")
    terms = re.findall(_TERM, opener[3])
    pieces = [term[1:-1] if term[0] in "'\"" else values.get(term) for term in terms]
    return None if None in pieces else "".join(filter(None, pieces))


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
