"""Writes the documents, or their responses, to a file."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from crawler.api.results import Exported
from crawler.columns.survey import survey_sources
from crawler.columns.table import TypedTable
from crawler.destination import draft_of, writing_bytes_to, writing_to
from crawler.errors import SettingsError
from crawler.store.database import Database
from crawler.store.export import COLUMNS, Export
from crawler.text_formats import write_csv, write_json_lines

WARC_ENDINGS = (".warc", ".warc.gz")
UNWRITTEN_FORMATS = (".xlsx", ".xls", ".ods", ".tsv", ".xml", ".gz", ".zip", ".xz", ".zst")


def export(
    database: Database,
    output: Path,
    source: str | None,
    since: int | None,
    form: str | None,
    columns: bool,
) -> Exported:
    """Writes one snapshot of the database. With no `form`, the file's name chooses it."""
    suffix, is_warc = output.suffix.lower(), output.name.lower().endswith(WARC_ENDINGS)
    if form not in (None, "csv", "json"):
        raise SettingsError(f'format is {form!r}. Give "csv" or "json", or leave it out')
    if suffix in UNWRITTEN_FORMATS and not is_warc:
        raise SettingsError(
            f"It writes no {suffix} file. Name a .csv, .jsonl, .parquet or .warc.gz file"
        )
    form = form or suffix.removeprefix(".")
    with database.require().reading() as connection:
        rows = Export(connection, source, since)
        if is_warc:
            from crawler.store.warc import write_warc

            with writing_bytes_to(output, database) as out:
                count = write_warc(connection, out, source, since, suffix == ".gz")
            return Exported(count, "response", rows.last_change)
        if form == "parquet":
            from crawler.columns.parquet import write_parquet

            with draft_of(output, database) as draft:
                write_parquet(TypedTable(COLUMNS, survey_sources(connection, source)), rows, draft)
        elif columns:
            table = TypedTable(COLUMNS, survey_sources(connection, source))
            _write_text(table.columns, table.text_rows(rows), form, output, database)
        else:
            _write_text(COLUMNS, rows, form, output, database)
    return Exported(rows.count, "document" if since is None else "change", rows.last_change)


def _write_text(
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
    form: str,
    output: Path,
    database: Database,
) -> None:
    # Excel reads a file as UTF-8 only if it begins with a byte-order mark.
    with writing_to(output, database, "utf-8-sig" if form == "csv" else "utf-8") as out:
        (write_csv if form == "csv" else write_json_lines)(columns, rows, out)
