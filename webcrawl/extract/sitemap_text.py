"""A sitemap's bytes as pieces of text: unzipped and decoded, in flat memory."""

import codecs
import io
from collections.abc import Iterator
from contextlib import suppress

from webcrawl.extract.codings import GZIP_MAGIC, Damaged, ungzip
from webcrawl.extract.compression import peek
from webcrawl.extract.file_encoding import encoding_of, pieces_of

MAX_SITEMAP_BYTES = 128 * 1024 * 1024  # unzipped; the protocol allows 50 MiB
MAX_GZIP_LAYERS = 3  # a .gz file, zipped again by the server, and one to spare

_MAX_INNER_GZIP_BYTES = 32 * 1024 * 1024  # a gzip file within another is held whole, still zipped
_MEMBER_COST = 1024  # in bytes, so that endless empty gzip members reach the limit too


class SitemapTooLarge(Exception):
    """A sitemap passed a limit. The entries before that point are good."""


def text_pieces(body: bytes, max_bytes: int = MAX_SITEMAP_BYTES) -> Iterator[str]:
    """The text, ending in a line break unless damaged compression cut it short."""
    for _ in range(MAX_GZIP_LAYERS - 1):
        if body.startswith(GZIP_MAGIC) and peek(body, "gzip", 2) == GZIP_MAGIC:
            inner = io.BytesIO()
            with suppress(Damaged, SitemapTooLarge):  # what came before the fault is still read
                inner.writelines(_unzipped(body, min(max_bytes, _MAX_INNER_GZIP_BYTES)))
            body = inner.getvalue()
    encoding = encoding_of(_unzipped(body, max_bytes))
    with suppress(Damaged, UnicodeError):
        for piece in codecs.iterdecode(_unzipped(body, max_bytes), encoding, "replace"):
            yield piece.lstrip("\ufeff")
        yield "\n"


def _unzipped(body: bytes, max_bytes: int) -> Iterator[bytes]:
    size = 0
    for piece in ungzip(body) if body.startswith(GZIP_MAGIC) else pieces_of(body):
        size += len(piece) or _MEMBER_COST
        if size > max_bytes:
            raise SitemapTooLarge(f"the sitemap is larger than {max_bytes:,} bytes")
        yield from pieces_of(piece)
