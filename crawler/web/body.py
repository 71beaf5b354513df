"""A response's body, inflated within a limit."""

import zlib

import httpx

from crawler.errors import Refused

GZIP_START = b"\x1f\x8b"


class _Inflater:
    """Reads gzip's members one after another, and ignores padding after the last."""

    def __init__(self) -> None:
        self._member = zlib.decompressobj(zlib.MAX_WBITS | 32)
        self._after = b""  # what has come since the end of a member

    @property
    def is_complete(self) -> bool:
        return self._member.eof and self._after != GZIP_START[:1]

    def inflate(self, chunk: bytes, body: bytearray, most_bytes: int) -> None:
        while chunk and len(body) <= most_bytes:
            if self._member.eof:
                chunk = self._after + chunk
                if not chunk.startswith(GZIP_START):
                    self._after = chunk[: len(GZIP_START)]
                    return
                self._member, self._after = zlib.decompressobj(zlib.MAX_WBITS | 32), b""
            body += self._member.decompress(chunk, most_bytes + 1 - len(body))
            chunk = self._member.unused_data


async def read_body(answer: httpx.Response, most_bytes: int) -> bytes:
    coding = answer.headers.get("content-encoding", "").lower()
    inflater = _Inflater() if coding in ("gzip", "x-gzip", "deflate") else None
    body, received = bytearray(), 0
    assert isinstance(answer.stream, httpx.AsyncByteStream)
    async for chunk in answer.stream:
        if coding in ("br", "zstd"):
            raise Refused(f"the page is compressed with {coding}, though only gzip was offered")
        received += len(chunk)
        if inflater:
            inflater.inflate(chunk, body, most_bytes)
        else:
            body += chunk
        if max(len(body), received) > most_bytes:
            raise Refused(f"the page is larger than {most_bytes >> 20} MB")
    if inflater and received and not inflater.is_complete:
        raise zlib.error("cut short")
    return bytes(body)
