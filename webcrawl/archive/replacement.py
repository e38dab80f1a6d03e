"""Removes output files that newer ones have replaced, so that a crash leaves no page twice.

The writer lists the old files in a note, commits the switch, then removes them. If it dies, whoever
clears up after it finds the note, and the store says whether the switch was made.
"""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

import orjson

from webcrawl.archive.bucket import delete_object
from webcrawl.archive.files import explained, sync_folder
from webcrawl.model import CrawlError
from webcrawl.model.records import FileRecord
from webcrawl.store import state_folder
from webcrawl.store.protocol import Store

logger = logging.getLogger(__name__)

_SUFFIX = ".replaces"


def note_replaced(out: Path, writer: str, old: Iterable[FileRecord], *, is_shared: bool) -> None:
    """List the old files. Other folders count only if `is_shared`, since `out` may be a copy."""
    entries = [
        (file.name, file.machine.partition(":")[2] if is_shared else "", file.uploaded)
        for file in old
    ]
    path = state_folder(out) / f"{writer}{_SUFFIX}"
    with explained(path), path.open("wb") as note:
        note.write(orjson.dumps(entries))
        note.flush()
        os.fsync(note.fileno())
        sync_folder(path.parent)


def replacing_writers(out: Path) -> list[str]:
    return sorted(path.stem for path in state_folder(out).glob(f"*{_SUFFIX}"))


def remove_replaced(out: Path, store: Store, writer: str) -> None:
    """Remove the listed files. The caller holds the writer's lock. Safe to repeat."""
    note = state_folder(out) / f"{writer}{_SUFFIX}"
    try:
        entries = orjson.loads(note.read_bytes())
    except FileNotFoundError:
        return
    except orjson.JSONDecodeError:  # the writer died while writing the note, so before the switch
        entries = []
    current = {file.name for file in store.files()}
    for name, folder, uploaded in entries:
        if name in current:
            continue
        for path in {out / name, Path(folder or out, name)}:
            if path.exists():
                with explained(path):
                    path.unlink()
                    sync_folder(path.parent)
        if uploaded:
            try:
                delete_object(uploaded)
            except CrawlError as error:  # a crawler is often given no right to delete
                logger.warning("%s. It has been replaced: remove it by hand.", error)
    note.unlink()
