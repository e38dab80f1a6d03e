"""Each writer holds a lock for as long as it lives, so a free lock proves that it is dead."""

import fcntl
import os
import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from webcrawl.archive.files import FOLDERS, OPEN, explained, writer_of
from webcrawl.store import state_folder

_NOTE_BYTES = 320


def writers_in(out: Path, crawl_id: str) -> set[str]:
    """This crawl's writers that have left a lock or an open file here, alive or not."""
    locked = {path.stem for path in state_folder(out).glob("*.lock")}
    writing = {writer_of(path) for folder in FOLDERS for path in (out / folder).glob(f"*{OPEN}")}
    return {writer for writer in locked | writing if f"-{crawl_id}-" in writer}


def is_abandoned(out: Path, writer: str) -> bool:
    """Whether the writer's lock is here and free. Nothing is changed, so a report may ask."""
    try:
        with (state_folder(out) / f"{writer}.lock").open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


class WriterLock:
    """A writer's lock file. The file also holds a short note, which outlives a crash."""

    def __init__(self, writer: str, path: Path, descriptor: int) -> None:
        self.writer = writer
        self._path = path
        self._descriptor = descriptor

    @classmethod
    def acquire(cls, out: Path, writer: str) -> Self | None:
        """None if another holds it."""
        path = state_folder(out) / f"{writer}.lock"
        with explained(path):
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                pass
            else:
                if os.fstat(descriptor).st_nlink:  # else its last holder has just removed it
                    return cls(writer, path, descriptor)
        os.close(descriptor)
        return None

    @classmethod
    def for_new_writer(cls, out: Path, crawl_id: str) -> Self:
        while True:  # a sweep may catch the new file before its lock
            moment = f"{datetime.now(UTC):%Y%m%d%H%M%S%f}"[:-3]
            if lock := cls.acquire(out, f"{moment}-{crawl_id}-{secrets.token_hex(4)}"):
                return lock

    def write_note(self, note: str) -> None:
        with explained(self._path):
            os.pwrite(self._descriptor, note.encode().ljust(_NOTE_BYTES), 0)

    def read_note(self) -> str:
        return os.pread(self._descriptor, _NOTE_BYTES, 0).decode(errors="replace").strip()

    def release(self, *, remove: bool) -> None:
        if remove:
            self._path.unlink(missing_ok=True)
        os.close(self._descriptor)
