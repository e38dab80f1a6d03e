"""The file that an export writes, which appears whole or not at all."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from webcrawl.archive.files import FOLDERS, explained, sync_folder
from webcrawl.model import CrawlError
from webcrawl.store import state_folder


@contextmanager
def export_file(out: Path, path: Path) -> Iterator[BinaryIO]:
    """The draft has a fixed name, so the next export clears up after one that was killed."""
    for folder in (state_folder(out), *(out / name for name in FOLDERS)):
        if path.resolve().is_relative_to(folder.resolve()):
            raise CrawlError(f"cannot export into {folder}, which is the crawl's own")
    draft = path.with_name(f".{path.name}.partial")
    with explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(draft, os.O_RDWR | os.O_CREAT, 0o666), "r+b") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                is_ours = os.path.samestat(os.fstat(file.fileno()), draft.stat())
            except (BlockingIOError, FileNotFoundError):
                is_ours = False
            if not is_ours:
                raise CrawlError(f"another export is writing {path}")
            try:
                file.truncate(0)
                yield file
                file.flush()
                os.fsync(file.fileno())
                draft.replace(path)
            except BaseException:
                draft.unlink(missing_ok=True)
                raise
        sync_folder(path.parent)
