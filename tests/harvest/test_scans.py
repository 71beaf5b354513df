"""Scans are read by the real Tesseract, once each, beside the searching."""

import hashlib
import json
import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
import zstandard

from crawler.sandbox.tesseract import language_for
from tests.store.formats import format_2
from tests.store.formats.proxy import route
from tests.store.test_formats import restore
from tests.support import files
from tests.support.command import wait_until
from tests.support.library import Library, words_of
from tests.support.server import Reply

pytestmark = pytest.mark.slow
BOOKS = 8
KEY = "lantern-harbour-meadow"
PAGE = """The council met on Tuesday evening to consider the petition of the residents of
Mill Lane, who asked that the old stone bridge be closed to heavy vehicles until
the county surveyor had examined its foundations. After a long discussion, in which
several members recalled the flood of 1953, it was resolved that a notice should
be posted at both ends, and that the clerk should write to the ministry for a grant.
The treasurer then reported that the library fund stood at 412 pounds, and that
the roof of the reading room would need new slates before the winter."""
TYPED = "This history was typed by the clerk, and every word of it can be copied. " * 2
SCANS = "SELECT a.state, a.text, a.ocr, a.unread FROM attachments a ORDER BY a.url"
VERSIONS = "SELECT key, version, text, content FROM documents ORDER BY key"


def scan(text, **how):
    return files.pdf(files.scanned(text, **how))


class Archive(Library):
    """`files` are linked from their books' pages. `pages` come in place of those."""

    def __init__(self):
        super().__init__({n: (f"Volume {n}", f"history of place{n}") for n in range(1, BOOKS + 1)})
        self.files, self.pages = {}, {}

    def answer(self, asked):
        if file := re.fullmatch(r"/file/(\d+)\.pdf", asked.path):
            return Reply(self.files[int(file[1])], kind="application/pdf")
        return super().answer(asked)

    def indexed(self, texts):
        """Has the search find these books by further words, which no page of theirs shows."""
        shown = self.books
        self.stock({n: (title, f"{text} {texts.get(n, '')}") for n, (title, text) in shown.items()})
        self.books = shown

    def book(self, number, asked):
        if number in self.pages:
            return Reply(self.pages[number], kind="application/pdf")
        title, text = self.books[number]
        link = f"<a href=/file/{number}.pdf>Download</a>" * (number in self.files)
        return self.framed(title, f"<h1>{title}</h1><p>{text}</p>{link}")


@pytest.fixture
def site():
    with Archive() as archive:
        yield archive


class Watched:
    """The real Tesseract, behind a script that counts its pages and can hold them back."""

    def __init__(self, crawler, program):
        self.log, self.hold = crawler.folder / "pages", crawler.folder / "hold"
        self.log.touch()
        self.script = crawler.folder / "bin" / "tesseract"
        self.script.parent.mkdir()
        self.script.write_text(
            f'#!/bin/sh\n[ "$1" = stdin ] && echo >> "{self.log}" &&\n'
            f'  while [ -e "{self.hold}" ]; do sleep 0.05; done\nexec "{program}" "$@"\n'
        )
        self.script.chmod(0o755)
        crawler.env["PATH"] = f"{self.script.parent}:{crawler.env['PATH']}"

    @property
    def pages(self):
        return len(self.log.read_text())


def source(crawler, site, settings=""):
    given = f'name = "site"\nurl = "{site.url}"\nseed_words = ["history"]\nrate = 0\n{settings}'
    return crawler.source_file(given)


