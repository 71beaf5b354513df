"""Sites built by JavaScript, from their URL alone."""

import json

import pytest

from crawler.errors import Unavailable
from crawler.harvest.client import connect
from crawler.kinds import open_source
from crawler.query import Ending, Query
from crawler.settings.load import load_source
from tests.support.app import App, ScriptedBooks, as_json, shell
from tests.support.server import Reply

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("chromium")]


def held(crawler, site):
    """The books whose whole text is stored."""
    texts = [text for (text,) in crawler.sql("SELECT text FROM documents")]
    return [n for n, (_, text) in site.books.items() if sum(text in t for t in texts) == 1]


async def all_hits(source, word):
    hits, cursor = [], None
    for number in range(1, 20):
        page = await source.page(Query(word), number, cursor)
        hits, cursor = [*hits, *page.hits], page.cursor
        if page.ending is not Ending.MORE:
            break
    return hits


def test_an_api_is_found_and_its_tokens_are_renewed_also_on_resuming(crawler):
    with App(icon=True, token=90, filter={"shelf": "odd"}) as site:
        crawler.harvest(site.url, "--max-documents", "5")
        crawler.harvest(site.url, "--max-documents", "1000")
    assert len(held(crawler, site)) >= 38  # so the page's own filter was left out
    assert crawler.value("SELECT url FROM documents").startswith(f"{site.url}#/book/")
    assert min(site.uses_left.values()) == 0
    assert len(site.uses_left) <= 3 + len(site.asked) // 90  # a visit only when one is needed
    assert crawler.status()["requests"] == len(site.asked)
    assert all("deepweb-crawler" in asked.headers["user-agent"] for asked in site.asked)
    stored = b"".join(path.read_bytes() for path in crawler.folder.iterdir() if path.is_file())
    assert b"a9b8c7d6e5f4" not in stored


def test_probe_prints_a_file_that_needs_no_browser_for_an_api_on_another_host(crawler, tmp_path):
    with App() as api, App(api=api.origin) as site:
        page = tmp_path / "page.toml"
        page.write_text(f'url = "{site.url}"\nallow_hosts = ["{api.origin[7:]}"]')
        printed = crawler.run("probe", page, "--rate", "0", "--quick").stdout
        assert 'offset_parameter = "at"' in printed  # a name that only the page could have told
        (file := tmp_path / "api.toml").write_text(f"browser = false\n{printed}")
        site.asked.clear()
        crawler.harvest(file)
    assert len(held(crawler, api)) >= 38
    assert not site.asked


async def test_a_document_that_comes_by_post_is_got_without_the_browser():
    with App(post=True) as site:
        loaded = load_source(site.url, {"rate": 0.0})
        async with connect(loaded) as web:
            saved = json.loads(json.dumps((await open_source(loaded.settings, web, None)).saved()))
        loaded = load_source(site.url, {"rate": 0.0, "browser": False})
        async with connect(loaded) as web:
            source = await open_source(loaded.settings, web, saved)
            hit = (await all_hits(source, "time"))[-1]
            document = await source.fetch_document(hit.url)
    assert site.books[int(hit.key)][1] in document.text


async def test_signed_requests_are_left_to_a_tab():
    with App(signed=True) as site:
        loaded = load_source(site.url, {"rate": 0.0})
        async with connect(loaded) as web:
            source = await open_source(loaded.settings, web, None)
            for word in ("time", "time", "qqqq", "stone"):
                hits = await all_hits(source, word)
                assert [int(hit.key.rpartition("/")[2]) for hit in hits] == site.matches(word)
            for hit in [*hits[:2], hits[1]]:
                document = await source.fetch_document(hit.url)
                assert site.books[int(hit.key.rpartition("/")[2])][1] in document.text
                assert document.key == hit.key
            # The tab still shows the last hits, which must not pass for an answer.
            site.intercept = lambda asked: asked.params.get("q") == "river" and Reply("", 503)
            with pytest.raises(Unavailable, match="503"):
                await source.page(Query("river"), 1, None)
    assert len(site.asked_for("/app.js")) == 1


YEARS = '<select name="y"><option value="2025">This year<option value="2024">Last year{}</select>'


@pytest.mark.parametrize(
    ("habits", "years", "is_whole"),
    [
        ({"control": YEARS.format('<option value="all">Any time'), "signed": True}, ["all"], True),
        ({"control": "<label><input type=checkbox checked>Fresh</label>"}, ["all"], True),
        ({"control": YEARS.format("")}, [], False),
        ({"control": YEARS.format("")}, [None], True),
        ({"filter": {"year": "2025"}}, ["all"], True),
        ({"filter": {"year": "2025"}}, [], False),
        ({"filter": {"year": "2025"}, "uncounted": True}, [None], True),
    ],
)
async def test_a_default_filter_is_widened_or_else_the_coverage_is_unknown(habits, years, is_whole):
    with App(years=["2024", "2025", *years], **habits) as site:
        loaded = load_source(site.url, {"rate": 0.0})
        async with connect(loaded) as web:
            saved = json.loads(json.dumps((await open_source(loaded.settings, web, None)).saved()))
        async with connect(loaded) as web:
            source = await open_source(loaded.settings, web, saved)
            hits = await all_hits(source, "time")
    assert (len(hits) == len(site.matches("time"))) is is_whole
    assert bool(source.omissions()) is not is_whole
    assert source.findings()["widened" if is_whole else "left out"]


async def test_a_select_that_only_orders_the_hits_hides_nothing():
    control = "<select><option>up<option>down</select>"
    with App(control=control, years=["up", "down"], uncounted=True) as site:
        loaded = load_source(site.url, {"rate": 0.0})
        async with connect(loaded) as web:
            source = await open_source(loaded.settings, web, None)
    assert any(asked.params.get("year") == "down" for asked in site.asked)
    assert not (source.omissions() or source.findings()["widened"])


async def test_a_second_search_of_the_page_is_named_as_left_out():
    script = """
    app.innerHTML = "<input type=search><ul></ul><p>History, music and the garden</p>";
    const [box, list] = app.children;
    const hits = async (name) => (await (await fetch(`/${name}?q=${box.value}`)).json()).items;
    box.oninput = async () => list.innerHTML = [...await hits("books"), ...await hits("letters")]
      .map((hit) => `<li><h3>${hit.title}</h3>${hit.text}</li>`).join("");
    """

    def answer(asked):
        if asked.path not in ("/books", "/letters"):
            return asked.path == "/" and shell(script)
        found = [n for n in site.matches(asked.params["q"]) if bool(n % 4) == ("b" in asked.path)]
        items = [{"id": n, "title": site.books[n][0], "text": site.books[n][1]} for n in found]
        return as_json({"items": items})

    with App(20) as site:
        site.intercept = answer
        loaded = load_source(site.url, {"rate": 0.0})
        async with connect(loaded) as web:
            (part,) = (await open_source(loaded.settings, web, None)).omissions()
    assert "/letters?q={query}" in part.example


def test_documents_that_a_script_fills_in_are_rendered_from_one_request_each(crawler):
    with ScriptedBooks(12) as site:
        crawler.harvest(site.url)
    assert len(held(crawler, site)) == 12
    assert len(site.asked_for("/book/")) <= 13
