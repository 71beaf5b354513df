"""`audit`: coverage measured against the user's own list."""

from dataclasses import asdict
from pathlib import Path

import click

from crawler import wording
from crawler.cli.options import db_option, existing_database, json_option
from crawler.cli.output import print_json
from crawler.wording import one_line

SHOWN = 10


@click.command()
@click.argument("name")
@click.option(
    "--known",
    type=click.Path(path_type=Path),
    required=True,
    metavar="FILE",
    help="Keys, URLs or values of a field, one a line or in a CSV column.",
)
@click.option(
    "--column", help="Its heading, or its number from 1.  [default: the one that matches]"
)
@click.option(
    "--field",
    metavar="NAME",
    help="Match this field.  [default: keys and URLs, else the one that matches]",
)
@json_option
@db_option
def audit(
    name: str, known: Path, column: str | None, field: str | None, as_json: bool, db: str
) -> None:
    """Measure coverage against documents that you know to exist.

    \b
    Example:
      crawler audit example.org --known catalogue.csv
    """
    from crawler.harvest.audit import audit_source

    result = audit_source(existing_database(db), name, known, column, field)
    if as_json:
        print_json(asdict(result))
        return
    if result.field:
        print(f"The list was matched on the field {one_line(result.field)}.")
    print(f"{result.found:,} of {result.known:,} known documents are harvested.")
    print(f"Coverage, if the list is a fair sample  {wording.coverage(asdict(result))}")
    print(f"The crawler's own estimate              {wording.share(result.estimate)}")
    for entry in result.missing[:SHOWN]:
        print(f"  missing: {one_line(entry)}")
    if len(result.missing) > SHOWN:
        print(f"  and {len(result.missing) - SHOWN:,} more; --json lists them all")
