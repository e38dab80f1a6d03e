"""A command, such as `reextract`, as a writer of the crawl's files."""

from collections.abc import Iterator
from contextlib import contextmanager

from webcrawl.archive.locks import WriterLock
from webcrawl.crawl.crawl import Crawl, make_folders
from webcrawl.crawl.membership import clear_up_after


@contextmanager
def new_writer(crawl: Crawl) -> Iterator[str]:
    """A writer's name. In the end what it committed is sealed, and the rest removed.

    The writer has a lock like a worker's, so after a kill the next run does that.
    """
    make_folders(crawl.out)  # on Redis, a command may be the first to write on this machine
    lock = WriterLock.for_new_writer(crawl.out, crawl.store.crawl_id)
    try:
        yield lock.writer
    finally:
        clear_up_after(crawl, lock)
