"""Says why a link may not be tried."""

import re

from selectolax.lexbor import LexborNode

from crawler.phrases.access import ACCEPTS
from crawler.phrases.forms import ACTION, CHANGE
from crawler.reading.file_links import label_of
from crawler.reading.file_types import file_name
from crawler.reading.html import name_words
from crawler.reading.link_kinds import ParsedLink
from crawler.reading.pagers.clicks import Clickable
from crawler.reading.part_links.page import PageOfRecord
from crawler.source import LinkShape, PartLink

PASSED = "its kind has led to no part"  # it is reported only in case it is an export
MAY_CHANGE = "it may change something"
SAYS_CHANGE = "its label says that it changes something"
NOFOLLOW = "it is marked nofollow"
SIGNED_IN = "with an account, only tabs, pages and files are tried"
UNCLEAR_FORM = "it sends a form, and does not say that it shows or downloads"
FORM_TO_FILL = "its form has something to fill in or to accept"
_GUARDED = re.compile(r"(?i)[?&][\w-]*(?:csrf|nonce|sesskey)[\w-]*=")


def judged_link(
    on: PageOfRecord,
    node: LexborNode,
    url: str,
    link: ParsedLink,
    kind: str,
    shape: LinkShape,
    is_own: bool = True,
    label: str | None = None,
) -> PartLink:
    given, label = node.attributes, label_of(node) if label is None else label
    added = (f"{at} {each}" for at, each in link.values if (at, each) not in on.here.values)
    has_method = any(name.endswith(("-method", "-confirm")) for name in given)
    asks = "confirm(" in (given.get("onclick") or "")
    icon = "" if label or shape is LinkShape.CALL else Clickable(node, "").names
    hindrance = None
    if has_method or asks or _GUARDED.search(url) or says_change(name_words(*added, icon)):
        hindrance = MAY_CHANGE
    elif "nofollow" in (rel := (given.get("rel") or "").lower()) and "next" not in rel:
        hindrance = NOFOLLOW
    elif says_change(label) and not file_name(label):
        hindrance = SAYS_CHANGE
    elif on.wanted.has_account and shape in (LinkShape.OTHER, LinkShape.CALL):
        hindrance = SIGNED_IN
    return PartLink(url, kind, label, shape, is_own, hindrance)


def says_change(words: str) -> bool:
    return bool(CHANGE.search(words) or ACTION.search(words) or ACCEPTS.search(words))
