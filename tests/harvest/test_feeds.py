"""Atom, RSS and OPDS, read as their specifications mean them."""

import json

import pytest

from crawler.messages import Response
from crawler.reading.listing_formats.feeds import feed_layout, read_feed
from crawler.reading.opensearch import search_url
from tests.support import files
from tests.support.library import Library
from tests.support.listings import xml
from tests.support.server import Reply

BASE = "http://example.org/feed"
GET = "http://opds-spec.org/acquisition"
EPUB = "application/epub+zip"
SPACES = 'xmlns:itunes="urn:i" xmlns:media="urn:m" xmlns:atom="http://www.w3.org/2005/Atom"'
XHTML = '<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">{}</div></content>'


def atom(*entries, head="", base=""):
    listed = "".join(f"<entry>{entry}</entry>" for entry in entries)
    return f'<feed xmlns="http://www.w3.org/2005/Atom" {SPACES} {base}>{head}{listed}</feed>'


def rss(*items, head="", base=""):
    listed = "".join(f"<item>{item}</item>" for item in items)
    return f"<rss {SPACES} {base}><channel>{head}{listed}</channel></rss>"


def read(body):
    response = Response(BASE, 200, {}, body.encode())
    return read_feed(response, feed_layout(response))


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (atom(XHTML.format("<p>one</p><style/><p>t<b>w</b>o<br/>three</p>")), "one\ntwo\nthree"),
        (atom('<title type="html">T</title><content>a &lt;int&gt; b</content>'), "a <int> b"),
        (atom('<content type="text/html">&lt;p&gt;one&lt;/p&gt;</content>'), "one"),
        (atom('<content type="image/png">aGVsbG8=</content><summary>one</summary>'), "one"),
        (atom('<media:content url="a.jpg"/><content>one</content>'), "one"),
        (
            rss('<media:content url="a.jpg">two</media:content><description>one</description>'),
            "one",
        ),
        (rss("<itunes:summary>two</itunes:summary><description>one</description>"), "one"),
        (rss("<title>T</title><itunes:summary>one</itunes:summary>"), "one"),
    ],
)
def test_an_entry_has_the_text_that_its_format_means(body, text):
    assert read(body).entries[0].text == text


def test_an_extension_gives_no_title_and_no_content():
    (entry,) = read(
        rss(
            "<itunes:title>Short</itunes:title><title>Long</title><link>/1</link>"
            "<media:content>Caption</media:content><description>Summary</description>"
        )
    ).entries
    assert (entry.title, entry.whole) == ("Long", False)


@pytest.mark.parametrize(
    ("body", "path"),
    [
        (atom('<link xml:base="b/" href="1"/>', base='xml:base="/a/"'), "/a/b/1"),
        (atom('<link type="application/pdf" href="1.pdf"/><link href="1"/>'), "/1"),
        (atom('<content type="text/html" src="1"/><summary>Short</summary>'), "/1"),
        (atom('<title>T</title><link rel="alternate" type="application/atom+xml" href="1.atom"/>'
              '<link href="1"/>'), "/1"),
        (rss("<guid>http://example.org/1</guid>"), "/1"),
        (rss('<guid isPermaLink="false">http://example.org/1</guid>'), None),
        (rss("<guid>17</guid>"), None),
    ],
)  # fmt: skip
def test_an_entry_leads_to_its_page(body, path):
    (entry,) = read(body).entries
    assert (entry.url, entry.whole) == (path and f"http://example.org{path}", not path)


def test_a_feeds_own_links_follow_its_base():
    head = '<link rel="http://www.iana.org/assignments/relation/next" href="2"/>'
    shelf = '<link type="application/atom+xml" href="maps"/>'
    file = read(atom(shelf, head=head, base='xml:base="/a/"'))
    assert (file.next, *file.children) == ("http://example.org/a/2", "http://example.org/a/maps")


@pytest.mark.parametrize(
    ("links", "path", "whole"),
    [
        (f'<link rel="{GET}" type="application/x-mobipocket-ebook" href="m"/>'
         f'<link rel="{GET}" type="{EPUB}" href="e"/>', "e", True),
        (f'<link rel="{GET}/borrow" type="{EPUB}" href="e.epub"/>', None, False),
        (f'<link rel="{GET}/sample" type="{EPUB}" href="e.epub"/>', None, False),
        (f'<link rel="{GET}" type="text/html" href="e"><indirectAcquisition/></link>', None, False),
        ('<link rel="enclosure" type="application/pdf" href="p"/>', "p", True),
    ],
)  # fmt: skip
def test_only_a_free_and_whole_file_is_asked_for(links, path, whole):
    (entry,) = read(atom(f"<id>1</id><summary>About it</summary>{links}")).entries
    assert [file.url for file in entry.files] == [f"http://example.org/{path}"] * bool(path)
    assert (entry.url, entry.whole) == (None, whole)


