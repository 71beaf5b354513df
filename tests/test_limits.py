from math import inf

import pytest

from crawler import limits


@pytest.mark.parametrize(
    ("test", "passing", "failing"),
    [
        (limits.may_be_a_limit, [5, 25, 1005], [24, 101]),
        (lambda count: limits.may_be_a_limit(count, 12), [24, 25], [26]),
        (limits.may_be_a_page_size, [12, 25, 250], [13, 252, 300]),
        (limits.may_be_rounded, [10, 930], [25, 931]),
        (limits.is_likely_a_limit, [50, 1050], [40, 1010]),
        (limits.is_a_usual_limit, [100, 250, 900, 1000, 2500, 7000], [0, 50, 350, 1100, 3500]),
    ],
)
def test_round_numbers(test, passing, failing):
    assert list(filter(test, passing + failing)) == passing


@pytest.mark.parametrize(
    ("shown", "matches", "cut_at", "whole", "whole_with_repeats"),
    [
        (37, None, inf, True, True),
        (100, None, 100, False, False),
        (98, None, 100, True, False),
        (100, 100, 100, True, True),
        (49, 50, 100, False, True),
        (40, 50, 100, False, False),
        (99, 100, 100, False, False),
    ],
)
def test_whether_a_list_is_whole(shown, matches, cut_at, whole, whole_with_repeats):
    assert limits.is_whole(shown, matches, cut_at) is whole
    assert limits.is_whole(shown, matches, cut_at, repeats_rows=True) is whole_with_repeats
