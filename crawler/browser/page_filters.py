"""Sets a page's filters so that they hide nothing, whether they are native or drawn by the page."""

import re
from contextlib import suppress
from dataclasses import replace

from crawler.browser.exploring import LEAST_NEW_WORDS, Exploration
from crawler.browser.permits import Permit
from crawler.browser.search_box import SearchBox
from crawler.browser.tab import PageFilter
from crawler.browser.tab_search import learn_tab_layout, read_hits
from crawler.browser.texts import lines_in, words_in
from crawler.errors import Trouble
from crawler.phrases.access import ACCEPTS
from crawler.phrases.filters import ORDER
from crawler.reading.forms.purposes import means_change
from crawler.reading.html import name_words
from crawler.reading.listing import Entry, Listing, Verdict
from crawler.reading.lists import ListLayout
from crawler.reading.urls import UrlKeyRules
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery import filters
from crawler.search.discovery.comparing import Comparison, FilterComparer, Found
from crawler.search.discovery.filters import Values
from crawler.search.parameters import parameters
from crawler.search.profile import Scope, hidden_by
from crawler.search.searching.hits import hits_of
from crawler.settings.site import SiteSettings
from crawler.source import can_be_fetched

MOST_CONTROLS = 12  # each takes a few seconds
ADVICE = "If the page's URL can hold its value, harvest one URL for each"
_UNSAFE = "setting it might change something on the site"

Sent = frozenset[tuple[str, str]]  # the parameters of the calls that a search made


def stands_in(url: str, value: str) -> bool:
    """Whether the user's URL gives this value."""
    return bool(re.search(rf"={re.escape(value)}(?![^&#])", url, re.IGNORECASE))


async def widen_page(
    box: SearchBox, explored: Exploration, settings: SiteSettings, scope: Scope
) -> dict[str, set[str]]:
    """Leaves the values to search with in `box.choices`.

    Returns the values that each control puts in the page's calls, for those that were tried.
    """
    layout, in_calls, words = None, dict[str, set[str]](), list[str]()
    if doubted := _doubted(await box.tab.filters(None)):
        with suppress(Trouble):
            layout = await learn_tab_layout(explored, settings)
            doubted = _doubted(await box.tab.filters(layout.hits))
    for control in doubted:
        if any(value and stands_in(settings.url, value) for value in control.chosen):
            scope.kept[control.name] = filters.in_words(control, control.chosen)
        elif not _may_be_tried(control):
            _doubt(scope, control, _UNSAFE)
        elif len(in_calls) >= MOST_CONTROLS:
            scope.doubt_control(control.name, "the page has too many controls", ADVICE, is_gap=True)
        else:
            searches = _TabSearches(box, explored, layout, control)
            comparer = FilterComparer(control, searches.search)
            found = [each.word for each in reversed(explored.found)]
            with box.allowing(Permit.REPEAT):  # a choice may take effect only with the next search
                words = words or await comparer.words_to_compare_by(found[0], found)
                result = await searches.keep(await comparer.compare(words, _alternatives(control)))
            _record(scope, control, result)
            in_calls[control.name] = searches.values_sent_for(result.values)
    return in_calls


def _record(scope: Scope, control: PageFilter, result: Comparison) -> None:
    if result.is_wider:
        scope.widened[control.name] = filters.change_in_words(control, result.values)
    if result.parts is not None:
        searched = filters.in_words(control, result.values)
        said = f"No setting of it was seen to show everything, and {searched} was searched"
        scope.leave_out(hidden_by(control.name), f"{said}. {ADVICE}")
    elif result.doubt:
        _doubt(scope, replace(control, chosen=result.values), result.doubt)


def _doubt(scope: Scope, control: PageFilter, cause: str) -> None:
    is_gap = filters.suggests_more(control)
    scope.doubt_control(control.name, cause, ADVICE, is_gap)
    if not is_gap:
        scope.kept[control.name] = filters.in_words(control, control.chosen).strip('"')


