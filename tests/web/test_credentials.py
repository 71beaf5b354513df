"""Which of a site's cookies and tokens are credentials, and who may be sent them."""

import re
from base64 import b64encode, urlsafe_b64encode
from dataclasses import replace
from urllib.parse import quote

import pytest

from crawler.messages import Request
from crawler.reading.cookies import read_cookies
from crawler.secrets import Secrets, url_encoded
from crawler.web.downloads import PAGE_BYTES
from tests.support.files import pdf
from tests.support.server import Reply, Server

VALUE = "3f2b8c1e-9a4d-4e7b-8c2a-5d6e7f8a9b0c"
GIVEN = f"given=1a2b3c4d5e6f7a8b; recently_viewed={VALUE}"


def as_document(*_):
    return PAGE_BYTES


@pytest.mark.parametrize(
    ("cookie", "has_key", "path", "limit", "is_hidden"),
    [
        ("PHPSESSID={}", False, "/", as_document, True),
        ("last_session={}", False, f"/{VALUE}", as_document, False),
        ("item={}; HttpOnly", True, "/", as_document, False),
        ("last_viewed={}; HttpOnly", True, "/", None, False),
        ("assessment={}", False, "/", None, False),
        ("thesisId={}", False, "/", None, False),
        ("catalog_index={}", False, "/", None, False),
        ("author={}", True, "/", None, False),
        ("u={}; HttpOnly", False, "/", None, False),
        ("u={}; HttpOnly", True, "/", None, True),
        ("given={}; HttpOnly", True, "/", as_document, True),
        ("given={}", True, "/", as_document, False),
    ],
)
async def test_a_cookie_is_hidden_only_on_evidence(client, cookie, has_key, path, limit, is_hidden):
    reply = Reply(f"<p>{VALUE}", headers={"Set-Cookie": cookie.format(VALUE)})
    with Server(lambda asked: reply) as site:
        async with client(site, secrets=Secrets()) as web:
            for given in read_cookies(GIVEN, "file", "127.0.0.1") * has_key:
                web.add_users_cookie(given)
            response = await web.send(Request(site.origin + path), limit)
    assert (VALUE.encode() not in response.body) == is_hidden


SESSION = "a81f3c9e77b24d05be61c0d94f2a7e13"
LETTERS = "kPzQwXrTbNmVhGfDsLcYjUeA-oRiWqZx"
SID = f"sid={SESSION}; HttpOnly"


async def read_after(client, first_cookies, body, own_cookie="a=b", account=True):
    """Returns a document's body, after pages that are no documents have set some cookies."""

    def answer(asked):
        if at := asked.params.get("cookie"):
            return Reply(headers={"Set-Cookie": first_cookies[int(at)]})
        return Reply(body, headers={"Set-Cookie": own_cookie})

    with Server(answer) as site:
        async with client(site, secrets=Secrets({"KEY": "k3y-1a2b3c"} if account else {})) as web:
            for at in range(len(first_cookies)):
                await web.send(Request(f"{site.origin}/?cookie={at}"))
            read = (await web.send(Request(site.origin), as_document)).body.decode()
            assert web.credentials.issued.reveal(read) == body
            return read


@pytest.mark.parametrize(
    ("cookie", "session"),
    [
        ("ticket=s%3A{}.Kq3vX9bT2mLp0sYw", SESSION),
        ("connect.sid=s%3A{}.Kq3vX9bT%2F2mLp0sYw", LETTERS),
        ("login=uid=7&t={}", SESSION),
        ("u=%7B%22t%22%3A%22{}%22%7D", SESSION),
    ],
)
async def test_a_session_that_is_part_of_a_cookie_is_hidden(client, cookie, session):
    body = f'<a href="/1.pdf?t={session}">File</a><p>Your session is {session}'
    assert session not in await read_after(client, [f"{cookie.format(session)}; HttpOnly"], body)


@pytest.mark.parametrize(
    ("first_cookies", "own_cookie", "account"),
    [
        ([SID, f"collection={VALUE}; HttpOnly"], "a=b", True),
        ([f"login=collection={VALUE}&t={SESSION}"], "a=b", True),
        ([SID], f"session_last_item={VALUE}; HttpOnly", True),
        ([SID], f"session_last_item={VALUE}; HttpOnly", False),
    ],
)
async def test_an_id_that_a_document_shows_is_content(client, first_cookies, own_cookie, account):
    body = f'<dl><dt>Id<dd>{VALUE}/3</dl><a href="/3.pdf?t={SESSION}">File</a>'
    read = await read_after(client, first_cookies, body, own_cookie, account)
    assert VALUE in read and SESSION not in read


