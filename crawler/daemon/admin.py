"""What the admin commands do. They reach a running daemon through the database alone."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

import sqlalchemy as sa

from crawler.errors import CrawlerError, SettingsError
from crawler.store import sources
from crawler.store.database import Database
from crawler.store.locks import IDLE_SECONDS, open_locks
from crawler.store.migrate import ensure_ready
from crawler.store.schema import Schedule

LET_GO_SECONDS = IDLE_SECONDS + 5  # long enough for a frozen worker's locks to end


def add_sources(database: Database, targets: Sequence[str], flags: Mapping[str, Any]) -> list[str]:
    """Adds them all, or none. Returns their names."""
    # These bring the whole crawler with them, which `pause` and the rest do without.
    from crawler.harvest.targets import expand_folder, resolve_target
    from crawler.kinds import check_selector

    listings: list[sources.GivenSource] = []
    for target in (each for given in targets for each in expand_folder(given)):
        resolved = resolve_target(database, target, flags)
        source, listing = resolved.source, resolved.listing()
        check_selector(source.settings)
        if source.typed_secrets:
            raise SettingsError(
                f"{listing.name or listing.suggested_name}: {source.typed_secrets[0]} holds a "
                "secret, which the database would have to keep. Write it as ${VARIABLE}, and set "
                "that variable where the daemon runs"
            )
        listings.append(listing)
    added: dict[str, sources.GivenSource] = {}
    with ensure_ready(database).writing() as connection:
        for listing in sources.unchanged_first(connection, listings):
            name = sources.add_to_daemon(connection, listing)
            if added.setdefault(name, listing).settings != listing.settings:
                raise SettingsError(
                    f"Two of these sources are both {name}. Give each its own `name`"
                )
    return list(added)


def resume_source(database: Database, name: str) -> None:
    with database.writing() as connection:
        sources.set_schedule(connection, _scheduled(connection, name), Schedule.ACTIVE)


def pause_source(database: Database, name: str) -> None:
    """Returns only when no worker can send another request for it."""
    with database.writing() as connection:
        source_id = _scheduled(connection, name)
        sources.set_schedule(connection, source_id, Schedule.PAUSED)
    with holding_source(database, name, source_id):
        pass


def remove_source(database: Database, name: str) -> None:
    with holding_source(database, name, _unschedule(database, name)):
        pass


def delete_source(database: Database, name: str) -> None:
    source_id = _unschedule(database, name)
    with holding_source(database, name, source_id), database.writing() as connection:
        sources.delete(connection, source_id)


def _unschedule(database: Database, name: str) -> int:
    with database.writing() as connection:
        source_id = sources.source_id_of(connection, name)
        sources.set_schedule(connection, source_id, Schedule.REMOVED)
        return source_id


def _scheduled(connection: sa.Connection, name: str) -> int:
    source_id = sources.source_id_of(connection, name)
    if sources.column_of(connection, source_id, "schedule") == Schedule.MANUAL:
        raise CrawlerError(
            f"{name} is not one of the daemon's sources. Ctrl-C stops its harvest, "
            f"`crawler harvest {name}` continues it, and `crawler add {name}` hands it over"
        )
    return source_id


@contextmanager
def holding_source(database: Database, name: str, source_id: int) -> Iterator[None]:
    """Takes the source's lock from the worker that has it."""
    deadline = time.monotonic() + LET_GO_SECONDS
    with closing(open_locks(database)) as locks:
        while not locks.acquire(source_id):
            if time.monotonic() > deadline:
                raise CrawlerError(
                    f"{name} is still being harvested, probably by a `crawler harvest`, which "
                    f"only Ctrl-C stops. `crawler status {name} --json` names the process"
                )
            with database.writing() as connection:
                sources.have_put_down(connection, source_id)
            time.sleep(0.1)
        yield
