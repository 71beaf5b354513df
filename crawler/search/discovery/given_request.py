"""Reads a URL or a request body that the user gave, and finds the place for the query in it."""

import re
from dataclasses import dataclass, field, replace

from crawler.errors import SettingsError
from crawler.messages import Response
from crawler.phrases.parameters import CURSOR_TO_DROP, PAGE_NAME
from crawler.reading.forms import Form
from crawler.search.parameters import body_kind, parameters, with_parameters
from crawler.search.profile import SiteProfile
from crawler.search.searching.page_parameters import bare, is_position_name, is_size_name
from crawler.search.template import PLACEHOLDER, QUERY, Template
from crawler.settings.site import SiteSettings

USUAL_QUERY_NAMES = ("q", "query", "search")
_QUERY_NAME = re.compile(
    r"\w*(query|search|keywords?|terms?|words?|suche|suchbegriff|recherche)(text|string|for|value)?"
    r"|q|qs|s|k|kw|wd|text|find|lookfor"
)
_OPTION_NAME = re.compile(
    r"format|wt|action|lang\w*|sort\w*|order\w*|\w*key|\w*token|fl|fields"
    r"|operationname|sha256hash|draw|\w*agent|highlight\w+|attributesto\w+|\w*applicationid"
    r"|columns\d+(data|name|searchable|orderable)|\w*searchregex"
)
_POSITION = re.compile(r"[0-9]{1,3}|(?!1[5-9]|20)[0-9]{2,4}00")  # not a year


@dataclass(frozen=True)
class EntryPoint:
    """One way in which the source might be searched."""

    profile: SiteProfile
    word: str | None = None  # the one that the user's URL holds
    answer: Response | None = None  # to that word, where loading the URL was that search
    named: dict[str, list[str]] = field(default_factory=dict)  # paging that the URL had
    form: Form | None = None  # the one that this way of searching stands for
    page: Response | None = None  # that has that form
    is_pasted: bool = True  # its parameters are the user's, and not a form's defaults


def given_template(settings: SiteSettings) -> Template:
    url = re.sub(r"(?i)%7B(query|page|offset)%7D", r"{\1}", settings.url)
    url, request = url.replace("{searchTerms}", QUERY), settings.request
    body = request.body
    if body is None and request.method == "POST" and QUERY in url.partition("?")[2]:
        url, _, body = url.partition("?")
    headers = {} if body is None else {"Content-Type": _content_type(body, request.headers)}
    method = request.method or ("GET" if body is None else "POST")
    template = Template(url, method, body, headers, request.charset or "utf-8")
    if body_kind(sample := template.fill("word")) in ("json", "ndjson"):
        try:
            parameters(sample)
        except (ValueError, RecursionError) as error:
            raise SettingsError(
                f'request.body is not valid JSON: {error}. Write the query in quotes, as "{QUERY}"'
            ) from None
    return template


def query_names(given: Template) -> list[str]:
    """The parameters that are named like a query, those with a word in them first."""
    pasted = parameters(given.fill(""), given.charset)
    names = (n for n in pasted if _QUERY_NAME.fullmatch(bare(n)) and "{" not in pasted[n])
    return sorted(names, key=lambda name: not pasted[name])


def wordy_names(given: Template) -> list[str]:
    """The parameters whose values could have been typed in a search box."""
    pasted = parameters(given.fill(""), given.charset)
    return [
        name
        for name, value in reversed(pasted.items())
        if re.search(r"[^\W\d_]{2}", value) and not _OPTION_NAME.fullmatch(bare(name))
        if "{" not in value
    ]


def given_parameters(settings: SiteSettings) -> dict[str, str]:
    """Those to which the user gave a value, in the URL, the body or `request.parameters`."""
    given = given_template(settings)
    pasted = parameters(given.fill(""), given.charset)
    return {name: value for name, value in pasted.items() if value} | settings.request.parameters


def looks_like_filter(name: str, value: str) -> bool:
    """Whether a parameter may choose among documents, to go by its spelling."""
    is_paging = is_size_name(name) or (is_position_name(name) and _POSITION.fullmatch(value))
    is_option = _OPTION_NAME.fullmatch(bare(name)) and not bare(name).startswith("lang")
    return not (is_paging or is_option)


def by_parameter(given: Template, name: str, answer: Response | None) -> EntryPoint:
    request = given.fill("")
    pasted = parameters(request, given.charset)
    word = pasted.get(name) or None
    # Each search of a multi-search has the word.
    twins = [n for n in pasted if word and pasted[n] == word and bare(n) == bare(name)]
    places = dict.fromkeys([name, *twins], PLACEHOLDER)
    template = Template.of(with_parameters(request, places, given.charset), given.charset)
    entry_point = by_template(template, f"the URL given, with the query in `{name}`")
    unchanged = word and entry_point.profile.template == template
    return replace(entry_point, word=word, answer=answer if unchanged else None)


def by_last_segment(given: Template, answer: Response) -> list[EntryPoint]:
    """For a URL such as /search/otters."""
    found = re.fullmatch(
        r"([^?]*/(?:search|suche|recherche|find|q)\w*/)([^/?]+)([/?].*)?", given.url
    )
    if found is None:
        return []
    template = replace(given, url=f"{found[1]}{QUERY}{found[3] or ''}")
    word = parameters(replace(given.fill(""), url=f"?q={found[2]}"))["q"]
    return [
        EntryPoint(SiteProfile(template, "the URL given, with the query in its path"), word, answer)
    ]


def by_template(template: Template, origin: str) -> EntryPoint:
    """Goes back to the first page: a URL that was copied from a later one would skip hits."""
    if template.holds("{page}") or template.holds("{offset}"):
        return EntryPoint(SiteProfile(template, origin))
    request = template.fill(PLACEHOLDER)
    named = parameters(request, template.charset)
    positions = {
        name: value
        for name, value in named.items()
        if is_position_name(name) and _POSITION.fullmatch(value)
    }
    later = [name for name, value in positions.items() if int(value) > 1]
    firsts = {n: _first_position(n, positions[n]) if request.body else None for n in later}
    firsts |= {n: None for n, v in named.items() if CURSOR_TO_DROP.fullmatch(n) and len(v) > 2}
    if firsts:
        template = Template.of(with_parameters(request, firsts), template.charset)
    return EntryPoint(SiteProfile(template, origin), named={n: [v] for n, v in positions.items()})


def _first_position(name: str, later: str) -> int:
    """A posted search often requires its position. Pages that count from 0 are found later."""
    return 1 if PAGE_NAME.fullmatch(bare(name)) or int(later) % 5 == 1 else 0


def _content_type(body: str, headers: dict[str, str]) -> str:
    start = "" if body.startswith(QUERY) else body.lstrip()[:1]
    usual = {"{": "json", "[": "json", "<": "xml"}.get(start, "x-www-form-urlencoded")
    declared = (value for name, value in headers.items() if name.lower() == "content-type")
    return next(declared, f"application/{usual}")
