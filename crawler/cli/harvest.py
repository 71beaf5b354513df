"""`harvest` and `demo`: one source, in the foreground."""

import signal
import sys
from collections.abc import Mapping
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

import click

from crawler import wording
from crawler.cli.first_document import FirstDocument
from crawler.cli.logs import start_logging
from crawler.cli.options import command_line, db_option, json_option, source_options
from crawler.cli.output import print_json
from crawler.cli.progress import showing_progress
from crawler.cli.signals import StopOnSignal
from crawler.cli.summary import EXIT_CODES, print_summary
from crawler.errors import Blocked
from crawler.wording import one_line

if TYPE_CHECKING:
    from crawler.api import SourceStatus


@click.command()
@click.argument("where", metavar="TARGET")
@source_options
@click.option(
    "--refresh",
    is_flag=True,
    help="Look for what is new or changed. An unfinished harvest is finished first.",
)
@json_option
@db_option
def harvest(where: str, refresh: bool, as_json: bool, db: str, **flags: Any) -> None:
    """Harvest a source until returns diminish. Run again, it resumes.

    TARGET is a page with a search form, a results or API URL, a TOML source file, a file with
    a request copied as cURL, or the name of a source that is in the database. It exits 0 when
    done, 3 when stalled and 4 when blocked.

    \b
    Examples:
      crawler harvest https://example.org/search
      crawler harvest 'https://example.org/api?q={query}' --rate 2
      crawler harvest example.toml --max-requests 500
    """
    status, exit_code = _run(db, where, refresh=refresh, **flags)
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
@click.option(
    "--serve",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="Only serve the site, at this port, until Ctrl-C. 0 takes a free one.",
)
@db_option
def demo(documents: int, serve: int | None, db: str) -> None:
    """Start a small search site on this machine, and harvest it.

    The site searches the docstrings of Python's standard library. Each run replaces the last one's
    source, which is named demo.

    \b
    Examples:
      crawler demo
      crawler demo --serve 8765 --documents 200
    """
    from crawler.demo.site import RETURN_LIMIT, serving_docstrings
    from crawler.demo.source import NAME, delete_last_demo
    from crawler.store.database import Database

    if serve is not None:
        with serving_docstrings(documents, serve) as site, suppress(KeyboardInterrupt):
            print(site.url, flush=True)
            print(f"It holds {site.size:,} docstrings. Ctrl-C ends it.", file=sys.stderr)
            signal.pause()
        return
    with closing(Database(db)) as database:
        delete_last_demo(database)
    with serving_docstrings(documents) as site:
        shape = f"{site.size:,} docstrings and returns at most {RETURN_LIMIT} for a query"
        print(f"{site.url} holds {shape}. The crawler is told only the URL.", file=sys.stderr)
        status, exit_code = _run(db, site.url, name=NAME, rate=0.0)
    print_summary(status)
    held = status["documents"]
    truth = f"{wording.share(held / site.size)} ({held:,} of {site.size:,})"
    print(f"\nEstimated coverage  {wording.coverage(status)}\nTrue coverage       {truth}")
    print(f"\nNow try:\n  {command_line('sql', 'select title, url from documents limit 5')}")
    print(f"  {command_line('search', 'temporary file')}\n  {command_line('status', 'demo')}")
    sys.exit(exit_code)


def _run(db: str, where: str, **settings: Any) -> tuple[Mapping[str, Any], int]:
    from crawler.api import Crawler

    start_logging()
    with StopOnSignal() as signals, showing_progress() as watch, Crawler(db) as store:
        first = FirstDocument(store)

        def show(status: "SourceStatus") -> None:
            watch(status.details)
            first.show_when_stored(status)

        result = store.harvest(where, progress=show, stop=signals.stop, **settings)
    if not result.details:  # it ended before anything was stored
        if result.stop_detail:
            raise Blocked(result.stop_detail)
        sys.exit(signals.exit_code)
    reason = result.stop_reason
    return result.details, EXIT_CODES.get(reason, 0) if reason else signals.exit_code
