import pytest

from crawler.reading.documents import DocumentSelectors, read_document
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


@pytest.mark.parametrize(
    "markup",
    [
        f"<nav>{MENU}</nav><main>Otters hold hands.</main>",
        f"<nav>{MENU}<main>Otters hold hands.</main>",
        f"<nav>{MENU}<div>Otters hold hands.</div>",
    ],
    ids=["closed", "unclosed", "unclosed and unmarked"],
)
def test_a_documents_text_outlasts_its_menu(markup):
    read = read_document(markup.encode(), "text/html", "https://example.org/", DocumentSelectors())
    assert read.text.endswith("Otters hold hands.")


@pytest.mark.parametrize("label", ["Next page", "Weiter »", "次へ", "›"])
def test_the_way_to_the_next_page_stays_in_a_long_menu(label):
    page = emptied(f'<nav><ul>{MENU}<li><a href="/find?q=a&page=2">{label}</a></li></ul></nav>')
    assert next_page(page, 1).url.endswith("page=2")