@pytest.mark.parametrize(
    ("cookies", "body"),
    [
        ([f"u={VALUE}; HttpOnly"], f"<p>{VALUE}"),
        ([SID, f"api_key={VALUE}; HttpOnly"], f"<p>{VALUE}"),
        ([SID, f"u={VALUE}; HttpOnly"], f'<p>{VALUE} <a href="/1.pdf?u={VALUE}">File</a>'),
        (
            [SID, f"u={VALUE}; HttpOnly"],
            f'<input type=hidden value="{VALUE}"><a href="/{VALUE}/1">',
        ),
    ],
)
async def test_what_may_let_us_in_stays_hidden_where_it_is_shown(client, cookies, body):
    assert VALUE not in await read_after(client, cookies, body)


KEY = "Zq7xK2mPv9/Lw4+Rt8nB3cY=="


@pytest.mark.parametrize(
    "written",
    [
        url_encoded(url_encoded(url_encoded(KEY))),
        url_encoded(quote(KEY)).replace("%2F", "%2f"),
        KEY.replace("+", " "),
        KEY.replace("+", "%20"),
        KEY.replace("/", "&#x2F;").replace("=", "&#61;"),
        KEY.replace("/", "&sol;").replace("+", "&amp;#043;"),
        KEY.replace("/", r"\\\/").replace("=", r"\u003D"),
    ],
)
def test_a_key_is_found_however_its_signs_are_escaped(written):
    assert re.fullmatch("a -secret-KEY(_raw)?- b", Secrets({"KEY": KEY}).hide(f"a {written} b"))


@pytest.mark.parametrize("before", ["", "k", "k=", "?k="])
@pytest.mark.parametrize("encode", [b64encode, urlsafe_b64encode, lambda b: quote(b, "").encode()])
def test_a_link_with_an_encoded_key_is_hidden_and_sent_as_it_was(before, encode):
    key = f"???>>>{KEY}"
    value = url_encoded(encode(f"{before}{key}&page=2".encode()).decode())
    secrets, link = Secrets({"KEY": key}), f"/go?next={value}"
    hidden = secrets.hide(link)
    assert value[12:28] not in hidden and secrets.reveal(hidden, url_encoded) == link


@pytest.mark.parametrize("body", [pdf(VALUE), f"A note for {VALUE}".encode()])
@pytest.mark.parametrize("has_key", [False, True])
async def test_a_file_keeps_its_bytes_and_is_withheld_only_for_an_account(client, body, has_key):
    reply = Reply(body, headers={"Set-Cookie": f"sid={VALUE}"}, kind="text/plain")
    with Server(lambda asked: reply) as site:
        async with client(site, secrets=Secrets({"KEY": "k3y-1a2b3c"} if has_key else {})) as web:
            response = await web.send(Request(site.origin), as_document)
    assert (response.body, response.is_withheld) == (body, has_key)


async def test_a_token_goes_only_where_the_site_itself_links_it(client):
    marker = "-secret-page_authorization-"
    with Server(lambda asked: Reply()) as files, Server(lambda asked: Reply()) as stranger:
        links = f'<a href="{files.origin}/?t=%s"><a href="{stranger.origin}/?t={marker}">'
        with Server(lambda asked: Reply(links % asked.headers["authorization"][7:])) as site:
            async with client(site, allow_hosts=("127.0.0.1",)) as web:
                for token in ("0ld1t2o3k4e5n6", VALUE):
                    headers = {"authorization": f"Bearer {token}"}
                    response = await web.send(Request(site.origin, headers=headers))
                    assert response.body.decode() == links % marker
                    assert response.for_scripts.body.decode() == links % token
                for other in (files, stranger):
                    await web.send(Request(f"{other.origin}/?t={marker}"))
    assert (files.asked[-1].params["t"], stranger.asked[-1].params["t"]) == (VALUE, marker)


def test_a_session_with_no_account_is_in_no_url_and_works_on_resuming(crawler, library):
    def intercept(asked):
        if asked.path not in ("/", "/find"):
            return None
        page = library.results(asked) if asked.path == "/find" else library.framed("Home", "Books")
        body = re.sub(r"(/book/\d+)", rf"\1?s={VALUE}", page.body)
        body = body.replace('action="/find"', f'action="/find;s={VALUE}"')
        return Reply(body, headers={"Set-Cookie": f"PHPSESSID={VALUE}"})

    library.intercept = lambda asked: intercept(
        replace(asked, target=asked.target.replace(f";s={VALUE}", ""))
    )
    for most in ("5", "30"):
        crawler.harvest(library.url, "--max-documents", most)
    urls = crawler.sql("SELECT url FROM documents")
    assert len(urls) == 30 and not any("?" in url for (url,) in urls)
    assert not any("-secret-" in asked.target for asked in library.asked)
