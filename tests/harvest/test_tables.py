"""Registers whose tables are made by hand, and those that a map service holds."""

import json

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
