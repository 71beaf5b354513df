"""Records in several parts: which links are followed, at what cost, and what a failure does."""

import json
import re
from collections import Counter
from urllib.parse import parse_qsl

import pytest

from tests.support import files
from tests.support.library import Library, coined_words
from tests.support.server import Reply

pytestmark = pytest.mark.slow
BOOKS, LONG_BOOK = 24, 23
PARTS = ("facts", "rest", "notice", "plan", "second", "third")


def said(part, number):
    """Words that only this part of this record has."""
    start = ((*PARTS, "first", "more").index(part) * (BOOKS + 1) + number) * 12
    return " ".join(coined_words(2500)[start : start + 12])


def opening(number):
    return f"history of place{number} {said('first', number)} {said('more', number)}"


class Portal(Library):
    """Each record has two tabs, a call, a button, views of itself, and links that do things."""

    def __init__(self):
        words = {n: " ".join(said(part, n) for part in PARTS) for n in range(1, BOOKS + 1)}
        super().__init__({n: (f"Case {n}", f"{opening(n)} {words[n]}") for n in words})
        self.failing, self.facts, self.with_papers = set(), {}, range(1, BOOKS + 1)
        self.faulty = {}

    def _matches(self, query):
        return super()._matches(query or "history")

    def hit(self, number):
        return f'<li><a href="/book/{number}">Case {number}</a> <span>history of place…</span></li>'

    def answer(self, asked):
        if asked.target in self.failing:
            return Reply(status=404)
        if asked.target in self.faulty:
            return Reply(self.faulty[asked.target])
        if asked.path == "/issue" and asked.method == "POST":
            number = int(dict(parse_qsl(asked.body.decode()))["case"])
            return Reply(files.pdf(said("notice", number)), kind="application/pdf")
        if asked.path == "/app.js":
            script = "fetch('/rest/' + number).then(fill(document.getElementById('rest')))"
            return Reply(script, kind="application/javascript")
        if asked.path == "/get":
            number = int(asked.params["paper"]) - 900
            return Reply(files.pdf(said("plan", number)), kind="application/pdf")
        if not (found := re.fullmatch(r"/(rest|author|book)/(\d+)(\.pdf)?", asked.path)):
            return super().answer(asked)
        number = int(found[2])
        if found[3]:
            return Reply(
                files.pdf(f"Export of Case {number} {opening(number)}"), kind="application/pdf"
            )
        if found[1] == "rest":
            return Reply(json.dumps({"text": said("rest", number)}), kind="application/json")
        return self.book(number, asked) if found[1] == "book" else self.framed("Writer", "<p>Born")

    def book(self, number, asked):
        if asked.headers.get("if-none-match"):
            return Reply(status=304)
        here, page = f"/book/{number}", int(asked.params.get("s", 1))
        names = ("facts", "papers", "cite")
        tabs = "".join(f'<li><a href="{here}?tab={n}">{n.title()}</a>' for n in names)
        first = (
            f"<p>{opening(number)}<p id=rest></p><script src=/app.js></script>"
            f'<form method=post action=/issue><input type=hidden name=case value="{number}">'
            f"<button>Herunterladen</button></form><p><a href={here}.pdf>PDF</a>"
            f"<p><a href={here}?print=yes>Print</a><p><a href=/author/{number % 2 + 50}>Writer</a>"
            f"<p><a href={here}?do=it>Watch</a><p><a href={here}/raw rel=nofollow>Raw</a>"
        )
        paper = f"<table><tr><td><a href=/get?paper={900 + number}>Plan</a></table>"
        facts = self.facts.get(number, said("facts", number))
        main = {
            "facts": f"<dl><dt>Agent<dd>{facts}<dt>Ward<dd>W{number}</dl>",
            "papers": paper if number in self.with_papers else "<p>To follow",
            "cite": "<p>Name this archive and the day of your visit",
        }.get(asked.params.get("tab"), first)
        if number == LONG_BOOK and "tab" not in asked.params:
            main = f"<p>{said(PARTS[page + 2], number)}" if page > 1 else main
            pager = (f"<b>{n}</b>" if n == page else f"<a href=?s={n}>{n}</a>" for n in (1, 2, 3))
            main += f"<div>{' '.join(pager)}</div>"
        strip = f"<h1>Case {number}</h1><ul><li><a href={here}>Summary</a>{tabs}</ul>"
        return Reply(self.framed(f"Case {number}", strip + main).body, headers={"ETag": '"1"'})


@pytest.fixture
def site():
    with Portal() as portal:
        yield portal


def source(crawler, site, settings=""):
    text = f'name = "site"\nurl = "{site.url}"\nseed_words = ["history"]\nocr = false\n{settings}'
    return crawler.source_file(text)


def held(crawler):
    """Returns each record's content and version, and the parts whose words it has."""
    rows = crawler.sql(
        "SELECT title, content, version, text || coalesce("
        "(SELECT group_concat(a.text) FROM attachments a WHERE a.id = d.id), '') FROM documents d"
    )
    found = {}
    for title, content, version, text in rows:
        number, words = int(title.split()[1]), " ".join(text.split())
        found[number] = content, version, [part for part in PARTS if said(part, number) in words]
    return found


