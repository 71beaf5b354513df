"""Documents whose text is in files, and what is kept of the site's responses."""

import gzip
import json
import random
import re
import zipfile
from html import escape
from urllib.parse import unquote

import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.support import files
from tests.support.library import Library
from tests.support.server import Reply

pytestmark = pytest.mark.slow
BOOKS = 14
NOTICE = "Every record here is checked by our own staff."
COOKIE, KEY = "9f8a7b6c5d4e3f2a1b0c9d8e", "k3y-1a2b3c4d5e6f7a8b"


class Repository(Library):
    """Each page is the cover of a PDF. `sent` has what some of the files answer in its place."""

    def __init__(self):
        super().__init__({n: (f"Volume {n}", f"history of place{n}") for n in range(1, BOOKS + 1)})
        self.sent, self.extra = {}, {}

    def answer(self, asked):
        if not (file := re.fullmatch(r"/file/(\w+)\.\w+", asked.path)):
            return super().answer(asked)
        if file[1] in self.sent:
            return self.sent[file[1]]
        if asked.headers.get("if-none-match"):
            return Reply(status=304)
        body = files.pdf(self.books[int(file[1])][1], title="Microsoft Word - a.doc")
        return Reply(body, headers={"ETag": '"1"'}, kind="text/html")

    def book(self, number, asked):
        if asked.headers.get("if-none-match"):
            return Reply(status=304)
        page = self.framed(
            self.books[number][0],
            f"<h1>{self.books[number][0]}</h1><dl><dt>Author<dd>Writer{number}</dl>"
            f"<p>{NOTICE}<p data-mark=QA{number} data-session={COOKIE} data-key={KEY}>"
            f"<a href=/file/{number}.pdf>Download</a> <a href=/file/guide.pdf>Guide</a>"
            + self.extra.get(number, ""),
        )
        return Reply(page.body, headers={"ETag": '"1"', "Set-Cookie": f"session={COOKIE}"})


@pytest.fixture
def site():
    with Repository() as repository:
        yield repository


def harvest(crawler, site, *flags, settings="", expect=None):
    source = f'name = "site"\nurl = "{site.url}"\nseed_words = ["history"]\n{settings}'
    return crawler.harvest(crawler.source_file(source), *flags, expect=expect)


def by_title(crawler, columns, joined=""):
    return {
        row[0]: row[1:] for row in crawler.sql(f"SELECT title, {columns} FROM documents d {joined}")
    }


def files_of(crawler, number):
    rows = "SELECT a.state, a.text FROM attachments a JOIN documents d ON d.id = a.id"
    return crawler.sql(f"{rows} WHERE d.title = 'Volume {number}' ORDER BY position")


def test_files_are_stored_searched_and_exported(crawler_on_both, site):
    crawler = crawler_on_both
    site.extra = {1: "<a href=/file/data.tar>Data</a>", 2: "<a href=/file/3.pdf>Joined</a>"}
    site.extra[4] = "<a href=/file/film.bin2>Download</a>"
    site.sent["film"] = Reply(b"\0" * 5_000_000, kind="video/mp4")
    site.sent["5"] = Reply(files.pdf(None), kind="application/pdf")
    site.sent["6"] = Reply("<p>Preview <a href=/file/raw.cgi?f=6.pdf>Download</a>")
    site.sent["raw"] = Reply(files.docx("<w:p><w:t>history of place6 図書館で</w:t></w:p>"))
    harvest(crawler, site, settings="ocr = false")
    assert files_of(crawler, 1) == [("read", "history of place1"), ("recorded", None)]
    assert [text for _, text in files_of(crawler, 2)] == ["history of place2", "history of place3"]
    assert files_of(crawler, 4)[1] == ("recorded", None)
    assert files_of(crawler, 5) == [("scan", None)]
    paths = [asked.path for asked in site.asked_for("/file/")]
    assert len(paths) == len(set(paths)) and not {"/file/guide.pdf", "/file/data.tar"} & set(paths)
    stored = by_title(crawler, "content, text")
    assert [title for title, (content, _) in stored.items() if content != "whole"] == ["Volume 5"]
    assert len(stored) == BOOKS and not any(NOTICE in text for _, text in stored.values())
    assert crawler.status()["scanned_files"] == 1
    assert crawler.value("SELECT document_frequency FROM terms WHERE term = 'place3'") == 2

    def found(*words):
        return [
            match["title"] for match in json.loads(crawler.run("search", *words, "--json").stdout)
        ]

    assert (
        found("place7") == found("history", "place7") == found("writer7", "place7") == ["Volume 7"]
    )
    assert found("図書館") == ["Volume 6"] and not found("writer7", "place8")
    exported = {
        row["title"]: row for row in map(json.loads, crawler.run("export").stdout.splitlines())
    }
    assert exported["Volume 7"]["attachments"][0]["text"] == "history of place7"
    assert exported["Volume 7"]["fields"] == {"author": "Writer7"}
    crawler.run("remove", "site", "--delete-documents")
    for table in ("attachments", "responses", "bodies"):
        assert crawler.value(f"SELECT count(*) FROM crawler_{table}") == 0


