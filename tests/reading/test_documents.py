import pickle
from io import BytesIO

import pytest
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from crawler.errors import Refused, SettingsError
from crawler.reading.documents import DocumentSelectors, read_document

URL = "https://library.example/record/1"
MENU = "<a href=/a>Home</a> | <a href=/b>Visit</a> | <a href=/c>Help</a>"
PROSE = "Mosses are small plants that grow in damp and shady places. " * 30


def read(body, content_type="text/html", **selectors):
    body = body.encode() if isinstance(body, str) else body
    return read_document(body, content_type, URL, DocumentSelectors(**selectors))


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (f"<header>Library</header><main>Moss</main><footer>{PROSE[:200]}</footer>", "Moss"),
        (f"<div id=header>Library</div><nav>{MENU}</nav><p>Moss<div class=footer>©</div>", "Moss"),
        (f"<table><tr><td>{MENU}<td>Moss</table><p>{MENU}", "Moss"),
        ("<div class='page has-sidebar'><p>Moss</p><div class=sidebar>Ads</div></div>", "Moss"),
        (
            "<article><header>Moss</header>grows<footer>by Ann</footer></article>",
            "Moss\ngrows\nby Ann",
        ),
        ("<main><section id=navigation>By stars</section></main>", "By stars"),
        (
            "<main>Moss<div hidden>Abstract</div><div class=share>Share</div></main>",
            "Moss\nAbstract",
        ),
        (
            "<main>See<ul><li><a href=/1>Fern</a><li><a href=/2>Ivy</a></ul></main>",
            "See\nFern\nIvy",
        ),
        ("<p>Author<p><a href=/ann>Ann</a><p>1990", "Author\nAnn\n1990"),
        ("<p><a href=/1>Fern</a>", "Fern"),
        (f"<div id=content>Teaser</div><p>{PROSE}", f"Teaser\n{PROSE.strip()}"),
        (f"<div class=menu-wrapper><p>{PROSE}</div>", PROSE.strip()),
        ("", ""),
    ],
    ids=range(13),
)
def test_main_text(html, text):
    assert read(html).text == text


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title>Moss - The Old Herbarium</title><h1>Moss</h1>", "Moss"),
        ("<title>Herbarium: Moss</title><h1><a href=/ >Herbarium</a></h1><h2>Moss</h2>", "Moss"),
        ("<title>Moss - Herbarium</title><header><h1>Herbarium</h1></header><h2>Moss</h2>", "Moss"),
        ("<title>A | B | Herbarium</title><h1>A | B</h1>", "A | B"),
        ("<title>Moss | Herbarium</title>", "Moss"),
        ("<title>Moss - a guide - Library</title>", "Moss - a guide"),
        ("<title>Herb: Moss</title><meta property=og:site_name content=Herb>", "Moss"),
        ("<title>Moss - a guide</title>", "Moss - a guide"),
        ("<title>Record</title><meta name=citation_title content=Moss>", "Moss"),
        ("<h1>Moss</h1>", "Moss"),
    ],
)
def test_title_without_the_sites_name(html, title):
    assert read(html).title == title


def test_selectors_override_detection():
    document = read(
        "<link rel=canonical href=/r/1><meta name=year content=1990><h1>No</h1>"
        "<b>Moss</b><p>one<p>two</p><i>Ann</i><i>Bo</i>",
        title="b",
        text="p",
        fields={"year": "meta[name=year]", "authors": "i", "absent": "u"},
    )
    assert (document.title, document.text) == ("Moss", "one\ntwo")
    assert document.fields == {"year": "1990", "authors": ["Ann", "Bo"]}
    assert document.canonical == "https://library.example/r/1"
    assert pickle.loads(pickle.dumps(document)) == document


def test_a_bad_selector_is_a_settings_error():
    with pytest.raises(SettingsError):
        read("<p>", text="p[")


def test_walls_are_marked():
    assert read("<p>Verify you are human").is_challenge
    assert read("<p>Please log in.").asks_to_sign_in


@pytest.mark.parametrize(
    ("body", "content_type", "title", "text"),
    [
        (b"caf\xe9 <b>\0\r\nx", "text/plain; charset=latin-1", "", "café <b>\nx"),
        ('{"title": "A\\u0000", "b": [1, {"c": "d\\ud800"}]}', "application/json", "A", "A\nd"),
        ("<r xmlns='x:y'><title>A</title><p>b</p><!-- c --></r>", "application/xml", "A", "A\nb"),
        ("<!DOCTYPE html><title>A</title>b", "", "A", "b"),
        (b"\x89PNG\0", "image/png", "", None),
        (b"PK\0", "", "", None),
    ],
)
def test_other_types(body, content_type, title, text):
    document = read(body, content_type)
    assert (document.title, document.text) == (title, text)


