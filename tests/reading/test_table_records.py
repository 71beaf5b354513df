"""Tables as people make them: which rows are records, and what each holds."""

import random
from dataclasses import replace
from decimal import Decimal

import pytest

from crawler.messages import Response
from crawler.reading.list_layouts import learn_list
from crawler.reading.listing import LayoutSample
from crawler.reading.lists import ListLayout, read_list
from crawler.reading.table_sums import amount_in
from crawler.reading.urls import UrlKeyRules
from crawler.search.searching.hits import hit_of
from crawler.source import Content

HEAD = "<tr><th>Nr<th>Firma<th>Ort<th>Betrag"
A, B, C, D = ROWS = [
    "<tr><td>K-1<td>Moos AG<td>Ulm<td>1.200,50",
    "<tr><td>K-2<td>Moosbau<td>Kiel<td>30,00",
    "<tr><td>K-3<td>Moos KG<td>Bonn<td>400,00",
    "<tr><td>K-4<td>Moosweg<td>Jena<td>7,25",
]
KEYS = ["K-1", "K-2", "K-3", "K-4"]


def response(*tables):
    html = "".join(f"<table>{table}</table>" for table in tables)
    headers = {"content-type": "text/html; charset=utf-8"}
    return Response("https://amt.example/suche?q=moos", 200, headers, html.encode())


def learn(*tables, **pins):
    return learn_list([LayoutSample("moos", response(*tables))], None, pins)


def entries(*tables, layout=None):
    return read_list(response(*tables), layout or learn(*tables), "moos").entries


def column(name, *tables, layout=None):
    return [entry.fields.get(name) for entry in entries(*tables, layout=layout)]


def wide(text, attributes=""):
    return f"<tr {attributes}><td colspan=4>{text}"


PLAIN = HEAD + "".join(ROWS)
SPANNED = (
    "<tr><th>Firma<th>Nr<th>Ort<tr><td rowspan=3>Moos AG<td>K-1<td>Ulm<tr><td>K-2<td>Kiel"
    "<tr><td>K-3<td>Bonn<tr><td>Moosweg<td>K-4<td>Jena"
)
MOVED = "<tr><th>Ort<th>Nr<th>Firma<th>Frist<tr><td>Hof<td>K-5<td>Moosrain<td>Mai"


def test_a_spanned_cell_belongs_to_each_of_its_rows():
    assert column("Nr", SPANNED) == KEYS
    assert column("Firma", SPANNED) == ["Moos AG"] * 3 + ["Moosweg"]
    assert entries(SPANNED)[1].text == "Moos AG\nK-2\nKiel"


def test_links_are_found_beside_a_spanned_cell():
    table = SPANNED
    for key in KEYS:
        table = table.replace(key, f"<a href=/?id={key}>{key}</a>")
    table = table.replace("Kiel", "<a href=/kiel>Kiel</a>")
    assert [entry.url[-3:] for entry in entries(table)] == KEYS


def test_each_table_has_its_own_headings():
    layout = replace(learn(PLAIN), id="td:nth-child(1)", title="td:nth-child(2)")
    for tables in [(PLAIN, MOVED), (PLAIN + MOVED,), (MOVED,)]:
        last = entries(*tables, layout=layout)[-1]
        assert (last.id, last.title) == ("K-5", "Moosrain")
        assert last.fields == {
            "Nr": "K-5", "Firma": "Moosrain", "Ort": "Hof", "Frist": "Mai", "Betrag": "",
        }  # fmt: skip


@pytest.mark.parametrize(
    ("head", "name"),
    [
        ("<tr><th rowspan=2>Nr<th colspan=3>Wer<tr><th>Firma<th>Ort<th>Betrag", "Wer Ort"),
        ("<tr><th><th colspan=2>Wer<th><tr><th>Nr<th>Firma<th>Ort<th>Betrag", "Wer Ort"),
        (HEAD + "<tr><th>No<th>Firm<th>Town<th>Sum", "Ort Town"),
        ("<tr><td><b>Nr</b><td><b>Firma</b><td><b>Ort</b><td><b>Betrag</b>", "Ort"),
        (HEAD.replace("th", "td"), "Ort"),
        (f"<thead>{wide('Liste')}{HEAD}<tr><td><input><td><input><td><td><tbody>", "Ort"),
        ("", "column3"),
    ],
)
def test_headings_of_any_make_name_the_columns(head, name):
    assert column(name, head + "".join(ROWS)) == ["Ulm", "Kiel", "Bonn", "Jena"]


