"""The sites that the saved databases were harvested from. If they change, run make.py again."""

import json
from urllib.parse import urlencode

from tests.support.library import Library
from tests.support.server import Reply

# Stored keys hold the origin, so it is fixed. Nothing listens there: the server is its proxy.
ORIGIN = "http://127.0.0.2:8001"
URLS = {"html": f"{ORIGIN}/"} | {
    name: f"{ORIGIN}/api/{name}?q={{query}}" for name in ("ids", "links", "neither")
}


class Sites(Library):
    def __init__(self):
        super().__init__(books=160, cap=30)

    def serve(self, crawler):
        """Routes the command's requests here, and writes a source file for each site."""
        kept = {key: value for key, value in crawler.env.items() if "_proxy" not in key.lower()}
        crawler.env = kept | {"http_proxy": self.origin}
        for name, url in URLS.items():
            crawler.source_file(f'url = "{url}"', f"{name}.toml")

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
