"""What a page in a tab does not get or show is fetched after all, or is an omission."""

import json

import pytest

from crawler.browser import step_limits
from crawler.browser.network import Call
from crawler.browser.shortfalls import of_load
from crawler.browser.step_limits import CutOff, StepLimits
from crawler.errors import Refused, Unavailable
from crawler.harvest.client import connect
from crawler.kinds import open_source
from crawler.messages import Request, Response
from crawler.query import Query
from crawler.settings.load import load_source
from tests.support.app import App, as_json, shell

SCRIPT = """
const books = [];
NUMBERS.map(async (n) => books[n] = {n, ...await (await fetch(`/books/${n}.json`)).json()});
const show = (n) => out.innerHTML = `<article><h1>${books[n].title}</h1><p>${books[n].text}`;
box.oninput = () => {
  const found = books.filter((book) => book.text.includes(box.value));
  const rows = found.slice(0, 10).map((book) => `<li class=hit ROW</li>`);
  const foot = found.length > 10 ? FOOT : "";
  out.innerHTML = `<p>${found.length} results</p><ol>${rows.join("")}</ol>${foot}`;
};
"""
LINKED = '><a href="#/book/${book.n}">${book.title}</a><p>${book.text.slice(0, 60)} …</p>'


@pytest.fixture(autouse=True)
def few_words(monkeypatch):
    monkeypatch.setattr("crawler.browser.exploring.MOST_WITH_HITS", 2)


async def opened(row=LINKED, foot=""):
    """Returns the omissions, after a restart, of a page that loads each book to search them."""
    with App(40) as site:
        own = SCRIPT.replace("NUMBERS", str(list(site.books))).replace("FOOT", json.dumps(foot))
        body = "<p>History, music and the garden</p><input id=box type=search><main id=out></main>"
        answers = {"/": shell(own.replace("ROW", row), body)}
        for n, (title, text) in site.books.items():
            answers[f"/books/{n}.json"] = as_json({"title": title, "text": text})
        site.intercept = lambda asked: answers.get(asked.path)
        loaded = load_source(site.url, {"rate": 0.0, "seed_words": ["time"], "listings": False})
        async with connect(loaded) as web:
            source = await open_source(loaded.settings, web, None)
            page = await source.page(Query("time"), 1, None)
            await source.page(Query("time"), 2, page.cursor)
            again = await open_source(loaded.settings, web, json.loads(json.dumps(source.saved())))
    assert not site.asked_for("/more")
    return again.omissions(), page, site


@pytest.mark.slow
async def test_a_load_goes_on_while_it_brings_new_data(chromium, monkeypatch):
    monkeypatch.setattr(step_limits, "MOST_REQUESTS", 20)
    omissions, page, site = await opened()
    assert page.total.count == len(site.matches("time")) and not omissions


@pytest.mark.slow
async def test_a_load_past_our_limit_leaves_the_coverage_unknown(chromium, monkeypatch):
    monkeypatch.setattr(step_limits, "MOST_WITH_DATA", 30)
    (gap,), _, _ = await opened()
    assert gap.is_unbounded and "over 30 requests" in gap.example


@pytest.mark.slow
async def test_a_pager_whose_request_is_refused_is_named(chromium):
    foot = "<button onclick=\"fetch('/more', {method: 'PUT'})\">Load more</button>"
    (gap,), _, _ = await opened(foot=foot)
    assert (gap.kind, gap.documents) == ("stuck pager", 0) and "might change" in gap.example


@pytest.mark.slow
@pytest.mark.parametrize(
    "row",
    [
        "onclick=show(${book.n})><h3>${book.title}</h3><p>${book.text.slice(0, 30)} …</p>",
        "><h3>${book.title}</h3><p>${book.text.slice(0, 30)} …</p><button>Nánar</button>",
    ],
    ids=["pressed", "a button"],
)
async def test_rows_with_no_link_and_more_behind_them_are_a_gap(chromium, row):
    (gap,), _, _ = await opened(row)
    assert gap.is_unbounded and gap.kind == "unopened hit"


@pytest.mark.slow
async def test_rows_that_are_whole_are_no_gap_though_they_can_be_pressed(chromium):
    row = "onclick=show(${book.n})><h3>${book.title}</h3><p>${book.text}</p>"
    assert not (await opened(row))[0]


@pytest.mark.slow
async def test_a_row_that_leads_to_a_route_gets_that_as_its_link(chromium):
    row = """onclick="location.hash = '/book/${book.title}'; show(${book.n})">
        <h3>${book.title}</h3><p>${book.text.slice(0, 30)} …</p>"""
    omissions, page, site = await opened(row)
    assert not omissions
    assert len({hit.url for hit in page.hits}) == 10
    assert all(hit.url.startswith(f"{site.url}#/book/") for hit in page.hits)


def load(urls_and_bodies, is_data=True):
    given = StepLimits()
    for url, body in urls_and_bodies:
        given.take(request := Request(f"http://127.0.0.1{url}"))
        given.note(request, Response(request.url, 200, {}, body.encode()), is_data)


def test_a_page_that_polls_is_stopped_and_has_lost_nothing():
    with pytest.raises(Refused) as stopped:
        load((f"/now?{n}", f"It is {n}") for n in range(400))
    assert not isinstance(stopped.value, CutOff)


def test_only_the_sites_own_data_may_pass_the_usual_limit():
    files = [(f"/{n}.md", "a" * n) for n in range(400)]
    load(files)
    with pytest.raises(CutOff, match="300"):
        load(files, is_data=False)


@pytest.mark.parametrize(
    ("failed", "came", "documents"),
    [("/d/x.md", 100, [1]), ("/d/x.md", 10, [None]), ("/banner", 100, [])],
)
def test_a_failure_is_a_gap_among_like_files(failed, came, documents):
    calls = [Call(Request(f"/d/{n}.md"), Response("", 200, {}, b"")) for n in range(came)]
    gap = of_load([*calls, Call(Request(failed), Unavailable("503"))])
    assert ([gap.documents] if gap else []) == documents
