"""`run`, and the commands that steer it."""

import sys
from contextlib import ExitStack
from typing import Any

import click

from crawler.cli.logs import start_logging
from crawler.cli.options import (
    command_line,
    db_option,
    existing_database,
    json_option,
    setting,
    source_options,
)
from crawler.cli.output import print_json
from crawler.wording import one_line


@click.command()
@click.argument("targets", metavar="TARGET...", nargs=-1, required=True)
@source_options
@db_option
def add(targets: tuple[str, ...], db: str, **flags: Any) -> None:
    """Give the daemon sources, or new settings for ones that it has.

    A TARGET is a URL, a TOML source file, a folder of them, or the name of a stored source.

    \b
    Examples:
      crawler add https://example.org/search --rate 0.5
      crawler add sources/
    """
    from crawler.api import Crawler
    from crawler.store.database import Database
    from crawler.store.overview import read_overview

    with Crawler(db) as store:
        names = store.add(*targets, **flags)
    overview = read_overview(Database(db))
    paused = {source["name"] for source in overview.sources if source["schedule"] == "paused"}
    for name in names:
        print(one_line(f"Added {name}" + ", which stays paused" * (name in paused)))
    if not overview.daemons:
        print(f"No daemon is running. Start one with `{command_line('run')}`")


@click.command()
@setting("--json-logs", is_flag=True, help="Log one JSON object a line.")
@setting(
    "--metrics-port",
    type=click.IntRange(1, 65535),
    metavar="PORT",
    help="Serve /healthz and /metrics here.  [default: off]",
)
@setting("--metrics-host", default="127.0.0.1", show_default=True, help="The address to bind.")
@setting(
    "--notify",
    metavar="URL",
    help="Tell this webhook, chat or e-mail URL when a source is blocked, stalls, recovers or "
    "finishes. Best set as $CRAWLER_NOTIFY, since it is a secret.",
)
@db_option
def run(
    json_logs: bool, metrics_port: int | None, metrics_host: str, notify: str | None, db: str
) -> None:
    """Run the daemon: harvest every added source, and keep it fresh.

    On PostgreSQL, run as many as you like, on any machines. SIGTERM or Ctrl-C drains.

    \b
    Example:
      crawler run --json-logs --metrics-port 9310
    """
    import trio

    from crawler.daemon.monitoring import monitoring
    from crawler.daemon.worker import Worker
    from crawler.store.database import Database
    from crawler.store.migrate import ensure_ready

    start_logging(json_logs)
    database = Database(db)
    worker = Worker(database, notify)
    with ExitStack() as services:
        if metrics_port:
            services.enter_context(
                monitoring(metrics_host, metrics_port, database, worker.is_healthy)
            )
        ensure_ready(database)
        trio.run(worker.serve)
    database.close()


@click.command()
@click.argument("name")
@db_option
def pause(name: str, db: str) -> None:
    """Stop a source's requests until it is resumed.

    \b
    Example:
      crawler pause example.org
    """
    from crawler.daemon.admin import pause_source

    pause_source(existing_database(db), name)
    print(one_line(f"Paused {name}. No request goes out until `{command_line('resume', name)}`"))


@click.command()
@click.argument("name")
@db_option
def resume(name: str, db: str) -> None:
    """Go on with a paused, removed or blocked source now.

    \b
    Example:
      crawler resume example.org
    """
    from crawler.daemon.admin import resume_source

    resume_source(existing_database(db), name)
    print(one_line(f"Resumed {name}"))


@click.command()
@click.argument("name")
@click.option("--delete-documents", is_flag=True, help="Delete all that was harvested from it too.")
@db_option
def remove(name: str, delete_documents: bool, db: str) -> None:
    """Take a source from the daemon. Its documents stay.

    \b
    Example:
      crawler remove example.org
    """
    from crawler.daemon.admin import delete_source, remove_source
    from crawler.store.overview import read_overview

    database = existing_database(db)
    held = f"{read_overview(database, name).sources[0]['documents']:,} documents"
    if delete_documents and sys.stdin.isatty():
        click.confirm(one_line(f"Delete {name} and its {held} for good?"), abort=True, err=True)
    (delete_source if delete_documents else remove_source)(database, name)
    fate = "are deleted" if delete_documents else "stay; --delete-documents deletes them"
    print(one_line(f"Removed {name}. Its {held} {fate}"))


@click.command()
@click.argument("requests", type=click.IntRange(0, 2**53), required=False)
@json_option
@db_option
def budget(requests: int | None, as_json: bool, db: str) -> None:
    """Show or set the requests a day that all sources share.

    They are spread over the day, and go mostly where a request brings the most new documents.
    0 lifts the budget.

    \b
    Example:
      crawler budget 50000
    """
    from crawler.store import sources

    database = existing_database(db)
    if requests is not None:
        with database.writing() as connection:
            sources.set_daily_budget(connection, requests or None)
    with database.reading() as connection:
        daily = sources.daily_budget(connection)
    if as_json:
        print_json({"daily_budget": daily})
    else:
        print(f"All sources share {daily:,} requests a day" if daily else "No budget is set")
