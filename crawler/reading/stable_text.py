"""What a page still says when only the clock and its own counters have moved on."""

import re

from crawler.phrases import documents as said
from crawler.reading.terms import split_words

SHARED_WORDS = 0.8

_NUMBER = r"\d[\d,.]*(?: ?[km]\b)?"
_AMOUNT = rf"(?:{_NUMBER}|{said.A_FEW.anywhere})"
_UNIT, _ROUGHLY, _COUNTED = said.UNIT_OF_AGE.anywhere, said.ROUGHLY.anywhere, said.VIEWS.anywhere
SPAN_OF_TIME = rf"(?:{_ROUGHLY} )?{_AMOUNT} ?{_UNIT}(?:,? (?:and )?{_AMOUNT} ?{_UNIT})?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_PASSING = re.compile(
    rf"\b{SPAN_OF_TIME} {said.AFTER_AN_AGE.anywhere}\b"
    rf"|\b{said.BEFORE_AN_AGE.anywhere} {SPAN_OF_TIME}\b"
    rf"|{said.LATELY.pattern}|\d+ ?{said.UNIT_AGO.anywhere}"
    rf"|\b{_COUNTED}(?: count)?:? ?{_NUMBER}(?: times?\b)?"
    rf"|\b{_NUMBER}(?: mal)? {_COUNTED}\b(?!: ?\d)"
    rf"|{said.UNSPACED_VIEWS.anywhere}\w{{0,2}}[:：]? ?\d[\d,]*"
    r"|\b(?:(?:generated|rendered|printed) (?:at|on|in)|(?:retrieved|accessed):?(?: on| at)?) "
    rf"(?:{_MONTH}|\d[\d:/.,+TZ-]*)(?: (?:{_MONTH}|\d[\d:/.,+TZ-]*))*"
    r"|[?&](?:expires|signature|sig|token|se|st|policy|x-(?:amz|goog)-[\w-]+)=[^&\s]*",
    re.IGNORECASE,
)
_COUNTER_NAME = re.compile(r"(?i)(?:^|\.)(?:page_?)?(?:views|(?:view|hit|download)s?_?count)$")


def stable_text(text: str) -> str:
    """Without "16 minutes ago", "Viewed 12 times" or a link's signature, and with plain spaces."""
    return " ".join(_PASSING.sub(" ", " ".join(text.split())).split())


def says_the_same(one: str, other: str) -> bool:
    """One may have a line more, such as "Redirected from", but no other name or figure."""
    fewer, more = sorted((set(split_words(stable_text(text))) for text in (one, other)), key=len)
    return fewer <= more and len(fewer) >= SHARED_WORDS * len(more)


def is_counter(field_name: str) -> bool:
    return bool(_COUNTER_NAME.search(field_name))
