"""Which links of a record's page are worth trying, and which must not be."""

import pytest

from crawler.reading.html import parse_page
from crawler.reading.link_kinds import RecordAddress
from crawler.reading.part_links import hindrances
from crawler.reading.part_links.finding import part_links
from crawler.reading.part_links.page import WantedLinks

SITE = "http://example.org"
RECORD = RecordAddress(f"{SITE}/case/otters-17", ((1, "otters-17"),), ("otters-17",))
HERE = "/case/otters-17"
POSTBACK = "<form method=post><input type=hidden name=__VIEWSTATE value=x><input name=q>{}</form>"


def found(html, url=HERE, **wanted):
    page = parse_page(f"<main>{html}</main>".encode(), "text/html; charset=utf-8", SITE + url)
    return part_links(page, WantedLinks(RECORD, **wanted))


def button(label, more="", action="/issue"):
    hidden = "<input type=hidden name=n value=17>"
    return f"<form method=post action={action}>{hidden}{more}<button>{label}</button></form>"


def posts_back(target, argument, label):
    return POSTBACK.format(
        f"<a href=\"javascript:__doPostBack('{target}','{argument}')\">{label}</a>"
    )


@pytest.mark.parametrize(
    ("html", "kind", "shape"),
    [
        ("<b>1</b> <a href=?x=2>2</a> <a href=?x=3>3</a>", "pages /case/{id}?x=*", "page"),
        ("<a href=?x=1>1</a> <a href=?x=2>2</a>", "pages /case/{id}?x=*", "page"),
        (f"<a href={HERE}-2>Weiter</a>", "pages /case/{id}", "page"),
        (f"<a href={HERE}/2><i class=chevron-right></i></a>", "pages /case/{id}/*", "page"),
        ("<nav class=nav-tabs><a href=/pieces/17>Pièces (2)</a></nav>", "/pieces/{id} (n)", "tab"),
        ("<ul><li><b>Обзор</b><li><a href=?t=2>Текст</a></ul>", "/case/{id}?t=2", "tab"),
        ("<ul><li><a href=/get?doc=905>Bescheid</a> 84 KB</ul>", "/get?doc=*", "file"),
        ("<script>$.get(`/body/${id}`)</script>", "/body/{id}", "call"),
        ("<script>$.ajax({url: '/body', data: {id: n}})</script>", "/body?id={id}", "call"),
        (
            "<select onchange='location=value'><option value=?x=1>1<option value=?x=2>2</select>",
            "pages /case/{id}?x=*",
            "page",
        ),
        (
            "<a href=javascript:go(2)>Siguiente</a>"
            "<script>function go(n) { location.href = '?x=' + n; }</script>",
            "pages /case/{id}?x=*",
            "page",
        ),
        ("<div data-url=/api/text/905></div>", "/api/text/*", "call"),
        ("<p id=rest></p><script src=/app.js></script>", f"script {SITE}/app.js", "script"),
        (button("Télécharger", action="/register/pdf"), "button Télécharger", "file"),
        (posts_back("grid$ctl02$lnk", "", "plan.pdf"), "button grid$ctl$lnk", "file"),
        ("<b>1</b>" + posts_back("grid", "Page$2", "2"), "pages button grid", "page"),
    ],
)
def test_a_link_has_a_kind_and_a_shape(html, kind, shape):
    likely = [link for link in found(html) if not link.hindrance]
    assert [(link.kind, link.shape) for link in likely] == [(kind, shape)]


@pytest.mark.parametrize(
    "html",
    [
        "<a href=/case/badgers-18>Next</a>",
        f"<a href={HERE}#notes>Notes</a>",
        "<a href=http://elsewhere.org/case/17>Mirror</a>",
        f"<a href=/login?back={HERE}>Enter</a>",
        "<script>fetch('/seen/17', {method: 'POST'})</script>",
        "<a href=# onclick=go(17)>A</a><script>function go(n){if(ask()) location='/a/'+n}</script>",
        "<a href=# onclick=go(17)>A</a><script>function go(n){location='/a/'+n+token}</script>",
    ],
)
def test_what_cannot_be_a_part_is_left_out(html):
    assert found(html) == ()


@pytest.mark.parametrize(
    ("html", "has_account", "hindrance"),
    [
        ("<a href=?a=b>Удалить</a>", False, hindrances.SAYS_CHANGE),
        ("<a href=?do=delete><img src=x.png></a>", False, hindrances.MAY_CHANGE),
        ("<a href=?a=b data-method=delete>Weg</a>", False, hindrances.MAY_CHANGE),
        ("<a href=?a=b&sesskey=1f>Go</a>", False, hindrances.MAY_CHANGE),
        ("<a href=?a=b rel=nofollow>More</a>", False, hindrances.NOFOLLOW),
        ("<ul><li>Offen<li><a href=?a=b>Erledigt</a></ul>", True, hindrances.SIGNED_IN),
        (
            "<a href=?stars=1>1</a> <a href=?stars=2>2</a> <a href=?a=b>?</a>",
            True,
            hindrances.SIGNED_IN,
        ),
        ("<ul class=nav-pills><li><a href=?a=b>Erledigt</a></ul>", True, hindrances.SIGNED_IN),
        ("<a href=?a=b><i class='fa fa-trash'></i></a>", False, hindrances.MAY_CHANGE),
        ("<a href=?a=b>I agree</a>", False, hindrances.SAYS_CHANGE),
        ("<a href=?a=b>In den Warenkorb</a>", False, hindrances.SAYS_CHANGE),
        (button("Show interest"), False, hindrances.MAY_CHANGE),
        (
            button("Download", "<p>You thereby accept the licence</p>"),
            False,
            hindrances.FORM_TO_FILL,
        ),
        (button("OK"), False, hindrances.UNCLEAR_FORM),
        (button("Buy the PDF"), False, hindrances.MAY_CHANGE),
        (button("Download", "<input name=mail>"), False, hindrances.FORM_TO_FILL),
        (posts_back("btnDelete", "", "plan.pdf"), False, hindrances.MAY_CHANGE),
    ],
)
def test_what_may_do_harm_is_not_tried(html, has_account, hindrance):
    assert [link.hindrance for link in found(html, has_account=has_account)] == [hindrance]


def test_the_users_selector_names_links_or_what_holds_them():
    html = f"<p class=a><a href=?x=y rel=nofollow>Edit</a></p><a href=?z=1>No</a>{button('OK')}"
    link, pressed = found(html, chosen="p.a, button")
    assert (link.url, link.hindrance) == (f"{SITE}{HERE}?x=y", None)
    assert (pressed.request.url, pressed.request.body) == (f"{SITE}/issue", "n=17")
