"""A command as a writer of files, and clearing up after writers that died here."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from webcrawl.archive.files import FOLDERS, explained
from webcrawl.archive.locks import WriterLock, new_writer_name
from webcrawl.store import state_folder
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.fleet import clear_up_after


def clear_up(crawl: Crawl, writers: Iterable[str]) -> None:
    """Those that are still alive are left alone."""
    for writer in sorted(writers):
        if lock := WriterLock.acquire(crawl.out, writer):
            clear_up_after(crawl, lock)


def make_folders(crawl: Crawl) -> None:
    """On Redis, a command may be the first to write in this machine's `out`."""
    with explained(crawl.out):
        for folder in (state_folder(crawl.out), *(crawl.out / name for name in FOLDERS)):
            folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def new_writer(crawl: Crawl) -> Iterator[str]:
    """However it ends, what it committed is sealed and the rest removed.

    It has a lock like a worker's, so after a kill the next run does that.
    """
    make_folders(crawl)
    lock = None
    while lock is None:  # a sweep may have caught the new file before its lock
        lock = WriterLock.acquire(crawl.out, new_writer_name(crawl.store.crawl_id))
    try:
        yield lock.writer
    finally:
        clear_up_after(crawl, lock)
