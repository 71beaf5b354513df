"""What each format can hold beside its plain paragraphs, and the limits on files within files."""

import re
import zipfile
from email.message import EmailMessage

import pytest
import trio

from crawler.errors import Refused
from crawler.harvest.ocr import read_by_ocr
from crawler.messages import Response
from crawler.reading.documents import DocumentSelectors, read_document
from crawler.reading.documents.files import (
    DOCUMENT_BYTES,
    MOST_DOCUMENTS,
    draw_scanned_page,
    read_file,
)
from crawler.reading.documents.right_to_left import Glyph, in_reading_order
from crawler.reading.file_types import size_limit
from crawler.sandbox.tesseract import Tesseract
from crawler.source import AWAITS_OCR, Attachment, FileState
from tests.support import files

PROSE = "Mosses are small plants that grow in damp and shady places. " * 3


def read(body):
    return read_document(body, "", "https://library.example/file", DocumentSelectors())


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (rb"moss {\pict\pngblip\bin4 }{}}}and {\pict\pngblip 89504e}fern", "moss and fern"),
        (rb"moss{\footnote a note}", "moss\na note"),
        (rb"{\shp{\*\shpinst{\shptxt a box\par}}{\shprslt a box\par}}", "a box"),
        (rb"\u-10179?\u-8704?", "😀"),
        (rb"in {\deleted ten}{\revised twenty} \deleted long \deleted0 days", "in twenty days"),
        (rb"{\strike struck} {\striked1 twice} C:\\deleted", r"struck twice C:\deleted"),
        (rb"\trowd\cellx9\cellx99\intbl moss\cell fern\cell\row", "moss\tfern"),
        (rb"a {\upr{??}{\*\ud{\uc0\u1044\u1072}}} b", "a Да b"),
        (rb"{\listtext 12.\tab}moss\par{\pntext 13.\tab}fern\par", "12. moss\n13. fern"),
        (rb"{\listtext\pard\plain\u-3913\'3f\tab}moss\par", "moss"),
    ],
    ids=[
        "pictures",
        "footnote",
        "box",
        "astral",
        "tracked",
        "struck",
        "table",
        "upr",
        "numbers",
        "bullet",
    ],
)
def test_rtf(markup, text):
    assert read(rb"{\rtf1\ansi " + markup + b"}").text == text


def test_word_and_powerpoint_from_before_2007():
    word = read(files.doc("Žaloba within ", "ten", "twenty days"))
    assert (word.text, word.media_type) == ("Žaloba within twenty days", "application/msword")
    assert read(files.ppt("Žaloba")).text == "Žaloba"
    assert read(files.compound({"Other": b"data"})).text is None


@pytest.mark.parametrize("tag", ["style", "audio src='a/b'", "iframe", "textarea", "script"])
def test_an_empty_tag_does_not_end_a_chapter(tag):
    assert read(files.epub("Moss", f"One <{tag}/> two")).text.split() == ["One", "two"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", "<p>Café</p>".encode()),
        ("a.dat", rb"{\rtf1\ansi Caf\'e9}"),
        ("a.docx", files.docx("<w:p><w:t>Café</w:t></w:p>")),
        ("a.txt", "Café".encode("utf-16")),
        (
            "a.mht",
            b"MIME-Version: 1.0\nContent-Type: text/html; charset=latin1\n"
            b"Content-Transfer-Encoding: quoted-printable\n\n<p>Caf=E9</p>",
        ),
    ],
    ids=["html", "rtf", "docx", "txt", "mht"],
)
def test_a_file_that_a_docx_inserts_is_read_in_its_place(name, content):
    body = '<w:p><w:t>A</w:t></w:p><w:altChunk xmlns:r="r" r:id="1"/><w:p><w:t>Z</w:t></w:p>'
    related = f'<Relationships><Relationship Id="1" Target="/word/{name}"/></Relationships>'
    parts = {"word/_rels/document.xml.rels": related, f"word/{name}": content}
    assert read(files.docx(body, parts)).text == "A\nCafé\nZ"


def test_what_is_filled_into_a_form_is_read():
    fields = "/FT /Tx /T (a) /TU (Applicant:) /V (Ann Lee)", "/FT /Tx /T (b)", "/FT /Btn /T (c)"
    notes = "".join(f"<< /Subtype /Widget /Rect [0 0 99 9] {field} >>" for field in fields)
    notes += "<< /Subtype /FreeText /Rect [0 0 99 9] /Contents (Granted) >>"
    form = files.pdf("Permit", notes=notes, catalog="/AcroForm << /Fields [] >>")
    assert read(form).text == "Permit\nApplicant: Ann Lee\nGranted"


