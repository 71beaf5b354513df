import json
import re
import tomllib

import pytest
from selectolax.lexbor import LexborHTMLParser

from crawler.messages import Response
from crawler.preview.copies.values import Reading
from crawler.preview.copies.web_pages import copy_document
from tests.browser.conftest import chromium  # noqa: F401
from tests.preview.catalogue import Catalogue
from tests.preview.viewer import viewing
from tests.support.files import pdf
from tests.support.register import Firms
from tests.support.server import Reply, Server


def preview(crawler, *arguments, **options):
    crawler.said = crawler.run("preview", *arguments, **options).stderr
    return (crawler.folder / "preview.html").read_text("utf-8")


def texts(page, css):
    return [node.text().strip() for node in LexborHTMLParser(page).css(css)]


def suggested(page, words, view=1):
    """Returns the selector for the last part that has these words, and its check."""
    tree = LexborHTMLParser(page)
    data = json.loads(tree.css_first("script#data").text())
    node = [n for n in tree.css(f"#view-{view} [data-part]") if words in n.text()][-1]
    part = data["parts"][view][int(node.attributes["data-part"])]
    return part["selectors"][0], data["checks"][part["within"]][part["selectors"][0]]


def test_it_shows_the_rows_that_a_harvest_stores_and_stores_nothing(crawler):
    with Catalogue() as site:
        (crawler.folder / "preview.html").write_text("An earlier one")
        page = preview(crawler, site.url, "--rate", 0)
        assert [path.name for path in crawler.folder.iterdir()] == ["preview.html"]
        assert len({asked.path for asked in site.asked_for("/book/")}) == 8
        crawler.harvest(site.url, "--max-documents", 16)
    keys, titles = texts(page, ".row > .address"), texts(page, ".row-title")
    rows = zip(keys, titles, texts(page, ".of-text + div .row-text"), strict=True)
    assert len(keys) == 5 and set(rows) <= set(
        crawler.sql("select key, title, text from documents")
    )
    number = int(keys[0].rpartition("/")[2])
    assert texts(page, "#view-1 .copy .is-title") == [f"Item {number}"]
    assert site.books[number][1] in texts(page, "#view-1 .copy .is-kept")
    assert texts(page, "#view-1 .copy [data-label=year]") == [str(1900 + number)]
    assert texts(page, "#view-1 .copy .is-followed") == ["Download PDF"]
    assert "Library" in texts(page, "#view-1 .copy .is-dropped")
    assert f"The scan of {number}" in texts(page, "#view-1 .row-file .row-text")
    assert len(texts(page, "#view-0 .is-hit")) == 10
    # On other pages the year is the second value, and `dd` is found twice.
    selector, check = suggested(page, str(1900 + number))
    years = [[1, str(1900 + int(key.rpartition("/")[2]))] for key in keys]
    assert "Year" in selector and check == {"matches": 5, "of": 5, "gives": years}


@pytest.mark.slow
async def test_nothing_of_the_site_runs_or_loads(crawler, chromium):  # noqa: F811
    with Catalogue(is_active=True) as site:
        page, sent = preview(crawler, site.url, "--rate", 0), site.book(1, None).body
    assert "r4nd0m" not in page and "Contact the desk" in texts(page, "#view-0 .as-a")
    unguarded, guards = re.subn('<meta http-equiv="Content-Security-Policy".*', "", page)
    assert guards == 1
    async with viewing(chromium) as viewer:
        for each in (page, unguarded):
            await viewer.open(each)
            for tab in ("#tab-0", "#tab-1"):
                await viewer.click(tab)
                await viewer.click(".copy .as-a", "Contact the desk")
                await viewer.click(".copy .as-p", "</script>")
            assert "</script><script>ran = 1" in await viewer.text("#chooser")
            assert await viewer.value("document.querySelectorAll('.view > .sent').length") == 6
            assert await viewer.value("window.ran") is None
            assert viewer.requests == viewer.errors == []
        await viewer.open(re.sub("<meta http-equiv[^>]*>", "", sent))  # so they would be seen
        assert viewer.requests and await viewer.value("window.ran") == 1


