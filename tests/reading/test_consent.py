import pytest

from crawler.reading.consent import asks_to_accept_terms
from crawler.reading.forms import search_forms
from tests.reading.markup import page

PROSE = "<p>Mosses are small plants that grow in damp and shady places.</p>" * 40
BANNER = "<div><p>We use cookies.</p><button>Accept</button></div>"


@pytest.mark.parametrize(
    "html",
    [
        f"<h1>Terms of use</h1>{PROSE}<form method=post><input type=submit value='I Agree'></form>",
        f"<title>Disclaimer</title>{PROSE}<a href=/in>I accept</a> <a href=/out>Leave</a>",
        f"<h1>Nutzungsbedingungen</h1>{PROSE}<label><input type=checkbox>Ich stimme zu</label>",
        "<h2>利用規約</h2><form><button>同意する</button></form>",
        "<p>You must accept the terms of use before you search the register.</p>",
    ],
)
def test_terms_in_place_of_the_content(html):
    assert asks_to_accept_terms(page(html))


@pytest.mark.parametrize(
    "html",
    [
        f"<h1>Licence agreement</h1>{PROSE}{BANNER}",
        f"<h1>Terms of trade</h1>{PROSE}<a href=/2>Why the two nations agree</a>",
        "<h1>Moss</h1><p>Please accept the licence to download the file.</p>",
        "<h1>EULA</h1><article><p>Users must accept its terms.</p></article>",
        "<h1>Terms</h1><form><textarea></textarea><label>I agree to the rules</label></form>",
        f"<h1>Weather conditions</h1>{PROSE}<button>Agree</button>",
    ],
)
def test_documents_that_talk_of_terms(html):
    assert not asks_to_accept_terms(page(html))


def test_a_search_never_accepts_terms():
    assert not search_forms(page("<form><input name=q><button>Agree and search</button></form>"))
    box = "<label><input type=checkbox name=ok checked> I accept the terms</label>"
    (form,) = search_forms(page(f"<form action=/s><input name=q>{box}</form>"))
    assert form.submit({"q": "moss"}).url.endswith("/s?q=moss")
