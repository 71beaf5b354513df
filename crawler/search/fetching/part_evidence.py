"""Weighs what a link brought: more of its record, another view of it, or what all records share.

One answer cannot show that its new words vary with the record, so two records' are compared.
"""

from dataclasses import dataclass

from crawler.reading.data import strings
from crawler.reading.documents import DocumentText
from crawler.reading.file_types import FILES, WEB_PAGES
from crawler.reading.stable_text import stable_text
from crawler.reading.terms import split_words
from crawler.source import Document, LinkShape

# Of an answer's words. A print view adds a date, a page number and some words broken at a margin.
NEW_SHARE = 0.1
FEWEST_NEW_WORDS, FEWEST_ON_A_TAB = 3, 2
VIEW_SHARE = 0.7  # of the words of an export or of its page, the rest being labels
SHORTEST_PAGE = 12  # words; a file may well repeat all of a shorter one
PROSE_LINE = 12  # words; a call's shorter strings are names, such as those of related records
SAMPLE_CHARACTERS = 200_000


def words_in(text: str | None) -> set[str]:
    return set(split_words(stable_text((text or "")[:SAMPLE_CHARACTERS])))


def all_words(read: DocumentText) -> set[str]:
    return words_in(" ".join([read.title, *strings(dict(read.fields)), read.text or ""]))


@dataclass(frozen=True)
class TrialAnswer:
    """What one link brought, beside what its record had."""

    record: str = ""
    words: frozenset[str] = frozenset()
    new_words: frozenset[str] = frozenset()  # without numbers, which clocks and counters change
    new_numbers: frozenset[str] = frozenset()
    new_values: frozenset[str] = frozenset()  # of its fields
    new_files: frozenset[str] = frozenset()
    new_title: frozenset[str] = frozenset()  # its title's words that the record's lacks
    title: str = ""  # its record's
    repeats_page: bool = False
    is_within_page: bool = False

    @classmethod
    def of(
        cls, first: Document, held: set[str], files: set[str], read: DocumentText
    ) -> "TrialAnswer":
        """`held` and `files` are the record's words and files so far."""
        words = words_in(_telling_text(read))
        shown = (value for value in strings(dict(read.fields)) if value in (read.text or ""))
        own_title = words_in(read.title if read.media_type in WEB_PAGES else "")
        page = words_in(first.text)
        return cls(
            first.key,
            frozenset(words),
            frozenset(word for word in words - held if not word.isdecimal()),
            frozenset(filter(str.isdecimal, words - held)),
            frozenset(value for value in shown if words_in(value) - held),
            frozenset(file.url for file in read.files) - files,
            frozenset(filter(str.isalpha, own_title - words_in(first.title))),
            first.title,
            len(page) >= SHORTEST_PAGE and len(page & words) >= VIEW_SHARE * len(page),
            len(words & page) >= VIEW_SHARE * len(words),
        )

    def adds_to(self, other: "TrialAnswer", shape: LinkShape) -> bool:
        """Returns whether it has enough that is new to its record, and that the other lacks."""
        new, values = self.new_words - other.words, self.new_values - other.new_values
        if self.new_files - other.new_files:
            return True
        if shape is LinkShape.PAGE:
            return bool(new or self.new_numbers - other.words)
        if shape is LinkShape.TAB and (values or len(new) >= FEWEST_ON_A_TAB):
            return bool(values) or len(new) >= NEW_SHARE / 2 * len(self.words)
        return len(values) > 1 or len(new) >= max(FEWEST_NEW_WORDS, NEW_SHARE * len(self.words))

    def varies_from(self, other: "TrialAnswer", shape: LinkShape) -> bool:
        """Returns whether the two show a kind of link that leads to more of each record.

        A page with a title of its own, which differs each time, is another document.
        """
        is_titled = self.new_title - other.new_title and other.new_title - self.new_title
        adds = self.adds_to(other, shape) or other.adds_to(self, shape)
        return adds and (shape is LinkShape.PAGE or not is_titled)

    @property
    def may_be_a_view(self) -> bool:
        """Whether it repeats the page, in half of its words, or the record's other parts or files.

        A short file that says only what the page does too is no export of it.
        """
        new, words = len(self.new_words), len(self.words)
        if self.repeats_page:
            return new < words / 2
        return new < (1 - VIEW_SHARE) * words and not self.is_within_page

    @property
    def keeps_title(self) -> bool:
        return len(self.new_title) <= max(1, len(words_in(self.title)) / 2)


def is_document_file(read: DocumentText) -> bool:
    """Returns whether it is a PDF, an office file or the like, read or not."""
    is_office = read.media_type.startswith("application/") and "json" not in read.media_type
    has_content = read.text or read.is_scan or read.unread
    return bool(has_content) and (read.media_type in FILES or (is_office and not _is_data(read)))


def _is_data(read: DocumentText) -> bool:
    return read.media_type.endswith(("json", "xml"))


def _telling_text(read: DocumentText) -> str:
    """Of JSON or XML only the prose, since the rest is keys, addresses and labels."""
    if read.media_type in WEB_PAGES or not _is_data(read):
        return read.text or ""
    lines = (read.text or "").split("\n")
    return "\n".join(line for line in lines if len(split_words(line)) >= PROSE_LINE)
