import json
from datetime import timedelta
from types import SimpleNamespace

import pytest

from crawler.daemon.alerts import event_of
from crawler.daemon.recipient import Recipient, message_of
from crawler.errors import SettingsError
from crawler.store.schema import now
from tests.support.command import Crawler, wait_until
from tests.support.library import Library
from tests.support.server import Reply, Server

SECRET = "T0K3N-9f8e7d"


def test_two_workers_send_one_message_for_a_block_and_one_for_the_recovery(postgres, tmp_path):
    crawler, taken = Crawler(postgres.new_database(), tmp_path, in_process=True), []

    def receive(asked):
        if len(hook.asked) == 1:
            return Reply(status=503)
        taken.append(json.loads(asked.body))
        return Reply("ok")

    def times_blocked():
        return crawler.value("SELECT times_blocked FROM crawler_progress")

    with Server(receive) as hook, Library(40) as site:
        site.intercept = lambda asked: Reply("<h1>Forbidden</h1>", 403)
        crawler.run("add", site.api, "--name", "books", "--rate", 0)
        workers = [crawler.start("run", "--notify", f"{hook.origin}/{SECRET}") for _ in range(2)]
        try:
            wait_until(lambda: taken and all("Working" in w.log.read_text() for w in workers))
            before = times_blocked()
            crawler.run("resume", "books")  # a recheck that fails is no news
            wait_until(lambda: times_blocked() > before)
            site.intercept = lambda asked: None
            wait_until(lambda: crawler.run("resume", "books") and crawler.status()["documents"])
            wait_until(lambda: len(taken) > 1)
            for worker in workers:
                worker.terminate()
                assert worker.wait() == 0 and SECRET not in worker.log.read_text()
        finally:
            crawler.close()
    assert [(each["event"], each["command"]) for each in taken] == [
        ("blocked", "crawler resume books"),
        ("recovered", "crawler status books"),
    ]
    assert "403" in taken[0]["cause"] and len(hook.asked) == 3
    assert crawler.value("SELECT count(*) FROM crawler_alerts WHERE closed_at IS NULL") == 0


@pytest.mark.parametrize(
    ("told", "reason", "more", "event"),
    [
        (None, None, {}, None),
        (None, "complete", {}, "finished"),
        (None, "complete", {"stopped_at": now() - timedelta(days=2)}, None),
        (None, "stalled", {"stopped_at": now() - timedelta(days=2)}, "stalled"),
        ("finished", "complete", {"told_stop_reason": "complete"}, None),
        ("finished", "complete", {"told_stop_reason": "budget"}, "finished"),
        ("finished", "complete", {"told_stop_reason": "complete", "round": 2}, "finished"),
        ("recovered", "complete", {}, "finished"),
        ("recovered", "blocked", {}, "blocked"),
        ("blocked", "blocked", {}, None),
        ("blocked", "stalled", {}, "stalled"),
        ("blocked", None, {"seconds": 999}, None),
        ("blocked", None, {"documents": 9}, None),
        ("blocked", None, {"documents": 9, "seconds": 999}, "recovered"),
        ("stalled", None, {"documents": 9, "seconds": 999}, None),
        ("stalled", "stalled", {"round": 2}, None),
        ("stalled", "diminished", {}, "recovered"),
    ],
)
def test_only_what_is_new_is_told(told, reason, more, event):
    row = {"round": 1, "documents": 5, "stop_reason": reason, "stopped_at": now(), "seconds": 0}
    row |= {"told_event": told, "told_round": 1, "told_documents": 5, "told_stop_reason": None}
    source = SimpleNamespace(**row | more)
    assert event_of(source, source.seconds) == event


def test_a_stall_gets_no_advice_but_its_own():
    alert = SimpleNamespace(
        name="books", event="stalled", stop_reason="stalled", documents=3, made_at=now(),
        stop_detail="nothing new; but some failed. Run it again.",
    )  # fmt: skip
    assert message_of(alert)["text"].endswith("Run it again. For details: crawler status books")


@pytest.mark.slow
def test_a_service_of_apprise_gets_text_in_which_the_site_can_mention_nobody():
    alert = SimpleNamespace(
        name="books", event="blocked", stop_reason="blocked", documents=3, made_at=now(),
        stop_detail="it says <!channel> @everyone\x1b[2J",
    )  # fmt: skip
    with Server(lambda asked: Reply("ok")) as hook:
        assert Recipient(hook.origin.replace("http", "json")).send(message_of(alert)) is None
    text = json.loads(hook.asked[0].body)["message"]
    assert text.startswith("books is blocked") and text.endswith("crawler resume books")
    assert not any(mark in text for mark in ("<!", "@e", "\x1b"))


@pytest.mark.slow
@pytest.mark.parametrize("url", [SECRET, f"nothing://{SECRET}", f"http://[{SECRET}", "https://"])
def test_a_wrong_url_is_refused_and_not_shown(url):
    with pytest.raises(SettingsError, match="--notify") as refusal:
        Recipient(url)
    assert SECRET not in str(refusal.value)
