"""The demo as a source in the user's database."""

from crawler.daemon.admin import delete_source
from crawler.demo.site import HOME
from crawler.store import sources
from crawler.store.database import Database

NAME = "demo"


def delete_last_demo(database: Database) -> None:
    """Its site is gone. A user's own source of that name is left."""
    if database.is_ready():
        with database.reading() as connection:
            earlier = sources.settings_of(connection, NAME)
        if earlier and earlier["url"].endswith(HOME):
            delete_source(database, NAME)
