"""Whatever a site sends, the readers give results or our own errors."""

import json
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.errors import CrawlerError
from crawler.messages import Request, Response
from crawler.reading.cookies import read_cookies
from crawler.reading.front_page import named_parameters, read_front_page
from crawler.reading.inspection import inspect_page
from crawler.reading.list_layouts import learn_list
from crawler.reading.listing import Entry, LayoutSample, Verdict
from crawler.reading.lists import read_list
from crawler.reading.opensearch import search_url
from crawler.reading.record_layouts import learn_records
from crawler.reading.records import read_records
from crawler.reading.urls import UrlKeyRules, learn_key_rules
from crawler.search.parameters import parameters, with_parameters
from crawler.search.profile import SiteProfile
from crawler.search.searching.hits import hits_of
from crawler.search.searching.page_parameters import guess_jump
from crawler.search.template import Template

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)


def joined(*pieces, most=12):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


URL_PIECES = "/ /a /1 /2 ? & = q=otter page=2 from=10 ;jsessionid=x # % %ff [ ] é {query} ²"
links = joined(*URL_PIECES.split(), "http://", "//b.example", most=8)
words = st.sampled_from(["otter", "3 results", "No results", "Next", "…", "1", "\0", "²", ""])
TAGS = "div ul li table tr td th dl dt dd h3 p nav form select svg x:y frameset template"
classes = st.sampled_from(["", "result", "a:b", "9", "-", "é", "odd"])
markup = st.recursive(
    words | st.builds('<a href="{}">{}</a>'.format, links, words),
    lambda inner: st.builds(
        lambda tag, name, parts, times: f'<{tag} class="{name}">{"".join(parts)}</{tag}>' * times,
        st.sampled_from(TAGS.split()),
        classes,
        st.lists(inner, max_size=4),
        st.integers(1, 3),
    ),
    max_leaves=12,
)
KEYS = "results hits id title text url total next continue columns error link rel href a.b r1 é"
keys = st.sampled_from([*KEYS.split(), "", '"', "\ud800"])
scalars = st.none() | st.booleans() | st.integers() | st.floats() | words | links
data = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=15,
)
records = st.lists(st.dictionaries(keys, data, max_size=5), min_size=1, max_size=3)
bodies = data | st.builds(
    lambda rest, rows: rest | {"results": rows}, st.dictionaries(keys, data, max_size=3), records
)


def sample(text, query="otter"):
    body = text.encode(errors="replace")
    return LayoutSample(query, Response(f"http://a.example/find?q={query}", 200, {}, body))


def check(listing):
    assert bool(listing.entries) == (listing.verdict is Verdict.HITS)
    hits = hits_of(listing.entries, UrlKeyRules())
    assert all(hit.key and (hit.url is None or hit.url.startswith("http")) for hit in hits)
    json.dumps([hit.fields for hit in hits], allow_nan=False)


@seeded
@given(markup, markup, markup)
def test_any_html(one, blank, other):
    json.dumps(inspect_page(sample(one).response))
    read_front_page(sample(one).response, None, None)
    named_parameters(sample(one).response)
    if layout := learn_list([sample(one)], sample(blank, "zqx"), {}):
        for text in (one, blank, other):
            check(read_list(sample(text).response, layout, "otter"))


@seeded
@given(bodies, bodies)
def test_any_json(one, other):
    first, second = sample(json.dumps(one)), sample(json.dumps(other), "zqx")
    named_parameters(first.response)
    layout = learn_records([first], second, {})
    for each in (first, second):
        check(read_records(each.response, layout, "otter"))


@seeded
@given(markup)
def test_any_xml(inner):
    each = sample(f'<?xml version="1.0"?><feed>{inner.replace("&", "&amp;")}</feed>')
    assert search_url(each.response) is None
    check(read_records(each.response, learn_records([each], None, {}), "otter"))


@seeded
@given(st.lists(st.lists(links, max_size=5), max_size=3))
def test_documents_with_different_titles_never_come_to_share_a_key(pages):
    urls = [[f"http://a.example/{link}" for link in page] for page in pages]
    entries = [
        ("otter", [Entry(None, u, UrlKeyRules().key(u), "", False) for u in p]) for p in urls
    ]
    identity = learn_key_rules(entries, UrlKeyRules(), set())
    every = [url for page in urls for url in page]
    assert len(set(map(identity.key, every))) == len(set(map(UrlKeyRules().key, every)))


@seeded
@given(links)
def test_any_next_link(link):
    profile = SiteProfile(Template("http://a.example/?q={query}"), "")
    first = profile.template.fill("otter")
    if guess := guess_jump(profile, "otter", first, Request(f"http://a.example/{link}"), 10):
        assert guess.jump.position(3) > guess.jump.position(2) > guess.jump.first >= 0


FORM = {"Content-Type": "application/x-www-form-urlencoded"}
TEMPLATES = [
    Template("http://a.example/?keep=%E9+x&q={query}"),
    Template("http://a.example/?keep=%E9+x", "POST", "q={query}", FORM),
    Template(
        "http://a.example/?keep=%E9+x", "POST", '{"q": "{query}"}', {"content-type": "a/json"}
    ),
]


@seeded
@given(st.sampled_from(TEMPLATES), st.text(), st.text())
def test_a_query_and_a_parameter_arrive_as_they_were_given(template, text, value):
    request = with_parameters(template.fill(text), {"more": value})
    assert parameters(request).items() >= {"q": text, "more": value}.items()
    assert "keep=%E9+x" in request.url


@seeded
@given(
    joined("a.example", "\t", ";", ",", " ", '"', "TRUE", "/", "n", "=", "\n", "[", "\0", most=25)
)
def test_any_cookie_file(text):
    with suppress(CrawlerError):
        assert all(cookie.name for cookie in read_cookies(text, "cookies.txt", "a.example"))
