"""Which numbers may be a site's own limit, and whether a list that has ended is whole.

People choose round numbers, but a true count can be round too. So how round a number must be
depends on what the doubt costs: a broad test where another query will do, and a narrow one where
the doubt withholds a claim.
"""

LARGEST_USUAL_PAGE = 250  # records, that an API gives unasked
NEARLY = 0.96  # of a list's length: rows that are listed twice make it look so much shorter


def may_be_a_limit(count: int, page_size: int = 0) -> bool:
    """Whether a list could have been cut off at this length. One length in five could."""
    return count % 5 == 0 or (page_size > 0 and count % page_size == 0)


def may_be_a_page_size(count: int) -> bool:
    """Whether so many records could be one page. Grids have 12, 24 or 48."""
    return count <= LARGEST_USUAL_PAGE and (may_be_a_limit(count) or count % 4 == 0)


def may_be_rounded(total: int) -> bool:
    """Whether a total needs other evidence before it is taken as exact. One in ten does."""
    return total % 10 == 0


def is_likely_a_limit(count: int) -> bool:
    """Whether a site is likely to have stopped counting or listing here. One number in 50 is."""
    return count % 50 == 0


def is_a_usual_limit(count: int) -> bool:
    """Whether the length alone is cause to doubt a list that nothing else can check."""
    step = 100 if count < 1000 else 1000
    return count > 0 and (count % step == 0 or count in (250, 1500, 2500))


def is_whole(shown: int, matches: int | None, cut_at: float, repeats_rows: bool = False) -> bool:
    """Whether a list that ended after `shown` distinct hits holds every match.

    `matches` is its total, if that can be believed. `cut_at` is the least length at which the site
    may cut a list off. A site that `repeats_rows` shows a few hits fewer than it counts or allows.
    """
    share, spare = (NEARLY, 1) if repeats_rows else (1, 0)
    is_full = shown >= share * cut_at
    if matches is None:
        return not is_full
    return matches == shown or (not is_full and share * matches <= shown + spare)
