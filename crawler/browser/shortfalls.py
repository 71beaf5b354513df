"""The omissions of a page in a tab: data that it did not get, and hits or texts that it kept."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from posixpath import dirname, splitext

from crawler.browser.exploring import LEAST_NEW_WORDS
from crawler.browser.network import Call
from crawler.browser.opened_hits import OpenedHit
from crawler.browser.step_limits import CutOff
from crawler.browser.tab import Element
from crawler.errors import Unavailable
from crawler.messages import Response
from crawler.omissions import Effect, Omission
from crawler.reading.forms.purposes import means_change
from crawler.reading.listing import Entry, is_cut_short
from crawler.reading.terms import split_words

# Keys of `Scope.omitted`.
UNLOADED = "the data that the page could not load"
UNPAGED = "the later hits that the page would not show"
UNOPENED = "the texts behind hits that have no link"

LEAST_ALIKE = 3  # files of one kind that came, for one that failed to be a part of the same data
FAILURES_BORNE = 0.02  # of those files; the coverage is then off by no more, whatever each holds
_BY_HAND = "Copy the page's own request as cURL, and harvest that"

OPENS_BY_SCRIPT = Omission(
    "unopened hit",
    1,
    "its hits have no link, and show more text when they are pressed than is stored",
    "Give the address of a hit's text as `url` under [document], or set `inline = true` under "
    "[results] if the rows are all that you want",
)


def of_load(calls: Sequence[Call]) -> Omission | None:
    """Returns the gap that the calls of a page's load leave in what it can search."""
    latest = {(call.request.url, call.request.body): call for call in calls}.values()
    if cut := [call for call in latest if isinstance(call.outcome, CutOff)]:
        example = f"{len(cut):,} of the page's requests met a limit of the crawler's"
        advice = "Harvest a smaller part of the site, its sitemap, or the files that the page loads"
        return Omission("partial load", len(cut), f"{example} ({cut[0].outcome})", advice)
    came = Counter(_kind_of(call) for call in latest if isinstance(call.outcome, Response))
    failed = [call for call in latest if isinstance(call.outcome, Unavailable)]
    if not (failed := [call for call in failed if came[_kind_of(call)] >= LEAST_ALIKE]):
        return None
    example = f"{len(failed):,} of the files that the page loads kept failing"
    advice = "Refresh the source once the site serves them again"
    is_borne = all(len(failed) <= FAILURES_BORNE * came[_kind_of(call)] for call in failed)
    documents = len(failed) if is_borne else None
    return Omission("partial load", len(failed), example, advice, documents=documents)


def of_pager(was_refused: bool) -> Omission:
    """Returns a gap of no documents, since the strategy takes such lists to end at a limit."""
    cause = "asked for what might change something on the site" if was_refused else "brought none"
    example = f"the page's control for more hits {cause}"
    return Omission("stuck pager", 1, example, _BY_HAND, documents=0)


def of_rows(
    rows: Sequence[Entry], controls: Sequence[Element], hit: OpenedHit | None
) -> Omission | None:
    """Returns what lies behind rows that have no link. `hit` is one that was pressed."""
    if hit and hit.has_more:
        return OPENS_BY_SCRIPT
    times = Counter(f"{each.text} {each.label}".strip() for each in controls)
    of_each = [c for c, count in times.items() if count >= max(len(rows), LEAST_ALIKE)]
    if not (buttons := [caption for caption in of_each if not means_change(caption.lower())]):
        return None
    example = f"its hits have no link, and a button ({buttons[0][:40]!r}) that was not pressed"
    is_gap = sum(map(_is_only_a_part, rows)) * 2 > len(rows)
    return replace(
        OPENS_BY_SCRIPT, example=example, effect=Effect.GAP if is_gap else Effect.UNTRIED
    )


def _is_only_a_part(row: Entry) -> bool:
    beyond_title = set(split_words(row.text)) - set(split_words(row.title))
    return len(beyond_title) < LEAST_NEW_WORDS or any(map(is_cut_short, row.text.splitlines()))


def _kind_of(call: Call) -> str:
    """Returns its folder and extension, or its whole path where that has none."""
    path = call.request.url.partition("?")[0]
    return f"{dirname(path)}/*{extension}" if (extension := splitext(path)[1]) else path
