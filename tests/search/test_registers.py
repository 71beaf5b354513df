from dataclasses import replace
from difflib import get_close_matches
from itertools import cycle
from urllib.parse import urlencode

import pytest

from crawler.errors import Trouble
from crawler.query import Ending, Matching, Query
from crawler.reading.cards import card_values
from crawler.reading.forms import register_forms
from crawler.reading.html import parse_page
from crawler.reading.too_many import says_too_many
from tests.search.kit import FORM, ITEMS, framed, matching, sent
from tests.support.register import Firms, entries
from tests.support.server import Reply

DATES = 'Zeitraum von <input name="d1"> bis <input name="d2">'


def word_starts(typed, value):
    return f" {typed.lower()}" in f" {value.lower()}"


def like(typed, value):
    return value.startswith(typed[:-1].title()) if typed.endswith("%") else typed == value


@pytest.mark.parametrize(
    ("site", "rules"),
    [
        (Firms(shortest=2), {"match": Matching.START, "shortest": 2, "case_counts": False}),
        (Firms(matches=word_starts), {"match": Matching.WORD_START, "shortest": 1}),
        (Firms(matches=lambda t, v: t.lower() in v.lower(), shortest=3), {"match": Matching.PART}),
        (Firms(matches=lambda t, v: v.startswith(t)), {"case_counts": True}),
        (Firms(matches=like), {"match": Matching.START, "wildcard": "%"}),
    ],
)
def test_how_a_name_box_matches_is_found(serve, visit, site, rules):
    source = visit(serve(site).origin)
    (box,) = source.search.controls.register.fields
    assert box.column == "Firm" and {name: getattr(box, name) for name in rules} == rules
    row = site.rows[0]
    (hit,) = source.hits(row["name"])
    assert (hit.key, hit.title, hit.fields["Town"]) == (row["ref"], row["name"], row["town"])


def test_a_quote_before_every_name_does_not_hide_that_starts_of_words_match(serve, visit):
    rows = [row | {"name": f'"The {row["name"]}'} for row in entries(60)]
    source = visit(serve(Firms(rows=rows, matches=word_starts)).origin)
    assert source.search.controls.register.fields[0].match is Matching.WORD_START


def nearly(typed, value):
    return bool(get_close_matches(typed.lower(), value.lower().split(), cutoff=0.7))


@pytest.mark.parametrize("firsts", [["Water", "Kelp"], ["History", "Hisk", *["Kelp"] * 8]])
def test_a_start_that_is_corrected_to_a_word_shows_no_register(serve, visit, firsts):
    rows = [row | {"name": f"{first} Ltd"} for row, first in zip(entries(30), cycle(firsts))]
    site = Firms('<input type="search" name="last_name">', rows, nearly)
    assert visit(serve(site).origin).search.controls.register is None


@pytest.mark.parametrize("words", ["Too many results.", "Liikaa osumia, tarkenna hakua."])
def test_a_refusal_for_too_many_matches_is_an_overflow_in_any_words(serve, visit, words):
    site = Firms(too_many=words, limit=6)
    source = visit(serve(site).origin)
    assert source.search.controls.register.fields[0].shortest == 1
    assert source.page("b").ending is Ending.TOO_MANY
    assert source.page("zzz").ending is Ending.LAST


def test_words_for_an_overflow_are_a_failure_if_a_text_with_no_matches_gets_them(serve, visit):
    class Site(Firms):
        def results(self, sent):
            is_down = sent.get("last_name", "").startswith("x")
            return "<p>Too many results.</p>" if is_down else super().results(sent)

    with pytest.raises(Trouble, match="only a notice"):
        visit(serve(Site()).origin).page("x")


@pytest.mark.parametrize("written", ["%d.%m.%Y", "%m/%d/%Y"])
def test_a_form_of_two_dates_has_their_format_found_by_trial(serve, visit, written):
    source = visit(serve(Firms(DATES, shortest=0, date_format=written)).origin).search
    assert [each.date_format for each in source.profile.ranges] == [written]
    assert source.controls.dates == {"d1"} and source.controls.register.list_all == ""


def test_a_second_box_is_matched_with_its_column(serve, visit):
    site = Firms(Firms.controls + '<label>Reference <input name="ref"></label>')
    _, other = visit(serve(site).origin).search.controls.register.fields
    assert (other.name, other.column, other.needs_text) == ("ref", "Ref", True)


