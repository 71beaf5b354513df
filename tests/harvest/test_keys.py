"""Each document is held once, whatever keys the site hands out."""

import secrets
from collections import Counter
from html import escape

import pytest

from crawler.harvest.keys.shared import PageAddress, SharedKeys
from crawler.harvest.state.records import RecordRules
from crawler.query import Query
from crawler.source import Content, Hit, KeyKind
from tests.support.library import Library, generate_books
from tests.support.records import rewrite_records
from tests.support.server import Reply

pytestmark = pytest.mark.slow

BOOKS = 150


@pytest.fixture
def site():
    with Library(BOOKS) as library:
        yield library


def assert_each_held_once(crawler, site, status):
    texts = Counter(text.split("\n")[-1] for (text,) in crawler.sql("SELECT text FROM documents"))
    assert status["stop_reason"] == "diminished", status["stop_detail"]
    assert set(texts) <= {text for _, text in site.books.values()}
    assert len(texts) >= 0.93 * len(site.books) and set(texts.values()) == {1}


def token():
    return secrets.token_hex(12)


RECORDS = {
    "routes": lambda n, q: {"url": f"/#/book/{n}"},
    "sections": lambda n, q: {"url": f"/manual/{n // 4}#part-{n % 4}"},
    "id within a type": lambda n, q: {"id": n // 2, "type": "AB"[n % 2], "score": 1 / len(q)},
    "one id in twenty is shared": lambda n, q: {"id": n - (n % 20 == 0)},
    "id is a token": lambda n, q: {"id": token()},
    "id is a token, beside a link": lambda n, q: {"uuid": token(), "url": f"/book/{n}"},
    "id is the query's": lambda n, q: {"id": f"{sum(q.encode())}-{n}"},
    "token beside the id": lambda n, q: {"id": n, "tracking": token(), "points": len(q) + n % 7},
}


@pytest.mark.parametrize("kind", RECORDS)
def test_each_record_is_one_row_that_keeps_its_key(harvest, crawler, site, kind):
    rewrite_records(
        site, lambda n, title, text, q: RECORDS[kind](n, q) | {"title": title, "text": text}
    )
    harvest(site.api, max_requests=40)
    early = set(crawler.sql("SELECT key, text FROM documents"))
    assert_each_held_once(crawler, site, harvest(site.api))
    harvest(site.api, new_round=True, max_revisits=1000)
    assert early <= set(crawler.sql("SELECT key, text FROM documents"))
    assert crawler.sql("SELECT key FROM changes WHERE change != 'new'") == []
    assert crawler.value("SELECT count(*) - count(DISTINCT text) FROM documents") == 0


@pytest.mark.parametrize("name", [lambda n: {}, lambda n: {"id": token()}], ids=["words", "tokens"])
def test_a_better_reading_changes_no_key(harvest, crawler, site, monkeypatch, name):
    site.stock(dict(list(site.books.items())[:30]))
    rewrite_records(
        site,
        lambda n, title, text, q: (
            name(n) | {"title": title, "text": f"<p>{n}<sup>1</sup> {text}</p>"}
        ),
    )
    with monkeypatch.context() as earlier:
        earlier.setattr("crawler.reading.record_values.clarified", str)
        harvest(site.api)
    keys = set(crawler.sql("SELECT key FROM documents WHERE text NOT LIKE '%^1%'"))
    assert len(keys) > 25
    if not name(1):
        crawler.run("reparse", site.api)
        assert keys == set(crawler.sql("SELECT key FROM documents WHERE text LIKE '%^1%'"))
    harvest(site.api, new_round=True)
    assert keys <= set(crawler.sql("SELECT key FROM documents"))
    assert crawler.value("SELECT count(*) FROM documents") <= 30
    assert crawler.value("SELECT count(*) FROM documents WHERE text LIKE '%^1%'") > 25


@pytest.mark.parametrize("licence", [int, "LIC-2020-{:08}".format])
def test_namesakes_that_differ_in_one_figure_are_all_kept(harvest, crawler, site, licence):
    site.stock({n: site.books[1 + n // 3] for n in range(BOOKS)})
    rewrite_records(
        site, lambda n, title, text, q: {"name": title, "about": text, "permit": licence(7 * n)}
    )
    assert harvest(site.api)["stop_reason"] == "diminished"
    permits = crawler.sql("SELECT fields ->> 'permit' FROM documents")
    assert len(set(permits)) == len(permits) >= 0.95 * BOOKS


def test_true_copies_with_their_own_ids_are_all_kept(harvest, site):
    site.stock(site.books | {n + 1000: book for n, book in site.books.items()})
    assert harvest(site.api)["documents"] >= 0.95 * 2 * BOOKS


def test_a_record_that_is_rewritten_keeps_its_key(harvest, crawler, site):
    before = harvest(site.api)["documents"]
    site.stock(site.books | generate_books(10, seed=5))
    after = harvest(site.api, new_round=True, max_revisits=1000)["documents"]
    assert (
        before <= after <= BOOKS
        and crawler.sql("SELECT key FROM documents WHERE key LIKE '%#%'") == []
    )
    assert crawler.value("SELECT count(*) FROM earlier_versions") >= 5


def test_ids_that_last_only_for_a_visit_store_nothing_twice(harvest, crawler, site):
    visit = token()
    rewrite_records(
        site, lambda n, title, text, q: {"id": f"{visit}{n}", "title": title, "text": text}
    )
    harvest(site.api, max_requests=30)
    visit = token()
    assert_each_held_once(crawler, site, harvest(site.api))


def with_links(site, link, number_of):
    def hit(n):
        title, text = site.books[n]
        return f'<li><a href="{escape(link(n))}">{title}</a> <span>{text[:60]} …</span></li>'

    site.hit = hit
    site.intercept = lambda asked: (
        site.book(number_of(asked), asked) if asked.path.startswith("/view") else None
    )


def test_a_parameter_that_looked_like_noise_names_a_collection(harvest, crawler, site):
    def number_of(asked):
        return int(asked.params["n"]) + 110 * (asked.params["from"] == "old")

    site.cap = 30
    with_links(
        site, lambda n: f"/view?from={'old' if n > 110 else 'new'}&n={(n - 1) % 110 + 1}", number_of
    )
    assert_each_held_once(crawler, site, harvest(site.url))
    harvest(site.url, new_round=True, max_revisits=1000)
    assert crawler.sql("SELECT key FROM changes WHERE change != 'new'") == []


@pytest.mark.parametrize("titles", [BOOKS, 100])
def test_links_that_are_tokens(harvest, crawler, site, titles):
    tokens = {}

    def link(n):
        tokens[made := token()] = n
        return f"/view/{made}"

    site.stock({n: (site.books[1 + n % titles][0], text) for n, (_, text) in site.books.items()})
    with_links(site, link, lambda asked: tokens[asked.path.split("/")[-1]])
    harvest(site.url, max_requests=100)
    assert_each_held_once(crawler, site, harvest(site.url))
    assert len(site.asked_for("/view")) < 1.15 * BOOKS


@pytest.mark.parametrize("link", ["/view/{0}{1}", "/view?id={0}&year={1}"])
def test_pages_that_share_a_canonical_url_and_differ_in_a_figure(harvest, crawler, site, link):
    def page(asked):
        if not asked.path.startswith("/view"):
            return None
        n = int("".join(filter(str.isdigit, asked.target)).ljust(4, "0"))
        title, text = site.books[n]
        head = f'<link rel="canonical" href="{link.format(n // 10, 0).partition("&")[0]}">'
        return site.framed(title, f"<h1>{title}</h1><p>{text}</p><p>Fee: {n}</p>", head=head)

    site.stock({(100 + n) * 10 + year: site.books[n] for n in range(1, 51) for year in (2, 1, 0)})
    with_links(site, lambda n: link.format(*divmod(n, 10)), None)
    site.intercept = page
    status = harvest(site.url)
    assert status["stop_reason"] == "diminished", status["stop_detail"]
    rows = crawler.sql("SELECT url, text FROM documents")
    assert len({text for _, text in rows}) == len(rows) >= 0.95 * BOOKS
    assert all(url.endswith(link.format(*divmod(int(text[-4:]), 10))) for url, text in rows)


def test_records_that_nothing_tells_apart_leave_the_coverage_unknown(harvest, site):
    site.stock({n: (site.books[1 + n // 3][0], text) for n, (_, text) in site.books.items()})
    rewrite_records(site, lambda n, title, text, q: {"title": title, "snippet": f"{q} {text[:20]}"})
    status = harvest(site.api)
    assert (status["stop_reason"], status["coverage"]) == ("stalled", None)
    assert "`id` under [results]" in status["stop_detail"]


def test_one_document_under_several_folders_is_held_once(harvest, crawler, site):
    with_links(
        site,
        lambda n: f"/view{'abc'[(n + len(site.asked)) % 3]}/{n}",
        lambda asked: int(asked.path.split("/")[-1]),
    )
    assert_each_held_once(crawler, site, harvest(site.url))


def test_a_lasting_parameter_beside_tokens_names_the_document(harvest, crawler, site):
    site.stock({n: (f"Minutes {n % 4}", text) for n, (_, text) in site.books.items()})
    with_links(site, lambda n: f"/view?sid={n:020}&c={token()}", lambda a: int(a.params["sid"]))
    assert_each_held_once(crawler, site, harvest(site.url))


def test_an_edit_keeps_the_key_of_an_id_that_types_share(harvest, crawler, site):
    def record(n, title, text, query):
        return {"id": n // 2, "type": "AB"[n % 2], "title": title, "text": text}

    site.stock({n: (site.books[max(1, n - n % 2)][0], text) for n, (_, text) in site.books.items()})
    rewrite_records(site, record)
    harvest(site.api)
    site.stock({n: (title, f"{text} erratum") for n, (title, text) in site.books.items()})
    assert_each_held_once(crawler, site, harvest(site.api, new_round=True, max_revisits=1000))


def test_rows_whose_only_link_is_shared_are_documents_themselves(harvest, crawler, site):
    def row(n):
        title, text = site.books[n]
        return f'<tr><td>{title}</td><td><a href="/town/{n % 5}">Town</a></td><td>{text}</td></tr>'

    def as_table(asked):
        if asked.path != "/find":
            return None
        heading = "<table><tr><th>Name</th><th>Place</th><th>Notes</th></tr>"
        return Reply(site.results(asked).body.replace("<ul>", heading).replace("</ul>", "</table>"))

    site.hit, site.intercept = row, as_table
    assert_each_held_once(crawler, site, harvest(site.url))


def linked(url, title, /, **fields):
    return Hit(url.partition("?")[0], url, title, "", Content.LINKED, fields, KeyKind.LINK)


def test_a_redirect_to_the_only_hit_is_no_other_record():
    keys, listed = SharedKeys(RecordRules()), linked("http://a.test/7?from=2", "Oak", title="Oak")
    assert not keys.notice(PageAddress(Query("oa")), [listed])
    assert not keys.notice(PageAddress(Query("oak")), [linked("http://a.test/7", "", title="")])


@pytest.mark.parametrize(("value", "parts"), [("Oak", []), ("maps", ["?in"])])
def test_a_parameter_that_repeats_the_query_is_no_part_of_a_key(value, parts):
    keys = SharedKeys(rules := RecordRules())
    first = linked(f"http://a.test/7?in={value}", "Oak")
    keys.notice(PageAddress(Query("oak")), [first])
    other = linked("http://a.test/7?in=tree", "A tree")
    (conflict,) = keys.notice(PageAddress(Query("tree")), [other])
    keys.settle(conflict, [first], [other])
    assert rules.key_parts == parts
