"""The ways in which a site may write a value that it sends back."""

import json
import re
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Callable
from functools import cache, partial
from html.entities import html5


def _in_base64(encode: Callable[[bytes], bytes], offset: int, value: str) -> str:
    """Returns the letters that the value alone decides, `offset` bytes into a longer text."""
    data = bytes(offset) + value.encode(errors="replace")
    return encode(data)[(offset * 4 + 2) // 3 : len(data) * 4 // 3].decode()


# By the ending that a marker has for each, so that a link is sent as the site wrote it.
BASE64_FORMS: dict[str, Callable[[str], str]] = {
    f"_{name}_{offset}": partial(_in_base64, encode, offset)
    for name, encode in (("base64", b64encode), ("base64url", urlsafe_b64encode))
    for offset in range(3)
}


def pattern_for(value: str) -> bytes:
    """Returns one that finds it however each of its signs is escaped, and however often."""
    return "".join(map(_pattern_for_sign, value)).encode(errors="replace")


@cache
def _pattern_for_sign(sign: str) -> str:
    if sign.isascii() and sign.isalnum():
        return sign
    ways = [r"\\{1,3}/"] if sign == "/" else []
    signs = "+ " if sign in "+ " else sign  # a form's decoder takes one for the other
    for each in signs:
        names = (name for name, meant in html5.items() if meant == each and name.endswith(";"))
        entities = "|".join([f"#0*{ord(each)};", f"#x0*{ord(each):x};", *names])
        in_json = json.dumps(each)[1:-1], f"\\u{ord(each):04x}"
        ways += ["".join(f"%(?:25)*{byte:02x}" for byte in each.encode(errors="replace"))]
        ways += [f"&(?:amp;)*(?:{entities})"]
        ways += [re.escape(way).replace(r"\\", r"\\{1,4}") for way in in_json if way != each]
    return f"(?i:{'|'.join([*ways, *map(re.escape, signs)])})"


def in_utf16(text: str) -> bytes:
    """Returns it without the outer zero, so that it fits either order of bytes."""
    return text.encode("utf-16-le", errors="replace").removesuffix(b"\0")