def test_a_zip_that_robots_txt_forbids_is_named_and_is_no_failure(crawler, site):
    robots = Reply("User-agent: *\nDisallow: /data/", kind="text/plain")
    site.intercept = lambda asked: robots if asked.path == "/robots.txt" else None
    site.extra = {n: f"<a href=/data/{n}.zip>Data</a>" for n in range(1, 10)}
    harvest(crawler, site, expect=0)
    assert crawler.sql("SELECT kind, count FROM omissions") == [("unopened archive", 9)]


def test_a_zip_is_read_for_its_documents_and_not_downloaded_for_data(crawler, site):
    site.extra = {n: f"<a href=/file/zip{n}.zip>Papers</a>" for n in (1, 2, 3, 4, 5)}
    archives = {
        1: files.zipped({"a.pdf": files.pdf("Moss"), "b.doc": files.doc("Fern")}),
        2: files.zipped({"a.csv": "1,2"}),
        3: files.zipped({"a.csv": bytes(3 << 20)}),
        4: files.zipped({"a.txt": bytes(65 << 20)}, zipfile.ZIP_DEFLATED),
        5: files.zipped({"a.pdf": bytes(65 << 20)}),
    }
    site.sent = {f"zip{n}": Reply(body, kind="application/zip") for n, body in archives.items()}
    harvest(crawler, site)
    assert files_of(crawler, 1)[1] == ("read", "a.pdf\n\nMoss\n\nb.doc\n\nFern")
    rows = "SELECT state, sha256 IS NOT NULL, unread FROM attachments WHERE name LIKE 'zip%'"
    assert crawler.sql(f"{rows} ORDER BY name")[1:] == [
        ("recorded", True, None),
        ("recorded", False, None),
        ("unreadable", True, "a.txt: it unpacks to more than the limit of 64 MB"),
        ("unreadable", False, "it is an archive of more than the limit of 64 MB"),
    ]
    for _ in ("as it ran", "after a restart"):
        omissions = crawler.sql("SELECT kind, count FROM omissions ORDER BY kind")
        assert omissions == [("further file", 2), ("unopened archive", 1)]
        harvest(crawler, site)


def test_a_failed_file_keeps_its_document_from_being_whole_until_it_comes(crawler, site):
    site.sent = {"1": Reply(status=404), "2": Reply("<p>Try later"), "3": Reply(b"%PDF-1.4 cut")}
    assert "3 failed, to be tried again" in harvest(crawler, site, expect=3).stdout
    status = crawler.status()
    assert status["failed_files"] == status["documents_lacking_text"] == 3
    assert (status["coverage"] or 0) < 0.8 and len(site.asked_for("/file/1.pdf")) == 2
    site.sent = {}
    harvest(crawler, site)
    assert crawler.status()["documents_lacking_text"] == 0
    assert files_of(crawler, 2) == [("read", "history of place2")]


