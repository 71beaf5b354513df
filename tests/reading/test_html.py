import pytest

from crawler.errors import SettingsError
from crawler.reading.html import parse_page, visible_text
from tests.reading.markup import URL, page


def test_the_pages_own_charset_is_used():
    body = '<meta charset="windows-1251"><p>Привет'.encode("cp1251")
    parsed = parse_page(body, "text/html", URL)
    assert (parsed.encoding, visible_text(parsed.body)) == ("cp1251", "Привет")


@pytest.mark.parametrize(
    ("href", "url"),
    [
        (" a b ", "https://library.example/shelf/a%20b"),
        ("//other.example", "https://other.example/"),
        ("javascript:go()", None),
        ("file:///etc/passwd", None),
        ("http://[", None),
    ],
)
def test_links_are_joined_to_the_base(href, url):
    assert page('<base href="/shelf/">').absolute(href) == url


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>one</p><p>t<b>w</b>o\n  three</p>four<br>five", "one\ntwo three\nfour\nfive"),
        ("<table><tr><td>a<td>b</table>", "a\nb"),
        ("a<script>b</script><style>c</style><!-- d --><select><option>e</select>", "a"),
        ('<p hidden>a</p><p style="DISPLAY: none">b</p>c', "c"),
        ("<pre>if a:\n    b</pre>c  d", "if a:\n    b\nc d"),
        ("<span>" * 5000 + "deep", "deep"),
    ],
    ids=range(6),
)
def test_visible_text(html, text):
    assert visible_text(page(html).body) == text


def test_a_selector_gives_each_element_once():
    assert len(page("<p class=a>").select("p, .a")) == 1


@pytest.mark.parametrize("css", ["p[", "", "//div", "\ud800"], ids=ascii)
def test_a_bad_selector_is_the_users_to_correct(css):
    with pytest.raises(SettingsError, match="CSS selector"):
        page("<p>").select(css)


@pytest.mark.parametrize(
    ("encoding", "query"),
    [("utf-8", "%C3%A9%E8%A1%A8"), ("utf-16", "%C3%A9%E8%A1%A8"), ("cp1252", "%E9%26%2334920%3B")],
)
def test_a_links_query_is_in_the_pages_encoding(encoding, query):
    link = page("<p>", encoding=encoding).absolute("/é?a=%20&b=é表#é")
    assert link == f"https://library.example/%C3%A9?a=%20&b={query}#%C3%A9"
