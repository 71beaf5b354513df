"""Sets a page's selects, radio buttons and checkboxes so that they hide nothing."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from crawler.browser.exploring import LEAST_NEW_WORDS, Exploration
from crawler.browser.permits import Permit
from crawler.browser.search_box import SearchBox
from crawler.browser.tab_search import learn_tab_layout, read_hits
from crawler.browser.texts import words_in
from crawler.errors import Trouble
from crawler.phrases.access import ACCEPTS
from crawler.phrases.filters import ONLY, ORDER
from crawler.reading.forms import Filter, Option
from crawler.reading.forms.purposes import means_change
from crawler.reading.html import name_words
from crawler.reading.lists import ListLayout
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery import filters
from crawler.settings.site import SiteSettings

MOST_CONTROLS = 8
MOST_OPTIONS = 4  # of one control; each takes a search or two
MOST_RARE_WORDS = 3  # one of them will have a single page of hits
TICKED = "ticked"  # the one value of a checkbox, in page.js too


@dataclass
class PageScope:
    """Each key is the name of a control."""

    widened: dict[str, str] = field(default_factory=dict)  # and how, in plain words
    kept: dict[str, str] = field(default_factory=dict)  # the label of what stays chosen
    narrowing: dict[str, Option] = field(default_factory=dict)  # the part that is shown


@dataclass(frozen=True)
class _Shown:
    total: int | None
    words: frozenset[str]  # that a page with no hits lacks

    @property
    def has_hits(self) -> bool:
        return len(self.words) >= LEAST_NEW_WORDS

    def exceeds(self, other: "_Shown") -> bool:
        return self.total is not None and other.total is not None and self.total > other.total


def stands_in(url: str, value: str) -> bool:
    """Whether the user's URL gives this value."""
    return bool(re.search(rf"={re.escape(value)}(?![^&#])", url))


async def widen_page(box: SearchBox, explored: Exploration, settings: SiteSettings) -> PageScope:
    """Leaves the values to search with in `box.choices`."""
    found, scope = await box.tab.filters(), PageScope()
    has_ticks = any(each.kind == "checkbox" and each.chosen for each in found)
    doubted = [each for each in found if _may_hide(each, has_ticks)]
    layout = None
    if doubted:
        with suppress(Trouble):  # it is only for the totals
            layout = await learn_tab_layout(explored, settings)
    for control in doubted[:MOST_CONTROLS]:
        present = _present(control)
        if present.value and stands_in(settings.url, present.value):
            scope.kept[control.name] = present.label
            continue
        if _is_unknown_switch(control):
            scope.kept[control.name] = present.label
            continue
        with box.allowing(Permit.REPEAT):  # a choice may take effect only with the next search
            best = await _best_option(box, explored, layout, control, scope)
        if best in (present, None):
            del box.choices[control.name]
        if best is None:
            await box.open()  # or the page might send it with a later search
            await box.search(explored.found[-1].word)
        elif best != present:
            scope.widened[control.name] = f'"{best.label}" in place of "{present.label}"'
    return scope


async def _best_option(
    box: SearchBox,
    explored: Exploration,
    layout: ListLayout | None,
    control: Filter,
    scope: PageScope,
) -> Option | None:
    """Returns the option that shows most, and leaves it chosen. None if it cannot be used."""
    present, shown, refusals = _present(control), {}, box.refusals
    for option in (present, *_others(control)):
        box.choices[control.name] = option.value
        shown[option] = await _search(box, explored, layout)
    if await _only_orders(box, explored, control, shown):
        shown = {o: s for o, s in shown.items() if o == present or _is_called_widest(control, o)}
    best = _choose(control, shown, scope)
    box.choices[control.name] = best.value
    await box.search(explored.found[-1].word)
    if box.refusals == refusals:
        return best
    if shown[best] != shown[present]:  # it works without what was refused, such as a statistic
        refusals = box.refusals
        await box.search(explored.found[0].word)
        if box.refusals == refusals:
            return best
    _report_untried(control, best, scope)
    return None


def _is_unknown_switch(control: Filter) -> bool:
    """Says whether a tick might ask for something, such as mail, along with the search."""
    is_alone = control.kind == "checkbox" and not (control.chosen or control.multiple)
    return is_alone and not filters.includes(control.options[0].label)


