"""A row is `whole` only if it holds its document, and changes only when that does."""

import random

import pytest

from crawler.harvest.health.cut_texts import CutTexts
from crawler.harvest.state.records import Version
from tests.support.library import Library, generate_books
from tests.support.records import rewrite_records
from tests.support.server import Reply

pytestmark = pytest.mark.slow

BOOKS = 200
NEWS = list(generate_books(100, seed=8).values())
OFFER = "<p>Wer mehr will, wird Mitglied.</p>"


@pytest.fixture
def site():
    with Library(generate_books(BOOKS, words=80)) as library:
        yield library


def with_pages(site, page):
    """`page` takes a book's id, title and text, and gives its markup, or None for the usual."""

    def answer(asked):
        if not asked.path.startswith("/book/"):
            return None
        title, text = site.books[number := int(asked.path.split("/")[-1])]
        main = page(number, title, text) or f"<h1>{title}</h1><p>{text}</p>"
        return site.framed(main.partition("</h1>")[0].removeprefix("<h1>"), main)

    site.intercept = answer


def hollow_rows(crawler, site):
    rows = crawler.sql("SELECT key, text FROM documents WHERE content = 'whole'")
    return [key for key, text in rows if site.books[int(key.split("/")[-1])][1] not in text]


def headlines():
    return "; ".join(title.replace("a", "ah") for title, _ in random.sample(NEWS, 6))


WALLS = {
    "changing headlines": lambda title, text: f"<h1>Enough</h1><p>See: {headlines()}</p>",
    "the same under its title": lambda title, text: f"<h1>{title}</h1><p>{headlines()}</p>",
    "opening and offer": lambda title, text: f"<h1>{title}</h1><p>{text[:110]}</p>{OFFER}",
    "opening alone": lambda title, text: f"<h1>{title}</h1><p>{text[:110]}</p>",
    "a fifth and offer": lambda t, text: f"<h1>{t}</h1><p>{text[: len(text) // 5]}</p>{OFFER}",
}


@pytest.mark.parametrize("kind", WALLS)
def test_a_wall_blocks_and_the_rest_is_fetched_once_it_is_gone(harvest, crawler, site, kind):
    served = {}

    def metered(n, title, text):
        return WALLS[kind](title, text) if served.setdefault(n, len(served)) >= 50 else None

    with_pages(site, metered)
    status = harvest(site.url)
    assert status["stop_reason"] == "blocked" and (status["coverage"] or 0) < 0.32
    assert len(hollow_rows(crawler, site)) <= 2
    site.intercept = lambda asked: None
    status = harvest(site.url)
    assert status["stop_reason"] == "diminished", status["stop_detail"]
    assert crawler.value("SELECT count(*) FROM documents WHERE content = 'whole'") >= 0.93 * BOOKS


def test_teasers_among_whole_pages_lower_the_coverage(harvest, crawler, site):
    with_pages(site, lambda n, t, text: n % 3 == 0 and WALLS["opening and offer"](t, text))
    status = harvest(site.url)
    assert status["stop_reason"] == "stalled" and "[sign_in]" in status["stop_detail"]
    assert status["coverage"] == pytest.approx(2 / 3, abs=0.05) and not hollow_rows(crawler, site)


@pytest.mark.parametrize("kind", ["opening alone", "a fifth and offer"])
def test_teasers_from_the_first_page_on_are_not_whole(harvest, crawler, site, kind):
    with_pages(site, lambda n, title, text: WALLS[kind](title, text))
    status = harvest(site.url)
    assert status["stop_reason"] in ("blocked", "stalled") and (status["coverage"] or 0) < 0.05
    assert not hollow_rows(crawler, site)


def test_a_footer_and_an_offer_on_whole_pages_make_no_teasers(harvest, crawler, site):
    offer = "<p>Subscribe to read the full magazine.</p>"
    with_pages(
        site, lambda n, title, text: f"<h1>{title}</h1><p>{text}</p>{offer * (n % 2)}{OFFER}"
    )
    assert harvest(site.url)["stop_reason"] == "diminished"
    assert crawler.sql("SELECT DISTINCT content FROM documents") == [("whole",)]


