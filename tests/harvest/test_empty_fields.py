import pytest

from tests.support.library import Library
from tests.support.records import rewrite_records
from tests.support.server import Reply

pytestmark = pytest.mark.slow
WITH_TOWN = "SELECT count(*) FROM documents WHERE fields ->> 'town' LIKE 'Town %'"


def serve_towns(site, town_of):
    def record(number, title, text, query):
        return {"id": number, "title": title, "text": text, "town": town_of(number)}

    rewrite_records(site, record)


def test_a_field_that_goes_empty_is_named_and_overwrites_nothing(crawler):
    with Library(50) as site:
        serve_towns(site, "Town {}".format)
        crawler.harvest(site.api, "--name", "books")
        held = crawler.value(WITH_TOWN)
        serve_towns(site, lambda number: None)
        assert "now empty: town" in crawler.harvest("books", "--refresh", expect=3).stdout
        assert crawler.value(WITH_TOWN) == held > 45
        assert crawler.value("SELECT count(*) FROM troubles WHERE kind = 'field'") == 1
        accepted = f'url = "{site.api}"\nname = "books"\noptional_fields = ["town"]'
        assert "empty" not in crawler.harvest(crawler.source_file(accepted), "--refresh").stdout
        assert crawler.value(WITH_TOWN) == 0


def test_one_record_may_lose_its_value(crawler):
    with Library(50) as site:
        serve_towns(site, "Town {}".format)
        crawler.harvest(site.api, "--name", "books")
        held = crawler.value(WITH_TOWN)
        serve_towns(site, lambda number: None if number == 2 else f"Town {number}")
        assert "empty" not in crawler.harvest("books", "--refresh").stdout
        assert crawler.value(WITH_TOWN) == held - 1


def test_a_page_whose_field_has_moved_keeps_its_stored_value(crawler):
    def page(asked):
        if asked.path.startswith("/book/"):
            title, text = site.books[number := int(asked.path[6:])]
            main = f'<h1>{title}</h1><p>{text}</p><b class="{place}">Town {number}</b>'
            return Reply(site.framed(title, main).body)
        return None

    with Library(50) as site:
        site.intercept, place = page, "town"
        settings = f'url = "{site.url}"\nname = "books"\n[document.fields]\ntown = "b.town"'
        crawler.harvest(crawler.source_file(settings))
        held, place = crawler.value(WITH_TOWN), "city"
        assert "now empty: town" in crawler.harvest("books", "--refresh", expect=3).stdout
    assert crawler.value(WITH_TOWN) == held > 45