def test_a_catalogues_search_may_name_its_profile():
    offer = '<Url type="application/atom+xml;profile=opds-catalog" template="/s?q={searchTerms}"/>'
    body = f'<?xml version="1.0"?><OpenSearchDescription>{offer}</OpenSearchDescription>'
    assert search_url(Response(BASE, 200, {}, body.encode())) == "http://example.org/s?q={query}"


def opds_1(site, numbers, head=""):
    books = (
        f"<id>urn:{n}</id><title>{site.books[n][0]}</title><content>{site.books[n][1]}</content>"
        f'<link rel="{GET}" type="{EPUB}" href="/get/{n}"/>'
        for n in numbers
    )
    return xml(atom(*books, head=head))


def searchable(site, asked):
    if "q" in asked.params:
        return opds_1(site, site.matches(asked.params["q"]))
    if "all" in asked.params:
        return opds_1(site, site.books)
    shelf = '<id>all</id><link type="application/atom+xml" href="?all=1"/>'
    return xml(atom(shelf, head='<link rel="search" href="/list?q={searchTerms}"/>'))


def opds_2(site, asked):
    books = [
        {
            "metadata": {"identifier": f"urn:{n}", "title": {"en": title, "fr": "Autre"}},
            "links": [{"rel": [f"{GET}/open-access"], "type": EPUB, "href": f"/get/{n}"}],
        }
        for n, (title, _) in site.books.items()
    ]
    first = {"groups": [{"publications": books[:7]}], "links": [{"rel": ["next"], "href": "?p=2"}]}
    listed = {"publications": books[7:]} if "p" in asked.params else first
    return Reply(json.dumps({"metadata": {"title": "All"}} | listed), kind="application/opds+json")


@pytest.mark.slow
@pytest.mark.parametrize("catalogue", [searchable, opds_2])
def test_every_book_of_a_catalogue_is_read(harvest, crawler, catalogue):
    def answer(asked):
        if asked.path.startswith("/get/"):
            return Reply(files.epub("Book", f"chapter{asked.path[5:]}"), kind=EPUB)
        return catalogue(site, asked) if asked.path == "/list" else None

    with Library(20) as site:
        site.intercept = answer
        assert harvest(f"{site.url}list")["stop_reason"] == "diminished"
    rows = crawler.sql("SELECT d.key, title, a.text FROM documents d JOIN attachments a USING (id)")
    assert {*rows} == {(f"urn:{n}", title, f"chapter{n}") for n, (title, _) in site.books.items()}


def serve(site, *pages):
    """Serves each as a page of one feed, whose `{}` stands for the link to the next."""

    def answer(asked):
        at = int(asked.params.get("p", 0))
        onward = f'<atom:link rel="prev-archive" href="/list?p={at + 1}"/>' * (at + 1 < len(pages))
        return xml(pages[at].format(onward)) if asked.path == "/list" else None

    site.intercept = answer
    return f"{site.url}list"


def post(name, year, words):
    return (
        f"<id>urn:{name}</id><title>{words}</title><content>{words} at length</content>"
        f"<updated>{year}-01-01T00:00:00Z</updated>"
    )


@pytest.mark.slow
@pytest.mark.parametrize("order", [1, -1])
def test_the_latest_copy_of_an_entry_is_the_document_also_after_a_restart(harvest, crawler, order):
    new, old = [post(1, 2024, "Mended"), post(1, 2020, "Draft")][::order]
    pages = [[new, post(2, 2020, "Early"), post(2, 2021, "Late")], [post(3, 2020, "Other")], [old]]
    with Library(1) as site:
        url = serve(site, *(atom(*entries, head="{}") for entries in pages))
        assert harvest(url, max_requests=4)["stop_reason"] == "budget"
        harvest(url, max_requests=99)
        harvest(url, max_requests=99, new_round=True)
    rows = crawler.sql("SELECT key, title FROM documents ORDER BY key")
    assert rows == [("urn:1", "Mended"), ("urn:2", "Late"), ("urn:3", "Other")]


@pytest.mark.slow
def test_entries_that_only_share_an_id_are_all_kept(harvest):
    entries = [post(1, 2000 + n, f"Notice number{n}") for n in range(12)]
    with Library(1) as site:
        url = serve(site, atom(*entries[:10], head="{}"), atom(*entries[10:], head="{}"))
        assert harvest(url)["documents"] == 12


