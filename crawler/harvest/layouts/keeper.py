"""Has the layout learned and tested, and has what was read under an earlier one read again."""

import logging
import math
from collections import deque
from collections.abc import Container, Sequence
from contextlib import suppress

import trio

from crawler.errors import Trouble
from crawler.harvest.layouts.corrections import (
    correct,
    correct_by_later_page,
    read_again,
    stored_page,
    title_of_hit,
)
from crawler.harvest.layouts.samples import FIRST, LARGEST, ROUTINE, ChosenPage, Samples
from crawler.harvest.state.crawl import Crawl
from crawler.harvest.state.fetch import Fetch
from crawler.harvest.state.records import changes_between
from crawler.reading.file_types import WEB_PAGES
from crawler.source import Content, Document, PageSample
from crawler.store import history, pages
from crawler.store.schema import HELD, DocumentState

log = logging.getLogger(__name__)

STORED_SAMPLES = 24
COMPARED_BYTES = 6_000_000  # about 4 s of the sandbox's 20
KNOWN_TITLES = 2000
NEARLY_ALL, FEWEST_CHANGED = 0.8, 5  # of the latest revisits, for a refresh to suspect itself
FETCHED_TWICE = 2  # one page may have been edited in between
AT_A_TIME = 200  # documents that are loaded, and committed, together


