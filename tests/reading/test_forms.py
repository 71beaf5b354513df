from email import message_from_string
from urllib.parse import parse_qsl, urlsplit

import pytest
from pydantic import TypeAdapter

from crawler.errors import SettingsError
from crawler.reading.forms import Form, Option, form_at, login_form, search_forms
from tests.reading.markup import page

STATE = '<input type=hidden name="__VIEWSTATE" value="a+b=">'


def sent(request):
    return parse_qsl(request.body or urlsplit(request.url).query, keep_blank_values=True)


def search(html, text="fern", **options):
    form = search_forms(page(html, **options))[0]
    return form.submit({form.query_field: text})


@pytest.mark.parametrize(
    ("html", "field"),
    [
        ("<form><input name=q></form>", "q"),
        ("<form action=/ ><input name=s></form>", "s"),
        ("<form method=post><input name=x><button>Suchen</button></form>", "x"),
        ('<form action=/ ><input name=x placeholder="サイト内検索"></form>', "x"),
        ("<form method=post><label for=a>Поиск</label><input id=a name=x></form>", "x"),
        ("<form action=/ ><input name=x><input type=image src=/i/btn_search.gif></form>", "x"),
        ("<form action=/find><input name=year><input name=keywords></form>", "keywords"),
        ("<form method=post action=/register/search><input name=x></form>", "x"),
        (
            "<form method=post id=search-block><input name=x><input type=submit id=edit-submit>",
            "x",
        ),
    ],
)
def test_the_search_box_is_found(html, field):
    assert [form.query_field for form in search_forms(page(html))] == [field]


@pytest.mark.parametrize(
    "html",
    [
        "<form action=/search><input name=q><input type=password name=p></form>",
        "<form action=/news><input name=email><button>Go</button></form>",
        "<form method=post><input name=keywords><button>Save search</button></form>",
        "<form method=post action=/alerts><input name=keywords><button>OK</button></form>",
        "<form method=post action=/help><textarea name=query></textarea><button>Send</button>",
        "<form method=post action=/help><input name=query><input name=your_mail></form>",
        "<form action=/list><input name=q><input type=hidden name=action value=delete></form>",
        "<form method=post action=/search/subscribe><input name=q></form>",
        "<form action=/ ><input name=q><button formaction=/delete>OK</button></form>",
        f"<form method=post>{STATE}<input name=a$PostCodeSearch><button>Find</button></form>",
        "<form method=post action=/research><input name=x><button>OK</button></form>",
        f"<form method=post>{STATE}<input name=firm><input name=zip><button>Find</button></form>",
    ],
)
def test_forms_that_do_something_else_are_left_alone(html):
    assert search_forms(page(html)) == []


def test_the_sites_own_form_in_the_content_comes_first():
    forms = search_forms(
        page(
            '<form action="https://engine.example/search"><input type=search name=away></form>'
            "<header><form action=/search><input type=search name=keywords></form></header>"
            "<form action=/search><input name=title><input name=query><button>Search</button>"
        )
    )
    assert [form.query_field for form in forms] == ["query", "keywords", "away", "title"]


def test_controls_are_sent_as_a_browser_sends_them():
    request = search(
        """<form action="/find?dropped=1#top" id=f>
        <input type=hidden name=in value=a><input type=hidden name=in value=b>
        <input name=q value=old><input name=off disabled><input value=nameless>
        <fieldset disabled><input type=hidden name=off2></fieldset>
        <input type=checkbox name=c checked><input type=checkbox name=unticked>
        <input type=radio name=r value=1 checked><input type=radio name=r value=2 checked>
        <select name=first><option disabled>no<option> Any  kind </select>
        <select name=many multiple><option selected>x<option>y<option selected value="">z</select>
        <input type=submit name=go value=Search><input type=reset name=undo>
        <input type=hidden name=_charset_></form><input type=hidden name=far value=1 form=f>"""
    )
    assert request.url == (
        "https://library.example/find?in=a&in=b&q=fern&c=on&r=2&first=Any+kind&many=x&many="
        "&go=Search&_charset_=utf-8&far=1"
    )


@pytest.mark.parametrize(
    "html",
    [
        "<table><form><tr><td><input name=q><td><input type=hidden name=db value=1></tr></form>"
        "<tr><td><input name=stray></table>",
        "<div><form><input name=q></div><input type=hidden name=db value=1></form><input name=x>",
    ],
)
def test_a_form_owns_controls_up_to_its_end_tag(html):
    assert sent(search(html)) == [("q", "fern"), ("db", "1")]


@pytest.mark.parametrize(
    ("buttons", "pairs"),
    [
        (
            "<input type=submit name=go value=Go><input type=submit name=fulltext value=Text>",
            [("fulltext", "Text")],
        ),
        ("<button name=a>I'm feeling lucky</button><button name=b value=1>OK", [("b", "1")]),
        ("<button name=a>Save search</button><button name=b value=1>OK", [("b", "1")]),
        ("<input type=image name=go src=go.gif>", [("go.x", "1"), ("go.y", "1")]),
    ],
)
def test_the_button_that_lists_results_is_pressed(buttons, pairs):
    assert sent(search(f"<form><input name=q>{buttons}</form>")) == [("q", "fern"), *pairs]


def test_a_button_may_have_its_own_action_and_method():
    request = search("<form><input name=q><button formaction=/all formmethod=post>Search")
    assert (request.method, request.url) == ("POST", "https://library.example/all")


