"""A refresh of a source whose last round has not finished."""

import signal

import pytest

from tests.support.command import wait_until
from tests.support.library import Library

pytestmark = pytest.mark.slow


@pytest.fixture
def site():
    with Library(120) as library:
        yield library


def test_the_harvest_is_finished_and_then_refreshed(crawler_on_both, site):
    crawler = crawler_on_both
    crawler.harvest(site.url, "--max-requests", 60)
    number = int(crawler.value("SELECT key FROM documents ORDER BY id").split("/")[-1])
    site.stock(site.books | {number: (site.books[number][0], f"{site.books[number][1]} erratum")})
    said = crawler.harvest(site.url, "--refresh", "--max-requests", 9999).stdout
    assert "documents were checked for changes" in said
    assert crawler.value("SELECT text FROM changes WHERE change = 'changed'").endswith("erratum")
    first, second = crawler.sql("SELECT stop_reason FROM rounds ORDER BY round")
    assert first == ("diminished",) and second[0]


def test_it_says_so_where_a_limit_leaves_no_room_for_the_refresh(crawler, site):
    crawler.harvest(site.url, "--max-requests", 60)
    said = crawler.harvest(site.url, "--refresh", "--max-requests", 80).stdout
    assert "no stored document was checked for changes" in said


@pytest.mark.parametrize(("way", "db"), [("url", "sqlite"), ("api", "postgresql")], indirect=["db"])
def test_checks_from_before_it_was_asked_for_do_not_count(crawler_on_both, way):
    crawler, edited = crawler_on_both, "SELECT count(*) FROM documents WHERE text LIKE '%{}%'"
    with Library(40) as site:

        def edit(word):
            site.stock({n: (title, f"{text} {word}") for n, (title, text) in site.books.items()})

        crawler.harvest(getattr(site, way), "--name", "books")
        edit("gamma")
        process = crawler.start("harvest", "books", "--refresh", "--rate", "30")
        wait_until(lambda: crawler.value(edited.format("gamma")))
        process.send_signal(signal.SIGINT)
        process.wait()
        assert crawler.status()["stop_reason"] is None
        edit("delta")
        said = crawler.harvest("books", "--refresh").stdout
    held = crawler.status()["documents"]
    assert f"{held} of its {held} documents were checked" in " ".join(said.split())
    assert crawler.value(edited.format("delta")) == held
    assert crawler.status()["round"] == (2 if way == "url" else 3)


def test_a_new_source_is_only_harvested(crawler, site):
    assert "checked for changes" not in crawler.harvest(site.api, "--refresh").stdout
    assert crawler.status()["round"] == 1
