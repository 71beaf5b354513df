"""How the markup of one page or record becomes its text and its fields."""

import json

import pytest

from crawler.harvest.state.fetch import joined_fields
from crawler.messages import Response
from crawler.reading.documents import DocumentSelectors, read_document
from crawler.reading.listing import LayoutSample
from crawler.reading.lists import ListLayout, read_list
from crawler.reading.record_layouts import learn_records
from crawler.reading.records import RecordLayout, read_records
from crawler.reading.table_records import TableHabits
from crawler.reading.urls import UrlKeyRules
from crawler.search.searching.hits import hit_of

URL = "https://library.example/record/7"
STYLE = "<style>p .c1, .c9 {text-decoration: line-through} .up {vertical-align: super}</style>"
DATE = 'datetime="2020-03-05T10:00Z"'


def read(html, head=""):
    body = f"<title>Moss</title>{head}<main>{html}</main>".encode()
    return read_document(body, "text/html; charset=utf-8", URL, DocumentSelectors())


def answer(records):
    return Response(URL, 200, {"content-type": "application/json"}, json.dumps(records).encode())


TEXTS = {
    "in <del>48</del><ins>93</ins> days": "in 48 93 days",
    "in <s>48</s>93 days": "in 48 93 days",
    "in 93<b><strike>48</strike></b>.": "in 93 48.",
    "<del>$48</del>$93": "$48 $93",
    "<del>12</del><ins>150</ins>": "12, 150",
    "it <del>shall</del><ins>may</ins>, or": "it shall may, or",
    'it <span style="text-decoration:line-through">shall</span>may': "it shall may",
    "<span class=a>48</span><span class=b>93</span>": "48 93",
    "<a href=/a>moss</a><a href=/b>fern</a>": "moss fern",
    "<span>Town</span><span>Ennis</span>": "Town Ennis",
    "74<sup>1</sup> men, 10<sup>-3</sup>, 101<sub>2</sub>": "74^1 men, 10^-3, 101_2",
    "in 74.<sup><a href=#n>1</a></sup> Then": "in 74.^1 Then",
    "74<a href=#n>1</a>": "74 1",
    "Smith<sup>1</sup>, <sup>1</sup>University": "Smith^1, 1 University",
    "<span>$48</span><span>$93</span> <i>4%</i><b>5%</b>": "$48 $93 4% 5%",
    "3<sup>1</sup>/<sub>2</sub>": "3 1/2",
    "<code><span class=m>10</span><span class=u>px</span></code>": "10px",
    "74<sup>[1]</sup>": "74[1]",
    "5 km<sup>2</sup> of H<sub>2</sub>O, 1<sup>st</sup>": "5 km2 of H2O, 1st",
    "<sup>14</sup>C and m²": "14C and m²",
    "<mark>20</mark>19 <b>mos</b>ses <b>2</b><b>0</b>": "2019 mosses 20",
    "<span class=cap>T</span><span>he</span> <span>12</span><span>.99</span>": "The 12.99",
    "<span lang=de>20</span><span lang=de>19</span>": "2019",
    f"Added <time {DATE}>14 seconds ago</time>.": "Added 2020-03-05T10:00Z.",
    f"<time {DATE}>3 gün önce</time>": "2020-03-05T10:00Z",
    f"Added <time {DATE}></time>": "Added 2020-03-05T10:00Z",
    f"On <time {DATE}>5 March</time>": "On 5 March",
    '<time datetime="PT2H">2 hours</time>': "2 hours",
    'By Ann <a title="03/05/2020 10:00">about 5 years</a> ago.': "By Ann 03/05/2020 10:00.",
    'vor <a title="05.03.2020">5 Jahren</a>': "05.03.2020",
    '<a title="See it at Mar 5, 2020">5 years ago</a>': "Mar 5, 2020",
    '<i title="March 5, 2020">5 years, 11 months</i>': "March 5, 2020",
    '<i title="Expires on 2030-01-01">5 years</i>': "5 years",
}


@pytest.mark.parametrize(("html", "text"), TEXTS.items())
def test_markup_invents_no_value(html, text):
    found = read(f"<p>{html}</p><dl><dt>Note</dt><dd>{html}</dd></dl>")
    assert found.text.split("\n")[0] == text
    assert (
        " ".join(found.fields["note"].split() if "/b>fern" not in html else found.fields["note"])
        == text
    )
    layout = RecordLayout("@", text="body", markup=True)
    (entry,) = read_records(answer([{"body": f"<p>{html}</p>"}]), layout, None).entries
    assert entry.text.split() == text.split()


