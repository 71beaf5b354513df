"""A table of made-up firms, and a site that serves it behind a form."""

import random
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from html import escape
from urllib.parse import urlencode

from tests.support.server import Reply

SYLLABLES = [start + vowel for start in [*"bdfghklmnprstv", "br", "st", ""] for vowel in "aeiou"]
COLUMNS = {"Ref": "ref", "Firm": "name", "Town": "town", "Size": "size"}
TOWNS = [f"Town {letter}" for letter in "ABCDEFGHIJKL"]


def entries(count):
    chance = random.Random(5)

    def word():
        return "".join(chance.choices(SYLLABLES, k=chance.randint(3, 4))).title()

    return [
        {
            "ref": f"F{1000 + number}",
            "name": f"{word()} {word()}",
            "town": chance.choice(TOWNS),
            "size": int(chance.paretovariate(1) * 500),
            "day": date(2001, 1, 1) + timedelta(chance.randrange(5000)),
        }
        for number in range(count)
    ]


def starts(typed, value):
    return value.lower().startswith(typed.lower())


@dataclass
class Firms:
    controls: str = '<label>Last name <input name="last_name"></label>'
    rows: list = field(default_factory=lambda: entries(203))
    matches: object = starts
    shortest: int = 1
    limit: int = 20
    too_many: str | None = None  # what it says in place of an overflow's hits
    date_format: str = "%d.%m.%Y"

    def __call__(self, asked):
        said = self.results(asked.params) if asked.path == "/find" else ""
        form = f'<form action="/find">{self.controls}<button>Search</button></form>'
        page = f'<html lang="en"><title>Firms</title><main>{form}{said}</main>'
        return Reply(page, 200 if asked.path in ("/", "/find") else 404)

    def results(self, sent):
        if len(sent.get("last_name", "")) < self.shortest:
            return f"<p>Enter at least {self.shortest} characters.</p>"
        try:
            found = [row for row in self.rows if self.passes(row, sent)]
        except ValueError:
            return "<p>That is no date.</p>"
        if not found or (self.too_many and len(found) > self.limit):
            return f"<p>{self.too_many if found else 'No entries match your search.'}</p>"
        page = int(sent.get("page", 1))
        listed = sorted(found, key=lambda row: row["name"].lower())[: self.limit]
        cells = (
            "".join(f"<td>{row[key]}</td>" for key in COLUMNS.values())
            for row in listed[page * 10 - 10 : page * 10]
        )
        head = "".join(f"<th>{name}</th>" for name in COLUMNS)
        link = f'<a href="/find?{escape(urlencode(sent | {"page": page + 1}))}">Next</a>'
        table = f"<table><tr>{head}</tr>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
        return f"<p>{len(found)} entries found</p>{table}{link * (page * 10 < len(listed))}"

    def passes(self, row, sent):
        def day(name):
            return datetime.strptime(sent[name], self.date_format).date()

        return (
            ("last_name" not in sent or self.matches(sent["last_name"], row["name"]))
            and starts(sent.get("ref", ""), row["ref"])
            and sent.get("town", row["town"]) == row["town"]
            and sent.get("year", str(row["day"].year)) == str(row["day"].year)
            and ("d1" not in sent or day("d1") <= row["day"])
            and ("d2" not in sent or row["day"] <= day("d2"))
        )
