"""Cutting a dead writer's files back to what the store committed."""

import os
from pathlib import Path

from webcrawl.archive.files import FOLDERS, OPEN, explained, open_path, seal
from webcrawl.archive.replacement import remove_replaced
from webcrawl.model import CrawlError
from webcrawl.model.hooks import Hook
from webcrawl.store.protocol import Batch, Store


def repair_files(out: Path, store: Store, writer: str) -> None:
    """The caller holds the writer's lock, and has retired it. Safe to interrupt and repeat."""
    remove_replaced(out, store, writer)
    committed = {file.name: file for file in store.files(writer)}
    found = []
    for folder in FOLDERS:
        for path in sorted((out / folder).glob(f"{writer}-*{OPEN}")):
            file = committed.get(f"{folder}/{path.name.removesuffix(OPEN)}")
            if file is None:
                path.unlink()
            else:
                _cut(open_path(out, file.name), file.length)
                found.append(file._replace(sealed=True))
    if found:
        store.commit(None, Batch(files=found))
    for file in found:
        seal(out, file.name)


def _cut(path: Path, length: int) -> None:
    if (size := path.stat().st_size) < length:
        raise CrawlError(
            f"{path} has {size:,} bytes but {length:,} were committed; restore it, or move it "
            "away to go on without its pages"
        )
    with explained(path), path.open("r+b") as file:
        file.truncate(length)
        os.fsync(file.fileno())
    Hook.FILE_CUT.reach()
