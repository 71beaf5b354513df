"""Stored data only grows better: a failure is no news, and what is replaced stays readable."""

import json
import os
import random
import signal
import sqlite3
from contextlib import closing

import pytest

from tests.support import files
from tests.support.archive import FAULTS, Archive
from tests.support.command import wait_until
from tests.support.library import Library
from tests.support.server import Reply

pytestmark = pytest.mark.slow
FILES = "SELECT key, position, state, sha256, text FROM attachments ORDER BY key, position"
ROWS = "SELECT key, title, text, CAST(fields AS text), content, version FROM documents ORDER BY key"
BOTH_WAYS = pytest.mark.parametrize(
    ("way", "db"), [("url", "sqlite"), ("api", "postgresql")], indirect=["db"]
)


@pytest.fixture
def site():
    with Archive() as archive:
        yield archive


def reparse(crawler, target="site"):
    return json.loads(crawler.run("reparse", target, "--json").stdout)


def earlier_files(crawler):
    rows = crawler.sql("SELECT CAST(attachments AS text) FROM earlier_versions")
    return [file for (files,) in rows for file in json.loads(files or "[]")]


@BOTH_WAYS
def test_no_fault_of_a_file_changes_it_or_passes_silently(crawler_on_both, site, way):
    crawler = crawler_on_both
    crawler.harvest(site.source_file(crawler, way))
    stored = crawler.sql(FILES)
    assert [row[2] for row in stored] == ["read"] * 10
    site.faults = dict(enumerate(FAULTS, 1))
    said = crawler.harvest("site", "--refresh", expect=3).stdout
    assert f"files of {len(FAULTS)} documents failed" in said
    assert crawler.value("SELECT count(error) FROM attachments") == len(FAULTS)
    assert crawler.sql(FILES) == stored and reparse(crawler)["changed"] == 0
    assert crawler.sql("SELECT DISTINCT content FROM documents") == [("whole",)]
    assert way == "api" or not crawler.sql("SELECT 1 FROM earlier_versions")  # a link is its field
    site.faults = {1: "forbidden"}
    assert "files of 1 documents" in crawler.harvest("site", "--refresh").stdout
    site.faults = {}
    assert "files of" not in crawler.harvest("site").stdout
    assert crawler.sql(FILES) == stored and not crawler.value(
        "SELECT count(error) FROM attachments"
    )


def test_a_replaced_or_withdrawn_file_is_in_the_earlier_version(crawler_on_both, site):
    crawler = crawler_on_both
    site.papers[3] |= {"annex": "some tables"}
    site.papers[4] |= {"annex": "some maps"}
    crawler.harvest(site.source_file(crawler))
    first = site.papers[1]["paper1"]
    site.papers[1]["paper1"] += " revised"
    site.papers[2] = {"second": site.papers[2]["paper2"] + " again"}
    del site.papers[3]["annex"]
    links, site.links = site.links, lambda number: links(number)[:1]  # the maps are still there
    assert "files of 1 documents" in crawler.harvest("site", "--refresh").stdout
    now = {row[-1] for row in crawler.sql(FILES)}
    assert now == {text for papers in site.papers.values() for text in papers.values()}
    earlier = {file["name"]: file for file in earlier_files(crawler)}
    assert set(earlier) == {"paper1.pdf", "paper2.pdf", "paper3.pdf", "annex.pdf"}
    assert (earlier["paper1.pdf"]["text"], earlier["annex.pdf"]["text"]) == (first, "some tables")
    asked = "original", "site", f"{site.origin}/book/1", "--output", "1.pdf", "--sha256"
    crawler.run(*asked, earlier["paper1.pdf"]["sha256"])
    assert (crawler.folder / "1.pdf").read_bytes() == files.pdf(first)
    assert "No stored response" in crawler.run(*asked, "abc", expect=2).stderr


def test_the_files_of_a_gone_document_can_be_read(crawler_on_both, site):
    crawler = crawler_on_both
    crawler.harvest(site.source_file(crawler))
    stored, site.faults = crawler.sql(FILES), {1: "gone"}
    crawler.harvest("site", "--refresh")
    assert [file["text"] for file in earlier_files(crawler)] == [site.papers[1]["paper1"]]
    site.faults = {}
    crawler.harvest("site", "--refresh")
    assert crawler.sql(FILES) == stored


