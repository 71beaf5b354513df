"""The number of matches, as sites spell it."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from crawler.query import Total
from crawler.reading.html import Line, Page, ancestors, markup_names
from crawler.reading.places import NOT_A_MODIFIER, in_entry
from crawler.reading.totals import words
from crawler.reading.totals.nothing import MAX_LINE, denies_matches

_SURE = 4  # only a span of hits with its total is stronger
_MAX_LINES = 200  # lines with a count that are weighed on one page

_DIGITS = (
    r"(?<![\d.,])(?!0\d)"
    r"(?:\d{1,2}(?:,\d\d){1,3},\d{3}|\d{1,3}(?:[,.'’ ٬]\d{3}){1,4}|\d{1,13})(?![.,]?\d)"
)
_SCALED = rf"(?<![\d.,])\d{{1,4}}(?:[.,]\d{{1,2}})? ?{words.SCALE}"
_COUNT = (
    rf"(?P<about>{words.ABOUT} ?)?(?:{words.EXACTLY} )?(?<![a-z#$€£-])"
    rf"(?P<count>{_SCALED}|{_DIGITS})(?P<plus> ?\+)?"
)
_SPAN = rf"(?P<first>{_DIGITS}) ?{words.UNIT}? ?{words.TO} ?(?P<last>{_DIGITS})"
_NOUN = rf"(?:{words.RESULTS}|{words.THINGS})"
_LEAD_IN = rf"(?:{words.SHOWING}|{words.RESULTS})"
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|„[^“”]*[“”]|«[^»]*»|「[^」]*」')
_ASIDE = re.compile(
    NOT_A_MODIFIER + r"\b(?:facet|side ?bar|footer|refine|cart|basket|comment|carousel)"
)

# Ways to state a total, each with how surely it is one.
_WORDINGS = [
    (strength, re.compile(pattern))
    for strength, pattern in (
        (5, rf"{_SPAN}\)? ?(?:[^\W\d]+,? ){{0,2}}\(?{words.OF} ?{_COUNT}"),
        (5, rf"{_COUNT} ?{words.UNIT}? ?{words.AMONG}\D{{0,8}}{_SPAN}"),
        (
            4,
            rf"{_LEAD_IN} (?P<last>{_DIGITS}) (?:{_NOUN} )?{words.OF} {_COUNT}",
        ),
        (4, rf"(?P<last>{_DIGITS}) {words.OF} {_COUNT} {words.RESULTS}"),
        (4, rf"{_COUNT} ?(?:{words.KIND} )?{words.RESULTS}"),
        (4, rf"{_COUNT} (?:[^\W\d]+ )?{_NOUN} (?:[^\W\d]+ ){{0,2}}{words.FOUND}"),
        (4, rf"{_COUNT} (?:{_NOUN} )?match(?:ing)?\b"),
        (3, rf"^{_COUNT} (?:[^\W\d]+ ){{0,2}}{words.FOUND}"),
        (4, rf"{words.FOUND}(?: {_NOUN})?:? ?{_COUNT}"),
        (3, rf"{words.RESULTS}(?: {words.FOUND})? ?[:(\[] ?{_COUNT}(?! ?{words.TO} ?\d)"),
        (3, rf"{words.TOTAL}(?: {_NOUN})? ?:? ?{_COUNT} ?(?:{_NOUN}|{words.UNIT}|$)"),
        (3, rf"{words.SEARCHED}\D{{0,20}}{_COUNT} ?{words.UNIT}"),
        (3, rf"{_COUNT} ?{words.UNIT}.{{0,6}}{words.SEARCHED}"),
        (1, rf"^{_COUNT} ?{words.UNIT}$"),
        (1, rf"(?:^|[|(·—] ?){_COUNT} {words.THINGS}{words.AFTER_THINGS}"),
    )
]
_ALONE = re.compile(rf"\W*{_COUNT}\W*")
_NOT_AFTER = re.compile(rf"{words.NOT_AFTER}:? ?$")
_NOT_BEFORE = re.compile(rf" ?(?:{_NOUN} ?)?{words.NOT_BEFORE}")
_OR_MORE = re.compile(rf" ?{words.UNIT}? ?{words.OR_MORE}")
_HAS_DIGIT = re.compile(r"\d")
_TOKEN = re.compile(r"\d+|[^\W\d]+")
_CUE = re.compile(rf"{_NOUN}|{words.FOUND}|{words.TOTAL}|{words.SHOWING}|match(?:ing)?")
_ANY_SPAN = re.compile(rf"\d ?{words.TO} ?\d[^a-z]*(?:[a-z]+,? ){{0,2}}\(?{words.OF}")


class _Statement(NamedTuple):
    strength: float
    total: Total

    @property
    def is_firm(self) -> bool:
        return self.strength > 2


def find_total(page: Page) -> Total | None:
    """The total that a page of results states for its query."""
    statement = _stated(page)
    # Beside "nothing found", a bare "12,014 documents" is the size of the collection.
    if statement and (statement.is_firm or not statement.total.count or not denies_matches(page)):
        return statement.total
    return None


def says_nothing_found(page: Page) -> bool:
    """Whether the page says, in its own voice and not in a hit's, that there are no matches."""
    statement = _stated(page)
    if statement and (statement.is_firm or not statement.total.count):
        return not statement.total.count
    return denies_matches(page)


