"""One key for each document, and fetching it."""

import secrets

import pytest

from crawler.errors import Trouble
from crawler.source import NoDocument
from tests.search.kit import ITEMS, Archive, cards, folio, number_of, redirect
from tests.support.server import Reply

LINKS = {
    "visitor id": lambda n, word, rank: f"/folio/{n};jsessionid={secrets.token_hex(8)}",
    "highlight": lambda n, word, rank: f"/folio/{n}?mark={word}#{word}",
    "rank": lambda n, word, rank: f"/folio/{n}?r={rank}&utm_source=x",
    "search id": lambda n, word, rank: f"/folio/{n}?s={sum(word.encode())}",
    "click id": lambda n, word, rank: f"/show?c={secrets.token_hex(3)}&doc={n}",
    "two parts of an id": lambda n, word, rank: f"/show?vol={n % 3}&no={n // 3}&hl={word}",
    "id under a noisy name": lambda n, word, rank: f"/show?ref={n}&from=list",
    "noise in the path": lambda n, word, rank: f"/go/{secrets.token_hex(6)}/folio/{n}",
    "query in the path": lambda n, word, rank: f"/folio/{n}/for/{word}",
    "same script as the search": lambda n, word, rank: f"/find?words={word}&show={n}",
}


@pytest.mark.parametrize("noise", LINKS)
def test_a_document_has_one_key_whatever_its_links_carry(serve, visit, noise):
    class Site(Archive):
        def hits(self, items, word):
            return cards(items, lambda item: LINKS[noise](item.id, word, items.index(item)))

    server = serve(Site())
    source = visit(server.origin, visit(server.origin).saved())
    pairs = {(number_of(hit), hit.key) for word in ("otter", "river") for hit in source.hits(word)}
    assert len(pairs) == len({key for _, key in pairs}) == len({n for n, _ in pairs}) > 150


def test_a_visitor_id_that_is_a_cookie_does_not_outlast_the_visit(serve, visit):
    class Site(Archive):
        visitor = 5000

        def page(self, main, status=200):
            reply = super().page(main, status)
            reply.headers["Set-Cookie"] = f"u={self.visitor}"
            return reply

        def hits(self, items, word):
            return cards(items, lambda item: f"/folio/{item.id}?u={self.visitor}")

    site = Site()
    origin = serve(site).origin
    source = visit(origin)
    site.visitor += 1
    assert source.page("narwhal").hits[0].key == f"{origin}/folio/7"


def with_canonical(serve, canonical):
    class Site(Archive):
        def document(self, asked, item):
            return Reply(folio(item, f'<link rel="canonical" href="{canonical(item.id)}">'))

    return serve(Site()).origin


def test_a_canonical_url_is_the_documents_own_and_shows_what_is_noise(serve, visit):
    origin = with_canonical(serve, lambda n: f"/folio/{n}")
    source = visit(origin)
    revision = source.search.revision
    for n in range(1, 7):
        document = source.document(f"{origin}/folio/{n}?tab=notes")
        assert document.url == document.key == f"{origin}/folio/{n}"
        assert ITEMS[n - 1].text in document.text and "Menu entry" not in document.text
    assert source.search.findings()["ignored parameters"] == ["tab"]
    assert source.search.revision > revision


@pytest.mark.parametrize("shared", ["/", "/folio/", "/folio/1", "/about", "http://other.invalid/a"])
def test_a_canonical_url_that_pages_share_merges_no_documents(serve, visit, shared):
    origin = with_canonical(serve, lambda n: shared)
    source = visit(origin)
    keys = [source.document(f"{origin}/folio/{n}").key for n in (1, 2, 3)]
    assert keys == [f"{origin}/folio/{n}" for n in (1, 2, 3)]


def test_what_a_fetch_can_bring(serve, visit):
    class Site(Archive):
        def document(self, asked, item):
            if asked.headers.get("if-none-match") == '"1"':
                return Reply(status=304)
            return {
                1: Reply("Plain words", kind="text/plain"),
                2: Reply(b"\x89PNG\r\n", kind="image/png"),
                3: Reply(status=410),
                4: Reply("<title>Just a moment...</title>"),
                5: Reply("Teapot", 418),
                6: redirect("/folio/7"),
            }.get(item.id) or super().document(asked, item)

    origin = serve(Site()).origin
    source = visit(origin)
    assert source.document(f"{origin}/folio/1").text == "Plain words"
    picture = source.document(f"{origin}/folio/2")
    assert (picture.text, picture.media_type) == (None, "image/png")
    assert source.document(f"{origin}/folio/3") is NoDocument.GONE
    assert source.document(f"{origin}/folio/1", '"1"') is NoDocument.UNCHANGED
    assert source.document(f"{origin}/folio/6").key == f"{origin}/folio/7"
    for n, words in ((4, "challenge"), (5, "418")):
        with pytest.raises(Trouble, match=words):
            source.document(f"{origin}/folio/{n}")


def test_the_source_file_says_which_parameters_matter(serve, visit):
    class Site(Archive):
        def hits(self, items, word):
            return cards(items, lambda item: f"/folio/{item.id}?from=list&skin=a")

    origin = serve(Site()).origin
    document = {"ignore_parameters": ["skin"], "keep_parameters": ["from"], "fields": {"h": "h1"}}
    source = visit(origin, document=document)
    (hit,) = source.hits("narwhal")
    assert hit.key == f"{origin}/folio/7?from=list"
    assert source.document(hit.url).fields == {"h": ITEMS[6].title}


@pytest.mark.parametrize("later", [Reply(status=404), Reply(status=403), Reply(""), None])
def test_a_document_lacks_a_later_page_that_fails_or_is_past_our_cap(
    serve, visit, monkeypatch, later
):
    def answer(asked):
        if not asked.path.startswith("/folio/"):
            return site(asked)
        page = int(asked.params.get("page", 1))
        onward = f'<link rel="next" href="?page={page + 1}">'
        return (page == 2 and later) or Reply(f"{onward}<h1>Otters</h1><p>Part {'i' * page}.</p>")

    monkeypatch.setattr("crawler.search.fetching.parts.MOST_PAGES", 3)
    site = Archive()
    origin = serve(answer).origin
    source = visit(origin)
    cause = "page=2 answers" if later else "more than 3 pages"
    assert cause in source.document(f"{origin}/folio/7").missing_part


@pytest.mark.parametrize(("second", "is_joined"), [("Otters, page 2", True), ("Badgers", False)])
def test_a_link_that_names_page_1_is_read_on_while_the_title_stays(serve, visit, second, is_joined):
    pages = {
        "/folio/7?page=1": Reply(
            '<link rel="next" href="?page=2"><h1>Otters</h1><p>They swim.</p>'
        ),
        "/folio/7?page=2": Reply(f"<h1>{second}</h1><p>They dig.</p>"),
    }
    site = Archive()
    origin = serve(lambda asked: pages.get(asked.target) or site(asked)).origin
    assert ("They dig." in visit(origin).document(f"{origin}/folio/7?page=1").text) == is_joined
