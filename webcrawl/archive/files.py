"""Output files. One ends in `.open` while it grows; once sealed it never changes."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from webcrawl.model import CrawlError
from webcrawl.model.hooks import Hook
from webcrawl.model.records import FileRecord

OPEN = ".open"
FOLDERS = ("warc", "text")
_BUFFER_BYTES = 128 * 1024


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CrawlError(f"cannot write {path}: {error.strerror or error}") from error


def open_path(out: Path, name: str) -> Path:
    return out / f"{name}{OPEN}"


def machine_of(out: Path) -> str:
    return f"{socket.gethostname()}:{out.absolute()}"


def writer_of(path: Path) -> str:
    """Names have the form WRITER-SERIAL.SUFFIX."""
    return path.name.partition(".")[0].rpartition("-")[0]


class GrowingFile:
    """An append-only file, with its length and number of records."""

    def __init__(self, out: Path, name: str, writer: str) -> None:
        self.name = name
        self.length = 0
        self.records = 0
        self._writer = writer
        self._machine = machine_of(out)
        self._path = open_path(out, name)
        self._pending: list[bytes] = []
        self._written = self._synced = 0
        with explained(self._path):
            self._descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
            sync_folder(self._path.parent)

    def append(self, data: bytes, records: int = 1) -> None:
        self._pending.append(data)
        self.length += len(data)
        self.records += records
        if self.length - self._written > _BUFFER_BYTES:
            self._write()

    def sync(self) -> bool:
        """Whether anything was new."""
        if self._synced == self.length:
            return False
        self._write()
        with explained(self._path):
            os.fsync(self._descriptor)
        self._synced = self.length
        return True

    def record(self, *, sealed: bool) -> FileRecord:
        return FileRecord(self.name, self._writer, self.length, self.records, sealed, self._machine)

    def close(self) -> None:
        """Whatever was not synced is dropped."""
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1

    def _write(self) -> None:
        data = memoryview(b"".join(self._pending))
        self._pending.clear()
        with explained(self._path):
            while data:
                data = data[os.write(self._descriptor, data) :]
        self._written = self.length
        Hook.FILE_WRITTEN.reach()


def seal(out: Path, name: str) -> None:
    """Give a file its final name, after the store has recorded it as sealed. Safe to repeat."""
    path, final = open_path(out, name), out / name
    with explained(final):
        if name.endswith(".cdxj"):
            draft = path.with_suffix(f".sorted{OPEN}")
            with path.open("rb") as unsorted, draft.open("wb") as file:
                file.writelines(sorted(unsorted))
                file.flush()
                os.fsync(file.fileno())
            Hook.INDEX_SORTED.reach()
            draft.replace(final)
            Hook.INDEX_RENAMED.reach()
            path.unlink()
        else:
            path.rename(final)
        sync_folder(final.parent)
    Hook.FILE_SEALED.reach()


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
