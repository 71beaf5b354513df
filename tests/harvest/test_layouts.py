"""A site with no class names, whose teasers come only once the visitor has seen some pages."""

from itertools import count
from unittest import mock

import pytest

from crawler.harvest.layouts import keeper
from tests.support.library import Library, coined_words
from tests.support.server import Reply

FOOTER = "Beheerd door de stichting Zandloper te Veen"
OLD_READERS = {"compare_pages": mock.AsyncMock(return_value=False)}


class Shop(Library):
    def __init__(self):
        super().__init__(22)
        self.seen, self.visits, self.has_tips = [], count(), False

    def book(self, number, asked):
        title, text = self.books[number]
        self.seen.append(number)
        teasers = "".join(
            f"<div><a href=/book/{n}>{self.books[n][0]}</a><p>{self.books[n][1][:60]}…</p></div>"
            for n in self.seen[-4:-1]
        )
        tip = " ".join(coined_words(2000)[4 * next(self.visits) :][:4]) * self.has_tips
        return Reply(
            f"<title>Zandloper: {title}</title><div><a href=/>Zandloper</a>"
            f"<p><b>Mand:</b> € 0,00</p></div><div><div>{title}</div><p>{text}</p><div>{tip}</div>"
            f"<dl><dt>Status<dd>open</dl>{f'<h2>Bekeken</h2>{teasers}' * (len(self.seen) > 12)}"
            f"</div><div>{FOOTER}</div>"
        )

    def has_only_clean(self, rows):
        clean = {
            f"{self.origin}/book/{n}": (
                title,
                f"{title}\n{text}\nStatus\nopen",
                '{"status":"open"}',
            )
            for n, (title, text) in self.books.items()
        }
        return len(rows) >= 19 and rows.items() <= clean.items()


@pytest.fixture
def site():
    with Shop() as shop:
        yield shop


def rows(crawler):
    return {
        key: tuple(row)
        for key, *row in crawler.sql("select key, title, text, fields from documents")
    }


def refresh(harvest, site, **settings):
    return harvest(
        site.url,
        new_round=True,
        refresh={"max_revisits": 100, "max_query_sessions": 10},
        **settings,
    )


def test_rows_are_clean_and_a_refresh_that_suspects_itself_finds_only_the_edit(
    harvest, crawler, site
):
    harvest(site.url)
    assert site.has_only_clean(rows(crawler))
    assert crawler.value("select count(*) from earlier_versions") == 0
    site.has_tips = True
    site.stock(site.books | {7: (site.books[7][0], f"{site.books[7][1]} amended")})
    refresh(harvest, site)
    assert site.has_only_clean(rows(crawler))
    assert crawler.sql("select key from earlier_versions") == [(f"{site.origin}/book/7",)]


def test_a_run_that_ends_between_a_new_layout_and_its_corrections_loses_none(
    harvest, crawler, site
):
    with mock.patch.object(keeper.LayoutKeeper, "correct_stored"):
        harvest(site.url)
    assert not site.has_only_clean(rows(crawler))
    harvest(site.url)
    assert site.has_only_clean(rows(crawler))
    assert crawler.value("select count(*) from earlier_versions") == 0


@pytest.mark.parametrize("way", ["reparse", "refresh", "refresh with no responses"])
def test_a_source_of_an_earlier_version_gets_the_better_reading(harvest, crawler, site, way):
    settings = {"keep_responses": False} if "no" in way else {}
    with (
        mock.patch.multiple("crawler.search.fetching.reader.DocumentReader", **OLD_READERS),
        mock.patch("crawler.harvest.state.originals.READERS", 2),
    ):
        harvest(site.url, **settings)
    assert all(FOOTER in text for _, text, _ in rows(crawler).values())
    held = len(rows(crawler))
    if way == "reparse":
        crawler.run("reparse", site.url)
        assert site.has_only_clean(rows(crawler))
    status = refresh(harvest, site, **settings)
    assert site.has_only_clean(rows(crawler)) and status["stop_reason"] != "stalled"
    assert crawler.sql("select count(*), max(version) from earlier_versions") == [(held, 1)]


def test_a_notice_in_the_titles_place_is_no_title(harvest, crawler):
    def book(number, asked):
        (title, text), notice = site.books[number], "<div>Withdrawn</div>" * (number == 12)
        return site.framed("Shelves", f"{notice}<div>{title}</div><p>{text}</p>")

    with Library(12) as site:
        site.book = book
        harvest(site.url)
    assert rows(crawler)[f"{site.origin}/book/12"][0] == site.books[12][0]


def test_reparse_adds_and_removes_a_field_that_repeats_the_title(harvest, crawler, tmp_path):
    file = tmp_path / "site.toml"
    with Library(6) as site:
        site.book = lambda n, asked: site.framed("", "<h1>{}</h1><p>{}</p>".format(*site.books[n]))
        harvest(site.url)
        for fields, filled in (('{ name = "h1" }', 6), ("{}", 0), ('{ head = "h1" }', 6)):
            file.write_text(f'url = "{site.url}"\n[document]\nfields = {fields}')
            assert "6 of 6 documents changed" in crawler.run("reparse", str(file)).stdout
            assert crawler.value("select count(fields) from documents") == filled
        refresh(harvest, site, document={"fields": {"head": "h1"}})
    assert crawler.sql("select round from rounds order by 1") == [(1,), (2,)]
    assert crawler.value("select max(version) from earlier_versions") == 3
