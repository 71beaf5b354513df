"""From the user's URL to the ways in which the source might be searched, likeliest first."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace

from crawler.errors import Blocked, CrawlerError, MayNeedBrowser, Trouble, Unavailable
from crawler.messages import Request, Response
from crawler.reading.data import format_of
from crawler.reading.forms import Form
from crawler.reading.front_page import FrontPage, read_front_page
from crawler.reading.listing import BLOCK_PAGES, Verdict
from crawler.reading.opensearch import search_url
from crawler.sandbox.pool import sandboxed
from crawler.search.account import Account
from crawler.search.discovery import given_request
from crawler.search.discovery.filters import Values, filters_of, may_narrow, stands_for_all
from crawler.search.discovery.given_request import EntryPoint
from crawler.search.discovery.later_pages import pinned_jump
from crawler.search.discovery.registers import declare_values
from crawler.search.discovery.trials import TrialSearches
from crawler.search.discovery.widening import set_filter
from crawler.search.error_messages import RESULTS_BY_HAND, block_message
from crawler.search.parameters import parameters
from crawler.search.profile import SiteProfile
from crawler.search.searching.tokens import form_page_for
from crawler.search.template import PLACEHOLDER, QUERY, Template
from crawler.settings.site import SiteSettings
from crawler.web.client import WebClient

MOST_ENTRY_POINTS = 4  # each that fails costs a nonsense word and a few real ones
MOST_FORMS = 2  # such as the header's box and the page's own; they come best first


@dataclass(frozen=True)
class EntryPointFinder:
    settings: SiteSettings
    web: WebClient
    account: Account

    async def entry_points(self) -> tuple[list[EntryPoint], FrontPage]:
        given = given_request.given_template(self.settings)
        if given.holds(QUERY):
            return [given_request.by_template(given, "the template given")], FrontPage()
        if given.body is not None:
            return self._by_data(given, None), FrontPage()
        response = await self.web.send(Request(self.settings.url))
        if response.status == 401 or (response.status in (404, 410) and "?" not in given.url):
            raise self._no_entry_point(response, FrontPage())
        if format_of(response) != "html":
            return await _by_description(response) or self._by_data(given, response), FrontPage()
        front = await self._read(response)
        found = self._by_page(given, response, front)
        if front.obstacle not in BLOCK_PAGES and not self.settings.request.form:
            found += await self._by_links(front, has_entry_point=bool(found))
            found += [self.by_form(form, response) for form in front.register_forms[:1]]
        if not found or front.obstacle is Verdict.CHALLENGE:
            raise self._no_entry_point(response, front)
        return found[:MOST_ENTRY_POINTS], front

    def begin(self, entry_point: EntryPoint, is_loaded: bool) -> TrialSearches:
        """`is_loaded`: the tokens that its form had are still unused."""
        profile = entry_point.profile
        profile.paging.jump = pinned_jump(profile, self.settings.paging)
        declare_values(profile, self.settings)
        return TrialSearches.begin(profile, self.settings, self.web, self.account, is_loaded)

    async def _read(self, response: Response) -> FrontPage:
        request = self.settings.request
        return await sandboxed(read_front_page, response, request.form, request.query_field)

    def _by_data(self, given: Template, answer: Response | None) -> list[EntryPoint]:
        named = self.settings.request.query_field
        names = [named] if named else given_request.query_names(given)
        in_path = given_request.by_last_segment(given, answer) if answer and not names else []
        names = names or [*given_request.wordy_names(given), *given_request.USUAL_QUERY_NAMES]
        found = [given_request.by_parameter(given, name, answer) for name in dict.fromkeys(names)]
        return [*in_path, *found][:MOST_ENTRY_POINTS]

    def _by_page(self, given: Template, page: Response, front: FrontPage) -> list[EntryPoint]:
        forms = [self.by_form(form, page) for form in front.forms[:MOST_FORMS]]
        blank = [blank for first in forms[:1] if (blank := self._with_blank_filters(first))]
        if self.settings.request.form or (front.obstacle and not forms):
            return [*forms, *blank]
        pasted = parameters(given.fill(""))
        for form, entry_point in zip(front.forms, forms, strict=False):
            if form.method == "GET" and pasted.get(form.query_field or ""):
                return [_by_pasted_results(given, page, form, entry_point.profile), *forms]
        named = self.settings.request.query_field
        names = [named] if named else given_request.query_names(given)
        if not (names or forms or page.status >= 400):
            names = given_request.wordy_names(given)
        others = [given_request.by_parameter(given, name, page) for name in names]
        return [*forms, *blank, *others, *given_request.by_last_segment(given, page)]

    def by_form(self, form: Form, page: Response) -> EntryPoint:
        request, name = self.settings.request, form.query_field or ""
        form = replace(
            form, method=request.method or form.method, charset=request.charset or form.charset
        )
        choices, widest = filters_of(form)
        given = given_request.given_parameters(self.settings)
        widest = {n: value for n, value in widest.items() if n not in given}
        # The form may not show the values that its page's URL has.
        kept = {c.name: given[c.name] for c in form.filters if c.name in given and not c.multiple}
        typed = {name: PLACEHOLDER} if name else {}
        template = Template.of(form.submit(kept | typed), form.charset)
        form_page = form_page_for(form, page, has_cookies=len(self.web.cookies) > 0)
        choices = {n: options for n, options in choices.items() if n not in given}
        profile = SiteProfile(template, f"the search form on {page.url}", form_page, choices)
        changes = {n: (value,) for n, value in widest.items() if value is not None}
        return _changed(EntryPoint(profile, form=form, page=page, is_pasted=False), changes)

    def _with_blank_filters(self, entry_point: EntryPoint) -> EntryPoint | None:
        """For a form whose defaults, such as today's date, leave no word any hits."""
        controls = entry_point.form.filters if entry_point.form else ()
        given = given_request.given_parameters(self.settings)
        changes = {
            control.name: ("",) if control.is_typed else ()
            for control in controls
            if may_narrow(control) and control.name not in given
            if control.chosen and not stands_for_all(control, control.chosen)
        }
        blank = _changed(replace(entry_point, profile=deepcopy(entry_point.profile)), changes)
        return blank if changes else None

    async def _by_links(self, front: FrontPage, has_entry_point: bool) -> list[EntryPoint]:
        """By the page's OpenSearch description, or else by the search page that it links to."""
        found: list[EntryPoint] = []
        try:
            if front.description_url:
                found = await _by_description(await self.web.send(Request(front.description_url)))
            if front.search_page_url and not (found or has_entry_point):
                page = await self.web.send(Request(front.search_page_url))
                linked = await self._read(page)
                forms = linked.forms or linked.register_forms
                found = [self.by_form(form, page) for form in forms[:MOST_FORMS]]
        except Trouble:
            if not has_entry_point:
                raise
        return found

    def _no_entry_point(self, response: Response, front: FrontPage) -> CrawlerError:
        url, status = response.url, response.status
        obstacle = Verdict.SIGN_IN if status == 401 else front.obstacle
        if obstacle is None and status < 400 and front.offers_to_accept:
            obstacle = Verdict.TERMS
        if obstacle is Verdict.SIGN_IN:
            self.account.note_login_page(response)
        if obstacle in BLOCK_PAGES:
            said = block_message(obstacle, response, self.account)
            return self.web.gate.refusal or Blocked(said, response)
        if status == 403:
            advice = f"If it needs an account: {self.account.advice}"
            return Blocked(f"{url} refuses us with status 403. {advice}", response)
        if status >= 400:
            return Unavailable(f"{url} answers with status {status}. Check the address", response)
        if obstacle is Verdict.SCRIPTED:
            return MayNeedBrowser(f"{url} is built by JavaScript")
        said = f"{url} has no search form. {RESULTS_BY_HAND}"
        if front.has_scripts:
            return MayNeedBrowser(f"{said}. If a browser shows a box, JavaScript puts it there")
        return CrawlerError(said)


def _changed(entry_point: EntryPoint, changes: Mapping[str, Values]) -> EntryPoint:
    for control in entry_point.form.filters if entry_point.form else ():
        if changes.get(control.name, control.chosen) != control.chosen:
            set_filter(entry_point.profile, control, changes[control.name])
    return entry_point


def _by_pasted_results(
    given: Template, page: Response, form: Form, by_form: SiteProfile
) -> EntryPoint:
    """The user's own URL keeps the filters that they chose."""
    form_page, pasted = by_form.form_page, parameters(given.fill(""))
    answer = None if form_page and form_page.tokens else page
    given = replace(given, charset=by_form.template.charset)
    entry_point = given_request.by_parameter(given, form.query_field or "", answer)
    entry_point.profile.form_page = form_page
    entry_point.profile.choices = {
        name: options
        for name, options in by_form.choices.items()
        if pasted.get(name) not in options
    }
    return replace(entry_point, form=form, page=page)


async def _by_description(response: Response) -> list[EntryPoint]:
    url = await sandboxed(search_url, response) if format_of(response) == "xml" else None
    return [given_request.by_template(Template(url), "its OpenSearch description")] if url else []
