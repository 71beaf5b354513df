"""`report`: a page to read, keep or send on."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from crawler import text_formats, wording
from crawler.cli.options import FILE, db_option, existing_database, json_option
from crawler.destination import STDOUT, writing_to

USUAL_FILE = Path("crawler-report.html")


@click.command()
@click.argument("name", required=False)
@click.option(
    "--output",
    "-o",
    type=FILE,
    help=f"The file to write; - is stdout.  [default: {USUAL_FILE}, or stdout with --json]",
)
@json_option
@db_option
def report(name: str | None, output: Path | None, as_json: bool, db: str) -> None:
    """Write an HTML page on coverage, queries and trouble.

    It covers the source NAME, or every source. The page is one file, runs no script and loads
    nothing, so it can be sent on as it is.

    \b
    Examples:
      crawler report
      crawler report example.org --output example.html
    """
    from crawler.report.page import render
    from crawler.store.report_data import read_reports

    database = existing_database(db)
    reports = read_reports(database, name)
    path = output or (STDOUT[0] if as_json else USUAL_FILE)
    with writing_to(path, database) as out:
        figures = [asdict(each) for each in reports]
        print(text_formats.as_json(figures, indent=2) if as_json else render(reports), file=out)
    if path not in STDOUT:
        print(wording.one_line(f"Wrote {path}"), file=sys.stderr)
