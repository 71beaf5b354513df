"""Finds the hits of a form that has no box for text: only selects, numbers and dates."""

from dataclasses import replace

from crawler.query import Choice, Query, Range, Register
from crawler.reading.forms import Filter, Form
from crawler.search.discovery import filters
from crawler.search.discovery.form_ranges import (
    MOST_RANGES,
    count_of,
    guesses,
    last_value,
    mark_earlier,
    undeclared_ends,
)
from crawler.search.discovery.layout import NONSENSE, learn_layout
from crawler.search.discovery.trials import TrialSearches
from crawler.search.discovery.widening import set_filter
from crawler.search.searching.overflow import is_overflow
from crawler.search.template import whole_range

MOST_HALVINGS = 40  # enough to bring any range down to one value
OPTIONS_TRIED = 4


async def find_hits_by_filters(trials: TrialSearches, form: Form) -> bool:
    """Returns whether hits were found, and the profile has a layout. The template has no place for
    a query's text, so the nonsense word only marks the search that should find nothing."""
    trials.profile.register = Register(list_all="")
    open_wide(trials, form)
    if not await _find_hits(trials, form):
        return False
    for control in form.filters:
        if control.name in trials.profile.scope.narrowing and control.kind != "checkbox":
            await _try_leaving_out(trials, control)
    return True


async def _find_hits(trials: TrialSearches, form: Form) -> bool:
    profile = trials.profile
    for declared in trials.settings.ranges:
        if await _by_range(trials, whole_range(declared)):
            return True
    for low, high in undeclared_ends(trials, form)[:MOST_RANGES]:
        for guess in guesses(low, high):
            profile.ranges.append(guess)
            if await _by_range(trials, whole_range(guess)):
                return True
            profile.ranges.pop()
    for name, values in list(profile.choices.items())[:2]:
        if await _by_options(trials, name, values):
            return True
    return False


def open_wide(trials: TrialSearches, form: Form) -> None:
    """Has controls that may narrow tried in every way, with no word to compare their values by."""
    profile, given = trials.profile, trials.settings.request.parameters
    splitting, _ = filters.filters_of(replace(form, fields=()))
    for control in form.filters:
        if control.name in (*given, *profile.choices) or not filters.may_narrow(control):
            continue
        if control.is_typed:
            set_filter(profile, control, ("",))
        elif control.multiple and len(control.options) > 1:
            set_filter(profile, control, filters.parts_of(control))
        elif control.kind != "select" or control.name in splitting:
            profile.scope.narrowing[control.name] = filters.parts_of(control)
    if not (profile.choices or undeclared_ends(trials, form)):
        profile.choices |= profile.scope.narrowing


async def _try_leaving_out(trials: TrialSearches, control: Filter) -> None:
    """Leaves a select with no option for all out of every search, if the site then counts more.

    Only such a search finds the entries that have no value in it.
    """
    profile, name = trials.profile, control.name
    fullest = max(trials.with_hits(), key=count_of)
    others = tuple(choice for choice in fullest.query.choices if choice.name != name)
    query = replace(fullest.query, choices=others)
    request = filters.with_values(trials.first_page(query), control, (), profile.template.charset)
    without = replace(query, choices=(*others, Choice(name, "")))
    if count_of(await trials.attempt(without, 1, request)) > count_of(fullest):
        set_filter(profile, control, ())
        profile.choices[name] = tuple(filter(None, profile.scope.narrowing.pop(name)))
        mark_earlier(trials, {name: "".join(control.chosen)})


async def _by_range(trials: TrialSearches, whole: Range) -> bool:
    await _ask_for_nothing(trials, Query(NONSENSE, (last_value(whole),)))
    low, high, part = whole.low, whole.high, whole
    for _ in range(MOST_HALVINGS):
        exchange = await trials.try_query(Query("", (part,)))
        if is_overflow(exchange.listing, trials.profile):
            high = part.high
        elif await learn_layout(trials):
            return True
        elif part == whole:
            return False
        else:
            low = part.high + 1
        if low >= high:
            break
        part = Range(whole.name, low, (low + high) // 2)
    return False


async def _by_options(trials: TrialSearches, name: str, values: tuple[str, ...]) -> bool:
    await _ask_for_nothing(trials, Query(NONSENSE, choices=(Choice(name, NONSENSE),)))
    found = False
    for value in values[:: max(1, len(values) // OPTIONS_TRIED)]:
        await trials.try_query(Query("", choices=(Choice(name, value),)))
        found = await learn_layout(trials) or found
    return found


async def _ask_for_nothing(trials: TrialSearches, query: Query) -> None:
    """Sends a search that should find nothing, in place of any earlier one that guessed wrong."""
    trials.sent[:] = [replace(each, query=replace(each.query, text="")) for each in trials.sent]
    await trials.try_query(query)
