"""Finding a file that the store names: here, in its writer's folder, or in the bucket."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO

from webcrawl.archive.files import machine_of, open_path
from webcrawl.archive.reader import Damage, Readable
from webcrawl.model import CrawlError
from webcrawl.model.records import FileRecord


class Missing(CrawlError):
    """The file is not where it was written."""


class Elsewhere(CrawlError):
    """The file was written in a folder that can't be reached from here, and is not uploaded."""


class Shelf:
    """Only the first `length` bytes of a file are committed: pass that as a reader's limit."""

    def __init__(self, out: Path) -> None:
        self._out = out

    @contextmanager
    def open(self, file: FileRecord) -> Iterator[Readable]:
        """Damage that is raised meanwhile comes out with the file's name."""
        try:
            if local := self.open_local(file):
                with local:
                    yield local
            else:
                from webcrawl.archive.bucket import open_object  # slow to import

                with closing(open_object(self._url_of(file))) as remote:
                    yield remote
        except Damage as damage:
            raise Damage(f"{file.name} is damaged: {damage}") from None

    def read(self, file: FileRecord, offset: int, length: int) -> bytes:
        if local := self.open_local(file):
            with local:
                local.seek(offset)
                return local.read(length)
        from webcrawl.archive.bucket import read_object

        return read_object(self._url_of(file), offset, length)

    def open_local(self, file: FileRecord) -> BinaryIO | None:
        for folder in (self._out, _folder_of(file)):
            # In this order, since its writer may seal it at any moment.
            for path in (open_path(folder, file.name), folder / file.name):
                try:
                    return path.open("rb")
                except (FileNotFoundError, NotADirectoryError):
                    continue
                except OSError as error:
                    raise CrawlError(f"cannot read {path}: {error.strerror}") from error
        return None

    def _url_of(self, file: FileRecord) -> str:
        if file.uploaded:
            return file.uploaded
        if file.machine.partition(":")[0] == machine_of(self._out).partition(":")[0]:
            raise Missing(f"{file.name} is missing from {_folder_of(file)}")
        raise Elsewhere(
            f"{file.name} is on {file.machine}; run this there, share that folder, or set upload"
        )


def _folder_of(file: FileRecord) -> Path:
    return Path(file.machine.partition(":")[2])
