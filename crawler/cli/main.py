"""The `crawler` command, and the one place where errors become messages."""

import atexit
import gc
import io
import logging
import os
import sys

import click

from crawler.cli import (
    audit,
    daemon,
    database,
    documents,
    fields,
    forget,
    harvest,
    preview,
    probe,
    report,
    responses,
    status,
)
from crawler.errors import CrawlerError
from crawler.wording import clean

GROUPS = {
    "Harvest one source": [
        harvest.demo,
        preview.preview,
        harvest.harvest,
        probe.probe,
        probe.inspect,
    ],
    "See how it is going": [
        status.status,
        status.queries,
        status.troubles,
        audit.audit,
        report.report,
    ],
    "Use the documents": [
        documents.sql,
        documents.search,
        fields.fields,
        documents.export,
        responses.original,
        responses.reparse,
        forget.forget,
    ],
    "Run as a service": [
        daemon.add,
        daemon.run,
        daemon.pause,
        daemon.resume,
        daemon.remove,
        daemon.budget,
        database.db,
    ],
}


class GroupedCommands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{c.name:8}", c.get_short_help_str(66)) for c in commands])


@click.group(
    cls=GroupedCommands,
    commands=[command for commands in GROUPS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="deepweb-crawler", message="deepweb-crawler %(version)s")
def crawler() -> None:
    """Harvest the documents behind a search box into SQL.

    \b
    Example:
      crawler harvest https://example.org/search
      crawler sql "select title from documents limit 5"
    """


def main() -> None:
    # Our matrices are tiny, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(20_000)  # by default, young objects are searched several times a request
    atexit.register(gc.freeze)  # or Python searches all objects on its way out, for 0.2 s
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # whatever the locale cannot show
    logging.getLogger().addHandler(logging.NullHandler())  # libraries may log a site's raw text
    try:
        crawler(prog_name="crawler")
    except CrawlerError as error:
        _fail(str(error), error.exit_code)
    except Exception as error:
        if os.environ.get("CRAWLER_DEBUG"):
            raise
        if isinstance(error, OSError):
            _fail(f"{error}. Remove the cause, and run the same command again", 1)
        _fail(
            f"a fault in the crawler itself ({type(error).__name__}: {error}). What was committed "
            "is safe. Run it again with CRAWLER_DEBUG=1, and report what that prints",
            1,
        )


def _fail(message: str, exit_code: int) -> None:
    print(f"Error: {clean(message)}", file=sys.stderr)
    sys.exit(exit_code)
