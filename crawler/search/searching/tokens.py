"""Keeps a form's one-time tokens and its cookies fresh."""

import re

from crawler.messages import Request, Response
from crawler.phrases.results import EXPIRED
from crawler.reading.forms import Form
from crawler.reading.front_page import read_hidden
from crawler.reading.listing import BLOCK_PAGES, Listing, Verdict
from crawler.sandbox.pool import sandboxed
from crawler.search.account import with_referer
from crawler.search.parameters import parameters, with_parameters
from crawler.search.profile import FormPage, SiteProfile
from crawler.search.searching.chosen_form import form_after
from crawler.web.client import WebClient

_STATE = re.compile(r"viewstate|eventvalidation", re.IGNORECASE)
_TOKEN_NAME = re.compile(r"token|csrf|xsrf|nonce|sess|^sid$|form_?(key|build)|verif", re.IGNORECASE)
_TOKEN_VALUE = re.compile(r"(?=.*\d)[\w+/=:.-]{16,}|[0-9a-f]{8,}")
_NAMES_A_TOKEN = re.compile(r"(?i)csrf|xsrf|(invalid|missing|bad) token|viewstate|cookie")


def form_page_for(form: Form, page: Response, has_cookies: bool) -> FormPage | None:
    """None where the form can be sent without a visit to its page."""
    hidden = [field for field in form.fields if field.kind == "hidden"]
    state = tuple(field.name for field in hidden if _STATE.search(field.name))
    tokens = tuple(
        field.name
        for field in hidden
        if field.name not in state
        and (_TOKEN_NAME.search(field.name) or _TOKEN_VALUE.fullmatch(field.value))
    )
    needed = tokens or state or has_cookies or form.method == "POST"
    return FormPage(page.url, tokens, state) if needed else None


class Tokens:
    def __init__(self, profile: SiteProfile, web: WebClient, loaded: bool) -> None:
        """`loaded`: this process has just read the form, so the template's own values are good."""
        self._profile, self._web, self._page = profile, web, profile.form_page
        self._values: dict[str, str] = {}
        self._chosen: dict[str, str] = {}  # in the form that those values came from
        self._loaded = loaded
        self._uses = 0  # of the present values

    @property
    def names(self) -> tuple[str, ...]:
        return self._page.tokens if self._page else ()

    async def add_to(self, request: Request, own_state: bool) -> Request:
        """`own_state`: the request came from a page of results, whose ViewState it must keep."""
        if self._page is None:
            return request
        # Until there is a layout, a refused token could not be told from a page of hits.
        careful = self._page.single_use or (self._page.tokens and not self._profile.layout)
        charset, selects = self._profile.template.charset, self._page.chosen_first
        chosen = self._chosen
        if selects and not own_state:
            chosen = {name: parameters(request, charset).get(name, "") for name in selects}
        if not self._loaded or (careful and self._uses) or chosen != self._chosen:
            await self._load(self._page, chosen)
        self._uses += 1
        present = parameters(request, charset) if self._values else {}
        wanted = (*self._page.tokens, *(() if own_state else self._page.state))
        values = {n: self._values[n] for n in wanted if n in present and n in self._values}
        return with_referer(with_parameters(request, values, charset), self._page.url)

    def renew(self, listing: Listing) -> None:
        if listing.hidden:
            self._values |= listing.hidden
            self._uses = 0

    def may_be_stale(self, response: Response, listing: Listing) -> bool:
        if self._page is None or listing.verdict in BLOCK_PAGES:
            return False
        if response.status in (403, 419, 440):
            return True
        if listing.verdict is Verdict.REJECTED:
            return _says_stale(listing.message)
        # A page that we cannot read may say "expired" in any language, or be the bare form again.
        has_tokens = self._page.tokens or self._page.state
        suspect = self._profile.layout and (has_tokens or response.redirected)
        return listing.verdict is Verdict.UNKNOWN and bool(suspect or _says_stale(listing.message))

    def discard(self, refused: bool = False) -> None:
        if self._page and refused and self._uses == 2 and self._page.tokens:
            self._profile.note_single_use_tokens()
        self._loaded = False

    async def _load(self, page: FormPage, chosen: dict[str, str]) -> None:
        response = await form_after(self._web, await self._web.send(Request(page.url)), chosen)
        if names := (*page.tokens, *page.state):
            self._values |= await sandboxed(read_hidden, response, names)
        self._loaded, self._uses, self._chosen = True, 0, chosen


def _says_stale(message: str) -> bool:
    return bool(EXPIRED.search(message) or _NAMES_A_TOKEN.search(message))
