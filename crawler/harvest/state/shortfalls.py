"""The omissions among what was hit: pages that failed, and documents that are not held whole."""

from collections.abc import Iterator

from crawler.harvest.state.documents import DocumentIndex
from crawler.harvest.state.sessions import SessionLog
from crawler.omissions import Omission
from crawler.store.schema import DocumentState

SHARED_KEYS_BORNE = 0.01  # of the documents: about the error of an estimate at its stop
RETRY = "They are tried again on the next run, and `crawler troubles` shows what the site sent"


def held_whole(documents: DocumentIndex) -> int:
    """Returns how many documents are held and not counted by `of_documents`."""
    return documents.held - len(documents.teasers) - len(documents.lacking_files)


def of_sessions(sessions: SessionLog, documents_a_page: float) -> Iterator[Omission]:
    if failed := sessions.failed_pages():
        first = failed[0]
        example = f"{len(failed):,} of its result pages kept failing"
        if first.query.text:
            example += f", such as page {first.page} of {first.query.text[:80]!r}"
        likely = round(len(failed) * documents_a_page)
        yield Omission("failed query", len(failed), example, RETRY, documents=likely)


def of_documents(documents: DocumentIndex, max_gone: float) -> Iterator[Omission]:
    if count := documents.count(DocumentState.FAILED):
        example = f"{count:,} of its documents kept failing"
        yield Omission("failed document", count, example, RETRY, documents=count)
    if count := len(documents.lacking_files):
        example = f"{count:,} of its documents' files kept failing"
        yield Omission("failed file", count, example, RETRY, documents=count)
    if count := len(documents.unconfirmed_files):
        example = (
            f"files of {count:,} documents failed, gave no text or are no longer linked, and stay "
            "as they were stored"
        )
        advice = (
            "They are tried again on the next run, and `error` in the view `attachments` says why. "
            "If the links have moved, set `attachments` under [document]"
        )
        stale = None if documents.unconfirmed_share > max_gone else 0
        yield Omission("unconfirmed file", count, example, advice, documents=stale)
    if count := len(documents.teasers):
        example = (
            f"the site has blocked or left out the text of {count:,} documents, whose pages lack "
            "words that it finds them by, so they are stored as snippets"
        )
        advice = (
            "Give an account under [sign_in], or say where a page has its text with `text` under "
            "[document]"
        )
        yield Omission("withheld text", count, example, advice, documents=count)
    if count := len(documents.inseparable):
        example = f"{count:,} keys each stand for several records that nothing tells apart"
        advice = "Say what names a record with `id` under [results]"
        is_borne = count <= SHARED_KEYS_BORNE * documents.held
        yield Omission("shared key", count, example, advice, documents=count if is_borne else None)
