"""Builds a corpus file, JSON Lines of `id`, `title` and `text`, from its public origin."""

import gzip
import json
import lzma
import re
import string
from collections.abc import Callable, Iterator
from email.parser import HeaderParser
from functools import partial, reduce
from pathlib import Path

import click

Entries = Iterator[tuple[str, str]]  # titles and texts

ADDRESS = re.compile(r"(?<!\S)\S+@\S+")
DICTD_DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"
SHORTEST_QUOTATION = 80  # characters
TITLE_WORDS, LONGEST_TITLE = 5, 40


def newsgroups(folder: Path) -> Entries:
    """The subject and body of each message in each group's folder, less e-mail addresses."""
    for path in sorted(folder.rglob("[0-9]*")):
        if path.name.isdigit() and path.is_file():
            message = HeaderParser().parsestr(path.read_text("latin-1"))
            subject = ADDRESS.sub("", message.get("Subject", ""))
            yield " ".join(subject.split()), ADDRESS.sub("", str(message.get_payload())).strip()


def dictionary(name: str, folder: Path) -> Entries:
    """Each entry of a dictd database once, under the first headword that points to it."""
    index = find(folder, f"{name}.index")
    entries = gzip.decompress(find(folder, f"{name}.dict.dz").read_bytes())
    headwords: dict[tuple[int, int], str] = {}
    for line in index.read_text("utf-8").splitlines():
        headword, offset, size = line.split("\t")
        if not headword.startswith("00-"):  # these describe the database itself
            headwords.setdefault((dictd_number(offset), dictd_number(size)), headword)
    for (start, length), headword in sorted(headwords.items()):
        text = entries[start : start + length].decode("utf-8", "replace")
        yield headword, re.sub(r"[ \t]+", " ", text).strip()


def dictd_number(digits: str) -> int:
    return reduce(lambda number, digit: 64 * number + DICTD_DIGITS.index(digit), digits, 0)


def quotations(folder: Path) -> Entries:
    """The distinct longer quotations of the file `zitate`, each titled with its first words."""
    texts = ADDRESS.sub("", find(folder, "zitate").read_text("utf-8")).split("\n%\n")
    for text in dict.fromkeys(map(str.strip, texts)):
        if len(text) >= SHORTEST_QUOTATION:
            yield " ".join(text.split()[:TITLE_WORDS])[:LONGEST_TITLE], text


def find(folder: Path, name: str) -> Path:
    path = next(folder.rglob(name), None)
    if path is None:
        raise click.UsageError(f"{folder} holds no {name}; --help says where to get it")
    return path


READERS: dict[str, Callable[[Path], Entries]] = {
    "ng20": newsgroups,
    "foldoc": partial(dictionary, "foldoc"),
    "gcide": partial(dictionary, "gcide"),
    "de": quotations,
    "wn": partial(dictionary, "wn"),
}


@click.command()
@click.argument("name", metavar="NAME", type=click.Choice(list(READERS)))
@click.argument("path", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--into",
    default=".",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to, instead of the current one.",
)
def main(name: str, path: Path, into: Path) -> None:
    """Writes NAME.jsonl.xz from the unpacked files anywhere under the folder PATH.

    \b
    ng20    20 Newsgroups, collected by Ken Lang and published by Tom Mitchell:
            the 19,997-message archive at http://qwone.com/~jason/20Newsgroups/
    foldoc  The Free On-line Dictionary of Computing, edited by Denis Howe:
            Debian's dict-foldoc
    gcide   The GNU Collaborative International Dictionary of English:
            Debian's dict-gcide
    de      German quotations: Debian's fortunes-de, by Andreas Tille and others
    wn      WordNet, by Princeton University: Debian's dict-wn

    \b
    A Debian package need not be installed:
        apt-get download dict-foldoc && dpkg -x dict-foldoc_*.deb unpacked
        python -m benchmarks.corpora foldoc unpacked
    """
    entries = list(READERS[name](path))
    if not entries:
        raise click.UsageError(f"{path} holds no documents of {name}; --help says where they are")
    into.mkdir(parents=True, exist_ok=True)
    target = into / f"{name}.jsonl.xz"
    with lzma.open(target, "wt", encoding="utf-8", preset=1) as lines:
        for number, (title, text) in enumerate(entries, 1):
            record = {"id": number, "title": title, "text": text}
            print(json.dumps(record, ensure_ascii=False), file=lines)
    click.echo(f"{target}: {len(entries):,} documents")


if __name__ == "__main__":
    main()
