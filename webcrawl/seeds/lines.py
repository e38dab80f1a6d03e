"""A seed file as numbered lines of text, whatever its compression, encoding and line ends."""

import gzip
import io
import re
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from pathlib import Path

from webcrawl.extract.file_encoding import PIECE_BYTES, encoding_of
from webcrawl.model import CrawlError
from webcrawl.seeds.sources import describe

MAX_LINE_CHARS = 64 * 1024

_HEAD_BYTES = 4096
_GZIP_MAGIC = b"\x1f\x8b"
_SPREADSHEET = "is a spreadsheet; save it as CSV"
_ARCHIVE = "is an archive that can't be read; unpack it, or use gzip"
_ZIP_MAGIC = b"PK\x03\x04"
_SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")
_SPREADSHEET_PARTS = (b"[Content_Types].xml", b"xl/", b"docProps/", b"opendocument.spreadsheet")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": _SPREADSHEET,
    _ZIP_MAGIC: _ARCHIVE,
    _GZIP_MAGIC: "is gzipped twice; unpack it",
    b"\xfd7zXZ": _ARCHIVE,
    b"\x28\xb5\x2f\xfd": _ARCHIVE,
    b"BZh91AY": _ARCHIVE,
    b"%PDF-": "is a PDF; save it as plain text or CSV",
    b"{\\rtf": "is rich text; save it as plain text",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
# Offered more code pages, a detector misreads one accented host in twenty.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# How another script, or a line of UTF-8, reads in Windows-1252. Either would give a wrong host.
_GARBLED = re.compile(r"[^\0-\x7f]{3,}|[Â-ß][^\0-\x7fÀ-ÿ]")

Line = tuple[int, str]


class DamagedFile(Exception):
    """A seed file could not be read to its end. `args` are a line's number and the problem."""


def read_lines(path: Path) -> Generator[Line, None, None]:
    """Lines without their ends. A line over MAX_LINE_CHARS is cut just past that length."""
    with ExitStack() as stack:
        try:
            text = _open_text(path, stack)
        except (OSError, EOFError, zlib.error) as error:
            raise CrawlError(f"{describe(path)} can't be read: {_cause(error)}") from None
        yield from _numbered(text)


def _open_text(path: Path, stack: ExitStack) -> io.TextIOWrapper:
    if path.is_dir():
        raise CrawlError(f"{describe(path)} is a directory; name a file in it")
    if path.exists() and not path.is_file():
        raise CrawlError(f"{describe(path)} is a pipe or device; save the seeds in a file")
    plain = stack.enter_context(path.open("rb"))
    stream: io.BufferedReader | gzip.GzipFile = plain
    if plain.peek(2).startswith(_GZIP_MAGIC):
        stream = stack.enter_context(gzip.GzipFile(fileobj=plain))
    head = stream.read1(_HEAD_BYTES)
    stream.seek(0)
    encoding = encoding_of(iter(lambda: stream.read1(PIECE_BYTES), b""), _ENCODINGS)
    stream.seek(0)
    if problem := _format_problem(path, head, encoding):
        raise CrawlError(f"{describe(path)} {problem}")
    return stack.enter_context(io.TextIOWrapper(stream, encoding, "replace"))


def _format_problem(path: Path, head: bytes, encoding: str) -> str | None:
    if head.startswith(_ZIP_MAGIC) and (
        path.suffix.lower() in _SPREADSHEET_SUFFIXES or any(p in head for p in _SPREADSHEET_PARTS)
    ):
        return _SPREADSHEET
    for magic, problem in _OTHER_FORMATS.items():
        if head.startswith(magic):
            return problem
    text = head.decode(encoding, "replace")
    controls = len(_CONTROL.findall(text))
    if controls > 4 and controls * 20 > len(text):  # a stray one is only a bad line
        return "is binary, not text; save it as plain text or CSV"
    return None


def _numbered(text: io.TextIOWrapper) -> Iterator[Line]:
    number, is_legacy = 1, text.encoding.endswith("1252")
    try:
        while line := text.readline(MAX_LINE_CHARS + 1):
            rest = line
            while len(rest) > MAX_LINE_CHARS and not rest.endswith("\n"):
                rest = text.readline(MAX_LINE_CHARS + 1)
            # Joining files leaves their BOMs, and DOS programs end a file with Ctrl-Z.
            line = line.lstrip("\ufeff").rstrip("\n\x1a")
            yield number, _GARBLED.sub("\ufffd", line) if is_legacy else line
            number += 1
    except (OSError, EOFError, zlib.error) as error:
        raise DamagedFile(number, f"can't be read from here on: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    return (getattr(error, "strerror", None) or "its gzip data is damaged or cut short").lower()