class _TabSearches:
    """Searches in the tab with other values of one control."""

    def __init__(
        self, box: SearchBox, explored: Exploration, layout: ListLayout | None, control: PageFilter
    ) -> None:
        self._box, self._explored, self._layout, self._control = box, explored, layout, control
        self._seen: dict[tuple[str, Values], tuple[Found, Sent]] = {}
        self._refused: set[Values] = set()  # whose choice made a request that was not sent
        self._word, self._refusals = explored.found[-1].word, box.refusals
        self._makes_calls = any(call.carries(self._word) for call in explored.found[-1].calls)

    async def search(self, text: str, values: Values, most_pages: int) -> Found:
        if (text, values) in self._seen:
            return self._seen[text, values][0]
        chosen, refusals = self._control.chosen, self._box.refusals
        is_set = await self._show(text, values)
        if self._box.refusals > refusals:
            self._refused.add(values)
        was_refused, sent = values in self._refused, self._sent()
        found = await self._read(text, most_pages) if is_set else Found()
        if values != chosen and found.hits and (was_refused or self._makes_calls):
            await self.search(text, chosen, most_pages)
            now, sent_now = self._seen[text, chosen]
            # It may work only by what was refused, or wait for a button that was not pressed.
            if found.is_like(now) and (was_refused or sent <= sent_now):
                found = replace(found, answered=False)
        self._seen[text, values] = found, sent
        return found

    async def keep(self, result: Comparison) -> Comparison:
        """Leaves the best values set, if the page then searches with nothing refused."""
        box, control = self._box, self._control
        await self._show(self._word, result.largest)
        if result.largest != control.chosen:
            refusals = box.refusals
            await box.search(self._explored.found[0].word)
            if box.refusals == refusals:
                return replace(result, values=result.largest)
            result = Comparison(control.chosen, parts=())
            await self._show(self._word, control.chosen)
        del box.choices[control.name]
        if box.refusals > self._refusals:
            await box.open()  # or the page might send it with a later search
            await box.search(self._word)
        return result

    def values_sent_for(self, values: Values) -> set[str]:
        """Returns these, and those of the calls' parameters that only they brought."""
        found = set(values)
        for (text, other), (_, sent) in self._seen.items():
            if other != values and sent and (own := self._seen.get((text, values))):
                found |= {value for _, value in own[1] - sent}
        return found - {""}

    async def _show(self, text: str, values: Values) -> bool:
        """Searches, and says whether the control took the values."""
        box, name = self._box, self._control.name
        box.choices[name] = "\n".join(values)
        await box.search(text)
        if (
            values == self._control.chosen
            and await box.tab.has(name, box.choices[name]) is not True
        ):
            await box.open()  # the way back may be gone, as with a chip that was removed
            await box.search(text)
        return await box.tab.has(name, box.choices[name]) is not False

    def _sent(self) -> Sent:
        found: set[tuple[str, str]] = set()
        for call in self._box.calls:
            found.add(("", call.request.url.partition("?")[0]))
            with suppress(ValueError):  # a body that is not the JSON that it claims to be
                found.update(parameters(call.request).items())
        return frozenset(found)

    async def _read(self, text: str, most_pages: int) -> Found:
        first = await self._listing(text)
        if first.verdict not in (Verdict.HITS, Verdict.NOTHING):
            return Found()
        hits = {hit.key: hit for hit in hits_of(first.entries, UrlKeyRules())}
        is_all = not hits or bool(first.total and first.total.count <= len(hits))
        for page in range(1, 1 if is_all or first.total else most_pages + 1):
            before, refusals = len(hits), self._box.refusals
            await self._box.more(page, self._explored.standing)
            later = hits_of((await self._listing(text)).entries, UrlKeyRules())
            hits |= {hit.key: hit for hit in later}
            if len(hits) == before:
                is_all = self._box.refusals == refusals
                break
        return Found((), tuple(hits.values()), first.total, is_all, answered=True)

    async def _listing(self, text: str) -> Listing:
        page = await self._box.tab.page()
        new = set(await sandboxed(words_in, page)) - self._explored.usual_words
        if len(new) < LEAST_NEW_WORDS:
            return Listing(Verdict.NOTHING)
        if self._layout:
            listing = await read_hits(page, self._layout, text)
            # A link's key leaves out what follows #, so a route serves as the id.
            hits = (
                hit if can_be_fetched(hit.url) else replace(hit, id=hit.id or hit.url)
                for hit in listing.entries
            )
            return replace(listing, entries=tuple(hits))
        # Its API may serve though no list is made out. Each new line then stands for a hit.
        lines = await sandboxed(lines_in, page, frozenset(new))
        return Listing(Verdict.HITS, tuple(Entry(None, None, line, "", False) for line in lines))


def _doubted(controls: list[PageFilter]) -> list[PageFilter]:
    """Returns those that may hide documents, the likeliest first."""
    has_ticks = any(c.kind == "checkbox" and c.chosen and not c.is_drawn for c in controls)
    doubted = [control for control in controls if _may_hide(control, has_ticks)]
    return sorted(doubted, key=lambda control: not filters.suggests_more(control))


def _may_hide(control: PageFilter, has_ticks: bool) -> bool:
    labels = " ".join(option.label for option in control.options)
    if not filters.may_narrow(control) or ORDER.search(labels) or ACCEPTS.search(labels):
        return False
    if control.kind == "checkbox":  # where none is ticked, a tick mostly narrows the search
        is_among_ticks = control.multiple if control.is_drawn else has_ticks
        return bool(control.chosen or is_among_ticks or filters.includes(labels))
    if means_change(f"{name_words(control.name)} search"):
        return False
    if control.kind in ("links", "closed menu"):  # most of them lead to other pages
        return filters.suggests_more(control)
    is_open = not control.chosen or filters.stands_for_all(control, control.chosen)
    return not is_open and len(_alternatives(control)) > 1


def _may_be_tried(control: PageFilter) -> bool:
    """False where a press might ask for something, such as mail, along with the search."""
    if control.kind != "checkbox":
        labels = [o.label.lower() for o in control.options if not filters.is_labelled_all(o)]
        is_command = control.is_drawn and any(map(filters.is_other_matter, labels))
        return control.kind != "closed menu" and not is_command
    is_native_tick = bool(control.chosen) and not control.is_drawn
    return control.multiple or is_native_tick or filters.suggests_more(control)


def _alternatives(control: PageFilter) -> list[Values]:
    """Returns those of a form's that a person could set."""
    tried = filters.alternatives(control, offered_only=True)
    if control.is_typed or control.kind == "checkbox":
        return tried
    if not control.multiple:
        return [values for values in tried if values]
    # Buttons do not say whether several can be on at once.
    single = filters.alternatives(replace(control, multiple=False), offered_only=True)
    return list(dict.fromkeys([*single, tuple(option.value for option in control.options)]))
