"""Creating a database, or bringing it up to date, by its migrations."""

from pathlib import Path

import sqlalchemy as sa

from crawler.store.database import Database
from crawler.store.locks import FileLocks

MIGRATION_LOCK = 0x63726177


def migrations_folder() -> Path:
    in_wheel = Path(__file__).with_name("migrations")
    return in_wheel if in_wheel.is_dir() else Path(__file__).parents[2] / "migrations"


def ensure_ready(database: Database) -> Database:
    """Creates the schema where there is none. An older one is upgraded only when the user asks."""
    if not database.is_ready():
        upgrade(database)
    return database


def upgrade(database: Database) -> None:
    database.revision()
    database.check_writable()
    with database.translated_errors(), database.engine.connect() as connection:
        try:
            if database.path:
                with FileLocks(database.path).waiting_for("migration"):
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                    # With foreign keys on, rebuilding a table would delete what refers to it.
                    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                    _run_migrations(connection)
            else:
                connection.exec_driver_sql("SET idle_in_transaction_session_timeout = 0")
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
                _run_migrations(connection)
        finally:
            connection.invalidate()  # its settings must not reach the pool


def _run_migrations(connection: sa.Connection) -> None:
    from alembic import command, config  # slow to import, and seldom needed

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(migrations_folder()).replace("%", "%%"))
    command.upgrade(settings, "head")
    connection.commit()
