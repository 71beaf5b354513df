import json

import pytest
import zstandard

from tests.support.archive import Archive
from tests.support.command import wait_until
from tests.support.leaks import everything_kept
from tests.support.library import Library, generate_books
from tests.support.records import rewrite_records

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("way", "db"), [("url", "sqlite"), ("api", "postgresql")], indirect=["db"])
def test_a_forgotten_document_is_gone_and_stays_so(crawler_on_both, way):
    crawler, books = crawler_on_both, generate_books(40)
    with Library(books | {7: ("Private", f"{books[7][1]} confidential")}) as site:
        crawler.harvest(getattr(site, way), "--name", "books")
        site.stock(books | {7: ("Private", f"{books[7][1]} confidential indeed")})
        crawler.harvest("books", "--refresh")
        ((key, held),) = crawler.sql(
            "SELECT key, (SELECT count(*) FROM documents) FROM earlier_versions"
        )
        left = crawler.status()["documents_left"]
        since = crawler.value("SELECT max(change_number) FROM changes")
        assert "nothing was" in crawler.run("forget", "books", key, "no-such", expect=2).stderr
        assert "Forgot 1 " in crawler.run("forget", "books", key).stdout
        assert "before" in crawler.run("forget", "books", key).stdout
        assert (crawler.status()["documents"], crawler.status()["documents_left"]) == (
            held - 1,
            left,
        )
        assert not crawler.sql("SELECT * FROM terms WHERE term = 'confidential'")
        asked = len(site.asked_for("/book/7"))
        site.stock(site.books | {41: ("Later", books[7][1])})  # on the same pages of results
        crawler.harvest("books", "--refresh")
        assert len(site.asked_for("/book/7")) == asked
    change, later = map(json.loads, crawler.run("export", "--since", since).stdout.splitlines())
    assert (change["change"], change["key"], change["text"]) == ("gone", key, None)
    assert later["title"] == "Later" and crawler.status()["documents"] == held
    assert json.loads(crawler.run("search", "confidential", "--json").stdout) == []
    for table in ("crawler_documents", "crawler_versions"):
        assert "confidential" not in str(crawler.sql(f"SELECT * FROM {table}"))
    bodies = [
        zstandard.decompress(part)
        for (part,) in crawler.sql("SELECT compressed FROM crawler_bodies")
    ]
    assert bodies and b"confidential" not in b"".join(bodies)
    assert not crawler.sql(f"SELECT * FROM responses WHERE key = '{key}'")


OWN_WORDS = b"zyxomma", b"quillwort", b"xanthippe", b"wolfsbane"  # of a title, text, field and file


@pytest.mark.parametrize(("way", "db"), [("api", "sqlite"), ("url", "postgresql")], indirect=["db"])
def test_no_word_is_left_and_none_returns_under_a_new_key(crawler_on_both, way):
    crawler, told = crawler_on_both, "history of quillwort as it was told to us by those who saw it"
    with Archive() as site:

        def add(number, title, text, shelf, paper):
            site.stock(site.books | {number: (title, f"{text} and wrote it all down at the time")})
            site.shelves[number], site.papers[number] = shelf, {"paper": paper}

        add(3, "On Zyxomma", told, "Xanthippe", "wolfsbane grows there")
        crawler.harvest(site.source_file(crawler, way), "--target", "0.995")
        site.faults = {3: "forbidden"}
        crawler.harvest("site", "--refresh")
        assert all(word in everything_kept(crawler).lower() for word in OWN_WORDS)
        crawler.run(
            "forget", "site", crawler.value("SELECT key FROM documents WHERE text LIKE '%quill%'")
        )
        assert not [word for word in OWN_WORDS if word in everything_kept(crawler).lower()]
        site.stock({number: book for number, book in site.books.items() if number != 3})
        add(11, "On Zyxomma", told, "Xanthippe", "wolfsbane grows there")
        add(12, "On Zyxomma", f"{told[:-3]} this", "Xanthippe", "something else")
        add(13, "Renamed", told, "attic", "something more")
        add(14, "Volume 14", told.replace("quillwort", "heather"), "attic", "something new")
        crawler.harvest("site", "--refresh")
    titles = {title for (title,) in crawler.sql("SELECT title FROM documents")}
    assert titles == {f"Volume {n}" for n in (1, 2, *range(4, 11), 14)}
    assert not [word for word in OWN_WORDS if word in everything_kept(crawler).lower()]


@pytest.mark.parametrize(("way", "db"), [("url", "postgresql"), ("api", "sqlite")], indirect=["db"])
def test_a_like_document_with_another_file_is_stored(crawler_on_both, way):
    crawler, form = crawler_on_both, "history " + " ".join(f"clause{n}" for n in range(40))
    with Archive(5) as site:

        def add(number, applicant):
            site.stock(site.books | {number: ("Notice", f"{form} for {applicant}")})
            plans = " ".join(f"{applicant}{n}" for n in range(14))
            site.shelves[number], site.papers[number] = "attic", {"plans": plans}

        add(3, "berg")
        crawler.harvest(site.source_file(crawler, way))
        crawler.run(
            "forget", "site", crawler.value("SELECT key FROM documents WHERE title = 'Notice'")
        )
        add(11, "dunn")
        add(12, "berg")
        assert "1 documents are not stored" in crawler.harvest("site", "--refresh").stdout
        crawler.harvest("site")
    assert "dunn" in crawler.value("SELECT text FROM documents WHERE title = 'Notice'")
    assert b"berg" not in everything_kept(crawler).lower()
    named = "SELECT effect, count FROM omissions WHERE kind = 'like forgotten'"
    assert crawler.sql(named) == [("untried", 1)]
    assert "12 is not stored" in crawler.run("troubles", "site").stdout


def test_a_file_stays_for_the_other_document_that_has_it(crawler_on_both):
    crawler = crawler_on_both
    with Archive() as site:
        links, site.links = site.links, lambda number: links(1 if number == 10 else number)
        crawler.harvest(site.source_file(crawler))
    crawler.run("forget", "site", f"{site.origin}/book/1")
    crawler.run("original", "site", f"{site.origin}/book/10", "--output", "1.pdf")
    assert b"river1 " in (crawler.folder / "1.pdf").read_bytes()


def test_a_record_that_shares_its_id_does_not_come_back_under_a_longer_key(crawler):
    with Library(40) as site:
        rewrite_records(
            site,
            lambda n, title, text, _: {
                "id": n // 2,
                "type": "ab"[n % 2],
                "title": title,
                "text": text,
            },
        )
        crawler.harvest(site.api, "--name", "books")
        before = set(crawler.sql("SELECT key, title FROM documents"))
        longer = sorted(key for key, _ in before if "#" in key)
        keys = longer[0], longer[1].partition("#")[0]
        crawler.run("forget", "books", *keys)
        crawler.harvest("books", "--refresh")
    after = set(crawler.sql("SELECT key, title FROM documents"))
    assert after == {row for row in before if row[0] not in keys}


def test_the_daemon_lets_go_for_a_moment(crawler):
    with Library(2000) as site:
        crawler.run("add", site.api, "--name", "books", "--rate", 10)
        crawler.start("run")
        key = wait_until(lambda: crawler.value("SELECT min(key) FROM documents"))
        crawler.run("forget", "books", key)
        held = crawler.status()["documents"]
        wait_until(lambda: crawler.status()["documents"] > held)
    assert not crawler.sql(f"SELECT * FROM documents WHERE key = '{key}'")
