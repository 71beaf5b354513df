"""The number of matches, as sites spell it. The patterns are for lower-case text."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from crawler.phrases import totals as said
from crawler.phrases.notation import Words
from crawler.query import Total
from crawler.reading.html import Line, Page, ancestors, markup_names
from crawler.reading.nothing_found import MAX_LINE, denies_matches
from crawler.reading.page_regions import NOT_A_MODIFIER, in_entry

_SURE = 4  # only a span of hits with its total is stronger
_MAX_LINES = 200  # lines with a count that are weighed on one page


def _apart(words: Words) -> str:
    """Returns a pattern for the words with no letter beside them. A digit may touch them."""
    return words.between(r"(?<![^\W\d])", r"(?![^\W\d])")


SCALE = f"(?:{'|'.join(map(re.escape, sorted(said.SCALES, key=len, reverse=True)))})(?![a-zа-я])"
ABOUT, EXACTLY, OR_MORE = _apart(said.ABOUT), _apart(said.EXACTLY), said.OR_MORE.anywhere
TO, OF, AMONG = said.TO.anywhere, _apart(said.OF), said.AMONG.anywhere
SHOWING, FOUND, TOTAL = _apart(said.SHOWING), _apart(said.FOUND), _apart(said.IN_ALL)
UNIT, SEARCHED = said.COUNTER.anywhere, said.SEARCHED.anywhere
KIND, RESULTS, THINGS = _apart(said.KIND_OF_RESULTS), _apart(said.RESULTS), _apart(said.THINGS)
AFTER_THINGS = rf"(?:\(s\))?(?:\W*$| ?[|(·—]| {said.AFTER_THINGS.anywhere} )"
NOT_AFTER = _apart(said.BEFORE_ANOTHER_NUMBER)
NOT_BEFORE = rf"(?:{_apart(said.PAGES)}(?! (?:{FOUND}|match))|{said.AFTER_ANOTHER_NUMBER.anywhere})"


_DIGITS = (
    r"(?<![\d.,])(?!0\d)"
    r"(?:\d{1,2}(?:,\d\d){1,3},\d{3}|\d{1,3}(?:[,.'’ ٬]\d{3}){1,4}|\d{1,13})(?![.,]?\d)"
)
_SCALED = rf"(?<![\d.,])\d{{1,4}}(?:[.,]\d{{1,2}})? ?{SCALE}"
_COUNT = (
    rf"(?P<about>{ABOUT} ?)?(?:{EXACTLY} )?(?<![a-z#$€£-])"
    rf"(?P<count>{_SCALED}|{_DIGITS})(?P<plus> ?\+)?"
)
_SPAN = rf"(?P<first>{_DIGITS}) ?{UNIT}? ?{TO} ?(?P<last>{_DIGITS})"
_NOUN = rf"(?:{RESULTS}|{THINGS})"
_LEAD_IN = rf"(?:{SHOWING}|{RESULTS})"
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|„[^“”]*[“”]|«[^»]*»|「[^」]*」')
_ASIDE = re.compile(
    NOT_A_MODIFIER + r"(?:facet|side ?bar|footer|refine|cart|basket|comment|carousel)"
)

# Ways to state a total, each with how surely it is one.
_WORDINGS = [
    (strength, re.compile(pattern))
    for strength, pattern in (
        (5, rf"{_SPAN}\)? ?(?:[^\W\d]+,? ){{0,2}}\(?{OF} ?{_COUNT}"),
        (5, rf"{_COUNT} ?{UNIT}? ?{AMONG}\D{{0,8}}{_SPAN}"),
        (
            4,
            rf"{_LEAD_IN} (?P<last>{_DIGITS}) (?:{_NOUN} )?{OF} {_COUNT}",
        ),
        (4, rf"(?P<last>{_DIGITS}) {OF} {_COUNT} {RESULTS}"),
        (4, rf"{_COUNT} ?(?:{KIND} )?{RESULTS}"),
        (4, rf"{_COUNT} (?:[^\W\d]+ )?{_NOUN} (?:[^\W\d]+ ){{0,2}}{FOUND}"),
        (4, rf"{_COUNT} (?:{_NOUN} )?match(?:ing)?\b"),
        (3, rf"^{_COUNT} (?:[^\W\d]+ ){{0,2}}{FOUND}"),
        (4, rf"{FOUND}(?: {_NOUN})?:? ?{_COUNT}"),
        (3, rf"{RESULTS}(?: {FOUND})? ?[:(\[] ?{_COUNT}(?! ?{TO} ?\d)"),
        (3, rf"{TOTAL}(?: {_NOUN})? ?:? ?{_COUNT} ?(?:{_NOUN}|{UNIT}|$)"),
        (3, rf"{SEARCHED}\D{{0,20}}{_COUNT} ?{UNIT}"),
        (3, rf"{_COUNT} ?{UNIT}.{{0,6}}{SEARCHED}"),
        (1, rf"^{_COUNT} ?{UNIT}$"),
        (1, rf"(?:^|[|(·—] ?){_COUNT} {THINGS}{AFTER_THINGS}"),
    )
]
_ALONE = re.compile(rf"\W*{_COUNT}\W*")
_NOT_AFTER = re.compile(rf"{NOT_AFTER}:? ?$")
_NOT_BEFORE = re.compile(rf" ?(?:{_NOUN} ?)?{NOT_BEFORE}")
_OR_MORE = re.compile(rf" ?{UNIT}? ?{OR_MORE}")
_HAS_DIGIT = re.compile(r"\d")
_TOKEN = re.compile(r"\d+|[^\W\d]+")
_CUE = re.compile(rf"{_NOUN}|{FOUND}|{TOTAL}|{SHOWING}|match(?:ing)?")
_ANY_SPAN = re.compile(rf"\d ?{TO} ?\d[^a-z]*(?:[a-z]+,? ){{0,2}}\(?{OF}")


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


def states_total(text: str) -> bool:
    """Whether a text counts the hits, by its own words."""
    return len(text) <= MAX_LINE and _best_statement(text) is not None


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


@lru_cache(maxsize=1024)  # a query's pages all state the same total
def _best_statement(text: str) -> _Statement | None:
    return next(_statements(_plain(text)), None)


@lru_cache(maxsize=4096)  # a site repeats its lines on every page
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
        return round(float(scaled[1].replace(",", ".")) * said.SCALES[scaled[2]])
    return int(re.sub(r"\D", "", written))
