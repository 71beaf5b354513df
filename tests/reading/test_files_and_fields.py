import json

import pytest

from crawler.errors import Refused
from crawler.reading.documents import DocumentSelectors, read_document
from crawler.reading.documents.titles import is_title
from crawler.reading.file_types import size_limit
from tests.support import files

SITE = "https://library.example"
WORDS = "<w:p><w:r><w:t>Moss &amp; f</w:t></w:r><w:del><w:t>x</w:t></w:del><w:t>ern</w:t></w:p>"
PROSE = "Mosses are small plants that grow in damp and shady places. " * 40


def read(body, content_type="text/html", **selectors):
    body = body.encode() if isinstance(body, str) else body
    return read_document(body, content_type, f"{SITE}/record/1", DocumentSelectors(**selectors))


@pytest.mark.parametrize("content_type", ["text/html", "application/octet-stream", "image/png"])
@pytest.mark.parametrize(
    ("body", "text"),
    [
        (files.pdf("Moss", "Fern"), "Moss\n\nFern"),
        (files.docx(f"{WORDS}<w:tbl><w:p><w:t>Cell</w:t></w:p></w:tbl>"), "Moss & fern\nCell"),
        (
            files.odt("<text:h>A</text:h><text:p>b<text:s/><text:span>c</text:span>d</text:p>"),
            "A\nb cd",
        ),
        (files.pptx("Ninth", "Tenth"), "Ninth\nTenth"),
        (files.epub("Moss", "One", "Two"), "One\nTwo"),
        (files.xlsx("Moss", 1990), "Moss\t1990"),
        (rb"{\rtf1\ansi Caf\'e9 {\b moss}\par fern}", "Café moss\nfern"),
        (files.zipped({"data.csv": "1,2"}), None),
    ],
    ids=["pdf", "docx", "odt", "pptx", "epub", "xlsx", "rtf", "zip"],
)
def test_a_file_is_read_whatever_the_server_calls_it(body, text, content_type):
    assert read(body, content_type).text == text
    assert bool(size_limit(f"{SITE}/get", {"content-type": content_type}, body)) == bool(text)


@pytest.mark.parametrize(
    ("pages", "is_scan"),
    [([None], True), ([PROSE[:300], *[None] * 5], True), ([PROSE[:300], None], False)],
    ids=["pictures", "with a typed cover", "with a plate"],
)
def test_a_scan_is_said_to_be_one(pages, is_scan):
    assert read(files.pdf(*pages)).is_scan == is_scan


@pytest.mark.parametrize(
    "body", [files.docx("<w:p><w:drawing/></w:p>"), files.pptx(""), rb"{\rtf1 }"], ids=range(3)
)
def test_an_office_file_with_no_text_is_a_scan(body):
    assert read(body).is_scan and read(body).text is None


def test_moved_words_and_numbers_of_footnotes_are_left_out():
    moved = "<w:moveFrom><w:t>Moss</w:t></w:moveFrom><w:moveTo><w:t>Moss</w:t></w:moveTo>"
    assert read(files.docx(f"<w:p>{moved}</w:p>")).text == "Moss"
    note = "<text:note-citation>1</text:note-citation><text:p>Fern</text:p>"
    assert read(files.odt(f"<text:p>Moss{note}</text:p>")).text == "Moss\nFern"


def test_a_book_is_locked_if_a_chapter_is_encrypted():
    assert read(files.epub("Moss", "One", encrypted="book/font.otf")).text == "One"
    with pytest.raises(Refused, match="locked"):
        read(files.epub("Moss", "One", encrypted="book/c0.xhtml"))


