import logging
import signal
import subprocess
import sys
import threading

import numpy
import pytest

from crawler import Crawler, CrawlerError, SettingsError
from tests.api.manual import run_in
from tests.support.server import Reply


@pytest.fixture
def store(tmp_path):
    with Crawler(tmp_path / "harvest.db") as opened:
        yield opened


@pytest.mark.slow
@pytest.mark.parametrize("place", ["loop", "thread"])
def test_the_manuals_examples_run(place, capsys):
    run_in(place)
    assert "Did you mean max_requests?" in capsys.readouterr().out


def test_importing_it_loads_nothing_else():
    code = "import sys, crawler; print(*(m for m in sys.modules if m.startswith('crawler')))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["crawler"]


def test_it_reads_back_what_it_harvested_and_leaves_the_process_alone(db, library, capsys):
    def process():
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        return handlers, logging.root.handlers[:], logging.getLogger("crawler").level

    before, seen = process(), []
    with Crawler(db) as store:
        result = store.harvest(
            library.api, name="books", rate=0, max_documents=30,
            progress=lambda status: seen.append((status, process(), threading.current_thread())),
        )  # fmt: skip
        documents = list(store.documents("books"))
        assert store.status() == [result] and result.stop_reason == "budget"
        assert store.sql("SELECT count(*) AS n, 5 AS n FROM documents") == [
            {"n": len(documents), "n_2": 5}
        ]
    assert len(documents) == result.documents >= 30 and documents[0].found_at.tzinfo
    assert all((d.title, d.text) == library.books[d.fields["id"]] for d in documents)
    assert seen[-1][0] == result and capsys.readouterr() == ("", "")
    assert all(rest == [before, threading.current_thread()] for _, *rest in seen)


@pytest.mark.parametrize("way", ["interrupt", "event", "callback"])
def test_a_stopped_harvest_drains(store, library, way, request):
    # A shell starts background jobs with SIGINT ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    stop = threading.Event()
    end = {
        "interrupt": lambda _: signal.raise_signal(signal.SIGINT),
        "event": lambda _: stop.set(),
        "callback": lambda _: 1 / 0,
    }[way]
    try:
        ended = store.harvest(library.url, name="books", rate=100, progress=end, stop=stop).state
    except (KeyboardInterrupt, ZeroDivisionError) as error:
        ended = type(error)
    assert ended == {"interrupt": KeyboardInterrupt, "callback": ZeroDivisionError}.get(
        way, "interrupted"
    )
    status = store.status("books")
    assert (status.state, status.requests) == ("interrupted", len(library.asked))


def test_a_block_is_a_result_before_and_after_the_source_is_stored(store, library):
    store.harvest(library.api, name="books", rate=0, max_documents=10)
    library.intercept = lambda asked: Reply("<h1>Forbidden</h1>", 403)
    for result in (store.harvest("books", max_documents=99), store.harvest(library.url, rate=0)):
        assert result.stop_reason == "blocked" and "403" in result.stop_detail
    with pytest.raises(CrawlerError, match="403"):
        store.probe(library.url, rate=0)


def test_settings_may_come_from_numpy(store, library):
    settings = {"max_documents": numpy.int64(10), "seed_words": numpy.array(["river", "otter"])}
    assert store.harvest(library.api, name="books", rate=0, **settings).stop_reason == "budget"


def test_tables_are_merged_and_their_secrets_are_never_stored(store, library, tmp_path):
    secret = "s3cr3t-t0ken-1234567"
    headers = {"headers": {"X-Team": "maps"}}
    store.harvest(library.api, name="books", rate=0, target=0.9, max_documents=10, request=headers)
    store.harvest("books", max_documents=100, request={"headers": {"X-Api-Key": secret}})
    assert {"x-team": "maps", "x-api-key": secret}.items() <= library.asked[-1].headers.items()
    assert secret not in str(store.sql("SELECT * FROM crawler_sources"))
    with pytest.raises(SettingsError, match="must be a list"):
        store.harvest(library.api, seed_words="river")
