"""The sites behind the saved databases of format 1. If they change, run make.py again."""

import json
from urllib.parse import urlencode

from tests.store.formats.proxy import ORIGIN, route
from tests.support.library import Library
from tests.support.server import Reply

URLS = {"html": f"{ORIGIN}/"} | {
    name: f"{ORIGIN}/api/{name}?q={{query}}" for name in ("ids", "links", "neither")
}


class Sites(Library):
    def __init__(self):
        super().__init__(books=160, cap=30)

    def answer(self, asked):
        if not asked.path.startswith("/api/"):
            return super().answer(asked)
        query, page = asked.params.get("q", ""), int(asked.params.get("p", 1))
        matches = self.matches(query)
        reachable = matches[: self.cap]
        shown = reachable[(page - 1) * self.page : page * self.page]
        following = f"{asked.path}?{urlencode({'q': query, 'p': page + 1})}"
        body = {
            "count": len(matches),
            "items": [self.record(asked.path, number, len(query)) for number in shown],
            "next": following if page * self.page < len(reachable) else None,
        }
        return Reply(json.dumps(body), kind="application/json")

    def record(self, path, number, score):
        title, text = self.books[number]
        names = {"/api/ids": {"id": number}, "/api/links": {"url": f"{ORIGIN}/book/{number}"}}
        others = {"year": 1900 + number % 7, "rank": f"class {number % 3}", "score": score / 10}
        return names.get(path, {}) | {"title": title, "text": text} | others


def half_harvest(crawler):
    with Sites() as sites:
        route(crawler, sites, URLS)
        for name in URLS:
            limit = ("--max-requests", 110) if name == "html" else ("--max-documents", 80)
            crawler.harvest(f"{name}.toml", *limit)