@pytest.mark.parametrize(
    ("html", "paths"),
    [
        ("<meta name=citation_pdf_url content=/get/1><a href=/view/1>PDF</a>", ["/get/1"]),
        ("<aside><a href=/get?id=1>Download</a></aside>", ["/get?id=1"]),
        ("<a href=/files/7>report.docx</a><a href=/d.zip>Data</a>", ["/files/7", "/d.zip"]),
        ("<a href=/see/a.txt>a.txt</a><a href=/raw/a.txt title=Download></a>", ["/raw/a.txt"]),
        ("<a href=/v1/a.pdf>Old</a><a href=/v2/a.pdf#page=2>New</a>", ["/v1/a.pdf", "/v2/a.pdf"]),
        ("<iframe src='/viewer.html?file=%2Fa.pdf'></iframe><embed src=/b>", ["/a.pdf", "/b"]),
        ("<frameset><frame src=/text/1></frameset>", ["/text/1"]),
        ("<button onclick=\"location.href='/a.pdf'\">Open</button>", ["/a.pdf"]),
        ("<a href=\"javascript:show('/a.pdf')\">Open</a>", ["/a.pdf"]),
        ("<a href=https://store.example/a.pdf>Opinion</a>", ["https://store.example/a.pdf"]),
        (f"<p>{PROSE}</p><a href=https://other.example/a.pdf>PDF</a>", []),
        (f"<p>{PROSE} See <a href=/other.pdf>Smith</a>.</p>", []),
        ("<p><a href=https://other.example/a.pdf>https://other.example/a.pdf</a>", []),
        ("<p>As was first shown in <a href=https://other.example/a.pdf>Smith (PDF)</a>.", []),
        ("<h2>Related cases</h2><ul><li><a href=/other.pdf>Smith</a></ul>", []),
        ("<footer><a href=/terms.pdf>Terms</a></footer><a href=/c>Download citation</a>", []),
        ("<iframe src=https://ads.example/x></iframe><a href=/item/2>Next</a>", []),
        ("<div class=card-footer><a href=/a.pdf>Download</a></div>", ["/a.pdf"]),
        ("<article><footer><a href=/a.pdf>Download</a></footer></article>", ["/a.pdf"]),
        ("<div class=related><div class=card-footer><a href=/a.pdf>PDF</a></div></div>", []),
        ("<div class=site-footer><a href=/terms.pdf>Terms</a></div>", []),
        ("<h2>Latest version</h2><ul><li><a href=/a.pdf>Download</a></ul>", ["/a.pdf"]),
        ("<h2>Recent files</h2><ul><li><a href=/a.pdf>Download</a></ul>", []),
        ("<meta http-equiv=Refresh content='0; URL=/a.pdf'><p>Wait", ["/a.pdf"]),
        ("<a href=/get/1 type=application/pdf>Opinion</a>", ["/get/1"]),
    ],
    ids=range(25),
)
def test_the_files_that_are_a_pages_own(html, paths):
    assert [link.url.removeprefix(SITE) for link in read(html).files] == paths


def test_the_user_chooses_the_files_or_none():
    html = "<a href=/a.pdf>A</a><li class=own><a href=/b>B</a>"
    assert [link.url for link in read(html, attachments=".own").files] == [f"{SITE}/b"]
    assert not read(html, attachments=False).files


GRAPH = [
    {"@type": "WebSite", "name": "The Library", "description": "Books", "about": "All"},
    {"@type": "Person", "@id": "#ann", "name": "Ann"},
    {"@type": "Book", "author": [{"@id": "#ann"}, {"name": "Bo"}], "year": 1990},
]


@pytest.mark.parametrize(
    "html",
    [
        "<meta name=citation_author content=Ann><meta name=DC.Author content=Bo>"
        "<meta property=og:year content=1990><meta property=og:image content=/a.png>",
        f"<script type=application/ld+json>{json.dumps({'@graph': GRAPH})}</script>",
        "<div itemscope><p itemprop=author itemscope><span itemprop=name>Ann</span></p>"
        "<i itemprop=author>Bo</i><meta itemprop=year content=1990></div>",
        "<dl><dt>Author(s)<dd>Ann<dd>Bo<dt>Year:<dd>1990<dt>Downloads<dd>12</dl>",
        "<table><tr><th>Author:<td><a href=/a>Ann</a>, <a href=/b>Bo</a><th>Year<td>1990</table>",
        "<table><tr><td>Author<td>Ann<br>Bo<tr><td>Year<td>1990</table>",
        "<table><tr><td>dc.author<td>Ann<td>en<tr><td>dc.author<td>Bo<td>en<tr><td>dc.year<td>1990</table>",
        "<table><tr><th>Author<th>Year<tr><td>Ann<br>Bo<td>1990</table>",
        "<p><b>Author:</b> Ann<br><b>Author</b>: Bo, <b>Year:</b> 1990<br>And more</p>",
        "<div class=field-label>Author</div><ul><li>Ann<li>Bo</ul>"
        "<p><span class=label>Year</span><span>1990</span>",
        "<h1>Moss: a guide</h1><p>Small.<p>Author: Ann<br>Author: Bo<br>Year: 1990",
        "<div><h5>Author</h5><div>Ann</div><div>Bo</div></div><div><h5>Year</h5>1990</div>",
    ],
    ids=range(12),
)
def test_fields_with_no_settings(html):
    assert read(html).fields == {"author": ["Ann", "Bo"], "year": "1990"}


