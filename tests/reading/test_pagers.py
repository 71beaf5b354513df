from urllib.parse import parse_qsl

import pytest

from crawler.reading.pagers import next_page
from tests.reading.markup import hits, page

NEXT = "/search?q=moss&page=2"
ORIGIN = "https://library.example"


def link(number, label=None):
    return f'<a href="/search?q=moss&page={number}">{label or number}</a>'


@pytest.mark.parametrize(
    "label",
    [
        *["Next »", "next 20", "Next page", "Nächste Seite", "Page suivante", "Siguiente"],
        *["Следующая →", "下一页", "次へ", "次の20件", "다음", "التالي", "अगला", "›", "&gt;&gt;"],
        *["More results", "Older posts", '<img alt="Next">', '<img src="/i/arrow_right.gif">'],
        '<i class="icon-chevron-right"></i>',
    ],
)
def test_next_links_by_label(label):
    assert next_page(page(link(2, label))).url == ORIGIN + NEXT


@pytest.mark.parametrize(
    "html",
    [
        f'<link rel=next href="{NEXT}">',
        f'<a rel="nofollow next" href="{NEXT}#list">Áfram</a>',
        f'<a aria-label="Go to next page" href="{NEXT}"><svg></svg></a>',
        f'<li class="pager-next"><a href="{NEXT}">Áfram</a></li>',
        f'<a class="disabled:grey" href="{NEXT}">Next</a>',
        f"<button type=button onclick=\"location.href='{NEXT}'\">Next</button>",
        f"<b>1</b> {link(2)} {link(3)} {link(9, '»')}",
        f"Pages: [1] {link(2)}",
        f"<b>1-10</b> | {link(2, '11-20')} | {link(3, '21-30')}",
        f"<li class=active>{link(1)}<li>{link(2)}<li>{link(3)}",
        f"<b>1</b> {link(2)} {link(3)} {link(11, 'Next')}",
        f"{link(2, '›')} {link(9, '»')}",
    ],
)
def test_next_links_by_markup_and_number(html):
    assert next_page(page(html)).url == ORIGIN + NEXT


def test_page_numbers_in_the_path():
    html = '<a href="/find/moss/1">1</a> <b>2</b> <a href="/find/moss/3">3</a>'
    assert next_page(page(html, f"{ORIGIN}/find/moss/2")).url == f"{ORIGIN}/find/moss/3"


def test_the_callers_number_serves_where_no_page_is_marked():
    html = " ".join(map(link, range(1, 3000)))
    assert next_page(page(html), 7).url.endswith("page=8")


@pytest.mark.parametrize(
    "html",
    [
        f"{link(1, '« Previous')} {link(1)} {link(2)} <b>3</b>",
        f"<li class=disabled>{link(4, 'Next')}</li>",
        f"<p>Version 0</p>{link(1)} {link(2)} <b>3</b>",
        '<a href="#">Next</a><a href="/search?q=moss">Next</a>',
        '<a title="Last page" href="?page=9">»</a><a rel=prev href="?page=2">›</a>',
        '<div class=carousel><a href="/slides/2">Next</a></div>',
        '<a href="https://ring.example/">Next</a>',
        '<a class=next href="?q=moss&limit=all">Show all</a>',
        hits(("NeXT", "A computer"), ("4", "A number"), ("&gt;", "A sign")),
        '<a href="/d/1?from=search">Moss</a><br><a href="/d/2?from=search">Next</a><br>'
        '<a href="/d/3?from=search">Fern</a>',
        '<a href="/topic/7">Moss</a> <span class=pagination><a href="/topic/7?page=4">4</a>',
        "<form method=post action=/checkout><input type=hidden name=page><button>Next</button>",
        "<form method=post action=/survey><input name=age><button name=next>Next</button>",
    ],
)
def test_a_last_page_has_no_next(html):
    assert next_page(page(html), 3) is None


def test_a_submit_button_in_the_search_form():
    html = (
        "<form><input name=P value=moss><input type=submit value=Search>"
        "<input type=submit name='>' value=Next>"
    )
    assert next_page(page(html)).url == f"{ORIGIN}/search?P=moss&%3E=Next"


@pytest.mark.parametrize(
    ("html", "pairs"),
    [
        (
            "<input type=hidden name=cursor value=c9><button>Weiter</button>",
            {"cursor": "c9"},
        ),
        (
            "<input type=hidden name=__VIEWSTATE value=v><input type=submit name=go value=Search>"
            "<span>1</span> <a href=\"javascript:__doPostBack('grid','Page$2')\">2</a>",
            {"__VIEWSTATE": "v", "__EVENTTARGET": "grid", "__EVENTARGUMENT": "Page$2"},
        ),
        (
            "<input type=hidden name=pageIndex value=1><input name=q value=moss>"
            '<b>1</b> <a href="#" onclick="turn(2); return false">2</a>',
            {"pageIndex": "2", "q": "moss"},
        ),
        (
            "<button disabled>1</button><button name=page value=2>2</button>",
            {"page": "2"},
        ),
    ],
)
def test_paging_by_post(html, pairs):
    request = next_page(page(f"<form method=post action=/list>{html}</form>"))
    assert (request.method, dict(parse_qsl(request.body))) == ("POST", pairs)