CUTS = {
    "characters": lambda text: text[:150],
    "words": lambda text: " ".join(text.split()[:20]),
    "at a word": lambda text: text[:150].rpartition(" ")[0],
    "only the long": lambda text: text[:900],
    "a share": lambda text: text[: len(text) // 8],
}


@pytest.mark.parametrize("has_link", [True, False])
@pytest.mark.parametrize("cut", CUTS)
def test_a_cut_record_is_fetched_or_else_a_snippet(harvest, crawler, site, cut, has_link):
    def record(n, title, text, query):
        link = {"url": f"/book/{n}"} if has_link else {}
        return {"id": n, "title": title, "content": CUTS[cut](text)} | link

    rewrite_records(site, record)
    harvest(site.api)
    whole = crawler.value("SELECT count(*) FROM documents WHERE content = 'whole'")
    assert not hollow_rows(crawler, site) and whole >= 0.92 * BOOKS * has_link


def test_a_refresh_keeps_a_whole_text_from_a_teaser_and_takes_a_true_cut(harvest, crawler, site):
    harvest(site.url)
    first, *others = [
        int(key.split("/")[-1]) for (key,) in crawler.sql("SELECT key FROM documents")
    ]
    title, text = site.books[first]
    site.stock(site.books | {first: (title, " ".join(text.split()[:10]))})
    with_pages(site, lambda n, t, text: n in others[:4] and WALLS["opening alone"](t, text))
    harvest(site.url, new_round=True, max_revisits=1000)
    assert crawler.sql("SELECT key FROM earlier_versions") == [(f"{site.url}book/{first}",)]


def test_the_clock_and_counters_change_no_page(harvest, crawler, site):
    minutes, fees = 5, {}

    def page(n, title, text):
        passing = f"Opened {minutes} minutes ago. {len(site.asked):,} views. Vor {minutes} Tagen."
        return f"<h1>{title}</h1><p>{passing}</p><p>{text}</p><p>It costs {fees.get(n, 3)}.</p>"

    with_pages(site, page)
    harvest(site.url)
    key = crawler.value("SELECT key FROM documents")
    minutes, fees = 47, {int(key.split("/")[-1]): 4}
    harvest(site.url, new_round=True, max_revisits=1000)
    assert crawler.sql("SELECT key FROM earlier_versions") == [(key,)]


def test_a_field_is_ignored_for_varying_with_the_query_and_not_for_its_name(harvest, crawler, site):
    ranks = {}

    def record(n, title, text, query):
        extra = {"rank": ranks.get(n, "Sergeant"), "weight": 1 / sum(query.encode())}
        return {"id": n, "title": title, "text": text} | extra

    rewrite_records(site, record)
    harvest(site.api)
    keys = crawler.sql("SELECT key FROM documents LIMIT 20")
    ranks.update({int(key): "Captain" for (key,) in keys})
    harvest(site.api, new_round=True, max_revisits=1000)
    assert sorted(crawler.sql("SELECT key FROM earlier_versions")) == sorted(keys)


def test_a_maintenance_page_is_not_the_answer_to_a_query_of_several_words(harvest, crawler, site):
    lost = []

    def outage(asked):
        if " " in asked.params.get("q", "") and len(lost) < 3 and asked.target not in lost:
            lost.append(asked.target)
            return Reply("<h1>Back soon</h1><p>We are upgrading our systems.</p>")
        return None

    site.intercept = outage
    harvest(site.api)
    assert lost and all([a.target for a in site.searches].count(target) > 1 for target in lost)
    assert crawler.sql("SELECT query FROM query_sessions WHERE outcome = 'rejected'") == []


def test_a_known_query_that_meets_a_maintenance_page_is_sent_again(harvest, crawler, site):
    several_words = []

    def outage(asked):
        if " " in asked.params.get("q", "") and asked.params.get("page", "1") == "1":
            several_words.append(asked.target)
            if len(several_words) in (4, 5):  # a seed word, and the known query after it
                return Reply("<h1>Back soon</h1><p>We are upgrading our systems.</p>")
        return None

    site.intercept = outage
    pairs = [" ".join(text.split()[:2]) for _, text in list(site.books.values())[:6]]
    harvest(site.api, seed_words=pairs)
    canaries = "SELECT query, outcome FROM query_sessions WHERE purpose = 'canary' ORDER BY number"
    (first, outcome), (second, _) = [row for row in crawler.sql(canaries) if " " in row[0]][:2]
    assert (outcome, second) == ("trouble", first)


def test_an_article_in_several_pages_is_one_whole_document(harvest, crawler, site):
    def page(asked):
        if not asked.path.startswith("/book/"):
            return None
        number, part = int(asked.path.split("/")[-1]), int(asked.params.get("page", 1))
        title, text = site.books[number]
        link = f"/book/{number}?page={part + 1}" if part < 3 else f"/book/{number + 1}"
        third = " ".join(text.split()[part - 1 :: 3])
        return site.framed(
            title, f"<h1>{title}</h1><p>{third}</p>", head=f'<link rel=next href="{link}">'
        )

    site.intercept = page
    harvest(site.url, max_documents=20)
    rows = crawler.sql("SELECT key, text FROM documents")
    assert len(rows) == 20 and all(
        sorted(text.split()) == sorted(" ".join(site.books[int(key.split("/")[-1])]).split())
        for key, text in rows
    )


@pytest.mark.slow
def test_short_pages_are_not_taken_for_block_pages_by_their_hits_labels(harvest, site):
    site.stock({n: (t, text if n < 150 else text[:13]) for n, (t, text) in site.books.items()})
    labels = "12 bytes (3 words), last edited in December"
    site.hit = lambda n: (
        f'<li><a href="/book/{n}">{site.books[n][0]}</a> {site.books[n][1][:150]} … {labels}</li>'
    )
    status = harvest(site.url)
    assert (status["stop_reason"], status["failed_documents"]) == ("diminished", 0)


@pytest.mark.parametrize(("are_corrected", "signs"), [(True, 0), (False, 1)])
def test_texts_of_one_length_are_not_cut_if_shorter_ones_lack_words_as_often(are_corrected, signs):
    texts = CutTexts([])
    for n in range(60):
        is_long = n % 3 == 0
        text = " ".join([f"opening{n}", *["word"] * (200 if is_long else 20 + n)])
        lacks = n % 10 < 2 and n > 0 and (are_corrected or is_long)
        texts.notice(Version("Title", text, None), f"other{n}" if lacks else f"opening{n}")
    assert len(texts.signs) == signs
