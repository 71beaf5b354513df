"""`fields`: what a source's documents hold beside their title and text."""

from dataclasses import astuple

import click

from crawler import wording
from crawler.cli.logs import start_logging
from crawler.cli.options import db_option, json_option
from crawler.cli.output import print_json, print_table
from crawler.text_formats import as_text

EXAMPLE_CHARACTERS = 60


@click.command()
@click.argument("name")
@json_option
@db_option
def fields(name: str, as_json: bool, db: str) -> None:
    """List a source's fields: type, how often filled, and an example.

    \b
    Example:
      crawler fields example.org
    """
    from crawler.api import Crawler

    start_logging()
    with Crawler(db) as store:
        rows = list(map(astuple, store.fields(name)))
    columns = "field", "type", "filled", "share", "example"
    if as_json:
        print_json([dict(zip(columns, row, strict=True)) for row in rows])
    elif rows:
        shown = ((*row, wording.share(s), as_text(e)[:EXAMPLE_CHARACTERS]) for *row, s, e in rows)
        print_table(columns, shown)
    else:
        advice = "Name some with `fields` under [results] or [document] in its source file"
        print(wording.one_line(f"The documents of {name} have no fields. {advice}"))
