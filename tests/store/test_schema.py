import re
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from crawler.errors import CrawlerError, SettingsError
from crawler.store import schema
from crawler.store.database import Database
from crawler.store.migrate import ensure_ready, migrations_folder, upgrade


def is_declared(name, kind, _):
    """What `search` uses has no form that both databases share, so only the migrations have it."""
    return not re.fullmatch(
        r"(documents|attachments)_index.*|.*words|.*_by_(script|length)", name or ""
    )


def test_the_migrations_build_the_declared_schema(db):
    with closing(ensure_ready(Database(db))) as database, database.reading() as connection:
        options = {"version_table": schema.VERSION_TABLE, "include_name": is_declared}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, schema.metadata) == []


def test_the_code_knows_the_newest_migration():
    assert int(ScriptDirectory(str(migrations_folder())).get_current_head()) == schema.REVISION


def test_a_newer_schema_is_refused_untouched(crawler_on_both, library):
    crawler = crawler_on_both
    crawler.run("db", "upgrade")
    with closing(Database(crawler.db)) as database:
        with database.writing() as connection:
            connection.execute(sa.text(f"UPDATE {schema.VERSION_TABLE} SET version_num = '9999'"))
        for command in (["db", "upgrade"], ["status"], ["run"], ["harvest", library.url]):
            assert "newer crawler" in crawler.run(*command, expect=1).stderr
        with database.reading() as connection:
            assert connection.scalar(sa.text("SELECT count(*) FROM sources")) == 0
    assert not library.asked


def test_a_database_that_is_not_ours_is_refused_untouched(db):
    with closing(Database(db)) as database:
        with database.writing() as connection:
            connection.execute(sa.text("CREATE TABLE invoices (id integer)"))
        before = database.path and database.path.read_bytes()
        with pytest.raises(CrawlerError, match="not the crawler's, such as invoices"):
            upgrade(database)
        with database.reading() as connection:
            assert sa.inspect(connection).get_table_names() == ["invoices"]
        assert before == (database.path and database.path.read_bytes())


def test_a_file_that_is_no_database_is_refused_untouched(crawler, library):
    notes = crawler.folder / "notes.txt"
    notes.write_text("my notes\n" * 50)
    assert "not a database" in crawler.harvest(library.url, "--db", notes, expect=2).stderr
    assert notes.read_text() == "my notes\n" * 50
    assert list(crawler.folder.iterdir()) == [notes]


@pytest.mark.parametrize(
    "place",
    [
        "me:hunter2@127.0.0.1:{port}/none",
        "me@127.0.0.1:{port}/none?password=hunter2",
        "me:a@hunter2@127.0.0.1/x",
    ],
)
def test_no_error_shows_the_password(crawler, postgres, place):
    url = f"postgresql://{place.format(port=postgres.port)}"
    done = crawler.run("status", "--db", url, expect=None)
    assert done.returncode and "hunter2" not in done.stderr


@pytest.mark.parametrize(
    "location",
    [
        "postgresql:/me:hunter2@127.0.0.1/x",
        "postgresql//me:hunter2@127.0.0.1/x",
        "postgres:me:hunter2@127.0.0.1",
        "postgresql:\\\\me:hunter2@127.0.0.1",
        "me:hunter2@127.0.0.1",
        "host=127.0.0.1 user=me password=hunter2",
        "Server=127.0.0.1;Uid=me;Pwd=hunter2",
        "jdbc:postgresql://127.0.0.1/x?password=hunter2",
        "postgresql:///me:hunter2@127.0.0.1/x",
        "postgresql://me/hunter2@127.0.0.1/x",
        "postgresql://me;hunter2@127.0.0.1/x",
        "postgresql://me:hunter2/x",
        "postgresql://me:a@hunter2/b@127.0.0.1/x",
        "postgresql://me:a@hunter2?b@127.0.0.1/x",
        "postgresql://me:a@hunter2?b=c@127.0.0.1/x",
        "postgresql://me@127.0.0.1/x&password=hunter2",
        "postgresql://me@127.0.0.1/x?sslmode=require;password=hunter2",
        "postgresql://me@127.0.0.1/x?sslmode=require?password=hunter2",
        "sqlite:///me:hunter2@127.0.0.1",
    ],
)
def test_a_mistyped_url_is_refused_without_its_password(location):
    with pytest.raises(SettingsError, match="not valid") as refusal:
        Database(location)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "location",
    [
        "/home/me@example.org/2026-01-01T10:00.db",
        "postgres/harvest.db",
        "postgresql://me%40corp:a%40b@127.0.0.1/x",
        "postgresql://me@corp:secret@127.0.0.1/x",
        "postgresql://127.0.0.1/x?user=me@corp&password=a@b",
        "postgresql:///x?host=/run/postgresql",
    ],
)
def test_an_unusual_location_is_accepted(location):
    assert bool(Database(location).path) == ("://" not in location)


def test_an_old_sqlite_is_named_as_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(SettingsError, match=r"SQLite 3\.34\.1, and the crawler needs 3\.35"):
        Database(str(tmp_path / "harvest.db"))
    assert Database("postgresql://me@127.0.0.1/x").path is None


def test_a_sqlite_backup_is_a_whole_database(crawler, library):
    crawler.harvest(library.api, "--max-documents", 30)
    crawler.run("db", "backup", "copy.db")
    with closing(sqlite3.connect(crawler.folder / "copy.db")) as copy:
        assert copy.execute("SELECT key FROM documents ORDER BY id").fetchall() == crawler.sql(
            "SELECT key FROM documents ORDER BY id"
        )
    assert "replaces nothing" in crawler.run("db", "backup", "copy.db", expect=2).stderr


def test_a_postgresql_backup_restores(crawler, library, postgres):
    original, restored = postgres.new_database(), postgres.new_database()
    crawler.harvest(library.api, "--max-documents", 30, "--db", original)
    crawler.run("db", "backup", "copy.dump", "--db", original)
    postgres.restore(crawler.folder / "copy.dump", restored)
    texts = [
        crawler.run("sql", "SELECT text FROM documents ORDER BY id", "--db", db).stdout
        for db in (original, restored)
    ]
    assert texts[0] == texts[1] and len(texts[0].splitlines()) > 30
