"""Tells a register from prose, and finds the ways in which its form divides it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from typing import Any

from crawler.phrases.documents import RECORD_NUMBER
from crawler.phrases.forms import PERSONAL_BOX
from crawler.query import Choice, Matching, NamePart, Query, Register, TextField
from crawler.reading.forms import Form
from crawler.reading.forms.boxes import Box, range_ends
from crawler.reading.html import name_words
from crawler.reading.listing import Verdict
from crawler.search.discovery.date_windows import find_windows
from crawler.search.discovery.form_ranges import count_of, find_ranges, undeclared_ends
from crawler.search.discovery.layout import NONSENSE, has_more, learn_layout
from crawler.search.discovery.matching import (
    WILDCARDS,
    BoxTrials,
    columns_of,
    known_entries,
    learn_overflow_words,
)
from crawler.search.discovery.older_dates import blank_hides_older
from crawler.search.discovery.refusals import Messages
from crawler.search.discovery.trials import TrialSearches
from crawler.search.profile import SiteProfile
from crawler.search.searching.overflow import is_overflow
from crawler.search.searching.sender import Exchange
from crawler.search.template import whole_range
from crawler.settings.site import BoxSettings, SiteSettings

MOST_OTHER_BOXES = 3
STARTS_TRIED = 4
COLUMNS_TRIED = 3  # for each of them, a search each
LEAST_ROWS_FOR_A_KEY = 3  # a key that turns out to be shared is made finer by the harvest
OTHER_STARTS = ("С", "Мар", "Π", "م")  # names in an alphabet unlike the page's

_REFUSALS = (Verdict.REJECTED, Verdict.UNKNOWN)
_CODE = re.compile(r"[A-Z]{1,4}[-/]?\d[\w/-]{3,}")


def starts_to_try(common_words: tuple[str, ...]) -> list[str]:
    """Returns starts that many of a language's words share, for where no whole word has hits."""
    commonest = partial(_commonest_starts, common_words, most=2)
    three, one = commonest(3)[0], commonest(1)[0]
    spellings = [str.title, str.upper, *(f"{{}}{wildcard}".format for wildcard in WILDCARDS)]
    spelled = [spell(start) for start in (three, one) for spell in spellings]
    plain = [*commonest(3), "san", "mar", *commonest(2), one]
    return list(dict.fromkeys([*plain, *spelled, "100", "10", *OTHER_STARTS]))


def _commonest_starts(words: Iterable[str], length: int, most: int) -> list[str]:
    starts = Counter(word[:length] for word in words if len(word) > length)
    return [start for start, _ in starts.most_common(most)] or ["mar"[:length]]


def declare_values(profile: SiteProfile, settings: SiteSettings) -> None:
    """Enters each box with a list of values as a select. The search box's name there is ""."""
    for box in settings.boxes:
        if box.listed:
            profile.choices[_own_name(box.name, profile) or ""] = box.listed


async def study_search_box(trials: TrialSearches, has_other_boxes: bool) -> None:
    """Finds out whether the source is a register. Prose costs no search here unless every hit so
    far has its query in a short column, and then mostly one."""
    profile, settings = trials.profile, trials.settings
    if settings.kind == "prose":
        return
    typed = ((e.query.text or "", e) for e in trials.sent if e.query == Query(e.query.text))
    box = BoxTrials(trials, None, answers=list(typed))
    # "Smith Mary" looks like any name that matches by its start, so that needs a further reason.
    is_named = profile.required_box or settings.request.query_field
    parts = [p for p in NamePart if has_other_boxes and (is_named or p is not NamePart.FIRST_WORD)]
    found = await _field_of(box, _pin_for(None, trials), parts)
    if found or settings.kind == "register" or "" in profile.choices:
        profile.register = Register((found,) if found else ())
        await box.ask("")
        if found:
            await _find_full_page(box, found)
        await learn_layout(trials)  # from fuller pages than whole words gave


async def _find_full_page(box: BoxTrials, field: TextField) -> None:
    """Searches until a page is full, to learn from it. It notes a refusal's words on the way."""
    words = [*box.trials.profile.language_words, *box.trials.profile.site_words]
    for start in _commonest_starts(words, field.shortest, STARTS_TRIED):
        text = start.title() if field.case_counts else start
        exchange = await box.ask(text + field.wildcard)
        if exchange.listing.verdict is Verdict.UNKNOWN:
            learn_overflow_words(box.trials, exchange, text)
        if has_more(exchange):
            return