def test_a_page_without_the_headings_or_with_a_sorting_note_keeps_the_names():
    for table in (A + B, HEAD.replace("Ort", "Ort (aufsteigend)") + A + B):
        assert column("Ort", table, layout=learn(PLAIN)) == ["Ulm", "Kiel"]


def test_a_users_field_stands_beside_the_columns():
    layout = learn(PLAIN, fields={"town": "td:nth-child(3)"})
    assert column("town", PLAIN + MOVED, layout=layout)[-2:] == ["Jena", "Hof"]


@pytest.mark.parametrize(
    ("line", "name"),
    [
        (wide("Sitz: Weg {}"), "Sitz"),
        (wide("Weg {}"), "details"),
        ("<tr><td><td colspan=3>Weg {}", "details"),
        ("<tr><td>Sitz:<td colspan=3>Weg {}", "Sitz"),
        ("<tr><td><td>Weg {}<td><td>", "details"),
        (wide("Sitz: Weg {}") + wide("Zweck: Handel"), "Sitz"),
    ],
)
def test_an_entry_of_several_rows_is_one_record(line, name):
    rows = [row + line.format(n) for n, row in enumerate(ROWS)]
    table = HEAD + "".join(rows)
    assert column(name, table) == [f"Weg {n}" for n in range(4)]
    assert entries(HEAD + rows[2], layout=learn(table)) == entries(table)[2:3]


def test_only_some_entries_may_have_a_second_line():
    table = HEAD + A + wide("ruht") + B + C + D + wide("erloschen")
    assert column("details", table) == ["ruht", None, None, "erloschen"]


def test_a_title_above_the_headings_is_no_group_unless_they_recur():
    table = wide("Liste") + HEAD + A + wide("ruht") + B + C
    assert column("group", table) == [None] * 3 and column("details", table)[0] == "ruht"
    table = wide("<b>Nord</b>") + HEAD + A + B + wide("<b>Süd</b>") + HEAD + C
    assert column("group", table) == ["Nord", "Nord", "Süd"]


def test_each_row_of_an_entry_may_have_its_own_headings():
    rows = "".join(f"<tr><td>{key}<td>Moos<tr><td>Ulm<td>Bau" for key in KEYS)
    found = entries(f"<tr><th>Nr<th>Firma<tr><th>Ort<th>Zweck{rows}")
    assert [dict(entry.fields) for entry in found] == [
        {"Nr": key, "Firma": "Moos", "Ort": "Ulm", "Zweck": "Bau"} for key in KEYS
    ]


def test_some_entries_may_lack_the_row_that_has_its_own_headings():
    head = "<tr><th rowspan=2>Nr<th>Firma<th>Tag<tr><th>Ort<th>Betrag"
    long = "<tr><td rowspan=2>K-{}<td>Moos<td>1.2.2020<tr><td>Ulm<td>30 €".format
    short = "<tr><td>K-{}<td>Moos<td>1.2.2020".format
    table = head + short(1) + long(2) + long(3) + short(4)
    found = entries(table)
    first, second = {"Firma": "Moos", "Tag": "1.2.2020"}, {"Ort": "Ulm", "Betrag": "30 €"}
    assert [entry.fields for entry in found] == [
        {"Nr": key} | first | (second if key in ("K-2", "K-3") else {}) for key in KEYS
    ]
    samples = [LayoutSample("moos", response(t)) for t in (head + short(1) + short(4), table)]
    assert entries(head + short(1), layout=learn_list(samples, None, {})) == found[:1]


def test_records_that_share_a_cell_under_stacked_headings_stay_apart():
    table = (
        "<tr><th rowspan=2>Firma<th>Nr<th>Betrag<tr><th>intern<th>netto"
        "<tr><td rowspan=2>Moos AG<td>K-1<td>5<tr><td>K-2<td>7<tr><td>Moosbau<td>K-3<td>9"
    )
    assert column("Nr intern", table) == KEYS[:3]


def test_rows_under_one_key_add_their_values():
    rows = (f"<tr><td rowspan=2>{k}<td rowspan=2>Moos<td>Ulm<tr><td>Kiel" for k in KEYS)
    assert column("Ort", "<tr><th>Nr<th>Firma<th>Ort" + "".join(rows)) == ["Ulm\nKiel"] * 4


