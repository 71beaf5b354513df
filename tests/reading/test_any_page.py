"""Whatever a site sends, the readers give a result or one of our own errors."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.errors import Refused, SettingsError
from crawler.query import Total
from crawler.reading.block_pages import (
    asks_to_sign_in,
    is_challenge,
    needs_javascript,
    page_language,
)
from crawler.reading.documents import DocumentSelectors, read_document
from crawler.reading.forms import form_at, login_form, search_forms
from crawler.reading.html import parse_page
from crawler.reading.pagers import next_page
from crawler.reading.terms import count_terms
from crawler.reading.totals import find_total, parse_total, says_nothing_found
from tests.reading.markup import URL

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

TAGS = "form input button select option textarea a a li table td main h1 title base link meta b pre"
NAMES = "name type value href action method class rel form accept-charset onclick content lang"
VALUES = [
    *["q", "search", "password", "submit", "image", "radio", "hidden", "post", "next", "canonical"],
    *["__VIEWSTATE", "?page=2", "http://[", "//x:99999", "javascript:__doPostBack('a','b')"],
    *["go(2)", "utf-16", "iso-2022-kr", "x-user-defined", "&#0;&#xD800;", "#", ""],
]
WORDS = [
    *["Next", "Search", "»", "1", "2", "²", "٢", "1,5", "9" * 30, "-", "of", "about", "results"],
    *["万", "件", "k", "mio.", "total", "no", "log in", "|", "\0"],
]

attributes = st.lists(
    st.tuples(st.sampled_from(NAMES.split()), st.sampled_from(VALUES)), max_size=4
)
tags = st.sampled_from([*TAGS.split(), "frameset", "svg", "template"])
opening = st.builds(
    lambda tag, pairs: f"<{tag} " + " ".join(f'{n}="{v}"' if v else n for n, v in pairs) + ">",
    tags,
    attributes,
)
sentences = st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=8).map(" ".join)
scraps = st.sampled_from(
    ["<form>", "<input name=q>", "<a href=?p=2>", "<input type=password name=p>"]
)
markup = st.lists(opening | tags.map("</{}>".format) | sentences | scraps, max_size=25).map("".join)
bodies = markup.map(str.encode) | st.binary()
content_types = st.text(max_size=10) | st.sampled_from(
    [
        "text/html",
        "text/html; charset=utf-16",
        "text/plain",
        "text/xml",
        "a/json",
        "application/pdf",
    ]
)


@seeded
@given(bodies, content_types)
@pytest.mark.slow
def test_any_page(body, content_type):
    page = parse_page(body, content_type, URL)
    requests = [form.submit({form.query_field: "é日"}) for form in search_forms(page)]
    requests += filter(None, [next_page(page), next_page(page, 1)])
    if login := login_form(page):
        requests.append(login.submit("me", "é"))
    with suppress(SettingsError):
        requests.append(form_at(page, "form").submit({}))
    assert all(request.url.startswith(("http://", "https://")) for request in requests)
    assert isinstance(find_total(page), Total | None)
    assert isinstance(page_language(page), str | None)
    for sign in (says_nothing_found, is_challenge, asks_to_sign_in, needs_javascript):
        assert isinstance(sign(page), bool)


@seeded
@given(bodies, content_types, st.sampled_from([None, "meta, a"]) | st.text(max_size=6))
def test_any_document_can_be_stored(body, content_type, css):
    with suppress(Refused, SettingsError):
        document = read_document(body, content_type, URL, DocumentSelectors(css, css, {"a": "*"}))
        stored = [document.title, document.text or "", document.media_type]
        stored += map("".join, document.fields.values())
        assert b"\0" not in "".join(stored).encode()


@seeded
@given(sentences | st.text())
def test_any_total(text):
    total = parse_total(text)
    assert total is None or 0 <= total.count < 2**63


@seeded
@given(st.integers(11, 10**12), st.sampled_from(["", ",", ".", "\xa0", "'"]))
def test_a_total_is_read_back_however_it_is_grouped(count, separator):
    written = f"{count:,}".replace(",", separator)
    assert parse_total(f"{written} results") == parse_total(f"1-10 of {written}") == Total(count)


@seeded
@given(st.text())
def test_a_term_sent_as_a_query_is_one_word(text):
    for term in count_terms(text):
        assert term.split() == [term] and term == term.lower()
