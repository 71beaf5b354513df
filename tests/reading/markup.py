"""Pages for tests, from scraps of HTML."""

from crawler.reading.html import parse_page

URL = "https://library.example/search?q=moss"


def page(html, url=URL, encoding="utf-8"):
    return parse_page(html.encode(encoding), f"text/html; charset={encoding}", url)


def hits(*entries):
    """A list of hits from (title, snippet) pairs."""
    items = "".join(
        f'<li><h3><a href="/record/{n}">{title}</a></h3><p>{snippet}</p></li>'
        for n, (title, snippet) in enumerate(entries)
    )
    return f"<ol>{items}</ol>"