def test_a_message_or_nothing_in_place_of_a_file_is_a_failure(crawler, site):
    site.sent = {"1": Reply(""), "2": Reply("Too many downloads", kind="text/plain")}
    site.sent["3"] = Reply('{"error": "denied"}', kind="application/json")
    site.sent |= {"get": Reply(""), "note": Reply("", kind="text/plain")}
    site.extra = {4: "<a href=/file/get.cgi>Download</a>", 5: "<a href=/file/note.txt>Note</a>"}
    harvest(crawler, site, expect=3)
    lacking = {t for t, (content,) in by_title(crawler, "content").items() if content != "whole"}
    assert lacking == {f"Volume {n}" for n in (1, 2, 3, 4)}
    crawler.run("original", "site", f"{site.origin}/book/1", "--output", "1.pdf", expect=1)
    assert not (crawler.folder / "1.pdf").exists()


def test_cookies_stay_out_of_responses_and_their_files_are_still_found(crawler, site):
    def answer(asked):
        old = asked.headers.get("cookie", "").partition("=")[2]
        if not (page := re.fullmatch(r"/book/(\d+)", asked.path)):
            return None
        number = int(page[1])
        new = f"{COOKIE}%2F{number:02}"
        site.extra[number] = f"<a href=/file/own.pdf?n={number}&t={new}>Notes</a>" * (number == 1)
        body = f"{site.book(number, asked).body}<!-- {old} {unquote(new)} -->"
        body = body.replace(f"data-session={COOKIE}", "")
        headers = {"Set-Cookie": f"session={new}; Path=/"}
        if number == 1:
            named = {"Content-Disposition": f"attachment; filename={new}.pdf"}
            site.sent["own"] = Reply(files.pdf("notes", padding=new.encode()), headers=named)
        if number == 2:
            return Reply(body.encode("utf-16"), headers=headers, kind="text/html; charset=utf-16")
        return Reply(body, headers=headers)

    site.intercept = answer
    harvest(crawler, site, settings=f'[request]\nheaders = {{ X-Api-Key = "{KEY}" }}')
    crawler.run("export", "--output", "site.warc.gz")
    kept = gzip.decompress((crawler.folder / "site.warc.gz").read_bytes()).replace(b"\0", b"")
    assert b"data-mark=QA2 " in kept and COOKIE.encode() not in kept and KEY.encode() not in kept
    crawler.run("reparse", "source.toml")
    assert crawler.sql("SELECT DISTINCT version, content FROM documents") == [(1, "whole")]
    assert files_of(crawler, 1)[1] == ("read", "notes")
    wanted = "site", f"{site.origin}/book/1", "--attachment", "2", "--output", "1"
    assert "secret" in crawler.run("original", *wanted, expect=1).stderr  # and is never altered


def test_a_refresh_notices_a_changed_file_and_keeps_one_that_fails(crawler, site):
    harvest(crawler, site)
    site.sent = {"1": Reply(files.pdf("history of place1, revised")), "2": Reply(status=403)}
    harvest(crawler, site, "--refresh")
    assert [t for t, (version,) in by_title(crawler, "version").items() if version > 1] == [
        "Volume 1"
    ]
    assert files_of(crawler, 1) == [("read", "history of place1, revised")]
    assert files_of(crawler, 2) == [("read", "history of place2")]
    assert crawler.value("SELECT count(*) FROM responses") == 2 * BOOKS + 2


def test_reparse_applies_a_correction_with_no_request(crawler_on_both, site):
    crawler = crawler_on_both
    harvest(crawler, site, settings='[document]\ntitle = "dd"\nfields = { wrong = "dt" }')
    asked, checked = len(site.asked), crawler.sql("SELECT checked_at FROM documents ORDER BY id")
    last = crawler.value("SELECT max(change_number) FROM changes")
    right = f'name = "site"\nurl = "{site.url}"\n[document.fields]\nmark = "p::attr(data-mark)"'
    said = crawler.run("reparse", crawler.source_file(right), "--dry-run").stdout
    assert f"{BOOKS} of {BOOKS} documents would change" in said and "fields.mark" in said
    assert "Writer1" in by_title(crawler, "id")
    crawler.run("reparse", "source.toml")
    (fields,) = by_title(crawler, "CAST(fields AS text)")["Volume 1"]
    assert json.loads(fields) == {"author": "Writer1", "mark": "QA1"}
    assert crawler.value(f"SELECT count(*) FROM changes WHERE change_number > {last}") == BOOKS
    assert files_of(crawler, 1) == [("read", "history of place1")]
    assert json.loads(crawler.run("reparse", "site", "--json").stdout)["changed"] == 0
    assert crawler.sql("SELECT checked_at FROM documents ORDER BY id") == checked
    assert len(site.asked) == asked


