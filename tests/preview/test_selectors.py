from selectolax.lexbor import LexborHTMLParser

from crawler.preview.copies.css import SelectorWriter


def test_a_notice_that_moves_is_selected_by_its_words_and_a_text_by_its_place():
    notice = "<p>Pictures may not be copied, nor sold.</p>"
    pages = [LexborHTMLParser(f"<p>About item {n}, ok.</p>" * n + notice).root for n in (1, 2, 3)]
    writer = SelectorWriter(pages)
    text, moving = (writer.selectors(node, pages[0])[0] for node in pages[0].css("p"))
    assert text == "body > p:nth-of-type(1)"
    assert [[node.html for node in page.css(moving)] for page in pages] == [[notice]] * 3


def test_a_notice_that_moves_and_opens_differently_is_selected_by_its_last_words():
    notices = [f"<p>Ficha {n} del {n} de mayo; prohibida su copia sin permiso.</p>" for n in (1, 2)]
    pages = [LexborHTMLParser("<p>Jarra</p>" * n + each).root for n, each in enumerate(notices, 1)]
    css = SelectorWriter(pages).selectors(pages[0].css("p")[-1], pages[0])[0]
    assert [node.html for page in pages for node in page.css(css)] == notices


def test_a_place_is_counted_from_the_end_where_a_row_before_it_comes_and_goes():
    def page(n):
        rows = ["<i>Amended</i>"] * (n % 2) + [f"<p>Minutes {n}</p>", f"OFFER: voucher {n}"]
        cells = "".join(f"<tr><td>{row}</td></tr>" for row in ["Council", *rows])
        return LexborHTMLParser(f"<table>{cells}</table>").root

    pages = list(map(page, range(5)))
    writer = SelectorWriter(pages)
    offer, heading = (writer.selectors(pages[0].css("td")[at], pages[0])[0] for at in (-1, 0))
    assert [each.css_first(offer).text() for each in pages] == [
        f"OFFER: voucher {n}" for n in range(5)
    ]
    assert {each.css_first(heading).text() for each in pages} == {"Council"}