@pytest.mark.slow
async def test_a_suggested_line_mends_a_wrong_title_through_reparse(crawler, chromium):  # noqa: F811
    with Catalogue() as site:
        crawler.harvest(site.url, "--name", "books", "--max-documents", 12)
        asked, titles = len(site.asked), dict(crawler.sql("select key, title from documents"))
        assert all(title.startswith("Item ") for title in titles.values())
        async with viewing(chromium) as viewer:
            await viewer.resize(380, scheme="dark")
            await viewer.open(preview(crawler, "books"))
            await viewer.press("Tab", "ArrowRight", "Tab", "ArrowDown", "ArrowDown")
            assert "Matches on 5 of 5 pages" in await viewer.text("#chooser")
            assert await viewer.text("[data-key=title] code") == 'title = "p.work"'
            await viewer.press("Enter", "Enter", "Escape")
            await viewer.click(".copy .as-dd")
            await viewer.click("[data-key=fields] button")
            for words in ("Item", "Download"):  # the page has a name for neither
                await viewer.press("Escape")
                await viewer.click(".copy :is(.as-h1, .as-a)", words)
                await viewer.click("[data-key=fields] button")
            assert await viewer.value("document.documentElement.scrollWidth") <= 380
            file = crawler.source_file(written := await viewer.text("#file"), "books.toml")
            assert viewer.errors == []
        assert tomllib.loads(written)["document"].keys() == {"title", "fields"}
        assert list(tomllib.loads(written)["document"]["fields"]) == ["year", "value", "value_2"]
        page = preview(crawler, file)
        assert len(site.asked) == asked
    right = {f"{site.origin}/book/{n}": title for n, (title, _) in site.books.items()}
    keys = texts(page, ".row > .address")
    assert texts(page, ".row > .row-title") == [right[key] for key in keys]
    assert texts(page, ".before .row-title") == [titles[key] for key in keys]
    assert dict(crawler.sql("select key, title from documents")) == titles
    crawler.run("reparse", file)
    assert dict(crawler.sql("select key, title from documents")) == {k: right[k] for k in titles}


def test_an_api_gets_paths_and_its_key_stays_secret(crawler_on_both, library):
    crawler, key = crawler_on_both, "k3y9Zq7Lm2Xw8Rt5"
    crawler.env["KEY"], answer = key, library.results

    def echoing(asked):
        body = json.loads(answer(asked).body)
        items = [item | {"about": {"shelf mark": f"S{item['id']}"}} for item in body["items"]]
        return Reply(json.dumps(body | {"items": items, "key": key}), kind="application/json")

    library.results, url = echoing, library.api + "&api_key=${KEY}"
    page = preview(crawler, url, "--rate", 0)
    path, check = suggested(page, "shelf mark")
    assert path == 'about."shelf mark"' and check["matches"] == check["of"] >= 10
    assert suggested(page, "items", view=0)[0] == "items" and len(texts(page, ".is-hit")) == 10
    assert key not in page and tomllib.loads(texts(page, "#file")[0])["url"] == url
    crawler.harvest(url, "--max-documents", 10)
    page = preview(crawler, crawler.source_file(f"url = '{url}'\n[results]\ntitle = '{path}'"))
    assert key not in page and "reparse would change 5" in crawler.said
    assert all(re.fullmatch(r"S\d+", title) for title in texts(page, ".row > .row-title"))


def test_a_secret_that_tags_divide_is_not_shown(crawler, library):
    key = crawler.env["KEY"] = "k3y9Zq7Lm2Xw8Rt5"
    library.menu = f"<p>Signed in with <b>{key[:8]}</b>{key[8:]}</p>"
    file = crawler.source_file(f"url = '{library.url}'\nrate = 0\nsign_in.token = '${{KEY}}'")
    page = preview(crawler, file)
    assert key[8:] not in page and page.count("holds a secret") == 6


def test_a_tables_row_is_marked_among_its_neighbours(crawler):
    with Server(firms := Firms()) as site:
        page = preview(crawler, site.origin, "--rate", 0)
    for view, key in enumerate(texts(page, ".row > .address"), 1):
        firm = next(row for row in firms.rows if row["ref"] == key)
        assert texts(page, f"#view-{view} .is-hit .is-title") == [firm["name"]]
        assert texts(page, f"#view-{view} [data-label=Town]") == [firm["town"]]
        assert texts(page, f"#view-{view} th") == ["Ref", "Firm", "Town", "Size"]
    selector, check = suggested(page, firm["town"], view=5)
    assert selector == "td:nth-child(3)" and check["matches"] == check["of"] > 5
    assert texts(page, ".figures .value")[1:] == ["not yet known"] * 2


