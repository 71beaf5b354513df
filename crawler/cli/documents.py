"""`sql`, `search` and `export`: getting the documents out."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from crawler.cli.destination import FILE, draft_of, writing_to
from crawler.cli.fields import surveyed
from crawler.cli.options import COUNT, db_option, existing_database, json_option
from crawler.cli.output import as_json, print_json, print_rows, write_csv
from crawler.cli.responses import WARC_ENDINGS, export_warc
from crawler.wording import clean, one_line

if TYPE_CHECKING:
    from crawler.store.database import Database
    from crawler.store.full_text import Match

# JSON allows these raw, but many readers of lines would end a line there.
LINE_SEPARATORS = {"\u2028": "\\u2028", "\u2029": "\\u2029"}

SEARCH_OPTIONS = ("--source", "--limit", "--json", "--db")
UNWRITTEN_FORMATS = (
    ".xlsx",
    ".xls",
    ".ods",
    ".tsv",
    ".xml",
    ".gz",
    ".zip",
    ".xz",
    ".zst",
)

source_option = click.option("--source", metavar="NAME", help="Only this source's documents.")


@click.command(context_settings={"ignore_unknown_options": True})  # SQL may begin with "--"
@click.argument("statement")
@click.option("--csv", "form", flag_value="csv", help="Print CSV.")
@click.option("--json", "form", flag_value="json", help="Print JSON.")
@db_option
def sql(statement: str, form: str | None, db: str) -> None:
    """Run one read-only SQL statement.

    The views: documents, attachments, responses, changes, earlier_versions, gone_documents,
    unfetched_documents, discoveries, terms, queries, overflowed_queries, query_sessions, sources,
    coverage_history, rounds, omissions and troubles. To see the columns of one:
    select * from VIEW limit 0

    \b
    Example:
      crawler sql "select title, url from documents limit 5"
    """
    from crawler.store.readonly import read_only

    with read_only(existing_database(db), statement) as (columns, rows):
        print_rows(columns, rows, form or "table")


# With -h as an option, a word such as -html would be taken for it.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", nargs=-1, required=True)
@source_option
@click.option("--limit", type=COUNT, default=10, metavar="N", help="How many.  [default: 10]")
@json_option
@db_option
def search(words: tuple[str, ...], source: str | None, limit: int, as_json: bool, db: str) -> None:
    """Find the documents that hold all of some words, best first.

    Case and punctuation do not matter, and there are no operators: any text is a valid search.

    \b
    Examples:
      crawler search temporary file
      crawler search 図書館 --source example.org --limit 50 --json
    """
    if words == ("-h",):
        print(click.get_current_context().get_help())
        return
    _refuse_mistyped_options(words)
    from crawler.api import Crawler
    from crawler.store.search_words import SearchWords

    with Crawler(db) as store:
        matches = store.search(" ".join(words), source=source, limit=limit)
    if as_json:
        print_json([asdict(match) for match in matches])
    elif matches:
        click.echo("\n\n".join(map(_shown, matches)))
    else:
        sought = ", ".join(word.text for word in SearchWords(" ".join(words)).words)
        none = f"No document holds all of: {sought}" if sought else "There is no word to search for"
        print(none, file=sys.stderr)


def _refuse_mistyped_options(words: tuple[str, ...]) -> None:
    """Other words that begin with dashes are searched for, as is anything after a bare `--`."""
    if "--" in sys.argv or len(words) == 1:
        return
    for word in words:
        name = word.partition("=")[0]
        close = get_close_matches(name, SEARCH_OPTIONS, 1, 0.8) if name.startswith("--") else []
        if close or name == "--csv":
            meant = close[0] if close else "--json"
            raise click.UsageError(f"No such option: {one_line(name)}. Did you mean {meant}?")


def _shown(match: "Match") -> str:
    snippet = clean(match.snippet)
    for start, end in reversed(match.highlights):
        snippet = snippet[:start] + click.style(snippet[start:end], bold=True) + snippet[end:]
    title = click.style(one_line(match.title) or "(no title)", bold=True)
    title += " (probably deleted from its site)" * match.vanished
    place = click.style(one_line(f"{match.source}: {match.url or match.key}"), dim=True)
    return "\n  ".join(filter(None, (title, place, snippet)))


@click.command()
@click.option(
    "--output", "-o", type=FILE, default="-", help="Write this file, whole or not at all."
)
@click.option("--csv", "form", flag_value="csv", help="Write CSV.  [default for a .csv file]")
@click.option("--json", "form", flag_value="json", help="Write JSON Lines.  [default]")
@click.option(
    "--columns", is_flag=True, help="Give each field a typed column.  [always for a .parquet file]"
)
@click.option(
    "--since",
    type=click.IntRange(min=0),
    metavar="N",
    help="Only what is new, changed or gone since this change number.",
)
@source_option
@db_option
def export(
    output: Path, form: str | None, columns: bool, since: int | None, source: str | None, db: str
) -> None:
    """Write the documents as JSON Lines, CSV, Parquet or WARC.

    It ends by telling, on stderr, the number to give to --since next time. In CSV, text that a
    spreadsheet would run as a formula gets an apostrophe before it; JSON Lines is exact.

    \b
    Examples:
      crawler export > documents.jsonl
      crawler export --since 1926 --output changes.csv
      crawler export --source example.org --output register.parquet
      crawler export --output responses.warc.gz
    """
    from crawler.columns.table import TypedTable
    from crawler.store.export import COLUMNS, Export

    if output.name.lower().endswith(WARC_ENDINGS):
        export_warc(output, source, since, db)
        return
    if output.suffix.lower() in UNWRITTEN_FORMATS:
        raise click.UsageError(
            f"It writes no {output.suffix} file. Name a .csv, .jsonl, .parquet or .warc.gz file"
        )
    database = existing_database(db)
    form = form or output.suffix.lower().removeprefix(".")
    if form == "parquet":
        from crawler.columns.parquet import write_parquet
    with database.reading() as connection:
        rows = Export(connection, source, since)
        if form == "parquet":
            with draft_of(output, database) as draft:
                write_parquet(TypedTable(COLUMNS, surveyed(connection, source)), rows, draft)
        elif columns:
            table = TypedTable(COLUMNS, surveyed(connection, source))
            _write_text(table.columns, table.text_rows(rows), form, output, database)
        else:
            _write_text(COLUMNS, rows, form, output, database)
    what = ("document" if since is None else "change") + "s" * (rows.count != 1)
    print(f"Exported {rows.count:,} {what}. Next time: --since {rows.last_change}", file=sys.stderr)


def _write_text(
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
    form: str,
    output: Path,
    database: "Database",
) -> None:
    # Excel reads a file as UTF-8 only if it begins with a byte-order mark.
    with writing_to(output, database, "utf-8-sig" if form == "csv" else "utf-8") as out:
        if form == "csv":
            write_csv(columns, rows, out)
        else:
            out.writelines(_json_line(dict(zip(columns, row, strict=True))) for row in rows)


def _json_line(record: object) -> str:
    line = as_json(record)
    for raw, escaped in LINE_SEPARATORS.items():
        line = line.replace(raw, escaped)
    return line + "\n"
