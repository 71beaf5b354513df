"""What a page has loaded is used as a listing, and is not asked for again."""

import json
from dataclasses import replace

import pytest

from crawler.browser.data_layouts import find_documents
from crawler.browser.network import PageNetwork
from crawler.harvest.client import connect
from crawler.kinds import open_source
from crawler.messages import Response
from crawler.query import WHOLE_LISTING, Query
from crawler.reading.listing import Entry
from crawler.settings.load import load_source
from tests.support.app import App, as_json, shell
from tests.support.library import generate_books
from tests.support.server import Reply, Server

SITE = "http://127.0.0.1/docs/"
BOOKS = generate_books(20)
RECORDS = [{"id": n, "title": title, "text": text} for n, (title, text) in BOOKS.items()]
BODY = "<p>History, music and the garden</p><input id=box type=search><main id=out></main>"


def file(path, body):
    return Response(
        SITE + path, 200, {}, (body if type(body) is str else json.dumps(body)).encode()
    )


def hit(number, link):
    title, text = BOOKS[number]
    return Entry(None, link and SITE + link.format(number), title, text[:60], False)


PAGES = [record | {"path": f"b/{record['id']}/"} for record in RECORDS]
PIECES = [record | {"id": -record["id"], "path": f"{record['path']}#more"} for record in PAGES]
MARKDOWN = [file(f"b/{n}.md", f"# {title}\n\n{text}") for n, (title, text) in BOOKS.items()]
INDEX = {"titles": [title for title, _ in BOOKS.values()], "names": [f"b/{n}" for n in BOOKS]}


@pytest.mark.parametrize(
    ("loaded", "link", "listed"),
    [
        ([file("1.json", RECORDS[:12]), file("2.json", RECORDS[12:])], None, None),
        ([file("search/all.json", {"docs": PAGES + PIECES})], "b/{}/?h=time#top", "b/7/"),
        ([*MARKDOWN, file("_sidebar.md", "Books")], "#/b/{}?id=top", "b/7.md"),
        ([file("index.js", f"setIndex({json.dumps(INDEX)})")], "b/{}.html?h=time", "b/7.html"),
    ],
    ids=["records", "records with links", "files", "names"],
)
async def test_the_data_that_holds_the_hits_lists_each_document_once(loaded, link, listed):
    menu = file("menu.json", [{"id": n, "title": f"Shelf {n}"} for n in range(12)])
    data = await find_documents([menu, *loaded], [hit(n, link) for n in (1, 2, 3, 14)], False)
    assert len(data.entries) == len(BOOKS)
    assert data.shown_by(hit(7, link)) is data.entries[6]
    assert data.entries[6].url == (listed and SITE + listed)
    unlisted = replace(hit(7, link and link.format(99)), title="Zebra Crossing")
    assert data.shown_by(unlisted) is None


async def test_data_that_lacks_hits_is_no_listing():
    hits = [hit(n, None) for n in (1, 2, 14, 15)]
    assert await find_documents([file("first.json", RECORDS[:12])], hits, False) is None


@pytest.mark.parametrize(
    ("path", "headers", "requests"),
    [
        ("/a.md", {"Last-Modified": "Mon, 01 Jan 2001 00:00:00 GMT"}, 2),
        (
            "/a.md",
            {"Last-Modified": "Mon, 01 Jan 2001 00:00:00 GMT", "Cache-Control": "no-store"},
            3,
        ),
        ("/token", {}, 3),
        ("/find?q=oak", {"Cache-Control": "max-age=600"}, 3),
    ],
)
async def test_only_a_file_is_answered_from_memory_until_data_is_expired(path, headers, requests):
    with Server(lambda asked: Reply("Oak", headers=headers)) as site:
        async with connect(load_source(site.origin, {"rate": 0.0})) as web:
            network = PageNetwork(web, site.origin)
            network.permits.typed = "oak"
            request = {"url": site.origin + path, "method": "GET", "headers": {}}
            for turn in range(3):
                if turn == 2:
                    network.expire_data()
                assert await network.answer({"request": request, "resourceType": "Fetch"})
    assert len(site.asked_for(path.partition("?")[0])) == requests


SEARCH_IN_FILES = """
const books = [];
NUMBERS.map(async (n) => books[n] = {n, text: await (await fetch(`/b/${n}.md`)).text()});
box.oninput = () => out.innerHTML = books.filter(({text}) => RegExp(box.value, 'i').test(text))
  .map(({n, text}) => `<li><a href="#/b/${n}">${text.slice(2).split("\\n")[0]}</a>
    <p>${text.split("\\n")[2].slice(0, 60)} …</p></li>`).join("") || "Nothing found";
"""


@pytest.mark.slow
async def test_the_files_of_a_page_are_its_documents_and_each_is_asked_for_once(chromium):
    script = SEARCH_IN_FILES.replace("NUMBERS", str(list(BOOKS)))
    answers = {"/": shell(script, BODY)}
    for n, (title, text) in BOOKS.items():
        answers[f"/b/{n}.md"] = Reply(f"# {title}\n\n{text} [See](x.md)", kind="text/markdown")
    with Server(lambda asked: answers.get(asked.path)) as site:
        loaded = load_source(f"{site.origin}/", {"rate": 0.0, "seed_words": ["time"]})
        async with connect(loaded) as web:
            source = await open_source(loaded.settings, web, None)
            listed = (await source.page(WHOLE_LISTING, 1, None)).hits
            found = (await source.page(Query("time"), 1, None)).hits
            document = await source.fetch_document(f"{site.origin}/b/7.md")
    assert len(listed) == len(BOOKS) and {hit.key for hit in found} < {hit.key for hit in listed}
    assert document.title == BOOKS[7][0] and document.text.endswith(f"{BOOKS[7][1]} See")
    assert len(site.asked_for("/b/")) == len(BOOKS)


SLOW_SEARCH = """
// It works in slices for a while, as React does on a busy machine, and only then calls the site.
const {port1, port2} = new MessageChannel();
let due;
port2.onmessage = () => performance.now() < due ? port1.postMessage(0) : search(0);
box.oninput = () => (out.innerHTML = "", due = performance.now() + 200, port1.postMessage(0));
async function search(at) {
  const found = await (await fetch(`/find?q=${box.value}&_start=${at}&_end=${at + 5}`)).json();
  out.innerHTML = found.map((book) => `<li><h3>${book.title}</h3>${book.text}</li>`).join("")
    + (found.length ? `<button onclick="search(${at + 5})">Next page</button>` : "Nothing found");
}
"""


@pytest.mark.slow
async def test_the_api_of_a_slow_page_is_found_with_the_end_of_each_page(chromium):
    def answer(asked):
        if asked.path != "/find":
            return asked.path == "/" and shell(SLOW_SEARCH, BODY)
        start, end = (int(asked.params.get(name, 0)) for name in ("_start", "_end"))
        return as_json([RECORDS[n - 1] for n in site.matches(asked.params["q"])[start:end]])

    with App(BOOKS) as site:
        site.intercept = answer
        loaded = load_source(site.url, {"rate": 0.0, "seed_words": ["time"]})
        async with connect(loaded) as web:
            source = await open_source(loaded.settings, web, None)
            page = await source.page(Query("time"), 3, None)
    assert [int(hit.key) for hit in page.hits] == site.matches("time")[10:15] != []
    assert not source.findings()["filters kept"]
