import json
from datetime import date, timedelta
from itertools import chain, repeat

import pytest

from crawler.browser.chromium import find_program
from crawler.search.discovery.numbers import series_among
from tests.support import portals
from tests.support.server import Reply, Server

pytestmark = pytest.mark.slow

YEAR = date.today().year % 100


def ending(crawler):
    status = crawler.status()
    return status["stop_reason"], status["documents"]


def omission(crawler, kind):
    return crawler.sql(f"select effect, example from omissions where kind = '{kind}'")[0]


def probed(crawler, target):
    return json.loads(crawler.run("probe", target, "--rate", 0, "--quick", "--json").stdout)


@pytest.mark.parametrize("kind", [portals.Surnames, portals.SurnamesFirst])
def test_a_required_second_box_is_found_and_the_first_splits_a_common_surname(crawler, kind):
    with Server(kind(70)) as server:
        report = probed(crawler, server.origin)
        crawler.harvest(crawler.source_file(report["source_file"]))
    assert report["findings"]["demands"] == ["`suku` must be filled in"]
    assert ending(crawler) == ("diminished", 70)


def test_windows_are_as_wide_as_is_taken_and_reach_past_empty_months(crawler):
    site = portals.Months(60)
    for row in site.rows[40:]:
        row["day"] -= timedelta(300)
    site.earliest = site.rows[-1]["day"] - timedelta(1)
    with Server(site) as server:
        assert "takes 31 days at a time" in probed(crawler, server.origin)["findings"]["demands"][0]
        crawler.harvest(server.origin, "--max-requests", 60, expect=None)
        crawler.harvest(server.origin, "--max-requests", 200)
    assert ending(crawler) == ("diminished", 60)
    effect, example = omission(crawler, "untried window")
    assert effect == "untried" and f"from {site.earliest} to" in example
    repeated = "select 1 from query_sessions where purpose = 'harvest' group by filters, page"
    assert crawler.sql(f"{repeated} having count(*) > 1") == []


def test_a_notice_in_place_of_old_windows_withholds_the_claim_until_it_is_gone(crawler):
    site = portals.Months(40)
    site.earliest, site.notice = site.rows[29]["day"], "Arkisto ei vastaa."
    with Server(site) as server:
        crawler.harvest(server.origin, expect=3)
        assert ending(crawler) == ("stalled", 30) and crawler.status()["coverage"] is None
        site.earliest = portals.Months.earliest
        crawler.harvest(server.origin, "--refresh")
    assert ending(crawler) == ("diminished", 40)


class MonthsOrLatest(portals.Months):
    controls = f'Nimi <input name="nimi"> {portals.Months.controls}'

    def select(self, sent):
        found = super().select(sent) if {"alku", "loppu"} & sent.keys() else self.rows[:13]
        typed = sent.get("nimi", "").lower()
        return (
            found if isinstance(found, str) else [r for r in found if typed in self.name(r).lower()]
        )


def test_blank_dates_that_mean_lately_do_not_pass_for_the_whole(crawler):
    with Server(MonthsOrLatest(40)) as server:
        crawler.harvest(server.origin, "--seed-word", "salo")
    assert ending(crawler) == ("diminished", 40)


@pytest.mark.parametrize(("widest", "held"), [("", 30), ("widest = 31", 31)])
def test_a_declared_range_goes_by_windows_and_by_all_of_them_if_it_says_how_wide(
    crawler, widest, held
):
    site = portals.Months(31)
    site.rows[-1]["day"] -= timedelta(1000)
    with Server(site) as server:
        declared = f"""url = "{server.origin}"
            [[ranges]]
            name = "day"
            low = {date.today() - timedelta(1500)}
            high = {date.today()}
            date_format = "%d.%m.%Y"
            parameters = {{ alku = "{{low}}", loppu = "{{high}}" }}
            {widest}"""
        crawler.harvest(crawler.source_file(declared))
    assert crawler.status()["documents"] >= held
    assert crawler.value("select count(*) from omissions") == (0 if widest else 1)


def test_numbers_are_counted_over_gaps_and_years_and_a_refresh_finds_the_next(crawler):
    numbers = [f"K {n}/{YEAR - back}" for back in (0, 2) for n in (1, 2, 4, 9, 10, 25, 26)]
    site = portals.Cases(numbers)
    with Server(site) as server:
        crawler.harvest(server.origin)
        assert ending(crawler) == ("diminished", 14)
        assert f"from K 1/{YEAR - 2} to K 26/{YEAR}" in omission(crawler, "untried number")[1]
        site.cases[f"K 27/{YEAR}"] = site.rows[0] | {"ref": "R-1"}
        crawler.harvest(server.origin, "--refresh")
        assert {asked.path for asked in server.asked} <= {"/", "/search", "/robots.txt"}
        fields = f'url = "{server.origin}"\n[document]\nfields = {{ ref = ".ref" }}'
        crawler.run("reparse", crawler.source_file(fields), "--name", crawler.status()["name"])
    stored = dict(crawler.sql("select key, fields from documents"))
    assert stored.keys() == site.cases.keys()
    assert "R-1003" in str(stored[f"K 9/{YEAR}"])


