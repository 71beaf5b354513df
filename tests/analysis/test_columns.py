import csv
import json
import random
import tracemalloc
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from crawler.columns.survey import survey_documents
from crawler.messages import Response
from crawler.reading.data import parse_data
from tests.analysis.shelf import document, store
from tests.support.library import Library
from tests.support.server import Reply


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
        (["192.168.100.200", "10.100.200.250"], "text", "192.168.100.200"),
        (["1.500.000.000", "12.000"], "integer", 1500000000),
        ([2**53 + 1, 0.5], "text", str(2**53 + 1)),
        ([2**53 + 1, 5], "integer", 2**53 + 1),
        (["1,250", "950"], "integer", 1250),
        (["1.250", "1.000.000"], "integer", 1250),
        (["1.125", "0.5"], "number", 1.125),
        (["1.250", "0.5"], "text", "1.250"),
        (["823.910", "950"], "text", "823.910"),
        (["823.910", "823.914", "0.125"], "text", "823.910"),
        (["1.1", "1.10"], "text", "1.1"),
        (["1.10", "1.9"], "text", "1.10"),
        (["2101.00010", "2101.00011"], "text", "2101.00010"),
        (["99999999999999.99", "1.25"], "text", "99999999999999.99"),
        (["12.50", "1,250.00", "3", "7.25", "12.50"], "number", 12.5),
        (["12,50", "1.250,00"], "number", 12.5),
        (["1.0", "2.25"], "number", 1),
        ([1.0, 1, 2.5], "number", 1),
        (["12.00", "12"], "text", "12.00"),
        (["1 250", "1250"], "text", "1 250"),
        (["-0", "0"], "text", "-0"),
        (["true", "True"], "text", "true"),
        (["3 April 1998", "1998-04-03"], "text", "3 April 1998"),
        (["2024.1.5"], "text", "2024.1.5"),
        (["2024.01.05"], "date", date(2024, 1, 5)),
        (["31/01/2566"], "text", "31/01/2566"),
        (["31-1/1998"], "text", "31-1/1998"),
        (["1998-04-03 10:00-11:00"], "text", "1998-04-03 10:00-11:00"),
        (["1998-04-03T10:00:00.1234567"], "text", "1998-04-03T10:00:00.1234567"),
        (["1998-04-03T10:00:00.5000000"], "local time", datetime(1998, 4, 3, 10, 0, 0, 500000)),
        (["1998-04-03T12:00+02:00", "1998-04-03T10:00Z"], "text", "1998-04-03T12:00+02:00"),
        (["1.250", "12,5"], "number", 1250),
        (["-1 250,75"], "number", -1250.75),
        (["1.5", "1,5"], "text", "1.5"),
        (["03/04/1998", "01/02/2001"], "text", "03/04/1998"),
        (["03/04/1998", "31/01/1998"], "date", date(1998, 4, 3)),
        (["03/04/1998", "01/31/1998"], "date", date(1998, 3, 4)),
        (["03/04/1998", "1998-01-31"], "text", "03/04/1998"),
        (["31/01/1998", "01/31/1998"], "text", "31/01/1998"),
        (["31/01/98"], "text", "31/01/98"),
        (["3 April 1998", "Jan 31, 1998", "1998-04-04"], "date", date(1998, 4, 3)),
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
    survey = survey_documents(("s", "new", {"f": value}) for value in values)["s"]
    notation = survey.fields["f"].evidence.notation()
    assert (notation.type, notation.read(values[0])) == (kind, first)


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


def spelled_number(chance, style):
    whole = chance.choice([0, 1, 12, 823, 950, 1250, 2101, 10**14 - 1, 10**16 + 1])
    fraction = "".join(chance.choices("0019", k=chance.choice(style["places"])))
    sign, point = chance.choice(["", "", "-"]), style["point"]
    group = chance.choice(["", " ", "," if point == "." else "."])
    text = sign + f"{whole:,}".replace(",", group) + (fraction and point + fraction)
    return text, Decimal(f"{sign}{whole}.{fraction}")


def spelled_date(chance, style):
    day = date(1998, chance.choice([3, 4]), chance.choice([3, 4, 30]))
    return day.strftime(chance.choice(["%F", "%d %B %Y", "%b %d, %Y", style["order"]])), day


