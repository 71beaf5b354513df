"""Later pages of HTML results, and how large they are."""

import secrets
from urllib.parse import unquote

import pytest

from crawler.errors import CursorExpired
from crawler.query import Ending
from crawler.search.searching.page_parameters import positions_between
from tests.search.kit import Archive, cards, ids, link, matching, number_of, redirect, sent


class Numbered(Archive):
    def pager(self, word, number):
        after = f'<a href="{link("/find", words=word, leaf=number + 1)}">{number + 1}</a>'
        return f'<div class="pages"><b>{number}</b> {after}</div>'


class InPath(Archive):
    def search(self, asked):
        if asked.path == "/find":
            return super().search(asked)
        *_, word, _, number = asked.path.split("/")
        return self.results(unquote(word), int(number))

    def pager(self, word, number):
        return f'<a href="/find/{word}/page/{number + 1}">Weiter</a>'


class InPathAndParameter(Archive):
    def search(self, asked):
        word = asked.path.removeprefix("/find").strip("/") or sent(asked)["words"]
        return self.results(word, int(sent(asked).get("page", 1)))

    def pager(self, word, number):
        return f'<a href="{link(f"/find/{word}", words=word, page=number + 1)}">Next</a>'


class FromZero(Archive):
    def search(self, asked):
        return self.results(sent(asked)["words"], int(sent(asked).get("page", 0)) + 1)

    def pager(self, word, number):
        return f'<a href="{link("/find", words=word, page=number)}">次へ</a>'


class OffsetFromOne(Archive):
    def search(self, asked):
        number, rest = divmod(int(sent(asked).get("first", 1)) - 1, 10)
        return None if rest else self.results(sent(asked)["words"], number + 1)

    def pager(self, word, number):
        target = link("/find", words=word, first=number * 10 + 1)
        return f'<a href="{target}"><img src="n.gif" alt="next"></a>'


class PostedThenLinked(Archive):
    form = Archive.form.replace("<form", '<form method="post"')

    def search(self, asked):
        values = sent(asked)
        word = values["words" if asked.method == "POST" else "w"]
        return self.results(word, int(values.get("pg", 1)))

    def pager(self, word, number):
        return f'<a rel="next" href="{link("/find", w=word, pg=number + 1, lang="en")}">›</a>'


class Buttons(Archive):
    def pager(self, word, number):
        fields = {"words": word, "leaf": number + 1}
        inputs = "".join(f'<input type=hidden name={n} value="{v}">' for n, v in fields.items())
        return f'<form method=post action="/find">{inputs}<input type=submit value="Next"></form>'


class Tracked(Archive):
    def pager(self, word, number):
        target = link("/find", words=word, leaf=number + 1, trace=secrets.token_hex(4))
        return f'<a href="{target}">Next</a>'


class Unlinked(Archive):
    """Its pager is drawn by a script."""

    def search(self, asked):
        return self.results(sent(asked)["words"], int(sent(asked).get("page", 1)))

    def pager(self, word, number):
        return ""


