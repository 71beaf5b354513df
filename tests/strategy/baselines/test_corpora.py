import gzip
import json
import lzma

import pytest
from click.testing import CliRunner

from benchmarks.corpora import main
from benchmarks.corpus import Corpus


@pytest.fixture
def build(tmp_path):
    def build(name, files):
        for place, content in files.items():
            path = tmp_path / "origin" / place
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return CliRunner().invoke(main, [name, str(tmp_path / "origin"), "--into", str(tmp_path)])

    return build


def records(path):
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [tuple(json.loads(line).values()) for line in lines]


def test_a_message_keeps_its_subject_and_body_and_loses_addresses(build, tmp_path):
    first = b"From: ann@example.org\nSubject: Re: caf\xe9\n  hours\n\nAsk <bo@example.org> now.\n"
    second = b"Content-Type: multipart/mixed; boundary=x\r\n\r\n--x\r\nNote: no subject\r\n"
    files = {"20_newsgroups/sci.med/7": second, "20_newsgroups/alt.food/7": first, "README": b"x"}
    assert "2 documents" in build("ng20", files).output
    assert records(tmp_path / "ng20.jsonl.xz") == [
        (1, "Re: café hours", "Ask  now."),
        (2, "", "--x\nNote: no subject"),
    ]
    assert len(Corpus.read(tmp_path / "ng20.jsonl.xz")) == 2


def test_a_dictionary_entry_stands_once_however_many_headwords_it_has(build, tmp_path):
    entries = b"about".ljust(64) + b"Byte\n   Eight bits\nBit\n\tOne"
    index = b"00-database-info\tA\tF\nbit\tBT\tI\nbyte\tBA\tT\noctet\tBA\tT\n"
    build("foldoc", {"dictd/foldoc.index": index, "dictd/foldoc.dict.dz": gzip.compress(entries)})
    assert records(tmp_path / "foldoc.jsonl.xz") == [
        (1, "byte", "Byte\n Eight bits"),
        (2, "bit", "Bit\n One"),
    ]


def test_short_and_repeated_quotations_are_left_out(build, tmp_path):
    long = "Wer früh sucht, der findet " + "viel " * 12 + "mehr."
    build("de", {"de/zitate": f"{long}\n%\nKurz.\n%\n{long}\n%\n".encode()})
    assert records(tmp_path / "de.jsonl.xz") == [(1, "Wer früh sucht, der findet", long)]


@pytest.mark.parametrize("name", ["ng20", "foldoc", "gcide", "de"])
def test_the_wrong_folder_is_refused_and_nothing_is_written(build, tmp_path, name):
    result = build(name, {"notes.txt": b"other"})
    assert result.exit_code == 2
    assert "holds no" in result.output
    assert not list(tmp_path.glob("*.xz"))
