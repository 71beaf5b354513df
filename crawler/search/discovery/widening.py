"""Sets each control of the search form so that it hides nothing, going by what searches find."""

from dataclasses import replace

from crawler.query import Choice, Query
from crawler.reading.data import format_of
from crawler.reading.forms import Filter, Form
from crawler.reading.front_page import read_forms
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery import filters
from crawler.search.discovery.comparing import FilterComparer, Found, rare_words
from crawler.search.discovery.filters import Values
from crawler.search.discovery.given_request import EntryPoint, given_parameters, looks_like_filter
from crawler.search.discovery.layout import NONSENSE, learn_layout
from crawler.search.discovery.trials import TrialSearches
from crawler.search.parameters import parameters
from crawler.search.profile import SiteProfile
from crawler.search.searching.sender import Exchange
from crawler.secrets import MARKER
from crawler.settings.site import SiteSettings

MOST_SEARCHES = 200  # a control takes up to about 20
MOST_COMPARED = 3  # values that the widest must be shown to hold
MOST_RARER_WORDS = 4  # a search or more each, after which the common word has to do
WORDS_COMPARED = 2  # under each value of a control that seems to change nothing
MOST_MIDDLE_OPTIONS = 30
LEAST_HITS = 5  # for a word to show a difference


def set_filter(profile: SiteProfile, control: Filter, values: Values) -> None:
    profile.template = filters.template_with(profile.template, control, values)
    profile.scope.widened[control.name] = filters.change_in_words(control, values)


async def widen(trials: TrialSearches, entry_point: EntryPoint) -> list[Exchange]:
    """Returns the searches that were sent under other values than the profile now has."""
    profile, before = trials.profile, trials.profile.template
    forms = [*await _forms_on_results(trials), *filter(None, [entry_point.form])]
    controls = {control.name: control for form in forms for control in form.filters}
    profile.scope.kept = _kept_filters(trials, forms, controls)
    own = entry_point.form.filters if entry_point.form and not entry_point.is_pasted else ()
    fixed = given_parameters(trials.settings).keys() | _range_parameters(trials.settings)
    comparer, word = FilterComparer(trials), None
    for control in (c for c in controls.values() if c.name not in fixed and filters.may_narrow(c)):
        is_default = control in own and control.name not in profile.scope.widened
        present = control if is_default else _as_sent(control, profile)
        if len(tried := filters.alternatives(present, _checks_values(profile))) < 2:
            continue
        if len(comparer.sent) > MOST_SEARCHES:
            profile.doubts.append(f"The form has too many controls to try `{control.name}`.")
            continue
        word = word or await _word_to_compare_by(trials, comparer, present)
        found = await _first_difference(trials, comparer, word, present, tried)
        choices = dict(profile.choices)
        await _choose_value(profile, comparer, control, present, found)
        middle = filters.middle_options(present)
        if control.name in profile.scope.narrowing and 0 < len(middle) <= MOST_MIDDLE_OPTIONS:
            del profile.scope.narrowing[control.name]
            profile.choices.update(choices)
            every = list(dict.fromkeys([*tried, *middle]))
            found = await _first_difference(trials, comparer, word, present, every)
            await _choose_value(profile, comparer, control, present, found)
    if profile.template != before:
        await _search_again(trials, comparer)
    return comparer.sent


async def _first_difference(
    trials: TrialSearches, comparer: FilterComparer, word: str, control: Filter, tried: list[Values]
) -> list[Found]:
    """What each value finds. The documents that a control hides may lack any one word."""
    others = [e.query.text or "" for e in trials.with_hits() if e.query.text != NONSENSE]
    for text in list(dict.fromkeys([word, *others]))[:WORDS_COMPARED]:
        found = [await comparer.search(text, control, values) for values in tried]
        if filters.is_about_matching(control) or not all(f.is_like(found[0]) for f in found):
            break
    return found


async def _choose_value(
    profile: SiteProfile,
    comparer: FilterComparer,
    default: Filter,
    control: Filter,
    found: list[Found],
) -> None:
    now = next(each for each in found if each.values == control.chosen)
    distinct: list[Found] = []
    for each in found:
        is_new = each.hits and not any(each.is_like(other) for other in distinct)
        if is_new and await _depends_on_query(comparer, control, each, now):
            distinct.append(each)
    if not distinct:
        return
    widest = await _widest(comparer, control, distinct)
    if widest and widest.values != control.chosen:
        said = dict(profile.scope.widened)
        set_filter(profile, default, widest.values)
        if widest.is_like(now):
            profile.scope.widened = said
        else:
            profile.choices.pop(control.name, None)
    if filters.is_about_matching(control):
        return
    closed = (f for f in found if not f.answered and filters.is_called_all(control, f.values))
    if widest is None or any(closed):
        profile.scope.narrowing[control.name] = filters.parts_of(control)
        # Its options would be taken for parts of what it shows now.
        profile.choices.pop(control.name, None)
    elif _still_narrows(control, widest, found):
        profile.scope.narrowing[control.name] = ()


