"""The documents as a stream: all that are current, or those that changed since a number."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from crawler.errors import SettingsError
from crawler.store.schema import shared
from crawler.store.sources import source_id_of

ROWS_IN_MEMORY = 50

_changes = sa.table(
    "changes",
    *map(sa.column, ("change_number", "change", "id", "source", "key", "url", "title", "text")),
    sa.column("fields", sa.JSON),
    *map(sa.column, ("content", "media_type", "version")),
    sa.column("found_at", sa.DateTime),
    sa.column("changed_at", sa.DateTime),
)
COLUMNS = (*_changes.c.keys(), "attachments")
OF_A_FILE = (
    "url",
    "name",
    "media_type",
    "bytes",
    "sha256",
    "state",
    "error",
    "text",
    "ocr",
    "unread",
)


class Export:
    """`last_change` and the rows come from one snapshot: `since` that number misses nothing."""

    def __init__(self, connection: sa.Connection, source: str | None, since: int | None) -> None:
        self._connection = connection
        self.last_change: int = connection.execute(sa.select(shared.c.change_number)).scalar_one()
        self.count = 0
        if since is not None and since > self.last_change:
            raise SettingsError(
                f"--since {since} is past this database's last change, {self.last_change}. "
                "If the number is from another database, export this one whole, without --since"
            )
        wanted = _changes.c.change != "gone" if since is None else _changes.c.change_number > since
        self._rows = sa.select(_changes, _files_as_json(connection)).where(wanted)
        self._rows = self._rows.order_by(_changes.c.change_number)
        if source is not None:
            source_id_of(connection, source)
            self._rows = self._rows.where(_changes.c.source == source)

    def __iter__(self) -> Iterator[sa.Row[*tuple[Any, ...]]]:
        streamed = {"yield_per": ROWS_IN_MEMORY}
        for row in self._connection.execute(self._rows, execution_options=streamed):
            self.count += 1
            yield row


def _files_as_json(connection: sa.Connection) -> sa.Label[Any]:
    """A list for each document, or null where it has none."""
    pairs = ", ".join(f"'{name}', f.{name}" for name in OF_A_FILE)
    listed = (
        f"nullif(json_group_array(json_object({pairs})), '[]')"
        if connection.dialect.name == "sqlite"
        else f"json_agg(json_build_object({pairs}))"
    )
    files = "SELECT * FROM attachments WHERE attachments.id = changes.id ORDER BY position"
    return sa.literal_column(f"(SELECT {listed} FROM ({files}) f)", sa.JSON).label("attachments")


def fields_of_changes(connection: sa.Connection, source: str | None) -> Iterable[Sequence[Any]]:
    """The source, the change and the fields of every document, gone ones included."""
    rows = sa.select(*_changes.c["source", "change", "fields"]).order_by(_changes.c.change_number)
    if source is not None:
        source_id_of(connection, source)
        rows = rows.where(_changes.c.source == source)
    return connection.execute(rows, execution_options={"yield_per": ROWS_IN_MEMORY})
