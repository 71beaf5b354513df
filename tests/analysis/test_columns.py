import json
import tracemalloc
from datetime import UTC, date, datetime

import pytest

from crawler.columns.types import TypeEvidence
from tests.analysis.shelf import document, store


@pytest.mark.parametrize(
    ("values", "kind", "first"),
    [
        ([7, "-12", "n/a"], "integer", 7),
        ([7, 1.5], "number", 7),
        (["42", "00042"], "text", "42"),
        (["+441353000000"], "text", "+441353000000"),
        (["1234567890123456"], "text", "1234567890123456"),
        ([2**63], "text", str(2**63)),
        (["12E3", "1"], "text", "12E3"),
        (["١٢"], "text", "١٢"),
        (["1,250", "2,500"], "text", "1,250"),
        (["1.125", "2"], "text", "1.125"),
        (["1.250", "2", "0"], "text", "1.250"),
        (["552 100 554", "923 609 016"], "text", "552 100 554"),
        (["552 100 554", "1 200"], "integer", 552100554),
        ([2**53 + 1, 0.5], "text", str(2**53 + 1)),
        ([2**53 + 1, 5], "integer", 2**53 + 1),
        (["1,250", "950"], "integer", 1250),
        (["1.250", "1.000.000"], "integer", 1250),
        (["1.250", "0.5"], "number", 1.25),
        (["1.250", "12,5"], "number", 1250),
        (["-1 250,75"], "number", -1250.75),
        (["1.5", "1,5"], "text", "1.5"),
        (["03/04/1998", "01/02/2001"], "text", "03/04/1998"),
        (["03/04/1998", "31/01/1998"], "date", date(1998, 4, 3)),
        (["03/04/1998", "01/31/1998"], "date", date(1998, 3, 4)),
        (["03/04/1998", "1998-01-31"], "text", "03/04/1998"),
        (["31/01/1998", "01/31/1998"], "text", "31/01/1998"),
        (["31/01/98"], "text", "31/01/98"),
        (["3 April 1998", "Jan 31, 1998", "1998-04-03"], "date", date(1998, 4, 3)),
        (["1998-02-30"], "text", "1998-02-30"),
        (["1998-04-03T12:00:00+02:00"], "time", datetime(1998, 4, 3, 10, tzinfo=UTC)),
        (["0001-01-01T00:00+02:00"], "text", "0001-01-01T00:00+02:00"),
        (["1998-04-03 12:00"], "local time", datetime(1998, 4, 3, 12)),
        ([True, "false"], "boolean", True),
        ([True, 1], "text", "true"),
        (["a", ["b", {"c": 1}]], "list", ["a"]),
        (["-"], "text", "-"),
    ],
)
def test_a_field_is_typed_only_where_all_its_values_are_certain(values, kind, first):
    evidence = TypeEvidence()
    for value in values:
        evidence.notice(value)
    assert (evidence.notation().type, evidence.notation().read(values[0])) == (kind, first)


def shelve_fields(db, name, records):
    store(db, name, documents=[document(n, "t", "x", fields=r) for n, r in enumerate(records)])


REGISTER = [
    {"id": "00042", "staff": "1,250", "debt": -2.5, "founded": "31/01/1998", "at": {"town": "Ely"}},
    {"id": "17", "staff": "950", "debt": 3, "founded": "03/04/1998", "tags": ["a"], "Staff": "=1"},
    {"id": "18", "staff": "–", "debt": None, "founded": "", "seen": "1998-04-03 12:00"},
]


@pytest.mark.slow
def test_pandas_and_duckdb_read_a_register_with_its_types(crawler_on_both):
    import duckdb
    import pandas

    crawler = crawler_on_both
    shelve_fields(crawler.db, "register", REGISTER)
    parquet, csv = crawler.folder / "a.parquet", crawler.folder / "a.csv"
    crawler.run("export", "--output", parquet)
    crawler.run("export", "--columns", "--output", csv)
    for table in (pandas.read_parquet(parquet), pandas.read_csv(csv)):
        assert (table["staff"].sum(), table["debt"].sum(), table["at.town"][0]) == (
            2200,
            0.5,
            "Ely",
        )
    assert list(pandas.read_parquet(parquet)["fields.id"]) == ["00042", "17", "18"]
    assert pandas.read_csv(csv)["fields.Staff"][1] == "'=1"
    for file in (parquet, csv):
        read = f"""SELECT "fields.id", staff, debt, founded, seen FROM '{file}'"""
        assert duckdb.sql(read).fetchall() == [
            ("00042", 1250, -2.5, date(1998, 1, 31), None),
            ("17", 950, 3, date(1998, 4, 3), None),
            ("18", None, None, None, datetime(1998, 4, 3, 12)),
        ]
    crawler.run("export", "--since", 3, "--output", crawler.folder / "none.parquet")
    empty = duckdb.sql(f"FROM '{crawler.folder}/none.parquet'")
    assert empty.types == duckdb.sql(f"FROM '{parquet}'").types and not empty.fetchall()


def test_fields_are_listed(crawler):
    shelve_fields(crawler.db, "register", REGISTER)
    listed = json.loads(crawler.run("fields", "register", "--json").stdout)
    founded = {"field": "founded", "type": "date", "filled": 2, "share": 2 / 3}
    assert founded | {"example": "31/01/1998"} in listed
    assert "at.town" in crawler.run("fields", "register").stdout


def test_one_sources_order_of_day_and_month_says_nothing_of_anothers(crawler):
    shelve_fields(crawler.db, "sure", [{"on": "31/01/1998", "n": 1}])
    shelve_fields(crawler.db, "unsure", [{"on": "03/04/1998", "n": "2.5"}])
    shelve_fields(crawler.db, "without", [{"n": None}])
    rows = map(json.loads, crawler.run("export", "--columns").stdout.splitlines())
    cells = [(row["on"], row["n"]) for row in rows]
    assert cells == [("31/01/1998", 1), ("03/04/1998", 2.5), (None, None)]
    assert (
        json.loads(crawler.run("export", "--columns", "--source", "sure").stdout)["on"]
        == "1998-01-31"
    )


@pytest.mark.slow
def test_parquet_is_written_in_groups(crawler, monkeypatch):
    from crawler.columns import parquet

    monkeypatch.setattr(parquet, "GROUP_BYTES", 200_000)
    shelve_fields(crawler.db, "long", [{"n": n, "note": "word " * 2000} for n in range(1000)])
    crawler.run("export", "--since", 999, "--output", "a.parquet")  # for the imports
    tracemalloc.start()
    crawler.run("export", "--output", "a.parquet")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert parquet.pq.read_table(crawler.folder / "a.parquet")["n"].to_pylist() == list(range(1000))
    assert peak < 4 << 20  # the rows hold 20 MB