def _report_untried(control: Filter, best: Option, scope: PageScope) -> None:
    """Records a control that wanted to send more than a search."""
    present = _present(control)
    if (
        best != present
        or filters.names_a_time(present.label)
        or any(_is_called_widest(control, option) for option in _others(control))
    ):
        scope.narrowing[control.name] = present
    else:
        scope.kept[control.name] = present.label


def _may_hide(control: Filter, has_ticks: bool) -> bool:
    labels = " ".join(option.label for option in control.options)
    if not filters.may_narrow(control) or ORDER.search(labels) or ACCEPTS.search(labels):
        return False
    if control.kind == "checkbox":  # where none is ticked, a tick mostly narrows the search
        return has_ticks or filters.includes(labels)
    if means_change(f"{name_words(control.name)} search"):
        return False
    is_open = not control.chosen or filters.stands_for_all(control, control.chosen)
    return not is_open and bool(_others(control))


def _present(control: Filter) -> Option:
    if control.kind == "checkbox":
        return Option(TICKED, TICKED) if control.chosen else Option("", "unticked")
    return next(option for option in control.options if option.value in control.chosen)


def _others(control: Filter) -> list[Option]:
    if control.kind == "checkbox":
        return [Option("", "unticked") if control.chosen else Option(TICKED, TICKED)]
    others = [option for option in control.options if option.value not in control.chosen]
    everything = list(filter(filters.means_all, others))
    if filters.is_about_matching(control):
        return everything[:1]
    ends = [*others[: MOST_OPTIONS // 2], *others[-MOST_OPTIONS // 2 :]]
    return list(dict.fromkeys([*everything, *ends]))[:MOST_OPTIONS]


async def _only_orders(
    box: SearchBox, explored: Exploration, control: Filter, shown: dict[Option, _Shown]
) -> bool:
    """With no totals: whether a rare word of the hits that another value brought has the same hits
    under the page's own value."""
    present, now = next(iter(shown.items()))
    other = max(shown, key=lambda option: len(shown[option].words - now.words))
    if now.total is not None or filters.names_a_time(present.label):
        return False
    rare = sorted(shown[other].words - now.words, key=lambda word: (-len(word), word))
    for word in rare[:MOST_RARE_WORDS]:
        pair = []
        for option in (other, present):
            box.choices[control.name] = option.value
            pair.append(await _search(box, explored, None, word))
        if pair[0].has_hits and len(pair[0].words ^ pair[1].words) < LEAST_NEW_WORDS:
            return True
    return False


async def _search(
    box: SearchBox, explored: Exploration, layout: ListLayout | None, word: str | None = None
) -> _Shown:
    word = word or explored.found[-1].word
    await box.search(word)
    page = await box.tab.page()
    total = layout and (await read_hits(page, layout, word)).total
    words = frozenset(await sandboxed(words_in, page)) - explored.usual_words
    return _Shown(total.count if total else None, words)


def _choose(control: Filter, shown: dict[Option, _Shown], scope: PageScope) -> Option:
    """The first of `shown` is the page's own choice."""
    best = present = next(iter(shown))
    now = shown[present]
    for option, each in shown.items():
        # With no totals, a wider search may well begin with the same hits.
        if _is_called_widest(control, option) and each.has_hits and not now.exceeds(each):
            return option
        best = option if each.exceeds(shown[best]) else best
    is_dated = filters.names_a_time(present.label)
    has_other_hits = any(len(each.words - now.words) >= LEAST_NEW_WORDS for each in shown.values())
    if now.total is None:
        differs = has_other_hits
    else:  # equal totals mostly mean another order
        totals = {each.total for each in shown.values()} - {None}
        differs = len(totals) > 1 or (has_other_hits and is_dated)
    if differs and control.kind != "checkbox":  # the larger side of a checkbox holds the other
        scope.narrowing[control.name] = best
    # A time may wait for a button that was not pressed.
    elif best == present and (is_dated or (differs and now.total is None)):
        scope.kept[control.name] = present.label
    return best


def _is_called_widest(control: Filter, option: Option) -> bool:
    if control.kind != "checkbox":
        return filters.means_all(option)
    label = control.options[0].label
    return filters.includes(label) if option.value else bool(ONLY.search(label))
