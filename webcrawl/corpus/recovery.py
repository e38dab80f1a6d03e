"""Clearing up after writers that died here, as a crawl does when it starts."""

from collections.abc import Iterable

from webcrawl.archive.locks import WriterLock
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.fleet import clear_up_after


def clear_up(crawl: Crawl, writers: Iterable[str]) -> None:
    """Those that are still alive are left alone."""
    for writer in sorted(writers):
        if lock := WriterLock.acquire(crawl.out, writer):
            clear_up_after(crawl, lock)