def test_a_document_that_is_a_file_outlives_a_copy_with_no_text(crawler, site):
    site.hit = lambda n: f"<li><a href=/file/{n}/paper{n}.pdf>Volume {n}</a> history …"
    for number, (_, text) in site.books.items():
        site.papers[number][f"paper{number}"] += f" {text}"
    crawler.harvest(site.source_file(crawler))
    stored, site.faults = crawler.sql(ROWS), {1: "no text"}
    assert "9 of its 10" in crawler.harvest("site", "--refresh").stdout
    assert crawler.sql(ROWS) == stored


def test_a_record_keeps_its_title_and_text_when_they_come_empty(crawler, site):
    site.papers = {number: {} for number in site.books}
    crawler.harvest(site.source_file(crawler, "api"))
    stored, site.faults = crawler.sql(ROWS), {1: "empty"}
    site.stock(site.books | {2: ("", site.books[2][1])})
    crawler.harvest("site", "--refresh")
    assert [row[:3] for row in crawler.sql(ROWS)] == [row[:3] for row in stored]


def test_a_correction_brings_back_what_a_wrong_setting_took(crawler_on_both, site):
    crawler = crawler_on_both
    site.papers[1] |= {"annex": "some tables"}
    crawler.harvest(site.source_file(crawler))
    site.faults = {2: "unlinked", 3: "signed"}
    crawler.harvest("site", "--refresh", expect=None)
    asked, stored, rows = len(site.asked), crawler.sql(FILES), crawler.sql(ROWS)
    said = crawler.run("reparse", site.source_file(crawler, document='attachments = ".fils a"'))
    assert "8 keep their files" in said.stdout and crawler.sql(FILES) == stored
    for wrong in (
        "attachments = false",
        'attachments = "nav a"',
        'attachments = ".files a:first-child"',
        'title = "dt"\ntext = "dd"\nfields.shelf = "h1"',
    ):
        assert reparse(crawler, site.source_file(crawler, document=wrong))["changed"]
        reparse(crawler, site.source_file(crawler))
        assert crawler.sql(FILES) == stored, wrong
        assert [row[:-1] for row in crawler.sql(ROWS)] == [row[:-1] for row in rows], wrong
    assert len(site.asked) == asked


def test_files_that_only_a_response_still_has_come_back(crawler, site):
    crawler.harvest(site.source_file(crawler))
    stored = crawler.sql(FILES)
    reparse(crawler, site.source_file(crawler, document="attachments = false"))
    with closing(sqlite3.connect(crawler.db)) as connection, connection:
        connection.execute("UPDATE crawler_versions SET attachments = NULL")  # as 0.2.0 left them
    reparse(crawler, site.source_file(crawler))
    assert crawler.sql(FILES) == stored


def test_a_cut_record_is_a_snippet_again_after_a_correction(crawler):
    with Library(60) as site:

        def answer(asked):
            if asked.path == "/api":
                page = json.loads(site.results(asked).body)
                page["items"] = [each | {"text": each["text"][:60]} for each in page["items"]]
                return Reply(json.dumps(page), kind="application/json")
            return None

        site.intercept = answer
        source = f'name = "site"\nurl = "{site.api}"\n[results]\ninline = true\ntext = '
        crawler.harvest(crawler.source_file(f'{source}"text"'), expect=None)
    rows = [row[:-1] for row in crawler.sql(ROWS)]
    assert "snippet" in {row[-1] for row in rows}
    for path in ("title", "txet", "text"):
        reparse(crawler, crawler.source_file(f'{source}"{path}"'))
    assert [row[:-1] for row in crawler.sql(ROWS)] == rows


def test_the_refresh_that_reparse_advises_ends_the_advice(crawler_on_both, site):
    crawler = crawler_on_both
    site.papers |= {number: {} for number in range(4, 11)}
    crawler.harvest(site.source_file(crawler, "api", top="keep_responses = false"))
    site.stock({number: book for number, book in site.books.items() if number != 10})
    source = site.source_file(crawler, "api")
    advice = crawler.run("reparse", source).stdout.partition("again: crawler harvest ")[2]
    crawler.harvest(*advice.split())
    said = crawler.run("reparse", source).stdout
    assert "0 of 10 documents" in said and "1 have no" in said and "--refresh" not in said
    kinds = "SELECT kind, count(*) FROM responses GROUP BY kind ORDER BY kind"
    assert crawler.sql(kinds) == [("attachment", 3), ("results", 9)]
    crawler.harvest(source, "--refresh")
    assert crawler.value("SELECT count(*) FROM responses WHERE key = '9'") == 1


