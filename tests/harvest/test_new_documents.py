"""A refresh finds the site's own way to the newest, and revisits what is likeliest to differ."""

import json
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta

import pytest

from tests.support.library import Library, generate_books

pytestmark = pytest.mark.slow

SELECT = (
    '<select name="o"><option value="a">Alpha<option value="b">Beta<option value="c">Gamma</select>'
)


class Sortable(Library):
    """Lists by title, unless `o=c` asks for the newest first. It gives no totals."""

    def __init__(self, control):
        super().__init__(40, cap=100)
        self.control = control

    def results(self, asked):
        plain, order = self.matches, asked.params.get("o", "a")
        key = (lambda n: -n) if order == "c" else self.books.get
        self.matches = lambda query: sorted(plain(query), key=key)
        reply, self.matches = super().results(asked), plain
        body = re.sub(r"<p>\d+ results</p>", "", reply.body).replace(
            "&amp;p=", f"&amp;o={order}&amp;p="
        )
        link = f'<p>Best match | <a href="/find?q={asked.params.get("q")}&o=c">Fresh</a></p><ul>'
        return replace(reply, body=body.replace("<ul>", link) if self.control == "link" else body)

    def framed(self, *parts, **named):
        reply = super().framed(*parts, **named)
        control = SELECT * (self.control == "select")
        return replace(reply, body=reply.body.replace("<button>", f"{control}<button>"))

    def book(self, number, asked):
        title, text = self.books[number]
        day = date(2024, 1, 1) + timedelta(number)
        return self.framed(title, f"<h1>{title}</h1><dl><dt>Issued<dd>{day}</dl><p>{text}</p>")


@pytest.mark.parametrize(("control", "added"), [("select", 6), ("link", 0)])
def test_a_control_that_shows_the_newest_first_is_found_by_trial(harvest, crawler, control, added):
    with Sortable(control) as site:
        assert harvest(site.url)["new_documents"] is None
        if control == "link":  # as format 2 has it
            with closing(sqlite3.connect(crawler.db)) as database, database:
                layout = json.loads(
                    database.execute("SELECT layout FROM crawler_sources").fetchone()[0]
                )
                del layout["learned"]["orders"]
                database.execute("UPDATE crawler_sources SET layout = ?", [json.dumps(layout)])
        site.stock(site.books | generate_books(added, seed=4, first=41))
        status = harvest(site.url, new_round=True, max_revisits=0)
    assert status["findings"]["new documents stand"] == "first, with `o=c`"
    assert (status["stop_reason"], status["new_documents"]) == ("diminished", added)
    assert status["new_share"] > 0.95 and status["round_sessions"] < 25
    assert "refresh" in crawler.run("status", status["name"]).stdout


def test_a_changed_hit_is_revisited_first_and_then_what_has_changed_before(harvest):
    def revisited(most):
        site.asked.clear()
        harvest(site.url, new_round=True, max_revisits=most)
        return [asked.path for asked in site.asked if "if-none-match" in asked.headers]

    with Library(30) as site:
        site.stock({n: (title, f"{text} library") for n, (title, text) in site.books.items()})
        harvest(site.url)
        site.stock(site.books | {3: ("Renamed", site.books[3][1])})
        assert revisited(1) == ["/book/3"]
        assert revisited(1) != ["/book/3"]
        assert "/book/3" in revisited(4)
