import json
import lzma

import pytest
from click.testing import CliRunner

from benchmarks import calibration, choosing, freshness, until_the_stop
from benchmarks.corpus import Corpus
from benchmarks.engine import Behaviour, Engine
from benchmarks.greedy import greedy_curve
from tests.support.library import generate_books


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpora")
    lines = (json.dumps({"title": t, "text": text}) for t, text in generate_books(300).values())
    packed = lzma.compress("\n".join(lines).encode())
    for name in "foldoc", "gcide", "books":
        (folder / f"{name}.jsonl.xz").write_bytes(packed)
    return folder


def table(command, *arguments):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    rows = [line.strip("| ").split(" | ") for line in result.stdout.splitlines()[2:]]
    return {row[0]: row[1:] for row in rows}


def test_the_greedy_yardstick_reads_through_a_poor_page_to_a_good_one():
    corpus = Corpus("five", ["aa bb", "aa bb", "aa bb", "bb", "bb cc"])
    assert greedy_curve(Engine(corpus, Behaviour("id", page_size=3)), 1) == [3, 3, 5]


@pytest.mark.slow
def test_selectors_are_compared_on_any_corpus_file(corpora, tmp_path):
    pytest.importorskip("matplotlib")
    from benchmarks.selectors import main

    plot = tmp_path / "plot.png"
    rows = table(main, corpora, "--corpus", "books", "--selector", "small", "--plot", plot)
    assert list(rows) == ["full pages", "all-knowing greedy", "adaptive", "small"]
    assert 27 == int(rows["full pages"][0]) < int(rows["adaptive"][0])
    assert plot.read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_calibration_counts_every_run(corpora):
    rows = table(calibration.main, corpora, "--source", "foldoc, snippets", "--seeds", 2)
    assert rows["All"][2].endswith("of 2")


def test_a_whole_harvest_is_set_beside_the_pages_that_its_documents_fill(corpora):
    name = "an empty query lists everything"
    rows = table(until_the_stop.main, corpora, "--source", name, "--corpus", "books", "--seeds", 1)
    requests, fewest, ratio, held, _ = rows[name]
    assert (fewest, held, ratio) == ("30", "100.0%", f"{int(requests) / 30:.2f}")


def test_freshness_holds_back_the_share_it_is_given(corpora):
    rows = table(freshness.main, corpora, "--source", "newest first", "--share", 0.1)
    assert rows["newest first"][1] == "30"


@pytest.mark.slow
def test_choosing_reports_each_step(corpora):
    assert [cells[0].split()[1] for cells in table(choosing.main, corpora).values()] == [
        "ms",
        "ms",
        "s",
    ]


def test_a_missing_corpus_says_how_to_get_it(tmp_path):
    assert "benchmarks.corpora" in CliRunner().invoke(choosing.main, [str(tmp_path)]).output
