"""The item journal: a copy of a run's items in the state folder, from which a feed is made whole.

It is JSON Lines. Each run that resumes takes a journal over, and adds to it. With several workers
there is one for each, named after its feeds.
"""

import fcntl
import os
import secrets
from collections import Counter
from collections.abc import Collection, Iterator
from hashlib import blake2b
from pathlib import Path
from typing import IO, Any

from itemadapter import ItemAdapter
from msgspec import DecodeError, Raw, Struct, json

from webcrawl.archive.files import explained
from webcrawl.components.stored_values import Codec, Unstorable
from webcrawl.crawl.crawl import Crawl
from webcrawl.model.records import UrlId
from webcrawl.operate.reading import batches
from webcrawl.report.effective_status import PENDING
from webcrawl.store import state_folder

_STEP = 2000


class _Item(Struct, tag="item", array_like=True):
    source: UrlId | None  # the stored request whose repeat would give it again
    item: Raw


class _Feeds(Struct, tag="feeds", array_like=True):
    """These feeds hold every item so far, and get those up to the next such line."""

    ids: list[str]


class _File(Struct, tag="file", array_like=True):
    """A feed's file, and its length before this crawl added to it."""

    feed: str
    path: str
    length: int


class _Dropped(Struct, tag="dropped", array_like=True):
    """The journal was given up for its size."""


_Line = _Item | _Feeds | _File | _Dropped
_decode = json.Decoder(_Line).decode


class _ItemCodec(Codec):
    """An exporter needs no more of an odd value than its nearest plain one."""

    def encode(self, value: Any) -> Any:
        try:
            return super().encode(value)
        except Unstorable:
            if ItemAdapter.is_item(value):
                return self.encode(dict(ItemAdapter(value)))
            kinds = (kind for kind in (str, int, float, bytes) if isinstance(value, kind))
            return self.encode(next(kinds, list if isinstance(value, Collection) else str)(value))


def feed_id(uri: str) -> str:
    """A feed's URI may hold a password."""
    return blake2b(uri.encode(errors="replace"), digest_size=8).hexdigest()


class ItemJournal:
    """Opening it reads what earlier runs left. An item is added once it is in the feeds."""

    def __init__(self, crawl: Crawl, uris: Collection[str], *, keeps_earlier: bool) -> None:
        self._crawl, self._codec = crawl, _ItemCodec()
        with explained(crawl.out):
            self._path, self._file = _take_over(
                state_folder(crawl.out), feed_id(repr(sorted(uris)))
            )
            if not keeps_earlier:
                self._file.truncate(0)
            self.written_at = self._path.stat().st_mtime
            self.is_new = not self._path.stat().st_size
        self.is_dropped = False
        self.items = 0
        self.items_in: dict[str, int] = {}  # by feed: it has had the first so many
        self.files: dict[str, _File] = {}  # by path
        self._may_return: Counter[int] = Counter()  # hashes of the items of unfinished requests
        self._read()

    @property
    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def line_for(self, item: Any, source: UrlId | None) -> bytes | None:
        """None if the item is here already, from a request that was cut off and is now repeated."""
        if self.is_dropped:
            return b""
        text = json.encode(self._codec.encode(item))
        if self._may_return[hash(text)]:
            self._may_return[hash(text)] -= 1
            return None
        return json.encode(_Item(source, Raw(text))) + b"\n"

    def add(self, line: bytes) -> None:
        self._file.write(line)
        self._file.flush()

    def note_feeds(self, ids: list[str]) -> None:
        self.add(json.encode(_Feeds(ids)) + b"\n")

    def note_file(self, feed: str, path: str, length: int) -> None:
        self.files[path] = _File(feed, path, length)
        self.add(json.encode(self.files[path]) + b"\n")

    def drop(self, feed_ids: list[str]) -> None:
        self._file.truncate(0)
        self.is_dropped = True
        self.add(json.encode(_Dropped()) + b"\n")
        self.note_feeds(feed_ids)

    def earlier_items(self) -> Iterator[Any]:
        """Raises ValueError if an item's class is gone."""
        items = (entry.item for _, entry in self._lines() if isinstance(entry, _Item))
        return (self._codec.decode(json.decode(item)) for item in items)

    def touch(self) -> None:
        """A feed that is newer than the journal was changed by someone else."""
        os.utime(self._path)

    def close(self, *, remove: bool) -> None:
        if remove:
            self._path.unlink()
        else:
            self.touch()
        self._file.close()

    def _lines(self) -> Iterator[tuple[bytes, _Line]]:
        with self._path.open("rb") as file:
            for line in file:
                try:
                    yield line, _decode(line if line.endswith(b"\n") else b"")
                except DecodeError:
                    return  # a crash cut it short

    def _read(self) -> None:
        feeds, length = list[str](), 0
        for step in batches(self._lines(), _STEP):
            items = [entry for _, entry in step if isinstance(entry, _Item)]
            found = self._crawl.store.find_urls({item.source for item in items if item.source})
            done = {url_id for url_id, record in found.items() if record.state not in PENDING}
            self._may_return.update(hash(bytes(i.item)) for i in items if i.source not in done)
            for line, entry in step:
                length += len(line)
                match entry:
                    case _Item():
                        self.items += 1
                    case _Feeds(ids):
                        feeds = ids
                    case _File():
                        self.files[entry.path] = entry
                    case _Dropped():
                        self.is_dropped = True
                self.items_in |= dict.fromkeys(feeds, self.items)
        if length < self._path.stat().st_size:
            self._file.truncate(length)


def _take_over(folder: Path, feeds: str) -> tuple[Path, IO[bytes]]:
    """The journal of these feeds, or else the newest other one that no worker has open."""
    path = folder / f"items-{feeds}-{secrets.token_hex(4)}.jsonl"
    known = sorted(folder.glob("items-*.jsonl"), key=lambda p: (feeds in p.name, p.stat().st_mtime))
    for candidate in [*reversed(known), path]:
        file = candidate.open("ab")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
        else:
            return candidate.rename(path), file
    raise BlockingIOError(f"another worker took {path}")
