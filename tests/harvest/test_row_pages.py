"""Records whose pages open only from a list: by a button, a postback or a row's position."""

import json
from html import escape
from urllib.parse import urlencode

import pytest

from tests.search.kit import sent
from tests.support.server import Reply, Server

NAMES = "Marten Martin Marsh Sanders Santos Conway Connor Thelen Thewes Prosser Proctor Timms"


class Firms(Server):
    """Names match by any part. A row's link is its place in the last search."""

    size = 8

    def __init__(self):
        super().__init__()
        names = [f"{name} {trade}" for name in NAMES.split() for trade in ("Dach", "Waterbau")]
        self.firms = {100 + n: [name, "aktiv", f"Weg {n}"] for n, name in enumerate(names)}
        self.firms[200] = [names[0], "aktiv", "Gasse 1"]  # its row is just like the first
        self.found = []

    def answer(self, asked):
        values = sent(asked)
        if asked.path == "/":
            form = '<form action="/suche"><input name="q"><button>Suchen</button></form>'
            return self.page("Register", form)
        if asked.path == "/suche" and asked.method == "GET":
            return self.results(values.get("q", ""), int(values.get("seite", 1)))
        if number := self.opened(asked.path, values):
            name, state, street = self.firms[number]
            facts = {"Nummer": f"HR{number}", "Name": name, "Lage": state, "Sitz": street}
            rows = "".join(f"<tr><th>{k}</th><td>{v}</td></tr>" for k, v in facts.items())
            return self.page(name, f"<table>{rows}</table>")
        return None if asked.path == "/robots.txt" else self.page("Abgelaufen", "<p>Vorbei.</p>")

    def page(self, title, main):
        return Reply(f"<title>{title}</title><main><h1>{title}</h1>{main}</main>")

    def results(self, text, page):
        self.found = [n for n, firm in self.firms.items() if text.lower() in firm[0].lower()]
        if not (shown := self.found[(page - 1) * self.size : page * self.size]):
            return self.page("Suche", "<p>Keine Treffer.</p>")
        following = escape(urlencode({"q": text, "seite": page + 1}))
        pager = f'<a href="/suche?{following}">Weiter</a>' * (shown[-1] != self.found[-1])
        rows = "".join(f"<tr>{self.name(n)}<td>{self.firms[n][1]}</td></tr>" for n in shown)
        table = f"<table><tr><th>Firma</th><th>Stand</th></tr>{rows}</table>"
        return self.page(
            "Suche", f"<p>{len(self.found)} Treffer</p>{self.around(table, shown)}{pager}"
        )

    def around(self, table, shown):
        return table

    def name(self, number):
        return (
            f'<td><a href="/firma?pos={self.found.index(number)}">{self.firms[number][0]}</a></td>'
        )

    def opened(self, path, values):
        return dict(enumerate(self.found)).get(int(values.get("pos", -1)))


class Buttons(Firms):
    caption = "Anzeigen"

    def name(self, number):
        form = (
            '<form method="post" action="/{}"><input type="hidden" name="nr" value="{}">{}</form>'
        )
        buttons = [
            form.format("firma", number, f"<button>{self.caption}</button>"),
            form.format("ablage", number, "<button>Löschen</button>"),
        ]
        return f"<td>{self.firms[number][0]}{''.join(reversed(buttons))}</td>"

    def opened(self, path, values):
        return int(values.get("nr", 0))


class Postbacks(Firms):
    def around(self, table, shown):
        state = f'<input type="hidden" name="__VIEWSTATE" value="{"-".join(map(str, shown))}">'
        return f'<form method="post" action="/suche">{state}{table}</form>'

    def name(self, number):
        event = f"__doPostBack('liste','Select${self.found.index(number) % self.size}')"
        return f'<td><a href="javascript:{event}">{self.firms[number][0]}</a></td>'

    def opened(self, path, values):
        if row := values.get("__EVENTARGUMENT"):
            return int(values["__VIEWSTATE"].split("-")[int(row.partition("$")[2])])
        return None


def held(crawler):
    rows = crawler.sql("select key, fields from documents")
    return {key: json.loads(fields) for key, fields in rows}


def assert_holds_each_firm(crawler, site):
    stored = held(crawler).values()
    said = sorted((f["nummer"], f["Firma"], f["lage"], f["sitz"]) for f in stored)
    assert said == sorted((f"HR{number}", *firm) for number, firm in site.firms.items())


@pytest.mark.parametrize("kind", [Buttons, Postbacks])
def test_a_row_is_opened_by_the_button_that_shows_it(crawler, kind):
    with kind() as site:
        crawler.harvest(site.origin, "--target", "0.99")
        assert_holds_each_firm(crawler, site)
        assert not site.asked_for("/ablage")


def test_a_button_that_does_not_say_what_it_does_is_named_and_not_pressed(harvest):
    with Buttons() as site:
        site.caption = "Los"
        status = harvest(site.origin)
        assert not [asked for asked in site.asked if asked.method == "POST"]
        assert [(each["kind"], each["effect"]) for each in status["omissions"]] == [
            ("unopened hit", "untried")
        ]


def test_links_by_position_outlast_a_restart_a_reparse_and_a_refresh(harvest, crawler):
    with Firms() as site:
        harvest(site.origin, max_documents=3)
        site.found = []
        assert harvest(site.origin, max_documents=100)["stop_reason"] == "complete"
        assert_holds_each_firm(crawler, site)
        before = held(crawler)
        assert set(before) == {f"HR{number}" for number in site.firms}

        crawler.run("reparse", "127.0.0.1")
        assert held(crawler) == before

        site.firms = {99: ["Marek Dach", "aktiv", "Ring 2"]} | site.firms  # every row moves down
        site.firms[110][2] = "Ring 9"
        for state in ("erloschen", "aktiv"):
            site.firms[105][1] = state
            status = harvest(site.origin, new_round=True, max_documents=100)
            assert (status["stop_reason"], status["omissions"]) == ("complete", [])
            assert_holds_each_firm(crawler, site)
            assert held(crawler)["HR105"]["Stand"] == state
