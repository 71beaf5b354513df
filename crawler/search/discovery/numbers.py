"""Finds out whether a form takes a record's whole number, and how the numbers are written."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from itertools import product

from crawler.numbering import Series, series_of
from crawler.query import Query, Register
from crawler.reading.listing import BLOCK_PAGES, Verdict
from crawler.reading.lists import ListLayout
from crawler.reading.record_pages import learn_record_page
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery.layout import learn_layout
from crawler.search.discovery.refusals import Message, Messages, take_as_nothing
from crawler.search.discovery.trials import TrialSearches
from crawler.search.fetching.reader import selectors_of
from crawler.search.searching.sender import Exchange
from crawler.settings.site import NumberSettings

MOST_EXAMPLES = 4  # one that leads nowhere costs about 20 searches
RECORDS_COMPARED, NEIGHBOURS = 3, 25
LEAST_LINES = 3  # of a record; a refusal has a heading and a sentence
YEARS_TRIED = 4
YEARS_LONG_AGO = 60  # before any register on the web begins, yet plain in two digits

Number = tuple[int, int]  # its year and its counter

# Such as 2024-CV-000123, HRB 12345 and 2 O 123/24: its parts have digits, or are a few capitals.
_LETTER, _CAPITAL = "A-Za-zÀ-ɏͰ-ӿ", "A-ZÀ-ÞΑ-ΩА-Я"  # of the scripts that put spaces round a number
_PART = rf"(?:[{_LETTER}/.:_-]*[0-9][{_LETTER}0-9/.:_-]*(?<![./:_-])|[{_CAPITAL}]{{1,4}}(?![\w.:]))"
_EXAMPLE = re.compile(rf"(?<![{_LETTER}0-9]){_PART}(?: {_PART})*")
_LEADING_WORD = re.compile(rf"^[{_CAPITAL}]+ ")  # it may be a label, and no part of the number
_COUNTER = re.compile(r"\{n+\}")
_DATE_OR_TIME = re.compile(r"\d\d?[./-]\d\d?[./-]\d{2,4}|\d{4}-\d\d-\d\d|\d\d?:\d\d.*")
_MASKED_YEAR, _MASKED_DIGITS = re.compile(r"\b(YYYY|JJJJ|AAAA)\b"), re.compile(r"N{3,}|X{3,}|#{3,}")


def declared_series(declared: NumberSettings) -> Series:
    example = series_of(declared.example or "", date.today().year) or Series("")
    pattern, years = declared.pattern or example.pattern, tuple(declared.years)
    known = tuple((year * ("{yy" in pattern), counter) for year, counter in example.known)
    return Series(pattern, known, years, declared.high or 0, declared.gap or 0)


def series_among(texts: Iterable[str], whole_numbers: Iterable[str] = ()) -> list[Series]:
    """Returns the series of these numbers, and of what looks like an example in these texts."""
    year, found = date.today().year, dict[str, Series]()
    for example in (*whole_numbers, *(each for text in texts for each in _examples(text, year))):
        if series := series_of(example, year):
            known = found.get(series.pattern, replace(series, known=())).known
            found[series.pattern] = replace(series, known=(*known, *series.known))
    return list(found.values())[:MOST_EXAMPLES]


def _examples(text: str, year: int) -> Iterator[str]:
    text = _MASKED_DIGITS.sub(lambda mask: "1".zfill(len(mask[0])), text)
    for example in _EXAMPLE.findall(_MASKED_YEAR.sub(str(year), text)):
        if len(re.findall("[0-9]", example)) > 2 and not _DATE_OR_TIME.fullmatch(example):
            yield from dict.fromkeys([example, _LEADING_WORD.sub("", example)])


class NumberTrials:
    def __init__(self, trials: TrialSearches, messages: Messages) -> None:
        self._trials, self._messages = trials, messages
        self._records: dict[str, Exchange] = {}
        self._unused: dict[str, tuple[Message, Exchange]] = {}

    async def find(self, candidates: list[Series], are_declared: bool) -> bool:
        """Returns whether numbers lead to records. The profile then says how to read those."""
        found: list[Series | None] = []
        for series in candidates:
            # A site may take one number in two spellings, and its record would be stored twice.
            spellings = (_spelling(each) for each in found if each)
            is_again = not are_declared and any(s.endswith(_spelling(series)) for s in spellings)
            found.append(None if is_again else await self._in_use(series))
        if len(self._records) < 2 or not self._unused or not await self._learn_answers():
            return False
        shapes = {_shape(series) for series in found if series}
        kept = [
            tried or series
            for series, tried in zip(candidates, found, strict=True)
            if tried or are_declared or _shape(series) in shapes
        ]
        kept = list({_spelling(series): series for series in reversed(kept)}.values())[::-1]
        first_year = await self._first_year(kept[0])
        kept = [replace(series, first_year=first_year) for series in kept]
        self._trials.profile.register = Register(series=tuple(kept))
        return True

    async def _first_year(self, series: Series) -> int:
        """Returns the year that the site names when it refuses a very old number, or 0."""
        if not series.has_year or series.years:
            return 0
        year = date.today().year - YEARS_LONG_AGO
        exchange = await self._trials.try_query(Query(series.spell(year, 1)))
        is_answer = exchange.listing.verdict in (Verdict.HITS, Verdict.NOTHING)
        return 0 if is_answer else (await self._messages.of(exchange)).first_year(year)

    async def _in_use(self, series: Series) -> Series | None:
        """Returns the series with a number that leads to a record, if one is found."""
        year = series.known[0][0] if series.known else date.today().year
        await self._is_record(series.spell(year, int("987654321987"[: max(5, series.digits)])))
        if series.digits < 5:  # the site may refuse so many digits
            await self._is_record(series.spell(year, 10**series.digits - 2))
        # An example such as 123 does not show whether 1 is written as 001.
        is_padded = all(len(str(counter)) < series.digits for _, counter in series.known)
        bare = series if is_padded else replace(series, pattern=_COUNTER.sub("{n}", series.pattern))
        if not (found := await self._first_in_use((series, bare), _likely_numbers(series))):
            return None
        spelled, (year, counter) = found
        if bare != series and len(str(counter)) >= series.digits:
            below = (10 ** (series.digits - 1) - step for step in (1, 2, 3))
            lows = ((year, low) for low in (1, 2, 3, *below))
            spelled, _ = await self._first_in_use((series, bare), lows) or found
        for near in (*range(counter + 1, counter + NEIGHBOURS), *range(counter - 1, 0, -1)[:5]):
            if len(self._records) < RECORDS_COMPARED:
                await self._is_record(spelled.spell(year, near))
        known = [(year, counter), *series.known]
        for number in _likely_numbers(series):  # it may stand alone, and two must be compared
            if len(self._records) < 2 and await self._is_record(spelled.spell(*number)):
                known.append(number)
        return replace(spelled, known=tuple(known))

    async def _first_in_use(
        self, spellings: tuple[Series, ...], numbers: Iterable[Number]
    ) -> tuple[Series, Number] | None:
        for number, series in product(numbers, spellings):
            if await self._is_record(series.spell(*number)):
                return series, number
        return None

    async def _is_record(self, number: str) -> bool:
        if number in self._records or number in self._unused:
            return number in self._records
        exchange = await self._trials.try_query(Query(number))
        message = await self._messages.of(exchange)
        usual = {piece for other, _ in self._unused.values() for piece in other.pieces}
        is_answer = exchange.response.status == 200 and exchange.listing.verdict not in BLOCK_PAGES
        # The first is sent to be unused, and shows what every answer has.
        if is_answer and self._unused and len(set(message.pieces) - usual) >= LEAST_LINES:
            self._records[number] = exchange
        else:
            self._unused[number] = message, exchange
        return number in self._records

    async def _learn_answers(self) -> bool:
        trials, profile = self._trials, self._trials.profile
        # In a tie the later wins, since the first number may have been refused for its length.
        messages = (message for message, _ in reversed(self._unused.values()))
        usual = Counter(messages).most_common(1)[0][0]
        unused = next(exchange for message, exchange in self._unused.values() if message == usual)
        take_as_nothing(trials, unused)
        if await self._are_lists_of_one():
            return True
        selectors = selectors_of(trials.settings.document)
        pages = [exchange.response for exchange in self._records.values()]
        profile.record_page = await sandboxed(
            learn_record_page, pages, unused.response, usual.words, selectors
        )
        profile.list_layout = ListLayout("body", inline=True) if profile.record_page else None
        profile.nothing_status = unused.response.status
        await trials.read_again()
        return profile.record_page is not None

    async def _are_lists_of_one(self) -> bool:
        """Whether a number leads to a row with a link of its own, and not yet to the record."""
        trials, last = self._trials, list(self._records.values())[-1]
        trials.sent.sort(key=lambda each: each.request == last.request)
        if last.response.redirected or not await learn_layout(trials):
            return False
        pages = [e.listing.entries for e in trials.sent if e.query.text in self._records]
        links = {page[0].url for page in pages if len(page) == 1 and page[0].url}
        return len(links) == len(pages)


def _likely_numbers(series: Series) -> Iterator[Number]:
    """Yields its examples, which may be made up, and then numbers that most series have."""
    yield from series.known
    recent = range(date.today().year, date.today().year - YEARS_TRIED, -1)
    years = series.years or (*(year for year, _ in series.known), *recent)
    for counters in ((1, 2, 3), (10, 101, 1001)):
        for year in dict.fromkeys(years if series.has_year else [0]):
            yield from ((year, counter) for counter in counters)


def _spelling(series: Series) -> str:
    return _COUNTER.sub("{n}", f" {series.pattern}")


def _shape(series: Series) -> str:
    """Returns its pattern less the capitals, which tell one kind of case from another."""
    return re.sub(f"[{_CAPITAL}]+", "A", series.pattern)
