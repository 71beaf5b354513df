"""Forms whose controls hide documents when left as they are."""

import re
from datetime import date, timedelta
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.search.kit import ITEMS, Archive, ids, link, matching, number_of

YEARS = range(2001, 2013)


def select(*options, name="k", more=""):
    listed = "".join(f'<option value="{value}">{label}' for value, label in options)
    return f'<select name="{name}" {more}>{listed}</select>'


def box(label, state="", kind="checkbox", value="1", name="k"):
    return f"<label><input type={kind} name={name} value={value} {state}>{label}</label>"


def is_new(item):
    return item.id % 5 == 0


class Filtered(Archive):
    """`shows` says whether an item is found, given the values sent for `k`. Titles are searched."""

    def __init__(self, controls, shows, totals=True):
        self.form = Archive.form.replace("<button", f"{controls}<button")
        self.shows, self.totals = shows, totals

    def search(self, asked):
        self.values = parse_qs(urlsplit(asked.target).query, keep_blank_values=True)
        word, number = self.values.get("words", [""])[0], int(self.values.get("leaf", [1])[0])
        found = [
            item
            for item in ITEMS
            if word and (word in item.text or word == item.title.lower())
            if self.shows(item, self.values.get("k", []))
        ]
        found.sort(key=lambda item: not is_new(item), reverse=self.values.get("k") == ["z-a"])
        if not (shown := found[(number - 1) * self.size : number * self.size]):
            return self.nothing(word)
        onward = [(n, v) for n, values in self.values.items() if n != "leaf" for v in values]
        href = link("/find", leaf=number + 1) + "".join(f"&amp;{n}={v}" for n, v in onward)
        pager = f'<a href="{href}">Next</a>' * (number * self.size < len(found))
        return self.page(self.total(len(found)) * self.totals + self.hits(shown, word) + pager)


def unless(*wide):
    return lambda item, k: is_new(item) or k == list(wide)


def by_year(item, k):
    return str(YEARS[item.id % 12]) == (k or ["2001"])[0]


WIDENED = {
    "labelled": (select(("now", "Current year"), ("e", "All years")), unless("e")),
    "in Icelandic": (select(("a", "Í ár"), ("b", "Öll ár"), ("c", "Í gær")), unless("b")),
    "an empty value that narrows": (select(("", "Open"), ("x", "Open or shut")), unless("x")),
    "no such option": (select(*((y, y) for y in YEARS)), lambda i, k: not k or by_year(i, k)),
    "radio": (box("Virk", "checked", "radio") + box("Öll", "", "radio", "2"), unless("2")),
    "only active": (box("Only active", "checked"), unless()),
    "include deleted": (box("Include deleted"), unless("1")),
    "with a hidden twin": (
        box("Virk", "checked") + "<input type=hidden name=k value=0>",
        unless("0"),
    ),
    "a group": (
        box("Ný", "checked") + box("Gömul", value="2"),
        lambda item, k: ("1" if is_new(item) else "2") in k,
    ),
    "a date": ("<input type=date name=k value=2026-01-01>", unless("")),
    "a date that is required": ("<input name=k value=1.1.2026>", unless("1.1.1900")),
    "a date that leaves nothing": ("<input name=k value=2026>", lambda item, k: k == [""]),
}


@pytest.mark.parametrize("totals", [True, False])
@pytest.mark.parametrize("case", WIDENED)
def test_a_control_that_narrows_is_widened(serve, visit, case, totals):
    origin = serve(Filtered(*WIDENED[case], totals)).origin
    source = visit(origin, visit(origin).saved())
    assert sorted(source.ids("otter")) == ids("otter")
    findings = source.search.findings()
    assert [line[:3] for line in findings["widened"]] == ["`k`"]
    assert not findings["cannot be widened"]


