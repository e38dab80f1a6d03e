"""The character encoding of a file that is no web page: a seed file, a sitemap, a style sheet."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

PIECE_BYTES = 16 * 1024


def encoding_of(pieces: Iterable[bytes], among: Iterable[str] | None = None) -> str:
    """The codec that chardet names, given the file's start and the part where its ASCII ends."""
    start, sample = b"", list[bytes]()
    with suppress(Exception):  # whoever reads a damaged file next meets the fault, and reports it
        for piece in pieces:
            if sample or not piece.isascii() or (not start and 0 in piece):  # UTF-16 has zeros
                sample.append(piece)
            else:
                start = start or piece[:1024]  # room for a declaration
            if len(sample) > 2:
                break
    if not sample:
        return "ascii"
    import chardet  # its models take 0.1 s and 30 MB to load, which most crawls are spared

    found = chardet.detect(start + b"".join(sample), include_encodings=among, prefer_superset=True)
    return found["encoding"] or "utf-8"


def pieces_of(body: bytes) -> Iterator[bytes]:
    return (body[start : start + PIECE_BYTES] for start in range(0, len(body), PIECE_BYTES))
