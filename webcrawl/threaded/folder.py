"""The folder to resume from: the main crawl's SQLite store, used by one thread."""

import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from msgspec.structs import replace

from webcrawl.archive.files import explained
from webcrawl.archive.locks import WriterLock
from webcrawl.model import CrawlError
from webcrawl.model.records import HostRecord, UrlRecord
from webcrawl.options import Options
from webcrawl.store import create_store, find_store, redis_address, state_folder
from webcrawl.store.protocol import Batch, Store

_ENDED = "threaded ended"  # the Unix time, or empty during a run and after a crash


class Folder:
    """A Crawler's saved state. Takes and gives monotonic times, and stores Unix time."""

    def __init__(self, store: Store, ended: float) -> None:
        self._store = store
        self._ended = ended
        self._offset = store.now() - time.monotonic()

    def urls(self) -> list[UrlRecord]:
        return [_unescaped(record) for record in self._store.urls()]

    def snoozed(self, urls: Iterable[UrlRecord], default_delay: float) -> Iterator[HostRecord]:
        """Any host may have been asked just as the last run ended."""
        for name in {record.host for record in urls}:
            host = self._store.find_host(name) or HostRecord(name)
            delay = default_delay if host.state.delay is None else host.state.delay
            due = max(host.next_at, self._ended + delay)
            if due > self._store.now():
                yield HostRecord(name, due - self._offset)

    def save(self, changes: list[UrlRecord | HostRecord]) -> None:
        latest = {c.id: _escaped(c) for c in changes if isinstance(c, UrlRecord)}
        urls = list(latest.values())
        hosts = [c for c in changes if isinstance(c, HostRecord)]
        hosts = [replace(host, next_at=host.next_at + self._offset) for host in hosts]
        # As outcomes the records replace the URLs that the store has; as links they add the rest.
        self._store.commit(None, Batch(outcomes=urls, links=urls, hosts=hosts))


@contextmanager
def open_folder(path: Path) -> Iterator[Folder]:
    with explained(path):
        state_folder(path).mkdir(parents=True, exist_ok=True)
    lock = WriterLock.acquire(path, "threaded")
    if lock is None:
        raise CrawlError(f"another Crawler is using {path}")
    with ExitStack() as stack:
        stack.callback(lock.release, remove=True)
        store = stack.enter_context(closing(create_store(Options(out=str(path)))))
        values = store.read_values()
        if values and _ENDED not in values:
            raise CrawlError(f"{path} holds a crawl that Crawler did not make: give another folder")
        ended = min(float(values.get(_ENDED) or "inf"), store.now())
        store.write_values({_ENDED: ""})
        yield Folder(store, ended)
        store.write_values({_ENDED: repr(store.now())})


def refuse_crawlers_folder(options: Options) -> None:
    """The main crawl would take a Crawler's pages for archived ones."""
    if not redis_address(options) and (store := find_store(options)):
        with closing(store):
            if _ENDED in store.read_values():
                raise CrawlError(
                    f"{options.out} holds a crawl that the Crawler class made: give another out"
                )


def _escaped(record: UrlRecord) -> UrlRecord:
    """A plain name, such as a file's, may hold surrogates, which SQLite refuses."""
    try:
        record.url.encode()
    except UnicodeEncodeError:
        url = record.url.encode("unicode_escape").decode()
        return replace(record, url=url, meta=replace(record.meta, is_escaped=True))
    return record


def _unescaped(record: UrlRecord) -> UrlRecord:
    if record.meta.is_escaped:
        record.meta.is_escaped = False
        record.url = record.url.encode().decode("unicode_escape")
    return record
