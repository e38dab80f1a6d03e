"""The folder of an export in shards, on a disk or in a bucket.

Shards are drafted under `.partial`, where no name has a shard's ending. Only when all are written
do they replace `data`, and the card comes last. So an interrupted export leaves the one before it.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Protocol

from webcrawl.archive.bucket import Bucket, NoSuchObject, delete_object, is_bucket_url, read_object
from webcrawl.archive.export_file import export_file
from webcrawl.archive.files import sync_folder
from webcrawl.corpus.card import dataset_header, is_data_card
from webcrawl.model import CrawlError

CARD, _DATA, _DRAFTS = "README.md", "data", ".partial"
_SHARD = re.compile(rf"{_DATA}/[a-z]{{2,3}}/\d{{5,}}\.(?:parquet|jsonl|jsonl\.gz)")


class ExportFolder(Protocol):
    """A shard's name is such as `en/00000.parquet`."""

    def draft(self, name: str) -> AbstractContextManager[BinaryIO]: ...

    def publish(self, names: list[str], card: str) -> None: ...


@contextmanager
def export_folder(out: Path, target: str) -> Iterator[ExportFolder]:
    """`out` is the crawl's folder."""
    if is_bucket_url(target):
        in_bucket = _BucketFolder(out, Bucket(target))
        try:
            yield in_bucket
        finally:
            with suppress(CrawlError):  # the next export tries too
                in_bucket.remove_drafts()
        return
    with export_file(out, f"{target}/{CARD}") as card:  # whose lock keeps other exports out
        try:
            yield _LocalFolder(Path(target), card)
        finally:
            shutil.rmtree(Path(target, _DRAFTS), ignore_errors=True)


class _LocalFolder:
    def __init__(self, path: Path, card: BinaryIO) -> None:
        self._path, self._card, self._drafts = path, card, path / _DRAFTS / _DATA
        files = (file for file in (path / _DATA, *(path / _DATA).rglob("*")) if file.is_file())
        old_card = (path / CARD).read_bytes() if (path / CARD).exists() else None
        _refuse_others_files(str(path), [str(file.relative_to(path)) for file in files], old_card)
        shutil.rmtree(path / _DRAFTS, ignore_errors=True)

    @contextmanager
    def draft(self, name: str) -> Iterator[BinaryIO]:
        path = self._drafts / _draft_name(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())

    def publish(self, names: list[str], card: str) -> None:
        self._card.write(_full_card(names, card))
        self._card.flush()
        for name in names:
            (self._drafts / _draft_name(name)).rename(self._drafts / name)
        for folder in (*self._drafts.iterdir(), self._drafts):
            sync_folder(folder)
        (self._path / CARD).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            (self._path / _DATA).rename(self._path / _DRAFTS / "old")
        self._drafts.rename(self._path / _DATA)


class _BucketFolder:
    """A bucket can't rename, so here `data` is incomplete for as long as it has no card."""

    def __init__(self, out: Path, bucket: Bucket) -> None:
        self._out, self._bucket, old_card = out, bucket, None
        self._old_shards = bucket.names(_DATA)
        with suppress(NoSuchObject):
            old_card = read_object(f"{bucket.url}/{CARD}")
        _refuse_others_files(bucket.url, self._old_shards, old_card)

    def draft(self, name: str) -> AbstractContextManager[BinaryIO]:
        return export_file(self._out, f"{self._bucket.url}/{_DRAFTS}/{_draft_name(name)}")

    def publish(self, names: list[str], card: str) -> None:
        self._remove([CARD, *self._old_shards])
        for name in names:
            self._bucket.copy(f"{_DRAFTS}/{_draft_name(name)}", f"{_DATA}/{name}")
        with export_file(self._out, f"{self._bucket.url}/{CARD}") as file:
            file.write(_full_card(names, card))

    def remove_drafts(self) -> None:
        self._remove(self._bucket.names(_DRAFTS))

    def _remove(self, names: list[str]) -> None:
        for name in names:
            delete_object(f"{self._bucket.url}/{name}")


def _draft_name(name: str) -> str:
    return name.partition(".")[0]


def _full_card(names: list[str], card: str) -> bytes:
    ending = names[0].partition(".")[2]
    languages = sorted({name.partition("/")[0] for name in names})
    folders = {"default": "*"} | {language: language for language in languages}
    patterns = {config: f"{_DATA}/{folder}/*.{ending}" for config, folder in folders.items()}
    return (dataset_header(patterns) + card).encode()


def _refuse_others_files(target: str, data_files: list[str], card: bytes | None) -> None:
    """An export replaces an earlier export, and nothing else."""
    others = [n for n in data_files if not (_SHARD.fullmatch(n) or n.endswith("/.DS_Store"))]
    others += [CARD] if card is not None and not is_data_card(card) else []
    if others:
        raise CrawlError(f"{target} holds {others[0]}, which no export wrote; give another folder")