def spelled_time(chance, style):
    hours, nanoseconds = chance.choice([0, 2]), chance.choice([0, 0, 1000, 1001])
    text = f"1998-04-03T{10 + hours}:00:00.{nanoseconds:09}+0{hours}:00"
    microseconds, rest = divmod(nanoseconds, 1000)
    return text, None if rest else datetime(1998, 4, 3, 10, 0, 0, microseconds, UTC)


def spelled_boolean(chance, style):
    truth = chance.random() < 0.5
    return chance.choice([str, lambda b: str(b).lower()])(truth), truth


def test_random_values_stay_different_and_keep_their_meaning(crawler_on_both):
    from pyarrow import parquet

    crawler, chance, written = crawler_on_both, random.Random(20), {}
    for number in range(600):
        spell = chance.choice([spelled_number] * 4 + [spelled_date, spelled_time, spelled_boolean])
        style = {
            "places": chance.choice([[0], [2], [0, 2], [1, 2], [5], [0, 1, 3]]),
            "point": chance.choice(".,"),
            "order": chance.choice(["%d/%m/%Y", "%m/%d/%Y"]),
        }
        written[f"f{number}"] = [spell(chance, style) for _ in range(3)]
    shelve_fields(crawler.db, "s", [{k: v[n][0] for k, v in written.items()} for n in range(3)])
    crawler.run("export", "--output", "a.parquet")
    table = parquet.read_table(crawler.folder / "a.parquet").to_pydict()
    lines = list(csv.DictReader(crawler.run("export", "--columns", "--csv").stdout.splitlines()))
    listed = json.loads(crawler.run("fields", "s", "--json").stdout)
    types = {row["field"]: row["type"] for row in listed}
    from_csv = {
        "date": date.fromisoformat,
        "time": datetime.fromisoformat,
        "boolean": "True".__eq__,
    }
    for name, values in written.items():
        texts, meanings = map(list, zip(*values, strict=True))
        cells = [line[name].removeprefix("'") for line in lines]
        if types[name] == "text":
            assert table[name] == cells == texts
            continue
        exact = [Decimal(repr(cell)) if type(cell) is float else cell for cell in table[name]]
        assert exact == list(map(from_csv.get(types[name], Decimal), cells)) == meanings, texts
        assert len(set(exact)) == len(set(texts)), texts
    assert set(types.values()) == {"text", "integer", "number", "date", "time", "boolean"}


def test_a_long_integer_is_not_rounded_for_another_sources_fractions(crawler):
    shelve_fields(crawler.db, "long", [{"n": 2**53 + 1}])
    shelve_fields(crawler.db, "fractions", [{"n": 0.5}])
    rows = map(json.loads, crawler.run("export", "--columns").stdout.splitlines())
    assert [row["n"] for row in rows] == [str(2**53 + 1), "0.5"]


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


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("99999999999999.99", "99999999999999.99"),
        ("1234567890123456.78", "1234567890123456.78"),
        ("100000000000000.09", "100000000000000.09"),
        ("1e-999", "1e-999"),
        ("1e99999999999999999999", "1e99999999999999999999"),
        ("12.50", 12.5),
        ("1E3", 1000.0),
        ("0.10000000000000001", 0.1),
    ],
)
def test_a_json_number_is_text_only_where_a_float_would_lose_digits(written, read):
    assert parse_data(Response("", 200, {}, f"[{written}]".encode())) == [read]


@pytest.mark.slow
def test_no_digit_and_no_value_of_a_record_is_lost_on_its_way_to_an_export(crawler_on_both):
    def answer(asked):
        more = '"amount": 99999999999999.99, "a.b": "flat", "a": {"b": "nested"}, "title":'
        reply = site.results(asked)
        return Reply(reply.body.replace('"title":', more), kind="application/json")

    crawler = crawler_on_both
    with Library(12) as site:
        site.intercept = lambda asked: answer(asked) if asked.path == "/api" else None
        crawler.harvest(site.api, "--name", "books")
        crawler.harvest("books", "--refresh")
    row = json.loads(crawler.run("export", "--columns").stdout.splitlines()[0])
    assert row["fields"]["amount"] == row["amount"] == "99999999999999.99"
    assert (row["a.b"], row['"a.b"'], row["version"]) == ("nested", "flat", 1)
