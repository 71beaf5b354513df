"""Finds the dates at which a source's new documents lie, by asking for ever older ones."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from crawler.query import Controls, Range

OLD_IN_A_ROW = 3  # old documents that end the new ones; fewer may be pinned, edited or misdated
FIRST_DAYS, GROWTH = 7, 4  # six windows then reach back twenty years

# A window's first page and whether more follow, or None if it has not been asked for.
FirstPage = Callable[[Range], tuple[Sequence[int], bool] | None]


def date_ranges(controls: Controls) -> list[Range]:
    return [whole for whole in controls.ranges if whole.name in controls.dates]


def latest_window(
    whole: Range, today: int, settled: int, first_page: FirstPage
) -> tuple[Range | None, bool]:
    """Returns a window and True: the latest that reaches back to documents below `settled`.

    Until that is known, it returns the window to ask for next, and False. It goes by the documents
    and not by the day of the last round, since a site's dates may lag far behind.
    """
    last = today if whole.low < today < whole.high else whole.high
    too_late, distance = last + 1, FIRST_DAYS
    found: Range | None = None
    while True:
        low = (found.low + too_late) // 2 if found else last - distance
        if low <= whole.low or (found and low == found.low):
            return found, True
        window = replace(whole, low=low)
        if (page := first_page(window)) is None:
            return window, False
        documents, has_more = page
        old = sum(document < settled for document in documents)
        if old < OLD_IN_A_ROW:
            too_late, distance = low, distance * GROWTH
        elif not has_more or 3 * old <= 2 * len(documents):  # a narrower one would save little
            return window, True
        else:
            found = window
