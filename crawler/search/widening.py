"""Sets each control of the search form so that it hides nothing, going by what searches find."""

from dataclasses import replace

from crawler.query import Choice, Query
from crawler.reading.data import format_of
from crawler.reading.forms import Filter, Form
from crawler.reading.front_page import read_forms
from crawler.sandbox import sandboxed
from crawler.search import filters
from crawler.search.comparing import Comparer, Found, rare_words
from crawler.search.exchange import Exchange
from crawler.search.filters import Values
from crawler.search.find_hits import NONSENSE, learn_layout
from crawler.search.parameters import parameters
from crawler.search.recipe import Recipe
from crawler.search.targets import Approach, given_parameters, looks_like_filter
from crawler.search.trials import Trials
from crawler.secrets import MARKER
from crawler.settings.site import SiteSettings

MOST_SEARCHES = 200  # a control takes up to about 20
MOST_RIVALS = 3  # values that the widest must be shown to hold
MOST_RARER_WORDS = 4
LEAST_HITS = 5  # for a word to show a difference


def set_filter(recipe: Recipe, control: Filter, values: Values) -> None:
    recipe.template = filters.template_with(recipe.template, control, values)
    recipe.scope.widened[control.name] = filters.change_in_words(control, values)


async def widen(trials: Trials, approach: Approach) -> list[Exchange]:
    """Returns the searches that were sent under other values than the recipe now has."""
    recipe, before = trials.recipe, trials.recipe.template
    forms = [*await _forms_on_results(trials), *filter(None, [approach.form])]
    controls = {control.name: control for form in forms for control in form.filters}
    recipe.scope.kept = _kept_filters(trials, forms, controls)
    own = approach.form.filters if approach.form and not approach.is_pasted else ()
    fixed = given_parameters(trials.settings).keys() | _range_parameters(trials.settings)
    comparer, word = Comparer(trials), None
    for control in (c for c in controls.values() if c.name not in fixed and filters.may_narrow(c)):
        is_default = control in own and control.name not in recipe.scope.widened
        present = control if is_default else _as_sent(control, recipe)
        if len(tried := filters.alternatives(present, _checks_values(recipe))) < 2:
            continue
        if len(comparer.sent) > MOST_SEARCHES:
            recipe.doubts.append(f"The form has too many controls to try `{control.name}`.")
            continue
        word = word or await _telling_word(trials, comparer, present)
        found = [await comparer.search(word, present, values) for values in tried]
        await _settle(recipe, comparer, control, present, found)
    if recipe.template != before:
        await _search_again(trials, comparer)
    return comparer.sent


async def _settle(
    recipe: Recipe, comparer: Comparer, default: Filter, control: Filter, found: list[Found]
) -> None:
    now = next(each for each in found if each.values == control.chosen)
    distinct: list[Found] = []
    for each in found:
        is_new = each.hits and not any(each.is_like(other) for other in distinct)
        if is_new and await _heeds_the_query(comparer, control, each, now):
            distinct.append(each)
    if not distinct:
        return
    widest = await _widest(comparer, control, distinct)
    if widest and widest.values != control.chosen:
        said = dict(recipe.scope.widened)
        set_filter(recipe, default, widest.values)
        if widest.is_like(now):
            recipe.scope.widened = said
        else:
            recipe.choices.pop(control.name, None)
    if filters.is_about_matching(control):
        return
    closed = (f for f in found if not f.answered and filters.is_called_all(control, f.values))
    if widest is None or any(closed):
        recipe.scope.narrowing[control.name] = filters.parts_of(control)
        recipe.choices.pop(control.name, None)  # they would be taken for parts of what it shows now
    elif _still_narrows(control, widest, found):
        recipe.scope.narrowing[control.name] = ()


async def _widest(comparer: Comparer, control: Filter, found: list[Found]) -> Found | None:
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
    # The present value is among the rivals, so that nothing that it shows is given up.
    rivals = sorted(found, key=lambda each: (each.values != control.chosen, -each.count))
    for leader in leaders[:MOST_RIVALS]:
        likely = not any(leader.values) or filters.stands_for_all(control, leader.values)
        for rival in [each for each in rivals if each is not leader][:MOST_RIVALS]:
            holds = await comparer.holds_all_of(control, leader, rival)
            if not (holds or (holds is None and (likely or leader.count == rival.count))):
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


async def _heeds_the_query(comparer: Comparer, control: Filter, found: Found, now: Found) -> bool:
    """A value such as "browse" finds more only because it lists everything."""
    if not found.exceeds(now):
        return True
    return not (await comparer.search(NONSENSE, control, found.values, 1)).is_like(found)


async def _telling_word(trials: Trials, comparer: Comparer, control: Filter) -> str:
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


async def _search_again(trials: Trials, comparer: Comparer) -> None:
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


async def _forms_on_results(trials: Trials) -> list[Form]:
    """Those that send this same search. They often have controls that the first page's lacks."""
    response, template = trials.with_hits()[0].response, trials.recipe.template
    if format_of(response) != "html":
        return []

    def is_same(form: Form) -> bool:
        request = form.submit({})
        same_path = request.url.partition("?")[0] == template.url.partition("?")[0]
        same_way = request.method == template.method and not _checks_values(trials.recipe)
        return same_path and same_way and form.query_field in template.query_fields

    return list(filter(is_same, await sandboxed(read_forms, response)))


def _as_sent(control: Filter, recipe: Recipe) -> Filter:
    """The control with the values that searches have now, which may not be its defaults."""
    value = parameters(recipe.template.fill(""), recipe.template.charset).get(control.name)
    return replace(control, chosen=() if value in (None, *control.hidden) else (value or "",))


def _checks_values(recipe: Recipe) -> bool:
    """Web Forms answer a value that they did not offer with a server error."""
    return bool(recipe.form_page and recipe.form_page.state)


def _range_parameters(settings: SiteSettings) -> set[str]:
    return {name for declared in settings.ranges for name in declared.parameters}


def _kept_filters(trials: Trials, forms: list[Form], controls: dict[str, Filter]) -> dict[str, str]:
    recipe, given = trials.recipe, given_parameters(trials.settings)
    plumbing = {
        *recipe.template.query_fields,
        *(recipe.form_page.tokens if recipe.form_page else ()),
    }
    plumbing |= {button.name for form in forms for button in form.buttons}

    def is_filter(name: str, value: str) -> bool:
        if control := controls.get(name):
            return filters.may_narrow(control) and not filters.is_called_all(control, (value,))
        return name not in plumbing and looks_like_filter(name, value)

    sent = parameters(trials.first_page(Query("")), recipe.template.charset)
    return {
        name: value
        for name, value in sent.items()
        if name in given and value and not MARKER.search(value) and is_filter(name, value)
    }
