"""From the user's URL to the ways in which the source might be searched, likeliest first."""

import json
import re
from dataclasses import dataclass, field, replace

from crawler.errors import Blocked, CrawlerError, SettingsError, Unavailable
from crawler.messages import Request, Response
from crawler.reading.data import format_of
from crawler.reading.forms import Form
from crawler.reading.front_page import FrontPage, read_front_page
from crawler.reading.listing import Verdict
from crawler.reading.opensearch import search_url
from crawler.sandbox import sandboxed
from crawler.search.account import Account
from crawler.search.choices import filters_of
from crawler.search.complaints import NEEDS_JAVASCRIPT, wall_message
from crawler.search.jumps import OFFSET_NAME, PAGE_NAME, bare
from crawler.search.parameters import body_kind, parameters, with_parameters
from crawler.search.recipe import Recipe
from crawler.search.template import QUERY, STAND_IN, Template
from crawler.search.tokens import form_page_for
from crawler.settings.site import SiteSettings
from crawler.web.client import WebClient

MOST_APPROACHES = 4
_QUERY_NAME = re.compile(
    r"\w*(query|search|keywords?|terms?|words?|suche|suchbegriff|recherche)(text|string|for)?"
    r"|q|qs|qt|s|k|kw|wd|text|find|lookfor"
)
_OPTION_NAME = re.compile(r"format|wt|action|lang\w*|sort\w*|order\w*|\w*key|\w*token|fl|fields")


@dataclass(frozen=True)
class Approach:
    recipe: Recipe
    word: str | None = None  # the one that the user's URL holds
    answer: Response | None = None  # to that word, where loading the URL was that search
    named: dict[str, list[str]] = field(default_factory=dict)  # paging that the URL had


async def find_approaches(
    settings: SiteSettings, web: WebClient, account: Account
) -> tuple[list[Approach], FrontPage]:
    given = _given_template(settings)
    if given.holds(QUERY):
        return [_from_first_page(given, "the template given")], FrontPage()
    if settings.request.body is not None:
        return _from_parameters(given, None, settings)[:MOST_APPROACHES], FrontPage()
    response = await _load(settings.url, web, account)
    if format_of(response) != "html":
        described = await sandboxed(search_url, response) if format_of(response) == "xml" else None
        found = _from_description(described) or _from_parameters(given, response, settings)
        return found[:MOST_APPROACHES], FrontPage()
    front = await _read(response, settings)
    found = _from_page(front, response, given, settings, web)
    if not front.forms and front.description_url:
        description = await web.send(Request(front.description_url))
        found += _from_description(await sandboxed(search_url, description))
    if not found and front.search_page_url and front.wall is None:
        linked = await web.send(Request(front.search_page_url))
        if linked.status == 200 and format_of(linked) == "html":
            found = [
                _from_form(f, linked, settings, web) for f in (await _read(linked, settings)).forms
            ]
    if not found or (front.wall is Verdict.CHALLENGE) or response.status >= 400 and not front.forms:
        raise _no_way_in(response, front, account)
    return found[:MOST_APPROACHES], front


def _given_template(settings: SiteSettings) -> Template:
    request, url = settings.request, re.sub(r"(?i)%7B(query|page|offset)%7D", r"{\1}", settings.url)
    url = url.replace("{searchTerms}", QUERY)
    body, headers = request.body, {}
    if body is None and request.method == "POST" and QUERY in url.partition("?")[2]:
        url, _, body = url.partition("?")
    if body is not None:
        declared = (v for name, v in request.headers.items() if name.lower() == "content-type")
        start = body.lstrip()[:1] if not body.startswith(QUERY) else ""
        usual = {"{": "json", "[": "json", "<": "xml"}.get(start, "x-www-form-urlencoded")
        headers = {"Content-Type": next(declared, f"application/{usual}")}
    method = request.method or ("GET" if body is None else "POST")
    template = Template(url, method, body, headers, request.charset or "utf-8")
    if body_kind(sample := template.fill("word")) == "json":
        try:
            json.loads(sample.body or "")
        except (ValueError, RecursionError) as error:
            raise SettingsError(
                f'request.body is not valid JSON: {error}. Write the query in quotes, as "{QUERY}"'
            ) from None
    return template


async def _load(url: str, web: WebClient, account: Account) -> Response:
    response = await web.send(Request(url))
    if response.status == 401:
        raise Blocked(wall_message(Verdict.SIGN_IN, response, account), response)
    if response.status in (404, 410) and "?" not in url:
        raise CrawlerError(f"{url} was not found (status {response.status}). Check the address")
    return response


async def _read(response: Response, settings: SiteSettings) -> FrontPage:
    request = settings.request
    return await sandboxed(read_front_page, response, request.form, request.query_field)


