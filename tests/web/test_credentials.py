"""Which of a site's cookies and tokens are credentials, and who may be sent them."""

import re
from dataclasses import replace

import pytest

from crawler.messages import Request
from crawler.reading.cookies import read_cookies
from crawler.secrets import Secrets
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
