"""The library's API, with each record rewritten by a function."""

import json

from tests.support.server import Reply


def rewrite_records(site, rewrite):
    """`rewrite` takes a book's id, title and text, and the query."""

    def answer(asked):
        if asked.path != "/api":
            return None
        page, query = json.loads(site.results(asked).body), asked.params.get("q", "")
        page["items"] = [rewrite(i["id"], i["title"], i["text"], query) for i in page["items"]]
        return Reply(json.dumps(page), kind="application/json")

    site.intercept = answer