def test_files_are_shown_by_their_text_and_a_large_total_gives_a_least_cost(crawler, library):
    library.book = lambda n, _: Reply(pdf(library.books[n][1][:60]), kind="application/pdf")
    page = preview(crawler, library.url, "--rate", 500)
    assert page.count("(application/pdf)") == 5
    for key, text in zip(
        *map(texts, [page] * 2, [".row > .address", ".of-text + div > div"]), strict=True
    ):
        assert text == library.books[int(key.rpartition("/")[2])][1][:60].strip()
    documents, requests = (int(each.split()[-1]) for each in texts(page, ".figures .value")[:2])
    assert 60 < documents <= len(library.books) and documents < requests < 1.1 * documents


def test_learned_parts_are_marked_as_followed_and_learned_furniture_as_dropped(crawler, library):
    notice = "All of our reading rooms are closed on public holidays."

    def tabbed(number, asked):
        title, text = library.books[number]
        tabs = f'<a href="/book/{number}">Text</a> <a href="/book/{number}?tab=notes">Notes</a>'
        said = library.books[121 - number][1] if asked.params else text
        main = f'<h1>{title}</h1><div class="tabs">{tabs}</div><p>{said}</p><div>{notice}</div>'
        return library.framed(title, main)

    library.book = tabbed
    page = preview(crawler, library.url, "--rate", 0)
    for view, key in enumerate(texts(page, ".row > .address"), 1):
        number, kept = int(key.rpartition("/")[2]), texts(page, f"#view-{view} .copy .is-kept")
        assert {library.books[number][1], library.books[121 - number][1]} <= set(kept)
        assert texts(page, f"#view-{view} .copy[data-view] .is-followed") == ["Notes"]
        assert texts(page, f"#view-{view} .copy .is-dropped").count(notice) == 2
    assert suggested(page, "Notes", view=5)[1]["matches"] == 5


def test_reparse_says_which_lines_it_could_not_apply(crawler):
    with Catalogue() as site:
        crawler.harvest(site.url, "--max-documents", 8)
    start = f"url = '{site.url}'\n[document]\n"
    done = crawler.run("reparse", crawler.source_file(start + "drop = 'p.wrok'"))
    assert "'p.wrok' under [document] matches nothing" in done.stderr
    assert "--refresh" not in done.stdout and "no stored response" not in done.stdout
    done = crawler.run("reparse", crawler.source_file(start + "follow = 'a.more'"))
    assert "`follow`" in done.stdout and "--refresh --max-revisits 8" in done.stdout


def test_failures_are_explained(crawler, library):
    with Server(lambda asked: Reply("<p>Welcome</p>")) as site:
        said = crawler.run("preview", site.origin, "--rate", 0, expect=1).stderr
        assert site.origin in said and "search" in said and not list(crawler.folder.iterdir())
    said = crawler.run("preview", library.url, "-o", "nowhere/a.html", expect=1).stderr
    assert "Cannot write" in said and not library.asked
    assert "a database" in crawler.run("preview", library.url, "-o", crawler.db, expect=2).stderr
    crawler.run("add", library.url, "--rate", 0)
    assert "--fetch" in crawler.run("preview", library.url, expect=2).stderr and not library.asked
    library.book = lambda number, asked: Reply("<h1>Forbidden</h1>", 403)
    page = preview(crawler, library.url, "--fetch", "--rate", 0, expect=4)
    assert "403" in crawler.said and "403" in texts(page, ".banner.bad")[0]
    assert len(texts(page, ".is-hit")) == 10


@pytest.mark.parametrize(
    "body", ["<div>" * 3000 + "deep", "<p>word</p>" * 9000, "<frameset><frame src=a>", ""], ids=len
)
def test_any_page_gives_a_bounded_copy_that_stays_in_its_box(body):
    response = Response("http://example.org/", 200, {"content-type": "text/html"}, body.encode())
    copy = copy_document(response, Reading("", "", {}), [])
    assert copy.is_cut == ("word" in body) and len(copy.markup) < 500_000
    assert texts(f"<main><div>{copy.markup}<hr>end</div></main>", "main > div:has(> hr)")
