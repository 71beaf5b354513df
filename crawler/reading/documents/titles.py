"""Tells a title from a file's name, a button's label or a word processor's default."""

import re

from crawler.reading.file_types import TEXTS

_TYPES = "|".join(TEXTS | {"html", "dvi", "indd", "qxd", "wpd"})
_LABEL = rf"view|open|read|get|download|full[ -]?text|file|details?|more|link|click here|{_TYPES}"
_NO_TITLE = re.compile(
    rf"microsoft (?:word|powerpoint|excel) - .*|\S.{{0,80}}\.(?:{_TYPES})|(?:[a-z]:)?\\.*"
    r"|(?:untitled|no title|unknown|powerpoint presentation)(?: document)?[ -]?\d*"
    r"|(?:document|dokument|slide|book|sheet|presentation|layout) ?\d+"
    rf"|(?:\W*(?:{_LABEL})\b)+\W*(?:[\d.,]+ ?[km]i?b\W*)?|",
    re.IGNORECASE,
)


def is_title(text: str) -> bool:
    return not _NO_TITLE.fullmatch(text)
