"""`Crawler`: one database, and all that a program can do with it."""

import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, overload

from crawler.api.results import (
    ChangedDocument,
    Exported,
    FieldSummary,
    SourceStatus,
    StoredDocument,
    document_of,
    status_of,
)
from crawler.errors import Blocked
from crawler.store import full_text
from crawler.store.database import Database
from crawler.store.export import Export
from crawler.store.overview import read_overview
from crawler.store.readonly import distinct_names, read_only
from crawler.store.search_words import SearchWords

if TYPE_CHECKING:
    from crawler.harvest.reparse import Reparsed
    from crawler.preview.writing import Previewed

# Without a handler, Python would print our warnings, and a site's text in them, on stderr.
logging.getLogger("crawler").addHandler(logging.NullHandler())

Location = str | os.PathLike[str]


class Crawler:
    """Every method blocks until it is done, and may be called from any thread.

    `settings` are the keys of a source file, with a dict for each of its tables. The methods that
    send requests import what they need themselves, so that the others start quickly.
    """

    def __init__(self, db: Location | None = None) -> None:
        """`db` is a SQLite path or a PostgreSQL URL: by default $CRAWLER_DB, else crawler.db."""
        default = os.environ.get("CRAWLER_DB") or "crawler.db"
        self._database = Database(default if db is None else os.fspath(db))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the connections to the database. A later call opens new ones."""
        self._database.close()

    def harvest(
        self,
        where: Location,
        *,
        refresh: bool | Mapping[str, Any] = False,
        progress: Callable[[SourceStatus], object] | None = None,
        stop: threading.Event | None = None,
        **settings: Any,
    ) -> SourceStatus:
        """Harvests a URL, a source file or a stored source until it stops. Run again, it resumes.

        `refresh` then looks for changes: True, or the settings of `[refresh]`.
        `progress` is called in this thread with the latest figures. Setting `stop` ends the harvest
        once the requests in flight are done. So does a KeyboardInterrupt, which is then raised.
        """
        from crawler.api.background import run_in_background
        from crawler.harvest.foreground import Foreground
        from crawler.harvest.targets import resolve_target

        table = {"refresh": refresh} if refresh and refresh is not True else {}
        found = resolve_target(self._database, os.fspath(where), _as_toml(settings | table))
        latest: deque[dict[str, Any]] = deque(maxlen=1)  # so a slow callback holds up nothing
        run = Foreground(
            self._database,
            found.source,
            bool(refresh) or isinstance(refresh, Mapping),
            lambda figures: latest.append(dict(vars(figures))),
            found.file,
        )

        def report() -> None:
            if progress and latest:
                figures = latest.pop()
                state = "waiting" if figures["waiting_for"] else "running"
                progress(status_of(figures | {"name": run.name, "state": state}))

        unstored = found.source.settings.name or found.source.suggested_name
        try:
            run_in_background(run.harvest, run.drain, stop, report)
        except Blocked as blocked:  # at the first look, before anything is stored
            return SourceStatus(unstored, "blocked", "blocked", str(blocked))
        if run.name is None:
            return SourceStatus(unstored, "interrupted")
        result = self.status(run.name)
        if progress:
            progress(result)
        return result

    @staticmethod
    def probe(where: Location, *, quick: bool = False, **settings: Any) -> dict[str, Any]:
        """Tries a URL or a source file, and stores nothing. Returns what `probe --json` prints."""
        from crawler.api.background import run_in_background
        from crawler.harvest.probe import probe_source
        from crawler.settings.load import load_source

        source = load_source(os.fspath(where), _as_toml(settings))
        return run_in_background(partial(probe_source, source, not quick))

    def preview(
        self, where: Location, output: Location, *, fetch: bool = False, **settings: Any
    ) -> "Previewed":
        """Writes an HTML page that shows what a harvest would store, and stores nothing.

        For a stored source it sends nothing either, unless `fetch` is set.
        """
        from crawler.api.background import run_in_background
        from crawler.harvest.targets import resolve_target
        from crawler.preview.writing import write_preview

        target = resolve_target(self._database, os.fspath(where), _as_toml(settings))
        return run_in_background(
            partial(write_preview, self._database, target, Path(output), fetch)
        )

    def add(self, *places: Location, **settings: Any) -> list[str]:
        """Gives the daemon these sources, all or none. Returns their names."""
        from crawler.daemon.admin import add_sources

        return add_sources(self._database, [os.fspath(t) for t in places], _as_toml(settings))

    @overload
    def status(self) -> list[SourceStatus]: ...
    @overload
    def status(self, name: str) -> SourceStatus: ...
    def status(self, name: str | None = None) -> SourceStatus | list[SourceStatus]:
        """Where one source stands, or every source."""
        found = list(map(status_of, read_overview(self._database.require(), name).sources))
        return found if name is None else found[0]

    def documents(self, source: str | None = None) -> Iterator[StoredDocument]:
        """The current documents, as a stream from one snapshot of the database."""
        with self._database.require().reading() as connection:
            for row in Export(connection, source, None):
                yield document_of(row._asdict(), StoredDocument)

    def changes(self, since: int = 0, source: str | None = None) -> Iterator[ChangedDocument]:
        """The documents that are new, changed or gone since a change number, in its order."""
        with self._database.require().reading() as connection:
            for row in Export(connection, source, since):
                yield document_of(row._asdict(), ChangedDocument)

    def fields(self, name: str) -> list[FieldSummary]:
        """A source's fields, each with its type, how often it is filled, and an example."""
        from crawler.columns.survey import survey_sources

        with self._database.require().reading() as connection:
            survey = survey_sources(connection, name)[name]
        count = survey.documents or 1
        return [
            FieldSummary(path, f.evidence.notation().type, f.filled, f.filled / count, f.example)
            for path, f in survey.fields.items()
        ]

    def export(
        self,
        output: Location,
        *,
        source: str | None = None,
        since: int | None = None,
        format: Literal["csv", "json"] | None = None,
        columns: bool = False,
    ) -> Exported:
        """Writes a .jsonl, .csv, .parquet or .warc.gz file, whole or not at all. "-" is stdout."""
        from crawler.api.exporting import export

        return export(self._database, Path(output), source, since, format, columns)

    def reparse(self, where: Location, *, dry_run: bool = False, **settings: Any) -> "Reparsed":
        """Reads a source's stored responses again under today's settings, and sends nothing."""
        from crawler.api.background import run_in_background
        from crawler.harvest.reparse import reparse
        from crawler.harvest.targets import resolve_target

        target = resolve_target(self._database.require(), os.fspath(where), _as_toml(settings))
        return run_in_background(partial(reparse, self._database, target, dry_run))

    def search(
        self, words: str, *, source: str | None = None, limit: int = 10
    ) -> list[full_text.Match]:
        """The documents that hold all of the words, best first."""
        with self._database.require().reading() as connection:
            return full_text.search(connection, SearchWords(words), source, limit)

    def sql(self, statement: str) -> list[dict[str, Any]]:
        """The rows of one read-only statement."""
        with read_only(self._database.require(), statement) as (columns, rows):
            names = distinct_names(columns)
            return [dict(zip(names, row, strict=True)) for row in rows]


def _as_toml(value: Any, key: str = "") -> Any:
    """Python's values as a source file would give them."""
    if hasattr(value, "tolist"):  # a number or a column from NumPy or pandas
        value = value.tolist()
    if isinstance(value, Mapping):
        return {name: _as_toml(item, str(name)) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_toml, value))
    if key.endswith("_file") and isinstance(value, str | os.PathLike):
        return str(Path(value).expanduser().absolute())  # the daemon runs in another folder
    return os.fspath(value) if isinstance(value, os.PathLike) else value
