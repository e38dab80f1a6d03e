"""Buffers response bodies as they arrive: in memory up to a budget, then in temporary files."""

import asyncio
import os
import tempfile
from pathlib import Path
from typing import IO

from webcrawl.model.http import LargeBody

MEMORY_BUDGET = 64_000_000
_ALWAYS_IN_MEMORY = 256_000  # for each body, so that ordinary pages never touch the disk
_READ_BACK_PAUSE = 0.02


class Spool:
    """What the bodies of one fetcher share: the memory that they use, and a turn to read back."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder  # the system's own may be in memory, or small
        self.in_memory = 0
        self.reading_back = asyncio.Lock()


class Body:
    """One response's body: the bytes in its temporary file, if any, then those in memory."""

    def __init__(self, spool: Spool) -> None:
        self.size = 0
        self._spool = spool
        self._chunks: list[bytes] = []
        self._held = 0
        self._file: IO[bytes] | None = None
        self._disk_works = True

    def append(self, chunk: bytes) -> None:
        self._chunks.append(chunk)
        self.size += len(chunk)
        self._held += len(chunk)
        self._spool.in_memory += len(chunk)
        if self._held > _ALWAYS_IN_MEMORY and (self._file or self._spool.in_memory > MEMORY_BUDGET):
            self._spill()

    def start(self, size: int) -> bytes:
        if self._file:
            return os.pread(self._file.fileno(), size, 0)
        return b"".join(self._chunks)[:size]

    def detach(self) -> LargeBody | None:
        """The whole body as a file, which the caller must close. None if the disk is full."""
        self._spill()
        if self._held or not self._file:
            return None
        file, self._file = self._file, None
        return LargeBody(file, self.size)

    async def read(self) -> bytes:
        if self._file is None:
            return b"".join(self._chunks)
        # Large bodies that end together come back one by one, so each can be dealt with.
        async with self._spool.reading_back:
            await asyncio.sleep(_READ_BACK_PAUSE)
            self._file.seek(0)
            return b"".join([self._file.read(), *self._chunks])

    def close(self) -> None:
        self._hold([])
        if self._file:
            self._file.close()

    def _spill(self) -> None:
        if not self._disk_works:
            return
        try:
            if not self._file:
                self._file = tempfile.TemporaryFile(buffering=0, dir=self._spool.folder)  # noqa: SIM115
            data = b"".join(self._chunks)
            self._hold([data[self._file.write(data) :]])
        except OSError:  # a full disk is no fault of the server's
            self._disk_works = False

    def _hold(self, chunks: list[bytes]) -> None:
        held = sum(map(len, chunks))
        self._spool.in_memory += held - self._held
        self._chunks, self._held = chunks, held
