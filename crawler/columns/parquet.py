"""Writes a typed table as Parquet, a group of rows at a time."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from crawler.columns.table import TypedTable
from crawler.columns.types import FieldType, as_text
from crawler.errors import SettingsError

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError:
    raise SettingsError(
        "Parquet needs pyarrow. Install the crawler with its extra: deepweb-crawler[parquet]"
    ) from None

GROUP_BYTES = 32 << 20  # of Python's values, roughly. It bounds the memory, however long the texts
CELL_BYTES = 60
ARROW_TYPES = {
    FieldType.TEXT: pa.string(),
    FieldType.INTEGER: pa.int64(),
    FieldType.NUMBER: pa.float64(),
    FieldType.BOOLEAN: pa.bool_(),
    FieldType.DATE: pa.date32(),
    FieldType.TIME: pa.timestamp("us", "UTC"),
    FieldType.LOCAL_TIME: pa.timestamp("us"),
    FieldType.LIST: pa.list_(pa.string()),
}
# The export's other columns are text, or JSON written as text.
OWN_TYPES = dict.fromkeys(("change_number", "id", "version"), FieldType.INTEGER)
OWN_TYPES |= dict.fromkeys(("found_at", "changed_at"), FieldType.TIME)
CASTS = {FieldType.TEXT: as_text, FieldType.NUMBER: float}


def write_parquet(table: TypedTable, export: Iterable[Sequence[Any]], path: Path) -> None:
    types = dict.fromkeys(table.columns, FieldType.TEXT) | OWN_TYPES | table.field_types
    schema = pa.schema((name, ARROW_TYPES[kind]) for name, kind in types.items())
    # Opened here, since pyarrow would take a name such as s3:... for an address.
    with path.open("wb") as file, pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for group in _groups(table.rows(export), list(types.values())):
            writer.write_table(pa.table(list(map(list, zip(*group, strict=True))), schema=schema))
            group.clear()


def _groups(rows: Iterable[list[Any]], types: list[FieldType]) -> Iterator[list[list[Any]]]:
    casts = [(at, CASTS[kind]) for at, kind in enumerate(types) if kind in CASTS]
    group: list[list[Any]] = []
    size = 0
    for row in rows:
        size += CELL_BYTES * len(row)
        for at, cast in casts:
            if row[at] is not None:
                row[at] = cell = cast(row[at])
                size += len(cell) if isinstance(cell, str) else 0
        group.append(row)
        if size > GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