def hits_in(html, layout):
    response = Response(URL, 200, {"content-type": "text/html"}, html.encode())
    return [hit_of(entry, UrlKeyRules()) for entry in read_list(response, layout, None).entries]


@pytest.mark.parametrize("key", [None, "td:nth-child(1)"])
def test_a_row_keeps_its_key_and_the_names_of_its_columns(key):
    table = "<table><tr><th>Plot<th>Area{}<tr><td>74{}<td>{}93</table>"
    layout = ListLayout("tr", id=key, inline=True, table=TableHabits(("Plot", "Area1")))
    (hit,) = hits_in(table.format("<sup>1</sup>", "<sup>1</sup>", "<s>48</s>"), layout)
    assert hit.fields == {"Plot": "74^1", "Area1": "48 93"}
    assert [hit.key] == [bare.key for bare in hits_in(table.format(1, 1, 48), layout)]


def test_a_card_keeps_all_the_values_of_a_name():
    card = "<li><dl><dt>Ref<dd>F1<dd>F2<dt>By<dd>Wang<dd>Wang<dt>Fee<dd>12<br>34</dl></li>"
    (hit,) = hits_in(card, ListLayout("li", inline=True, cards=True, id_label="Ref"))
    assert (hit.key, hit.fields) == ("F1", {"Ref": "F1\nF2", "By": "Wang\nWang", "Fee": "12 34"})


def test_a_page_does_not_repeat_its_hits_field_unless_the_user_named_it():
    of_hit = {"Case No.": "7", "Status": "Open", "Town": "Ennis", "year": "1990"}
    of_page = {"case_no": "7", "status": "Closed", "town": "Ennis", "year": "1991"}
    assert joined_fields(of_hit, of_page, ["town"]) == of_hit | {
        "status": "Closed",
        "town": "Ennis",
        "year": "1991",
    }


def test_the_pages_own_style_sheet_strikes_and_raises():
    html = "<p>it <span class=c1>shall</span>may, 74<span class=up>1</span></p>"
    assert read(html, STYLE).text == "it shall may, 74^1"


def test_a_field_has_the_year_that_only_its_markup_gives():
    fields = read(f"<dl><dt>Filed</dt><dd><time {DATE}>5 March</time></dd></dl>").fields
    assert fields == {"filed": "2020-03-05T10:00Z"}


WANG = '<meta name="citation_author" content="Wang, Y.">'
TITLE = '<meta name="citation_title" content="Moss">'
PERSON = "<span itemprop=author itemscope><span itemprop=name>Wang, Y.</span></span>"


@pytest.mark.parametrize(
    "html",
    [
        WANG * 2,
        (TITLE + WANG * 2) * 2,
        f"{WANG * 2}<dl><dt>Author<dd>Wang, Y.<dd>Wang, Y.</dl>",
        f"{WANG}<p><b>Author:</b> <span><a href=/1>Wang, Y.</a>; <a href=/1>Wang, Y.</a></span>",
        "<table><tr><th>Author<td>Wang, Y.<tr><th>Author<td>Wang, Y.</table>",
        f"<div itemscope>{PERSON * 2}</div>",
        '<script type=application/ld+json>{"author": ["Wang, Y.", {"name": "Wang, Y."}]}</script>',
    ],
)
def test_two_people_may_share_a_name(html):
    assert read(html).fields["author"] == ["Wang, Y.", "Wang, Y."]


def test_a_fact_that_is_stated_again_counts_once():
    tags = '<meta property="og:title" content="Moss">' * 2 + TITLE + WANG
    shown = "<dl><dt>Author<dd>Wang, Y.</dl><p><b>Author:</b> Wang, Y.</p>"
    assert read(shown * 2, tags).fields == {"title": "Moss", "author": "Wang, Y."}


def test_microdata_is_read_as_the_standard_says():
    html = """<div itemscope>
      <a itemprop=license href=/by>CC BY</a> <link itemprop=availability href=https://s.org/In>
      <audio itemprop=audio src=a.mp3></audio> <object itemprop=map data=/m.svg></object>
      <data itemprop="sku mpn" value=96>Ninety-six</data> <meter itemprop=rating value=4.5></meter>
      <time itemprop=issued datetime=2020-03-05>5 March</time> <time itemprop=year>1990</time>
      <a itemprop=author href=/ann>Ann</a> <p itemprop=size>12<br>34</p></div>"""
    assert read(html).fields == {
        "license": "https://library.example/by",
        "availability": "https://s.org/In",
        "audio": "https://library.example/record/a.mp3",
        "map": "https://library.example/m.svg",
        "sku": "96",
        "mpn": "96",
        "rating": "4.5",
        "issued": "2020-03-05",
        "year": "1990",
        "author": "Ann",
        "size": "12 34",
    }


