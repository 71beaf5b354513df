import csv
import io
import json
import resource
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from crawler.store.database import Database
from crawler.store.export import Export
from tests.analysis.shelf import document, shelve, store
from tests.support.command import PROGRAM

AWKWARD = 'Größe, "図書館";\nsecond\u2028line\x1b[0m'
PEAK_KILOBYTES = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def records(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_json_lines_are_exact_in_any_locale(crawler_on_both):
    crawler, fields = crawler_on_both, {"year": 1999, "tags": ["=a", None]}
    store(crawler.db, "shelf", documents=[document(0, "=1+1", AWKWARD, fields=fields)])
    crawler.env["PYTHONIOENCODING"] = "latin-1"
    crawler.in_process = False  # Python reads that variable as it starts
    done = crawler.run("export")
    (record,) = records(done)
    assert (record["title"], record["text"], record["fields"]) == ("=1+1", AWKWARD, fields)
    assert record["found_at"].endswith("Z")
    assert done.stderr == "Exported 1 document. Next time: --since 1\n"


def test_csv_holds_no_formula(crawler):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1"]
    shelve(crawler.db, [(formula, AWKWARD) for formula in formulas])
    crawler.run("export", "-o", "all.CSV")
    saved = (crawler.folder / "all.CSV").read_bytes()
    rows = list(csv.DictReader(io.StringIO(saved.decode("utf-8-sig"), newline="")))
    assert saved.startswith(b'\xef\xbb\xbf"change_number",')
    assert [row["title"] for row in rows] == [f"'{formula}" for formula in formulas]
    assert rows[0]["text"] == AWKWARD.replace("\x1b", "\ufffd")
    assert crawler.run("export", "--csv").stdout.startswith('"change_number",')


def test_one_source_and_a_number_from_elsewhere(crawler):
    shelve(crawler.db, [("mine", "")], "first")
    shelve(crawler.db, [("theirs", "")], "second")
    assert [r["title"] for r in records(crawler.run("export", "--source", "first"))] == ["mine"]
    assert crawler.run("export", "--since", 2).stdout == ""
    assert "last change, 2" in crawler.run("export", "--since", 10**30, expect=2).stderr


def test_what_is_written_during_an_export_is_left_for_the_next(db):
    shelve(db, [("before", "")])
    with closing(Database(db)) as database:
        with database.reading() as connection:
            first = Export(connection, None, None)
            shelve(db, [("during", "")], first=1)
            assert [row.title for row in first] == ["before"]
        with database.reading() as connection:
            assert [row.title for row in Export(connection, None, first.last_change)] == ["during"]


def test_no_database_is_written_over(crawler):
    shelve(crawler.db, [("kept", "")])
    shelve(crawler.folder / "other.db", [("kept", "")])
    (crawler.folder / "link.jsonl").symlink_to(crawler.db)
    before = Path(crawler.db).read_bytes()
    for name in ("harvest.db", "link.jsonl", "harvest.db-wal", "other.db"):
        assert "left untouched" in crawler.run("export", "-o", name, expect=2).stderr
    assert Path(crawler.db).read_bytes() == before


def test_a_failed_export_leaves_the_earlier_file(crawler):
    shelve(crawler.db, [("long", "word " * 100_000)])
    earlier = crawler.folder / "all.jsonl"
    earlier.write_text("earlier")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    done = crawler.run("export", "-o", earlier, expect=1, preexec_fn=limit_files)
    assert "Cannot write" in done.stderr and "Next time" not in done.stderr
    assert earlier.read_text() == "earlier"
    assert not list(crawler.folder.glob(".crawler-*"))


@pytest.mark.slow
def test_memory_does_not_grow_and_a_closed_pipe_is_quiet(crawler_on_both):
    crawler = crawler_on_both
    bulk = [document(n, "", "", fields={"bulk": "x" * 20_000}) for n in range(2000)]
    store(crawler.db, "shelf", documents=bulk)

    def peak(*arguments):
        command = [sys.executable, "-c", PEAK_KILOBYTES, PROGRAM, "export", *arguments]
        return int(subprocess.run(command, env=crawler.env, capture_output=True).stdout)

    assert peak() - peak("--since", "1999") < 15_000  # the export is 40,000 kilobytes

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([PROGRAM, "export"], env=crawler.env, **pipes) as process:
        assert json.loads(process.stdout.readline())["key"] == "0"
        process.stdout.close()
        assert process.stderr.read() == b""
