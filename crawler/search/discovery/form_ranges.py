"""Finds by trial which pairs of a form's boxes take a range, and how its ends are written."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date

from crawler.limits import is_likely_a_limit, may_be_a_limit
from crawler.messages import Request
from crawler.query import Choice, Query, Range
from crawler.reading.forms import Form
from crawler.reading.forms.boxes import Box, range_ends
from crawler.reading.listing import Verdict
from crawler.reading.terms import split_words
from crawler.search.discovery.layout import NONSENSE, has_more
from crawler.search.discovery.matching import columns_of
from crawler.search.discovery.trials import TrialSearches
from crawler.search.parameters import with_parameters
from crawler.search.searching.sender import Exchange
from crawler.search.template import QUERY, Template, spell, whole_range
from crawler.settings.site import RangeSettings

MOST_RANGES = 2  # to split by. Further dates are only tried for what they hide
# With no totals, short lists are compared. If a third of a site is hidden, eight hits show that
# 24 times in 25.
HITS_COMPARED, MOST_WORDS_COMPARED = 8, 5
ROUGH = 1.1  # how far apart two approximate totals of the same matches may be
# Within what SQL Server's dates and 32-bit numbers hold. The 31st tells a day from a month.
FIRST_DAY, LAST_DAY = date(1800, 1, 1), date(2099, 12, 31)
YEARS, NUMBERS = (1000, 2099), (0, 2_000_000_000)
DATE_FORMATS = ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y")


async def find_ranges(trials: TrialSearches, form: Form | None, base: Exchange) -> Exchange:
    """Adds the form's ranges to the profile, and fills in any that hides documents while blank.

    `base` is a search with hits. Returns that search as it is answered from now on.
    """
    profile, most = trials.profile, MOST_RANGES * _may_split(trials)
    for place, (low, high) in enumerate(undeclared_ends(trials, form)):
        if place >= most and not (low.says_date or low.says_year):
            continue
        for guess in guesses(low, high):
            profile.ranges.append(guess)
            if await _works(trials, base, whole_range(guess)):
                break
            profile.ranges.pop()
    for found in profile.ranges:
        if await _hides_while_blank(trials, base, whole_range(found)):
            _fill_in(trials, found)
            base = await trials.try_query(base.query)
    del profile.ranges[most:]
    return base


def undeclared_ends(trials: TrialSearches, form: Form | None) -> list[tuple[Box, Box]]:
    """Returns the form's pairs of boxes, less those that the user has set or that are known."""
    ranges = (*trials.settings.ranges, *trials.profile.ranges)
    taken = {name for declared in ranges for name in declared.parameters}
    taken |= {*trials.profile.scope.kept, *trials.profile.template.query_fields}
    taken |= {
        *trials.settings.request.parameters,
        *(box.name or "" for box in trials.settings.boxes),
    }
    pairs = range_ends(form.boxes if form else ())
    return [pair for pair in pairs if not taken & {box.name for box in pair}]


def guesses(low: Box, high: Box) -> Iterator[RangeSettings]:
    """Yields the ways in which the ends may be written, likeliest first."""
    places = {low.name: "{low}", high.name: "{high}"}
    known_format = low.date_format or high.date_format
    if not (known_format or (low.says_date and not low.says_year)):
        first, last = YEARS if low.says_year else NUMBERS
        if low.least.isdecimal() and high.most.isdecimal() and int(low.least) < int(high.most):
            first, last = int(low.least), int(high.most)
        yield RangeSettings(name=low.name, low=first, high=last, parameters=places)
        if low.kind == "number" or low.says_year:
            return
    days = [FIRST_DAY, LAST_DAY]
    with suppress(ValueError):
        days = sorted([date.fromisoformat(low.least), date.fromisoformat(high.most)])
    for written in [known_format] if known_format else DATE_FORMATS:
        yield RangeSettings(
            name=low.name, low=days[0], high=days[1], parameters=places, date_format=written
        )


def last_value(whole: Range) -> Range:
    """Returns a part that should hold nothing, or little."""
    return replace(whole, low=whole.high)


async def _works(trials: TrialSearches, base: Exchange, whole: Range) -> bool:
    def narrowed(part: Range) -> Query:
        return replace(base.query, ranges=(*base.query.ranges, part))

    wide = await trials.try_query(narrowed(whole))
    # The word strategy has no way to reach the documents that lack a value, and a register's has.
    if count_of(wide) < count_of(base) * (0.5 if trials.profile.register else 1):
        return False
    narrow = await trials.try_query(narrowed(last_value(whole)))
    return narrow.listing.verdict is Verdict.NOTHING or 0 < count_of(narrow) < count_of(wide)


