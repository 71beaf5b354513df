"""Reads the answer of a form that leads straight to one record."""

from dataclasses import dataclass

from crawler.messages import Response
from crawler.reading.documents import DocumentSelectors, read_document
from crawler.reading.html import Page, parse_page
from crawler.reading.listing import Entry, Listing, Verdict
from crawler.reading.lists import frame_of, hidden_values, judge_hitless
from crawler.reading.terms import split_words


@dataclass(frozen=True)
class RecordPage:
    """How a record is told from the answer to an unused number."""

    words: tuple[str, ...]  # that records share, such as their labels, and that answer lacks
    nothing: str | None  # the words of that answer
    frame: str  # its digest, for a site that says nothing at all
    selectors: DocumentSelectors
    has_title: bool  # of its own
    has_address: bool


def learn_record_page(
    records: list[Response], unused: Response, nothing: str | None, selectors: DocumentSelectors
) -> RecordPage | None:
    """Returns None unless the records differ, and have words in common."""
    absent = _parse(unused)
    words = [_words(_parse(record)) for record in records]
    shared = set.intersection(*words) - _words(absent)
    read = [read_document(r.body, r.content_type, r.url, selectors) for r in records]
    if not shared or len({each.text for each in read}) < len(records):
        return None
    has_title = len({each.title for each in read}) > 1
    has_address = len({each.url for each in records if each.redirected}) == len(records)
    return RecordPage(
        tuple(sorted(shared)), nothing, frame_of(absent), selectors, has_title, has_address
    )


def read_record_page(
    response: Response, layout: RecordPage, number: str, tokens: tuple[str, ...] = ()
) -> Listing:
    """Returns the record as the only hit, with its number as its key."""
    page = _parse(response)
    hidden = hidden_values(page, tokens)
    if 2 * len(_words(page).intersection(layout.words)) >= len(layout.words):
        read = read_document(response.body, response.content_type, response.url, layout.selectors)
        if read.obstacle:
            return Listing(read.obstacle, hidden=hidden)
        url, title = response.url if layout.has_address else None, read.title * layout.has_title
        entry = Entry(number, url, title or number, read.text or "", True, read.fields, read.files)
        return Listing(Verdict.HITS, (entry,), ended=True, hidden=hidden)
    says_so = any(layout.nothing in line.text for line in page.lines) if layout.nothing else None
    if says_so or (says_so is None and frame_of(page) == layout.frame):
        return Listing(Verdict.NOTHING, hidden=hidden)
    verdict, message = judge_hitless(page, None)
    return Listing(verdict, message=message, hidden=hidden)


def _words(page: Page) -> set[str]:
    return {word for line in page.lines for word in split_words(line.text) if word.isalpha()}


def _parse(response: Response) -> Page:
    return parse_page(response.body, response.content_type, response.url)