def test_xml_entities_read_no_files(tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("hunter2")
    xml = f'<!DOCTYPE r [<!ENTITY e SYSTEM "{secret.as_uri()}">]><r>a &e;</r>'
    assert "hunter2" not in read(xml, "text/xml").text


def pdf(password=None):
    writer = PdfWriter()
    sheet = writer.add_blank_page(200, 200)
    font = DictionaryObject({NameObject("/BaseFont"): NameObject("/Helvetica")})
    fonts = DictionaryObject({NameObject("/F"): font})
    sheet[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    content = ContentStream(None, writer)
    content.set_data(b"BT /F 12 Tf 10 100 Td (Moss grows) Tj ET")
    sheet.replace_contents(content)
    writer.add_metadata({"/Title": "Moss"})
    if password:
        writer.encrypt(password)
    writer.write(file := BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("content_type", ["application/pdf", "application/octet-stream"])
def test_pdf(content_type):
    found = read(pdf(), content_type)
    assert (found.title, found.text, found.media_type) == ("Moss", "Moss grows", "application/pdf")


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (pdf()[:200], "application/pdf"),
        (pdf("secret"), "application/pdf"),
        ("<a><b>", "text/xml"),
        ("[" * 100_000, "application/json"),
    ],
    ids=["cut", "locked", "xml", "json"],
)
def test_unreadable_documents_are_refused(body, content_type):
    with pytest.raises(Refused, match=URL):
        read(body, content_type)


def test_an_attribute_may_be_selected():
    html = "<h1 data-name=Moss>x</h1><a class=f href=/a.pdf>A</a><a class=f href=/b.pdf>B</a>"
    document = read(html, title="h1::attr(data-name)", fields={"files": "a.f::attr(href)"})
    assert (document.title, document.fields) == ("Moss", {"files": ["/a.pdf", "/b.pdf"]})


@pytest.mark.parametrize(
    ("text", "link"),
    [("Moss grows on the north side.", f"<script>{'x' * 500}</script>Ad"), (PROSE, PROSE)],
)
def test_text_in_a_wrapper_named_for_its_sidebar(text, link):
    wrapper = f"<div class=sidebar-right><p>{text}</p>{f'<a href=/a>{link}</a>' * 5}</div>"
    assert text.strip() in read(f"<main><h1>Moss</h1>{wrapper}</main>").text.splitlines()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1251"])
@pytest.mark.parametrize("control", ["\x0b", "\0", "&#26;", "&#x1F;", "&#xFFFF;"])
def test_a_character_that_xml_forbids_loses_nothing(encoding, control):
    xml = f'<?xml version="1.0" encoding="{encoding}"?><a><b>мох{control}&#65;</b><b>end</b></a>'
    assert read(xml.encode(encoding), "text/xml").text == "мох A\nend"
    with pytest.raises(Refused):
        read(xml[:-4].encode(encoding), "text/xml")


@pytest.mark.parametrize("before", ["", "<p>An element that ends the head</p>"])
def test_tags_are_read_in_the_head_and_where_they_have_strayed(before):
    tags = (
        "<meta name=citation_title content=Moss><meta name=citation_pdf_url content=/moss.pdf>"
        "<link rel=canonical href=/moss>"
    )
    page = read(f"<meta name=author content=Ann>{before}{tags}<p>{PROSE}")
    assert (page.title, page.fields["author"]) == ("Moss", "Ann")
    assert page.canonical == "https://library.example/moss"
    assert [file.name for file in page.files] == ["moss.pdf"]


def test_a_style_inside_a_link_does_not_count_against_the_prose_beside_it():
    icon = f"<a href=/a><svg><style>{'a{}' * 1000}</style></svg></a>"
    assert PROSE.strip() in read(f"<main>Moss<div class=share>{icon}{PROSE}</div></main>").text


def test_a_dropped_part_gives_no_text_field_or_file():
    shop = "<div class=ad><p class=ad><b>Cart:</b> empty <a href=/terms.pdf>Download</a></div>"
    page = f"<main><h1>Moss</h1>{shop}<p><b>Year:</b> 1990</main>"
    for chosen in ({}, {"text": "main"}):
        found = read(page, drop=".ad, body", **chosen)
        assert (found.text, found.fields) == ("Moss\nYear: 1990", {"year": "1990"})
        assert found.files == found.unmatched == ()
    assert read(page, drop=".typo").unmatched == (".typo",)
