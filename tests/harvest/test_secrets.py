"""Credentials are kept nowhere, and nothing else is changed for their sake."""

import json
import re
import uuid
import zipfile
import zlib
from io import BytesIO
from urllib.parse import quote

import pytest
import sqlalchemy as sa
import zstandard

from crawler.store.database import Database
from crawler.store.schema import bodies
from tests.support import files
from tests.support.leaks import everything_kept
from tests.support.library import Library
from tests.support.server import Reply

pytestmark = pytest.mark.slow
BOOKS = 10
KEY, STAMP = "zq81k3yv7m2b9x4w", "5e55a1b2c3d4e5f6"
LOGIN = "<form method=post><input name=user><input type=password name=pw><button>Go</button></form>"


def id_of(number):
    return str(uuid.uuid5(uuid.NAMESPACE_URL, str(number)))


class Archive(Library):
    """Each page shows its item's UUID and links its file, which shows it too."""

    def __init__(self):
        super().__init__({n: (f"Volume {n}", f"history of place{n}") for n in range(1, BOOKS + 1)})
        self.files = {n: files.pdf(f"history of item {id_of(n)}") for n in self.books}
        self.link_end = self.more = ""

    def answer(self, asked):
        if reply := self.intercept(asked):
            return reply
        if not (file := re.fullmatch(r"/file/(\d+)/.*", asked.path)):
            return super().answer(asked)
        return Reply(self.files[int(file[1])], kind="application/octet-stream")

    def book(self, number, asked):
        page = self.framed(
            f"Volume {number}",
            f"<h1>Volume {number}</h1><dl><dt>Id<dd>{id_of(number)}<dt>Shelf<dd>QA{number}</dl>"
            f"<p>Cite the history of place{number} as {id_of(number)}. {self.more}</p>"
            f'<a href="/file/{number}/{id_of(number)}.pdf{self.link_end}">Download</a>',
        )
        return Reply(page.body, headers={"Set-Cookie": f"item={id_of(number)}; Path=/"})


@pytest.fixture
def site():
    with Archive() as archive:
        yield archive


def harvest(crawler, site, *flags, settings=""):
    crawler.env["KEY"] = KEY
    source = f'name = "site"\nurl = "{site.url}"\nseed_words = ["history"]\n{settings}'
    done = crawler.harvest(crawler.source_file(source), *flags, expect=None)
    return (done.stdout + done.stderr).encode()


def rows(crawler):
    said = "d.title, d.text, CAST(d.fields AS text), d.version, d.content, a.url, a.name, a.text"
    return crawler.sql(
        f"SELECT {said} FROM documents d LEFT JOIN attachments a ON a.id = d.id ORDER BY d.id"
    )


def reparse_changes_nothing(crawler):
    before = rows(crawler)
    result = json.loads(crawler.run("reparse", "source.toml", "--json").stdout)
    assert result["changed"] == 0 and rows(crawler) == before
    return result


def original(crawler, site, number, expect=0):
    wanted = "site", f"{site.origin}/book/{number}", "--attachment", "1"
    done = crawler.run("original", *wanted, "--output", f"{number}.out", expect=expect)
    return done.stderr if expect else (crawler.folder / f"{number}.out").read_bytes()


def deflated_docx(text, footer=""):
    plain = zipfile.ZipFile(BytesIO(files.docx(f"<w:p><w:t>{text}</w:t></w:p>")))
    with zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", plain.read("word/document.xml"))
        archive.writestr("word/footer1.xml", f"<ftr>{footer}</ftr>")
    return file.getvalue()


def test_a_cookie_that_follows_the_documents_changes_nothing(crawler_on_both, site):
    crawler = crawler_on_both
    harvest(crawler, site, settings='[request]\nheaders = { X-Api-Key = "${KEY}" }')
    assert len(rows(crawler)) == BOOKS and b"-secret-cookie" not in everything_kept(crawler)
    assert original(crawler, site, 3) == site.files[3]
    assert reparse_changes_nothing(crawler)["unreadable"] == 0


