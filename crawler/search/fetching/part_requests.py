"""Sends the requests for a record's parts, and keeps what the harvest will ask for as its files."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from crawler.errors import Trouble
from crawler.messages import Request, Response
from crawler.phrases.access import FAULT
from crawler.reading.documents import DocumentText
from crawler.reading.part_links.page import WantedLinks
from crawler.search.account import with_referer
from crawler.source import LinkShape, PartLink
from crawler.web.client import WebClient

KEPT_ANSWERS, KEPT_FILES = 32, 800  # for the eight records in flight
LONGEST_FAULT = 300  # characters of an error message, with the record's title above it

Kept = TypeVar("Kept")
Answer = tuple[Response, DocumentText | None]  # None for 304, 404 and 410
Get = Callable[[Request, WantedLinks | None, bool], Awaitable[Answer]]  # True: a known part
Check = Callable[[str, Response, DocumentText], None]


class PartRequests:
    def __init__(self, web: WebClient, get: Get, check: Check) -> None:
        self._web, self._get, self._check = web, get, check
        self._answers: dict[str, Answer | Trouble] = {}  # files that a trial has downloaded
        self._files: dict[str, Request | None] = {}  # of recent records; a button's has a request

    async def part(
        self, link: PartLink, wanted: WantedLinks, is_sure: bool
    ) -> tuple[Response, DocumentText]:
        """Returns what the link offers, or raises Trouble. `is_sure`: it is not only tried."""
        request = with_referer(link.request or Request(link.url), wanted.record.url)
        # A file is often kept on another host, and its link says that it is one.
        may_leave = link.shape is LinkShape.FILE or wanted.chosen
        request = replace(request, stays_on_site=not may_leave)
        response, read = self._checked(request.url, await self._get(request, wanted, is_sure))
        is_empty = link.shape in (LinkShape.PAGE, LinkShape.TAB) and not response.body.strip()
        is_brief = read.text and len(read.text) <= LONGEST_FAULT and not read.files
        if is_empty or (is_brief and FAULT.search(read.text or "")):
            raise Trouble(f"{request.url[:200]} answers with an error message or nothing", response)
        return response, read

    async def script(self, url: str) -> Response:
        return await self._web.send(Request(url, stays_on_site=True))

    async def file(self, url: str) -> tuple[Response, DocumentText] | None:
        """Returns a file, or None. It or its failure is kept for the harvest, which asks next."""
        try:
            answer = self._answers.get(url) or await self._get(Request(url), None, True)
        except Trouble as trouble:
            answer = trouble
        self.keep(url, answer)
        try:
            return None if isinstance(answer, Trouble) else self._checked(url, answer)
        except Trouble:
            return None

    def keep(self, url: str, answer: Answer | Trouble) -> None:
        _remember(self._answers, url, answer, KEPT_ANSWERS)

    def kept_answer(self, url: str) -> Answer | None:
        """Returns, once, a file that has just been tried. Raises Trouble if that failed."""
        answer = self._answers.pop(url, None)
        if isinstance(answer, Trouble):
            raise answer
        return answer

    def note_file(self, url: str, request: Request | None = None) -> None:
        _remember(self._files, url, request or self._files.get(url), KEPT_FILES)

    def is_file(self, url: str) -> bool:
        return url in self._files

    def request_for(self, url: str) -> Request | None:
        """Returns what to send for a file that a button gives."""
        return self._files.get(url)

    def _checked(self, url: str, answer: Answer) -> tuple[Response, DocumentText]:
        response, read = answer
        if read is None:
            raise Trouble(f"{url[:200]} answers with status {response.status}", response)
        self._check(url, response, read)
        return response, read


def _remember(recent: dict[str, Kept], url: str, value: Kept, most: int) -> None:
    recent.pop(url, None)
    recent[url] = value
    if len(recent) > most:
        del recent[next(iter(recent))]
