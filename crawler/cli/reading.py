"""`sql`, `search` and `export`: getting the documents out."""

import click

from crawler.cli.options import db_option, existing_database
from crawler.cli.output import print_rows


@click.command()
@click.argument("statement")
@click.option("--csv", "form", flag_value="csv", help="Print CSV.")
@click.option("--json", "form", flag_value="json", help="Print JSON.")
@db_option
def sql(statement: str, form: str | None, db: str) -> None:
    """Run one read-only SQL statement.

    The views: documents, changes, earlier_versions, gone_documents, unfetched_documents,
    discoveries, terms, queries, overflowed_queries, query_sessions, sources, coverage_history,
    rounds and troubles.

    \b
    Example:
      crawler sql "select title, url from documents limit 5"
    """
    from crawler.store.readonly import read_only

    with read_only(existing_database(db), statement) as (columns, rows):
        print_rows(columns, rows, form or "table")