@pytest.mark.parametrize(
    ("controls", "shows", "parts"),
    [
        (select(*((y, y) for y in YEARS)), by_year, tuple(map(str, YEARS))),
        (select(("n", "Ný"), ("g", "Gömul")), lambda i, k: is_new(i) != (k == ["g"]), ("n", "g")),
        (select(("g", "Gömul"), ("n", "Ný")), lambda i, k: is_new(i) == (k == ["n"]), ("g", "n")),
        ("<input name=k value=2026>", lambda item, k: is_new(item) and k == ["2026"], ()),
        (
            select(("w", "Past week"), ("y", "Past year")),
            lambda item, k: item.id % (2 if k == ["y"] else 4) == 0,
            (),
        ),
    ],
)
def test_a_control_that_cannot_be_widened_is_recorded(serve, visit, controls, shows, parts):
    origin = serve(Filtered(controls, shows)).origin
    source = visit(origin, visit(origin).saved())
    assert source.search.profile.scope.narrowing == {"k": parts}
    assert source.search.findings()["cannot be widened"]


@pytest.mark.parametrize("totals", [True, False])
@pytest.mark.parametrize(
    ("controls", "shows"),
    [
        (select(("a-z", "Nýjast"), ("z-a", "Elst")), lambda item, k: True),
        (select(("b", "Öll ár"), ("a", "Í ár")), lambda item, k: is_new(item) or k != ["a"]),
        (box("Aðeins ný"), lambda item, k: is_new(item) or not k),
    ],
)
def test_a_control_that_hides_nothing_is_left(serve, visit, controls, shows, totals):
    source = visit(serve(Filtered(controls, shows, totals)).origin)
    assert sorted(source.ids("otter")) == ids("otter")
    scope = source.search.profile.scope
    assert not scope.widened
    assert not scope.narrowing


@pytest.mark.parametrize("label", ["Save this search", "I accept the terms", "E-mail me new hits"])
def test_a_box_that_does_something_is_never_ticked(serve, visit, label):
    server = serve(Filtered(box(label), unless("1")))
    visit(server.origin)
    assert not any("k=" in asked.target for asked in server.asked)


@pytest.mark.parametrize("target", ["/find?words=water", "/find?words={query}"])
def test_a_pasted_filter_stays_and_one_that_the_url_lacks_is_widened(serve, visit, target):
    origin = serve(Filtered(*WIDENED["labelled"])).origin
    assert sorted(visit(origin + target).ids("otter")) == ids("otter")
    source = visit(f"{origin}{target}&k=now&leaf=1&sort=date")
    new = [item.id for item in matching("otter") if is_new(item)]
    assert list(map(number_of, source.hits("otter"))) == new
    assert source.search.findings()["filters kept"] == ["k=now"]
    assert not source.search.findings()["widened"]


def test_a_filter_in_the_url_of_the_forms_page_stays(serve, visit):
    source = visit(serve(Filtered(select(*((y, y) for y in YEARS)), by_year)).origin + "/?k=2005")
    assert sorted(source.ids("otter")) == [i.id for i in matching("otter") if by_year(i, ["2005"])]
    assert source.search.findings()["filters kept"] == ["k=2005"]
    assert not source.search.profile.scope.narrowing


def test_the_account_says_what_was_widened_and_what_was_kept(serve, crawler):
    url = f"{serve(Filtered(*WIDENED['labelled'])).origin}/find?words=water&shelf=maps"
    account = crawler.harvest(url, "--max-documents", 20).stdout
    assert re.search(r'widened +`k`: "All years" in place of "Current year"', account)
    assert re.search("filters kept +shelf=maps", account)


def test_a_control_that_only_the_page_of_results_has(serve, visit):
    site, home = Filtered(*WIDENED["labelled"]), Archive()
    origin = serve(lambda asked: home(asked) if asked.path == "/" else site(asked)).origin
    assert sorted(visit(origin).ids("otter")) == ids("otter")


class Linked(Filtered):
    """`row` stands above the hits. In it, `@` begins a link that repeats the search."""

    def __init__(self, row, shows, totals=True):
        super().__init__("", shows, totals)
        self.row = row

    def hits(self, shown, word):
        row = self.row.replace("@", f'<a href="{link("/find", words=word)}&amp;')
        return row + super().hits(shown, word)