@pytest.mark.parametrize(
    ("shown", "text"),
    [
        ("םלוע 25 םולש", "שלום 25 עולם"),
        ("ןאכ PDF 2 file םולש םולש", "שלום שלום PDF 2 file כאן"),
        ("We all say םלוע םולש here", "We all say שלום עולם here"),
        ("1990-תנשב", "בשנת-1990"),
    ],
    ids=range(4),
)
def test_a_line_is_read_by_the_places_of_its_letters(shown, text):
    glyphs = [Glyph(character, x) for x, character in enumerate(shown)]
    assert in_reading_order(glyphs) == text


def test_arabic_that_is_spelled_out_beside_its_glyphs_is_not_stored_backwards():
    """Chromium draws a line from the left, and gives the letter that each glyph stands for."""
    text, span = "مرحبا بالعالم في الصيف", "/Span << /ActualText <FEFF{:04X}> >> BDC (n) Tj EMC"
    glyphs = " ".join("( ) Tj" if each == " " else span.format(ord(each)) for each in text[::-1])
    assert read(files.pdf(("600 842", f"BT /F 9 Tf 9 800 Td {glyphs} ET".encode()))).text == text


def test_the_documents_in_a_zip_and_in_a_pdf_are_read():
    named = "<< /Type /Filespec /F (c.txt) /EF << /F 5 0 R >> >>"
    listed = f"/Names << /EmbeddedFiles << /Names [(c.txt) {named}] >> >>"
    pinned = f"<< /Subtype /FileAttachment /Rect [0 0 9 9] /FS {named} >>"
    for where in ({"catalog": listed}, {"notes": pinned}):
        holder = files.pdf("Moss", padding=b"Fern", **where)
        assert read(holder).text == "Moss\n\nc.txt\n\nFern"
    others = {"d.csv": "1,2", "__MACOSX/._a.pdf": "\0", "e.doc": files.doc("Ivy")}
    found = read(files.zipped({"a.pdf": holder} | others))
    assert found.text.split() == ["a.pdf", "Moss", "c.txt", "Fern", "e.doc", "Ivy"]
    assert not (found.unread or found.is_scan)


def test_what_an_archive_leaves_out_is_named():
    deep = files.zipped({"c.zip": files.zipped({"d.txt": "Deep"})})
    parts = {"a.pdf": b"%PDF-1.4 cut", "b.zip": deep, "e.ps": "%!PS", "f.txt": "Moss"}
    found = read(files.zipped(parts))
    assert found.text == "f.txt\n\nMoss"
    assert found.unread == (
        "a.pdf: it is damaged or locked; b.zip/c.zip/d.txt: it is packed more than 2 deep; "
        "e.ps: its format is not read"
    )
    many = read(files.zipped({f"{n}.txt": f"Moss {n}" for n in range(MOST_DOCUMENTS + 9)}))
    assert many.text.count("Moss") == MOST_DOCUMENTS and many.unread.endswith("and 4 more")


def test_a_bomb_is_not_unpacked():
    bomb = files.zipped({"a.txt": bytes(DOCUMENT_BYTES + 1)}, zipfile.ZIP_DEFLATED)
    assert read(bomb).unread == "a.txt: it unpacks to more than the limit of 64 MB"
    size = (DOCUMENT_BYTES + 1).to_bytes(4, "little")
    assert "damaged" in read(bomb.replace(size, b"\x09\0\0\0")).unread  # it lies about its size
    word = files.docx("")
    entry = word.index(b"PK\1\2")
    with pytest.raises(Refused, match="limit of 256 MB"):
        read(word[: entry + 24] + b"\0\0\0\x70" + word[entry + 28 :])


@pytest.mark.parametrize(
    ("names", "megabytes", "is_downloaded"),
    [
        (["papers/", "papers/a.pdf"], 50, True),
        (["a.pdf"], None, True),
        (["a.pdf"], 70, False),
        (["a.csv", "b.pdf"], 1, True),
        (["README.pdf", "a.csv"], 3, False),
        (["a.txt"], 3, False),
        (["a.csv"], None, False),
    ],
)
def test_a_large_archive_is_downloaded_only_for_documents(names, megabytes, is_downloaded):
    headers = {"content-length": str(megabytes << 20)} if megabytes else {}
    start = files.zipped(dict.fromkeys(names, ""))
    assert bool(size_limit("https://library.example/a.zip", headers, start)) == is_downloaded