@pytest.mark.slow
def test_entries_with_no_id_keep_the_keys_that_format_2_gave_them(harvest, crawler):
    worded = "<title>Long</title><itunes:title>Short</itunes:title><description>Text</description>"
    linked = "<title>Linked</title><link>1</link><encoded>Whole</encoded>"
    with Library(1) as site:
        url = serve(site, rss(worded, linked, head="<complete/>", base='xml:base="/book/"'))
        harvest(url)
    assert crawler.sql("SELECT title, key, url FROM documents ORDER BY title") == [
        ("Linked", f"{site.url}1", f"{site.url}book/1"),
        ("Long", "354a65d7a05dbda777fd15fc", None),
    ]


@pytest.mark.slow
def test_files_of_one_line_are_not_taken_for_one_page(harvest):
    def answer(asked):
        if asked.path.startswith("/get/"):
            return Reply(site.books[int(asked.path[5:-4])][0], kind="text/plain")
        items = (f"<title>txt</title><link>/get/{n}.txt</link>" for n in site.books)
        return xml(rss(*items, head="<complete/>")) if asked.path == "/list" else None

    with Library(12) as site:
        site.intercept = answer
        assert harvest(f"{site.url}list")["documents"] == 12


@pytest.mark.slow
@pytest.mark.parametrize(
    ("element", "longer", "fetched"),
    [("summary", range(4, 13), 12), ("content", range(7, 13), 12), ("summary", (), 0)],
)
def test_a_sample_of_all_a_feeds_pages_shows_whether_they_have_more(
    harvest, crawler, element, longer, fetched
):
    def answer(asked):
        if not asked.path.startswith("/post/"):
            return feed(asked)
        n = int(asked.path[6:])
        more = " ".join(f"more{n}x{k}" for k in range(60)) * (n in longer)
        return Reply(f"<title>Post {n}</title><h1>Post {n}</h1><p>{site.books[n][1]} {more}")

    with Library(12) as site:
        posts = [
            f'<id>urn:{n}</id><title>Post {n}</title><link href="/post/{n}"/>'
            f"<{element}>{text}</{element}>"
            for n, (_, text) in site.books.items()
        ]
        url = serve(site, atom(*posts[:3], head="{}"), atom(*posts[3:], head="{}"))
        feed, site.intercept = site.intercept, answer
        status = harvest(url)
    assert status["documents"] == 12
    assert len({asked.path for asked in site.asked_for("/post")}) == (fetched or 8)
    if not longer:
        crawler.run("reparse", status["name"])
    rows = crawler.sql("SELECT content, text LIKE '%x59%' FROM documents")
    assert sorted(rows) == [("whole", 0)] * (12 - len(longer)) + [("whole", 1)] * len(longer)


@pytest.mark.parametrize(("end", "whole"), [("[…] Read on", False), ("… and so it ends.", True)])
def test_content_that_breaks_off_before_a_link_is_not_whole(end, whole):
    (entry,) = read(atom(f'<link href="1"/><content>It begins {end}</content>')).entries
    assert entry.whole == whole


@pytest.mark.slow
@pytest.mark.parametrize(("total", "stop"), [(3, "diminished"), (9, "stalled")])
def test_a_partial_entry_is_read_from_its_full_entry_with_all_its_volumes(
    harvest, crawler, total, stop
):
    def answer(asked):
        if asked.path.startswith("/get/"):
            return Reply(files.epub("Book", f"chapter{asked.path[5:]}"), kind=EPUB)
        if asked.path.startswith("/entry/"):
            n = asked.path[7:]
            volumes = "".join(f'<link rel="{GET}" type="{EPUB}" href="/get/{n}{v}"/>' for v in "ab")
            return xml(f'<entry xmlns="http://www.w3.org/2005/Atom">{partial(n)}{volumes}</entry>')
        head = f"<totalResults>{total}</totalResults>"
        return xml(atom(*map(partial, "123"), head=head)) if asked.path == "/list" else None

    def partial(n):
        kind = "application/atom+xml;type=entry;profile=opds-catalog"
        return f'<id>urn:{n}</id><title>Book {n}</title><link type="{kind}" href="/entry/{n}"/>'

    with Library(1) as site:
        site.intercept = answer
        assert harvest(f"{site.url}list")["stop_reason"] == stop
    rows = crawler.sql("SELECT d.key, a.text FROM documents d JOIN attachments a USING (id)")
    assert sorted(rows) == [(f"urn:{n}", f"chapter{n}{v}") for n in "123" for v in "ab"]


@pytest.mark.parametrize(("relation", "count"), [("download", 1), ("acquisition", 1), ("buy", 0)])
def test_opds_2_may_have_short_relations_and_html(relation, count):
    about = {"identifier": "urn:1", "title": "T", "description": "<p>About it</p>"}
    book = {"metadata": about, "links": [{"rel": relation, "type": EPUB, "href": "e"}]}
    (entry,) = read(json.dumps({"metadata": {}, "publications": [book]})).entries
    assert (entry.text, len(entry.files), entry.whole) == ("About it", count, bool(count))
