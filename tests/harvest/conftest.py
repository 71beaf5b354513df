from contextlib import closing

import pytest
import trio

from crawler.harvest.foreground import Foreground
from crawler.settings.load import load_source
from crawler.store.database import Database
from crawler.store.overview import read_overview


@pytest.fixture
def harvest(crawler):
    """Harvests into `crawler`'s database without the command, and gives the source's status."""

    def run(target, new_round=False, **settings):
        source = load_source(target, {"rate": 0.0} | settings)
        with closing(Database(crawler.db)) as database:
            trio.run(Foreground(database, source, new_round, lambda progress: None).harvest)
            return read_overview(database).sources[0]

    return run