async def study_other_controls(
    trials: TrialSearches, form: Form | None, messages: Messages | None
) -> None:
    """Finds a register's ranges, further boxes and widest query. On prose, only the ranges."""
    profile = trials.profile
    if profile.register and profile.register.series:
        _require_selects(profile)
        return
    if profile.register:
        await _read_cards(trials)
    base = max((e for e in trials.with_hits() if e.number == 1), key=count_of)
    base = await find_ranges(trials, form, base)
    await _study_refused_dates(trials, form, messages, base.query.text or "")
    if profile.register is None:
        return
    _require_selects(profile)
    list_all, needs_filter = await _way_to_list_all(trials)
    others = [await _other_field(trials, box, base) for box in _other_boxes(trials, form)]
    fields = (*profile.register.fields, *filter(None, others))
    profile.register = replace(
        profile.register, fields=fields, list_all=list_all, needs_filter=needs_filter
    )
    await _name_rows(trials)


async def _study_refused_dates(
    trials: TrialSearches, form: Form | None, messages: Messages | None, text: str
) -> None:
    """Goes by windows where the whole range of dates is refused, since blank may mean "lately"."""
    register = trials.profile.register
    refused = {
        part.name
        for each in trials.sent
        for part in each.query.ranges
        if each.listing.verdict in _REFUSALS
    }
    pairs = (pair for pair in undeclared_ends(trials, form) if pair[0].says_date)
    if not (ends := next((pair for pair in pairs if pair[0].name in refused), None)):
        return
    is_open = register is not None and register.windows is None
    if is_open and messages and await find_windows(trials, form, messages, is_required=False):
        return
    advice = "If blank dates hide some, describe the range under [[ranges]]"
    cause = "its whole range was refused"
    if is_gap := await blank_hides_older(trials, ends, text):
        cause = "older dates find some that blank dates do not"
        advice = "Set the dates with `parameters` under [request], one source for each period"
    trials.profile.scope.doubt_control(ends[0].name, cause, advice, is_gap)


def _require_selects(profile: SiteProfile) -> None:
    """Has each control that hides entries however it is set gone through, where it has values."""
    required = {name: values for name, values in profile.scope.narrowing.items() if values}
    profile.choices |= required
    profile.scope.narrowing = {n: () for n in profile.scope.narrowing if n not in required}
    profile.register = replace(profile.register or Register(), required=tuple(required))


def _own_name(name: str | None, profile: SiteProfile) -> str | None:
    return None if name in profile.template.query_fields else name


def _pin_for(name: str | None, trials: TrialSearches) -> BoxSettings:
    pins = (box for box in trials.settings.boxes if _own_name(box.name, trials.profile) == name)
    return next(pins, BoxSettings())


async def _field_of(
    box: BoxTrials, pin: BoxSettings, parts: Sequence[NamePart]
) -> TextField | None:
    """`parts` are those of a joined name that the box may search."""
    match = Matching(pin.match) if pin.match else None
    column = pin.column or box.searched_column()
    if column is None or pin.listed or match is Matching.WHOLE:
        return None
    box.part = NamePart(pin.part) if pin.part else await box.searched_part(column, parts)
    found = await box.study(column, match)
    if found is None and match:
        found = TextField(box.name, column, match, part=box.part)
    keys = {"column", "shortest", "case_counts", "accents_count", "wildcard"}
    given = pin.model_dump(exclude_none=True, include=keys)
    return replace(found, **given) if found else None


async def _way_to_list_all(trials: TrialSearches) -> tuple[str | None, bool]:
    """Returns the text that matches every entry, and whether it must come with a filter."""
    profile, register = trials.profile, trials.profile.register or Register()

    async def lists(query: Query) -> bool:
        earlier = next((each for each in trials.sent if each.query == query), None)
        listing = (earlier or await trials.try_query(query)).listing
        mark = (query.text or "\0")[0]
        by_letter = all(mark in f"{entry.title} {entry.text}" for entry in listing.entries)
        return not by_letter or is_overflow(listing, profile)

    if register.windows and register.windows.is_required:
        return "", True
    if await lists(Query("")):
        return "", False
    for field in register.fields:
        for wildcard in WILDCARDS:
            if await lists(Query(wildcard * field.shortest)):
                return wildcard * field.shortest, False
    ranges = [
        Query("", (whole_range(each),)) for each in (*trials.settings.ranges, *profile.ranges)
    ]
    options = [
        Query("", choices=(Choice(name, value),))
        for name, values in list(profile.choices.items())[:1]
        for value in values[:2]
        if name
    ]
    for query in [*ranges[:1], *options]:
        if await lists(query):
            return "", True
    return register.list_all, register.list_all is not None


