"""Rows among the hits that have no link are counted, and other rows are not."""

import re

import pytest

from tests.support.library import Library
from tests.support.server import Reply

pytestmark = pytest.mark.slow


class Uncounted(Library):
    def results(self, asked):
        page = super().results(asked).body
        return Reply(re.sub(r"<p>\d+ results</p>", "", page))


def test_hits_with_no_link_count_against_the_coverage_also_after_a_restart(harvest):
    with Uncounted(80) as site:
        hit = site.hit
        site.hit = lambda n: hit(n) if n % 5 else re.sub("</?a.*?>", "", hit(n))
        for _ in range(2):
            status = harvest(site.url)
            counts = {each["kind"]: each["count"] for each in status["omissions"]}
            assert status["stop_reason"] == "stalled" and 13 <= counts["unlinked row"] <= 16
            assert status["coverage"] == pytest.approx(status["documents"] / 80, abs=0.04)


def test_headings_and_notices_among_the_hits_are_no_omission(harvest):
    with Uncounted(80) as site:
        hit, notice = site.hit, "<li>Visit our reading room, which is open for {} hours a week</li>"
        site.hit = lambda n: (
            hit(n)
            + f"<li>Shelf {'ABCDE'[n % 5]}</li>" * (n % 7 == 0)
            + notice.format(n) * (n % 9 == 0)
        )
        status = harvest(site.url)
    assert status["stop_reason"] == "diminished"
    assert {each["kind"] for each in status["omissions"]} <= {"unread ends"}  # it has no totals
