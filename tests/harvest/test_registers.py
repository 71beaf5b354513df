import pytest

from tests.support.register import TOWNS, Firms, entries
from tests.support.server import Server

pytestmark = pytest.mark.slow

OPTIONS = "".join(f"<option>{town}</option>" for town in TOWNS)


def test_a_register_resumes_and_a_refresh_sees_an_edit(crawler):
    site = Firms()
    with Server(site) as server:
        crawler.harvest(server.origin, "--max-requests", 45, expect=None)
        crawler.harvest(server.origin, "--max-requests", 2000)
        status = crawler.status()
        assert status["stop_reason"] == "diminished"
        assert status["coverage_low"] <= status["documents"] / len(site.rows)
        repeated = "select 1 from query_sessions where purpose = 'harvest' group by query, page"
        assert crawler.sql(f"{repeated} having count(*) > 1") == []
        site.rows[0]["size"] = 123456789
        crawler.harvest(server.origin, "--refresh")
    assert crawler.value("select count(*) from documents") <= len(site.rows)
    assert "123456789" in crawler.value("select text from documents where key = 'F1000'")


def test_a_select_with_no_option_for_all_is_gone_through(crawler):
    site = Firms(f'<select name="town">{OPTIONS}</select>', entries(123), shortest=0)
    with Server(site) as server:
        crawler.harvest(server.origin)
    assert (crawler.status()["stop_reason"], crawler.status()["documents"]) == ("complete", 123)


class FirmsByTown(Firms):
    def results(self, sent):
        return super().results(sent) if sent.get("town") else "<p>Choose a town.</p>"


def test_a_select_that_must_be_set_is_never_called_complete(crawler):
    site = FirmsByTown(f'<select name="town">{OPTIONS}</select>', entries(123), shortest=0)
    with Server(site) as server:
        crawler.harvest(server.origin)
    assert (crawler.status()["stop_reason"], crawler.status()["documents"]) == ("diminished", 123)
    assert crawler.value("select effect from omissions where kind = 'unsearchable'") == "untried"


def test_a_source_file_declares_a_box_that_takes_one_year(crawler):
    site = Firms(Firms.controls + '<input name="year">', shortest=0, limit=40)
    with Server(site) as server:
        boxes = '[[boxes]]\nname = "year"\nlow = 2000\nhigh = 2015'
        crawler.harvest(crawler.source_file(f'url = "{server.origin}"\n{boxes}'))
    assert (crawler.status()["stop_reason"], crawler.status()["documents"]) == ("complete", 203)
    assert crawler.value("select count(*) from query_sessions") < 60
