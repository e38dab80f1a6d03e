"""A seed file as numbered lines of text, whatever its compression, encoding and line ends."""

import gzip
import io
import re
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from pathlib import Path

from webcrawl.model import CrawlError
from webcrawl.policy.byte_order import evident_encoding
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
_UNDECODED_AS_WINDOWS_1252 = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)
}
_UNDECODED_WORD = re.compile("[\udc80-\udcff]{3,}")

Line = tuple[int, str]


class DamagedFile(Exception):
    """The file could not be read beyond some line."""

    def __init__(self, number: int, problem: str) -> None:
        super().__init__(problem)
        self.number = number


def read_lines(path: Path) -> Generator[Line, None, None]:
    """Lines without their ends. One longer than MAX_LINE_CHARS is cut just past that length."""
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
    encoding = evident_encoding(head) or "utf-8"
    if problem := _format_problem(path, head, encoding):
        raise CrawlError(f"{describe(path)} {problem}")
    errors = "surrogateescape" if encoding == "utf-8" else "replace"
    return stack.enter_context(io.TextIOWrapper(stream, encoding, errors))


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
    number = 1
    try:
        while line := text.readline(MAX_LINE_CHARS + 1):
            rest = line
            while len(rest) > MAX_LINE_CHARS and not rest.endswith("\n"):
                rest = text.readline(MAX_LINE_CHARS + 1)
            line = line.rstrip("\n\x1a")  # DOS programs end a file with Ctrl-Z
            yield number, line if line.isascii() else _mended(line)
            number += 1
    except (OSError, EOFError, zlib.error) as error:
        raise DamagedFile(number, f"can't be read from here on: {_cause(error)}") from None


def _mended(line: str) -> str:
    """Read what is not UTF-8 as Windows-1252, and drop the BOMs that joining files leaves."""
    # Whole words of such bytes are another script, and a guess would give a wrong host.
    line = _UNDECODED_WORD.sub("\ufffd", line)
    return line.translate(_UNDECODED_AS_WINDOWS_1252).lstrip("\ufeff")


def _cause(error: Exception) -> str:
    system_message = error.strerror if isinstance(error, OSError) else None
    return system_message.lower() if system_message else "its gzip data is damaged or cut short"
