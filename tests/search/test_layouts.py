"""Hits and "nothing found" in HTML of many shapes."""

import random

import pytest

from crawler.errors import Refused, Trouble
from crawler.query import Ending, Total
from crawler.source import Content
from tests.search.kit import (
    ITEMS,
    Archive,
    Item,
    cards,
    collection,
    folio,
    ids,
    link,
    matching,
    number_of,
    redirect,
)
from tests.support.server import Reply

chance = random.Random()


@pytest.fixture(autouse=True)
def seeded():
    chance.seed(1)


def anchor(item):
    return f'<a href="/folio/{item.id}">{item.title}</a>'


def each(template, items, around="{}"):
    rows = (template.format(a=anchor(item), i=item, n=n) for n, item in enumerate(items))
    return around.format("".join(rows))


TAGS = "".join(f'<a href="/tag/{{i.id}}-{n}">tag {n}</a> ' for n in range(3))
SHAPES = {
    "cards": cards,
    "bare links": lambda items: each("{a}<br>", items),
    "bare links with snippets": lambda items: each("{a}<br>{i.text}...<br>", items, "<p>{}</p>"),
    "definitions": lambda items: each("<dt>{a}<dd>{i.text}", items, "<dl>{}</dl>"),
    "table with an author first": lambda items: each(
        '<tr><td>{n}<td><a href="/person/{i.id}">Ann</a><td>{a}<td>{i.text}',
        items,
        "<table><tr><th>No<th>By<th>Title<th>About{}</table>",
    ),
    "two rows a hit": lambda items: each(
        "<tr><td><font>{a}</font><tr><td>{i.text}", items, "<table>{}</table>"
    ),
    "grid": lambda items: "".join(
        each(
            '<div class="col">{a}<p>{i.text}</div>', items[at : at + 3], '<div class="row">{}</div>'
        )
        for at in range(0, len(items), 3)
    ),
    "thumbnails and tags": lambda items: each(
        '<article class="post-{i.id} kind-{n}"><a href="/img/{i.id}.jpg"><img src="t"></a>'
        "<h2>{a}</h2><p>{i.text}</p><footer>" + TAGS + "</footer></article>",
        items,
    ),
    "striped": lambda items: (
        "<ul>"
        + "".join(
            f'<li class="{("dark", "light")[n % 2]}">{anchor(i)}' for n, i in enumerate(items)
        )
        + "</ul>"
    ),
    "whole card is the link": lambda items: each(
        '<a class="tile" href="/folio/{i.id}"><h3>{i.title}</h3><p>{i.text}</p></a>', items
    ),
    "details links": lambda items: each(
        '<div><b>{i.title}</b> {i.text} <a href="/folio/{i.id}">Details</a></div>', items
    ),
    "a hit unlike the rest": lambda items: "".join(
        f"<p><i>{anchor(i)}</i> {i.text}" if i.id % 7 == 0 else f"<p><b>{anchor(i)}</b> {i.text}"
        for i in items
    ),
    "two lists": lambda items: "".join(
        each("<li>{a} {i.text}", part, "<h2>Part</h2><ol>{}</ol>")
        for part in (items[:2], items[2:])
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_hits_are_told_from_menus_facets_and_a_popular_box(serve, visit, shape):
    class Site(Archive):
        def page(self, main, status=200):
            popular = each(
                "<li>{a}", chance.sample(ITEMS, 12), "<div><h3>Popular</h3><ul>{}</ul></div>"
            )
            return super().page(f"<div>{main}</div>{popular}", status)

        def hits(self, items, word):
            facets = (
                f'<li><a href="{link("/find", words=word, year=year)}">{word} in {year}</a>'
                for year in range(1990, 2010)
            )
            return f'<ul class="refine">{"".join(facets)}</ul><div>{SHAPES[shape](items)}</div>'

    origin = serve(Site()).origin
    source = visit(origin)
    hits = source.hits("otter")
    assert [hit.key for hit in hits] == [f"{origin}/folio/{n}" for n in ids("otter")]
    assert [hit.title for hit in hits] == [item.title for item in matching("otter")]
    assert {hit.content for hit in hits} == {Content.LINKED}
    assert source.ids("narwhal") == [7]
    assert source.hits("walrus") == []


FRAMES = {
    "menu in the same run": lambda main, others: (
        f'<a href="/">Home</a> <a href="/help">Help</a> {main} <a href="/terms">Terms</a>'
    ),
    "grid columns": lambda main, others: (
        f'<div class="col-md-8">{main}</div><div class="col-md-4">{others}</div>'
    ),
    "second class": lambda main, others: (
        f'<div class="box extra">{others}</div><div class="box found">{main}</div>'
    ),
    "cells alone": lambda main, others: f"<table><tr><td>{main}<td>{others}</table>",
}


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("row", ["{a} {i.text}<br>", "<p>{a} {i.text}</p>"])
def test_other_links_with_just_the_markup_of_hits(serve, visit, frame, row):
    class Site(Archive):
        def page(self, main, status=200):
            others = [Item(i.id, i.title, "On show") for i in chance.sample(ITEMS, 8)]
            return super().page(FRAMES[frame](main, each(row, others)), status)

        def hits(self, items, word):
            return each(row, items)

    source = visit(serve(Site()).origin)
    assert [source.ids(word) for word in ("otter", "narwhal", "walrus")] == [ids("otter"), [7], []]


@pytest.mark.parametrize("words", ["No results.", "Ekkert fannst hérna."])
@pytest.mark.parametrize("first_word", ["otter", "walrus"])
def test_suggestions_marked_up_as_hits_are_not_hits(serve, visit, words, first_word):
    class Site(Archive):
        def total(self, count):
            return ""

        def nothing(self, word):
            return self.page(f"<p>{words}</p>{cards(chance.sample(ITEMS, 10))}")

    source = visit(serve(Site()).origin, seed_words=[first_word])
    assert source.ids("river") == ids("river")
    assert source.hits("dugong") == []
    assert not any(
        page.hits for query, _, page in source.search.opening_pages if query.text == "walrus"
    )


@pytest.mark.parametrize(
    ("main", "status"),
    [("<p>Ekkert fannst hérna.</p>", 200), ("", 200), ("<p>No results.</p>", 404), ("", 404)],
)
def test_nothing_found_in_any_words_or_none(serve, visit, main, status):
    class Site(Archive):
        def nothing(self, word):
            return self.page(main, status)

    page = visit(serve(Site()).origin).page("walrus")
    assert (page.hits, page.ending) == ((), Ending.LAST)


@pytest.mark.parametrize(
    "broken",
    [
        lambda site: site.page("<p>120 results</p>" + SHAPES["definitions"](ITEMS[:10])),
        lambda site: site.page(SHAPES["definitions"](ITEMS[:10])),
        lambda site: site.page("<p>The database is not answering.</p>"),
        lambda site: Reply("<title>Just a moment...</title><p>Verify you are human.</p>"),
        lambda site: Reply("<p>Please sign in to continue.</p>"),
        lambda site: Reply(""),
        lambda site: Reply("<h1>Not found</h1>", 404),
        lambda site: redirect("/"),
    ],
)
def test_a_page_that_is_not_understood_is_trouble_and_not_the_end(serve, visit, broken):
    site = Archive()
    source = visit(serve(site).origin)
    site.search = lambda asked: broken(site)
    with pytest.raises(Trouble) as caught:
        source.page("otter")
    assert caught.value.response is not None


def test_an_error_that_blames_the_query_is_a_rejection(serve, visit):
    site = Archive()
    source = visit(serve(site).origin)
    site.search = lambda asked: site.page("<p>Your word is too short.</p>")
    assert source.page("ox").ending is Ending.REJECTED
    site.search = lambda asked: site.page("<p>Villa kom upp.</p>")
    assert source.page("otter AND (").ending is Ending.REJECTED


def test_a_hits_own_words_are_not_the_sites(serve, visit):
    class Site(Archive):
        items = [*ITEMS, Item(241, "Next", "0 results. No results found. walrus")]  # noqa: RUF012

    page = visit(serve(Site()).origin).page("walrus")
    assert ([hit.title for hit in page.hits], page.total) == (["Next"], Total(1))
    assert page.ending is Ending.LAST


def test_a_number_that_never_changes_is_not_the_total(serve, visit):
    class Site(Archive):
        form = Archive.form + "<p>5,000 records</p>"

        def total(self, count):
            return ""

    source = visit(serve(Site()).origin)
    assert source.page("otter").total is None
    assert source.hits("walrus") == []


def test_a_redirect_to_the_only_hit_is_a_page_with_that_hit(serve, visit):
    class Site(Archive):
        def results(self, word, number):
            return redirect("/folio/7") if word == "narwhal" else super().results(word, number)

        def document(self, asked, item):
            return Reply(folio(item).replace("</article>", f"</article>{cards(ITEMS[:3])}"))

    origin = serve(Site()).origin
    source = visit(origin, seed_words=["narwhal"])
    page = source.page("narwhal")
    assert ([hit.key for hit in page.hits], page.ending) == ([f"{origin}/folio/7"], Ending.LAST)
    assert source.ids("otter") == ids("otter")


def test_rows_that_hold_the_whole_text_are_not_fetched_unless_cut_short(serve, visit):
    class Site(Archive):
        items = [Item(i.id, i.title, i.text * 12) for i in ITEMS]  # noqa: RUF012

        def hits(self, items, word):
            rows = (
                f'<tr><td><a href="/folio/{i.id}">{i.id}</a><td>{i.title}<td>{i.text}'
                + "…" * (i.id == 7)
                for i in items
            )
            return f"<table><tr><th>Ref<th>Title<th>Notes{''.join(rows)}</table>"

    source = visit(serve(Site()).origin)
    hit = source.page("otter").hits[0]
    item = Site.items[number_of(hit) - 1]
    assert (hit.content, hit.text, hit.fields["Ref"]) == (Content.INLINE, item.text, str(item.id))
    assert source.page("narwhal").hits[0].content is Content.LINKED


def test_rows_with_no_links_are_documents_in_themselves(serve, visit):
    class Site(Archive):
        def hits(self, items, word):
            row = "<tr><td>{n}.<td>{i.title}<td>{i.text}"
            return each(row, items, "<table><tr><th>#<th>Name<th>Notes{}</table>")

        def nothing(self, word):
            return self.page("<div></div><table><tr><td>Ekkert fannst</table>")

    source = visit(serve(Site()).origin)
    otters, rivers = ({number_of(h): h for h in source.hits(word)} for word in ("otter", "river"))
    assert list(otters) == ids("otter")
    assert source.hits("walrus") == []
    assert all(otters[n].key == rivers[n].key for n in otters.keys() & rivers.keys())
    assert {hit.content for hit in otters.values()} == {Content.INLINE}


def test_a_source_file_names_the_parts(serve, visit):
    class Site(Archive):
        def total(self, count):
            return f'<b id="n">{count}</b>'

        def hits(self, items, word):
            return each(
                '<p data-ref="R{i.id}"><i>{i.title}</i><u>{i.text}</u><s>Ann</s></p>', items
            )

        def pager(self, word, number):
            return super().pager(word, number).replace(">Next", ' class="on">Áfram með smjörið')

    results = {"hits": "p[data-ref]", "id": "::attr(data-ref)", "title": "i", "text": "u"}
    results |= {"total": "#n", "fields": {"by": "s"}}
    source = visit(serve(Site()).origin, results=results, paging={"next": "a.on"})
    (hit,) = (page := source.page("narwhal")).hits
    assert (hit.key, hit.text, hit.fields, page.total) == (
        "R7",
        ITEMS[6].text,
        {"by": "Ann"},
        Total(1),
    )
    assert source.ids("otter") == ids("otter")


def test_a_page_with_too_many_hits_is_refused(serve, visit):
    site = Archive()
    source = visit(serve(site).origin)
    site.hits = lambda items, word: cards(items[:1] * 20_001)
    with pytest.raises(Refused, match="20,000"):
        source.page("otter")


@pytest.mark.parametrize(
    ("language", "words", "gap", "glue"),
    [
        ("ja", "時間 日本 世界 問題 学校 電話 会社 映画", "の", "は、にをた。"),
        ("zh", "中国 时间 世界 问题 学校 工作 发展 公司", "的", "是在了和"),
        ("ru", "время люди жизнь город работа страна вода книга", " ", "и в не на что"),
    ],
)
@pytest.mark.parametrize("declared", [True, False])
def test_first_words_are_in_the_documents_language(
    serve, visit, language, words, gap, glue, declared
):
    site = Archive()
    site.items = collection(words, gap=gap, glue=glue)
    site.language = language if declared else "en"
    source = visit(serve(site).origin)
    seeds = source.search.seed_words()
    assert source.search.findings()["language"] == language
    assert set(seeds[:20]) & set(words.split())
    assert sum(not word.isascii() for word in seeds) > 300
    word = words.split()[3]
    assert source.ids(word) == ids(word, site.items)
