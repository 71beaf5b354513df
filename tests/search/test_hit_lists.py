"""Lists of hits that were once misread, and sites that once ended their discovery."""

from dataclasses import replace

import pytest

from crawler.errors import Unavailable
from crawler.query import Total
from crawler.web import retries
from tests.search.kit import ITEMS, Archive, as_json, cards, ids, link, matching, redirect, sent
from tests.support.server import Reply


class Flat(Archive):
    """Headings and paragraphs stand side by side, and a snippet may sound like a total."""

    def total(self, count):
        return ""

    def hits(self, items, word):
        return "".join(
            f'<h3><a href="/folio/{item.id}">{item.title}</a></h3>'
            f'<p>{word} won 629 matches in all. <a href="/folio/{item.id}">More</a></p>'
            for item in items
        )


class Definitions(Flat):
    def hits(self, items, word):
        flat = super().hits(items, word).replace("h3>", "dt>").replace("p>", "dd>")
        return f"<dl>{flat}</dl>"


class LoneHits(Archive):
    """Only one word has more than one hit."""

    def results(self, word, number):
        return super().results(word if word in ("otter", "zqxjvkwqz") else "narwhal", number)

    def hits(self, items, word):
        return cards(items).replace("deck", "results").replace("...", ". " * 3)


class Ages(Archive):
    """Both the snippet and the age differ each time that a row is shown."""

    shown = 0

    def hits(self, items, word):
        self.shown += 1
        rows = (
            f'<tr><td><a href="/folio/{item.id}">{item.title}<br><small>/folio/{item.id}</small>'
            f"</a></td><td>{word} {item.text}</td><td>{self.shown} sekuntia sitten</td></tr>"
            for item in items
        )
        return f"<table><tr><th>Title</th><th>Text</th><th>Changed</th></tr>{''.join(rows)}</table>"


@pytest.mark.parametrize("site", [Flat, Definitions, LoneHits])
def test_each_hit_is_read_and_no_snippet_is_a_total(serve, visit, site):
    search = visit(serve(site()).origin)
    assert search.ids("otter") == ids("otter")
    total = search.page("otter").total
    assert total is None or total.count == len(ids("otter"))


def test_a_row_whose_words_change_keeps_its_link(serve, visit):
    origin = serve(Ages()).origin
    hits = visit(origin).hits("otter")
    assert [hit.key for hit in hits] == [f"{origin}/folio/{number}" for number in ids("otter")]


def test_a_row_with_no_link_keeps_its_key_as_it_ages(serve, visit):
    class Unlinked(Ages):
        def hits(self, items, word):
            self.shown += 1
            rows = (f"<li>{i.title}<p>{i.text}</p>{self.shown} seconds ago</li>" for i in items)
            return f"<ul>{''.join(rows)}</ul>"

    search = visit(serve(Unlinked()).origin)
    first, second = ([hit.key for hit in search.page("otter").hits] for _ in range(2))
    assert first == second and len(set(first)) == 10


def test_an_only_hit_that_redirects_is_the_document_of_its_link(serve, crawler):
    class Jumping(Archive):
        items = tuple(replace(i, text=f"{i.text} {'z' * i.id}y.") for i in ITEMS[:30])

        def results(self, word, number):
            found = matching(word, self.items)
            is_only = len(found) == 1
            return redirect(f"/folio/{found[0].id}") if is_only else super().results(word, number)

        def hits(self, items, word):
            return cards(items, lambda item: link(f"/folio/{item.id}", hl=word))

    origin = serve(Jumping()).origin
    crawler.harvest(origin, "--seed-word", "narwhal")
    keys = {key for (key,) in crawler.sql("select key from documents")}
    assert keys == {f"{origin}/folio/{item.id}" for item in Jumping.items}


@pytest.mark.parametrize("failing", ["zqxjvkwqz", "time", None])
def test_a_word_that_always_fails_does_not_end_discovery(serve, visit, monkeypatch, failing):
    monkeypatch.setattr(retries, "ATTEMPTS", 1)

    class Failing(Archive):
        def results(self, word, number):
            fails = failing in (word, None)
            return Reply("Server Error", 500) if fails else super().results(word, number)

    if failing:
        assert visit(serve(Failing()).origin).ids("otter") == ids("otter")
    else:
        with pytest.raises(Unavailable):
            visit(serve(Failing()).origin)


