"""docs/sql.md, held to a real harvest of two rounds on each database."""

import json
import re
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import sqlalchemy as sa

from crawler.cli.documents import sql
from crawler.store.database import Database
from crawler.store.report_data import read_reports
from tests.analysis.shelf import document, store
from tests.support.command import Crawler
from tests.support.library import COMMON, Library, generate_books, words_of
from tests.support.server import Reply

MANUAL = (Path(__file__).parents[2] / "docs/sql.md").read_text("utf-8")
EXAMPLES = dict(re.findall(r"```sql\n-- ([^\n]+)\n(.*?)```", MANUAL, re.DOTALL))
# Queries of the views that are too plain to need an example in the manual.
QUERIES = EXAMPLES | {
    "Every current document": """
        SELECT key, url, title, text FROM documents WHERE source = 'library'
    """,
    "What a document said before": """
        SELECT e.key, e.version, e.text AS earlier, d.text AS latest, e.replaced_at
        FROM earlier_versions e JOIN documents d ON d.id = e.id ORDER BY e.key, e.version
    """,
    "What is gone": """
        SELECT key, title, gone_at FROM gone_documents ORDER BY gone_at DESC
    """,
    "Which query and page found each document": """
        SELECT d.key, d.title, f.query, f.page, f.round
        FROM documents d JOIN discoveries f ON f.id = d.id WHERE d.source = 'library'
    """,
    "Which queries overflowed": """
        SELECT query, total, return_limit, new_documents
        FROM overflowed_queries WHERE source = 'library' ORDER BY number
    """,
    "How coverage grew": """
        SELECT round, query_sessions, documents, coverage, coverage_low, coverage_high
        FROM coverage_history WHERE source = 'library' ORDER BY made_at
    """,
    "Can I quote the coverage?": """
        SELECT name, documents, coverage, coverage_low, coverage_high, method, stop_reason,
            stopped_at,
            CASE WHEN stop_reason IN ('complete', 'diminished') THEN 'yes, with its range'
                 WHEN coverage IS NULL THEN 'no: there is no estimate'
                 ELSE 'only as that of an unfinished harvest' END AS quotable
        FROM sources ORDER BY name
    """,
    "Which rows have only a snippet": """
        SELECT source, key, title, text FROM documents WHERE content = 'snippet'
    """,
    "What was found but is not held": """
        SELECT key, url, state, error FROM unfetched_documents
    """,
    "The commonest terms": """
        SELECT term, document_frequency FROM terms
        WHERE source = 'library' ORDER BY document_frequency DESC, term LIMIT 5
    """,
}
CAP = 20
SOURCE = 'name = "library"\nurl = "{}"\ntarget = 0.8\n[operators]\nreturn_limit = 20'
# The site lists low numbers first, and these books hold every word, so any query finds them.
ADDED, CHANGED, REMOVED, BROKEN = 1, 2, 3, 4


class Catalogue(Library):
    def results(self, asked):
        reply = super().results(asked)
        if asked.path != "/api":
            return reply
        body = json.loads(reply.body)
        for item in body["items"]:
            item |= {"year": 1940 + item["id"], "shelf": f"S{item['id']}"}
        return Reply(json.dumps(body), kind=reply.kind)


