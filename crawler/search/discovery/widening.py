"""Sets each control of the search form so that it hides nothing, going by what searches find."""

from dataclasses import replace
from functools import partial

from crawler.errors import Blocked, Disallowed
from crawler.messages import Request
from crawler.query import Choice, Query
from crawler.reading.data import format_of
from crawler.reading.forms import Filter, Form
from crawler.reading.front_page import read_forms
from crawler.reading.listing import Listing, Verdict
from crawler.sandbox.pool import sandboxed
from crawler.search.discovery import filters
from crawler.search.discovery.comparing import Comparison, FilterComparer, Found
from crawler.search.discovery.filters import Values
from crawler.search.discovery.given_request import EntryPoint, given_parameters, looks_like_filter
from crawler.search.discovery.layout import NONSENSE, has_more, learn_layout
from crawler.search.discovery.link_filters import link_filters
from crawler.search.discovery.trials import TrialSearches
from crawler.search.parameters import parameters
from crawler.search.profile import SiteProfile, hidden_by
from crawler.search.searching.hits import hits_of
from crawler.search.searching.sender import Exchange
from crawler.search.template import Template
from crawler.secrets import MARKER
from crawler.settings.site import SiteSettings

MOST_SEARCHES = 200  # a control takes up to about 20
MOST_VAIN_SEARCHES = 3  # for links that show nothing new, which any site with facets may have
ADVICE = "Set it with `parameters` under [request]"


def set_filter(profile: SiteProfile, control: Filter, values: Values) -> None:
    profile.template = filters.template_with(profile.template, control, values)
    profile.scope.widened[control.name] = filters.change_in_words(control, values)


async def widen(trials: TrialSearches, entry_point: EntryPoint) -> list[Exchange]:
    """Returns the searches that were sent under other values than the profile now has."""
    profile, before = trials.profile, trials.profile.template
    forms = [*await _forms_on_results(trials), *filter(None, [entry_point.form])]
    controls = {control.name: control for form in forms for control in form.filters}
    profile.scope.kept |= _kept_filters(trials, forms, controls)
    own = entry_point.form.filters if entry_point.form and not entry_point.is_pasted else ()
    fixed = given_parameters(trials.settings).keys() | _range_parameters(trials.settings)
    searches, words = _FormSearches(trials), list[str]()
    for control in (c for c in controls.values() if c.name not in fixed and filters.may_narrow(c)):
        is_default = control in own and control.name not in profile.scope.widened
        present = control if is_default else _as_sent(control, profile)
        if len(tried := filters.alternatives(present, _checks_values(profile))) < 2:
            continue
        if len(searches.sent) > MOST_SEARCHES:
            cause, is_gap = "the form has too many controls", not filters.is_open(present)
            profile.scope.doubt_control(control.name, cause, ADVICE, is_gap)
            continue
        comparer = FilterComparer(present, partial(searches.search, present))
        words = words or await comparer.words_to_compare_by(*_words_with_hits(trials))
        _adopt(profile, control, present, await comparer.compare(words, tried))
    await _widen_by_links(trials, searches, before, {*fixed, *controls})
    if profile.template != before:
        await _search_again(trials, searches)
    return searches.sent


async def _widen_by_links(
    trials: TrialSearches, searches: "_FormSearches", before: Template, taken: set[str]
) -> None:
    """Compares the links of a filter as a select's options, if a first look at one shows more.

    `before` is the template of the searches so far. The parameters in `taken` are left alone.
    """
    profile, looks, most = trials.profile, _FormSearches(trials), MOST_VAIN_SEARCHES
    pages = [e for e in trials.with_hits() if e.number == 1 and e.query == Query(e.query.text)]
    found = [(with_page(Found(), page, profile), page) for page in pages]
    if not found:
        return
    now, page = max(found, key=lambda pair: (pair[0].is_counted, pair[0].count))
    text = page.query.text or ""
    count = now.count if now.is_counted else None
    for control in await link_filters(page, count, profile.template.charset):
        if control.name in (*taken, *profile.template.query_fields):
            continue
        first_look = FilterComparer(control, partial(looks.search, control))
        for option in control.options:
            is_all = filters.is_labelled_all(option)
            if len(looks.sent) >= most:
                if is_all:
                    cause = "the page has too many links to try"
                    profile.scope.doubt_control(control.name, cause, ADVICE, is_gap=False)
                break
            if profile.template != before:
                now = await first_look.search(text, (), 1)
            linked = await first_look.search(text, (option.value,), 1)
            if not linked.answered:
                cause = f"its link {option.label!r} was not seen to work"
                profile.scope.doubt_control(control.name, cause, ADVICE, is_gap=is_all)
            elif (is_all and not now.is_counted) or await first_look.adds_to(now, linked):
                await _compare_links(trials, searches, control, text)
                most = len(looks.sent) + MOST_VAIN_SEARCHES
                break
            elif not now.is_counted and linked.is_like(now):
                cause = "the results were too long to compare"
                profile.scope.doubt_control(control.name, cause, ADVICE, is_gap=False)
    searches.sent += looks.sent