class LayoutKeeper:
    """`rules.has_stale_readings` is committed with a new layout, so a kill loses no correction."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl, self._samples, self._comparer = crawl, Samples(), crawl.source.comparer
        self.revision = 0  # of the layout, in this run
        self.has_new_stale = False
        self._stale: set[int] = set()  # documents that an earlier layout has read
        self._being_saved: deque[int] = deque(maxlen=AT_A_TIME)  # the latest that were read
        self._changed: deque[bool] = deque(maxlen=FIRST)  # whether each latest revisit differs
        self._next_suspicion = 0  # pages
        self._turn = trio.Lock()

    @property
    def _is_young(self) -> bool:
        return self._comparer.compared_pages < FIRST

    async def load(self) -> None:
        """Takes up what an earlier run or version has left."""
        crawl, documents = self._crawl, self._crawl.documents
        if not documents.count(DocumentState.FETCHED, DocumentState.SNIPPET):
            return
        if self._is_young and await learn_from_stored(crawl):
            crawl.rules.has_stale_readings = True
        if crawl.rules.has_stale_readings or self._is_refreshing:
            held = await crawl.read(pages.held_pages, WEB_PAGES)
            old = {n for n, under in held.items() if under != crawl.originals.read_under}
            self._stale = set(held) if crawl.rules.has_stale_readings else old
            await self.correct_stored(())

    def notice(self, fetch: Fetch, page: Document) -> bool:
        """Takes in a page that has come. Returns whether it is a revisit that shows a change."""
        if not _is_page(page):
            return False
        title = title_of_hit(fetch.stored) if fetch.stored else fetch.title
        self._samples.add(ChosenPage(fetch.number, page, title, fetch.url, is_new=not fetch.stored))
        differs = self._is_refreshing and self._differs(fetch, page)
        if self._is_refreshing and fetch.stored:
            self._changed.append(differs)
        return differs

    def awaits_pages(self, page: Document, differs: bool) -> bool:
        """Returns whether this page is better read once those that are on their way have come."""
        is_among_first = self._is_young and self._samples.pages < FIRST and _is_page(page)
        return is_among_first or (differs and len(self._changed) < FIRST)

    async def settled(self, fetch: Fetch, page: Document, revision: int) -> Document:
        """Returns the page under the latest layout, and leaves `fetch.stored` under it too.

        `revision` is the one from before the page was asked for.
        """
        if not _is_page(page):
            return page
        crawl = self._crawl
        if self._turn.locked() or self._is_suspect() or self._samples.are_due(self._is_young):
            async with self._turn:
                if self._is_suspect():
                    await self._fetch_twice()
                    await self._compare()
                elif self._samples.are_due(self._is_young):
                    await self._compare()
        while revision != self.revision:
            revision = self.revision
            title = crawl.documents.known_title(fetch.stored) if fetch.stored else fetch.title
            page = await read_again(crawl, page, title)
        self._being_saved.append(fetch.number)
        if fetch.stored and self._differs(fetch, page):
            stored = await crawl.stored(fetch.number)
            if earlier := await stored_page(crawl, stored):
                is_corrected = await correct(crawl, stored, earlier)
            else:
                is_corrected = await correct_by_later_page(crawl, stored, page)
            fetch.stored = await crawl.stored(fetch.number) if is_corrected else stored
        return page

    async def finish(self, busy: Container[int]) -> None:
        """Tests the layout a last time, if pages have come since that may change it."""
        if self._samples.are_due(self._is_young, is_last_chance=True):
            await self._compare()
        await self.correct_stored(busy)

    async def correct_stored(self, busy: Container[int]) -> None:
        """Reads the stale documents again, but for the `busy` ones. No fetch may be running.

        One that an earlier version or other settings have read waits for a refresh.
        """
        crawl, self.has_new_stale = self._crawl, False
        at_hand = {each.number: each for each in self._samples.chosen()}
        state_of = crawl.documents.state_of
        waiting = {n for n in self._stale if n in busy or state_of(n) is DocumentState.PENDING}
        due = sorted(n for n in self._stale - waiting if state_of(n) in HELD)
        for start in range(0, len(due), AT_A_TIME):
            rows = await crawl.read(history.documents_numbered, due[start : start + AT_A_TIME])
            for stored in rows.values():
                is_old = stored.read_under != crawl.originals.read_under
                if stored.media_type in WEB_PAGES and (self._is_refreshing or not is_old):
                    await self._correct(stored, at_hand.get(stored.number))
        self._stale = waiting
        crawl.rules.has_stale_readings = bool(waiting)

    @property
    def _is_refreshing(self) -> bool:
        return self._crawl.progress.round_budget is not None

    async def _correct(self, stored: history.AnyRow, sample: ChosenPage | None) -> None:
        crawl = self._crawl
        page = await stored_page(crawl, stored)
        if not page and sample and sample.is_new:  # its response is not kept
            page = await read_again(crawl, sample.page, sample.title)
        if page:
            await correct(crawl, stored, page)

    def _differs(self, fetch: Fetch, page: Document) -> bool:
        if not (stored := fetch.stored) or stored.state not in HELD:
            return False
        if stored.media_type not in WEB_PAGES:
            return False
        return bool(changes_between(stored, self._crawl.documents.version_of(stored, page), None))

    def _is_suspect(self) -> bool:
        """Returns whether so many revisits differ that the reading is the likelier cause."""
        fewest = max(2, min(FEWEST_CHANGED, self._crawl.documents.held))
        is_much = sum(self._changed) >= max(fewest, NEARLY_ALL * len(self._changed))
        return is_much and self._samples.pages >= self._next_suspicion

    async def _fetch_twice(self) -> None:
        self._next_suspicion = ROUTINE * max(FIRST, self._samples.pages)
        for sample in self._samples.chosen()[-FETCHED_TWICE:]:
            with suppress(Trouble):
                again = await self._crawl.source.fetch_document(
                    sample.url, known_title=sample.title
                )
                sample.again = again if isinstance(again, Document) and _is_page(again) else None

    async def _compare(self) -> None:
        crawl, samples = self._crawl, self._samples
        await crawl.commit()
        samples.note_outcome(has_changed := await _compare(crawl, samples.take()))
        if has_changed:
            self.revision += 1
            held = (n for n in range(len(crawl.documents)) if crawl.documents.state_of(n) in HELD)
            self._stale.update(held, self._being_saved)
            crawl.rules.has_stale_readings = bool(self._stale)
            # A refresh corrects each document that it revisits, and the others at its end.
            self.has_new_stale = bool(self._stale) and not self._is_refreshing


async def learn_from_stored(crawl: Crawl) -> bool:
    """Compares stored pages from all over the source. Returns whether the reading has changed."""
    numbers = list(await crawl.read_committed(pages.held_pages, WEB_PAGES))
    numbers = numbers[:: math.ceil(len(numbers) / STORED_SAMPLES) or 1]
    rows = await crawl.read_committed(history.documents_numbered, numbers)
    samples: list[ChosenPage] = []
    for stored in map(rows.__getitem__, numbers):
        page = await stored_page(crawl, stored)
        if page and _is_page(page) and len(page.response.body) <= LARGEST:
            samples.append(
                ChosenPage(stored.number, page, title_of_hit(stored), stored.url or page.url)
            )
    return await _compare(crawl, samples)


async def _compare(crawl: Crawl, samples: Sequence[ChosenPage]) -> bool:
    size = sum(len(each.page.response.body) for each in samples)
    samples, given = samples[:: -math.ceil(size / COMPARED_BYTES) or -1][::-1], []
    for each in samples:
        sent, again = each.page.response, each.again.response.body if each.again else None
        keys = tuple(map(crawl.source.key_of_link, (each.url, each.page.url, sent.url)))
        given.append(PageSample(sent.body, sent.content_type, sent.url, each.title, keys, again))
    if len(given) < 2:
        return False
    titles = await crawl.read_committed(pages.latest_titles, KNOWN_TITLES)
    comparer = crawl.source.comparer
    try:
        return await comparer.compare_pages(given, titles)
    except Trouble as trouble:  # the pages are too large, and each is still read by itself
        log.warning("%s: its pages could not be compared: %s", crawl.name, trouble)
        return False


def _is_page(page: Document) -> bool:
    return page.content is Content.LINKED and page.media_type in WEB_PAGES and bool(page.text)
