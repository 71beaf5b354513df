import pytest

from crawler.reading.block_pages import (
    asks_to_sign_in,
    is_challenge,
    needs_javascript,
    page_language,
)
from tests.reading.markup import page

LOGIN = "<form method=post><input name=u><input type=password name=p><button>OK</button></form>"
PROSE = "<p>Mosses are small plants that grow in damp and shady places.</p>" * 20


@pytest.mark.parametrize(
    "html",
    [
        "<p>Confirm that you're not a robot.</p>",
        "<title>Just a moment...</title><script></script>",
        "<p>Bitte bestätigen Sie, dass Sie kein Roboter sind.</p>",
        "<p>请完成安全验证</p>",
        "<form><div class=g-recaptcha></div></form>",
        "<form id=challenge-form></form>",
    ],
)
def test_challenges(html):
    assert is_challenge(page(html))


@pytest.mark.parametrize(
    "html",
    [
        "<h1>CAPTCHA</h1><p>A test that tells people from programs.</p>",
        '<h1>CAPTCHA</h1><p>It says "verify that you are human".</p>',
        "<article><p>Prove you are human, said the poet.</p></article>",
        f"<p>Verify that you are human.</p>{PROSE}",
        "<p>Moss</p><form><textarea name=c></textarea><div class=g-recaptcha></div></form>",
    ],
)
def test_documents_that_talk_of_challenges(html):
    assert not is_challenge(page(html))


@pytest.mark.parametrize(
    "html",
    [
        LOGIN,
        f"<title>Anmelden</title><p>Willkommen</p>{LOGIN}<footer>{PROSE}</footer>",
        "<p>Please sign in to continue.</p>",
        f"<header>{LOGIN}</header><main>Your session has expired.</main>",
        "<p>ログインしてください</p>",
    ],
)
def test_walls(html):
    assert asks_to_sign_in(page(html))


@pytest.mark.parametrize(
    "html",
    [
        f"<header>{LOGIN}</header><h1>Login</h1><p>The start of a session.</p>",
        f"<table><tr><td>{LOGIN}<td><h1>Moss</h1></table>",
        "<h1>Moss</h1><p>Please log in to place a hold.</p>",
        "<div id=topbar>Please log in</div><h1>Moss</h1>",
        f"<h1>Login</h1>{PROSE}{LOGIN}",
        f"<title>Login</title>{LOGIN}<h1>Login</h1><p>The start of a session.</p>",
    ],
)
def test_a_login_beside_the_content_is_no_wall(html):
    assert not asks_to_sign_in(page(html))


@pytest.mark.parametrize(
    ("html", "needs"),
    [
        ("<div id=root></div><script src=a.js></script>", True),
        ("<body><noscript>Please enable JavaScript.</noscript><script></script>", True),
        (f"<body><noscript>Please enable JavaScript.</noscript>{PROSE}<script></script>", False),
        ("<div id=app>Moss</div><script></script>", False),
        ("", False),
    ],
)
def test_empty_shells(html, needs):
    assert needs_javascript(page(html)) is needs


@pytest.mark.parametrize(
    ("html", "language"),
    [
        ('<html lang="pt-BR">', "pt"),
        ('<html xml:lang="DE">', "de"),
        ('<html lang=""><meta http-equiv="Content-Language" content="ja">', "ja"),
        ('<html lang="{{locale}}">', None),
    ],
)
def test_declared_language(html, language):
    assert page_language(page(html)) == language