def test_prose_gets_its_forms_range_and_is_no_register(serve, visit):
    def site(asked):
        values = sent(asked)
        low, high = int(values.get("min") or 0), int(values.get("max") or 10**10)
        found = [i for i in matching(values.get("words")) if low <= i.id <= high]
        hits = "".join(f'<li><a href="/folio/{i.id}">{i.title}</a> {i.text}' for i in found[:10])
        form = FORM.replace("<button", '<input name="min"><input name="max"><button')
        return Reply(framed(f"<p>{len(found)} results</p><ol>{hits}</ol>", form))

    source = visit(serve(site).origin).search
    assert source.controls.register is None
    assert [each.name for each in source.controls.ranges] == ["min"]
    assert Query("") not in [query for query, _, _ in source.opening_pages]


@pytest.mark.parametrize(
    ("form", "is_sent"),
    [
        ('<form><select name="c"><option>A</select><button>Search</button>', True),
        ('<form><select name="c"><option>A</select><button>Anzeigen</button>', True),
        ('<form method="post"><select name="c"><option>A</select><button>Show</button>', False),
        ('<form><select name="size"><option>M</select><button>Add to cart</button>', False),
        ('<form action="/delete"><input name="last_name"><button>Find</button>', False),
        ('<form><input name="last_name"><input type="password"><button>Find</button>', False),
        ('<form><input name="last_name"><input name="email"><button>Find</button>', False),
        ('<form><input name="last_name"><button>Register</button>', False),
    ],
)
def test_only_a_form_that_searches_is_taken_for_a_registers(form, is_sent):
    page = parse_page(form.encode(), "text/html", "http://localhost/")
    assert bool(register_forms(page)) == is_sent


def test_too_many_requests_is_no_overflow():
    assert says_too_many("Zu viele Treffer") and says_too_many("More than 500 records match")
    assert not says_too_many("429 Too Many Requests")


@pytest.mark.parametrize(
    "card",
    [
        "<dl><dt>Ref<dd>F1<dt>Town:<dd>Ennis</dl>",
        "<p>Ref: F1 | Town: Ennis</p>",
        '<span class="Ref">F1</span><p><span class="small Town">Ennis</span>',
    ],
)
def test_a_card_names_its_own_values(card):
    page = parse_page(f'<li class="hit"><h3>Acme</h3>{card}'.encode(), "text/html", "http://a/")
    assert card_values(page.select("li")[0]) == {"Ref": "F1", "Town": "Ennis"}


class RecentFirms(Firms):
    """With both dates blank, it shows only the latest years."""

    def passes(self, row, sent):
        return super().passes(row, {"d1": "01.01.2011"} | {n: v for n, v in sent.items() if v})


@pytest.mark.parametrize("controls", [DATES, Firms.controls + DATES])
def test_dates_that_hide_old_entries_while_blank_are_filled_in(serve, visit, controls):
    site = RecentFirms(controls, entries(603), shortest=0)
    source = visit(serve(site).origin)
    assert source.page("").total.count == len(site.rows)
    assert set(source.search.profile.scope.widened) == {"d1", "d2"}


@pytest.mark.parametrize("has_totals", [True, False])
@pytest.mark.parametrize("hides", [None, range(0, 241, 2), range(120, 241)])
def test_a_range_on_prose_is_filled_in_only_if_it_hides_while_blank(
    serve, visit, hides, has_totals
):
    rare = [row["name"].split()[0].lower() for row in entries(60)]
    items = [replace(item, text=f"{rare[item.id % 60]} {item.text}") for item in ITEMS]

    def site(asked):
        values = sent(asked)
        low, high = int(values.get("min") or 0), int(values.get("max") or 10**10)
        found = [i for i in matching(values.get("words"), items) if low <= i.id <= high]
        found = [i for i in found if values.get("min") or i.id not in (hides or ())]
        first = int(values.get("start") or 0)
        hits = (f'<li><a href="/folio/{i.id}">{i.title}</a> {i.text}' for i in found[first:][:10])
        onward = urlencode(values | {"start": first + 10})
        more = f'<a href="{asked.path}?{onward}">Next</a>' * (len(found) > first + 10)
        form = FORM.replace("<button", '<input name="min"><input name="max"><button')
        total = f"<p>{len(found)} results</p>" * (has_totals or not found)
        return Reply(framed(f"{total}<ol>{''.join(hits)}</ol>{more}", form))

    profile = visit(serve(site).origin).search.profile
    assert ("min=0" in profile.template.url) == bool(hides)
