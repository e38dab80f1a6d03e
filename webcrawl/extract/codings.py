"""The content codings as generators of small pieces, so that a reader can stop at any size.

A decoder raises Damaged, after the pieces it could read, unless its stream ends properly. Like
browsers, the decoders ignore the checksums of gzip and zlib.
"""

import re
import sys
from collections.abc import Callable, Generator, Iterator

import brotli  # type: ignore[import-untyped]
from isal import igzip_lib

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

GZIP_MAGIC = b"\x1f\x8b"
ZSTD_MAGIC = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # a frame, or one to skip
MAX_MEMBERS = 20_000  # of gzip, or frames of zstd; empty ones cost time and reach no size limit

_INPUT_BYTES = 16 * 1024  # a fault loses only the output of the slice that holds it
_PIECE_BYTES, _FIRST_PIECE_BYTES = 128 * 1024, 4096  # the first is often all that is wanted
_GZIP_HEADER_BYTES, _GZIP_TRAILER_BYTES, _ZLIB_TRAILER_BYTES = 10, 8, 4
_HAS_CHECKSUM, _HAS_EXTRA, _HAS_NAME, _HAS_COMMENT = 2, 4, 8, 16
_DEFLATE_METHOD = 8
_ENDS_EARLY = "the stream ends early"

Decoder = Callable[[bytes], Iterator[bytes]]


class Damaged(Exception):
    """The stream is corrupt or cut short."""


def ungzip(data: bytes) -> Iterator[bytes]:
    position = 0
    for _ in range(MAX_MEMBERS):
        start = _after_gzip_header(data, position)
        position = yield from _stream(igzip_lib.IgzipDecompressor(), data, start)
        position += _GZIP_TRAILER_BYTES
        if not data.startswith(GZIP_MAGIC, position):
            return  # the end, padding, or a cache's comment
    raise Damaged(f"it has more than {MAX_MEMBERS:,} parts")


def inflate(data: bytes) -> Iterator[bytes]:
    """`deflate` should have zlib's wrapper, and often comes without."""
    end = yield from _stream(igzip_lib.IgzipDecompressor(), data, 2 if has_zlib_header(data) else 0)
    if len(data) - end > _ZLIB_TRAILER_BYTES:
        raise Damaged("other data follows the stream")


def unzstd(data: bytes) -> Iterator[bytes]:
    position = 0
    for _ in range(MAX_MEMBERS):
        position = yield from _stream(zstd.ZstdDecompressor(), data, position)
        if not ZSTD_MAGIC.match(data, position):
            return
    raise Damaged(f"it has more than {MAX_MEMBERS:,} parts")


def unbrotli(data: bytes) -> Iterator[bytes]:
    decoder = brotli.Decompressor()
    try:
        for start in range(0, len(data), _INPUT_BYTES):
            part = data[start : start + _INPUT_BYTES]
            while piece := decoder.process(part, output_buffer_limit=_PIECE_BYTES):
                yield piece
                part = b""
                if decoder.is_finished():
                    return
            if decoder.is_finished():
                return
    except brotli.error:
        raise Damaged("the stream is corrupt") from None
    raise Damaged(_ENDS_EARLY)


def has_zlib_header(data: bytes) -> bool:
    header = int.from_bytes(data[:2])
    return header & 0x8F20 == _DEFLATE_METHOD << 8 and header % 31 == 0


def _stream(
    decoder: igzip_lib.IgzipDecompressor | zstd.ZstdDecompressor, data: bytes, position: int
) -> Generator[bytes, None, int]:
    """The pieces of the stream that starts at `position`. Returns where it ends."""
    size = _FIRST_PIECE_BYTES
    while not decoder.eof:
        part = data[position : position + _INPUT_BYTES] if decoder.needs_input else b""
        position += len(part)
        try:
            piece = decoder.decompress(part, size)
        except (igzip_lib.IsalError, zstd.ZstdError):  # type: ignore[misc]  # a fault in its stub
            raise Damaged("the stream is corrupt") from None
        if not (piece or part or decoder.eof) and (
            position >= len(data) or not decoder.needs_input
        ):
            raise Damaged(_ENDS_EARLY)
        size = _PIECE_BYTES
        yield piece
    return position - len(decoder.unused_data)


def _after_gzip_header(data: bytes, start: int) -> int:
    position = start + _GZIP_HEADER_BYTES
    if position > len(data) or data[start + 2] != _DEFLATE_METHOD:
        raise Damaged("its header is corrupt")
    flags = data[start + 3]
    if flags & _HAS_EXTRA:
        position += 2 + int.from_bytes(data[position : position + 2], "little")
    for flag in (_HAS_NAME, _HAS_COMMENT):
        if flags & flag:
            position = data.find(0, position) + 1 or len(data)
    return position + (2 if flags & _HAS_CHECKSUM else 0)
