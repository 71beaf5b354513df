"""A small collection with known matches, parts for sites that serve it, and a way to read them."""

import json
import random
from dataclasses import dataclass
from html import escape
from urllib.parse import parse_qsl, urlencode, urlsplit

from crawler.kinds import open_source
from crawler.query import Ending, Query
from tests.support.server import Reply

COMMON = "time some other only over after work years water river harbour ledger otter"


@dataclass(frozen=True)
class Item:
    id: int
    title: str
    text: str


def collection(words=COMMON, size=240, gap=" ", glue="the of and"):
    """Each word is in about half of the items. Only item 7 is about a narwhal."""
    chance, words = random.Random(3), words.split()
    return [
        Item(
            number,
            f"Folio {number * 7 % 1000}",
            gap.join([*chance.sample(words, len(words) // 2), glue, *["narwhal"] * (number == 7)]),
        )
        for number in range(1, size + 1)
    ]


ITEMS = collection()


def matching(word, items=ITEMS):
    return [item for item in items if word and word in item.text]


def ids(word, items=ITEMS):
    return [item.id for item in matching(word, items)]


def sent(asked, charset="utf-8"):
    """The parameters of a GET or of a posted form."""
    encoded = asked.body.decode() if asked.method == "POST" else urlsplit(asked.target).query
    return dict(parse_qsl(encoded, keep_blank_values=True, encoding=charset))


def link(path, **values):
    return escape(f"{path}?{urlencode(values)}")


def as_json(data, status=200, **headers):
    return Reply(json.dumps(data), status, headers, "application/json")


def redirect(url, **headers):
    return Reply(status=302, headers={"Location": url, **headers})


FORM = '<form action="/find"><input type="search" name="words"><button>Find</button></form>'


def framed(main, form=FORM, head="", language="en"):
    menu = "".join(f'<li><a href="/info/{n}">Menu entry {n}</a></li>' for n in range(12))
    return (
        f'<!doctype html><html lang="{language}"><head><title>Port archive</title>{head}</head>'
        f'<body><div id="top"><ul>{menu}</ul>{form}</div><div id="middle">{main}</div>'
    )


def cards(items, href=lambda item: f"/folio/{item.id}"):
    shown = (
        f'<div class="card"><h4><a href="{href(item)}">{item.title}</a></h4>'
        f"<span>{item.text[:40]}...</span></div>"
        for item in items
    )
    return f'<section class="deck">{"".join(shown)}</section>'


def folio(item, head=""):
    return framed(f"<article><h1>{item.title}</h1><p>{item.text}</p></article>", head=head)


class Archive:
    """An ordinary HTML site. A test overrides the part that it is about."""

    items, size, form, language = ITEMS, 10, FORM, "en"

    def __call__(self, asked):
        if asked.path.startswith("/find"):
            return self.search(asked)
        if asked.path.startswith("/folio/"):
            return self.document(asked, self.items[int(asked.path.split("/")[2].split(";")[0]) - 1])
        return self.page("<h1>Port archive</h1>") if asked.path == "/" else None

    def page(self, main, status=200):
        return Reply(framed(main, self.form, language=self.language), status)

    def document(self, asked, item):
        return Reply(folio(item))

    def search(self, asked):
        values = sent(asked)
        return self.results(values.get("words", ""), int(values.get("leaf", 1)))

    def results(self, word, number):
        found = matching(word, self.items)
        shown = found[(number - 1) * self.size : number * self.size]
        if not shown:
            return self.nothing(word)
        pager = self.pager(word, number) if number * self.size < len(found) else ""
        return self.page(self.total(len(found)) + self.hits(shown, word) + pager)

    def nothing(self, word):
        return self.page(f"<p>Sorry, nothing matched {escape(word)}.</p>")

    def total(self, count):
        return f"<p>{count} results</p>"

    def hits(self, items, word):
        return cards(items)

    def pager(self, word, number):
        return f'<a href="{link("/find", words=word, leaf=number + 1)}">Next</a>'


def number_of(hit):
    """The id of the item that a hit stands for."""
    return next(item.id for item in ITEMS if item.title == hit.title)


class Visit:
    """A SearchSource that is called without `await`."""

    def __init__(self, portal, settings, web, saved):
        self._portal, self._settings, self._web = portal, settings, web
        self.search = portal.call(open_source, settings, web, saved)

    def saved(self):
        return json.loads(json.dumps(self.search.saved()))

    def page(self, query, number=1, cursor=None):
        query = query if isinstance(query, Query) else Query(query)
        return self._portal.call(self.search.page, query, number, cursor)

    def pages(self, query):
        read = [self.page(query)]
        while read[-1].ending is Ending.MORE:
            assert len(read) < 60, "the paging does not end"
            read.append(self.page(query, len(read) + 1, read[-1].cursor))
        return read

    def hits(self, query):
        return [hit for page in self.pages(query) for hit in page.hits]

    def ids(self, query):
        return list(map(number_of, self.hits(query)))

    def document(self, url, *validators):
        return self._portal.call(self.search.fetch_document, url, *validators)