def test_all_parts_make_one_document_and_views_are_only_tried(crawler, site):
    crawler.harvest(source(crawler, site))
    expected = {n: list(PARTS if n == LONG_BOOK else PARTS[:4]) for n in site.books}
    before = held(crawler)
    assert {n: parts for n, (_, _, parts) in before.items()} == expected
    assert {content for content, _, _ in before.values()} == {"whole"}
    fields = json.loads(crawler.value("SELECT fields FROM documents WHERE title = 'Case 7'"))
    assert fields["agent"] == said("facts", 7)
    asked = Counter(re.sub(r"\d+", "N", each.target) for each in site.asked)
    assert asked["/book/N?do=it"] == asked["/book/N/raw"] == 0
    assert asked["/book/N?print=yes"] <= 4 and asked["/author/N"] <= 2
    assert asked["/book/N.pdf"] < BOOKS / 2 and asked["/book/N?tab=cite"] <= 10
    assert asked["/issue"] == asked["/get?paper=N"] == asked["/book/N?tab=facts"] == BOOKS
    status = crawler.status()
    assert {'the tab "Facts"', 'files from "Herunterladen"'} < set(status["findings"]["parts"])
    (untried,) = (each for each in status["omissions"] if each["kind"] == "untried link")
    assert '"Watch"' in untried["example"] and '"Raw"' in untried["example"]

    crawler.run("reparse", source(crawler, site))
    assert held(crawler) == before

    site.facts[3], site.failing = f"{said('facts', 3)} retired", {"/book/4?tab=facts"}
    site.faulty = {"/book/5?tab=facts": "<p>An error has occurred.", "/book/6?tab=facts": ""}
    crawler.harvest(source(crawler, site), "--refresh", expect=None)
    assert "retired" in crawler.value("SELECT text FROM documents WHERE title = 'Case 3'")
    after = held(crawler)
    assert all(after[n] == before[n] for n in (4, 5, 6, LONG_BOOK))


def test_a_failed_part_makes_a_snippet_until_it_comes(crawler, site):
    site.failing = {f"/book/{LONG_BOOK}?s=3"}
    settings = source(crawler, site, '[document]\nfollow = "main div a, a[href$=facts]"')
    crawler.harvest(settings, expect=None)
    crawler.run("reparse", settings)
    assert held(crawler)[LONG_BOOK] == ("snippet", 1, ["facts", "second"])
    assert held(crawler)[1] == ("whole", 1, ["facts"])
    assert "failed part" in [each["kind"] for each in crawler.status()["omissions"]]
    site.failing = set()
    crawler.harvest(settings)
    assert held(crawler)[LONG_BOOK] == ("whole", 2, ["facts", "second", "third"])


def test_records_are_fetched_again_for_a_part_that_is_found_late(crawler, site):
    site.with_papers = range(14, BOOKS + 1)
    crawler.harvest(source(crawler, site))
    with_plan = [n for n, (_, _, parts) in held(crawler).items() if "plan" in parts]
    assert sorted(with_plan) == list(site.with_papers)
    assert held(crawler)[14][:2] == ("whole", 2)


def test_a_limit_of_documents_leaves_none_without_a_part_that_is_found_late(crawler, site):
    site.with_papers = range(14, BOOKS + 1)
    crawler.harvest(source(crawler, site), "--max-documents", 22)
    with_plan = {n for n, (_, _, parts) in held(crawler).items() if "plan" in parts}
    assert len(held(crawler)) == 22 and with_plan == held(crawler).keys() & site.with_papers
    assert not crawler.sql("select * from omissions where kind = 'unfetched part'")


class Registry(Portal):
    """A tab shows the record that was opened last. Few have anything in those under other ids."""

    def answer(self, asked):
        if asked.path == "/facts.do":
            paper = "<p><a href=/paper.do?n=1>Download PDF</a>" * (self.opened == 9)
            return self.tabbed(self.opened, said("facts", self.opened) + paper)
        if asked.path == "/notes.do":
            number = int(asked.params["key"]) - 700
            return self.tabbed(number, said("notice", 17) if number == 17 else "None so far")
        if asked.path == "/appeal.do":
            return self.tabbed(LONG_BOOK, said("rest", LONG_BOOK))
        return super().answer(asked)

    def book(self, number, asked):
        self.opened = number
        return self.tabbed(number, f"history of place{number}")

    def tabbed(self, number, text):
        tabs = f"<li><a href=/book/{number}>Summary</a><li><a href=/facts.do>Facts</a>"
        tabs += f"<li><a href=/notes.do?key={700 + number}>Notes</a>"
        tabs += "<li><a href=/appeal.do?key=880>Appeal</a>" * (number == LONG_BOOK)
        main = f"<h1>Case {number}</h1><ul class=tabs>{tabs}</ul><p>{text}"
        return self.framed(f"Case {number}", main)


def test_tabs_that_do_not_name_their_record_are_its_own(crawler):
    with Registry() as site:
        crawler.harvest(source(crawler, site), expect=None)
    expected = {n: ("whole", 1, ["facts"]) for n in site.books}
    expected[9], expected[LONG_BOOK] = ("snippet", 1, ["facts"]), ("whole", 1, ["facts", "rest"])
    expected[17] = ("whole", 1, ["facts", "notice"])
    assert held(crawler) == expected
    assert not any(each.path == "/paper.do" for each in site.asked)
