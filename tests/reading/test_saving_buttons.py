"""A form is never sent by a button that saves the search, whatever its language."""

import pytest

from crawler.reading.forms import search_forms
from crawler.reading.pagers import next_page
from tests.reading.markup import page


def page_with(buttons):
    html = f'<form method=post action="/search"><input type=search name=q>{buttons}</form>'
    return page(html)


@pytest.mark.parametrize(
    ("saving", "searching", "sent"),
    [
        ("Suche merken", "Suchen", "q=otter&b=1"),
        ("Spara sök", "Sök", "q=otter&b=1"),
        ("この検索を登録", "検索", "q=otter&b=1"),
        ("Londoloza", "Sesha", "q=otter"),
    ],
)
def test_the_button_that_is_sent(saving, searching, sent):
    buttons = f"<button name=a value=1>{saving}</button><button name=b value=1>{searching}</button>"
    assert search_forms(page_with(buttons))[0].submit({"q": "otter"}).body == sent


def test_a_button_that_only_looks_like_next_posts_nothing():
    assert next_page(page_with("<button class=btn-next name=a>Boleka</button>"), 1) is None
