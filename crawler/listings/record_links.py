"""Decides which records of OAI-PMH or a feed are only the cover of a page or a file."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from crawler.errors import Trouble
from crawler.listings.profile import ListingKind, ListingProfile
from crawler.reading.file_links import is_same_site
from crawler.reading.file_types import TEXTS, extension, file_name
from crawler.reading.html import host_of
from crawler.reading.listing_formats import oai
from crawler.reading.listing_formats.feeds import is_teaser
from crawler.reading.terms import split_words
from crawler.search.fetching.whole_texts import PAGES_COMPARED, holds_whole_text
from crawler.source import Content, Document, FileLink, Hit, Source, can_be_fetched

# Pages that are compared with their records. Where a third have a file, 8 miss that once in 25.
FIRST_COMPARED, SPOT_CHECK = 8, 25
MOST_FAILURES = 3  # of those, for one page of the list
MOST_SHARING = 2  # records with one link; with more, it is the collection's
MOST_REMEMBERED = 20  # prefixes, and other hosts

_PREFIX = re.compile(r"https?://[^/]+/(?:[0-9][0-9.]*/|ark:/?\w+/|urn:nbn:)")  # a DOI, a handle


class RecordLinks:
    """Only the site's own pages are added, and only once one has more than its record."""

    def __init__(self, profile: ListingProfile, documents: Source, follows_all: bool) -> None:
        self._profile, self._documents, self._follows_all = profile, documents, follows_all
        self._is_feed, self._uncompared = profile.kind is ListingKind.FEED, 0

    @property
    def has_spared(self) -> bool:
        """Whether some records were stored without their pages, for all that is known so far."""
        return bool(self._profile.pages_tried) and not self._profile.pages_have_more

    @property
    def pages_fail(self) -> bool:
        """Whether records of OAI-PMH are stored as snippets, since no page came."""
        profile = self._profile
        return bool(profile.pages_tried) and not (profile.pages_compared or self._is_feed)

    async def followed(self, records: Sequence[Hit], is_last: bool) -> tuple[Hit, ...]:
        """Returns the records of one page of the list, as hits to fetch where that brings more."""
        hits = self._entry_covers(records) if self._is_feed else await self._covers(records)
        if self._follows_all or self._profile.pages_have_more:
            return tuple(hits)
        pairs = enumerate(zip(records, hits, strict=True))
        whole = [at for at, (record, hit) in pairs if self._may_be_whole(record, hit)]
        await self._compare([(records[at], hits[at]) for at in whole], is_last)
        for at in () if self._profile.pages_have_more else whole:
            unproven = records[at].content if self._is_feed else Content.SNIPPET
            content = Content.INLINE if self._profile.pages_compared else unproven
            hits[at] = replace(hits[at], content=content)
        return tuple(hits)

    def as_stored(self, record: Hit) -> Hit:
        """Returns a summary as whole, if the pages that were compared added nothing."""
        is_spared = self._profile.pages_compared and not self._profile.pages_have_more
        is_whole = is_spared and self._may_be_whole(record, record)
        return replace(record, content=Content.INLINE) if is_whole else record

    def _may_be_whole(self, record: Hit, cover: Hit) -> bool:
        has_file = cover.files or file_name(cover.url or "")
        is_cut = is_teaser(record.text) if self._is_feed else record.content is not Content.INLINE
        return bool(record.text and cover.content is Content.LINKED and not (is_cut or has_file))

    def _entry_covers(self, entries: Sequence[Hit]) -> list[Hit]:
        """Returns a feed's entries as links, also those with content and a page of their own."""
        pages = _unshared([[(entry.url or "").partition("#")[0]] for entry in entries])
        return [
            replace(entry, content=Content.LINKED)
            if own and self._is_own(own[0]) and not (entry.files or file_name(own[0]))
            else entry
            for entry, own in zip(entries, pages, strict=True)
        ]

    async def _covers(self, records: Sequence[Hit]) -> list[Hit]:
        """Returns records of OAI-PMH as links to their pages, where those are the repository's."""
        named = _unshared([oai.addresses_in(hit.fields) for hit in records])
        await self._test_prefix(named)
        related = _unshared([oai.addresses_in(hit.fields, "relation") for hit in records])
        related = [list(filter(self._is_own, urls)) for urls in related]
        # A relation that few records have is another work. One that most have is their own page.
        count = sum(map(bool, related))
        self._profile.relations_are_pages |= count > MOST_SHARING and 2 * count >= len(records)
        for urls, others in zip(named, related, strict=True):
            if self._profile.relations_are_pages and not any(map(self._is_own, urls)):
                urls += others
        return list(map(self._as_cover, records, named))

    def _as_cover(self, record: Hit, named: list[str]) -> Hit:
        own = sorted(filter(self._is_own, named), key=self._detour)
        if own:
            files = (FileLink(url, file_name(url)) for url in own[1:])
            texts = tuple(file for file in files if extension(file.name) in TEXTS)
            files_of_both = tuple(dict.fromkeys(record.files + texts))
            return replace(record, url=own[0], content=Content.LINKED, files=files_of_both)
        if record.content is Content.LINKED:  # its text is cut short, or the user says to fetch it
            return record
        hosts = {*self._profile.other_hosts, *map(host_of, named[:1])}
        if len(hosts) <= MOST_REMEMBERED:
            self._profile.other_hosts = sorted(hosts)
        if record.text:
            return record
        return replace(record, url=None, content=Content.SNIPPET)  # the harvest would try its link

    def _is_own(self, url: str) -> bool:
        profile = self._profile
        return is_same_site(url, profile.urls[0]) or profile.prefixes.get(_prefix_of(url), False)

    def _detour(self, url: str) -> tuple[bool, bool]:
        """Returns a rank: a page before a file, which it may name, and no resolver on the way."""
        return bool(file_name(url)), not is_same_site(url, self._profile.urls[0])

    async def _test_prefix(self, named: list[list[str]]) -> None:
        """Learns whether the DOIs or handles that most records have lead back to the repository."""
        known = self._profile.prefixes
        abroad = [urls for urls in named if not any(map(self._is_own, urls))]
        uses = Counter(prefix for urls in abroad for prefix in set(map(_prefix_of, urls)) if prefix)
        for prefix, count in uses.items():
            if 2 * count < len(named) or prefix in known or len(known) >= MOST_REMEMBERED:
                continue
            links = [url for urls in abroad for url in urls if url.startswith(prefix)]
            for url in links[:MOST_FAILURES]:
                try:
                    found = await self._documents.fetch_document(url)
                    landed = found.response if isinstance(found, Document) else None
                except Trouble as trouble:
                    landed = trouble.response
                if landed and landed.redirected:
                    known[prefix] = is_same_site(landed.url, self._profile.urls[0])
                    break
            else:
                known[prefix] = False

    async def _compare(self, hits: list[tuple[Hit, Hit]], is_last: bool) -> None:
        """Fetches a sample of the pages of (record, cover), and notes if one has more."""
        profile, failures = self._profile, 0
        due, self._uncompared = divmod(self._uncompared + len(hits), SPOT_CHECK)
        lacking = FIRST_COMPARED - profile.pages_compared
        due = max(due, lacking if is_last else min(lacking, PAGES_COMPARED))  # spread over the list
        longest_first = sorted(hits, key=lambda pair: -len(pair[0].text))
        for record, hit in longest_first[:: max(1, len(hits) // due)][:due] if due else ():
            page, profile.pages_tried = None, profile.pages_tried + 1
            with suppress(Trouble):
                page = await self._documents.fetch_document(hit.url or "", None, None, hit.title)
            if isinstance(page, Document):
                profile.pages_compared += 1
                words = set(split_words(page.text or ""))
                is_whole = holds_whole_text(hit.title, hit.text, words)
                if self._is_feed and record.content is Content.INLINE:
                    is_whole |= not _is_part(hit.text, page.text or "")
                profile.pages_have_more = bool(page.files) or not is_whole
            else:
                failures += 1
            if profile.pages_have_more or failures == MOST_FAILURES:
                return


def _is_part(content: str, page: str) -> bool:
    """Returns whether the page is longer and has most of its words, as a sign-in page has not."""
    words = set(split_words(content))
    return len(page) > len(content) and 2 * len(words.intersection(split_words(page))) >= len(words)


def _unshared(named: list[list[str]]) -> list[list[str]]:
    """Returns each record's links that can be fetched, less those that are a collection's."""
    uses = Counter(url for urls in named for url in urls)
    return [[u for u in urls if can_be_fetched(u) and uses[u] <= MOST_SHARING] for urls in named]


def _prefix_of(url: str) -> str:
    return found[0] if (found := _PREFIX.match(url)) else ""
