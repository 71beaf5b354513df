"""`db upgrade` and `db backup`."""

from pathlib import Path

import click

from crawler.cli.options import db_option


@click.group()
def db() -> None:
    """Upgrade or back up the database.

    \b
    Example:
      crawler db backup before-upgrade.db && crawler db upgrade
    """


@db.command()
@db_option
def upgrade(db: str) -> None:
    """Create the schema, or bring it up to date.

    \b
    Example:
      crawler db upgrade --db postgresql://crawler@db.example.org/harvest
    """
    from crawler.store import migrate
    from crawler.store.database import Database

    database = Database(db)
    migrate.upgrade(database)
    print(f"{database.name} is at schema {database.revision()}")


@db.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@db_option
def backup(file: Path, db: str) -> None:
    """Write a consistent copy to a new FILE, even during a harvest.

    The copy of a SQLite database is a database. That of PostgreSQL is an archive for pg_restore,
    made by pg_dump.

    \b
    Example:
      crawler db backup harvest-copy.db
    """
    from crawler.store.backup import back_up
    from crawler.store.database import Database

    database = Database(db)
    if database.revision() is None:  # an older schema is copied as it is
        database.require()
    back_up(database, file)
    print(f"Copied {database.name} to {file}")
