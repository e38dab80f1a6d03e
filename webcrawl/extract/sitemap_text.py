"""A sitemap's bytes as pieces of text: unzipped and decoded, in flat memory."""

import codecs
import re
import zlib
from collections.abc import Iterator
from itertools import chain

from w3lib.encoding import resolve_encoding

from webcrawl.policy.byte_order import evident_encoding

MAX_SITEMAP_BYTES = 128 * 1024 * 1024  # unzipped; the protocol allows 50 MiB
MAX_GZIP_LAYERS = 3  # a .gz file, zipped again by the server, and one to spare
HEAD_BYTES = 16 * 1024  # what the first piece holds at least, unless the file is shorter

_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_WINDOW = 16 + zlib.MAX_WBITS
_MEMBER_COST = 1024  # in bytes, so that endless empty members reach the limit too
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^<>]{0,100}?encoding\s*=\s*["']([\w.:-]{1,40})""")
_ASCII_PROBE = r"<?xml +AGE- \u0041 &/>"
_UNDECODED_AS_WINDOWS_1252 = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)
}


class SitemapTooLarge(Exception):
    """A sitemap passed a limit. The entries before that point are good."""


def text_pieces(body: bytes, max_bytes: int = MAX_SITEMAP_BYTES) -> Iterator[str]:
    """The text, ending in a line break unless damaged compression cut it short.

    Bytes that are not valid UTF-8 stay as surrogates: pass what is kept through `mend_encoding`.
    """
    slices = (body[start : start + HEAD_BYTES] for start in range(0, len(body), HEAD_BYTES))
    try:
        head, rest = _split_head(_limited(slices, max_bytes))
        for _ in range(MAX_GZIP_LAYERS):
            if head.startswith(_GZIP_MAGIC):
                head, rest = _split_head(_unzipped(chain([head], rest), max_bytes))
        encoding = evident_encoding(head) or _declared_encoding(head) or "utf-8"
        errors = "surrogateescape" if encoding == "utf-8" else "replace"
        decoder = codecs.getincrementaldecoder(encoding)(errors)
        yield decoder.decode(head).lstrip("\ufeff")
        yield from map(decoder.decode, rest)
    except (zlib.error, UnicodeError):
        return
    yield "\n"


def mend_encoding(text: str) -> str:
    """Read the bytes that were not UTF-8 as Windows-1252, the usual undeclared encoding."""
    return text if text.isascii() else text.translate(_UNDECODED_AS_WINDOWS_1252)


def _split_head(pieces: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    head = b""
    try:
        for piece in pieces:
            head += piece
            if len(head) >= HEAD_BYTES:
                break
    except (zlib.error, SitemapTooLarge) as error:
        return head, _failing(error)  # what came before the fault is still read
    return head, pieces


def _failing(error: Exception) -> Iterator[bytes]:
    yield from ()
    raise error


def _limited(pieces: Iterator[bytes], max_bytes: int) -> Iterator[bytes]:
    size = 0
    for piece in pieces:
        size += len(piece) or _MEMBER_COST
        if size > max_bytes:
            raise SitemapTooLarge(f"the sitemap is larger than {max_bytes:,} bytes")
        yield piece


def _unzipped(pieces: Iterator[bytes], max_bytes: int) -> Iterator[bytes]:
    return _limited(_gzip_members(pieces), max_bytes)


def _gzip_members(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Each member's content, with an empty piece between members."""
    member = zlib.decompressobj(_GZIP_WINDOW)
    for piece in pieces:
        while piece:
            if member.eof:
                if not _GZIP_MAGIC.startswith(piece[:2]):
                    return  # padding, or a cache's comment after the data
                member = zlib.decompressobj(_GZIP_WINDOW)
                yield b""
            yield member.decompress(piece, HEAD_BYTES)
            piece = member.unused_data if member.eof else member.unconsumed_tail
    if not member.eof:
        yield member.flush()
        raise zlib.error("the stream ends early")


def _declared_encoding(head: bytes) -> str | None:
    declared = _DECLARED_ENCODING.match(head)
    if not declared:
        return None
    try:
        encoding = resolve_encoding(declared[1].decode())
        # The declaration was just read as ASCII, so an encoding that disagrees is a false claim.
        if encoding and _ASCII_PROBE.encode().decode(encoding, "replace") == _ASCII_PROBE:
            return encoding
    except (LookupError, ValueError):
        pass
    return None
