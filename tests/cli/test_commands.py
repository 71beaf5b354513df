import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from crawler.cli.main import crawler as root
from tests.support.command import PROGRAM

MANUAL = (Path(__file__).parents[2] / "docs/commands.md").read_text()
COMMANDS = root.commands | {
    f"db {n}": command for n, command in root.commands["db"].commands.items()
}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_and_is_in_the_manual_with_its_options(name):
    assert f"crawler {name}" in COMMANDS[name].help and f"crawler {name}" in MANUAL
    for parameter in COMMANDS[name].params:
        assert all(flag in MANUAL for flag in parameter.opts if flag.startswith("--"))


def test_help_imports_nothing_heavy():
    code = "import sys, crawler.cli.main; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"sqlalchemy", "numpy", "httpx", "trio", "pydantic", "rich"}


@pytest.mark.parametrize("command", [["status"], ["queries"], ["sql", "select 1"], ["pause", "a"]])
def test_reading_creates_no_database(crawler, command):
    assert "There is no harvest" in crawler.run(*command, expect=1).stderr
    assert not list(crawler.folder.iterdir())


def test_sql_only_reads(crawler_on_both, library):
    crawler = crawler_on_both
    crawler.harvest(library.api, "--max-documents", 10)
    held = crawler.value("SELECT count(*) FROM documents")
    for statement in (
        "DELETE FROM crawler_documents",
        "COMMIT; DELETE FROM crawler_documents",
        "SELECT 1; COMMIT; DELETE FROM crawler_documents",
        "VACUUM INTO 'copy.db'",
        "SELEC 1",
    ):
        assert "only reads" in crawler.run("sql", statement, expect=1).stderr
    both = "-- Note\nSELECT count(*) AS n, 5 AS n FROM documents WHERE ':x' LIKE '%'"
    assert json.loads(crawler.run("sql", both, "--json").stdout) == [{"n": held, "n_2": 5}]
    assert not (crawler.folder / "copy.db").exists()


def test_slips_of_the_hand_are_named(crawler, library):
    crawler.harvest(library.api, "--max-documents", 10)
    for arguments, hint in {
        ("search", "river", "--sorce", "a"): "--source",
        ("search", "river", "--csv"): "--json",
        ("export", "-o", "a.xlsx"): ".csv",
        ("harvest", library.api, "--max-gone", "7"): "--max-gone must",
    }.items():
        assert hint in crawler.run(*arguments, expect=2).stderr
    assert "sorce" in crawler.run("search", "--", "river", "--sorce").stderr
    assert "columns" in crawler.run("sql", "select titel from documents", expect=1).stderr


@pytest.mark.slow
def test_queries_and_status_show_the_crawl(crawler_on_both, library):
    crawler = crawler_on_both
    crawler.harvest(library.api, "--name", "books")
    latest = json.loads(crawler.run("queries", "books", "--limit", 9999, "--json").stdout)
    assert latest[0]["query"] == library.searches[-1].params["q"]
    assert sum(query["new_documents"] for query in latest) == crawler.status()["documents"]
    assert crawler.run("status").stdout.startswith("No source needs you")
    assert "█" in crawler.run("status", "books").stdout
    assert "Did you mean books?" in crawler.run("status", "boks", expect=2).stderr


def test_a_variable_ranks_between_the_flag_and_the_file(crawler, library):
    source = crawler.source_file(f'url = "{library.url}"\nmax_documents = 3')
    crawler.env["CRAWLER_MAX_DOCUMENTS"] = "6"
    assert json.loads(crawler.harvest(source, "--json").stdout)["documents"] == 6
    assert (
        json.loads(crawler.harvest(source, "--json", "--max-documents", 9).stdout)["documents"] == 9
    )


@pytest.mark.slow
def test_a_terminal_gets_live_progress_and_a_pipe_plain_lines(crawler, library):
    piped = crawler.harvest(library.api, "--max-documents", 20).stderr
    assert re.match(r"\S+Z \d+ documents", piped) and "\x1b" not in piped
    screen, terminal = pty.openpty()
    command = [PROGRAM, "harvest", library.api, "--rate", "0"]
    with subprocess.Popen(command, stderr=terminal, env=crawler.env | {"TERM": "xterm"}):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux ends a terminal's output
            while chunk := os.read(screen, 4096):
                shown += chunk
    assert b"\x1b[" in shown and b"requests" in shown


@pytest.mark.slow
def test_the_demo_shows_the_estimate_beside_the_truth_and_can_be_run_again(crawler):
    for _ in range(2):
        shown = crawler.run("demo", "--documents", 200).stdout
    estimated, true = map(float, re.findall(r"(?:Estimated|True) coverage +([\d.]+)%", shown))
    assert true == crawler.value("SELECT count(*) FROM documents") / 2 >= 90
    assert abs(estimated - true) <= 7
