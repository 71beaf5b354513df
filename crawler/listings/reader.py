"""Reads a listing page by page: through its next links, and the further lists that it names."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from hashlib import blake2b

from pydantic import TypeAdapter

from crawler.errors import CursorExpired, PasswordRefused, Trouble, Unavailable
from crawler.limits import is_a_usual_limit
from crawler.listings.date_check import DateCheck, Window
from crawler.listings.files import ListingFiles
from crawler.listings.profile import ListingKind, ListingProfile
from crawler.messages import Request, Response
from crawler.query import Ending, Total
from crawler.reading.listing_formats import oai
from crawler.reading.listing_formats.file import ListingFile
from crawler.source import Hit, ResultPage

LINKS_A_PAGE = 1000  # of a sitemap's 50,000, so that few wait to be fetched
DEEPEST = 8  # lists within lists
MOST_BARREN = 50  # files in a row with no document
BARREN_ALIKE = 10  # sitemaps whose names differ only in a number, before the rest are passed over
MOST_FAILURES = 3  # in a row; each may take all its retries
MOST_GAPS = 5  # that are kept, to show the user
COMMONEST_LIMIT = 1000  # of a list's records, or a multiple of it


@dataclass
class _Place:
    """In one list. A cursor is that of the current list, after those of the lists round it."""

    request: Request
    step: int = 0
    digest: str = ""  # of the file in which `step` counts
    pages: int = 0  # before this one
    records: int = 0
    size: int = 0  # the records on its first page
    deleted: int = 0
    total: int | None = None
    # The rest are in the first place alone, for all.
    gaps: tuple[str, ...] = ()
    skipped: int = 0
    dates: DateCheck | None = None


@dataclass(frozen=True)
class _Loaded:
    response: Response
    file: ListingFile = field(default_factory=ListingFile)
    steps: tuple[tuple[Hit, ...] | str, ...] = ()  # pages of hits, and then the URLs of lists
    is_last: bool = False  # whatever the file says


_CURSOR = TypeAdapter(list[_Place])
_START = ""  # stands for a file that names the listing's own URLs


class ListingReader:
    def __init__(self, profile: ListingProfile, files: ListingFiles) -> None:
        self._profile, self._files = profile, files
        self._loaded: dict[str, _Loaded] = {}
        self._named_by: dict[str, tuple[str, int]] = {}  # so that each list is read once
        self._digests: dict[tuple[int, str], int] = {}  # with the page that first had each
        self._barren_alike: Counter[str] = Counter()
        self._fruitful: set[str] = set()
        self._barren = self._failures = 0
        self._may_restart = True
        self._start = _Place(Request(_START))

    async def page(self, urls: tuple[str, ...], cursor: str | None) -> ResultPage:
        """Beside a search, whatever fails is noted as a gap and passed over."""
        nothing = Response(urls[0], 200, {}, b"")
        if cursor is None:
            for memory in (self._loaded, self._named_by, self._digests):
                memory.clear()
            self._may_restart = False
        self._loaded[_START] = _Loaded(nothing, steps=urls, is_last=True)
        self._barren = self._failures = 0
        places = _CURSOR.validate_json(cursor) if cursor else [self._first_place()]
        self._start = places[0]
        while places:
            loaded, place = await self._load(places), places[-1]
            if self._barren >= MOST_BARREN or self._failures >= MOST_FAILURES:
                self._note_gap("it was given up, after many files in a row that gave no document")
                break
            if self._leave_if_read(places):
                continue
            step, place.step = loaded.steps[place.step], place.step + 1
            if isinstance(step, str):
                self._enter(places, step)
            else:
                return self._page_of(step, loaded, places)
        ending = Ending.REJECTED if self._start.gaps else Ending.LAST
        return ResultPage((), self._finish(), ending, None, nothing)

    def first_cursor(self) -> str:
        """Returns a cursor from which the listing is read again."""
        return _CURSOR.dump_json([self._first_place()], exclude_defaults=True).decode()

    def _first_place(self) -> _Place:
        is_dated = self._profile.kind is ListingKind.OAI and not self._profile.has_search
        dates = DateCheck(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}") if is_dated else None
        return _Place(Request(_START), dates=dates)

    def _page_of(self, hits: tuple[Hit, ...], loaded: _Loaded, places: list[_Place]) -> ResultPage:
        place, deleted, total = places[-1], loaded.file.deleted, None
        if place.total is not None and self._is_main(places):
            total = Total(max(0, place.total - place.deleted - len(deleted)))
        while self._leave_if_read(places):
            pass
        cursor = _CURSOR.dump_json(places, exclude_defaults=True).decode() if places else None
        if not places:
            total = self._finish() or total
        ending = Ending.MORE if places else Ending.LAST
        return ResultPage(hits, total, ending, cursor, loaded.response, deleted=deleted)

    def _finish(self) -> Total | None:
        """Stores what was passed over. Returns the total of a list that was read in parts."""
        start, dates = self._start, self._start.dates
        self._profile.gaps, self._profile.skipped = list(start.gaps), start.skipped
        self._profile.is_borne_out = bool(dates and dates.is_borne_out)
        return Total(max(0, dates.total)) if dates and dates.is_cut and dates.total else None

    @property
    def _window(self) -> Window | None:
        """The dates of the current list, once the main one has ended."""
        dates = self._start.dates
        return dates.windows[0] if dates and dates.windows else None

    def _is_main(self, places: list[_Place]) -> bool:
        """Whether the current list is the whole source."""
        return len(places) == 2 and not (self._profile.has_search or self._window)

    async def _load(self, places: list[_Place]) -> _Loaded:
        place = places[-1]
        url = place.request.url
        if url not in self._loaded:
            try:
                self._loaded[url] = self._with_steps(places, *await self._files.get(place.request))
                self._failures = 0
            except Trouble as trouble:
                is_end = self._is_past_the_end(trouble, place)
                if not is_end:
                    self._bear(trouble, places)
                self._loaded[url] = _Loaded(Response(url, 0, {}, b""), is_last=not is_end)
                place.step = 0
            self._may_restart = False
            has_hits = any(isinstance(step, tuple) for step in self._loaded[url].steps)
            self._barren = 0 if has_hits else self._barren + 1
            if self._loaded[url].steps:
                self._fruitful.add(_family(url))
            else:
                self._barren_alike[_family(url)] += 1
        return self._loaded[url]

    def _is_past_the_end(self, trouble: Trouble, place: _Place) -> bool:
        """A page number of our own meets such an error after the last page, or at a limit."""
        status = trouble.response.status if trouble.response else 0
        return bool(self._profile.paging and place.pages and status in (400, 404, 416))

    def _bear(self, trouble: Trouble, places: list[_Place]) -> None:
        """Raises it, unless the harvest can go on without the file."""
        status = trouble.response.status if trouble.response else 0
        is_refused = isinstance(trouble, CursorExpired) or status in (400, 404, 410)
        if self._may_restart and places[-1].pages and is_refused:  # an earlier process got the link
            self._may_restart = False
            raise CursorExpired(str(trouble), trouble.response)
        is_needed = isinstance(trouble, Unavailable) and not self._profile.has_search
        if self._window:  # a server may fail whenever it is given dates
            is_needed = is_needed and (places[-1].pages > 0 and self._window.expected is None)
        if is_needed or self._is_main(places) or isinstance(trouble, PasswordRefused):
            raise trouble
        self._failures += isinstance(trouble, Unavailable)
        self._note_failure(str(trouble))

    def _with_steps(self, places: list[_Place], response: Response, file: ListingFile) -> _Loaded:
        place, hits = places[-1], self._files.hits(file)
        names = [*(f"{hit.key} {hit.title}" for hit in hits), *file.children, *file.deleted]
        digest = blake2b(ascii(names).encode(), digest_size=8).hexdigest()
        if digest != place.digest:  # or it has changed since the cursor was made
            place.step, place.digest = 0, digest
        if place.total is None or file.entries:
            place.total = place.total if file.total is None else file.total
        which = hash((self._window, *((each.request.url, each.step) for each in places[:-1])))
        if names and self._digests.setdefault((which, digest), place.pages) != place.pages:
            if place.records < (place.total or place.records + 1):
                self._note_failure(f"{response.url[:200]} repeats an earlier page")
            return _Loaded(response, is_last=True)
        size = LINKS_A_PAGE if self._profile.kind is ListingKind.SITEMAP else len(hits) + 1
        pages = [tuple(hits[at : at + size]) for at in range(0, len(hits), size)]
        pages += [()] * bool(file.deleted and not pages)
        return _Loaded(response, file, (*pages, *file.children))

    def _enter(self, places: list[_Place], url: str) -> None:
        here, family = (places[-1].request.url, places[-1].step), _family(url)
        is_open = any(url == place.request.url for place in places)
        if is_open or self._named_by.setdefault(url, here) != here:
            return
        is_barren = self._barren_alike[family] >= BARREN_ALIKE and family not in self._fruitful
        if len(places) > DEEPEST:
            self._note_gap(f"{url[:200]} lies too deep in lists of lists")
        elif is_barren and self._profile.kind is ListingKind.SITEMAP:
            self._start.skipped += 1
        else:
            places.append(_Place(Request(url)))

    def _leave_if_read(self, places: list[_Place]) -> bool:
        """Goes on to the list's next page, or back to the list that named it."""
        loaded = self._loaded.get(places[-1].request.url) if places else None
        if loaded is None or places[-1].step < len(loaded.steps):
            return False
        is_main, place, file = self._is_main(places), places.pop(), loaded.file
        del self._loaded[place.request.url]
        place.pages += 1
        place.records += len(file.entries) + len(file.deleted) + file.partial
        place.size = place.size or place.records
        place.deleted += len(file.deleted)
        dates = self._start.dates
        goes_on = not loaded.is_last and (not dates or dates.note(file.stamps, len(file.deleted)))
        if goes_on and (following := self._files.following(place.request, file, place.pages)):
            places.append(replace(place, request=following, step=0, digest=""))
        elif dates and self._window:
            self._note_gap(*dates.end_window())
        elif goes_on and not self._profile.has_search:
            doubt = self._doubt(place, file, is_main)
            # A total may stop at the limit too.
            ends_with_full_page = place.pages > 1 and place.records == place.pages * place.size
            is_round = is_a_usual_limit(place.records) or ends_with_full_page
            is_counted = place.total == place.records and not is_round
            if dates and not is_counted:
                self._note_gap(*dates.end_list(place.total, doubt, place.pages > 1))
            elif doubt:
                self._note_gap(doubt)
        if places and places[-1] is self._start and (window := self._window):
            url = oai.window_url(str(self._loaded[_START].steps[0]), window.since, window.until)
            places.append(_Place(Request(url)))
        return True

    def _doubt(self, place: _Place, last: ListingFile, is_main: bool) -> str | None:
        """Why a list that names no further page may still not be whole."""
        url, records = place.request.url[:200], place.records
        if place.total is not None and records <= place.total:  # a smaller one counts a page
            # The strategy judges the main one's total, which comes with its hits.
            if (is_main and not last.partial) or records == place.total:
                return None
            return f"{url} ends after {records:,} of {place.total:,}"
        is_oai = self._profile.kind is ListingKind.OAI
        if records == self._profile.cut_at:
            return f"it ends after exactly {records:,} entries, and the sitemap lists more"
        if self._profile.is_one_file or (last.is_whole and not is_oai):
            return None
        if is_oai and not records:
            return None
        if is_oai and not (last.entries or last.deleted) and not records % place.size:
            return f"{url} gives no records, although the page before it was full and promised more"
        if place.pages == 1 and is_main and not is_oai:
            return (
                f"it has {place.records:,} entries and names no next page or total, so they may be "
                "only the latest, or the first page"
            )
        # A catalogue's "top 100" is whole, and so is a short list that says outright that it ends.
        may_be_meant = (last.is_whole or not is_main) and records % COMMONEST_LIMIT
        if is_a_usual_limit(records) and not may_be_meant:
            return f"it ends after exactly {records:,} entries, which may be the site's limit"
        return None

    def _note_failure(self, cause: str) -> None:
        """What a window's failure means is for the check of the dates to say."""
        if self._start.dates and self._window:
            self._start.dates.note_failure()
        else:
            self._note_gap(cause)

    def _note_gap(self, *gaps: str) -> None:
        self._start.gaps = (*self._start.gaps, *gaps)[:MOST_GAPS]


def _family(url: str) -> str:
    return re.sub(r"[0-9]+", "", url)