def test_a_remembered_search_is_sent_once_more_to_reach_a_later_page(serve, crawler):
    class Remembering(Archive):
        form = Archive.form.replace("<form", '<form method="post"')
        items, size, word = ITEMS[:40], 3, ""

        def search(self, asked):
            if asked.method == "POST":
                self.word = sent(asked)["words"]
                return redirect("/find")
            return self.results(self.word, int(sent(asked).get("at", "1-").partition("-")[0]))

        def pager(self, word, number):
            return f'<a href="/find?at={number + 1}-{len(word)}">Next</a>'

    crawler.harvest(serve(Remembering()).origin)
    restarts = crawler.sql("select distinct page from query_sessions where purpose = 'restart'")
    assert restarts == [(1,)]
    assert crawler.value("select count(*) from documents") == 40


@pytest.mark.parametrize(
    ("wording", "is_total"),
    [("{count} viestiä", True), ("Luettelo ({count})", True), ("Sivuja: {pages}", False)],
)
def test_a_total_is_known_by_how_it_moves_with_the_query(serve, visit, wording, is_total):
    class Counting(Archive):
        items = tuple(replace(i, text=f"ruusuke{i.id // 3}x {i.text}") for i in ITEMS)

        def total(self, count):
            return f"<p>2024</p><p>{wording.format(count=count, pages=count // 3 + 11)}</p>"

    total = visit(serve(Counting()).origin).page("otter").total
    assert total == (Total(len(ids("otter"))) if is_total else None)


class Pinned(Archive):
    """One document stands above all hits, and others stand in their place if there are none."""

    def rows(self, items):
        rows = (
            f'<tr><td><a href="/folio/{i.id}">{i.title}</a></td><td>1999</td></tr>' for i in items
        )
        return f"<table><tr><th>Title</th><th>Year</th></tr>{''.join(rows)}</table>"

    def hits(self, items, word):
        long = replace(
            ITEMS[0], title="The harbour master's annual report on all of the port's trade"
        )
        return f"<div><h2>Featured</h2>{self.rows([long])}</div>{self.rows(items)}"

    def nothing(self, word):
        return self.page(f"<p>Nothing matched. Most read:</p>{self.rows(ITEMS[5:10])}")

    size = 2


def test_a_pinned_document_is_not_taken_for_the_list_of_hits(serve, visit):
    assert visit(serve(Pinned()).origin).ids("otter") == ids("otter")


def test_short_words_that_are_refused_do_not_end_discovery(serve, visit):
    def api(asked):
        word = sent(asked).get("q", "")
        if len(word) < 4:
            return as_json({"error": "At least 4 characters"}, 400)
        found = range(3) if word == "zeit" else ()
        return as_json(
            {"hits": [{"id": n, "title": f"Zeit {n}", "text": "Die Zeit"} for n in found]}
        )

    assert len(visit(f"{serve(api).origin}/?q={{query}}").page("zeit").hits) == 3


def test_plain_links_beside_cards_that_are_links_are_no_hits(serve, visit):
    class Site(Archive):
        def search(self, asked):
            return self.results(sent(asked)["words"], int(asked.path[6:] or 1))

        def hits(self, items, word):
            links = (
                f'<a href="/folio?n={i.id}"><h3>{i.title}</h3><p>{i.text}</p></a>' for i in items
            )
            return f"<div>{''.join(links)}</div>"

        def pager(self, word, number):
            return f'<div><a href="{link(f"/find/{number + 1}", words=word)}">Next</a></div>'

    assert visit(serve(Site()).origin).ids("otter") == ids("otter")


@pytest.mark.parametrize("shared", ["nicht", "und"])
def test_titles_in_another_language_are_found_by_its_function_words(serve, visit, shared):
    class Site(Archive):
        items = tuple(replace(i, text=shared if "otter" in i.text else "") for i in ITEMS)

        def results(self, word, number):
            return super().results(word if word == shared else "", number)

    assert visit(serve(Site()).origin).ids(shared) == ids("otter")


def test_the_pages_of_lone_hits_give_the_word_that_has_a_list(serve, visit):
    class Site(Archive):
        def results(self, word, number):
            if word == "time":
                return redirect("/folio/4")
            return super().results(word if word == "otter" else "", number)

    assert visit(serve(Site()).origin).ids("otter") == ids("otter")