@pytest.mark.parametrize(
    "site",
    [
        Archive,
        Numbered,
        InPath,
        InPathAndParameter,
        FromZero,
        OffsetFromOne,
        PostedThenLinked,
        Buttons,
        Tracked,
        Unlinked,
    ],
)
def test_pages_are_read_in_turn_and_by_jumping_after_a_restart(serve, visit, site):
    server = serve(site())
    first = visit(server.origin)
    assert len(first.search.opening_pages) == len(server.asked_for("/find")) <= 8
    source = visit(server.origin, first.saved())
    assert source.search.controls.can_jump
    assert source.ids("otter") == ids("otter")
    assert list(map(number_of, source.page("river", 5).hits)) == ids("river")[40:50]
    pages = -(-len(ids("otter")) // 10) + 1
    assert len(server.asked_for("/find")) == len(first.search.opening_pages) + pages


@pytest.mark.parametrize(
    "false_next",
    [
        "",
        '<form action="/tools"><select name="do"><option>print</select><button>&gt;</form>',
        '<a rel="next" href="/tour/2">Next</a>',
    ],
)
def test_everything_on_one_page(serve, visit, false_next):
    site = Archive()
    site.size, site.form = 1000, Archive.form + false_next
    source = visit(serve(site).origin)
    assert [len(page.hits) for page in source.pages("otter")] == [len(ids("otter"))]


def test_a_short_page_is_not_the_end(serve, visit):
    class Site(Archive):
        def hits(self, items, word):
            return cards([item for item in items if item.id % 3])

    assert visit(serve(Site()).origin).ids("otter") == [n for n in ids("otter") if n % 3]


@pytest.mark.parametrize("wraps", [False, True])
def test_a_repeated_page_is_the_end_whatever_the_next_link_says(serve, visit, wraps):
    class Site(Archive):
        def results(self, word, number):
            found = matching(word)[:30]
            shown = number if number <= 3 else 1 if wraps else 3
            listed = cards(found[shown * 10 - 10 : shown * 10]) + self.pager(word, number)
            return self.page(listed) if found else self.nothing(word)

    server = serve(Site())
    source = visit(server.origin)
    pages = source.pages("otter")
    assert [len(page.hits) for page in pages] == [10, 10, 10, 0]
    assert pages[-1].ending is Ending.REPEATED
    resumed = visit(server.origin, source.saved())
    assert resumed.page("otter", 4, pages[2].cursor).ending is Ending.REPEATED


class StoredSearches(Archive):
    """A search is posted, kept on the server, and paged by its number."""

    form = PostedThenLinked.form

    def __init__(self):
        self.stored = {}

    def search(self, asked):
        if asked.method == "POST":
            self.stored[key := str(1000 + len(self.stored))] = sent(asked)["words"]
            return redirect(f"/find/{key}")
        self.key = asked.path.split("/")[2]
        if self.key not in self.stored:
            return self.page("<p>This search has expired.</p>")
        return self.results(self.stored[self.key], int(sent(asked).get("page", 1)))

    def pager(self, word, number):
        return f'<a href="/find/{self.key}?page={number + 1}">Next</a>'


def test_a_search_that_the_server_keeps_is_followed_until_it_expires(serve, visit):
    site = StoredSearches()
    source = visit(serve(site).origin)
    assert source.ids("otter") == ids("otter")
    page = source.page("river")
    site.stored.clear()
    if source.search.controls.can_jump:
        pytest.fail("one search's number would be sent for every query")
    with pytest.raises(CursorExpired):
        source.page("river", 2, page.cursor)


def test_a_site_that_pages_the_latest_search_never_mixes_two(serve, visit):
    class Site(Archive):
        def search(self, asked):
            self.word = sent(asked).get("words") or self.word
            return self.results(
                self.word, 1 if "words" in sent(asked) else int(sent(asked)["page"])
            )

        def pager(self, word, number):
            return f'<a href="/find?page={number + 1}">Next</a>'

    source = visit(serve(Site()).origin)
    assert source.ids("otter") == ids("otter")
    page = source.page("river")
    source.page("otter")
    with pytest.raises(CursorExpired):
        source.page("river", 2, page.cursor)


def test_a_blank_search_that_is_kept_for_the_visitor_is_never_mixed_with_another(serve, visit):
    class Site(Archive):
        form = Archive.form.replace("<form", "<form method=post")

        def search(self, asked):
            if asked.method == "POST":
                self.word = sent(asked).get("words", "")
                return redirect("/find")
            if self.word:  # no word has a second page, which would show how the site pages
                return self.page(self.hits(matching(self.word)[:7], "") or "<p>No results</p>")
            return self.results("the", int(sent(asked).get("page", 1)))

        def pager(self, word, number):
            return f'<a href="/find?page={number + 1}">Next</a>'

    source = visit(serve(Site()).origin)
    page = source.page("")
    source.page("otter")
    with pytest.raises(CursorExpired):
        source.page("", 2, page.cursor)


def test_an_empty_list_past_the_end_is_no_failure_though_it_says_nothing(serve, visit):
    class Site(Archive):
        def total(self, count):
            return ""

        def results(self, word, number):
            is_past = matching(word) and (number - 1) * self.size >= len(matching(word))
            return self.page(self.hits([], word)) if is_past else super().results(word, number)

        def hits(self, items, word):
            rows = (f'<li><a href="/folio/{i.id}">{i.title}</a> {i.text[:40]}...' for i in items)
            return f'<ul class="found">{"".join(rows)}</ul>'

    page = visit(serve(Site()).origin).page("otter", 40)
    assert (page.hits, page.ending) == ((), Ending.LAST)


class Sized(Archive):
    """Takes only the sizes that its form lists."""

    options = "".join(f"<option>{size}" for size in (10, 30, 60))
    form = Archive.form.replace("<button", f"<select name=pp>{options}</select><button")

    def search(self, asked):
        self.size = {"30": 30, "60": 60}.get(sent(asked).get("pp"), 10)
        return super().search(asked)


@pytest.mark.parametrize(
    ("paging", "size"),
    [
        ({}, 60),
        ({"size": False}, 10),
        ({"size": 30}, 30),
        ({"size": 30, "size_parameter": "pp"}, 30),
    ],
)
def test_the_largest_listed_size_is_used_unless_the_source_file_says(serve, visit, paging, size):
    source = visit(serve(Sized()).origin, paging=paging)
    assert len(source.page("otter").hits) == size
    assert source.ids("otter") == ids("otter")
    assert list(map(number_of, source.page("river", 2).hits)) == ids("river")[size : 2 * size]


@pytest.mark.parametrize(
    ("first", "second", "room", "found"),
    [
        ({}, {"page": "2"}, None, [("page", "page", 1)]),
        ({"offset": "0"}, {"offset": "1"}, None, [("page", "offset", 0)]),
        ({"draw": "1", "start": "0"}, {"draw": "2", "start": "10"}, None, [("offset", "start", 0)]),
        ({"z": "1"}, {"z": "13"}, None, [("offset", "z", 1)]),
        ({}, {"z": "20"}, None, []),
        ({}, {"z": "20"}, 20, [("offset", "z", 0)]),
        ({"z": "7"}, {"z": "20"}, 20, []),
        ({}, {"ajax": "1", "limit": "20", "last_id": "20"}, 20, []),
    ],
)
def test_two_requests_show_how_to_page(first, second, room, found):
    jumps = positions_between(first, second, room)
    assert [(jump.kind, jump.parameter, jump.first) for jump in jumps] == found
