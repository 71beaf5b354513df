import json
import random
import unicodedata
from contextlib import ExitStack, closing

import pytest
import sqlalchemy as sa
from hypothesis import example, given, settings
from hypothesis import strategies as st

from crawler.store.database import Database
from crawler.store.full_text import CANDIDATES, search
from crawler.store.search_words import SearchWords
from tests.analysis.shelf import document, shelve, store

TEXTS = {
    "paths": "Call os.path.join on /usr/local/bin, mail ann@example.org, see <b>bold</b> 3.14",
    "logic": "To be OR NOT to be, AND NEAR the well-known snake_case isn't it",
    "german": "Über die Straße — «Ärger» im CAFÉ",
    "apart": unicodedata.normalize("NFD", "un résumé décomposé"),
    "greek": "Η οδος και ο Κόσμος, Москва, istanbul",
    "hindi": "यह पुस्तकालय बड़ा है",
    "chinese": "我在北京大学图书馆用Python编程。",
    "japanese": "東京でラーメンを食べました。Pythonista",
    "thai": "ฉันชอบอ่านหนังสือที่ห้องสมุด",
    "korean": "서울에서 만나요",
    "quoted": "“Hello”—said МегаФон…",
    "snake": "The python is a snake \x1b[2J\x07",
}
FOUND = {
    "path": "paths", "os.path.join": "paths", "LOCAL": "paths", "example": "paths",
    "bold": "paths", "<b>": "paths", "3.14": "paths", "14": "paths", "pat": "",
    "OR": "logic", "NOT": "logic", "NEAR(to be)": "logic", '"well known': "logic",
    "case": "logic", "isn't": "logic", "-be": "logic", "be*": "logic", "title:be": "",
    "über": "german", "ärger": "german", "straße": "german", "café": "german", "cafe": "",
    "cafe\u0301": "german", "résumé": "apart", "ΟΔΟΣ": "greek", "МОСКВА": "greek",
    "İstanbul": "greek", "पुस्तकालय": "hindi", "पुस्तक": "", "图书馆": "chinese", "北": "chinese",
    "北京 编程": "chinese", "python编程": "chinese", "北京 ラーメン": "", "ラーメン": "japanese",
    "東京": "japanese", "หนังสือ": "thai", "서울": "korean", "python": "chinese snake",
    "snake ❤️": "logic snake", "%": "", "_": "", "": "", "python nowhere": "",
    "москва": "greek", "Москва": "greek", "hello said": "quoted", "мегафон": "quoted", "фон": "",
    "python " * 5000: "chinese snake", "x" * 60_000: "", "北" * 60_000: "",
}  # fmt: skip


@pytest.fixture(scope="module")
def databases(postgres, tmp_path_factory):
    """The same documents in SQLite, and in PostgreSQL under each kind of locale."""
    chance, words = random.Random(0), " ".join(TEXTS.values()).split()
    mixed = [("", " ".join(chance.choices(words, k=12))) for _ in range(150)]
    locations = [str(tmp_path_factory.mktemp("search") / "harvest.db")]
    locations += map(postgres.new_database, ["", "LOCALE 'C'", "LOCALE 'C' ENCODING 'SQL_ASCII'"])
    for location in locations:
        shelve(location, TEXTS.items())
        shelve(location, mixed, "mixed")
    with ExitStack() as stack:
        yield [stack.enter_context(closing(Database(location))) for location in locations]


def find(database, typed, source=None, limit=1000):
    with database.reading() as connection:
        return search(connection, SearchWords(typed), source, limit)


def titles(db, typed, **options):
    with closing(Database(db)) as database:
        return [match.title for match in find(database, typed, **options)]


@pytest.mark.parametrize("typed", FOUND, ids=lambda typed: ascii(typed[:20]))
def test_finds_the_documents_that_hold_every_word(databases, typed):
    for database in databases:
        found = sorted(match.title for match in find(database, typed, "shelf"))
        assert found == FOUND[typed].split(), database.name