async def _widest(comparer: FilterComparer, control: Filter, found: list[Found]) -> Found | None:
    """The one that holds all that the others do. The largest may be only the largest part."""
    leaders = [each for each in found if not any(other.exceeds(each) for other in found)]
    first = leaders[0]
    is_blank = control.is_typed and first.values == ("",)
    if (
        is_blank
        or filters.is_about_matching(control)
        or filters.is_called_all(control, first.values)
    ):
        return first
    # The present value is among them, so that nothing that it shows is given up.
    compared = sorted(found, key=lambda each: (each.values != control.chosen, -each.count))
    for leader in leaders[:MOST_COMPARED]:
        likely = not any(leader.values) or filters.stands_for_all(control, leader.values)
        for part in [each for each in compared if each is not leader][:MOST_COMPARED]:
            holds = await comparer.holds_all_of(control, leader, part)
            if not (holds or (holds is None and (likely or leader.count == part.count))):
                break
        else:
            return leader
    return None


def _still_narrows(control: Filter, widest: Found, found: list[Found]) -> bool:
    """A date or a place that must be typed, or the longest of some recent periods."""
    others = [each for each in found if each is not widest]
    if not control.is_typed:
        has_effect = any(each.answered and not each.is_like(widest) for each in others)
        return has_effect and filters.is_recent_only(control, widest.values)
    dated_or_named = len(found) > 2 or not "".join(control.chosen).isdecimal()
    is_required = widest.values == control.chosen and not any(each.hits for each in others)
    return any(control.chosen) and is_required and dated_or_named


async def _depends_on_query(
    comparer: FilterComparer, control: Filter, found: Found, now: Found
) -> bool:
    """A value such as "browse" finds more only because it lists everything."""
    if not found.exceeds(now):
        return True
    return not (await comparer.search(NONSENSE, control, found.values, 1)).is_like(found)


async def _word_to_compare_by(
    trials: TrialSearches, comparer: FilterComparer, control: Filter
) -> str:
    """One with many matches, but not so many that a limit would hide a difference."""

    def size(exchange: Exchange) -> int:
        listing = exchange.listing
        return listing.total.count if listing.total else len(listing.entries)

    answered = [e for e in trials.with_hits() if e.query.text != NONSENSE]
    common = max(answered, key=size).query.text or ""
    found = await comparer.search(common, control, control.chosen)
    if not found.is_counted:
        rarer = (word for count in (2, 3) for word in rare_words(found.hits, count))
        for word in [*rarer][:MOST_RARER_WORDS]:
            other = await comparer.search(word, control, control.chosen)
            if other.is_counted and other.count >= LEAST_HITS:
                return word
    return common


async def _search_again(trials: TrialSearches, comparer: FilterComparer) -> None:
    """What was learned so far came from a narrower search."""
    earlier, words = list(trials.sent), [e.query.text for e in trials.with_hits()]
    trials.sent.clear()
    for exchange in earlier:
        comparer.set_aside(
            exchange, replace(exchange.query, choices=(Choice("filters", "default"),))
        )
    for word in dict.fromkeys([NONSENSE, *filter(None, words)]):
        await trials.ask(word)
    await learn_layout(trials)


async def _forms_on_results(trials: TrialSearches) -> list[Form]:
    """Those that send this same search. They often have controls that the first page's lacks."""
    response, template = trials.with_hits()[0].response, trials.profile.template
    if format_of(response) != "html":
        return []

    def is_same(form: Form) -> bool:
        request = form.submit({})
        same_path = request.url.partition("?")[0] == template.url.partition("?")[0]
        same_way = request.method == template.method and not _checks_values(trials.profile)
        return same_path and same_way and form.query_field in template.query_fields

    return list(filter(is_same, await sandboxed(read_forms, response)))


def _as_sent(control: Filter, profile: SiteProfile) -> Filter:
    """The control with the values that searches have now, which may not be its defaults."""
    value = parameters(profile.template.fill(""), profile.template.charset).get(control.name)
    return replace(control, chosen=() if value in (None, *control.hidden) else (value or "",))


def _checks_values(profile: SiteProfile) -> bool:
    """Web Forms answer a value that they did not offer with a server error."""
    return bool(profile.form_page and profile.form_page.state)


def _range_parameters(settings: SiteSettings) -> set[str]:
    return {name for declared in settings.ranges for name in declared.parameters}


def _kept_filters(
    trials: TrialSearches, forms: list[Form], controls: dict[str, Filter]
) -> dict[str, str]:
    profile, given = trials.profile, given_parameters(trials.settings)
    mechanical = {
        *profile.template.query_fields,
        *(profile.form_page.tokens if profile.form_page else ()),
    }
    mechanical |= {button.name for form in forms for button in form.buttons}

    def is_filter(name: str, value: str) -> bool:
        if control := controls.get(name):
            return filters.may_narrow(control) and not filters.is_called_all(control, (value,))
        return name not in mechanical and looks_like_filter(name, value)

    sent = parameters(trials.first_page(Query("")), profile.template.charset)
    return {
        name: value
        for name, value in sent.items()
        if name in given and value and not MARKER.search(value) and is_filter(name, value)
    }
