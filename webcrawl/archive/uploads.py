"""Moves a folder's sealed (finished) output files to the bucket, whichever worker wrote them.

The order is: lock the file, upload and verify it, record that in the store, then remove it if that
is wanted. A crash between any two steps only makes the next run repeat one.
"""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

from webcrawl.archive.background import in_background
from webcrawl.archive.bucket import Bucket
from webcrawl.archive.files import FOLDERS, OPEN, writer_of
from webcrawl.model import CrawlError
from webcrawl.model.records import FileRecord
from webcrawl.store.protocol import Batch, Store


class Uploads:
    """The queue of one folder's files that are still to be uploaded."""

    def __init__(self, out: Path, store: Store) -> None:
        self._out = out
        self._store = store
        self._finished: set[str] = set()  # uploaded, or none of this crawl's
        self._waiting: dict[str, int] = {}  # sizes by name; a file that fails goes to the back
        self.uploaded = 0

    def waiting(self, *, keep: bool) -> dict[str, int]:
        """The sealed files that are still to go, with their sizes. Raises StoreUnavailable."""
        here = {f"{each}/{path.name}" for each in FOLDERS for path in (self._out / each).glob("*")}
        sealed = {name for name in here if not name.endswith(OPEN) and name + OPEN not in here}
        self._finished &= sealed
        self._waiting = {name: size for name, size in self._waiting.items() if name in sealed}
        new = sorted(sealed - self._finished - self._waiting.keys())
        writers = {writer_of(Path(name)) for name in new} - {""}
        records = {file.name: file for writer in writers for file in self._store.files(writer)}
        for name in new:
            record = records.get(name)
            if record and not (record.uploaded and keep):
                self._waiting[name] = record.length
            else:
                self._finished.add(name)
        return dict(self._waiting)

    async def send(self, name: str, bucket: Bucket, *, keep: bool) -> bool:
        """Upload a file; False if another process is. Raises CrawlError or StoreUnavailable."""
        path = self._out / name
        self._waiting[name] = self._waiting.pop(name)
        try:
            # NFS locks only a file that is open for writing.
            mode = "r+b" if os.access(path, os.W_OK) else "rb"
            with suppress(FileNotFoundError), path.open(mode) as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # Read under the lock, as another process may have sent the file meanwhile.
                files = self._store.files(writer_of(path))
                if record := next((each for each in files if each.name == name), None):
                    if not record.uploaded:
                        await self._upload(record, bucket)
                    if not keep:
                        path.unlink()
        except BlockingIOError:
            return False
        except OSError as error:
            raise CrawlError(f"cannot upload {path}: {error.strerror or error}") from error
        del self._waiting[name]
        self._finished.add(name)
        return True

    async def _upload(self, record: FileRecord, bucket: Bucket) -> None:
        path = self._out / record.name
        if (size := path.stat().st_size) != record.length:
            raise CrawlError(
                f"{path} is not uploaded: it has {size:,} bytes but was sealed with "
                f"{record.length:,}; see `webcrawl verify`"
            )
        url = await in_background(lambda: bucket.upload(path, record.name))
        self._store.commit(None, Batch(files=[record._replace(uploaded=url)]))
        self.uploaded += 1
