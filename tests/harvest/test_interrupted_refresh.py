"""A refresh of a source whose harvest has not finished."""

import pytest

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


def test_a_new_source_is_only_harvested(crawler, site):
    assert "checked for changes" not in crawler.harvest(site.api, "--refresh").stdout
    assert crawler.status()["round"] == 1