def _from_page(
    front: FrontPage, response: Response, given: Template, settings: SiteSettings, web: WebClient
) -> list[Approach]:
    forms = [_from_form(form, response, settings, web) for form in front.forms[:2]]
    if settings.request.form:
        return forms
    pasted = parameters(given.fill(""))
    for form, approach in zip(front.forms, forms, strict=False):
        if form.method == "GET" and pasted.get(name := form.query_field or ""):
            # The user's own URL keeps the filters that they chose.
            own = _holding(replace(given, charset=approach.recipe.template.charset), name, response)
            tokens = approach.recipe.form_page and approach.recipe.form_page.tokens
            own.recipe.choices = {
                n: o for n, o in approach.recipe.choices.items() if not pasted.get(n)
            }
            own.recipe.form_page = approach.recipe.form_page
            return [replace(own, answer=None) if tokens else own, *forms]
    if front.wall:
        return forms
    named = (
        _from_parameters(given, response, settings)
        if pasted or settings.request.query_field
        else []
    )
    likely = [
        a
        for a in named
        if settings.request.query_field
        or _QUERY_NAME.fullmatch(bare(a.recipe.template.query_fields[0]))
    ]
    return (
        [*forms, *likely]
        if forms
        else [a for a in named if a.word or a in likely and settings.request.query_field]
    )


def _from_form(form: Form, page: Response, settings: SiteSettings, web: WebClient) -> Approach:
    choices, widest = filters_of(form)
    form = replace(
        form,
        method=settings.request.method or form.method,
        charset=settings.request.charset or form.charset,
    )
    name = form.query_field or ""
    template = Template.of(form.submit(widest | {name: STAND_IN}), form.charset)
    form_page = form_page_for(form, page, has_cookies=len(web.cookies) > 0)
    typed = next((f.value for f in form.fields if f.name == name), "")
    word = typed if typed and typed in parameters(Request(page.url)).values() else None
    return Approach(Recipe(template, f"the search form on {page.url}", form_page, choices), word)


def _from_description(url: str | None) -> list[Approach]:
    return [_from_first_page(Template(url), "its OpenSearch description")] if url else []


def _from_parameters(
    given: Template, answer: Response | None, settings: SiteSettings
) -> list[Approach]:
    if settings.request.query_field:
        return [_holding(given, settings.request.query_field, answer)]
    pasted = parameters(given.fill(""), given.charset)
    likely = [name for name in pasted if _QUERY_NAME.fullmatch(bare(name))]
    wordy = [
        name
        for name, value in reversed(pasted.items())
        if re.search(r"[^\W\d_]{2}", value) and not _OPTION_NAME.fullmatch(bare(name))
    ]
    names = sorted(likely, key=lambda name: not pasted[name]) or [*wordy, "q", "query", "search"]
    return [_holding(given, name, answer) for name in dict.fromkeys(names)]


def _holding(given: Template, name: str, answer: Response | None) -> Approach:
    request = given.fill("")
    word = parameters(request, given.charset).get(name) or None
    template = Template.of(with_parameters(request, {name: STAND_IN}, given.charset), given.charset)
    approach = _from_first_page(template, f"the URL given, with the query in `{name}`")
    unchanged = word and approach.recipe.template == template
    return replace(approach, word=word, answer=answer if unchanged else None)


def _from_first_page(template: Template, origin: str) -> Approach:
    """A URL that was copied from a later page of results would skip those before it."""
    if template.holds("{page}") or template.holds("{offset}"):
        return Approach(Recipe(template, origin))
    request = template.fill(STAND_IN)
    paging = {
        name: value
        for name, value in parameters(request, template.charset).items()
        if re.fullmatch(r"[0-9]{1,3}|[0-9]+00", value) and value != "2000"
        if name != "p" and (PAGE_NAME.fullmatch(bare(name)) or OFFSET_NAME.fullmatch(bare(name)))
        if "perpage" not in bare(name)
    }
    if later := [name for name, value in paging.items() if int(value) > 1]:
        template = Template.of(with_parameters(request, dict.fromkeys(later)), template.charset)
    return Approach(
        Recipe(template, origin), named={name: [value] for name, value in paging.items()}
    )


def _no_way_in(response: Response, front: FrontPage, account: Account) -> CrawlerError:
    if front.wall in (Verdict.CHALLENGE, Verdict.SIGN_IN):
        return Blocked(wall_message(front.wall, response, account), response)
    if response.status == 403:
        return Blocked(
            f"{response.url} refuses us (status 403). If it needs an account: {account.advice}",
            response,
        )
    if response.status >= 400:
        return Unavailable(
            f"{response.url} answers with status {response.status}. Check the address", response
        )
    if front.wall is Verdict.SCRIPTED:
        return CrawlerError(f"{response.url} is built by JavaScript. {NEEDS_JAVASCRIPT}")
    return CrawlerError(
        f"{response.url} has no search form. Give the page that has one, or search there in a "
        "browser and give the URL of the results, with {query} in place of your word"
    )