BY_LANGUAGE = [
    lambda text: {"fr": "", "de": text, "en-GB": f"{text} too"},
    lambda text: {"none": [text], "en": [f"{text} too"]},
    lambda text: {
        "de": {"language": "de", "value": text},
        "en": {"lang": "en", "text": f"{text} too"},
    },
    lambda text: [{"language": "de", "value": text}, {"language": "en", "value": f"{text} too"}],
    lambda text: [{"@language": "de", "@value": text}, {"@value": f"{text} too"}],
]


@pytest.mark.parametrize("given", BY_LANGUAGE)
@pytest.mark.parametrize("name", ["title", "label", "dct:title"])
def test_titles_and_texts_by_language(given, name):
    records = [
        {"id": n, "name": f"slug-{n}", name: given(f"Moos {n}"), "content": given(f"Es wächst {n}")}
        for n in range(6)
    ]
    if name == "label":
        records = [{key: value for key, value in each.items() if key != "name"} for each in records]
    response = answer({"results": records})
    layout = learn_records([LayoutSample("moos", response)], None, {})
    entry = read_records(response, layout, None).entries[2]
    assert (entry.title, entry.text) == ("Moos 2", "Es wächst 2\nEs wächst 2 too")
    data = json.dumps({"name": given("Moos")})
    found = read(f'<script type="application/ld+json">{data}</script>')
    assert found.fields == {"name": ["Moos", "Moos too"]}


def test_a_stored_layout_gives_such_a_title_under_the_key_that_it_gave():
    record = {"title": [{"lang": "de", "value": "Moos"}], "note": "74<sup>1</sup> <b>Arten</b>"}
    (entry,) = read_records(answer([record]), RecordLayout("@", markup=True), None).entries
    hit = hit_of(entry, UrlKeyRules())
    assert (hit.title, hit.text) == ("Moos", "74^1 Arten")
    assert hit.key == "66f590fef4c1d2f36500c7ad"  # as the last release made it


DOCKET = (
    "<table><tr><th>Date<th>Entry<th>Filed by<th>Views"
    "<tr><td rowspan=2>01/02/2024<td>Complaint<td>Ann Archer<td>12"
    "<tr><td>Answer<td>Bo Baker<td>7</table>"
)
ROWS = [
    {"date": "01/02/2024", "entry": "Complaint", "filed_by": "Ann Archer"},
    {"date": "01/02/2024", "entry": "Answer", "filed_by": "Bo Baker"},
]


@pytest.mark.parametrize(
    ("html", "name"),
    [
        (f"<h2>Docket</h2>{DOCKET}", "docket"),
        (f"<div><h3>Docket (2)</h3></div><p>Newest last.</p><div>{DOCKET}</div>", "docket"),
        (DOCKET.replace("<tr>", "<caption>Verlauf</caption><tr>", 1), "verlauf"),
        (DOCKET.replace("<tr>", "<tr><th colspan=4>Docket<tr>", 1), "docket"),
        (f"<table><tr><td>Menu<td><b>Docket</b>{DOCKET}</table>", "docket"),
        (f"<h1>Moss</h1>{DOCKET}", "table"),
        (
            "<h2>Docket</h2><table><tr><td>Date<td>Entry<td>Filed by<tr><td>01/02/2024<td>Complaint"
            "<td>Ann Archer<tr><td>01/02/2024<td>Answer<td>Bo Baker</table>",
            "docket",
        ),
    ],
)
def test_a_table_within_the_record_is_a_list_under_its_heading(html, name):
    found = read(html)
    assert found.fields == {name: ROWS}
    assert "Bo Baker" in found.text


def test_a_docket_of_one_entry_is_a_list_too():
    html = "<h2>Docket</h2><table><tr><th>No.<th>Details<tr><td>1<td>Complaint</table>"
    assert read(html).fields["docket"] == [{"no": "1", "details": "Complaint"}]


@pytest.mark.parametrize(
    "table",
    [
        "<tr><th>Town<td>Ennis<tr><th>Year<td>1990",
        "<tr><th>Field<th>Value<tr><td>Town<td>Ennis<tr><td>Year<td>1990",
        "<tr><td><b>Town</b><td><b>Ennis</b><tr><td><b>Year</b><td><b>1990</b>",
    ],
)
def test_labels_and_values_are_no_list(table):
    assert read(f"<h2>Facts</h2><table>{table}</table>").fields == {"town": "Ennis", "year": "1990"}