def test_scans_are_read_once_wherever_they_are(crawler_on_both, site, tesseract):
    crawler, ocr = crawler_on_both, Watched(crawler_on_both, tesseract)
    site.files = {
        1: scan(PAGE),
        2: files.pdf(TYPED, files.scanned("Signed by the mayor"), TYPED),
        3: files.zipped({"a.pdf": scan("Heron and otter")}),
    }
    site.pages = {4: scan("The history of the weir")}
    texts = {1: PAGE, 2: f"{TYPED} Signed by the mayor", 3: "Heron and otter", 4: "of the weir"}
    site.indexed(texts)
    crawler.run("harvest", source(crawler, site))
    itself, page, mixed, zipped = crawler.sql(SCANS)
    words = Counter(re.findall(r"\w+", PAGE))
    assert (words & Counter(re.findall(r"\w+", page[1]))).total() >= 0.95 * words.total()
    assert (page[0], *page[2:]) == ("read", "eng", None) and itself == ("copy", None, "eng", None)
    assert mixed[1].split("\n\n") == [TYPED.strip(), "Signed by the mayor", TYPED.strip()]
    assert zipped[1] == "a.pdf\n\nHeron and otter"
    before = crawler.sql(VERSIONS)
    assert before[3][2] == "The history of the weir" and {row[3] for row in before} == {"whole"}
    status = crawler.status()
    assert not (status["omissions"] or status["pending_scans"] or status["scanned_files"])
    assert len(json.loads(crawler.run("search", "surveyor", "--json").stdout)) == 1
    assert crawler.value("SELECT document_frequency FROM terms WHERE term = 'weir'") == 1
    assert len(site.asked_for("/file/")) == 3

    rows = crawler.sql(SCANS)
    crawler.run("harvest", "site", "--refresh")
    crawler.run("reparse", "site")
    crawler.run("reparse", source(crawler, site, '[document]\nfields = { none = "dt" }'))
    assert (crawler.sql(VERSIONS), crawler.sql(SCANS), ocr.pages) == (before, rows, 4)
    assert not crawler.status()["omissions"] and len(site.asked_for("/file/")) == 6


def test_a_changed_scan_replaces_the_text_only_once_it_is_read(crawler, site, tesseract):
    site.files, site.pages = {1: scan("First edition")}, {2: scan("The history of the weir")}
    crawler.run("harvest", source(crawler, site))
    before = crawler.sql(VERSIONS), crawler.sql(SCANS)
    site.files, site.pages = {1: scan("Second edition")}, {2: scan("The history of the old weir")}
    crawler.run("harvest", source(crawler, site, "ocr = false"), "--refresh", expect=None)
    assert (crawler.sql(VERSIONS), crawler.sql(SCANS)) == before
    crawler.run("harvest", source(crawler, site), "--refresh")
    assert crawler.sql(SCANS)[1][1] == "Second edition"
    assert [row[1:3] for row in crawler.sql(VERSIONS)[:2]] == [
        (3, before[0][0][2]),
        (3, "The history of the old weir"),
    ]


def test_searching_goes_on_and_a_kill_loses_nothing(crawler, site, tesseract):
    ocr = Watched(crawler, tesseract)
    site.stock({n: (f"Volume {n}", f"history of place{n}") for n in range(1, 41)})
    site.files = dict.fromkeys(site.books, files.pdf(None))
    site.files[1] = scan("Heron and otter")
    ocr.hold.touch()
    process = crawler.start("harvest", source(crawler, site))
    try:
        wait_until(lambda: crawler.value("SELECT pending_scans FROM crawler_progress") == 40)
        assert "40 of them with scans still to read" in crawler.run("status", "site").stdout
        process.kill()
        process.wait()
    finally:
        ocr.hold.unlink()
    crawler.run("forget", "site", *(f"{site.origin}/book/{n}" for n in range(3, 41)))
    crawler.run("harvest", "site", expect=None)
    assert crawler.sql(SCANS) == [
        ("read", "Heron and otter", "eng", None),
        ("scan", None, "eng", "OCR finds no words in it"),
    ]
    assert len(site.asked_for("/file/")) == 40


def test_the_words_of_scans_lead_to_further_documents(crawler, site, tesseract):
    site.stock(site.books | {9: ("Roads", "surveyor")})
    site.indexed({1: "of the surveyor"})
    site.files = {1: scan("History of the surveyor")}
    crawler.run("harvest", source(crawler, site), expect=None)
    assert "Roads" in {title for (title,) in crawler.sql("SELECT title FROM documents")}


