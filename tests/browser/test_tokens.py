"""A page's token is kept nowhere, although its API repeats it in links."""

import json

import pytest

from tests.support import files
from tests.support.app import App, as_json
from tests.support.leaks import everything_kept
from tests.support.server import Reply

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("chromium")]


class LinkingApp(App):
    """Each record links a file, which wants a token that is still good."""

    def data(self, asked):
        reply = super().data(asked)
        if asked.path != "/data/find" or reply.status != 200:
            return reply
        found, token = json.loads(reply.body), asked.headers["authorization"].split()[1]
        for item in found["items"]:
            item["url"] = f"{self.url}#/book/{item['id']}"
            item["pdf_url"] = f"{self.origin}/files/{item['id']}.pdf?t={token}"
        return as_json(found)

    def answer(self, asked):
        if not asked.path.startswith("/files/"):
            return super().answer(asked)
        if self.uses_left.get(f"Bearer {asked.params['t']}", 0) <= 0:
            return Reply(status=403)
        return Reply(files.pdf(f"The whole of {asked.path}"), kind="application/pdf")


def test_links_with_a_token_work_after_it_is_renewed_and_after_a_restart(crawler_on_both):
    crawler = crawler_on_both
    with LinkingApp(books=20, token=40) as site:
        first = crawler.harvest(site.url, "--max-documents", "3", expect=None)
        assert crawler.value("SELECT count(*) FROM attachments") < 10
        site.uses_left = dict.fromkeys(site.uses_left, 0)
        second = crawler.harvest(site.url, "--max-documents", "1000", expect=None)
    assert crawler.value("SELECT count(*) FROM attachments WHERE text LIKE 'The whole%'") == 20
    said = f"{first.stdout}{first.stderr}{second.stdout}{second.stderr}".encode()
    assert b"a9b8c7d6e5f4" not in said + everything_kept(crawler)
