from contextlib import aclosing

import pytest

from crawler.messages import Request
from crawler.web.client import ClientConfig, WebClient
from crawler.web.gate import Gate
from crawler.web.pacing import Pace, Pacer


@pytest.fixture
def client():
    def open_client(server, pacer=None, interval=0.0, **details):
        details.setdefault("obey_robots", False)
        config = ClientConfig(server.origin, Pace(interval), **details)
        return aclosing(WebClient(config, pacer or Pacer(), Gate()))

    return open_client


@pytest.fixture
def get(client):
    async def get_once(server, path="/", **details):
        async with client(server, **details) as web:
            return await web.send(Request(server.origin + path))

    return get_once