@dataclass
class Harvest:
    crawler: Crawler
    site: Library
    before: dict
    first_export: object

    def ask(self, title):
        return self.crawler.sql(QUERIES[title].replace("1926", str(self.last_change)))

    @property
    def last_change(self):
        return int(self.first_export.stderr.split()[-1])

    def key(self, number):
        return f"{self.site.origin}/book/{number}"

    def held(self):
        return {int(key.rpartition("/")[2]) for key, *_ in self.ask("Every current document")}

    def holders(self, query):
        books = self.site.books.items()
        return {number for number, book in books if words_of(query) <= words_of(" ".join(book))}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def harvest(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    on_sqlite = request.param == "sqlite"
    db = folder / "harvest.db" if on_sqlite else request.getfixturevalue("postgres").new_database()
    generated = generate_books(30, words=8, first=5).items()
    books = {n: (title, f"{text} history music books") for n, (title, text) in generated}
    everything = " ".join(sorted(words_of(f"{books} {COMMON}")))
    books |= {n: (f"Volume {n}", f"volume {n} {everything}") for n in (CHANGED, REMOVED, BROKEN)}
    with (
        Catalogue(books, cap=CAP) as site,
        closing(Crawler(db, folder, in_process=True)) as crawler,
    ):
        crawler.env["TZ"] = "Asia/Tokyo"
        site.intercept = lambda asked: Reply(status=404) if asked.path == "/book/4" else None
        store(db, "notes", documents=[document(0, "Note", "町の図書館で…", state="snippet")])
        crawler.harvest(site.api, "--name", "catalogue", "--max-documents", 15)
        crawler.harvest(crawler.source_file(SOURCE.format(site.url)), expect=None)
        first_export = crawler.run("export")
        after = books | {ADDED: ("Added", everything), CHANGED: ("Volume 2", "second edition")}
        del after[REMOVED]
        site.stock(after)
        crawler.harvest("library", "--refresh", expect=None)
        yield Harvest(crawler, site, books, first_export)


def test_every_example_is_tested():
    assert len(EXAMPLES) == MANUAL.count("```sql")
    tests = Path(__file__).read_text("utf-8")
    assert [title for title in EXAMPLES if f'"{title}"' not in tests] == []


def test_the_documented_views_and_columns_are_the_real_ones(harvest):
    rows = re.findall(r"^\| `(\w+)` \|[^|]+\| (`.+) \|$", MANUAL, re.MULTILINE)
    documented = {view: re.findall(r"`(\w+)`", columns) for view, columns in rows}
    with closing(Database(harvest.crawler.db)) as database, database.reading() as connection:
        views = set(sa.inspect(connection).get_view_names()) - {"documents_index"}
        real = {
            view: list(connection.execute(sa.text(f"select * from {view}")).keys())
            for view in views
            if not view.startswith("crawler_")
        }
    assert documented == real
    assert set(real) <= set(re.findall(r"\w+", sql.help))


def test_current_documents(harvest):
    rows = harvest.ask("Every current document")
    assert len(rows) == len(harvest.held()) > CAP
    for key, url, title, text in rows:
        book = harvest.site.books[int(key.rpartition("/")[2])]
        assert (url, title) == (key, book[0]) and text.endswith(book[1])


def test_changes_since_the_last_load(harvest):
    rows = harvest.ask("What is new, changed or gone since my last load, which ended at 1926")
    changes = {key: change for _, change, _, key, _, _ in rows}
    assert changes.pop(harvest.key(CHANGED)) == "changed"
    assert changes.pop(harvest.key(REMOVED)) == "gone"
    assert harvest.key(ADDED) in changes and set(changes.values()) == {"new"}
    assert [row[0] - harvest.last_change for row in rows] == list(range(1, len(rows) + 1))


def test_an_export_and_the_changes_since_add_up_to_the_present(harvest):
    since = harvest.crawler.run("export", "--since", harvest.last_change).stdout
    loaded = {}
    for record in map(json.loads, (harvest.first_export.stdout + since).splitlines()):
        loaded[record["source"], record["key"]] = record["text"]
        if record["change"] == "gone":
            del loaded[record["source"], record["key"]]
    present = harvest.crawler.sql("select source, key, text from documents")
    assert loaded == {(source, key): text for source, key, text in present}


def test_earlier_versions(harvest):
    ((key, version, earlier, latest, _),) = harvest.ask("What a document said before")
    assert (key, version) == (harvest.key(CHANGED), 1)
    assert earlier.endswith(harvest.before[CHANGED][1]) and latest.endswith("second edition")


def test_what_is_gone_and_when_in_utc(harvest):
    ((key, title, gone_at),) = harvest.ask("What is gone")
    assert (key, title) == (harvest.key(REMOVED), "Volume 3")
    age = datetime.now(UTC) - datetime.fromisoformat(str(gone_at)).replace(tzinfo=UTC)
    assert timedelta(0) <= age < timedelta(hours=1)


def test_discoveries(harvest):
    rows = harvest.ask("Which query and page found each document")
    sent = {(a.params.get("q", ""), int(a.params.get("p", 1))) for a in harvest.site.searches}
    assert sorted(row[0] for row in rows) == sorted(map(harvest.key, harvest.held()))
    for key, _, query, page, round_ in rows:
        number = int(key.rpartition("/")[2])
        books = harvest.before if round_ == 1 else harvest.site.books
        matches = sorted(n for n in books if words_of(query) <= words_of(" ".join(books[n])))
        assert (query, page) in sent and matches.index(number) // 10 + 1 == page


def test_overflowed_queries(harvest):
    rows = harvest.ask("Which queries overflowed")
    totals = harvest.crawler.sql("select query, total from queries where source = 'library'")
    assert rows and {limit for _, _, limit, _ in rows} == {CAP}
    assert sorted(row[:2] for row in rows) == sorted(row for row in totals if (row[1] or 0) > CAP)


def test_coverage_history_ends_at_the_status(harvest):
    rows, status = harvest.ask("How coverage grew"), harvest.crawler.status("library")
    names = "round", "query_sessions", "documents", "coverage", "coverage_low", "coverage_high"
    assert rows[-1] == tuple(status[name] for name in names)
    assert [row[:2] for row in rows] == sorted(row[:2] for row in rows)
    assert (rows[0][0], rows[-1][0]) == (1, 2)


def test_only_a_finished_harvest_is_quotable(harvest):
    catalogue, library, notes = harvest.ask("Can I quote the coverage?")
    assert catalogue[6] == "budget" and not catalogue[-1].startswith("yes")
    assert library[1] == len(harvest.held())
    assert library[-1].startswith("yes") == (library[6] in ("complete", "diminished"))
    assert notes[-1] == "no: there is no estimate"


def test_snippets_and_unfetched_documents(harvest):
    assert harvest.ask("Which rows have only a snippet") == [
        ("notes", "0", "Note", "町の図書館で…")
    ]
    ((key, _, state, error),) = harvest.ask("What was found but is not held")
    assert (key, state) == (harvest.key(BROKEN), "failed") and "404" in error


def test_terms(harvest):
    counts = Counter(w for n in harvest.held() for w in words_of(" ".join(harvest.site.books[n])))
    commonest = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:5]
    assert harvest.ask("The commonest terms") == commonest


