"""`status`, `queries` and `troubles`: how the harvest is going."""

import sys
import time
from typing import TYPE_CHECKING

import click

from crawler import wording
from crawler.cli.options import COUNT, command_line, db_option, existing_database, json_option
from crawler.cli.output import print_json, print_rows, print_table
from crawler.cli.summary import EXIT_CODES, needs, print_curve, print_summary
from crawler.errors import CrawlerError
from crawler.wording import clean, one_line

if TYPE_CHECKING:
    from crawler.store.database import Database
    from crawler.store.overview import Overview

WATCH_SECONDS = 2
COLUMNS = (
    "source",
    "state",
    "documents",
    "lack text",
    "coverage",
    "left",
    "time left",
    "stop",
    "last active",
)


@click.command()
@click.argument("name", required=False)
@click.option("--watch", is_flag=True, help="Show it again every two seconds, until Ctrl-C.")
@click.option(
    "--check",
    is_flag=True,
    help="For monitoring: exit 4 if a source is blocked, 3 if one stalled, and 1 if one needs "
    "you for another reason or the daemon is down or frozen.",
)
@json_option
@db_option
def status(name: str | None, watch: bool, check: bool, as_json: bool, db: str) -> None:
    """Show what needs you, what is left, and why each source stopped.

    \b
    Examples:
      crawler status
      crawler status example.org
    """
    from crawler.store.overview import read_overview

    database = existing_database(db)
    while True:
        overview = read_overview(database, name)
        if watch:
            click.clear()
        if as_json:
            print_json([source | {"needs": needs(source)} for source in overview.sources])
        else:
            _print_overview(database, overview, detailed=name is not None)
        if not watch:
            sys.exit(_health(overview) if check else 0)
        sys.stdout.flush()
        try:
            time.sleep(WATCH_SECONDS)
        except KeyboardInterrupt:
            return


def _health(overview: "Overview") -> int:
    needy = [source for source in overview.sources if needs(source)]
    codes = [EXIT_CODES.get(source["stop_reason"], 1) for source in needy]
    return max([int(overview.daemon_is_missed), *codes])


def _print_overview(database: "Database", overview: "Overview", detailed: bool) -> None:
    from crawler.store.overview import coverage_curve

    if overview.daemon_is_missed:
        cause = "frozen. End its process, and start" if overview.frozen_daemons else "down. Start"
        print(f"The daemon is {cause} it with `{command_line('run')}`")
    if detailed:
        (source,) = overview.sources
        print_summary(source, findings=True)
        with database.reading() as connection:
            print_curve(coverage_curve(connection, source["name"]), source["estimated_size"])
        return
    if not overview.sources:
        print(f"There are no sources yet. Add one with `{command_line('add', 'URL')}`")
        return
    wants = [f"{s['name']} is {need}" for s in overview.sources if (need := needs(s))]
    for want in wants:
        print(one_line(want))
    if not wants and not overview.daemon_is_missed:
        print("No source needs you.")
    print()
    print_table(COLUMNS, map(_row, overview.sources))
    if overview.daemons:
        budget = overview.daily_budget
        within = f", within {budget:,} requests a day" if budget else ""
        print(f"\nDaemons running: {overview.daemons}{within}")


def _row(source: wording.Status) -> tuple[object, ...]:
    left, seconds = source["documents_left"], source["seconds_left"]
    return (
        source["name"],
        source["state"],
        source["documents"],
        source["documents_lacking_text"],
        wording.coverage(source),
        f"about {wording.roughly(left)}" if left else "",
        wording.duration(seconds) if seconds else "",
        source["stop_reason"],
        wording.moment(source["updated_at"]),
    )


@click.command()
@click.argument("name", required=False)
@click.option("--limit", type=COUNT, default=20, metavar="N", help="How many.  [default: 20]")
@json_option
@db_option
def queries(name: str | None, limit: int, as_json: bool, db: str) -> None:
    """List the latest queries, with total, hits and new documents.

    \b
    Example:
      crawler queries example.org --limit 50
    """
    from crawler.store.overview import latest_queries

    with existing_database(db).reading() as connection:
        rows = latest_queries(connection, name, limit)
        print_rows(list(rows.keys()), rows, "json" if as_json else "table")


@click.command()
@click.argument("name")
@click.option("--response", type=COUNT, metavar="ID", help="Print the response saved with one.")
@click.option("--limit", type=COUNT, default=20, metavar="N", help="How many.  [default: 20]")
@json_option
@db_option
def troubles(name: str, response: int | None, limit: int, as_json: bool, db: str) -> None:
    """List what went wrong with a source, and show what the site sent.

    \b
    Examples:
      crawler troubles example.org
      crawler troubles example.org --response 12 > saved.html
    """
    from crawler.store.overview import latest_troubles, saved_response

    with existing_database(db).reading() as connection:
        if response is not None:
            _print_response(saved_response(connection, name, response), name, response)
            return
        met = latest_troubles(connection, name, limit)
    if as_json:
        print_json(met)
        return
    for trouble in met:
        when = wording.moment(trouble["met_at"])
        print(one_line(f"#{trouble['id']}, {when}, {trouble['kind']}: {trouble['message']}"))
        if trouble["saved_bytes"]:
            show = command_line("troubles", name, "--response", str(trouble["id"]))
            print(f"    status {trouble['status']}; to see the response: {one_line(show)}")
    if not met:
        print(f"{one_line(name)} has met no trouble.")


def _print_response(body: bytes | None, name: str, trouble_id: int) -> None:
    if body is None:
        listing = command_line("troubles", name)
        raise CrawlerError(f"No response is saved under {trouble_id}. `{listing}` shows which are")
    print(clean(body.decode(errors="replace")))
