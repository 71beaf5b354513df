"""Which source a file or a URL continues, where several have one URL."""

from pathlib import Path

import pytest

from crawler.daemon.admin import add_sources
from crawler.errors import SettingsError
from crawler.harvest.targets import resolve_target
from crawler.store import sources
from crawler.store.schema import progress

URL = "http://127.0.0.1/search"
MAPS, BOOKS = (f'request.parameters.shelf = "{shelf}"' for shelf in ("maps", "books"))
RANGE = 'ranges = [{name = "y", low = LOW, high = 9, parameters = {y = "{low}-{high}"}}]'
DIFFERENCES = {
    "parameters": (MAPS, BOOKS),
    "one filter": ("", MAPS),
    "one filter less": (MAPS, ""),
    "bodies": ('request.body = "q={query}&a=1"', 'request.body = "q={query}&a=2"'),
    "headers": ('request.headers.X-Tenant = "a"', 'request.headers.X-Tenant = "b"'),
    "ranges": (RANGE.replace("LOW", "1"), RANGE.replace("LOW", "5")),
    "forms": ('request.form = "#a"', 'request.form = "#b"'),
    "accounts": ('sign_in.username = "ann"', 'sign_in.username = "bob"'),
    "written-out secrets": ('sign_in.token = "of ann"', 'sign_in.token = "of bob"'),
    "lists": ('results.hits = "maps"', 'results.hits = "books"'),
}


@pytest.fixture
def database(database, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return database


def write(path, lines):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(f'url = "{URL}"\n{lines}')
    return path


def name_of(database, target):
    listing = resolve_target(database, target, {}).listing()
    with database.writing() as connection:
        name = sources.add_to_daemon(connection, listing)
        connection.execute(progress.update().values(documents=1))
    return name


@pytest.mark.parametrize("difference", DIFFERENCES)
def test_two_files_that_differ_are_two_sources_even_under_one_name(database, difference):
    files = list(map(write, ("a/site.toml", "b/site.toml"), DIFFERENCES[difference]))
    assert [name_of(database, file) for file in files * 2] == ["site", "site-2"] * 2


def test_an_edited_file_resumes_its_own_source(database):
    assert name_of(database, write("a/site.toml", MAPS)) == "site"
    assert name_of(database, write("b/site.toml", BOOKS)) == "site-2"
    assert name_of(database, "site-2") == "site-2"
    edited = f'{BOOKS}\nrequest.parameters.sort = "date"'
    assert name_of(database, write("b/site.toml", edited)) == "site-2"
    assert name_of(database, "a/../b/site.toml") == "site-2"
    assert resolve_target(database, "site", {}).source.settings.request.parameters == {
        "shelf": "maps"
    }


def test_a_moved_file_resumes_its_source_and_may_then_be_edited(database):
    name_of(database, write("maps.toml", MAPS))
    Path("maps.toml").rename("charts.toml")
    assert name_of(database, write("books.toml", BOOKS)) == "books"
    assert name_of(database, "charts.toml") == "maps"
    assert name_of(database, write("charts.toml", f'{MAPS}\nrequest.headers.A = "b"')) == "maps"


def test_a_copy_is_the_same_source_until_it_is_edited(database):
    name_of(database, write("maps.toml", MAPS))
    assert name_of(database, write("copy.toml", f"rate = 2\n{MAPS}")) == "maps"
    assert name_of(database, write("copy.toml", BOOKS)) == "copy"


def test_a_file_continues_a_url_unless_it_filters(database):
    assert name_of(database, write("maps.toml", MAPS)) == "maps"
    assert name_of(database, URL) == "127.0.0.1"
    assert name_of(database, write("books.toml", BOOKS)) == "books"
    assert name_of(database, write("all.toml", RANGE.replace("LOW", "1"))) == "127.0.0.1"


def test_a_source_stored_without_its_path_is_known_by_its_settings_or_its_name(database):
    with database.writing() as connection:
        for name, shelf in (("site", "maps"), ("other", "globes")):
            settings = {"url": URL, "request": {"parameters": {"shelf": shelf}}}
            sources.register(connection, sources.GivenSource(name, name, URL, settings))
    files = [write("a/site.toml", BOOKS), write("b/site.toml", MAPS), write("other.toml", "")]
    add_sources(database, files, {})
    assert [name_of(database, file) for file in files] == ["site-2", "site", "other"]


def test_two_files_cannot_share_a_given_name(database):
    maps, books = (
        write(f"{n}.toml", f'name = "one"\n{line}') for n, line in enumerate((MAPS, BOOKS))
    )
    with pytest.raises(SettingsError, match="both one"):
        add_sources(database, [maps, books], {})
    name_of(database, maps)
    with pytest.raises(SettingsError, match=r"already holds the documents of .*0\.toml"):
        name_of(database, books)


def test_each_file_harvests_its_own_documents(crawler, library):
    whole = library.books

    def shelve(asked):
        odd = asked.headers.get("x-shelf") == "odd"
        library.stock({n: book for n, book in whole.items() if n % 2 == odd})

    library.intercept = shelve
    for shelf in ("odd", "even"):
        text = f'url = "{library.api}"\nrequest.headers.X-Shelf = "{shelf}"'
        crawler.harvest(crawler.source_file(text, f"{shelf}.toml"), "--max-documents", 30)
    held = {(name, int(key) % 2) for name, key in crawler.sql("SELECT source, key FROM documents")}
    assert held == {("odd", 1), ("even", 0)}
