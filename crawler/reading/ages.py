"""The dates that pages show only as ages, such as "3 days ago", and keep in an attribute."""

import re
from itertools import islice

from selectolax.lexbor import LexborNode

from crawler.phrases import documents as said
from crawler.reading.html import attribute, squeeze
from crawler.reading.stable_text import SPAN_OF_TIME, stable_text

LONGEST_AGE, MOST_ELEMENTS = 50, 6  # characters, and elements such as an icon

_MACHINE_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+ ?(?:Z|UTC|[+-][\d:]+)?)?", re.ASCII)
# From a date's first word on, in a title such as "See timeline at Mar 5, 2020, 10:00 AM".
_WRITTEN_DATE = re.compile(r"(?:\b[^\W\d]{3,}\.? (?=\d\d?\w{0,2},? \d{4}))?\d.*")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_CLOCK_OR_DATE = re.compile(r"\d[:./-]\d")
_SPAN = re.compile(SPAN_OF_TIME, re.IGNORECASE)
_AGO_AFTER = re.compile(rf"^\s*{said.AFTER_AN_AGE.anywhere}\b", re.IGNORECASE)
_AGO_BEFORE = re.compile(rf"\b{said.BEFORE_AN_AGE.anywhere}(?=\s*$)", re.IGNORECASE)


def date_behind(node: LexborNode) -> str | None:
    """Returns the date in an element's attributes, if it shows only how long ago that is."""
    exact = machine_date(node)
    title = "" if exact else squeeze(attribute(node, "title")[:200])
    if not (exact or (_YEAR.search(title) and len(re.findall(r"\d+", title)) > 1)):
        return None
    if next(islice(node.traverse(), MOST_ELEMENTS, None), None):
        return None
    shown = squeeze(node.text())
    if len(shown) > LONGEST_AGE or _YEAR.search(shown):
        return None
    is_span = bool(_SPAN.fullmatch(shown))
    is_age = is_span or (bool(shown) and not stable_text(shown))
    if exact:
        return exact if is_age or not shown or _counts_units(shown, exact) else None
    written = _WRITTEN_DATE.search(title) if is_age else None
    # A bare span may be a term, as in "5 years" under the title "Expires on 2030-01-01".
    says_more = written and is_span and title[: written.start()].strip()[-1:].isalpha()
    return written[0] if written and not says_more else None


def machine_date(node: LexborNode) -> str | None:
    """Returns the element's `datetime`, if that is the date which it shows."""
    given = attribute(node, "datetime").strip()
    return given if _MACHINE_DATE.fullmatch(given) and node.tag not in ("del", "ins") else None


def without_ago(words: str, are_after: bool) -> str | None:
    """Returns the words beside an age less their "ago", or None if they have none."""
    less, times = (_AGO_AFTER if are_after else _AGO_BEFORE).subn("", words)
    return less if times else None


def _counts_units(shown: str, exact: str) -> bool:
    """Whether it is an age in any language: a number with a few words, and not its day or hour."""
    numbers = [int(number) for number in re.findall(r"\d+", shown)]
    is_count = len(numbers) == 1 and not _CLOCK_OR_DATE.search(shown) and 1 < len(shown.split()) < 5
    if not is_count or abs(numbers[0] - int(exact[8:10])) <= 1:  # its zone may be a day off
        return False
    return not (exact[11:13].isdigit() and numbers[0] % 12 == int(exact[11:13]) % 12)  # 8 pm
