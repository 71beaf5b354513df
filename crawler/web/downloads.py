"""A response that may be a large file, or a file that is not worth its download."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from tempfile import TemporaryFile
from typing import IO

import trio

from crawler.errors import Refused
from crawler.messages import PAGE_BYTES, PART_BYTES, Response

SizeLimit = Callable[[str, Mapping[str, str], bytes], int]  # by URL, headers and first bytes

FIRST_BYTES = 8 << 10  # that tell its type
SLOWEST_BYTES_A_SECOND = 50_000  # at which a file earns more time than a page has


class Download:
    def __init__(
        self, url: str, headers: Mapping[str, str], limit: SizeLimit, time: trio.CancelScope
    ) -> None:
        self._url, self._headers, self._size_limit = url, headers, limit
        self._time, self._deadline = time, time.deadline
        self._start = b""
        self._file: IO[bytes] | None = None
        self.most_bytes = PAGE_BYTES

    def take(self, body: bytearray) -> None:
        """Moves what has come of a large file out of `body`. Sets `most_bytes`, perhaps to 0."""
        if not self._start and len(body) >= FIRST_BYTES:
            self._start = bytes(body[:FIRST_BYTES])
            self.most_bytes = self._size_limit(self._url, self._headers, self._start)
        if self.most_bytes <= PAGE_BYTES:
            return
        size = len(body) + (self._file.tell() if self._file else 0)
        stated = self._headers.get("content-length", "")
        if max(size, int(stated) if stated.isdecimal() else 0) > self.most_bytes:
            raise Refused(f"the file is larger than {self.most_bytes >> 20} MB")
        self._time.deadline = self._deadline + size / SLOWEST_BYTES_A_SECOND
        if size > PART_BYTES:
            self._file = self._file or TemporaryFile()  # noqa: SIM115
            self._file.write(body)
            body.clear()

    def finish(self, response: Response) -> Response:
        if self._file is None:
            return response if self.most_bytes else replace(response, is_partial=True)
        self._file.flush()
        return replace(response, body=self._start, file=self._file)