@pytest.mark.parametrize(
    "heading",
    [wide("{}"), "<tbody><tr><th colspan=4>{}", "<tr><td><b>{}</b><td><td><td>", "<tr><td>{}"],
)
def test_a_groups_heading_is_a_field_of_its_rows(heading):
    table = HEAD + heading.format("Nord") + A + B + heading.format("Süd") + C + D
    assert column("group", table) == ["Nord", "Nord", "Süd", "Süd"]
    later_page = HEAD + B + heading.format("Süd") + C
    assert column("group", later_page, layout=learn(table)) == [None, "Süd"]


@pytest.mark.parametrize(
    "heading",
    [
        "<tr><td colspan=3><b>{}</b><td><b>{}</b>",
        "<tr><th colspan=3>{}<th>{}",
        "<tr><th>{}<th><th><th>{}",
    ],
)
def test_a_groups_heading_may_add_it_up(heading):
    table = HEAD + heading.format("Nord", "1.230,50") + A + B + heading.format("Süd", "900") + C
    assert column("group", table) == ["Nord", "Nord", "Süd"]
    assert column("Betrag", table) == ["1.200,50", "30,00", "400,00"]
    later_page = HEAD + B + heading.format("Süd", "900") + C + D
    assert column("group", later_page, layout=learn(table)) == [None, "Süd", "Süd"]


@pytest.mark.parametrize("section", ["<thead>", "<tfoot>"])
def test_records_in_a_section_that_was_never_closed_are_read(section):
    assert column("Nr", section + PLAIN + "<tr><td><td>Moos<td><td>9.000,00") == [*KEYS, ""]


def test_groups_nest_and_their_entries_may_have_lines():
    land, town, line = wide("{}", "class=land"), wide("{}", "class=ort"), wide("Weg")
    table = HEAD + land.format("X") + town.format("x") + A + line + town.format("y") + B + line
    table += land.format("Z") + town.format("z") + C + line
    found = [[e.fields[name] for name in ("group", "group 2", "details")] for e in entries(table)]
    assert found == [["X", "x", "Weg"], ["X", "y", "Weg"], ["Z", "z", "Weg"]]


@pytest.mark.parametrize(
    "total",
    [
        "<tr><td>Yhteensä<td><td><td>{}",
        "<tr><td colspan=3>合計<td>{} €",
        "<tr><td><td><td>Razem 2024<td>{}",
        "<tr><td><td><td><td>{}",
        "<tr><th>Итого<td><td><th>{}",
        wide("Toplam: {}"),
    ],
)
def test_totals_and_subtotals_are_no_records(total):
    table = HEAD + A + B + total.format("1.230,50") + C + total.format("400,00")
    table += D + total.format("7,25") + total.format("1.637,75")
    assert [entry.text for entry in entries(table)] == [entry.text for entry in entries(PLAIN)]
    assert column("Nr", HEAD + B + total.format("30,00"), layout=learn(table)) == ["K-2"]


def test_a_subtotal_may_name_its_group_and_count_its_rows():
    total = "<tr><td>Summe {}<td>{} Akten<td><td>{}".format
    table = HEAD + A + B + total("Nord", 2, "1.230,50") + C + total("Süd", 1, "400,00") + D
    assert column("Nr", table) == KEYS
    later_page = HEAD + B + total("West", 9, "5.000,00") + C
    assert column("Nr", later_page, layout=learn(table)) == ["K-2", "K-3"]


@pytest.mark.parametrize(
    "total",
    ["<tfoot><tr><td>Alle<td><td><td>9.000,00", "<tr><td colspan=3>Alle Seiten<td>9.000,00"],
)
def test_a_total_may_count_other_pages(total):
    assert column("Nr", PLAIN + total) == KEYS


def test_a_pager_and_a_count_in_the_table_are_still_read():
    table = wide("Results 1 - 4 of 90") + HEAD + "".join(row + wide("Weg") for row in ROWS)
    table += wide("<a href='?q=moos&page=2'>Next</a>")
    listing = read_list(response(table), learn(table), "moos")
    assert [entry.text[-4:] for entry in listing.entries] == ["\nWeg"] * 4
    assert listing.total.count == 90 and listing.next.url.endswith("page=2")
    assert "group" not in listing.entries[0].fields


