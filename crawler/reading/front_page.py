"""What the page that the user named offers: forms, words, and names of parameters."""

import json
from collections import defaultdict
from dataclasses import dataclass, field

from crawler.messages import Response
from crawler.phrases.access import ACCEPTS
from crawler.phrases.forms import SEARCH_PAGE
from crawler.reading.block_pages import (
    asks_to_sign_in,
    is_challenge,
    needs_javascript,
    page_language,
)
from crawler.reading.consent import asks_to_accept_terms, offers_to_accept
from crawler.reading.data import format_of, leaves, parse_data
from crawler.reading.forms import Form, LoginForm, form_at, login_form, register_forms, search_forms
from crawler.reading.html import Page, attribute, parse_page
from crawler.reading.listing import BLOCK_PAGES, Verdict
from crawler.reading.lists import hidden_values
from crawler.reading.terms import split_words
from crawler.reading.urls import parameters_of


@dataclass(frozen=True)
class FrontPage:
    forms: list[Form] = field(default_factory=list)
    register_forms: list[Form] = field(default_factory=list)  # those that are not among `forms`
    obstacle: Verdict | None = None
    offers_to_accept: bool = False  # terms, which may be why it has no form
    has_scripts: bool = False
    description_url: str | None = None  # OpenSearch
    search_page_url: str | None = None
    language: str | None = None
    words: list[str] = field(default_factory=list)  # the first of its text


def read_front_page(response: Response, css: str | None, query_field: str | None) -> FrontPage:
    """`css` and `query_field` are the user's choice of form."""
    page = _parse(response)
    obstacle = obstacle_on(page)
    if obstacle in BLOCK_PAGES and css and not page.select(css):
        return FrontPage(obstacle=obstacle)
    if css is None and query_field:
        named = f"form [name={json.dumps(query_field, ensure_ascii=False)}]"
        css = named if page.select(named) else None
    description = page.tree.css_first('link[rel~="search" i][type*="opensearch" i][href]')
    text = " ".join([page.title, *(line.text for line in page.lines)])
    forms = [form_at(page, css, query_field)] if css else search_forms(page)
    return FrontPage(
        forms=forms,
        register_forms=[] if css else [form for form in register_forms(page) if form not in forms],
        obstacle=obstacle,
        offers_to_accept=offers_to_accept(page),
        has_scripts=page.tree.css_first("script:not([type*=json])") is not None,
        description_url=page.absolute(attribute(description, "href")) if description else None,
        search_page_url=_search_page(page),
        language=page_language(page),
        words=split_words(text[:20_000]),
    )


def read_forms(response: Response) -> list[Form]:
    return search_forms(_parse(response))


def read_login(response: Response) -> tuple[LoginForm | None, Verdict | None]:
    page = _parse(response)
    return login_form(page), obstacle_on(page)


def read_obstacle(response: Response) -> Verdict | None:
    return obstacle_on(_parse(response))


def read_hidden(response: Response, names: tuple[str, ...]) -> dict[str, str]:
    return hidden_values(_parse(response), names)


def named_parameters(response: Response) -> dict[str, list[str]]:
    """The names and values that a response's links, controls or data offer."""
    named: dict[str, list[str]] = defaultdict(list)
    if format_of(response) != "html":
        for keys, value in leaves(parse_data(response)):
            if keys and isinstance(value, str) and "?" in value:
                for name, text in parameters_of(value).items():
                    named[name].append(text)
            elif keys and isinstance(value, int | str):
                named[keys[-1]].append(str(value))
        return dict(named)
    page = _parse(response)
    for anchor in page.tree.css('a[href*="?"]')[:2000]:
        for name, text in parameters_of(attribute(anchor, "href")).items():
            named[name].append(text)
    for control in page.tree.css("input[name], button[name], select[name]")[:2000]:
        for node in control.css("option") or [control]:
            named[attribute(control, "name")].append(attribute(node, "value") or node.text())
    return dict(named)


def _parse(response: Response) -> Page:
    return parse_page(response.body, response.content_type, response.url)


def obstacle_on(page: Page) -> Verdict | None:
    if is_challenge(page):
        return Verdict.CHALLENGE
    if asks_to_sign_in(page):
        return Verdict.SIGN_IN
    if asks_to_accept_terms(page):
        return Verdict.TERMS
    return Verdict.SCRIPTED if needs_javascript(page) else None


def _search_page(page: Page) -> str | None:
    """Where a home page that has no form of its own links to one."""
    origin = "/".join(page.url.split("/")[:3]) + "/"
    for anchor in page.tree.css("a[href]")[:2000]:
        label = split_words(anchor.text()[:60])
        leads_on = any(map(SEARCH_PAGE.fullmatch, label[:3])) and not ACCEPTS.search(anchor.text())
        url = page.absolute(attribute(anchor, "href")) if leads_on else None
        if url and url.startswith(origin) and url.partition("#")[0] != page.url:
            return url
    return None