@pytest.mark.parametrize(
    ("attribute", "encoding", "query"),
    [
        ("", "windows-1252", "q=%E4%26%2326085%3B"),
        ("accept-charset=UTF-8", "windows-1252", "q=%C3%A4%E6%97%A5"),
        ('accept-charset="nonsense shift_jis"', "utf-8", "q=%26%23228%3B%93%FA"),
        ("", "utf-16le", "q=%C3%A4%E6%97%A5"),
    ],
)
def test_the_forms_charset_is_used(attribute, encoding, query):
    request = search(f"<form {attribute}><input name=q></form>", "ä日", encoding=encoding)
    assert urlsplit(request.url).query == query


def test_multipart():
    request = search('<form method=post enctype="multipart/form-data"><input name=q>', "a\nb")
    header = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n"
    (part,) = message_from_string(header + request.body).get_payload()
    assert part.get_param("name", header="content-disposition") == "q"
    assert part.get_payload() == "a\r\nb"


def test_values_leave_out_add_and_keep_rows_in_line():
    form = form_at(page("<form><input name=q><input name=q><input name=x></form>"), "form", "q")
    assert sent(form.submit({"q": "a", "x": None, "n": "2"})) == [("q", "a"), ("q", ""), ("n", "2")]
    assert sent(form.submit({"q": None})) == [("x", "")]


@pytest.mark.parametrize(
    ("button", "pair"),
    [
        ("<input type=submit name=c$btnGo value=Go>", ("c$btnGo", "Go")),
        (
            "<a href=\"javascript:__doPostBack('c$lnkSearch','')\">Go</a>",
            ("__EVENTTARGET", "c$lnkSearch"),
        ),
    ],
)
def test_a_form_round_the_whole_page_searches_and_does_not_sign_in(button, pair):
    request = search(
        f"<form method=post>{STATE}<input name=c$txtSearch>{button}<input name=user>"
        "<input type=password name=pw><input type=submit name=c$in value='Log in'></form>"
    )
    assert {("__VIEWSTATE", "a+b="), ("c$txtSearch", "fern"), pair} <= set(sent(request))
    assert "c$in" not in dict(sent(request))


def test_a_form_survives_json_with_its_options():
    (form,) = search_forms(page("<form><input name=q><select name=k><option value=1>Map</select>"))
    adapter = TypeAdapter(Form)
    assert adapter.validate_json(adapter.dump_json(form)) == form
    assert form.options == {"k": (Option("1", "Map"),)}


@pytest.mark.parametrize("css", ["#f", "#box", "section"])
def test_a_source_file_may_name_any_form(css):
    html = "<section><form id=f method=post action=/save><input id=box name=x></form></section>"
    assert form_at(page(html), css).query_field == "x"


@pytest.mark.parametrize(
    ("css", "field", "message"),
    [("#no", None, "No form"), ("form", "q", "Its fields are: 'x'"), ("form", None, "no text box")],
)
def test_a_wrongly_named_form_says_what_is_there(css, field, message):
    with pytest.raises(SettingsError, match=message):
        form_at(page("<form><input type=hidden name=x></form>"), css, field)


def test_the_login_form_is_not_the_one_that_opens_an_account():
    login = login_form(
        page(
            "<form method=post action=/register><input name=a><input type=password name=b></form>"
            "<form method=post action=/session><input type=hidden name=t value=9>"
            "<input type=email name=who><input type=password name=pw><button>Sign in</button>"
        )
    )
    assert sent(login.submit("me", "a&b")) == [("t", "9"), ("who", "me"), ("pw", "a&b")]


def test_a_password_is_never_put_in_a_url():
    login = login_form(page("<form><input name=user><input type=password name=pw></form>"))
    assert "secret" not in login.submit("me", "secret").url


def test_boxes_that_mark_hits_are_no_filters():
    rows = "".join(f"<li><input type=checkbox name=r{n}><a href=/{n}>Hit</a>" for n in range(3))
    box = "<label><input type=checkbox name=old> Include archived</label>"
    (form,) = search_forms(page(f"<form><input name=q>{box}<ol>{rows}</ol></form>"))
    assert [(f.name, f.options[0].label) for f in form.filters] == [("old", "Include archived")]


@pytest.mark.parametrize(
    ("form", "button", "kind"),
    [
        ("", "formenctype=MULTIPART/form-data", "multipart/form-data"),
        ("enctype=multipart/form-data", "formenctype=other", "application/x-www-form-urlencoded"),
        ("enctype=multipart/form-data", "", "multipart/form-data"),
        ("", "formenctype=text/plain", "text/plain"),
    ],
)
def test_the_pressed_button_chooses_the_encoding(form, button, kind):
    html = f"<form method=post {form}><input name=q><button {button}>Search</button></form>"
    request = search(html, "a b")
    assert request.headers["Content-Type"].partition(";")[0] == kind
    assert kind != "text/plain" or request.body == "q=a b\r\n"


@pytest.mark.parametrize(
    ("around", "own", "direction"),
    [
        ("", "", "ltr"),
        ("dir=RTL", "", "rtl"),
        ("dir=rtl", "dir=ltr", "ltr"),
        ("dir=rtl", "type=tel", "ltr"),
        ("", "dir=auto value='1 שלום'", "rtl"),
    ],
)
def test_dirname_sends_the_direction_after_its_control(around, own, direction):
    controls = f"<input name=q><input name=x dirname=x.dir {own}><input name=y type=hidden>"
    pairs = sent(search(f"<div {around}><form>{controls}</form></div>"))
    assert [name for name, _ in pairs] == ["q", "x", "x.dir", "y"] and pairs[2][1] == direction
