"""What a harvest passes over counts against it, and is shown everywhere with advice that fits."""

import json
import re

import pytest

from crawler import Crawler
from tests.support import files
from tests.support.library import Library
from tests.support.server import Reply

pytestmark = pytest.mark.slow

BOOKS = 60


def answering(reply):
    """A site whose every third book answers so."""
    site = Library(BOOKS, cap=1000)
    is_chosen = lambda path: path.startswith("/book/") and int(path[6:]) % 3 == 0  # noqa: E731
    site.intercept = lambda asked: reply if is_chosen(asked.path) else None
    return site


def kinds(status):
    return {each["kind"]: (each["effect"], each["count"]) for each in status["omissions"]}


def test_an_omission_is_shown_everywhere_and_outlasts_a_restart(crawler_on_both):
    crawler = crawler_on_both
    with answering(Reply(files.pdf(None), kind="application/pdf")) as site:
        source = crawler.source_file(f'url = "{site.url}"\nocr = false')
        said = crawler.harvest(source, expect=3).stdout
        first = crawler.status()
        crawler.harvest(source, expect=3)
    status = crawler.status()
    (omission,) = status["omissions"]
    assert kinds(status) == kinds(first) == {"unread file": ("gap", BOOKS // 3)}
    assert status["coverage"] == pytest.approx(2 / 3, abs=0.02)
    assert f"the coverage is {status['coverage']:.1%}" in status["stop_detail"]
    assert said.count(omission["advice"]) == 1 and not re.search("seed-word|sign_in", said)
    assert crawler.sql("SELECT * FROM omissions") == [(status["name"], *omission.values())]
    crawler.run("report", "--output", "report.html")
    assert "What was passed over" in (crawler.folder / "report.html").read_text()
    with Crawler(crawler.db) as store:
        assert store.status(status["name"]).omissions == [omission]


def test_a_text_in_a_format_that_is_not_read_is_a_gap(harvest):
    with answering(Reply(b"%!PS-Adobe-3.0\n" + bytes(99), kind="application/postscript")) as site:
        status = harvest(site.url)
    assert (status["stop_reason"], kinds(status)) == ("stalled", {"unread file": ("gap", 20)})


def test_pictures_are_only_named(crawler):
    with answering(Reply(b"\x89PNG\r\n\x1a\n" + bytes(99), kind="image/png")) as site:
        assert "untried" in crawler.harvest(site.url).stdout
    assert kinds(crawler.status()) == {"not text": ("untried", 20)}


@pytest.mark.parametrize(
    ("link", "reason", "kind"),
    [({}, "diminished", "no link"), ({"url": "/#/item/%d"}, "stalled", "unread link")],
)
def test_an_api_of_snippets_is_done_only_if_it_offers_no_more(harvest, link, reason, kind):
    def snippets(asked):
        if asked.path != "/api":
            return None
        page = json.loads(site.results(asked).body)
        for item in page["items"]:
            item["snippet"] = f"{item.pop('text')[:120]}…"
            item |= {name: value % item["id"] for name, value in link.items()}
        return Reply(json.dumps(page), kind="application/json")

    with Library(BOOKS, cap=1000) as site:
        site.intercept = snippets
        status = harvest(site.api, browser=False)
    assert (status["stop_reason"], kinds(status)) == (reason, {kind: ("gap", status["documents"])})
    assert "stored as snippets" in status["stop_detail"]


def test_a_page_of_cut_texts_with_no_links_claims_nothing(harvest):
    with Library(BOOKS, cap=1000) as site:
        site.hit = lambda n: f"<li><b>{site.books[n][0]}</b><p>{site.books[n][1][:90]} …</p></li>"
        status = harvest(site.url, browser=False)
    assert status["stop_reason"] == "stalled" and not status["coverage"]
    assert kinds(status)["no link"] == ("gap", status["documents"])


def test_a_scan_beside_a_text_and_a_page_that_fails_its_check_are_named(harvest):
    def with_files(asked):
        if asked.path.startswith("/file/"):
            text = None if "scan" in asked.path else "history of a place"
            return Reply(files.pdf(text), kind="application/pdf")
        if asked.path == "/book/1":
            links = "<a href=/file/text.pdf>Report</a> <a href=/file/scan.pdf>Annex</a>"
            title, text = site.books[1]
            return site.framed(title, f"<h1>{title}</h1><p>{text}</p>{links}")
        return Reply(status=403) if asked.path in failing else None

    with Library(BOOKS, cap=1000) as site:
        site.intercept, failing = with_files, set()
        assert kinds(harvest(site.url, ocr=False)) == {"further file": ("gap", 1)}
        failing.add("/book/2")
        status = harvest(site.url, new_round=True, ocr=False)
    assert kinds(status) == {"further file": ("gap", 1), "unconfirmed document": ("gap", 1)}
    assert status["stop_reason"] == "diminished"
