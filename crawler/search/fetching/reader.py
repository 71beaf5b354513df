"""Reads an answer into a document, and chooses its title."""

import logging
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from urllib.parse import urlsplit

from crawler.errors import Refused, Trouble
from crawler.messages import Response
from crawler.reading.documents import DocumentSelectors, DocumentText, read_document
from crawler.reading.documents.layouts.learning import learn_layout
from crawler.reading.documents.titles import is_title
from crawler.reading.file_types import (
    ARCHIVE_BYTES,
    BINARY_TEXTS,
    WEB_PAGES,
    ZIP,
    begins_with_a_document,
    extension,
    is_only_a_message,
    media_type_of,
    name_in,
)
from crawler.reading.html import squeeze
from crawler.reading.listing import Verdict, is_cut_short
from crawler.reading.part_links.page import WantedLinks
from crawler.reading.terms import split_words
from crawler.sandbox.descriptors import DescriptorPath
from crawler.sandbox.hiding import inflates_to_a_secret, is_compressed, secrets_to_hide
from crawler.sandbox.pool import parsed, sandboxed
from crawler.search.account import Account
from crawler.search.error_messages import block_message
from crawler.search.profile import SiteProfile
from crawler.settings.site import DocumentSettings
from crawler.source import Document, Hit, PageSample

log = logging.getLogger(__name__)

PAGES_THAT_SHOW_A_WRONG_SELECTOR = 5
REMEMBERED = 50
FIRST_LINES = 5
LONGEST_LINE = 200  # characters of a first line that serves as a title
TOO_LARGE = f"it is an archive of more than the limit of {ARCHIVE_BYTES >> 20} MB"
OPENING = 5000  # characters of a text, in which its own title would stand


def selectors_of(given: DocumentSettings) -> DocumentSelectors:
    return DocumentSelectors(given.title, given.text, given.fields, given.attachments, given.drop)


class DocumentReader:
    """Turns an answer into a document. It sends nothing."""

    def __init__(self, profile: SiteProfile, settings: DocumentSettings, account: Account) -> None:
        self.titles = TitleChooser(profile, pinned=settings.title is not None)
        self._profile, self._account = profile, account
        self._selectors = selectors_of(settings)
        self._fetched = 0
        self._unmatched: Counter[str] = Counter()

    async def parse(self, response: Response, wanted: WantedLinks | None = None) -> DocumentText:
        if response.is_partial:
            media_type = media_type_of(response.body, response.content_type)
            is_too_large = media_type == ZIP and begins_with_a_document(response.body)
            return DocumentText("", None, media_type, unread=TOO_LARGE if is_too_large else None)
        parts = (response.body, response.content_type, response.url)
        path = DescriptorPath.of(response.file.fileno()) if response.file else None
        await _withhold_if_it_inflates_to_a_secret(response, path)
        return await parsed(
            response,
            read_document,
            *parts,
            self._selectors,
            path,
            wanted,
            self._profile.document_layout,
        )

    @property
    def compared_pages(self) -> int:
        return self._profile.document_layout.pages

    async def compare_pages(self, samples: Sequence[PageSample], titles: Sequence[str]) -> bool:
        earlier = self._profile.document_layout
        layout, is_new = await sandboxed(learn_layout, samples, self._selectors, earlier, titles)
        self._profile.note_document_layout(layout)
        return is_new

    def check(self, url: str, response: Response, read: DocumentText) -> None:
        """Raises Trouble if the answer is not the document that `url` asked for."""
        if read.obstacle or response.status == 401:
            obstacle = read.obstacle or Verdict.SIGN_IN
            raise Trouble(block_message(obstacle, response, self._account), response)
        if response.status >= 300:
            raise Trouble(f"{url[:200]} answers with status {response.status}", response)
        if response.redirected and _is_home_of(url, response.url):
            raise Trouble(f"{url[:200]} leads to the site's home page", response)
        name = name_in(response.headers) or urlsplit(response.url).path
        is_structured = response.body.lstrip()[:1] in (
            b"<",
            b"{",
            b"[",
        )  # a page or record about it
        is_file = extension(name) in BINARY_TEXTS and not (is_structured or read.files)
        if is_file and is_only_a_message(response.body):
            raise Trouble(f"{url[:200]} answers with a message or nothing, not the file", response)

    def document(
        self,
        url: str,
        response: Response,
        read: DocumentText,
        known_title: str,
    ) -> Document:
        self._warn_of_unmatched_selectors(read)
        key, title = self._profile.identity.key(url), self.titles.choose(read, known_title)
        return Document(
            url,
            key,
            title,
            read.text,
            read.media_type,
            read.fields,
            response,
            files=read.files,
            is_scan=read.is_scan,
            unread=read.unread,
            links=read.links,
            left_out=read.left_out,
        )

    def _warn_of_unmatched_selectors(self, read: DocumentText) -> None:
        self._fetched += read.media_type in WEB_PAGES
        self._unmatched.update(read.unmatched)
        for css in read.unmatched:
            if self._unmatched[css] == self._fetched == PAGES_THAT_SHOW_A_WRONG_SELECTOR:
                log.warning(
                    "%r under [document] matches nothing on the first %d pages. Correct it",
                    css,
                    self._fetched,
                )


