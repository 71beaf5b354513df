import json

import pytest

from crawler.errors import SettingsError
from crawler.harvest.audit import wilson_range
from crawler.settings.known_documents import HeldKeys, entries_of, read_list
from tests.support.records import rewrite_records

KEYS = HeldKeys(lambda entry: entry in ("11", "12", "13"), str.isdecimal, "11")


@pytest.fixture
def read(tmp_path):
    def read_text(text, column=None):
        (tmp_path / "known.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return entries_of(read_list(tmp_path / "known.csv"), "known.csv", column, KEYS)

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        "99\n11\n12\n",
        "\ufeff99\r\n\r\n 11 \r\n12\r\n11",
        "id\r\n99\r\n11\r\n12\r\n".encode("utf-16"),
        'title,id\n"a, b",99\nc,11\n"d\ne",12\n',
        "Our catalogue;\n;\nTitel;Nummer\na,b;99\nc;11\n;\nd;12\n",
        "sep=;\nid;title\n99.0;a\n11.0;b\n12.0;c\nTotal;3\n",
        "2026\nid\n99\n11\nid\n12\n",
        "title\tid\na\t99\nb\t11\nc\t12\n",
        "# from the catalogue\n99,\n11,\n12,\n",
    ],
)
def test_a_list_as_people_save_it(read, text):
    assert read(text) == ["99", "11", "12"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a\nb\n", "Nothing in"),
        ("row,id\n11,12\n12,99\n13,11\n", "Columns 1 and 2"),
        ("11\n12\n1.23457E+11\n", "line 3: '1.23457E"),
        ("11\nn/a\n12\n", "line 2"),
    ],
)
def test_a_list_that_could_be_misread_is_refused(read, text, message):
    with pytest.raises(SettingsError, match=message):
        read(text)


@pytest.mark.parametrize("column", ["ID", "2"])
def test_a_column_can_be_named(read, column):
    assert read("row,id\n11,12\n12,99\n13,11\n", column) == ["12", "99", "11"]


def test_the_range_is_wilsons():
    assert wilson_range(90, 100) == pytest.approx((0.8256, 0.9448), abs=1e-4)


def test_known_urls_measure_the_coverage(crawler_on_both, library):
    crawler = crawler_on_both
    crawler.harvest(library.url, "--name", "books", "--max-documents", 30)
    urls = "".join(f"{n};{library.url}book/{n}?utm_source=mail#top\n" for n in library.books)
    known = crawler.source_file(f"No.;Address\n{urls}", "known.csv")
    result = json.loads(crawler.run("audit", "books", "--known", known, "--json").stdout)
    assert (result["known"], result["coverage"], len(result["missing"])) == (120, 0.25, 90)


@pytest.mark.slow
def test_a_list_is_matched_on_a_field(crawler, library):
    rewrite_records(
        library,
        lambda n, title, text, _: {
            "id": n,
            "title": title,
            "text": text,
            "town": "Ely",
            "firm": {"no": f"0{7000 + n}"},
        },
    )
    crawler.harvest(library.api, "--name", "books", "--max-documents", 30)
    rows = "".join(f"Ely,{7000 + n}\n" for n in library.books)
    known = crawler.source_file(f"Town,Registration\n{rows}", "known.csv")
    for flags in ((), ("--field", "firm.no")):
        result = json.loads(
            crawler.run("audit", "books", "--known", known, "--json", *flags).stdout
        )
        assert (result["field"], result["known"]) == ("firm.no", 120)
        assert result["found"] == crawler.status()["documents"]
    wrong = crawler.run("audit", "books", "--known", known, "--field", "no", expect=2)
    assert "crawler fields books" in wrong.stderr
