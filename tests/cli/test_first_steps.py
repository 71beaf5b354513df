import json

import pytest

from tests.cli.walkthrough import walk
from tests.preview.catalogue import Catalogue


@pytest.mark.slow
def test_the_walkthrough_runs(crawler):
    walk(crawler)


def test_the_demo_names_a_port_that_is_taken(crawler, library):
    said = crawler.run("demo", "--serve", library.server_port, expect=1).stderr
    assert f"cannot use port {library.server_port}" in said


def test_a_harvest_shows_one_stored_document_as_plain_text(crawler):
    with Catalogue() as site:
        site.stock({n: (title, f"\x1b[2J\u202e {text}") for n, (title, text) in site.books.items()})
        done = crawler.harvest(site.url, "--max-documents", 3, "--json")
    assert json.loads(done.stdout)["documents"] == 3
    before, shown = done.stderr.split(f"One stored document: {site.origin}/book/")
    number, title, text, fields, files, advice = shown.splitlines()[:6]
    assert title == f"  title   Item {number}" and site.books[int(number)][0] in text
    assert f"year: {1900 + int(number)}" in fields and files == f"  files   {number}.pdf (read)"
    assert advice.endswith("crawler preview 127.0.0.1")
    assert "\ufffd[2J\ufffd" in text and "\x1b" not in before + shown
