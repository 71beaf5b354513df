"""What each held document lacks, if anything."""

from collections import defaultdict
from enum import Enum, auto

from crawler.reading.file_types import OLE, TEXTS, type_by_name
from crawler.store.schema import HELD, DocumentState

FILE_FAILED = "a file could not be had: "  # begins the error of a snippet that waits for one
PART_FAILED = "a part could not be had: "
_TYPES_WITH_TEXT = {OLE, *filter(None, (type_by_name(f".{each}") for each in TEXTS))}


class Lack(Enum):
    TEASER = auto()  # its page withholds the rest
    FAILED_FILE = auto()
    FAILED_PART = auto()  # a later page or a tab
    UNREAD_FILE = auto()  # its text is in a scan, or in a format that is not read
    FURTHER_FILE = auto()  # it counts as whole, and has such a file beside one that was read
    FRUITLESS_LINK = auto()  # its hit has a part, and its link gave no more or cannot be fetched
    NO_LINK = auto()
    NOT_TEXT = auto()  # it is a picture, a film or data


FAILURES = (Lack.FAILED_FILE, Lack.FAILED_PART)  # that another try may mend


class Lacks:
    """A row gives the same cause when it is read back as when it was written."""

    def __init__(self) -> None:
        self._numbers: dict[Lack, set[int]] = defaultdict(set)
        self._has_link = bytearray()

    def __getitem__(self, lack: Lack) -> set[int]:
        return self._numbers[lack]

    def add_document(self, has_link: bool) -> None:
        self._has_link.append(has_link)

    def note(
        self,
        number: int,
        state: DocumentState,
        error: str | None = None,
        has_unread_file: bool = False,
        media_type: str | None = None,
    ) -> None:
        for numbers in self._numbers.values():
            numbers.discard(number)
        is_whole = state not in (DocumentState.SNIPPET, DocumentState.NO_TEXT)
        if is_whole and not (has_unread_file and state in HELD):
            return
        if is_whole:
            lack = Lack.FURTHER_FILE
        elif error and error.startswith(PART_FAILED):
            lack = Lack.FAILED_PART
        elif error:
            lack = Lack.FAILED_FILE if error.startswith(FILE_FAILED) else Lack.TEASER
        elif has_unread_file:
            lack = Lack.UNREAD_FILE
        elif state is DocumentState.NO_TEXT:
            lack = Lack.UNREAD_FILE if media_type in _TYPES_WITH_TEXT else Lack.NOT_TEXT
        else:
            lack = Lack.FRUITLESS_LINK if self._has_link[number] else Lack.NO_LINK
        self._numbers[lack].add(number)
