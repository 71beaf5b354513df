"""Options that several commands share."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from crawler.store.database import Database

Command = TypeVar("Command", bound=Callable[..., Any])
FILE = click.Path(dir_okay=False, readable=False, allow_dash=True, path_type=Path)
COUNT = click.IntRange(min=1, max=2**31 - 1)


def setting(flag: str, *names: str, **details: Any) -> Callable[[Command], Command]:
    """An option that a CRAWLER_* variable can give too."""
    variable = f"CRAWLER_{flag.removeprefix('--').replace('-', '_').upper()}"
    return click.option(flag, *names, envvar=variable, **details)


def db_option(command: Command) -> Command:
    about = "A SQLite path or a PostgreSQL URL.  [default: $CRAWLER_DB, else crawler.db]"
    return setting("--db", default="crawler.db", metavar="PATH|URL", help=about)(command)


def json_option(command: Command) -> Command:
    return click.option("--json", "as_json", is_flag=True, help="Print JSON.")(command)


def source_options(command: Command) -> Command:
    """Each is passed on under the name of its key in a source file."""
    options: list[Callable[[Command], Command]] = [
        click.option("--name", help="What to call the source.  [default: its host or file]"),
        setting(
            "--rate", type=float, help="Requests a second per host; 0 is unlimited.  [default: 1]"
        ),
        setting("--target", type=float, help="The coverage to reach.  [default: 0.95]"),
        setting(
            "--max-requests", type=int, help="Stop at this many requests, earlier runs included."
        ),
        setting(
            "--max-documents", type=int, help="Stop at this many documents, earlier runs included."
        ),
        setting(
            "--selector",
            help="How to choose queries; a wrong name lists them.  [default: adaptive]",
        ),
        setting(
            "--seed-word", "seed_words", multiple=True, help="A word to start from; repeatable."
        ),
        setting(
            "--max-revisits",
            type=int,
            help="Documents to check for changes in each refresh.  [default: a quarter]",
        ),
        setting(
            "--max-gone",
            type=float,
            help="Mark none gone if a greater share of those is missing.  [default: 0.2]",
        ),
        setting("--contact", help="Your e-mail address or URL, for the User-Agent."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def existing_database(location: str) -> "Database":
    from crawler.store.database import Database

    return Database(location).require()


def command_line(*words: str) -> str:
    """A command that can be pasted, on the database that the running one was given."""
    context = click.get_current_context()
    if context.get_parameter_source("db") is not click.core.ParameterSource.COMMANDLINE:
        return shlex.join(["crawler", *words])
    location = context.params["db"]
    shown = "URL" if "://" in location else location  # a URL may hold a password
    return shlex.join(["crawler", *words, "--db", shown])