@pytest.mark.parametrize(
    "row",
    [
        "<tr><td>K-9<td>Moos<td><td>1.230,50",
        "<tr><td><b>K-9</b><td><b>Moos</b><td><td><b>1.230,50</b>",
        "<tr><td>K-9<td colspan=3>zurückgezogen",
        wide("K-9 wurde zurückgezogen"),
        "<tr><td><td>Moos<td>Ulm<td>5,00",
        "<tr><td>offen<td>Moos<td><td>1.230,50",
        "<tr><td>offen<td>Moos 7<td><td>1.230,50",
        "<tr><td>offen<td>Moos 2<td><td>5.000,00",
        "<tr><td><td>Moos<td><td>",
        "<tr><td>offen<td>Moos<td colspan=2>in Prüfung",
        "<tr><th>K-9<td>Moos<td>Ulm<td>5,00",
    ],
)
def test_an_odd_record_is_kept(row):
    for table in (HEAD + A + B + row + C, HEAD + A + B + row):
        assert len(entries(table, layout=learn(PLAIN))) == table.count("<tr") - 1


def test_no_record_is_dropped_whatever_it_lacks_or_adds_up_to():
    chance = random.Random(2)
    for _ in range(300):
        order = chance.sample(range(4), 4)
        rows = []
        for n in range(chance.randint(1, 6)):
            town, day = chance.choice(["", "Ulm"]), chance.choice(["", "1.2.2020"])
            values = [f"Moos {'abcdef'[n]}", town, day, chance.randint(0, 3)]
            rows.append("<tr>" + "".join(f"<td>{values[at]}" for at in order))
        table = "<tr><th>a<th>b<th>c<th>d" + "".join(rows)
        assert len(entries(table, layout=learn(table, hits="tr"))) == len(rows), table


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        *[("$1,234.50", "1234.5"), ("1 234,5 kr", "1234.5"), ("CHF 1'234.-", "1234")],
        *[("(12.00)", "-12"), ("₹12,34,567", "1234567"), ("١٢", "12")],
        *[("01.03.2021", None), ("N-12", None), ("TX000123", None)],
    ],
)
def test_amounts_are_read_in_any_notation(text, amount):
    assert amount_in(text) == (amount and Decimal(amount))


def test_a_layout_of_format_2_keeps_its_keys_and_reads_better():
    fields = {name: f"td:nth-child({n})" for n, name in enumerate(["Firma", "Nr", "Ort"], 1)}
    stored = ListLayout("body > table > tbody > tr", inline=True, fields=fields)
    found = entries(SPANNED, layout=stored)
    assert [entry.fields["Nr"] for entry in found] == KEYS
    single_row = replace(found[1], title="K-2", text="K-2\nKiel", single_rows=())
    assert hit_of(found[1], UrlKeyRules()).key == hit_of(single_row, UrlKeyRules()).key
    by_column = entries(SPANNED, layout=replace(stored, id="td:nth-child(2)"))
    assert [entry.id for entry in by_column] == ["K-1", "Kiel", "Bonn", "K-4"]


def test_a_row_that_links_a_file_has_its_classed_parts_as_fields():
    row = (
        "<tr><td><img><td><span><a href=/get/{0}.epub>epub</a></span>"
        "<div><span class=first>Moos {0}</span><span class=second>von Ida</span></div>"
    )
    first = entries("".join(map(row.format, "abcd")))[0]
    assert (first.title, first.fields) == ("Moos a", {"first": "Moos a", "second": "von Ida"})


@pytest.mark.parametrize(
    "script", ["location='{}'", "window.location.href = '{}';", "location.assign('{}')"]
)
def test_the_address_that_a_click_on_a_row_opens_is_its_link(script):
    rows = (
        row.replace("<tr>", f'<tr onclick="{script.format(f"/akte/{n}")}">')
        for n, row in enumerate(ROWS)
    )
    found = entries(HEAD + "".join(rows))
    assert [entry.url for entry in found] == [f"https://amt.example/akte/{n}" for n in range(4)]
    assert [(entry.title, entry.whole) for entry in found] == [(key, False) for key in KEYS]


def test_a_row_that_the_site_has_cut_is_a_snippet_under_the_key_of_its_words():
    texts = ["Neubau einer Halle mit Lager und…", "Neubau einer Halle mit Büro und…"]
    texts += ["Zaun, Tor, Weg ...", "Garage"]
    table = "<tr><th>Firma<th>Zweck<th>Ort" + "".join(f"<tr><td>Moos<td>{t}<td>Ulm" for t in texts)
    found = entries(table)
    hits = [hit_of(entry, UrlKeyRules()) for entry in found]
    assert [hit.content for hit in hits] == [Content.SNIPPET] * 2 + [Content.INLINE] * 2
    assert hits[0].key == hit_of(replace(found[0], whole=True, keyed_as=None), UrlKeyRules()).key
    assert hits[0].key != hits[1].key