class TitleChooser:
    """Chooses between the title that a page or a file gives itself, and that of its hit."""

    def __init__(self, profile: SiteProfile, pinned: bool) -> None:
        self._profile, self._pinned = profile, pinned
        self._of_hits: deque[tuple[str, str]] = deque(maxlen=REMEMBERED)  # with their keys

    def notice(self, hits: Iterable[Hit]) -> None:
        self._of_hits += ((hit.title, hit.key) for hit in hits)

    def choose(self, read: DocumentText, known: str) -> str:
        """`known` is the hit's title, or the one that is stored."""
        layout, rules = self._profile.list_layout, self._profile.document_layout.title
        if self._pinned and read.media_type in WEB_PAGES:
            return read.title
        if layout and layout.inline and layout.title:  # the page only adds text to its row
            return known
        if read.media_type not in WEB_PAGES:
            return self._of_file(read, known, (read.text or "").partition("\n")[0])
        if (rules.is_only_in_hit or not is_title(read.title)) and is_title(known):
            return known if not self._is_label(known) else read.title
        if rules.css and read.title == read.heading:  # it is from the learned place
            return known if not rules.is_in_tag and _has_moved_down(known, read) else read.title
        return known if self._names_it_better(known, read) else read.title

    def _of_file(self, read: DocumentText, known: str, first_line: str) -> str:
        """Returns a file's title: its hit's, or else its own, or else its first line.

        Its own is often left from a template, so it beats the hit's only if the text has it too.
        """
        listed = known if is_title(known) and not self._is_label(known) else ""
        own = read.title if is_title(read.title) else ""
        is_shown = own.casefold() in squeeze((read.text or "")[:OPENING]).casefold()
        if own and is_shown and (len(own) > len(listed) or is_cut_short(listed)):
            return own
        return listed or own or first_line[:LONGEST_LINE].strip() or known

    def _is_label(self, known: str) -> bool:
        """As often, every hit is labelled "Details"."""
        return len({key for title, key in self._of_hits if title == known}) > 1

    def _names_it_better(self, known: str, read: DocumentText) -> bool:
        if self._is_label(known):
            return False
        shown = read.heading, (read.text or "").partition("\n")[0]
        if known and known in shown and (known not in read.title or read.title not in shown):
            return True
        named = set(split_words(known))
        return (
            bool(named)
            and named.isdisjoint(split_words(read.title))
            and named.issubset(split_words((read.text or "")[:OPENING]))
        )


def _has_moved_down(known: str, read: DocumentText) -> bool:
    """Returns whether a notice, say, stands in the title's place, with the title just below."""
    is_below = known in (read.text or "").split("\n", FIRST_LINES)[:FIRST_LINES]
    return bool(known) and is_below and set(split_words(known)).isdisjoint(split_words(read.title))


async def _withhold_if_it_inflates_to_a_secret(response: Response, path: str | None) -> None:
    if response.is_withheld or not (is_compressed(response.body) and (known := secrets_to_hide())):
        return
    try:
        is_clean = not await sandboxed(inflates_to_a_secret, response.body, path, known)
    except Refused:  # it is too large to look through
        is_clean = False
    if not is_clean:
        response.withhold()


def _is_home_of(url: str, landed: str) -> bool:
    def is_root(address: str) -> bool:
        return urlsplit(address)[2:4] in (("", ""), ("/", ""))

    return site_of(url) == site_of(landed) and is_root(landed) and not is_root(url)


def site_of(url: str) -> str:
    return url.split("/")[2].partition("?")[0].removeprefix("www.")