def test_markers_in_responses_of_format_2_never_replace_what_was_read(crawler_on_both, site):
    crawler = crawler_on_both
    harvest(crawler, site)
    database = Database(crawler.db)
    with database.engine.begin() as connection:
        for sha256, compressed in connection.execute(
            sa.select(*bodies.c["sha256", "compressed"])
        ).all():
            body = zstandard.decompress(compressed)
            marked = zstandard.compress(re.sub(rb"\w{8}-[\w-]{27}", b"-secret-cookie-", body))
            its = bodies.c.sha256 == sha256
            connection.execute(sa.update(bodies).where(its).values(compressed=marked))
    database.close()
    assert reparse_changes_nothing(crawler)["unreadable"] == 0
    source = (crawler.folder / "source.toml").read_text()
    crawler.run(
        "reparse", crawler.source_file(f'{source}[document]\nfields.head = "dd:last-of-type"')
    )
    assert crawler.value("SELECT count(fields ->> 'head') FROM documents") == BOOKS
    before = rows(crawler)
    crawler.run("reparse", crawler.source_file(f'{source}[document]\nfields.head = "p"'))
    assert rows(crawler) == before and "-secret-" not in repr(before)


def test_a_key_that_only_reading_or_inflating_shows_is_kept_nowhere(crawler_on_both, site):
    crawler = crawler_on_both
    site.files |= {
        1: deflated_docx(f"history licensed to {KEY}"),
        2: deflated_docx("history with a footer", footer=f"<t>{KEY[:5]}</t><t>{KEY[5:]}</t>"),
        3: files.pdf("history with metadata", padding=zlib.compress(KEY.encode() * 9)),
        4: files.pdf(f"history licensed to {KEY}"),
        5: deflated_docx("history for all"),
    }
    encoded = "".join(f"&#{ord(letter)};" for letter in KEY)
    page = site.framed("Six", f"<h1>Six {encoded}</h1><dl><dt>For<dd>{encoded}</dl><p>history")
    site.intercept = lambda asked: page if asked.path == "/book/6" else None
    said = harvest(crawler, site, settings='[request]\nheaders = { X-Api-Key = "${KEY}" }')
    texts = [text for (text,) in crawler.sql("SELECT text FROM attachments")]
    assert texts.count("history licensed to -secret-KEY-") == 2 and "history with a footer" in texts
    assert ("-secret-KEY-",) in crawler.sql("SELECT fields ->> 'for' FROM documents")
    reparse_changes_nothing(crawler)
    kept = said + everything_kept(crawler)
    assert KEY.encode() not in kept and encoded.encode() not in kept
    for number in (1, 2, 3, 4):
        assert "secret" in original(crawler, site, number, expect=1)
    assert original(crawler, site, 5) == site.files[5]


def test_a_session_in_links_is_kept_nowhere_and_they_work_in_later_sessions(crawler_on_both, site):
    crawler, sessions, closed = crawler_on_both, [], {"/file/2/"}

    def intercept(asked):
        if asked.path == "/login" and asked.method == "GET":
            return Reply(LOGIN)
        if asked.path == "/login":
            sessions.append(quote(f"{STAMP}/{len(sessions)}", safe=""))
            site.link_end, site.more = f"?u={sessions[-1]}", f"Your pass is {sessions[-1]}"
            site.files[4] = files.pdf(f"history for {sessions[-1]}")
            return Reply("Welcome", headers={"Set-Cookie": f"u={sessions[-1]}; Path=/"})
        if asked.path.startswith("/file/"):
            if asked.path.startswith("/file/7/") and len(sessions) == 1:
                sessions.append("lapsed")
            if not asked.target.endswith(sessions[-1]):
                return Reply(status=401)
            return Reply(status=404) if asked.path[:8] in closed else None
        return None

    site.intercept = intercept
    account = f'[sign_in]\nlogin_url = "{site.origin}/login"\nusername = "u"\npassword = "${{KEY}}"'
    said = harvest(crawler, site, settings=account)
    assert crawler.value("SELECT count(text) FROM attachments") == BOOKS - 1
    closed.clear()
    said += harvest(crawler, site, settings=account)
    assert crawler.value("SELECT count(text) FROM attachments") == BOOKS and len(sessions) >= 4
    assert STAMP.encode() not in said + everything_kept(crawler)
    assert all(id_of(row[0].split()[1]) in row[2] for row in rows(crawler))
    assert original(crawler, site, 3) == site.files[3]
    reparse_changes_nothing(crawler)