def parse_total(text: str) -> Total | None:
    """The total in a text that is known to state one, be it a sentence or a bare number."""
    text = text[: 10 * MAX_LINE]
    if alone := _ALONE.fullmatch(_plain(text)):
        return _total(alone)
    statement = _best_statement(text)
    return statement.total if statement else None


def _stated(page: Page) -> _Statement | None:
    best = None
    lines = (line for line in page.lines if len(line.text) <= MAX_LINE)
    likely = (line for line in lines if _may_state_total(line.text))
    for line in islice((line for line in likely if not in_entry(line.start)), _MAX_LINES):
        if statement := _best_statement(line.text):
            strength = statement.strength - _doubt(line)
            if strength > (best.strength if best else 0):
                best = _Statement(strength, statement.total)
            if strength > _SURE:
                break
    return best


def _doubt(line: Line) -> float:
    """How much the place and length of a line speak against it."""
    around = ancestors(line.start, 5)
    aside = any(n.tag in ("aside", "footer") or _ASIDE.search(markup_names(n)) for n in around)
    return 2 * aside + 3 * line.is_links + 0.9 * len(line.text) / MAX_LINE


def _best_statement(text: str) -> _Statement | None:
    return next(_statements(_plain(text)), None)


def _may_state_total(text: str) -> bool:
    """A quick test that spares most English snippets the wordings."""
    if not _HAS_DIGIT.search(text):
        return False
    text = text.lower()
    tokens = _TOKEN.findall(text)
    numbers = (i for i, token in enumerate(tokens) if token.isdecimal())
    near = (token for i in numbers for token in tokens[max(0, i - 4) : i + 5])
    return not text.isascii() or any(map(_is_cue, near)) or bool(_ANY_SPAN.search(text))


@lru_cache(maxsize=8192)
def _is_cue(token: str) -> bool:
    return bool(_CUE.fullmatch(token))


def _statements(text: str) -> Iterator[_Statement]:
    for strength, wording in _WORDINGS:
        for match in wording.finditer(text):
            numbers = [name for name in ("first", "last", "count") if name in wording.groupindex]
            lead = text[: min(match.start(name) for name in numbers)]
            if _NOT_AFTER.search(lead[-40:]) or _NOT_BEFORE.match(text, match.end("count")):
                continue
            stated = [_number(match[name]) for name in numbers]
            # A last page may be labelled as if it were full: "21 - 30 of 24".
            if len(stated) == 1 or stated[0] <= min(stated[1:]):
                yield _Statement(strength, _total(match))


def _plain(text: str) -> str:
    """Lower case with plain digits and spaces, less the query that the site quotes back."""
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    return _QUOTED.sub("…", text)


def _total(match: re.Match[str]) -> Total:
    or_more = match["plus"] or _OR_MORE.match(match.string, match.end("count"))
    rounded = not match["count"][-1].isdecimal()
    return Total(_number(match["count"]), bool(match["about"] or or_more or rounded))


def _number(written: str) -> int:
    if scaled := re.fullmatch(r"(\d+(?:[.,]\d+)?) ?(\D+)", written):
        return round(float(scaled[1].replace(",", ".")) * words.SCALES[scaled[2]])
    return int(re.sub(r"\D", "", written))
