"""Notes, for the next commit, a document's files and the responses that it was read from."""

from collections.abc import Callable, Sequence
from hashlib import blake2b

from crawler.harvest.state.writer import BatchWriter
from crawler.messages import Response
from crawler.settings.source import SourceSettings
from crawler.source import Content, Document
from crawler.store.responses import ATTACHMENT_COLUMNS, KeptResponse
from crawler.store.schema import ResponseKind, now

READERS = 3  # raise it when reading changes so much that a 304 must not keep an old reading


class Originals:
    def __init__(
        self, writer: BatchWriter, settings: SourceSettings, hash_of_link: Callable[[str], bytes]
    ) -> None:
        self._writer, self._hash_of_link = writer, hash_of_link
        self._are_kept = settings.keep_responses
        self.are_new = True  # False while stored responses are read again
        chosen = settings.document.model_dump_json(exclude_defaults=True)
        said = f"{READERS} {self._are_kept} {chosen}"
        self.read_under = blake2b(said.encode(), digest_size=6).hexdigest()

    def keep_results(self, numbers: Sequence[int], response: Response) -> None:
        if numbers:
            self._keep(numbers, ResponseKind.RESULTS, response)

    def keep_files(self, number: int, document: Document) -> None:
        self._writer.batch.attachments[number] = [
            {name: getattr(file, name) for name in ATTACHMENT_COLUMNS}
            | {"document_number": number, "position": position}
            | {"url_hash": self._hash_of_link(file.url)}
            for position, file in enumerate(document.attachments, 1)
        ]

    def keep(self, number: int, document: Document, is_first: bool) -> None:
        if document.attachments or not is_first:
            self.keep_files(number, document)
        if document.content is Content.LINKED:
            self._keep([number], ResponseKind.DOCUMENT, document.response)
        elif document.response.body and not is_first:  # the first came with its query session
            self._keep([number], ResponseKind.RESULTS, document.response)
        for page in document.later_pages:
            self._keep([number], ResponseKind.LATER_PAGE, page)
        for response in filter(None, (file.response for file in document.attachments)):
            self._keep([number], ResponseKind.ATTACHMENT, response)

    def note_revised(self, number: int, response: Response) -> None:
        """Where the new response is not kept, an older one must not pass for it."""
        if self.are_new and (response.is_partial or not self._are_kept):
            self._writer.batch.outdated.append(number)

    def _keep(self, numbers: Sequence[int], kind: ResponseKind, response: Response) -> None:
        if self._are_kept and self.are_new and not response.is_partial:
            self._writer.batch.responses.append(KeptResponse(numbers, kind, response, now()))