KNOWN = st.sampled_from(" ".join(TEXTS.values()).split())
SYNTAX = st.sampled_from([*"\"'()*:^&|!<->%_\\{}+ ", " OR ", " NOT ", ":*", "\udcff"])


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(KNOWN | SYNTAX | st.text(max_size=4), max_size=4), st.sampled_from(["", " "]))
@example([f"w{number}" for number in range(5000)], " ")
def test_any_text_finds_on_both_just_what_reading_every_document_finds(databases, parts, between):
    typed = between.join(parts)
    wanted, (on_sqlite, *on_postgres) = (
        SearchWords(typed),
        (find(each, typed) for each in databases),
    )
    with databases[0].reading() as connection:
        rows = connection.execute(sa.text("select id, title, text from documents")).all()
    holders = {
        row.id
        for row in rows
        if wanted.words and wanted.score(row.title, unicodedata.normalize("NFC", row.text))
    }
    assert all(found == on_sqlite for found in on_postgres)
    assert {match.id for match in on_sqlite} == holders
    for match in on_sqlite:
        assert all(SearchWords(match.snippet[a:b]).words for a, b in match.highlights)


def test_the_database_lists_just_the_scripts_that_are_searched_by_reading(db):
    letters = [chr(code) for code in range(0x80, 0x32000) if chr(code).isalpha()]
    kinds = [SearchWords(letter).words[0].is_unspaced for letter in letters]
    edges = {n for at in range(1, len(kinds)) if kinds[at - 1] != kinds[at] for n in (at - 1, at)}
    shelve(db, [(unicodedata.normalize("NFC", letters[at]), "") for at in sorted(edges)])
    listed = "select title, id in (select id from crawler_unspaced) from documents"
    with closing(Database(db)) as database, database.reading() as connection:
        rows = connection.execute(sa.text(listed)).all()
    assert len(rows) > 20
    assert all(SearchWords(title).words[0].is_unspaced == bool(held) for title, held in rows)


def test_every_word_of_a_long_document_is_found(db):
    filler = "and so on " * 9_999
    texts = {"long": f"river {filler} borderline {filler * 3} «Москва», ending.", "short": "river"}
    shelve(db, [*texts.items(), (f"{'so ' * 400}subtitle", None)])
    for typed in ("ending", "river ENDING", "москва", "borderline"):
        assert titles(db, typed) == ["long"]
    assert titles(db, "end") == titles(db, "ending nowhere") == []
    assert len(titles(db, "subtitle")) == 1


def test_titles_phrases_and_repeats_rank_first(db):
    filler = "and so on " * 30
    texts = {
        "once": f"river {filler} stone",
        "long": f"river {filler * 20} stone",
        "often": f"river river river {filler} stone stone stone",
        "phrase": f"river stone {filler}",
        "River stone": f"{filler} river stone",
    }
    shelve(db, texts.items())
    assert titles(db, "river stone") == ["River stone", "phrase", "often", "once", "long"]


def test_the_best_of_more_matches_than_are_checked_comes_first(db):
    shelve(db, [*[("plain", "a river and more")] * (CANDIDATES + 50), ("River", "a river")])
    assert titles(db, "river", limit=2) == ["River", "plain"]
    assert len(titles(db, "river")) == CANDIDATES + 51


def test_only_what_a_document_says_now_is_found(db):
    states = ("inline", "inline", "pending", "failed")
    store(
        db, "shelf", documents=[document(n, s, "old 古い", state=s) for n, s in enumerate(states)]
    )
    store(db, "shelf", document_changes={0: {"text": "new 新しい"}, 1: {"state": "gone"}})
    assert titles(db, "old") == titles(db, "古い") == []
    assert titles(db, "new") == titles(db, "新しい") == ["inline"]


def test_the_snippet_is_where_the_words_meet():
    text = f"river {'alpha ' * 100}the Stone by\nthe RIVER {'omega ' * 100}"
    snippet, spans = SearchWords("river stone").snippet(text)
    assert snippet.startswith("…alpha ") and snippet.endswith(" omega…") and len(snippet) <= 202
    assert [snippet[start:end] for start, end in spans] == ["Stone", "RIVER"]


def test_the_command(crawler):
    shelve(crawler.db, TEXTS.items())
    shelve(crawler.db, [("Python", None)], "other")
    assert crawler.run("search", "-the", "--python").stdout == (
        "snake\n  shelf: 11\n  The python is a snake \ufffd[2J\ufffd\n"
    )
    (best,) = json.loads(crawler.run("search", "python", "--limit", 1, "--json").stdout)
    assert (best["source"], best["title"], best["snippet"]) == ("other", "Python", "")
    assert crawler.run("search", "", "--json").stdout == "[]\n"
    none = crawler.run("search", "snake", "--source", "other")
    assert (none.stdout, none.stderr) == ("", "No document holds all of: snake\n")
    assert "Did you mean shelf?" in crawler.run("search", "a", "--source", "shelv", expect=2).stderr
    assert "crawler search temporary file" in crawler.run("search", "-h").stdout