def test_with_no_response_a_refresh_applies_the_correction_despite_etags(crawler, site):
    settings = "keep_responses = false\n[document]\nattachments = false\n"
    site.extra = {number: f"<p>{text}" for number, (_, text) in site.books.items()}
    harvest(crawler, site, settings=settings)
    assert f"{BOOKS} have no stored response" in crawler.run("reparse", "site").stdout
    harvest(crawler, site, "--refresh", settings=f'{settings}fields.mark = "p::attr(data-mark)"')
    assert crawler.value("SELECT count(fields ->> 'mark') FROM documents") == BOOKS
    assert not site.asked_for("/file/") and not crawler.sql("SELECT 1 FROM crawler_bodies")


def test_originals_are_whole_and_hold_no_secret(crawler, site):
    large = files.pdf("history of place1", padding=random.Random(0).randbytes(5_000_000))
    site.sent["1"], crawler.env["KEY"] = Reply(large, kind="application/pdf"), KEY
    harvest(crawler, site, settings='[request]\nheaders = { X-Api-Key = "${KEY}" }')
    assert files_of(crawler, 1) == [("read", "history of place1")]
    crawler.run("original", "site", f"{site.origin}/book/1", "--output", "1.pdf")
    assert (crawler.folder / "1.pdf").read_bytes() == large
    crawler.run("export", "--output", "site.warc.gz")
    with (crawler.folder / "site.warc.gz").open("rb") as file:
        records = ArchiveIterator(file, check_digests="raise")
        sent = [
            (str(r.rec_headers) + str(r.http_headers), r.content_stream().read()) for r in records
        ]
    assert len(sent) == 1 + 2 * BOOKS and large in (body for _, body in sent)
    assert all(head.startswith("WARC/1.1") for head, _ in sent)
    small = str([each for each in sent if each[1] != large])
    assert "data-mark=QA1" in small and COOKIE not in small and KEY not in small


def test_records_of_an_api_get_their_files_and_are_reparsed(crawler, site):
    def answer(asked):
        if asked.path == "/api":
            body = json.loads(site.results(asked).body)
            for item in body["items"]:
                item |= {"pdf_url": f"/file/{item['id']}.pdf"} if item["id"] % 2 else {}
                item |= {"text": "history in brief", "other": escape(f"Other {item['id']}")}
            return Reply(json.dumps(body), kind="application/json")
        return None

    site.intercept = answer
    source = (
        f'name = "site"\nurl = "{site.api}"\nseed_words = ["history"]\n[results]\ninline = true\n'
    )
    crawler.harvest(crawler.source_file(source), expect=None)
    assert files_of(crawler, 1) == [("read", "history of place1")] and not files_of(crawler, 2)
    crawler.harvest("source.toml", "--refresh", expect=None)
    assert crawler.sql("SELECT DISTINCT version, content FROM documents") == [(1, "whole")]
    crawler.run("reparse", crawler.source_file(f'{source}title = "other"'))
    assert set(by_title(crawler, "id")) == {f"Other {n}" for n in site.books}
    assert crawler.value("SELECT count(text) FROM attachments") == BOOKS // 2


def test_a_file_that_is_a_hit_too_is_fetched_once(crawler, site):
    def hit(number):
        second = "<a href=/file/11.pdf>Dissent</a>" * (number == 10)
        second += "<a href=/file/2.pdf>Earlier</a>" * (number == BOOKS)
        return f"<li><h3><a href=/file/{number}.pdf>Volume {number}</a></h3> history … {second}"

    site.hit = hit
    harvest(crawler, site)
    assert files_of(crawler, 10) == [("read", "history of place11")]
    assert files_of(crawler, BOOKS) == [("read", "history of place2")]
    assert len(by_title(crawler, "id")) == BOOKS
    assert len(site.asked_for("/file/2.pdf")) == len(site.asked_for("/file/11.pdf")) == 1