def test_pages_that_are_pictures_await_ocr_unless_they_are_too_many():
    assert read(files.pdf(PROSE, PROSE, None)).unread == AWAITS_OCR
    assert read(files.zipped({"a.pdf": files.pdf(None)})).is_scan
    too_long = read(files.pdf(*[None] * 2000))
    assert too_long.is_scan and too_long.unread == "2,000 scanned pages are over the limit of 500"


def test_a_long_stamp_does_not_pass_for_the_text_of_a_scan():
    def page(words):
        return "600 842", f"{files.PICTURE} BT /F 5 Tf 9 800 Td ({words}) Tj ET".encode()

    assert read(files.pdf(page(f"{PROSE} 1"), page(f"{PROSE} 2"))).is_scan
    assert not read(files.pdf(page(PROSE), page(PROSE.upper()))).unread


@pytest.mark.parametrize(
    ("drawn", "is_scan"),
    [("{picture} {text}", True), ("{picture} 3 Tr {text}", False), ("{text} {picture}", False)],
    ids=["stamp", "invisible layer", "layer under the picture"],
)
def test_a_stamp_on_one_page_is_told_from_a_layer_of_text(drawn, is_scan):
    text = f"BT /F 5 Tf 9 800 Td ({PROSE}) Tj ET"
    page = "600 842", drawn.format(picture=files.PICTURE, text=text).encode()
    assert read(files.pdf(page)).unread == (AWAITS_OCR if is_scan else None)
    assert read(files.pdf(page, None)).is_scan == is_scan


FILED = "Electronically filed by the Superior Court of the County of Alameda on 01/02/2026. " * 2
MINUTE = "The council met on Monday about the rabbit."


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        (FILED, f"{MINUTE}\n{FILED.strip()}"),
        (MINUTE, MINUTE),
        (MINUTE.replace("rabbit", "rabbi"), MINUTE.replace("rabbit", "rabbi")),
    ],
    ids=["stamp", "layer", "layer that differs"],
)
def test_ocr_holds_the_typed_words_of_a_scan_once(typed, text, tesseract):
    size, picture = files.scanned(MINUTE)
    points = 450 / len(typed)
    body = files.pdf((size, picture + f" BT /F {points} Tf 9 9 Td ({typed}) Tj ET".encode()))
    sent = Response("https://library.example/file", 200, {}, body)
    file = Attachment(sent.url, "file", FileState.SCAN, "application/pdf")
    found = trio.run(read_by_ocr, file, sent, Tesseract(tesseract, "eng", False))
    assert (found.state, found.text, found.unread) == (FileState.READ, text, None)


@pytest.mark.parametrize(
    ("declared", "used"),
    [("iso-8859-1", "latin-1"), ("UTF-16", "utf-16"), ("iso-8859-1", "utf-8")],
)
def test_a_chapter_is_read_in_its_encoding(declared, used):
    chapter = f'<?xml version="1.0" encoding="{declared}"?><html><title/><p>Größe</p></html>'
    assert read(files.epub("Moss", chapter.encode(used))).text == "Größe"


def test_the_words_in_a_books_svg_are_read():
    lines = '<tspan y="1">Two</tspan><tspan y="9">lines</tspan>'
    page = f"<svg><metadata>image/svg</metadata><text>{lines}</text><text>Ivy</text></svg>"
    inline = "<![CDATA[1 < 2]]><svg:svg><svg:text>Fern</svg:text></svg:svg>"
    assert read(files.epub("Moss", inline, page.encode())).text == "1 < 2\nFern\nTwo lines\nIvy"


def test_a_book_of_pictures_says_so_and_an_illustrated_one_does_not():
    picture, drawn = "<img src='a.png'/>", "<svg><image href='a.png'/></svg>"
    found = read(files.epub("Moss", "Minutes", picture, drawn))
    assert found.unread == "it has pages that are pictures (2), which are not read"
    assert read(files.epub("Moss", f"Minutes {picture * 9}")).unread
    assert not read(files.epub("Moss", picture, PROSE + picture)).unread
    assert not read(files.epub("Moss", picture, PROSE * 40, picture, drawn)).unread