async def _compare_links(
    trials: TrialSearches, searches: "_FormSearches", control: Filter, text: str
) -> None:
    comparer = FilterComparer(control, partial(searches.search, control))
    words = await comparer.words_to_compare_by(text, _words_with_hits(trials)[1])
    result = await comparer.compare(words, filters.alternatives(control, offered_only=True))
    trials.profile.scope.omitted.pop(hidden_by(control.name), None)  # a first look's doubt
    # No link names the part that is shown now, so the parts cannot be gone through.
    _adopt(trials.profile, control, control, replace(result, parts=result.parts and ()))


def _adopt(profile: SiteProfile, default: Filter, present: Filter, result: Comparison) -> None:
    if result.is_wider:
        set_filter(profile, default, result.values)
    elif result.values != present.chosen:
        profile.template = filters.template_with(profile.template, default, result.values)
    if result.parts is not None:
        profile.scope.narrowing[default.name] = result.parts
    if result.is_wider or result.parts:  # its options would be taken for parts of what it shows now
        profile.choices.pop(default.name, None)
    if result.doubt:
        is_gap = filters.suggests_more(replace(present, chosen=result.values))
        profile.scope.doubt_control(default.name, result.doubt, ADVICE, is_gap)


def _words_with_hits(trials: TrialSearches) -> tuple[str, list[str]]:
    """Returns the one with the most, and all of them."""

    def size(exchange: Exchange) -> int:
        listing = exchange.listing
        return listing.total.count if listing.total else len(listing.entries)

    answered = [e for e in trials.with_hits() if e.query.text != NONSENSE]
    return max(answered, key=size).query.text or "", [e.query.text or "" for e in answered]


def with_page(found: Found, page: Exchange, profile: SiteProfile) -> Found:
    """Returns what a search has found once one more of its pages is read."""
    hits = found.hits + hits_of(page.listing.entries, profile.identity)
    return Found((), hits, page.listing.total, not has_more(page), answered=True)


class _FormSearches:
    """Sends the form with other values, and keeps those searches apart from discovery's own."""

    def __init__(self, trials: TrialSearches) -> None:
        self._trials = trials
        self._known: dict[tuple[str, str | None], Found] = {}  # by the request's URL and body
        self.sent: list[Exchange] = []

    async def search(self, control: Filter, text: str, values: Values, most_pages: int) -> Found:
        trials, query = self._trials, Query(text, choices=(Choice(control.name, ",".join(values)),))
        first = trials.first_page(Query(text))
        if values != control.chosen:
            first = filters.with_values(first, control, values, trials.profile.template.charset)
        if (first.url, first.body) not in self._known:
            self._known[first.url, first.body] = await self._read(query, first, most_pages)
        return self._known[first.url, first.body]

    def set_aside(self, exchange: Exchange, query: Query) -> None:
        """It counts as a query session. Its hits may be of another part, or under other links."""
        self.sent.append(replace(exchange, query=query, listing=Listing(Verdict.REJECTED)))

    async def _read(self, query: Query, first: Request, most_pages: int) -> Found:
        found, request = Found(()), first
        for number in range(1, most_pages + 1):
            exchange = await self._send(query, number, request)
            if exchange is None or exchange.listing.verdict not in (Verdict.HITS, Verdict.NOTHING):
                break
            found = with_page(found, exchange, self._trials.profile)
            following = self._trials.pager.following(exchange)
            if found.complete or found.total or following is None:
                break
            request = following
        return found

    async def _send(self, query: Query, number: int, request: Request) -> Exchange | None:
        """None for a value that is closed to us."""
        before = len(self._trials.sent)
        try:
            return await self._trials.attempt(query, number, request, followed=number > 1)
        except Blocked as blocked:
            if isinstance(blocked, Disallowed) or (
                blocked.response and blocked.response.status == 401
            ):
                return None
            raise
        finally:
            if len(self._trials.sent) > before:
                self.set_aside(self._trials.sent.pop(), query)


async def _search_again(trials: TrialSearches, searches: _FormSearches) -> None:
    """What was learned so far came from a narrower search."""
    earlier, words = list(trials.sent), [e.query.text for e in trials.with_hits()]
    trials.sent.clear()
    for exchange in earlier:
        searches.set_aside(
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
        trials.settings.paging.end_parameter,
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
        if name not in profile.scope.widened or name in controls
        if name in given and value and not MARKER.search(value) and is_filter(name, value)
    }
