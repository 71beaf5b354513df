"""HTTP requests and responses as plain values."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from tempfile import TemporaryFile
from typing import IO

HIDDEN_COOKIE = "-secret-cookie-"  # in responses of format 2, for any cookie that looked random
PAGE_BYTES = 32 << 20
FILE_BYTES = 256 << 20  # repositories commonly take files of up to 200 MB
PART_BYTES = 2 << 20  # the most of a file that is in memory at once


@dataclass(frozen=True)
class Request:
    url: str
    method: str = "GET"
    body: str | None = None  # already encoded for its Content-Type; sent as UTF-8
    headers: Mapping[str, str] = field(default_factory=dict)
    stays_on_site: bool = False  # a redirect to another site is refused


@dataclass
class _Keeping:
    """Shared by a response and its copies, since a secret may come to light in any of them."""

    is_withheld: bool = False


@dataclass(frozen=True)
class Response:
    url: str  # after redirects
    status: int
    headers: Mapping[str, str]  # names in lower case, repeated values joined by commas
    body: bytes
    redirected: bool = False
    is_partial: bool = False  # never kept: only its start was read, or it shows a forgotten record
    file: IO[bytes] | None = None  # a temporary one with a large body, of which `body` is the start
    # With the credentials that the site issued, where this has markers. Only for a browser's page.
    for_scripts: "Response | None" = field(default=None, repr=False, compare=False)
    _keeping: _Keeping = field(default_factory=_Keeping, repr=False, compare=False)

    @property
    def is_withheld(self) -> bool:
        """Whether its body holds a secret that no marker can replace, and so is never stored."""
        return self._keeping.is_withheld

    def withhold(self) -> None:
        self._keeping.is_withheld = True

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")

    @cached_property
    def sha256(self) -> str:
        digest = hashlib.sha256()
        for part in self.parts():
            digest.update(part)
        return digest.hexdigest()

    @property
    def size(self) -> int:
        return os.fstat(self.file.fileno()).st_size if self.file else len(self.body)

    def parts(self) -> Iterator[bytes]:
        """The whole body. A part ends with a line where it can, so that no secret is cut in two."""
        if self.file is None:
            yield self.body
            return
        at = 0  # not the file's own position, which other threads and a parser share
        while ahead := os.pread(self.file.fileno(), 2 * PART_BYTES, at):
            part = ahead[: ahead.find(b"\n", PART_BYTES) + 1 or None]
            at += len(part)
            yield part

    def with_parts(self, parts: Iterable[bytes]) -> "Response":
        rest = iter(parts)
        first, second = next(rest, b""), next(rest, None)
        if second is None:
            return replace(self, body=first, file=None)
        file = TemporaryFile()  # noqa: SIM115
        file.writelines(chain([first, second], rest))
        file.flush()
        return replace(self, body=first, file=file)