def run(text, place="baseline"):
    return f'<w:r><w:rPr><w:vertAlign w:val="{place}"/></w:rPr><w:t>{text}</w:t></w:r>'


def formula(markup):
    return "<oMath>" + re.sub(r"(?<=>)([^<>]+)|^(\d)", r"<r><t>\1\2</t></r>", markup) + "</oMath>"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<w:r><w:t>Moss</w:t><w:ptab/><w:t>fern</w:t></w:r>", "Moss\tfern"),
        (run(3) + formula("<f><num>1</num><den>2</den></f>") + run(4), "3 1/2 4"),
        (formula("3<f><fPr/><num>1</num><den>2+4</den></f>"), "3 1/(2+4)"),
        (formula("<sSup><e>10</e><sup>2</sup></sSup>5"), "10^2 5"),
        (formula("2<rad><deg/><e>9</e></rad><d><e>1</e><e>2</e></d>"), "2 √(9)(1|2)"),
        (formula("<m><mr><e>1</e><e>2</e></mr><mr><e>3</e></mr></m>"), "1 2 3"),
        (run(1) + run(0) + run(2, "superscript") + run(3, "superscript") + run(4), "10^23 4"),
        (run("H") + run(2, "subscript") + run("O, 1") + run("st", "superscript"), "H2O, 1st"),
    ],
    ids=["tab", "fraction", "mixed", "power", "root", "matrix", "raised", "in a word"],
)
def test_words_markup_joins_no_words_and_makes_no_numbers(markup, text):
    assert read(files.docx(f"<w:p>{markup}</w:p>")).text == text


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("JUDGMENT", files.pdf("Moss"), "Moss"),
        ("a.bin", files.docx("<w:p><w:t>Moss</w:t></w:p>"), "Moss"),
        ("Smith v. Jones", PROSE, PROSE.strip()),
        ("a.eml", "Subject: Moss\n\nFern", "Subject: Moss\nFern"),
        ("1", "Message-ID: <x@y>\r\nSubject: Moss\r\n\r\nFern", "Subject: Moss\nFern"),
        ("a.doc", "MIME-Version: 1.0\nContent-Type: text/html\n\n<p>Moss", "Moss"),
        ("a.md", "Court: High\nSubject: Moss", "Court: High\nSubject: Moss"),
        ("a.xml", f"<a><title>Moss</title><b>{PROSE}</b></a>", f"Moss\n{PROSE.strip()}"),
    ],
    ids=["pdf", "docx", "text", "eml", "mail", "mht", "no mail", "xml"],
)
def test_a_document_in_a_zip_is_known_by_its_first_bytes(name, content, text):
    found = read(files.zipped({name: content}))
    assert (found.text, found.unread) == (f"{name}\n\n{text}", None)


def test_a_zip_names_the_documents_that_it_cannot_read_and_nothing_else():
    other = files.compound({"Other": b"data"})
    data = {
        "a.xml": "<a><b>1</b></a>",
        "b.py": PROSE,
        "LICENSE": PROSE,
        "c": b"\x89PNG\0",
        "d/": "",
    }
    found = read(files.zipped(data | {"Thumbs.db": other, "e.msg": other, "f": b"\xffWPC\0"}))
    assert found.text is None
    assert found.unread == "e.msg: its format is not read; f: its format is not read"


def test_the_files_of_an_e_mail_are_read():
    message = EmailMessage()
    message.set_content("Moss")
    message.add_alternative("<p>Moss</p>", "html")
    message.add_attachment(files.pdf(PROSE, None), "application", "pdf", filename="b.pdf")
    found = read_file(body := files.zipped({"a.eml": message.as_bytes()}), None, "")
    assert found.text == f"a.eml\n\nMoss\n\nb.pdf\n\n{PROSE.strip()}"
    assert draw_scanned_page(body, None, "", *found.scanned_pages).startswith(b"P5")


def test_one_text_in_two_formats_is_held_once():
    word = files.docx("<w:p><w:t>Moss and fern</w:t></w:p>")
    both = {"a.docx": word, "a.pdf": files.pdf("Moss\nand fern"), "b.txt": "Moss and ivy"}
    assert (
        read(files.zipped(both)).text == "a.docx\n\nMoss and fern\n\na.pdf\n\nb.txt\n\nMoss and ivy"
    )
    scans = files.zipped(dict.fromkeys(["a.pdf", "b.pdf"], files.pdf(None)))
    assert len(read_file(scans, None, "").scanned_pages) == 2
