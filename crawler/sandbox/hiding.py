"""Finds the secrets that a response's bytes do not show, since they are encoded or compressed."""

import html
import mmap
import pickle
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import reduce
from io import BytesIO
from pathlib import Path
from typing import TypeVar, cast

from crawler.messages import Response
from crawler.secrets import Secrets

Result = TypeVar("Result")

MOST_NESTED = 3  # such as a spreadsheet within a DOCX within a ZIP
_PDF_STREAM = re.compile(rb"(?<!end)stream\r?\n")
_TAG = re.compile(rb"<[^<>]*>")
_CHUNK_BYTES = 1 << 16

_secrets: ContextVar[Callable[[], Sequence[Secrets]]] = ContextVar("secrets", default=tuple)


@contextmanager
def hiding(secrets: Callable[[], Sequence[Secrets]]) -> Iterator[None]:
    """Within it, and in the tasks that start there, nothing that is read holds one of these."""
    token = _secrets.set(secrets)
    try:
        yield
    finally:
        _secrets.reset(token)


def secrets_to_hide() -> Sequence[Secrets]:
    return _secrets.get()()


def without_secrets(read: Result, *sources: object) -> Result:
    """Returns what was read with markers in all its strings, however they are nested.

    If it held a secret, the responses among `sources` are withheld.
    """
    if not (secrets := secrets_to_hide()):
        return read
    pickled = pickle.dumps(read)  # has each string in UTF-8
    if not any(each.may_be_in(pickled) for each in secrets):
        return read
    writer = _Hiding(file := BytesIO(), secrets)
    writer.dump(read)
    for source in sources:
        if writer.has_hidden and isinstance(source, Response):
            source.withhold()
    return cast(Result, _Hidden(BytesIO(file.getvalue())).load())


def hide_in_error(error: Exception) -> None:
    error.args = without_secrets(error.args)


class _Hiding(pickle.Pickler):
    def __init__(self, file: BytesIO, secrets: Sequence[Secrets]) -> None:
        super().__init__(file)
        self._secrets, self.has_hidden = secrets, False

    def persistent_id(self, value: object) -> str | None:
        if not isinstance(value, str) or not any(
            each.is_in(value.encode(errors="replace")) for each in self._secrets
        ):
            return None
        self.has_hidden = True
        return reduce(lambda text, each: each.hide(text), self._secrets, value)


class _Hidden(pickle.Unpickler):
    def persistent_load(self, text: str) -> str:
        return text


def is_compressed(body: bytes) -> bool:
    return body.startswith((b"PK", b"\x1f\x8b")) or b"%PDF" in body[:1024]


def inflates_to_a_secret(body: bytes, path: str | None, secrets: Sequence[Secrets]) -> bool:
    """Whether any compressed part holds one, also a footer or metadata that is never read.

    Call it in the sandbox. `path` has the whole of a large file.
    """
    data: bytes | mmap.mmap = body
    if path:
        with Path(path).open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    parts = _inflated(data, path, MOST_NESTED)
    return any(each.is_in(form) for part in parts for form in _forms(part) for each in secrets)


def _forms(part: bytes) -> Iterator[bytes]:
    yield part
    if part.lstrip(b"\xef\xbb\xbf").startswith(b"<"):  # a word processor splits words into runs
        yield html.unescape(_TAG.sub(b"", part).decode(errors="replace")).encode(errors="replace")


def _inflated(data: bytes | mmap.mmap, path: str | None, depth: int) -> Iterator[bytes]:
    if data[:2] == b"PK":
        parts = _members(path or BytesIO(data))
    elif data[:2] == b"\x1f\x8b":
        parts = iter([_stream_at(data, 0)])
    else:
        parts = (_stream_at(data, found.end()) for found in _PDF_STREAM.finditer(data))
    for part in parts:
        yield part
        if depth > 1 and is_compressed(part):
            yield from _inflated(part, None, depth - 1)


def _members(file: str | BytesIO) -> Iterator[bytes]:
    unreadable = zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError
    with suppress(*unreadable), zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            with suppress(*unreadable):
                yield archive.read(member)


def _stream_at(data: bytes | mmap.mmap, start: int) -> bytes:
    """Returns as much as inflates from there."""
    inflater, parts = zlib.decompressobj(zlib.MAX_WBITS | 32), []
    with suppress(zlib.error):
        while not inflater.eof and (chunk := data[start : start + _CHUNK_BYTES]):
            parts.append(inflater.decompress(chunk))
            start += _CHUNK_BYTES
    return b"".join(parts)
