import gc
import os
import shutil
from contextlib import closing

# As in the command, and before NumPy is imported: idle BLAS threads spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest

from crawler.harvest.health import searching
from crawler.web import retries
from tests.support.command import Crawler
from tests.support.library import Library
from tests.support.postgres import Postgres, programs_folder


def pytest_itemcollected(item):
    """Starting a PostgreSQL server is slow, so whatever needs one is marked here."""
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    if "postgres" in item.fixturenames or "postgresql" in map(str, parameters):
        item.add_marker("slow")


def pytest_collection_finish():
    """Spares every later garbage collection the modules and the thousands of tests."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def short_pauses():
    """The pauses before another try. A command in its own process keeps the real ones."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(retries, "FIRST_BACKOFF", 0.001)
        patch.setattr(searching, "EMPTY_PAGE_PAUSE", 0.001)
        patch.setattr(searching, "KNOWN_QUERY_PAUSE", 0.001)
        yield


@pytest.fixture(scope="session")
def postgres():
    if not programs_folder():
        reason = "no PostgreSQL server is installed (initdb was not found)"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with Postgres() as server:
        yield server


@pytest.fixture
def tesseract():
    if not (program := shutil.which("tesseract")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Tesseract is not installed")
    return program


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, tmp_path):
    """The location of an empty database of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "harvest.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def crawler(tmp_path):
    """The command, on SQLite."""
    with closing(Crawler(tmp_path / "harvest.db", tmp_path, in_process=True)) as command:
        yield command


@pytest.fixture
def crawler_on_both(db, tmp_path):
    with closing(Crawler(db, tmp_path, in_process=True)) as command:
        yield command


@pytest.fixture
def library():
    with Library() as site:
        yield site
