"""`preview`: see what a harvest would store, before it is run or corrected."""

import sys
from pathlib import Path
from typing import Any

import click

from crawler.cli.logs import start_logging
from crawler.cli.options import FILE, db_option, source_options
from crawler.cli.summary import EXIT_CODES
from crawler.destination import STDOUT
from crawler.wording import one_line


@click.command()
@click.argument("where", metavar="TARGET")
@click.option(
    "--output",
    "-o",
    type=FILE,
    default="preview.html",
    help="The file to write; - is stdout.  [default: preview.html]",
)
@click.option("--fetch", is_flag=True, help="Ask the site, even if the source is stored.")
@source_options
@db_option
def preview(where: str, output: Path, fetch: bool, db: str, **flags: Any) -> None:
    """Write an HTML page that shows what a harvest would store.

    It fetches a few documents, and stores nothing. Point at a part of a page to get the line of a
    source file that takes it as the title, the text or a field, follows it or drops it. For a
    stored source it sends nothing, and shows what reparse would do.

    \b
    Examples:
      crawler preview https://example.org/search --output preview.html
      crawler preview example.toml
    """
    from crawler.api import Crawler

    start_logging()
    with Crawler(db) as store:
        done = store.preview(where, output, fetch=fetch, **flags)
    count = f"{done.documents} document{'s' * (done.documents != 1)}"
    how = f"from {done.requests:,} requests. Nothing was stored"
    if not done.requests:
        how = f"from stored responses, of which reparse would change {done.changed}"
    written = "" if output in STDOUT else f" Open {output} in a browser."
    print(one_line(f"{done.name}: {count} {how}.{written}"), file=sys.stderr)
    if done.problem:
        print(one_line(done.problem), file=sys.stderr)
        sys.exit(EXIT_CODES["blocked"])
