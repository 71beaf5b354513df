import pytest

from tests.support.library import Library, generate_books
from tests.support.records import rewrite_records
from tests.support.server import Reply

pytestmark = pytest.mark.slow
WITH_TOWN = "SELECT count(*) FROM documents WHERE fields ->> 'town' LIKE 'Town %'"


def serve_towns(site, town_of):
    def record(number, title, text, query):
        return {"id": number, "title": title, "text": text, "town": town_of(number)}

    rewrite_records(site, record)


@pytest.mark.parametrize("one_in", [1, 2])
def test_a_field_that_goes_empty_is_named_and_overwrites_nothing(crawler, one_in):
    with Library(50) as site:
        serve_towns(site, "Town {}".format)
        crawler.harvest(site.api, "--name", "books")
        held = crawler.value(WITH_TOWN)
        serve_towns(site, lambda number: f"Town {number}" if number % one_in else None)
        assert "now empty: town" in crawler.harvest("books", "--refresh", expect=3).stdout
        assert "--seed-word" not in crawler.status()["needs"]
        assert crawler.value(WITH_TOWN) == held > 45
        assert crawler.value("SELECT count(*) FROM troubles WHERE kind = 'field'") == 1
        accepted = f'url = "{site.api}"\nname = "books"\noptional_fields = ["town"]'
        assert "empty" not in crawler.harvest(crawler.source_file(accepted), "--refresh").stdout
        assert crawler.value(WITH_TOWN) <= (25 if one_in > 1 else 0)


def test_one_record_may_lose_its_value(crawler):
    with Library(50) as site:
        serve_towns(site, "Town {}".format)
        crawler.harvest(site.api, "--name", "books")
        held = crawler.value(WITH_TOWN)
        serve_towns(site, lambda number: None if number == 2 else f"Town {number}")
        assert "empty" not in crawler.harvest("books", "--refresh").stdout
        assert crawler.value(WITH_TOWN) == held - 1
        serve_towns(site, lambda number: None)
        crawler.harvest("books", "--refresh", expect=3)
        assert crawler.value(WITH_TOWN) == held - 1


def test_only_the_new_records_lack_it(crawler):
    with Library(50) as site:
        serve_towns(site, lambda number: f"Town {number}" if number in old else None)
        old = set(site.books)
        crawler.harvest(site.api, "--name", "books")
        site.stock(generate_books(90) | site.books)
        assert "now empty: town" in crawler.harvest("books", "--refresh").stdout


def test_a_page_whose_field_has_moved_keeps_its_stored_value(crawler):
    def page(asked):
        if asked.path.startswith("/book/"):
            title, text = site.books[number := int(asked.path[6:])]
            place = "city" if number in moved else "town"
            main = f'<h1>{title}</h1><p>{text}</p><b class="{place}">Town {number}</b>'
            return Reply(site.framed(title, main).body)
        return None

    with Library(50) as site:
        site.intercept, moved = page, set()
        settings = f'url = "{site.url}"\nname = "books"\n[document.fields]\ntown = "b.town"'
        crawler.harvest(crawler.source_file(settings))
        moved = {2}  # its own edit
        assert "empty" not in crawler.harvest("books", "--refresh").stdout
        assert crawler.value(WITH_TOWN) == crawler.status()["documents"] - 1
        held, moved = crawler.value(WITH_TOWN), set(range(0, 51, 2))
        assert "now empty: town" in crawler.harvest("books", "--refresh", expect=3).stdout
    assert crawler.value(WITH_TOWN) == held > 45
