from contextlib import closing

import pytest
import trio

from crawler.harvest.foreground import Foreground
from crawler.harvest.health import searching
from crawler.settings.load import load_source
from crawler.store.database import Database
from crawler.store.overview import read_overview
from crawler.web import retries


@pytest.fixture
def harvest(crawler, monkeypatch):
    """Harvests into `crawler`'s database from this process, where the pauses can be short."""
    monkeypatch.setattr(retries, "FIRST_BACKOFF", 0.001)
    monkeypatch.setattr(searching, "EMPTY_PAGE_PAUSE", 0.001)
    monkeypatch.setattr(searching, "KNOWN_QUERY_PAUSE", 0.001)

    def run(target, new_round=False, **settings):
        source = load_source(target, {"rate": 0.0} | settings)
        with closing(Database(crawler.db)) as database:
            trio.run(Foreground(database, source, new_round, lambda progress: None).harvest)
            return read_overview(database).sources[0]

    return run
