from urllib.parse import parse_qsl

import pytest

from crawler.reading.forms import login_form, search_forms
from tests.reading.markup import page

STATE = "<input type=hidden name=__VIEWSTATE value=s><input type=hidden name=__EVENTTARGET>"
POST = "__doPostBack('c$go','')"
OPTIONS = "WebForm_DoPostBackWithOptions(new WebForm_PostBackOptions('c$go','',true,'','{}',false))"


def web_form(controls):
    return page(f"<form method=post action=/Default.aspx>{STATE}{controls}</form>")


def searched(button):
    return search_forms(web_form(f"<input name=txtSearch>{button}"))[0].submit({"txtSearch": "a"})


@pytest.mark.parametrize(
    "button",
    [
        f'<input type=button name=c$go value=Search onclick="javascript:{POST}">',
        f'<input type=button name=c$go value=Leita onclick="{OPTIONS.format("")}">',
        f'<button onclick="if (check()) {POST}">Search</button>',
        f'<a href="javascript:{POST}">Go</a>',
        f'<a href="#" onclick="{POST}; return false"><img alt=Search src=a.gif></a>',
        f'<a onclick="{POST.replace("go", "x")}">Clear</a><a href="javascript:{POST}">Find</a>',
    ],
)
def test_a_button_or_link_that_posts_by_script(button):
    sent = dict(parse_qsl(searched(button).body))
    assert sent == {"__VIEWSTATE": "s", "__EVENTTARGET": "c$go", "txtSearch": "a"}


def test_a_script_that_only_checks_the_form_and_names_another_page():
    script = OPTIONS.format("Results.aspx")
    request = searched(f'<input type=submit name=c$go value=Search onclick="{script}">')
    assert request.url.endswith("/Results.aspx")
    assert dict(parse_qsl(request.body)) == {"__VIEWSTATE": "s", "txtSearch": "a", "c$go": "Search"}


@pytest.mark.parametrize("caption", ["Delete", "I accept"])
def test_a_script_that_changes_something_is_not_run(caption):
    assert "go" not in searched(f'<a href="javascript:{POST}">{caption}</a>').body


def test_a_login_by_a_link():
    boxes = "<input name=user><input type=password name=pw>"
    form = login_form(web_form(f'{boxes}<a href="javascript:{POST}">Log in</a>'))
    assert dict(parse_qsl(form.submit("ann", "x").body))["__EVENTTARGET"] == "c$go"
