from contextlib import closing

import pytest

from crawler.store.database import Database
from crawler.store.migrate import ensure_ready


@pytest.fixture
def database(db):
    with closing(ensure_ready(Database(db))) as opened:
        yield opened
