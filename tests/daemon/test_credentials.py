from contextlib import closing

import pytest
import trio

from crawler.harvest.foreground import Foreground
from crawler.settings.load import load_source
from crawler.store.database import Database
from tests.support.command import wait_until
from tests.support.library import Library
from tests.support.server import Reply


@pytest.mark.slow
def test_a_refused_password_is_sent_again_only_when_the_user_asks(crawler):
    def is_left_alone():
        return crawler.value("SELECT count(*) FROM crawler_sources WHERE next_run_at IS NULL")

    crawler.env["PASSWORD"] = "an-old-one-7"
    with Library() as site:
        site.intercept = lambda asked: Reply("", 401)
        crawler.run("add", site.api.replace("//", "//ann:${PASSWORD}@"), "--name", "b", "--rate", 0)
        crawler.start("run")
        wait_until(is_left_alone)
        said = crawler.run("status", "--check", expect=4).stdout
        assert "did not accept the password" in said and "keeps checking" not in said
        assert sum("authorization" in asked.headers for asked in site.asked) == 1
        site.intercept = lambda asked: None
        crawler.run("resume", "b")
        wait_until(lambda: crawler.value("SELECT count(*) FROM documents") > 100)


@pytest.mark.slow
def test_a_url_that_was_stored_with_its_key_in_clear_continues_its_source(crawler, library):
    url = f"{library.api}&appid=a1b2c3d4e5f6a7"
    source = load_source(url, {"rate": 0.0, "max_documents": 30}, first_names_only=True)
    with closing(Database(crawler.db)) as database:
        trio.run(Foreground(database, source, False, lambda progress: None).harvest)
    crawler.harvest(url)
    assert crawler.sql("SELECT url, documents > 100 FROM sources") == [(url, True)]
