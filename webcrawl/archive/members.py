"""Reads a file of gzip members, each in pieces of a bounded size."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol, cast

from isal import isal_zlib

from webcrawl.archive.warc import GZIP_WRAPPER
from webcrawl.model import CrawlError

_BAD_GZIP = cast(type[Exception], isal_zlib.error)  # its stub makes it an instance
_HEAD = b"\x1f\x8b\x08\0\0\0\0\0"  # no flags and no date, which no checksum covers
_CHUNK_BYTES = 1 << 14  # deflate packs a thousand to one, so a piece has at most 17 MB


class Damage(CrawlError):
    """A file's bytes are not what was written. The message doesn't name the file."""


class Readable(Protocol):
    """A local file or an object in a bucket, read from its start."""

    def read(self, size: int, /) -> bytes: ...


class Span(NamedTuple):
    """The place of one gzip member in its file."""

    offset: int
    length: int


class Members:
    """The members in the first `limit` bytes, which must all be there and end with a member.

    Read each to its end before taking the next. `last` is then its place.
    """

    def __init__(self, stream: Readable, limit: int | None = None) -> None:
        self.last = Span(0, 0)
        self._stream, self._limit = stream, limit
        self._position = 0
        self._unused = b""

    def __iter__(self) -> Iterator[Iterator[bytes]]:
        while chunk := self._unused or self._read():
            yield self._pieces(chunk)

    def _pieces(self, chunk: bytes) -> Iterator[bytes]:
        offset, head = self._position - len(chunk), b""
        inflater = isal_zlib.decompressobj(GZIP_WRAPPER)
        while True:
            head += chunk[: len(_HEAD) - len(head)]
            try:
                piece = inflater.decompress(chunk)
            except _BAD_GZIP:
                raise Damage(f"the gzip member at byte {offset:,} is corrupt") from None
            yield piece
            if inflater.eof:
                break
            if not (chunk := self._read()):
                raise Damage(f"the gzip member at byte {offset:,} is cut short")
        if head != _HEAD:
            raise Damage(f"the head of the gzip member at byte {offset:,} is corrupt")
        self._unused = inflater.unused_data
        self.last = Span(offset, self._position - len(self._unused) - offset)

    def _read(self) -> bytes:
        left = _CHUNK_BYTES if self._limit is None else self._limit - self._position
        chunk = self._stream.read(min(_CHUNK_BYTES, left)) if left else b""
        if left and not chunk and self._limit is not None:
            raise Damage(f"it ends after {self._position:,} of {self._limit:,} bytes")
        self._position += len(chunk)
        return chunk
