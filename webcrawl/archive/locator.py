"""Finds an output file that the store names: here, in its writer's folder, or in the bucket."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from webcrawl.archive.bucket import open_object, read_object
from webcrawl.archive.files import machine_of, open_path
from webcrawl.archive.members import Damage, Readable
from webcrawl.model import CrawlError
from webcrawl.model.records import FileRecord


class Missing(CrawlError):
    """The file is not where it was written."""


class Elsewhere(CrawlError):
    """The file was written in a folder that can't be reached from here, and is not uploaded."""


class FileLocator:
    """Opens output files wherever they are. Only a file's first `length` bytes are committed."""

    def __init__(self, out: Path, *, is_only_folder: bool = False) -> None:
        """A crawl on SQLite has one folder, even if that has been moved or copied."""
        self._out = out
        self._is_only_folder = is_only_folder

    @contextmanager
    def open(self, file: FileRecord) -> Iterator[Readable]:
        """Open the file. A `Damage` raised inside the block gains the file's name."""
        try:
            if local := self.open_local(file):
                with local:
                    yield local
            else:
                with open_object(self._url_of(file)) as remote:
                    yield remote
        except Damage as damage:
            raise Damage(f"{file.name} is damaged: {damage}") from None

    def read(self, file: FileRecord, offset: int, length: int) -> bytes:
        if local := self.open_local(file):
            with local:
                local.seek(offset)
                return local.read(length)
        return read_object(self._url_of(file), offset, length)

    def open_local(self, file: FileRecord) -> BinaryIO | None:
        for path in self.paths_of(file):
            try:
                return path.open("rb")
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                raise CrawlError(f"cannot read {path}: {error.strerror}") from error
        return None

    def paths_of(self, file: FileRecord) -> list[Path]:
        """Where the file may be. Its `.open` name is first, as it may be sealed at any moment."""
        folders = dict.fromkeys((self._out, self._folder_of(file)))
        return [path for f in folders for path in (open_path(f, file.name), f / file.name)]

    def _url_of(self, file: FileRecord) -> str:
        if file.uploaded:
            return file.uploaded
        is_here = file.machine.partition(":")[0] == machine_of(self._out).partition(":")[0]
        if is_here or self._is_only_folder:
            raise Missing(f"{file.name} is missing from {self._folder_of(file)}")
        raise Elsewhere(
            f"{file.name} is on {file.machine}; run this there, share that folder, or set upload"
        )

    def _folder_of(self, file: FileRecord) -> Path:
        return self._out if self._is_only_folder else Path(file.machine.partition(":")[2])