ALL_LINK = '<p>Show: <b>Active only</b> | @k=e">All</a></p>'
TABS = '<ul><li class=active><a href="#">Virk</a><li>@k=x">Ný</a><li>@k=e">Öll</a></ul>'
LONG_ALIKE = pytest.mark.xfail(strict=True, reason="with no total, only first pages are compared")


@pytest.mark.parametrize(
    ("row", "totals"),
    [
        (ALL_LINK, True),
        (ALL_LINK, False),
        ('<p>@k=e&amp;leaf=1">Öll</a> (9000)</p>', True),
        (TABS, True),
        pytest.param(TABS, False, marks=LONG_ALIKE),
    ],
)
def test_a_link_that_shows_more_is_kept(serve, visit, row, totals):
    origin = serve(Linked(row, unless("e"), totals)).origin
    source = visit(origin, visit(origin).saved())
    assert sorted(source.ids("otter")) == ids("otter")
    assert [line[:3] for line in source.search.findings()["widened"]] == ["`k`"]


def test_a_link_whose_long_list_begins_alike_is_an_omission(serve, visit):
    scope = visit(serve(Linked(TABS, unless("e"), totals=False)).origin).search.profile.scope
    assert [omission.kind for omission in scope.omissions()] == ["untried control"]


def test_a_link_to_another_part_is_a_gap(serve, visit):
    site = Linked('<p>Gömul | @k=n">Ný</a></p>', lambda i, k: is_new(i) == (k == ["n"]))
    assert visit(serve(site).origin).search.profile.scope.narrowing == {"k": ()}


@pytest.mark.parametrize(
    ("row", "searches"),
    [
        ('<p>Sort: <b>Relevance</b> | @k=z-a">Newest</a></p>', 0),
        ('<p><b>All</b> | @k=1">Maps</a> | @k=2">Books</a></p>', 0),
        ('<div><b>Kind</b><ul><li>@k=1">Maps</a> (2)<li>@k=2">Books (1)</a></ul></div>', 0),
        ('<p><b>Hits</b> @k=all">Delete all</a> @k=1">Mark all read</a> @k=2">Save</a></p>', 0),
        ("<p><b>Allt</b>" + "".join(f' @k={n}">Hilla {n}</a>' for n in range(9)) + "</p>", 3),
    ],
)
def test_other_links_cost_few_searches_or_none(serve, visit, row, searches):
    server = serve(Linked(row, lambda item, k: not k or is_new(item)))
    scope = visit(server.origin).search.profile.scope
    assert sum("k=" in asked.target for asked in server.asked) == searches
    assert not (scope.widened or scope.narrowing or scope.omitted)


class ByMonths(Filtered):
    """Takes a month at a time. Blank dates find the last `lately` days."""

    def __init__(self, lately):
        super().__init__("<input type=date name=from><input type=date name=to>", self.is_within)
        self.lately = lately

    def search(self, asked):
        sent = parse_qs(urlsplit(asked.target).query)
        self.ends = [date.fromisoformat(sent[name][0]) for name in ("from", "to") if name in sent]
        if self.ends and (self.ends[-1] - self.ends[0]).days > 31:
            return self.page("<p>Error: the period must not be longer than a month.</p>")
        return super().search(asked)

    def is_within(self, item, _):
        age = item.id * 37 % 500
        if self.ends:
            return self.ends[0] <= date.today() - timedelta(age) <= self.ends[-1]
        return age < self.lately


@pytest.mark.parametrize(("lately", "effect"), [(180, "gap"), (500, "untried")])
def test_blank_dates_that_lack_an_older_month_are_a_gap(serve, visit, lately, effect):
    scope = visit(serve(ByMonths(lately)).origin).search.profile.scope
    assert [(o.kind, o.effect) for o in scope.omissions()] == [("untried control", effect)]