def test_fields(harvest):
    keys = [key for (key,) in harvest.crawler.sql("select key from documents") if key.isdigit()]
    expected = sorted((key, f"S{key}") for key in keys if int(key) >= 10)
    assert expected and sorted(harvest.ask("Reading fields")) == expected
    assert harvest.crawler.sql("select distinct * from documents")  # which json would refuse


def test_the_command_and_the_sql_find_the_same(harvest):
    on_postgres = harvest.crawler.db.startswith("postgresql")
    rows = harvest.ask(
        "PostgreSQL: full-text search" if on_postgres else "SQLite: full-text search"
    )
    done = harvest.crawler.run(*"search river garden --source library --limit 20 --json".split())  # noqa: SIM905
    expected = set(map(harvest.key, harvest.holders("river garden") & harvest.held()))
    assert {row[0] for row in rows} == {m["key"] for m in json.loads(done.stdout)} == expected
    assert any(re.search(r"\[(river|garden)\]", snippet) for _, _, snippet in rows)
    assert harvest.ask("A word that the index does not split") == [("notes", "0", "Note")]


def test_the_report_adds_up_to_the_views(harvest):
    with closing(Database(harvest.crawler.db)) as database:
        (report,) = read_reports(database, "library")
    queries = harvest.crawler.sql("select new_documents from queries where source = 'library'")
    assert sum(bar["new_documents"] for bar in report.yields) == len(harvest.held()) + 2
    assert sum(bar["query_sessions"] for bar in report.yields) == report.status["query_sessions"]
    assert (report.queries, report.best_queries[0]["new_documents"]) == (
        len(queries),
        *max(queries),
    )
    assert report.overflowed_queries == len(harvest.ask("Which queries overflowed"))
    assert [point["round"] for point in report.rounds] == [1, 2]
    assert [row["kind"] for row in report.troubles if "/book/4 " in row["message"]] == ["document"]
