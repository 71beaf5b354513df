"""What the benchmark commands share: their sources, their arguments and their tables."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import click

from benchmarks.corpus import Corpus
from benchmarks.engine import Behaviour, Engine

Command = TypeVar("Command", bound=Callable[..., Any])

corpora_argument = click.argument(
    "corpora", type=click.Path(exists=True, file_okay=False, path_type=Path)
)


@dataclass(frozen=True)
class Source:
    corpus: str  # the name of its file, less `.jsonl.xz`
    behaviour: Behaviour
    documents: int | None = None  # only the first so many
    language: str = "en"

    def path(self, corpora: Path) -> Path:
        return corpora / f"{self.corpus}.jsonl.xz"

    def engine(self, corpora: Path) -> Engine:
        return Engine(_read(self.path(corpora), self.documents), self.behaviour)


@lru_cache(maxsize=1)
def _read(path: Path, documents: int | None) -> Corpus:
    if not path.exists():
        raise click.ClickException(f"{path} is missing; see `python -m benchmarks.corpora --help`")
    return Corpus.read(path, documents)


def choice_option(name: str, choices: Iterable[str]) -> Callable[[Command], Command]:
    """A repeatable option that picks from a list, and by default takes all of it."""
    every = list(choices)
    kind, text = click.Choice(every), "Repeatable; all by default."
    return click.option(f"--{name}", f"{name}s", type=kind, multiple=True, default=every, help=text)


def print_table(rows: Iterable[Mapping[str, object]]) -> None:
    """Prints Markdown, each row as soon as it is measured."""
    for number, row in enumerate(rows):
        if not number:
            click.echo(f"| {' | '.join(row)} |\n|{'---|' * len(row)}")
        click.echo(f"| {' | '.join(map(str, row.values()))} |")
