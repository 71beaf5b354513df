"""The real command against an API that shows 30 matches at most, and filters by date."""

import json
from datetime import date, timedelta
from urllib.parse import urlencode

import pytest

from tests.support.library import generate_books
from tests.support.server import Reply, Server

LIMIT, PAGE = 30, 10
BOOKS = generate_books(317, 0, words=30)
SOURCE = """
url = "{origin}/api?q={{query}}"

[[ranges]]
name = "published"
low = 2015-01-01
high = 2024-12-31
parameters = {{ since = "{{low}}", until = "{{high}}" }}
"""


class Archive(Server):
    """One word or none is read. `crowded` books share one date."""

    def __init__(self, crowded=0):
        super().__init__()
        days = {number: max(0, number - crowded) ** 2 // 60 for number in BOOKS}
        self.dates = {number: str(date(2018, 3, 1) + timedelta(days[number])) for number in BOOKS}

    def answer(self, asked):
        if asked.path != "/api":
            return None
        params = asked.params
        words, page = params.get("q", "").lower().split()[:1], int(params.get("page", 1))
        matches = [
            {"id": number, "title": title, "text": text}
            for number, (title, text) in BOOKS.items()
            if params["since"] <= self.dates[number] <= params["until"]
            and set(words) <= set(f"{title} {text}".lower().replace(".", " ").split())
        ]
        more = page * PAGE < min(LIMIT, len(matches))
        following = f"{self.origin}/api?{urlencode(params | {'page': page + 1})}" if more else None
        shown = matches[:LIMIT][(page - 1) * PAGE : page * PAGE]
        body = {"total": len(matches), "next": following, "results": shown}
        return Reply(json.dumps(body), kind="application/json")


@pytest.mark.slow
def test_a_range_of_dates_reaches_every_document_across_a_restart(crawler):
    with Archive() as site:
        source = crawler.source_file(SOURCE.format(origin=site.origin))
        crawler.harvest(source, "--max-documents", 150)
        assert crawler.status()["stop_reason"] == "budget"
        crawler.harvest(source, "--max-documents", 1000)
    status = crawler.status()
    assert (status["stop_reason"], status["coverage"]) == ("complete", 1)
    assert sorted(int(key) for (key,) in crawler.sql("select key from documents")) == sorted(BOOKS)
    assert status["query_sessions"] < 130


def test_a_date_that_overflows_is_named_and_not_called_complete(crawler):
    with Archive(crowded=200) as site:
        source = crawler.source_file(SOURCE.format(origin=site.origin))
        crawler.harvest(source, "--max-requests", 75)
    status = crawler.status()
    assert status["stop_reason"] == "budget"
    assert "published 2018-03-01: " in json.dumps(status["findings"])
