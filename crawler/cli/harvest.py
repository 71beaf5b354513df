"""`harvest` and `demo`: one source, in the foreground."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from crawler import wording
from crawler.cli.logs import start_logging
from crawler.cli.options import command_line, db_option, json_option, source_options
from crawler.cli.output import print_json
from crawler.cli.progress import showing_progress
from crawler.cli.summary import EXIT_CODES, print_summary
from crawler.wording import one_line

if TYPE_CHECKING:
    from crawler.harvest.targets import Target
    from crawler.store.database import Database


@click.command()
@click.argument("where", metavar="TARGET")
@source_options
@click.option(
    "--refresh", is_flag=True, help="On a finished source, look for what is new or changed."
)
@json_option
@db_option
def harvest(where: str, refresh: bool, as_json: bool, db: str, **flags: Any) -> None:
    """Harvest a source until returns diminish. Run again, it resumes.

    TARGET is a page with a search form, a results or API URL, a TOML source file, or the name of a
    source that is in the database. It exits 0 when done, 3 when stalled and 4 when blocked.

    \b
    Examples:
      crawler harvest https://example.org/search
      crawler harvest 'https://example.org/api?q={query}' --rate 2
      crawler harvest example.toml --max-requests 500
    """
    from crawler.harvest.targets import resolve_target
    from crawler.store.database import Database

    database = Database(db)
    status, exit_code = _run(database, resolve_target(database, where, flags), refresh)
    if as_json:
        print_json(status)
    else:
        print_summary(status)
    if not as_json and not refresh and status["stop_reason"] in ("diminished", "complete"):
        later = command_line("harvest", status["name"], "--refresh")
        print(one_line(f"To look for new and changed documents later: {later}"))
    sys.exit(exit_code)


@click.command()
@click.option(
    "--documents",
    type=click.IntRange(10, 5000),
    default=2000,
    metavar="N",
    help="How many the site holds.  [default: 2000]",
)
@db_option
def demo(documents: int, db: str) -> None:
    """Start a small search site on this machine, and harvest it.

    The site searches the docstrings of Python's standard library. Each run replaces the last one's
    source, which is named demo.

    \b
    Example:
      crawler demo
    """
    from crawler.demo.site import RETURN_LIMIT, serving_docstrings
    from crawler.demo.source import demo_source
    from crawler.harvest.targets import Target
    from crawler.store.database import Database

    database = Database(db)
    with serving_docstrings(documents) as site:
        source = demo_source(database, site.url)
        shape = f"{site.size:,} docstrings and returns at most {RETURN_LIMIT} for a query"
        print(f"{site.url} holds {shape}. The crawler is told only the URL.", file=sys.stderr)
        status, exit_code = _run(database, Target(source), refresh=False)
    print_summary(status)
    held = status["documents"]
    truth = f"{wording.share(held / site.size)} ({held:,} of {site.size:,})"
    print(f"\nEstimated coverage  {wording.coverage(status)}\nTrue coverage       {truth}")
    print(f"\nNow try:\n  {command_line('sql', 'select title, url from documents limit 5')}")
    print(f"  {command_line('search', 'temporary file')}\n  {command_line('status', 'demo')}")
    sys.exit(exit_code)


def _run(database: "Database", target: "Target", refresh: bool) -> tuple[Mapping[str, Any], int]:
    import trio

    from crawler.harvest.foreground import Foreground
    from crawler.store.overview import read_overview

    start_logging()
    with showing_progress() as watch:
        outcome = trio.run(
            Foreground(
                database, target.source, refresh, lambda row: watch(vars(row)), target.file
            ).harvest
        )
    interrupted = 128 + (outcome.signal or 0)
    if outcome.name is None:
        sys.exit(interrupted)
    (status,) = read_overview(database, outcome.name).sources
    database.close()
    reason = status["stop_reason"]
    return status, EXIT_CODES.get(reason, 0) if reason else interrupted
