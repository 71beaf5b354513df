"""`fields`: what a source's documents hold beside their title and text."""

import sys
from typing import TYPE_CHECKING

import click

from crawler import wording
from crawler.cli.options import db_option, existing_database, json_option
from crawler.cli.output import as_text, print_json, print_table

if TYPE_CHECKING:
    import sqlalchemy as sa

    from crawler.columns.survey import Survey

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
    with existing_database(db).reading() as connection:
        survey = surveyed(connection, name)[name]
    rows = [
        (
            path,
            field.evidence.notation().type,
            field.filled,
            field.filled / (survey.documents or 1),
            field.example,
        )
        for path, field in survey.fields.items()
    ]
    columns = "field", "type", "filled", "share", "example"
    if as_json:
        print_json([dict(zip(columns, row, strict=True)) for row in rows])
    elif rows:
        shown = ((*row, wording.share(s), as_text(e)[:EXAMPLE_CHARACTERS]) for *row, s, e in rows)
        print_table(columns, shown)
    else:
        advice = "Name some with `fields` under [results] or [document] in its source file"
        print(wording.one_line(f"The documents of {name} have no fields. {advice}"))


def surveyed(connection: "sa.Connection", source: str | None) -> dict[str, "Survey"]:
    from crawler.columns.survey import MOST_FIELDS, survey_sources

    surveys = survey_sources(connection, source)
    for name in (name for name, survey in surveys.items() if survey.is_cut):
        cut = f"{name} has over {MOST_FIELDS:,} fields. The rest are only in the column `fields`"
        print(wording.one_line(cut), file=sys.stderr)
    return surveys
