"""`sql`, `search` and `export`: getting the documents out."""

import sys
from dataclasses import asdict
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from crawler.cli.logs import start_logging
from crawler.cli.options import COUNT, FILE, db_option, existing_database, json_option
from crawler.cli.output import print_json, print_rows
from crawler.wording import clean, one_line

if TYPE_CHECKING:
    from crawler.store.full_text import Match

SEARCH_OPTIONS = ("--source", "--limit", "--json", "--db")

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
    output: Path,
    form: Literal["csv", "json"] | None,
    columns: bool,
    since: int | None,
    source: str | None,
    db: str,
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
    from crawler.api import Crawler

    start_logging()
    with Crawler(db) as store:
        done = store.export(output, source=source, since=since, format=form, columns=columns)
    what = done.unit + "s" * (done.count != 1)
    print(f"Exported {done.count:,} {what}. Next time: --since {done.last_change}", file=sys.stderr)