def _other_boxes(trials: TrialSearches, form: Form | None) -> list[Box]:
    profile, boxes = trials.profile, form.boxes if form else ()
    taken = {box.name for pair in range_ends(boxes) for box in pair}
    taken |= {*profile.template.query_fields, *profile.scope.kept, *profile.choices}
    pinned = [Box(box.name, "text", box.name) for box in trials.settings.boxes if box.name]
    found = [box for box in boxes if not (box.says_date or PERSONAL_BOX.search(box.words))]
    by_name = {box.name: box for box in [*pinned, *found[: MOST_OTHER_BOXES + 3]]}
    return [box for name, box in by_name.items() if name not in taken][
        : len(pinned) + MOST_OTHER_BOXES
    ]


async def _other_field(trials: TrialSearches, box: Box, base: Exchange) -> TextField | None:
    """Types a known entry's values in it, first alone and then beside a text that finds that."""
    row, pin = columns_of(base.listing.entries[0]), _pin_for(box.name, trials)

    def likeness(column: str) -> int:
        return SequenceMatcher(None, name_words(column), box.words).find_longest_match().size

    columns = (
        [pin.column] if pin.column else sorted(filter(row.get, row), key=likeness, reverse=True)
    )
    register = trials.profile.register or Register()
    rests = [(each.column, each.part.rest) for each in register.fields if each.part]
    if pin.part:
        rests = [(column, NamePart(pin.part)) for column in columns[:COLUMNS_TRIED]]
    texts = [(part.of(row.get(column, "")), [part]) for column, part in rests]
    texts += ((row.get(column, NONSENSE), []) for column in columns[:COLUMNS_TRIED])
    is_demanded = register.dependents or (register.windows and register.windows.is_required)
    scope = base.query if is_demanded else Query("")
    for beside in dict.fromkeys(["", base.query.text or ""]):
        for text, parts in texts:
            typing = BoxTrials(trials, box.name, replace(scope, text=beside))
            if (await typing.ask(text)).listing.entries == base.listing.entries:
                continue
            if found := await _field_of(typing, pin, parts):
                return replace(found, needs_text=bool(beside))
    return None


async def _read_cards(trials: TrialSearches) -> None:
    layout = trials.profile.list_layout
    if layout and not layout.fields:
        trials.profile.list_layout = replace(layout, cards=True)
        await trials.read_again()


def key_among(records: Sequence[Mapping[str, Any]]) -> str | None:
    """Returns the name of a value that differs in each, and is named or spelled as an id."""

    def is_key(name: str) -> bool:
        texts = (value for each in records if isinstance(value := each.get(name), str))
        values = {text for text in texts if re.search(r"\d", text)}
        is_named = RECORD_NUMBER.search(name_words(name)) or all(map(_CODE.fullmatch, values))
        return len(values) == len(records) >= LEAST_ROWS_FOR_A_KEY and bool(is_named)

    return next(filter(is_key, records[0]), None) if records else None


async def _name_rows(trials: TrialSearches) -> None:
    """Gives rows with no link a key and a title, or any edit would make a row another."""
    profile, pins = trials.profile, trials.settings.results
    layout, fields = profile.list_layout, (profile.register or Register()).fields
    if layout is None or (layout.link and not layout.by_position):
        return
    rows = list({(e.title, e.text): e.fields for e in known_entries(trials)}.values())
    key = key_among(rows) or ""
    named = [field.column for field in fields[:1]] or [
        column
        for column in layout.fields
        if 2 * sum(row[column][:1].isalpha() for row in rows) > len(rows)
    ]
    title = next((layout.fields.get(column) for column in named if column != key), None)
    profile.list_layout = replace(
        layout,
        id=pins.id or layout.fields.get(key),
        id_label=key if layout.cards else None,
        title=layout.title or title,
    )
    await trials.read_again()
