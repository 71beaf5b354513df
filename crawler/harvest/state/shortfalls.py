"""The omissions among what was hit: pages that failed, and documents that are not held whole."""

from collections.abc import Iterator
from dataclasses import replace

from crawler.harvest.state.documents import DocumentIndex
from crawler.harvest.state.lacks import Lack
from crawler.harvest.state.sessions import SessionLog
from crawler.omissions import Effect, Omission
from crawler.store.schema import DocumentState

SHARED_KEYS_BORNE = 0.01  # of the documents: about the error of an estimate at its stop
RETRY = "They are tried again on the next run, and `crawler troubles` shows what the site sent"

# Each example follows the number of such documents.
_LACKS = {
    Lack.FAILED_FILE: Omission("failed file", 0, "of its documents' files kept failing", RETRY),
    Lack.FAILED_PART: Omission(
        "failed part",
        0,
        "documents are stored as snippets, since a later page, a tab or a button of theirs failed, "
        "or may not be followed",
        "They are tried again on the next run, and `crawler troubles` says why. Name the links and "
        "buttons to follow with `follow` under [document], or set it to false",
    ),
    Lack.TEASER: Omission(
        "withheld text",
        0,
        "documents are stored as snippets, since the site has blocked or left out their text: "
        "their pages lack words that it finds them by",
        "Give an account under [sign_in], or say where a page has its text with `text` under "
        "[document]",
    ),
    Lack.UNREAD_FILE: Omission(
        "unread file",
        0,
        "documents have their text in scans, or in a format that is not read",
        "`unread` in the view `attachments` says why, and `crawler original` writes such a file. "
        "Where a document's page is all that you want, set `attachments = false` under [document]",
    ),
    Lack.FURTHER_FILE: Omission(
        "further file",
        0,
        "documents have a scan, a file or a part of one that is not read, beside text that is",
        "`state` and `unread` in the view `attachments` name them, and `crawler original` writes "
        "them",
    ),
    Lack.FRUITLESS_LINK: Omission(
        "unread link",
        0,
        "documents are stored as snippets, since their links gave no more text, or need a browser",
        "Say where the whole text is with `url` or `text` under [document], or install Chromium",
    ),
    Lack.NO_LINK: Omission(
        "no link",
        0,
        "documents are stored as snippets, since their hits have no link to the rest",
        "If the site has an address for each, give its pattern as `url` under [document]",
    ),
    Lack.NOT_TEXT: Omission(
        "not text",
        0,
        "documents are pictures, films or data, and are recorded without their content",
        "Their links are in the view `documents`, where `content` is 'none'",
        Effect.UNTRIED,
    ),
}


class Shortfalls:
    def __init__(
        self, documents: DocumentIndex, sessions: SessionLog, max_gone: float, is_api: bool
    ) -> None:
        self._documents, self._sessions, self._max_gone = documents, sessions, max_gone
        # A snippet may be all that an API has. A page that cuts a text has the rest somewhere.
        self._counted = (
            set(Lack) - {Lack.NOT_TEXT, Lack.FURTHER_FILE} - ({Lack.NO_LINK} if is_api else set())
        )

    @property
    def whole(self) -> int:
        """Returns how many documents are held, less those that the omissions count."""
        documents = self._documents
        return documents.held - sum(len(documents.lacks[lack]) for lack in self._counted)

    @property
    def awaiting_ocr(self) -> int:
        """Returns how many documents lack their text only until OCR comes to them."""
        return len(self._documents.lacks[Lack.UNREAD_FILE] & self._documents.awaiting_ocr)

    def omissions(self, documents_a_page: float) -> Iterator[Omission]:
        documents = self._documents
        if count := documents.count(DocumentState.FAILED):
            example = f"{count:,} of its documents kept failing"
            yield Omission("failed document", count, example, RETRY, documents=count)
        for lack, omission in _LACKS.items():
            count = len(documents.lacks[lack])
            if lack in (Lack.UNREAD_FILE, Lack.FURTHER_FILE):
                count -= len(documents.lacks[lack] & documents.awaiting_ocr)
                if install := documents.ocr_advice:
                    advice = f"{install}, and run the harvest again. {omission.advice}"
                    omission = replace(omission, advice=advice)
            if count:
                example, lacking = f"{count:,} {omission.example}", count * (lack in self._counted)
                yield replace(omission, count=count, example=example, documents=lacking)
        if count := len(documents.unopened_archives):
            example = f"{count:,} documents have a ZIP that was taken for data, and not downloaded"
            advice = "Their links are in the view `attachments`, where `state` is 'recorded'"
            yield Omission("unopened archive", count, example, advice, Effect.UNTRIED)
        if failed := self._sessions.failed_pages():
            example = f"{len(failed):,} of its result pages kept failing"
            if text := failed[0].query.text:
                example += f", such as page {failed[0].page} of {text[:80]!r}"
            likely = round(len(failed) * documents_a_page)
            yield Omission("failed query", len(failed), example, RETRY, documents=likely)
        if count := len(documents.unconfirmed_files):
            example = (
                f"files of {count:,} documents failed, gave a stub or no text, or are no longer "
                "linked, and stay as they were stored"
            )
            advice = (
                "They are tried again on the next run, and `error` in the view `attachments` says "
                "why. If the links have moved, set `attachments` under [document]"
            )
            stale = None if documents.unconfirmed_share > self._max_gone else 0
            yield Omission("unconfirmed file", count, example, advice, documents=stale)
        if count := documents.kept_out:
            example = f"{count:,} documents are not stored, since they say what forgotten ones did"
            advice = "`crawler troubles` names their keys"
            yield Omission("like forgotten", count, example, advice, Effect.UNTRIED)
        if count := len(documents.inseparable):
            example = f"{count:,} keys each stand for several records that nothing tells apart"
            advice = "Say what names a record with `id` under [results]"
            hidden = count if count <= SHARED_KEYS_BORNE * documents.held else None
            yield Omission("shared key", count, example, advice, documents=hidden)
