import json
from collections import Counter
from itertools import pairwise

import pytest

from tests.support.library import Library, words_of
from tests.support.postgres import free_port
from tests.support.server import Reply, Server


@pytest.mark.parametrize("face", ["url", "api"])
def test_a_site_goes_from_its_url_into_sql(crawler_on_both, face):
    crawler = crawler_on_both
    with Library(300) as site:
        account = crawler.harvest(getattr(site, face)).stdout
    status, rows = crawler.status(), crawler.sql("SELECT key, title, text FROM documents")
    for key, title, text in rows:
        own_title, own_text = site.books[int(key.rpartition("/")[2])]
        assert title == own_title and own_text in text and "Library" not in text
    assert status["stop_reason"] in ("diminished", "complete") and "Equation 7" in account
    assert status["documents"] == len({key for key, _, _ in rows}) == len(rows) >= 0.92 * 300
    assert status["coverage"] == pytest.approx(len(rows) / 300, abs=0.05)
    assert (status["requests"], status["query_sessions"]) == (len(site.asked), len(site.searches))
    assert status["mean_degree"] == status["hits"] / len(rows)
    assert len(site.asked_for("/book/")) == (len(rows) if face == "url" else 0)
    frequencies = Counter(w for _, title, text in rows for w in words_of(f"{title} {text}"))
    assert dict(crawler.sql("SELECT term, document_frequency FROM terms")) == frequencies
    assert crawler.value("SELECT sum(new_documents) FROM queries") == len(rows)


@pytest.mark.slow
def test_budgets_are_exact_and_the_same_source_goes_on(crawler, library):
    crawler.harvest(library.url, "--max-requests", 40)
    assert (crawler.status()["stop_reason"], len(library.asked)) == ("budget", 40)
    crawler.harvest(library.url, "--max-documents", 55)
    assert (crawler.status()["stop_reason"], crawler.status()["documents"]) == ("budget", 55)
    crawler.harvest("127.0.0.1", "--max-documents", 1000)
    assert crawler.status()["documents"] > 110
    assert max(Counter(asked.path for asked in library.asked_for("/book/")).values()) == 1
    searches = len(library.searches)
    crawler.harvest(library.url)
    assert len(library.searches) == searches


@pytest.mark.slow
def test_the_default_rate_is_one_request_a_second(crawler, library):
    crawler.run("harvest", library.url, "--max-requests", 4, expect=1)
    assert sum(b.at - a.at for a, b in pairwise(library.asked)) > 2.5


@pytest.mark.parametrize("books", [1, 7])
@pytest.mark.slow
def test_a_tiny_site_is_harvested_whole(harvest, books):
    with Library(books) as site:
        status = harvest(site.api)
    assert status["documents"] == books and status["stop_reason"] != "blocked"


def test_bad_input_gets_one_message_and_changes_nothing(crawler):
    with Server(lambda asked: Reply("<h1>About us</h1>") if asked.path == "/" else None) as site:
        cases = {
            "example.org/search": (2, "not an http or https URL"),
            "missing.toml": (2, "Cannot read missing.toml"),
            f"http://127.0.0.1:{free_port()}/": (1, "cannot be reached"),
            f"{site.origin}/": (None, "search form"),
            f"{site.origin}/nowhere": (None, "404"),
        }
        for target, (code, message) in cases.items():
            done = crawler.harvest(target, expect=code)
            assert done.returncode and message in done.stderr and done.stderr.count("Error") == 1
        assert (
            "Choose from: adaptive"
            in crawler.harvest(site.origin, "--selector", "x", expect=2).stderr
        )
    assert not list(crawler.folder.iterdir())


def test_robots_txt_blocks_unless_the_source_lifts_it(crawler, library):
    rules = Reply("User-agent: *\nDisallow: /find", kind="text/plain")
    library.intercept = lambda asked: rules if asked.path == "/robots.txt" else None
    assert "robots.txt" in crawler.harvest(library.url, expect=4).stderr
    assert not library.searches
    crawler.harvest(
        crawler.source_file(f'url = "{library.url}"\nobey_robots = false\nmax_documents = 5')
    )
    assert crawler.status()["documents"] == 5


def test_a_name_never_mixes_two_collections(crawler, library):
    crawler.harvest(library.api, "--name", "books", "--max-documents", 5)
    assert "another name" in crawler.harvest(library.url, "--name", "books", expect=2).stderr


