import secrets
from base64 import b64encode

import pytest

from crawler.errors import Blocked, PasswordRefused, SettingsError, Trouble
from tests.search.kit import ITEMS, Archive, ids, redirect, sent
from tests.support.server import Reply

LOGIN = (
    "<title>Sign in</title><form method=post action=/login><input type=hidden name=t value=7>"
    "<input name=who><input type=password name=pw><button>Sign in</button></form>"
)
PASSWORD = "pä ss&word=1"


class Members(Archive):
    def __init__(self):
        self.sessions, self.logins, self.keeps_sessions = {"abc123"}, 0, True

    def __call__(self, asked):
        if asked.path == "/login":
            return self.log_in(sent(asked)) if asked.method == "POST" else Reply(LOGIN)
        known = any(f"s={session}" in asked.headers.get("cookie", "") for session in self.sessions)
        return super().__call__(asked) if known or "robots" in asked.path else redirect("/login")

    def log_in(self, values):
        if values != {"t": "7", "who": "ann", "pw": PASSWORD}:
            return Reply(f"<p>Wrong password.</p>{LOGIN}")
        self.logins += 1
        self.sessions.add(session := secrets.token_hex(8))
        reply = self.page("<p>Welcome back</p>")
        reply.headers["Set-Cookie"] = f"s={session if self.keeps_sessions else 'lost'}; Path=/"
        return reply


def account(origin, password=PASSWORD):
    return {"login_url": f"{origin}/login", "username": "ann", "password": password}


def test_a_logout_is_cured_by_signing_in_again_once(serve, visit):
    site = Members()
    origin = serve(site).origin
    source = visit(origin, sign_in=account(origin))
    site.sessions.clear()
    assert source.ids("otter") == ids("otter")
    site.sessions.clear()
    assert ITEMS[6].text in source.document(f"{origin}/folio/7").text
    assert site.logins == 3
    site.sessions.clear()
    site.keeps_sessions = False
    with pytest.raises(Trouble, match="asks us to sign in"):
        source.page("otter")
    assert site.logins == 4


def test_a_wrong_password_is_sent_once_and_never_shown(serve, visit):
    server = serve(Members())
    with pytest.raises(Blocked, match="did not accept") as caught:
        visit(server.origin, sign_in=account(server.origin, "hunter2-hunter2"))
    assert "hunter2" not in str(caught.value)
    assert sum(asked.method == "POST" for asked in server.asked) == 1


def test_a_login_form_is_left_alone_without_an_account(serve, visit):
    server = serve(Members())
    with pytest.raises(Blocked, match=r"\[sign_in\]"):
        visit(server.origin)
    assert all(asked.method == "GET" for asked in server.asked)


@pytest.mark.parametrize(
    ("sign_in", "header"),
    [
        ({"username": "ann", "password": "secret"}, f"Basic {b64encode(b'ann:secret').decode()}"),
        ({"token": "t0ken-t0ken"}, "Bearer t0ken-t0ken"),
    ],
)
def test_basic_and_bearer_credentials(serve, visit, sign_in, header):
    site = Archive()
    server = serve(
        lambda a: site(a) if a.headers.get("authorization") == header else Reply("", 401)
    )
    assert visit(server.origin, sign_in=sign_in).ids("narwhal") == [7]


ROW = "127.0.0.1\tFALSE\t/\tFALSE\t1999999999\ts\tabc123"
CLEAN = (
    f"# Netscape HTTP Cookie File\n\n.other.example\tTRUE\t/\tTRUE\t0\tid\tcafé\n#HttpOnly_{ROW}\n"
)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"My cookies;;\n;;;\ndomain;all;path;secure;expiry;name;value\n{ROW}".replace(
            "\t", ";"
        ).encode(),
        ",".join(f'"{cell}"' for cell in ROW.split("\t")).encode(),
        ROW.replace("\t", "    ").encode(),
        b'[{"domain": "127.0.0.1", "name": "s", "value": "abc123", "secure": false}]',
        b"Cookie: theme=dark; s=abc123\n",
    ],
)
def test_a_cookie_file_as_people_save_it(serve, visit, tmp_path, saved):
    (path := tmp_path / "cookies.txt").write_bytes(saved)
    source = visit(serve(Members()).origin, sign_in={"cookie_file": str(path)})
    assert source.ids("narwhal") == [7]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "holds no cookies"),
        (f"{ROW}\n127.0.0.1\tFALSE\t/\n", "line 2"),
        (ROW.replace("127.0.0.1", "example.org"), "no cookie for 127.0.0.1"),
        ('{"cookies": 3}', "not a JSON list"),
        (f"{ROW}\x1bx", "characters that no cookie can"),
    ],
)
def test_a_bad_cookie_file_is_explained(serve, visit, tmp_path, text, words):
    (path := tmp_path / "cookies.txt").write_text(text)
    with pytest.raises(SettingsError, match=words):
        visit(serve(Members()).origin, sign_in={"cookie_file": str(path)})


def test_a_cookie_file_that_was_exported_again_is_read_again(serve, visit, tmp_path):
    site, path = Members(), tmp_path / "cookies.txt"
    path.write_text(ROW)
    source = visit(serve(site).origin, sign_in={"cookie_file": str(path)})
    site.sessions = {"fresh"}
    with pytest.raises(Trouble, match="export its cookies"):
        source.page("otter")
    path.write_text(ROW.replace("abc123", "fresh"))
    assert source.ids("narwhal") == [7]


