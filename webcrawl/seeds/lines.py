"""A seed file as text, in pieces or numbered lines, whatever its encoding and line ends."""

import re
from collections.abc import Iterator
from typing import IO, TextIO

from webcrawl.extract.file_encoding import PIECE_BYTES, encoding_of

MAX_LINE_CHARS = 64 * 1024

# Offered more code pages, a detector misreads one accented host in twenty.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# How another script, or a line of UTF-8, reads in Windows-1252. Either would give a wrong host.
_GARBLED = re.compile(r"[^\0-\x7f]{3,}|[Â-ß][^\0-\x7fÀ-ÿ]")
_FILLED_LINE_END = re.compile(r"\n(?<=[^\n]\n)")

Line = tuple[int, str]


def text_encoding(stream: IO[bytes]) -> str:
    encoding = encoding_of(iter(lambda: stream.read(PIECE_BYTES), b""), _ENCODINGS)
    stream.seek(0)
    return encoding


def read_pieces(text: TextIO) -> Iterator[str]:
    """The text from its start, cut anywhere."""
    text.seek(0)
    while piece := text.read(MAX_LINE_CHARS):
        yield tidied(piece, text)


def read_lines(text: TextIO) -> Iterator[Line]:
    """Lines without their ends. A line over MAX_LINE_CHARS is cut just past that length."""
    text.seek(0)
    number = 1
    while line := text.readline(MAX_LINE_CHARS + 1):
        rest = line
        while len(rest) > MAX_LINE_CHARS and not rest.endswith("\n"):
            rest = text.readline(MAX_LINE_CHARS + 1)
        yield number, tidied(line.rstrip("\n"), text)
        number += 1


def count_lines(text: TextIO) -> int:
    """The lines that are not empty."""
    count, last = 0, "\n"
    for piece in read_pieces(text):
        count += len(_FILLED_LINE_END.findall(last + piece))
        last = piece[-1:] or last
    return count + (last != "\n")


def tidied(part: str, text: TextIO) -> str:
    """Joining files leaves their BOMs, and DOS programs end a file with Ctrl-Z."""
    part = part.lstrip("\ufeff").rstrip("\x1a")
    return part if part.isascii() or "1252" not in text.encoding else _GARBLED.sub("\ufffd", part)
