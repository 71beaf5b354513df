"""Registers whose tables are made by hand, and those that a map service holds."""

import json
import sqlite3
from contextlib import closing
from itertools import groupby

import pytest

from tests.support.server import Reply, Server

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("size", "as_geojson"), [(137, False), (137, True), (37, False)])
def test_an_arcgis_query_is_read_to_its_end(harvest, size, as_geojson):
    def answer(asked):
        if asked.path != "/0/query":
            return Reply(status=404)
        first = int(asked.params.get("resultOffset", 0))
        features = [
            {"properties" if as_geojson else "attributes": {"OBJECTID": n, "NAME": f"Well {n}"}}
            for n in range(size)[first : first + 50]
        ]
        flag = {"exceededTransferLimit": True} if first + 50 < size else {}
        around = {"properties": flag} if as_geojson else {"objectIdFieldName": "OBJECTID"} | flag
        return Reply(json.dumps(around | {"features": features}), kind="application/json")

    with Server(answer) as site:
        status = harvest(f"{site.origin}/0/query?where=1%3D1&outFields=*&f=json")
    assert (status["stop_reason"], status["documents"]) == ("diminished", size)


class Licences(Server):
    """Each holder's cell spans its licences. A sum ends the table."""

    HOLDERS = ("Marsh Timber", "Sanders Water", "Martin Works", "Thorne Marine", "Conway Stone")

    def __init__(self):
        super().__init__()
        self.licences = [(h, f"L-{at}{n}0") for at, h in enumerate(self.HOLDERS) for n in range(4)]

    def answer(self, asked):
        form = "<form action=/search><input name=q><button>Search</button></form>"
        if asked.path != "/search":
            return Reply(form, 200 if asked.path == "/" else 404)
        word, rows = asked.params.get("q", "").lower(), ""
        found = [pair for pair in self.licences if word in pair[0].lower()]
        for holder, group in groupby(found, lambda pair: pair[0]):
            cells = [f"<td>{number}<td>Leeds<td>100" for _, number in group]
            rows += f"<tr><td rowspan={len(cells)}>{holder}" + "<tr>".join(cells)
        table = f"<table><tr><th>Holder<th>Licence<th>Town<th>Fee{rows}<tr><td colspan=3>All"
        table += f"<td>{100 * len(found)}</table>"
        return Reply(f"{form}<p>{len(found)} results found</p>{table * bool(found)}")

    def stored_in(self, crawler):
        rows = (json.loads(fields) for (fields,) in crawler.sql("SELECT fields FROM documents"))
        return sorted((row["Holder"], row["Licence"]) for row in rows)


def test_rows_keyed_by_a_layout_of_format_2_are_not_doubled_when_another_comes_first(
    harvest, crawler
):
    with Licences() as site:
        harvest(site.origin, max_requests=1000)
        assert site.stored_in(crawler) == sorted(site.licences)
        with closing(sqlite3.connect(crawler.db)) as db, db:
            layout = json.loads(db.execute("SELECT layout FROM crawler_sources").fetchone()[0])
            del layout["learned"]["list_layout"]["table"]
            layout["learned"]["list_layout"]["id"] = None
            db.execute("UPDATE crawler_sources SET layout = ?", [json.dumps(layout)])
        site.licences = [(holder, f"M{number}") for holder, number in site.licences]
        harvest(site.origin, new_round=True)
        before = site.stored_in(crawler)
        assert set(site.licences) <= set(before)
        site.licences.reverse()
        harvest(site.origin, new_round=True)
        assert site.stored_in(crawler) == before