def test_ceasing_to_keep_responses_deletes_none(crawler_on_both, site):
    crawler = crawler_on_both
    crawler.harvest(site.source_file(crawler))
    kept = (
        "SELECT r.sha256 FROM responses r JOIN crawler_bodies b ON b.sha256 = r.sha256 ORDER BY 1"
    )
    stored, site.shelves[1] = crawler.sql(kept), "attic"
    crawler.harvest(site.source_file(crawler, top="keep_responses = false"), "--refresh")
    assert crawler.sql(kept) == stored
    result = reparse(crawler)
    assert (result["changed"], result["without_response"]) == (0, 1)


def readable(crawler):
    """Every title, text, field, file and body that the views give, of any version."""
    found = set()
    for view in ("documents", "earlier_versions", "gone_documents"):
        for key, *said, fields in crawler.sql(
            f"SELECT key, title, text, CAST(fields AS text) FROM {view}"
        ):
            found |= {(key, each) for each in (*said, *json.loads(fields or "{}").items())}
    found |= {(file["sha256"], file["text"]) for file in earlier_files(crawler)}
    found |= set(crawler.sql("SELECT sha256, text FROM attachments"))
    bodies = {sha256 for (sha256,) in crawler.sql("SELECT sha256 FROM crawler_bodies")}
    assert {sha256 for (sha256,) in crawler.sql("SELECT sha256 FROM responses")} == bodies
    return found | bodies


def edit(site, chance, word):
    number = chance.choice(list(site.books))
    (title, text), papers = site.books[number], site.papers[number]
    name = chance.choice(list(papers))
    match chance.randrange(7):
        case 0:
            site.stock(site.books | {number: (f"{title} {word}", text)})
        case 1:
            site.stock(site.books | {number: (title, f"{text} {word}")})
        case 2:
            site.shelves[number] = word
        case 3:
            papers[name] += f" {word}"
        case 4:
            papers[word] = f"an annex on {word}"
        case 5:
            papers[word] = f"{papers.pop(name)} {word}"
        case _:
            site.signature += 2


SETTINGS = (
    "",
    'attachments = ".fils a"',
    'attachments = ".files a:last-child"',
    "attachments = false",
    'title = "dd"\nfields.shelf = "h1"',
    'text = "h1"',
)
STEPS = ("refresh", "refresh", "refresh", "reparse", "reparse", "kill")


@pytest.mark.parametrize("seed", range(int(os.environ.get("LOSS_SEEDS", 2))))
def test_whatever_happens_all_that_was_stored_can_be_read(crawler_on_both, site, seed):
    crawler, chance = crawler_on_both, random.Random(f"{seed} {'://' in crawler_on_both.db}")
    way, document = ("url", "api")[seed % 2], ""
    crawler.harvest(site.source_file(crawler, way))
    ever = readable(crawler)
    assert len(crawler.sql(FILES)) == len(site.books)
    for count, step in enumerate(chance.sample(STEPS, len(STEPS))):
        for turn in range(4):
            edit(site, chance, f"edit{count}x{turn}")
        faulty = chance.sample(list(site.books), chance.choice((0, 3, 10)))
        site.faults = {number: chance.choice((*FAULTS, "empty", "gone")) for number in faulty}
        document = chance.choice(SETTINGS) if step == "reparse" else document
        source = site.source_file(crawler, way, document)
        if step == "reparse":
            reparse(crawler, source)
        elif step == "refresh":
            crawler.harvest(source, "--refresh", expect=None)
        else:
            kill_a_refresh(crawler, site, source, chance.randint(3, 30))
        now = readable(crawler)
        assert ever <= now, (step, ever - now)
        ever, rows = now, (crawler.sql(ROWS), crawler.sql(FILES))
        assert reparse(crawler, source)["changed"] == 0, step
        assert (crawler.sql(ROWS), crawler.sql(FILES)) == rows


def kill_a_refresh(crawler, site, source, requests):
    moment = len(site.asked) + requests
    process = crawler.start("harvest", source, "--rate", "100", "--refresh")
    wait_until(lambda: len(site.asked) >= moment or process.poll() is not None)
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
