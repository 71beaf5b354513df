from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal

from crawler.harvest.client import connect
from crawler.settings.load import load_source
from tests.search.kit import Visit
from tests.support.server import Server


@pytest.fixture(scope="session")
def portal():
    """Lets tests that are written without `async` call into trio."""
    with start_blocking_portal("trio") as running:
        yield running


@pytest.fixture
def stack():
    with ExitStack() as exits:
        yield exits


@pytest.fixture
def serve(stack):
    return lambda answer: stack.enter_context(Server(answer))


@pytest.fixture
def visit(portal, stack):
    """Opens a search of a URL or a source file, under further settings."""

    def opened(target, saved=None, **settings):
        source = load_source(str(target), {"rate": 0.0, "browser": False, **settings})
        web = stack.enter_context(portal.wrap_async_context_manager(connect(source)))
        return Visit(portal, source.settings, web, saved)

    return opened
