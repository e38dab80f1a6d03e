"""The file that an export writes. On a disk or in a bucket, it appears whole or not at all."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from tempfile import NamedTemporaryFile, gettempdir
from typing import BinaryIO, cast

from webcrawl.archive.bucket import Bucket, delete_object, is_bucket_url
from webcrawl.archive.files import FOLDERS, explained, sync_folder
from webcrawl.model import CrawlError
from webcrawl.store import state_folder

STANDARD_OUTPUT = "-"


def export_file(out: Path, target: str) -> AbstractContextManager[BinaryIO]:
    """`out` is the crawl's folder, and `target` a path, an `s3://` URL or STANDARD_OUTPUT."""
    if target == STANDARD_OUTPUT:
        return nullcontext(sys.stdout.buffer)
    return _bucket_file(target) if is_bucket_url(target) else _local_file(out, Path(target))


def remove_export(target: str) -> None:
    if is_bucket_url(target):
        delete_object(target)
    else:
        Path(target).unlink(missing_ok=True)


@contextmanager
def _bucket_file(url: str) -> Iterator[BinaryIO]:
    folder, _, name = url.rpartition("/")
    bucket = Bucket(folder)
    with explained(Path(gettempdir())), NamedTemporaryFile(prefix="webcrawl-export-") as draft:
        yield cast(BinaryIO, draft)
        draft.flush()
        bucket.upload(Path(draft.name), name)


@contextmanager
def _local_file(out: Path, path: Path) -> Iterator[BinaryIO]:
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
