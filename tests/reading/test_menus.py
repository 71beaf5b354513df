import pytest

from crawler.reading.html import parse_page
from crawler.reading.menus import LONG_MENU, empty_long_menus
from crawler.reading.pagers import next_page

MENU = "".join(f'<li><a href="/section/{n}">Section {n}</a></li>' for n in range(LONG_MENU))


def emptied(markup):
    page = parse_page(markup.encode(), "text/html; charset=utf-8", "https://example.org/find?q=a")
    empty_long_menus(page)
    return page


def test_a_long_menu_goes_and_a_documents_own_links_stay():
    page = emptied(f"<nav><nav><ul>{MENU}</ul></nav>120 results</nav><main><ul>{MENU}</ul></main>")
    assert [line.text for line in page.lines][:2] == ["120 results", "Section 0"]
    assert len(page.lines) == 1 + LONG_MENU


@pytest.mark.parametrize("label", ["Next page", "Weiter »", "次へ", "›"])
def test_the_way_to_the_next_page_stays_in_a_long_menu(label):
    page = emptied(f'<nav><ul>{MENU}<li><a href="/find?q=a&page=2">{label}</a></li></ul></nav>')
    assert next_page(page, 1).url.endswith("page=2")
