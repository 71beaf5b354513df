"""The warnings that keep a harvest safe, over HTTP, in other languages and their old encodings."""

import pytest

from crawler.errors import PasswordRefused, Trouble
from tests.phrases.sentences import SENTENCES
from tests.search.kit import Archive, ids
from tests.search.test_signing_in import Members, account
from tests.support.server import Reply

CHARSETS = {"de": "iso-8859-1", "ru": "windows-1251", "ja": "shift_jis"}


def notice(text, language, status=200):
    charset = CHARSETS[language]
    return Reply(f"<p>{text}</p>".encode(charset), status, kind=f"text/html; charset={charset}")


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Anfragelimit überschritten. Bitte warten Sie 0,2 Sekunden."),
        ("ru", "Слишком много запросов. Повторите через 200 мс."),
        ("ja", "リクエストが多すぎます。0.2秒後に再試行してください。"),
    ],
)
def test_a_search_is_sent_again_after_the_wait(serve, visit, language, text):
    site = Archive()
    server = serve(site)
    source = visit(server.origin)
    refusals, search = [notice(text, language)], site.search
    site.search = lambda asked: refusals.pop() if refusals else search(asked)
    assert source.ids("narwhal") == ids("narwhal")
    assert server.asked[-2].target == server.asked[-1].target


@pytest.mark.parametrize("language", CHARSETS)
@pytest.mark.parametrize(
    ("meaning", "advice"),
    [("access.BLOCKED", "ask the site's owner"), ("access.DEMAND_TO_ACCEPT", "only you may do")],
)
def test_a_page_that_bars_the_way_is_no_result_and_no_document(
    serve, visit, language, meaning, advice
):
    site = Archive()
    origin = serve(site).origin
    source = visit(origin)
    site.search = site.document = lambda *_: notice(SENTENCES[meaning][language], language)
    with pytest.raises(Trouble, match=advice):
        source.page("otter")
    with pytest.raises(Trouble, match=advice):
        source.document(f"{origin}/folio/7")


@pytest.mark.parametrize("language", CHARSETS)
def test_a_wrong_password_is_sent_once_though_the_site_says_to_try_again(serve, visit, language):
    meanings = ("access.WRONG_PASSWORD", "waiting.TOO_MANY_REQUESTS", "waiting.COME_BACK")
    text = " ".join(SENTENCES[meaning][language] for meaning in meanings)
    site = Members()
    site.log_in = lambda values: notice(text, language)
    server = serve(site)
    with pytest.raises(PasswordRefused, match="did not accept"):
        visit(server.origin, sign_in=account(server.origin))
    assert sum(asked.method == "POST" for asked in server.asked) == 1