def _may_split(trials: TrialSearches) -> bool:
    return trials.profile.register is not None or trials.settings.kind != "prose"


async def _hides_while_blank(trials: TrialSearches, base: Exchange, whole: Range) -> bool:
    """Whether the whole range finds more than blank boxes, which may mean "the last year"."""
    queries = [replace(base.query, ranges=()), *map(Query, _rarer_texts(trials, base))]
    compared = 0
    for query in list(dict.fromkeys(queries))[: 1 + MOST_WORDS_COMPARED]:
        blank = await answer_to(trials, query)
        total, count = blank.listing.total, count_of(blank)
        is_counted = total is not None or not has_more(blank)
        if not (blank.listing.entries and (is_counted or query == queries[0])):
            continue
        wide = await answer_to(trials, replace(query, ranges=(whole,)))
        margin = ROUGH if total and total.approximate else 1
        if _has_hit_between(wide, blank) or (is_counted and count_of(wide) > margin * count):
            return True
        if is_counted and not (is_likely_a_limit if total else may_be_a_limit)(count):
            compared += count
        if compared >= HITS_COMPARED:
            break
    return False


def _has_hit_between(wide: Exchange, blank: Exchange) -> bool:
    """Whether the hits of `blank` keep their order in `wide`, with others above or among them."""
    usual, ranked = ([(e.title, e.text) for e in page.listing.entries] for page in (blank, wide))
    shared = [hit for hit in ranked if hit in usual]
    return shared == usual[: len(shared)] and shared != ranked[: len(shared)]


def _rarer_texts(trials: TrialSearches, base: Exchange) -> Iterator[str]:
    """Yields texts whose hits may fit on one page: those known to, then rare words of hits."""
    if not trials.profile.template.holds(QUERY):
        return
    short = (e for e in trials.with_hits() if e.query == Query(e.query.text) and not has_more(e))
    yield from (e.query.text or "" for e in sorted(short, key=count_of, reverse=True)[:2])
    boxes = trials.profile.register.fields if trials.profile.register else ()
    entries = base.listing.entries
    if boxes:
        values = (columns_of(entry).get(boxes[0].column, "") for entry in entries)
        yield from (value.partition(" ")[0] + boxes[0].wildcard for value in values)
    else:
        uses = Counter(word for e in entries for word in dict.fromkeys(split_words(e.text)))
        yield from sorted(filter(str.isalpha, uses), key=lambda word: (uses[word], -len(word)))


async def answer_to(trials: TrialSearches, query: Query) -> Exchange:
    """Returns the first page of a query, which is sent unless it has been."""
    sent = (each for each in reversed(trials.sent) if (each.query, each.number) == (query, 1))
    return next(sent, None) or await trials.try_query(query)


def _fill_in(trials: TrialSearches, found: RangeSettings) -> None:
    """Makes every search carry the whole range, unless it names a part."""
    profile, (_, values) = trials.profile, spell(Query(""), [found])

    def filled(template: Template) -> Template:
        request = Request(template.url, template.method, template.body, template.headers)
        request = with_parameters(request, values, template.charset)
        return replace(template, url=request.url, body=request.body)

    profile.template = filled(profile.template)
    if (jump := profile.paging.jump) and jump.template:
        profile.paging.jump = replace(jump, template=filled(jump.template))
    profile.scope.widened |= {name: f'"{end}" in place of blank' for name, end in values.items()}
    mark_earlier(trials, dict.fromkeys(values, ""), unless_in=found.name)


def mark_earlier(trials: TrialSearches, values: dict[str, str], unless_in: str = "") -> None:
    """Adds the values that the template used to have to the queries of the searches so far.

    They keep their hits, and are not taken for answers to the same queries as they are sent now.
    Those with a part of the range `unless_in`, or a value of their own, were sent just so.
    """
    earlier = tuple(Choice(name, value) for name, value in values.items())
    for place, each in enumerate(trials.sent):
        query = each.query
        named = {part.name for part in query.ranges} | {choice.name for choice in query.choices}
        if each.query.text != NONSENSE and not named & {unless_in, *values}:
            marked = replace(query, choices=(*query.choices, *earlier))
            trials.sent[place] = replace(each, query=marked)


def count_of(exchange: Exchange) -> int:
    """Returns a page's total, or else the number of its hits."""
    listing = exchange.listing
    return listing.total.count if listing.total and listing.entries else len(listing.entries)