def test_secrets_reach_no_log_or_table(crawler, library):
    crawler.env["KEY"] = "hunter2-hunter2"

    def echo(asked):
        if asked.path == "/api":
            assert asked.params["key"] == asked.headers["x-key"] == "hunter2-hunter2"
            if len(library.searches) > 12:
                return Reply(f"<p>Your key {asked.params['key']} is suspended</p>", 403)
            body = library.results(asked).body.replace("&p=", f"&key={asked.params['key']}&p=")
            return Reply(body, kind="application/json")
        return None

    library.intercept = echo
    source = f'url = "{library.api}&key=${{KEY}}"\n[request.headers]\nX-Key = "${{KEY}}"'
    done = crawler.harvest(crawler.source_file(source), expect=4)
    assert crawler.status()["documents"] and "hunter2" not in done.stdout + done.stderr
    assert not any(
        b"hunter2" in path.read_bytes() for path in crawler.folder.glob("*.db*") if path.is_file()
    )


def test_text_that_a_database_or_terminal_would_choke_on(crawler_on_both):
    with Library(30) as site:
        odd = "nul\0 half\ud800 \x1b[2J\x9b31m =SUM(A1)"
        site.stock({n: (f"=1+{odd}", f"{text} {odd}") for n, (_, text) in site.books.items()})
        crawler_on_both.harvest(site.api, "--max-documents", 20)
    statement = "SELECT title, fields FROM documents"
    shown = {
        f: crawler_on_both.run("sql", statement, *f.split()).stdout for f in ("", "--csv", "--json")
    }
    assert not set("".join(shown.values())) & set("\0\x1b\x9b")
    assert shown["--csv"].splitlines()[1].startswith("\"'=1+nul")
    assert "\x1b[2J" in json.loads(shown["--json"])[0]["title"]


def test_a_record_keeps_its_id_as_its_key_when_its_link_is_fetched(harvest, crawler, library):
    def with_links(asked):
        if asked.path != "/api":
            return None
        page = json.loads(library.results(asked).body)
        for item in page["items"]:
            item.update(url=f"{library.url}book/{item['id']}", snippet=item.pop("text")[:30])
        return Reply(json.dumps(page), kind="application/json")

    library.intercept = with_links
    harvest(library.api, max_documents=20)
    rows = crawler.sql("SELECT key, text FROM documents")
    assert len(rows) == 20 and all(library.books[int(key)][1] in text for key, text in rows)


def test_a_heading_that_every_page_has_is_not_the_title(harvest, crawler, library):
    def record(asked):
        if not asked.path.startswith("/book/"):
            return None
        title, text = library.books[int(asked.path.removeprefix("/book/"))]
        return library.framed("Full record", f"<h1>Full record</h1><p>{title}</p><p>{text}</p>")

    library.intercept = record
    harvest(library.url, max_documents=20)
    rows = crawler.sql("SELECT key, title FROM documents")
    assert len(rows) == 20 and all(library.books[int(k.split("/")[-1])][0] == t for k, t in rows)


def test_a_document_selector_that_matches_nothing_is_named(harvest, library, caplog):
    harvest(library.url, max_documents=10, document={"text": ".nope", "title": "h1"})
    (warning,) = [record.getMessage() for record in caplog.records if "matches" in record.msg]
    assert "'.nope' under [document]" in warning


@pytest.mark.slow
def test_two_links_to_one_canonical_document_store_it_once(harvest, crawler, library):
    twins = {number + 1000: book for number, book in library.books.items() if number % 4 == 0}
    library.stock(library.books | twins)

    def twin(asked):
        if not asked.path.startswith("/book/"):
            return None
        number = int(asked.path.removeprefix("/book/")) % 1000
        title, text = library.books[number]
        head = f'<link rel="canonical" href="/book/{number}">'
        return library.framed(title, f"<h1>{title}</h1><p>{text}</p>", head=head)

    library.intercept = twin
    harvest(library.url)
    texts = [text for (text,) in crawler.sql("SELECT text FROM documents")]
    assert len(texts) == len(set(texts)) > 110
    assert not crawler.sql("SELECT key FROM documents WHERE key LIKE '%/book/1___'")