def test_numbers_that_get_no_answer_count_against_the_coverage(crawler):
    site = portals.Cases([f"K {n}" for n in range(1, 21)])
    site.controls, site.sealed = '<input name="asia">', ("K 15", "K 16", "K 17", "K 18")
    with Server(site) as server:
        declared = f'url = "{server.origin}"\n[[numbers]]\npattern = "K {{n}}"'
        crawler.harvest(crawler.source_file(declared), expect=3)
    assert ending(crawler) == ("stalled", 16)
    assert crawler.status()["coverage"] == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("old", "words", "reason"),
    [("/20", "Arkisto ei vastaa.", "stalled"), ("/", "Aineisto alkaa 2021.", "diminished")],
)
def test_a_year_that_gets_only_a_notice_withholds_the_claim_unless_it_names_the_first_year(
    crawler, old, words, reason
):
    class Site(portals.Cases):
        def search(self, sent):
            is_old = old in sent["asia"] and not 21 <= int(sent["asia"][-2:]) <= YEAR
            return self.form(sent, words) if is_old else super().search(sent)

    with Server(Site([f"K {n}/21" for n in range(1, 7)])) as server:
        crawler.harvest(server.origin, expect=None)
    assert ending(crawler) == (reason, 6)


def test_a_lone_example_leads_on_and_a_year_is_sought_near_the_next_ones_counters(crawler):
    numbers = [f"K 7/{YEAR - 3}", *(f"K {n}/{YEAR}" for n in range(1, 7))]
    site = portals.Cases([*numbers, *(f"K {n}/{YEAR - 1}" for n in range(70, 78))])
    with Server(site) as server:
        declared = f'url = "{server.origin}"\n[[numbers]]\nexample = "{numbers[0]}"'
        crawler.harvest(crawler.source_file(declared))
    assert ending(crawler) == ("diminished", 15)


def test_numbers_that_lie_far_apart_are_never_called_done(crawler):
    site = portals.Cases([f"K {n}" for n in (4000, 4001, 5730, 8112, 9555)])
    site.controls = '<input name="asia">'
    with Server(site) as server:
        crawler.harvest(server.origin, "--seed-word", "K 4000", expect=3)
    assert ending(crawler) == ("stalled", 2)
    assert omission(crawler, "untried number")[0] == "gap"


@pytest.mark.parametrize(
    ("text", "patterns"),
    [
        ("Case number (for example 2021-CV-000123)", ["{yyyy}-CV-{nnnnnn}"]),
        ("z. B. 2 O 123/21 oder HRB 12345.", ["2 O {nnn}/{yy}", "HRB {nnnnn}", "{nnnnn}"]),
        ("Например, А40-12345/2021", ["А40-{nnnnn}/{yyyy}"]),
        ("e.g. 21/00123/FUL", ["{yy}/{nnnnn}/FUL"]),
        ("Format: YYYY-NNNN", ["{yyyy}-{nnnn}"]),
        ("例：2021000123", ["{yyyy}{nnnnnn}"]),
        ("Since 2019, open 09:30, updated 31.12.2021", []),
    ],
)
def test_an_example_gives_its_pattern(text, patterns):
    assert [series.pattern for series in series_among([text])] == patterns


@pytest.mark.parametrize("kind", [portals.TownsByPostback, portals.TownsByScript])
def test_a_select_that_depends_on_another_is_gone_through(crawler, kind):
    if kind.script and not find_program(True):
        pytest.skip("Chromium is not installed")
    with Server(kind(49)) as server:
        crawler.harvest(server.origin)
    assert ending(crawler) == ("diminished", 49)
    assert len(server.asked) < 100


def test_options_that_failed_to_come_are_read_on_the_next_run(crawler):
    class Site(portals.TownsByPostback):
        down = "north"

        def search(self, sent):
            return Reply("", 500) if sent.get("area") == self.down else super().search(sent)

    with Server(site := Site(49)) as server:
        assert "Run the harvest again" in crawler.harvest(server.origin, expect=3).stdout
        site.down = "nowhere"
        crawler.harvest(server.origin)
    assert ending(crawler) == ("diminished", 49)


class TownsListedWhole(portals.TownsByPostback):
    limit = 100


@pytest.mark.parametrize("sizes", [(10, 4, 12, 3, 5, 6, 7), (7, 7, 7, 3, 4, 5, 6)])
def test_lists_that_their_totals_bear_out_are_no_overflows(crawler, sizes):
    site, towns = TownsListedWhole(sum(sizes)), chain(*portals.TOWNS.values())
    for row, town in zip(site.rows, chain(*map(repeat, towns, sizes)), strict=True):
        row["town"] = town
    with Server(site) as server:
        crawler.harvest(server.origin)
    assert ending(crawler) == ("diminished", sum(sizes))


def test_giving_up_quotes_the_site_and_prints_lines_that_go_on(crawler):
    with Server(portals.Towns(49)) as server:
        said = crawler.harvest(server.origin, expect=1).stderr
        assert 'The site answers: "Valitse alue ja kunta."' in said
        lines = said[said.index("url = ") : said.index("values_for = ")]
        values = ", ".join(f"{area} = {json.dumps(own)}" for area, own in portals.TOWNS.items())
        crawler.harvest(crawler.source_file(f"{lines}values_for = {{ {values} }}"), "--name", "own")
    assert crawler.status("own")["documents"] == 49