def test_what_is_not_installed_is_named_and_reparse_reads_it_later(crawler, site, tesseract):
    site.files = {
        n: scan(PAGE, rotation=90) if n == 1 else files.pdf(*[None] * 2000) for n in (1, 2)
    }
    path, crawler.env["PATH"] = crawler.env["PATH"], str(crawler.folder)
    said = crawler.run("harvest", source(crawler, site), expect=3).stdout
    assert "apt install tesseract-ocr " in " ".join(said.split())
    crawler.env["PATH"] = path
    crawler.run("harvest", source(crawler, site, 'ocr = "eng+xyz_old"'), expect=3)
    (omission,) = crawler.status()["omissions"]
    assert omission["kind"] == "unread file" and "tesseract-ocr-xyz-old)" in omission["advice"]
    asked, file = len(site.asked), source(crawler, site)
    assert "1 have scans that OCR would read" in crawler.run("reparse", file, "--dry-run").stdout
    assert "1 of 8 documents changed" in crawler.run("reparse", file).stdout
    sideways, too_long = crawler.sql(SCANS)
    assert words_of(sideways[1]) >= {"council", "slates"} and len(site.asked) == asked
    assert too_long == ("scan", None, None, "2,000 scanned pages are over the limit of 500")


def test_a_failure_of_tesseract_leaves_the_scan_for_the_next_run(crawler, site, tesseract):
    ocr, site.files = Watched(crawler, tesseract), {1: scan("Heron and otter")}
    ocr.script.write_text(f'#!/bin/sh\n[ "$1" = stdin ] && exit 1\nexec "{tesseract}" "$@"\n')
    file = source(crawler, site, "keep_responses = false")
    assert "Tesseract failed" in crawler.run("harvest", file, expect=3).stderr
    assert len(site.asked_for("/file/")) == 1
    shutil.rmtree(ocr.script.parent)
    crawler.run("harvest", file)
    assert crawler.sql(SCANS) == [("read", "Heron and otter", "eng", None)]


def test_a_secret_in_a_picture_is_hidden(crawler, site, tesseract):
    site.files, crawler.env["KEY"] = {1: scan(f"Licensed to {KEY} for a year")}, KEY
    crawler.run("harvest", source(crawler, site, '[request]\nheaders = { X-Api-Key = "${KEY}" }'))
    assert crawler.sql(SCANS)[0][1] == "Licensed to -secret-KEY- for a year"


def test_reparse_reads_a_scan_that_format_2_stored(crawler, tesseract):
    restore(crawler, 2)
    body = scan("Heron and otter")
    new = hashlib.sha256(body).hexdigest()
    with closing(sqlite3.connect(crawler.db)) as db, db:  # to the rows that it has for a scan
        first = "SELECT sha256, source_id, document_number FROM crawler_attachments"
        old, *document = db.execute(first).fetchone()
        for table, values, given in (
            ("attachments", ", state = 'scan', text = NULL", ()),
            ("responses", "", ()),
            ("bodies", ", compressed = ?", (zstandard.compress(body),)),
        ):
            change = f"UPDATE crawler_{table} SET sha256 = ?{values} WHERE sha256 = ?"
            db.execute(change, (new, *given, old))
        its = "source_id = ? AND number = ?"
        db.execute(f"UPDATE crawler_documents SET state = 'snippet' WHERE {its}", document)
    crawler.run("db", "upgrade")
    with format_2.Sites() as sites:
        route(crawler, sites, format_2.URLS)
        crawler.run("reparse", "files.toml")
    read = "SELECT a.text, d.content FROM attachments a JOIN documents d USING (id) WHERE ocr > ''"
    assert crawler.sql(read) == [("Heron and otter", "whole")] and not sites.asked


@pytest.mark.parametrize(
    ("tag", "name"),
    [("de-AT", "deu"), ("pt_BR", "por"), ("zh-TW", "chi_tra"), ("zh", "chi_sim"), ("nb", "nor"),
     (None, "eng"), ("??", "eng")],
)  # fmt: skip
def test_a_language_has_tesseracts_name(tag, name):
    assert language_for(tag) == name


@pytest.mark.parametrize("value", ['"false"', '"de"', '""', '["deu"]', '"deu, eng"', "0"])
def test_a_wrong_setting_is_shown_a_right_one(crawler, site, value):
    said = crawler.run("harvest", source(crawler, site, f"ocr = {value}"), expect=2).stderr
    assert '"deu+eng"' in said and not site.asked
