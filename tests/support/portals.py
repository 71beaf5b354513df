"""Small registers whose forms make demands. They refuse in words that the crawler does not know."""

from datetime import date, datetime, timedelta
from html import escape
from math import isqrt
from urllib.parse import parse_qsl

from tests.support.server import Reply

SURNAMES = ["Aalto", "Berg", "Dahl", "Ek", "Koski", "Lahti", "Niemi", "Oja", "Rinne"]
GIVEN = ["Aino", "Eero", "Helmi", "Ilmari", "Kaisa", "Lauri", "Maija", "Onni", "Veikko"]
TOWNS = {"east": ["Kotka", "Imatra"], "north": ["Oulu", "Kemi"], "west": ["Pori", "Vaasa", "Turku"]}


class Portal:
    controls, method, limit, script = "", "get", 15, ""

    def __init__(self, size):
        towns = [town for own in TOWNS.values() for town in own]
        self.rows = [
            {
                "ref": f"R-{1000 + n}",
                "last": "Salo" if n % 4 == 0 else SURNAMES[isqrt(n)],
                "first": GIVEN[n // 4 % len(GIVEN)],
                "town": towns[isqrt(n) % len(towns)],
                "day": date.today() - timedelta(100 + 5 * n),
            }
            for n in range(size)
        ]

    def __call__(self, asked):
        sent = asked.params | dict(parse_qsl(asked.body.decode()))
        if asked.path == "/":
            return self.form({})
        return self.search(sent) if asked.path == "/search" else self.other(asked.path, sent)

    def other(self, path, sent):
        return None

    def page(self, main):
        return Reply(f"<title>Rekisteri</title><h1>Rekisteri</h1><main>{main}</main>")

    def form(self, sent, message=""):
        button = '<input type="submit" name="search" value="Search">'
        form = f'<form action="/search" method="{self.method}">{self.fields(sent)}{button}</form>'
        return self.page(f"<p>{escape(message)}</p>{form}{self.script}")

    def fields(self, sent):
        return self.controls

    def search(self, sent):
        if isinstance(found := self.select(sent), str):
            return self.form(sent, found)
        if not found:
            return self.page("<p>Haulla ei tullut osumia.</p>")
        cells = ((row["ref"], self.name(row), row["town"]) for row in found[: self.limit])
        rows = "".join(f"<tr><td>{'</td><td>'.join(each)}</td></tr>" for each in cells)
        heads = "<tr><th>Reference</th><th>Name</th><th>Town</th></tr>"
        return self.page(f"<p>{len(found)} results</p><table>{heads}{rows}</table>")

    def name(self, row):
        return f"{row['first']} {row['last']}"


class Surnames(Portal):
    controls = 'Etunimi <input name="etu"> Sukunimi <input name="suku">'

    def select(self, sent):
        if not sent.get("suku"):
            return "Sukunimi puuttuu."
        typed = {"last": sent["suku"].lower(), "first": sent.get("etu", "").lower()}
        return [r for r in self.rows if all(r[k].lower().startswith(v) for k, v in typed.items())]


class SurnamesFirst(Surnames):
    def name(self, row):
        return f"{row['last']}, {row['first']}"


class Months(Portal):
    controls = 'Date from <input name="alku"> Date to <input name="loppu">'
    earliest, notice = date(1900, 1, 1), "Aineisto alkaa {:%d.%m.%Y}."

    def select(self, sent):
        try:
            low, high = (datetime.strptime(sent[n], "%d.%m.%Y").date() for n in ("alku", "loppu"))
        except (KeyError, ValueError):
            return "Anna molemmat päivät."
        if (high - low).days >= 31:
            return f"{(high - low).days} päivää on liikaa."
        if low < self.earliest:
            return self.notice.format(self.earliest)
        return [row for row in self.rows if low <= row["day"] <= high]


class Cases(Portal):
    controls, method = 'Asia <input name="asia" placeholder="esim. K 456/21">', "post"

    def __init__(self, numbers):
        super().__init__(len(numbers))
        self.cases, self.sealed = dict(zip(numbers, self.rows, strict=True)), ()

    def search(self, sent):
        number = sent.get("asia")
        if number in self.sealed:
            return self.page("<p>Asia on salainen.</p><hr>")
        if (row := self.cases.get(number)) is None:
            return self.form(sent, "Tätä asiaa ei ole.")
        values = {"Asia": number, "Kantaja": self.name(row), "Paikka": row["town"]}
        facts = "".join(f"<dt>{label}</dt><dd>{value}</dd>" for label, value in values.items())
        return self.page(f"<dl>{facts}</dl><p class=ref>{row['ref']}</p>")


def options(values, chosen=None):
    own = (f"<option {'selected' * (value == chosen)}>{value}</option>" for value in values)
    return '<option value="">Valitse</option>' + "".join(own)


class Towns(Portal):
    """Nothing but a source file fills the second select."""

    def fields(self, sent):
        return f'<select name="area">{options(TOWNS)}</select><select name="town"></select>'

    def select(self, sent):
        if sent.get("town") not in TOWNS.get(sent.get("area"), ()):
            return "Valitse alue ja kunta."
        return [row for row in self.rows if row["town"] == sent["town"]]


class TownsByScript(Towns):
    script = """<script>const { area, town } = document.forms[0];
        area.onchange = async () => town.innerHTML = await (await fetch("/" + area.value)).text()
        </script>"""

    def other(self, path, sent):
        return Reply(options(TOWNS[path[1:]])) if path[1:] in TOWNS else None


class TownsByPostback(Towns):
    """Like Web Forms, it takes only a town that it offered with the form's state."""

    method = "post"

    def fields(self, sent):
        area = sent.get("area", "")
        return (
            f'<input type="hidden" name="__VIEWSTATE" value="of-{area}">'
            f"""<select name="area" onchange="__doPostBack('area', '')">{options(TOWNS, area)}"""
            f'</select><select name="town">{options(TOWNS.get(area, ()))}</select>'
        )

    def search(self, sent):
        if sent.get("__EVENTTARGET") == "area":
            return self.form(sent)
        if sent.get("town") not in (None, *TOWNS.get(sent["__VIEWSTATE"][3:], ())):
            return Reply("Invalid postback", 400)
        return super().search(sent)
