"""The choices that need no browser to test, and sites that need none."""

import pytest

from crawler.browser.controls import more_control, search_button
from crawler.browser.tab import Element
from crawler.browser.texts import awaits_scripts
from crawler.browser.unwanted import is_unwanted
from crawler.messages import Response
from crawler.reading.documents import DocumentSelectors, read_document
from tests.support.app import App, ScriptedBooks
from tests.support.library import Library

SITE = "https://example.org"


def control(text, href="", label=""):
    return Element(0, text, label, "", href, False)


@pytest.mark.slow
def test_a_site_that_needs_no_scripts_starts_no_browser(crawler, tmp_path):
    (program := tmp_path / "browser").write_text(f"#!/bin/sh\ntouch {tmp_path}/started")
    program.chmod(0o755)
    with Library(20) as site:
        site.menu = "<script>var counted = true</script>"
        (file := tmp_path / "site.toml").write_text(f'url = "{site.url}"\nbrowser = "{program}"')
        crawler.harvest(file)
    assert not (tmp_path / "started").exists()
    with App() as site:
        file.write_text(f'url = "{site.url}"\nbrowser = "{program}"')
        assert "The browser did not start" in crawler.run("probe", file, expect=2).stderr


@pytest.mark.slow
def test_with_no_browser_it_says_what_to_install_and_the_way_by_hand(crawler, monkeypatch):
    monkeypatch.setattr("crawler.browser.chromium.PROGRAMS", ())
    with App() as site:
        said = crawler.harvest(site.url, expect=1).stderr
    assert "Install Chromium" in said and "developer tools" in said
    with ScriptedBooks(20) as site:
        done = crawler.harvest(site.url, expect=None)
    assert "Install Chromium" in done.stderr and done.returncode


@pytest.mark.parametrize(
    ("url", "kind", "unwanted"),
    [
        ("https://cdn.example.net/vue.js", "Script", False),
        ("https://abc-dsn.algolia.net/1/indexes/*/queries", "XHR", False),
        ("https://www.googletagmanager.com/gtag/js?id=1", "Script", True),
        ("https://analytics.example.org/event", "Fetch", True),
        (f"{SITE}/cdn-cgi/challenge-platform/main.js", "Script", True),
        (f"{SITE}/favicon.ico", "Other", True),
        (f"{SITE}/face", "Font", True),
    ],
)
def test_only_what_a_page_needs_is_wanted(url, kind, unwanted):
    assert is_unwanted(url, kind, "example.org") is unwanted


@pytest.mark.parametrize(
    ("controls", "chosen"),
    [
        ([control("›"), control("»")], "›"),
        ([control("1"), control("2"), control("3")], "2"),
        ([control("Weitere Ergebnisse laden")], "Weitere Ergebnisse laden"),
        ([control("Show more")] * 5, None),
        ([control("hpcode-plus")], None),
        ([control("NeXT", f"{SITE}/hit")], None),
        ([control("Next", "https://elsewhere.example/")], None),
        ([control("Show more and accept")], None),
    ],
)
def test_the_control_that_shows_more_hits(controls, chosen):
    found = more_control(controls, SITE, 1, {f"{SITE}/hit"})
    assert (found and found[0].text) == chosen


def test_a_button_that_accepts_is_never_pressed_to_search():
    icon = control("", label="Search")
    others = [control("Agree and search"), control("Clear search")]
    assert search_button([*others, icon], SITE) == icon


@pytest.mark.parametrize(
    ("body", "text", "awaits"),
    [
        ("<h1>Otters</h1><div id=body></div>", "Otters", True),
        ("<h1>Otters</h1><p>Loading …</p>", "Otters\nLoading …", True),
        ("<h1>Otters</h1><p>They swim.</p>", "Otters\nThey swim.", False),
        ("<p>They swim.</p><footer><div id=year></div></footer>", "They swim.", False),
    ],
)
def test_which_short_pages_are_rendered(body, text, awaits):
    page = Response(SITE, 200, {"content-type": "text/html"}, f"{body}<script></script>".encode())
    assert awaits_scripts(page, text) is awaits


def test_a_document_from_an_api_is_read_without_its_wrapper_and_markup():
    body = b'{"data": {"title": "Otters", "html": "<p>They <b>swim</b>.</p>"}}'
    read = read_document(body, "application/json", SITE, DocumentSelectors())
    assert (read.title, read.text) == ("Otters", "Otters\nThey swim.")