def test_bold_labels_need_no_colon_where_every_line_has_its_own():
    facts = "<div><b>Gremium</b> Stadtrat <br>\n<b>Sitzung</b> 12. März 2026</div>"
    dialogue = "<p><b>Ann</b> Well<br><b>Bo</b> No<br><b>Ann</b> Yes</p>"
    prose = "<p><b>Moss</b> is small.<br><b>Fern</b> is not.</p><p>See<br><b>Bo</b> too</p>"
    assert read(facts + dialogue + prose).fields == {
        "gremium": "Stadtrat",
        "sitzung": "12. März 2026",
    }


def test_a_value_is_picked_by_its_label():
    html = "<h1>Record</h1><dl><dt>Name<dd>Moss<dt>Date of issue:<dd>1990</dl>"
    found = read(html, title="::label(name)", fields={"year": "::label(Date of issue)"})
    assert (found.title, found.fields["year"]) == ("Moss", "1990")


def test_what_is_no_title():
    labels = ["txt", "Microsoft Word - draft.doc", "a_1.pdf", "Untitled", "Download PDF (2 MB)", ""]
    assert not any(map(is_title, labels))
    assert all(map(is_title, ["PDF in archives", "Open access", "Node.js", "Book of hours"]))


PUBLISHED = '<meta property="article:published_time" content=2020>'
STORY = f"<h1>Moss</h1><div class=story><p>{PROSE}<figure>A photo</figure><h2>End</h2></div>"


def test_an_article_loses_what_stands_round_it():
    teasers = "".join(f"<div class=card><p>{n} {PROSE[:90]}</div>" for n in range(5))
    html = f"{PUBLISHED}<div>{STORY}</div><section>{teasers}</section><dl><dt>Year<dd>1990</dl>"
    assert read(html).text.split("\n") == [PROSE.strip(), "End", "Year", "1990"]


@pytest.mark.parametrize(
    "html",
    [
        f"{STORY}<div><p>Fixed.</div>",
        f"<meta property=og:type content=article>{STORY}<div class=comment><p>Fixed.</div>",
        f"{PUBLISHED}<div class=post><p>{PROSE}</div><div class=post><p>Fixed.</div>",
        f"{PUBLISHED}<div itemtype=DiscussionForumPosting>{STORY}</div><div><p>Fixed.</div>",
        f"{PUBLISHED}<div><p>Fixed.</div><div><p>A short record.</div>",
    ],
    ids=range(5),
)
def test_no_reply_and_no_short_record_is_lost(html):
    assert "Fixed." in read(html).text


@pytest.mark.parametrize(
    ("site", "host", "is_own"),
    [
        ("search.dw.de", "files.dw.de", True),
        ("ora.ox.ac.uk", "files.ox.ac.uk", True),
        ("ora.ox.ac.uk", "files.cam.ac.uk", False),
        ("ann.github.io", "bob.github.io", False),
        ("www.gov.uk", "assets.service.gov.uk", True),
        ("10.0.0.1", "10.9.0.1", False),
        ("localhost", "localhost", True),
    ],
)
def test_a_file_on_a_host_beside_the_sites_is_its_own(site, host, is_own):
    body = f"<p>{PROSE}</p><div><a href=https://{host}/moss.pdf>Moss</a></div>".encode()
    found = read_document(body, "text/html", f"https://{site}/1", DocumentSelectors())
    assert bool(found.files) is is_own