@pytest.mark.parametrize("refusal", [f"<p>Sorry.</p>{LOGIN}", "<p>Invalid name or password.</p>"])
def test_a_password_that_was_changed_meanwhile_is_sent_once(serve, visit, refusal):
    site = Members()
    server = serve(site)
    source = visit(server.origin, sign_in=account(server.origin))
    site.sessions.clear()
    site.log_in = lambda values: Reply(refusal)
    for _ in range(2):
        with pytest.raises(Blocked, match="not sent again"):
            source.page("otter")
        with pytest.raises(Blocked, match="not sent again"):
            source.document(f"{server.origin}/folio/7")
    posts = [asked for asked in server.asked if asked.method == "POST"]
    assert [asked.headers["origin"] for asked in posts] == [server.origin] * 2


def refusing_in_unknown_words(values):
    return Reply("<p>Nenosiri si sahihi.</p>")


def passwords_sent(server):
    return sum(asked.method == "POST" for asked in server.asked)


def test_a_password_that_did_not_get_us_in_is_not_sent_again(serve, visit):
    site = Members()
    server = serve(site)
    source = visit(server.origin, sign_in=account(server.origin))
    site.sessions.clear()
    site.log_in = refusing_in_unknown_words
    for _ in range(2):
        with pytest.raises(Trouble, match="asks us to sign in"):
            source.page("otter")
        with pytest.raises(Trouble, match="asks us to sign in"):
            source.document(f"{server.origin}/folio/7")
    assert passwords_sent(server) == 2


def test_a_login_page_straight_after_signing_in_is_a_refusal(serve, visit):
    site = Members()
    site.log_in = refusing_in_unknown_words
    server = serve(site)
    with pytest.raises(PasswordRefused, match="not sent again"):
        visit(server.origin, sign_in=account(server.origin))
    assert passwords_sent(server) == 1


def test_open_pages_are_no_proof_of_a_password(serve, visit):
    site, public, closed = Members(), Archive(), ("/login", "/folio/200")
    site.log_in = refusing_in_unknown_words
    server = serve(lambda asked: site(asked) if asked.path in closed else public(asked))
    source = visit(server.origin, sign_in=account(server.origin))
    for _ in range(4):
        assert source.ids("narwhal") == [7] and source.document(f"{server.origin}/folio/7").text
        with pytest.raises(Trouble, match="asks us to sign in"):
            source.document(f"{server.origin}/folio/200")
    assert passwords_sent(server) == 2  # the second showed that the session had not just run out


def test_a_logout_is_still_cured_after_a_document_that_no_password_opens(serve, visit):
    site = Members()
    server = serve(lambda asked: Reply("", 403) if asked.path == "/folio/200" else site(asked))
    source = visit(server.origin, sign_in=account(server.origin))
    for _ in range(3):
        assert source.document(f"{server.origin}/folio/7").text
        with pytest.raises(Trouble):
            source.document(f"{server.origin}/folio/200")
    site.sessions.clear()
    assert ITEMS[7].text in source.document(f"{server.origin}/folio/8").text
    assert site.logins == 3


def test_a_wrong_basic_password_is_sent_once(serve, visit):
    server = serve(lambda asked: Reply("", 401))
    with pytest.raises(Blocked, match="did not accept the password"):
        visit(server.origin, sign_in={"username": "ann", "password": "wrong"})
    assert sum("authorization" in asked.headers for asked in server.asked) == 1


def test_one_closed_document_is_no_refusal_of_a_basic_password(serve, visit):
    site, closed = Archive(), ["/folio/8"]
    server = serve(lambda a: Reply("", 401) if a.path.startswith(tuple(closed)) else site(a))
    source = visit(server.origin, sign_in={"username": "ann", "password": "secret"})
    with pytest.raises(Trouble, match="asks us to sign in"):
        source.document(f"{server.origin}/folio/8")
    assert source.ids("narwhal") == [7]
    closed.append("/")
    before = len(server.asked)
    for _ in range(3):
        with pytest.raises(Blocked, match="not sent again"):
            source.page("otter")
    assert len(server.asked) - before == 2  # the search, and the source's URL to make sure


def test_robots_txt_behind_the_password_is_obeyed(serve, visit):
    site = Archive()

    def answer(asked):
        if "authorization" not in asked.headers:
            return Reply("", 401)
        return Reply("User-agent: *\nDisallow: /folio/8") if "robots" in asked.path else site(asked)

    server = serve(answer)
    source = visit(server.origin, sign_in={"username": "ann", "password": "secret"})
    with pytest.raises(Blocked, match="forbids"):
        source.document(f"{server.origin}/folio/8")


def test_a_key_in_the_place_of_a_name_is_sent(serve, visit, monkeypatch):
    monkeypatch.setenv("KEY", "k9f8e7d6")
    server = serve(Archive())
    visit(server.origin.replace("//", "//${KEY}:@"))
    assert server.asked[-1].headers["authorization"] == f"Basic {b64encode(b'k9f8e7d6:').decode()}"
