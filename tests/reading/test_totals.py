import pytest

from crawler.query import Total
from crawler.reading.totals import find_total, parse_total, says_nothing_found
from tests.reading.markup import hits, page

EXACT = {
    "8,147 rows where search matches “2000”": 8147,
    "All 2 matches": 2,
    "1 result": 1,
    "621-625 of exactly 625 matches": 625,
    "Results 1 – 40 of 422": 422,
    "Result 61 of 64": 64,
    "Showing 10 of 42 results": 42,
    "Showing 1 to 10 of 57 entries (filtered from 1,000 total entries)": 57,
    "Page 2 of 9 (85 results)": 85,
    "20 results per page, 85 results": 85,
    "42 results out of 12,014 documents": 42,
    "Your search for 386 matched 12 documents": 12,
    'Search for "5 results": 12 hits': 12,
    "Results (42)": 42,
    "Total: 42": 42,
    "We found 42 books": 42,
    "42 pages found": 42,
    "1,23,456 results": 123456,
    "11 - 20 von 21": 21,
    "672.000 Treffer": 672000,
    "1'234 Ergebnisse": 1234,
    "Résultats 1 à 10 sur 12\u202f345": 12345,
    "Se encontraron 35 resultados": 35,
    "Найдено 1 204 документа": 1204,
    "Znaleziono 17 wyników": 17,
    "٤٢ نتيجة": 42,
    "検索結果：１２３件": 123,
    "123件中 1〜10件を表示": 123,
    "全 123 件": 123,
    "共 5 页 共 42 条记录": 42,
    "총 1,234건": 1234,
    "0 results": 0,
}
APPROXIMATE = {
    "About 42,900 results (0.31 seconds)": 42900,
    "1-10 of about 640 matches": 640,
    "1-20 of more than 1,000": 1000,
    "10,000+ results": 10000,
    "1.2 million results": 1200000,
    "Ungefähr 672.000 Ergebnisse": 672000,
    "找到约 3.5万 条结果": 35000,
    "検索結果 1000件以上": 1000,
}


@pytest.mark.parametrize("text", [*EXACT, *APPROXIMATE])
def test_totals_as_sites_spell_them(text):
    total = Total(EXACT[text]) if text in EXACT else Total(APPROXIMATE[text], approximate=True)
    assert parse_total(text) == find_total(page(f"<p>{text}</p>")) == total


@pytest.mark.parametrize(("text", "count"), [("42", 42), (" (1.234) ", 1234), ("12,345", 12345)])
def test_a_bare_number_is_a_total_only_where_one_is_expected(text, count):
    assert parse_total(text) == Total(count)
    assert find_total(page(text)) is None


@pytest.mark.parametrize(
    "text",
    [
        "Page 1 of 42",
        "Pages 1-10 of 42",
        "Seite 2 von 9",
        "共 5 页",
        "Results 1 - 10",
        "Results: 1 - 10",
        "Search results for 1984",
        "Show 20 results",
        "20 Treffer pro Seite",
        "Next 20 results",
        "Showing the first 100 results",
        "Searching 12,014 documents",
        "Search over 2 million records",
        "12,014 documents in the collection",
        "0 item(s) in cart",
        "0 of 3 people found this helpful",
        "Found in 0.02 seconds",
        "2019-05-06 of 12",
    ],
)
def test_other_numbers_are_not_totals(text):
    assert find_total(page(f"<p>{text}</p>")) is None


def test_numbers_in_hits_are_not_totals():
    listing = hits(("99 results", "gave 1-5 of 77 matches"), ("Fern", "No results found."))
    assert find_total(page(listing)) is None
    assert not says_nothing_found(page(listing))
    assert find_total(page(f"{listing}<p>2 results</p>")) == Total(2)


def test_the_lists_own_total_outweighs_those_beside_it():
    html = "<aside><p>7 results</p></aside><p hidden>0 results</p><div class=not-footer>31 rows"
    assert find_total(page(html.replace("7 results", "7 items"))) == Total(31)
    assert find_total(page(html.replace("rows", "results"))) == Total(31)


@pytest.mark.parametrize(
    "text",
    [
        "No results found.",
        "No documents match your query",
        "There were no results matching the query.",
        "Your search - zq - did not match any documents.",
        "Sorry, we couldn't find anything.",
        "0 rows",
        "Ihre Suche ergab keine Treffer.",
        "Aucun résultat",
        "No se encontraron resultados",
        "По вашему запросу ничего не найдено",
        "該当する資料が見つかりませんでした",
        "没有找到相关结果",
        "검색 결과가 없습니다",
    ],
)
def test_nothing_found(text):
    assert says_nothing_found(page(f"<p>{text}</p><h2>Popular</h2>{hits(('Fern', '3 results'))}"))


@pytest.mark.parametrize(
    "html",
    [
        "<p>10 results</p><p>No matches in titles</p>",
        "<p class=hidden>No results</p>",
        "<p>If you get no results, use fewer words.</p>",
        "<p>No results? Ask a librarian.</p>",
        "<h1>Page not found</h1>",
    ],
)
def test_other_sentences_are_not_nothing_found(html):
    assert not says_nothing_found(page(html))


def test_the_size_of_the_collection_does_not_hide_nothing_found():
    empty = page("<p>12,014 documents</p><p>No results</p>")
    assert says_nothing_found(empty)
    assert find_total(empty) is None
